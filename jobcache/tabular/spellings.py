"""Dates, amounts and yes-or-no, as people type them. A column is read as a whole, so that one
value (25/03/2027) settles how its ambiguous neighbours (01/02/2027) are meant."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from jobcache.kit.dates import parse_date
from jobcache.kit.money import parse_number

BARE_ADDRESS = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)", re.IGNORECASE)  # typed without https://
# In running text or a Markdown link, an address ends at a space, or at a bracket that it didn't open.
ADDRESS = re.compile(r'https?://(?:[^\s<>"|()\[\]]|\([^\s()]{0,200}\)|\[[^\s\[\]]{0,200}\])+', re.IGNORECASE)
BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")


def addresses_in(cell: str) -> list[str]:
    """The web addresses in a cell, also one that was typed without https://."""
    bare = cell.lstrip("-*• ")
    if found := ADDRESS.findall(cell):
        return found
    return [word for word in bare.split()[:1] if "//" in word or BARE_ADDRESS.match(bare)]


class Unreadable(ValueError):
    """One value of a column can't be read, or can be read in two ways."""

    def __init__(self, value: str, why: str) -> None:
        super().__init__(why)
        self.value = value


_FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y", "x", "wahr", "ja", "oui", "vrai"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "nein", "non", "faux"), False),
}


def flags(values: Sequence[str]) -> list[bool]:
    """Read a column of yes and no. Any other value raises Unreadable."""
    for value in values:
        if value.casefold() not in _FLAGS:
            raise Unreadable(value, "is neither yes nor no. Write 1 or 0.")
    return [_FLAGS[value.casefold()] for value in values]


_EXPONENT = re.compile(r"\d(?:[.,]\d+)?[eE][+-]?\d\d?")


def amounts(values: Sequence[str]) -> list[float]:
    """Each value as a number. Spreadsheets write large ones with an exponent."""
    return [
        float(value.replace(",", ".")) if _EXPONENT.fullmatch(value) else _amount(value) for value in values
    ]


def _amount(value: str) -> float:
    if (number := parse_number(value)) is None:
        raise Unreadable(value, "is not an amount. Write it like 52000 or 18.50.")
    return number


_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\b")
_SPREADSHEET_DAY = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")


def dates(values: Sequence[str], day_first: bool | None = None) -> list[date]:
    """Each value as a day. Without `day_first`, the values themselves must show which comes first."""
    if day_first is None:
        day_first = is_day_first(values)
    return [_date(value, day_first) for value in values]


def is_day_first(values: Sequence[str]) -> bool:
    """Whether these dates put the day before the month. Raises Unreadable if they leave it in doubt."""
    proofs: dict[bool, str] = {}
    doubtful = None
    for value in values:
        if match := _YEAR_LAST.match(value):
            first, second = int(match[1]), int(match[3])
            if max(first, second) > 12:
                proofs.setdefault(first > 12, value)
            elif first != second:
                doubtful = doubtful or value
    if len(proofs) == 2:
        raise Unreadable(proofs[False], f"has the month first, but {proofs[True]!r} has the day first.")
    if doubtful and not proofs:
        raise Unreadable(doubtful, "could have the day or the month first. Write dates like 2027-01-31.")
    return next(iter(proofs), True)


def _date(value: str, day_first: bool) -> date:
    if match := _SPREADSHEET_DAY.fullmatch(value):
        return date(1899, 12, 30) + timedelta(days=int(match[1]))
    if moment := parse_date(value, day_first=day_first):
        return date.fromisoformat(moment[:10])
    raise Unreadable(value, "is not a date. Write it like 2027-01-31.")
