"""The facts that a page sets beside its ad: under a label, in a named element, or as tags by the title."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jobcache.contract import FIELDS
from jobcache.kit.dates import parse_date, relative_date
from jobcache.kit.page.body import Body
from jobcache.kit.page.document import Document
from jobcache.kit.page.layout import Box, Hinted, Layout, Line, evidence_at, tidy
from jobcache.kit.page.title import SEPARATOR, Title, page_titles
from jobcache.kit.page.vocabulary import fold, is_one_of, labels
from jobcache.kit.parsed import PAY_FIGURES, Evidence, ParsedAd
from jobcache.kit.place import country_code, geocode, parse_place
from jobcache.kit.prose import read_prose
from jobcache.kit.salary import parse_salary
from jobcache.kit.terms import employment_types, remote_mode, workload

MAX_LABEL_LENGTH = 40
MAX_VALUE_LENGTH = 250
MAX_STATEMENTS = 60
MAX_HEADER_LINES = 20

_REFERENCE = re.compile(r"#? ?([\w./-]{0,30}\d[\w./-]{0,30})")
_TAG_BREAK = re.compile(r"\s[–—/-]\s|[|•·∙]")


class Statement(NamedTuple):
    """A value that the page presents as a field's. One that only a class name vouches for has no label."""

    field: str
    label: str
    value: str
    node: LexborNode

    @property
    def evidence(self) -> Evidence:
        return evidence_at(self.node, f"{self.label}: {self.value}" if self.label else self.value)


class Summary:
    def __init__(self, document: Document, layout: Layout, title: Title | None, body: Body) -> None:
        self.document = document
        self.title = title
        self.header = _header(layout, title.line, body) if title and title.line else []
        lines = [line for line in layout.lines[: body.end] if not line.dropped]
        first = self.header[0].index if self.header else 0
        # What stands before the title is more often the site's, so it comes last.
        at = next((at for at, line in enumerate(lines) if line.index >= first), 0)
        self.labelled = [*_labelled(lines[at:]), *_labelled(lines[max(0, at - 40) : at])][:MAX_STATEMENTS]
        hints = [hint for hint in layout.hinted if first <= hint.index < body.end and hint.field != "title"]
        self.hinted = [found for hint in hints[:MAX_STATEMENTS] if (found := _named(hint, layout))]

    def stated(self, *fields: str) -> list[Statement]:
        return [found for field in fields for found in (*self.labelled, *self.hinted) if found.field == field]

    def tags(self) -> Iterator[tuple[str, Line]]:
        """The header's lines, cut at separators, and then also at element boundaries."""
        for line in self.header:
            runs = [run.text for run in line.runs] if len(line.runs) > 1 else []
            for text in dict.fromkeys(
                tidy(part) for whole in (line.text, *runs) for part in _TAG_BREAK.split(whole)
            ):
                if 1 < len(text) < 80:
                    yield text, line

    def fill(self, ad: ParsedAd) -> None:
        if "locality" not in ad:
            self._fill_place(ad)
        self._fill_terms(ad)
        self._fill_pay(ad)
        self._fill_dates(ad)
        self._fill_from_header(ad)
        for found in self.stated("source_ref"):
            if reference := _REFERENCE.fullmatch(found.value):
                ad.fill("source_ref", reference[1], found.evidence)
        for found in self.stated("industry")[:1]:
            ad.fill("industry", found.value if len(found.value) < 80 else None, found.evidence)

    def _fill_place(self, ad: ParsedAd) -> None:
        for found in self.stated("country_code"):
            ad.fill("country_code", country_code(found.value), found.evidence)
        country = ad.get("country_code")
        for text, evidence in self._places(country):
            place = parse_place(text, country)
            if country and place.country_code not in (None, country):
                continue
            if place.locality and not ad.get("remote") == "remote":
                ad.set("location", text, evidence)
            ad.fill("location", text, evidence)
            for field in ("locality", "region", "country_code", "remote"):
                ad.fill(field, getattr(place, field), evidence)
            if place.locality or place.country_code or place.remote == "remote":
                return

    def _places(self, country: str | None) -> Iterator[tuple[str, Evidence]]:
        for found in self.stated("location"):
            if _is_place(found.value, country) or (len(found.value) < 60 and remote_mode(found.value)):
                yield found.value, found.evidence
        tags = [(text, line) for text, line in self.tags() if ":" not in text and _is_place(text, country)]
        for text, line in sorted(tags, key=lambda tag: "," not in tag[0]):
            yield text, line.evidence
        for found in self.stated("address"):
            if _is_place(found.value, country):
                yield found.value, found.evidence
        for found in self.labelled:  # a village that the gazetteer lacks
            if found.field == "location" and found.value.istitle() and found.value.count(" ") < 2:
                if parse_place(found.value, "ZZ").locality and not is_one_of("blank", fold(found.value)):
                    yield found.value, found.evidence
        titles = {"h1": self.title.text} if self.title else {}
        for selector, title in (titles | page_titles(self.document)).items():
            for part in re.split(rf"{SEPARATOR.pattern}|[()]| (?:in|à|te|en) (?=[A-Z])", title)[1:]:
                if _is_place(part, country) and parse_place(part, country).locality:
                    yield part, Evidence("html", selector, title, method="html")

    def _fill_terms(self, ad: ParsedAd) -> None:
        short = [
            found for found in self.stated("remote", "employment_type", "workload") if len(found.value) < 80
        ]
        kinds = [
            (found, types)
            for found in short
            if found.field != "remote" and (types := employment_types(found.value))
        ]
        if kinds:
            ad.fill("employment_type", [name for _, types in kinds for name in types], kinds[0][0].evidence)
        for found in short:
            if (
                found.field != "remote"
                and "workload" not in ad
                and (found.field == "workload" or not found.value.isdigit())
            ):
                ad.set("workload", workload(found.value), found.evidence)
            is_answer = found.field == "remote" and len(found.value) < 5  # "Remote: yes"
            mode = remote_mode(f"{found.label}: {found.value}" if is_answer else found.value)
            if mode and ("remote" not in ad or mode == "hybrid"):  # markup has no word for hybrid
                ad.set("remote", mode, found.evidence)

    def _fill_pay(self, ad: ParsedAd) -> None:
        for found in self.stated("salary"):
            salary = parse_salary(f"{found.label}: {found.value}", None, ad.get("country_code"))
            if salary and (salary.currency or (found.label and salary.period)):
                pay = ParsedAd()
                for field, value in salary.fields().items():
                    pay.set(field, value, found.evidence)
                ad.merge(pay)
                return

    def _fill_dates(self, ad: ParsedAd) -> None:
        # Templates declare American English wherever they are used, so that says nothing about 03/04.
        declared = self.document.language or ""
        language = None if declared.lower() in ("en", "en-us") else declared
        for found in self.stated("posted_at", "valid_through"):
            if found.field not in ad and len(found.value) < 80:
                time = found.node if found.node.tag == "time" else None
                stamp = time.attributes.get("datetime") if time else None
                date = parse_date(found.value, language, ad.get("country_code")) or parse_date(stamp)
                ad.set(found.field, date, found.evidence)
        for found in self.stated("posted_at"):
            ad.fill(
                "posted_at",
                relative_date(found.value, self.document.fetched_at),
                found.evidence,
                relative=True,
            )

    def _fill_from_header(self, ad: ParsedAd) -> None:
        """Tags such as "Full time", and remarks such as "Posted on 3 May 2026"."""
        if not self.header:
            return
        known = {name for name in FIELDS if name in ad} | {"location"}
        if any(name in ad for name in PAY_FIGURES):
            known.add("salary")
        text = " | ".join(dict.fromkeys(text for text, _ in self.tags()))
        facts = read_prose(
            None, text, country=ad.get("country_code"), fetched_at=self.document.fetched_at, skip=known
        )
        for field, fact in facts.items():
            evidence = evidence_at(self.header[-1].box.node, fact.quote)
            ad.fill(field, fact.value, evidence, relative=fact.relative)


def _is_place(text: str, country: str | None) -> bool:
    """Whether the gazetteer knows what a text names, so that "Acme, Germany" names no town."""
    if len(text) > MAX_VALUE_LENGTH or (len(text) < 4 and text not in ("US", "USA", "UK")):
        return False
    place = parse_place(text, country)
    if place.locality and not (place.region and place.country_code):
        return (
            geocode(place.locality, None, place.country_code) is not None and place.country_code is not None
        )
    return place.country_code is not None


def _header(layout: Layout, title: Line, body: Body) -> list[Line]:
    """The short lines between the title and the body, and those just above that share a box with the title."""
    end = body.lines[0].index if body.lines and body.lines[0].index > title.index else body.end
    boxes = [box for box in title.box.lineage() if title.index - box.start <= 4 and box.parent]
    start = boxes[-1].start if boxes else title.index
    lines = layout.lines[start : min(end, title.index + MAX_HEADER_LINES)]
    return [
        line for line in lines if line is not title and line.folded and not (line.dropped or line.hidden)
    ] or []


def _labelled(lines: list[Line]) -> Iterator[Statement]:
    known = labels()
    for at, line in enumerate(lines):
        if field := known.get(line.folded):
            if (
                len(line.text) <= MAX_LABEL_LENGTH
                and not line.is_link
                and not any(map(str.isdigit, line.text))
            ):
                if value := _value_below(lines, at):
                    yield Statement(field, line.text.rstrip(" :"), value.text, value.box.node)
                continue
        if len(line.text) <= MAX_VALUE_LENGTH and (":" in line.text or len(line.runs) > 1):
            yield from _within(line)


def _within(line: Line) -> Iterator[Statement]:
    """Labels and values that share a line, set apart by colons or by their elements."""
    pieces = [
        piece
        for run in line.runs
        for part in re.split(r"(?<=:)(?![\d/])|[|•·]", run.text)
        if (piece := tidy(part))
    ]
    fields = [labels().get(fold(piece)) if len(piece) <= MAX_LABEL_LENGTH else None for piece in pieces]
    starts = [at for at, piece in enumerate(pieces) if fields[at] or (len(piece) > 2 and piece.endswith(":"))]
    if len(pieces) == 2 and starts == [1] and fields[1]:  # the label follows its value
        yield Statement(fields[1], pieces[1], pieces[0], line.box.node)
    for at, end in zip(starts, [*starts[1:], len(pieces)], strict=False):
        value = " ".join(pieces[at + 1 : end]).replace(" ,", ",").lstrip(": ")
        if (
            value
            and (field := fields[at])
            and (at == starts[0] == 0 or len(line.text) < 120 or ":" in pieces[at])
        ):
            yield Statement(field, pieces[at].rstrip(" :"), value, line.box.node)


def _value_below(lines: list[Line], at: int) -> Line | None:
    """The line after a label or, for a table's column heading, the cell under it."""
    label = lines[at]
    row = label.box.parent if label.box.tag in ("th", "td") else None
    if (
        row
        and len(row.children) > 1
        and sum(line.folded in labels() for line in lines[max(0, at - 1) : at + 2] if line in row) > 1
    ):
        below = next((line.box.parent for line in lines[at : at + 20] if line.index >= row.end), None)
        if below and below.tag == "tr" and len(below.children) == len(row.children):
            cell = below.children[row.children.index(label.box)]
            return next(
                (line for line in lines[at : at + 40] if isinstance(cell, Box) and line in cell), None
            )
    value = next((line for line in lines[at + 1 : at + 3] if line.text != ":"), None)
    if value is None or len(value.text) > MAX_VALUE_LENGTH or value.text.endswith(":"):
        return None
    is_label = value.folded in labels() and not (remote_mode(value.text) or employment_types(value.text))
    return None if is_label else value


def _named(hint: Hinted, layout: Layout) -> Statement | None:
    """An element's text or, if it is an icon, the text that it stands before."""
    line = layout.lines[hint.index]
    if line.dropped:
        return None
    node = hint.node
    if hint.is_icon:
        following = node.next
        while following is not None and not following.text().strip():
            following = following.next
        text = following.text(separator=" ") if following is not None else line.text
    else:
        text = node.text(separator=" ")
    if len(text) > 10 * MAX_VALUE_LENGTH or not 0 < len(text := tidy(text).replace(" ,", ",")) <= 120:
        return None
    label, _, value = text.partition(":")
    if fold(label) in labels() and not remote_mode(text):
        text = value.strip()
    return Statement(hint.field, "", text, node) if text else None
