"""Lining a source's observe tasks up with its list.

A URL has one task, however many sources list it. The task lives in a lane of the source that reads it best,
and `also_in` names the lane of one other.
"""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache

from msgspec.structs import replace
from sqlalchemy import func, or_, select

from jobcache.broker.ads.cells import NO_AD
from jobcache.broker.state.queue import FRONT, host_for, new_lane, new_task, observe_task_id, wake
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, host_of, ids, normalize_url, spec_for
from jobcache.store.rows import by_key, insert_new, put, read, read_all, row_of
from jobcache.store.tables import LaneRow, SourceRow, TaskRow, ads, lanes, sources, tasks


class Fit(IntEnum):
    """How well an adapter reads a URL."""

    UNINSTALLED = 0
    GENERIC = 1
    SPECIFIC = 2
    MADE_FOR_IT = 3


class Listing:
    def __init__(self, tx: Transaction, source: SourceRow, spec: AdapterSpec) -> None:
        self.tx, self.source, self.spec = tx, source, spec
        self.specific = [each for each in tx.specs.values() if not each.generic]
        # A feed closes an ad by leaving it out, though another feed may still have it.
        self.is_feed = spec.generic and spec.list_carries_ads
        self.woken: dict[str, LaneRow] = {}
        self.own_lane, self.is_at_work = cache(self._own_lane), cache(self._is_at_work)
        in_lanes = select(tasks).join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        self.own = in_lanes.where(lanes.c.source_id == source.source_id, lanes.c.kind == "observe")
        self.lanes: dict[str, LaneRow] = {}

    def is_in_line(self) -> bool:
        """Whether an unchanged list calls for nothing. It does where another source has let an ad go."""
        listed = self.own.with_only_columns(func.count()).where(tasks.c.listed)
        return bool(self.source.complete and read(self.tx.db, listed)[0][0] == self.source.found)

    def apply(self, urls: list[str], dropped: set[str]) -> None:
        """`dropped` were in the list before. Another source may hold their tasks."""
        tx, db = self.tx, self.tx.db
        with_ads = self.own.outerjoin(ads, ads.c.ad_id == tasks.c.ad_id)
        unfinished = with_ads.where(or_(tasks.c.listed, ads.c.closed_at.is_(None)))
        known = {task.task_id: task for task in read_all(db, TaskRow, unfinished)}
        listed = _by_task_id(urls, known.values())
        known |= by_key(db, tasks, (listed | _by_task_id(dropped, ())).keys() - known.keys())
        named = {lane_id for task in known.values() for lane_id in (task.lane_id, task.also_in)}
        self.lanes = by_key(db, lanes, named)
        changed = []
        for task_id, task in known.items():
            before = replace(task)
            if url := listed.get(task_id):
                self._keep(task, url)
            else:
                self._miss(task)
            if task != before:
                changed.append(task)
        fresh = [
            new_task(tx, task_id, self._wake(self._home(url)), url)
            for task_id, url in listed.items()
            if task_id not in known
        ]
        if tx.run:
            # Every run that shares this source began before its list was asked for.
            asked_at = max(tx.run.started, self.source.reading_at or 0)
            _line_up([task for task in fresh + changed if task.due_at == tx.now], asked_at, tx.now)
        put(db, tasks, changed)
        insert_new(db, tasks, fresh)
        wake(tx, self.woken.values(), FRONT)

    def _keep(self, task: TaskRow, url: str) -> None:
        """The list holds this task's URL."""
        home, present = self._home(url), self.lanes[task.lane_id]
        if not self._owns(present):
            if not self._takes(task, home, present):
                if task.also_in != home.lane_id:
                    task.also_in = self._wake(home).lane_id
                return
            task.also_in = present.lane_id if task.listed else None
            if self.tx.in_run(task.answered_at):
                task.answered_at = None  # so that this run reads it again, in this source's way
        elif self.tx.in_run(task.answered_at):
            return
        if self.tx.run or not task.listed:
            self._ask_for(task, home)
        elif home.lane_id != present.lane_id:
            self._move(task, home)
        else:
            return
        task.url, task.listed = url, True

    def _takes(self, task: TaskRow, home: LaneRow, present: LaneRow) -> bool:
        """Whether this source takes over a URL that it lists from another."""
        mine, theirs = self._fit(home, task), self._fit(present, task)
        if not task.listed:
            return mine >= theirs or not _is_gone(task)  # a stale feed can't reopen what a board closed
        return mine > theirs or (mine == theirs and not self.is_at_work(present.source_id))

    def _miss(self, task: TaskRow) -> None:
        """The list lacks this task's URL. The ad is read once more, as only that can say that it closed."""
        tx, present, other = self.tx, self.lanes[task.lane_id], self.lanes.get(task.also_in or "")
        if other and self._owns(other):
            task.also_in = other = None
        if tx.in_run(task.answered_at):
            return
        if not self.source.complete:
            # A fleet goes on reading it when it is due. A run reads only what is made due in it.
            if tx.run and self._owns(present) and _is_overdue(task, tx.now) and not _is_gone(task):
                self._ask_for(task, self._where_found(task, present))
        elif not self._owns(present):
            home = self._home(task.url)
            mine, theirs = self._fit(home, task), self._fit(present, task)
            if not self.is_feed and (mine >= theirs if tx.run else mine > theirs):
                self._unlist(task, home)
        elif self.is_feed and other and self.is_at_work(other.source_id):
            task.also_in = None
            self._ask_for(task, other)
        else:
            self._unlist(task, self._where_found(task, present))

    def _unlist(self, task: TaskRow, lane: LaneRow) -> None:
        if _is_gone(task):
            task.listed, task.due_at, task.attempts = False, None, 0
        elif task.listed or self.tx.run or task.due_at is None:
            task.listed, task.validators = False, None
            self._ask_for(task, lane)

    def _ask_for(self, task: TaskRow, lane: LaneRow) -> None:
        task.due_at, task.attempts = self.tx.now, 0
        self._move(task, lane)

    def _move(self, task: TaskRow, lane: LaneRow) -> None:
        if self._wake(lane).lane_id != task.lane_id:
            task.lane_id, task.source_id, task.validators = lane.lane_id, lane.source_id, None

    def _owns(self, lane: LaneRow) -> bool:
        return bool(lane.source_id == self.source.source_id)

    def _is_at_work(self, source_id: str | None) -> bool:
        """Whether another source can be left to read an ad: a fleet reads them all, a run those it named."""
        other, run = row_of(self.tx.db, sources, source_id), self.tx.run
        if not other or other.error_code:
            return False
        return run is None or run.run_id in (other.runs or "").split()

    def _fit(self, lane: LaneRow, task: TaskRow) -> Fit:
        if not (spec := self.tx.specs.get(lane.adapter_id)):
            return Fit.UNINSTALLED
        if spec.generic:
            return Fit.GENERIC
        return Fit.MADE_FOR_IT if spec.takes(normalize_url(task.url)) else Fit.SPECIFIC

    def _where_found(self, task: TaskRow, present: LaneRow) -> LaneRow:
        """An ad is asked for where it was found, though the source may have moved since."""
        return present if present.adapter_id in self.tx.specs else self._home(task.url)

    def _home(self, url: str) -> LaneRow:
        spec = self.spec
        if spec.list_carries_ads:
            return self.own_lane(spec.id, None)
        if spec.generic:
            spec = spec_for(normalize_url(url), self.specific) or spec
        return self.own_lane(spec.id, host_for(spec, url) if spec.hosts else host_of(url))

    def _own_lane(self, adapter_id: str, host: str | None) -> LaneRow:
        reads = self.source.reads
        host = host or host_for(self.spec, reads)
        return new_lane("observe", "observe", adapter_id, self.source.source_id, reads, host)

    def _wake(self, lane: LaneRow) -> LaneRow:
        self.woken[lane.lane_id] = lane
        return lane


def _line_up(due: list[TaskRow], start: float, now: float) -> None:
    """A run may be cut short. So it begins with what has waited longest, and ends with what failed before."""
    due.sort(key=lambda task: (task.error is not None, task.answered_at or 0))
    for place, task in enumerate(due):
        task.due_at = start + (now - start) * place / len(due)


def _is_gone(task: TaskRow) -> bool:
    return task.value in NO_AD


def _is_overdue(task: TaskRow, now: float) -> bool:
    return task.due_at is not None and bool(task.due_at <= now)


def _by_task_id(urls: Iterable[str], known: Iterable[TaskRow]) -> dict[str, str]:
    """Most URLs of a list are spelled as their tasks are, which spares hashing them."""
    task_ids = {task.url: task.task_id for task in known}
    return {task_ids.get(url) or observe_task_id(ids.url_hash(url)): url for url in urls}
