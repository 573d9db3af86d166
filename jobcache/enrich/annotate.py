"""The `annotate` task: an ad's facets, and the keys that find its likely twins."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from jobcache.enrich.coding import Coder
from jobcache.enrich.enricher import Answer
from jobcache.enrich.grouping.sketch import blocking_keys, key_of, sketch


def prepare(settings: Mapping[str, Any]) -> Answer:
    """The function that answers a lease's tasks, with the skills that the lease names."""
    return partial(annotate, Coder.of(settings.get("skills")))


def annotate(coder: Coder, ad: Mapping[str, Any]) -> dict[str, Any]:
    """What the task's Observation holds for one ad."""
    drawn = sketch(ad)
    facets, _ = coder.facets(ad)
    towns = (spot.town for spot in drawn.spots)
    # What people search for and the ad may not say: "munich" for München, "senior" for "Sr."
    search_text = " ".join(filter(None, (*towns, facets.seniority, facets.role_family, *facets.skills)))
    keys, loose = blocking_keys(drawn)
    blocking = {
        "blocks": keys,
        "loose_blocks": loose,
        "source": key_of(drawn.source),
        "variant": drawn.variant,
        "site": drawn.site,
        "sketch": drawn.packed(),
    }
    shown = msgspec.to_builtins(facets) | {"search_text": search_text[:10_000]}
    return {"annotations": [{"kind": "facets", "value": shown}, {"kind": "blocking", "value": blocking}]}
