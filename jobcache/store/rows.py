"""Reading and writing many rows in a fixed number of statements, on every database."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import batched
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    LargeBinary,
    Row,
    Select,
    Table,
    Text,
    bindparam,
    column,
    func,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite

from jobcache.store.costs import meter_of
from jobcache.store.tables.base import Json, json_text

type Record = dict[str, Any]

_KEYS_PER_STATEMENT = 5_000
_ROWS_PER_STATEMENT = 2_000


def read(
    db: Connection, query: Select[*tuple[Any, ...]], parameters: Record | None = None
) -> Sequence[Row[*tuple[Any, ...]]]:
    rows = db.execute(query, parameters).all()
    meter_of(db).read(rows)
    return rows


def rows_in(
    db: Connection, query: Select[*tuple[Any, ...]], where: ColumnElement[Any], keys: Iterable[Any]
) -> list[Row[*tuple[Any, ...]]]:
    """The rows of a query in which a column holds one of these keys."""
    if not (parts := list(_parts(keys))):
        return []
    matching = query.where(where.in_(bindparam("keys", expanding=True)))
    return [row for some in parts for row in read(db, matching, {"keys": some})]


def records(rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Record]:
    names = rows[0]._fields if rows else ()
    return [dict(zip(names, row, strict=True)) for row in rows]


def by_key(db: Connection, table: Table, keys: Iterable[str]) -> dict[str, Record]:
    """Whole rows of a table with a one-column key."""
    (key,) = table.primary_key
    name = key.name
    return {record[name]: record for record in records(rows_in(db, select(table), key, keys))}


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


def _parts(keys: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    return batched(dict.fromkeys(keys), _KEYS_PER_STATEMENT, strict=False)


def _write(db: Connection, table: Table, rows: Collection[Mapping[str, Any]], replace: bool) -> None:
    names, documents = _layout(table)
    for some in batched(rows, _ROWS_PER_STATEMENT, strict=False):
        values = [[*map(row.get, names)] for row in some]
        for row in values:
            for index in documents:
                row[index] = json_text(row[index])
        meter_of(db).wrote(table, values, replace)
        if db.dialect.name == "sqlite":
            db.exec_driver_sql(_sqlite_insert(table, replace), [*map(tuple, values)])
        else:
            packed = json_text([dict(zip(names, row, strict=True)) for row in values])
            db.execute(packed_insert(table, replace), {"rows": packed})


@cache
def _layout(table: Table) -> tuple[list[str], list[int]]:
    return table.c.keys(), [index for index, each in enumerate(table.c) if isinstance(each.type, Json)]


def _on_conflict(insert: sqlite.Insert | postgresql.Insert, table: Table, replace: bool) -> Any:
    rest = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
    if replace and rest:
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=rest)
    return insert.on_conflict_do_nothing()


@cache
def _sqlite_insert(table: Table, replace: bool) -> str:
    return str(_on_conflict(sqlite.insert(table), table, replace).compile(dialect=sqlite.dialect()))


@cache
def packed_insert(table: Table, replace: bool) -> Executable:
    """One statement for all rows, which travel as one JSON parameter, with bytes in base64."""
    binary = {each.name for each in table.c if isinstance(each.type, LargeBinary)}
    columns = [column(each.name, Text if each.name in binary else each.type) for each in table.c]
    packed = func.json_to_recordset(bindparam("rows", type_=Text).cast(postgresql.JSON))
    unpacked = packed.table_valued(*columns).render_derived(with_types=True)
    values = select(*(func.decode(each, "base64") if each.name in binary else each for each in unpacked.c))
    statement: Executable = _on_conflict(
        postgresql.insert(table).from_select(table.c.keys(), values), table, replace
    )
    return statement
