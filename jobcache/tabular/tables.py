"""The one reader of the tables and lists that users bring, as they really save them."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from itertools import batched, islice
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from jobcache.contract import BadInput
from jobcache.tabular import spellings
from jobcache.tabular.columns import AD_COLUMNS, Column, name_key

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Column", "Table", "read_file", "read_table", "read_urls"]

type Table = str | os.PathLike[str] | pl.DataFrame | pd.DataFrame

MAX_FILE_BYTES = 2 * 2**30
MAX_LIST_BYTES = 20 * 2**20
MAX_CELL_LENGTH = 1_000_000
MAX_COLUMNS = 1_000
MAX_TITLE_ROWS = 50

# A spreadsheet runs a cell that starts like this. Our exports put an apostrophe first.
FORMULA_START = r"\s*[=+\-@]|[\t\r]"

_SEPARATORS = ",;\t|"
_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_TYPES = {"text": pl.String, "amount": pl.Float64, "date": pl.Date, "flag": pl.Boolean}
_URL_COLUMN = Column(
    "url", aliases=(*AD_COLUMNS["url"].aliases, "source", "sources", "board", "careers page")
)
# In running text or a Markdown link, an address ends at a space, or at a bracket that it didn't open.
_ADDRESS = re.compile(r"https?://(?:[^\s<>()\[\]]|\([^\s()]{0,200}\)|\[[^\s\[\]]{0,200}\])+", re.IGNORECASE)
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
    found = _find(frame.columns, columns)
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
    path = Path(source).expanduser()
    try:
        match _checked(path, MAX_FILE_BYTES).suffix.lower():
            case ".parquet":
                return pl.read_parquet(path, glob=False)
            case ".jsonl" | ".ndjson":
                return pl.read_ndjson(_text(path).encode(), infer_schema_length=None)
            case ".json":
                return pl.read_json(_text(path).encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise BadInput(f"{path} can't be read: {str(error).splitlines()[0]}") from None
    return _delimited(_text(path), path, columns)


def read_urls(source: str | os.PathLike[str]) -> list[str]:
    """The addresses in a list, one a line, or in a table's URL column. Lines after a # are comments."""
    path = _checked(Path(source).expanduser(), MAX_LIST_BYTES)
    if path.suffix.lower() in (".parquet", ".json", ".jsonl", ".ndjson"):
        urls = read_table(path, [_URL_COLUMN])["url"].drop_nulls().to_list()
    else:
        text = re.sub(r"(?m)^ *#(?![,;\t]).*| # .*", "", _text(path))
        urls = _urls_in(text, path)
    if not urls:
        raise BadInput(f"{path} holds no URL. List one a line, or name a column 'url'.")
    return list(dict.fromkeys(urls))


def _urls_in(text: str, path: Path) -> list[str]:
    header = _header(text, [_URL_COLUMN])
    if header and sum(map(bool, header[2])) > 1:
        named = read_table(_delimited(text, path, [_URL_COLUMN]), [_URL_COLUMN])["url"].drop_nulls()
        if any(map(_addresses, named)):  # a column called "Source" may only say where one heard of it
            return [url for cell in named for url in _addresses(cell) or [cell]]
    urls: list[str] = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in _CELL_END.split(line) if cell.strip()]
        whole = [cell for cell in cells if "//" in cell]
        found = [url for cell in whole or cells for url in _addresses(cell)]
        # Above the first address, other text is a title. Below it, its owner should hear that it is mistyped.
        urls += found or (cells[:1] if urls else [])
    return urls


def _addresses(cell: str) -> list[str]:
    bare = cell.lstrip("-*• ")
    return _ADDRESS.findall(cell) or ([bare] if "//" in bare or spellings.BARE_ADDRESS.match(bare) else [])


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
    return pl.DataFrame(dict(zip(_distinct([c.name for c in columns]), columns, strict=True)))


def _checked(path: Path, limit: int) -> Path:
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BadInput(f"{path} is a spreadsheet. Save it as CSV UTF-8.")
    if path.stat().st_size > limit:
        raise BadInput(f"{path} is larger than {limit // 2**20:,} MB. Split it.")
    return path


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    if text.startswith("```"):  # copied from a chat or a README, with its fence
        return text.partition("\n")[2].rstrip().removesuffix("```")
    return text


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _header(text: str, columns: Sequence[Column]) -> tuple[str, int, list[str]] | None:
    """The separator and the row that name most of the wanted columns: a title above names fewer."""
    candidates = [
        (len(_find(row, columns)), sum(map(bool, row)), -number, separator, row)
        for separator in _SEPARATORS
        for number, row in enumerate(islice(_rows(text[:MAX_CELL_LENGTH], separator), MAX_TITLE_ROWS))
    ]
    if not (best := max(candidates, key=lambda candidate: candidate[0], default=None)) or not best[0]:
        return None
    # A data row may hold a heading's word too, so among equals the first wide one is the header.
    tied = [candidate for candidate in candidates if candidate[0] == best[0]]
    _, _, number, separator, row = max(tied, key=lambda c: (c[1] > 1, c[2], c[1]))
    return separator, -number, row


def _delimited(text: str, path: Path, columns: Sequence[Column]) -> pl.DataFrame:
    if not (header := _header(text, columns)):
        wanted = [column.name for column in columns if column.required] or [c.name for c in columns[:5]]
        start = text.strip().partition("\n")[0][:120]
        raise BadInput(f"{path} has no header row that names {', '.join(wanted)}. It starts: {start!r}")
    separator, skipped, headings = header
    if len(headings) > MAX_COLUMNS:
        raise BadInput(f"{path} has more than {MAX_COLUMNS:,} columns.")
    schema = dict.fromkeys(_distinct(headings), pl.String)
    rows = _data_rows(text, path, separator, skipped, headings)
    parts = [pl.DataFrame(part, schema, orient="row") for part in batched(rows, 20_000, strict=False)]
    frame = pl.concat(parts) if parts else pl.DataFrame(schema=schema)
    unnamed = [name for name, heading in zip(schema, headings, strict=True) if not heading.strip()]
    frame = frame.select(pl.all().str.replace(f"^'({FORMULA_START})", "$1").replace("", None))
    if frame.height > 1 and _is_total(frame.row(-1)):
        frame = frame.head(-1)
    return frame.drop(name for name in unnamed if frame[name].null_count() == frame.height)


def _is_total(row: Sequence[str | None]) -> bool:
    label, *sums = [cell for cell in row if cell] or [""]
    return name_key(label) in _TOTALS and not any(re.search(r"[^\W\d]", cell) for cell in sums)


def _data_rows(
    text: str, path: Path, separator: str, skipped: int, headings: list[str]
) -> Iterator[list[str]]:
    width, number = len(headings), skipped + 1
    try:
        for number, row in enumerate(
            islice(_rows(text, separator, strict=True), skipped + 1, None), skipped + 2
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


def _distinct(headings: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = heading.strip() or f"column {number}"
        names[f"{name} (column {number})" if name in names else name] = None
    return list(names)


def _find(headings: Sequence[str], columns: Sequence[Column]) -> dict[str, str]:
    """Each wanted column's heading. Exact names are served first, so that an alias never takes one."""
    found = {column.name: column.name for column in columns if column.name in headings}
    free = {name_key(heading): heading for heading in reversed(headings) if heading not in found}
    for keys in (slice(1), slice(1, None)):
        for column in columns:
            for key in column.keys[keys]:
                if column.name not in found and key in free:
                    found[column.name] = free.pop(key)
    return found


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
    spelled = [text for text in texts.drop_nulls().unique(maintain_order=True) if text.lower() not in _BLANKS]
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
