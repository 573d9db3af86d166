"""The lists of jobs that people import into a workspace: bare links, or their own tracking sheet.

Nothing in a sheet is dropped. A column that we don't know becomes a custom one. So does a cell that can't
be read, which is also reported by its row.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from jobcache.contract import FIELDS, BadInput, normalize_url
from jobcache.tabular import spellings
from jobcache.tabular.columns import AD_COLUMNS, Column, find_columns
from jobcache.tabular.files import TYPED_FORMATS, WORKBOOKS, best_sheet, checked_path, sheets_of, text_of
from jobcache.tabular.rows import Rows, read_rows
from jobcache.tabular.tables import (
    FORMULA_START,
    MAX_LIST_BYTES,
    Table,
    distinct_headings,
    is_total,
    read_table,
    without_comments,
)
from jobcache.workspace.jobs.importing import JobList, check_size
from jobcache.workspace.jobs.records import BUILT_IN, MAX_COLUMNS, MAX_CUSTOM_LENGTH, STATUSES, status_meant

# The headings that we know beyond the ads' own, in English, German, French, Spanish and Dutch.
_HEADINGS = {
    "url": "advert, ad, ad link, anzeige, stellenanzeige, lien, annonce, enlace, vacaturelink",
    "title": "titel, stelle, stellentitel, poste, intitulé, puesto, cargo, functie",
    "organization": "firma, unternehmen, arbeitgeber, entreprise, société, empresa, bedrijf, werkgever",
    "location": "city, ort, standort, lieu, ville, ubicación, ciudad, locatie, plaats",
    "salary": "gehalt, salaire, salario, sueldo, salaris",
    "description": "beschreibung, descripción, omschrijving",
    "status": "stage, application status, stand, bewerbungsstatus, statut, état, estado",
    "evaluation": "rating, bewertung, évaluation, valoración, beoordeling",
    "applied_on": "date applied, applied date, application date, beworben am, bewerbungsdatum, "
    "date de candidature, fecha de solicitud, sollicitatiedatum",
    "follow_up": "follow up date, nachfassen, wiedervorlage, relance, seguimiento, opvolgen",
    "application_notes": "notes, note, comment, comments, remarks, notizen, notiz, bemerkung, bemerkungen, "
    "kommentar, remarques, commentaires, notas, notities, opmerkingen",
}
_COLUMNS = [
    Column(name, aliases=(*AD_COLUMNS.get(name, Column(name)).aliases, *more.split(", ")))
    for name, more in _HEADINGS.items()
]
_DATES = ("applied_on", "follow_up")
_PROSE = ("application_notes", "description")
_JOB_WORD = re.compile(r"job|ad(vert)?\b|post|role|position|vacan|stelle|offre|annonce|career", re.IGNORECASE)


def read_jobs(source: Table) -> JobList:
    """The jobs in a file or a frame, and what could not be read."""
    rows, skipped = _rows(source)
    check_size(len(rows.cells))
    if not rows.cells and not rows.headings:
        raise BadInput("The list is empty.")
    if not rows.headings and not any(map(_has_link, rows.cells.values())):
        raise BadInput("The list has no link, and no heading that we know, such as Title or Company.")
    cells = dict(rows.cells)
    if not rows.headings:
        for number in list(takewhile(lambda number: _is_title(cells[number]), cells)):
            skipped.append(f"Row {number} was taken for a title: {cells.pop(number)[0][:60]!r}")
    if len(cells) > 1 and is_total(cells[last := max(cells)]):
        skipped.append(f"Row {last} was taken for the totals.")
        del cells[last]
    sheet = _Sheet(Rows(rows.headings, cells, rows.separator))
    return JobList([job for number in cells for job in sheet.jobs(number)], skipped, sheet.problems)


def _rows(source: Table) -> tuple[Rows, list[str]]:
    """The cells, and a line for each other sheet of a workbook."""
    if isinstance(source, str | os.PathLike):
        path = checked_path(source, MAX_LIST_BYTES)
        if path.suffix.lower() in WORKBOOKS:
            sheets = sheets_of(path)
            text = sheets.pop(best_sheet(sheets, _COLUMNS), "")
            others = [f"The sheet {name!r} was not read. Import it as a file of its own." for name in sheets]
            return read_rows(text, _COLUMNS), others
        if path.suffix.lower() not in TYPED_FORMATS:
            rows = read_rows(text := text_of(path), _COLUMNS)
            return (rows if len(rows.headings) > 1 else read_rows(without_comments(text), _COLUMNS)), []
    frame = read_table(source, [])
    check_size(frame.height)
    texts = (
        ["" if cell is None or cell != cell else str(cell).strip() for cell in row] for row in frame.rows()
    )
    return Rows(frame.columns, {number: row for number, row in enumerate(texts, 1) if any(row)}), []


class _Sheet:
    """A table whose columns have been recognized. Columns go by their index."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self.problems = rows, list[str]()
        width = len(rows.headings) or max(map(len, rows.cells.values()))
        self._headings = distinct_headings(rows.headings or [""] * width)
        found = find_columns(self._headings, _COLUMNS)
        self._names = {self._headings.index(heading): name for name, heading in found.items()}
        if (link := self._link_column()) is not None:
            self._names = {at: name for at, name in self._names.items() if name != "url"} | {link: "url"}
        if "status" not in found and (status := self._status_column()) is not None:
            self._names[status] = "status"
        self._days = {at: _days(self._column(at)) for at, name in self._names.items() if name in _DATES}

    def _column(self, at: int) -> list[str]:
        """A column's filled cells. A row that is too long may be out of step, so others go first."""
        rows = [row for row in self._rows.cells.values() if len(row) <= len(self._headings)]
        return [row[at] for row in rows or self._rows.cells.values() if row[at:] and row[at]]

    def _link_column(self) -> int | None:
        """The column that leads to the ads. A link to a home page has no path."""

        def rank(at: int) -> tuple[bool, bool, bool, int, int]:
            paths = [urlsplit(link).path.strip("/") for link in links[at]]
            numbered = sum(bool(re.search(r"\d", link)) for link in links[at])
            is_named, about_jobs = self._names.get(at) == "url", bool(_JOB_WORD.search(self._headings[at]))
            return any(paths) or bool(numbered), is_named, about_jobs, numbered, len(paths)

        links = {
            at: found
            for at in range(len(self._headings))
            if self._names.get(at) not in _PROSE
            and (found := [link for cell in self._column(at) if (link := self._link(at, cell))])
        }
        best = max(links, key=rank, default=None)
        if best is not None and len(links) > 1 and self._names.get(best) != "url":
            self.problems.append(
                f"Several columns hold links, and the ads' were taken from {self._headings[best]!r}. "
                "To choose another, give it the heading URL."
            )
        return best

    def _link(self, at: int, cell: str) -> str | None:
        """In most columns a bare domain is a name, such as Booking.com."""
        is_for_links = self._names.get(at) == "url" or len(self._headings) == 1
        return next(iter(_links_in(cell)), None) if is_for_links or "/" in cell else None

    def _status_column(self) -> int | None:
        for at in range(len(self._headings)):
            cells = [] if at in self._names else self._column(at)
            if 2 * sum(status_meant(cell) in STATUSES for cell in cells) > len(cells):
                return at
        return None

    def jobs(self, number: int) -> list[dict[str, Any]]:
        """The job in a row. A line of a bare list may have several links, and so several jobs."""
        row = self._aligned(number)
        if len(self._headings) == 1 and (links := _links_in(row[0])):
            words = re.sub(spellings.ADDRESS, "", row[0]) if "//" in row[0] else row[0].partition(" ")[2]
            notes = {"application_notes": row[0]} if re.search(r"[^\W\d]", words) else {}
            return [{"url": link} | notes for link in links]
        job: dict[str, Any] = {}
        kept: dict[str, str] = {}
        for at, cell in enumerate(row):
            heading, name = self._headings[at], self._names.get(at)
            cell = re.sub(f"^'({FORMULA_START})", r"\1", cell)
            if name is None:
                kept[heading] = cell
            elif cell.lower() not in spellings.BLANKS:
                try:
                    job[name] = self._value(at, cell)
                except ValueError as why:
                    kept[typed := f"{heading} (as typed)"] = cell
                    self.problems.append(
                        f"Row {number}, {heading}: {cell[:60]!r} {why} It is kept in {typed!r}."
                    )
                if name == "url" and name in job and not job[name].endswith(cell):
                    kept[f"{heading} (as typed)"] = cell
        return [_finished(job, kept)]

    def _value(self, at: int, cell: str) -> Any:
        name = self._names[at]
        if name in _DATES:
            if isinstance(day := self._days[at].get(cell) or _days([cell])[cell], str):
                raise ValueError(day)
            return day
        return _READERS[name](cell) if name in _READERS else _field(name, cell)

    def _aligned(self, number: int) -> list[str]:
        """A row with as many cells as there are headings.

        One that has more holds a separator that nobody quoted. Its cells are joined where the most others
        can then be read, but never onto the link.
        """
        row, width = self._rows.cells[number], len(self._headings)
        if (extra := len(row) - width) <= 0:
            return row

        def joined(at: int) -> list[str]:
            cell = f"{self._rows.separator} ".join(filter(None, row[at : at + extra + 1]))
            return [*row[:at], cell, *row[at + extra + 1 :]]

        def rank(at: int) -> tuple[int, bool, bool, int]:
            only_blanks = not any(row[at + 1 :])
            return self._readable(joined(at)), only_blanks, self._names.get(at) in _PROSE, at

        places = [at for at in range(width) if self._names.get(at) != "url" or not any(row[at + 1 :])]
        if not places:  # The link is the only column.
            self._headings += [f"column {at + 1}" for at in range(width, len(row))]
            return row
        if not rank(best := max(places, key=rank))[1]:
            self.problems.append(
                f"Row {number} has more cells than there are headings, so "
                f"{joined(best)[best][:60]!r} was read as one, under {self._headings[best]!r}."
            )
        return joined(best)

    def _readable(self, row: list[str]) -> int:
        count = 0
        for at, name in self._names.items():
            with suppress(ValueError):
                if name in _READERS or name in _DATES:
                    if row[at]:
                        self._value(at, row[at])
                    count += 1 + (name == "url" and bool(row[at]) and " " not in row[at]) * len(row)
        return count


def _finished(job: dict[str, Any], kept: dict[str, str]) -> dict[str, Any]:
    """What `Workspace.add` takes. A cell that no custom column can hold goes into the notes."""
    if applied := job.pop("applied_on", None):
        job.setdefault("status", "applied")
    if "status" in job:  # It was reached on some earlier day, not on that of the import.
        job["history"] = dict.fromkeys(STATUSES) | {"applied": applied}
    custom: dict[str, str] = {}
    notes = [job.pop("application_notes", "")]
    for heading, cell in kept.items():
        if len(custom) >= MAX_COLUMNS or len(cell) > MAX_CUSTOM_LENGTH or len(heading) > 180:
            notes.append(cell and f"{heading}: {cell}")
        elif cell:
            custom[f"{heading} (imported)" if heading in BUILT_IN else heading] = cell
    more = {"custom_columns": custom, "application_notes": "\n".join(filter(None, notes))}
    return job | {name: value for name, value in more.items() if value}


def _links_in(cell: str) -> list[str]:
    links = []
    for address in spellings.addresses_in(cell):
        address = re.split(r";(?![\w-]+=)", address)[0]  # What follows is a cell, unless it is a parameter.
        with suppress(BadInput):
            normalize_url(link := address if "//" in address else f"https://{address}")
            links.append(link)
    return links


def _has_link(row: list[str]) -> bool:
    return any(map(_links_in, row))


def _is_title(row: list[str]) -> bool:
    return not any(row[1:]) and not re.search(r"\w\.\w|:/", row[0])


def _days(cells: Iterable[str]) -> dict[str, date | str]:
    """Each cell's day, or why it has none. The readable cells settle whether the day comes first."""

    def alone(cell: str, day_first: bool | None = None) -> date | str:
        try:
            return spellings.dates([cell], day_first)[0]
        except spellings.Unreadable as why:
            return str(why)

    days = {cell: alone(cell) for cell in set(cells)}
    readable = [cell for cell in days if any(isinstance(alone(cell, first), date) for first in (True, False))]
    with suppress(spellings.Unreadable):
        days |= dict(zip(readable, spellings.dates(readable), strict=True))
    return days


def _url(cell: str) -> str:
    if not (links := _links_in(cell)):
        raise ValueError("is not a link that can be opened.")
    return links[0]


def _status(cell: str) -> str:
    if (status := status_meant(cell)) not in STATUSES:
        raise ValueError(f"is none of the statuses {', '.join(STATUSES)}.")
    return str(status)


def _rating(cell: str) -> int:
    if match := re.fullmatch(
        r"([1-5])(?:[.,]0+)?(?: ?/ ?5| stars?)?|([★⭐*]{1,5})☆*", unicodedata.normalize("NFKC", cell)
    ):
        return int(match[1]) if match[1] else len(match[2])
    raise ValueError("is not a whole number from 1 to 5.")


def _field(name: str, cell: str) -> Any:
    try:
        return FIELDS[name].normalize(cell) if name in FIELDS else cell
    except ValueError as why:
        raise ValueError(f"can't be used: {why}.") from None


_READERS: dict[str, Callable[[str], Any]] = {"url": _url, "status": _status, "evaluation": _rating}
