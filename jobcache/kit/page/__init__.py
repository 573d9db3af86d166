"""Reading an ad from any page.

A page is read in six steps, which `reader.read_page` takes in this order. No step knows any one site.

1. `kit.html` parses the page into a Document, and lays its visible text out as numbered lines in nested
   boxes. Class names give hints, by which menus, banners and other boilerplate are left out.
2. Markup is believed first. `schema` reads a schema.org JobPosting, `state` finds the ad in the JSON that
   a page hands to its scripts, and `markup` picks the page's own ad where several are described.
3. `title` finds the line on which the page's headings, its head and its address agree. `body` takes the
   prose that follows that line, up to where the site takes over again.
4. `summary` gathers the facts beside the ad: values under a label, named elements, and tags by the title.
5. `verdict` decides whether this is an open ad at all. A notice closes it. Without markup, `likeness` weighs
   the page's signs, and for a page that is no ad `kinds` says what it is: a list, a login page and so on.
6. What the markup left open is filled from the visible page: `places`, `terms`, and `employer`, which
   counts the `mentions` of each name as votes.

The words that these steps look for are in `words/`, one file for each language. Pay, places and dates inside
the ad's prose are read later, as they are for every source.
"""

from jobcache.kit.html.document import Document
from jobcache.kit.page.kinds import OtherPage, PageKind
from jobcache.kit.page.reader import kind_of, read_page, read_response
from jobcache.kit.page.schema import read_job_posting

__all__ = ["Document", "OtherPage", "PageKind", "kind_of", "read_job_posting", "read_page", "read_response"]
