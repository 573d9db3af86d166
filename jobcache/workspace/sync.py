"""Draining the outbox and refreshing the projections. No lock is held while the gateway works."""

import threading
import time
from dataclasses import dataclass
from itertools import batched

from jobcache.contract import Observation, Refused, TaskError, ids
from jobcache.contract.gateway import MAX_LOOKUP, CandidateExport, Gateway, Handles, Lookup, Unavailable
from jobcache.workspace.document import Document
from jobcache.workspace.outbox import Command, Outbox
from jobcache.workspace.projections import Projection
from jobcache.workspace.tracker import Tracker

MAX_SCRAPES = 8  # of one URL, before we stop trying


@dataclass(frozen=True)
class SyncResult:
    updated: int  # jobs with a new projection
    waiting: int  # commands still in the outbox
    problem: str | None = None  # why the shared side was no help


class Synchronizer:
    def __init__(self, document: Document, tracker: Tracker, outbox: Outbox, gateway: Gateway) -> None:
        self._document, self._tracker, self._outbox, self._gateway = document, tracker, outbox, gateway
        self._one_at_a_time = threading.Lock()
        self.problem: str | None = None

    def run(self, *, refresh: bool = True, early: bool = True) -> SyncResult:
        """`refresh` also reads the ads that we hold. `early` doesn't wait for a retry to fall due."""
        with self._one_at_a_time:
            updated: set[str] = set()
            problem = None
            try:
                self._run(updated, refresh, float("inf") if early else time.time())
            except (Unavailable, Refused) as error:
                problem = str(error)
            if problem != self.problem:
                with self._document.editing() as change:
                    self.problem, change.beyond_jobs = problem, True
            return SyncResult(len(updated), len(self._outbox), problem)

    def _run(self, updated: set[str], refresh: bool, due_by: float) -> None:
        self._send(self._outbox.waiting("export_candidate", "revoke", due_by=due_by))
        tracked = {row["url"] for row in self._tracker.rows()}
        tracks = self._outbox.waiting("track", due_by=due_by)
        updated |= self._refresh(tracked if refresh else tracked & {track.subject for track in tracks})
        for track in tracks:
            known = self._tracker.projections[track.subject].origin in ("shared", "scraped")
            # The job may have been removed since this sync began.
            if not known and track.subject in tracked and self._outbox.holds(track):
                self._scrape(track)
                updated.add(track.subject)
            else:
                self._outbox.finish(track)
        ensures = self._outbox.waiting("ensure", due_by=due_by)
        self._send(ensures)
        if self._gateway.settle() or ensures:
            updated |= self._refresh(tracked if refresh else tracked & {ensure.subject for ensure in ensures})

    def _refresh(self, urls: set[str]) -> set[str]:
        updated: set[str] = set()
        for batch in batched(urls, MAX_LOOKUP, strict=False):
            held = {ids.url_hash(url): self._tracker.projections[url].version for url in batch}
            if ads := self._gateway.shared.read(Lookup(held=held)):
                with self._document.editing():
                    self._tracker.project({ad.url: Projection.of(ad) for ad in ads})
                    for ad in ads:
                        self._outbox.cancel("track", ad.url)
                updated.update(ad.url for ad in ads)
        return updated

    def _scrape(self, track: Command) -> None:
        url = track.subject
        result = self._gateway.scrape(self._tracker.fetch_url(url))
        with self._document.editing():
            if not self._outbox.holds(track):
                return
            if isinstance(result, TaskError):
                # The URL stays here: only one that proved to be an ad goes up.
                failure = Projection("failed", closed=result.code == "closed", problem=result.message)
                self._tracker.project({url: failure})
                if result.retryable and track.attempts + 1 < MAX_SCRAPES:
                    self._outbox.postpone(track, result.message)
                    return
            else:
                self._tracker.project({url: Projection("scraped", result.values)})
                self._outbox.put("ensure", url, result.model_dump(mode="json", exclude_none=True))
            self._outbox.finish(track)

    def _send(self, commands: list[Command]) -> None:
        shared = self._gateway.shared
        for command in commands:
            try:
                match command.kind:
                    case "ensure":
                        shared.ensure(Observation.model_validate(command.input))
                    case "export_candidate":
                        shared.export_candidate(CandidateExport.model_validate(command.input))
                    case "revoke":
                        shared.revoke(Handles(handles=[command.subject]))
            except Refused as refusal:  # one refusal must not hold up the rest
                self._outbox.postpone(command, str(refusal))
            else:
                self._outbox.finish(command)
