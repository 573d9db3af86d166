"""The tracked jobs: edits to their records, and their resolved rows, kept until something changes."""

import math
import secrets
import time
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from pycrdt import Map

from jobcache.contract import BadInput, ids, normalize_url, public_url
from jobcache.workspace.jobs.records import MAX_COLUMNS, STATUSES, Record, checked_changes, resolve
from jobcache.workspace.storage.document import Change, Document
from jobcache.workspace.storage.inputs import NotFound, salvaged
from jobcache.workspace.storage.outbox import Outbox
from jobcache.workspace.storage.projections import PENDING, Projection, Projections
from jobcache.workspace.storage.shapes import JOB_TEXTS, child, plain, put, put_text

MAX_JOBS = 50_000
_STAGES = STATUSES[: STATUSES.index("offer") + 1]

type Row = dict[str, Any]


def today() -> str:
    """This machine's own day, as an ISO date."""
    return datetime.now(UTC).astimezone().date().isoformat()


class Tracker:
    """The jobs of one document. A job that was removed on the page stays in it until it is deleted."""

    def __init__(self, document: Document, outbox: Outbox) -> None:
        self._document, self._outbox = document, outbox
        self.projections = Projections(document.file)
        self._rows: dict[str, Row] = {}
        self._removed: dict[str, Row] = {}
        self._ids_by_url = defaultdict[str | None, set[str]](set)
        self._stale: set[str] = set()
        self._day = ""
        document.on_catch_up.append(self._take_in)
        document.before_commit.append(self._queue_new_urls)

    def rows(self) -> list[Row]:
        """Every job, in order. Callers must not change the rows."""
        with self._document.reading():
            return sorted(self._current().values(), key=lambda row: (row["position"], row["job_id"]))

    def removed(self) -> list[Row]:
        """The jobs that were removed, and can be restored."""
        with self._document.reading():
            self._current()
            return list(self._removed.values())

    def find(self, job_id: str) -> Row | None:
        """A job, even a removed one."""
        with self._document.reading():
            return self._current().get(job_id) or self._removed.get(job_id)

    def row(self, job_id: str) -> Row:
        """A job that is tracked now."""
        with self._document.reading():
            if row := self._current().get(job_id):
                return row
        raise NotFound(f"This workspace has no job {job_id[:40]!r}.")

    def id_of(self, url: str) -> str | None:
        """The job with this link. Of several, it is one that is not removed."""
        with self._document.reading():
            self._current()
            sharing = self._ids_by_url.get(normalize_url(url), ())
            return min(sharing, key=lambda job_id: (job_id in self._removed, job_id), default=None)

    def fetch_url(self, url: str) -> str:
        """A tracked URL as it was pasted, less the parts that may tell who pasted it."""
        with self._document.reading():
            record = self._record(self.id_of(url) or "")
        pasted = urlsplit(public_url(record.url if record else url))
        # This spelling goes up with the ad, and an e-mail alert's tracking ids name its reader.
        kept = [p for p in pasted.query.split("&") if "?" in normalize_url(f"https://{pasted.netloc}/?{p}")]
        return pasted._replace(query="&".join(kept), fragment=urlsplit(url).fragment).geturl()

    def add(self, url: str | None) -> str:
        """The id of the job with this link, which is made or restored if need be.

        Adding a URL that could not be read tries it again.
        """
        with self._document.editing():
            if not (url and (job_id := self.id_of(url))):
                return self.create(url)
            self._retry(url)
            self.restore(job_id)
            return job_id

    def create(self, url: str | None) -> str:
        """Make a job, even if another has this link."""
        with self._document.editing():
            jobs = self._document.jobs
            if len(self._current()) >= MAX_JOBS:
                raise BadInput(f"A workspace holds up to {MAX_JOBS:,} jobs.")
            if not url or self._record(job_id := ids.make_id("job_", normalize_url(url))):
                job_id = ids.make_id("job_", secrets.token_hex())
            if url:
                self._retry(url)
            # The maps are made now, as two peers who each made one later would lose one's values.
            jobs[job_id] = Map({"url": public_url(url) if url else "", "status": "saved"})
            jobs[job_id].update(
                {"history": Map({"saved": today()}), "overrides": Map(), "custom_columns": Map()}
            )
            for name in JOB_TEXTS:
                put_text(jobs[job_id], name, "")
            self._document.order_state[job_id] = -time.time()
            self._stale.add(job_id)
            return job_id

    def _retry(self, url: str) -> None:
        if self.projections[key := normalize_url(url)].origin in ("failed", "withdrawn"):
            self._outbox.cancel("track", key)
            self.projections.put(key, Projection("pending", self.projections[key].values))

    def restore(self, job_id: str) -> None:
        """Take a job off the list of removed ones."""
        with self._document.editing():
            if not self.find(job_id):
                raise NotFound(f"This workspace has no job {job_id[:40]!r}.")
            put(child(self._document.jobs, job_id), "removed", None)
            self._stale.add(job_id)

    def set(self, job_id: str, values: dict[str, Any]) -> None:
        """Change private values and overrides. `url` can be given only to a job that has none."""
        with self._document.editing():
            row, values = self.row(job_id), dict(values)
            url = None if row["url"] else values.pop("url", None)
            private, overrides = checked_changes(values)
            _check_pay(row, overrides)
            inherited = self.projections[row["url"]].values
            job = child(self._document.jobs, job_id)
            if url:
                job["url"] = public_url(url)
            for name, value in overrides.items():
                if value == inherited.get(name):
                    child(job, "overrides").pop(name, None)
                else:
                    child(job, "overrides")[name] = value  # None is kept too: it hides the ad's value
            for name, value in private.items():
                self._set_private(job_id, job, name, value)
            self._stale.add(job_id)

    def _set_private(self, job_id: str, job: Map[Any], name: str, value: Any) -> None:
        match name:
            case "status":
                _move(job, value)
            case "history":
                for status, day in value.items():
                    put(child(job, name), status, day and day.isoformat())
            case "position":
                put(self._document.order_state, job_id, value)
            case "follow_up":
                put(job, name, value and value.isoformat())
            case "custom_columns":
                allowed = max(len(columns := child(job, name)), MAX_COLUMNS)
                for column, cell in value.items():
                    put(columns, column, None if cell == "" else cell)
                if len(columns) > allowed:
                    raise BadInput(f"A job has up to {MAX_COLUMNS} custom columns.")
            case _ if name in JOB_TEXTS:
                put_text(job, name, value or "")
            case _:
                put(job, name, value)

    def delete(self, job_id: str) -> None:
        """Delete a job for good, with its notes."""
        with self._document.editing():
            url = (self.find(job_id) or self.row(job_id))["url"]
            del self._document.jobs[job_id]
            self._document.order_state.pop(job_id, None)
            self._stale.add(job_id)
            if url and not self.id_of(url):
                self._outbox.cancel("track", url)
                self._outbox.cancel("ensure", url)
                self.projections.put(url, PENDING)

    def project(self, projections: dict[str, Projection]) -> None:
        """Keep new projections, and drop the overrides that no longer differ from them."""
        with self._document.editing():
            for url, projection in projections.items():
                self.projections.put(url, projection)
            for row in [row for row in self._current().values() if row["overridden"]]:
                if row["url"] in projections:
                    values = projections[row["url"]].values
                    for name in row["overridden"]:
                        if row[name] is not None and row[name] == values.get(name):
                            child(child(self._document.jobs, row["job_id"]), "overrides").pop(name, None)

    def _take_in(self, change: Change) -> None:
        if change.afresh:  # a failed edit may have left its traces
            self.projections = Projections(self._document.file)
            self._stale.update(self._rows, self._removed)
        if urls := self.projections.load():
            change.jobs.update(job_id for url in urls for job_id in self._ids_by_url.get(url, ()))
        self._stale |= change.jobs

    def _queue_new_urls(self, change: Change) -> None:
        """Every edit ends here, so a job that a Yjs client added is looked up like any other."""
        self._take_in(change)
        rows = self._current()
        for job_id in change.jobs:
            if (row := rows.get(job_id)) and row["ad_origin"] == "pending":
                self._outbox.put("track", row["url"])

    def _current(self) -> dict[str, Row]:
        if (day := today()) != self._day:  # ads expire overnight
            self._day = day
            self._stale.update(self._document.jobs.keys())
        if self._stale:
            with self._document.doc.transaction():
                for job_id in self._stale:
                    self._resolve(job_id)
            self._stale.clear()
        return self._rows

    def _resolve(self, job_id: str) -> None:
        if old := self._rows.pop(job_id, None) or self._removed.pop(job_id, None):
            self._ids_by_url[old["url"]].discard(job_id)
        if record := self._record(job_id):
            position = self._document.order_state.get(job_id)
            position = position if isinstance(position, float | int) and math.isfinite(position) else 0
            projection = self.projections[record.url and normalize_url(record.url)]
            row = resolve(job_id, record, position, projection, self._day)
            (self._removed if record.removed else self._rows)[job_id] = row
            self._ids_by_url[row["url"]].add(job_id)

    def _record(self, job_id: str) -> Record | None:
        return salvaged(Record, plain(self._document.jobs.get(job_id)))


def _check_pay(row: Row, overrides: dict[str, Any]) -> None:
    if overrides.keys() & {"salary_min", "salary_max"}:
        low, high = (overrides.get(name, row[name]) for name in ("salary_min", "salary_max"))
        if low is not None and high is not None and low > high:
            raise BadInput(f"The lowest pay, {low:,.10g}, can't be above the highest, {high:,.10g}.")


def _move(job: Map[Any], status: str) -> None:
    if job.get("status") == status:
        return
    history = child(job, "history")
    if status in _STAGES:  # Moving a job back on the same day undoes a slip, so that day is forgotten.
        for later in STATUSES[STATUSES.index(status) + 1 :]:
            if history.get(later) == today():
                del history[later]
    if status not in history:
        history[status] = today()
    put(job, "status", status)
