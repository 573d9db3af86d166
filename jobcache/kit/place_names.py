"""Cutting a location's text into the names that it holds."""

import re
from collections.abc import Iterator

from jobcache.kit.gazetteer import Meanings, look_up
from jobcache.kit.vocabulary import phrases, plain_words

MAX_PLACES = 8
MAX_PARTS = 8

_PLACE_BREAK = re.compile(r"[;|\n•·]| [/&+] ")
_PART_BREAK = re.compile(r"[,()\[\]:>\0]|\s[-–—]+|[-–—]+\s")
_POSTCODE = re.compile(
    r"""\b(?: [A-Z]{1,2}\d[A-Z\d]? (?:[ ]\d[A-Z]{2})?  # United Kingdom
            | [A-Z]\d[A-Z] [ ]? \d[A-Z]\d  # Canada
            | \d{4} [ ]? [A-Z]{2} (?=[ ]\w)  # Netherlands
            | \d{3}[ ]\d\d | \d\d-\d{3} | (?:[A-Z]{1,2}-)? \d{4,6} (?:-\d{3,4})? (?![ ]\w+[ ]\w+,) )\b""",
    re.VERBOSE,
)
_CITY_AND_DISTRICT = re.compile(r"(?:^|,)([^,]{3,30}) [-–] ([^,()]+)$")  # "Praha – Karlín"
_NAME = re.compile(r"(?:['’](?=[st][- ]))?[^\W_](?:.*[^\W_])?\.?")
_WARD = re.compile(r"(?<=[a-z]) \d\d?(?:e|er|[eè]me)(?: arrondissement)?\b", re.IGNORECASE)  # "Paris 11e"


def names_by_place(text: str) -> list[list[str]]:
    """From "Leeds, UK or Cork (hybrid)", [["Leeds", "UK"], ["Cork"]]."""
    return [parts for piece in _several(text) if (parts := _parts(piece))][:MAX_PLACES]


def _several(text: str) -> Iterator[str]:
    for piece in _PLACE_BREAK.split(text):
        start = 0
        for hit in phrases("place.joiner").find(plain_words(piece)):
            part = _PART_BREAK.split(piece[: hit.start])[-1] + _PART_BREAK.split(piece[hit.start :])[0]
            if (
                piece[hit.start : hit.end].islower()
                and piece[hit.start - 1 : hit.start] == " "
                and not look_up(part)
            ):
                yield piece[start : hit.start]
                start = hit.end
        yield piece[start:]


def _parts(text: str) -> list[str]:
    """The names in one place's text, without postcodes, streets and words such as "Remote" or "EMEA"."""
    if "(" in text and look_up(text).cities:
        return [text.strip()]  # "Halle (Saale)"
    parts = []
    if pair := _CITY_AND_DISTRICT.search(text):
        city, district = look_up(pair[1]), look_up(pair[2])
        if city.is_large_city and not city.is_land and not district.is_land and not district.is_code:
            text = text[: pair.end(1)]
    for piece in _PART_BREAK.split(_WARD.sub("", _POSTCODE.sub("\0", text)))[: 3 * MAX_PARTS]:
        noise = phrases("remote+remote_label+place.area+place.filler").find(plain_words(piece))
        if look_up(piece) and not any(len(piece.strip()) == hit.end - hit.start for hit in noise):
            parts.append(_bare(piece))
            continue
        for hit in reversed(noise):
            piece = f"{piece[: hit.start]}\0{piece[hit.end :]}"
        for rest in piece.split("\0"):
            parts += _names(rest)
    return parts[:MAX_PARTS]


def _bare(text: str) -> str:
    """Without the icons and marks around it. "D.C." keeps its stop, and "'s-Gravenhage" its quote."""
    name = _NAME.search(text)
    return "" if name is None else name[0].removesuffix(".") if name[0].count(".") == 1 else name[0]


def _lies_within(town: Meanings, region: Meanings) -> bool:
    return any((city.country_code, city.region) in region.regions for city, _ in town.cities)


def _names(text: str) -> list[str]:
    """Take apart "USA.VA.Reston", "Austin TX" or "Paris 9ème". An unknown name stays whole."""
    words = _bare(text).split()
    while words and words[0].islower() and phrases("place.lead").get(plain_words(words[0])):
        words.pop(0)
    text = " ".join(words)
    if not any(map(str.isalpha, text)) or len(words) > 8:
        return []
    if look_up(text):
        return [text]
    cuts = [cut.start() for cut in re.finditer(r"[-./_ ]", text)][:MAX_PARTS]
    for cut in reversed(cuts):
        head, tail = text[:cut], text[cut + 1 :]
        first, last = look_up(head), look_up(tail)
        if text[cut] != " " and (first.country or (first.is_code and first.regions)) and head[:1].isupper():
            return [head, *_names(tail)]
        if text[cut] == "-" and first.is_land and _lies_within(last, first):
            return [head, tail]  # "Oklahoma-Tulsa"
        if first and (text[cut] == "/" or tail[:1].isdigit()) and not first.is_code:
            return [head]
        if first and last.is_land and (tail.isupper() or not last.is_code):
            return [head, tail]
        if first.is_code and head.isupper() and first.country and last.cities:
            return [head, tail]
        is_district = text[cut] == "-" or phrases("place.district").get(plain_words(tail))
        if is_district and first.is_large_city:
            return [head]  # a district: "Berlin-Mitte"
    is_name = (
        len(words) <= 4 and not (text[0].islower() or words[-1].islower()) and not any(map(str.isdigit, text))
    )
    return [text] if is_name else []
