"""Frames and SQL over the store, each built once and kept until the store changes."""

import re
import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl
from sqlalchemy import Connection

from jobcache.contract import BadInput
from jobcache.query import frames, texts
from jobcache.store import Store
from jobcache.store.ads import LONG_FIELDS

if TYPE_CHECKING:
    import duckdb


class Snapshots:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = threading.RLock()
        self._version: Hashable = None
        self._kept: dict[Hashable, Any] = {}

    def ads(self, fields: Sequence[str] | None = None) -> pl.DataFrame:
        """The same object, until the store changes. Don't alter it in place."""
        names = frames.field_names(fields)
        with self._turn, self._store.read() as db:
            self._catch_up(db)
            return self._once(("texts", names), lambda: self._spelled(db, names))

    def keyed(self) -> pl.DataFrame:
        """The ads in a tenth of the memory: their long fields hold keys, which `lab.texts` spells out."""
        with self._turn, self._store.read() as db:
            self._catch_up(db)
            return self._keyed(db)

    def roles(self) -> pl.DataFrame:
        with self._turn, self._store.read() as db:
            self._catch_up(db)
            return self._roles(db)

    def sql(self, query: str, parameters: object = None) -> pl.DataFrame:
        import duckdb

        with self._turn, self._store.read() as db:
            self._catch_up(db)
            engine = self._once("duckdb", lambda: self._engine(db))
            if re.search(r"(?i)roles|tables", query):  # they take a while, so only if they may be wanted
                self._once("duckdb roles", lambda: engine.register("roles", self._roles(db).to_arrow()))
            try:
                result = engine.sql(query, params=parameters)
                return pl.DataFrame(None if result is None else result.pl())
            except duckdb.Error as error:
                raise BadInput(f"{error}\nThe tables are `ads` and `roles`; try `describe ads`.") from None

    def clear(self) -> None:
        with self._turn:
            if engine := self._kept.get("duckdb"):
                engine.close()
            self._kept = {}

    def _catch_up(self, db: Connection) -> None:
        version = self._store.version(db), datetime.now(UTC).date()  # ads expire at midnight
        if version != self._version:
            self.clear()
            self._version = version

    def _once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = build()
        kept: T = self._kept[key]
        return kept

    def _keyed(self, db: Connection) -> pl.DataFrame:
        return self._once("keys", lambda: frames.read_ads(db))

    def _spelled(self, db: Connection, fields: tuple[str, ...]) -> pl.DataFrame:
        with ThreadPoolExecutor(1) as speller:  # it reads one batch's texts while the next batch is read
            spell = partial(texts.with_texts, self._store)
            return frames.newest_first(speller.map(spell, frames.ad_batches(db, fields)))

    def _roles(self, db: Connection) -> pl.DataFrame:
        return self._once("roles", lambda: frames.read_roles(db, self._keyed(db)))

    def _engine(self, db: Connection) -> duckdb.DuckDBPyConnection:
        """Descriptions are most of a store, so DuckDB asks for them only when a query reaches them."""
        import duckdb

        def text_of(keys: Any) -> Any:
            return texts.spelled_out(self._store, pl.Series("key", keys)).to_arrow()

        engine = duckdb.connect(config={"autoinstall_known_extensions": False})
        engine.execute("set TimeZone = 'UTC'")
        engine.create_function(
            "text_of", text_of, ["VARCHAR"], "VARCHAR", type="arrow", null_handling="special"
        )  # type: ignore[call-overload]
        engine.register("keyed_ads", self._keyed(db).to_arrow())
        spelled = ", ".join(f"text_of({name}) as {name}" for name in LONG_FIELDS)
        engine.execute(f"create view ads as select * replace ({spelled}) from keyed_ads")
        return engine
