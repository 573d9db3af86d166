"""The operator's calls on roles, employers and enrichment. Run one with `broker.write`."""

import json
from collections.abc import Iterable
from itertools import batched
from typing import Any

from sqlalchemy import Text, func, select, type_coerce

from jobcache.broker.enrichment.annotate import AnnotateHandler, queue_annotation
from jobcache.broker.enrichment.blocking import keys_of
from jobcache.broker.enrichment.embed import EmbedHandler
from jobcache.broker.enrichment.extract import ExtractHandler
from jobcache.broker.enrichment.match import MatchHandler, match_annotated
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.handler import AdChange, TaskHandler
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import BadInput, ids
from jobcache.contract.enrichment import VERSIONS, EnrichmentSettings
from jobcache.contract.validation import validate
from jobcache.store import get_setting, roles, set_setting, tables
from jobcache.store.ads import Ad, current_id, read_ads, read_members
from jobcache.store.enrichment import read_settings, write_settings
from jobcache.store.rows import by_key, delete_in, insert_new, read, rows_in, update_in
from jobcache.store.tables import OrgRow, PinRow, ad_work, ads, lanes, orgs, pins, tasks

_BATCH = 2_000
_OLDEST_FIRST = select(ads.c.ad_id).order_by(ads.c.first_seen, ads.c.ad_id)
_EMBEDDING, _EXTRACTING = EmbedHandler(), ExtractHandler()
HANDLERS: dict[str, TaskHandler] = {
    "annotate": AnnotateHandler(), "match": MatchHandler(), "embed": _EMBEDDING, "extract": _EXTRACTING,
}  # fmt: skip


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


def waiting(tx: Transaction) -> dict[str, dict[str, Any]]:
    """For each enricher with work left: how many tasks, and why one last failed, if any did."""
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


def move(tx: Transaction, ad_id: str, role_id: str, reason: str) -> None:
    """Put an ad in a role. Nothing that it shows changes, and matching leaves it there."""
    ad = _ad(tx, ad_id)
    if not (role := by_key(tx.db, tables.roles, [role_id]).get(role_id)):
        raise BadInput(f"There is no role {role_id[:80]!r}.")
    if role_id != ad.row.role_id:
        roles.reparent(tx.db, [(ad, role)], tx.now)
    _pin(tx, ad)
    log_action(tx, "move", reason, ad_id=ad.ad_id, left=ad.row.role_id, role_id=role_id)


def split(tx: Transaction, ad_id: str, reason: str) -> str:
    """Give an ad a role of its own, which matching never joins to the one that it left. Returns its id."""
    ad = _ad(tx, ad_id)
    if len(read_members(tx.db, [ad.row.role_id])) == 1:
        raise BadInput(f"{ad_id} is already the only ad of its role.")
    (role_id,) = roles.split(tx.db, [ad], tx.now)
    _pin(tx, ad)
    log_action(tx, "split", reason, ad_id=ad.ad_id, left=ad.row.role_id, role_id=role_id)
    return role_id


def synthesize(tx: Transaction, role_id: str, reason: str) -> dict[str, list[str]]:
    """Promote a role's majority values, and fill its ads' blanks with them. Returns what each ad gained."""
    if not by_key(tx.db, tables.roles, [role_id]):
        raise BadInput(f"There is no role {role_id[:80]!r}.")
    gains = roles.synthesize(tx.db, role_id, tx.now)
    log_action(tx, "synthesize", reason, role_id=role_id, filled=gains)
    changes = [
        AdChange(ad.ad_id, ad.row.url, role_id, ad.cells, gains[ad.ad_id])
        for ad in read_ads(tx.db, gains).values()
    ]
    for handler in HANDLERS.values():
        handler.ads_changed(tx, changes)
    return gains


def alias(tx: Transaction, name: str, of: str | None, reason: str) -> int:
    """Make one employer's name stand for another's, or with None for itself. Counts the ads to regroup."""
    if not name.strip() or (of is not None and not of.strip()):
        raise BadInput("An employer's name can't be blank.")
    org_id, true_id = ids.org_id(name), of and ids.org_id(of)
    insert_new(tx.db, orgs, [OrgRow(ids.org_id(each), each) for each in (name, of) if each])
    if true_id:
        true_id = by_key(tx.db, orgs, [true_id])[true_id].alias_of or true_id
        if true_id == org_id:
            raise BadInput(f"{of!r} already stands for {name!r}.")
    followers = rows_in(tx.db, select(orgs.c.org_id), orgs.c.alias_of, [org_id] if true_id else [])
    renamed = [org_id, *(row.org_id for row in followers)]
    update_in(tx.db, orgs.c.org_id, renamed, alias_of=true_id)
    theirs = rows_in(tx.db, select(ads.c.ad_id), ads.c.org_id, renamed)
    affected = read_ads(tx.db, (row.ad_id for row in theirs))
    queue_annotation(tx, {ad_id: ad.values for ad_id, ad in affected.items()})
    log_action(tx, "alias", reason, name=name, of=of)
    return len(affected)


def _all_ads(tx: Transaction) -> Iterable[tuple[str, ...]]:
    return batched((row.ad_id for row in read(tx.db, _OLDEST_FIRST)), _BATCH, strict=False)


def _ad(tx: Transaction, ad_id: str) -> Ad:
    if not (found := read_ads(tx.db, [current_id(tx.db, ad_id)])):
        raise BadInput(f"There is no ad {ad_id[:80]!r}.")
    return found.popitem()[1]


def _pin(tx: Transaction, ad: Ad) -> None:
    """Pin an ad that was moved, and one that it left behind."""
    behind = rows_in(tx.db, _OLDEST_FIRST.limit(1), ads.c.role_id, [ad.row.role_id])
    insert_new(tx.db, pins, [PinRow(ad_id) for ad_id in {ad.ad_id, *(row.ad_id for row in behind)}])
