"""The lease loop: ask the broker for work, do it on a thread per lease, and submit in time.

Every call to the broker is made on the thread that called `run`, so that a store in the same process
sees one writer, and Ctrl-C arrives where it can end the leases.
"""

import logging
import math
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import httpx

from jobcache.common.cores import Cores
from jobcache.contract import (
    Adapter,
    BrokerLink,
    JobcacheError,
    Lease,
    LeaseRequest,
    ObservationOptions,
    Offer,
    Receipt,
    Refused,
    ResourcePolicy,
    Submission,
    TaskClass,
    normalize_url,
)
from jobcache.contract.leases import MAX_BATCH, TASK_CLASSES
from jobcache.device.batch import Batch, EnrichBatch
from jobcache.device.evidence import EvidenceStore
from jobcache.device.net.fetch import Fetcher
from jobcache.device.net.network import NetworkTransport
from jobcache.device.net.secrets import Secret, keys_from_environment
from jobcache.device.read_batch import ReadBatch
from jobcache.device.readings import Readings
from jobcache.kit import registry

if TYPE_CHECKING:
    from jobcache.enrich import Enricher

logger = logging.getLogger(__name__)

type Progress = Callable[[Lease, Submission, list[Receipt]], None]

IDLE_SECONDS = 30.0  # between requests for work, when the broker names no time
_TICK = 0.2  # Windows delivers Ctrl-C only between waits
_READING: tuple[TaskClass, ...] = ("discover", "observe")


class LocalControls(Protocol):
    """The local controls of a device in someone's home."""

    def holds(self, leases: list[Lease]) -> bool:
        """Whether work must stop now. Told on each turn of the loop what is running."""

    def narrow(self, request: LeaseRequest) -> LeaseRequest | None: ...

    def policy(self) -> ResourcePolicy: ...

    def permit(self, host: str) -> None: ...

    def spend(self, size: int) -> None: ...

    def rest(self, cancelled: threading.Event) -> None: ...


class Device:
    """Does a broker's tasks. `adapters` need not be registered; `transport` replaces the network.

    A host's Retry-After of up to `longest_pause` seconds is waited out. Any other goes to the broker, which
    keeps the whole fleet away. `keys` holds sources' secrets by their normalized addresses; by default they
    come from JOBCACHE_SOURCE_KEYS. While there is more to read, enrichment waits for `enrich_after` ads, so
    that many small sources share its leases.
    """

    def __init__(
        self,
        link: BrokerLink,
        transport: httpx.BaseTransport | None = None,
        adapters: Iterable[Adapter] = (),
        task_classes: Iterable[TaskClass] = TASK_CLASSES,
        concurrency: int = 8,
        max_tasks: int = MAX_BATCH,
        controls: LocalControls | None = None,
        evidence: EvidenceStore | None = None,
        longest_pause: float = 0.0,
        cores: Cores | None = None,
        keys: Mapping[str, str] | None = None,
        enrich_after: int = 0,
    ) -> None:
        self._keys = keys_from_environment() if keys is None else keys
        self._link, self._transport, self._controls, self._evidence = link, transport, controls, evidence
        self._adapters = {**registry.adapters(), **{adapter.spec.id: adapter for adapter in adapters}}
        self._task_classes = tuple(task_classes)
        self._concurrency, self._max_tasks = concurrency, max_tasks
        self._longest_pause, self._cores = longest_pause, cores
        self._enrich_after = enrich_after
        self._unenriched = 0  # about how many ads wait for enrichment
        self._put_off_until = 0.0  # when the last task that a host made us put off may be done
        self._session_id = secrets.token_hex(8)
        self._running: list[Batch] = []
        self._stopped, self._wake = threading.Event(), threading.Event()
        self.notices: list[str] = []
        self.on_tick: Callable[[], None] = lambda: None  # called a few times a second while it runs

    def run(self, until_idle: bool = False, patience: float = 5.0, progress: Progress | None = None) -> None:
        """Work until stopped or, if `until_idle`, until no task is due within `patience` seconds."""
        # A device under local controls fetches for strangers. A proxy would resolve their names a second
        # time, and so could be led past the address guard.
        transport = self._transport or NetworkTransport(use_proxy=self._controls is None)
        try:
            self._loop(Readings(Fetcher(transport)), patience if until_idle else None, progress)
        except BaseException:
            with suppress(Exception):  # the first error is the one to show
                self._submit(self._running, progress)
            raise
        else:
            self._submit(self._running, progress)
        finally:
            for batch in self._running:
                batch.cancelled.set()
            self._running = []
            if self._transport is None:
                transport.close()

    @property
    def unsubmitted(self) -> int:
        """The tasks that are done, in leases that are still under way."""
        return sum(batch.answered for batch in self._running)

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()

    def _loop(self, readings: Readings, patience: float | None, progress: Progress | None) -> None:
        ask_at = 0.0
        while not self._stopped.is_set():
            self._wake.clear()
            held = self._controls is not None and self._controls.holds([b.lease for b in self._running])
            if due := [batch for batch in self._running if held or batch.due]:
                if not held and any(batch.may_be_followed for batch in due):
                    # Start the next lease first, so that other cores work while the broker writes.
                    self._start(self._ask(), readings)
                self._submit(due, progress)
                _report_crashes(due, fatal=patience is not None)
                ask_at = 0.0
            if held and patience is not None:
                return
            if not held and time.monotonic() >= ask_at and (offer := self._ask()):
                self._start(offer, readings)
                wait = math.inf if offer.retry_after_seconds is None else offer.retry_after_seconds
                put_off = self._put_off_until - time.monotonic()
                if patience is not None and not self._running and wait > max(put_off, 0) + patience:
                    return
                ask_at = time.monotonic() + (
                    1.0 if offer.leases else IDLE_SECONDS if wait == math.inf else wait
                )
            readings.tidy([batch.reading for batch in self._running if isinstance(batch, ReadBatch)])
            self.on_tick()
            until_ask = ask_at - time.monotonic()
            self._wake.wait(until_ask if 0 < until_ask < _TICK else _TICK)

    def _start(self, offer: Offer | None, readings: Readings) -> None:
        batches = [self._batch(lease, readings) for lease in offer.leases] if offer else []
        self._running += batches
        for batch in batches:
            batch.start(self._wake.set)

    def _ask(self) -> Offer | None:
        """Ask for as many leases as there is room for, if there is any."""
        if self._unenriched < self._enrich_after:
            reading = tuple(name for name in self._task_classes if name in _READING)
            offer = self._ask_for(self._request.model_copy(update={"allowed_task_classes": reading}))
            if offer is None or offer.leases or any(isinstance(batch, ReadBatch) for batch in self._running):
                return offer
        if offer := self._ask_for(self._request):
            # After a large lease there may be more of its kind, so the next request asks for that too.
            sizes = (len(lease.tasks) for lease in offer.leases if lease.task_class not in _READING)
            self._unenriched = max(sizes, default=0)
        return offer

    def _ask_for(self, wanted: LeaseRequest) -> Offer | None:
        request = self._controls.narrow(wanted) if self._controls else wanted
        if request is None or request.max_concurrency <= len(self._running):
            return None
        room = request.max_concurrency - len(self._running)
        busy = tuple({b.lease.host for b in self._running if b.lease.host and not b.may_be_followed})
        offer = self._link.lease(request.model_copy(update={"max_concurrency": room, "busy_hosts": busy}))
        for notice in offer.notices:
            if notice not in self.notices:
                logger.warning("The broker says: %s", notice)
        self.notices = offer.notices
        return offer

    @cached_property
    def _enrichers(self) -> dict[str, Enricher]:
        if all(task_class in _READING for task_class in self._task_classes):
            return {}
        from jobcache.enrich import enrichers

        return {enricher.id: enricher for enricher in enrichers()}

    @cached_property
    def _request(self) -> LeaseRequest:
        versions = {name: adapter.spec.version for name, adapter in self._adapters.items()}
        versions |= {name: enricher.version for name, enricher in self._enrichers.items()}
        supported = {*_READING, *(enricher.task_class for enricher in self._enrichers.values())}
        return LeaseRequest(
            platform=sys.platform,
            versions=versions,
            supported_task_classes=tuple(name for name in TASK_CLASSES if name in supported),
            allowed_task_classes=self._task_classes,
            max_concurrency=self._concurrency,
            max_tasks=self._max_tasks,
        )

    def _batch(self, lease: Lease, readings: Readings) -> Batch:
        able = self._adapters if lease.task_class in _READING else self._enrichers
        if lease.adapter_id not in able or self._request.versions[lease.adapter_id] != lease.adapter_version:
            needed = f"{lease.adapter_id} {lease.adapter_version}"
            raise Refused(
                "outdated", f"The broker leased work for {needed}, which this device does not have."
            )
        controls = self._controls
        options = ObservationOptions(
            device_id=self._link.device_id,
            session_id=self._session_id,
            resource_policy=controls.policy() if controls else ResourcePolicy(),
        )
        rest = controls.rest if controls else lambda cancelled: None
        batch: Batch
        if lease.task_class in _READING:
            adapter = self._adapters[lease.adapter_id]
            batch = ReadBatch(lease, options, adapter, readings.of(lease), rest, self._evidence)
            if lease.source and lease.needs_key_of:
                key = self._keys.get(normalize_url(lease.needs_key_of))
                batch.context.secret = Secret(lease.source, key) if key else None
        else:
            batch = EnrichBatch(lease, options, self._enrichers[lease.adapter_id], rest)
        batch.context.terms.patience, batch.cores = self._longest_pause, self._cores
        if controls:
            batch.context.permit, batch.context.spend = controls.permit, controls.spend
        return batch

    def _submit(self, batches: list[Batch], progress: Progress | None) -> None:
        for batch, submission in [(batch, batch.close()) for batch in batches]:
            try:
                receipts = self._link.submit(submission)
            except Refused as refusal:
                logger.warning("The broker refused lease %s: %s", submission.lease_id, refusal)
                receipts = [
                    Receipt(task_id=task.task_id, outcome="refused", reason=refusal.reason)
                    for task in batch.lease.tasks
                ]
            # This comes after the submit, so that one which Ctrl-C cuts short is made again.
            self._running.remove(batch)
            if batch.lease.task_class == "observe":
                self._unenriched += len(submission.observations)
            if 0 < (put_off := _put_off_for(submission)) <= self._longest_pause:
                self._put_off_until = max(self._put_off_until, time.monotonic() + put_off)
            if progress:
                progress(batch.lease, submission, receipts)


def _put_off_for(submission: Submission) -> float:
    """The seconds until a host's next turn, where a lease ended before that."""
    errors = [result.error for result in submission.discoveries]
    errors += [each.errors[-1] for each in submission.observations if each.status == "failed"]
    return max((e.retry_after_seconds or 0 for e in errors if e and e.code == "declined"), default=0)


def _report_crashes(batches: list[Batch], fatal: bool) -> None:
    """Unanswered tasks are leased again at once, so a run that is meant to end would crash for ever."""
    for batch in batches:
        if error := batch.crash:
            message = f"{batch.lease.adapter_id} failed with {type(error).__name__}: {error}"
            if fatal:
                raise JobcacheError(f"{message}. What was read before is stored.") from error
            logger.error(message, exc_info=error)
