"""Which enrichers a store has, and what a change of their settings or versions asks of its ads."""

import json
from collections.abc import Iterable
from itertools import batched
from typing import Any, TypedDict

from sqlalchemy import Text, func, select, type_coerce

from jobcache.broker.enrichment.annotate import AnnotateHandler, queue_annotation
from jobcache.broker.enrichment.blocking import keys_of
from jobcache.broker.enrichment.embed import EmbedHandler
from jobcache.broker.enrichment.extract import ExtractHandler
from jobcache.broker.enrichment.match import MatchHandler, match_annotated
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.handler import TaskHandler
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import BadInput
from jobcache.contract.enrichment import VERSIONS, EnrichmentSettings
from jobcache.contract.validation import validate
from jobcache.store import get_setting, set_setting
from jobcache.store.ads import read_ads
from jobcache.store.enrichment import read_settings, write_settings
from jobcache.store.rows import delete_in, read
from jobcache.store.tables import ad_work, ads, lanes, tasks

_BATCH = 2_000
OLDEST_FIRST = select(ads.c.ad_id).order_by(ads.c.first_seen, ads.c.ad_id)
_EMBEDDING, _EXTRACTING = EmbedHandler(), ExtractHandler()
# The handler for each kind of enrichment task.
HANDLERS: dict[str, TaskHandler] = {
    "annotate": AnnotateHandler(), "match": MatchHandler(), "embed": _EMBEDDING, "extract": _EXTRACTING,
}  # fmt: skip


class Backlog(TypedDict):
    """The work that waits for one enricher."""

    tasks: int
    error: str | None  # why one of them last failed


def configure(tx: Transaction, reason: str = "new settings", /, **changes: Any) -> str | None:
    """Change `grouping`, `skills`, `pack` or `extract`, and queue what that asks of the ads already stored.

    Returns the logged action's id, or None if nothing changed.
    """
    before = read_settings(tx.db)
    settings = validate(EnrichmentSettings, dict(before) | changes, "the enrichment settings")
    if settings.grouping.translations and settings.pack != "multilingual":
        if "pack" in changes:
            raise BadInput("Joining translations needs the multilingual pack. Turn `translations` off first.")
        settings = settings.model_copy(update={"pack": "multilingual"})
    if settings == before:
        return None
    write_settings(tx.db, settings)
    action_id = log_action(
        tx, "enrichment", reason, before=before.model_dump(mode="json"), **settings.model_dump(mode="json")
    )
    if settings.pack != before.pack:
        delete_in(tx.db, ad_work.c.enricher, ["embed"])
    for some in _all_ads(tx):
        if settings.pack != before.pack:
            _EMBEDDING.catch_up(tx, some)
        if settings.extract != before.extract:
            _EXTRACTING.refill(tx, some, wanted=settings.extract)
        if settings.skills != before.skills:
            _annotate_again(tx, some)
        elif settings.grouping.rules != before.grouping.rules:
            match_annotated(tx, keys_of(tx, some), changed=set(some))
    return action_id


def raised(tx: Transaction) -> dict[str, str]:
    """The enrichers that are newer than what the store's ads were queued for, with their versions."""
    done = get_setting(tx.db, "enricher_versions") or {}
    return {name: version for name, version in VERSIONS.items() if int(version) > int(done.get(name, 1))}


def renew(tx: Transaction) -> None:
    """Queue the stored ads for each enricher whose version was raised."""
    if not (newer := raised(tx)):
        return
    set_setting(tx.db, "enricher_versions", (get_setting(tx.db, "enricher_versions") or {}) | newer)
    for some in _all_ads(tx):
        if "embed" in newer:
            _EMBEDDING.catch_up(tx, some)
        if "extract" in newer:
            _EXTRACTING.catch_up(tx, some)
        if "annotate" in newer:  # each new annotation is matched again
            _annotate_again(tx, some)
        elif "match" in newer:
            match_annotated(tx, keys_of(tx, some), changed=set(some))


def _annotate_again(tx: Transaction, ad_ids: Iterable[str]) -> None:
    queue_annotation(tx, {ad_id: ad.values for ad_id, ad in read_ads(tx.db, ad_ids).items()})


def waiting(tx: Transaction) -> dict[str, Backlog]:
    """The backlog of each enricher that has work left."""
    query = (
        select(lanes.c.kind, func.count(), func.max(type_coerce(tasks.c.error, Text)))
        .join(tasks, tasks.c.lane_id == lanes.c.lane_id)
        .where(lanes.c.kind.in_(HANDLERS), tasks.c.due_at.is_not(None))
        .group_by(lanes.c.kind)
    )
    return {
        kind: {"tasks": count, "error": error and json.loads(error)["message"]}
        for kind, count, error in read(tx.db, query)
    }


def _all_ads(tx: Transaction) -> Iterable[tuple[str, ...]]:
    return batched((row.ad_id for row in read(tx.db, OLDEST_FIRST)), _BATCH, strict=False)
