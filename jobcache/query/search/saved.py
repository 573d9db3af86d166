"""Saved searches, which remember the roles that they have reported."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import polars as pl
from sqlalchemy import Connection, func, select

from jobcache.contract import BadInput
from jobcache.query.frames import moment
from jobcache.query.search.filters import tests_of
from jobcache.query.search.index import SearchIndex
from jobcache.query.search.words import parse_query
from jobcache.query.snapshot import Snapshot
from jobcache.query.texts import with_texts
from jobcache.store.history import log
from jobcache.store.locks import one_at_a_time
from jobcache.store.rows import delete_in, insert_new, put, read, read_all, row_of, update_in
from jobcache.store.tables import AlertRow, SavedSearchRow, ad_aliases, alerts, saved_searches, tasks

EARLIER_ROLES = 200  # An Atom file keeps so many roles for each search, as its reader may look seldom.

_NAME = re.compile(r"\S([^\x00-\x1f\x7f-\x9f]{0,98}\S)?")
# An ad that has moved is remembered under its new id.
_AD_ID = func.coalesce(tasks.c.ad_id, alerts.c.ad_id)
_REMEMBERED = alerts.outerjoin(ad_aliases, ad_aliases.c.alias == alerts.c.ad_id).outerjoin(
    tasks, tasks.c.task_id == ad_aliases.c.task_id
)
_LISTED = {
    "name": pl.String,
    "query": pl.String,
    "filters": pl.String,
    "saved_at": pl.Float64,
    "checked_at": pl.Float64,
}


@dataclass(frozen=True)
class Alert:
    """What one saved search has to report. Both frames have the columns of `ads`, for each role's best ad."""

    name: str
    roles: pl.DataFrame  # the new ones, the best first
    earlier: pl.DataFrame  # the last that it reported before, with the time as `reported_at`
    cursor: int
    dealt_with: list[str]  # every ad of the new roles, and of those that were passed over


class SavedSearches:
    """Searches that the store keeps by name. Each reports a role once, whichever of its ads matches.

    A saved search needs all of its words, and uses no embeddings. A role that matches only because of a
    correction, such as a parser's fix, is passed over.
    """

    def __init__(self, index: SearchIndex, clock: Callable[[], float] = time.time) -> None:
        self._index, self._store, self._clock = index, index.store, clock

    def save(self, name: str, query: str = "", *, from_now: bool = False, **filters: Any) -> None:
        """Keep a search with the words and filters that `search` takes, or change the one of this name.

        Its first alert has every role that matches, unless `from_now` leaves out those that do already.
        """
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise BadInput(f"A search's name is one line of 1 to 100 characters, not {name!r:.80}.")
        parse_query(query)
        try:
            filters = msgspec.json.decode(msgspec.json.encode(filters))
        except TypeError as error:
            raise BadInput(f"A saved filter takes text, numbers, dates or lists of them. {error}") from None
        tests_of(filters)
        row = SavedSearchRow(name, query.replace("\0", " "), filters, self._clock())
        self._store.write(lambda db: put(db, saved_searches, [row]), revises=False)
        if from_now:
            self._store.write(partial(self._mark, [self._alert(row)], reported=False), revises=False)

    def remove(self, name: str) -> None:
        """Forget a search, and which roles it has reported."""
        self._rows([name])

        def forget(db: Connection) -> None:
            delete_in(db, alerts.c.name, [name])
            delete_in(db, saved_searches.c.name, [name])

        self._store.write(forget, revises=False)

    def to_frame(self) -> pl.DataFrame:
        """A row for each saved search, with its filters as JSON."""
        rows = [
            (row.name, row.query, msgspec.json.encode(row.filters).decode(), row.saved_at, row.checked_at)
            for row in self._rows(())
        ]
        return pl.DataFrame(rows, _LISTED, orient="row").with_columns(
            moment("saved_at"), moment("checked_at")
        )

    def matches(self, name: str, **filters: Any) -> pl.DataFrame:
        """The `ad_id`, `role_id` and `score` of every ad that matches now. `filters` replace its own."""
        (row,) = self._rows([name])
        return self._index.read_matches(row.query, row.filters | filters, lambda _, found: found)

    def new(self, name: str) -> pl.DataFrame:
        """The roles that a search has not reported yet. This marks nothing as seen."""
        return with_texts(self._store, self._alert(self._rows([name])[0]).roles)

    @contextmanager
    def alerts(self, *names: str, mark: bool = True) -> Iterator[list[Alert]]:
        """The alert of each named search, or of all. The roles count as seen only if the block ends well.

        With `mark=False` they never do. Otherwise a store has one such block at a time, so that two runs
        can't both report a role: the second waits for up to a minute.
        """
        with one_at_a_time(self._store, "alerts") if mark else nullcontext():
            found = [self._alert(row) for row in self._rows(names)]
            yield [replace(alert, roles=with_texts(self._store, alert.roles)) for alert in found]
            if mark:
                self._store.write(partial(self._mark, found, reported=True), revises=False)

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def _rows(self, names: Sequence[str]) -> list[SavedSearchRow]:
        with self._store.read() as db:
            saved = read_all(db, SavedSearchRow, select(saved_searches).order_by(saved_searches.c.name))
        by_name = {row.name: row for row in saved}
        for name in names:
            if name not in by_name:
                known = f"They are: {', '.join(by_name)}." if by_name else "None has been saved."
                raise BadInput(f"There is no saved search {name!r:.80}. {known}")
        return [by_name[name] for name in dict.fromkeys(names)] or saved

    def _alert(self, search: SavedSearchRow) -> Alert:
        def build(snapshot: Snapshot, matches: pl.DataFrame) -> Alert:
            with self._store.read() as db:
                mine = select(_AD_ID, alerts.c.reported_at).select_from(_REMEMBERED)
                remembered = read(db, mine.where(alerts.c.name == search.name))
                corrected = _only_corrected(db, search.cursor)
            seen = pl.DataFrame(
                list(map(tuple, remembered)), {"ad_id": pl.String, "reported_at": pl.Float64}, orient="row"
            )
            members = snapshot.kept_columns(["ad_id", "role_id"]).select("ad_id", "role_id")
            unseen = matches.join(
                members.join(seen, "ad_id", "semi"), "role_id", "anti", maintain_order="left"
            )
            news = unseen.filter(~pl.col("ad_id").is_in(corrected)).unique(
                "role_id", keep="first", maintain_order=True
            )
            last = (
                seen.drop_nulls()
                .unique("ad_id")
                .top_k(EARLIER_ROLES, by="reported_at")
                .with_columns(moment("reported_at"))
            )
            return Alert(
                search.name,
                snapshot.look_up(news["ad_id"].to_list()),
                snapshot.look_up(last["ad_id"].to_list()).join(last, "ad_id"),
                snapshot.cursor,
                members.join(unseen, "role_id", "semi")["ad_id"].to_list(),
            )

        return self._index.read_matches(search.query, search.filters, build)

    def _mark(self, found: list[Alert], db: Connection, *, reported: bool) -> None:
        now = self._clock()
        for alert in found:
            if row_of(db, saved_searches, alert.name):  # it may have been removed meanwhile
                shown = set(alert.roles["ad_id"]) if reported else set()
                rows = (
                    AlertRow(alert.name, ad_id, now if ad_id in shown else None) for ad_id in alert.dealt_with
                )
                insert_new(db, alerts, rows)
                update_in(db, saved_searches.c.name, [alert.name], checked_at=now, cursor=alert.cursor)


def _only_corrected(db: Connection, cursor: int | None) -> list[str]:
    """The ads that have had corrections since a cursor, and no other change."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for _, entry, change in () if cursor is None else log.changes_after(db, cursor):
        kinds[entry.ad_id].add(change.kind)
    return [ad_id for ad_id, seen in kinds.items() if seen == {"corrected"}]
