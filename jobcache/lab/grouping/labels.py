"""Labelled pairs of ads, and how well a grouping agrees with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from jobcache.contract import BadInput
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.tabular.columns import Column
from jobcache.tabular.tables import Table, read_table

type Flags = NDArray[np.bool_]
type Numbers = NDArray[np.int64]

FOLDS = 5
KEY_COLUMNS = ("ad_id", "id", "url")
PAIR_COLUMNS = [
    Column("a", aliases=("ad a", "id a", "url a", "left", "first"), required=True),
    Column("b", aliases=("ad b", "id b", "url b", "right", "second"), required=True),
    Column("same", "flag", ("same role", "match", "label", "duplicate"), required=True),
]


class Figures(NamedTuple):
    """How well the joined pairs agree with the true ones."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, same: Flags, joined: Flags) -> Self:
        hits, claimed, true = int((same & joined).sum()), int(joined.sum()), int(same.sum())
        return cls(hits / claimed if claimed else 1.0, hits / (true or 1), 2 * hits / (claimed + true or 1))


@dataclass(frozen=True)
class Labels:
    """Pairs of positions in a table of ads, and whether each pair is one role."""

    a: Numbers
    b: Numbers
    same: Flags

    @classmethod
    def read(cls, pairs: Table, ads: pl.DataFrame) -> Self:
        """Read a table whose columns `a` and `b` hold the ads' ids or URLs."""
        table = read_table(pairs, PAIR_COLUMNS).drop_nulls("same")  # not labelled yet
        if blank := table.filter(pl.col("a").is_null() | pl.col("b").is_null()).height:
            raise BadInput(f"{blank:,} of the labelled pairs have an empty cell under `a` or `b`.")
        keys = [ads[name].cast(pl.String) for name in reversed(KEY_COLUMNS) if name in ads.columns]
        rows = {key: row for column in keys for row, key in enumerate(column)}
        if unknown := [key for key in (*table["a"], *table["b"]) if key not in rows]:
            raise BadInput(
                f"The pairs name the ad {unknown[0][:80]!r}, which is in none of the ads' columns "
                f"{', '.join(KEY_COLUMNS)} ({len(set(unknown)):,} such ads in all)."
            )
        if table["same"].n_unique() < 2:
            raise BadInput(
                "The labelled pairs need both kinds: some that are one role, and some that aren't."
            )
        a, b = (np.array([rows[key] for key in table[side]]) for side in "ab")
        return cls(a, b, table["same"].to_numpy())

    def __len__(self) -> int:
        return len(self.same)

    def where(self, chosen: Flags) -> Labels:
        return Labels(self.a[chosen], self.b[chosen], self.same[chosen])

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.a.tolist(), self.b.tolist(), strict=True))

    def rows(self) -> list[list[int]]:
        return np.column_stack([self.a, self.b, self.same]).tolist()  # type: ignore[no-any-return]

    def joined(self, roles: Sequence[int]) -> Flags:
        numbers = np.array(roles)
        return np.equal(numbers[self.a], numbers[self.b])  # type: ignore[no-any-return]

    def folds(self, ads: Sequence[Sketch], seed: int = 0) -> tuple[Numbers, Numbers]:
        """The fold of each pair's two ads. An employer is in one fold, under all its names."""
        names, employer = np.unique([ad.employer.partition(" ")[0] for ad in ads], return_inverse=True)
        links = employer[self.a[self.same]], employer[self.b[self.same]]
        graph = coo_array((np.ones(len(links[0])), links), shape=(len(names), len(names)))
        family = connected_components(graph, directed=False)[1][employer]
        fold = np.random.default_rng(seed).permutation(len(names))[family] % FOLDS
        return fold[self.a], fold[self.b]
