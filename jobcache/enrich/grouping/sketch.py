"""A sketch: the little that grouping needs to know of an ad, and the keys under which it meets others."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from hashlib import blake2b
from typing import Annotated, Any, Self

import msgspec

from jobcache.contract import ids
from jobcache.enrich.grouping.places import Spot, locate
from jobcache.enrich.grouping.text import BINS, fingerprint
from jobcache.enrich.words import LEVELS, bare_title, words

LINK_FIELDS = ("url", "resolved_url", "canonical_url")
NO_LEVEL = ""  # among a title's levels, so that "Cook" and "Senior Cook" differ

_NO_EMPLOYER = frozenset({"unknown", "confidential", "undisclosed", "anonymous", "n a", "nan", "none"})
_NAME_FILLER = frozenset(
    {"the", "of", "and", "for", "in", "de", "van", "group", "groep", "gruppe", "company"}
)
_TITLE_FILLER = frozenset({
    "a", "an", "and", "at", "de", "der", "en", "et", "for", "fur", "in", "of", "the", "und", "voor",
    "remote", "hybrid", "onsite", "fulltime", "vollzeit", "level",
})  # fmt: skip
_RANKS = {"associate": "associate", "assistant": "assistant", "asst": "assistant", "deputy": "deputy"}
_OPTIONAL_LEVEL = re.compile(
    r"\((?:senior|sr|junior|jr|lead)\.?\) ?\w", re.IGNORECASE
)  # "(Senior) Consultant"
_ABBREVIATIONS = {
    "bi": "business intelligence",
    "coord": "coordinator", "dev": "developer", "engr": "engineer", "hr": "human resources",
    "lab": "laboratory", "mgr": "manager", "ml": "machine learning", "ops": "operations",
    "qa": "quality assurance", "rep": "representative", "rn": "registered nurse",
}  # fmt: skip
_GRADES = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5"}


class Sketch(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What grouping knows of one ad."""

    employer: str  # blank where the ad doesn't say
    title: str  # its words, less seniority, the ad's own place and employer, and noise such as "m/f/d"
    levels: tuple[str, ...]
    spots: tuple[Spot, ...]
    text: Annotated[bytes, msgspec.Meta(max_length=BINS)]
    length: int  # distinct runs of letters in the description
    day: int  # 0 where the ad has no date
    language: str
    source: str
    requisition: str
    links: tuple[int, ...]

    def language_differs(self, other: Sketch) -> bool:
        return bool(self.language and other.language and self.language != other.language)

    def packed(self) -> str:
        """The sketch as text. The broker hands it to whoever scores the ad, without reading it."""
        return b64encode(msgspec.msgpack.encode(self)).decode()

    @classmethod
    def unpack(cls, text: str) -> Self:
        return msgspec.msgpack.decode(b64decode(text), type=cls)

    @property
    def town(self) -> str:
        return self.spots[0].town if self.spots else ""

    @property
    def site(self) -> int:
        """Equal among one employer's ads in one town, which is where translations are looked for."""
        return key_of(self.employer, self.town)

    @property
    def variant(self) -> int:
        """Equal among ads that are so alike that one can speak for the others."""
        places = [spot[:3] for spot in self.spots]
        return key_of(self.employer, self.title, self.levels, places, self.source, self.requisition)


def sketch(ad: Mapping[str, Any]) -> Sketch:
    """Sketch an ad, given its fields' values. Any may be missing."""
    place = ad.get("location") or ", ".join(filter(None, (ad.get("locality"), ad.get("region"))))
    spots = locate(place, ad.get("country_code"))
    employer = _employer(ad.get("organization") or "")
    title, levels = _title(ad.get("title") or "", employer)
    own_place = {word for spot in spots for word in spot.town.split()}
    text, length = fingerprint(ad.get("description") or "")
    posted, requisition = ad.get("posted_at"), "".join(words(ad.get("source_ref") or ""))
    return Sketch(
        employer=employer,
        title=" ".join([word for word in title if word not in own_place] or title),
        levels=levels,
        spots=spots,
        text=text,
        length=length,
        day=date.fromisoformat(str(posted)[:10]).toordinal() if posted else 0,
        language="".join(words(ad.get("language") or "")[:1]),  # "en-GB" is English
        source="".join(words(ad.get("source") or "")),
        # Without a digit it is a placeholder, such as "TBD".
        requisition=requisition if re.search("[1-9]", requisition) else "",
        links=tuple(key_of(url) for url in dict.fromkeys(map(ad.get, LINK_FIELDS)) if url),
    )


def blocking_keys(ad: Sketch) -> tuple[list[int], list[int]]:
    """Only ads that share a key are compared. Each key lets one or two things differ between them.

    The second list holds the loose keys, which let the title differ.
    """
    employer = ad.employer[:4].partition(" ")[0]
    title = sorted(ad.title.split())
    keys = [key_of(employer, title), key_of(employer, title, ad.town, 0), *ad.links]
    loose = [key_of(employer, ad.title.split()[:1], ad.town)]
    if ad.requisition:
        keys.append(key_of(employer, ad.requisition))
    if ad.day:
        keys.append(key_of(title, ad.town, ad.day))
    if ad.text:
        keys += [key_of(title, at, ad.text[at]) for at in (0, 1, 2)]  # another name for the employer
        bands = ((at, ad.text[at : at + 6]) for at in (6, 12, 18))
        loose += [key_of(at, band) for at, band in bands if any(band)]
    return keys, loose


def key_of(*parts: object) -> int:
    """48 bits, which fit a JSON number."""
    return int.from_bytes(blake2b(msgspec.json.encode(parts), digest_size=6).digest())


@lru_cache(maxsize=20_000)
def _employer(name: str) -> str:
    key = ids.org_key(name)
    if key in _NO_EMPLOYER:
        return ""
    return " ".join(word for word in key.split() if word not in _NAME_FILLER) or key


@lru_cache(maxsize=20_000)
def _title(title: str, employer: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A title's own words, and the seniorities and grades that it names."""
    kept, levels = [], set()
    for word in f" {' '.join(words(bare_title(title)))} ".replace(f" {employer} ", " ").split():
        if (
            level := LEVELS.get(word)
            or _RANKS.get(word)
            or _GRADES.get(word)
            or (word in _GRADES.values() and word)
        ):
            levels.add(level)
        elif word not in _TITLE_FILLER:
            kept += _ABBREVIATIONS.get(word, word).split()
    if not levels or _OPTIONAL_LEVEL.search(title):
        levels.add(NO_LEVEL)
    return tuple(dict.fromkeys(kept or words(title))), tuple(sorted(levels))
