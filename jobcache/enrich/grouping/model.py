"""The score of a pair: a few rules, then a logistic model whose weights are plain data."""

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

from jobcache.contract.enrichment import Grouping
from jobcache.enrich.grouping.places import Relation, relate
from jobcache.enrich.grouping.signals import Signals, levels_differ, signals
from jobcache.enrich.grouping.sketch import NO_LEVEL, Sketch

# The labels were made from URLs and requisition ids, so the weight of sharing one is set, not fitted.
SAME_REFERENCE = 6.0
TRANSLATED_REQUISITION = 14.0  # it must outweigh another title and another text
# Ads that score under this share of the threshold are never put in one role, whatever links them.
APART_SHARE = 0.7


@dataclass(frozen=True)
class Weights:
    """The logistic model's start, and what each signal adds to the log-odds."""

    bias: float
    signals: Signals

    @classmethod
    @cache
    def shipped(cls) -> Self:
        data = json.loads(files(__package__).joinpath("weights.json").read_bytes())
        return cls(data["bias"], Signals(**data["signals"]))


@dataclass(frozen=True)
class Scorer:
    """Scores pairs of ads, under some settings."""

    settings: Grouping
    weights: Weights

    @classmethod
    def of(cls, settings: Grouping) -> Self:
        return cls(settings, Weights.shipped())

    def score(self, a: Sketch, b: Sketch) -> float:
        """From 0 to 1: how likely two ads are to be one role."""
        if isinstance(found := self.compare(a, b), str):
            return 0.0
        odds = self.weights.bias + math.sumprod(self.weights.signals, found) + _reference(a, b, found)
        return 1 / (1 + math.exp(-odds))

    def apart(self, a: Sketch, b: Sketch, score: float) -> bool:
        """Whether two ads with this score can't be in one role."""
        if a.language_differs(b):  # Words in two languages can't be compared.
            return isinstance(self.compare(a, b), str)
        return score < self.settings.threshold * APART_SHARE

    def compare(self, a: Sketch, b: Sketch) -> Signals | str:
        """The pair's signals, or the rule that keeps it apart."""
        place = Relation.SAME if self.settings.across_places else relate(a.spots, b.spots)
        # Boards differ on a suburb's name, but one site that names two towns means both.
        if place is Relation.APART or (place is Relation.NEAR and a.source and a.source == b.source):
            return "other place"
        if a.requisition and b.requisition and a.requisition != b.requisition and a.source == b.source:
            return "other requisition"
        found = signals(a, b, place)
        if levels_differ(a, b) and not (NO_LEVEL in a.levels + b.levels and _reference(a, b, found)):
            return "other seniority"
        if not (found.same_title or found.title_extends or a.language_differs(b)):
            return "other title"
        # Boards reword a title, but an employer uses one text for several jobs and tells them apart by it.
        retitled = not (found.same_title and a.levels == b.levels) and not a.language_differs(b)
        if retitled and a.source == b.source and not _reference(a, b, found):
            return "other title on the same site"
        return found

    def explain(self, a: Sketch, b: Sketch) -> list[tuple[str, float, float]]:
        """Each signal, its value, and what it adds to the log-odds of the score."""
        if isinstance(found := self.compare(a, b), str):
            return [(found, 1.0, -math.inf)]
        parts = zip(Signals._fields, found, self.weights.signals, strict=True)
        reference = _reference(a, b, found)
        return [
            ("start", 1.0, self.weights.bias),
            *((name, float(value), value * weight) for name, value, weight in parts),
            ("same_reference", float(bool(reference)), reference),
        ]


def _reference(a: Sketch, b: Sketch, found: Signals) -> float:
    """A shared URL or requisition id counts only under like titles: many sites give all their ads one."""
    requisition = a.requisition and a.requisition == b.requisition and found.same_employer == 1
    if requisition and a.language_differs(b):
        return TRANSLATED_REQUISITION
    if not found.same_title and not found.title_extends:
        return 0.0
    if not found.same_title and a.source == b.source and not a.requisition:
        return 0.0
    return SAME_REFERENCE if requisition or any(link in b.links for link in a.links) else 0.0
