"""Lining a source's observe tasks up with its list.

A URL has one task, however many sources list it. The task lives in a lane of the source that reads it best.
"""

from collections.abc import Iterable
from functools import cache

from sqlalchemy import func, select

from jobcache.broker.history import NO_AD
from jobcache.broker.queue import FRONT, host_for, new_lane, new_task, observe_task_id, wake
from jobcache.broker.turn import Turn
from jobcache.contract import AdapterSpec, host_of, ids, normalize_url, spec_for
from jobcache.store.rows import Record, by_key, insert_new, put, read, records
from jobcache.store.tables import lanes, tasks


class Listing:
    def __init__(self, turn: Turn, source: Record, spec: AdapterSpec) -> None:
        self.turn, self.source, self.spec = turn, source, spec
        self.specific = [each for each in turn.specs.values() if not each.generic]
        self.woken: dict[str, Record] = {}
        self.lane = cache(self._lane)
        in_lanes = select(tasks).join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        self.own = in_lanes.where(lanes.c.source_id == source["source_id"], lanes.c.kind == "observe")

    def is_in_line(self) -> bool:
        """Whether an unchanged list calls for nothing. It does where another source has let an ad go."""
        listed = self.own.with_only_columns(func.count()).where(tasks.c.listed)
        return bool(self.source["complete"] and read(self.turn.db, listed)[0][0] == self.source["found"])

    def apply(self, urls: list[str], dropped: set[str]) -> None:
        """`dropped` were in the list before. Another source may hold their tasks."""
        turn, db = self.turn, self.turn.db
        known = {task["task_id"]: task for task in records(read(db, self.own))}
        listed = _by_task_id(urls, known.values())
        known |= by_key(db, tasks, (listed | _by_task_id(dropped, ())).keys() - known.keys())
        homes = by_key(db, lanes, (task["lane_id"] for task in known.values()))
        changed = []
        for task_id, task in known.items():
            url, present = listed.get(task_id), homes[task["lane_id"]]
            if not self._just_read(task) and (
                self._keep(task, url, present) if url else self._miss(task, present)
            ):
                changed.append(task)
        put(db, tasks, changed)
        fresh = [(task_id, url) for task_id, url in listed.items() if task_id not in known]
        insert_new(db, tasks, [new_task(turn, key, self._wake(self._home(url)), url) for key, url in fresh])
        wake(turn, self.woken.values(), FRONT)

    def _just_read(self, task: Record) -> bool:
        """Whether another source of this run has read it."""
        return self.turn.run is not None and (task["answered_at"] or 0) >= self.turn.run.started

    def _keep(self, task: Record, url: str, present: Record) -> bool:
        """The list holds this task's URL. Returns whether the task changed."""
        home = self._home(url)
        moves = home["lane_id"] != task["lane_id"]
        if moves and task["listed"] and not self._outranks(home, present, url):
            return False
        wanted_now = self.turn.run is not None or not task["listed"]
        if wanted_now:
            task.update(due_at=self.turn.now, attempts=0)
        if moves or wanted_now:
            self._settle(task, home, present)
            task.update(url=url, listed=True)
        return moves or wanted_now

    def _miss(self, task: Record, present: Record) -> bool:
        """The list lacks this task's URL. The ad is read once more, as only that can say that it closed."""
        now, run, home = self.turn.now, self.turn.run, self._home(task["url"])
        gone = bool(task["belief"]) and task["belief"]["value"] in NO_AD
        if not self.source["complete"]:
            # A fleet goes on reading it when it is due. A run reads only what is made due in it.
            overdue = task["due_at"] is not None and task["due_at"] <= now
            if gone or not (run and overdue and present["source_id"] == home["source_id"]):
                return False
            task.update(due_at=now, attempts=0)
        elif not self._outranks(home, present, task["url"]):
            return False
        elif task["listed"] or (not gone and (run or task["due_at"] is None)):
            task.update(listed=False, due_at=None if gone else now, attempts=0, validators=None)
        else:
            return False
        # At home, an ad is asked for where it was found, though the source may have moved since.
        self._settle(task, present if present["source_id"] == home["source_id"] else home, present)
        return True

    def _settle(self, task: Record, home: Record, present: Record) -> None:
        task.update(lane_id=self._wake(home)["lane_id"], source_id=home["source_id"])
        if home["adapter_id"] != present["adapter_id"]:
            task["validators"] = None

    def _outranks(self, home: Record, present: Record, url: str) -> bool:
        """Whether this source takes a URL from another. An adapter made for the URL beats a general one."""

        def fit(lane: Record) -> tuple[bool, bool]:
            spec = self.turn.specs.get(lane["adapter_id"])
            return (spec.takes(normalize_url(url)), True) if spec and not spec.generic else (False, False)

        if home["source_id"] == present["source_id"]:
            return True
        return fit(home) >= fit(present) if self.turn.run else fit(home) > fit(present)

    def _home(self, url: str) -> Record:
        spec = self.spec
        if spec.list_carries_ads:
            return self.lane(spec.id, None)
        if spec.generic:
            spec = spec_for(normalize_url(url), self.specific) or spec
        return self.lane(spec.id, host_for(spec, url) if spec.hosts else host_of(url))

    def _lane(self, adapter_id: str, host: str | None) -> Record:
        reads = self.source["reads"]
        host = host or host_for(self.spec, reads)
        return new_lane("observe", "observe", adapter_id, self.source["source_id"], reads, host)

    def _wake(self, lane: Record) -> Record:
        self.woken[lane["lane_id"]] = lane
        return lane


def _by_task_id(urls: Iterable[str], known: Iterable[Record]) -> dict[str, str]:
    """Most URLs of a list are spelled as their tasks are, which spares hashing them."""
    task_ids = {task["url"]: task["task_id"] for task in known}
    return {task_ids.get(url) or observe_task_id(ids.url_hash(url)): url for url in urls}
