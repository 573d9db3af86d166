"""One ad from one page. Markup is believed first, and the visible page fills what it leaves open."""

from contextlib import closing
from urllib.parse import urlsplit

from jobcache.contract import Response, TaskFailure
from jobcache.kit.base.nodes import Evidence
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.careers.links import is_ad_address, is_careers_address, names_jobs
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import Layout, is_section
from jobcache.kit.page import terms, verdict
from jobcache.kit.page.body import Body, find_body
from jobcache.kit.page.employer import find_employer
from jobcache.kit.page.kinds import OtherPage, PageKind, check_not_challenge
from jobcache.kit.page.markup import own_ad
from jobcache.kit.page.places import fill_place
from jobcache.kit.page.state import postings_in_state
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR, Title, find_title
from jobcache.kit.place import parse_place
from jobcache.kit.prose import read_prose
from jobcache.kit.text import html_to_text
from jobcache.kit.vocabulary.pages import after_opening, is_one_of, word_key

_ONLY_REMOTE = ("location", "salary", "employment_type", "workload", "posted_at", "valid_through")


def read_response(response: Response) -> ParsedAd:
    """Like `read_page`, but the status may answer first. Only 404 and 410 close an ad."""
    if response.status in (404, 410):
        raise TaskFailure("closed", f"The page is gone (HTTP {response.status}).")
    if response.status != 200:
        if response.body.lstrip().startswith(b"<"):
            document = Document.of(response)
            check_not_challenge(document, Layout(document.tree))
        code = "forbidden" if response.status in (401, 403, 451) else "bad_response"
        raise TaskFailure(code, f"The site answered HTTP {response.status}.")
    try:
        ad = read_page(Document.of(response))
    except OtherPage as other:
        if other.kind == "shell" and _was_sent_to_careers(response):
            raise OtherPage("list") from None
        raise
    if response.url != response.requested_url:
        ad.fill("resolved_url", response.url)
    return ad


def _was_sent_to_careers(response: Response) -> bool:
    """Whether an ad's address led to the careers page, which is a list even if only its scripts show one."""
    asked, landing = response.requested_url, response.url
    is_section = names_jobs(landing) and is_careers_address(landing) and not is_ad_address(landing)
    return is_section and "#" not in asked + landing and is_ad_address(asked)


def kind_of(response: Response) -> PageKind:
    """What a fetched page is: an ad, a closed one, a list, a home page, or something that stands in."""
    try:
        read_response(response)
    except OtherPage as other:
        return other.kind
    except TaskFailure as failure:
        return "closed" if failure.code == "closed" else "other"
    return "ad"


def read_page(document: Document) -> ParsedAd:
    """The page's ad. Raises OtherPage if it is no ad, and a TaskFailure with the code `closed` if it was."""
    with closing(Layout(document.tree)) as layout:
        return _read(document, layout)


def _read(document: Document, layout: Layout) -> ParsedAd:
    marked = own_ad(document, layout, document.job_postings, only_if_named=document.lists_postings)
    ad = marked or ParsedAd()
    title, body = _title_and_body(document, layout, ad)
    if not _is_whole(ad):
        is_shown = len(body.text) > verdict.WHOLE_AD
        ad.merge(own_ad(document, layout, postings_in_state(document), only_if_named=is_shown) or ParsedAd())
    if not _is_whole(ad):
        check_not_challenge(document, layout)
        if len(body.text) < 200:  # the ad may be inside something that is named like boilerplate
            layout = Layout(document.tree, trusting=False)
            title, body = _title_and_body(document, layout, ad)
    verdict.check_not_closed(document, layout, title, body, has_markup=_is_whole(ad))
    summary = Summary(document, layout, title, body)
    if not (_is_whole(ad) or (ad.get("title") and (body.lines or ad.get("organization")))):
        lists_ads = len(document.job_postings) > 2 or document.lists_postings
        if marked is None and lists_ads and not any(map(is_section, body.lines)):
            raise OtherPage("list")
        verdict.check_is_ad(document, layout, title, body, summary)
    fill_from_page(ad, document, title, body, summary)
    return ad


def _is_whole(ad: ParsedAd) -> bool:
    return "title" in ad and "description_html" in ad


def fill_from_page(
    ad: ParsedAd, document: Document, title: Title | None, body: Body, summary: Summary
) -> None:
    """Fill what the markup left open, from the visible page."""
    if title and not title.is_slogan:
        # Plug-ins copy the page's own title into the markup: "Baker | Acme".
        has_employer = SEPARATOR.split(ad.get("title") or "") == [title.text, ad.get("organization")]
        (ad.set if has_employer or title.is_in_marked_header else ad.fill)(
            "title", title.text, title.evidence
        )
    if body.lines and _is_teaser(ad.get("description_html"), body):
        ad.set("description_html", body.html, body.evidence)
    _check_remote(ad)
    terms.fill_modes(ad, summary)
    fill_place(ad, summary, body)
    terms.fill_pay(ad, summary, document)
    terms.fill_dates(ad, summary, document)
    terms.fill_from_remarks(ad, summary, document)
    terms.fill_local_pay(ad, body, document)
    terms.fill_references(ad, summary)
    if "organization" not in ad and (
        employer := find_employer(document, ad.get("title") or "", body, summary)
    ):
        ad.set("organization", *employer)
    _part_title_from_employer(ad)
    _fill_canonical(document, ad)


def _part_title_from_employer(ad: ParsedAd) -> None:
    """Pages write "Baker at Acme" both for the job's title and for the employer's name."""
    title, employer = ad.get("title") or "", ad.get("organization") or ""
    if title and employer.startswith(title) and (name := after_opening("at", employer[len(title) :])):
        ad.set("organization", name, ad.evidence("organization"))
    elif employer and title.endswith(f" {employer}") and not _is_markup(ad.evidence("title")):
        job, _, word = title.removesuffix(employer).rstrip().rpartition(" ")
        if job and (is_one_of("at", word_key(word)) or word in ("@", "-", "–", "|")):
            ad.set("title", job, ad.evidence("title"))


def _is_markup(evidence: Evidence | None) -> bool:
    return evidence is not None and evidence.kind == "json"


def _title_and_body(document: Document, layout: Layout, ad: ParsedAd) -> tuple[Title | None, Body]:
    title = find_title(document, layout, ad.get("title"))
    return title, find_body(layout, title.line if title else None)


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


def _check_remote(ad: ParsedAd) -> None:
    """Markup can only say TELECOMMUTE, and sites say it of hybrid jobs, or file any job under "Remote"."""
    mode = ad.get("remote") or parse_place(ad.get("location")).remote
    if mode != "remote" or not (markup := ad.get("description_html")):
        return
    if fact := read_prose(ad.get("title"), html_to_text(markup), skip=_ONLY_REMOTE).get("remote"):
        is_emphatic = "100%" in fact.quote
        if (fact.value == "hybrid" and "remote" in ad) or (fact.value == "onsite" and is_emphatic):
            ad.set(
                "remote", fact.value, Evidence("text-range", fact.source, fact.quote, fact.start, fact.end)
            )


def _fill_canonical(document: Document, ad: ParsedAd) -> None:
    """Take the canonical URL, unless the whole site shares it, which would join all its ads."""
    if url := document.canonical_url:
        own, stated = urlsplit(document.url), urlsplit(url)
        is_parent = own.path.rstrip("/").startswith(stated.path.rstrip("/") + "/") or not stated.path.strip(
            "/"
        )
        if stated.query or not (is_parent or (own.query and len(stated.path) < 30)):
            ad.fill("canonical_url", url, Evidence("html", 'link[rel="canonical"]', method="html"))
