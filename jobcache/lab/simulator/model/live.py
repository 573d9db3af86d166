"""The simulator's second mode: a real broker and store, given real Observations on the virtual clock.

The engine asks the same questions as in memory, and the broker answers them. A device may take a task if
the broker leases it, the served value is the title in the ads table, and the next refresh is the task's due
time. So on one seed both modes must give the same run. Only discovery is left out: ads are queued directly.
"""

from datetime import UTC, datetime
from os import PathLike
from random import Random

from sqlalchemy import select

from jobcache import trust
from jobcache.broker import Broker
from jobcache.broker.admin import controls
from jobcache.broker.state import devices
from jobcache.broker.state.queue import new_lane, new_task, observe_task_id, wake
from jobcache.broker.state.repository import TrustRepository, trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import (
    AdapterSpec,
    BadInput,
    Lease,
    LeaseRequest,
    Observation,
    Refused,
    Submission,
    ids,
    sha256,
    timestamp,
)
from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.lab.simulator.model.schemes import Member, Scheme, Task, Trust
from jobcache.store import Store, tables
from jobcache.store.ads import read_ads
from jobcache.store.rows import by_key, insert_new, update_in
from jobcache.store.tables import SourceRow
from jobcache.trust.policy import HOUR

EPOCH = datetime(2027, 1, 1, tzinfo=UTC).timestamp()
WHY = "a simulated fleet"


class Loaded(Random):
    """Hands the broker the draw that the rules would get in memory."""

    draw = 0.5

    def random(self) -> float:
        return self.draw


class Live(Scheme):
    def __init__(self, scheme: Scheme, scenario: Scenario, target: str | PathLike[str]) -> None:
        if not isinstance(scheme, Trust):
            raise BadInput("A real broker runs a Policy, not a baseline or a Scheme.")
        if scenario.one_shot or scheme.policy.canary_rate:
            raise BadInput("One-shot tasks and canaries are simulated only in memory: leave out `store`.")
        self.policy = scheme.policy if scenario.adaptive else scheme.policy.but(adaptive_refresh=False)
        self.store, self._scenario = Store(target), scenario
        with self.store.read() as db:
            used = any(db.execute(select(table).limit(1)).first() for table in (tables.tasks, tables.devices))
        if used:
            self.store.close()
            raise BadInput(f"{self.store.name} is in use. A simulated fleet needs a new store.")

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._now, self._draws = EPOCH, Loaded()
        specs = [
            AdapterSpec(
                id=f"family-{number}", version="1", label=WHY, homepage="https://example.org", method="api",
                requests_per_minute=1e9, min_refresh_seconds=0,
            )
            for number in range(self._scenario.families)
        ]  # fmt: skip
        self.broker = Broker(self.store, specs, clock=lambda: self._now, random=self._draws)
        self.broker.write(controls.set_policy, self.policy, WHY)
        self.broker.write(controls.configure, WHY, freshness_seconds=self._scenario.window_hours * HOUR)
        self._tasks: dict[str, Task] = {}
        self._due: dict[int, float] = {}
        self._versions: set[tuple[str, str]] = set()
        self._gone: set[str] = set()
        self._held: tuple[str, Lease] | None = None

    def enroll(self, member: Member, now: float) -> bool:
        self._now = EPOCH + now
        try:
            self.broker.write(devices.add_device, member.id, member.cohort, vouched=member.vouched)
        except Refused:
            return False
        return True

    def attend(self, online: list[Member], now: float) -> None:
        self._release()
        self._now = EPOCH + now
        polling = [member.id for member in online]
        self.broker.write(lambda tx: update_in(tx.db, tables.devices.c.device_id, polling, seen_at=tx.now))

    def may_take(self, task: Task, member: Member, scope: trust.Scope, now: float) -> bool:
        self._release()
        task_id = _task_id(task)
        if task_id not in self._tasks or (scope.family, scope.version) not in self._versions:
            self.broker.write(self._introduce, task, scope)
        request = LeaseRequest(versions={scope.family: scope.version}, allow=(_host(task),), max_tasks=500)
        leases = self.broker.lease(member.id, request).leases
        self._held = (member.id, leases[0]) if leases else None
        return any(each.task_id == task_id for lease in leases for each in lease.tasks)

    def vote(
        self, task: Task, member: Member, scope: trust.Scope, value: str, now: float, canary: bool
    ) -> None:
        assert self._held, "may_take has just granted a lease"
        (_, lease), self._held = self._held, None
        self._draws.draw = self.random()
        answer = _observation(task, member, lease, value, self._now)
        (receipt,) = self.broker.submit(member.id, Submission(lease_id=lease.lease_id, observations=[answer]))
        if receipt.outcome != "accepted":
            raise Refused(receipt.reason or receipt.outcome, receipt.message or "The broker took no vote.")
        self.broker.read(self._read_back, task)

    def carries_validators(self, task: Task, draw: float) -> bool:
        return trust.may_carry_validators(self.policy, task.cell, draw)

    def interval(self, task: Task, window: float) -> float:
        return self._due[task.id] - self._now

    def forget(self, task: Task) -> None:
        self._release()
        self._tasks.pop(task_id := _task_id(task), None)
        self.broker.write(
            lambda tx: update_in(tx.db, tables.tasks.c.task_id, [task_id], due_at=None, voters=None)
        )

    def _release(self) -> None:
        """Give back, unanswered, the lease that was only asked for to see what it held."""
        if self._held:
            (device, lease), self._held = self._held, None
            self.broker.submit(device, Submission(lease_id=lease.lease_id))

    def _introduce(self, tx: Transaction, task: Task, scope: trust.Scope) -> None:
        """Queue an ad, and register a version, as discovery and the operator would have."""
        repository = TrustRepository(tx)
        repository.load_families([scope.family])
        trust.version_of(repository.ledger, scope.family, scope.version)
        repository.save()
        self._versions.add((scope.family, scope.version))
        board = f"https://{_host(task)}"
        source = SourceRow(ids.make_id("src_", board), board, board, scope.family, tx.now)
        insert_new(tx.db, tables.sources, [source])
        lane = new_lane("observe", "observe", scope.family, source.source_id, board, _host(task))
        insert_new(tx.db, tables.tasks, [new_task(tx, _task_id(task), lane, _url(task))])
        wake(tx, [lane], tx.now)
        self._tasks[_task_id(task)] = task

    def _read_back(self, tx: Transaction, task: Task) -> None:
        (row,) = by_key(tx.db, tables.tasks, [_task_id(task)]).values()
        ad = read_ads(tx.db, [row.ad_id])[row.ad_id] if row.ad_id else None
        task.cell = trust_of(row)
        task.cell.value = ad.cells.values["title"] if ad else None
        task.open, self._due[task.id] = task.cell.round is not None, row.due_at or 0
        standings = tx.db.scalars(select(tables.devices.c.standing))
        barred = {each.id for each in standings if each.revoked or each.lost_classes}
        self.revoked += sorted(barred - self._gone)
        self._gone.update(self.revoked)
        for task_id in tx.db.scalars(select(tables.tasks.c.task_id).where(tables.tasks.c.voters == "")):
            self._tasks[task_id].open = True
            self.reopened.append(self._tasks[task_id])


def _host(task: Task) -> str:
    return f"source-{task.source}.example"


def _url(task: Task) -> str:
    return f"https://{_host(task)}/{task.id}"


def _task_id(task: Task) -> str:
    return observe_task_id(ids.url_hash(_url(task)))


def _observation(task: Task, member: Member, lease: Lease, value: str, now: float) -> Observation:
    url, cells = _url(task), {"title": value, "language": "en"}
    return Observation.sealed(
        task_id=_task_id(task), lease_id=lease.lease_id, device_id=member.id, session_id="simulated",
        app_version="1", device_runtime_version="1",
        adapter_id=lease.adapter_id, adapter_version=lease.adapter_version,
        url=url, resolved_url=url, url_hash=ids.url_hash(url), ad_id=ids.ad_id(url, "en"),
        status="success", errors=[], fetched_at=timestamp(datetime.fromtimestamp(now, UTC)),
        content_hash=sha256(value), timing_ms=0, bytes_read=len(value), resource_policy={},
        fields={name: {"cell": {"kind": "value", "value": text}} for name, text in cells.items()},
        evidence_refs=[{"id": "page", "kind": "source-url", "url": url}],
    )  # fmt: skip
