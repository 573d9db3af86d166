"""Why an ad's cells are what they are: their votes, evidence and history."""

from dataclasses import dataclass
from typing import Any, TypedDict

from jobcache.broker.ads.cells import Step, steps_of
from jobcache.broker.state.devices import IMPORT
from jobcache.broker.state.queue import observe_task_id
from jobcache.broker.state.repository import trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.counting import votes_of
from jobcache.contract import FIELDS, BadInput, ids
from jobcache.store.ads import LONG_FIELDS, Ad, current_id, current_tasks, read_ads
from jobcache.store.history import log
from jobcache.store.rows import Record, by_key
from jobcache.store.tables import Failure, TaskRow, VoteRow, tasks
from jobcache.store.texts import read_texts
from jobcache.trust.policy import DAY

_VOTE_COLUMNS = (
    "vote_id", "device_id", "cohort", "adapter_id", "adapter_version", "cast_at", "answer", "digest", "state",
    "round", "reason", "left_out_by",
)  # fmt: skip


class ExplainedCell(TypedDict):
    """A current cell, and the vote that set it. A cell that no vote set has None in the vote's members."""

    field: str
    kind: str
    value: Any
    rung: str
    since: float | None
    vote_id: str | None
    device_id: str | None
    adapter_id: str | None
    reason: str | None
    evidence: list[Record]  # as the Observation's `evidence_refs`


class CellChange(TypedDict):
    """One change of one field, and the vote that made it."""

    at: float | None
    field: str
    before: Any
    after: Any
    vote_id: str
    device_id: str


@dataclass(frozen=True)
class Explanation:
    """All that the store knows of one URL."""

    url: str
    ad_id: str | None  # none until a vote is admitted
    status: str  # "open", "stale", "closed", "not_ad", "waiting" for another device, or "unread"
    seen_at: float | None
    seen_by: str | None
    due_at: float | None
    risk: float | None
    error: Failure | None  # the last failure, if it has not been read since
    cells: list[ExplainedCell]
    history: list[CellChange]
    votes: list[Record]  # some columns of each VoteRow


def explain(tx: Transaction, ad_id_or_url: str) -> Explanation:
    """Trace each of an ad's cells to the vote that set it."""
    task, ad = _find(tx, ad_id_or_url.strip())
    votes = votes_of(tx, [task.task_id])[task.task_id]
    steps = steps_of(votes)
    documents = [step.state.cells.values for step in steps] + ([ad.values] if ad else [])
    text_ids = (values[name] for values in documents for name in LONG_FIELDS if name in values)
    bodies = read_texts(tx.db, text_ids)

    def spelled(name: str, value: Any) -> Any:
        return bodies.get(value) if name in LONG_FIELDS else value

    cells = [_cell(name, ad, steps) for name in FIELDS if name in ad.values | ad.cells.blanks] if ad else []
    for cell in cells:
        cell["value"] = spelled(cell["field"], cell["value"])
    history = _history(steps)
    for change in history:
        change["before"] = spelled(change["field"], change["before"])
        change["after"] = spelled(change["field"], change["after"])
    state = trust_of(task)
    gone = steps[-1].state.gone if steps else None
    return Explanation(
        url=ad.row.url if ad else task.url,
        ad_id=task.ad_id,
        status=gone or _status(tx, task, ad),
        seen_at=task.seen_at,
        seen_by=task.seen_by,
        due_at=task.due_at,
        risk=state.risk if state.value else None,
        error=task.error,
        cells=cells,
        history=history,
        votes=[{name: getattr(vote, name) for name in _VOTE_COLUMNS} for vote in votes],
    )


def _status(tx: Transaction, task: TaskRow, ad: Ad | None) -> str:
    if ad is None:
        return "waiting" if task.voters else "unread"
    unseen = (log.latest_reading(tx.db) or 0) - (task.seen_at or 0)
    return "stale" if unseen > log.STALE_DAYS * DAY else "open"


def _find(tx: Transaction, ad_id_or_url: str) -> tuple[TaskRow, Ad | None]:
    db = tx.db
    if "://" in ad_id_or_url:
        task_ids = list(current_tasks(db, [observe_task_id(ids.url_hash(ad_id_or_url))]).values())
    else:
        task_ids = [ad.row.task_id for ad in read_ads(db, [current_id(db, ad_id_or_url)]).values()]
    for task in by_key(db, tasks, task_ids).values():
        return task, read_ads(db, [task.ad_id]).get(task.ad_id or "")
    raise BadInput(f"This store has no ad {ad_id_or_url!r}. Give an ad_id from `ads()`, or an ad's URL.")


def _cell(name: str, ad: Ad, steps: list[Step]) -> ExplainedCell:
    value = ad.values.get(name)
    setter = next((step for step in reversed(steps) if name in step.changed), None)
    vote = setter.vote if setter and setter.state.cells.values.get(name) == value else None
    return ExplainedCell(
        field=name,
        kind=ad.cells.blanks.get(name, "value"),
        value=value,
        rung="ad" if name in ad.row.cells or value is None else "role",
        since=vote.decided_at if vote else None,
        vote_id=vote.vote_id if vote else None,
        device_id=vote.device_id if vote else None,
        adapter_id=vote.adapter_id if vote else None,
        reason=vote.reason if vote else "filled in by its role or by enrichment",
        evidence=_evidence(name, vote) if vote else [],
    )


def _evidence(name: str, vote: VoteRow) -> list[Record]:
    if vote.adapter_id == IMPORT:
        return [{"kind": IMPORT, "locator": vote.reason}]
    cited = vote.evidence["cited"].get(name, ())
    return [ref for ref in vote.evidence["observation"]["evidence_refs"] if ref["id"] in cited]


def _history(steps: list[Step]) -> list[CellChange]:
    changes = []
    before: dict[str, Any] = {}
    for step in steps:
        after, vote = step.state.cells.values | {"status": step.state.gone or "open"}, step.vote
        changes += [
            CellChange(
                at=vote.decided_at,
                field=name,
                before=before.get(name),
                after=after.get(name),
                vote_id=vote.vote_id,
                device_id=vote.device_id,
            )
            for name in step.changed
        ]
        before = after
    return changes
