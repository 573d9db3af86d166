"""Draining the outbox and refreshing the projections. No lock is held while the gateway works."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import batched

from msgspec.structs import replace

from jobcache.contract import Observation, Refused, TaskError, ids, normalize_url
from jobcache.contract.gateway import MAX_LOOKUP, CandidateExport, Gateway, Handles, Lookup, Unavailable
from jobcache.workspace.jobs.tracker import Tracker
from jobcache.workspace.sharing import shareable
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.outbox import Command, Kind, Outbox
from jobcache.workspace.storage.projections import Projection

MAX_SCRAPES = 8  # of one URL, before we stop trying
SCRAPES_A_ROUND = 5
_URGENT: tuple[Kind, ...] = ("export_candidate", "revoke")


@dataclass(frozen=True)
class SyncResult:
    """What one sync did."""

    updated: int  # jobs with a new projection
    waiting: int  # commands still in the outbox
    problem: str | None = None  # why the shared side was no help


class Synchronizer:
    """Exchanges one workspace's commands and ads with the shared side."""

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
        self._send(self._outbox.waiting(*_URGENT, due_by=due_by))
        looked_up = self._tracked() if refresh else set()
        updated |= self._refresh(looked_up)
        tried: set[str] = set()
        # Send in rounds, the newest first, so that a long import holds up no new job or revocation.
        while tracks := [t for t in self._outbox.waiting("track", due_by=due_by) if t.id not in tried]:
            tracked = self._tracked()
            new = tracked & {track.subject for track in tracks} - looked_up
            looked_up |= new
            updated |= self._refresh(new)
            for track in reversed(tracks[-SCRAPES_A_ROUND:]):
                tried.add(track.id)
                origin = self._tracker.projections[track.subject].origin
                known = origin == "shared" or (origin == "scraped" and not track.attempts)
                if not known and track.subject in tracked and self._outbox.holds(track):
                    self._scrape(track)
                    updated.add(track.subject)
                else:
                    self._outbox.finish(track)
            self._send(self._outbox.waiting(*_URGENT, due_by=time.time()))
        ensures = self._outbox.waiting("ensure", due_by=due_by)
        self._send(ensures)
        if self._gateway.settle() or ensures:
            tracked = self._tracked()
            updated |= self._refresh(tracked if refresh else tracked & {ensure.subject for ensure in ensures})

    def _tracked(self) -> set[str]:
        return {row["url"] for row in self._tracker.rows() if row["url"]}

    def _refresh(self, urls: set[str]) -> set[str]:
        projections = self._tracker.projections
        updated: set[str] = set()
        leading_to = defaultdict(list)
        for url in urls:
            leading_to[projections[url].redirect or url].append(url)
        for batch in batched(leading_to, MAX_LOOKUP, strict=False):
            versions = {target: {projections[url].version for url in leading_to[target]} for target in batch}
            held = {ids.url_hash(target): v.pop() if len(v) == 1 else None for target, v in versions.items()}
            ads = self._gateway.shared.read(Lookup(held=held))
            found = {url: Projection.of(ad, url) for ad in ads for url in leading_to.get(ad.url, ())}
            unanswered = (url for target in batch for url in leading_to[target] if url not in found)
            if found := found | self._withdrawn(unanswered):
                with self._document.editing():
                    self._tracker.project(found)
                    for url in found:
                        self._outbox.cancel("track", url)
                updated.update(found)
        return updated

    def _withdrawn(self, urls: Iterable[str]) -> dict[str, Projection]:
        """New projections for those of these ads that were shared, and no longer are."""
        projections = self._tracker.projections
        shared = (url for url in urls if projections[url].origin == "shared")
        hashes = {url: ids.url_hash(projections[url].redirect or url) for url in shared}
        absent = set(
            self._gateway.shared.absent(Lookup(held=dict.fromkeys(hashes.values()))) if hashes else ()
        )
        return {
            url: replace(projections[url], origin="withdrawn", ad_id=None, role_id=None, version=None)
            for url, url_hash in hashes.items()
            if url_hash in absent
        }

    def _scrape(self, track: Command) -> None:
        """Read a new link. Only one that proves to be an ad goes up, and only as much of it as is needed."""
        url, pasted = track.subject, self._tracker.fetch_url(track.subject)
        result = self._gateway.scrape(pasted)
        public = (
            shareable(result, pasted, self._gateway.scrape) if isinstance(result, Observation) else result
        )
        with self._document.editing():
            if not self._outbox.holds(track):
                return
            if isinstance(result, TaskError):
                held = self._tracker.projections[url].values
                projection = Projection("failed", held, result.code == "closed", problem=result.message)
            else:
                known_by = normalize_url(public.url) if isinstance(public, Observation) else url
                projection = Projection(
                    "scraped", result.values, redirect=None if known_by == url else known_by
                )
            self._tracker.project({url: projection})
            if isinstance(public, Observation):
                self._outbox.put("ensure", url, public.model_dump(mode="json", exclude_none=True))
            if isinstance(public, TaskError) and public.retryable and track.attempts + 1 < MAX_SCRAPES:
                self._outbox.postpone(track, public.message)
            else:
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
