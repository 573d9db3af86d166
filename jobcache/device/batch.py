"""The work of one lease. It runs on its own thread, and can be submitted at any moment, as far as it got."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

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
from jobcache.device.net.secrets import Secret
from jobcache.kit.base import envelope

if TYPE_CHECKING:
    from jobcache.enrich import Enricher

logger = logging.getLogger(__name__)

type Rest = Callable[[threading.Event], None]  # waits while the device is over its share of the CPU

_SUBMIT_SHARE, _SUBMIT_SECONDS = 0.2, 15.0  # what is kept back of a lease, to submit in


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
        secret = Secret(lease.source, lease.secret) if lease.source and lease.secret else None
        self.context = FetchContext(terms, lease.accept_language, secret)
        self.crash: Exception | None = None  # what ended the work, if no task's answer could say so
        self.finished = False
        self._answers: list[Observation | DiscoveryResult] = []

    def start(self, when_finished: Callable[[], None]) -> None:
        def work() -> None:
            try:
                self._work()
            except Exception as error:
                self.crash = error
            finally:
                self.finished = True
                when_finished()

        # A daemon, so that Ctrl-C never waits for a slow site.
        threading.Thread(target=work, name=f"jobcache {self.lease.adapter_id}", daemon=True).start()

    @property
    def answered(self) -> int:
        return len(self._answers)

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


class EnrichBatch(Batch):
    def __init__(self, lease: Lease, options: ObservationOptions, enricher: Enricher, rest: Rest) -> None:
        super().__init__(lease, options)
        self._enricher, self._rest = enricher, rest

    def _work(self) -> None:
        """A few tasks at a time, sized to take about a second, so that a pause or the deadline is met."""
        tasks, size = self.lease.tasks, 8
        while tasks and not self.cancelled.is_set():
            started = time.monotonic()
            self._answers += self._run(tasks[:size])
            tasks = tasks[size:]
            size = size * 2 if time.monotonic() - started < 1 else max(size // 2, 1)
            self._rest(self.cancelled)

    def _run(self, tasks: list[Task]) -> list[Observation]:
        """A task that makes the enricher crash is answered with the error, and spares the others."""
        try:
            return self._enricher.run(self.lease.model_copy(update={"tasks": tasks}), self.options)
        except Exception as error:
            if half := len(tasks) // 2:
                return self._run(tasks[:half]) + self._run(tasks[half:])
            logger.debug("%s failed on %s", self.lease.adapter_id, tasks[0].url, exc_info=True)
            message = f"It failed on {tasks[0].url} with {type(error).__name__}: {error}"
            spec = AdapterSpec.model_construct(id=self.lease.adapter_id, version=self.lease.adapter_version)
            options = self.options.model_copy(update={"task_id": tasks[0].task_id})
            return [envelope.failed(spec, tasks[0].url, TaskFailure("adapter_error", message), (), options)]
