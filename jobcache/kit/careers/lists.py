"""The ads that a page lists itself: as links or in its app state, and on the pages that follow it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from jobcache.contract import BadInput, Discovery, Env, TaskFailure, host_of, normalize_url, public_url
from jobcache.kit.base.answers import fetch_document
from jobcache.kit.careers.links import (
    is_ad_address,
    is_careers_address,
    is_in_jobs_folder,
    is_within,
    names_jobs,
)
from jobcache.kit.careers.systems import system_at
from jobcache.kit.html.document import Document
from jobcache.kit.html.hints import BOILERPLATE, hints_of_element
from jobcache.kit.html.layout import HEADINGS
from jobcache.kit.html.scripts import objects_in
from jobcache.kit.vocabulary.pages import (
    is_one_of,
    mentions,
    names_genders,
    names_occupation,
    opens_with,
    word_key,
)

MAX_LINKS = 10_000  # looked at on one page
MAX_PAGES = 200
MAX_CARD_LENGTH = 1_500

_ID = re.compile(r"\d{3}|[0-9a-f]{8}-")
_NOT_A_PAGE = ("#", "mailto:", "tel:", "javascript:")
# Links, and the rows and buttons that a click opens.
LINKS = 'a[href], [data-href], [onclick*="location"], [onclick*="window.open"]'
_OPENED = re.compile(r"""(?:location(?:\.href)?\s*=|\.(?:open|assign)\()\s*["']([^"']+)""")
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|odt|rtf)(?:$|[?#])", re.IGNORECASE)
_ARROWS = ("›", "»", ">", "→", ">>")
_PAGE_NUMBER = re.compile(r"(?i)(?:page|paged|seite|pagina|strona|\bp|pg)[=/-](\d{1,4})\b")
_PAGER = '[class*="paginat" i], [class*="pager" i], [class*="load-more" i], [class*="loadmore" i]'
_TITLE_KEYS = ("title", "jobtitle", "name", "positiontitle", "text")
_URL_KEYS = ("url", "joburl", "absoluteurl", "permalink", "link", "href", "detailurl", "path", "uri", "slug")


class _Link(NamedTuple):
    url: str
    names_job: bool
    is_titled: bool  # its very first words name a job
    is_section: bool  # its words are those of a department, or of a part of any careers site
    is_listed: bool  # it stands under a heading such as "Open positions"


def ads_in(page: Document, *, only_sure: bool = False) -> list[str]:
    """The addresses of the ads on one page of a list, on the page's own site.

    With `only_sure`, a few links count only if they name jobs.
    """
    urls: dict[str, str] = {}
    for url in _linked_ads(page, only_sure) or _ads_in_data(page):
        with suppress(BadInput):
            urls.setdefault(normalize_url(url), public_url(url))
    urls.pop(normalize_url(page.url), None)
    return list(urls.values())


def target_of(node: LexborNode) -> str:
    """Where one of LINKS leads, as the page writes it."""
    attributes = node.attributes
    opened = _OPENED.search(attributes.get("onclick") or "")
    return opened[1] if opened else attributes.get("href") or attributes.get("data-href") or ""


def is_document(href: str) -> bool:
    """Whether a link leads to a PDF or a word processor's file."""
    return _DOCUMENT.search(href) is not None


def ads_in_documents(page: Document) -> list[str]:
    """The documents whose links name a job."""
    anchors = (anchor for anchor in page.css("a[href]")[:MAX_LINKS] if is_document(target_of(anchor)))
    urls = ((anchor, page.absolute(target_of(anchor))) for anchor in anchors)
    return list(dict.fromkeys(url for anchor, url in urls if url and _judged(anchor, url).names_job))


def ads_elsewhere(page: Document) -> list[str]:
    """Links to another site that each name a job, such as ads that are kept as shared documents."""
    by_host: dict[str, dict[str, str]] = defaultdict(dict)
    for anchor in page.css('a[href^="http"]')[:MAX_LINKS]:
        with suppress(BadInput):
            url = public_url(anchor.attributes.get("href") or "")
            is_elsewhere = not (
                is_within(url, page.url) or system_at(host_of(url)) or is_careers_address(url)
            )
            names_job = is_elsewhere and is_job_title(word_key(anchor.text(separator=" ")[:200]))
            if names_job and not _is_in_menu(anchor, {}):
                by_host[host_of(url)][normalize_url(url)] = url
    most = max(by_host.values(), key=len, default={})
    return (
        list(most.values()) if len(most) > 1 and is_careers_address(page.url) and names_jobs(page.url) else []
    )


def whole_list(first: Document, env: Env) -> Discovery:
    """The ads on a page and on all that follow it."""
    page, seen, note = first, {normalize_url(first.url)}, None
    urls = {normalize_url(url): url for url in ads_in(page)}
    while (following := _next_page(page, len(seen))) and normalize_url(following) not in seen:
        if len(seen) == MAX_PAGES:
            note = f"Only the list's first {MAX_PAGES} pages are read."
            break
        seen.add(normalize_url(following))
        try:
            page = fetch_document(env, following)
        except TaskFailure as failure:
            note = f"The list broke off after {len(urls):,} ads. {failure}"
            break
        known = len(urls)
        urls |= {normalize_url(url): url for url in ads_in(page)}
        if len(urls) == known:
            note = f"Page {len(seen)} of the list brought no new ad."
            break
    if len(seen) == 1 and _has_scripted_pager(first):
        note = "The list may go on, but only a script can show the rest."
    return Discovery(urls=list(urls.values()), complete=note is None, note=note and note[:1000])


def _linked_ads(page: Document, only_sure: bool) -> list[str]:
    """A list's links are alike in their address and markup, so each row of like links is judged as one."""
    rows: dict[tuple[object, ...], dict[str, _Link]] = defaultdict(dict)
    in_menu: dict[int, bool] = {}
    marked_in_menu: list[str] = []
    for anchor, is_listed in _anchors(page):
        href = target_of(anchor) or "#"
        is_route = href.startswith(("#/", "#!"))
        if (href.startswith(_NOT_A_PAGE) and not is_route) or not (url := page.absolute(href)):
            continue
        if not (is_within(url, page.url) and is_ad_address(url, among_ads=True)) or is_document(url):
            continue
        if not _is_in_menu(anchor, in_menu):
            row = rows[_shape(anchor, url)]
            if url not in row or not row[url].names_job:
                row[url] = _judged(anchor, url, is_listed)
        elif names_genders(word_key(anchor.text()[:200])):
            marked_in_menu.append(url)
    is_about_jobs = names_jobs(page.url) or mentions("jobs", word_key(page.title or ""))
    ads = [_ads_of_row([*row.values()], is_about_jobs) for row in rows.values()]
    # A stray link such as /jobs/advertise is only believed where nothing better is listed.
    sure = [row for row in ads if len(row) > 2 or any(link.names_job or _ID.search(link.url) for link in row)]
    urls = [link.url for row in (sure if sure or only_sure else ads) for link in row]
    return urls or (marked_in_menu if is_about_jobs and not only_sure else [])


def _anchors(page: Document) -> Iterator[tuple[LexborNode, bool]]:
    """Each link, and whether it stands in a section such as "Open positions".

    Under a heading such as "From the blog" or "Services", only a link whose address speaks of jobs counts.
    """
    level = ""  # the tag of the heading that announced jobs
    is_of_other_things = False
    for node in page.css(f":is({', '.join(HEADINGS)}, {LINKS})")[:MAX_LINKS]:
        if (tag := str(node.tag)) not in HEADINGS:
            if level or not is_of_other_things or names_jobs(page.absolute(target_of(node)) or ""):
                yield node, bool(level)
            continue
        said = word_key(node.text(separator=" ")[:200])
        if _announces_jobs(said):
            level, is_of_other_things = tag, False
        elif not is_job_title(said):
            level = "" if tag <= level or level == "h1" else level
            is_of_other_things = said.count(" ") < 4 and mentions("news+wares", said) and not names_jobs(said)


def _announces_jobs(folded: str) -> bool:
    """Whether a heading, like "Current vacancies" and unlike "Careers", stands right over a list of jobs."""
    return folded.count(" ") < 6 and mentions("many_jobs", folded) and mentions("to_list", folded)


def _ads_of_row(row: list[_Link], is_about_jobs: bool) -> list[_Link]:
    named = [link for link in row if link.names_job]
    others = [link for link in row if link.names_job or not link.is_section]
    if not is_ad_address(row[0].url):
        # With nothing to go by in its address, a lone link must stand where the jobs are announced.
        titled = [link for link in row if link.is_titled]
        if is_about_jobs and len(titled) > max(1, 0.6 * len(row)):
            return others
        return [link for link in titled if link.is_listed and is_about_jobs]
    address = urlsplit(row[0].url)
    is_numbered = _ID.search(f"{address.path.rstrip('/')}?{address.query}") is not None
    is_listed = bool(named) and all(link.is_listed for link in row)
    if 2 * len(named) >= len(row) or (
        2 * len(others) > len(row) and (is_numbered or is_listed or is_in_jobs_folder(row[0].url))
    ):
        return others
    return named if len(named) > 1 else [link for link in named if names_genders(word_key(link.url))]


def _shape(anchor: LexborNode, url: str) -> tuple[object, ...]:
    address = urlsplit(url)
    steps = address.path.strip("/").split("/")
    parent = anchor.parent or anchor
    style = (anchor.attributes.get("class") or "").partition(" ")[0]
    return address.netloc, len(steps), steps[0] if steps[1:] else "", bool(_ID.search(url)), parent.tag, style


def _is_in_menu(node: LexborNode | None, known: dict[int, bool]) -> bool:
    chain: list[int] = []
    found = False
    while node is not None and node.tag not in ("body", "main", "html") and node.is_element_node:
        if node.mem_id in known:
            found = known[node.mem_id]
            break
        chain.append(node.mem_id)
        is_site_frame = node.tag == "nav" or (node.tag in ("header", "footer") and len(node.css("a")) > 3)
        if is_site_frame or _is_named_as_menu(node):
            found = True
            break
        node = node.parent
    known.update(dict.fromkeys(chain, found))
    return found


def _is_named_as_menu(node: LexborNode) -> bool:
    """A careers page may well call its own list "latest jobs", which beside an ad is boilerplate."""
    names = node.attributes.get("class") or ""
    is_menu = ("nav" in names or "menu" in names or "footer" in names) and not node.css_first("h1, main")
    return is_menu and BOILERPLATE in hints_of_element(str(node.tag), node.attributes)


def _judged(anchor: LexborNode, url: str, is_listed: bool = False) -> _Link:
    """Judge a link by its words or, where these are "Read more", by its card and its address."""
    texts = _texts(anchor)
    if not texts or all(map(_is_button, texts)):
        texts = [text for text in _texts(_card(anchor)) if not _is_button(text)]
    steps = [
        step for step in unquote(urlsplit(url).path).split("/") if step and not step.startswith("index.")
    ]
    said = [*texts[:4], *(word_key(step) for step in steps[-1:])]
    is_section = _is_section(next(filter(None, said), ""))
    is_story = bool(said) and opens_with("advice+unsolicited", said[0])
    titled = [is_job_title(text) and not is_story for text in said]
    return _Link(url, any(titled), any(titled[:1]), is_section or is_story, is_listed)


def is_job_title(folded: str) -> bool:
    """Whether a short text names one job, unlike "Students and graduates" or "Meet our engineers"."""
    if folded.count(" ") > 14 or not names_occupation(folded) or mentions("unsolicited", folded):
        return False
    is_slogan = opens_with("advice+pronouns", folded) or mentions("slogans", re.sub(r"\bus\b", "", folded))
    return names_genders(folded) or not (_is_section(folded) or is_slogan)


def _is_section(folded: str) -> bool:
    """ "Engineering" and "Interns" name parts of a careers site, but "Marketing Intern" is a job."""
    own = [word for word in folded.split() if not is_one_of("generic+jobs+many_jobs+audiences", word)]
    is_department = all(is_one_of("departments", word) for word in own) and not names_occupation(folded)
    return bool(folded) and (not own or is_department)


def _is_button(folded: str) -> bool:
    return folded.count(" ") < 5 and opens_with("apply+details+unfolds", folded)


def _texts(node: LexborNode) -> list[str]:
    pieces = node.text(separator="\0")[:MAX_CARD_LENGTH].split("\0")
    return [key for piece in pieces if (key := word_key(piece))]


def _card(anchor: LexborNode) -> LexborNode:
    """The largest element around a link that leads nowhere else."""
    card, href = anchor, anchor.attributes.get("href")
    for _ in range(5):
        parent = card.parent
        if parent is None or parent.tag in ("body", "main") or parent.css_first("h1"):
            break
        if any(other.attributes.get("href") != href for other in parent.css("a[href]")[:10]):
            break
        card = parent
    return card


def _ads_in_data(page: Document) -> list[str]:
    """The lists in JSON-LD, microdata and app state whose items have an address and mostly name jobs."""
    postings = [url for posting in page.job_postings if (url := _address_of(posting.data, page))]
    found = postings if len(page.job_postings) > 1 else []
    for items in _lists_in([page.json_ld, page.app_state]):
        jobs = [(_member(item, _TITLE_KEYS), _address_of(item, page)) for item in items]
        named = sum(is_job_title(word_key(title[:200])) for title, _ in jobs)
        urls = [url for _, url in jobs if url]
        if 2 * named > len(jobs) or (
            urls and not any(title for title, _ in jobs) and is_in_jobs_folder(urls[0])
        ):
            found += urls
    return [url for url in found if is_within(url, page.url) and is_ad_address(url)]


def _lists_in(data: Any) -> Iterator[list[dict[str, Any]]]:
    for holder in objects_in(data):
        for value in holder.values():
            if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
                yield [_unwrapped(item) for item in value]


def _unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    """GraphQL, JSON:API and schema.org each put an item's members one level down."""
    inner = (item[key] for key in ("node", "attributes", "fields", "item") if isinstance(item.get(key), dict))
    return item | next(inner, {})


def _member(item: dict[str, Any], keys: tuple[str, ...]) -> str:
    members = {key.replace("_", "").lower(): value for key, value in item.items()}
    values = (value[0] if isinstance(value, list) and value else value for value in map(members.get, keys))
    # Sanity and WordPress wrap a text in an object.
    values = (
        each.get("current", each.get("rendered")) if isinstance(each, dict) else each for each in values
    )
    return next((value for value in values if isinstance(value, str) and value), "")


def _address_of(item: dict[str, Any], page: Document) -> str | None:
    """A bare slug is taken to lie under the list's own address."""
    written = _member(item, _URL_KEYS)
    if written and "/" not in written and "?" not in written:
        is_list = is_careers_address(page.url) and names_jobs(page.url)
        return f"{page.url.rstrip('/')}/{written}" if is_list else None
    return page.absolute(written) if written else None


def _next_page(page: Document, read: int) -> str | None:
    """The link that is marked or worded as the next, else the one with the next page's number."""
    stated = _PAGE_NUMBER.search(page.url)
    number = str(int(stated[1]) + 1 if stated else read + 1)
    numbered = None
    for link in page.css('a[href], link[rel~="next" i][href]')[:MAX_LINKS]:
        attributes = link.attributes
        text = link.text().strip()[:40] or attributes.get("aria-label") or attributes.get("title") or ""
        is_marked = "next" in f"{attributes.get('rel')} {attributes.get('class')}".lower()
        is_next = is_marked or text in _ARROWS or opens_with("more_jobs", word_key(text))
        if (is_next or text == number) and (url := page.absolute(attributes.get("href") or "#")):
            if is_next and _is_same_list(url, page.url):
                return url
            numbered = numbered or (url if _is_same_list(url, page.url) else None)
    return numbered


def _is_same_list(url: str, page_url: str) -> bool:
    """Another page of a list differs from this one only in its query, or in a number at its path's end."""

    def stem(address: str) -> str:
        return re.sub(
            r"(?i)(?:[/-](?:page|seite|pagina|p)?[/-]?\d{1,4})?(?:/index)?(?:\.\w+)?/?$", "", address
        )

    one, other = urlsplit(url), urlsplit(page_url)
    is_elsewhere = (one.path, one.query) != (other.path, other.query)
    return is_elsewhere and one.netloc == other.netloc and stem(one.path) == stem(other.path)


def _has_scripted_pager(page: Document) -> bool:
    pagers = (node for node in page.css(_PAGER) if "swiper" not in (node.attributes.get("class") or ""))
    return any(pagers) or any(
        opens_with("loads_more", word_key(node.text()[:40])) for node in page.css("button")
    )
