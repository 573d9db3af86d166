"""Taking turns among all the processes that use a store, for work that is more than one transaction.

A lock is a transaction that is held open and never committed, so it ends with a process that is killed.
It blocks no reader or writer of the store.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy.exc import OperationalError

from jobcache.store.database import Store, StoreUnavailable
from jobcache.store.tables import settings

WAIT_SECONDS = 60


@contextmanager
def one_at_a_time(store: Store, work: str) -> Iterator[None]:
    """Wait until nobody else is doing the work of this name, and keep others from it within the block."""
    with ExitStack() as held:
        try:
            if store.path:
                _lock_file(held, store.path, work)
            else:
                _lock_row(held, store, work)
        except (sqlite3.OperationalError, OperationalError, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreUnavailable(
                f"Can't take the lock for {work} on {store.name}: {cause}. Is another run still at work?"
            ) from None
        yield


def _lock_file(held: ExitStack, store_file: Path, work: str) -> None:
    """SQLite can only lock a whole file, so an empty one lies beside the store."""
    path = store_file.with_name(f"{store_file.name}-{work}-lock")
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        shutil.copymode(store_file, path)
    held.enter_context(closing(sqlite3.connect(path, timeout=WAIT_SECONDS))).execute("BEGIN IMMEDIATE")


def _lock_row(held: ExitStack, store: Store, work: str) -> None:
    """A server makes a second insert of one key wait until the first is committed or rolled back."""
    db = held.enter_context(store.engine.connect())
    db.exec_driver_sql(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
    db.execute(settings.insert().values(name=f"lock of {work}", value=True))
