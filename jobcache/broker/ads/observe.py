"""Observe tasks: from an Observation to a claim, and from admitted claims to ads."""

from typing import Any

import msgspec

from jobcache import trust
from jobcache.broker.ads import noise
from jobcache.broker.ads.cells import NO_AD, state_of, steps_of
from jobcache.broker.ads.discover import ask_for_lists
from jobcache.broker.ads.entries import next_whole_reading
from jobcache.broker.ads.listing import LARGE_LIST
from jobcache.broker.ads.moves import find_predecessors, follow_redirects, is_another_job
from jobcache.broker.ads.rungs import write_ads
from jobcache.broker.leasing.readings import READING_SECONDS
from jobcache.broker.state.handler import Admitted, Claim, DueTask, TaskHandler, digest_of, winners
from jobcache.broker.state.repository import trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import FIELDS, Observation, Task, TaskError, ValueCell, normalize_url
from jobcache.contract.observation import METHODS
from jobcache.store.ads import LONG_FIELDS
from jobcache.store.rows import row_of
from jobcache.store.tables import LaneRow, TaskRow, VoteRow, sources
from jobcache.store.texts import read_texts, text_id

GONE_WINDOWS = 4  # A listed URL that is closed or no ad waits this many times longer.
_EVIDENCE = {"content_hash", "errors", "evidence_refs", "fetched_at", "object_refs", "observation_hash"}
_AWAITS_ANOTHER_LIST = TaskError(
    code="unlisted",
    message="Its list lost most of its ads at once, so it closes only later.",
    retryable=False,
)
_AWAITS_ITS_LIST = TaskError(code="declined", message="Its source's list is read first.", retryable=True)


class ObserveHandler(TaskHandler):
    """Turns an admitted Observation into an ad's cells."""

    task_class = "observe"
    one_shot = False

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        return [Task(task_id=task.task_id, url=task.url) for task in tasks]

    def claim(self, tx: Transaction, lane: LaneRow, task: TaskRow, answer: Observation) -> Claim | TaskError:
        match answer.answer:
            case "ad":
                claim, spec = claim_of(answer), tx.specs.get(lane.adapter_id)
                # The change log uses this to tell a parser's fix from a change at the source.
                if spec and spec.list_carries_ads:
                    claim.evidence["fingerprint"] = task.fingerprint
                return claim
            case "unchanged":
                return Claim("unchanged")
            case "not_ad" if not task.ad_id:
                return _gone("not_ad", answer)
        if _has_closed(tx, lane, task, answer):
            return _reason_to_wait(tx, lane, task) or _gone("closed", answer)
        return answer.errors[-1]

    def failed(self, tx: Transaction, failures: list[tuple[TaskRow, TaskError]]) -> None:
        ask_for_lists(tx, {task.source_id for task, error in failures if error is _AWAITS_ITS_LIST})

    def reconcile(self, tx: Transaction, claims: list[tuple[Claim, list[VoteRow]]]) -> None:
        compared = []
        for claim, votes in claims:
            if not (votes and claim.body):
                continue
            current = state_of(votes).cells.values
            if current and is_another_job(claim.body["values"], current):
                claim.answer = claim.repeat_key = "closed"
                claim.body, claim.texts, claim.validators = None, {}, None
            else:
                waiting = [vote.claim["values"] for vote in votes if vote.state == "waiting" and vote.claim]
                compared.append((claim, [current, *waiting]))
        texts = read_texts(tx.db, (key for pair in compared for key in noise.texts_to_compare(*pair)))
        for claim, known in compared:
            noise.remove_noise(claim, known, texts)

    def digest(self, task: TaskRow, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> str:
        if claim.answer in NO_AD:
            return claim.answer
        return state_of(votes).after(claim.answer, claim.body, adapter_id).digest

    def adds_to(self, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> bool:
        """It must if it is the first to come with its responses, or if another adapter or method gives it.

        That one is then the one that may withdraw these values.
        """
        if claim.has_responses and not any(
            vote.evidence["observation"].get("object_refs") for vote in winners(votes)[-1:]
        ):
            return True
        current = state_of(votes)
        return current.after(claim.answer, claim.body, adapter_id).given_by != current.given_by

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        # A URL whose ad had moved away may show it again, with the values that it had before.
        news = [each for each in admitted if each.changed or (each.votes and not each.task.ad_id)]
        histories = [(each.task, steps_of(each.votes)) for each in news]
        for each in admitted:
            _schedule(tx, each.task, each.read_as)
        batch = {each.task.task_id: each.task for each in admitted}
        follow_redirects(tx, histories, batch)
        find_predecessors(tx, histories)
        write_ads(tx, histories, batch=batch)

    def restore(
        self, tx: Transaction, tasks: list[TaskRow], votes: dict[str, list[VoteRow]]
    ) -> dict[str, str]:
        histories = [(task, steps_of(votes[task.task_id])) for task in tasks]
        write_ads(tx, histories, whole=True)
        return {task.task_id: steps[-1].state.digest for task, steps in histories if steps}


def claim_of(observation: Observation) -> Claim:
    """An Observation's normalized cells, with each long text replaced by its id."""
    values = dict(observation.normalized_values)
    body: dict[str, Any] = {"values": values}
    cited = {}
    for name, field in observation.fields.items():
        cell = field.cell
        if isinstance(cell, ValueCell):
            if field.observed_at and FIELDS[name].compare == "day":
                body.setdefault("relative", []).append(name)
        elif cell.kind == "unknown":
            body.setdefault("unknown", []).append(name)
        else:
            body.setdefault("blanks", {})[name] = cell.kind
        if field.evidence_ref_ids:
            cited[name] = field.evidence_ref_ids
    values["url"] = normalize_url(observation.url)
    used = {ref.method for ref in observation.evidence_refs}
    if method := next((each for each in METHODS if each in used), None):
        body["method"] = method
    texts = {}
    for name in LONG_FIELDS:
        if name in values:
            text, values[name] = values[name], text_id(values[name])
            texts[values[name]] = text
    whole = observation.status == "success"
    answer = "ad" if whole else "partial"
    repeat_key = digest_of([answer, observation.adapter_id, {**body, "values": {**values, "raw": None}}])[:16]
    evidence = {"cited": cited, "observation": _evidence(observation)}
    validators = _validators(observation) if whole else None
    return Claim(answer, body, texts, evidence, bool(observation.object_refs), repeat_key, validators)


def _schedule(tx: Transaction, task: TaskRow, read_as: str | None) -> None:
    """An ad with a fingerprint is left to its list, but for one whole reading a week."""
    settled = task.fingerprint and task.value != "closed" and trust.may_skip(trust_of(task))
    task.read_as = read_as if settled else None
    if task.read_as:
        task.due_at = next_whole_reading(task.task_id, tx.now)
    elif task.value in NO_AD and task.voters is None:
        wait = GONE_WINDOWS * ((task.due_at or tx.now) - tx.now)
        task.due_at = tx.now + wait if task.listed else None


def _has_closed(tx: Transaction, lane: LaneRow, task: TaskRow, answer: Observation) -> bool:
    """Whether a failed Observation shows that the ad is gone. A login or challenge page never does."""
    error = answer.errors[-1]
    if error.code == "not_ad":
        leads_up = normalize_url(task.url).startswith(f"{answer.resolved_url.partition('?')[0]}/")
        return error.page_kind in ("list", "home") or leads_up or not task.listed or task.value == "closed"
    return error.code == "closed" or (error.code == "not_found" and _was_left_behind(tx, lane, task))


def _reason_to_wait(tx: Transaction, lane: LaneRow, task: TaskRow) -> TaskError | None:
    """Why an ad can't close yet. Only a list shows whether many ads have gone at once."""
    if not (task.ad_id and task.value != "closed" and (source := row_of(tx.db, sources, lane.source_id))):
        return None
    if not task.listed:
        return _AWAITS_ANOTHER_LIST if source.fell_by else None
    spec, list_is_old = tx.specs.get(lane.adapter_id), tx.now - (source.listed_at or 0) > READING_SECONDS
    if spec and spec.list_carries_ads and list_is_old and not tx.run and (source.found or 0) >= LARGE_LIST:
        return _AWAITS_ITS_LIST
    return None


def _was_left_behind(tx: Transaction, lane: LaneRow, task: TaskRow) -> bool:
    """Whether the ad's source has moved to another board, whose complete list lacks it."""
    source = None if task.listed else row_of(tx.db, sources, lane.source_id)
    return bool(source and source.complete and source.reads != lane.reads)


def _gone(answer: str, observation: Observation) -> Claim:
    return Claim(answer, evidence={"cited": {}, "observation": _evidence(observation)}, repeat_key=answer)


def _evidence(observation: Observation) -> msgspec.Raw:
    return msgspec.Raw(observation.model_dump_json(include=_EVIDENCE, exclude_none=True))


def _validators(observation: Observation) -> tuple[str | None, str | None, str | None] | None:
    """Only where one response gave the whole ad can a 304 for it stand for the ad."""
    match [ref for ref in observation.evidence_refs if ref.kind == "source-url"]:
        case [ref] if ref.url and (ref.etag or ref.last_modified):
            return None if ref.url == observation.url else ref.url, ref.etag, ref.last_modified
    return None
