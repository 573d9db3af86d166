"""The `match` task: which of some candidates are the same role as an ad, and which clearly are not."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from jobcache.contract.enrichment import Grouping
from jobcache.enrich.enricher import Answer
from jobcache.enrich.grouping.model import Scorer
from jobcache.enrich.grouping.sketch import Sketch
from jobcache.enrich.grouping.translations import closest_translation, unpack_vector


def prepare(settings: Mapping[str, Any]) -> Answer:
    """The function that answers a lease's tasks, under the lease's grouping settings."""
    return partial(match, Scorer.of(Grouping.model_validate(settings["grouping"])))


def match(scorer: Scorer, brief: Mapping[str, Any]) -> dict[str, Any]:
    """`others` holds the candidates and the ad's `mates`, which are in its role now."""
    ad = Sketch.unpack(brief["sketch"])
    others = {ad_id: Sketch.unpack(packed) for ad_id, packed in brief["others"].items()}
    scores = {ad_id: scorer.score(ad, other) for ad_id, other in others.items()}
    # Scores are whole thousandths, as the last digits may differ between machines.
    same = {
        ad_id: round(1000 * score) for ad_id, score in scores.items() if score >= scorer.settings.threshold
    }
    if vectors := brief.get("vectors"):
        candidates = {ad_id: (others[ad_id], unpack_vector(packed)) for ad_id, packed in vectors.items()}
        same = (
            dict.fromkeys(closest_translation(scorer, ad, unpack_vector(brief["vector"]), candidates), 0)
            | same
        )
    mates = [others[ad_id] for ad_id in brief["mates"]]
    verdict = {
        "same": same,
        "apart": [ad_id for ad_id, other in others.items() if scorer.apart(ad, other, scores[ad_id])],
        "apart_from_mates": [
            ad_id
            for ad_id, other in others.items()
            if any(scorer.apart(mate, other, scorer.score(mate, other)) for mate in mates)
        ],
        # A translation may wait for its new vector, so only being `apart` takes it from its role.
        "keeps": [
            ad_id
            for ad_id in brief["mates"]
            if ad_id in same or (scorer.settings.translations and ad.language_differs(others[ad_id]))
        ],
    }
    return {"annotations": [{"kind": "match", "value": verdict}]}
