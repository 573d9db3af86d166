"""Dates, amounts and yes-or-no, as people type them. A column is read as a whole, so that one
value (25/03/2027) settles how its ambiguous neighbours (01/02/2027) are meant."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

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
    for value in values:
        if value.casefold() not in _FLAGS:
            raise Unreadable(value, "is neither yes nor no. Write 1 or 0.")
    return [_FLAGS[value.casefold()] for value in values]


_AMOUNT = re.compile(r"(\d+(?:[.,]\d{3})*|\d{1,2}(?:,\d\d)+,\d{3})(?:[.,](\d{1,2}|\d{4,}))?(k?)")
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?[eE][+-]?\d\d?")


def amounts(values: Sequence[str]) -> list[float]:
    """Money never has three decimals, so 50.000 and 50,000 are both fifty thousand."""
    return [
        float(value.replace(",", ".")) if _EXPONENT.fullmatch(value) else _amount(value) for value in values
    ]


def _amount(value: str) -> float:
    if not (match := _AMOUNT.fullmatch(re.sub(r"[\s'’$€£¥]", "", value.lower()))):
        raise Unreadable(value, "is not an amount. Write it like 52000 or 18.50.")
    whole, decimals, thousands = match.groups()
    return float(f"{re.sub('[.,]', '', whole)}.{decimals or 0}") * (1000 if thousands else 1)


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_TIME = re.compile(r"(?:T|,? (?:at )?)\d{1,2}:\d\d.*", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]*(\d\d?)[-/. ]+(\d\d?)\.?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_SPREADSHEET_DAY = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
_EPOCH = re.compile(r"([12]\d{9})(?:\d{3}){0,3}(?:\.\d+)?")  # in seconds, or as pandas writes JSON
_NOT_A_DATE = "is not a date. Write it like 2027-01-31."


def dates(values: Sequence[str], day_first: bool | None = None) -> list[date]:
    texts = [_TIME.sub("", value[:80]).strip() for value in values]
    if day_first is None:
        day_first = _day_first(values, texts)
    days = []
    for value, text in zip(values, texts, strict=True):
        try:
            days.append(_date(text, day_first))
        except ValueError:
            raise Unreadable(value, _NOT_A_DATE) from None
    return days


def _day_first(values: Sequence[str], texts: Sequence[str]) -> bool:
    proofs: dict[bool, str] = {}
    doubtful = None
    for value, text in zip(values, texts, strict=True):
        if match := _YEAR_LAST.fullmatch(text):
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


def _date(text: str, day_first: bool) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return date(_year(match[4]), int(month), int(day))
    if match := _SPREADSHEET_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(days=int(match[1]))
    if match := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(match[1]), UTC).date()
    (name,) = (word[:3] for word in re.findall("[a-z]+", text.lower()) if word[:3] in _MONTHS)
    day, year = re.findall(r"\d+", text)
    if len(day) == 4:
        day, year = year, day
    return date(_year(year), _MONTHS.index(name) + 1, int(day[:3]))


def _year(digits: str) -> int:
    return int(digits[:5]) + (2000 if len(digits) == 2 else 0)
