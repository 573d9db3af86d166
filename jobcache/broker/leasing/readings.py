"""Readings: the leases of one source that may share the responses which a device has fetched."""

from jobcache.broker.leasing.selection import Choice
from jobcache.broker.state import pacing
from jobcache.broker.state.transaction import random_id
from jobcache.store.rows import Record, put
from jobcache.store.tables import sources
from jobcache.trust.policy import HOUR

READING_SECONDS = HOUR / 2  # how long a device may go on answering from responses that it holds


def continued(choice: Choice, chosen: list[Record]) -> str | None:
    """The device's present reading, if its responses are newer than every answer to these tasks."""
    turn, lane, source = choice.turn, choice.lane, choice.source
    if source is None or lane["kind"] != "observe" or lane["reads"] != source["reads"]:
        return None
    mine = source["reader"] == turn.name_of(choice.device.id)
    if not mine or turn.now - source["reading_at"] >= READING_SECONDS:
        return None
    newer = all((task["answered_at"] or 0) < source["reading_at"] for task in chosen)
    return source["reading"] if newer else None


def too_soon(choice: Choice) -> bool:
    """Whether a new reading would break a source's own limit of a few reads a day."""
    turn, source = choice.turn, choice.source
    if turn.run or source is None or not choice.one_request:
        return False
    shortest = pacing.shortest_wait(turn, choice.lane, source)
    return shortest > HOUR and bool(turn.now - (source["reading_at"] or 0) < shortest)


def begin(choice: Choice) -> str:
    turn, reading = choice.turn, random_id("reading_")
    if choice.source:
        choice.source.update(reading=reading, reader=turn.name_of(choice.device.id), reading_at=turn.now)
        put(turn.db, sources, [choice.source])
    return reading
