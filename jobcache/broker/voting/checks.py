"""The cheap checks that an answer must pass before it is a vote. Each refusal has a stable name."""

from jobcache.contract import (
    BadInput,
    DiscoveryResult,
    Observation,
    Refused,
    ids,
    json_hash,
    normalize_url,
)
from jobcache.store.tables import LaneRow, LeaseRow, TaskRow

MAX_OBSERVATION_BYTES = 1_000_000
_NAME_LENGTH = 16  # it only tells apart one device's answers to one task

type Answer = Observation | DiscoveryResult


def answer_hash(answer: Answer) -> str | Refused:
    """The name by which a resubmit is known, or why the answer can't have one. It needs no database."""
    if isinstance(answer, DiscoveryResult):
        return json_hash(answer.model_dump(exclude_none=True))[:_NAME_LENGTH]
    try:
        true_hash = answer.true_hash()
    except ValueError as error:
        return Refused("wrong_hash", f"The Observation can't be hashed: {error}")
    if answer.size() > MAX_OBSERVATION_BYTES:
        return Refused("too_large", f"An Observation may have {MAX_OBSERVATION_BYTES:,} bytes.")
    if true_hash != answer.observation_hash:
        return Refused("wrong_hash", "observation_hash is not the hash of this Observation.")
    return answer.observation_hash[:_NAME_LENGTH]


def check_fits_lease(answer: Answer, lease: LeaseRow, lane: LaneRow, task: TaskRow) -> None:
    """Raise Refused unless the answer is to this task, from the lease's device and adapter."""
    if isinstance(answer, DiscoveryResult) != (lane.task_class == "discover"):
        raise Refused("wrong_task_class", f"This is no answer to a {lane.task_class} task.")
    if isinstance(answer, DiscoveryResult):
        return
    if answer.device_id != lease.device_id:
        raise Refused("wrong_device", "The Observation names another device.")
    if answer.lease_id != lease.lease_id:
        raise Refused("wrong_lease", "The Observation names another lease.")
    if (answer.adapter_id, answer.adapter_version) != (lane.adapter_id, lease.adapter_version):
        raise Refused("wrong_adapter", f"The lease is for {lane.adapter_id} {lease.adapter_version}.")
    if lane.task_class == "observe":
        check_identity(answer, task.url)
        if answer.answer == "ad" and not answer.fields:
            raise Refused("empty_answer", "An Observation of an ad needs a field.")
        if answer.answer == "unchanged":
            _check_invited(lease.tasks[answer.task_id], task)


def check_identity(observation: Observation, url: str) -> None:
    """The broker derives an ad's ids itself. Those in an Observation are hints, and must match."""
    try:
        same_url = observation.url == url or normalize_url(observation.url) == normalize_url(url)
    except BadInput:
        same_url = False
    if not same_url:
        raise Refused("wrong_url", "The Observation is of another URL than its task.")
    if observation.url_hash != ids.url_hash(url):
        raise Refused("wrong_url_hash", "url_hash is not the hash of the normalized URL.")
    if observation.answer == "ad" and observation.ad_id != (derived := ids.ad_id(url, observation.language)):
        raise Refused("wrong_ad_id", f"This URL and language give {derived}.")


def _check_invited(round_then: int | None, task: TaskRow) -> None:
    if round_then is None:
        raise Refused("unchanged_not_invited", "The task carried no validators, so it needs a full answer.")
    if round_then != task.rounds or not task.validators:
        raise Refused("stale_validators", "The ad has been read anew since this lease began.")
