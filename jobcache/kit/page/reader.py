"""One ad from one page. Markup is believed first, and the visible page fills what it leaves open."""

from urllib.parse import urlsplit

from jobcache.contract import BadInput, Response, TaskFailure, normalize_url
from jobcache.kit.page import terms, verdict
from jobcache.kit.page.body import Body, find_body
from jobcache.kit.page.document import Document, Posting
from jobcache.kit.page.employer import find_employer
from jobcache.kit.page.layout import Layout
from jobcache.kit.page.places import fill_place
from jobcache.kit.page.schema import read_job_posting
from jobcache.kit.page.state import postings_in_state
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR, Title, find_title, page_titles, parts_of
from jobcache.kit.page.vocabulary import fold
from jobcache.kit.parsed import Evidence, ParsedAd
from jobcache.kit.prose import read_prose
from jobcache.kit.text import html_to_text

_ONLY_REMOTE = ("location", "salary", "employment_type", "workload", "posted_at", "valid_through")


def read_response(response: Response) -> ParsedAd:
    """Like `read_page`, but the status may answer first. Only 404 and 410 close an ad."""
    if response.status in (404, 410):
        raise TaskFailure("closed", f"The page is gone (HTTP {response.status}).")
    document = Document.of(response)
    if response.status != 200:
        verdict.check_not_challenge(document, Layout(document.tree))
        code = "forbidden" if response.status in (401, 403, 451) else "bad_response"
        raise TaskFailure(code, f"The site answered HTTP {response.status}.")
    ad = read_page(document)
    if response.url != response.requested_url:
        ad.fill("resolved_url", response.url)
    return ad


def read_page(document: Document) -> ParsedAd:
    """The page's ad, or a TaskFailure: `closed`, `not_ad`, `challenge`, or `bad_response` for an empty shell."""
    layout = Layout(document.tree)
    ad = _from_markup(document, layout, document.job_postings)
    title, body = _title_and_body(document, layout, ad)
    if not (ad.get("title") and ad.get("description_html")):
        ad.merge(_from_markup(document, layout, postings_in_state(document), optional=len(body.text) > 400))
    has_markup = bool(ad.get("title") and ad.get("description_html"))
    if not has_markup:
        verdict.check_not_challenge(document, layout)
        if len(body.text) < 200:  # the ad may be inside something named like furniture
            layout = Layout(document.tree, trusting=False)
            title, body = _title_and_body(document, layout, ad)
    verdict.check_not_closed(layout, title, body, has_markup=has_markup)
    summary = Summary(document, layout, title, body)
    if not has_markup and not (ad.get("title") and (body.lines or ad.get("organization"))):
        verdict.check_is_ad(document, layout, title, body, summary)

    if title:
        ad.fill("title", title.text, title.evidence)
    if body.lines and _is_teaser(ad.get("description_html"), body):
        ad.set("description_html", body.html, body.evidence)
    _keep_hybrid_apart(ad)
    terms.fill_modes(ad, summary)
    fill_place(ad, summary, body)
    terms.fill_pay(ad, summary)
    terms.fill_dates(ad, summary, document)
    terms.fill_from_remarks(ad, summary, document)
    terms.fill_references(ad, summary)
    if "organization" not in ad and (employer := find_employer(document, ad.get("title"), body, summary)):
        ad.set("organization", *employer)
    _fill_canonical(document, ad)
    return ad


def _title_and_body(document: Document, layout: Layout, ad: ParsedAd) -> tuple[Title | None, Body]:
    title = find_title(document, layout, ad.get("title"))
    return title, find_body(layout, title.line if title else None)


def _from_markup(
    document: Document, layout: Layout, postings: list[Posting], *, optional: bool = False
) -> ParsedAd:
    """The page's own ad among its postings. Several markups of that ad fill each other's gaps."""
    by_title: dict[str, list[tuple[Posting, ParsedAd]]] = {}
    for posting in postings:
        read = read_job_posting(*posting)
        by_title.setdefault((read.get("title") or "").casefold(), []).append((posting, read))
    untitled = by_title.pop("", [])
    if len(by_title) > 1 or optional:
        by_title = _claimed_by_page(by_title, document, layout)
        if len(by_title) != 1:
            if optional or len(postings) < 3 or postings[0].path != "$":
                return ParsedAd()  # the visible page decides
            raise TaskFailure("not_ad", f"The page is a list of {len(postings)} ads, not one ad.")
    ad = ParsedAd()
    readings = [read for alike in by_title.values() for _, read in alike]
    for read in readings or [read for _, read in untitled[:1] if len(untitled) == 1]:
        if not ad.get("location") or read.get("location") in (None, ad.get("location")):
            ad.merge(read)
    return ad


def _claimed_by_page[T](
    by_title: dict[str, list[tuple[Posting, T]]], document: Document, layout: Layout
) -> dict[str, list[tuple[Posting, T]]]:
    """Those that have the page's address or, failing that, the longest title that the page calls its own."""
    own = {_normalized(url) for url in (document.url, document.canonical_url) if url}
    here = {
        title: alike
        for title, alike in by_title.items()
        if any(
            isinstance(url := posting.data.get("url"), str)
            and _normalized(document.absolute(url) or "") in own
            for posting, _ in alike
        )
    }
    if len(here) == 1:
        return here
    headings = [line.text for line in layout.lines if line.heading == 1 and not line.is_link]
    names = {fold(heading) for heading in headings[:1]} | {
        fold(part)
        for title in page_titles(document).values()
        for part in (title, *SEPARATOR.split(title), *parts_of(title))
    }
    named = [title for title in by_title if fold(title) in names]
    return {title: by_title[title] for title in sorted(named, key=len)[-1:]}


def _normalized(url: str) -> str:
    try:
        return normalize_url(url)
    except BadInput:
        return url


def _is_teaser(markup: str | None, body: Body) -> bool:
    """Whether the description in the markup is missing, or only the beginning of what the page shows."""
    if not markup:
        return True
    shown = len(body.text)
    if len(markup) > min(shown, 3000):
        return False
    stated = html_to_text(markup)
    is_cut = stated.endswith(("...", "…", "…]", "...]"))
    return shown > (1.2 if is_cut else 2 if len(stated) < 600 else 3) * len(stated) and shown > 200


def _keep_hybrid_apart(ad: ParsedAd) -> None:
    """Markup can only say TELECOMMUTE, and sites say it of hybrid jobs too."""
    if ad.get("remote") == "remote" and (markup := ad.get("description_html")):
        fact = read_prose(ad.get("title"), html_to_text(markup), skip=_ONLY_REMOTE).get("remote")
        if fact and fact.value == "hybrid":
            ad.set("remote", "hybrid", Evidence("text-range", fact.source, fact.quote, fact.start, fact.end))


def _fill_canonical(document: Document, ad: ParsedAd) -> None:
    """Not one that the whole site shares, such as `/job` for `/job?id=7`, which would join all its ads."""
    if url := document.canonical_url:
        own, stated = urlsplit(document.url), urlsplit(url)
        is_parent = own.path.rstrip("/").startswith(stated.path.rstrip("/") + "/") or not stated.path.strip(
            "/"
        )
        if stated.query or not (is_parent or (own.query and len(stated.path) < 30)):
            ad.fill("canonical_url", url, Evidence("html", 'link[rel="canonical"]', method="html"))
