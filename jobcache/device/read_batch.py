"""A lease of discover or observe tasks: one adapter, reading one source."""

import logging

from jobcache.contract import (
    Adapter,
    DiscoveryResult,
    Env,
    Lease,
    ObjectRef,
    Observation,
    ObservationOptions,
    Submission,
    Task,
    TaskError,
    TaskFailure,
)
from jobcache.contract.leases import Replay
from jobcache.device.batch import CHUNK, Batch, Rest
from jobcache.device.evidence import EvidenceStore, as_one
from jobcache.device.net.pace import DEFAULT_PAUSE, MAX_WAIT
from jobcache.device.net.secrets import KEYS
from jobcache.device.readings import Reading
from jobcache.device.saved import Exchange, SavedEnv
from jobcache.device.scrape import as_failure
from jobcache.kit.base import envelope
from jobcache.kit.base.adapter import BaseAdapter
from jobcache.kit.base.envelope import Draft

logger = logging.getLogger(__name__)

type Answer = Observation | DiscoveryResult

MAX_HOST_FAILURES = 5  # in a row
MAX_TEXT_BYTES = 4 * 2**20  # of descriptions in one Submission, which keeps it well under the broker's limit
MAX_OBJECTS = 20  # in one Observation
# What each failure counts for. A time-out counts double, as it takes so long.
_HOST_FAILURES = {"challenge": 1, "forbidden": 1, "network": 1, "server_error": 1, "timeout": 2}


class ReadBatch(Batch):
    """A lease of discover or observe tasks. It stops early if its host throttles it or keeps failing."""

    def __init__(
        self,
        lease: Lease,
        options: ObservationOptions,
        adapter: Adapter,
        reading: Reading,
        rest: Rest,
        evidence: EvidenceStore | None,
    ) -> None:
        super().__init__(lease, options)
        self.reading = reading
        self._adapter, self._env, self._rest, self._evidence = adapter, reading.env, rest, evidence
        self._responses_before = reading.env.answered
        self._replays: dict[tuple[str, ...], SavedEnv] = {}
        self._drafts: list[Draft] = []

    def close(self) -> Submission:
        fruitless = not self._answers and self._env.answered == self._responses_before
        if fruitless and self.due and not self.finished:
            # A whole lease gave no answer, so the next one would go the same way.
            self.cancelled.set()
            first = self.lease.tasks[0]
            self._answers = [self._failed(first, TaskFailure("timeout", f"{first.url} took too long.").error)]
        return super().close()

    def _work(self) -> None:
        with self.reading.lock:
            self._env.begin(self.context)
            self._env.keeps_evidence = self.lease.keep_evidence
            self._read()
            self._finish_drafts()

    def _read(self) -> None:
        host_failures = text_bytes = 0
        for task in self.lease.tasks:
            answer = self._answer(task)
            if self.cancelled.is_set():
                return
            error = _error_of(answer)
            weight = _HOST_FAILURES.get(error.code, 0) if error else 0
            host_failures = host_failures + weight if weight else 0
            if error and host_failures >= MAX_HOST_FAILURES and error.retry_after_seconds is None:
                error = error.model_copy(update={"retry_after_seconds": DEFAULT_PAUSE})
                answer = self._failed(task, error)
            text_bytes += _text_bytes(answer)
            self._note(answer, error)
            if (error and _stops_batch(error)) or text_bytes > MAX_TEXT_BYTES:
                return
            self._rest(self.cancelled)

    def _note(self, answer: Answer | Draft, error: TaskError | None) -> None:
        if not isinstance(answer, Draft):
            self._answers.append(answer)
        else:
            self._drafts.append(answer)
            if len(self._drafts) == CHUNK:
                self._finish_drafts()
        if isinstance(answer, DiscoveryResult):
            if answer.discovery and not answer.discovery.delegate:
                self.reading.unread = len(answer.discovery.urls)
        elif self.reading.unread and not (error and error.retryable):
            self.reading.unread -= 1

    def _finish_drafts(self) -> None:
        drafts, self._drafts = self._drafts, []
        if drafts and self.cores:
            self._computing.append(self.cores.submit(_finished, drafts))
            self._gather()

    def _answer(self, task: Task) -> Answer | Draft:
        try:
            if self.lease.needs_key_of and not self.context.secret and task.input is None:
                # Without its key the source may show another list, which would close its ads.
                raise TaskFailure("needs_token", f"A device lacks this source's key. Add it to its {KEYS}.")
            if self.lease.task_class == "discover":
                return DiscoveryResult(
                    task_id=task.task_id, discovery=self._adapter.discover(task.url, self._env)
                )
            if task.input is not None:
                return self._observe(
                    task, self._replay_env(Replay.model_validate(task.input, extra="ignore"))
                )
            if task.validators and self._env.unchanged(task.validators):
                return envelope.unchanged(self._adapter.spec, task.url, options=self._options_for(task))
            return self._draft(task) or self._with_evidence(self._observe(task, self._env))
        except Exception as error:
            if not isinstance(error, TaskFailure):
                logger.debug("%s failed on %s", self.lease.adapter_id, task.url, exc_info=True)
            return self._failed(task, as_failure(error).error)

    def _draft(self, task: Task) -> Draft | Observation | None:
        """Where a list carries its ads, their cost is computing, and most of that can be shared out."""
        adapter = self._adapter
        if not (self.cores and adapter.spec.list_carries_ads) or (
            self._evidence and self.lease.keep_evidence
        ):
            return None
        if not isinstance(adapter, BaseAdapter) or type(adapter).observe is not BaseAdapter.observe:
            return None
        return adapter.draft(task.url, self._env, self._options_for(task))

    def _observe(self, task: Task, env: Env) -> Observation:
        options = self._options_for(task)
        observation = self._adapter.observe(task.url, env, options)
        if observation is None:
            raise TaskFailure("bad_url", f"The adapter {self.lease.adapter_id} does not read {task.url}")
        if observation.task_id != task.task_id:  # the options are only hints to an adapter
            return observation.revised(**options.model_dump(exclude_none=True))
        return observation

    def _with_evidence(self, observation: Observation) -> Observation:
        """Upload the responses behind an ad, each once in a reading."""
        if not (self._evidence and self.lease.keep_evidence and observation.answer == "ad"):
            return observation
        cited = dict.fromkeys(
            ref.hash for ref in observation.evidence_refs if ref.kind == "source-url" and ref.hash
        )
        objects = {stored.id: stored for name in cited if (stored := self._uploaded(self._evidence, name))}
        return observation.revised(object_refs=[*objects.values()][:MAX_OBJECTS]) if objects else observation

    def _uploaded(self, evidence: EvidenceStore, content_hash: str) -> ObjectRef | None:
        """The stored object that holds the response with this hash."""
        uploaded = self.reading.uploaded
        if content_hash not in uploaded:
            pages = self._env.list_pages() if self._adapter.spec.list_carries_ads else []
            hashes = {page.response.content_hash for page in pages}
            if len(pages) > 1 and content_hash in hashes:
                exchange: Exchange | None = as_one(pages)
            else:
                exchange, hashes = self._env.response_with(content_hash), {content_hash}
            stored = exchange and evidence.upload(exchange, self.lease.lease_id, self.context)
            uploaded |= dict.fromkeys(hashes, stored)
        return uploaded[content_hash]

    def _replay_env(self, replay: Replay) -> SavedEnv:
        """Ads that were read from the same list share one Env, so that the list is parsed once."""
        if self._evidence is None:
            raise TaskFailure("not_recorded", "This device can't reach the evidence bucket.")
        keys = tuple(f"{stored.key} {stored.url}" for stored in replay.objects)
        if keys not in self._replays:
            download = self._evidence.download
            pages = [page for stored in replay.objects for page in download(replay, stored, self.context)]
            self._replays = {keys: SavedEnv(pages, self.lease.source)}  # only the latest, as lists are large
        return self._replays[keys]

    def _failed(self, task: Task, error: TaskError) -> Answer:
        if self.lease.task_class == "discover":
            return DiscoveryResult(task_id=task.task_id, error=error)
        return envelope.failed(self._adapter.spec, task.url, error, options=self._options_for(task))

    def _options_for(self, task: Task) -> ObservationOptions:
        return self.options.model_copy(update={"task_id": task.task_id})


def _finished(drafts: list[Draft]) -> list[Observation]:
    observations = []
    for draft, outcome in zip(drafts, envelope.finish_all(drafts), strict=True):
        if isinstance(outcome, Exception):
            options = ObservationOptions.model_validate(draft.members, extra="ignore")
            outcome = envelope.failed(draft.spec, draft.url, as_failure(outcome), options=options)
        observations.append(outcome)
    return observations


def _stops_batch(error: TaskError) -> bool:
    """Tasks that are left unanswered come back at once. So each that is declined for long must say so."""
    if error.code == "declined":
        return (error.retry_after_seconds or 0) <= MAX_WAIT
    return error.retry_after_seconds is not None


def _error_of(answer: Answer | Draft) -> TaskError | None:
    if isinstance(answer, Draft):
        return None
    if isinstance(answer, DiscoveryResult):
        return answer.error
    return answer.errors[-1] if answer.status == "failed" else None


def _text_bytes(answer: Answer | Draft) -> int:
    if isinstance(answer, Draft):
        return len(answer.ad.get("description_html") or answer.ad.get("description") or "")
    if isinstance(answer, DiscoveryResult):
        return sum(map(len, answer.discovery.urls)) if answer.discovery else 0
    field = answer.fields.get("description_html") or answer.fields.get("description")
    return len(getattr(field.cell, "value", "")) if field else 0
