"""The work of one lease. It runs on its own thread, and can be submitted at any moment, as far as it got."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from jobcache.contract import (
    Adapter,
    DiscoveryResult,
    Lease,
    Observation,
    ObservationOptions,
    Submission,
    Task,
    TaskError,
    TaskFailure,
)
from jobcache.device.fetch import Errand
from jobcache.device.pace import DEFAULT_PAUSE, Terms
from jobcache.device.readings import Reading
from jobcache.device.scrape import as_failure
from jobcache.kit import envelope

if TYPE_CHECKING:
    from jobcache.enrich import Enricher

logger = logging.getLogger(__name__)

MAX_HOST_FAILURES = 5  # in a row
MAX_TEXT_BYTES = 4 * 2**20  # of descriptions in one Submission, which keeps it well under the broker's limit
_HOST_FAILURES = ("challenge", "forbidden", "network", "server_error", "timeout")
_SUBMIT_SHARE, _SUBMIT_SECONDS = 0.2, 15.0  # what is kept back of a lease, to submit in


class Batch:
    """A lease being worked on."""

    def __init__(self, lease: Lease, options: ObservationOptions) -> None:
        self.lease = lease
        self.options = options.model_copy(update={"lease_id": lease.lease_id})
        self.deadline = time.monotonic() + lease.seconds - min(lease.seconds * _SUBMIT_SHARE, _SUBMIT_SECONDS)
        self.cancelled = threading.Event()
        terms = Terms(60 / lease.requests_per_minute, not_after=self.deadline, cancelled=self.cancelled)
        self.errand = Errand(terms, lease.accept_language)
        self.finished = False
        self._answers: list[Observation | DiscoveryResult] = []

    def start(self, when_finished: Callable[[], None]) -> None:
        def work() -> None:
            try:
                self._work()
            except Exception:
                logger.exception("Lease %s stopped early.", self.lease.lease_id)
            finally:
                self.finished = True
                when_finished()

        # A daemon, so that Ctrl-C never waits for a slow site.
        threading.Thread(target=work, name=f"jobcache {self.lease.adapter_id}", daemon=True).start()

    @property
    def due(self) -> bool:
        return self.finished or time.monotonic() >= self.deadline

    def close(self) -> Submission:
        """End the work, and give what has been answered."""
        self.cancelled.set()
        answers = self._answers.copy()
        return Submission(
            lease_id=self.lease.lease_id,
            observations=[answer for answer in answers if isinstance(answer, Observation)],
            discoveries=[answer for answer in answers if isinstance(answer, DiscoveryResult)],
            requests=self.errand.requests,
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
            self._answers += self._enricher.run(
                self.lease.model_copy(update={"tasks": tasks[:size]}), self.options
            )
            tasks = tasks[size:]
            size = size * 2 if time.monotonic() - started < 1 else max(size // 2, 1)
            self._rest(self.cancelled)


type Rest = Callable[[threading.Event], None]


class ReadBatch(Batch):
    """Discover or observe tasks, for one adapter and one source."""

    def __init__(
        self, lease: Lease, options: ObservationOptions, adapter: Adapter, reading: Reading, rest: Rest
    ) -> None:
        super().__init__(lease, options)
        self.reading = reading
        self._adapter, self._env, self._rest = adapter, reading.env, rest
        self._answered_before = reading.env.answered

    def close(self) -> Submission:
        if (
            self.due
            and not self.finished
            and not self._answers
            and self._env.answered == self._answered_before
        ):
            # With nothing to show for a whole lease, the next one would go the same way.
            late = TaskFailure("timeout", f"{self.lease.tasks[0].url} was not read within the lease.")
            self.cancelled.set()
            self._answers = [self._failed(self.lease.tasks[0], late.error)]
        return super().close()

    def _work(self) -> None:
        with self.reading.lock:
            self._env.begin(self.errand)
            host_failures = text_bytes = 0
            for place, task in enumerate(self.lease.tasks):
                answer = self._answer(task)
                if self.cancelled.is_set():
                    return
                error = _error_of(answer)
                host_failures = host_failures + 1 if error and error.code in _HOST_FAILURES else 0
                if error and error.code == "declined":
                    if not place:  # else the lease just ran out, and a new one can go on
                        self._answers += [self._failed(task, error) for task in self.lease.tasks]
                    return
                if error and host_failures == MAX_HOST_FAILURES and error.retry_after_seconds is None:
                    error = error.model_copy(update={"retry_after_seconds": DEFAULT_PAUSE})
                    answer = self._failed(task, error)
                self._note(answer, error)
                text_bytes += _text_bytes(answer)
                if (error and error.retry_after_seconds is not None) or text_bytes > MAX_TEXT_BYTES:
                    return
                self._rest(self.cancelled)

    def _note(self, answer: Observation | DiscoveryResult, error: TaskError | None) -> None:
        self._answers.append(answer)
        if isinstance(answer, DiscoveryResult):
            if answer.discovery and not answer.discovery.delegate:
                self.reading.unread = len(answer.discovery.urls)
        elif self.reading.unread and not (error and error.retryable):
            self.reading.unread -= 1

    def _answer(self, task: Task) -> Observation | DiscoveryResult:
        try:
            if self.lease.task_class == "discover":
                return DiscoveryResult(
                    task_id=task.task_id, discovery=self._adapter.discover(task.url, self._env)
                )
            return self._observe(task)
        except Exception as error:
            if not isinstance(error, TaskFailure):
                logger.debug("%s failed on %s", self.lease.adapter_id, task.url, exc_info=True)
            return self._failed(task, as_failure(error).error)

    def _observe(self, task: Task) -> Observation:
        options = self._options_for(task)
        if task.validators and self._env.unchanged(task.validators):
            return envelope.unchanged(self._adapter.spec, task.url, options=options, ad_id=task.ad_id)
        observation = self._adapter.observe(task.url, self._env, options)
        if observation is None:
            raise TaskFailure("bad_url", f"The adapter {self.lease.adapter_id} does not read {task.url}")
        if observation.task_id != task.task_id:  # the options are only hints to an adapter
            return observation.revised(**options.model_dump(exclude_none=True))
        return observation

    def _failed(self, task: Task, error: TaskError) -> Observation | DiscoveryResult:
        if self.lease.task_class == "discover":
            return DiscoveryResult(task_id=task.task_id, error=error)
        return envelope.failed(self._adapter.spec, task.url, error, options=self._options_for(task))

    def _options_for(self, task: Task) -> ObservationOptions:
        return self.options.model_copy(update={"task_id": task.task_id})


def _error_of(answer: Observation | DiscoveryResult) -> TaskError | None:
    if isinstance(answer, DiscoveryResult):
        return answer.error
    return answer.errors[-1] if answer.status == "failed" else None


def _text_bytes(answer: Observation | DiscoveryResult) -> int:
    if isinstance(answer, DiscoveryResult):
        return sum(map(len, answer.discovery.urls)) if answer.discovery else 0
    field = answer.fields.get("description_html") or answer.fields.get("description")
    return len(getattr(field.cell, "value", "")) if field else 0
