"""Appending to the change log, and reading it."""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from compression import zstd
from itertools import batched, takewhile
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, select

from jobcache.store.history.states import State
from jobcache.store.rows import insert_new, read
from jobcache.store.tables import LogRow, SightingRow, change_log, settings, sightings

type Kind = Literal["new", "changed", "closed", "reopened", "moved", "corrected"]

STALE_DAYS = 30
ENTRIES_PER_ROW = 1_000
CURSORS_PER_ROW = 100_000  # more than a row can have changes

_ROWS_AT_ONCE = 100
_TEXT_ID = re.compile(rb'"([0-9a-f]{32})"')
_LAST = select(change_log.c.seq, change_log.c.token).order_by(change_log.c.seq.desc()).limit(1)
_NEXT_NUMBERS = "SELECT nextval('change_log_seq') FROM generate_series(1, %s)"


class Change(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One line of the feed."""

    kind: Kind
    field: str | None = None
    before: Any = None
    after: Any = None


class Entry(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What happened to one ad in one transaction."""

    ad_id: str
    at: float
    undo: State | None  # the former value of each key that changed; none if there was no such ad
    changes: list[Change] = []
    imported: State | None = None  # how the ad looked at `at`, which is before its latest reading


class Position(NamedTuple):
    """A place in one store's log."""

    seq: int
    token: str


class Sighted(NamedTuple):
    """The key of a group of ads in `sightings`."""

    since: float
    until: float
    is_reading: bool


_ENTRIES = msgspec.json.Decoder(list[Entry])


def append(db: Connection, at: float, entries: list[Entry], seen: Mapping[Sighted, list[str]]) -> None:
    """Write a transaction's entries and sightings. It must commit soon after, as others wait for it."""
    parts = list(batched(entries, ENTRIES_PER_ROW, strict=False)) or [()]
    packed = [zstd.compress(msgspec.json.encode(part)) for part in parts]
    groups = [(*sighted, zstd.compress(" ".join(ad_ids).encode())) for sighted, ad_ids in seen.items()]
    numbers = _next_numbers(db, len(packed))
    rows = (LogRow(seq, secrets.token_hex(6), at, part) for seq, part in zip(numbers, packed, strict=True))
    insert_new(db, change_log, rows)
    insert_new(db, sightings, (SightingRow(numbers[-1], part, *group) for part, group in enumerate(groups)))


def _next_numbers(db: Connection, count: int) -> Sequence[int]:
    """Numbers above those of every transaction that commits before this one."""
    if db.dialect.name == "postgresql":
        # The lock is held until the commit. Reading the highest number would make all writers conflict.
        db.exec_driver_sql("SELECT pg_advisory_xact_lock('change_log'::regclass::oid::bigint)")
        return sorted(db.exec_driver_sql(_NEXT_NUMBERS, (count,)).scalars())
    first = head(db).seq + 1
    return range(first, first + count)


def resume_numbering(db: Connection) -> None:
    """Make new rows follow those that were copied in from another store."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql("SELECT setval('change_log_seq', max(seq)) FROM change_log")


def head(db: Connection) -> Position:
    """The end of the log. That of an empty one is named after its store."""
    last = read(db, _LAST)
    if last:
        return Position(*last[0])
    return Position(0, str(db.scalar(select(settings.c.value).where(settings.c.name == "store_id"))))


def holds(db: Connection, position: Position) -> bool:
    """Whether this log passed through the position, so that a cache made there can be brought up to date."""
    if position.seq == 0:
        return position == head(db)
    return bool(
        db.scalar(select(change_log.c.token).where(change_log.c.seq == position.seq)) == position.token
    )


def changed_after(db: Connection, moment: float) -> bool:
    """Whether anything was logged after this moment."""
    return db.scalar(select(change_log.c.seq).where(change_log.c.at > moment).limit(1)) is not None


def entries_after(db: Connection, seq: int, *, backward: bool = False) -> Iterator[tuple[int, list[Entry]]]:
    """The number and the entries of each later row."""
    return ((number, _ENTRIES.decode(text)) for number, text in _rows_after(db, seq, backward))


def changes_after(
    db: Connection, cursor: int, since: float | None = None
) -> Iterator[tuple[int, Entry, Change]]:
    """Each later line of the feed with its cursor, the oldest first. `since` leaves out earlier times."""
    if since is not None:  # no entry is later than its row
        recent = select(change_log.c.seq).where(change_log.c.at >= since)
        cursor = max(cursor, min(db.scalars(recent), default=head(db).seq + 1) * CURSORS_PER_ROW - 1)
    for seq, entries in entries_after(db, cursor // CURSORS_PER_ROW - 1):
        lines = ((entry, change) for entry in entries for change in entry.changes)
        for number, (entry, change) in enumerate(lines, seq * CURSORS_PER_ROW):
            if number > cursor and (since is None or entry.at >= since):
                yield number, entry, change


def last_cursor(db: Connection) -> int:
    """A cursor that every change so far comes before, and every later one after."""
    return cursor_at(head(db).seq)


def cursor_at(seq: int) -> int:
    """The cursor between this row's changes and the next one's."""
    return (seq + 1) * CURSORS_PER_ROW - 1


def seen_after(db: Connection, seq: int) -> Iterator[tuple[float, bytes]]:
    """The time and the ids of each group of ads that was read after this row, the earliest first."""
    later = select(sightings.c.until, sightings.c.ad_ids).where(sightings.c.seq > seq, sightings.c.is_reading)
    return _unpacked(read(db, later.order_by(sightings.c.seq)))


def last_seen_at(db: Connection, moment: float) -> Iterator[tuple[float, bytes]]:
    """For ads that have been read again since this moment, when they had last been seen, and their ids."""
    spanning = (sightings.c.since <= moment) & (sightings.c.until > moment)
    return _unpacked(read(db, select(sightings.c.since, sightings.c.ad_ids).where(spanning)))


def latest_reading(db: Connection, moment: float | None = None) -> float | None:
    """When the store had last read anything, or tried to. An ad not seen for STALE_DAYS by then is stale."""
    query = select(sightings.c.until).where(sightings.c.is_reading).order_by(sightings.c.until.desc())
    if moment is not None:
        query = query.where(sightings.c.until <= moment)
    read_at: float | None = db.scalar(query.limit(1))
    return read_at


def texts_in_log(db: Connection, seq: int = 0) -> set[str]:
    """The ids of the texts that the rows after this one refer to."""
    return {found.decode() for _, text in _rows_after(db, seq) for found in _TEXT_ID.findall(text)}


def forget_before(db: Connection, moment: float) -> tuple[int, int]:
    """Delete the log's start, but never its last row. Returns how many rows went, and their last cursor."""
    kept = min(db.scalars(select(change_log.c.seq).where(change_log.c.at >= moment)), default=head(db).seq)
    deleted = takewhile(lambda line: line[0] < kept * CURSORS_PER_ROW, changes_after(db, 0))
    last = max((cursor for cursor, _, _ in deleted), default=0)
    db.execute(sightings.delete().where(sightings.c.seq < kept, sightings.c.until < moment))
    return db.execute(change_log.delete().where(change_log.c.seq < kept)).rowcount, last


def _rows_after(db: Connection, seq: int, backward: bool = False) -> Iterator[tuple[int, bytes]]:
    """A page of rows is read at a time, so the caller may use the connection in between."""
    number = change_log.c.seq
    ordered = select(number, change_log.c.entries).order_by(number.desc() if backward else number)
    page = later = ordered.where(number > seq).limit(_ROWS_AT_ONCE)
    while rows := read(db, page):
        yield from _unpacked(rows)
        page = later.where(number < rows[-1][0] if backward else number > rows[-1][0])


def _unpacked(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[Any, bytes]]:
    return ((key, zstd.decompress(packed)) for key, packed in rows)
