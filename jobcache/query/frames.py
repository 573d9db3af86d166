"""Rows of the store as polars frames, and the columns that ads have."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import msgspec
import polars as pl
from sqlalchemy import Boolean, Column, Connection, Double, Integer, Select, Table, Text, select, type_coerce

from jobcache.contract import FIELDS, BadInput, field_spec
from jobcache.store.ads import LONG_FIELDS
from jobcache.store.history.states import ANNOTATION_COLUMNS, State
from jobcache.store.tables.base import Json

type When = datetime | date | str

BATCH_ROWS = 10_000
MOMENT = pl.Datetime("us", "UTC")
STATUSES = ("open", "expired", "stale", "closed")
ROLE_FIELDS = [name for name, spec in FIELDS.items() if spec.inherits != "ad" and name not in LONG_FIELDS]
ANNOTATED = tuple(name for name in ANNOTATION_COLUMNS if name != "search_text")

# The columns of `ads` that come before the fields, and after them.
LEADING = ("ad_id", "role_id", "status")
TRAILING = (
    "first_seen", "last_seen", "changed_at", "closed_at", "days_open", "changed", "board", "org_id",
    *ANNOTATED,
)  # fmt: skip

_TIMES = ("first_seen", "last_seen", "changed_at", "closed_at")
_SQL_TYPES = ((Double, pl.Float64), (Boolean, pl.Boolean), (Integer, pl.Int64))
_FIELD_TYPES: dict[str, Any] = {"number": pl.Float64, "list": pl.List(pl.String)}


def _type_of(column: Column[Any]) -> Any:
    return next((kind for sql, kind in _SQL_TYPES if isinstance(column.type, sql)), pl.String)


_FIELDS = {name: _FIELD_TYPES.get(spec.type, pl.String) for name, spec in FIELDS.items()}
_ANNOTATION = {
    name: pl.List(pl.String) if isinstance(column.type, Json) else _type_of(column)
    for name, column in ANNOTATION_COLUMNS.items()
    if name in ANNOTATED
}
STATE_SCHEMA = {
    **dict.fromkeys(("ad_id", "role_id", "board", "org_id"), pl.String),
    **_FIELDS,
    **dict.fromkeys(_TIMES, pl.Float64),
    "changed": pl.List(pl.String),
    "annotation": pl.Struct(_ANNOTATION),
    "role": pl.Struct({name: _FIELDS[name] for name in ROLE_FIELDS}),
}


def frame_of_states(states: Iterable[tuple[str, State]]) -> pl.DataFrame:
    """A row for each ad's id and state. Long fields hold text ids: see `query.texts`."""
    encode = msgspec.json.encode
    lines = msgspec.json.Encoder().encode_lines(
        state | {"ad_id": ad_id, "raw": None if (raw := state.get("raw")) is None else encode(raw).decode()}
        for ad_id, state in states
    )
    frame = pl.read_ndjson(lines, schema=STATE_SCHEMA) if lines else pl.DataFrame(schema=STATE_SCHEMA)
    dates = pl.col(name for name, spec in FIELDS.items() if spec.type == "date")
    return frame.with_columns(
        dates.str.head(10).str.to_date("%Y-%m-%d"), *map(moment, _TIMES), key=keys_of(pl.col("ad_id"))
    ).unnest("annotation")


def keys_of(ad_ids: pl.Expr) -> pl.Expr:
    """Sixty bits of each id as a number, which is far quicker to join on."""
    return ad_ids.str.slice(3, 12).str.to_integer(base=36)


def key_of(ad_id: str) -> int:
    """`keys_of`, for one id."""
    return int(ad_id[3:15], 36)


def frame_of_sightings(groups: Iterable[tuple[float, bytes]]) -> pl.DataFrame:
    """Each ad's `key` and `last_seen`, from groups of ids with their time. An ad's last group counts."""
    rows = [(seconds, ad_ids.decode()) for seconds, ad_ids in groups if ad_ids]
    frame = pl.DataFrame(rows, {"last_seen": pl.Float64, "ad_id": pl.String}, orient="row")
    single = frame.with_columns(moment("last_seen"), pl.col("ad_id").str.split(" ")).explode("ad_id")
    return single.with_columns(key=keys_of(pl.col("ad_id"))).unique("key", keep="last")


def columns_for(fields: Sequence[str] | None) -> tuple[str, ...]:
    """The columns of `ads` with all the fields, or with those given as a list or as text ("Title, url")."""
    if isinstance(fields, str):
        fields = fields.lower().replace(",", " ").split()
    names = [
        name for name in dict.fromkeys(FIELDS if fields is None else fields) if name not in LEADING + TRAILING
    ]
    for name in names:
        field_spec(name)
    return (*LEADING, *names, *TRAILING)


def moment(name: str) -> pl.Expr:
    """A column of seconds since 1970 as UTC times."""
    return (pl.col(name) * 1e6).cast(pl.Int64).cast(MOMENT)


def parse_when(given: When, name: str, time_of_day: time) -> datetime:
    """An argument as a UTC time. One without an offset is in UTC, and a date alone gets `time_of_day`."""
    when: object = given
    if isinstance(given, str):
        text = given.strip().upper().removesuffix("UTC").strip()
        try:
            when = datetime.fromisoformat(text) if len(text) > len("2027-01-31") else date.fromisoformat(text)
        except ValueError:
            when = None
    if not isinstance(when, date):
        raise BadInput(
            f"`{name}` takes a date or a time, like 2027-01-31 or 2027-01-31T06:00, not {given!r:.80}."
        )
    exact = when if isinstance(when, datetime) else datetime.combine(when, time_of_day)
    return exact.astimezone(UTC) if exact.tzinfo else exact.replace(tzinfo=UTC)


def batches(
    db: Connection, query: Select[*tuple[Any, ...]], rows: int = BATCH_ROWS
) -> Iterator[pl.DataFrame]:
    """A query's rows, a frame at a time, and at least one frame. JSON columns stay text."""
    columns = query.selected_columns
    schema = {name: _type_of(column) for name, column in columns.items()}  # type: ignore[arg-type]
    plain = (
        type_coerce(c, Text).label(name) if isinstance(c.type, Json) else c for name, c in columns.items()
    )
    query = query.with_only_columns(*plain, maintain_column_froms=True)
    found = False
    with db.execute(query, execution_options={"yield_per": rows}) as result:
        for part in result.partitions(rows):
            found = True
            yield pl.DataFrame(dict(zip(schema, zip(*part, strict=True), strict=True)), schema, strict=False)
    if not found:
        yield pl.DataFrame(schema=schema)


def read_frame(
    db: Connection, query: Select[*tuple[Any, ...]] | Table, moments: Sequence[str] = ()
) -> pl.DataFrame:
    """A whole query or table. The columns in `moments` become UTC times."""
    frame = pl.concat(batches(db, select(query) if isinstance(query, Table) else query))
    return frame.with_columns(map(moment, moments))
