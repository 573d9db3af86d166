"""Reading and writing many rows in a fixed number of statements, on every database.

For a few rows, building a statement costs SQLAlchemy more than running it costs the database. So the queries
that every lease runs are module constants, and what is derived from them here is cached.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import batched, starmap
from typing import Any

from msgspec.structs import astuple
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Delete,
    Dialect,
    Double,
    Select,
    Table,
    any_,
    bindparam,
    func,
    select,
    text,
)
from sqlalchemy import Row as SqlRow
from sqlalchemy.dialects import postgresql, sqlite

from jobcache.store.costs import meter_of
from jobcache.store.tables import compression
from jobcache.store.tables.base import CompressedJson, Json, Row, RowTable, json_text

type Record = dict[str, Any]  # a JSON document, or a line of a listing for people
type Query = Select[*tuple[Any, ...]]
type AnyRow = SqlRow[*tuple[Any, ...]]

# A connection's `info` holds its `history.Journal` under this key. It hears of each write beforehand.
WATCHER = "journal"

_KEYS_PER_STATEMENT = 5_000
_ROWS_PER_STATEMENT = 2_000
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_KEYS_IN_JSON = select(func.json_each(bindparam("keys", type_=Json())).table_valued("value"))
_ENCODERS: dict[type, Callable[[Any], Any]] = {
    Json: json_text,
    CompressedJson: compression.encode,
    Double: float,
}


def read(db: Connection, query: Query, parameters: Record | None = None) -> Sequence[AnyRow]:
    """Run a query, and count its cost."""
    rows = db.execute(query, parameters).all()
    meter_of(db).read(rows)
    return rows


def rows_in(db: Connection, query: Query, where: ColumnElement[Any], keys: Iterable[Any]) -> list[AnyRow]:
    """The rows of a query in which a column holds one of these keys."""
    parts = list(_parts(keys))
    return _read_parts(db, _filtered(db.dialect.name, query, where), parts) if parts else []


def read_all[R](
    db: Connection, row_type: Callable[..., R], query: Query, parameters: Record | None = None
) -> list[R]:
    """The rows of a query whose columns are the fields of `row_type`, in order."""
    return list(starmap(row_type, read(db, query, parameters)))


def records(rows: Sequence[AnyRow]) -> list[Record]:
    """Rows as dicts, for a listing."""
    names = rows[0]._fields if rows else ()
    return [dict(zip(names, row, strict=True)) for row in rows]


def by_key[R: Row](db: Connection, table: RowTable[R], keys: Iterable[str | None]) -> dict[str, R]:
    """Whole rows of a table with a one-column key. A key that has no row is left out."""
    found = _read_parts(db, _whole_rows(db.dialect.name, table), _parts(keys))
    return {row[0]: table.row_type(*row) for row in found}


def row_of[R: Row](db: Connection, table: RowTable[R], key: str | None) -> R | None:
    """The row with this key, if there is one."""
    return by_key(db, table, [key]).get(key) if key else None


def update_in(db: Connection, where: Any, keys: Iterable[Any], **values: Any) -> None:
    """Give the same values to each row in which a column holds one of these keys."""
    for some in _parts(keys):
        if journal := db.info.get(WATCHER):
            journal.before_change(where, some, values)
        changed = db.execute(
            where.table.update().where(_among(db.dialect.name, where)).values(**values), {"keys": some}
        )
        meter_of(db).touched(where.table, changed.rowcount)


def delete_in(db: Connection, where: Any, keys: Iterable[Any]) -> None:
    """Delete each row in which a column holds one of these keys."""
    for some in _parts(keys):
        if journal := db.info.get(WATCHER):
            journal.before_change(where, some, None)
        deleted = db.execute(_deletion(db.dialect.name, where), {"keys": some})
        meter_of(db).touched(where.table, deleted.rowcount)


def insert_new[R: Row](db: Connection, table: RowTable[R], rows: Iterable[R]) -> None:
    """Insert rows, leaving alone those whose key is taken."""
    _write(db, table, rows, replace=False)


def put[R: Row](db: Connection, table: RowTable[R], rows: Iterable[R]) -> None:
    """Insert rows, or replace them whole. No two rows may share a key."""
    _write(db, table, rows, replace=True)


def dialect_insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def _parts(keys: Iterable[Any]) -> Iterator[list[Any]]:
    """No row has a key that a database can't hold, and asking for one would be an error."""
    possible = [key for key in dict.fromkeys(keys) if key is not None]
    if _UNSTORABLE.search("".join(map(str, possible))):
        possible = [key for key in possible if not _UNSTORABLE.search(key)]
    return map(list, batched(possible, _KEYS_PER_STATEMENT, strict=False))


def _among(dialect: str, where: ColumnElement[Any]) -> ColumnElement[bool]:
    """The keys travel as one array, so that the statement is the same however many they are."""
    if dialect == "sqlite":
        return where.in_(_KEYS_IN_JSON)
    return where == any_(bindparam("keys", type_=postgresql.ARRAY(where.type)))


@lru_cache(maxsize=256)
def _filtered(dialect: str, query: Query, where: ColumnElement[Any]) -> Query:
    return query.where(_among(dialect, where))


@cache
def _deletion(dialect: str, where: Column[Any]) -> Delete:
    return where.table.delete().where(_among(dialect, where))


@cache
def _whole_rows(dialect: str, table: Table) -> Query:
    (key,) = table.primary_key
    return select(table).where(_among(dialect, key))


def _read_parts(db: Connection, query: Query, parts: Iterable[list[Any]]) -> list[AnyRow]:
    return [row for keys in parts for row in read(db, query, {"keys": keys})]


def _write(db: Connection, table: Table, rows: Iterable[Row], replace: bool) -> None:
    server: Callable[..., Dialect] = type(db.dialect)
    for some in batched(rows, _ROWS_PER_STATEMENT, strict=False):
        if journal := db.info.get(WATCHER):
            journal.before_write(table, some, replace)
        columns = list(map(list, zip(*map(astuple, some), strict=True)))
        for index, encode in _encoders(table):
            columns[index] = [None if value is None else encode(value) for value in columns[index]]
        values = list(zip(*columns, strict=True))
        meter_of(db).wrote(table, values, replace)
        if db.dialect.name == "sqlite":
            db.exec_driver_sql(_sqlite_insert(table, replace), values)
        else:
            db.exec_driver_sql(array_insert(table, replace, server), tuple(columns))


@cache
def _encoders(table: Table) -> list[tuple[int, Callable[[Any], Any]]]:
    """How to encode some columns, by their places. An array can't mix whole numbers with others."""
    kinds = [_ENCODERS.get(type(each.type)) for each in table.c]
    return [(index, encode) for index, encode in enumerate(kinds) if encode]


def _on_conflict(insert: sqlite.Insert | postgresql.Insert, table: Table, replace: bool) -> Any:
    rest = {each.key: insert.excluded[each.key] for each in table.c if not each.primary_key}
    if replace and rest:
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=rest)
    return insert.on_conflict_do_nothing()


@cache
def _sqlite_insert(table: Table, replace: bool) -> str:
    return str(_on_conflict(sqlite.insert(table), table, replace).compile(dialect=sqlite.dialect()))


@cache
def array_insert(table: Table, replace: bool, server: Callable[..., Dialect]) -> str:
    """One statement for all rows. Each column travels as one array, in psycopg's binary format."""
    dialect = server(paramstyle="named")  # so that the placeholders below are left as they are
    arrays = ", ".join(f"CAST(%b AS {each.type.compile(dialect)}[])" for each in table.c)
    unnested = select(text("*")).select_from(text(f"unnest({arrays})"))
    insert = postgresql.insert(table).from_select(table.c.keys(), unnested)
    return str(_on_conflict(insert, table, replace).compile(dialect=dialect))
