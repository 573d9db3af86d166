"""What two sketches have in common, as the numbers that the model weighs."""

import math
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from jobcache.enrich.grouping.places import Relation
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.enrich.grouping.text import resemblance

SUMMARY_LENGTH = 800  # letters; below this, a description is likely a board's summary of the ad
MAX_DAYS, USUAL_DAYS = 180, 4  # between two ads; the second is assumed where a date is missing
SAME_WORD = 80  # percent alike, as "analist" and "analyst" are


class Signals(NamedTuple):
    """Each runs from 0 to 1."""

    same_employer: float
    same_title: float
    title_extends: float  # one title is the other with more words
    title_overlap: float
    level_added: float  # only one names a seniority or grade
    retitled_on_site: float  # boards reword titles, but two titles on one site are usually two jobs
    place_near: float
    place_vague: float
    place_unclear: float
    text_shared: float  # how much of the shorter text is in the longer
    text_copied: float  # the same, counted from 80% up, where boilerplate rarely reaches
    rewritten_on_site: float  # likewise for two texts on one site
    text_incomparable: float  # one is a summary, or in another language
    days_apart: float


def signals(a: Sketch, b: Sketch, place: Relation) -> Signals:
    same, extends, overlap = _titles(a.title, b.title)
    shorter = min(a.length, b.length)
    translated = bool(a.language and b.language and a.language != b.language)
    shared = text_shared(a, b)
    days = min(abs(a.day - b.day), MAX_DAYS) if a.day and b.day else USUAL_DAYS
    return Signals(
        same_employer=_employers(a.employer, b.employer),
        same_title=same,
        title_extends=extends,
        title_overlap=overlap,
        level_added=bool(a.levels) != bool(b.levels),
        retitled_on_site=a.source == b.source and not (same and a.levels == b.levels),
        place_near=place is Relation.NEAR,
        place_vague=place is Relation.WITHIN,
        place_unclear=place is Relation.UNCLEAR,
        text_shared=shared,
        text_copied=max(0.0, shared - 0.8) / 0.2,
        rewritten_on_site=(a.source == b.source) * (1 - shared),
        text_incomparable=(shorter < SUMMARY_LENGTH or translated) * (1 - shared),
        days_apart=math.log1p(days) / math.log1p(MAX_DAYS),
    )


def levels_differ(a: Sketch, b: Sketch) -> bool:
    """Whether each title names a seniority or grade that the other doesn't."""
    first, second = set(a.levels), set(b.levels)
    return bool(first - second and second - first)


def text_shared(a: Sketch, b: Sketch) -> float:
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
    return 0.5 if a[0] == b[0] or fuzz.ratio(first, second) >= 90 else 0.0


@lru_cache(maxsize=20_000)
def _titles(first: str, second: str) -> tuple[bool, bool, float]:
    a, b = set(first.split()), set(second.split())
    if not a or not b:
        return False, False, 0.0
    if first.replace(" ", "") == second.replace(" ", ""):
        return True, False, 1.0
    only_a, only_b = _unmatched(a - b, b - a), _unmatched(b - a, a - b)
    overlap = 1 - (only_a + only_b) / (len(a) + len(b))
    return not only_a and not only_b, bool(only_a) != bool(only_b), overlap


def _unmatched(these: set[str], others: set[str]) -> int:
    return sum(
        not (word.isalpha() and any(fuzz.ratio(word, other) > SAME_WORD for other in others))
        for word in these
    )
