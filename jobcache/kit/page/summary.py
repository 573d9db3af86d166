"""The facts that a page sets beside its ad: under a label, in a named element, or as tags by the title."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import SEAM, Box, Hinted, Layout, Line, evidence_at, is_section, tidy
from jobcache.kit.page.body import SENTENCE, Body
from jobcache.kit.page.title import Title
from jobcache.kit.terms import employment_types, remote_mode
from jobcache.kit.vocabulary.pages import labels, word_key

MAX_LABEL_LENGTH = 40
MAX_VALUE_LENGTH = 250
MAX_STATEMENTS = 60
MAX_HEADER_LINES = 25

_TAG_BREAK = re.compile(r"(?<![\dkK€])\s[–—-]\s|\s[–—-]\s(?![\d$€£])|\s/\s|[|•·∙]")
_LABEL_BREAK = re.compile(r"(?<=:)(?![\d/])|[|•·]")
_BEFORE_FIGURE = re.compile(r"([^\d:$€£]{3,40}) (?=[\d$€£])")  # "Closes 3 May 2027"
_ORNAMENT = re.compile(r"[^\w(\"'“$€£¥₹#.]*+(?:_++\W*+)?")  # an emoji or a bullet before a value


class Statement(NamedTuple):
    """A value that the page presents as a field's. One that only a class name vouches for has no label."""

    field: str
    label: str
    value: str
    node: LexborNode
    at: int = 0  # its line

    @property
    def evidence(self) -> Evidence:
        return evidence_at(self.node, f"{self.label}: {self.value}" if self.label else self.value)


class Summary:
    """What stands around an ad: its labelled values, the header by its title, and the lines at its end."""

    def __init__(self, document: Document, layout: Layout, title: Title | None, body: Body) -> None:
        self.url = document.url
        self._title = title.line if title else None
        self._in_heading = _rest_of_heading(title) if title else {}
        self.tags_in_head = list(_beside_title(document, title.text)) if title else []
        self.titles = ({"h1": title.text} if title else {}) | document.titles
        self.header = _header(layout.lines[: body.end], self._title) if self._title else []
        self.header += [line for line in body.lines[:3] if _is_row_of_tags(line) and line not in self.header]
        self._prose = [
            line.index for line in body.lines if len(line.text) > SENTENCE and ":" not in line.text
        ]
        lines = [line for line in layout.lines[: body.end] if not line.dropped]
        last = body.lines[-1].index if body.lines else body.end
        # The short lines around the body's end, where ads are signed.
        self.trailer = [line for line in lines if -6 < line.index - last < 6 and len(line.text) < 100]
        first = min((line.index for line in (*self.header[:1], self._title) if line), default=0)
        # What stands before the title is more often the site's, so it comes last.
        at = sum(line.index < first for line in lines)
        before = (found for found in _labelled(lines[max(0, at - 40) : at]) if not _is_filter(found))
        self.labelled = [*_labelled(lines[at:]), *before][:MAX_STATEMENTS]
        self.masthead = [line for line in lines[:at] if line.heading][:3]
        hints = [hint for hint in layout.hinted if first <= hint.at < body.end]
        self._hints = [(hint, layout.lines[hint.at]) for hint in hints if not layout.lines[hint.at].dropped]

    def stated(self, *fields: str) -> list[Statement]:
        """What is labelled as one of these fields, and then what is named as one."""
        hints = [(hint, line) for hint, line in self._hints if hint.field in fields][:8]
        return [
            *(found for field in fields for found in self.labelled if found.field == field),
            *filter(None, (_named(hint, line) for hint, line in hints)),
        ]

    @cached_property
    def tags(self) -> list[tuple[str, Line]]:
        """The header's lines, cut at separators, and then also at element boundaries."""
        found = dict(self._in_heading)
        for line in self.header:
            if line.runs[0].href == "" and line is not self.below_title:  # a button
                continue
            runs = [run.text for run in line.runs[:20]] if len(line.runs) > 1 else []
            for whole in (*line.pieces, *runs):
                for part in _TAG_BREAK.split(whole):
                    if 1 < len(text := _bare(part)) < 80:
                        found.setdefault(text, line)
        return list(found.items())

    @property
    def below_title(self) -> Line | None:
        return next((line for line in self.header if not self.is_above_title(line)), None)

    def is_in_body(self, found: Statement) -> bool:
        return bool(self._prose) and self._prose[0] < found.at < self._prose[-1]

    def is_in_header(self, found: Statement) -> bool:
        return any(line.index == found.at for line in self.header)

    def is_above_title(self, line: Line) -> bool:
        return self._title is not None and line.index < self._title.index


def _beside_title(document: Document, title: str) -> Iterator[tuple[str, LexborNode]]:
    """The "Remote" and "Full time" of <title>Remote Baker | Full time</title>."""
    if title in (whole := (document.title or "")[:300]) and (
        node := next(iter(document.tree.tags("title")), None)
    ):
        yield from ((part.strip(), node) for part in _TAG_BREAK.split(whole.replace(title, "|")))


def _rest_of_heading(title: Title) -> dict[str, Line]:
    """The tags that share the title's heading."""
    if not title.line or title.text not in (pieces := list(map(tidy, title.line.pieces))):
        return {}
    return {piece: title.line for piece in pieces if piece and piece != title.text}


def _is_filter(found: Statement) -> bool:
    """A search's "Job type" heads a list of links or boxes to tick."""
    return found.field != "organization" and found.node.tag == "li" and bool(found.node.css_first("a, input"))


def _is_row_of_tags(line: Line) -> bool:
    return len(line.text) < 200 and len(line.pieces) > 2


def _bare(text: str) -> str:
    return _ORNAMENT.sub("", tidy(text), count=1).replace(" ,", ",").rstrip(" ,")


def _header(lines: list[Line], title: Line) -> list[Line]:
    """The short lines between the title and the prose, and those just above, in the title's box."""
    start = title.index
    for box in title.box.lineage():
        is_site_name = any(line.heading == 1 for line in lines[box.start : title.index][:5])
        if title.index - box.start > 4 or box.parent is None or is_site_name:
            break
        start = box.start
        if box.tag in ("main", "article", "header"):
            break
    shown = [
        line
        for line in lines[start : title.index + 3 * MAX_HEADER_LINES]
        if not (line.dropped or line.hidden)
    ]
    near = takewhile(lambda line: line.index <= title.index or not _begins_prose(line), shown)
    return [line for line in near if line is not title and len(line.text) < 200][:MAX_HEADER_LINES]


def _begins_prose(line: Line) -> bool:
    if is_section(line) or len(line.text) > 400:
        return True
    return (
        len(line.text) > 90
        and max(len(run.text) for run in line.runs) > 70
        and not _TAG_BREAK.search(line.text[:60])
    )


def _labelled(lines: list[Line]) -> Iterator[Statement]:
    known = labels()
    for at, line in enumerate(lines):
        field = known.get(line.folded) or (
            ("/" in line.text or "(" in line.text) and _field_of_part(line.text)
        )
        if field and len(line.text) <= MAX_LABEL_LENGTH and not any(map(str.isdigit, line.text)):
            if not line.is_link and (value := _value_below(lines, at)):
                for one in (value, *(_more_values(lines, at, value) if field == "location" else ())):
                    text = _bare(one.text) or one.text
                    yield Statement(field, line.text.rstrip(" :"), text, one.box.node, line.index)
        elif len(line.text) <= MAX_VALUE_LENGTH and (":" in line.text or len(line.runs) > 1):
            yield from _within(line)
        if (
            len(line.text) < 60
            and (figure := _BEFORE_FIGURE.match(line.text))
            and (field := known.get(word_key(figure[1])))
        ):
            yield Statement(field, figure[1], line.text[figure.end() :], line.box.node, line.index)


def _field_of_part(label: str) -> str | None:
    """The field that a part of a label names, as in "Postcode / Town" or "Job type (as advertised)"."""
    if label.rstrip(" :").endswith(")"):
        field = labels().get(word_key(label.partition("(")[0])) if ":" not in label.rstrip(":") else None
        return (
            field
            if field in ("location", "employment_type") and label[0].isalpha() and not remote_mode(label)
            else None
        )
    field = labels().get(word_key(label.partition("/")[2])) if len(label) <= MAX_LABEL_LENGTH else None
    return field if field in ("location", "organization", "salary") and ":" not in label.rstrip(":") else None


def _within(line: Line) -> Iterator[Statement]:
    """Labels and values that share a line, set apart by colons or by their elements."""
    is_row = len(line.text) < 120 or len(line.pieces) > 1
    if not is_row and ":" not in line.text:
        return
    pieces: list[str] = []
    seams = []
    for run in line.runs:
        seams += [len(pieces)] if run is SEAM else []
        pieces += filter(None, map(tidy, _LABEL_BREAK.split(run.text)))
    fields = [labels().get(word_key(piece)) if len(piece) <= MAX_LABEL_LENGTH else None for piece in pieces]
    starts = [at for at, piece in enumerate(pieces) if fields[at] or (len(piece) > 2 and piece.endswith(":"))]
    if len(pieces) == 2 and starts == [1] and fields[1] and not pieces[0].endswith(":"):  # value, then label
        yield Statement(fields[1], pieces[1], _bare(pieces[0]) or pieces[0], line.box.node, line.index)
    for at, end in zip(starts, [*starts[1:], len(pieces)], strict=False):
        stop = next((seam for seam in seams if at + 1 < seam < end and pieces[seam - 1] != ":"), end)
        value = _bare(" ".join(pieces[at + 1 : end if fields[at] == "employment_type" else stop]))
        has_colon = ":" in "".join(pieces[at : at + 2])
        if value and (field := fields[at]) and (has_colon or (is_row and not pieces[at].islower())):
            yield Statement(field, pieces[at].rstrip(" :"), value, line.box.node, line.index)


def _value_below(lines: list[Line], at: int) -> Line | None:
    """The line after a label, the cell under a column's heading, or the line over a caption."""
    label = lines[at]
    if (row := label.box.parent) and row.tag == "tr" and _is_heading_row(row):
        below = next((line.box.parent for line in lines[at : at + 20] if line.index >= row.end), None)
        if below and below.tag == "tr" and len(below.children) == len(row.children):
            cell = below.children[row.children.index(label.box)]
            return next(
                (line for line in lines[at : at + 40] if isinstance(cell, Box) and line in cell), None
            )
    if at and row and _is_caption(label, lines[at - 1], row):
        return lines[at - 1]
    value = next((line for line in lines[at + 1 : at + 3] if line.text != ":"), None)
    if value and value.box.tag == "dt" and label.box.tag == "dt" and value.box is not label.box:
        return None  # its own value is empty
    if value is None or len(value.text) > MAX_VALUE_LENGTH or is_section(value):
        return None
    if value.text.endswith(":"):  # it may lead up to the value: "1 vacancy in this location:"
        return value if value.text[0].isdigit() else None
    is_label = value.folded in labels() and not (remote_mode(value.text) or employment_types(value.text))
    return None if is_label else value


def _is_caption(label: Line, above: Line, box: Box) -> bool:
    """Whether a label closes a box that holds only it and its value."""
    is_pair = (box.start, box.end) == (above.index, label.index + 1) == (label.index - 1, label.index + 1)
    is_plain = not (
        label.heading or label.text.endswith(":") or remote_mode(label.text) or employment_types(label.text)
    )
    return (
        is_pair and is_plain and box.tag != "tr" and above.folded not in labels() and 2 < len(above.text) < 60
    )


def _more_values(lines: list[Line], at: int, first: Line) -> Iterator[Line]:
    """The further lines of an address."""
    return takewhile(
        lambda line: (
            line.box.tag == first.box.tag
            and line.box.parent is first.box.parent
            and len(line.text) < 50
            and not (line.folded in labels() or ":" in line.text or is_section(line))
        ),
        lines[at + 2 : at + 6] if lines[at + 1] is first else (),
    )


def _is_heading_row(row: Box) -> bool:
    cells = [cell for cell in row.children[:9] if isinstance(cell, Box)]
    if len(cells) < 2 or len(cells) < len(row.children[:9]):
        return False
    texts = (cell.children[0] for cell in cells)
    return all(cell.tag == "th" for cell in cells) or (
        len(cells) > 2 and all(isinstance(text, Line) and text.folded in labels() for text in texts)
    )


def _named(hint: Hinted, line: Line) -> Statement | None:
    """An element's text or, if it is an icon, the text that it stands before."""
    node = hint.node
    if hint.field == "organization":  # a box about the employer may hold its slogan and its links too
        node = node.css_first(".name strong") or node.css_first(".name") or node
    if not hint.is_icon:
        text = node.text(separator=" ")
    elif hint.field == "organization":  # a logo
        return None
    else:
        siblings = (node.next, node.next and node.next.next)
        text = next(
            filter(str.strip, (sibling.text(separator=" ") for sibling in siblings if sibling)), line.text
        )
    if len(text) > 10 * MAX_VALUE_LENGTH or len(text := _bare(text)) > 120:
        return None
    label, _, value = text.partition(":")
    if word_key(label) in labels() and not (remote_mode(label) or employment_types(label)):
        text = value.strip()
    return Statement(hint.field, "", text, node, hint.at) if text else None
