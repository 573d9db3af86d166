"""Where an ad's job is, and how two such places relate."""

import math
import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from jobcache.enrich.words import words
from jobcache.kit.gazetteer import LARGE_CITY, look_up
from jobcache.kit.place import City, geocode, parse_place

MAX_SPOTS = 12
NEIGHBOUR_KM = 10
SUBURB_KM = 30
SUBURB_SHARE = 1 / 3  # A large neighbour with over this share of a city's people is no suburb.

_BETWEEN_PLACES = re.compile(r"[;|•\n]| or | / ")


class Spot(NamedTuple):
    """One place. What is not known is blank."""

    country: str
    region: str
    town: str
    latitude: float = 0
    longitude: float = 0
    population: int = 0  # 0 where the gazetteer doesn't have the town


class Relation(IntEnum):
    """How two places lie to each other, from the closest to the farthest."""

    SAME = 0
    NEAR = 1  # a city and its suburb
    WITHIN = 2  # one names only the region or country of the other, or no place
    UNCLEAR = 3  # one is not in the gazetteer, and may be another name for the other
    APART = 4


@lru_cache(maxsize=20_000)
def locate(location: str, country: str | None = None) -> tuple[Spot, ...]:
    """The places that a location names."""
    parts = _BETWEEN_PLACES.split(location)[:MAX_SPOTS]
    # An ad's country is that of its first place.
    spots = [_spot(part, None if index else country) for index, part in enumerate(parts)]
    # "Chicago; Remote, US" must not lie around every other town of the country.
    with_towns = {spot.country for spot in spots if spot.town}
    return tuple(dict.fromkeys(s for s in spots if s.town or (s.country and s.country not in with_towns)))


def _spot(text: str, country: str | None) -> Spot:
    place = parse_place(text, country)
    country = place.country_code or country
    if city := _city(place.locality or "", place.region, country):
        town = " ".join(words(city.name))
        return Spot(city.country_code, city.region, town, city.latitude, city.longitude, city.population or 1)
    codes = (each.code for each in look_up(place.region or "").regions if each.country == country)
    return Spot(country or "", next(codes, ""), " ".join(words(place.locality or "")))


def _city(name: str, region: str | None, country: str | None) -> City | None:
    """The town of this name, or the large city that it is a district of, as "Amsterdam Zuid" is."""
    if city := geocode(name, region, country):
        return city
    city = geocode(name.partition(" ")[0], region, country)
    return city if city and city.population >= LARGE_CITY else None


def relate(first: tuple[Spot, ...], second: tuple[Spot, ...]) -> Relation:
    """The closest relation between any of one ad's places and any of the other's."""
    if first == second:
        return Relation.SAME
    return min((_relate(a, b) for a in first for b in second), default=Relation.WITHIN)


def _relate(a: Spot, b: Spot) -> Relation:
    if a == b:
        return Relation.SAME
    one_name = f" {a.town} " in f" {b.town} " or f" {b.town} " in f" {a.town} "
    if a.population and b.population:
        km = _distance(a, b)
        if one_name and km <= NEIGHBOUR_KM:
            return Relation.SAME
        smaller, larger = sorted((a.population, b.population))
        suburb = smaller < max(LARGE_CITY, SUBURB_SHARE * larger)
        return Relation.NEAR if km <= (SUBURB_KM if suburb else NEIGHBOUR_KM) else Relation.APART
    if _differ(a.country, b.country) or _differ(a.region, b.region):
        return Relation.APART
    if not a.town or not b.town:
        return Relation.WITHIN
    if one_name:
        return Relation.SAME
    return Relation.UNCLEAR if a.population or b.population else Relation.APART


def _differ(first: str, second: str) -> bool:
    return bool(first and second and first != second)


def _distance(a: Spot, b: Spot) -> float:
    """Kilometres on a flat map, which is exact enough between neighbours."""
    east = (a.longitude - b.longitude) * math.cos(math.radians(a.latitude))
    return 111.2 * math.hypot(a.latitude - b.latitude, east)
