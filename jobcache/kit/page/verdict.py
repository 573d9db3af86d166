"""Whether a page is an open ad. Each check raises the TaskFailure that says what it is instead."""

import re
from collections import Counter
from itertools import batched, dropwhile, pairwise
from urllib.parse import unquote, urlsplit

from jobcache.contract import TaskFailure
from jobcache.kit.html.document import Document, is_a
from jobcache.kit.html.layout import Layout, Line, is_section
from jobcache.kit.page.body import SENTENCE, Body, is_apply_control
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR, Title
from jobcache.kit.terms import employment_types
from jobcache.kit.vocabulary.pages import (
    is_generic,
    is_one_of,
    mentions,
    names_genders,
    names_occupation,
    opens_with,
    word_key,
    words,
)

MIN_AD_SCORE = 5
MAX_PITCHES = 5
MIN_BODY_LENGTH = 80
WHOLE_AD = 600
SHORT_PAGE = 1_500
MAX_NOTICE_LENGTH = 300

_CHALLENGE_MARKUP = (
    "_cf_chl_opt", "captcha-delivery", "px-captcha", "anubis_challenge", "awsWafCookie",
    "_Incapsula_Resource?CW",
)  # fmt: skip
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_TERMS = ("location", "employment_type", "salary", "valid_through", "source_ref", "workload", "remote")
_OTHER_TYPES = ("NewsArticle", "BlogPosting", "Product", "Event", "Course", "Recipe", "ProfilePage")


def check_not_challenge(document: Document, layout: Layout) -> None:
    shown = [line for line in layout.lines if not line.dropped and not line.is_link]
    if sum(len(line.text) for line in shown) > SHORT_PAGE or any(map(is_section, shown)):
        return
    said = word_key(" ".join([(document.title or "")[:200], *(line.text for line in shown)]))
    is_check = mentions("challenge", said) and not mentions("pitches", said)
    if is_check or (len(said) < 300 and any(mark in document.html for mark in _CHALLENGE_MARKUP)):
        raise TaskFailure("challenge", "The site answered with a bot check instead of the page.")


def check_not_closed(
    document: Document, layout: Layout, title: Title | None, body: Body, *, has_markup: bool
) -> None:
    """Believe a notice only if it is shown, and the page doesn't go on offering a whole ad to apply to.

    Many sites put the notice in every page, and hide it by a style sheet that we don't have.
    """
    shown = [line for line in layout.lines[: body.end] if not (line.dropped or line.hidden)]
    notices = [
        line
        for line in shown
        if not line.is_link
        and _says_closed(line.text, line.folded)
        and not _is_of_teaser(line, layout, title)
    ]
    if notices:
        own = _carrying_on(body)
        notices = [line for line in notices if line not in own]
    if title and title.line:
        near = [line for line in shown if abs(line.index - title.line.index) < 5 and not line.is_link]
        notices += [line for line in near if is_one_of("badges", line.folded) and len(line.text) < 25]
    is_whole = has_markup or (title is not None and len(body.text) > WHOLE_AD)
    if not notices:
        if not is_whole and _says_closed(head := SEPARATOR.split(document.title or "", maxsplit=1)[0]):
            raise TaskFailure("closed", f"The page's title says: “{head}”")
        return
    notice = notices[0]
    is_inside = len(body.lines) > 6 and body.lines[2].index < notice.index < body.lines[-2].index
    is_title = title is not None and notice is title.line
    if is_title or not (is_whole and (is_inside or any(map(is_apply_control, shown)))):
        raise TaskFailure("closed", f"The page says: “{notice.text}”")


def _says_closed(text: str, folded: str = "") -> bool:
    if not 6 <= len(text) <= MAX_NOTICE_LENGTH or not words("closed+gone").may_be_in(
        folded or word_key(text)
    ):
        return False
    for sentence in _SENTENCE_END.split(text):
        folded = word_key(sentence)
        if sentence.endswith("?") or len(folded) > 130:
            continue
        plain = " ".join(word for word in folded.split() if not is_one_of("adverbs", word))
        for said in (folded, plain):
            for hit in words("closed+gone+still_open").find(said):
                is_about_job = hit.meaning == "closed" or (
                    hit.meaning == "gone" and _has_job_as_subject(said)
                )
                if is_about_job and not mentions("conditions", said[: hit.start]):
                    return True
    return False


def _has_job_as_subject(folded: str) -> bool:
    """Unlike "Parking is not available for this role"."""
    before = (folded[: hit.start].split()[-2:] for hit in words("jobs+applications").find(folded))
    return any(not any(is_one_of("prepositions", word) for word in last) for last in before)


def _carrying_on(body: Body) -> set[Line]:
    """The items and plain sentences of the ad's sections. A site gives its notice an element of its own."""
    own = set()
    for above, line in pairwise(dropwhile(lambda line: not is_section(line), body.lines)):
        is_plain = line.box.tag == "p" and not line.box.node.attributes and not line.runs[0].emphasis
        follows_on = above.index == line.index - 1 and any(
            box is line.box.parent for box in above.box.lineage()
        )
        if line.box.tag == "li" or (is_plain and follows_on and line.text.count(" ") > 4):
            own.add(line)
    return own


def _is_of_teaser(notice: Line, layout: Layout, title: Title | None) -> bool:
    """Whether a notice stands under a link to another job, and so is about another page."""
    above = layout.lines[max(0, notice.index - 3) : notice.index]
    others = (line for line in above if not (title and line is title.line))
    return any(line.heading > 1 and line.is_link and names_occupation(line.folded) for line in others)


def check_is_ad(
    document: Document, layout: Layout, title: Title | None, body: Body, summary: Summary
) -> None:
    """For a page without markup."""
    if len(body.text) < MIN_BODY_LENGTH:
        if not body.cards and len(layout.lines) < 60 and "<script" in document.html:
            raise TaskFailure(
                "bad_response", "The page is an empty shell: only its scripts could show an ad."
            )
        raise TaskFailure("not_ad", "The page has no text that could be an ad.")
    if title is None or is_generic(folded := word_key(title.text)) or opens_with("missing", folded):
        raise TaskFailure("not_ad", "The page names no single job.")
    if _is_list(layout, title, body, summary):
        raise TaskFailure("not_ad", "The page is a list of ads, not one ad.")
    if _likeness(document, layout, title, body, summary) < MIN_AD_SCORE:
        raise TaskFailure("not_ad", "The page reads like an article or a landing page, not like an ad.")


def _is_list(layout: Layout, title: Title, body: Body, summary: Summary) -> bool:
    folded = word_key(title.text)
    sections = Counter(line.folded for line in body.lines if is_section(line))
    below = [line for line in layout.lines[: body.end] if not title.line or line.index > title.line.index]
    named = [line for line in below if (line.is_link or line.heading) and names_occupation(line.folded)]
    links = sum(line.is_link for line in named)
    if mentions("many_jobs", folded) and not names_genders(folded):
        return links >= 4 or (len(sections) < 2 and not (names_occupation(folded) and not named))
    is_subject = any(
        folded in word_key(whole) for selector, whole in summary.titles.items() if selector != "h1"
    )
    if title.line and not is_subject:  # the title may be just the first of several
        peers = [line for line in named if line.box.tag == title.line.box.tag and line.folded != folded]
        if len(peers) >= 2 and (len(sections) < 2 or max(sections.values()) > 1):
            return True
    prose = next((line.index for line in body.lines if len(line.text) > SENTENCE), body.end)
    if (
        sum(line.is_link and line.index < prose for line in named) >= 4
        and body.cards >= 4
        and len(sections) < 2
    ):
        return True  # the text under the results is there for search engines
    return (links >= 3 or body.cards >= 4) and len(sections) < 2 and not names_occupation(folded)


def _offers_jobs_at(heading: Line, name: str) -> bool:
    """Then the name is an employer's, and the page is its profile."""
    return heading.folded.endswith(f" {name}") and opens_with("working", heading.folded)


def _is_named_by_head(folded: str, summary: Summary) -> bool:
    """Whether the title is short, as a job's is and a headline is not, and is the page's subject."""
    heads = (whole for selector, whole in summary.titles.items() if selector != "h1")
    return folded.count(" ") < 6 and any(folded in word_key(whole) for whole in heads)


def _pitches(body: Body) -> set[str]:
    """The phrases of ads that the text has. Most ads have enough in their first lines."""
    found: set[str] = set()
    for lines in batched(body.lines[:200], 6, strict=False):
        text = word_key(" ".join(line.text for line in lines)[:20_000])
        found.update(text[hit.start : hit.end] for hit in words("pitches").find(text))
        if len(found) >= MAX_PITCHES:
            break
    return found


def _likeness(document: Document, layout: Layout, title: Title, body: Body, summary: Summary) -> float:
    """What ads have, less what articles and landing pages have."""
    folded, address = word_key(title.text), urlsplit(document.url)
    pitches = _pitches(body)
    sections = {line.folded for line in body.lines if is_section(line)}
    terms = {found.field for found in summary.labelled if found.field in _TERMS}
    if not any(employment_types(found.value) for found in summary.stated("employment_type")):
        terms.discard("employment_type")  # anything has a "Type" or a "Status"
    occupation = names_occupation(folded)
    can_apply = any(map(is_apply_control, layout.lines))
    in_careers = mentions("jobs", word_key(unquote(f"{address.hostname} {address.path}")))
    signs = (
        (1.5, min(len(sections), 3)),
        (1, min(len(pitches), MAX_PITCHES)),
        (1, min(len(terms), 3)),
        (2, occupation),
        (2, names_genders(folded)),
        (1.5, can_apply),
        (1, in_careers),
        (1, occupation and in_careers),
        (1.5, occupation and title.line is not None and _is_named_by_head(folded, summary)),
        (1.5, occupation and sum(line.box.tag == "li" for line in body.lines) > 5),
        (-6, all(is_one_of("departments", word) for word in folded.split()) and not (terms or can_apply)),
        (-6, not can_apply and any(line.heading and mentions("guides", line.folded) for line in body.lines)),
        (-3, not (pitches or occupation or in_careers or terms - {"location"})),
        (-2, any(is_a(item, *_OTHER_TYPES) for item in document.json_ld)),
        (-2, mentions("news", word_key(address.path))),
        (-2, not (occupation or can_apply or terms)),
        (-4, title.line is None and not sections),  # a shell, with the site's own text
        (-5 if can_apply else -8, opens_with("advice", folded) or title.text.endswith("?")),
        (-6, not occupation and any(_offers_jobs_at(line, folded) for line in layout.lines if line.heading)),
        (-9, mentions("about_jobs", folded)),
        (-5, mentions("slogans", folded) and not (occupation or terms)),
    )
    return sum(weight * count for weight, count in signs)
