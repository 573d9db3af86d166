"""A workspace's SQLite file. Several threads and processes may use it at once."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jobcache.contract import BadInput, JobcacheError

APPLICATION_ID = int.from_bytes(b"jcws")
FORMAT = 1

# Whoever holds a link can read the whole document, so secrets are kept in `private` instead.
_TABLES = (
    "create table updates (seq integer primary key autoincrement, data blob not null)",
    "create table private (key text primary key, value text not null)",
    """create table projections (
        seq integer primary key autoincrement, url text not null unique, data blob not null)""",
    """create table outbox (
        id text primary key, kind text not null, input text not null, input_hash text not null,
        attempts integer not null default 0, due real not null default 0, error text)""",
)


class WorkspaceFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._data_version = 0
        if not path.parent.is_dir():
            raise BadInput(f"The folder {path.parent} doesn't exist.")
        if not path.exists():
            path.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(path, timeout=30, autocommit=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise BadInput(f"{path} can't be opened: {error}.") from None
        try:
            self._prepare()
        except (sqlite3.DatabaseError, BadInput) as error:
            self._db.close()
            raise BadInput(f"{path} can't be opened as a workspace: {error}.") from None

    def _prepare(self) -> None:
        with self.writing():
            if not self.run("select 1 from sqlite_master"):
                for table in _TABLES:
                    self.run(table)
                self.run(f"pragma application_id = {APPLICATION_ID}")
                self.run(f"pragma user_version = {FORMAT}")
            elif self.run("pragma application_id") != [(APPLICATION_ID,)]:
                raise BadInput("it is another kind of database, and a workspace needs a file of its own")
            elif self.run("pragma user_version")[0][0] > FORMAT:
                raise BadInput("a newer jobcache wrote it, so please upgrade")
        self.run("pragma journal_mode = wal")
        self.run("pragma synchronous = full")  # an acknowledged edit outlives a power cut

    def run(self, statement: str, *parameters: Any) -> list[Any]:
        with self.lock:
            try:
                return self._db.execute(statement, parameters).fetchall()
            except (sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
                raise JobcacheError(f"The workspace file {self.path.name} can't be used: {error}") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. An inner one joins the outer."""
        with self.lock:
            if self._db.in_transaction:
                yield
                return
            self.run("begin immediate")
            try:
                yield
                self.run("commit")
            finally:
                if self._db.in_transaction:
                    self.run("rollback")

    def written_elsewhere(self) -> bool:
        """Whether another connection has committed since the last call."""
        before, self._data_version = self._data_version, self.run("pragma data_version")[0][0]
        return before != self._data_version

    def get(self, key: str) -> Any:
        rows = self.run("select value from private where key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: Any) -> None:
        self.run("insert or replace into private values (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        with self.lock:
            self._db.close()
