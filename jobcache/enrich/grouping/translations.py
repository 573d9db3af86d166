"""Translations share no words, so they are found by multilingual embeddings."""

from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from jobcache.contract.enrichment import MAX_TRANSLATIONS, VECTOR_FORMAT
from jobcache.enrich.encoder import Vector
from jobcache.enrich.grouping.clusters import Pair
from jobcache.enrich.grouping.model import Scorer
from jobcache.enrich.grouping.sketch import Sketch

MIN_COSINE = 0.85
MAX_DAYS_APART = 30


def unpack_vector(text: str) -> Vector:
    """A stored vector, from the base64 that a task carries it in."""
    return np.frombuffer(b64decode(text), VECTOR_FORMAT).astype(np.float32)


def may_be_translation(scorer: Scorer, a: Sketch, b: Sketch) -> bool:
    """Whether two ads are close enough, in all but their words, to be one ad in two languages."""
    return bool(
        a.language_differs(b)
        and a.employer and a.site == b.site
        and a.levels == b.levels
        and (not a.day or not b.day or abs(a.day - b.day) <= MAX_DAYS_APART)
        and not isinstance(scorer.compare(a, b), str)
    )  # fmt: skip


def closest_translation[Key](
    scorer: Scorer, ad: Sketch, vector: Vector, candidates: Mapping[Key, tuple[Sketch, Vector]]
) -> list[Key]:
    """In each other language, the candidate whose meaning is nearest to this ad's, if near enough."""
    best: dict[str, tuple[float, Key]] = {}
    for key, (other, its_vector) in candidates.items():
        cosine = round(float(vector @ its_vector), 4)
        to_beat = best[other.language][0] if other.language in best else MIN_COSINE
        if cosine > to_beat and may_be_translation(scorer, ad, other):
            best[other.language] = cosine, key
    return [key for _, key in sorted(best.values(), key=lambda found: -found[0])]


def translated_pairs(scorer: Scorer, ads: Sequence[Sketch], embed: Callable[[int], Vector]) -> list[Pair]:
    """Ads that are each other's closest translation. Only an ad that may have one is embedded."""
    embed = cache(embed)
    sites: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(range(len(ads)), key=lambda row: -ads[row].day):
        sites[ads[row].site][ads[row].language].append(row)
    chosen = set()
    for row, ad in enumerate(ads):
        foreign = (
            rows[:MAX_TRANSLATIONS] for language, rows in sites[ad.site].items() if language != ad.language
        )
        likely = [other for rows in foreign for other in rows if may_be_translation(scorer, ad, ads[other])]
        if candidates := {other: (ads[other], embed(other)) for other in likely}:
            chosen |= {(row, other) for other in closest_translation(scorer, ad, embed(row), candidates)}
    return sorted((a, b) for a, b in chosen if a < b and (b, a) in chosen)
