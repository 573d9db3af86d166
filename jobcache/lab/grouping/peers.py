"""The usual ways to find duplicate ads, as scores for labelled pairs."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from platformdirs import user_cache_path
from sklearn.feature_extraction.text import TfidfVectorizer

from jobcache.contract import ModelPack
from jobcache.enrich.encoder import Vector, load
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.enrich.grouping.text import resemblance
from jobcache.lab.grouping.labels import Figures, Flags, Labels, Numbers

type Scores = NDArray[np.float64]


def lexical_scores(table: pl.DataFrame, ads: list[Sketch], labels: Labels) -> dict[str, Scores]:
    """Each labelled pair's score by each of the usual methods that need no model."""

    def equal(name: str) -> Flags:
        plain = table[name].fill_null("").str.to_lowercase().str.replace_all(r"\W", "").to_numpy()
        return np.asarray(plain[labels.a] == plain[labels.b])

    rows, positions = np.unique([labels.a, labels.b], return_inverse=True)
    texts = table.select(pl.concat_str("title", "description", separator="\n", ignore_nulls=True)).to_series()
    weights = TfidfVectorizer(sublinear_tf=True).fit_transform(texts.gather(rows))
    tfidf = np.asarray(weights[positions[0]].multiply(weights[positions[1]]).sum(axis=1)).ravel()
    return {
        "exact keys": 1.0 * (equal("title") & equal("organization") & equal("location")),
        "MinHash": np.array([resemblance(ads[a].text, ads[b].text) for a, b in labels.pairs()]),
        "TF-IDF": tfidf,
        "TF-IDF among equal titles": tfidf * equal("title"),
    }


def embedding_scores(table: pl.DataFrame, labels: Labels, pack: ModelPack) -> Scores:
    """Vectors are kept in the user's cache folder, so a text is embedded once across runs."""
    from joblib import Memory

    embed = Memory(user_cache_path("jobcache") / "vectors", verbose=0).cache(_embed)
    texts = table.select(pl.col("title", "description").fill_null(""))
    vectors = {
        row: embed(pack.model_dump(), *texts.row(row)) for row in {*labels.a.tolist(), *labels.b.tolist()}
    }
    return np.array([float(vectors[a] @ vectors[b]) for a, b in labels.pairs()])


def _embed(pack: dict[str, object], title: str, description: str) -> Vector:
    return load(ModelPack.model_validate(pack)).embed(title, description)


def held_out(scores: Scores, same: Flags, folds: Numbers) -> Flags:
    """Judge each fold's pairs at the threshold that is best for the other folds."""
    thresholds = np.linspace(0.01, 1, 100)
    return held_out_of([scores >= threshold for threshold in thresholds], same, folds)


def held_out_of(verdicts: list[Flags], same: Flags, folds: Numbers) -> Flags:
    """The same, given the verdicts at each threshold. Among equally good ones, the middle one is taken."""
    joined = np.zeros(len(same), dtype=bool)
    for fold in np.unique(folds):
        rest = folds != fold
        f1 = np.array([Figures.of(same[rest], verdict[rest]).f1 for verdict in verdicts])
        best = np.flatnonzero(f1 == f1.max())
        joined[~rest] = verdicts[best[len(best) // 2]][~rest]
    return joined
