"""An enricher answers a lease's tasks from their inputs alone, with one Observation each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from typing import Any

from jobcache.contract import (
    Lease,
    Observation,
    ObservationOptions,
    Task,
    TaskClass,
    TaskFailure,
    sha256,
    timestamp,
)
from jobcache.contract.enrichment import VERSIONS

# From a task's input to what its Observation holds: `annotations`, `embeddings` and so on, as plain data.
type Answer = Callable[[Any], Mapping[str, Any]]


@dataclass(frozen=True)
class Enricher:
    """Answers one kind of task. The module named by its id has `prepare(settings, *tools) -> Answer`."""

    id: str
    task_class: TaskClass
    tools: tuple[object, ...] = ()

    @property
    def version(self) -> str:
        return VERSIONS[self.id]

    def run(self, lease: Lease, options: ObservationOptions | None = None) -> list[Observation]:
        """Answer each of a lease's tasks. One that can't be done gets a failed Observation."""
        envelope = self._envelope(lease, options or ObservationOptions())
        found: list[Mapping[str, Any]] = []
        try:
            answer: Answer = import_module(f"{__package__}.{self.id}").prepare(lease.settings, *self.tools)
            for task in lease.tasks:
                try:
                    found.append(answer(task.input))
                except ValueError as error:
                    message = f"The task's input can't be used: {error}"
                    found.append(_failed(TaskFailure("adapter_error", message)))
        except TaskFailure as failure:  # the model is missing or down, so the rest would fail too
            found += [_failed(failure)] * (len(lease.tasks) - len(found))
        # Sealing in a pass of its own is twice as quick, as its code stays in the processor's cache.
        return [_sealed(envelope, task, each) for task, each in zip(lease.tasks, found, strict=True)]

    def _envelope(self, lease: Lease, options: ObservationOptions) -> dict[str, Any]:
        return {
            "fetched_at": timestamp(datetime.now(UTC)),
            **options.model_dump(exclude_none=True),
            "lease_id": lease.lease_id,
            "adapter_id": self.id,
            "adapter_version": self.version,
            "status": "success",
            "timing_ms": 0,
            "bytes_read": 0,
            "fields": {},
            "evidence_refs": [],
            "errors": [],
        }


def _sealed(envelope: dict[str, Any], task: Task, found: Mapping[str, Any]) -> Observation:
    brief: Any = task.input
    members = {
        **envelope,
        "task_id": task.task_id,
        "ad_id": task.ad_id,
        "url": task.url,
        "resolved_url": task.url,
        "url_hash": sha256(task.url),  # the broker sends the ad's normalized URL
        "content_hash": brief["input_hash"],
        **found,
    }
    return Observation.sealed(**members)


def _failed(failure: TaskFailure) -> dict[str, Any]:
    return {"status": "failed", "errors": [failure.error.model_dump(exclude_none=True)]}
