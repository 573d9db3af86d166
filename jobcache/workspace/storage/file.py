"""A workspace's SQLite file. Several threads and processes may use it at once.

docs/reference/workspace-format.md describes what it holds. Every later release must read that whole, so a
change that this release would misread needs a higher FORMAT, and a migration.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jobcache.contract import VERSION, BadInput, JobcacheError

APPLICATION_ID = int.from_bytes(b"jcws")
FORMAT = 2
BUSY_SECONDS = 30
CHECKPOINT_SECONDS = 0.5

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
# Format 2 only adds keys to the document. But an ad that format 1 queued for sharing may have personal
# parameters in its link, so that link is read again.
_FROM_FORMAT_1 = """update or replace outbox
    set id = 'track' || substr(id, length(kind) + 1), kind = 'track', input = 'null', attempts = 1
    where kind = 'ensure'"""


class WorkspaceFile:
    """One connection to the file, which is made if it is absent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._data_version = 0
        self._checkpoint_due: threading.Timer | None = None
        if not path.parent.is_dir():
            raise BadInput(f"The folder {path.parent} doesn't exist.")
        try:
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, autocommit=True, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"{path} can't be opened: {error}.") from None
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        with self.writing():
            if not self.run("select 1 from sqlite_master"):
                for table in _TABLES:
                    self.run(table)
                self.run(f"pragma application_id = {APPLICATION_ID}")
            elif self.run("pragma application_id") != [(APPLICATION_ID,)]:
                raise BadInput(
                    f"{self.path} is another kind of database. A workspace needs a file of its own."
                )
            self._check_format()
            if self.run("pragma user_version") != [(FORMAT,)]:
                self.run(_FROM_FORMAT_1)
                self.run(f"pragma user_version = {FORMAT}")
        self.run("pragma journal_mode = wal")
        self.run("pragma synchronous = full")  # an acknowledged edit outlives a power cut

    def _check_format(self) -> None:
        if (found := self.run("pragma user_version")[0][0]) > FORMAT:
            raise BadInput(
                f"A newer jobcache wrote {self.path.name}: it has format {found}, and jobcache {VERSION} "
                f"reads up to format {FORMAT}. Upgrade jobcache to open it. The file is unchanged."
            )

    def run(self, statement: str, *parameters: Any) -> list[Any]:
        """Run one SQL statement, and return its rows."""
        with self.lock:
            try:
                return self._db.execute(statement, parameters).fetchall()
            except (sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
                raise JobcacheError(f"The workspace file {self.path.name} can't be used: {error}") from error
            except sqlite3.DatabaseError as error:
                raise BadInput(f"{self.path.name} can't be opened as a workspace: {error}.") from None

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
                self._checkpoint_soon()
            finally:
                if self._db.in_transaction:
                    self.run("rollback")

    def _checkpoint_soon(self, *, again: bool = False) -> None:
        """People back up a workspace by copying its one file, so no edit may stay in the WAL for long."""
        if not self._checkpoint_due:
            self._checkpoint_due = threading.Timer(CHECKPOINT_SECONDS, self._checkpoint)
            self._checkpoint_due.daemon = again  # a script that never closes us waits for one try
            self._checkpoint_due.start()

    def _checkpoint(self) -> None:
        with self.lock, suppress(JobcacheError):  # it may have been closed meanwhile
            self._checkpoint_due = None
            self.run("pragma busy_timeout = 0")
            try:
                [(busy, _, _)] = self.run("pragma wal_checkpoint(truncate)")
            finally:
                self.run(f"pragma busy_timeout = {1000 * BUSY_SECONDS}")
            if busy:
                self._checkpoint_soon(again=True)

    def written_elsewhere(self) -> bool:
        """Whether another connection has committed since the last call."""
        if (version := self.run("pragma data_version")[0][0]) == self._data_version:
            return False
        self._check_format()  # a newer release may have migrated it since we opened it
        self._data_version = version
        return True

    def get(self, key: str) -> Any:
        """A value from the table `private`, or None."""
        rows = self.run("select value from private where key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: Any) -> None:
        """Write a value to the table `private`."""
        self.run("insert or replace into private values (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        with self.lock:
            if self._checkpoint_due:
                self._checkpoint_due.cancel()
            self._db.close()
