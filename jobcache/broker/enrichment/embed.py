"""Embed tasks. The broker runs no model: it compares the vectors that devices send, and keeps one."""

import math
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

from jobcache.broker.enrichment.match import queue_translations
from jobcache.broker.enrichment.work_cache import CachedHandler
from jobcache.broker.state.handler import Admitted, Claim
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Observation, Refused
from jobcache.contract.enrichment import PACKS, VERSIONS
from jobcache.store.ads import read_ads
from jobcache.store.enrichment import read_settings
from jobcache.store.rows import Record, put
from jobcache.store.tables import CachedAnswerRow, ad_work

SAME_VECTOR = 0.9999  # the cosine of two honest answers; other threads or batches change the last digits


class EmbedHandler(CachedHandler):
    """Has each distinct text embedded with the store's pack."""

    kind = "embed"
    task_class = "embed"
    version = VERSIONS["embed"]

    def catch_up(self, tx: Transaction, ad_ids: Iterable[str]) -> None:
        settings = read_settings(tx.db)
        if not settings.pack:
            return
        inputs = [
            (ad, {"pack": settings.pack, "pack_id": PACKS[settings.pack].id, **text})
            for ad in read_ads(tx.db, ad_ids).values()
            if (text := {name: ad.values[name] for name in ("title", "description") if name in ad.values})
        ]
        cached = self.look_up(tx, inputs)
        put(tx.db, ad_work, [self.link(ad, given) for ad, given in inputs])
        if settings.grouping.translations:
            queue_translations(tx, [ad.ad_id for ad, given in inputs if given["input_hash"] in cached])

    def lease_settings(self, tx: Transaction) -> dict[str, Any]:
        return {"pack": PACKS[read_settings(tx.db).pack or "multilingual"].model_dump()}

    def read(self, given: Record, answer: Observation) -> Claim:
        match answer.embeddings:
            case [embedding] if embedding.vector and embedding.text_hash == given["input_hash"]:
                if embedding.pack != PACKS[given["pack"]]:
                    raise Refused("wrong_pack", "The vector is from another model pack than its lease names.")
                if math.isclose(math.hypot(*embedding.vector), 1, abs_tol=1e-3):
                    packed = struct.pack(f"<{len(embedding.vector)}e", *embedding.vector)
                    chunks = [chunk.model_dump(exclude={"text"}) for chunk in (answer.chunk_refs or ())[:20]]
                    return Claim("result", b64encode(packed).decode(), evidence={"chunks": chunks})
        raise Refused(
            "bad_embedding", "The answer needs one vector of length 1, inline, for the task's text."
        )

    def agree(self, first: str, second: str) -> bool:
        a, b = (
            [number for (number,) in struct.iter_unpack("<e", b64decode(text))] for text in (first, second)
        )
        return math.sumprod(a, b) >= SAME_VECTOR * math.hypot(*a) * math.hypot(*b)

    def kept(self, admitted: Admitted, now: float) -> CachedAnswerRow:
        given = admitted.task.input
        return CachedAnswerRow(given["input_hash"], given["pack_id"], now, vector=b64decode(admitted.claim))
