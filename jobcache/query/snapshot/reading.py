"""Opening a snapshot of the store at some time, and reading from it."""

import glob
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from sqlalchemy import Connection

from jobcache.contract import BadInput
from jobcache.query import changes, frames, texts
from jobcache.query.folder import cache_folder
from jobcache.query.frames import When
from jobcache.query.snapshot import tables, views
from jobcache.query.snapshot.files import Files, Folder, Part
from jobcache.store import Store, get_setting
from jobcache.store.history import log
from jobcache.store.history.states import read_states

_TRIES = 4
_READ_ERRORS = (duckdb.Error, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException)
_MISTAKES = (
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.ConversionException,
)


class Snapshots:
    """The way to read one store's ads. Every answer is as new as the store was when the call began."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self.store, self._clock = store, clock
        self._folder = Folder.at(cache_folder(store))
        self._lock = threading.RLock()
        self._open: dict[bool, tuple[object, Snapshot]] = {}  # today's, and the last one of the past

    def ads(self, fields: Sequence[str] | None = None, as_of: When | None = None) -> pl.DataFrame:
        """A row for each ad, the newest first."""
        columns = frames.columns_for(fields)
        return self.read(lambda snapshot: snapshot.ads(columns), as_of).clone()

    def batches(
        self, fields: Sequence[str] | None = None, as_of: When | None = None
    ) -> Iterator[pl.DataFrame]:
        """`ads` in bounded memory and in no order, with text ids in the long fields.

        Read them all before the next call on this object.
        """
        columns = frames.columns_for(fields)
        yield from self.read(lambda snapshot: snapshot.batches(columns), as_of)

    def changes(self, condition: pl.Expr, as_of: When | None = None) -> pl.DataFrame:
        """The lines of the change feed that meet a condition, with text ids in place of descriptions."""
        return self.read(lambda snapshot: snapshot.changes().filter(condition).collect(), as_of)

    def roles(self, as_of: When | None = None) -> pl.DataFrame:
        """A row for each role, the one with the newest ad first."""
        return self.read(Snapshot.roles, as_of).clone()

    def sql(self, query: str, parameters: object = None, as_of: When | None = None) -> pl.DataFrame:
        """The result of a user's query on the tables `ads`, `roles` and `changes`."""
        try:
            return self.read(lambda snapshot: snapshot.sql(query, parameters), as_of)
        except duckdb.Error as error:
            hint = "The tables are `ads`, `roles` and `changes`; try `describe ads`."
            raise BadInput(f"{error}\n{hint}") from None

    def read[T](self, reader: Callable[[Snapshot], T], as_of: When | None = None) -> T:
        """Call `reader` on an up-to-date snapshot, and call it again if a file was lost or damaged."""
        moment = None if as_of is None else frames.parse_when(as_of, "as_of", time_of_day.max)
        with self._lock:
            for _ in range(_TRIES):
                try:
                    with self.store.read() as db:
                        snapshot = self._snapshot(db, moment)
                    return reader(snapshot)
                except _MISTAKES:
                    raise
                except _READ_ERRORS:
                    if not [files for files in self._folder if files.drop_damaged()]:
                        raise
                    self.close()
            # Other processes keep replacing the files, so do without them.
            self._folder = Folder.at(None)
            return self.read(reader, as_of)

    def close(self) -> None:
        """Free the memory that is held. A later read opens the files again."""
        with self._lock:
            while self._open:
                self._open.popitem()[1][1].close()

    def _snapshot(self, db: Connection, moment: datetime | None) -> Snapshot:
        now = datetime.fromtimestamp(self._clock(), UTC)
        forgotten = (get_setting(db, "history") or {}).get("kept_from", 0)
        if moment and moment.timestamp() < forgotten:
            start = datetime.fromtimestamp(forgotten, UTC)
            raise BadInput(f"History before {start:%Y-%m-%d %H:%M} UTC was deleted, as `history_days` asks.")
        day = min(moment or now, now).date()  # ads expire at midnight
        if moment and not log.changed_after(db, _seconds(moment)):
            moment = None
        today = tables.current_states(db, self._folder.today)
        past = tables.past_states(db, self._folder.past) if moment else []
        version = moment, day, forgotten, [(part.start, part.end) for part in today + past]
        kept = self._open.get(bool(moment))
        if kept and kept[0] == version:
            return kept[1]
        snapshot = Snapshot(self.store, db, day, today, self._folder.feed)
        if moment:
            snapshot.go_back(db, moment, past)
        snapshot.make_views(db)
        self._open[bool(moment)] = version, snapshot
        if kept:
            kept[1].close()
        return snapshot


class Snapshot:
    """The store at one time. Use it only within `Snapshots.read`."""

    def __init__(self, store: Store, db: Connection, day: date, today: list[Part], feed: Files) -> None:
        self.store, self._feed = store, feed
        self.position, self.cursor = log.head(db), log.last_cursor(db)
        self._day = day
        self._moment: datetime | None = None
        self._kept: dict[Hashable, Any] = {}
        self._engine = duckdb.connect(config={"autoinstall_known_extensions": False})
        self._engine.execute("create schema internal")
        self._attach("base", today[0])
        if today[1:]:
            self._attach("addition", today[1])
        self._view("today", views.TODAY if today[1:] else "from internal.base")

    def go_back(self, db: Connection, moment: datetime, past: list[Part]) -> None:
        """Choose the state that each ad had at this moment."""
        self._moment = moment
        self._set("moment", moment)
        for number, part in enumerate(past):
            self._attach(f"past_{number}", part)
        self._view(
            "versions", " union all ".join(f"from internal.past_{number}" for number in range(len(past)))
        )
        earlier = frames.frame_of_sightings(log.last_seen_at(db, _seconds(moment))).drop("ad_id")
        self._register("earlier_sightings", earlier.schema, lambda: earlier)
        self._engine.execute(f"create table internal.chosen as {views.CHOSEN_VERSIONS}")

    def make_views(self, db: Connection) -> None:
        """Derive each ad's status."""
        read_at = log.latest_reading(db, _seconds(self._moment) if self._moment else None) or 0
        self._set("stale_before", datetime.fromtimestamp(read_at, UTC) - timedelta(days=log.STALE_DAYS))
        self._engine.execute(f"create macro internal.day() as date '{self._day}'")
        self._view("states", views.THEN if self._moment else "from internal.today")
        self._view("keyed_ads", views.WITH_STATUS.format(states="internal.states"))

    def _once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """Something that follows from this snapshot, built at the first call with this key."""
        if key not in self._kept:
            self._kept[key] = build()
        kept: T = self._kept[key]
        return kept

    def columns(self, names: Sequence[str]) -> pl.DataFrame:
        """Some columns of every ad, in no order. Long fields hold text ids."""
        return self._frame(f"select {_listed(names)} from internal.keyed_ads")

    def kept_columns(self, names: Sequence[str]) -> pl.DataFrame:
        """`columns`, kept in memory for the next call."""
        kept: pl.DataFrame | None = self._kept.get("columns")
        missing = [name for name in dict.fromkeys(names) if kept is None or name not in kept.columns]
        if kept is None:
            kept = self.columns([*dict.fromkeys(["key", *missing])])
        elif missing:
            kept = kept.join(self.columns(["key", *missing]), "key")
        self._kept["columns"] = kept
        return kept

    def batches(self, names: Sequence[str], rows: int = frames.BATCH_ROWS) -> Iterator[pl.DataFrame]:
        """`columns` in bounded memory, as at least one frame."""
        query = f"select {_listed(names)} from internal.keyed_ads"
        empty, reader = self._frame(f"{query} limit 0"), self._engine.sql(query).to_arrow_reader(rows)
        parts = (_in_utc(pl.DataFrame(batch)) for batch in reader)
        return chain([next(parts, empty)], parts)

    def look_up(self, ad_ids: Sequence[str]) -> pl.DataFrame:
        """Some ads as they are now, in the order given, with text ids. The store finds them quickest."""
        with self.store.read() as db:
            states = frames.frame_of_states(read_states(db, ad_ids).items())
        self._engine.register("jobcache_looked_up", _Stream(states.schema, lambda: states))
        with_status = views.WITH_STATUS.format(states="jobcache_looked_up")
        return self._frame(f"select {_listed(frames.columns_for(None))} from ({with_status})")

    def ads(self, names: Sequence[str]) -> pl.DataFrame:
        def build() -> pl.DataFrame:
            newest_first = self.columns(names).sort("first_seen", "ad_id", descending=[True, False])
            return texts.with_texts(self.store, newest_first)

        return self._once(("ads", *names), build)

    def roles(self) -> pl.DataFrame:
        ordered = f"{views.ROLES} order by max(keyed_ads.first_seen) desc, role_id"
        return self._once("roles", lambda: self._frame(ordered))

    def sql(self, query: str, parameters: object) -> pl.DataFrame:
        self._once("public tables", self._publish)
        result = self._engine.sql(query, params=parameters)
        return pl.DataFrame(None if result is None else result.pl())

    def changes(self) -> pl.LazyFrame:
        """The change feed up to this snapshot's time, with text ids in place of descriptions."""
        with self.store.read() as db:
            parts, deleted = tables.feed(db, self._feed), changes.last_deleted_cursor(db)
        known = pl.concat(part.scan() for part in parts).filter(
            pl.col("cursor").is_between(deleted, self.cursor, closed="right")
        )
        return known.filter(pl.col("at") <= self._moment) if self._moment else known

    def close(self) -> None:
        self._engine.close()

    def _publish(self) -> None:
        def text_of(text_ids: Any) -> Any:
            return texts.load_texts(self.store, pl.Series("text_id", text_ids)).to_arrow()

        self._engine.execute("set TimeZone = 'UTC'")
        self._engine.create_function(
            "text_of", text_of, ["VARCHAR"], "VARCHAR", type="arrow", null_handling="special"
        )  # type: ignore[call-overload]
        self._register("keyed_changes", changes.no_changes().schema, cache(lambda: self.changes().collect()))
        for name, query in ("ads", views.ADS), ("roles", views.ROLES), ("changes", views.CHANGES):
            self._engine.execute(f"create view {name} as {query}")

    def _frame(self, query: str) -> pl.DataFrame:
        return _in_utc(pl.DataFrame(self._engine.sql(query)))

    def _attach(self, name: str, part: Part) -> None:
        if isinstance(rows := part.rows, Path):
            self._view(name, f"from read_parquet({_literal(rows)}, hive_partitioning = false)")
        else:
            self._register(name, rows.schema, lambda: rows)

    def _register(self, name: str, schema: pl.Schema, frame: Callable[[], pl.DataFrame]) -> None:
        self._engine.register(f"jobcache_{name}", _Stream(schema, frame))
        self._view(name, f"from jobcache_{name}")

    def _view(self, name: str, query: str) -> None:
        self._engine.execute(f"create view internal.{name} as {query}")

    def _set(self, name: str, moment: datetime) -> None:
        self._engine.execute(f"create macro internal.{name}() as timestamptz '{moment.isoformat()}'")


class _Stream:
    """A frame as DuckDB takes it. It is made only when a query reads its rows."""

    def __init__(self, schema: pl.Schema, frame: Callable[[], pl.DataFrame]) -> None:
        self._schema, self._frame = schema, frame

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame().__arrow_c_stream__(requested_schema)


def _seconds(moment: datetime) -> float:
    """Frames cut times off at the microsecond, so a moment includes the rest of its microsecond."""
    return moment.timestamp() + 9e-7


def _in_utc(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.Datetime("us", "*")).dt.convert_time_zone("UTC"))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _literal(path: Path) -> str:
    """A path as SQL text in which no character is a wildcard."""
    return "'{}'".format(glob.escape(str(path)).replace("'", "''"))
