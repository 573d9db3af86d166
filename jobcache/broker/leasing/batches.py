"""Making one lease from one lane, or noting that the lane has nothing for this device."""

from sqlalchemy import bindparam, select

from jobcache.broker.leasing import readings, validators
from jobcache.broker.leasing.selection import TaskSelector
from jobcache.broker.state import pacing
from jobcache.broker.state.handler import DueTask, handlers_of
from jobcache.broker.state.queue import next_due, reschedule
from jobcache.broker.state.transaction import Transaction, random_id
from jobcache.contract import Lease, Task
from jobcache.store.rows import insert_new, put, read_all, update_in
from jobcache.store.tables import LaneRow, LeaseRow, lanes, leases, tasks

MAX_OPEN_LEASES = 4  # in one lane
PASS_SECONDS = 60.0
_MAX_PASSERS = 32
_OPEN_LEASES = select(leases).where(leases.c.open_in == bindparam("lane"))


def lease_from(selector: TaskSelector) -> Lease | None:
    """Lease this device a batch of the lane's due tasks. If it may take none, set the lane aside."""
    tx, lane = selector.tx, selector.lane
    others = _open_leases(tx, lane)
    expiries = [lease.expires_at for lease in others]
    if len(others) >= MAX_OPEN_LEASES:
        reschedule(tx, lane, min(expiries))
        return None
    held = {task_id for lease in others for task_id in lease.tasks}
    while due := selector.due_tasks(held):
        if readings.too_soon(selector) and not readings.continued(selector, due):
            break
        canaries = selector.canaries(due, held)
        chosen = sorted(due + canaries, key=lambda task: task.task_id) if canaries else due
        if briefed := _brief(tx, lane, chosen):
            return _grant(selector, chosen, briefed, canaries)
    _pass(selector, held, expiries)
    return None


def _open_leases(tx: Transaction, lane: LaneRow) -> list[LeaseRow]:
    rows = read_all(tx.db, LeaseRow, _OPEN_LEASES, {"lane": lane.lane_id})
    expired = [lease for lease in rows if lease.expires_at <= tx.now]
    for lease in expired:
        lease.open_in, lease.counts = None, (lease.counts or {}) | {"expired": len(lease.tasks)}
    put(tx.db, leases, expired)
    return [lease for lease in rows if lease.open_in]


def _brief(tx: Transaction, lane: LaneRow, chosen: list[DueTask]) -> list[Task]:
    briefed = handlers_of(tx)[lane.kind].brief(tx, chosen)
    needless = {task.task_id for task in chosen} - {task.task_id for task in briefed}
    update_in(tx.db, tasks.c.task_id, needless, due_at=None, voters=None)
    return briefed


def _grant(
    selector: TaskSelector, chosen: list[DueTask], briefed: list[Task], canaries: list[DueTask]
) -> Lease:
    tx, lane, handler = selector.tx, selector.lane, handlers_of(selector.tx)[selector.lane.kind]
    continued = readings.continued(selector, chosen)
    earliest = min(task.due_at or tx.now for task in chosen)
    if selector.source and not continued and (lane.due_at or 0) < earliest:
        # The lane had priority so that a device could reuse its cached responses. This lease fetches
        # anew, so the lane gets its normal due time back.
        reschedule(tx, lane, earliest)
    if selector.spec:
        pacing.spend(tx, lane, int(not continued) if selector.one_request else len(briefed))
    invited = {} if canaries else validators.validators_to_send(selector, chosen)
    lease = Lease(
        lease_id=random_id("lease_"),
        task_class=handler.task_class,
        adapter_id=lane.adapter_id,
        adapter_version=selector.version,
        source=lane.reads,
        needs_key_of=selector.keyed_source,
        host=lane.host,
        reading=continued or readings.begin(selector),
        tasks=[
            task.model_copy(update={"validators": invited[task.task_id]}) if task.task_id in invited else task
            for task in briefed
        ],
        seconds=selector.seconds,
        freshness_seconds=pacing.longest_wait(tx, selector.source) if selector.source else None,
        accept_language=tx.settings.accept_language,
        requests_per_minute=pacing.rate_of(tx, lane.host, selector.spec),
        keep_evidence=bool(tx.run and lane.host and tx.settings.keep_responses),
        settings=handler.lease_settings(tx),
    )
    _record(selector, lease, chosen, canaries)
    return lease


def _record(selector: TaskSelector, lease: Lease, chosen: list[DueTask], canaries: list[DueTask]) -> None:
    rounds = {task.task_id: task.rounds for task in chosen}
    row = LeaseRow(
        lease_id=lease.lease_id,
        lane_id=selector.lane.lane_id,
        open_in=selector.lane.lane_id,
        device_id=selector.device.id,
        adapter_version=lease.adapter_version,
        app_version=selector.request.app_version,
        runtime=selector.request.runtime,
        tasks={task.task_id: rounds[task.task_id] if task.validators else None for task in lease.tasks},
        canaries=[task.task_id for task in canaries] or None,
        leased_at=selector.tx.now,
        expires_at=selector.tx.now + lease.seconds,
    )
    insert_new(selector.tx.db, leases, [row])


def _pass(selector: TaskSelector, held: set[str], expiries: list[float]) -> None:
    """Set the lane aside, for everyone or just for this device, so that the next request looks further."""
    tx, lane = selector.tx, selector.lane
    due = next_due(tx, lane.lane_id, tasks.c.task_id.not_in(held))
    if due is None or due > tx.now:
        reschedule(tx, lane, min(expiries if due is None else [due, *expiries], default=None))
        return
    coming = next_due(tx, lane.lane_id, tasks.c.due_at > tx.now)
    until = min(tx.now + PASS_SECONDS, coming or float("inf"), *expiries)
    passers = [tx.name_of(selector.device.id)]
    if lane.passed_by and lane.passed_until and lane.passed_until > tx.now:
        passers, until = [*lane.passed_by.split(), *passers], min(until, lane.passed_until)
    lane.passed_by, lane.passed_until = " ".join(passers[-_MAX_PASSERS:]), until
    put(tx.db, lanes, [lane])
