"""Dates, from any spelling to the contract's ISO 8601."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from itertools import islice

from jobcache.kit.passage import Found, Passage
from jobcache.kit.vocabulary import fold, phrases, plain_words

MAX_LENGTH = 200
MAX_DATES = 30  # in one text; later ones are not looked at
YEARS = range(1990, 2100)  # outside lie the placeholders: 1970, 0001, 9999

_ISO_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)\d* ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?(?: UTC)?",
    re.ASCII | re.IGNORECASE,
)
_RFC_822 = re.compile(r"(?:\w{3}, )?\d\d? \w{3} \d{2,4} \d\d:\d\d(?::\d\d)? (?:[+-]\d{4}|[A-Z]{1,3})")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|e|o|º|°)?"
_MONTH = r"(?P<name>[^\W\d_]{3,12})\b"
_YEAR = r"(?P<year>\d{4})"
_SPELLINGS = [
    re.compile(rf"(?<![\d.:/]){pattern}(?!\d)")
    for pattern in (
        rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)",
        rf"{_DAY}[-./ ]{{0,2}}(?:de |of |d')?{_MONTH}[-.,/ ]{{1,3}}(?:del? )?{_YEAR}",
        rf"\b{_MONTH}[-./ ]{{1,2}}{_DAY}(?:[-,/ ]{{1,2}}| \d\d:\d\d:\d\d \w{{3,4}} ){_YEAR}",
        rf"{_DAY}-{_MONTH}-(?P<year>\d\d)",
        rf"^{_DAY} {_MONTH} '?(?P<year>\d\d)$",
        rf"^{_MONTH} {_DAY}, '?(?P<year>\d\d)$",
        rf"^{_YEAR}[-./ ]{_MONTH}[-./ ]{{1,2}}{_DAY}",
        rf"^{_YEAR} (?P<month>\d\d?) (?P<day>\d\d?)$",
        r"^(?P<first>\d\d?)(?P<mark> )(?P<second>\d\d?) (?P<year>\d{4})$",
    )
]
_YEAR_IN_PROSE = re.compile(r"20[1-9][0-9]")
_MONTH_FIRST_COUNTRIES = {"US", "PH", "PR", "GU"}
_EITHER_ORDER_COUNTRIES = {"CA"}
_UNITS = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(1),
    "week": timedelta(7),
}
_DAYS_AGO = {"today": 0, "yesterday": 1, "before_yesterday": 2}


def parse_date(
    value: object, language: str | None = None, country: str | None = None, *, day_first: bool | None = None
) -> str | None:
    """A date or moment as ISO 8601, as precise as it was given. None if there is none, or it is ambiguous.

    Whether 03/04/2026 is in March or April follows from `day_first`, `language` ("de", "en-US") or `country`.
    """
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, int | float):
        return _from_number(value)
    if not isinstance(value, str) or len(text := value.strip()) > MAX_LENGTH:
        return None
    if number := re.fullmatch(r"(?:/Date\()?([0-9]{8,19}(?:\.[0-9]+)?)(?:[+-]\d{4})?(?:\)/)?", text):
        return _from_number(float(number[1]))
    try:
        if iso := _ISO_TIME.fullmatch(text):
            zone = (iso[3] or "").upper()
            if zone[1:2].isdigit():
                zone = f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
            moment = f"{iso[1]}T{iso[2]}{'Z' if zone in ('UTC', 'GMT', '+00:00', '-00:00') else zone}"
            return moment if datetime.fromisoformat(moment).year in YEARS else None
        if _RFC_822.fullmatch(text):
            return parse_date(parsedate_to_datetime(text))
    except ValueError:
        pass  # the time is broken or the month is not English, but the day may still be readable
    found = _first_date(fold(text), language, country, day_first)
    if found is None or phrases("deadline.other").find(plain_words(text[: found.start])):
        return None  # "Open until filled. Starts 1 May 2027"
    return found.value


def _from_number(number: float) -> str | None:
    if 19_900_101 <= number <= 20_991_231:
        digits = str(int(number))
        return _calendar_date(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    for per_second in (1, 1_000, 1_000_000, 1_000_000_000):
        if 631_152_000 * per_second <= number < 4_102_444_800 * per_second:
            return parse_date(datetime.fromtimestamp(number // per_second, UTC))
    return None


def _calendar_date(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat() if year in YEARS else None
    except ValueError:
        return None


def _is_day_first(mark: str, language: str | None, country: str | None) -> bool | None:
    code, _, variety = (language or "").replace("_", "-").partition("-")
    country = (variety if len(variety) == 2 else country or "").upper()
    if country in _MONTH_FIRST_COUNTRIES:
        return False if code.lower() in ("", "en", "und") else None
    if code.lower() not in ("", "en", "und") or (country and country not in _EITHER_ORDER_COUNTRIES):
        return True
    return True if mark == "." and code.lower() != "en" else None


def _first_date(
    folded: str, language: str | None, country: str | None, day_first: bool | None = None
) -> Found[str] | None:
    dates = []
    for spelling in _SPELLINGS:
        for match in spelling.finditer(folded):
            parts = match.groupdict()
            if "first" in parts:
                day, month = int(parts["first"]), int(parts["second"])
                order = day > 12 if max(day, month) > 12 or day == month else day_first
                if order is None and (order := _is_day_first(parts["mark"], language, country)) is None:
                    continue
                day, month = (day, month) if order else (month, day)
            else:
                day, month = (
                    int(parts["day"]),
                    int(parts.get("month") or phrases("month").get(parts["name"]) or 0),
                )
            year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
            if iso := _calendar_date(year, month, day):
                dates.append(Found(iso, *match.span()))
    return min(dates, key=lambda found: found.start, default=None)


def relative_date(text: str, fetched_at: str | datetime | None) -> str | None:
    """The day that "3 days ago" or "gestern" means. "30+ days ago" and "2 months ago" name no day."""
    if fetched_at is None or len(text) > MAX_LENGTH or re.search(r"\d ?\+|\+ ?\d|>", text):
        return None
    now = datetime.fromisoformat(fetched_at) if isinstance(fetched_at, str) else fetched_at
    words = plain_words(text)
    said = {hit.meaning for hit in phrases("relative").find(words)}
    if "over" in said:
        return None
    units = [hit for hit in phrases("unit").find(words) if hit.meaning in _UNITS]
    if "ago" in said and units:
        unit = units[0]
        if digits := re.search(r"(?<![\d.,])(\d{1,3}) ?$", text[: unit.start]):
            count = int(digits[1])
        elif spelled := phrases("number").last(words[: unit.start]):
            count = int(spelled.meaning)
        else:
            return None
        return (now - count * _UNITS[unit.meaning]).date().isoformat()
    days = [days for meaning, days in _DAYS_AGO.items() if meaning in said]
    return (now - timedelta(days[0])).date().isoformat() if len(days) == 1 else None


def relative_date_in_prose(passage: Passage, fetched_at: str | datetime) -> Found[str] | None:
    """A publication date such as "Posted 3 days ago"."""
    for cue in passage.find("label.posted_at"):
        start, end = passage.sentence(cue.start, cue.end, 30)
        opens_sentence = not passage.words[start : cue.start].strip()
        if opens_sentence and (day := relative_date(passage.text[cue.end : end], fetched_at)):
            return Found(day, cue.start, end)
    return None


def dates_in_prose(passage: Passage, country: str | None) -> Iterator[tuple[str, Found[str]]]:
    """Each date that is said to be the day of publication or of closing, with the field that it fills."""
    for year in islice(_YEAR_IN_PROSE.finditer(passage.folded), MAX_DATES):
        start, end = passage.sentence(*year.span())
        near = max(start, year.start() - 24)
        near = passage.folded.rfind(" ", start, near) + 1 or start
        found = _first_date(passage.folded[near : year.end() + 6], passage.language, country)
        if not found or near + found.end < year.end():
            continue
        date_start, date_end = near + found.start, near + found.end
        cues = passage.find_between("date_cue", start, date_start)
        if cues and _leads_up_to_date(cues[-1].meaning, passage.words[start + cues[-1].end : date_start]):
            if cues[-1].meaning != "other":
                yield cues[-1].meaning, Found(found.value, start + cues[-1].start, date_end)
        elif (by := passage.find_between("deadline.by", start, date_start)) and date_start - start - by[
            -1
        ].end < 14:
            about = {hit.meaning for hit in passage.find_between("deadline", start, end)}
            if about == {"by", "applying"}:
                yield "valid_through", Found(found.value, start, date_end)


def _leads_up_to_date(field: str, between: str) -> bool:
    """A deadline may name its hour first: "The closing date for applications is 5pm on Friday 12 May"."""
    count = len(between.split())
    return count <= 4 or (
        field == "valid_through" and count <= 7 and not phrases("deadline.other").find(between)
    )
