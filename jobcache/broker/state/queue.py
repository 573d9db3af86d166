"""Putting tasks in lanes, and keeping each lane's due time true."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, bindparam, func, select

from jobcache.broker.state.handler import handlers_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, host_of, ids
from jobcache.store.rows import by_key, insert_new, put, read, update_in
from jobcache.store.tables import LaneRow, LeaseRow, TaskRow, lanes, leases, sources, tasks

FRONT = 0.0  # the due time of a lane whose responses a device holds: it goes next, while they are fresh
_FIRST_DUE = select(func.min(tasks.c.due_at)).where(tasks.c.lane_id == bindparam("lane"))


def observe_task_id(url_hash: str) -> str:
    """The id of the one task that reads this URL, whichever sources list it."""
    return "task_" + url_hash[:24]


def keyed_task_id(kind: str, key: str) -> str:
    """The id of any other task. Queuing the same key twice makes one task."""
    return ids.make_id("task_", f"{kind}\n{key}")


def new_lane(
    kind: str,
    task_class: str,
    adapter_id: str,
    source_id: str | None = None,
    reads: str | None = None,
    host: str | None = None,
) -> LaneRow:
    """A lane whose id follows from what its tasks share. It is not saved yet."""
    named = (kind, task_class, adapter_id, source_id, reads, host)
    return LaneRow(ids.make_id("lane_", "\n".join(map(str, named))), *named)


def host_for(spec: AdapterSpec, url: str) -> str:
    """The host whose budget a reading of this URL spends: the adapter's own that is nearest to the URL's."""
    host = host_of(url)
    labels = set(host.split("."))
    return min(spec.hosts, key=lambda own: len(labels ^ set(own.split("."))), default=host)


def new_task(
    tx: Transaction, task_id: str, lane: LaneRow, url: str, ad_id: str | None = None, input: Any = None
) -> TaskRow:
    """A task that is due now. It is not saved yet."""
    return TaskRow(task_id, lane.lane_id, url, lane.source_id, ad_id=ad_id, input=input, due_at=tx.now)


def enqueue(tx: Transaction, kind: str, wanted: Iterable[tuple[str, str, str | None, Any]]) -> None:
    """Queue enrichment tasks, each given as (key, url, ad id, input). A key is only ever queued once."""
    lane = new_lane(kind, handlers_of(tx)[kind].task_class, kind)
    rows = [
        new_task(tx, keyed_task_id(kind, key), lane, url, ad_id=ad_id, input=given)
        for key, url, ad_id, given in wanted
    ]
    if rows:
        insert_new(tx.db, tasks, rows)
        wake(tx, [lane], tx.now)


def wake(tx: Transaction, wanted: Collection[LaneRow], due_at: float) -> None:
    """See that these lanes exist and are due by this time."""
    stored = by_key(tx.db, lanes, (lane.lane_id for lane in wanted))
    rows = {lane.lane_id: stored.get(lane.lane_id, lane) for lane in wanted}
    woken = [_woken(lane, due_at) for lane in rows.values()]
    # A needless write would make any two brokers' transactions conflict.
    put(tx.db, lanes, [lane for lane in woken if lane != stored.get(lane.lane_id)])


def wake_lanes_of(tx: Transaction, rows: Iterable[TaskRow | LeaseRow]) -> None:
    """Have the lanes of these tasks or leases looked at now."""
    wake(tx, by_key(tx.db, lanes, (row.lane_id for row in rows)).values(), tx.now)


def make_due(tx: Transaction, rows: Collection[TaskRow]) -> None:
    """Save these tasks as due now."""
    for task in rows:
        task.due_at, task.attempts = tx.now, 0
    put(tx.db, tasks, rows)
    wake_lanes_of(tx, rows)


def shorten_waits(tx: Transaction, window: float, which_sources: ColumnElement[bool]) -> None:
    """After a freshness window was lowered, have these sources' tasks fall due by the new one."""
    chosen = (
        select(lanes.c.lane_id).join(sources, sources.c.source_id == lanes.c.source_id).where(which_sources)
    )
    latest = tasks.c.answered_at + float(window)
    late = tasks.c.lane_id.in_(chosen) & (tasks.c.due_at > latest) & (tasks.c.attempts == 0)
    lane_ids = [row.lane_id for row in read(tx.db, select(tasks.c.lane_id).where(late).distinct())]
    tx.db.execute(tasks.update().where(late).values(due_at=latest))
    wake(tx, by_key(tx.db, lanes, lane_ids).values(), tx.now)


def release(tx: Transaction, lease_ids: Collection[str]) -> None:
    """End leases that will get no answer, so that their tasks need not wait for them to expire."""
    if rows := by_key(tx.db, leases, lease_ids):
        update_in(tx.db, leases.c.lease_id, rows, open_in=None, ended_at=tx.now)
        wake_lanes_of(tx, rows.values())


def next_due(tx: Transaction, lane_id: str, *conditions: Any) -> float | None:
    """When the first of a lane's tasks that meets these conditions is due."""
    query = _FIRST_DUE.where(*conditions) if conditions else _FIRST_DUE
    earliest: float | None = read(tx.db, query, {"lane": lane_id})[0][0]
    return earliest


def names(column: ColumnElement[str], name: str) -> ColumnElement[bool]:
    """Whether a column of names between spaces holds this one."""
    return (" " + column + " ").contains(f" {name} ", autoescape=True)


def reschedule(tx: Transaction, lane: LaneRow, due_at: float | None) -> None:
    """Save a lane with a new due time, or with None as having no work."""
    lane.due_at = due_at
    put(tx.db, lanes, [lane])


def _woken(lane: LaneRow, due_at: float) -> LaneRow:
    earliest = due_at if lane.due_at is None else min(lane.due_at, due_at)
    return replace(lane, due_at=earliest, passed_by=None, passed_until=None)
