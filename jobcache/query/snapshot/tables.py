"""Bringing the snapshot's tables up to date from the log: today's states, every earlier one, and the feed."""

from collections.abc import Callable, Iterator
from itertools import batched, chain

import msgspec
import polars as pl
from sqlalchemy import Connection

from jobcache.query.changes import changes_with_text_ids
from jobcache.query.frames import frame_of_sightings, frame_of_states, key_of, moment
from jobcache.query.snapshot.files import Files, Part
from jobcache.store.history import log
from jobcache.store.history.states import BATCH_ADS, State, all_ad_ids, read_states, state_batches

# An addition is merged into its base once it has more than this share of the base's rows.
MERGE_SHARE = 0.05

_VERSION = {"since": pl.Float64, "seq": pl.Int64, "is_import": pl.Boolean}

type _Version = tuple[str, State, float, int, bool]  # an ad's id and state, and the columns above


def current_states(db: Connection, files: Files) -> list[Part]:
    """A row for each ad. A row of the addition replaces the base's, and one with no role is a removed ad."""
    parts, head = files.usable(db), log.head(db)
    if not parts:
        return files.add(None, head, lambda: _states(db, all_ad_ids(db)))
    if parts[-1].end == head:
        return parts
    base, since = parts[0], parts[-1].end.seq
    changed = {entry.ad_id for _, entries in log.entries_after(db, since) for entry in entries}
    seen = frame_of_sightings(log.seen_after(db, since))
    is_small = (
        len(changed) + len(seen) + sum(part.height() for part in parts[1:]) <= MERGE_SHARE * base.height()
    )
    if is_small:
        changed.update(seen["ad_id"])
    unchanged = ~pl.col("key").is_in(pl.Series(map(key_of, changed), dtype=pl.Int64).implode())

    def addition() -> Iterator[pl.DataFrame]:
        yield from _states(db, sorted(changed))
        yield from (part.scan().filter(unchanged).collect() for part in parts[1:])

    def merged() -> Iterator[pl.DataFrame]:
        replaced = pl.concat(
            [base.scan().select("key").clear(), *(p.scan().select("key") for p in parts[1:])]
        )
        rest = base.scan().filter(unchanged).join(replaced, "key", "anti", maintain_order="left")
        for batch in chain(addition(), rest.collect_batches()):
            yield batch.drop_nulls("role_id").update(seen.drop("ad_id"), on="key")

    return files.add(base, head, addition) if is_small else files.add(None, head, merged)


def past_states(db: Connection, files: Files) -> list[Part]:
    """A row for each state that an ad has had, with the time `since` when, and its place `seq` in the log."""

    def rows_after(seq: int | None) -> Iterator[pl.DataFrame]:
        yield _frame_of_versions(())
        yield from map(_frame_of_versions, batched(_versions(db, seq), BATCH_ADS, strict=False))

    return _appended(db, files, rows_after)


def feed(db: Connection, files: Files) -> list[Part]:
    """A row for each line of the change feed, in order. It keeps those that retention has since deleted."""
    return _appended(db, files, lambda seq: changes_with_text_ids(db, log.cursor_at(seq or 0)))


def _appended(
    db: Connection, files: Files, rows_after: Callable[[int | None], Iterator[pl.DataFrame]]
) -> list[Part]:
    """A table that only grows, by the rows that follow a row of the log or, given None, by all of them."""
    parts, head = files.usable(db), log.head(db)
    if parts and parts[-1].end == head:
        return parts
    is_small = parts and sum(part.height() for part in parts[1:]) <= MERGE_SHARE * parts[0].height()

    def rows() -> Iterator[pl.DataFrame]:
        for part in parts[1:] if is_small else parts:
            yield from part.scan().collect_batches()
        yield from rows_after(parts[-1].end.seq if parts else None)

    return files.add(parts[0] if is_small else None, head, rows)


def _states(db: Connection, ad_ids: list[str]) -> Iterator[pl.DataFrame]:
    yield frame_of_states(())
    for some in batched(ad_ids, BATCH_ADS, strict=False):
        states = read_states(db, some)
        yield frame_of_states((ad_id, states.get(ad_id, {})) for ad_id in some)


def _versions(db: Connection, after: int | None) -> Iterator[_Version]:
    """Walk the log backward to the row `after`, undoing each entry. With None, walk to before its start."""
    states: dict[str, bytes] = {}  # each ad's state before the entries walked so far, encoded to save memory
    for seq, entries in log.entries_after(db, after or 0, backward=True):
        today = read_states(db, (entry.ad_id for entry in entries if entry.ad_id not in states))
        for entry in reversed(entries):
            ad_id = entry.ad_id
            if entry.imported:
                yield ad_id, entry.imported, entry.at, seq, True
                continue
            state = msgspec.json.decode(states[ad_id]) if ad_id in states else today.get(ad_id, {})
            yield ad_id, state, entry.at, seq, False
            states[ad_id] = b"{}" if entry.undo is None else msgspec.json.encode(state | entry.undo)
    if after is None:
        # These ads are older than the log, whose start the operator has deleted.
        earliest = ((ad_id, msgspec.json.decode(state)) for ad_id, state in states.items())
        untouched = state_batches(db, (ad_id for ad_id in all_ad_ids(db) if ad_id not in states))
        for ad_id, state in chain(earliest, chain.from_iterable(batch.items() for batch in untouched)):
            if state.get("role_id"):
                yield ad_id, state, state["first_seen"], 0, False


def _frame_of_versions(versions: tuple[_Version, ...]) -> pl.DataFrame:
    places = pl.DataFrame([version[2:] for version in versions], _VERSION, orient="row")
    states = frame_of_states(version[:2] for version in versions).drop("last_seen")
    return states.hstack(places.with_columns(moment("since")))
