"""An ad's occupation, as a unit group of ISCO-08.

A linear model scores the title against each group: see `title_features.py` and `fit_occupations.py`. It
reads English, German, French, Spanish, Italian, Dutch, Polish, Portuguese and Swedish without being told
which. Where a title leaves the field open, as "Consultant" does, the ad's skills tip the balance.
"""

import math
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jobcache.enrich.coding.title_features import common_titles, features, length, parts, terms

WEIGHT_STEP = 0.03  # what one unit of a stored weight is worth
FIELD_BONUS = 0.3  # for the groups of a field, when all of an ad's skills belong to it
COMMON_TITLE_BONUS = (0.0, 0.15, 0.5, 0.7)  # for the group of a common title inside the ad's, by its words
COMMON_GROUP_BONUS = 0.1  # times the logarithm of a group's common titles, as ESCO shows no frequencies
WHOLE_TITLE_BONUS = 1.0
MIN_EVIDENCE = 0.15  # what a title must add to its best group's score

type Scores = NDArray[np.floating]


class Occupation(NamedTuple):
    """A code, how likely it is to be right, and the title's words that count most for it."""

    code: str
    confidence: float
    words: str


class _Model:
    def __init__(self, stored: Mapping[str, NDArray[np.generic]]) -> None:
        self.codes: list[str] = stored["codes"].tolist()
        place = {code: index for index, code in enumerate(self.codes)}
        self.common = {tuple(chain(*parts(title))): place[code] for title, code in common_titles()}
        counts = np.bincount(list(self.common.values()), minlength=len(self.codes))
        self.biases = stored["biases"] + COMMON_GROUP_BONUS * np.log1p(counts)
        self.features = np.cumsum(stored["feature_steps"], dtype=np.int64)
        self.starts = np.concatenate([[0], np.cumsum(stored["counts"], dtype=np.int64)])
        self.classes, self.weights = stored["classes"], stored["weights"]


@cache
def _model() -> _Model:
    with files(__package__).joinpath("occupations.npz").open("rb") as file:
        return _Model(np.load(file))


@lru_cache(maxsize=10_000)
def _term_scores(term: str) -> Scores:
    """What one term adds to each group's score."""
    model = _model()
    hashed, values = features(term)
    rows = model.features.searchsorted(hashed).clip(max=len(model.features) - 1)
    starts = model.starts[rows]
    counts = (model.starts[rows + 1] - starts) * (model.features[rows] == hashed)
    at = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
    weights = model.weights[at] * np.repeat(values, counts)
    return (np.bincount(model.classes[at], weights, len(model.codes)) * WEIGHT_STEP).astype(np.float32)


@lru_cache(maxsize=5_000)
def _title_scores(title: str) -> tuple[Scores, dict[str, float]]:
    model, split = _model(), parts(title)
    if not (found := terms(split)):
        return model.biases, found
    weights = np.array(list(found.values())) / length(found)
    scores = model.biases + weights @ np.array(list(map(_term_scores, found)))
    job = tuple(split[0])
    runs = (
        job[at : at + size]
        for size in range(min(len(job), 4), 0, -1)
        for at in range(len(job) - size, -1, -1)
    )
    if run := next(filter(model.common.__contains__, runs), None):
        scores[model.common[run]] += (
            WHOLE_TITLE_BONUS if split == [[*run]] else COMMON_TITLE_BONUS[min(len(run), 3)]
        )
    return scores, found


@cache
def _in_field(prefixes: tuple[str, ...]) -> Scores:
    return np.array([code.startswith(prefixes) for code in _model().codes], np.float32)


def occupation(title: str, fields: Mapping[tuple[str, ...], float] | None = None) -> Occupation | None:
    """The likeliest unit group, or None if the title doesn't tell.

    `fields` gives the share of the ad's skills that point to the groups under some prefixes of codes.
    """
    scores, found = _title_scores(title)
    if not found:
        return None
    own = scores
    for prefixes, share in (fields or {}).items():
        scores = scores + FIELD_BONUS * share * _in_field(prefixes)
    best = int(scores.argmax())
    lead = float(scores[best] - np.partition(scores, -2)[-2])
    if own[best] - _model().biases[best] < MIN_EVIDENCE or _model().codes[best] == "none":
        return None
    # A logistic curve, fitted to labels that were left out and then lowered, as real titles are harder.
    confidence = 1 / (1 + math.exp(1.2 - 0.6 * min(float(own[best]), 1.5) - 2.4 * min(lead, 1)))
    shares = {term: weight * _term_scores(term)[best] for term, weight in found.items() if " " not in term}
    most = max(shares.values())
    telling = " ".join(term for term, share in shares.items() if share >= most / 4 or share == most)
    return Occupation(_model().codes[best], round(confidence, 2), telling)


@cache
def _names() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("isco_names.toml").read_text("utf-8"))


def occupation_name(code: str) -> str | None:
    """The English name of a unit group ("2221"), a sub-major group ("22") or a major group ("2")."""
    return _names().get(code)
