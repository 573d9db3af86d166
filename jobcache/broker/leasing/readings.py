"""Readings: the leases of one source that may share the responses which a device has fetched."""

from jobcache.broker.leasing.selection import TaskSelector
from jobcache.broker.state import pacing
from jobcache.broker.state.handler import DueTask
from jobcache.broker.state.transaction import random_id
from jobcache.store.rows import put
from jobcache.store.tables import sources
from jobcache.trust.policy import HOUR

READING_SECONDS = HOUR / 2  # how long a device may go on answering from responses that it holds


def continued(selector: TaskSelector, chosen: list[DueTask]) -> str | None:
    """The device's present reading, if its responses are newer than every answer to these tasks."""
    tx, lane, source = selector.tx, selector.lane, selector.source
    if source is None or lane.kind != "observe" or lane.reads != source.reads:
        return None
    mine, began = source.reader == tx.name_of(selector.device.id), source.reading_at or 0
    if not mine or tx.now - began >= READING_SECONDS:
        return None
    newer = all((task.answered_at or 0) < began for task in chosen)
    return source.reading if newer else None


def too_soon(selector: TaskSelector) -> bool:
    """Whether a new reading would break a source's own limit of a few reads a day."""
    tx, source = selector.tx, selector.source
    if tx.run or source is None or not selector.one_request:
        return False
    shortest = pacing.shortest_wait(tx, selector.lane, source)
    return shortest > HOUR and bool(tx.now - (source.reading_at or 0) < shortest)


def begin(selector: TaskSelector) -> str:
    """Start a reading of the source by this device, and return its id."""
    tx, reading = selector.tx, random_id("reading_")
    if selector.source:
        selector.source.reading = reading
        selector.source.reader = tx.name_of(selector.device.id)
        selector.source.reading_at = tx.now
        put(tx.db, sources, [selector.source])
    return reading
