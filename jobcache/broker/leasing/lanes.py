"""Choosing the lanes that a device gets work from."""

from collections.abc import Iterator
from functools import lru_cache

from sqlalchemy import Double, Integer, bindparam, exists, func, or_, select

from jobcache import trust
from jobcache.broker.leasing.batches import lease_from
from jobcache.broker.leasing.selection import TaskSelector, wanted_by_run
from jobcache.broker.state import pacing
from jobcache.broker.state.handler import handlers_of
from jobcache.broker.state.queue import names
from jobcache.broker.state.repository import TrustRepository, shipped_version
from jobcache.broker.state.transaction import Run, Transaction
from jobcache.contract import Lease, LeaseRequest, Offer, host_of
from jobcache.contract.leases import host_permitted
from jobcache.store.rows import Query, read
from jobcache.store.tables import LaneRow, hosts, lanes, leases, sources, tasks
from jobcache.trust.policy import HOUR

IDLE_SECONDS = 60.0  # the longest that a device is told to wait while work is scheduled
_SHARED_SECONDS = 1.0  # between a run's requests, while some of its work is in a lease
_FIRST_PAGE = 16
_NOW = bindparam("now", type_=Double)


class OfferBuilder:
    """Answers one request for work."""

    def __init__(self, tx: Transaction, device_id: str, request: LeaseRequest, queue_is_deep: bool) -> None:
        self.tx, self.request, self.queue_is_deep = tx, request, queue_is_deep
        self.repository = TrustRepository(tx)
        self.device = self.repository.caller(device_id)
        self.name = tx.name_of(device_id)
        self.busy = set(request.busy_hosts)  # a device reads each host through one lease at a time
        self.notices: list[str] = []

    def offer(self, network: str = "") -> Offer:
        """The leases for this device or, if there are none, how long it should wait."""
        self._note_device()
        self.device.network = network or self.device.network
        offer = self._held_back() or self._lease()
        self.repository.save()
        return offer

    def _note_device(self) -> None:
        row, request = self.repository.rows[self.device.id], self.request
        row.app_version, row.platform, row.offers = request.app_version, request.platform, request.versions
        if self.tx.now - (row.seen_at or 0) > HOUR / 12:  # an idle poll should seldom write
            row.seen_at = self.tx.now

    def _held_back(self) -> Offer | None:
        if reason := self.tx.switches.get(("everything", "")):
            return Offer(retry_after_seconds=IDLE_SECONDS, notices=[f"All work is paused: {reason}"])
        if wait := pacing.budget_wait(self.tx):
            return Offer(retry_after_seconds=wait, notices=["Work waits for the database's monthly budget."])
        return None

    def _lease(self) -> Offer:
        candidates = self._candidates(self._usable_families())
        granted: list[Lease] = []
        for lane in filter(self._suits, self._due(candidates)):
            if lease := lease_from(TaskSelector(self.tx, self.repository, self.device, self.request, lane)):
                granted.append(lease)
                self.busy |= {lease.host} if lease.host else set()
                if len(granted) == self.request.max_concurrency:
                    break
        wait = None if granted else self._wait(candidates)
        return Offer(leases=granted, retry_after_seconds=wait, notices=self.notices[:20])

    def _usable_families(self) -> list[str]:
        """The adapters and enrichers that the device has in a version that may work."""
        offered = {name: v for name, v in self.request.versions.items() if shipped_version(self.tx, name)}
        self.repository.load_families(offered)
        if self.tx.run:
            return list(offered)  # the local device was installed with this broker
        problems = {
            name: self.repository.outdated(name, version) or self._kept_off(name)
            for name, version in offered.items()
        }
        self.notices += filter(None, problems.values())
        return [name for name, problem in problems.items() if not problem]

    def _kept_off(self, family: str) -> str | None:
        if not trust.is_kept_off(self.repository.ledger, self.device, family, self.tx.now):
            return None
        return f"this device has misread {family} lately; it is tried again in a few days"

    def _candidates(self, families: list[str]) -> Query:
        """Every lane that the device could work in, due or not."""
        classes = set(self.request.supported_task_classes) & set(self.request.allowed_task_classes)
        if self.queue_is_deep:
            classes.discard("discover")
        paused = frozenset(target for kind, target in self.tx.switches if kind == "source")
        return _lanes_for(frozenset(families), frozenset(classes), paused, self.tx.run)

    def _soonest(self, query: Query, count: int) -> list[tuple[LaneRow, float]]:
        """The first lanes of a query of candidates, each with the time at which its host may be asked."""
        now = self.tx.now
        given = {"now": now, "burst_end": now + pacing.BURST_SECONDS, "busy": [*self.busy], "count": count}
        return [
            (LaneRow(*lane), pacing.host_ready_at(self.tx, spent_until, paused_until))
            for *lane, spent_until, paused_until in read(self.tx.db, query, given)
        ]

    def _due(self, candidates: Query) -> Iterator[LaneRow]:
        query = _due_among(candidates, self.name, self.tx.run)
        tried: set[str] = set()
        while True:
            size = _FIRST_PAGE + 8 * len(tried)
            page = self._soonest(query, size)
            for lane, _ in page:
                if lane.lane_id not in tried and lane.host not in self.busy:
                    tried.add(lane.lane_id)
                    yield lane
            if len(page) < size:
                return

    def _suits(self, lane: LaneRow) -> bool:
        tx, request = self.tx, self.request
        version = request.versions[lane.adapter_id]
        if lane.kind not in handlers_of(tx) or pacing.switched_off(tx, lane, version):
            return False
        if lane.host and not request.permits(lane.host):
            return False
        if request.deny and lane.reads and not host_permitted(host_of(lane.reads), (), request.deny):
            return False
        if lane.task_class in tx.policy.reserved_classes and not self.device.vouched:
            self.repository.take_census()
        waited = tx.now - (lane.due_at or 0)
        allowed = trust.task_classes(tx.policy, self.repository.ledger, self.device, tx.now, waited)
        return lane.task_class in allowed

    def _wait(self, candidates: Query) -> float | None:
        """Seconds until one of the soonest lanes may have work for this device."""
        run = self.tx.run
        if run and self._is_being_read(run):
            return _SHARED_SECONDS
        # A run ends when it is offered nothing, so more lanes are searched for it.
        soonest = self._soonest(candidates, _FIRST_PAGE * (64 if run else 1))
        times = [
            max(self._ready_at(lane), host_ready_at) for lane, host_ready_at in soonest if self._suits(lane)
        ]
        if not times:
            return IDLE_SECONDS if soonest and not run else None
        return min(IDLE_SECONDS, max(0.05, min(times) - self.tx.now))

    def _is_being_read(self, run: Run) -> bool:
        """Whether work that the run wants is in an open lease. Another run, or a fleet, may hold it."""
        held = (
            select(leases.c.lease_id)
            .join(lanes, lanes.c.lane_id == leases.c.open_in)
            .join(sources, sources.c.source_id == lanes.c.source_id)
            .where(leases.c.open_in > "", leases.c.expires_at > self.tx.now)
            .where(names(sources.c.runs, run.run_id))
            .where(exists().where(tasks.c.lane_id == lanes.c.lane_id, wanted_by_run(self.tx)))
        )
        return bool(read(self.tx.db, held.limit(1)))

    def _ready_at(self, lane: LaneRow) -> float:
        passed = lane.passed_until if self.name in (lane.passed_by or "").split() else 0
        return max(lane.due_at or 0, passed or 0)


# These two queries take longer to build than to run, so each is kept for the device's next request.
@lru_cache(maxsize=64)
def _lanes_for(
    families: frozenset[str], classes: frozenset[str], paused: frozenset[str], run: Run | None
) -> Query:
    """The lanes that have work, soonest first. `_soonest` gives the query its parameters."""
    query = (
        select(lanes, hosts.c.spent_until, hosts.c.paused_until)
        .outerjoin(hosts, hosts.c.host == lanes.c.host)
        .where(lanes.c.adapter_id.in_(families), lanes.c.task_class.in_(classes))
        .where(lanes.c.due_at.is_not(None))
        .where(or_(lanes.c.host.is_(None), lanes.c.host.not_in(bindparam("busy", expanding=True))))
        .order_by(lanes.c.due_at)
        .limit(bindparam("count", type_=Integer))
    )
    if paused:
        query = query.where(or_(lanes.c.source_id.is_(None), lanes.c.source_id.not_in(paused)))
    if run:
        # Ads are read only once their source has answered, so a source that is down can't close any.
        listed = or_(lanes.c.kind == "discover", sources.c.listed_at.between(run.started, _NOW))
        query = query.outerjoin(sources, sources.c.source_id == lanes.c.source_id)
        query = query.where(or_(lanes.c.source_id.is_(None), names(sources.c.runs, run.run_id) & listed))
    return query


@lru_cache(maxsize=256)
def _due_among(candidates: Query, name: str, run: Run | None) -> Query:
    """Those of the candidates that the device or run of this name may take now."""
    not_passed = or_(func.coalesce(lanes.c.passed_until, 0.0) <= _NOW, ~names(lanes.c.passed_by, name))
    query = candidates.where(lanes.c.due_at <= _NOW, not_passed)
    if run is None or run.budgets:
        query = query.where(func.coalesce(hosts.c.paused_until, 0.0) <= _NOW)
    if run is None:  # a run's device keeps to the rate itself, and the fleet yields to it
        query = query.where(func.coalesce(hosts.c.spent_until, 0.0) <= bindparam("burst_end", type_=Double))
    return query
