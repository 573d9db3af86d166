"""The work of one lease. It runs on its own thread, and can be submitted at any moment, as far as it got."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from itertools import batched
from typing import TYPE_CHECKING

from jobcache.common.cores import Cores
from jobcache.contract import (
    AdapterSpec,
    DiscoveryResult,
    Lease,
    Observation,
    ObservationOptions,
    Submission,
    Task,
    TaskFailure,
)
from jobcache.device.net.fetch import FetchContext
from jobcache.device.net.pace import Terms
from jobcache.kit.base import envelope

if TYPE_CHECKING:
    from jobcache.enrich import Enricher

logger = logging.getLogger(__name__)

type Rest = Callable[[threading.Event], None]  # waits while the device is over its share of the CPU

_SUBMIT_SHARE, _SUBMIT_SECONDS = 0.2, 15.0  # what is kept back of a lease, to submit in
CHUNK = 50  # tasks that go to another core together
_WITHOUT_A_MODEL = ("annotate", "match")  # the other enrichers are too large to load on each core


class Batch:
    """A lease being worked on."""

    def __init__(self, lease: Lease, options: ObservationOptions) -> None:
        self.lease = lease
        self.options = options.model_copy(update={"lease_id": lease.lease_id})
        seconds = lease.seconds - min(lease.seconds * _SUBMIT_SHARE, _SUBMIT_SECONDS)
        self.deadline = time.monotonic() + seconds
        self._wall_deadline = time.time() + seconds  # the monotonic clock stands still while a laptop sleeps
        self.cancelled = threading.Event()
        terms = Terms(60 / lease.requests_per_minute, not_after=self.deadline, cancelled=self.cancelled)
        self.context = FetchContext(terms, lease.accept_language)
        self.crash: Exception | None = None  # what ended the work, if no task's answer could say so
        self.finished = False
        self.cores: Cores | None = None  # to share its computing with
        self._answers: list[Observation | DiscoveryResult] = []
        self._computing: deque[Future[list[Observation]]] = deque()

    def start(self, when_finished: Callable[[], None]) -> None:
        def work() -> None:
            try:
                self._work()
                self._gather(wait=True)
            except Exception as error:
                self.crash = error
            finally:
                self.finished = True
                when_finished()

        # The thread is a daemon, so that Ctrl-C never waits for a slow site.
        threading.Thread(target=work, name=f"jobcache {self.lease.adapter_id}", daemon=True).start()

    @property
    def answered(self) -> int:
        return len(self._answers)

    @property
    def may_be_followed(self) -> bool:
        """Whether the next lease may start before this one is submitted, as it made no request."""
        if not (self.finished and self.cores and self.cores.is_helped and not self.context.requests):
            return False
        return len(self._answers) == len(self.lease.tasks) > CHUNK

    @property
    def due(self) -> bool:
        return self.finished or time.monotonic() >= self.deadline or time.time() >= self._wall_deadline

    def close(self) -> Submission:
        """End the work, and give what has been answered."""
        self.cancelled.set()
        answers = self._answers.copy()
        return Submission(
            lease_id=self.lease.lease_id,
            observations=[answer for answer in answers if isinstance(answer, Observation)],
            discoveries=[answer for answer in answers if isinstance(answer, DiscoveryResult)],
            requests=self.context.requests,
        )

    def _work(self) -> None:
        raise NotImplementedError

    def _gather(self, wait: bool = False) -> None:
        """Take the answers that other cores have computed."""
        while self._computing and (wait or self._computing[0].done()):
            self._answers += self._computing.popleft().result()


class EnrichBatch(Batch):
    """A lease of one enricher's tasks."""

    def __init__(self, lease: Lease, options: ObservationOptions, enricher: Enricher, rest: Rest) -> None:
        super().__init__(lease, options)
        self._enricher, self._rest = enricher, rest

    def _work(self) -> None:
        if self.cores and self.lease.adapter_id in _WITHOUT_A_MODEL:
            self._work_on(self.cores)
            return
        # Take about a second's worth of tasks at a time, so that a pause or the deadline is met.
        tasks, size = self.lease.tasks, 8
        while tasks and not self.cancelled.is_set():
            started = time.monotonic()
            self._answers += _enrich(self._enricher, _with(self.lease, tasks[:size]), self.options)
            tasks = tasks[size:]
            size = size * 2 if time.monotonic() - started < 1 else max(size // 2, 1)
            self._rest(self.cancelled)

    def _work_on(self, cores: Cores) -> None:
        for tasks in batched(self.lease.tasks, 2 * CHUNK, strict=False):
            if self.cancelled.is_set():
                return
            self._computing.append(
                cores.submit(_enrich, self._enricher, _with(self.lease, [*tasks]), self.options)
            )
            self._gather()


def _with(lease: Lease, tasks: list[Task]) -> Lease:
    return lease.model_copy(update={"tasks": tasks})


def _enrich(enricher: Enricher, lease: Lease, options: ObservationOptions) -> list[Observation]:
    """A task that makes the enricher crash is answered with the error, and spares the others."""
    try:
        return enricher.run(lease, options)
    except Exception as error:
        if half := len(lease.tasks) // 2:
            halves = lease.tasks[:half], lease.tasks[half:]
            return [answer for tasks in halves for answer in _enrich(enricher, _with(lease, tasks), options)]
        (task,) = lease.tasks
        logger.debug("%s failed on %s", lease.adapter_id, task.url, exc_info=True)
        failure = TaskFailure(
            "adapter_error", f"It failed on {task.url} with {type(error).__name__}: {error}"
        )
        spec = AdapterSpec(
            id=lease.adapter_id, version=lease.adapter_version, label="", homepage="", method="api"
        )
        return [
            envelope.failed(spec, task.url, failure, (), options.model_copy(update={"task_id": task.task_id}))
        ]
