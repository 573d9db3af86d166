"""Copying a store, whole, into an empty one: from SQLite to PostgreSQL, or the other way."""

from itertools import starmap
from typing import Any, cast

from sqlalchemy import Connection, delete, func, select

from jobcache.contract import BadInput, JobcacheError
from jobcache.store.database import Store
from jobcache.store.history.log import resume_numbering
from jobcache.store.rows import WATCHER, insert_new
from jobcache.store.tables import metadata, settings, usage
from jobcache.store.tables.base import RowTable

_ROWS_AT_ONCE = 1_000


def copy_store(source: Store, target: Store) -> dict[str, int]:
    """Copy one snapshot in one transaction, so a failed copy leaves nothing. Returns each table's rows."""

    def copy(db: Connection) -> dict[str, int]:
        if held := [
            name for name, count in _counts(db).items() if count and name not in ("settings", "usage")
        ]:
            raise BadInput(f"{target.name} is not empty: it has {held[0]}. Copy into a new database.")
        del db.info[WATCHER]  # the log is copied too, so the copying must add nothing to it
        db.execute(delete(usage))
        db.execute(delete(settings).where(settings.c.name != "store_id"))
        with source.read() as snapshot:
            for table in cast("list[RowTable[Any]]", metadata.sorted_tables):
                result = snapshot.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
                for rows in result.partitions():
                    insert_new(db, table, starmap(table.row_type, rows))
            counts = _counts(snapshot)
        resume_numbering(db)
        if counts != _counts(db):
            raise JobcacheError("The copy has other row counts than the original, and was discarded.")
        return counts

    if source.url == target.url:
        raise BadInput("A store can't be copied into itself.")
    return target.write(copy)


def _counts(db: Connection) -> dict[str, int]:
    return {
        table.name: db.scalar(select(func.count()).select_from(table)) or 0
        for table in metadata.sorted_tables
    }
