"""Which of a lane's tasks a device gets. Checks and canaries ride among the others, and look the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, or_, select

from jobcache import trust
from jobcache.broker.state import pacing
from jobcache.broker.state.handler import DueTask
from jobcache.broker.state.queue import names
from jobcache.broker.state.repository import TrustRepository, trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, LeaseRequest, host_of
from jobcache.store.rows import Query, read_all, row_of
from jobcache.store.tables import LaneRow, SourceRow, sources, tasks

HEAD_START_SECONDS = 120.0  # longer than an idle device waits
_DEEP_LOOK = 5_000  # So many tasks are searched when a lane's first are all kept for other devices.
_COLUMNS = DueTask.__struct_fields__


def wanted_by_run(tx: Transaction) -> ColumnElement[bool]:
    """The tasks that a run has made due, and that have no admitted answer from it yet."""
    unread = or_(tasks.c.answered_at.is_(None), ~tx.during_run(tasks.c.answered_at))
    return tx.during_run(tasks.c.due_at) & or_(unread, tasks.c.attempts > 0, tasks.c.voters.is_not(None))


@dataclass
class TaskSelector:
    """One device's look at one lane."""

    tx: Transaction
    repository: TrustRepository
    device: trust.Device
    request: LeaseRequest
    lane: LaneRow

    @cached_property
    def source(self) -> SourceRow | None:
        return row_of(self.tx.db, sources, self.lane.source_id)

    @property
    def keyed_source(self) -> str | None:
        """The source's address, if it has a secret and this lane reads its host, not an embedded board's."""
        source, reads = self.source, self.lane.reads
        return (
            source.url
            if source and source.secret and reads and host_of(reads) == host_of(source.url)
            else None
        )

    @cached_property
    def spec(self) -> AdapterSpec | None:
        """The adapter that will fetch. Enrichment and replays have none."""
        return self.tx.specs.get(self.lane.adapter_id) if self.lane.source_id else None

    @property
    def one_request(self) -> bool:
        """Whether the source's list carries its ads."""
        return self.spec is not None and self.spec.list_carries_ads

    @property
    def version(self) -> str:
        return self.request.versions[self.lane.adapter_id]

    @property
    def seconds(self) -> float:
        """How long the lease will last."""
        seconds = self.tx.settings.lease_seconds
        return 3 * seconds if self.lane.kind == "discover" else min(seconds, self.request.idle_seconds)

    def due_tasks(self, held: set[str]) -> list[DueTask]:
        """The most overdue tasks that the device may take. `held` are in other leases."""
        chosen = self._first(self._due_soon(), held)
        if self.one_request and trust.hides_check(self.device, map(trust_of, chosen)):
            return self._first(self._due_soon(share_of_wait=1), held)
        return chosen

    def _first(self, wanted: ColumnElement[bool], held: set[str]) -> list[DueTask]:
        size = self._size()
        query = self._in_lane().where(wanted, *self._open_to_me()).order_by(tasks.c.due_at)
        for limit in (size + len(held), _DEEP_LOOK):
            rows = read_all(self.tx.db, DueTask, query.limit(limit))
            chosen = self._permitted([task for task in rows if task.task_id not in held])[:size]
            if chosen and (chosen[0].due_at or 0) <= self.tx.now:
                return chosen
            if len(rows) < limit:
                break
        return []

    def canaries(self, chosen: list[DueTask], held: set[str]) -> list[DueTask]:
        """A few tasks whose answers are known."""
        tx, room = self.tx, self.request.max_tasks - len(chosen)
        chance = trust.canary_chance(tx.policy, self.device)
        if not (wanted := min(tx.random.binomialvariate(len(chosen), chance), room)):
            return []
        taken = held | {task.task_id for task in chosen}
        latest = self._in_lane().where(tasks.c.seen_by != self.device.id).order_by(tasks.c.due_at.desc())
        known = [
            task
            for task in read_all(tx.db, DueTask, latest.limit(20 * wanted + len(taken)))
            if task.task_id not in taken and trust.is_known(tx.policy, trust_of(task), tx.now)
        ]
        return tx.random.sample(known, min(wanted, len(known)))

    def _in_lane(self) -> Query:
        plain = self.device.vouched and self.lane.kind == "observe"  # no trust rule is asked
        columns = _COLUMNS[: _COLUMNS.index("failed_by")] if plain else _COLUMNS
        return select(*(tasks.c[name] for name in columns)).where(tasks.c.lane_id == self.lane.lane_id)

    def _size(self) -> int:
        """As many tasks as fit half the lease at the host's rate, and fewer from a source that is failing."""
        size = float(self.request.max_tasks)
        if self.spec and self.tx.budgets and not self.one_request:
            size = min(size, pacing.rate_of(self.tx, self.lane.host, self.spec) * self.seconds / 60 / 2)
        if not self.tx.run:
            size *= 1 - (self.lane.error_rate or 0)
        return max(1, int(size))

    def _due_soon(self, share_of_wait: float = 0.25) -> ColumnElement[bool]:
        """Where one request reads a whole board, the ads that are nearly due come along for free."""
        due = tasks.c.due_at <= self.tx.now
        if self.tx.run or not self.one_request:
            return due
        soon = tasks.c.due_at <= self.tx.now + pacing.longest_wait(self.tx, self.source) * share_of_wait
        return soon & or_(due, tasks.c.attempts == 0)

    def _open_to_me(self) -> list[Any]:
        tx = self.tx
        if tx.run and self.lane.source_id:
            return [wanted_by_run(tx)]
        if self.device.vouched:
            return []
        # This spares reading the rounds that `may_take` would refuse in a fleet of any size.
        patience_is_over = tasks.c.answered_at <= tx.now - trust.patience(tx.policy, trust.Fleet(cohorts=1))
        mine = names(tasks.c.voters, self.device.cohort)
        return [or_(tasks.c.voters.is_(None), ~mine, patience_is_over)]

    def _permitted(self, rows: list[DueTask]) -> list[DueTask]:
        tx, repository, device, lane = self.tx, self.repository, self.device, self.lane
        scope = trust.Scope(lane.task_class, lane.adapter_id, self.version, self.request.runtime)
        if not trust.may_vote(repository.ledger, device, scope):
            return []
        if device.vouched:
            return rows
        if self.keyed_source:
            return []  # only the operator's own devices hold its key
        if any(map(self._just_failed, rows)) and repository.has_company():
            rows = [task for task in rows if not self._just_failed(task)]
        if not rows:
            return rows
        states = [trust_of(task) for task in rows]
        repository.load_voters(states)
        if any(state.value is not None or state.round for state in states):
            repository.take_census()
        # The ads of one request stay together, so all count as due when the first is.
        due = [(rows[0] if self.one_request else task).due_at or 0 for task in rows]
        return [
            task
            for task, state, since in zip(rows, states, due, strict=True)
            if trust.may_take(tx.policy, repository.ledger, state, device, scope, tx.now, since)
        ]

    def _just_failed(self, task: DueTask) -> bool:
        """Others get the first chance at a retry, so that no stranger can keep a task by failing."""
        mine = task.failed_by == self.device.cohort
        return bool(mine and (task.due_at or 0) > self.tx.now - HEAD_START_SECONDS)
