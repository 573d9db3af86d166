"""From scored pairs to roles, without chains.

"A is like B, and B is like C" doesn't make A like C: an ad for "United States" resembles those for Boise
and for Tampa. So pairs are joined from the best down, and two roles only if no ad in one is clearly apart
from an ad in the other.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from jobcache.contract.enrichment import shortlist, speakers_of
from jobcache.enrich.grouping.sketch import Sketch, blocking_keys

type Pair = tuple[int, int]


def candidate_pairs(ads: Sequence[Sketch]) -> Iterator[Pair]:
    """The pairs worth scoring, as positions in `ads`."""
    blocks: dict[int, list[int]] = {}
    for ad in _in_order(ads):
        for other in shortlist(blocks, ad, chain(*blocking_keys(ads[ad]))):
            yield other, ad


def _in_order(ads: Sequence[Sketch]) -> list[int]:
    """Sort like ads together, so that they meet within a block whatever the table's order."""

    def key(position: int) -> tuple[object, ...]:
        ad = ads[position]
        return ad.title, ad.spots, ad.levels, ad.employer, ad.text, ad.day, ad.links

    return sorted(range(len(ads)), key=key)


def cluster(ads: Sequence[Sketch], matches: Iterable[Pair], apart: Callable[[int, int], bool]) -> list[int]:
    """Join these pairs, given the best first. Ads of one role get the same number."""
    parent = list(range(len(ads)))
    variants = [ad.variant for ad in ads]
    speakers: dict[int, list[int]] = {}

    def root(ad: int) -> int:
        while parent[ad] != ad:
            parent[ad] = ad = parent[parent[ad]]
        return ad

    for first, second in matches:
        if (a := root(first)) == (b := root(second)):
            continue
        ours, theirs = speakers.get(a, [a]), speakers.get(b, [b])
        if not any(apart(x, y) for x in ours for y in theirs if variants[x] != variants[y]):
            parent[b] = a
            speakers.pop(b, None)
            speakers[a] = speakers_of({ad: variants[ad] for ad in ours + theirs})
    return [root(ad) for ad in range(len(ads))]
