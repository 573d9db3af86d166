"""The broker: it leases work, and decides what to believe. It holds no state of its own."""

import os
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random, SystemRandom
from typing import Concatenate

from sqlalchemy import Connection

from jobcache.broker.ads import results, retention, sources
from jobcache.broker.ads.discover import DiscoverHandler
from jobcache.broker.ads.observe import ObserveHandler
from jobcache.broker.ads.replay import ReplayHandler
from jobcache.broker.ads.suggestions import suggest
from jobcache.broker.enrichment.configuration import HANDLERS, raised, renew
from jobcache.broker.leasing.lanes import OfferBuilder
from jobcache.broker.state import devices, pacing
from jobcache.broker.state.handler import TaskHandler
from jobcache.broker.state.queue import release
from jobcache.broker.state.transaction import Run, Transaction, random_id
from jobcache.broker.voting.checks import Answer, answer_hash
from jobcache.broker.voting.submission import SubmissionHandler
from jobcache.common.responses import ResponseFolder
from jobcache.contract import AdapterSpec, LeaseRequest, Observation, Offer, Receipt, Refused, Submission
from jobcache.store import Store, get_setting
from jobcache.store.bucket import Bucket
from jobcache.trust.policy import DAY

_DEPTH_CHECK_SECONDS = 60.0


class Broker:
    """Any number of these, in any number of processes, may serve one store.

    The operator's calls are plain functions of a transaction, in `sources`, `devices`, `controls` and
    `explain`. Run one with `read` or `write`:

        broker.write(devices.revoke, "dev_1", "lost its laptop")
    """

    def __init__(
        self,
        store: Store,
        specs: Iterable[AdapterSpec],
        *,
        clock: Callable[[], float] = time.time,
        random: Random | None = None,
    ) -> None:
        self.store, self.clock, self.random = store, clock, random or SystemRandom()
        self.specs = {spec.id: spec for spec in specs}
        self.handlers: dict[str, TaskHandler] = {
            "discover": DiscoverHandler(),
            "observe": ObserveHandler(),
            **HANDLERS,
        }
        self.handlers["replay"] = ReplayHandler()
        self.response_folder = _response_folder(store)  # where `collect` keeps raw responses, if it does
        self.bucket: Bucket | None = None  # where a fleet keeps raw responses
        self._depth = (-float("inf"), False)  # when the queue was last measured, and whether it was deep

    def read[**P, T](
        self, call: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a function that only reads, on one snapshot."""
        with self.store.read() as db:
            return call(self._transaction(db), *args, **kwargs)

    def write[**P, T](
        self, call: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a function that writes, in one transaction."""
        return self._commit(lambda tx: call(tx, *args, **kwargs))

    def dry_run[**P, T](
        self, call: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a function that writes, and keep none of it: a preview that can't be wrong."""
        results: list[T] = []

        def attempt(tx: Transaction) -> None:
            results.append(call(tx, *args, **kwargs))
            raise _DryRunEnded

        with suppress(_DryRunEnded):
            self._commit(attempt)
        return results[-1]

    def lease(
        self, device_id: str, request: LeaseRequest, run: Run | None = None, *, network: str = ""
    ) -> Offer:
        """Lend a device batches of due tasks, or tell it when to ask again."""
        deep = run is None and self._queue_is_deep()
        tries: list[Offer] = []

        def offer(tx: Transaction) -> Offer:
            # A try that seemed to fail may have been committed. Nobody holds its leases, so end them.
            release(tx, [lease.lease_id for tried in tries for lease in tried.leases])
            tries.append(OfferBuilder(tx, device_id, request, deep).offer(network))
            return tries[-1]

        return self._commit(offer, run, revises=False)

    def submit(self, device_id: str, submission: Submission, run: Run | None = None) -> list[Receipt]:
        """Take the answers to a lease, and end it. Sending the same answers again changes nothing."""
        answers: list[Answer] = [*submission.observations, *submission.discoveries]
        return self._take(device_id, submission.lease_id, answers, True, run)

    def submit_observation(self, device_id: str, observation: Observation) -> Receipt:
        """Submit one answer. Its lease stays open for the others."""
        return self._take(device_id, observation.lease_id or "", [observation], False, None)[0]

    def suggest(self, observation: Observation) -> bool:
        """Take an ad that a workspace found. Returns whether its URL was new."""
        if isinstance(name := answer_hash(observation), Refused):
            raise name
        return self.write(suggest, observation, name)

    def link(self, device_id: str) -> LocalClient:
        """This broker as one enrolled device sees it, without HTTP."""
        return LocalClient(self, device_id)

    def start_run(
        self, urls: Iterable[str], *, budgets: bool = True, whole: bool = False, tags: Collection[str] = ()
    ) -> LocalClient:
        """Name the sources of one `collect`. The link gives the local device their work, and no other's."""
        run, urls = Run(random_id("run_"), self.clock(), budgets, whole), list(urls)

        def start(tx: Transaction) -> list[str]:
            devices.add_device(tx, devices.LOCAL, label="this machine", vouched=True, kind="local")
            source_ids = sources.add_sources(tx, urls, tags=tags)
            sources.reclaim(tx, source_ids)
            renew(tx)
            return source_ids

        return LocalClient(self, devices.LOCAL, run, tuple(self._commit(start, run)))

    def maintain(self, *, if_due: bool = False) -> dict[str, int]:
        """Queue what newer enrichers call for. Then apply retention, and count what was deleted.

        `if_due` applies it at most once a day.
        """
        if self.read(raised):
            self.write(renew)
        if if_due and self.clock() - (self.read(lambda tx: get_setting(tx.db, "tidied_at")) or 0) < DAY:
            return {}
        deleted = retention.apply_retention(self.store, self.read, self.write)
        places = [place for place in (self.response_folder, self.bucket) if place]
        if count := sum(retention.drop_responses(self.store, place, self.clock()) for place in places):
            deleted["responses"] = count
        return deleted

    def _take(
        self, device_id: str, lease_id: str, answers: list[Answer], ends: bool, run: Run | None
    ) -> list[Receipt]:
        # Hash the answers before the transaction begins, to keep it short.
        hashed = [(answer, answer_hash(answer)) for answer in answers]
        return self._commit(lambda tx: SubmissionHandler(tx, device_id, lease_id).take(hashed, ends), run)

    def _commit[T](self, call: Callable[[Transaction], T], run: Run | None = None, revises: bool = True) -> T:
        return self.store.write(lambda db: call(self._transaction(db, run)), revises=revises)

    def _transaction(self, db: Connection, run: Run | None = None) -> Transaction:
        return Transaction(db, self.clock(), self.random, self.specs, self.handlers, run)

    def _queue_is_deep(self) -> bool:
        if self.clock() - self._depth[0] >= _DEPTH_CHECK_SECONDS:
            self._depth = (self.clock(), self.read(pacing.queue_is_deep))
        return self._depth[1]


def _response_folder(store: Store) -> ResponseFolder | None:
    if named := os.environ.get("JOBCACHE_RESPONSES"):
        return ResponseFolder(Path(named).expanduser().resolve())
    return ResponseFolder(Path(f"{store.path}-responses")) if store.path else None


@dataclass(frozen=True)
class LocalClient:
    """A broker as one device sees it, in the same process."""

    broker: Broker
    device_id: str
    run: Run | None = None
    source_ids: tuple[str, ...] = ()

    def lease(self, request: LeaseRequest) -> Offer:
        return self.broker.lease(self.device_id, request, self.run)

    def submit(self, submission: Submission) -> list[Receipt]:
        return self.broker.submit(self.device_id, submission, self.run)

    def results(self) -> list[results.SourceResult]:
        """How each source of this link's run has fared, in the order that they were named."""
        return self.broker.read(results.results_of, self.run, list(self.source_ids)) if self.run else []


class _DryRunEnded(Exception):
    """Ends a preview's transaction without committing it."""
