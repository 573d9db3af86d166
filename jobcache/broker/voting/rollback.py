"""Rollback: leave some votes out, and recompute what follows from the rest. Undo puts them back."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import batched
from typing import Any

import msgspec
from pydantic import AwareDatetime
from sqlalchemy import ColumnElement, exists, select, update

from jobcache.broker.state.actions import log_action
from jobcache.broker.state.devices import IMPORT, check_adapter
from jobcache.broker.state.handler import SUPPORTING, handlers_of
from jobcache.broker.state.repository import TrustRepository, keep_trust, trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.counting import schedule_recheck, votes_of
from jobcache.contract import BadInput, Model
from jobcache.store import get_setting
from jobcache.store.rows import by_key, read, read_all, rows_in
from jobcache.store.tables import (
    ActionRow,
    TaskRow,
    actions,
    ads,
    devices,
    lanes,
    sources,
    tasks,
    votes,
)
from jobcache.trust.policy import DAY

_TASKS_AT_ONCE = 2_000


class Selection(Model):
    """Which votes to leave out: those that match everything given."""

    device: str | None = None
    cohort: str | None = None
    adapter: str | None = None  # "lever", or "lever@2" for one version
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None


@dataclass(frozen=True)
class Rollback:
    """What a rollback did."""

    votes: int = 0
    reread: int = 0  # tasks that are leased again
    reverted: int = 0  # of those, how many go back to an earlier value
    removed: int = 0  # and how many are left with none
    kept: int = 0  # ads that it would have removed, but that can't be read again
    action_id: str | None = None


def roll_back(tx: Transaction, selection: Selection, reason: str) -> Rollback:
    """Leave out the selected votes, recompute their tasks' values, and have those tasks read again."""
    _check(tx, selection)
    action_id = log_action(tx, "rollback", reason, **selection.model_dump(mode="json", exclude_none=True))
    _leave_out(tx, selection, action_id, tx.now, votes.c.left_out_by.is_(None))
    kept = [] if selection.device or selection.cohort else _keep_lost_ads(tx, action_id)
    left_out = _left_out_by(tx, action_id)
    done = _recompute(tx, {*left_out, *_last_confirmed_by(tx, selection)})
    return replace(done, votes=len(left_out), kept=len(kept), action_id=action_id)


def undo(tx: Transaction, action: ActionRow, reason: str) -> str:
    """Put back the votes that a rollback left out, and recompute their tasks' values."""
    action_id, days = action.action_id, tx.settings.retention_days
    if action.at < max(tx.now - days * DAY, get_setting(tx.db, "tidied_to") or 0):
        raise BadInput(f"A rollback can be undone for {days:g} days. After that, its votes may be deleted.")
    affected, its_own = set(_left_out_by(tx, action_id)), votes.c.left_out_by == action_id
    others = select(actions).where(actions.c.kind == "rollback", actions.c.undone_at.is_(None))
    for other in read(tx.db, others):  # a vote that two rollbacks chose stays out
        _leave_out(tx, Selection(**other.details), other.action_id, other.at, its_own)
    tx.db.execute(update(votes).where(its_own).values(left_out_by=None))
    _recompute(tx, affected)
    return log_action(tx, "undo_rollback", reason, subject=action_id)


def _check(tx: Transaction, selection: Selection) -> None:
    """A name that is blank or mistyped must not choose every vote, or none."""
    if not selection.model_dump(exclude_none=True):
        raise BadInput("Say whose votes to roll back: a device, a cohort, an adapter or a time span.")
    if selection.since and selection.until and selection.since > selection.until:
        raise BadInput("`since` must come before `until`.")
    for what, name in (("device_id", selection.device), ("cohort", selection.cohort)):
        if name is not None and not rows_in(tx.db, select(devices.c[what]).limit(1), devices.c[what], [name]):
            raise BadInput(f"There is no {what.removesuffix('_id')} {name!r} in this store.")
    if selection.adapter is not None and selection.adapter != IMPORT:
        check_adapter(tx, selection.adapter)


def _leave_out(
    tx: Transaction, selection: Selection, action_id: str, before: float, among: ColumnElement[bool]
) -> None:
    family, _, version = (selection.adapter or "").partition("@")
    equal = {
        "device_id": selection.device,
        "cohort": selection.cohort,
        "adapter_id": family,
        "adapter_version": version,
    }
    chosen = update(votes).where(
        among,
        votes.c.cast_at <= before,
        *(votes.c[name] == value for name, value in equal.items() if value),
        *_within(votes.c.cast_at, selection),
    )
    tx.db.execute(chosen.values(left_out_by=action_id))


def _keep_lost_ads(tx: Transaction, action_id: str) -> list[TaskRow]:
    """Put back the votes of each ad that would be lost for good, as its source no longer shows it.

    This is for a rollback that doubts an adapter's reading, not a device's honesty: the ads did exist.
    """
    its_own = votes.c.left_out_by == action_id
    others = votes.c.left_out_by.is_(None) & votes.c.state.in_(SUPPORTING) & votes.c.claim.is_not(None)
    gone = (
        ads.c.closed_at.is_not(None) | ~tasks.c.listed | (tasks.c.seen_at + float(DAY) < sources.c.listed_at)
    )
    lost = (
        select(tasks)
        .join(ads, ads.c.ad_id == tasks.c.ad_id)
        .join(sources, sources.c.source_id == tasks.c.source_id)
        .where(gone, tasks.c.task_id.in_(select(votes.c.task_id).where(its_own)))
        .where(~exists().where(votes.c.task_id == tasks.c.task_id, others))
    )
    kept = read_all(tx.db, TaskRow, lost)
    for some in batched((task.task_id for task in kept), _TASKS_AT_ONCE, strict=False):
        tx.db.execute(update(votes).where(its_own, votes.c.task_id.in_(some)).values(left_out_by=None))
    still_listed = [
        msgspec.structs.replace(task, claim_digest=None, validators=None) for task in kept if task.listed
    ]
    schedule_recheck(tx, TrustRepository(tx), still_listed)  # the adapter may have closed them wrongly
    return kept


def _within(time: Any, selection: Selection) -> list[Any]:
    since, until = selection.since, selection.until
    return ([time >= since.timestamp()] if since else []) + ([time <= until.timestamp()] if until else [])


def _left_out_by(tx: Transaction, action_id: str) -> list[str]:
    """The task of each vote that this rollback leaves out."""
    return [row[0] for row in read(tx.db, select(votes.c.task_id).where(votes.c.left_out_by == action_id))]


def _last_confirmed_by(tx: Transaction, selection: Selection) -> set[str]:
    """A lone "unchanged" leaves no vote behind, but it may have hidden a change."""
    if not (selection.device or selection.cohort):
        return set()
    equal = {"device_id": selection.device, "cohort": selection.cohort}
    query = select(tasks.c.task_id).join(devices, devices.c.device_id == tasks.c.seen_by)
    query = query.where(*(devices.c[name] == value for name, value in equal.items() if value))
    if selection.adapter:
        family = selection.adapter.partition("@")[0]
        query = query.join(lanes, lanes.c.lane_id == tasks.c.lane_id).where(lanes.c.adapter_id == family)
    return {row[0] for row in read(tx.db, query.where(*_within(tasks.c.seen_at, selection)))}


def _recompute(tx: Transaction, task_ids: set[str]) -> Rollback:
    repository, reverted, removed = TrustRepository(tx), 0, 0
    by_kind = defaultdict(list)
    homes = select(tasks.c.task_id, lanes.c.kind).join(lanes, lanes.c.lane_id == tasks.c.lane_id)
    for task_id, kind in rows_in(tx.db, homes, tasks.c.task_id, sorted(task_ids)):
        by_kind[kind].append(task_id)
    # Restoring one kind changes the tasks of others, so each batch is read only when its turn comes.
    for kind in handlers_of(tx):
        for some in batched(by_kind[kind], _TASKS_AT_ONCE, strict=False):
            for before, after in _restore(tx, repository, kind, list(by_key(tx.db, tasks, some).values())):
                reverted += after is not None and after != before
                removed += after is None and before is not None
    return Rollback(reread=len(task_ids), reverted=reverted, removed=removed)


def _restore(
    tx: Transaction, repository: TrustRepository, kind: str, rows: list[TaskRow]
) -> list[tuple[str | None, str | None]]:
    """Recompute tasks of one kind. Returns each one's value before and after."""
    handler, history = handlers_of(tx)[kind], votes_of(tx, (task.task_id for task in rows))
    standing = handler.restore(tx, rows, history)
    task_trusts = [trust_of(task, handler.one_shot) for task in rows]
    repository.load_voters(task_trusts)
    moves = []
    for task, task_trust in zip(rows, task_trusts, strict=True):
        left_out = {vote.vote_id for vote in history[task.task_id] if vote.left_out_by}
        moves.append((task_trust.value, standing.get(task.task_id)))
        task_trust.value, task_trust.alone = moves[-1][1], None
        if task_trust.round:
            task_trust.round.votes = [vote for vote in task_trust.round.votes if vote.ref not in left_out]
        task.claim_digest = task.validators = None
        keep_trust(task, task_trust, repository.ledger)
    schedule_recheck(tx, repository, rows)
    return moves
