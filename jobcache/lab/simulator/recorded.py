"""A store's own votes, made ready for a replay.

Each round that admitted a new value is one task, and that value is its expected answer. A store keeps no
lone confirmation as a vote, but those that moved a score are in its trace, and they are replayed from there.
Rounds that only confirmed a value are left out, or the replay would see every false alarm and few passes.
"""

from collections.abc import Iterator
from math import expm1
from os import PathLike

from sqlalchemy import select

from jobcache import trust
from jobcache.broker import Broker
from jobcache.broker.state.pacing import longest_wait
from jobcache.broker.state.repository import trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.lab.simulator.model.schemes import Member
from jobcache.lab.simulator.replay import Recorded, Replay, replay
from jobcache.lab.simulator.running import AnyPolicy
from jobcache.store import Store
from jobcache.store.rows import by_key
from jobcache.store.tables import devices, lanes, score_events, sources, tasks, votes


def replay_store(store: str | PathLike[str], policy: AnyPolicy = "default", seed: int = 0) -> Replay:
    """What another policy would have made of a store's votes. It only reads the store."""
    with Store(store, create=False) as opened:
        recorded, expected = Broker(opened, ()).read(_read)
    return replay(recorded, policy, expected, seed)


def _read(tx: Transaction) -> tuple[list[Recorded], dict[str, str]]:
    members = {
        row.device_id: Member(row.device_id, row.cohort, row.standing.vouched, row.standing.gateway)
        for row in tx.db.execute(select(devices))
    }
    columns = [column for column in votes.c if column.name not in ("claim", "evidence", "reason")]
    decided = select(*columns).where(votes.c.round.is_not(None), votes.c.left_out_by.is_(None))
    rows = tx.db.execute(decided.order_by(votes.c.task_id, votes.c.round)).all()
    admitted = {(row.task_id, row.round): row.digest for row in rows if row.state == "admitted"}
    facts = _task_facts(tx, {task for task, _ in admitted})
    served: dict[str, str] = {}
    before: dict[tuple[str, int], str | None] = {}
    for (task, number), digest in admitted.items():
        before[task, number], served[task] = served.get(task), digest

    recorded = list(_confirmations(tx, members))
    for row in rows:
        if (row.task_id, row.round) in admitted and row.task_id in facts:
            task_class, one_shot, chance = facts[row.task_id]
            cell = trust.TaskTrust(one_shot, before[row.task_id, row.round], chance, row.cast_at)
            scope = trust.Scope(task_class, row.adapter_id, row.adapter_version)
            name = f"{row.task_id} round {row.round}"
            recorded.append(Recorded(name, members[row.device_id], scope, row.digest, cell, row.cast_at))
    expected = {f"{task} round {number}": digest for (task, number), digest in admitted.items()}
    return sorted(recorded, key=lambda vote: vote.at), expected


def _task_facts(tx: Transaction, task_ids: set[str]) -> dict[str, tuple[str, bool, float]]:
    """Each task's class, whether it is one-shot, and its chance of changing from one reading to the next."""
    rows = by_key(tx.db, tasks, task_ids)
    homes = by_key(tx.db, lanes, {task.lane_id for task in rows.values()})
    boards = by_key(tx.db, sources, {lane.source_id for lane in homes.values() if lane.source_id})
    found = {}
    for task_id, task in rows.items():
        lane, cell = homes[task.lane_id], trust_of(task, False)
        source = lane.stats or trust.SourceStats()
        wait = trust.refresh_interval(
            tx.policy, cell, source, longest_wait(tx, boards.get(lane.source_id or ""))
        )
        found[task_id] = (
            lane.task_class,
            cell.one_shot,
            -expm1(-trust.change_rate(tx.policy, cell, source) * wait),
        )
    return found


def _confirmations(tx: Transaction, members: dict[str, Member]) -> Iterator[Recorded]:
    for event in tx.db.execute(select(score_events)):
        for _, _, scope, trait, before, after, *_ in event.steps:
            if trait == "noise" and after < before:
                cell = trust.TaskTrust(value="same", seen=event.at)
                yield Recorded(
                    None, members[event.device_id], trust.Scope(*scope.split()[:3]), "same", cell, event.at
                )
