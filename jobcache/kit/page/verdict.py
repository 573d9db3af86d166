"""Whether a page is an open ad. Each check raises the TaskFailure that says what it is instead."""

import re
from urllib.parse import unquote, urlsplit

from jobcache.contract import TaskFailure
from jobcache.kit.page.body import Body, is_apply_control, is_section
from jobcache.kit.page.document import Document, is_a
from jobcache.kit.page.layout import Layout, Line
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import Title
from jobcache.kit.page.vocabulary import (
    fold,
    is_generic,
    mentions,
    names_genders,
    names_occupation,
    opens_with,
    words,
)
from jobcache.kit.vocabulary import plain_words

MIN_AD_SCORE = 5
MIN_BODY_LENGTH = 80
SHORT_PAGE = 1_500
MAX_NOTICE_LENGTH = 300

_CHALLENGE_MARKUP = re.compile(
    "_cf_chl_opt|captcha-delivery|px-captcha|_Incapsula_Resource|anubis_challenge|awsWafCookie"
)
_TERMS = ("location", "employment_type", "salary", "valid_through", "source_ref", "workload", "remote")


def check_not_challenge(document: Document, layout: Layout) -> None:
    if sum(len(line.text) for line in layout.lines if not line.dropped and not line.is_link) > SHORT_PAGE:
        return
    said = [document.title or "", *(line.text for line in layout.lines[:40] if not line.dropped)]
    if any(map(is_section, layout.lines)):
        return
    if any(mentions("challenge", fold(text[:300])) for text in said) or _CHALLENGE_MARKUP.search(
        document.html
    ):
        raise TaskFailure("challenge", "The site answered with a bot check instead of the page.")


def check_not_closed(layout: Layout, title: Title | None, body: Body, *, has_markup: bool) -> None:
    """Believe a notice only if it is shown, and the page doesn't go on offering a whole ad to apply to.

    Many sites put the notice in every page and hide it from a style sheet, which we don't have.
    """
    shown = [line for line in layout.lines[: body.end] if not (line.dropped or line.hidden or line.is_link)]
    notice = next(filter(_says_closed, shown), None)
    if notice is None:
        return
    is_whole = has_markup or len(body.text) > 600
    invites = any(is_apply_control(line) and not line.hidden for line in layout.lines[: body.end])
    in_title = title is not None and notice is title.line
    is_inside = len(body.lines) > 6 and body.lines[2].index < notice.index < body.lines[-2].index
    if in_title or not (is_whole and (invites or is_inside)):
        raise TaskFailure("closed", f"The page says: “{notice.text}”")


def _says_closed(line: Line) -> bool:
    if not 6 <= len(line.text) <= MAX_NOTICE_LENGTH:
        return False
    folded = line.folded or fold(line.text)
    if not mentions("closed+gone", folded):
        return False
    for sentence in re.split(r"(?<=[.!?]) ", line.text):
        folded = fold(sentence)
        if sentence.endswith("?") or len(folded) > 130 or mentions("conditions", folded):
            continue
        if mentions("closed", folded) or (mentions("gone", folded) and mentions("jobs", folded)):
            return True
    return False


def check_is_ad(
    document: Document, layout: Layout, title: Title | None, body: Body, summary: Summary
) -> None:
    """For a page without markup: weigh what ads have against what lists and articles have."""
    text = body.text
    if len(text) < MIN_BODY_LENGTH:
        if body.cards < 3 and len(layout.lines) < 60 and "<script" in document.html:
            raise TaskFailure(
                "bad_response", "The page is an empty shell: only its scripts could show an ad."
            )
        raise TaskFailure("not_ad", "The page has no text that could be an ad.")
    folded = fold(title.text) if title else ""
    if title is None or is_generic(folded) or opens_with("missing", folded):
        raise TaskFailure("not_ad", "The page names no single job.")
    sections = {line.folded for line in body.lines if is_section(line)}
    plain = plain_words(text[:20_000])
    pitches = {plain[hit.start : hit.end] for hit in words("pitches").find(plain)}
    terms = {found.field for found in summary.labelled if found.field in _TERMS}
    address = urlsplit(document.url)
    score = min(len(sections), 3) * 1.5 + min(len(pitches), 4) + min(len(terms), 3)
    score += (
        2 * names_occupation(folded)
        + 2 * names_genders(folded)
        + 1.5 * any(map(is_apply_control, layout.lines))
    )
    score += mentions("jobs", fold(unquote(f"{address.hostname} {address.path}")))
    is_article = any(
        is_a(item, "NewsArticle", "BlogPosting", "Product", "Event") for item in document.json_ld
    )
    score -= 2 * is_article + 3 * (opens_with("advice", folded) or title.text.endswith("?"))
    links = sum(
        line.is_link and names_occupation(line.folded)
        for line in layout.lines[: body.end]
        if title.line is None or line.index > title.line.index
    )
    is_list = mentions("many_jobs", folded) or (
        max(links, body.cards) >= 4 and len(sections) < 2 and not names_occupation(folded)
    )
    if is_list and (len(sections) < 2 or links >= 4):
        raise TaskFailure("not_ad", "The page is a list of ads, not one ad.")
    if score < MIN_AD_SCORE:
        raise TaskFailure("not_ad", "The page reads like an article or a landing page, not like an ad.")
