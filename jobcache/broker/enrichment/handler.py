"""What all enrichment tasks share: each works on an input that is fixed when it is queued."""

from abc import abstractmethod
from typing import Any

import msgspec

from jobcache.broker.state.handler import AdChange, Claim, DueTask, TaskHandler, failure_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Observation, Refused, Task, TaskError
from jobcache.store.rows import Record
from jobcache.store.tables import LaneRow, TaskRow
from jobcache.store.texts import read_texts


class EnrichmentHandler(TaskHandler):
    """Checks that an answer is about its task's input, before a subclass reads it."""

    def claim(self, tx: Transaction, lane: LaneRow, task: TaskRow, answer: Observation) -> Claim | TaskError:
        if failure := failure_of(answer):
            return failure
        if answer.ad_id != task.ad_id or answer.content_hash != task.input["input_hash"]:
            raise Refused("wrong_input", "The Observation is of another ad or text than its task.")
        return self.read(task.input, answer)

    @abstractmethod
    def read(self, given: Record, answer: Observation) -> Claim:
        """What a successful answer claims about this input."""


def annotation[Shape](answer: Observation, kind: str, shape: type[Shape]) -> Shape:
    """An answer's annotation of this kind, checked against a type. A missing or malformed one is refused."""
    value = next((each.value for each in answer.annotations or () if each.kind == kind), None)
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise Refused("bad_annotation", f"The annotation `{kind}` is missing or malformed: {error}") from None


def gone_ads(changes: list[AdChange]) -> list[str]:
    """The ids that name no ad any more."""
    return [change.former_id or change.ad_id for change in changes if change.former_id or not change.cells]


def ad_of(task: TaskRow | DueTask) -> str:
    """The id of the ad that an enrichment task is about."""
    assert task.ad_id, "every enrichment task is queued with an ad"
    return task.ad_id


def task_with(task: DueTask, given: Any) -> Task:
    """A task as a lease carries it, with this input."""
    # The input is the broker's own, and checking it as JSON would cost as much as working on it.
    return Task.model_construct(task_id=task.task_id, url=task.url, ad_id=task.ad_id, input=given)


def with_descriptions(tx: Transaction, tasks: list[DueTask]) -> list[Task]:
    """These tasks with their descriptions spelled out, less those whose text is no longer kept."""
    bodies = read_texts(tx.db, filter(None, (task.input.get("description") for task in tasks)))
    spelled: dict[str | None, str] = {None: ""}
    spelled.update(bodies)
    return [
        task_with(task, task.input | {"description": spelled[text_id]})
        for task in tasks
        if (text_id := task.input.get("description")) in spelled
    ]
