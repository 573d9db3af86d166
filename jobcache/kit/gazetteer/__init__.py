"""Names of countries, regions and cities. Cities are from GeoNames (geonames.org), under CC BY 4.0.

`names.tsv.gz` is written by `build.py`. Its sorted lines are searched in place, so it loads quickly:

    key  country  code
    key  region   country  ISO 3166-2 code of its top level  whether addresses name it
    key  city     id  name  country  region  latitude  longitude  population  fame
    key  alias    the key of a city  its id
    key  short    the same, for "Newcastle" and "Frankfurt"
"""

import gzip
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from jobcache.kit.vocabulary import fold

_SHORT_FORMS = {"saint": "st", "sankt": "st", "sint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
LARGE_CITY = 70_000
WELL_KNOWN = 3_000_000  # the weight of a city such as Leeds
ALIAS_WEIGHT = 0.2  # a city's own name counts for more than one of its many others


@dataclass(frozen=True, slots=True)
class City:
    """A town in the gazetteer."""

    id: int
    name: str
    country_code: str
    region: str  # ISO 3166-2, or blank where it is not known
    latitude: float
    longitude: float
    population: int


class Region(NamedTuple):
    """A state or province. A county has the code of the state that it lies in."""

    country: str
    code: str  # ISO 3166-2
    is_land: bool  # whether addresses name it, as they do a state

    def holds(self, city: City) -> bool:
        """Whether a city lies in it, as far as the gazetteer knows."""
        return city.country_code == self.country and city.region in ("", self.code)


@dataclass(frozen=True, slots=True)
class Meanings:
    """All that one name can stand for."""

    country: str | None
    regions: tuple[Region, ...]
    cities: tuple[tuple[City, float], ...]  # each with its weight, the likeliest first
    is_code: bool

    @property
    def is_land(self) -> bool:
        """A country, or a state that addresses name."""
        return bool(self.country) or any(region.is_land for region in self.regions)

    @property
    def is_large_city(self) -> bool:
        return bool(self.cities) and self.cities[0][0].population >= LARGE_CITY

    def __bool__(self) -> bool:
        return bool(self.country or self.regions or self.cities)


def key_of(name: str) -> str:
    """The spelling under which a name is filed."""
    name = unicodedata.normalize("NFC", name)  # macOS may write "ü" as two characters
    words = re.findall(r"[^\W_]+", fold(name).replace("ß", "ss").replace(".", " ").replace("'", ""))
    if all(len(word) == 1 for word in words):  # "U.S.A."
        return "".join(words)
    return " ".join(_SHORT_FORMS.get(word, word) for word in words)


@cache
def _table() -> bytes:
    return gzip.decompress(files(__name__).joinpath("names.tsv.gz").read_bytes())


def _rows(key: str) -> list[list[str]]:
    table, prefix = _table(), f"{key}\t".encode()
    low, high = 0, len(table)
    while low < high:
        start = table.rfind(b"\n", 0, (low + high) // 2) + 1
        if table[start : start + len(prefix)] < prefix:
            low = table.index(b"\n", start) + 1
        else:
            high = start
    rows = []
    while table.startswith(prefix, low):
        end = table.index(b"\n", low)
        rows.append(table[low + len(prefix) : end].decode().split("\t"))
        low = end + 1
    return rows


def _city(row: list[str], share: float) -> tuple[City, float]:
    _, geoname_id, name, country, region, latitude, longitude, population, fame = row
    city = City(int(geoname_id), name, country, region, float(latitude), float(longitude), int(population))
    return city, share * (city.population + 1) * int(fame)


def _means_the_city(key: str, country: str, city: City, weight: float) -> bool:
    """Whether a well-known city bears what is only a second name of another country: Granada, Salvador."""
    if city.country_code == country or weight < WELL_KNOWN or len(key) <= 3 or key_of(city.name) != key:
        return False
    import pycountry

    known = pycountry.countries.get(alpha_2=country)
    return known is not None and key != key_of(getattr(known, "common_name", known.name))


@lru_cache(maxsize=20_000)
def look_up(name: str) -> Meanings:
    """The countries, regions and cities that have this name."""
    key = key_of(name)
    country, regions, cities = None, [], []
    for row in _rows(key):
        match row[0]:
            case "country":
                country = row[1]
            case "region":
                regions.append(Region(row[1], row[2], row[3] == "1"))
            case "city":
                cities.append(_city(row, 1))
            case kind:
                share = ALIAS_WEIGHT if kind == "alias" else 1
                cities += [_city(own, share) for own in _rows(row[1]) if own[:2] == ["city", row[2]]]
    cities.sort(key=lambda weighted: -weighted[1])
    if country and cities and _means_the_city(key, country, *cities[0]):
        country, regions = None, [region for region in regions if region.country != country]
    is_code = key.isascii() and (len(key) <= 2 or (len(key) == 3 and name.isupper()))
    return Meanings(country, tuple(regions), tuple(cities), is_code)
