"""The journal of one transaction: it notes what is about to be overwritten, and logs the difference."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Column, Connection, Table, select

from jobcache.contract import FIELDS
from jobcache.store.history import log
from jobcache.store.history.log import Change, Entry, Kind, Sighted
from jobcache.store.history.states import State, read_annotations, read_cells
from jobcache.store.rows import WATCHER, rows_in
from jobcache.store.tables import ad_aliases, ads, annotations, orgs, roles, sources, tasks

_COMPARED = [name for name, spec in FIELDS.items() if spec.compare != "never"]
_ADDRESSES = ("url", "resolved_url", "canonical_url")  # a move changes these as a matter of course

_TASKS_OF_ADS = select(ads.c.ad_id, tasks.c.seen_at, tasks.c.source_id).join_from(
    ads, tasks, tasks.c.task_id == ads.c.task_id
)
_ADS_OF_TASKS = select(tasks.c.ad_id, tasks.c.seen_at, tasks.c.source_id).where(
    tasks.c.ad_id.is_not(None),
    tasks.c.source_id.is_not(None),  # an enrichment's task names an ad too, but has no source
)
_SOURCES = select(sources.c.source_id, sources.c.url, sources.c.read_at)
_SUCCESSORS = select(ad_aliases.c.alias, tasks.c.ad_id).join(tasks, tasks.c.task_id == ad_aliases.c.task_id)


def journal_of(db: Connection) -> Journal:
    """The journal of a transaction that `Store.write` began."""
    journal: Journal = db.info[WATCHER]
    return journal


@contextmanager
def journaled(db: Connection, backdates: Mapping[str, float]) -> Iterator[None]:
    """Log what is written within this block. An ad in `backdates` changes at the time given there."""
    info = db.info  # a connection that was lost raises when it is asked for this
    info[WATCHER] = Journal(db, backdates)
    try:
        yield
        if journal := info.get(WATCHER):
            journal.close()
    finally:
        info.pop(WATCHER, None)


class Journal:
    """Keeps each part of an ad's state as it was before the transaction first touched it."""

    def __init__(self, db: Connection, backdates: Mapping[str, float]) -> None:
        self.now = time.time()  # a broker sets its own clock's time
        self._db = db
        self._backdates = backdates
        self._witnessed: dict[str, Collection[str]] = {}
        self._imported: list[Entry] = []
        self._cells: dict[str, State | None] = {}
        self._annotations: dict[str, State | None] = {}
        self._tasks: dict[str, tuple[float | None, str | None]] = {}  # last seen, and source
        self._tasks_now: dict[str, tuple[float | None, str | None]] = {}  # the same, where it is known
        self._sources: dict[str, tuple[str | None, float | None]] = {}  # URL, and last read

    def witness(self, ad_ids: Iterable[str], fields: Collection[str] = FIELDS) -> None:
        """Say that these ads' status and these fields were seen at the source.

        Any other change is a correction.
        """
        self._witnessed |= dict.fromkeys(ad_ids, fields)

    def add_past(self, ad_id: str, at: float, state: State) -> None:
        """Record how an ad looked at a time before its latest reading."""
        self._imported.append(Entry(ad_id, at, {}, imported=state))

    def before_write(self, table: Table, rows: Sequence[Any], replace: bool) -> None:
        """Rows are about to be inserted, or to replace others."""
        if table is ads:
            self._note_cells([row.ad_id for row in rows])
        elif table is annotations:
            self._note_annotations([row.ad_id for row in rows])
        elif table is tasks and replace:
            observing = [row.task_id for row in rows if row.ad_id and row.source_id]
            self._note_tasks(rows_in(self._db, _ADS_OF_TASKS, tasks.c.task_id, observing))
        elif table is sources:
            self._note_sources([row.source_id for row in rows])
        elif table is roles and replace:
            self.before_change(roles.c.role_id, [row.role_id for row in rows], None)
        elif table is orgs and replace:
            self.before_change(orgs.c.org_id, [row.org_id for row in rows], None)

    def before_change(self, where: Column[Any], keys: list[Any], values: Mapping[str, Any] | None) -> None:
        """The rows with these keys will get these values, or with None be deleted."""
        table = where.table

        def chosen(column: Column[Any]) -> list[Any]:
            return (
                keys
                if column is where
                else [row[0] for row in rows_in(self._db, select(column), where, keys)]
            )

        def ads_with(column: Column[Any], values: list[Any]) -> list[str]:
            return [row[0] for row in rows_in(self._db, select(ads.c.ad_id), column, values)]

        if table is ads:
            self._note_cells(ad_ids := chosen(ads.c.ad_id))
            self._note_annotations(ad_ids)
            self._note_tasks(rows_in(self._db, _TASKS_OF_ADS, ads.c.ad_id, ad_ids))
        elif table is annotations:
            self._note_annotations(chosen(annotations.c.ad_id))
        elif table is tasks and (values is None or {"seen_at", "source_id"} & {*values}):
            self._note_tasks(rows := rows_in(self._db, _ADS_OF_TASKS, where, keys))
            if values and "source_id" not in values:  # most of a daily run, so it is spared a second read
                self._tasks_now |= {ad_id: (values["seen_at"], source_id) for ad_id, _, source_id in rows}
        elif table is sources and (values is None or {"url", "read_at"} & {*values}):
            self._note_sources(chosen(sources.c.source_id))
        elif table is roles:
            self._note_cells(ads_with(ads.c.role_id, chosen(roles.c.role_id)))
        elif table is orgs:
            self._note_cells(ads_with(ads.c.org_id, chosen(orgs.c.org_id)))

    def close(self) -> None:
        """Append what the transaction has changed to the log."""
        seen: dict[Sighted, list[str]] = defaultdict(list)
        self._compare_sources(seen)
        asked = (self._tasks.keys() | self._cells.keys()) - self._tasks_now.keys()
        now = {row[0]: (row[1], row[2]) for row in rows_in(self._db, _TASKS_OF_ADS, ads.c.ad_id, asked)}
        now |= self._tasks_now
        undo: dict[str, State] = defaultdict(dict)
        self._compare_tasks(now, undo, seen)
        annotated = read_annotations(self._db, (ad_id for ad_id, was in self._annotations.items() if was))
        for ad_id, before in self._annotations.items():
            if before is None or before != annotated.get(ad_id):
                undo[ad_id]["annotation"] = before
        changes = self._compare_cells(undo)

        entries = []
        for ad_id in [*changes, *(ad_id for ad_id in undo if ad_id not in changes)]:
            last_seen = now[ad_id][0] if ad_id in now else None
            at = self._backdates.get(ad_id, self.now)
            is_new = ad_id in self._cells and self._cells[ad_id] is None
            entries.append(Entry(ad_id, at, None if is_new else undo[ad_id], changes.get(ad_id, [])))
            if is_new and last_seen is not None:
                seen.setdefault(Sighted(last_seen, last_seen, True), [])
        for entry in self._imported:
            seen.setdefault(Sighted(entry.at, entry.at, True), [])
        if entries or seen:
            log.append(self._db, self.now, entries + self._imported, seen)

    def _note_cells(self, ad_ids: list[str]) -> None:
        first = [ad_id for ad_id in ad_ids if ad_id not in self._cells]
        self._cells |= dict.fromkeys(first) | read_cells(self._db, first)

    def _note_annotations(self, ad_ids: list[str]) -> None:
        first = [ad_id for ad_id in ad_ids if ad_id not in self._annotations]
        self._annotations |= dict.fromkeys(first) | read_annotations(self._db, first)

    def _note_tasks(self, rows: Iterable[Sequence[Any]]) -> None:
        for ad_id, seen_at, source_id in rows:
            self._tasks.setdefault(ad_id, (seen_at, source_id))
            self._tasks_now.pop(ad_id, None)

    def _note_sources(self, source_ids: list[str]) -> None:
        self._sources |= self._read_sources(key for key in source_ids if key not in self._sources)

    def _read_sources(self, source_ids: Iterable[str]) -> dict[str, tuple[str | None, float | None]]:
        source_ids = list(source_ids)
        found = rows_in(self._db, _SOURCES, sources.c.source_id, source_ids)
        return dict.fromkeys(source_ids, (None, None)) | {row[0]: (row[1], row[2]) for row in found}

    def _compare_sources(self, seen: dict[Sighted, list[str]]) -> None:
        """Note each reading, and the ads of any source that was removed or renamed."""
        for source_id, (url, read_at) in self._read_sources(self._sources).items():
            former_url, formerly_read_at = self._sources[source_id]
            if read_at is not None and read_at != formerly_read_at:
                seen.setdefault(Sighted(read_at, read_at, True), [])
            if former_url not in (None, url):
                self._note_tasks(rows_in(self._db, _ADS_OF_TASKS, tasks.c.source_id, [source_id]))

    def _compare_tasks(
        self,
        now: dict[str, tuple[float | None, str | None]],
        undo: dict[str, State],
        seen: dict[Sighted, list[str]],
    ) -> None:
        named = {source_id for _, source_id in (*self._tasks.values(), *now.values()) if source_id}
        boards: dict[str | None, str | None] = {None: None}
        if self._tasks:
            boards |= {key: url for key, (url, _) in self._read_sources(named).items()}
        former_boards = boards | {key: url for key, (url, _) in self._sources.items()}
        groups = defaultdict(list)  # a reading's ads nearly all go from the same time to the same time
        for ad_id, before in self._tasks.items():
            groups[before, now.get(ad_id, (None, None))].append(ad_id)
        for ((was_seen_at, former_source), (seen_at, source_id)), ad_ids in groups.items():
            if former_boards[former_source] != boards[source_id]:
                for ad_id in ad_ids:
                    undo[ad_id]["board"] = former_boards[former_source]
            if seen_at != was_seen_at:
                until = self.now if seen_at is None else seen_at
                since = until if was_seen_at is None else was_seen_at
                seen[Sighted(since, until, seen_at is not None)] += ad_ids

    def _compare_cells(self, undo: dict[str, State]) -> dict[str, list[Change]]:
        """Add to `undo` what changed in ads and roles, and return the feed's lines for each ad."""
        after = read_cells(self._db, self._cells)
        gone = [ad_id for ad_id, before in self._cells.items() if before and ad_id not in after]
        moves = {row[0]: row[1] for row in rows_in(self._db, _SUCCESSORS, ad_aliases.c.alias, gone) if row[1]}
        changes: dict[str, list[Change]] = {}
        for ad_id, before in self._cells.items():
            state = after.get(ad_id, {})
            if before is None and not state:
                undo.pop(ad_id, None)
            elif before != state:
                if before:
                    keys = before.keys() | state.keys()
                    undo[ad_id] |= {key: before.get(key) for key in keys if before.get(key) != state.get(key)}
                changes[ad_id] = [] if ad_id in moves else _changes(before, state, self._witnessed.get(ad_id))
        for former_id, ad_id in moves.items():
            lines = changes.setdefault(ad_id, [])
            if ad_id in after and self._cells[ad_id] is None:  # it is no new ad, but the old one elsewhere
                differences = _changes(self._cells[former_id], after[ad_id], self._witnessed.get(ad_id))
                lines[:] = [change for change in differences if change.field not in _ADDRESSES]
            lines.insert(0, Change("moved", "ad_id", former_id, ad_id))
        return changes


def _changes(before: State | None, after: State, witnessed: Collection[str] | None) -> list[Change]:
    """The feed's lines for one ad. An empty state stands for an ad that was removed."""
    was, status = _status(before), _status(after)
    if not before and witnessed is not None:
        return [Change("new"), *[Change("closed", "status", "open", status)] * (status == "closed")]
    if not (before and after):
        return [Change("corrected", "status", was, status)]
    changes = [
        Change(
            "changed" if name in (witnessed or ()) else "corrected", name, before.get(name), after.get(name)
        )
        for name in _COMPARED
        if before.get(name) != after.get(name)
    ]
    if was != status:
        turn: Kind = "closed" if status == "closed" else "reopened"
        changes.insert(0, Change("corrected" if witnessed is None else turn, "status", was, status))
    return changes


def _status(state: State | None) -> str | None:
    return None if not state else "open" if state.get("closed_at") is None else "closed"
