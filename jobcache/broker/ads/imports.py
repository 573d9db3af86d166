"""Ads from another tool's dump. Each row is a vote of the local device, cast at the file's own date.

A row that is later than an ad's last reading is admitted like any reading. An earlier one never touches
the cells: its vote is kept as outdated, and the change log learns how the ad looked then. A vote's id follows
from its time and its values, so a row that comes again is known.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from jobcache.broker.ads.cells import state_of, steps_of
from jobcache.broker.ads.rungs import write_ads
from jobcache.broker.state.devices import IMPORT, LOCAL, add_device
from jobcache.broker.state.handler import digest_of
from jobcache.broker.state.queue import new_lane, observe_task_id
from jobcache.broker.state.repository import trust_of
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.counting import votes_of
from jobcache.contract import host_of, sha256
from jobcache.store.ads import LONG_FIELDS
from jobcache.store.history.journal import journal_of
from jobcache.store.history.states import read_states
from jobcache.store.rows import by_key, insert_new, put
from jobcache.store.tables import TaskRow, VoteRow, ads, lanes, tasks, votes
from jobcache.store.texts import text_id, write_texts

_SAME_TIME = 0.001  # seconds; a file holds times less precisely than the store
# No device is offered this lane, and no source owns it. A source that lists its URLs takes them over.
_LANE = new_lane("observe", "observe", IMPORT, "imported")
_FROM_TODAY = ("url", "role_id", "org_id", "annotation")


@dataclass(frozen=True, slots=True)
class Sighting:
    """An ad as a file saw it, open or closed, from `since` until `at`."""

    url: str
    values: dict[str, Any]
    since: float
    at: float
    origin: str  # the file and the row, for `explain`
    closed: bool = False
    dated: bool = True  # if not, it can't be known to be newer than what the store has


def admit_sightings(tx: Transaction, sightings: list[Sighting], dates: dict[str, float]) -> Counter[str]:
    """Take in sightings of distinct URLs, and count them as new, updated, older or known.

    `dates` gets the time from which each changed ad counts in the change log.
    """
    add_device(tx, LOCAL, label="this machine", vouched=True, kind="local")
    insert_new(tx.db, lanes, [_LANE])
    by_task = {observe_task_id(sha256(sighting.values["url"])): sighting for sighting in sightings}
    known = by_key(tx.db, tasks, by_task)
    history, rows = votes_of(tx, known), by_key(tx.db, ads, (task.ad_id for task in known.values()))
    counts, bodies, cast = Counter[str](), dict[str, str](), list[VoteRow]()
    read: list[TaskRow] = []
    changed: list[tuple[TaskRow, VoteRow]] = []
    past: list[tuple[str, Sighting, float, dict[str, Any]]] = []
    for task_id, sighting in by_task.items():
        task = known.get(task_id) or TaskRow(
            task_id, _LANE.lane_id, sighting.url, _LANE.source_id, listed=False
        )
        row, earlier = rows.get(task.ad_id or ""), history[task_id]
        values, its_texts = _with_text_ids(sighting.values)
        vote = _vote(task, sighting, values)
        outcome = _outcome(task, sighting, vote, earlier, min(tx.now, sighting.at))
        counts[outcome] += 1
        is_first = row is not None and sighting.dated and sighting.since < row.first_seen - _SAME_TIME
        if row and (outcome == "older" or is_first):
            past.append((row.ad_id, sighting, sighting.since if is_first else vote.cast_at, values))
        elif outcome not in ("new", "updated"):
            continue
        bodies |= its_texts
        cast.append(vote)
        if outcome in ("new", "updated"):
            read.append(task)
            if _admit(task, sighting, vote, earlier, tx.now):
                changed.append((task, vote))
    write_texts(tx.db, bodies)
    put(tx.db, votes, cast)
    write_ads(tx, [(task, steps_of([*history[task.task_id], vote])) for task, vote in changed])
    put(tx.db, tasks, read)
    dates.update({task.ad_id: vote.decided_at for task, vote in changed if task.ad_id and vote.decided_at})
    _add_to_past(tx, past)
    return counts


def _with_text_ids(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    ids = {name: text_id(values[name]) for name in LONG_FIELDS if name in values}
    return values | ids, {key: values[name] for name, key in ids.items()}


def _vote(task: TaskRow, sighting: Sighting, values: dict[str, Any]) -> VoteRow:
    """A vote that counts for nothing yet. It is partial, as a dump's empty cell withdraws no value."""
    digest = "closed" if sighting.closed else digest_of(values)
    return VoteRow(
        task.task_id,
        digest_of([digest, sighting.at if sighting.dated else None]),
        device_id=LOCAL,
        cohort=LOCAL,
        adapter_id=IMPORT,
        adapter_version="1",
        cast_at=sighting.since if sighting.closed else sighting.at,
        answer="closed" if sighting.closed else "partial",
        digest=digest,
        claim=None if sighting.closed else {"values": values},
        state="outdated",
        reason=f"imported from {sighting.origin}",
    )


def _outcome(task: TaskRow, sighting: Sighting, vote: VoteRow, earlier: list[VoteRow], at: float) -> str:
    standing = {other.vote_id for other in earlier if not other.left_out_by}
    if vote.vote_id in standing:
        return "known"
    lead = at - (task.seen_at or 0)
    if not task.ad_id:  # unless a later reading found no ad there, or found that it has moved
        return "new" if (lead > 0 or not standing) and not sighting.closed else "known"
    if sighting.closed and task.value != "closed" and (sighting.dated or task.lane_id == _LANE.lane_id):
        return "updated" if lead > -_SAME_TIME else "older"
    if not sighting.dated or abs(lead) <= _SAME_TIME:
        return "known"
    return "updated" if lead > 0 else "older"


def _admit(task: TaskRow, sighting: Sighting, vote: VoteRow, earlier: list[VoteRow], now: float) -> bool:
    """Make the vote the task's latest reading. Returns whether it changes the ad."""
    before = state_of(earlier)
    if vote.claim and "source" not in before.cells.values:  # a guess must not replace what an adapter said
        vote.claim["values"].setdefault("source", host_of(sighting.url).removeprefix("www."))
    after = before.after(vote.answer, vote.claim, IMPORT)
    task.seen_at, task.seen_by = min(sighting.at, now), LOCAL
    vote.digest, vote.decided_at = after.digest, min(vote.cast_at if task.ad_id else sighting.since, now)
    if task.ad_id and after.digest == before.digest:
        vote.state, vote.answer, vote.claim = "confirmed", "unchanged", None
        return False
    task.rounds = vote.round = (task.rounds or 0) + 1
    vote.state = "admitted"
    task.trust_state = replace(trust_of(task), value=vote.digest, seen=task.seen_at, alone=None)
    task.claim_digest = task.validators = task.read_as = None  # Its next reading is then a whole one.
    return True


def _add_to_past(tx: Transaction, past: list[tuple[str, Sighting, float, dict[str, Any]]]) -> None:
    today, rows = (
        read_states(tx.db, (each[0] for each in past)),
        by_key(tx.db, ads, (each[0] for each in past)),
    )
    for ad_id, sighting, at, values in past:
        if row := rows.get(ad_id):
            row.first_seen = min(row.first_seen, at)
            state = {"source": today[ad_id].get("source")} | values
            state |= {name: today[ad_id].get(name) for name in _FROM_TODAY}
            state |= {"first_seen": row.first_seen, "closed_at": at if sighting.closed else None}
            journal_of(tx.db).add_past(ad_id, at, state)
    put(tx.db, ads, rows.values())
