"""Places, from the way ads write them to a locality, a region and a country.

A text is cut into parts, and each part may name cities, regions and a country at once: "CA" is California
and Canada. The reading that explains most parts within one country wins. When two countries explain the
text equally well, and neither's city is far better known, no country is given.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter

from jobcache.kit.gazetteer import LARGE_CITY, WELL_KNOWN, City, Meanings, Region, look_up
from jobcache.kit.passage import Found, Passage
from jobcache.kit.place_names import names_by_place, postcode_country
from jobcache.kit.terms import remote_mode

__all__ = [
    "City",
    "Place",
    "country_code",
    "geocode",
    "parse_place",
    "parse_places",
    "place_in_prose",
    "region_code",
]

MAX_LENGTH = 300
CLEAR_LEAD = 5  # how many times likelier a city must be than its namesake abroad
FAR_LEAD = 50  # and how many, to stay the likelier in a list of places that are all abroad
TOWN = 5_000
_WRITES_REGION_CODES = ("US", "CA", "AU")  # where "Town, XX" is the custom

_NAME_IN_PROSE = re.compile(r" {1,2}((?:[^\W\da-z][\w'’-]*(?:, | |\b)){1,5})")
_LONG_NAME = re.compile(
    r"(?:[^\W\da-z][\w-]* ){1,2}(?:[a-z]{1,4} ){1,2}[^\W\da-z][\w-]*"
)  # "Frankfurt am Main"


@dataclass(frozen=True, slots=True)
class Place:
    """What a location's text says. The town and the region keep the ad's spelling."""

    locality: str | None = None
    region: str | None = None
    country_code: str | None = None
    remote: str | None = None


@dataclass(frozen=True, slots=True)
class _Reading:
    place: Place
    score: float
    weight: float
    population: int


def country_code(text: object) -> str | None:
    """The ISO code for a field that is known to hold a country: "Deutschland", "DEU", "UK", "Scotland"."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        return None
    meanings = look_up(text)
    return meanings.country or next(
        ("GB" for region in meanings.regions if region.is_land and region.country == "GB"), None
    )


def geocode(locality: str | None, region: str | None = None, country: str | None = None) -> City | None:
    """The city that a name means, or None if it is unknown or could as well be in another country."""
    if not locality or len(locality) > MAX_LENGTH:
        return None
    country = country_code(country)
    cities = [found for found in look_up(locality).cities if country in (None, found[0].country_code)]
    if regions := [
        found for found in look_up((region or "")[:MAX_LENGTH]).regions if country in (None, found[0])
    ]:
        inside = [found for found in cities if _lies_in(found[0], regions)]
        cities = inside if inside or country else cities
    if not cities:
        return None
    city, weight = cities[0]
    if not (country or regions) and _is_also_a_region_abroad(look_up(locality), city):
        return None
    rival = next((weight for other, weight in cities if other.country_code != city.country_code), 0)
    return city if weight >= CLEAR_LEAD * rival else None


def _lies_in(city: City, regions: list[Region]) -> bool:
    return any(region.holds(city) for region in regions)


def _is_also_a_region_abroad(meaning: Meanings, city: City) -> bool:
    """Kent and Victoria are towns, but an ad that says no more may as well mean the county or the state."""
    lands = {region.country for region in meaning.regions if region.is_land or region.country == "GB"}
    return bool(lands) and city.country_code not in lands


def region_code(locality: str | None, region: str | None = None, country: str | None = None) -> str | None:
    """The ISO 3166-2 code of a place's state or province, such as "DE-BY". None if it could be several."""
    named = {
        each.code for each in look_up((region or "")[:MAX_LENGTH]).regions if country in (None, each.country)
    }
    if len(named) == 1 and (country or not locality):
        return named.pop()
    if not (city := geocode(locality, region, country)):
        return None
    if named:
        return city.region if city.region in named else None
    weights = [
        (town.region, weight)
        for town, weight in look_up(locality).cities
        if town.country_code == city.country_code
    ]
    rival = max((weight for code, weight in weights if code != city.region), default=0)
    return city.region or None if weights[0][1] >= CLEAR_LEAD * rival else None


def parse_places(text: object, country: str | None = None) -> list[Place]:
    """Each place of a text that may name several: "Leeds, UK or Cork", "Berlin, Hamburg, München"."""
    if not isinstance(text, str):
        return []
    places = []
    for parts in names_by_place(text[: 4 * MAX_LENGTH]):
        for own in _apart(parts):
            places.append(_resolve(own, country))
    countries = {place.country_code for place in places} - {None}
    if not country and len(countries) == 1 and any(not place.country_code for place in places):
        return parse_places(text, countries.pop())
    return [place for place in dict.fromkeys(places) if place != Place()]


def _apart(parts: list[str]) -> Iterator[list[str]]:
    """Cut a run of names before each city that is not the state of the city before it."""
    own: list[str] = []
    for index, part in enumerate(parts):
        meaning = look_up(part)
        towns = [city for name in own for city, _ in look_up(name).cities[:20] if not look_up(name).country]
        has_state = any(map(attrgetter("is_land"), map(look_up, parts[index + 1 : index + 2])))
        is_city = meaning.is_large_city or (meaning.cities and has_state and len(own) > 1)
        is_theirs = any(region.holds(town) for region in meaning.regions for town in towns)
        follows_city = any(look_up(name).is_large_city for name in own) or len(own) > 1
        if towns and is_city and follows_city and not (is_theirs or meaning.is_code or meaning.country):
            yield own
            own = []
        own.append(part)
    yield own


def parse_place(text: object, country: str | None = None) -> Place:
    """Read a place, or the first of several. `country` settles what the text alone leaves open."""
    return _parse_place(text[:MAX_LENGTH], country) if isinstance(text, str) else Place()


@lru_cache(maxsize=10_000)
def _parse_place(text: str, country: str | None) -> Place:
    several = names_by_place(text)
    country = country or postcode_country(text)
    places = [place for parts in several if (place := _resolve(parts, country)) != Place()]
    first = places[0] if places else Place()
    if not first.locality and len({place.country_code for place in places}) > 3:
        first = Place()  # a list of the countries that one may work from
    others = [place.country_code for place in places[1:] if place.country_code]
    if first.locality and [first.locality] == several[0] and len(set(others)) == 1:  # "Oxford or Charleston"
        cities = look_up(first.locality).cities
        if any(
            city.country_code == others[0] and weight * FAR_LEAD > cities[0][1] for city, weight in cities
        ):
            first = replace(first, country_code=others[0])
    return Place(first.locality, first.region, first.country_code, remote_mode(text))


def _resolve(parts: list[str], hint: str | None) -> Place:
    meanings = [look_up(part) for part in parts]
    countries = {meaning.country for meaning in meanings if meaning.country}
    countries |= {region.country for meaning in meanings for region in meaning.regions}
    countries |= {city.country_code for meaning in meanings for city, _ in meaning.cities}
    readings = [_read_within(country, parts, meanings, hint) for country in sorted(countries)]
    readings = sorted(
        (found for found in readings if found.score), key=lambda found: (-found.score, -found.weight)
    )
    if not readings:
        return Place(parts[0] if hint and not meanings[0] and len(parts) == 1 else None)
    best, *others = readings
    rivals = [other for other in others if other.score == best.score and _is_rival(other, best)]
    is_bare = len(parts) == 1 and best.place.locality and best.place.country_code != hint
    if rivals or (
        is_bare and meanings[0].cities and _is_also_a_region_abroad(meanings[0], meanings[0].cities[0][0])
    ):
        return Place(best.place.locality, best.place.region if best.place.locality else None)
    return best.place


def _is_rival(other: _Reading, best: _Reading) -> bool:
    """A large city, such as either Halifax or Brest, yields only to a much likelier or a famous namesake."""
    is_close = other.population >= LARGE_CITY and best.weight < 10 * WELL_KNOWN
    return other.weight * CLEAR_LEAD * (3 if is_close else 1) >= best.weight


def _read_within(country: str, parts: list[str], meanings: list[Meanings], hint: str | None) -> _Reading:
    """The best reading of the parts, supposing that the place is in this country."""
    named = [index for index, meaning in enumerate(meanings) if meaning.country == country]
    country_at = named[-1] if named else None
    regions = {
        index: inside
        for index, meaning in enumerate(meanings)
        if index != country_at and (inside := [region for region in meaning.regions if region[0] == country])
    }
    city_at, region_at, weight, population = _choose_city(country, meanings, regions, country_at)
    if region_at is None:
        trusts_codes = country_at is not None or country in _WRITES_REGION_CODES or country == hint
        free = [
            index for index in regions if index != city_at and (trusts_codes or not meanings[index].is_code)
        ]
        region_at = free[-1] if free else None
        if city_at is not None and region_at is not None:
            # The city lies elsewhere. Either this is a list of places, or a namesake too small to be known.
            if region_at == city_at + 1 and (
                meanings[region_at].is_code or not meanings[region_at].is_large_city
            ):
                weight = 0
            else:
                region_at = None

    score = 0.0
    if country_at is not None:
        score += 1 if meanings[country_at].is_code else 1.5
    if region_at is not None:
        # Alone, "Georgia" is as likely the state as the country, but "NL" is hardly Newfoundland.
        alone = (1 if meanings[region_at].is_code else 1.5) if country == "US" else 0.9
        score += alone if country_at is None and not weight else 1
    if region_at is not None and any(
        at != region_at and one.code == other.code
        for at, inside in regions.items()
        for one in inside
        for other in regions[region_at]
    ):
        score += 0.5  # a county and its state
    if city_at is not None and weight:
        score += 1 - city_at / 100 * (score == 0)  # in a list of cities, the first counts
    elif city_at is None:
        unused = [index for index in range(len(parts)) if index not in (country_at, region_at)]
        unnamed = (index for index in unused if not meanings[index].country and not meanings[index].regions)
        city_at = next((index for index in unnamed if _may_be_unlisted_town(meanings[index])), None)
    if city_at is None and country_at is not None and _is_city_state(meanings[country_at]):
        city_at = country_at
    if weight and score <= 1 and population < 4 * LARGE_CITY and _is_foreign_state(meanings[-1], country):
        score /= 2  # "Pala, CA" is not the Pala in Chad
    is_hamlet_alone = country_at is None and region_at is None and population < TOWN and country != hint
    locality, region = (None if index is None else parts[index] for index in (city_at, region_at))
    place = Place(locality, region, None if is_hamlet_alone else country)
    return _Reading(place, score + 0.25 * (bool(score) and country == hint), weight, population)


def _choose_city(
    country: str, meanings: list[Meanings], regions: dict[int, list[Region]], country_at: int | None
) -> tuple[int | None, int | None, float, int]:
    """Which part is the city, which part is its region, and the city's weight and population."""
    options = []
    for index, meaning in enumerate(meanings):
        for city, weight in meaning.cities if index != country_at else ():
            if city.country_code != country:
                continue
            region_at = next(
                (at for at, inside in regions.items() if at != index and _lies_in(city, inside)), None
            )
            # "California" and "Holland" are small towns too, but only when a region follows.
            means_more = meaning.is_land
            is_capital = _lies_in(city, regions.get(index, [])) and city.population >= LARGE_CITY
            stands_alone = not meaning.country and (is_capital or city.population >= 4 * LARGE_CITY)
            is_abbreviation = meaning.is_code and (means_more or city.population < 4 * LARGE_CITY)
            if (region_at is not None or not means_more or stands_alone) and not is_abbreviation:
                options.append((region_at is None, index, -weight, region_at, city.population))
    if not options:
        return None, None, 0, 0
    _, city_at, weight, region_at, population = min(options, key=lambda option: option[:3])
    return city_at, region_at, -weight, population


def _is_foreign_state(meaning: Meanings, country: str) -> bool:
    owners = {region.country for region in meaning.regions}
    return meaning.is_code and country not in owners and not owners.isdisjoint(_WRITES_REGION_CODES)


def _may_be_unlisted_town(meaning: Meanings) -> bool:
    return not meaning.is_code and all(city.population < 4 * LARGE_CITY for city, _ in meaning.cities)


def _is_city_state(meaning: Meanings) -> bool:
    return meaning.country in ("SG", "HK", "MC", "MO", "GI") and not meaning.is_code


def place_in_prose(body: Passage, country: str | None) -> Iterator[Found[str]]:
    """Known places that follow words such as "this role is based in"."""
    for cue in body.mentions("place.cue"):
        if name := _NAME_IN_PROSE.match(body.text, cue.end, cue.end + 80):
            text = name[1].rstrip(", ")
            longer = _LONG_NAME.match(body.text, name.start(1), name.start(1) + 60)
            if longer and len(longer[0]) > len(text) and look_up(longer[0]).cities:
                text = longer[0]
            place = parse_place(text, country)
            if place.country_code and (not place.locality or look_up(place.locality).cities):
                yield Found(text, cue.start, name.start(1) + len(text))
