"""The change feed as frames."""

from collections.abc import Iterator
from datetime import time
from itertools import batched, islice
from typing import Any

import msgspec
import polars as pl
from sqlalchemy import Connection

from jobcache.contract import BadInput
from jobcache.query.frames import When, moment, parse_when
from jobcache.query.texts import load_texts
from jobcache.store import Store, get_setting
from jobcache.store.ads import LONG_FIELDS
from jobcache.store.history import log

type Cursor = int | str | None

_BATCH_ROWS = 5_000
_SCHEMA = {"cursor": pl.Int64, "at": pl.Float64} | dict.fromkeys(
    ("ad_id", "kind", "field", "before", "after"), pl.String
)


def read_changes(
    store: Store, after: Cursor = None, since: When | None = None, limit: int | None = None
) -> Iterator[pl.DataFrame]:
    """The changes after a cursor and since a time, the oldest first, in one or more frames."""
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise BadInput(f"`limit` must be a whole number from 1 up, not {limit!r}.")
    start = None if since is None else parse_when(since, "since", time.min).timestamp()
    with store.read() as db:
        for batch in changes_with_text_ids(db, checked_cursor(db, after), start, limit):
            is_long = batch["field"].is_in(LONG_FIELDS).fill_null(False)
            yield batch.with_columns(
                load_texts(store, batch[side].set(~is_long, None)).fill_null(batch[side])
                for side in ("before", "after")
            )


def changes_with_text_ids(
    db: Connection, after: int, since: float | None = None, limit: int | None = None
) -> Iterator[pl.DataFrame]:
    """Like `read_changes`, but a description's `before` and `after` are text ids."""
    rows = (
        (cursor, entry.at, entry.ad_id, change.kind, change.field, _text(change.before), _text(change.after))
        for cursor, entry, change in islice(log.changes_after(db, after, since), limit)
    )
    yield no_changes()
    yield from map(_frame, batched(rows, _BATCH_ROWS, strict=False))


def no_changes() -> pl.DataFrame:
    """An empty frame with the feed's columns."""
    return _frame(())


def checked_cursor(db: Connection, given: Cursor) -> int:
    """A cursor as a number. One that would make its reader miss changes is refused."""
    if given is None:
        return 0
    if not (text := str(given).strip()).isdecimal() or len(text) > 18:
        raise BadInput(
            f"{given!r:.80} is not a cursor. Give the `cursor` of the last change that you have seen."
        )
    if (cursor := int(text)) > log.last_cursor(db):
        raise BadInput(
            f"The cursor {cursor} is ahead of this store. Is it from another, or was this one restored?"
        )
    if 0 < cursor < last_deleted_cursor(db):
        raise BadInput(
            f"Changes after the cursor {cursor} were deleted, as `history_days` asks. Export all again."
        )
    return cursor


def last_deleted_cursor(db: Connection) -> int:
    """The cursor of the last change that retention has deleted, or 0."""
    return int((get_setting(db, "history") or {}).get("first_cursor", 0))


def _frame(rows: tuple[tuple[Any, ...], ...]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), _SCHEMA, orient="row").with_columns(moment("at"))


def _text(value: Any) -> str | None:
    """One column holds values of every type, so numbers and lists are written as JSON."""
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
