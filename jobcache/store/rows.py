"""Reading and writing many rows in a fixed number of statements, on every database."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import batched
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Dialect,
    Double,
    Row,
    Select,
    Table,
    any_,
    bindparam,
    select,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite

from jobcache.store.costs import meter_of
from jobcache.store.tables.base import Json, json_text

type Record = dict[str, Any]
type Query = Select[*tuple[Any, ...]]
type AnyRow = Row[*tuple[Any, ...]]

_KEYS_PER_STATEMENT = 5_000
_ROWS_PER_STATEMENT = 2_000
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_ENCODERS: dict[type, Callable[[Any], Any]] = {Json: json_text, Double: float}


def read(db: Connection, query: Query, parameters: Record | None = None) -> Sequence[AnyRow]:
    rows = db.execute(query, parameters).all()
    meter_of(db).read(rows)
    return rows


def rows_in(db: Connection, query: Query, where: ColumnElement[Any], keys: Iterable[Any]) -> list[AnyRow]:
    """The rows of a query in which a column holds one of these keys."""
    parts = list(_parts(keys))
    return _read_parts(db, _matching(db.dialect.name, query, where), parts) if parts else []


def records(rows: Sequence[AnyRow]) -> list[Record]:
    names = rows[0]._fields if rows else ()
    return [dict(zip(names, row, strict=True)) for row in rows]


def by_key(db: Connection, table: Table, keys: Iterable[str]) -> dict[str, Record]:
    """Whole rows of a table with a one-column key."""
    name, query = _whole_rows(db.dialect.name, table)
    return {record[name]: record for record in records(_read_parts(db, query, _parts(keys)))}


def row_of(db: Connection, table: Table, key: str | None) -> Record | None:
    return by_key(db, table, [key]).get(key) if key else None


def update_in(db: Connection, where: Any, keys: Iterable[Any], **values: Any) -> None:
    """Give the same values to each row in which a column holds one of these keys."""
    for some in _parts(keys):
        changed = db.execute(where.table.update().where(where.in_(some)).values(**values))
        meter_of(db).touched(where.table, changed.rowcount)


def delete_in(db: Connection, where: Any, keys: Iterable[Any]) -> None:
    for some in _parts(keys):
        deleted = db.execute(where.table.delete().where(where.in_(some)))
        meter_of(db).touched(where.table, deleted.rowcount)


def insert_new(db: Connection, table: Table, rows: Collection[Mapping[str, Any]]) -> None:
    """Insert rows, leaving alone those whose key is taken. A column left out is null."""
    _write(db, table, rows, replace=False)


def put(db: Connection, table: Table, rows: Collection[Mapping[str, Any]]) -> None:
    """Insert rows, or replace them whole. A column left out is null. No two rows may share a key."""
    _write(db, table, rows, replace=True)


def dialect_insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def _parts(keys: Iterable[Any]) -> Iterator[list[Any]]:
    """No row has a key that a database can't hold, and asking for one would be an error."""
    possible = (key for key in dict.fromkeys(keys) if not _UNSTORABLE.search(str(key)))
    return map(list, batched(possible, _KEYS_PER_STATEMENT, strict=False))


def _matching(dialect: str, query: Query, where: ColumnElement[Any]) -> Query:
    """A server gets the keys as one array, so that the statement is the same however many they are."""
    if dialect == "sqlite":
        return query.where(where.in_(bindparam("keys", expanding=True)))
    return query.where(where == any_(bindparam("keys", type_=postgresql.ARRAY(where.type))))


@cache
def _whole_rows(dialect: str, table: Table) -> tuple[str, Query]:
    (key,) = table.primary_key
    return key.name, _matching(dialect, select(table), key)


def _read_parts(db: Connection, query: Query, parts: Iterable[list[Any]]) -> list[AnyRow]:
    return [row for keys in parts for row in read(db, query, {"keys": keys})]


def _write(db: Connection, table: Table, rows: Collection[Mapping[str, Any]], replace: bool) -> None:
    names, encoders = _layout(table)
    server: Callable[..., Dialect] = type(db.dialect)
    for some in batched(rows, _ROWS_PER_STATEMENT, strict=False):
        columns = [[row.get(name) for row in some] for name in names]
        for index, encode in encoders:
            columns[index] = [None if value is None else encode(value) for value in columns[index]]
        values = list(zip(*columns, strict=True))
        meter_of(db).wrote(table, values, replace)
        if db.dialect.name == "sqlite":
            db.exec_driver_sql(_sqlite_insert(table, replace), values)
        else:
            db.exec_driver_sql(array_insert(table, replace, server), tuple(columns))


@cache
def _layout(table: Table) -> tuple[list[str], list[tuple[int, Callable[[Any], Any]]]]:
    """The columns' names, and how to encode some. An array can't mix whole numbers with others."""
    kinds = [_ENCODERS.get(type(each.type)) for each in table.c]
    return table.c.keys(), [(index, encode) for index, encode in enumerate(kinds) if encode]


def _on_conflict(insert: sqlite.Insert | postgresql.Insert, table: Table, replace: bool) -> Any:
    rest = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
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
