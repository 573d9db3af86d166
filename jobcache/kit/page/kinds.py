"""What a page is when it is no ad. An ad whose address now leads to a list or a home page is gone."""

from itertools import pairwise
from typing import Literal
from urllib.parse import unquote, urlsplit

from jobcache.contract import TaskFailure
from jobcache.kit.careers.links import is_ad_address, is_careers_address, is_home_address
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import Layout, Line, is_section
from jobcache.kit.vocabulary.pages import is_generic, is_one_of, mentions, names_occupation, word_key, words

type PageKind = Literal[
    "ad", "closed", "list", "home", "login", "consent", "challenge", "maintenance", "shell", "other"
]

ENOUGH_LINKS = 4
SHORT_PAGE = 1_500  # characters. A longer page has content of its own, and stands in for no other.

# For each kind, the failure's code and its usual message. Trying again may get past a `challenge`.
_FAILURES: dict[PageKind, tuple[str, str]] = {
    "list": ("not_ad", "The page is a list of ads, not one ad."),
    "home": ("not_ad", "The page is a site's home page, not an ad."),
    "login": ("challenge", "The site asks for a login instead of showing the page."),
    "consent": ("challenge", "The site asks for consent instead of showing the page."),
    "challenge": ("challenge", "The site answered with a bot check instead of the page."),
    "maintenance": ("challenge", "The site says that it is out of order, or down for maintenance."),
    "shell": ("bad_response", "The page is an empty shell: only its scripts could show an ad."),
    "other": ("not_ad", "The page reads like an article or a landing page, not like an ad."),
}
_CHALLENGE_MARKUP = (
    "_cf_chl_opt", "captcha-delivery", "px-captcha", "anubis_challenge", "awsWafCookie",
    "_Incapsula_Resource?CW",
)  # fmt: skip
_STAND_INS: tuple[PageKind, ...] = ("maintenance", "login", "consent")


class OtherPage(TaskFailure):
    """The page is no ad. `kind` says what it is instead."""

    kind: PageKind

    def __init__(self, kind: PageKind, message: str | None = None) -> None:
        super().__init__(_FAILURES[kind][0], message or _FAILURES[kind][1])
        self.kind, self.args = kind, (kind, message)


def check_not_challenge(document: Document, layout: Layout) -> None:
    """Raise OtherPage if the page is a bot check."""
    if (said := _short_text(document, layout)) is None:
        return
    is_check = mentions("challenge", said) and not mentions("pitches", said)
    if is_check or (len(said) < 300 and any(mark in document.html for mark in _CHALLENGE_MARKUP)):
        raise OtherPage("challenge")


def other_kind(
    document: Document, layout: Layout, *, is_list: bool = False, is_empty: bool = False
) -> PageKind:
    """The kind of a page that is known to be no ad. A doubt goes to the kinds that close nothing."""
    has_jobs = len(job_links(document, layout)) > 1 or says_no_openings(layout)
    if not has_jobs and (stand_in := _stand_in(document, layout)):
        return stand_in
    if is_empty and not has_jobs and len(layout.lines) < 60 and "<script" in document.html:
        return "shell"
    if is_home_address(document.url):
        return "home"
    heads = [word_key(title) for title in document.titles.values()]
    heads += [line.folded for line in layout.lines if line.heading == 1][:1]
    is_about_jobs = any(mentions("many_jobs", head) for head in heads)
    if is_list or is_careers_address(document.url) or (has_jobs and is_about_jobs):
        return "list"
    return "other"


def job_links(document: Document, layout: Layout) -> dict[str, Line]:
    """The first links outside the site's menus that name a job, or whose address is like an ad's."""
    found: dict[str, Line] = {}
    for line in layout.lines:
        if len(found) == ENOUGH_LINKS:
            break
        href = line.linked and next((run.href for run in line.runs if run.href), None)
        if href and not href.startswith("#") and (url := document.absolute(href)) and url != document.url:
            is_named = line.is_link and line.folded.count(" ") < 12 and names_occupation(line.folded)
            if is_named or (is_ad_address(url) and not is_generic(line.folded)):
                found.setdefault(url, line)
    return found


def says_no_openings(layout: Layout) -> bool:
    """Whether the page shows a notice such as "We have no open positions at the moment"."""
    shown = [line for line in layout.lines if not (line.dropped or line.hidden) and len(line.text) < 400]
    return any(map(_denies_openings, shown)) or any(
        above.heading and mentions("many_jobs", above.folded) and is_one_of("empty_list", line.folded)
        for above, line in pairwise(shown)
    )


def _denies_openings(line: Line) -> bool:
    """Unlike "No jobs match your search" or "If there is no opening for you", which a full list has too."""
    if "?" in line.text[:60]:
        return False
    said = line.folded or word_key(line.text)
    for hit in words("no_openings+none").find(said):
        after = " ".join(said[hit.end :].split()[:4])
        if hit.meaning == "no_openings" or mentions("many_jobs", after):
            return not mentions("conditions", said[: hit.start]) and not mentions("filters", said)
    return False


def _stand_in(document: Document, layout: Layout) -> PageKind | None:
    """A page that a site shows in place of any other, until the visitor or the site has done something."""
    address = urlsplit(document.url)
    headings = [line.text for line in layout.lines if 0 < line.heading < 3 and not line.hidden][:1]
    named = word_key(" ; ".join([(document.title or "")[:200], unquote(address.netloc + address.path)]))
    said = _short_text(document, layout)
    for kind in _STAND_INS:
        if mentions(kind, named):
            return kind
    if said is None:
        return None
    if document.css_first('input[type="password" i]'):
        return "login"
    if mentions("maintenance", said):
        return "maintenance"
    # A consent form is skipped as boilerplate, so a page that has nothing else looks empty.
    whole = said if layout.lines else word_key((document.text_of("body") or "")[:3000])
    return next((kind for kind in _STAND_INS if mentions(kind, word_key(" ".join(headings)) or whole)), None)


def _short_text(document: Document, layout: Layout) -> str | None:
    shown = [line for line in layout.lines if not line.dropped and not line.is_link]
    if sum(len(line.text) for line in shown) > SHORT_PAGE or any(map(is_section, shown)):
        return None
    return word_key(" ".join([(document.title or "")[:200], *(line.text for line in shown)]))
