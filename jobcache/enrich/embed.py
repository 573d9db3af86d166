"""The `embed` task: one vector for an ad's text, from the pack that the lease pins."""

from collections.abc import Mapping
from typing import Any

from jobcache.contract import ModelPack, sha256
from jobcache.enrich.encoder import chosen_chunks, load
from jobcache.enrich.enricher import Answer


def prepare(settings: Mapping[str, Any]) -> Answer:
    """The function that answers a lease's tasks, with the pack that the lease names."""
    pack = ModelPack.model_validate(settings["pack"])
    encoder = load(pack)

    def embed(ad: Mapping[str, Any]) -> dict[str, Any]:
        description = ad.get("description") or ""
        vector = encoder.embed(ad.get("title") or "", description)
        chunk_refs = [
            {
                "id": f"c{start}",
                "field": "description",
                "start": start,
                "end": end,
                "text_hash": sha256(description[start:end]),
                "chunking_version": pack.chunking_version,
            }
            for start, end in chosen_chunks(description)
        ]
        numbers = [round(number, 6) for number in vector.tolist()]
        embedding = {"pack": pack.model_dump(), "text_hash": ad["input_hash"], "vector": numbers}
        return {"embeddings": [embedding]} | ({"chunk_refs": chunk_refs} if chunk_refs else {})

    return embed
