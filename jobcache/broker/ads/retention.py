"""Keeping the store bounded. The votes behind each current cell and its predecessor always stay."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import batched
from typing import Any

from sqlalchemy import Connection, Text, delete, exists, func, select, tuple_, type_coerce

from jobcache.broker.ads.cells import state_of, steps_of
from jobcache.broker.ads.rungs import write_ads
from jobcache.broker.state.handler import handlers_of, winners
from jobcache.broker.state.queue import keyed_task_id
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.counting import votes_of
from jobcache.common.responses import ResponseFolder
from jobcache.store import Store, get_setting, set_setting
from jobcache.store.bucket import Bucket
from jobcache.store.costs import meter_of
from jobcache.store.history import log
from jobcache.store.rows import Query, by_key, delete_in, read, rows_in
from jobcache.store.tables import (
    TaskRow,
    VoteRow,
    actions,
    ad_aliases,
    ad_work,
    ads,
    lanes,
    leases,
    moves,
    removed_ads,
    roles,
    score_events,
    tasks,
    texts,
    votes,
    work_cache,
)
from jobcache.store.texts import delete_texts
from jobcache.trust.policy import DAY, HOUR

type InTransaction = Callable[[Callable[[Transaction], Any]], Any]
type Keys = tuple[str, ...]

_AT_ONCE = 1_000  # rows in a transaction, so that no device waits long
_TEXT_ID = re.compile(r'"([0-9a-f]{32})"')
# The documents that may hold a text id, and when each was written.
_HOLDERS = (
    (votes.c.claim, votes.c.cast_at),
    (ads.c.cells, ads.c.written_at),
    (roles.c.cells, roles.c.written_at),
)


def apply_retention(store: Store, read_with: InTransaction, write_with: InTransaction) -> dict[str, int]:
    """Delete what is past its time. The callables each run a function in a transaction."""
    now, settings = read_with(lambda tx: (tx.now, tx.settings))
    earlier = read_with(lambda tx: get_setting(tx.db, "tidied_to")) or 0
    cutoff = now - settings.retention_days * DAY
    deleted = Counter[str]()

    def sweep(name: str, keys: Query, step: Callable[..., int], at_once: int = _AT_ONCE) -> None:
        found = read_with(lambda tx: [row[0] for row in read(tx.db, keys)])
        for some in batched(found, at_once, strict=False):
            deleted[name] += write_with(partial(step, keys=some, cutoff=cutoff))

    if settings.closed_ad_days:
        long_closed = ads.c.closed_at < now - settings.closed_ad_days * DAY
        sweep("ads", select(ads.c.task_id).where(long_closed), _forget_ads)
    sweep("tasks", _finished(cutoff), _forget_tasks)
    sweep("work_cache", _unwanted(cutoff), _forget_work)
    sweep("votes", _aged(earlier, cutoff), _prune_votes)
    sweep("leases", select(leases.c.lease_id).where(leases.c.expires_at < cutoff), _drop_leases)
    scored = select(score_events.c.device_id).where(score_events.c.at < cutoff).distinct()
    sweep("score_events", scored, _drop_score_events, at_once=10)
    if settings.history_days:
        deleted["history"] = write_with(partial(_forget_history, cutoff=now - settings.history_days * DAY))
    if deleted["history"] or deleted["votes"] or deleted["ads"] or deleted["tasks"]:
        with store.read() as db:
            unused = set(db.scalars(select(texts.c.text_id))) - _texts_in_use(db, 0) - log.texts_in_log(db)
            logged = log.head(db).seq
        deleted["texts"] = write_with(partial(_drop_texts, unused=unused, since=now - HOUR, logged=logged))
    write_with(lambda tx: set_setting(tx.db, "tidied_to", max(earlier, cutoff)))
    write_with(lambda tx: set_setting(tx.db, "tidied_at", now))
    return dict(+deleted)


def drop_responses(store: Store, place: ResponseFolder | Bucket, now: float) -> int:
    """Delete the raw responses that no vote cites any more. Recent ones stay, as their votes may yet come."""
    if not (unused := set(place.keys_before(now - 2 * DAY))):
        return 0
    with store.read() as db:
        cited = select(votes.c.evidence).where(votes.c.evidence.is_not(None))
        for evidence in db.scalars(cited.execution_options(yield_per=_AT_ONCE)):
            unused -= {each["key"] for each in evidence.get("observation", {}).get("object_refs", ())}
    place.delete(unused)
    return len(unused)


def _forget_history(tx: Transaction, cutoff: float) -> int:
    count, last_cursor = log.forget_before(tx.db, cutoff)
    if count:
        reach = get_setting(tx.db, "history") or {}
        first_cursor = max(last_cursor, reach.get("first_cursor", 0))
        set_setting(tx.db, "history", reach | {"kept_from": cutoff, "first_cursor": first_cursor})
    return count


def _drop_leases(tx: Transaction, keys: Keys, cutoff: float) -> int:
    delete_in(tx.db, leases.c.lease_id, keys)
    return len(keys)


def _drop_score_events(tx: Transaction, keys: Keys, cutoff: float) -> int:
    old = delete(score_events).where(score_events.c.device_id.in_(keys), score_events.c.at < cutoff)
    count = tx.db.execute(old).rowcount
    meter_of(tx.db).touched(score_events, count)
    return count


def _forget_ads(tx: Transaction, keys: Keys, cutoff: float) -> int:
    rows = [task for task in by_key(tx.db, tasks, keys).values() if task.value == "closed"]
    return forget_ads(tx, rows)


def forget_ads(tx: Transaction, rows: list[TaskRow]) -> int:
    """Delete these tasks, with their ads and votes."""
    delete_in(tx.db, moves.c.to_task_id, [task.task_id for task in rows])
    write_ads(tx, [(task, []) for task in rows])
    return _drop_tasks(tx, [task.task_id for task in rows])


def _finished(cutoff: float) -> Query:
    """Tasks that are long done: enrichment, whose results are kept apart, and URLs that never were ads."""
    enriching = lanes.c.source_id.is_(None)
    never_an_ad = (lanes.c.kind == "observe") & tasks.c.ad_id.is_(None) & ~tasks.c.listed
    never_an_ad &= ~exists().where(moves.c.task_id == tasks.c.task_id)
    return (
        select(tasks.c.task_id)
        .join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        .where(enriching | never_an_ad, tasks.c.due_at.is_(None), tasks.c.voters.is_(None))
        .where(func.coalesce(tasks.c.answered_at, 0.0) < cutoff)
    )


def _forget_tasks(tx: Transaction, keys: Keys, cutoff: float) -> int:
    still = rows_in(tx.db, _finished(cutoff), tasks.c.task_id, keys)
    return _drop_tasks(tx, [row.task_id for row in still])


def _unwanted(cutoff: float) -> Query:
    """Cached answers for texts that no ad has any more."""
    in_use = exists().where(ad_work.c.work_key == work_cache.c.work_key)
    return select(work_cache.c.work_key).where(work_cache.c.done_at < cutoff, ~in_use)


def _forget_work(tx: Transaction, keys: Keys, cutoff: float) -> int:
    still = [row.work_key for row in rows_in(tx.db, _unwanted(cutoff), work_cache.c.work_key, keys)]
    # A key is queued only once, so its task must go too.
    _drop_tasks(tx, [keyed_task_id(kind, key) for kind in handlers_of(tx) for key in still])
    delete_in(tx.db, work_cache.c.work_key, still)
    return len(still)


def _drop_tasks(tx: Transaction, task_ids: list[str]) -> int:
    for table in (votes, ad_aliases, moves, removed_ads, tasks):
        delete_in(tx.db, table.c.task_id, task_ids)
    return len(task_ids)


def _aged(earlier: float, cutoff: float) -> Query:
    """Tasks with a vote that has passed its time since retention last ran. The others were pruned then."""
    decided_at = func.coalesce(votes.c.decided_at, votes.c.cast_at)
    old = select(votes.c.task_id).where(decided_at < cutoff).group_by(votes.c.task_id)
    return old.having(func.count() > 1, func.max(decided_at) >= earlier)


def _prune_votes(tx: Transaction, keys: Keys, cutoff: float) -> int:
    recent = select(actions.c.action_id).where(actions.c.kind == "rollback", actions.c.at >= cutoff)
    may_be_undone = {row.action_id for row in read(tx.db, recent)}
    rows = by_key(tx.db, tasks, keys)
    homes = by_key(tx.db, lanes, (task.lane_id for task in rows.values()))
    doomed = []
    for task_id, cast in votes_of(tx, rows).items():
        if any(vote.left_out_by in may_be_undone for vote in cast):
            continue
        of_an_ad = homes[rows[task_id].lane_id].kind == "observe"
        doomed += [(task_id, vote.vote_id) for vote in _superseded(cast, cutoff, of_an_ad)]
    for some in batched(doomed, _AT_ONCE // 4, strict=False):
        chosen = votes.c.task_id.in_({task_id for task_id, _ in some}) & tuple_(*votes.primary_key).in_(some)
        tx.db.execute(delete(votes).where(chosen))
    return len(doomed)


def _superseded(cast: list[VoteRow], cutoff: float, of_an_ad: bool) -> list[VoteRow]:
    old = [vote for vote in cast if (vote.decided_at or vote.cast_at) < cutoff]
    # A rollback reaches only recent votes, so the values that it falls back on come from the old ones.
    needed = _rounds_behind_cells(old) if of_an_ad else set()
    needed |= {vote.round for vote in [vote for vote in winners(old) if vote.state == "admitted"][-2:]}
    needed |= {vote.round for vote in winners(old)[-1:]}
    doomed = [vote for vote in old if vote.round not in needed and vote.state != "waiting"]
    if of_an_ad and state_of([vote for vote in cast if vote not in doomed]) != state_of(cast):
        return []
    return doomed


def _rounds_behind_cells(cast: list[VoteRow]) -> set[int | None]:
    changes: dict[str, list[int | None]] = defaultdict(list)
    for step in steps_of(cast):
        for name in step.changed:
            changes[name].append(step.vote.round)
    return {number for rounds in changes.values() for number in rounds[-2:]}


def _texts_in_use(db: Connection, since: float) -> set[str]:
    used: set[str] = set()
    for document, written_at in _HOLDERS:
        query = select(type_coerce(document, Text)).where(written_at >= since, document.is_not(None))
        for text in db.scalars(query.execution_options(yield_per=_AT_ONCE)):
            used.update(_TEXT_ID.findall(text))
    return used


def _drop_texts(tx: Transaction, unused: set[str], since: float, logged: int) -> int:
    # A vote may have brought one back meanwhile.
    unused = unused - _texts_in_use(tx.db, since) - log.texts_in_log(tx.db, logged)
    delete_texts(tx.db, unused)
    return len(unused)
