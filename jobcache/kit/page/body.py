"""The ad's own body: the prose that follows its title, up to where the site takes over again."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import accumulate
from unicodedata import normalize

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.html.hints import BODY
from jobcache.kit.html.layout import HEADINGS, Box, Layout, Line, evidence_at, is_section
from jobcache.kit.vocabulary.pages import is_one_of, mentions, names_occupation, opens_with, word_key

SENTENCE = 70  # a shorter line outside a list is more often a label or a button than prose
MAX_CARD_LENGTH = 1_000
MAX_LENGTH = 100_000

_FACTS = re.compile(r"[\d|·•,]|: | [-–/] ")
_FIGURE = re.compile(r"\d")
_KEPT_TAGS = {"p", "ul", "ol", "li", "dl", "dt", "dd", "blockquote", "table", "tr", "td", "th", *HEADINGS}
_NEED_PARENT = {"li", "dt", "dd", "tr", "td", "th"}


@dataclass
class Body:
    """The lines of an ad's own text, and the smallest box that holds them."""

    lines: list[Line]
    box: Box
    end: int  # the first line that belongs to other ads
    cards: int  # how many teasers of other pages were left out

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def evidence(self) -> Evidence:
        return evidence_at(self.box.node)

    @property
    def html(self) -> str:
        box = self.box
        while box.tag in ("tr", "tbody", "thead") and box.parent:
            box = box.parent
        inner = _render(box, set(self.lines))
        return f"<{box.tag}>{inner}</{box.tag}>" if box.tag in _KEPT_TAGS - _NEED_PARENT else inner


def find_body(layout: Layout, title: Line | None) -> Body:
    """The prose after the title. Teasers of other pages are marked as dropped in the layout."""
    cards = _drop_cards(layout, title)
    weights = _weights(layout.lines)
    start = _start(layout.lines, weights, title) if title else 0
    end = _end(layout.lines, weights, start)
    if sum(weights[start:end]) < 0.25 * sum(weights[:start]) and sum(weights[start:end]) < 400:
        start = 0  # the title was only repeated below the ad
    weights = [0] * start + weights[start:end] + [0] * (len(weights) - end)
    _discount_after_the_end(layout.lines, weights, cards)
    if not any(weights):
        return Body([], layout.root, end, len(cards))
    core = _core(layout, weights)
    last = core.end if BODY in core.hints else _continued(layout, weights, core.end)
    lines = [
        line for line in layout.lines[start : min(last, end)] if weights[line.index] or _may_be_body(line)
    ]
    lines = _without_repeats(_trimmed(lines, core, title))
    return Body(lines, _box_around(layout, lines), end, len(cards))


def body_of(layout: Layout, lines: list[Line]) -> Body:
    """The body of an ad whose lines are known, less its buttons."""
    kept = list(filter(_may_be_body, lines))
    return Body(kept, _box_around(layout, kept), lines[-1].index + 1, 0)


def _box_around(layout: Layout, lines: list[Line]) -> Box:
    return next(box for box in lines[0].box.lineage() if lines[-1] in box) if lines else layout.root


def _drop_cards(layout: Layout, title: Line | None) -> list[Box]:
    """Drop each row of like boxes that open with a link: teasers of other pages."""
    cards: list[Box] = []
    links = [0, *accumulate(line.is_link for line in layout.lines)]
    for parent in (*layout.boxes, layout.root):
        if links[parent.end] - links[parent.start] < 2 or len(parent.children) < 2:
            continue
        alike: dict[tuple[str, str], list[Box]] = defaultdict(list)
        for box in parent.children:
            if isinstance(box, Box) and 2 <= box.end - box.start <= 25 and not (title and title in box):
                lines = layout.lines[box.start : box.end]
                leads = any(
                    line.is_link and len(line.text) > 5 and not is_section(line) for line in lines[:3]
                )
                if leads and not lines[0].dropped and sum(len(line.text) for line in lines) < MAX_CARD_LENGTH:
                    alike[box.tag, (box.node.attributes.get("class") or "")[:6]].append(box)
        for boxes in alike.values():
            heads = [layout.lines[box.start] for box in boxes]
            is_pair_of_jobs = len(heads) == 2 and all(
                line.is_link and names_occupation(line.folded) for line in heads
            )
            if (len(heads) >= 3 or is_pair_of_jobs) and not any(map(is_section, heads)):
                cards += boxes
                for box in boxes:
                    for line in layout.lines[box.start : box.end]:
                        line.dropped = True
    return cards


def _discount_after_the_end(lines: list[Line], weights: list[int], cards: list[Box]) -> None:
    """After the ad's last section, what follows a row of teasers or the last button is the site's own."""
    if last := max((line.index for line in lines if weights[line.index] and is_section(line)), default=0):
        stops = [card.start for card in cards] + [line.index for line in lines[last:] if _is_button(line)]
        after = min((stop for stop in stops if stop > last + 1), default=len(weights))
        if sum(weights[after:]) < sum(weights[:after]):
            weights[after:] = [0] * (len(weights) - after)


def _is_button(line: Line) -> bool:
    """Unlike a link in the ad's text, such as "Apply here"."""
    if not line.is_link or any(BODY in box.hints for box in line.box.lineage()):
        return False
    return is_apply_control(line) or opens_with("unfolds", line.folded)


def _may_be_body(line: Line) -> bool:
    if line.dropped or line.aside:
        return False
    if len(line.text) > 45:
        return not _is_small_print(line.text)
    if len(line.text) < 30 and _FIGURE.search(line.text) and mentions("counters", line.folded):
        return False
    is_control = line.is_link or line.heading or line.box.tag != "li"
    return not ((is_control and opens_with("boilerplate", line.folded)) or is_apply_control(line))


def _is_small_print(text: str) -> bool:
    if "©" in text[:12] and len(text) < 300:
        return True
    return (
        len(text) < 700 and ("ookie" in text or "JavaScript" in text) and mentions("cookies", word_key(text))
    )


def is_apply_control(line: Line) -> bool:
    """Whether a line is a link or a button such as "Apply now"."""
    return line.linked > 0 and len(line.text) < 60 and opens_with("apply", line.folded)


def _weights(lines: list[Line]) -> list[int]:
    """How much each line counts as prose."""

    def weight(line: Line) -> int:
        own = len(line.text) - line.linked
        if line.is_link or not _may_be_body(line):
            return 0
        return own if own >= SENTENCE or line.box.tag == "li" else own // 4 + 1

    return list(map(weight, lines))


def _start(lines: list[Line], weights: list[int], title: Line) -> int:
    """The body starts after the title, unless the ad leads up to it: "For our Leeds office we seek a"."""
    start = title.index
    while start > max(0, title.index - 5) and weights[start - 1] >= SENTENCE and not lines[start - 1].heading:
        start -= 1
    lead = word_key(" ".join(line.text for line in lines[start : title.index]))
    runs_into_title = start < title.index and is_one_of("common", lead.rpartition(" ")[2])
    return start if runs_into_title or mentions("pitches+introduces+employs", lead) else title.index + 1


def _end(lines: list[Line], weights: list[int], start: int) -> int:
    """Where other ads begin. A box of them that stands before or inside the ad is dropped instead."""
    seen = 0
    for line in lines[start:]:
        seen += weights[line.index]
        if len(line.text) < 70 and not line.dropped and _heads_other_things(line):
            if line.is_link or line.box.tag == "li":
                line.dropped = True
            elif seen > 150 and not line.aside:
                return line.index
            else:
                box = next((box for box in line.box.lineage() if box.end > line.index + 1), line.box)
                for other in lines[line.index : box.end if box.start == line.index else line.index + 1]:
                    other.dropped, weights[other.index] = True, 0
    return len(lines)


def _heads_other_things(line: Line) -> bool:
    return opens_with("ends", line.folded) or (
        line.heading > 0 and mentions("further", line.folded) and mentions("many_jobs", line.folded)
    )


def _core(layout: Layout, weights: list[int]) -> Box:
    """The smallest box that holds nearly all the prose, and every section of the ad."""
    prose = [0, *accumulate(weights)]
    sections = [0, *accumulate(bool(weights[line.index]) and is_section(line) for line in layout.lines)]
    box = layout.root
    while children := [child for child in box.children if isinstance(child, Box)]:
        child = max(children, key=lambda child: prose[child.end] - prose[child.start])
        share = (prose[child.end] - prose[child.start]) / (prose[box.end] - prose[box.start])
        inside = sections[child.end] - sections[child.start]
        is_named = BODY in child.hints or child.tag in ("article", "main")
        is_part = child.tag in _KEPT_TAGS - {"table", "tr", "td"} or (
            child.end - child.start == 1 and not is_named
        )
        if (
            is_part
            or sections[box.end] > sections[child.end]
            or share < (0.6 if is_named else 0.7 if inside > 1 else 0.85)
        ):
            break
        box = child
    return box


def _continued(layout: Layout, weights: list[int], end: int) -> int:
    """Where the prose ends that runs on after the core, with no link, button or form in between."""
    lines = layout.lines
    for line in lines[end:]:
        if not weights[line.index] or line.hidden or line.index in layout.gaps or line.index > end + 1:
            break
        if len(line.text) >= SENTENCE or line.box.tag == "li":
            end = line.index + 1
        elif not (
            is_section(line)
            or opens_with("about", line.folded)
            or line.box.parent is lines[end - 1].box.parent
        ):
            break
    return end


def _trimmed(lines: list[Line], core: Box, title: Line | None) -> list[Line]:
    """From the first prose or section, which may stand before the core, to the core's last text."""
    is_whole = (title not in core or title in lines[:6]) if title else BODY in core.hints

    def opens(line: Line) -> bool:
        own = len(line.text) - line.linked
        if line not in core:
            return title is not None and (own >= 2 * SENTENCE or (is_section(line) and not line.hidden))
        is_sentence = line.text.count(" ") > 3 and line.text[-1] in ".!?"
        return (
            is_whole
            or is_section(line)
            or is_sentence
            or own >= 1.5 * SENTENCE
            or (line.box.tag == "li" and own > 40)
        )

    first = next((at for at, line in enumerate(lines) if opens(line)), 0)
    while first and _is_opening_words(lines[first - 1], lines[first]):
        first -= 1
    if first and lines[first - 1].heading and lines[first - 1] in core and not lines[first].heading:
        first -= 1
    last = len(lines)
    while last > first and (
        lines[last - 1].heading or (lines[last - 1].is_link and "@" not in lines[last - 1].text)
    ):
        last -= 1
    return [line for line in lines[first:last] if line.index >= core.start or not line.is_link]


def _is_opening_words(line: Line, below: Line) -> bool:
    """Whether a short paragraph above the prose is part of it, unlike a row of facts or a byline."""
    said = line.text.split()
    is_plain = line.box.tag == "p" and not line.linked and not line.hidden and len(line.pieces) == 1
    is_wording = len(said) > 2 and 2 * sum(word.islower() for word in said) > len(said)
    is_facts = len(line.text) < SENTENCE and _FACTS.search(line.text) and line.text[-1] not in ".!?"
    return is_plain and is_wording and not is_facts and line.index == below.index - 1


def _without_repeats(lines: list[Line]) -> list[Line]:
    """Pages hold their text twice for narrow and wide screens. What is past MAX_LENGTH is left out."""
    seen: set[str] = set()
    kept, length = [], 0
    for line in lines:
        if len(line.text) < SENTENCE or line.text not in seen:
            seen.add(line.text)
            length += len(line.text) + 10 + sum(30 + len(run.href or "") for run in line.runs)
            if length > MAX_LENGTH:
                break
            kept.append(line)
    return kept


def _render(box: Box, kept: set[Line]) -> str:
    parts: list[str] = []
    after_line = False
    for child in box.children:
        if isinstance(child, Line):
            if child in kept:
                parts += ("<br>" if after_line else "", *_inline(child))
                after_line = True
        elif inner := _render(child, kept):
            has_text = any(isinstance(grandchild, Line) for grandchild in child.children)
            tag = child.tag if child.tag in _KEPT_TAGS else "div" if has_text else None
            parts.append(f"<{tag}>{inner}</{tag}>" if tag else inner)
            after_line = False
    return "".join(parts)


def _inline(line: Line) -> Iterator[str]:
    for run in line.runs:
        text = escape(normalize("NFC", run.text) if len(line.runs) > 1 else line.text, quote=False)
        if run.emphasis:
            text = f"<{run.emphasis}>{text}</{run.emphasis}>"
        is_absolute = run.href and run.href.startswith(("http", "mailto:"))
        yield f'<a href="{escape(run.href or "")}">{text}</a>' if is_absolute else text
