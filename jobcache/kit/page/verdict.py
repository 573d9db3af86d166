"""Whether a page is an open ad. Each check raises the TaskFailure that says what it is instead."""

import re
from itertools import dropwhile, pairwise

from jobcache.contract import TaskFailure
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import Layout, Line, is_section
from jobcache.kit.page.body import Body, is_apply_control
from jobcache.kit.page.kinds import OtherPage, other_kind
from jobcache.kit.page.likeness import likeness, signs_of
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR, Title
from jobcache.kit.vocabulary.pages import (
    is_one_of,
    mentions,
    names_occupation,
    word_key,
    words,
)

MIN_BODY_LENGTH = 80
WHOLE_AD = 600
MAX_NOTICE_LENGTH = 300

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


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
        if any(is_one_of("badges", word_key(run.text)) for run in title.line.runs[1:]):
            notices.append(title.line)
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
    if not 6 <= len(text) <= MAX_NOTICE_LENGTH or not words("closed+gone+adverbs").may_be_in(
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
    """Raise OtherPage unless a page without markup reads like one ad."""
    if len(body.text) < MIN_BODY_LENGTH:
        kind = other_kind(document, layout, is_list=body.cards > 2, is_empty=True)
        raise OtherPage(kind, "The page has no text that could be an ad." if kind == "other" else None)
    signs = signs_of(document, layout, title, body, summary)
    if likeness(signs) <= 0:
        is_list = max(signs[name] for name in ("not_one_in_title", "not_alone", "not_alone_nor_subject")) == 1
        raise OtherPage(other_kind(document, layout, is_list=is_list))
