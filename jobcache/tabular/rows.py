"""A tolerant reading of a sheet of links, for callers that must keep every cell.

`read_table` refuses a table that it doesn't understand. Here the headings may be unknown or absent, and a
row may have any number of cells. The links show where the cells end and where the data begins.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from jobcache.tabular.columns import Column, find_columns
from jobcache.tabular.files import SEPARATORS, find_header, first_rows, split_rows
from jobcache.tabular.spellings import ADDRESS, addresses_in

# No note that someone typed after a link looks like this, but the rest of a link with a comma does.
_REST_OF_LINK = re.compile(r"[\w.~-]*(\.html?\b|[?&][\w-]+=)\S*")


@dataclass(frozen=True)
class Rows:
    """A sheet's cells, as text."""

    headings: list[str]  # Empty if the sheet has no header.
    cells: dict[int, list[str]]  # By the row's number in the sheet, without the blank rows.
    separator: str = ","


def read_rows(text: str, columns: Sequence[Column]) -> Rows:
    """Split a sheet into cells. `columns` help to find its header."""
    header = find_header(text, columns)
    named = header if header and sum(map(bool, header.headings)) > 1 else None
    separator = named.separator if named else _separator(text)
    cells = split_cells(text, separator)
    if not (at := _header_number(cells, columns)):
        return Rows([], cells, separator)
    return Rows(cells[at], {n: row for n, row in cells.items() if n > at and row != cells[at]}, separator)


def split_cells(text: str, separator: str) -> dict[int, list[str]]:
    """The cells of each row that is not blank, by the row's number."""
    try:
        rows = list(split_rows(text, separator, strict=True))
    except csv.Error:  # An unclosed quote would swallow the rows below it, so each line stands alone.
        rows = [next(split_rows(line, separator), []) for line in text.splitlines()]
    return {
        number: _with_whole_links([cell.strip() for cell in row], separator)
        for number, row in enumerate(rows, 1)
        if any(cell.strip() for cell in row)
    }


def _separator(text: str) -> str:
    """The one that most often sets a link apart from other cells, and then leaves the least on the links."""

    def rank(separator: str) -> tuple[int, int]:
        rows = [row for row in first_rows(text, separator) if len(row) > 1]
        links = [cell for row in rows for cell in row if ADDRESS.fullmatch(cell.strip())]
        return len(links), -sum(map(len, links)) if links else text.count(separator)

    return max(SEPARATORS, key=rank)


def _header_number(cells: dict[int, list[str]], columns: Sequence[Column]) -> int | None:
    """Of the rows above the first link, the one that names the most columns, or else the widest."""
    above = list(takewhile(lambda number: not any(map(addresses_in, cells[number])), cells))

    def rank(number: int) -> tuple[bool, int, int]:
        width = sum(map(bool, cells[number]))
        return width > 1, len(find_columns(cells[number], columns)), width

    best = max(above, key=rank, default=None)
    if best is None or rank(best)[1]:
        return best
    return best if rank(best)[0] and len(above) < len(cells) else None


def _with_whole_links(row: list[str], separator: str) -> list[str]:
    for start, cell in enumerate(row):
        if ADDRESS.fullmatch(cell):
            tail = list(takewhile(lambda piece: re.fullmatch(r"[^\s:]+", piece), row[start + 1 : start + 5]))
            for count, piece in enumerate(tail, 1):
                if _REST_OF_LINK.fullmatch(piece) and all("_" in between for between in tail[: count - 1]):
                    end = start + count + 1
                    return [*row[:start], separator.join(row[start:end]), *row[end:]]
    return row
