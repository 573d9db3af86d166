"""Making one lease from one lane, or noting that the lane has nothing for this device."""

from sqlalchemy import select

from jobcache.broker.leasing import readings, validators
from jobcache.broker.leasing.selection import Choice
from jobcache.broker.state import pacing
from jobcache.broker.state.queue import next_due, save_lane
from jobcache.broker.state.transaction import Turn, random_id
from jobcache.contract import Lease, Task
from jobcache.store.rows import Record, insert_new, put, read, records, update_in
from jobcache.store.tables import leases, tasks

MAX_OPEN_LEASES = 4  # in one lane
PASS_SECONDS = 60.0
_MAX_PASSERS = 32


def lease_from(choice: Choice) -> Lease | None:
    turn, lane = choice.turn, choice.lane
    others = _open_leases(turn, lane)
    expiries = [lease["expires_at"] for lease in others]
    if len(others) >= MAX_OPEN_LEASES:
        save_lane(turn, lane, due_at=min(expiries))
        return None
    held = {task_id for lease in others for task_id in lease["tasks"]}
    while due := choice.due_tasks(held):
        if readings.too_soon(choice) and not readings.continued(choice, due):
            break
        canaries = choice.canaries(due, held)
        chosen = sorted(due + canaries, key=lambda task: task["task_id"]) if canaries else due
        if briefed := _brief(turn, lane, chosen):
            return _grant(choice, chosen, briefed, canaries)
    _pass(choice, held, expiries)
    return None


def _open_leases(turn: Turn, lane: Record) -> list[Record]:
    rows = records(read(turn.db, select(leases).where(leases.c.open_in == lane["lane_id"])))
    expired = [lease for lease in rows if lease["expires_at"] <= turn.now]
    for lease in expired:
        lease.update(open_in=None, counts=(lease["counts"] or {}) | {"expired": len(lease["tasks"])})
    put(turn.db, leases, expired)
    return [lease for lease in rows if lease["open_in"]]


def _brief(turn: Turn, lane: Record, chosen: list[Record]) -> list[Task]:
    briefed = turn.works[lane["kind"]].brief(turn, chosen)
    needless = {task["task_id"] for task in chosen} - {task.task_id for task in briefed}
    update_in(turn.db, tasks.c.task_id, needless, due_at=None, voters=None)
    return briefed


def _grant(choice: Choice, chosen: list[Record], briefed: list[Task], canaries: list[Record]) -> Lease:
    turn, lane, work = choice.turn, choice.lane, choice.turn.works[choice.lane["kind"]]
    continued = readings.continued(choice, chosen)
    earliest = min(task["due_at"] or turn.now for task in chosen)
    if choice.source and not continued and lane["due_at"] < earliest:
        save_lane(turn, lane, due_at=earliest)  # it leaves the front, as its responses are gone
    if choice.spec:
        pacing.spend(turn, lane, int(not continued) if choice.one_request else len(briefed))
    invited = {} if canaries else validators.invitations(choice, chosen)
    lease = Lease(
        lease_id=random_id("lease_"),
        task_class=lane["task_class"],
        adapter_id=lane["adapter_id"],
        adapter_version=choice.version,
        source=lane["reads"],
        host=lane["host"],
        reading=continued or readings.begin(choice),
        tasks=[
            task.model_copy(update={"validators": invited[task.task_id]}) if task.task_id in invited else task
            for task in briefed
        ],
        seconds=choice.seconds,
        freshness_seconds=pacing.longest_wait(turn, choice.source) if choice.source else None,
        accept_language=turn.settings.accept_language,
        requests_per_minute=pacing.rate_of(turn, lane["host"], choice.spec),
        keep_evidence=work.keeps_evidence,
        settings=work.lease_settings(turn),
    )
    _record(choice, lease, chosen, canaries)
    return lease


def _record(choice: Choice, lease: Lease, chosen: list[Record], canaries: list[Record]) -> None:
    rounds = {task["task_id"]: task["rounds"] for task in chosen}
    row = {
        "lease_id": lease.lease_id,
        "lane_id": choice.lane["lane_id"],
        "open_in": choice.lane["lane_id"],
        "device_id": choice.device.id,
        "adapter_version": lease.adapter_version,
        "app_version": choice.request.app_version,
        "runtime": choice.request.runtime,
        "tasks": {task.task_id: rounds[task.task_id] if task.validators else None for task in lease.tasks},
        "canaries": [task["task_id"] for task in canaries] or None,
        "leased_at": choice.turn.now,
        "expires_at": choice.turn.now + lease.seconds,
    }
    insert_new(choice.turn.db, leases, [row])


def _pass(choice: Choice, held: set[str], expiries: list[float]) -> None:
    """Set the lane aside, for everyone or just for this device, so that the next request looks further."""
    turn, lane = choice.turn, choice.lane
    due = next_due(turn, lane["lane_id"], tasks.c.task_id.not_in(held))
    if due is None or due > turn.now:
        save_lane(turn, lane, due_at=min(expiries if due is None else [due, *expiries], default=None))
        return
    coming = next_due(turn, lane["lane_id"], tasks.c.due_at > turn.now)
    until = min(turn.now + PASS_SECONDS, coming or float("inf"), *expiries)
    passers = [turn.name_of(choice.device.id)]
    if (lane["passed_until"] or 0) > turn.now:
        passers, until = [*lane["passed_by"].split(), *passers], min(until, lane["passed_until"])
    save_lane(turn, lane, passed_by=" ".join(passers[-_MAX_PASSERS:]), passed_until=until)
