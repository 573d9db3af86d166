"""Discover tasks: an admitted list makes observe tasks. It never writes a cell, and never closes an ad."""

from functools import cache
from typing import Any

from sqlalchemy import select

from jobcache.broker.history import NO_AD
from jobcache.broker.queue import FRONT, host_for, new_lane, new_task, observe_task_id, wake
from jobcache.broker.turn import Turn
from jobcache.broker.work import Admitted, Claim, Work, digest_of
from jobcache.contract import (
    AdapterSpec,
    BadInput,
    Discovery,
    DiscoveryResult,
    Refused,
    Task,
    TaskError,
    host_of,
    ids,
    normalize_url,
    public_url,
    sha256,
    spec_for,
)
from jobcache.store.ads import read_texts, text_id
from jobcache.store.rows import Record, by_key, insert_new, put, read, records, update_in
from jobcache.store.tables import lanes, sources, tasks

MAX_DELEGATES = 3  # in a row: a careers page may lead to a jobs page, and that to a board


class Discovering(Work):
    task_class = "discover"
    one_shot = False

    def brief(self, turn: Turn, tasks: list[Record]) -> list[Task]:
        return [Task(task_id=task["task_id"], url=task["url"]) for task in tasks]

    def claim(self, turn: Turn, lane: Record, task: Record, answer: DiscoveryResult) -> Claim | TaskError:
        found = answer.discovery
        if answer.error and _is_a_lost_ad(turn, task, answer.error):
            found = Discovery(urls=[task["url"]], complete=True)  # observing it will tell whether it closed
        elif answer.error:
            return answer.error
        if found is None:
            raise Refused("empty_answer", "A discovery result needs a list or an error.")
        if found.delegate is None:
            return _list_claim(found, turn.specs[lane["adapter_id"]], task["url"])
        if found.delegate.adapter_id not in turn.specs:
            raise Refused("unknown_adapter", f"This broker has no adapter {found.delegate.adapter_id}.")
        if task["input"]["depth"] >= MAX_DELEGATES:
            return TaskError(code="not_found", message="Each page only points to another.", retryable=False)
        try:
            body = {"delegate": public_url(found.delegate.url), "adapter_id": found.delegate.adapter_id}
        except BadInput as error:
            raise Refused("wrong_url", str(error)) from None
        return Claim(
            "list", body, repeat_key=digest_of([normalize_url(body["delegate"]), body["adapter_id"]])
        )

    def digest(self, task: Record, claim: Claim, adapter_id: str, votes: list[Record]) -> str:
        return str(claim.repeat_key)

    def failed(self, turn: Turn, failures: list[tuple[Record, TaskError]]) -> None:
        for task, error in failures:
            if error.code != "declined":
                noted = {"read_at": turn.now, "error_code": error.code, "error_message": error.message}
                update_in(turn.db, sources.c.source_id, [task["source_id"]], **noted)

    def admit(self, turn: Turn, admitted: list[Admitted]) -> None:
        for each in admitted:
            task = each.task
            source = by_key(turn.db, sources, [task["source_id"]])[task["source_id"]]
            # An unchanged list's own text was not kept, so take that of the vote it confirms.
            body = each.claim if each.changed else task["input"]["standing"]
            task["input"] = task["input"] | {"standing": body}
            if each.changed:
                _stop_delegates(turn, task)
            if "delegate" not in body:
                _take_list(turn, source, task, body, each.changed)
            elif each.changed or turn.run:
                spec = turn.specs[body["adapter_id"]]
                queue_discovery(turn, [(source, body["delegate"], spec)], task["input"]["depth"] + 1)


def queue_discovery(turn: Turn, wanted: list[tuple[Record, str, AdapterSpec]], depth: int = 0) -> None:
    """Have each source's address read now, by its adapter."""
    homes, fresh = [], {}
    for source, url, spec in wanted:
        lane = new_lane("discover", "discover", spec.id, source["source_id"], url, host_for(spec, url))
        task_id = ids.make_id("task_", f"discover\n{source['source_id']}\n{depth}")
        homes.append(lane)
        fresh[task_id] = new_task(turn, task_id, lane, url, input={"depth": depth})
    for task_id, known in by_key(turn.db, tasks, fresh).items():
        fresh[task_id] = known | {
            name: fresh[task_id][name] for name in ("lane_id", "url", "due_at", "attempts")
        }
        if known["lane_id"] != fresh[task_id]["lane_id"]:
            fresh[task_id].update(belief=None, voters=None, claim_digest=None)
    put(turn.db, tasks, fresh.values())
    wake(turn, homes, turn.now)


def _is_a_lost_ad(turn: Turn, task: Record, error: TaskError) -> bool:
    """Whether a source that can't be found is one ad, which we have read before."""
    if error.code not in ("closed", "not_found"):
        return False
    known = by_key(turn.db, tasks, [observe_task_id(ids.url_hash(task["url"]))])
    return error.code == "closed" or any(each["ad_id"] for each in known.values())


def _list_claim(found: Discovery, spec: AdapterSpec, source: str) -> Claim:
    urls: dict[str, str] = {}
    refused = 0
    for url in found.urls:
        try:
            if spec.in_scope(normalized := normalize_url(url), source):
                urls.setdefault(normalized, url if url == normalized else public_url(url))
                continue
        except BadInput:
            pass
        refused += 1
    note = f"{refused} URLs were invalid or outside {spec.id}'s scope" if refused else found.note
    text = "\n".join(urls.values())
    key, complete = text_id(text), found.complete and not refused
    same = digest_of([sha256("\n".join(sorted(urls))), complete])
    return Claim("list", {"urls": key, "complete": complete, "note": note}, {key: text}, repeat_key=same)


def _stop_delegates(turn: Turn, task: Record) -> None:
    deeper = range(task["input"]["depth"] + 1, MAX_DELEGATES + 1)
    task_ids = [ids.make_id("task_", f"discover\n{task['source_id']}\n{depth}") for depth in deeper]
    update_in(turn.db, tasks.c.task_id, task_ids, due_at=None, voters=None, belief=None, claim_digest=None)


def _take_list(turn: Turn, source: Record, task: Record, body: dict[str, Any], changed: bool) -> None:
    spec = turn.specs[by_key(turn.db, lanes, [task["lane_id"]])[task["lane_id"]]["adapter_id"]]
    source.update(reads=task["url"], adapter_id=spec.id, read_at=turn.now, listed_at=turn.now)
    source.update(complete=body["complete"], note=body["note"], error_code=None, error_message=None)
    if changed or turn.run:
        urls = read_texts(turn.db, [body["urls"]])[body["urls"]].split()
        source["found"] = len(urls)
        _Listing(turn, source, spec).apply(urls, body["complete"])
    put(turn.db, sources, [source])


class _Listing:
    """Lines a source's tasks up with its list."""

    def __init__(self, turn: Turn, source: Record, spec: AdapterSpec) -> None:
        self.turn, self.source, self.spec = turn, source, spec
        self.specific = [each for each in turn.specs.values() if not each.generic]
        self.woken: dict[str, Record] = {}
        self.lane = cache(self._lane)

    def apply(self, urls: list[str], complete: bool) -> None:
        turn, db = self.turn, self.turn.db
        listed = {observe_task_id(ids.url_hash(url)): url for url in urls}
        own = select(tasks).join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        own = own.where(lanes.c.source_id == self.source["source_id"], lanes.c.kind == "observe")
        known = {task["task_id"]: task for task in records(read(db, own))}
        known |= by_key(db, tasks, listed.keys() - known.keys())
        homes = by_key(db, lanes, (task["lane_id"] for task in known.values()))
        changed = [
            task
            for task_id, task in known.items()
            if (
                self._relist(task, listed[task_id], homes[task["lane_id"]])
                if task_id in listed
                else complete and self._delist(task, homes[task["lane_id"]])
            )
        ]
        put(db, tasks, changed)
        fresh = [(task_id, url) for task_id, url in listed.items() if task_id not in known]
        insert_new(
            db, tasks, [new_task(turn, task_id, self._wake(self._home(url)), url) for task_id, url in fresh]
        )
        wake(turn, self.woken.values(), FRONT)

    def _relist(self, task: Record, url: str, present: Record) -> bool:
        run, home = self.turn.run, self._home(url)
        if run and (task["answered_at"] or 0) >= run.started:
            return False  # another source of this run has just read it
        moves = home["lane_id"] != task["lane_id"]
        if moves and task["listed"] and not self._outranks(home, present, url):
            return False
        returns = not task["listed"]
        if moves or returns or run:
            task.update(lane_id=home["lane_id"], source_id=home["source_id"], url=url, listed=True)
            self._wake(home)
        if home["adapter_id"] != present["adapter_id"]:
            task["validators"] = None
        if returns or run:
            task.update(due_at=self.turn.now, attempts=0)
        return bool(moves or returns or run)

    def _delist(self, task: Record, home: Record) -> bool:
        """An ad that left a complete list is read once more: only that can say that it closed."""
        gone = bool(task["belief"]) and task["belief"]["value"] in NO_AD
        if not task["listed"] and (gone or not self.turn.run):
            return False
        task.update(listed=False, due_at=None if gone else self.turn.now, attempts=0, validators=None)
        self._wake(home)
        return True

    def _outranks(self, home: Record, present: Record, url: str) -> bool:
        """Whether this source takes a URL from another. An adapter made for the URL beats a general one."""

        def fit(lane: Record) -> tuple[bool, bool]:
            spec = self.turn.specs.get(lane["adapter_id"])
            return (
                bool(spec and not spec.generic and spec.takes(normalize_url(url))),
                bool(spec and not spec.generic),
            )

        same_reader = home["adapter_id"] == present["adapter_id"] or home["source_id"] == present["source_id"]
        return same_reader or fit(home) > fit(present) or (fit(home) == fit(present) and bool(self.turn.run))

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
