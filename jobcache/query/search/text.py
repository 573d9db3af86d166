"""The full-text index: BM25 over segments, so that a changed store costs only its changed ads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

type Hashes = NDArray[np.uint64]
type Scores = NDArray[np.float32]
type Spell = Callable[[pl.DataFrame], pl.DataFrame]

# How many times a word counts in each column.
WEIGHTS = {"title": 8, "about": 4, "description": 1}
SEGMENT_ADS = 5_000
MAX_SMALL_SEGMENTS = 8
THREADS = min(4, os.process_cpu_count() or 1)  # each needs about 200 MB while it indexes
SATURATION, LENGTH_EFFECT = 3.0, 0.5  # BM25's k1 and b

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\w--_{_UNSPACED}]+[+#]*"


def count_terms(texts: pl.DataFrame) -> tuple[Hashes, csr_array]:
    """The sorted terms of these ads, and each one's weighted count in each ad.

    Splitting at spaces is many times quicker than finding words, which is left to the distinct pieces.
    """
    columns = [texts[name].fill_null("").str.split(" ") for name in WEIGHTS]
    pieces = pl.concat([column.explode() for column in columns]).fill_null("")
    categories = pl.Categories.random()
    piece_of = pieces.cast(pl.Categorical(categories))
    distinct = categories.to_series()
    sizes = np.concatenate([column.list.len().to_numpy() for column in columns])
    pieces_in_cell = _matrix(piece_of.to_physical().to_numpy().astype(np.int32), sizes, len(distinct))

    words = _words(distinct)
    terms, term_of = np.unique(_terms(words), return_inverse=True)
    counts = pieces_in_cell @ _matrix(term_of.astype(np.int32), words.list.len().to_numpy(), len(terms))
    height = texts.height
    parts = [weight * counts[n * height : (n + 1) * height] for n, weight in enumerate(WEIGHTS.values())]
    return terms, sum(parts[1:], parts[0])


def query_terms(query: str) -> Hashes:
    return np.unique(_terms(_words(pl.Series([query.encode(errors="replace").decode()]))))


def _words(texts: pl.Series) -> pl.Series:
    plain = texts.str.to_lowercase().str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "")
    return plain.str.extract_all(_WORD)


def _terms(words: pl.Series) -> Hashes:
    """A plural "s" is dropped."""
    return words.explode().drop_nulls().str.replace(r"^(.{2,}[^s])s$", "$1").hash().to_numpy()


def _matrix(columns: NDArray[np.int32], row_sizes: NDArray[np.uint32], width: int) -> csr_array:
    starts = np.concatenate([[0], np.cumsum(row_sizes)]).astype(np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(row_sizes), width))


@dataclass(frozen=True)
class Segment:
    keys: Hashes  # of each ad's text
    lengths: Scores
    terms: Hashes
    starts: NDArray[np.int32]  # of each term's run in `ads` and `counts`
    ads: NDArray[np.uint16]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, texts: pl.DataFrame, keys: Hashes) -> Self:
        terms, counts = count_terms(texts)
        by_term = counts.tocsc()
        capped = by_term.data.clip(max=255).astype(np.uint8)
        return cls(keys, counts.sum(axis=1), terms, by_term.indptr, by_term.indices.astype(np.uint16), capped)

    def runs(self, terms: Hashes) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Where each term's run starts and ends. An absent term's is empty."""
        first, after = self.terms.searchsorted(terms), self.terms.searchsorted(terms, "right")
        return self.starts[first], self.starts[after]


class TextIndex:
    """`texts` may hold keys for words, which `spell` writes out for the few rows that are read at once."""

    def __init__(self, texts: pl.DataFrame, spell: Spell, earlier: TextIndex | None = None) -> None:
        self.texts = texts
        keys = texts.hash_rows().to_numpy()
        self.segments: list[Segment] = _worth_keeping(earlier.segments, keys) if earlier else []
        distinct, rows = np.unique(keys, return_index=True)
        new = np.sort(rows[~np.isin(distinct, self._keys())])
        parts = (new[start : start + SEGMENT_ADS] for start in range(0, len(new), SEGMENT_ADS))
        with ThreadPoolExecutor(THREADS) as pool:
            self.segments += pool.map(lambda some: Segment.of(spell(texts[some]), keys[some]), parts)
        held = self._keys()
        order = held.argsort()
        self._slots = order[held[order].searchsorted(keys)]
        lengths = np.concatenate([np.empty(0, np.float32), *(segment.lengths for segment in self.segments)])
        usual = max(1.0, float(lengths.sum()) / max(1, len(lengths)))
        self._damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / usual)

    def having(self, terms: Hashes) -> Scores:
        """How many ads have each term."""
        having = np.zeros(len(terms), np.float32)
        for starts, ends in (segment.runs(terms) for segment in self.segments):
            having += ends - starts
        return having

    def rarity(self, terms: Hashes) -> Scores:
        """BM25's inverse document frequency."""
        having = self.having(terms)
        return np.log1p((len(self._damping) - having + 0.5) / (having + 0.5))

    def score(self, terms: Hashes, weights: Scores) -> tuple[Scores, NDArray[np.int64]]:
        """Each ad's score, from 0 to 1, and how many of the terms it has."""
        weights = weights / (weights.sum() or 1)
        size = len(self._damping)
        scores, matched = np.zeros(size, np.float32), np.zeros(size, np.int64)
        for span, segment in self._spans():
            starts, ends = segment.runs(terms)
            runs = [*map(slice, starts, ends, strict=True)]
            ads = np.concatenate([segment.ads[run] for run in runs], dtype=np.intp)
            counts = np.concatenate([segment.counts[run] for run in runs])
            gains = weights.repeat(ends - starts) * counts / (counts + self._damping[span][ads])
            scores[span] = np.bincount(ads, gains, len(segment.keys))
            matched[span] = np.bincount(ads, minlength=len(segment.keys))
        return scores[self._slots], matched[self._slots]

    def _spans(self) -> Iterator[tuple[slice, Segment]]:
        start = 0
        for segment in self.segments:
            yield slice(start, start := start + len(segment.keys)), segment

    def _keys(self) -> Hashes:
        return np.concatenate([np.empty(0, np.uint64), *(segment.keys for segment in self.segments)])


def _worth_keeping(segments: list[Segment], keys: Hashes) -> list[Segment]:
    """Leave out segments that are mostly stale, and the small ones once they are many."""
    present = pl.Series(keys).implode()
    live = [s for s in segments if 2 * pl.Series(s.keys).is_in(present).sum() > len(s.keys)]
    full = [segment for segment in live if len(segment.keys) == SEGMENT_ADS]
    return live if len(live) - len(full) < MAX_SMALL_SEGMENTS else full
