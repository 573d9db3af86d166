"""Alembic migrations. Opening a store runs those that it lacks.

To change the schema, change the tables, add `versions/NNNN_what.py`, and leave the older files alone.
CockroachDB's DDL isn't atomic, so each step must be safe to run again.
"""

import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Engine, inspect, text
from sqlalchemy.exc import DBAPIError, OperationalError

from jobcache.contract import BadInput

FOLDER = Path(__file__).parent
VERSION_TABLE = "jobcache_version"
REVISIONS = sorted(file.name[:4] for file in FOLDER.glob("versions/[0-9]*.py"))
_TRIES = 25
_FEW_PAGES = 16
_ALEMBIC = threading.Lock()  # it keeps its state in module globals


def bring_up_to_date(engine: Engine, name: str, create: bool) -> None:
    """Run the migrations that a store lacks. Refuse another program's database, or a newer format."""
    for tries_left in reversed(range(_TRIES)):
        if _is_current(engine, name, create):
            return
        try:
            _upgrade(engine)
            return
        except DBAPIError:
            if not tries_left:
                raise
            time.sleep(0.2)  # another process may be making the same store


def _is_current(engine: Engine, name: str, create: bool) -> bool:
    with engine.connect().execution_options(reading=True) as db:
        tables = inspect(db).get_table_names()
        revision = (
            db.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) if VERSION_TABLE in tables else None
        )
    if VERSION_TABLE not in tables and tables:
        raise BadInput(f"{name} is not a jobcache store: it holds other tables, such as {tables[0]}")
    if not tables and not create:
        raise BadInput(f"{name} holds no jobcache store. `jobcache collect` makes one.")
    if revision and revision not in REVISIONS:
        raise BadInput(f"{name} was written by a newer jobcache (format {revision}). Upgrade to open it.")
    return bool(revision == REVISIONS[-1])


def _hide_from_others(path: str) -> None:
    """The first release let every user read a store, though it holds the fleet's signing key."""
    for file in (Path(path + suffix) for suffix in ("", "-wal", "-shm")):
        with suppress(OSError):  # it may not exist, or be another user's
            file.chmod(file.stat().st_mode & ~0o007)


def _upgrade(engine: Engine) -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    if engine.dialect.name == "sqlite":
        _hide_from_others(str(engine.url.database))
        with engine.connect().execution_options(outside_transaction=True) as db:
            # Only a new file takes this size, which rows of 1 KB fill better.
            db.exec_driver_sql("PRAGMA page_size = 8192")
            db.exec_driver_sql("PRAGMA journal_mode = WAL")  # the file remembers it
    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with _ALEMBIC, engine.connect() as db:
        config.attributes["connection"] = db
        command.upgrade(config, "head")
    if engine.dialect.name == "sqlite":
        _shrink(engine)


def _shrink(engine: Engine) -> None:
    """Give back the space that a migration has freed. Without room on the disk, it is only reused."""
    with engine.connect().execution_options(outside_transaction=True) as db, suppress(OperationalError):
        if db.exec_driver_sql("PRAGMA freelist_count").scalar_one() > _FEW_PAGES:
            db.exec_driver_sql("VACUUM")
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
