"""Everything that an ad's title and body say about pay, place, terms and dates, each with its evidence.

For each field the most explicit statement wins: a "Label: value" line, then the title, then a sentence.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from jobcache.kit import terms
from jobcache.kit.dates import dates_in_prose, parse_date, relative_date, relative_date_in_prose
from jobcache.kit.passage import Found, Passage
from jobcache.kit.place import parse_place, place_in_prose
from jobcache.kit.salary import Salary, parse_salary, salary_in_prose
from jobcache.kit.vocabulary import phrases

MAX_TITLE_LENGTH = 300
MAX_BODY_LENGTH = 60_000
MAX_LABEL_LENGTH = 40
MAX_VALUE_LENGTH = 200
MAX_LINES_PER_LABEL = 5

# Many boards hand out Markdown as their plain text: "**Pay:** $23\.50".
_MARKDOWN = re.compile(r"\*\*+|\\\\?(?=[^\w\s])")
_SENTENCE = re.compile(r"(?: [a-z]+){3}")

type Source = Literal["title", "description"]


@dataclass(frozen=True, slots=True)
class Fact:
    """A field's value, and the words of the ad that state it."""

    value: Any
    source: Source
    start: int
    end: int
    quote: str
    relative: bool = False  # counted from the time of the fetch


@dataclass(frozen=True, slots=True)
class _Line:
    """A labelled value. The range covers the label too."""

    value: str
    start: int
    end: int
    has_colon: bool


def read_prose(
    title: str | None,
    body: str | None,
    *,
    language: str | None = None,
    country: str | None = None,
    fetched_at: str | datetime | None = None,
    skip: Collection[str] = (),
) -> dict[str, Fact]:
    """The facts in an ad's title and plain-text body, by field name.

    `skip` names fields that are known already. "salary" stands for all of pay, and "location" for all places.
    """
    reader = _Reader(title or "", body or "", language, country)
    if "location" not in skip:
        reader.read_place()
    if "salary" not in skip:
        reader.read_pay()
    if "remote" not in skip:
        reader.read_remote()
    if "employment_type" not in skip:
        reader.read_employment()
    if "workload" not in skip:
        reader.read_workload()
    if "posted_at" not in skip or "valid_through" not in skip:
        reader.read_dates(fetched_at)
    return {name: fact for name, fact in reader.facts.items() if name not in skip}


class _Reader:
    def __init__(self, title: str, body: str, language: str | None, country: str | None) -> None:
        self.title = Passage(title[:MAX_TITLE_LENGTH], language)
        self.written = body[:MAX_BODY_LENGTH]
        is_markdown = "**" in self.written or "\\" in self.written
        self.markup = [mark.span() for mark in _MARKDOWN.finditer(self.written)] if is_markdown else []
        self.body = Passage(_MARKDOWN.sub("", self.written) if self.markup else self.written, language)
        self.language, self.country = language, country
        self.facts: dict[str, Fact] = {}
        self.lines: dict[str, list[_Line]] = {}
        for field, line in _labelled_lines(self.body):
            self.lines.setdefault(field, []).append(line)

    def labelled(self, *fields: str) -> list[_Line]:
        return [line for field in fields for line in self.lines.get(field, ())[:MAX_LINES_PER_LABEL]]

    def keep(
        self, field: str, found: Found[Any] | None, source: Source = "description", relative: bool = False
    ) -> bool:
        """Record a value unless the field has one. Returns whether it has one now."""
        if found and found.value is not None and field not in self.facts:
            value, start, end = found
            text = self.title.text if source == "title" else self.written
            if source == "description":
                start, end = self._with_markup(start), self._with_markup(end - 1) + 1
            self.facts[field] = Fact(value, source, start, end, text[start:end], relative)
        return field in self.facts

    def _with_markup(self, position: int) -> int:
        for start, end in self.markup:
            if start > position:
                break
            position += end - start
        return position

    def keep_line(self, field: str, value: object, line: _Line) -> bool:
        return self.keep(field, Found(value, line.start, line.end))

    def read_place(self) -> None:
        for found in self._place_texts():
            place = parse_place(found.value, self.country)
            if place.country_code or place.locality:
                self.keep("location", found)
                for field in ("locality", "region", "country_code"):
                    self.keep(field, found._replace(value=getattr(place, field)))
                self.country = self.country or place.country_code
                return

    def _place_texts(self) -> Iterator[Found[str]]:
        for line in self.labelled("location"):
            if not _SENTENCE.search(line.value) and (line.has_colon or parse_place(line.value).country_code):
                yield Found(line.value, line.start, line.end)
        yield from place_in_prose(self.body, self.country)

    def read_pay(self) -> None:
        source: Source = "description"
        found = self._labelled_pay() or salary_in_prose(self.body, self.country)
        if found is None:
            found, source = salary_in_prose(self.title, self.country), "title"
        if found:
            for field, value in found.value.fields().items():
                self.keep(field, Found(value, found.start, found.end), source)

    def _labelled_pay(self) -> Found[Salary] | None:
        for line in self.labelled("salary"):
            if len(line.value) > MAX_VALUE_LENGTH / 2:
                continue  # a paragraph is left to the reader of prose
            # Read the value with its label, which may name the period: "Hourly rate: 30".
            salary = parse_salary(self.body.text[line.start : line.end], self.language, self.country)
            if salary and not salary.is_total and (salary.currency or line.has_colon):
                return Found(salary, line.start, line.end)
        return None

    def read_remote(self) -> None:
        for line in self.labelled("remote"):
            label = self.body.text[line.start : line.end - len(line.value)].strip(" :\n-•*")
            if len(line.value) < 60 and self.keep_line(
                "remote", terms.labelled_remote_mode(label, line.value), line
            ):
                return
        if self.keep("remote", terms.remote_in_title(self.title), "title"):
            return
        for line in self.labelled("location", "employment_type"):
            if len(line.value) < (100 if line.has_colon else 60) and self.keep_line(
                "remote", terms.remote_mode(line.value), line
            ):
                return
        self.keep("remote", terms.remote_in_prose(self.body))

    def read_employment(self) -> None:
        # Hours and the kind of contract are often on separate lines, or one of them in the title.
        lines = [line for line in self.labelled("employment_type", "workload") if len(line.value) < 80]
        stated = [(line, types) for line in lines if (types := terms.employment_types(line.value))]
        in_title = terms.employment_in_title(self.title)
        if stated:
            types = sorted(
                {name for _, names in stated for name in names}.union(in_title.value if in_title else ())
            )
            self.keep_line("employment_type", types, stated[0][0])
        elif not self.keep("employment_type", in_title, "title"):
            self.keep("employment_type", terms.employment_in_prose(self.body))

    def read_workload(self) -> None:
        for line in self.labelled("workload", "employment_type"):
            if len(line.value) < 80 and self.keep_line("workload", terms.workload(line.value), line):
                return
        if not self.keep("workload", terms.workload_in_title(self.title), "title"):
            self.keep("workload", terms.workload_in_prose(self.body))

    def read_dates(self, fetched_at: str | datetime | None) -> None:
        for field in ("posted_at", "valid_through"):
            for line in self.labelled(field):
                self.keep_line(field, parse_date(line.value, self.language, self.country), line)
        for field, found in dates_in_prose(self.body, self.country):
            self.keep(field, found)
        for line in self.labelled("posted_at"):
            self.keep(
                "posted_at", Found(relative_date(line.value, fetched_at), line.start, line.end), relative=True
            )
        if fetched_at and "posted_at" not in self.facts:
            self.keep("posted_at", relative_date_in_prose(self.body, fetched_at), relative=True)


def _labelled_lines(body: Passage) -> Iterator[tuple[str, _Line]]:
    """Each "Label: value", and each label with its value on the next line, in any known language."""
    labels, end = phrases("label"), -1
    for line in body.folded.replace(" | ", " \n ").split("\n"):
        start, end = end + 1, end + 1 + len(line)
        colon = line.find(":", 0, MAX_LABEL_LENGTH)
        if not line or (colon < 0 and len(line) > MAX_LABEL_LENGTH):
            continue
        label_end = end if colon < 0 else start + colon
        if field := labels.get(body.words[start:label_end]):
            rest = body.text[label_end + 1 : label_end + 1 + MAX_VALUE_LENGTH]
            value = rest.lstrip(" \t\r\n\xa0-•*:")
            value_start = label_end + 1 + len(rest) - len(value)
            value = value.partition("\n")[0].rstrip()
            is_next_label = labels.get(body.words[value_start : value_start + len(value.partition(":")[0])])
            if value and not (is_next_label and ":" in value):
                yield field, _Line(value, start, value_start + len(value), colon >= 0)
