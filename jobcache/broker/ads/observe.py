"""Observe tasks: from an Observation to a claim, and from admitted claims to ads."""

from datetime import date
from typing import Any

import msgspec

from jobcache.broker.ads.cells import NO_AD, state_of, steps_of
from jobcache.broker.ads.rungs import write_ads
from jobcache.broker.state.handler import Admitted, Claim, DueTask, TaskHandler, digest_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import FIELDS, Observation, Task, TaskError, ValueCell, normalize_url
from jobcache.contract.attachments import METHODS
from jobcache.store.ads import LONG_FIELDS, text_id
from jobcache.store.rows import row_of
from jobcache.store.tables import LaneRow, TaskRow, VoteRow, sources

GONE_WINDOWS = 4  # what is closed or no ad, but still listed, is looked at this much more seldom
_EVIDENCE = {"content_hash", "errors", "evidence_refs", "fetched_at", "object_refs", "observation_hash"}


class ObserveHandler(TaskHandler):
    task_class = "observe"
    one_shot = False

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        return [Task(task_id=task.task_id, url=task.url) for task in tasks]

    def claim(self, tx: Transaction, lane: LaneRow, task: TaskRow, answer: Observation) -> Claim | TaskError:
        match answer.answer:
            case "ad":
                return claim_of(answer)
            case "unchanged":
                return Claim("unchanged")
            case "closed":
                return _gone("closed", answer)
            case "not_ad" if not task.ad_id:
                return _gone("not_ad", answer)
            case "not_ad" if not task.listed or task.value == "closed":
                return _gone("closed", answer)  # it left a complete list, and its page is no ad any more
            case "failed" if answer.errors[-1].code == "not_found" and _was_left_behind(tx, lane, task):
                return _gone("closed", answer)
        return answer.errors[-1]

    def digest(self, task: TaskRow, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> str:
        if claim.answer in NO_AD:
            return claim.answer
        current = state_of(votes)
        for name in claim.body.get("relative", ()):
            rivals = [v.claim["values"] for v in votes if v.state == "waiting" and v.claim]
            _snap_date(claim.body["values"], name, [current.cells.values, *rivals])
        return current.after(claim.answer, claim.body, adapter_id).digest

    def adds_to(self, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> bool:
        """Another adapter or method now gives these values, so it is the one that may withdraw them."""
        current = state_of(votes)
        return current.after(claim.answer, claim.body, adapter_id).given_by != current.given_by

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        write_ads(tx, [(each.task, steps_of(each.votes)) for each in admitted if each.changed])
        for task in (each.task for each in admitted):
            if task.value in NO_AD and task.voters is None:
                wait = GONE_WINDOWS * ((task.due_at or tx.now) - tx.now)
                task.due_at = tx.now + wait if task.listed else None

    def restore(
        self, tx: Transaction, tasks: list[TaskRow], votes: dict[str, list[VoteRow]]
    ) -> dict[str, str]:
        histories = [(task, steps_of(votes[task.task_id])) for task in tasks]
        write_ads(tx, histories, whole=True)
        return {task.task_id: steps[-1].state.digest for task, steps in histories if steps}


def claim_of(observation: Observation) -> Claim:
    """An Observation's normalized cells, with each long text replaced by its id."""
    values: dict[str, Any] = {}
    body: dict[str, Any] = {"values": values}
    cited = {}
    for name, field in observation.fields.items():
        cell = field.cell
        if isinstance(cell, ValueCell):
            values[name] = FIELDS[name].normalize(cell.value)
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
    return Claim(answer, body, texts, evidence, repeat_key, _validators(observation) if whole else None)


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


def _snap_date(values: dict[str, Any], name: str, others: list[dict[str, Any]]) -> None:
    """A relative date differs before and after midnight, so take a known date within a day."""
    day = date.fromisoformat(values[name][:10])
    for other in others:
        if name in other and abs((date.fromisoformat(other[name][:10]) - day).days) <= 1:
            values[name] = other[name]
            return
