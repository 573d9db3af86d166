"""Keeping the store bounded. The votes behind each current cell and its predecessor always stay."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import batched
from typing import Any

from sqlalchemy import Connection, Text, delete, exists, func, select, tuple_, type_coerce

from jobcache.broker.history import state_of, steps_of
from jobcache.broker.queue import keyed_task_id
from jobcache.broker.rungs import write_ads
from jobcache.broker.settings import DAY, HOUR
from jobcache.broker.turn import Turn
from jobcache.broker.voting import votes_of
from jobcache.broker.work import winners
from jobcache.store import Store, set_setting
from jobcache.store.rows import Record, by_key, delete_in, read
from jobcache.store.tables import (
    ad_aliases,
    ad_work,
    ads,
    lanes,
    leases,
    roles,
    score_events,
    tasks,
    texts,
    votes,
    work_cache,
)

type Write = Callable[[Callable[[Turn], Any]], Any]

_AT_ONCE = 1_000  # rows in a transaction, so that no device waits long
_TEXT_ID = re.compile(r'"([0-9a-f]{32})"')
# The documents that may hold a text id, and when each was written.
_HOLDERS = (
    (votes.c.claim, votes.c.cast_at),
    (ads.c.cells, ads.c.written_at),
    (roles.c.cells, roles.c.written_at),
)


def tidy(store: Store, look: Write, write: Write) -> dict[str, int]:
    """Delete what is past its time. `look` and `write` each run a function in a transaction."""
    now, settings = look(lambda turn: (turn.now, turn.settings))
    cutoff = now - settings.retention_days * DAY
    deleted = Counter[str]()

    def each_batch(name: str, query: Any, step: Callable[..., int]) -> None:
        keys = look(lambda turn: [row[0] for row in read(turn.db, query)])
        for some in batched(keys, _AT_ONCE, strict=False):
            deleted[name] += write(partial(step, keys=some))

    if settings.closed_ad_days:
        long_closed = ads.c.closed_at < now - settings.closed_ad_days * DAY
        each_batch("ads", select(ads.c.task_id).where(long_closed), _forget_ads)
    each_batch(
        "tasks", select(tasks.c.task_id).where(*_finished(cutoff)), partial(_forget_tasks, cutoff=cutoff)
    )
    each_batch(
        "work_cache",
        select(work_cache.c.work_key).where(*_unwanted(cutoff)),
        partial(_forget_work, cutoff=cutoff),
    )
    old = select(votes.c.task_id).where(votes.c.cast_at < cutoff).group_by(votes.c.task_id)
    each_batch("votes", old.having(func.count() > 1), partial(_prune_votes, cutoff=cutoff))
    each_batch(
        "leases",
        select(leases.c.lease_id).where(leases.c.expires_at < cutoff),
        partial(_drop, leases.c.lease_id),
    )
    stale_events = select(score_events.c.event_id).where(score_events.c.at < cutoff)
    each_batch("score_events", stale_events, partial(_drop, score_events.c.event_id))
    if deleted["votes"] or deleted["ads"] or deleted["tasks"]:
        with store.read() as db:
            unused = set(db.scalars(select(texts.c.text_id))) - _texts_in_use(db, 0)
        deleted["texts"] = write(partial(_drop_texts, unused=unused, since=now - HOUR))
    write(lambda turn: set_setting(turn.db, "tidied_at", now))
    return dict(+deleted)


def _drop(column: Any, turn: Turn, keys: tuple[str, ...]) -> int:
    delete_in(turn.db, column, keys)
    return len(keys)


def _forget_ads(turn: Turn, keys: tuple[str, ...]) -> int:
    rows = [task for task in by_key(turn.db, tasks, keys).values() if task["belief"]["value"] == "closed"]
    write_ads(turn, [(task, []) for task in rows])
    return _drop_tasks(turn, [task["task_id"] for task in rows])


def _finished(cutoff: float) -> list[Any]:
    """Enrichment tasks, long done. Their results are kept apart, so only a rollback had use for them."""
    enriching = tasks.c.lane_id.in_(select(lanes.c.lane_id).where(lanes.c.source_id.is_(None)))
    done = tasks.c.due_at.is_(None) & tasks.c.voters.is_(None)
    return [enriching, done, func.coalesce(tasks.c.answered_at, 0) < cutoff]


def _forget_tasks(turn: Turn, keys: tuple[str, ...], cutoff: float) -> int:
    still = select(tasks.c.task_id).where(tasks.c.task_id.in_(keys), *_finished(cutoff))
    return _drop_tasks(turn, [row.task_id for row in read(turn.db, still)])


def _unwanted(cutoff: float) -> list[Any]:
    """Cached answers for texts that no ad has any more."""
    return [work_cache.c.done_at < cutoff, ~exists().where(ad_work.c.work_key == work_cache.c.work_key)]


def _forget_work(turn: Turn, keys: tuple[str, ...], cutoff: float) -> int:
    still = select(work_cache.c.work_key).where(work_cache.c.work_key.in_(keys), *_unwanted(cutoff))
    keys = tuple(row.work_key for row in read(turn.db, still))
    # A key is queued only once, so its task must go too.
    _drop_tasks(turn, [keyed_task_id(kind, key) for kind in turn.works for key in keys])
    return _drop(work_cache.c.work_key, turn, keys)


def _drop_tasks(turn: Turn, task_ids: list[str]) -> int:
    for table in (votes, ad_aliases, tasks):
        delete_in(turn.db, table.c.task_id, task_ids)
    return len(task_ids)


def _prune_votes(turn: Turn, keys: tuple[str, ...], cutoff: float) -> int:
    rows = by_key(turn.db, tasks, keys)
    homes = by_key(turn.db, lanes, (task["lane_id"] for task in rows.values()))
    doomed = []
    for task_id, cast in votes_of(turn, rows).items():
        of_an_ad = homes[rows[task_id]["lane_id"]]["kind"] == "observe"
        doomed += [(task_id, vote["vote_id"]) for vote in _superseded(cast, cutoff, of_an_ad)]
    for some in batched(doomed, _AT_ONCE // 4, strict=False):
        chosen = votes.c.task_id.in_({task_id for task_id, _ in some}) & tuple_(*votes.primary_key).in_(some)
        turn.db.execute(delete(votes).where(chosen))
    return len(doomed)


def _superseded(cast: list[Record], cutoff: float, of_an_ad: bool) -> list[Record]:
    old = [vote for vote in cast if (vote.get("decided_at") or vote["cast_at"]) < cutoff]
    # A rollback reaches only recent votes. What it falls back on is decided among the old ones.
    needed = _rounds_behind_cells(old) if of_an_ad else set()
    needed |= {vote["round"] for vote in [vote for vote in winners(old) if vote["state"] == "admitted"][-2:]}
    needed |= {vote["round"] for vote in winners(old)[-1:]}
    doomed = [vote for vote in old if vote["round"] not in needed and vote["state"] != "waiting"]
    if of_an_ad and state_of([vote for vote in cast if vote not in doomed]) != state_of(cast):
        return []
    return doomed


def _rounds_behind_cells(cast: list[Record]) -> set[int]:
    changes: dict[str, list[int]] = defaultdict(list)
    for step in steps_of(cast):
        for name in step.changed:
            changes[name].append(step.vote["round"])
    return {number for rounds in changes.values() for number in rounds[-2:]}


def _texts_in_use(db: Connection, since: float) -> set[str]:
    used: set[str] = set()
    for document, written_at in _HOLDERS:
        query = select(type_coerce(document, Text)).where(written_at >= since, document.is_not(None))
        for text in db.scalars(query.execution_options(yield_per=_AT_ONCE)):
            used.update(_TEXT_ID.findall(text))
    return used


def _drop_texts(turn: Turn, unused: set[str], since: float) -> int:
    unused = unused - _texts_in_use(turn.db, since)  # a vote may have brought one back meanwhile
    delete_in(turn.db, texts.c.text_id, unused)
    return len(unused)
