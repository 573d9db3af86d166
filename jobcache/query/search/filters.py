"""Search filters, as tests on the snapshot's columns."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from datetime import time, timedelta
from typing import Any

import polars as pl

from jobcache.common.pay import PERIODS_A_YEAR
from jobcache.contract import FIELDS, BadInput
from jobcache.query.frames import STATUSES, columns_for, frame_of_states, parse_when
from jobcache.store.ads import LONG_FIELDS

DEFAULT_KM = 50

_EARTH_RADIUS_KM = 6371.0
_COORDINATES = re.compile(r"[( ]*(-?[\d.]+) *, *(-?[\d.]+)[) ]*")
_COLUMNS = [name for name in columns_for(None) if name not in LONG_FIELDS]
_NAMES = [*_COLUMNS, "min_salary", "posted_after", "first_seen_after", "near", "within_km"]


def tests_of(filters: Mapping[str, Any]) -> list[pl.Expr]:
    """An expression for each filter, true of the ads that pass it. A filter of None is no filter."""
    for name in filters.keys() - _NAMES:
        close = difflib.get_close_matches(name, _NAMES, 1)
        hint = f"Did you mean `{close[0]}`?" if close else f"They are: {', '.join(_NAMES)}."
        raise BadInput(f"`{name[:50]}` is not a search filter. {hint}")
    given = {name: wanted for name, wanted in filters.items() if wanted is not None}
    if "within_km" in given and "near" not in given:
        raise BadInput('The search filter `within_km` needs a place, such as near="Berlin".')
    tests = []
    for name, wanted in given.items():
        try:
            if name == "near":
                tests.append(
                    _km_from(*_point(wanted)) <= _amount(given.get("within_km", DEFAULT_KM), "within_km")
                )
            elif name != "within_km":
                tests.append(_test(name, wanted))
        except BadInput:
            raise
        except ValueError, TypeError, pl.exceptions.PolarsError:
            raise BadInput(f"The search filter `{name}` can't take the value {wanted!r:.80}.") from None
    return tests


def _test(name: str, wanted: Any) -> pl.Expr:
    if name == "min_salary":
        periods = pl.col("salary_period").replace_strict(PERIODS_A_YEAR, default=None)
        return pl.coalesce("salary_max", "salary_min") * periods >= _amount(wanted, name)
    if name == "posted_after":
        return pl.col("posted_at") >= parse_when(wanted, name, time.min).date()
    if name == "first_seen_after":  # of the role, so that a repost of an old job is not new
        start = parse_when(wanted, name, time.min)
        if start != parse_when(wanted, name, time.max):  # a date includes its midnight
            start -= timedelta(microseconds=1)
        return pl.col("first_seen").min().over("role_id") > start
    values = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    kind = _type_of(name)
    if kind.is_temporal():
        moments = [parse_when(value, name, time.min) for value in values]
        return pl.col(name).is_in(pl.Series(moments).cast(kind).implode())
    if kind.is_numeric() or kind == pl.Boolean:
        return pl.col(name).is_in(pl.Series(values).cast(kind).implode())
    texts = [_text(name, value) for value in values]
    if isinstance(kind, pl.List):
        return pl.col(name).list.eval(pl.element().str.to_lowercase().is_in(texts)).list.any()
    return (pl.col(name) if name == "status" else pl.col(name).str.to_lowercase()).is_in(texts)


def _type_of(name: str) -> pl.DataType:
    return {"status": pl.String(), "days_open": pl.Float64(), **frame_of_states(()).schema}[name]


def _amount(value: Any, name: str) -> float:
    try:
        if (amount := float(value)) >= 0:
            return amount
    except TypeError, ValueError:
        pass
    raise BadInput(f"The search filter `{name}` takes a number from 0 up, not {value!r:.80}.")


def _text(name: str, value: object) -> str:
    """A value that no ad could have is refused: finding nothing would look like an answer."""
    text = str(value).strip().lower()
    if name == "country_code":
        from jobcache.kit.place import country_code

        if not (code := country_code(text.upper()) or (len(text) == 2 and text)):
            raise BadInput(f"The search filter `country_code` names no country: {value!r:.80}.")
        return code.lower()
    if (choices := _choices(name)) and text not in choices:
        raise BadInput(f"The search filter `{name}` takes {', '.join(choices)}, not {value!r:.80}.")
    return text


def _choices(name: str) -> tuple[str, ...]:
    if name == "seniority":
        from jobcache.enrich.words import SENIORITIES

        return tuple(SENIORITIES)
    return STATUSES if name == "status" else FIELDS[name].choices if name in FIELDS else ()


def _point(place: Any) -> tuple[float, float]:
    """The latitude and longitude of a town's name, or of a pair of numbers, which may be text."""
    if isinstance(place, str) and (pair := _COORDINATES.fullmatch(place)):
        place = pair.groups()
    if not isinstance(place, str):
        latitude, longitude = map(float, place)
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise ValueError
        return latitude, longitude
    from jobcache.kit.place import geocode, parse_place

    read = parse_place(place)
    if not (city := geocode(read.locality or place, read.region, read.country_code)):
        raise BadInput(
            f"The search filter `near` knows no town {place!r:.80}, or knows several. "
            'Add its country, as in "Cambridge, UK", or give its latitude and longitude.'
        )
    return city.latitude, city.longitude


def _km_from(latitude: float, longitude: float) -> pl.Expr:
    """Each ad's distance from a point along the Earth's surface, by the haversine formula."""
    north, east = (pl.col("latitude") - latitude).radians(), (pl.col("longitude") - longitude).radians()
    widths = pl.col("latitude").radians().cos() * math.cos(math.radians(latitude))
    half_chord = ((north / 2).sin() ** 2 + widths * (east / 2).sin() ** 2).sqrt()
    return 2 * _EARTH_RADIUS_KM * half_chord.clip(upper_bound=1).arcsin()
