"""Fit the pair model, and measure it on employers that it has not seen.

`python -m jobcache.lab.grouping.training FOLDER` prints the text of `enrich/grouping/weights.json`.
"""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from jobcache.contract.enrichment import Grouping
from jobcache.enrich.grouping.model import Scorer, Weights
from jobcache.enrich.grouping.signals import Signals
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.lab.grouping.labels import FOLDS, Flags, Labels
from jobcache.tabular.grouping import COLUMNS, roles, scored_pairs, sketches
from jobcache.tabular.tables import read_table

PENALTY = 0.1


def fit(ads: Sequence[Sketch], labels: Labels) -> Weights:
    """Learn from the pairs that no rule keeps apart."""
    rules = Scorer.of(Grouping())
    rows, same, cases = [], [], []
    for (a, b), label in zip(labels.pairs(), labels.same, strict=True):
        if not isinstance(found := rules.compare(ads[a], ads[b]), str):
            rows.append(found)
            same.append(label)
            cases.append(frozenset((ad.employer, ad.title, ad.levels) for ad in (ads[a], ads[b])))
    # Eight reposts of two jobs make 64 pairs, but are one case.
    repeats = Counter(cases)
    model = LogisticRegression(alpha=PENALTY, max_iter=1000)
    model.fit(rows, same, sample_weight=[repeats[case] ** -0.5 for case in cases])
    return Weights(round(float(model.intercept_[0]), 3), Signals(*model.coef_[0].round(3).tolist()))


def cross_validate(ads: Sequence[Sketch], labels: Labels, settings: Grouping, seed: int = 0) -> Flags:
    """Whether each pair ends in one role, when all ads are grouped by a model that never saw its employer."""
    first, second = labels.folds(ads, seed)
    joined = np.zeros(len(labels), dtype=bool)
    for fold in range(FOLDS):
        scorer = Scorer(settings, fit(ads, labels.where((first != fold) & (second != fold))))
        numbers = roles(ads, scorer, scored_pairs(ads, scorer))
        joined[first == fold] = labels.joined(numbers)[first == fold]
    return joined


def read_labelled(folder: Path) -> tuple[pl.DataFrame, Labels]:
    """A folder's `ads.parquet` and `pairs.parquet`, less the pairs of one text in several cities.

    An employer's bookkeeping decides those labels, not the ads, which is why a setting decides them here.
    """
    ads = read_table(folder / "ads.parquet", COLUMNS)
    pairs = pl.read_parquet(folder / "pairs.parquet")
    if "slice" in pairs.columns:
        pairs = pairs.filter(~pl.col("slice").is_in(["same_req_other_place", "same_text_other_place"]))
    return ads, Labels.read(pairs, ads)


if __name__ == "__main__":
    table, labelled = read_labelled(Path(sys.argv[1]))
    fitted = fit(sketches(table), labelled)
    print(json.dumps({"bias": fitted.bias, "signals": fitted.signals._asdict()}, indent=2))
