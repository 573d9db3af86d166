"""Lining a source's observe tasks up with its list.

A URL has one task, however many sources list it. The task lives in a lane of the source that reads it best,
and `also_in` names the lane of one other.
"""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache

from msgspec.structs import replace
from sqlalchemy import func, select

from jobcache import trust
from jobcache.broker.ads.cells import NO_AD
from jobcache.broker.ads.entries import by_job_id, entry_of, unchanged_tasks
from jobcache.broker.ads.rungs import supersede
from jobcache.broker.state import pacing
from jobcache.broker.state.queue import FRONT, host_for, new_lane, new_task, observe_task_id, wake
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, host_of, ids, normalize_url, spec_for
from jobcache.store.rows import by_key, insert_new, put, read, read_all, row_of, rows_in, update_in
from jobcache.store.tables import LaneRow, MoveRow, SourceRow, TaskRow, ads, lanes, moves, sources, tasks

LARGE_LIST = 10  # if a list of this many loses over half at once, a later reading must agree


class Fit(IntEnum):
    """How well an adapter reads a URL."""

    UNINSTALLED = 0
    GENERIC = 1
    SPECIFIC = 2
    MADE_FOR_IT = 3


class Listing:
    """Applies one list of one source to the tasks. It writes no cell: it only decides what is read next."""

    def __init__(self, tx: Transaction, source: SourceRow, spec: AdapterSpec) -> None:
        self.tx, self.source, self.spec = tx, source, spec
        self.specific = [each for each in tx.specs.values() if not each.generic]
        # A feed closes an ad by leaving it out, though another feed may still have it.
        self.is_feed = spec.generic and spec.list_carries_ads
        self.woken: dict[str, LaneRow] = {}
        self.own_lane, self.is_at_work = cache(self._own_lane), cache(self._is_at_work)
        own = select(lanes).where(lanes.c.source_id == source.source_id, lanes.c.kind == "observe")
        self.lanes = {lane.lane_id: lane for lane in read_all(tx.db, LaneRow, own)}
        self.in_own_lanes = tasks.c.lane_id.in_(list(self.lanes))

    def apply(self, entries: dict[str, str], dropped: set[str], seen_by: str | None) -> None:
        """Take in a list that the device `seen_by` has just read, or that a rollback restored.

        `dropped` were in the list before. Another source may hold their tasks.
        """
        tx, db = self.tx, self.tx.db
        skipped = self._skip(entries, seen_by) if seen_by else {}
        known = self._unfinished(bool(skipped))
        listed = _by_task_id([url for url in entries if url not in skipped], known.values())
        just_dropped = _by_task_id(dropped, ())
        known |= by_key(db, tasks, (listed | just_dropped).keys() - known.keys())
        named = {lane_id for task in known.values() for lane_id in (task.lane_id, task.also_in)}
        self.lanes |= by_key(db, lanes, named - self.lanes.keys())
        before = {task_id: replace(task) for task_id, task in known.items()}
        moved = self._moves(entries, listed, known)
        unmoved = [task for key, task in known.items() if key not in moved]
        held = self._note_fall(unmoved, listed, just_dropped, len(skipped))
        nothing_is_new = listed.keys() <= known.keys()
        for task_id, task in known.items():
            if url := listed.get(task_id):
                self._keep(task, url, entries[url])
            elif task_id in moved:
                _set_aside(task)
            else:
                self._miss(task)
                # Asking for the ad would close it. If the list has no new URL, the ad can't have moved
                # either.
                if task_id in held and nothing_is_new and not task.listed:
                    _set_aside(task)
        changed = [task for task_id, task in known.items() if task != before[task_id]]
        fresh = [self._new(key, url, entries[url]) for key, url in listed.items() if key not in known]
        if tx.run:
            # Every run that shares this source began before its list was asked for.
            asked_at = max(tx.run.started, self.source.reading_at or 0)
            _line_up([task for task in fresh + changed if task.due_at == tx.now], asked_at, tx.now)
        put(db, tasks, changed)
        insert_new(db, tasks, fresh)
        if moved:
            put(db, moves, [MoveRow(*pair) for pair in moved.items()])
            supersede(tx, moved)
        wake(tx, self.woken.values(), FRONT)

    def _skip(self, entries: dict[str, str], seen_by: str) -> dict[str, str]:
        """Count the ads whose fingerprints stand as seen. Returns their tasks' ids, by URL."""
        tx, skipped = self.tx, dict[str, str]()
        for lane in self.lanes.values():
            if lane.reads == self.source.reads:
                skipped |= unchanged_tasks(tx, lane, entries, self.spec.list_carries_ads)
        seen = {"seen_at": tx.now, "seen_by": seen_by, "answered_at": tx.now}
        update_in(tx.db, tasks.c.task_id, skipped.values(), **seen)
        return skipped

    def _unfinished(self, some_were_skipped: bool) -> dict[str, TaskRow]:
        """The source's other tasks, but for those that it has dropped and that have closed."""
        db, own = self.tx.db, select(tasks.c.task_id).where(self.in_own_lanes)
        listed = own.where(tasks.c.listed)
        if some_were_skipped:
            listed = listed.where(func.coalesce(tasks.c.seen_at, 0.0) != self.tx.now)
        unlisted = own.outerjoin(ads, ads.c.ad_id == tasks.c.ad_id).where(~tasks.c.listed)
        rows = [*read(db, listed), *read(db, unlisted.where(ads.c.closed_at.is_(None)))]
        return by_key(db, tasks, (row.task_id for row in rows))

    def _moves(
        self, entries: dict[str, str], listed: dict[str, str], known: dict[str, TaskRow]
    ) -> dict[str, str]:
        """The tasks whose job ids the list now gives to another URL, each with that URL's task."""
        arrived = {key for key in listed if key not in known or not known[key].listed}
        if not (arrived and self.lanes):
            return {}
        new = by_job_id((entry_of(entries[listed[key]]).job_id, key) for key in arrived)
        with_ads = select(tasks.c.job_id, tasks.c.task_id, tasks.c.url).where(
            self.in_own_lanes, tasks.c.ad_id.is_not(None)
        )
        rows = [
            row for row in rows_in(self.tx.db, with_ads, tasks.c.job_id, new) if row.task_id not in arrived
        ]
        left = {row.task_id for row in rows if row.url not in entries and row.task_id not in listed}
        old = by_job_id((row.job_id, row.task_id) for row in rows)
        return {task_id: new[job_id] for job_id, task_id in old.items() if task_id in left}

    def _note_fall(
        self, tasks: list[TaskRow], listed: dict[str, str], dropped: dict[str, str], skipped: int
    ) -> set[str]:
        """The open ads that a complete list lost, if they are too many to believe at once.

        Those that another source holds count too, as a board and the page that embeds it fall together.
        """
        if not self.source.complete:
            return set()
        were_listed = (task for task in tasks if task.listed or task.task_id in dropped)
        were_open = {task.task_id for task in were_listed if task.ad_id and not _is_gone(task)}
        lost, size = were_open - listed.keys(), len(were_open) + skipped
        self.source.fell_by = len(lost) if size >= LARGE_LIST and 2 * len(lost) > size else None
        return lost if self.source.fell_by else set()

    def _new(self, task_id: str, url: str, entry: str) -> TaskRow:
        task = new_task(self.tx, task_id, self._wake(self._home(url)), url)
        self._note_entry(task, entry)
        return task

    def _note_entry(self, task: TaskRow, entry: str) -> bool:
        """Returns whether the entry says that the ad has changed."""
        before = task.fingerprint
        task.fingerprint, task.job_id = (part or None for part in entry_of(entry))
        if changed := task.fingerprint != before:
            task.read_as = None
            if before:
                task.validators = None  # a server's ETag or date may stand still while its content changes
        if changed and before and task.fingerprint and task.trust_state:
            task.trust_state = replace(task.trust_state)
            trust.expect_change(task.trust_state)
        return changed and before is not None

    def _keep(self, task: TaskRow, url: str, entry: str) -> None:
        """The list holds this task's URL."""
        tx, home, present = self.tx, self._home(url), self.lanes[task.lane_id]
        if not self._owns(present):
            if not self._takes(task, home, present):
                if task.also_in != home.lane_id:
                    task.also_in = self._wake(home).lane_id
                return
            task.also_in = present.lane_id if task.listed else None
            if tx.in_run(task.answered_at):
                task.answered_at = None  # This run then reads the ad again, with this source's adapter.
        elif tx.in_run(task.answered_at) and task.listed:
            return
        # A task that still has `read_as` was not skipped, so its week is over or its adapter is newer.
        if self._note_entry(task, entry) or tx.run or task.read_as or not (task.listed and task.due_at):
            self._ask_for(task, home)
        elif home.lane_id != present.lane_id:
            self._move(task, home)
        task.url, task.listed = url, True
        if tx.run and tx.run.whole:
            task.validators = None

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
            if task.read_as and self._owns(present):
                # The list no longer confirms this ad, so it falls due by its own freshness.
                task.read_as, task.due_at = None, (task.seen_at or 0) + pacing.longest_wait(tx, self.source)
                self._wake(present)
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
        task.due_at, task.attempts, task.read_as = self.tx.now, 0, None
        self._move(task, lane)

    def _move(self, task: TaskRow, lane: LaneRow) -> None:
        if self._wake(lane).lane_id != task.lane_id:
            task.lane_id, task.source_id, task.validators = lane.lane_id, lane.source_id, None
            task.read_as = None

    def _owns(self, lane: LaneRow) -> bool:
        return bool(lane.source_id == self.source.source_id)

    def _is_at_work(self, source_id: str | None) -> bool:
        """Whether another source can be left to read an ad: a fleet reads them all, a run those it named."""
        other, run = row_of(self.tx.db, sources, source_id), self.tx.run
        if not other or other.error_code or other.removed_at:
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


def _set_aside(task: TaskRow) -> None:
    task.listed, task.due_at, task.read_as = False, None, None


def _is_gone(task: TaskRow) -> bool:
    """Whether its URL shows no ad, or one that has moved away."""
    return task.value in NO_AD or (task.value is not None and task.ad_id is None)


def _is_overdue(task: TaskRow, now: float) -> bool:
    return task.due_at is not None and bool(task.due_at <= now)


def _by_task_id(urls: Iterable[str], known: Iterable[TaskRow]) -> dict[str, str]:
    """Most URLs of a list are spelled as their tasks are, which spares hashing them."""
    task_ids = {task.url: task.task_id for task in known}
    return {task_ids.get(url) or observe_task_id(ids.url_hash(url)): url for url in urls}
