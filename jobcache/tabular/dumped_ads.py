"""From a row of a dump to an ad, through the same readers that adapters use."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from jobcache.contract import FIELDS, BadInput, normalize_url, public_url
from jobcache.kit.base.complete import complete
from jobcache.kit.base.parsed import PAY_FIGURES, ParsedAd
from jobcache.kit.dates import parse_date
from jobcache.tabular import spellings
from jobcache.tabular.dumps import TIMES, DumpRow

type DayOrders = dict[str, bool | None]  # by column; None where its dates leave it in doubt

DATES = (*TIMES, *(name for name, spec in FIELDS.items() if spec.type == "date"))

_MARKUP = re.compile(r"(?i)(<|&lt;)(/(p|div|li|ul|h\d|b|strong|span)|br ?/?)(>|&gt;)")
_YEAR_LAST = re.compile(r"\d\d?([-/. ]) ?\d\d?\1 ?\d\d")
_CLOCK = re.compile(r"(?i)(?<![\d:+-])(\d\d?):(\d\d)(?::(\d\d)[.\d]*)? ?([ap]m)? ?(z|[+-]\d\d:?\d\d)?")
_DAY_NUMBER = re.compile(r"\d{5}(\.\d+)")
_EPOCH = re.compile(r"\d{9,13}(\.\d+)?")


class Chunk(NamedTuple):
    """Rows that one core parses together."""

    rows: tuple[DumpRow, ...]
    day_first: DayOrders


class DumpedAd(NamedTuple):
    """One row as an ad, or with `url` alone as a row that was turned away. Times are seconds since 1970."""

    number: int
    url: str | None  # as it was found, less its personal parts
    values: dict[str, Any]
    problems: list[str]
    first_seen: float | None = None
    last_seen: float | None = None
    closed_at: float | None = None
    is_closed: bool = False


def day_orders(rows: Iterable[DumpRow], read_again: Callable[[], Iterable[DumpRow]]) -> DayOrders:
    """If these rows spell a date like 05/04/2025, whether the day comes first in each of their columns."""
    if not any(_year_last(row.cells.get(name)) for row in rows for name in DATES):
        return {}
    spelled: dict[str, set[str]] = {name: set() for name in DATES}
    for row in read_again():
        for name in DATES:
            spelled[name].update(_year_last(row.cells.get(name)))
    orders: DayOrders = dict.fromkeys(DATES)
    for name, values in spelled.items():
        with suppress(spellings.Unreadable):
            orders[name] = spellings.is_day_first(sorted(values))
    return orders


def parse_rows(chunk: Chunk) -> list[DumpedAd]:
    """Each row as an ad. A value that can't be read is left out and named, and so is a row with no ad."""
    parsed = [_parse(row, chunk.day_first) for row in chunk.rows]
    complete([ad for _, ad in parsed if ad is not None])
    return [row if ad is None else _with_values(row, ad) for row, ad in parsed]


def _parse(row: DumpRow, day_first: DayOrders) -> tuple[DumpedAd, ParsedAd | None]:
    """The row without its values, and the ad that will give them unless the row is turned away."""
    cells = {name: value for name, cell in row.cells.items() if (value := _plain(cell)) is not None}

    def refused(why: str, url: str | None = None) -> tuple[DumpedAd, None]:
        return DumpedAd(row.number, url, {}, [why]), None

    if row.fault or "url" not in cells:
        return refused(row.fault or "it has no URL.")
    address = str(cells.pop("url"))
    try:
        url = public_url(f"https://{address}" if spellings.BARE_ADDRESS.match(address) else address)
    except BadInput as error:
        return refused(str(error))
    ad, problems, times = ParsedAd(), [], {}
    is_closed = str(cells.pop("status", "")).lower() == "closed"
    for name, value in cells.items():
        try:
            if name in TIMES:
                times[name] = _seconds(_iso(value, day_first.get(name)))
            else:
                _fill(ad, name, _iso(value, day_first.get(name)) if name in DATES else value, row.is_markdown)
        except spellings.Unreadable as error:
            if name in TIMES:  # history would be wrong without it
                return refused(f"{name} {error.value[:60]!r} {error}", url)
            problems.append(f"{name} was dropped: {error.value[:60]!r} {error}")
    if not ad.get("title"):
        return refused(
            next((each.message for each in ad.errors if each.field == "title"), "it has no title."), url
        )
    return DumpedAd(row.number, url, {}, problems, **times, is_closed=is_closed or "closed_at" in times), ad


def _with_values(row: DumpedAd, ad: ParsedAd) -> DumpedAd:
    ad.set("url", normalize_url(str(row.url)))
    errors = [error.message for error in ad.errors if error.field != "raw"]
    return row._replace(values=ad.values, problems=row.problems + errors)


def _fill(ad: ParsedAd, name: str, value: Any, is_markdown: bool) -> None:
    if name == "description" and isinstance(value, str):
        if _MARKUP.search(value):
            name = "description_html"
        elif is_markdown:
            import mistune

            name, value = "description_html", mistune.markdown(value)
    elif name in PAY_FIGURES and isinstance(value, str):
        (value,) = spellings.amounts([value])
    elif name == "remote":
        with suppress(spellings.Unreadable):  # "not remote" may still be hybrid, so it says nothing
            value = "remote" if spellings.flags([str(value)])[0] else None
    elif name == "raw" and isinstance(value, str):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value)
    ad.read(name, value)


def _plain(cell: Any) -> Any:
    """A cell, or None where it only marks a missing value."""
    if isinstance(cell, str):
        text = cell.strip()
        return None if len(text) < 10 and text.lower() in {"", "nat", *spellings.BLANKS} - {"na"} else text
    if isinstance(cell, Decimal):
        return float(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _year_last(cell: Any) -> list[str]:
    found = isinstance(cell, str) and _YEAR_LAST.match(cell.strip())
    return [found[0]] if found else []


def _iso(value: Any, day_first: bool | None) -> str:
    """A date or a time in ISO 8601, as precise as it was given."""
    if isinstance(value, date):
        return value.isoformat()
    text = str(value)
    if _EPOCH.fullmatch(text) and (moment := parse_date(float(text))):
        return moment
    if text[4:5] == "-":
        with suppress(ValueError):
            return (datetime if text[10:] else date).fromisoformat(text).isoformat()
    return _with_time(spellings.dates([text], day_first)[0], text).isoformat()


def _with_time(day: date, text: str) -> date:
    """The day, at the time that the text gives, if it does: 8:05 PM, or a spreadsheet's part of a day."""
    if number := _DAY_NUMBER.fullmatch(text):
        return datetime.combine(day, time.min) + timedelta(seconds=round(float(number[1]) * 86_400))
    if clock := _CLOCK.search(text):
        hour, minute, second, half, offset = clock.groups("")
        hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
        with suppress(ValueError):
            return datetime.fromisoformat(f"{day}T{hours:02}:{minute}:{second or '00'}{offset.upper()}")
    return day


def _seconds(iso: str) -> float:
    moment = datetime.fromisoformat(iso)
    # Half a microsecond makes up for floats, as frames cut times off at the microsecond.
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() + (
        5e-7 if moment.microsecond else 0
    )
