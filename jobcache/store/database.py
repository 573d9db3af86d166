"""The store: opening it, and its transactions."""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Executable, bindparam, func, select
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError

from jobcache.contract import BadInput, JobcacheError
from jobcache.store import migrations
from jobcache.store.costs import meter_of
from jobcache.store.engines import Target, engine_for, url_of
from jobcache.store.history.journal import journaled
from jobcache.store.rows import dialect_insert, put, read
from jobcache.store.tables import SettingRow, settings, usage

MAX_TRIES = 12
_SHARDS = 16
_SETTING = select(settings.c.value).where(settings.c.name == bindparam("name"))
# A serialization failure, a commit that may or may not have happened, and a deadlock.
_TRY_AGAIN = ("40001", "40003", "40P01")
_CROWDED_SECONDS = 10.0
# Every write ends in `usage`. The time-out frees the others from a process that has hung.
_AMONG_OTHERS = "SET LOCAL idle_in_transaction_session_timeout = '2min'; LOCK usage IN ROW EXCLUSIVE MODE"
_ALONE = _AMONG_OTHERS.replace("ROW ", "")


class StoreUnavailable(JobcacheError):
    """The database can't be reached, or is too busy. Nothing was lost; try again later."""


class Store:
    """The shared database: a SQLite file, PostgreSQL or CockroachDB."""

    # On an import's copy of a store: for some ads, the earlier time from which a change counts in the log.
    backdates: Mapping[str, float] = {}

    def __init__(self, target: Target, *, create: bool = True) -> None:
        self.url = url_of(target)
        self.path = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        if self.path and not self.path.is_file():
            if self.path.is_dir():
                raise BadInput(f"{self.path} is a folder. A store is a file, such as {self.path / 'jobs.db'}")
            if not create:
                raise BadInput(f"There is no store at {self.path}. `jobcache collect` makes one.")
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                # The store will hold secrets. SQLite gives its -wal and -shm files the same permissions.
                self.path.touch(mode=0o600)
            except OSError as error:
                raise BadInput(f"The store {self.path} can't be made: {error.strerror}") from None
        self.engine = engine_for(self.url)
        # Transactions of one process take turns: under SERIALIZABLE, racing would only make them retry.
        self._turn = threading.RLock()
        self._crowded_until = 0.0
        self._shard = str(random.randrange(_SHARDS))
        self._open(create)

    def _open(self, create: bool) -> None:
        file = self._file_now()
        try:
            migrations.bring_up_to_date(self.engine, self.name, create)
        except DBAPIError as error:
            self.close()
            raise self._unavailable(error) from None
        except BadInput:
            self.close()
            raise
        self._file = file

    @property
    def name(self) -> str:
        """The path or the URL, with no password or options."""
        return str(self.path or self.url.set(drivername=self.url.get_backend_name(), query={}))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot. It blocks no writer, and no writer blocks it."""
        self._follow_file()
        snapshot: dict[str, Any] = {"reading": True}
        if self.engine.dialect.name == "postgresql":
            snapshot |= {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
        try:
            with self.engine.connect().execution_options(**snapshot) as db, db.begin():
                yield db
        except DBAPIError as error:
            if _is_outage(error):
                raise self._unavailable(error) from error
            raise

    def write[T](self, change: Callable[[Connection], T], *, revises: bool = True) -> T:
        """Run `change` in one transaction. It may run again, so it must have no outside effect.

        `revises=False` says that it changes nothing that a frame shows.
        """
        self._follow_file()
        tries = 0
        while True:
            try:
                with self._turn, self.engine.begin() as db:
                    meter_of(db).units = 0
                    self._take_turn(db)
                    with journaled(db, self.backdates):
                        result = change(db)
                    self._account(db, revises)
                return result
            except DBAPIError as error:
                tries += 1
                if getattr(error.orig, "sqlstate", None) in _TRY_AGAIN and tries < MAX_TRIES:
                    self._crowded_until = time.monotonic() + _CROWDED_SECONDS
                    time.sleep(random.uniform(0, min(1, 0.01 * 2**tries)))
                elif _is_outage(error):
                    raise self._unavailable(error) from error
                else:
                    raise

    def version(self, db: Connection | None = None) -> str:
        """Changes whenever the frames may have, and differs between stores. Key caches by it."""
        if db is None:
            with self.read() as db:
                return self.version(db)
        return f"{get_setting(db, 'store_id')}-{db.scalar(select(func.sum(usage.c.revisions))) or 0}"

    def checkpoint(self) -> None:
        """Move SQLite's write-ahead log into the store's file, so that a copy of that file alone is whole.

        If another process holds an older snapshot for over five seconds, the rest stays in the log.
        """
        if self.path:
            with closing(sqlite3.connect(self.path, timeout=5)) as db, suppress(sqlite3.OperationalError):
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({self.name!r})"

    def _follow_file(self) -> None:
        """Connect again if another file now has the store's name, as open connections keep the old one."""
        if self._file_now() != self._file:
            self.engine.dispose()
            self._open(create=False)

    def _file_now(self) -> int | None:
        try:
            return self.path.stat().st_ino if self.path else None
        except OSError:
            raise StoreUnavailable(f"The store {self.name} is gone.") from None

    def _take_turn(self, db: Connection) -> None:
        """After a conflict, wait for other processes' transactions to end, so that this one can't lose again.

        PostgreSQL reports conflicts between any two large batches, though they share no row.
        """
        if db.dialect.name == "postgresql":
            db.exec_driver_sql(_ALONE if time.monotonic() < self._crowded_until else _AMONG_OTHERS)

    def _account(self, db: Connection, revises: bool) -> None:
        spent = {"revisions": int(revises), "request_units": meter_of(db).units + 2}
        today = datetime.now(UTC).date().isoformat()
        db.execute(_add_usage(db.dialect.name), {"shard": self._shard, "day": today, **spent})

    def _unavailable(self, error: DBAPIError) -> StoreUnavailable:
        cause = str(error.orig).strip().partition("\n")[0]
        return StoreUnavailable(f"The store {self.name} can't be used: {cause}")


def get_setting(db: Connection, name: str) -> Any:
    """A stored JSON value, or None."""
    rows = read(db, _SETTING, {"name": name})
    return rows[0].value if rows else None


def set_setting(db: Connection, name: str, value: Any) -> None:
    put(db, settings, [SettingRow(name, value)])


def _is_outage(error: DBAPIError) -> bool:
    """Whether the fault is the database's, not the statement's. A damaged file gives a bare DatabaseError."""
    return isinstance(error, OperationalError) or type(error) is DatabaseError or error.connection_invalidated


@cache
def _add_usage(dialect: str) -> Executable:
    insert = dialect_insert(dialect, usage)
    totals = {name: usage.c[name] + insert.excluded[name] for name in ("revisions", "request_units")}
    return insert.on_conflict_do_update(index_elements=list(usage.primary_key), set_=totals)
