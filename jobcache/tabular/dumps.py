"""Reading another tool's dump of ads a row at a time, so that a file of any size fits in memory."""

import csv
import gzip
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

import polars as pl

from jobcache.contract import FIELDS, BadInput
from jobcache.tabular.columns import AD_COLUMNS, Column, find_columns, name_key
from jobcache.tabular.files import MAX_CELL_LENGTH, WORKBOOKS, checked_path, find_header, text_of
from jobcache.tabular.tables import (
    FORMULA_START,
    MAX_FILE_BYTES,
    Table,
    distinct_headings,
    is_total,
    read_table,
)

TIMES = ("first_seen", "last_seen", "closed_at")

# What JobSpy, ats-scrapers and people call each column, beyond the names that every table may use.
_ALIASES = {
    "url": ("posting url", "ad url"),
    "organization_url": ("company url direct", "company website"),
    "country_code": ("country iso", "country"),
    "region": ("state",),
    "remote": ("is remote", "workplace type"),
    "employment_type": ("job type", "commitment"),
    "industry": ("company industry",),
    "level": ("job level",),
    "salary": ("salary summary",),
    "salary_period": ("interval",),
    "source": ("site", "ats type"),
    "source_id": ("ats id",),
    "apply_url": ("job url direct",),
    "valid_through": ("application deadline",),
    "last_seen": ("fetched at", "seen at", "scraped at", "date scraped", "crawled at", "collected at"),
}
COLUMNS = [
    replace(column := AD_COLUMNS.get(name, Column(name)), aliases=(*column.aliases, *_ALIASES.get(name, ())))
    for name in (*FIELDS, *TIMES, "status")
]

_BATCH_ROWS = 2_000
_DECIMAL = re.compile(r"\d+\.\d*[1-9]")
_ESCAPED_FORMULA = re.compile(f"'(?:{FORMULA_START})")


class DumpRow(NamedTuple):
    """One row of a dump, with its cells under our names. A row that can't be split has a `fault`."""

    number: int  # as a spreadsheet or an editor would show it; a frame's first row is 1
    cells: dict[str, Any]
    fault: str | None = None
    is_markdown: bool = False


def read_dump(source: Table) -> Iterator[DumpRow]:
    """The rows of a frame, or of a CSV, Excel, Parquet, JSON or JSON Lines file. Text may be gzipped."""
    if not isinstance(source, str | os.PathLike):
        yield from _of_frames([read_table(source, [])], "The table")
        return
    is_read_whole = Path(source).suffix.lower() in WORKBOOKS
    path = checked_path(source, MAX_FILE_BYTES if is_read_whole else 2**62)
    try:
        yield from _of_file(path)
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    except (
        pl.exceptions.PolarsError,
        json.JSONDecodeError,
        gzip.BadGzipFile,
        EOFError,
        RecursionError,
    ) as error:
        raise BadInput(f"{path} can't be read: {str(error).splitlines()[0]}") from None


def _of_file(path: Path) -> Iterator[DumpRow]:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind == ".parquet":
        import pyarrow.parquet

        try:
            batches = pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False).iter_batches(
                _BATCH_ROWS
            )
            yield from _of_frames(map(pl.DataFrame, batches), str(path))
        except pyarrow.ArrowException as error:
            raise BadInput(f"{path} can't be read: {error}") from None
    elif kind in WORKBOOKS:
        yield from _of_delimited(io.StringIO(text_of(path, COLUMNS)), str(path), is_workbook=True)
    else:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig") as file:
            is_json = kind in (".json", ".jsonl", ".ndjson")
            yield from _of_json(file) if is_json else _of_delimited(file, str(path))


def _of_frames(frames: Iterable[pl.DataFrame], label: str) -> Iterator[DumpRow]:
    number = 0
    for frame in frames:
        layout = _Layout(frame.columns).checked(label)
        for cells in frame.select(*layout.headings.values()).iter_rows(named=True):
            yield layout.row(number := number + 1, cells)


def _of_json(file: TextIO) -> Iterator[DumpRow]:
    """JSON Lines are read one by one, and a single list whole. Python writes an empty cell as NaN."""
    is_list = file.read(100).lstrip().startswith("[")
    file.seek(0)
    lines: Iterable[Any] = json.load(file) if is_list else file
    layout_of = lru_cache(maxsize=100)(_Layout)
    for number, line in enumerate(lines, 1):
        if is_list or line.strip():
            try:
                cells = line if is_list else json.loads(line)
            except (ValueError, RecursionError) as error:
                yield DumpRow(number, {}, f"it is no JSON: {error}")
                continue
            if isinstance(cells, dict):
                yield layout_of(tuple(cells)).row(number, cells)
            else:
                yield DumpRow(number, {}, "it is no JSON object.")


def _of_delimited(file: TextIO, label: str, *, is_workbook: bool = False) -> Iterator[DumpRow]:
    start = file.read(MAX_CELL_LENGTH // 10)
    if not (header := find_header(start, COLUMNS)):
        raise BadInput(
            f"{label} has no header row that names a URL and a title. It starts: {start.strip()[:120]!r}"
        )
    file.seek(0)
    headings = distinct_headings(header.headings)
    layout = _Layout(headings).checked(label)
    rows = csv.reader(file, delimiter=header.separator, skipinitialspace=True, strict=True)
    for _ in range(header.rows_above + 1):
        with suppress(csv.Error):  # a title may hold any quotes
            next(rows)
    for number in count(header.rows_above + 2):
        first_line = rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield DumpRow(number, {}, f"lines {first_line} to {rows.line_num} can't be read: {error}")
            continue
        if (
            row == header.headings
            or not any(cell.strip() for cell in row)
            or is_total(row)
            or row[0] == "```"
        ):
            continue
        cells = (cell[1:] if _ESCAPED_FORMULA.match(cell) else cell for cell in row)
        read = layout.row(number, dict(zip(headings, cells, strict=False)), from_csv=not is_workbook)
        if is_workbook or layout.is_from_a_program:
            read.cells.update(_numbers(read.cells))
        if any(cell.strip() for cell in row[len(headings) :]):
            read = read._replace(
                fault=f"it has {len(row)} cells under {len(headings)} headings. Check its quotes."
            )
        elif len(row) < len(headings) and rows.line_num > first_line:
            read = read._replace(
                fault=f"a quote runs from line {first_line} to {rows.line_num} and leaves it short of cells."
            )
        yield read


def _numbers(cells: Mapping[str, Any]) -> dict[str, float]:
    """The pay that is spelled as programs spell it. A person's 15.125 is more likely to mean thousands."""
    pay = {name: cells.get(name) or "" for name in ("salary_min", "salary_max")}
    return {name: float(text) for name, text in pay.items() if _DECIMAL.fullmatch(text)}


class _Layout:
    """Which heading holds each of our columns, and the habits of the tool that wrote them."""

    def __init__(self, headings: Sequence[str]) -> None:
        self._all = headings
        self.headings = find_columns(headings, COLUMNS)
        keys = {*map(name_key, headings)}
        self._is_jobspy, is_ats_scrapers = {"site", "joburl"} <= keys, "atstype" in keys
        self.is_from_a_program = self._is_jobspy or is_ats_scrapers
        if is_ats_scrapers:  # it puts the continent there
            self.headings.pop("region", None)

    def checked(self, label: str) -> Self:
        if missing := [name for name in ("url", "title") if name not in self.headings]:
            raise BadInput(
                f"{label} has no {' or '.join(map(repr, missing))} column. "
                f"Its columns are: {', '.join(self._all)[:300] or 'none'}."
            )
        return self

    def row(self, number: int, given: Mapping[str, Any], *, from_csv: bool = False) -> DumpRow:
        cells = {name: given.get(heading) for name, heading in self.headings.items()}
        if self._is_jobspy and from_csv and (text := cells.get("description")):
            # JobSpy's own examples save with an escape character, which doubles every backslash.
            cells["description"] = text.replace("\\\\", "\\")
        return DumpRow(number, cells, None, self._is_jobspy)
