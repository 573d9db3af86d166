"""An estimate of what a transaction would cost on CockroachDB, in request units.

One unit buys a write batch, a write request, 1 KiB written, 1 KiB sent to the client, or 3 ms of SQL
CPU. A row costs one write request, and one for each of its index entries. A replaced row is taken to
move in its indexes, which also deletes the old entries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Connection, Table

_KIB = 1024
_UNITS_PER_READ = 0.5  # a read batch and its SQL CPU
_SAMPLE = 4


@dataclass
class Meter:
    """Adds up the request units of one connection's transaction."""

    units: float = 0

    def read(self, rows: Sequence[Sequence[Any]]) -> None:
        self.units += _UNITS_PER_READ + _size(rows) / _KIB

    def wrote(self, table: Table, rows: Sequence[Sequence[Any]], replaced: bool) -> None:
        self.units += 1 + len(rows) * (1 + len(table.indexes) * (2 if replaced else 1)) + _size(rows) / _KIB

    def touched(self, table: Table, count: int) -> None:
        """Count rows that were updated or deleted in place."""
        self.units += 1 + count * (1 + len(table.indexes))


def meter_of(db: Connection) -> Meter:
    """The meter that counts this connection's cost. It is made on first use."""
    meter: Meter = db.info.setdefault("meter", Meter())
    return meter


def _size(rows: Sequence[Sequence[Any]]) -> float:
    """Bytes in these rows, from an evenly spread sample."""
    sample = rows[:: max(1, len(rows) // _SAMPLE)]
    return sum(_bytes_of(value) for row in sample for value in row) * len(rows) / (len(sample) or 1)


def _bytes_of(value: Any) -> int:
    if isinstance(value, dict | list | tuple | msgspec.Struct):
        return len(msgspec.json.encode(value))
    return len(value) if isinstance(value, str | bytes) else 0 if value is None else 8
