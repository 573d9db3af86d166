"""Backing up a store that is in use, into one SQLite file."""

import os
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from jobcache.contract import BadInput
from jobcache.store.copying import copy_store
from jobcache.store.database import Store, StoreUnavailable, set_setting


def back_up(store: Store, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Write one consistent snapshot of the store to a file that appears whole or not at all.

    Writers go on meanwhile. The file is a store itself, and only its owner can read it.
    """
    if "://" in os.fspath(path):
        raise BadInput("A backup is a local file, such as backup.db. `jobcache admin copy` fills a database.")
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise BadInput(f"{target} is a folder. Name a file, such as {target / 'backup.db'}")
    if target == store.path:
        raise BadInput("A store can't be backed up onto itself.")
    if target.exists() and not overwrite:
        raise BadInput(f"{target} exists. Name a new file, or pass overwrite (--overwrite).")
    if Path(f"{target}-wal").exists():
        raise BadInput(f"{target} is a store that is open, or was not closed. Name another file.")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with Store(draft) as copy:
            if store.path:
                _copy_pages(store.path, draft)
                # Caches are keyed by this id, and must not take a restored backup for the original.
                copy.write(lambda db: set_setting(db, "store_id", secrets.token_hex(8)))
            else:
                copy_store(store, copy)
        draft.replace(target)
    finally:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{draft}{suffix}").unlink(missing_ok=True)
    return target


def _copy_pages(source: Path, target: Path) -> None:
    try:
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
            original.backup(copy)
    except sqlite3.Error as error:
        raise StoreUnavailable(f"{source} could not be backed up: {error}") from None
