"""From an employer's address to its ads: the board that it uses, else its feed, sitemap or links."""

import re
from collections import Counter
from contextlib import suppress

from jobcache.contract import (
    BadInput,
    Delegate,
    Discovery,
    Env,
    TaskFailure,
    host_of,
    normalize_url,
    public_url,
)
from jobcache.kit import registry
from jobcache.kit.base.answers import checked
from jobcache.kit.base.board import BoardAdapter
from jobcache.kit.base.xmlstream import reader_of_response
from jobcache.kit.careers.links import is_ad_address, is_careers_address, names_jobs, resolved
from jobcache.kit.page import Document

MAX_PAGES = 4  # the given page, and those behind its "Careers" links
MAX_ADDRESSES = 5_000  # looked at on one page
MAX_BOARDS = 3  # a page that links to more is no one employer's
_ADDRESS = re.compile(r"//[\w.-]{4,200}+[^\s\"'<>\\)]{0,500}+")


def discover(source: str, env: Env) -> Discovery:
    """Find the ads behind an address that is not itself one ad."""
    try:
        response = checked(env.fetch(source))
    except TaskFailure as failure:
        if failure.code != "too_large":
            raise
        # Only XML is so large. That adapter streams it, and passes on what is not its own.
        return _delegated(Delegate(url=public_url(source), adapter_id="xmljobs"))
    if reader := reader_of_response(response):
        return _delegated(Delegate(url=public_url(source), adapter_id=reader))
    for family in _families():
        if family.owns(source):
            return _delegated(Delegate(url=public_url(source), adapter_id=family.id))
    pages = [Document.of(response)]
    for page in pages:  # grows as we go
        if delegate := _board_on_own_domain(page, env) or _board(page) or _feed(page):
            return _delegated(delegate)
        if len(_ad_links(page)) < MAX_BOARDS:
            pages += _careers_pages(page, pages, env)
    page = max(pages, key=lambda page: len(_ad_links(page)))
    links = _ad_links(page)
    if _site(page.url) != _site(source):  # ads must be on their source's own host
        return _delegated(Delegate(url=public_url(page.url), adapter_id="page"))
    # A sitemap holds the whole site, which is more than a search page was asked for.
    if (not links or is_careers_address(source)) and (sitemap := _sitemap(page.url, len(links), env)):
        return _delegated(sitemap)
    if not links:
        raise TaskFailure(
            "not_found",
            f"Found no board, feed, sitemap or link to an ad at {source}. If a script draws its list, "
            "open an ad in a browser, and give the address of the board that it is on.",
        )
    return Discovery(
        urls=links, complete=False, note="These are the links on one page; there may be more ads."
    )


def _delegated(delegate: Delegate) -> Discovery:
    return Discovery(complete=False, delegate=delegate)


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")


def _families() -> list[BoardAdapter]:
    return [a for a in registry.adapters().values() if isinstance(a, BoardAdapter) and not a.generic]


def _board(page: Document) -> Delegate | None:
    """The board named most often, in a link, a frame, a script, a widget or the page's own address."""
    markup = page.html.replace("\\/", "/").replace("\\u002F", "/")
    addresses = Counter("https:" + address for address in _ADDRESS.findall(f"{page.url} {markup}"))
    boards: Counter[Delegate] = Counter()
    employers: set[tuple[str, str]] = set()  # one may have several boards, as on Workday
    families = _families()
    for pattern, sign, address in filter(None, (family.embed for family in families)):
        if sign in markup:
            addresses.update(widget.expand(address) for widget in re.finditer(pattern, markup))
    for address, count in addresses.most_common(MAX_ADDRESSES):
        with suppress(BadInput):
            url = normalize_url(address.replace("&amp;", "&"))
            for family in families:
                if family.spec.takes(url) and (at := family.locate(url)) and (board := family.board_url(at)):
                    boards[Delegate(url=board, adapter_id=family.id)] += count
                    employers.add((family.id, at.board))
    return boards.most_common(1)[0][0] if 0 < len(employers) <= MAX_BOARDS else None


def _board_on_own_domain(page: Document, env: Env) -> Delegate | None:
    for family in _families():
        if family.own_domain and family.own_domain[0] in page.html:
            url = resolved(page.url, family.own_domain[1])
            with suppress(TaskFailure), env.stream(url) as (response, _):
                if response.status == 200 and "html" not in response.headers.get("content-type", ""):
                    return Delegate(url=url, adapter_id=family.id)
    return None


def _feed(page: Document) -> Delegate | None:
    """Most sites' feed is their blog's, so only one whose address speaks of jobs counts."""
    for url in page.feed_links:
        if names_jobs(url) and "comments" not in url and not url.endswith("json"):
            with suppress(BadInput):
                return Delegate(url=public_url(url), adapter_id="feed")
    return None


def _sitemap(page_url: str, to_beat: int, env: Env) -> Delegate | None:
    named: list[str] = []
    with suppress(TaskFailure):
        robots = checked(env.fetch(resolved(page_url, "/robots.txt"))).body.decode(errors="replace")
        named = re.findall(r"(?im)^sitemap:[ \t]*(https?://\S+)", robots)
    for url in sorted(named, key=lambda url: not names_jobs(url))[:3] or [resolved(page_url, "/sitemap.xml")]:
        with suppress(TaskFailure, BadInput):
            found = registry.adapters()["sitemap"].discover(url, env)
            if found.delegate or len(found.urls) >= max(to_beat, 1):
                return found.delegate or Delegate(url=public_url(url), adapter_id="sitemap")
    return None


def _ad_links(page: Document) -> list[str]:
    links: dict[str, str] = {}
    for link in page.links[:MAX_ADDRESSES]:
        with suppress(BadInput):
            if is_ad_address(link) and _site(link) == _site(page.url):
                links.setdefault(normalize_url(link), public_url(link))
    links.pop(normalize_url(page.url), None)
    return list(links.values())


def _careers_pages(page: Document, known: list[Document], env: Env) -> list[Document]:
    """The pages behind links such as "Careers" and "Open positions", on the employer's own domain."""
    found: list[Document] = []
    tried = {normalize_url(other.url) for other in known}
    for anchor in page.css("a[href]")[:MAX_ADDRESSES]:
        url, words = resolved(page.url, anchor.attributes.get("href") or ""), anchor.text().strip()
        if len(tried) >= MAX_PAGES:
            break
        if (len(words) < 30 and names_jobs(words)) or (is_careers_address(url) and names_jobs(url)):
            with suppress(TaskFailure, BadInput):
                if f".{_site(url)}".endswith(f".{_site(known[0].url)}") and normalize_url(url) not in tried:
                    tried.add(normalize_url(url))
                    found.append(Document.of(checked(env.fetch(url))))
    return found
