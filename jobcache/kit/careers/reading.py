"""What the `page` adapter does with an address: read it as one ad, or find the ads behind it.

With a browser, each is tried on the page as it was sent, and only then on the page that its scripts draw.
"""

from collections.abc import Callable
from functools import partial

from jobcache.contract import Discovery, Env, Response, TaskFailure
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.base.xmlstream import reader_of_response
from jobcache.kit.careers import sources
from jobcache.kit.careers.inline import ROUTE, inline_jobs, read_inline
from jobcache.kit.careers.links import is_careers_address
from jobcache.kit.html.document import Document
from jobcache.kit.page import OtherPage, kind_of, read_response

type Render = Callable[[str, Env], Response]


def read_ad(url: str, env: Env, render: Render | None = None) -> ParsedAd:
    """Read one ad from its own page, or from the careers page that holds it."""
    read = partial(_read_inline, url, env) if ROUTE in url else read_response
    try:
        return read(_fetch(url, env))
    except TaskFailure as failure:
        may_be_drawn = failure.code == "closed" and ROUTE in url
        if render and (may_be_drawn or (isinstance(failure, OtherPage) and failure.kind != "challenge")):
            return read(render(url.partition(ROUTE)[0], env))
        raise


def _fetch(url: str, env: Env) -> Response:
    """The jobs of one careers page share its response. A saved page is known only by the whole address."""
    try:
        return env.fetch(url.partition(ROUTE)[0])
    except TaskFailure as failure:
        if failure.code != "not_recorded" or ROUTE not in url:
            raise
        return env.fetch(url)


def _read_inline(url: str, env: Env, response: Response) -> ParsedAd:
    if response.status == 200:
        page = env.once(("page", response.content_hash, response.url), lambda: Document.of(response))
        jobs = env.once(("inline jobs", response.content_hash, response.url), lambda: inline_jobs(page))
        if ad := read_inline(page, url, jobs):
            return ad
        if jobs or kind_of(response) in ("ad", "list", "home", "other"):
            raise TaskFailure("closed", "The job is no longer on its careers page.")
    return read_response(response)  # This raises a failure that says what the page is instead.


def is_one_ad(source: str, env: Env, render: Render | None = None) -> bool:
    """Whether a source is one ad, open or gone. A careers page may read like either."""
    try:
        if reader_of_response(_fetch(source, env)):
            return False
        read_ad(source, env)
    except OtherPage as other:
        if other.kind == "challenge":
            raise
        return render is not None and other.kind == "shell" and _is_ad(render(source, env))
    except TaskFailure as failure:
        if failure.code not in ("not_ad", "bad_response", "too_large", "closed"):
            raise
        if failure.code != "closed":
            return False
        response = _fetch(source, env)
        return response.status == 200 and (ROUTE in source or not is_careers_address(response.url))
    return ROUTE in source or not sources.has_several_jobs(Document.of(env.fetch(source)))


def _is_ad(response: Response) -> bool:
    return kind_of(response) == "ad" and not sources.has_several_jobs(Document.of(response))


def discover(source: str, env: Env, render: Render | None = None) -> Discovery:
    """The ads or the boards behind a page that is no ad."""
    if render is None:
        return sources.discover(source, env)
    try:
        found = sources.discover(source, env)
        if found.delegate or (found.urls and found.complete):
            return found
    except TaskFailure as failure:
        if failure.code != "not_found":
            raise
    return sources.discover(source, env, lambda url: render(url, env))
