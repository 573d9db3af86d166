"""Merging two people's changes to one text, for callers that hold no Y.Doc of their own."""

from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein


class Splice(NamedTuple):
    """A stretch of the old text, and what replaces it."""

    start: int
    stop: int
    text: str


def merged(base: str, theirs: str, ours: str) -> str:
    r"""Both changes. Where they overlap, what each one typed is kept, and what both did is done once.

    >>> merged("Ann\nBob\nCem", "Ann?\nBob\nCem?", "Ann\nBob!\nCem")
    'Ann?\nBob!\nCem?'
    """
    if theirs in (base, ours):
        return ours
    splices = dict.fromkeys([*_splices(base, theirs), *_splices(base, ours)])
    parts, done = [], 0
    for start, stop, text in sorted(splices, key=lambda splice: splice[:2]):
        parts += [base[done:start], text]
        done = max(done, stop)
    return "".join(parts) + base[done:]


def difference(old: str, new: str) -> Splice:
    """The shortest single splice that makes `new` of `old`."""
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    return Splice(start, len(old) - end, new[start : len(new) - end])


def _splices(old: str, new: str) -> list[Splice]:
    """One for each run of changed lines. Any finer, and two rewrites of a sentence would interleave."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, before))]
    blocks = Levenshtein.editops(before, after).as_matching_blocks()
    kept = [(0, 0, 0), *((block.a, block.b, block.size) for block in blocks)]
    splices = []
    for (old_at, new_at, size), (old_next, new_next, _) in pairwise(kept):
        start, stop = offsets[old_at + size], offsets[old_next]
        if (text := "".join(after[new_at + size : new_next])) != old[start:stop]:
            inner = difference(old[start:stop], text)
            splices.append(Splice(start + inner.start, start + inner.stop, inner.text))
    return splices


def _shared_length(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda i: one[: i + 1] != other[: i + 1])
