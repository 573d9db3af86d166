"""The one reader of the tables and lists that users bring, as they really save them."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from itertools import batched, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from jobcache.contract import BadInput
from jobcache.tabular import spellings
from jobcache.tabular.columns import AD_COLUMNS, Column, find_columns, name_key
from jobcache.tabular.files import TYPED_FORMATS, checked_path, find_header, split_rows, text_of
from jobcache.tabular.rows import Rows, read_rows, split_cells
from jobcache.tabular.spellings import BLANKS, addresses_in

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Column", "Table", "read_file", "read_table", "read_urls"]

type Table = str | os.PathLike[str] | pl.DataFrame | pd.DataFrame

MAX_FILE_BYTES = 2 * 2**30
MAX_LIST_BYTES = 20 * 2**20
MAX_COLUMNS = 1_000

# A spreadsheet runs a cell that starts like this. Our exports put an apostrophe first.
FORMULA_START = r"\s*[=+\-@]|[\t\r]"

_TYPES = {"text": pl.String, "amount": pl.Float64, "date": pl.Date, "flag": pl.Boolean}
_URL_COLUMN = Column(
    "url", aliases=(*AD_COLUMNS["url"].aliases, "source", "sources", "board", "careers page")
)
_MISTYPED = re.compile(r"\w\.[a-z]{2}|:/|^(htt?ps?|www)\b", re.IGNORECASE)
_TOTALS = ("total", "totals", "grandtotal", "sum", "summe", "gesamt")
# With no header to go by, a comma or a semicolon ends a cell only if it can't be part of an address.
_CELL_END = re.compile(r'[\t|"]|[,;](?=[\s,;"]|$|https?:)', re.IGNORECASE)


def read_table(source: Table, columns: Sequence[Column], *, day_first: bool | None = None) -> pl.DataFrame:
    """Read a file or a frame, with these columns named and typed, and any others as they are.

    An optional column that is absent comes back empty. A frame keeps all its rows, in order.
    """
    if isinstance(source, str | os.PathLike):
        label, frame = str(source), read_file(source, columns)
    else:
        label, frame = "The table", _as_polars(source)
    found = find_columns(frame.columns, columns)
    if missing := [column.name for column in columns if column.required and column.name not in found]:
        raise BadInput(
            f"{label} has no {' or '.join(map(repr, missing))} column. "
            f"Its columns are: {', '.join(frame.columns)[:300] or 'none'}."
        )
    frame = frame.rename({heading: name for name, heading in found.items()})
    return frame.with_columns(
        _typed(frame[column.name], column, label, day_first)
        if column.name in found
        else pl.repeat(None, frame.height, dtype=_TYPES[column.kind], eager=True).alias(column.name)
        for column in columns
    )


def read_file(source: str | os.PathLike[str], columns: Sequence[Column]) -> pl.DataFrame:
    """A file's table under its own headings. `columns` only help to find the header."""
    path = checked_path(source, MAX_FILE_BYTES)
    try:
        match path.suffix.lower():
            case ".parquet":
                return pl.read_parquet(path, glob=False)
            case ".jsonl" | ".ndjson":
                return pl.read_ndjson(text_of(path).encode(), infer_schema_length=None)
            case ".json":
                return pl.read_json(text_of(path).encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise BadInput(f"{path} can't be read: {str(error).splitlines()[0]}") from None
    return _delimited(text_of(path, columns), path, columns)


def read_urls(source: str | os.PathLike[str]) -> list[str]:
    """The addresses in a list, one a line, or in a table's URL column. Lines after a # are comments.

    A mistyped address is returned as it is, so that the caller can report it.
    """
    path = checked_path(source, MAX_LIST_BYTES)
    if path.suffix.lower() in TYPED_FORMATS:
        urls = read_table(path, [_URL_COLUMN])["url"].drop_nulls().to_list()
    else:
        text = without_comments(text_of(path, [_URL_COLUMN]))
        rows = read_rows(text, [_URL_COLUMN])
        urls = _urls_in_table(rows) or _urls_in_lines(_tabbed(text, rows.separator, path))
    if not urls:
        raise BadInput(f"{path} holds no URL. List one a line, or name a column 'url'.")
    return list(dict.fromkeys(urls))


def without_comments(text: str) -> str:
    """The text with its # comments blanked. A heading called # is no comment."""
    return re.sub(r"(?m)^ *#(?![,;\t]).*| # .*", "", text)


def _urls_in_table(rows: Rows) -> list[str]:
    """The cells of the column that is named for URLs, or else of the one that holds the most."""
    widths = {len(row) for row in rows.cells.values() if any(map(addresses_in, row))}
    evenly_split = len(rows.cells) > 1 and len(widths) == 1 and widths != {1}
    if not (len(rows.headings) > 1 or evenly_split):
        return []
    columns = list(zip_longest(*rows.cells.values(), fillvalue=""))
    heading = find_columns(rows.headings, [_URL_COLUMN]).get("url")
    named = rows.headings.index(heading) if heading else None

    def rank(index: int) -> tuple[bool, int, int]:
        found = [url for cell in columns[index] for url in addresses_in(cell)]
        # A column called "Source" may only say where one heard of it, and Booking.com may be a name.
        return index == named and bool(found), sum("/" in url for url in found), len(found)

    best = max(range(len(columns)), key=rank, default=None)
    if best is None or not rank(best)[2]:
        return []
    urls: list[str] = []
    for row, cell in zip(rows.cells.values(), columns[best], strict=True):
        # A stray separator may have pushed the address into the next cell.
        pushed = [url for other in row[best:] for url in addresses_in(other)][:1]
        urls += addresses_in(cell) or (cell and (pushed or [cell]))
    return urls


def _tabbed(text: str, separator: str, path: Path) -> str:
    """A list with tabs between its cells, if it has cells. A comma may also be part of a link."""
    mark = re.escape(separator)
    has_note = re.search(rf"://\S+{mark}[^\W\d]+ (?!https?:)\w", text)
    ends_a_path = path.suffix.lower() == ".csv" and re.search(rf"://[^\s?]+{mark}", text)
    if not (has_note or ends_a_path):
        return text
    return "\n".join("\t".join(row) for row in split_cells(text, separator).values())


def _urls_in_lines(text: str) -> list[str]:
    urls: list[str] = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in _CELL_END.split(line) if cell.strip()]
        whole = [cell for cell in cells if "//" in cell]
        found = [url for cell in whole or cells for url in addresses_in(cell)]
        # Above the first address, plain words are a title. Any other line is a mistake to report.
        urls += found or [cell for cell in cells[:1] if urls or _MISTYPED.search(cell)]
    return urls


def _as_polars(frame: pl.DataFrame | pd.DataFrame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "iloc"):
        raise BadInput(f"Expected a file's path, or a polars or pandas frame, not {type(frame).__name__}.")
    columns = []
    for name, values in frame.items():
        try:
            columns.append(pl.Series(str(name), values))
        except TypeError, ValueError, OverflowError, pl.exceptions.PolarsError:
            columns.append(pl.Series(str(name), values.astype("string")))  # numbers mixed with text
    return pl.DataFrame(dict(zip(distinct_headings([c.name for c in columns]), columns, strict=True)))


def _delimited(text: str, path: Path, columns: Sequence[Column]) -> pl.DataFrame:
    if not (header := find_header(text, columns)):
        wanted = [column.name for column in columns if column.required] or [c.name for c in columns[:5]]
        start = text.strip().partition("\n")[0][:120]
        raise BadInput(f"{path} has no header row that names {', '.join(wanted)}. It starts: {start!r}")
    separator, skipped, headings = header
    if len(headings) > MAX_COLUMNS:
        raise BadInput(f"{path} has more than {MAX_COLUMNS:,} columns.")
    schema = dict.fromkeys(distinct_headings(headings), pl.String)
    rows = _data_rows(text, path, separator, skipped, headings)
    parts = [pl.DataFrame(part, schema, orient="row") for part in batched(rows, 20_000, strict=False)]
    frame = pl.concat(parts) if parts else pl.DataFrame(schema=schema)
    unnamed = [name for name, heading in zip(schema, headings, strict=True) if not heading.strip()]
    frame = frame.select(pl.all().str.replace(f"^'({FORMULA_START})", "$1").replace("", None))
    if frame.height > 1 and is_total(frame.row(-1)):
        frame = frame.head(-1)
    return frame.drop(name for name in unnamed if frame[name].null_count() == frame.height)


def is_total(row: Sequence[str | None]) -> bool:
    """Whether this is a row of sums, as spreadsheets have under their data."""
    label, *sums = [cell for cell in row if cell] or [""]
    return name_key(label) in _TOTALS and not any(re.search(r"[^\W\d]", cell) for cell in sums)


def _data_rows(
    text: str, path: Path, separator: str, skipped: int, headings: list[str]
) -> Iterator[list[str]]:
    width, number = len(headings), skipped + 1
    try:
        for number, row in enumerate(
            islice(split_rows(text, separator, strict=True), skipped + 1, None), skipped + 2
        ):
            if any(cell.strip() for cell in row[width:]):
                raise BadInput(
                    f"{path}, row {number}, has {len(row)} cells under {width} headings. "
                    f"Put quotes around text that holds {separator!r}."
                )
            if row != headings and any(cell.strip() for cell in row):
                yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise BadInput(f"{path}, row {number + 1}, can't be read: {error}. Check its quotes.") from None


def distinct_headings(headings: Sequence[str]) -> list[str]:
    """A name of its own for each column, also for one whose heading is blank or repeated."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = heading.strip() or f"column {number}"
        names[f"{name} (column {number})" if name in names else name] = None
    return list(names)


def _typed(values: pl.Series, column: Column, label: str, day_first: bool | None) -> pl.Series:
    wanted = _TYPES[column.kind]
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if (column.kind == "amount" and values.dtype.is_numeric()) or (
        column.kind == "date" and values.dtype.is_temporal()
    ):
        return values.cast(wanted)
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise BadInput(f"{label}: the column {column.name!r} holds lists or objects, not plain values.")
    texts = values.cast(pl.String).str.strip_chars().replace("", None)
    if column.kind == "text":
        return texts
    spelled = [text for text in texts.drop_nulls().unique(maintain_order=True) if text.lower() not in BLANKS]
    read: Sequence[object]
    try:
        match column.kind:
            case "date":
                read = spellings.dates(spelled, day_first)
            case "amount":
                read = spellings.amounts(spelled)
            case "flag":
                read = spellings.flags(spelled)
    except spellings.Unreadable as error:
        row = (texts.index_of(error.value) or 0) + 1
        raise BadInput(f"{label}, {column.name!r} in data row {row}: {error.value[:60]!r} {error}") from None
    return texts.replace_strict(
        pl.Series(spelled, dtype=pl.String), pl.Series(read, dtype=wanted), default=None
    ).cast(wanted)
