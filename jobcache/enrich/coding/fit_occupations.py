"""Fit occupations.npz: `python -m jobcache.enrich.coding.fit_occupations LABELS.parquet`.

The table has a `label` and an `isco_code` for each of ESCO's names for an occupation. ESCO is the European
Commission's classification of skills and occupations (esco.ec.europa.eu). The model is one linear support
vector machine for each ISCO-08 unit group. Only its larger weights are kept, as single bytes.
"""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, vstack
from sklearn.svm import LinearSVC

from jobcache.enrich.coding.occupations import WEIGHT_STEP
from jobcache.enrich.coding.title_features import (
    BUCKETS,
    common_titles,
    features,
    genderless,
    length,
    parts,
    terms,
)

HERE = Path(__file__).parent
COMMON_TITLE_WEIGHT = 5  # against 1 for one of ESCO's labels
SMALLEST_WEIGHT = 0.06

type Example = tuple[str, str, float]  # a title, its code and its weight


def examples(labels: pl.DataFrame) -> list[Example]:
    """The common titles, and ESCO's labels for the other titles."""
    common = {tuple(terms(parts(title))): (title, code) for title, code in common_titles()}
    found: dict[tuple[tuple[str, ...], str], Example] = {}
    for label, code in labels.select("label", "isco_code").iter_rows():
        first, *others = label.split("/")
        # "Koch/Köchin" names both genders, and ESCO also lists each alone.
        title = first if len(others) == 1 and len(others[0]) >= len(first) > 3 else label
        if (key := tuple(terms(parts(title)))) and key not in common:
            found[key, code] = (title, code, 1)
    return [*found.values(), *((title, code, COMMON_TITLE_WEIGHT) for title, code in common.values())]


def matrix(titles: Iterable[str]) -> csr_matrix:
    """One row of features for each title."""
    columns: list[int] = []
    values: list[float] = []
    starts = [0]
    for found in map(terms, map(parts, titles)):
        scale = length(found)
        for term, weight in found.items():
            hashed, shares = features(term)
            columns += hashed
            values += (share * weight / scale for share in shares)
        starts.append(len(columns))
    rows = csr_matrix((values, columns, starts), (len(starts) - 1, BUCKETS))
    rows.sum_duplicates()
    return rows


def fit(known: list[Example], path: Path) -> None:
    """Fit the model to these examples, and write it."""
    titles, codes, weights = map(np.array, zip(*known, strict=True))
    rows = matrix(titles)
    used, columns = np.unique(rows.indices, return_inverse=True)
    rows = csr_matrix((rows.data, columns, rows.indptr))
    classes = np.unique(codes)
    fitted, biases = [], []
    for code in classes:  # one at a time, as all their weights would take gigabytes
        model = LinearSVC(C=0.5, tol=0.1, dual=True, random_state=0).fit(rows, codes == code, weights)
        large = model.coef_ * (abs(model.coef_) >= SMALLEST_WEIGHT)
        fitted.append(csr_matrix(np.round(large / WEIGHT_STEP).clip(-127, 127).astype(np.int8)))
        biases.append(model.intercept_[0])
    table = vstack(fitted).T.tocsr()
    counts = np.diff(table.indptr)
    common = {genderless([*chain(*parts(title))]): code for title, code in common_titles()}
    np.savez_compressed(
        path,
        common_titles="\n".join(common).encode(),
        common_classes=classes.searchsorted(list(common.values())).astype(np.uint16),
        codes=classes,
        biases=np.float32(biases),
        feature_steps=np.diff(used[counts > 0], prepend=0).astype(np.uint16),
        counts=counts[counts > 0].astype(np.uint16),
        classes=table.indices.astype(np.uint16),
        weights=table.data,
    )


if __name__ == "__main__":
    fit(examples(pl.read_parquet(sys.argv[1])), HERE / "occupations.npz")
