"""Making one lease from one lane. Checks and canaries ride among the ordinary tasks, and look the same."""

from typing import Any

from sqlalchemy import or_, select

from jobcache import trust
from jobcache.broker import pacing
from jobcache.broker.ledger import Books, cell_of
from jobcache.broker.queue import names, next_due, save_lane
from jobcache.broker.settings import HOUR
from jobcache.broker.turn import Turn, random_id
from jobcache.contract import AdapterSpec, Lease, LeaseRequest, Task, Validators
from jobcache.store.rows import Record, by_key, insert_new, put, read, records, update_in
from jobcache.store.tables import leases, sources, tasks

MAX_OPEN_LEASES = 4  # in one lane
READING_SECONDS = HOUR / 2  # how long a device may go on answering from responses that it holds
PASS_SECONDS = 60.0
HEAD_START_SECONDS = 120.0  # longer than an idle device waits
_DEEP_LOOK = 5_000  # tasks, when the first in a lane are all kept for other devices


class Batcher:
    def __init__(self, turn: Turn, books: Books, device: trust.Device, request: LeaseRequest) -> None:
        self.turn, self.books, self.device, self.request = turn, books, device, request
        self.tag = turn.run.run_id if turn.run else device.id

    def lease(self, lane: Record) -> Lease | None:
        turn = self.turn
        others = self._open_leases(lane)
        if len(others) >= MAX_OPEN_LEASES:
            save_lane(turn, lane, due_at=min(lease["expires_at"] for lease in others))
            return None
        held = {task_id for lease in others for task_id in lease["tasks"]}
        source = by_key(turn.db, sources, [lane["source_id"]] if lane["source_id"] else []).get(
            lane["source_id"]
        )
        while chosen := self._choose(lane, source, held):
            canaries = self._canaries(lane, chosen, held)
            chosen = sorted(chosen + canaries, key=lambda task: task["task_id"]) if canaries else chosen
            if briefed := self._brief(lane, chosen):
                return self._grant(lane, source, chosen, briefed, canaries)
        self._pass(lane, held, others)
        return None

    def _open_leases(self, lane: Record) -> list[Record]:
        rows = records(read(self.turn.db, select(leases).where(leases.c.open_in == lane["lane_id"])))
        expired = [lease for lease in rows if lease["expires_at"] <= self.turn.now]
        for lease in expired:
            lease.update(open_in=None, counts=(lease["counts"] or {}) | {"expired": len(lease["tasks"])})
        put(self.turn.db, leases, expired)
        return [lease for lease in rows if lease["open_in"]]

    def _choose(self, lane: Record, source: Record | None, held: set[str]) -> list[Record]:
        turn, size = self.turn, self._size(lane)
        query = select(tasks).where(tasks.c.lane_id == lane["lane_id"], *self._open_to_me(lane))
        query = query.where(self._due_soon(lane, source)).order_by(tasks.c.due_at)
        for limit in (size + len(held), _DEEP_LOOK):
            rows = records(read(turn.db, query.limit(limit)))
            chosen = self._permitted(lane, [task for task in rows if task["task_id"] not in held])[:size]
            if chosen and chosen[0]["due_at"] <= turn.now:
                return [] if self._too_soon(lane, source, chosen) else chosen
            if len(rows) < limit:
                break
        return []

    def _size(self, lane: Record) -> int:
        """As many tasks as fit the lease at the host's rate, and fewer from a source that is failing."""
        size, spec = float(self.request.max_tasks), self._spec(lane)
        if spec and self.turn.budgets and not spec.list_carries_ads:
            size = min(size, pacing.rate_of(self.turn, lane["host"], spec) * self._seconds(lane) / 60 / 2)
        return max(1, int(size * (1 if self.turn.run else 1 - (lane["error_rate"] or 0))))

    def _seconds(self, lane: Record) -> float:
        seconds = self.turn.settings.lease_seconds
        return 3 * seconds if lane["kind"] == "discover" else min(seconds, self.request.idle_seconds)

    def _spec(self, lane: Record) -> AdapterSpec | None:
        return self.turn.specs.get(lane["adapter_id"]) if lane["source_id"] else None

    def _open_to_me(self, lane: Record) -> list[Any]:
        turn = self.turn
        if turn.run and lane["source_id"]:
            unread = or_(tasks.c.answered_at.is_(None), tasks.c.answered_at < turn.run.started)
            return [tasks.c.due_at >= turn.run.started, or_(unread, tasks.c.attempts > 0)]
        if self.device.vouched:
            return []
        # This spares reading the rounds that `may_take` would refuse anyway.
        patience_is_over = tasks.c.answered_at <= turn.now - turn.policy.patience_seconds
        mine = names(tasks.c.voters, self.device.cohort)
        return [or_(tasks.c.voters.is_(None), ~mine, patience_is_over)]

    def _due_soon(self, lane: Record, source: Record | None) -> Any:
        """Where one request reads a whole board, the ads that are nearly due come along for free."""
        now, spec = self.turn.now, self._spec(lane)
        if self.turn.run or not (spec and spec.list_carries_ads):
            return tasks.c.due_at <= now
        soon = tasks.c.due_at <= now + pacing.longest_wait(self.turn, source) / 4
        return soon & or_(tasks.c.due_at <= now, tasks.c.attempts == 0)

    def _permitted(self, lane: Record, rows: list[Record]) -> list[Record]:
        turn, ledger, scope = self.turn, self.books.ledger, self._scope(lane)
        if not trust.may_vote(ledger, self.device, scope):
            return []
        if any(map(self._just_failed, rows)) and self.books.has_company():
            rows = [task for task in rows if not self._just_failed(task)]
        waiting = {task["task_id"]: cell_of(task, False) for task in rows if task["voters"]}
        if waiting and not self.device.vouched:
            self.books.load_voters(waiting.values())
            self.books.take_census()
        return [
            task
            for task in rows
            if not task["voters"]
            or trust.may_take(turn.policy, ledger, waiting[task["task_id"]], self.device, scope, turn.now)
        ]

    def _just_failed(self, task: Record) -> bool:
        """Others get the first chance at a retry, so that no stranger can keep a task by failing."""
        mine = task["failed_by"] == self.device.cohort and not self.device.vouched
        return bool(mine and task["due_at"] > self.turn.now - HEAD_START_SECONDS)

    def _scope(self, lane: Record) -> trust.Scope:
        family = lane["adapter_id"]
        return trust.Scope(lane["task_class"], family, self.request.versions[family], self.request.runtime)

    def _too_soon(self, lane: Record, source: Record | None, chosen: list[Record]) -> bool:
        """Whether a new reading would break a source's own limit of a few reads a day."""
        spec, shortest = self._spec(lane), pacing.shortest_wait(self.turn, lane, source)
        if self.turn.run or not (spec and source and spec.list_carries_ads and shortest > HOUR):
            return False
        recent = self.turn.now - (source["reading_at"] or 0) < shortest
        return recent and not self._continues(lane, source, chosen)

    def _canaries(self, lane: Record, chosen: list[Record], held: set[str]) -> list[Record]:
        turn = self.turn
        chance = trust.canary_chance(turn.policy, self.device)
        wanted = min(turn.random.binomialvariate(len(chosen), chance), self.request.max_tasks - len(chosen))
        if not wanted:
            return []
        taken = held | {task["task_id"] for task in chosen}
        settled = select(tasks).where(tasks.c.lane_id == lane["lane_id"], tasks.c.seen_by != self.device.id)
        rows = records(read(turn.db, settled.order_by(tasks.c.due_at.desc()).limit(20 * wanted + len(taken))))
        known = [
            task
            for task in rows
            if task["task_id"] not in taken and trust.is_known(turn.policy, cell_of(task, False), turn.now)
        ]
        return turn.random.sample(known, min(wanted, len(known)))

    def _brief(self, lane: Record, chosen: list[Record]) -> list[Task]:
        briefed = self.turn.works[lane["kind"]].brief(self.turn, chosen)
        kept = {task.task_id for task in briefed}
        update_in(
            self.turn.db, tasks.c.task_id, {t["task_id"] for t in chosen} - kept, due_at=None, voters=None
        )
        return briefed

    def _invitations(self, lane: Record, chosen: list[Record], canaries: list[Record]) -> dict[str, Record]:
        """The tasks that may be answered with "unchanged", which is free to forge."""
        versions = [self.request.versions[lane["adapter_id"]], self.request.app_version]
        able = {t["task_id"]: t for t in chosen if t["validators"] and t["validators"][:2] == versions}
        if self.device.vouched:
            # A stranger's validators may be made to match for ever, and a vouched device is never checked.
            return {
                key: task for key, task in able.items() if task["voters"] is None and task["validators"][2]
            }
        draw = self.turn.random.random()
        ordinary = not canaries and all(
            trust.may_carry_validators(self.turn.policy, cell_of(task, False), draw) for task in chosen
        )
        return able if able and ordinary else {}

    def _continues(self, lane: Record, source: Record, chosen: list[Record]) -> bool:
        """Whether the responses that this device holds are newer than every answer to these tasks."""
        return bool(
            lane["kind"] == "observe"
            and lane["reads"] == source["reads"]
            and source["reader"] == self.tag
            and self.turn.now - source["reading_at"] < READING_SECONDS
            and all(
                task["answered_at"] is None or task["answered_at"] < source["reading_at"] for task in chosen
            )
        )

    def _grant(
        self,
        lane: Record,
        source: Record | None,
        chosen: list[Record],
        briefed: list[Task],
        canaries: list[Record],
    ) -> Lease:
        turn, spec, work = self.turn, self._spec(lane), self.turn.works[lane["kind"]]
        continues = source is not None and self._continues(lane, source, chosen)
        if source and not continues:
            source.update(reading=random_id("reading_"), reader=self.tag, reading_at=turn.now)
            put(turn.db, sources, [source])
            if lane["due_at"] < chosen[0]["due_at"]:
                save_lane(turn, lane, due_at=chosen[0]["due_at"])
        if spec:
            pacing.spend(turn, lane, int(not continues) if spec.list_carries_ads else len(briefed))
        invited = self._invitations(lane, chosen, canaries)
        lease = Lease(
            lease_id=random_id("lease_"),
            task_class=lane["task_class"],
            adapter_id=lane["adapter_id"],
            adapter_version=self.request.versions[lane["adapter_id"]],
            source=lane["reads"],
            host=lane["host"],
            reading=source["reading"] if source else random_id("reading_"),
            tasks=[_with_validators(task, invited.get(task.task_id)) for task in briefed],
            seconds=self._seconds(lane),
            freshness_seconds=pacing.longest_wait(turn, source) if source else None,
            accept_language=turn.settings.accept_language,
            requests_per_minute=pacing.rate_of(turn, lane["host"], spec),
            keep_evidence=work.keeps_evidence,
            settings=work.lease_settings(turn),
        )
        self._record(lane, lease, invited, canaries)
        return lease

    def _record(self, lane: Record, lease: Lease, invited: dict[str, Record], canaries: list[Record]) -> None:
        stood_for = {task_id: task["rounds"] for task_id, task in invited.items()}
        row = {
            "lease_id": lease.lease_id,
            "lane_id": lane["lane_id"],
            "open_in": lane["lane_id"],
            "device_id": self.device.id,
            "adapter_version": lease.adapter_version,
            "app_version": self.request.app_version,
            "runtime": self.request.runtime,
            "tasks": {task.task_id: stood_for.get(task.task_id) for task in lease.tasks},
            "canaries": [task["task_id"] for task in canaries] or None,
            "leased_at": self.turn.now,
            "expires_at": self.turn.now + lease.seconds,
        }
        insert_new(self.turn.db, leases, [row])

    def _pass(self, lane: Record, held: set[str], others: list[Record]) -> None:
        """Note that the lane has nothing for this device, so that its next request looks further."""
        turn, expiries = self.turn, [lease["expires_at"] for lease in others]
        due = next_due(turn, lane["lane_id"], tasks.c.task_id.not_in(held))
        if due is None or due > turn.now:
            save_lane(turn, lane, due_at=min(expiries if due is None else [due, *expiries], default=None))
            return
        coming = next_due(turn, lane["lane_id"], tasks.c.due_at > turn.now)
        until = min(turn.now + PASS_SECONDS, coming or float("inf"), *expiries)
        earlier = lane["passed_by"].split()[-31:] if (lane["passed_until"] or 0) > turn.now else []
        passed_until = lane["passed_until"] if earlier else until
        save_lane(turn, lane, passed_by=" ".join([*earlier, self.tag]), passed_until=min(passed_until, until))


def _with_validators(task: Task, row: Record | None) -> Task:
    if row is None:
        return task
    url, etag, last_modified = row["validators"][3:]
    return task.model_copy(update={"validators": Validators(url=url, etag=etag, last_modified=last_modified)})
