"""What the tables share. Times are seconds since 1970 by the broker's clock; keys are hashes or random."""

from typing import Any

import msgspec
from sqlalchemy import Column, Dialect, MetaData, Text, TypeDecorator

metadata = MetaData(
    naming_convention={"pk": "%(table_name)s_pkey", "ix": "%(table_name)s_by_%(column_0_name)s"}
)


def json_text(value: Any) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


class Json(TypeDecorator[Any]):
    """A document kept as text, so that every database gives back the same numbers and key order."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return json_text(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else msgspec.json.decode(value)


def key(name: str) -> Column[str]:
    return Column(name, Text, primary_key=True)


def required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def optional(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind)
