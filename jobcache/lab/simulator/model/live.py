"""The simulator's second mode: a real broker and store, given real Observations on the virtual clock.

The engine asks the same questions as in memory, and the broker answers them. A device gets the tasks that
the broker leases it, the served value is the title in the ads table, and the next refresh is the task's due
time. So on one seed both modes must give the same run. Only discovery is left out: ads are queued directly.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from math import ceil
from os import PathLike
from random import Random

from sqlalchemy import select

from jobcache import trust
from jobcache.broker import Broker
from jobcache.broker.admin import controls
from jobcache.broker.ads.observe import ObserveHandler
from jobcache.broker.state import devices
from jobcache.broker.state.queue import new_lane, new_task, observe_task_id, release, wake
from jobcache.broker.state.repository import TrustRepository, trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import (
    UNCHANGED,
    AdapterSpec,
    BadInput,
    Lease,
    LeaseRequest,
    Observation,
    Refused,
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

EPOCH = datetime(2026, 12, 31, tzinfo=UTC).timestamp()  # A Thursday, like day 0 in memory.
WHY = "a simulated fleet"


class LoadedDice(Random):
    """Hands the broker the draw that the rules would get in memory."""

    draw = 0.5
    others: Random

    def random(self) -> float:
        return self.draw

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        """How many canaries a lease gets. The broker picks those by draws of its own."""
        return self.others.binomialvariate(n, p)

    def sample[T](self, population: Sequence[T], k: int, *, counts: Iterable[int] | None = None) -> list[T]:
        return self.others.sample(population, k)


class OneShotHandler(ObserveHandler):
    """Has the broker treat ads as tasks whose answer never changes, as it does enrichment."""

    one_shot = True


class Live(Scheme):
    """A scheme that asks a real broker."""

    def __init__(self, scheme: Scheme, scenario: Scenario, target: str | PathLike[str]) -> None:
        if not isinstance(scheme, Trust):
            raise BadInput("A real broker runs a Policy, not a baseline or a Scheme.")
        if scenario.lists:
            raise BadInput("Lists with fingerprints are simulated only in memory: leave out `store`.")
        self.policy = scheme.policy if scenario.adaptive else scheme.policy.but(adaptive_refresh=False)
        self.store, self._scenario = Store(target), scenario
        with self.store.read() as db:
            used = any(db.execute(select(table).limit(1)).first() for table in (tables.tasks, tables.devices))
        if used:
            self.store.close()
            raise BadInput(f"{self.store.name} is in use. A simulated fleet needs a new store.")

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._now, self._draws = EPOCH, LoadedDice()
        self._draws.others = Random(seed)
        specs = [
            AdapterSpec(
                id=f"family-{number}", version="1", label=WHY, homepage="https://example.org", method="api",
                requests_per_minute=1e9, min_refresh_seconds=0,
            )
            for number in range(self._scenario.families)
        ]  # fmt: skip
        self.broker = Broker(self.store, specs, clock=lambda: self._now, random=self._draws)
        if self._scenario.one_shot:
            self.broker.handlers["observe"] = OneShotHandler()
        self.broker.write(controls.set_policy, self.policy, WHY)
        self.broker.write(controls.configure, WHY, freshness_seconds=self._scenario.window_hours * HOUR)
        self._tasks: dict[str, Task] = {}
        self._due: dict[int, float] = {}
        self._versions: set[tuple[str, str]] = set()
        self._gone: set[str] = set()
        self._held: Lease | None = None

    def enroll(self, member: Member, now: float) -> bool:
        self._now = EPOCH + now
        try:
            self.broker.write(devices.add_device, member.id, member.cohort, vouched=member.vouched)
        except Refused:
            return False
        self.broker.lease(member.id, LeaseRequest(versions={}), network=member.network)
        return True

    def attend(self, online: list[Member], now: float) -> None:
        self._release()
        self._now = EPOCH + now
        polling = [member.id for member in online]
        self.broker.write(lambda tx: update_in(tx.db, tables.devices.c.device_id, polling, seen_at=tx.now))

    def lease(
        self, due: list[Task], member: Member, scope: trust.Scope, now: float, draw: float
    ) -> list[Task]:
        self._release()
        for task in due:
            if _task_id(task) not in self._tasks or (scope.family, scope.version) not in self._versions:
                self.broker.write(self._introduce, task, scope)
        self._draws.draw = draw
        request = LeaseRequest(versions={scope.family: scope.version}, allow=(_host(due[0]),), max_tasks=500)
        leases = self.broker.lease(member.id, request).leases
        self._held = leases[0] if leases else None
        self._validators = {each.task_id: each.validators for lease in leases for each in lease.tasks}
        return [task for task in due if _task_id(task) in self._validators]

    def canaries(self, leased: int, settled: list[Task], member: Member, now: float) -> list[Task]:
        return [task for task in settled if _task_id(task) in self._validators]

    def vote(
        self, task: Task, member: Member, scope: trust.Scope, value: str, now: float, canary: bool
    ) -> None:
        assert self._held, "a lease has just been granted"
        self._draws.draw = self.random()
        unchanged = value == task.cell.value and self._validators[_task_id(task)] is not None
        answer = _observation(task, member, self._held, value, unchanged, self._now)
        receipt = self.broker.submit_observation(member.id, answer)
        if receipt.outcome != "accepted":
            raise Refused(receipt.reason or receipt.outcome, receipt.message or "The broker took no vote.")
        self.broker.write(self._read_back, task)

    def carries_validators(self, task: Task, draw: float) -> bool:
        return self._validators[_task_id(task)] is not None

    def interval(self, task: Task, window: float) -> float:
        return self._due[task.id] - self._now

    def forget(self, task: Task) -> None:
        self._release()
        self._tasks.pop(task_id := _task_id(task), None)
        self.broker.write(
            lambda tx: update_in(tx.db, tables.tasks.c.task_id, [task_id], due_at=None, voters=None)
        )

    def _release(self) -> None:
        """End the latest lease. Its unanswered tasks go back to the queue."""
        if self._held:
            self.broker.write(release, [self._held.lease_id])
            self._held = None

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
        if row.due_at:  # The engine's clock has whole hours.
            hour = EPOCH + ceil((row.due_at - EPOCH) / HOUR - 1e-6) * HOUR
            update_in(tx.db, tables.tasks.c.task_id, [row.task_id], due_at=hour)
        standings = tx.db.scalars(select(tables.devices.c.standing))
        barred = {each.id for each in standings if each.revoked or each.lost_classes}
        self.revoked += sorted(barred - self._gone)
        self._gone.update(self.revoked)
        due = select(tables.tasks.c.task_id, tables.tasks.c.voters).where(tables.tasks.c.due_at <= tx.now)
        for task_id, voters in tx.db.execute(due):  # The engine ignores those that it has queued already.
            if other := self._tasks.get(task_id):
                other.open = voters is not None
                self.reopened.append(other)


def _host(task: Task) -> str:
    return f"source-{task.source}.example"


def _url(task: Task) -> str:
    return f"https://{_host(task)}/{task.id}"


def _task_id(task: Task) -> str:
    return observe_task_id(ids.url_hash(_url(task)))


def _observation(
    task: Task, member: Member, lease: Lease, value: str, unchanged: bool, now: float
) -> Observation:
    url, cells = _url(task), {} if unchanged else {"title": value, "language": "en"}
    return Observation.sealed(
        task_id=_task_id(task), lease_id=lease.lease_id, device_id=member.id, session_id="simulated",
        app_version="1", device_runtime_version="1",
        adapter_id=lease.adapter_id, adapter_version=lease.adapter_version,
        url=url, resolved_url=url, url_hash=ids.url_hash(url), ad_id=ids.ad_id(url, "en"),
        status="success", errors=[], fetched_at=timestamp(datetime.fromtimestamp(now, UTC)),
        content_hash=sha256(value), timing_ms=0, bytes_read=len(value), resource_policy={},
        fields={name: {"cell": {"kind": "value", "value": text}} for name, text in cells.items()},
        evidence_refs=[{"id": "page", "kind": "source-url", "url": url, "etag": value}],
        annotations=[{"kind": UNCHANGED}] if unchanged else None,
    )  # fmt: skip
