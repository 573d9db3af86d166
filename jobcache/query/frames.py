"""The store as polars frames. This is `store.ads.project`, done a column at a time."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from typing import Any

import polars as pl
from sqlalchemy import Boolean, Connection, Double, Integer, Select, Table, Text, select, type_coerce

from jobcache.contract import FIELDS, field_spec
from jobcache.store.ads import LONG_FIELDS
from jobcache.store.tables import ads, annotations, orgs, roles, sources, tasks
from jobcache.store.tables.base import Json

BATCH_ROWS = 10_000
MOMENT = pl.Datetime("us", "UTC")
ROLE_FIELDS = [name for name, spec in FIELDS.items() if spec.inherits != "ad" and name not in LONG_FIELDS]

ANNOTATED = ("seniority", "role_family", "skills", "latitude", "longitude")
_TIMES = ("first_seen", "last_seen", "changed_at", "closed_at")
_ALWAYS = ("ad_id", "role_id", "status", *_TIMES, "changed", "board", "org_id", *ANNOTATED)

_STORED: dict[str, Any] = {
    "text": pl.String,
    "date": pl.String,
    "number": pl.Float64,
    "list": pl.List(pl.String),
}
_SQL_TYPES = ((Double, pl.Float64), (Boolean, pl.Boolean), (Integer, pl.Int64))


def batches(
    db: Connection, query: Select[*tuple[Any, ...]], rows: int = BATCH_ROWS
) -> Iterator[pl.DataFrame]:
    """A query's rows, a frame at a time, and at least one frame. JSON columns stay text."""
    columns = query.selected_columns
    schema = {
        name: next((kind for sql, kind in _SQL_TYPES if isinstance(column.type, sql)), pl.String)
        for name, column in columns.items()
    }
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


def moment(name: str) -> pl.Expr:
    return (pl.col(name) * 1e6).cast(pl.Int64).cast(MOMENT)


def field_names(given: Sequence[str] | None) -> tuple[str, ...]:
    """All the fields, or those given: as a list, or as people type them ("Title, url")."""
    if given is None:
        return (*FIELDS,)
    return (*(given.lower().replace(",", " ").split() if isinstance(given, str) else given),)


def ad_batches(
    db: Connection, fields: Sequence[str] = (*FIELDS,), rows: int = BATCH_ROWS
) -> Iterator[pl.DataFrame]:
    """Every ad with these fields. The long ones hold keys: see `lab.texts`."""
    names = [name for name in dict.fromkeys(fields) if name not in _ALWAYS]
    for name in names:
        field_spec(name)
    query = select(
        *(column for column in ads.c if column.name not in ("task_id", "written_at")),
        roles.c.language.label("role_language"),
        roles.c.cells.label("role_cells"),
        tasks.c.seen_at.label("last_seen"),
        tasks.c.source_id.label("board"),
        *(annotations.c[name] for name in ANNOTATED),
    ).select_from(
        ads.join(roles, roles.c.role_id == ads.c.role_id)
        .outerjoin(tasks, tasks.c.task_id == ads.c.task_id)
        .outerjoin(annotations, annotations.c.ad_id == ads.c.ad_id)
    )
    boards = {row.source_id: row.url for row in db.execute(select(sources.c.source_id, sources.c.url))}
    aliased = select(orgs.c.org_id, orgs.c.alias_of).where(orgs.c.alias_of.is_not(None))
    aliases = dict(db.execute(aliased).all())
    today = datetime.now(UTC).date()

    def projected(batch: pl.DataFrame) -> pl.DataFrame:
        named = batch.with_columns(
            pl.col("board").replace_strict(boards, default=None, return_dtype=pl.String),
            pl.col("org_id").replace(aliases),
        )
        return _projected(named, names, today)

    with ThreadPoolExecutor(1) as decoder:  # it works on one batch while the next is read
        yield from decoder.map(projected, batches(db, query, rows), buffersize=1)


def read_ads(db: Connection, fields: Sequence[str] = (*FIELDS,)) -> pl.DataFrame:
    return newest_first(ad_batches(db, fields))


def newest_first(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts).sort("first_seen", "ad_id", descending=[True, False])


def read_roles(db: Connection, members: pl.DataFrame) -> pl.DataFrame:
    """Each role's own values, beside what its ads add up to. A role is open while any of them is."""
    status = pl.col("status")
    totals = members.group_by("role_id", maintain_order=True).agg(
        status=pl.when((status == "open").any()).then(pl.lit("open")).otherwise(status.max()),
        ads=pl.len().cast(pl.Int64),
        open_ads=(status == "open").sum().cast(pl.Int64),
        first_seen=pl.col("first_seen").min(),
        last_seen=pl.col("last_seen").max(),
        languages=pl.col("language").drop_nulls().unique().sort(),
        ad_ids="ad_id",
        urls="url",
        **{name: pl.col(name).drop_nulls().first() for name in ANNOTATED},
    )
    values = pl.concat(
        batch.select("role_id", _decoded("cells", ROLE_FIELDS).struct.unnest())
        for batch in batches(db, select(roles.c.role_id, roles.c.cells))
    )
    return totals.join(values, "role_id", "left", maintain_order="left")


def as_of(frame: pl.DataFrame, then: datetime) -> pl.DataFrame:
    """The ads known at that time, with the status that they had. Their values stay today's."""
    closed_at = pl.when(pl.col("closed_at") <= then).then("closed_at")
    status = _status(closed_at.is_not_null(), pl.col("valid_through"), then.date())
    return frame.filter(pl.col("first_seen") <= then).with_columns(closed_at=closed_at, status=status)


def _status(closed: pl.Expr, valid_through: pl.Expr, today: date) -> pl.Expr:
    expired = pl.when(valid_through < today).then(pl.lit("expired")).otherwise(pl.lit("open"))
    return pl.when(closed).then(pl.lit("closed")).otherwise(expired)


def _decoded(column: str, fields: Sequence[str]) -> pl.Expr:
    return pl.col(column).str.json_decode(pl.Struct({name: _STORED[FIELDS[name].type] for name in fields}))


def _projected(batch: pl.DataFrame, fields: list[str], today: date) -> pl.DataFrame:
    plain = [name for name in dict.fromkeys([*fields, "title", "valid_through"]) if name != "raw"]
    decoded = batch.lazy().with_columns(
        pl.col("changed", "skills").str.json_decode(pl.List(pl.String)),
        own=_decoded("cells", plain),
        given=_decoded("role_cells", [name for name in plain if FIELDS[name].inherits != "ad"]),
    )
    status = _status(pl.col("closed_at").is_not_null(), _value("valid_through"), today)
    return decoded.select(
        "ad_id",
        "role_id",
        status.alias("status"),
        *(_value(name).alias(name) for name in fields),
        *map(moment, _TIMES),
        "changed",
        "board",
        "org_id",
        *ANNOTATED,
    ).collect()


def _value(name: str) -> pl.Expr:
    spec = FIELDS[name]
    if name == "raw":
        return pl.col("cells").str.json_path_match("$.raw")
    if name == "url":
        return pl.col("url")
    value = pl.col("own").struct.field(name)
    if spec.inherits != "ad":
        inherits = ~pl.col("blanks").str.contains(f'"{name}":', literal=True).fill_null(False)
        if spec.inherits == "language":
            inherits &= pl.col("language") == pl.col("role_language")
        value = pl.coalesce(value, pl.when(inherits).then(pl.col("given").struct.field(name)))
    return value.str.head(10).str.to_date("%Y-%m-%d") if spec.type == "date" else value
