"""An ad's occupation, as a unit group of ISCO-08.

A linear model scores the title against each group: see `title_features.py` and `fit_occupations.py`. It
reads English, German, French, Spanish, Italian, Dutch, Polish, Portuguese and Swedish without being told
which. Where a title leaves the field open, as "Consultant" does, the ad's skills tip the balance.
"""

import math
import tomllib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jobcache.enrich.coding.title_features import BUCKETS, features, genderless, length, parts, terms

WEIGHT_STEP = 0.03  # what one unit of a stored weight is worth
FIELD_BONUS = 0.3  # for the groups of a field, when all of an ad's skills belong to it
COMMON_TITLE_BONUS = (0.0, 0.15, 0.5, 0.7)  # for the group of a common title inside the ad's, by its words
COMMON_GROUP_BONUS = 0.1  # times the logarithm of a group's common titles, as ESCO shows no frequencies
WHOLE_TITLE_BONUS = 1.0
RANK_BONUS = 0.3
MIN_RANK_TITLES = 20
MIN_EVIDENCE = 0.4  # what a title must add to its best score. Unknown words add less, by chance.

type Scores = NDArray[np.floating]


class Occupation(NamedTuple):
    """An ISCO-08 code, and how likely it is to be right."""

    code: str
    confidence: float


class _Model:
    """The fitted weights: for each hashed feature, the few groups that it speaks for or against."""

    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self.codes: list[str] = stored["codes"].tolist()
        self.place = {code: index for index, code in enumerate(self.codes)}
        common = stored["common_titles"].item().decode().split("\n")
        self.common = dict(zip(common, stored["common_classes"].tolist(), strict=True))
        titles = np.bincount(list(self.common.values()), minlength=len(self.codes))
        self.biases: Scores = stored["biases"] + COMMON_GROUP_BONUS * np.log1p(titles)
        self.ranks = _ranks(self.common, self.codes)
        # A sentinel at the end keeps every search within the array.
        self.features = np.concatenate([np.cumsum(stored["feature_steps"]), [BUCKETS]]).astype(np.int32)
        self.counts = np.concatenate([stored["counts"], [0]]).astype(np.int32)
        self.ends = np.cumsum(self.counts, dtype=np.int32)
        self.classes, self.weights = stored["classes"], stored["weights"]

    def scores(self, found: Mapping[str, float]) -> Scores:
        """What these terms, with their weights, add to each group's score."""
        total = np.zeros(len(self.codes), np.float32)
        for term, weight in found.items():
            if (own := _term_scores(term)) is not None:
                total += own if weight == 1 else own * weight
        return total


def _ranks(common: Mapping[str, int], codes: list[str]) -> dict[str, Scores]:
    """For a word that ends many titles, such as "technician", a bonus for its major groups."""
    majors: dict[str, list[str]] = defaultdict(list)
    for title, group in common.items():
        majors[title.rpartition(" ")[2]].append(codes[group][0])
    return {
        word: RANK_BONUS / len(seen) * np.array([seen.count(code[0]) for code in codes], np.float32)
        for word, seen in majors.items()
        if len(seen) >= MIN_RANK_TITLES
    }


@lru_cache(maxsize=10_000)  # 17 MB when it is full
def _term_scores(term: str) -> Scores | None:
    model, (hashes, values) = _model(), features(term)
    if len(hashes) == 1:  # a pair of words. Most are new, and this is several times as fast.
        row = bisect_left(model.features.data, hashes[0])
        if model.features.item(row) != hashes[0]:
            return None
        own = slice(model.ends[row] - model.counts[row], model.ends[row])
        scores = np.zeros(len(model.codes), np.float32)
        scores[model.classes[own]] = model.weights[own] * (values[0] * WEIGHT_STEP)
        return scores
    wanted = np.array(hashes, np.int32)
    rows = model.features.searchsorted(wanted)
    counts = model.counts[rows] * (model.features[rows] == wanted)
    ends = counts.cumsum()
    at = np.arange(ends[-1]) + (model.ends[rows] - ends).repeat(counts)
    weights = np.array(values).repeat(counts) * model.weights[at]
    return (np.bincount(model.classes[at], weights, len(model.codes)) * WEIGHT_STEP).astype(np.float32)


@cache
def _model() -> _Model:
    with files(__package__).joinpath("occupations.npz").open("rb") as file:
        return _Model(np.load(file))


@lru_cache(maxsize=2_000)
def _title_scores(title: str) -> Scores | None:
    model, split = _model(), parts(title)
    if not (found := terms(split)):
        return None
    scores = model.biases + model.scores(found) / length(found)
    job = genderless(split[0]).split()
    if (rank := model.ranks.get(job[-1])) is not None:
        scores += rank
    sizes = range(min(len(job), 4), 0, -1)
    runs = (job[at : at + size] for size in sizes for at in range(len(job) - size, -1, -1))
    for run in runs:
        if (group := model.common.get(" ".join(run))) is not None:
            is_whole = run == job and len(split) == 1
            scores[group] += WHOLE_TITLE_BONUS if is_whole else COMMON_TITLE_BONUS[min(len(run), 3)]
            break
    return scores


@cache
def _in_field(prefixes: tuple[str, ...]) -> Scores:
    return np.array([code.startswith(prefixes) for code in _model().codes], np.float64)


def occupation(title: str, fields: Iterable[tuple[str, ...]] = ()) -> Occupation | None:
    """The likeliest unit group, or None if the title doesn't tell.

    `fields` gives, for each of the ad's skills, the first digits of the groups that it points to.
    """
    if (own := _title_scores(title)) is None:
        return None
    best, lead = _leader(own)
    if lead < FIELD_BONUS and (counts := Counter(filter(None, fields))):  # else no skills could tip it
        each = FIELD_BONUS / (counts.total() + 2)  # a few skills say little
        best, lead = _leader(own + sum(each * n * _in_field(field) for field, n in sorted(counts.items())))
    model, score = _model(), own.item(best)
    if score - model.biases.item(best) < MIN_EVIDENCE or model.codes[best] == "none":
        return None
    # This logistic curve was fitted to held-out labels and then lowered, as real titles are harder.
    confidence = 1 / (1 + math.exp(1.2 - 0.6 * min(score, 1.5) - 2.4 * min(lead, 1)))
    return Occupation(model.codes[best], round(confidence, 2))


def _leader(scores: Scores) -> tuple[int, float]:
    """The group with the best score, and its lead over the next."""
    best, others = int(scores.argmax()), scores.copy()
    others[best] = -math.inf
    return best, scores.item(best) - others.item(others.argmax())


def telling_words(title: str, code: str) -> str:
    """The words of a title that count most for a group."""
    model, shares = _model(), {}
    found = terms(parts(title))
    for word in (term for term in found if " " not in term):
        with_it = {term: weight for term, weight in found.items() if word in term.split()}
        shares[word] = model.scores(with_it)[model.place[code]]
    most = max(shares.values())
    return " ".join(word for word, share in shares.items() if share >= most / 3 or share == most)


@cache
def _names() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("isco_names.toml").read_text("utf-8"))


def occupation_name(code: str) -> str | None:
    """The English name of a unit group ("2221"), a sub-major group ("22") or a major group ("2")."""
    return _names().get(code)
