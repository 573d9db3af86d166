"""Reading an ad from any page.

`Document` holds what a page offers. `read_page` asks each of these in turn, and lets each fill the gaps
that the others left: markup (`schema`, `state`), then the visible text (`layout`), in which it finds the
`title`, the `body`, the `summary` and the `employer`. `verdict` says whether the page is an open ad at all.
"""

from jobcache.kit.html.document import Document
from jobcache.kit.page.reader import read_page, read_response
from jobcache.kit.page.schema import read_job_posting

__all__ = ["Document", "read_job_posting", "read_page", "read_response"]
