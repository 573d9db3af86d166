"""Cutting a location's text into the names that it holds."""

import re
from collections.abc import Iterator

from jobcache.kit.gazetteer import WELL_KNOWN, Meanings, look_up
from jobcache.kit.vocabulary import phrases, plain_words

MAX_PLACES = 20
MAX_PARTS = 12

_PLACE_BREAK = re.compile(r"[;|\n•·]| [/&+] ")
_PART_BREAK = re.compile(r"[,()\[\]:>\0]|\s[-–—]+|[-–—]+\s")
_POSTCODE = re.compile(
    r"""\b(?: [A-Z]{1,2}\d[A-Z\d]? (?:[ ]\d[A-Z]{2})?  # United Kingdom
            | [A-Z]\d[A-Z] [ ]? \d[A-Z]\d  # Canada
            | \d{4} [ ]? [A-Z]{2} (?=[ ]\w)  # Netherlands
            | \d{3}[ ]\d\d | \d\d-\d{3} | (?:[A-Z]{1,2}-)? \d{4,6} (?:-\d{3,4})? (?![ ]\w+[ ]\w+,) )\b""",
    re.VERBOSE,
)
_LETTERED_POSTCODE = re.compile(
    r"\b(?:(?P<GB>[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})|(?P<CA>[A-Z]\d[A-Z] ?\d[A-Z]\d))\b"
)
_CITY_AND_DISTRICT = re.compile(r"(?:^|,)([^,]{3,30}) [-–] ([^,()]+)$")  # "Praha – Karlín"
_NAME = re.compile(r"(?:['’](?=[st][- ]))?[^\W_](?:.*[^\W_])?\.?")
_STREET_ENDING = re.compile(
    r"\w{3}(?:stra(?:ss|ß)e|str|weg|allee|gasse|platz|straat|laan|gatan|vagen|vej|gata)\b"
)
# East Asian addresses run from the province down, and a character ends each name: "大阪府大阪市北区".
_EAST_ASIAN_NAME = re.compile("[\u4e00-\u9fff]{2,5}?[都道府県省市]|[\uac00-\ud7af]{2,}")
_WARD = re.compile(r"(?<=[a-z]) \d\d?(?:e|er|[eè]me)(?: arrondissement)?\b", re.IGNORECASE)  # "Paris 11e"


def postcode_country(text: str) -> str | None:
    """The country of a whole British or Canadian postcode, as no others look like them."""
    found = _LETTERED_POSTCODE.search(text)
    return found and found.lastgroup


def names_by_place(text: str) -> list[list[str]]:
    """Split a text into places and their parts: "Leeds, UK or Cork" gives [["Leeds", "UK"], ["Cork"]]."""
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
    """Strip the icons and marks around a name. "D.C." keeps its stop, and "'s-Gravenhage" its quote."""
    name = _NAME.search(text)
    return "" if name is None else name[0].removesuffix(".") if name[0].count(".") == 1 else name[0]


def _lies_within(town: Meanings, region: Meanings) -> bool:
    return any(each.holds(city) for each in region.regions for city, _ in town.cities)


def _is_street(text: str) -> bool:
    """A word for a street opens or ends the name: "Rue de Lille", "Mill Lane 4", but not "East St. Paul"."""
    plain = plain_words(text).strip()
    hits = phrases("place.street").find(plain) if " " in plain else []
    at_edge = any(hit.end == len(plain) or (hit.start == 0 and hit.end > 2) for hit in hits)
    return at_edge or bool(_STREET_ENDING.search(plain))


def _known_ending(words: list[str]) -> list[str]:
    """The names that end a run of words: "12 Elm Road Tulsa Oklahoma", "Downtown Chicago"."""
    names: list[str] = []
    while words:
        tails = (" ".join(words[at:]) for at in range(max(0, len(words) - 5), len(words)))
        name = next((tail for tail in tails if not tail[0].islower() and look_up(tail)), "")
        meaning = look_up(name)
        if not name or (meaning.is_code and not name.isupper()):
            break
        if names and not (look_up(names[0]).country or _lies_within(meaning, look_up(names[0]))):
            break
        names.insert(0, name)
        words = words[: -len(name.split())]
    if not names or not words:
        return names
    first, before = look_up(names[0]), " ".join(words)
    if phrases("place.prefix").get(plain_words(words[-1])) or phrases("place.street").get(
        plain_words(words[0])
    ):
        return []  # "Little London" is a village of its own, and "Rue de Lille" a street
    # "North London" is London, but "East St. Paul" is a town of its own.
    least = 10 * WELL_KNOWN if phrases("place.district").get(plain_words(words[-1])) else WELL_KNOWN
    return names if first.cities and (first.cities[0][1] >= least or _is_street(before)) else []


def _names(text: str) -> list[str]:
    """Take apart "USA.VA.Reston", "Austin TX" or "Paris 9ème". An unknown name stays whole."""
    words = _bare(text).split()
    while words and words[0].islower() and phrases("place.lead").get(plain_words(words[0])):
        words.pop(0)
    text = " ".join(words)
    if not any(map(str.isalpha, text)) or len(words) > 14:
        return []
    if look_up(text):
        return [text]
    if east_asian := _EAST_ASIAN_NAME.findall(text):
        return [name for name in east_asian if look_up(name).cities][:1]
    cuts = [cut.start() for cut in re.finditer(r"[-./_ ]", text)][:MAX_PARTS]
    for cut in reversed(cuts):
        head, tail = text[:cut], text[cut + 1 :]
        first, last = look_up(head), look_up(tail)
        if text[cut] != " " and (first.country or (first.is_code and first.regions)) and head[:1].isupper():
            return [head, *_names(tail)]
        if text[cut] == "-" and first.is_land and _lies_within(last, first):
            return [head, tail]  # "Oklahoma-Tulsa"
        is_ward = tail[:1].isdigit() and first.is_large_city  # "Dublin 2", unlike the street "Lenina 5"
        if first and (text[cut] == "/" or is_ward) and not first.is_code:
            return [head]
        is_its_land = last.country or last.is_code or first.country or _lies_within(first, last)
        if first and last.is_land and is_its_land and (tail.isupper() or not last.is_code):
            return [head, tail]
        if first.is_code and head.isupper() and first.country and last.cities:
            return [head, tail]
        is_district = text[cut] == "-" or phrases("place.district").get(plain_words(tail))
        if is_district and first.is_large_city:
            return [head]  # a district: "Berlin-Mitte"
    if known := _known_ending(words):
        return known
    is_name = (
        not _is_street(text)
        and len(words) <= 4
        and not (text[0].islower() or words[-1].islower())
        and not any(map(str.isdigit, text))
    )
    return [text] if is_name else []
