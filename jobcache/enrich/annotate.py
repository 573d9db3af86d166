"""The `annotate` task: an ad's place on the map, its facets, and the keys that find its likely twins."""

from collections.abc import Mapping
from typing import Any

from jobcache.enrich.coding.facets import classify, skills
from jobcache.enrich.enricher import Answer
from jobcache.enrich.grouping.sketch import blocking_keys, key_of, sketch


def prepare(settings: Mapping[str, Any]) -> Answer:
    return annotate


def annotate(ad: Mapping[str, Any]) -> dict[str, Any]:
    drawn = sketch(ad)
    title = ad.get("title") or ""
    seniority, family = classify(title)
    named = skills(f"{title}\n{ad.get('description') or ''}")
    town = next((spot for spot in drawn.spots if spot.population), None)
    facets = {
        "seniority": seniority,
        "role_family": family,
        "skills": named,
        "latitude": town and town.latitude,
        "longitude": town and town.longitude,
        # What people search for and the ad may not say: "munich" for München, "senior" for "Sr."
        "search_text": " ".join(
            filter(None, (*(spot.town for spot in drawn.spots), seniority, family, *named))
        ),
    }
    keys, loose = blocking_keys(drawn)
    blocking = {
        "blocks": keys,
        "loose_blocks": loose,
        "source": key_of(drawn.source),
        "variant": drawn.variant,
        "site": drawn.site,
        "sketch": drawn.packed(),
    }
    return {"annotations": [{"kind": "facets", "value": facets}, {"kind": "blocking", "value": blocking}]}
