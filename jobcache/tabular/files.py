"""From a user's file to rows of text, and finding the header among those rows."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import fastexcel

from jobcache.contract import BadInput
from jobcache.tabular.columns import Column, find_columns

MAX_CELL_LENGTH = 1_000_000
MAX_TITLE_ROWS = 50

SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TYPED_FORMATS = (".parquet", ".json", ".jsonl", ".ndjson")


class Header(NamedTuple):
    """Where a table begins, and how its cells are separated."""

    separator: str
    rows_above: int
    headings: list[str]


def checked_path(source: str | os.PathLike[str], max_bytes: int) -> Path:
    """The path, if it names a file that we can read."""
    path = Path(source).expanduser()
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    if path.suffix.lower() == ".numbers":
        raise BadInput(f"{path} is a Numbers file. Export it to Excel or CSV.")
    if path.stat().st_size > max_bytes:
        raise BadInput(f"{path} is larger than {max_bytes // 2**20:,} MB. Split it.")
    return path


def text_of(path: Path, columns: Sequence[Column] = ()) -> str:
    """A file's text. Of a workbook, it is the sheet that names most of these columns, as CSV."""
    if path.suffix.lower() in WORKBOOKS:
        sheets = sheets_of(path)
        return sheets.get(best_sheet(sheets, columns), "")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    if text.startswith("```"):  # It was copied from a chat or a README, with its fence.
        return text.partition("\n")[2].rstrip().removesuffix("```")
    return text


def sheets_of(path: Path) -> dict[str, str]:
    """A workbook's visible sheets that hold anything, by name. Each is CSV, so one reader serves both."""
    try:
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names
        ]
        return {
            sheet.name: sheet.to_polars().write_csv(include_header=False, quote_style="non_numeric")
            for sheet in sheets
            if sheet.visible == "visible" and sheet.width
        }
    except fastexcel.FastExcelError as error:
        raise BadInput(f"{path} can't be read as a spreadsheet: {str(error).splitlines()[0]}") from None


def best_sheet(sheets: dict[str, str], columns: Sequence[Column]) -> str:
    """The name of the first sheet that names the most of these columns."""

    def named(name: str) -> int:
        header = find_header(sheets[name], columns)
        return len(find_columns(header.headings, columns)) if header else 0

    return max(sheets, key=named, default="")


def split_rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    """The rows of delimited text. With `strict`, a misplaced quote raises csv.Error."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def first_rows(text: str, separator: str) -> list[list[str]]:
    """The rows among which a header may stand."""
    return list(islice(split_rows(text[:MAX_CELL_LENGTH], separator), MAX_TITLE_ROWS))


def find_header(text: str, columns: Sequence[Column]) -> Header | None:
    """The separator and the row that name most of the wanted columns: a title above names fewer."""
    candidates = [
        Header(separator, number, row)
        for separator in SEPARATORS
        for number, row in enumerate(first_rows(text, separator))
    ]

    def rank(header: Header) -> tuple[int, bool, int, int]:
        # A data row may hold a heading's word too, so among equals the first wide one is the header.
        width = sum(map(bool, header.headings))
        return len(find_columns(header.headings, columns)), width > 1, -header.rows_above, width

    best = max(candidates, key=rank, default=None)
    return best if best and rank(best)[0] else None
