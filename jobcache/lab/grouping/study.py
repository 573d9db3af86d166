"""How a table of ads groups at each threshold, and how that agrees with labelled pairs."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import betaincinv, logit

from jobcache.contract import VERSION, ModelPack, json_hash
from jobcache.contract.enrichment import Grouping
from jobcache.enrich.grouping.clusters import candidate_pairs
from jobcache.enrich.grouping.model import Scorer
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.lab.grouping import peers
from jobcache.lab.grouping.labels import KEY_COLUMNS, Figures, Flags, Labels
from jobcache.tabular.grouping import Scored, roles, scored_pairs, sketches

# Most scores lie close to 0 or 1, so the trade-off shows only far out at both ends.
THRESHOLDS = (0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 0.99, 0.997, 0.999, 0.9999)
_SHOWN = ("title", "organization", "location")


@dataclass(frozen=True)
class Study:
    """One table of ads, grouped at every threshold."""

    table: pl.DataFrame  # as `read_table` gives it for `table.COLUMNS`
    labels: Labels | None = None
    start: Grouping = field(default_factory=Grouping)
    min_precision: float = 0.97
    seed: int = 0
    synthetic: bool = False

    @cached_property
    def ads(self) -> list[Sketch]:
        return sketches(self.table)

    @cached_property
    def curve(self) -> pl.DataFrame:
        """For each threshold: the number of roles and, given labels, precision, recall and F1."""
        rows = []
        for threshold, numbers in self._roles.items():
            figures = (
                Figures.of(self.labels.same, self.labels.joined(numbers))._asdict() if self.labels else {}
            )
            rows.append({"threshold": threshold, "roles": len(set(numbers)), **figures})
        return pl.DataFrame(rows)

    @cached_property
    def joining(self) -> pl.DataFrame:
        """The curve less the thresholds that join no true pair, whose precision says nothing."""
        joining = self.curve.filter(pl.col("recall") > 0)
        return joining if joining.height else self.curve

    @cached_property
    def threshold(self) -> float:
        """The best F1 at the precision asked for, or else near the best. A tie keeps the usual one."""
        if not self.labels:
            return self.start.threshold
        best = pl.col("precision").max()
        enough = pl.when(best >= self.min_precision).then(self.min_precision).otherwise(best - 0.01)
        capped = pl.col("precision").clip(upper_bound=enough)
        change = (pl.col("threshold") - self.start.threshold).abs()
        return float(self.joining.sort(-capped, -pl.col("f1"), change)["threshold"][0])

    @cached_property
    def settings(self) -> Grouping:
        tuned_on: dict[str, Any] = {
            "jobcache": VERSION,
            "seed": self.seed,
            "ads": self.table.height,
            "labelled_pairs": len(self.labels or ()),
            "data_hash": json_hash(
                [[ad.packed() for ad in self.ads], self.labels.rows() if self.labels else []]
            ),
            "synthetic": self.synthetic,
        }
        return self.start.model_copy(update={"threshold": self.threshold, "tuned_on": tuned_on})

    @cached_property
    def roles(self) -> list[int]:
        return self._roles[self.threshold]

    def largest(self, count: int = 10) -> pl.DataFrame:
        """The roles with the most ads, and how those ads spell their titles, employers and places."""
        groups = self.table.group_by(pl.Series("role", self.roles, pl.Int64), maintain_order=True)
        spellings = pl.col(_SHOWN).drop_nulls().unique(maintain_order=True).head(3)
        spelled = groups.agg(spellings.str.join(" | "), ads=pl.len())
        return (
            spelled.filter(pl.col("ads") > 1).sort("ads", descending=True).select("ads", *_SHOWN).head(count)
        )

    def borderline(self, count: int = 10) -> pl.DataFrame:
        """The pairs that score nearest to the threshold: the ones most worth labelling."""
        # A score of 0 means that a rule keeps the pair apart.
        scored = (row for row in self._scored if row[0])
        nearest = sorted(scored, key=lambda row: abs(logit(row[0]) - logit(self.threshold)))[:count]
        return self._side_by_side([(a, b) for _, a, b in nearest])

    def mistakes(self, labels: Labels, *, same: bool) -> pl.DataFrame:
        """The misses among pairs that are the same role, or the false merges among the others."""
        wrong = labels.where((labels.same == same) & (labels.joined(self.roles) != same))
        return self._side_by_side(wrong.pairs()).sort("score", descending=True, maintain_order=True)

    def why(self, a: int, b: int) -> pl.DataFrame:
        """What each signal adds to the log-odds that these two rows are one role."""
        parts = Scorer.of(self.start).explain(self.ads[a], self.ads[b])
        return pl.DataFrame(parts, ["signal", "value", "log_odds"], orient="row").filter(pl.col("value") > 0)

    def blocking_recall(self, labels: Labels) -> float:
        """The share of true pairs that blocking finds. Some others are joined through a third ad."""
        found = {frozenset(pair) for pair in candidate_pairs(self.ads)}
        return float(np.mean([frozenset(pair) in found for pair in labels.where(labels.same).pairs()]))

    def least_precision(self, labels: Labels) -> float:
        """The lower end of precision's 95% interval (Clopper-Pearson), as if the pairs were independent."""
        joined = labels.same[labels.joined(self.roles)]
        return float(betaincinv(joined.sum(), (~joined).sum() + 1, 0.025)) if joined.any() else 0.0

    def whole_roles(self, labels: Labels) -> float:
        """The share of ads with a labelled twin that are in a role with all their twins and no stranger."""
        right: dict[int, bool] = defaultdict(lambda: True)
        for pair, agrees in zip(labels.pairs(), labels.joined(self.roles) == labels.same, strict=True):
            for ad in pair:
                right[ad] &= bool(agrees)
        return float(np.mean([right[ad] for ad in {*labels.a[labels.same], *labels.b[labels.same]}]))

    def compare(self, labels: Labels, pack: ModelPack | None = None) -> pl.DataFrame:
        """Each method, with its threshold chosen on other employers than those that it is judged on."""
        folds = labels.folds(self.ads, self.seed)[0]
        scores = peers.lexical_scores(self.table, self.ads, labels)
        if pack:
            scores[pack.model_id.rpartition("/")[2]] = peers.embedding_scores(self.table, labels, pack)
        ours = [labels.joined(numbers) for numbers in self._roles.values()]
        joined: dict[str, Flags] = {"jobcache": peers.held_out_of(ours, labels.same, folds)}
        joined |= {name: peers.held_out(each, labels.same, folds) for name, each in scores.items()}
        return pl.DataFrame(
            [{"method": name, **Figures.of(labels.same, j)._asdict()} for name, j in joined.items()]
        )

    @cached_property
    def _scored(self) -> list[Scored]:
        return list(scored_pairs(self.ads, Scorer.of(self.start)))

    @cached_property
    def _roles(self) -> dict[float, list[int]]:
        thresholds = sorted({*THRESHOLDS, self.start.threshold})
        scorers = (Scorer.of(self.start.model_copy(update={"threshold": each})) for each in thresholds)
        return {scorer.settings.threshold: roles(self.ads, scorer, self._scored) for scorer in scorers}

    @cached_property
    def _names(self) -> list[str]:
        """Each ad's id or else its URL, as a file of labelled pairs names it."""
        keys = (pl.col(name).cast(pl.String) for name in KEY_COLUMNS if name in self.table.columns)
        return self.table.select(pl.coalesce(keys)).to_series().to_list()

    def _side_by_side(self, pairs: list[tuple[int, int]]) -> pl.DataFrame:
        scorer, shown = Scorer.of(self.start), self.table.select(_SHOWN)
        names = self._names
        rows = [
            (
                scorer.score(self.ads[a], self.ads[b]),
                *(" · ".join(filter(None, shown.row(ad))) for ad in (a, b)),
                names[a],
                names[b],
                a,
                b,
            )
            for a, b in pairs
        ]
        texts = dict.fromkeys(("first", "second", "a", "b"), pl.String)
        schema = {"score": pl.Float64, **texts, "row_a": pl.Int64, "row_b": pl.Int64}
        return pl.DataFrame(rows, schema, orient="row")
