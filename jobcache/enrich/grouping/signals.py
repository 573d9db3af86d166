"""What two sketches have in common, as the numbers that the model weighs."""

import math
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from jobcache.enrich.grouping.places import Relation
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.enrich.grouping.text import resemblance

SUMMARY_LENGTH = 800  # letters; below this, a description is likely a board's summary of the ad
MAX_DAYS, USUAL_DAYS = 180, 4  # between two ads; the second is assumed where a date is missing
# Many unrelated employers begin with one of these.
_KINDS_OF_BODY = frozenset(
    {"department", "ministry", "university", "city", "county", "state", "national", "gemeente", "stadt"}
)


class Signals(NamedTuple):
    """Each runs from 0 to 1."""

    same_employer: float
    same_title: float
    title_extends: float  # one title is the other with more words
    title_specific: float  # the same title of several words, which two jobs seldom share
    place_vague: float
    place_unclear: float
    text_shared: float  # how much of the shorter text is in the longer
    rewritten_on_site: float  # boards reword ads, but two texts on one site are usually two jobs
    text_incomparable: float  # one is absent or a summary
    two_texts: float  # they can be compared, and share little more than boilerplate would
    days_apart: float


def signals(a: Sketch, b: Sketch, place: Relation) -> Signals:
    """What two ads have in common, given how their places relate."""
    same, extends = _titles(a.title, b.title, f"{a.town} {b.town}")
    shorter = min(a.length, b.length)
    shared = text_shared(a, b)
    # With neither an employer nor a text to go by, a title alone must not join two ads.
    incomparable = bool(a.employer and b.employer) and shorter < SUMMARY_LENGTH
    days = min(abs(a.day - b.day), MAX_DAYS) if a.day and b.day else USUAL_DAYS
    return Signals(
        same_employer=_employers(a.employer, b.employer),
        same_title=same,
        title_extends=extends,
        title_specific=same * min(len(a.title.split()) - 1, 3) / 3,
        place_vague=place is Relation.WITHIN,
        place_unclear=place is Relation.UNCLEAR,
        text_shared=shared,
        rewritten_on_site=(a.source == b.source and shorter > 0) * (1 - shared),
        text_incomparable=incomparable * (1 - shared),
        two_texts=(not incomparable) * min(1.0, max(0.0, 0.8 - shared) / 0.3),
        days_apart=math.log1p(days) / math.log1p(MAX_DAYS),
    )


def levels_differ(a: Sketch, b: Sketch) -> bool:
    """Whether each title names a seniority or grade that the other doesn't."""
    first, second = set(a.levels), set(b.levels)
    return bool(first - second and second - first)


def text_shared(a: Sketch, b: Sketch) -> float:
    """An estimate of how much of the shorter description is in the longer, from 0 to 1."""
    if not (index := resemblance(a.text, b.text)):
        return 0.0
    return min(1.0, index / (1 + index) * (a.length + b.length) / max(1, min(a.length, b.length)))


@lru_cache(maxsize=20_000)
def _employers(first: str, second: str) -> float:
    if not first or not second:
        return 0.5
    a, b = first.split(), second.split()
    if "".join(a) == "".join(b) or set(a) <= set(b) or set(b) <= set(a):
        return 1.0
    return 0.5 if (a[0] == b[0] and a[0] not in _KINDS_OF_BODY) or fuzz.ratio(first, second) >= 90 else 0.0


@lru_cache(maxsize=20_000)
def _titles(first: str, second: str, towns: str) -> tuple[bool, bool]:
    """Whether two titles are the same, and whether one extends the other, leaving out their towns."""
    a, b = (set(title.split()) - set(towns.split()) or set(title.split()) for title in (first, second))
    if not a or not b:
        return False, False
    if first.replace(" ", "") == second.replace(" ", ""):
        return True, False
    a_in_b, b_in_a = _among(a - b, b - a), _among(b - a, a - b)
    return a_in_b and b_in_a, a_in_b != b_in_a


def _among(these: set[str], others: set[str]) -> bool:
    return all(any(_one_word(word, other) for other in others) for word in these)


def _one_word(a: str, b: str) -> bool:
    """True of "analyst" and "analist", but not of "packer" and "picker", or "product" and "production"."""
    return a[:4] == b[:4] and (a + b).isalpha() and Levenshtein.distance(a, b) <= 1
