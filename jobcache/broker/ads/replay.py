"""Replays: a newer adapter reads the stored evidence behind current cells, and no site is asked.

A replay is a task of its own, so devices check one another on what the adapter makes of those bytes.
What they agree on revises the vote that the evidence came with. It is never a second witness of the
page: the ad's risk and its time of last sight stay as they were. An ad whose evidence is missing, or
can't be read, is fetched again instead.
"""

from collections import defaultdict
from itertools import batched
from typing import TypedDict

import msgspec
from msgspec.structs import replace
from sqlalchemy import select

from jobcache.broker.ads.cells import state_of, steps_of
from jobcache.broker.ads.observe import ObserveHandler, claim_of
from jobcache.broker.ads.rungs import write_ads
from jobcache.broker.state.handler import SUPPORTING, Admitted, Claim, TaskHandler, winners
from jobcache.broker.state.queue import keyed_task_id, make_due, new_lane, new_task, wake
from jobcache.broker.state.repository import trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.counting import votes_of
from jobcache.contract import BadInput, Observation, TaskError, TaskFailure
from jobcache.contract.leases import Replay, key_for
from jobcache.store.rows import Record, by_key, insert_new, put, read, update_in
from jobcache.store.tables import DeviceRow, LaneRow, TaskRow, VoteRow, devices, lanes, tasks, votes

_AT_ONCE = 2_000


class ReplayCounts(TypedDict):
    """How many ads were queued each way."""

    replayed: int
    refetched: int  # open ads that have no evidence to replay


def queue_replays(tx: Transaction, *adapter_ids: str, same_version: bool = False) -> ReplayCounts:
    """Have the installed version of these adapters read each ad that another version read last.

    With `same_version`, they also read the ads that this version read, as its code may have been mended.
    """
    if unknown := [name for name in adapter_ids if name not in tx.specs]:
        raise BadInput(f"This broker has no adapter {unknown[0]!r}.")
    their_ads = (
        select(tasks.c.task_id)
        .join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        .where(lanes.c.kind == "observe", lanes.c.adapter_id.in_(adapter_ids), tasks.c.ad_id.is_not(None))
        .order_by(tasks.c.lane_id, tasks.c.seen_at)
    )
    replayed = refetched = 0
    for some in batched((row.task_id for row in read(tx.db, their_ads)), _AT_ONCE, strict=False):
        rows, history = by_key(tx.db, tasks, some), votes_of(tx, some)
        homes = by_key(tx.db, lanes, (task.lane_id for task in rows.values()))
        voters = by_key(tx.db, devices, (vote.device_id for cast in history.values() for vote in cast))
        replays, new_lanes, refetches = [], [], []
        for task_id, task in rows.items():
            home, last = homes[task.lane_id], _last_reading(history[task_id])
            version = tx.specs[home.adapter_id].version
            if last is None or (last.adapter_version == version and not same_version):
                continue
            last_round = [vote for vote in history[task_id] if vote.round == last.round]
            if last.adapter_id == home.adapter_id and (
                replay := _replay_of(task, last_round, voters, version)
            ):
                new_lanes.append(lane := new_lane("replay", "observe", home.adapter_id, reads=home.reads))
                name = f"{task_id}\n{replay.vote_id}\n{tx.now if same_version else version}"
                given = replay.model_dump(exclude_none=True)
                replays.append(new_task(tx, keyed_task_id("replay", name), lane, task.url, input=given))
            elif task.value != "closed":
                refetches.append(task)
        # Ads that were read from one list then share leases, so that it is parsed once.
        replays.sort(key=lambda replay: replay.input["fetched_at"])
        for place, queued in enumerate(replays):
            queued.due_at = tx.now - (len(replays) - place) * 1e-6
        insert_new(tx.db, tasks, replays)
        wake(tx, new_lanes, tx.now)
        _refetch(tx, refetches)
        replayed, refetched = replayed + len(replays), refetched + len(refetches)
    return ReplayCounts(replayed=replayed, refetched=refetched)


def _last_reading(history: list[VoteRow]) -> VoteRow | None:
    """The latest vote that gave the ad cells. The ad may have closed since."""
    return next((vote for vote in reversed(winners(history)) if vote.claim), None)


def _replay_of(
    task: TaskRow, last_round: list[VoteRow], voters: dict[str, DeviceRow], version: str
) -> Replay | None:
    """Nobody compares evidence when it is uploaded. So take it only on a word that sufficed for the cells."""
    stored = {}
    cohorts: dict[frozenset[str], set[str]] = defaultdict(set)
    for vote in last_round:
        seen = (vote.evidence or {}).get("observation", {})
        objects = [o for o in seen.get("object_refs", ()) if o["key"].startswith(key_for(o["hash"], ""))]
        if objects and vote.state in SUPPORTING and not vote.left_out_by:
            hashes = frozenset(each["hash"] for each in objects)
            cohorts[hashes].add(vote.cohort)
            stored[vote.vote_id] = vote.device_id, hashes, seen["fetched_at"], objects
    for vote_id, (device_id, hashes, fetched_at, objects) in stored.items():
        standing = voters[device_id].standing
        believed = standing.vouched or trust_of(task).alone == device_id or len(cohorts[hashes]) > 1
        if believed and not standing.revoked:
            return Replay(
                version=version,
                task_id=task.task_id,
                vote_id=vote_id,
                fetched_at=fetched_at,
                objects=objects,
            )
    return None


def _refetch(tx: Transaction, rows: list[TaskRow]) -> None:
    make_due(tx, [replace(task, validators=None) for task in rows if task.value != "closed"])


class ReplayHandler(TaskHandler):
    """Turns an admitted replay into a revision of the vote whose evidence it read."""

    task_class = "observe"
    is_recomputable = True

    def claim(self, tx: Transaction, lane: LaneRow, task: TaskRow, answer: Observation) -> Claim | TaskError:
        if answer.adapter_version != task.input["version"]:
            return TaskFailure("declined", "The replay is for another version of the adapter.").error
        if answer.status != "success":
            return TaskFailure("not_recorded", "The evidence gave no whole ad.").error
        return claim_of(answer)

    def failed(self, tx: Transaction, failures: list[tuple[TaskRow, TaskError]]) -> None:
        given_up = [task for task, error in failures if error.code != "declined"]
        update_in(tx.db, tasks.c.task_id, (task.task_id for task in given_up), due_at=None, error=None)
        _refetch(tx, list(by_key(tx.db, tasks, (task.input["task_id"] for task in given_up)).values()))

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        results = {each.task.input["task_id"]: each for each in admitted if each.changed}
        rows, history = by_key(tx.db, tasks, results), votes_of(tx, results)
        revised, revisions = [], []
        for task_id, task in rows.items():
            if revision := _revision(tx, history[task_id], results[task_id]):
                history[task_id].append(revision)
                task.claim_digest = task.validators = None
                trust_of(task).value = state_of(history[task_id]).digest
                revisions.append(revision)
                revised.append(task)
        put(tx.db, votes, revisions)
        write_ads(tx, [(task, steps_of(history[task.task_id])) for task in revised], whole=True)
        put(tx.db, tasks, revised)

    def retract(self, tx: Transaction, replays: list[TaskRow]) -> None:
        """Leave out the revisions of replays that were rolled back."""
        rows = list(by_key(tx.db, tasks, (task.input["task_id"] for task in replays)).values())
        history, names = (
            votes_of(tx, (task.task_id for task in rows)),
            {task.task_id for task in replays},
        )
        revisions = [vote for cast in history.values() for vote in cast if vote.vote_id in names]
        for vote in revisions:
            vote.left_out_by = vote.left_out_by or "replay"
        put(tx.db, votes, revisions)
        standing = ObserveHandler().restore(tx, rows, history)
        for task in rows:
            trust_of(task).value = standing.get(task.task_id)
            task.claim_digest = task.validators = None
        put(tx.db, tasks, rows)


def _revision(tx: Transaction, history: list[VoteRow], result: Admitted) -> VoteRow | None:
    """The vote that the evidence came with, as the newer adapter reads it.

    It joins that vote's round, where it wins as the later one. So it is no new step in the ad's history.
    None if the ad has moved on, or if the adapter says just what it said before.
    """
    given = result.task.input
    # A revision's id is its replay's, so an overturned replay replaces its own revision.
    history[:] = [vote for vote in history if vote.vote_id != result.task.task_id]
    last = _last_reading(history)
    original = next((v for v in history if v.vote_id == given["vote_id"] and not v.left_out_by), None)
    if not (original and last and original.round == last.round):
        return None
    if (last.claim, last.adapter_version) == (result.claim, given["version"]):
        return None
    earlier = [vote for vote in history if (vote.round or 0) < (original.round or 0)]
    reading = next(vote for vote in reversed(result.votes) if vote.claim == result.claim)
    return replace(
        original,
        vote_id=result.task.task_id,
        adapter_version=given["version"],
        answer="ad",
        claim=result.claim,
        digest=state_of(earlier).after("ad", result.claim, original.adapter_id).digest,
        evidence=_with_objects(reading.evidence, given),
        state="admitted",
        cast_at=tx.now,
        reason=f"a replay of this device's evidence by version {given['version']}",
    )


def _with_objects(evidence: Record, given: Record) -> Record:
    plain: Record = msgspec.json.decode(msgspec.json.encode(evidence))
    plain["observation"] |= {"object_refs": given["objects"], "fetched_at": given["fetched_at"]}
    return plain
