"""Resolved jobs and found ads as typed polars frames."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from jobcache.contract import FIELDS
from jobcache.workspace.jobs.records import SHOWN
from jobcache.workspace.storage.shapes import JOB_TEXTS

type Rows = list[dict[str, Any]]

_TYPES: dict[str, Any] = {
    "text": pl.String,
    "number": pl.Float64,
    "date": pl.Date,
    "list": pl.List(pl.String),
}
_AD = {name: _TYPES[FIELDS[name].type] for name in SHOWN}
_JOB = {
    "job_id": pl.String,
    "status": pl.String,
    **_AD,
    "evaluation": pl.Int64,
    "applied_on": pl.Date,
    "follow_up": pl.Date,
    **dict.fromkeys(JOB_TEXTS, pl.String),
    "overridden": pl.List(pl.String),
    **dict.fromkeys(("ad_status", "ad_origin", "problem"), pl.String),
}


def jobs_frame(rows: Rows) -> pl.DataFrame:
    """A row for each job, with a column for each field and each custom column."""
    columns = {column.name: column for column in _columns(rows, _JOB)}
    for name in dict.fromkeys(name for row in rows for name in row["custom_columns"]):
        values = [row["custom_columns"].get(name) for row in rows]
        while name in columns:  # a peer's own client may have used a built-in name
            name += " (custom)"
        columns[name] = pl.Series(values, strict=False)
    return pl.DataFrame(columns)


def ads_frame(rows: Rows) -> pl.DataFrame:
    """A row for each found ad, with the `job_id` under which it is tracked."""
    return pl.DataFrame(list(_columns(rows, {**_AD, "job_id": pl.String})))


def _columns(rows: Rows, schema: dict[str, Any]) -> Iterable[pl.Series]:
    for name, kind in schema.items():
        values = [row["history"].get("applied") if name == "applied_on" else row[name] for row in rows]
        if kind == pl.Date:
            yield pl.Series(name, values, pl.String).str.head(10).str.to_date("%Y-%m-%d")
        elif kind == pl.List:  # polars would make a Series of each small list
            joined = [None if words is None else " ".join(words) for words in values]
            yield pl.Series(name, joined, pl.String).str.extract_all(r"\S+")
        else:
            yield pl.Series(name, values, kind)
