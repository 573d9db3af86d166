"""How a row type becomes a table.

Each table is declared once, as a `Row` subclass whose annotations give the columns' types. Times are
seconds since 1970 by the broker's clock, and keys are hashes or random.
"""

from collections.abc import Callable
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from jobcache.store.tables import compression

metadata = MetaData(
    naming_convention={"pk": "%(table_name)s_pkey", "ix": "%(table_name)s_by_%(column_0_name)s"}
)


class Row(msgspec.Struct, gc=False):
    """One row of a table. No row refers to another, so the garbage collector need not track them."""


class RowTable[R: Row](Table):
    """A SQLAlchemy table that knows the type of its rows."""

    inherit_cache = True
    row_type: type[R]


def json_text(value: Any) -> str | None:
    """A value as JSON text. None stays None, so that it is stored as SQL's null."""
    return None if value is None else msgspec.json.encode(value).decode()


class Json(TypeDecorator[Any]):
    """A document of the given type, kept as text so that every database keeps its numbers and key order."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return json_text(value)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[str | None], Any]:
        decode = msgspec.json.Decoder(self.shape).decode
        return lambda text: None if text is None else decode(text)


class CompressedJson(TypeDecorator[Any]):
    """The column of a `Compressed` field."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else compression.encode(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else compression.decode(value)


Compressed = Annotated[Any, "a JSON document that is stored compressed"]
_SQL_TYPES: dict[Any, Any] = {
    str: Text, float: Double, int: BigInteger, bool: Boolean, bytes: LargeBinary, Compressed: CompressedJson,
}  # fmt: skip


def table[R: Row](name: str, row_type: type[R], *indexes: Index, key_columns: int = 1) -> RowTable[R]:
    """Declare the table that holds these rows. Their first `key_columns` fields are its primary key.

    A field that may be None is a nullable column. One that is no `str`, `float`, `int`, `bool` or `bytes`
    is stored as JSON. `msgspec.field(name=…)` gives a column another name in the database.
    """
    fields = msgspec.structs.fields(row_type)
    columns = [_column(field, is_key=place < key_columns) for place, field in enumerate(fields)]
    declared: RowTable[R] = RowTable(name, metadata, *columns, *indexes)
    declared.row_type = row_type
    return declared


def _column(field: msgspec.structs.FieldInfo, is_key: bool) -> Column[Any]:
    choices = get_args(field.type) if get_origin(field.type) is Union else (field.type,)
    (shape,) = (choice for choice in choices if choice is not NoneType)
    return Column(
        field.encode_name,
        _SQL_TYPES.get(shape) or Json(shape),
        key=field.name,
        primary_key=is_key,
        autoincrement=False,
        nullable=NoneType in choices or field.default is None,
    )
