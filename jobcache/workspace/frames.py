"""Resolved jobs and found ads as typed polars frames."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from jobcache.contract import FIELDS
from jobcache.workspace.records import SHOWN, TEXTS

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
    "follow_up": pl.Date,
    **dict.fromkeys(TEXTS, pl.String),
    "overridden": pl.List(pl.String),
    **dict.fromkeys(("ad_status", "ad_origin", "problem"), pl.String),
}


def jobs_frame(rows: Rows) -> pl.DataFrame:
    custom = dict.fromkeys(name for row in rows for name in row["custom_columns"])
    columns = [pl.Series(n, [row["custom_columns"].get(n) for row in rows], strict=False) for n in custom]
    return pl.DataFrame([*_columns(rows, _JOB), *columns])


def ads_frame(rows: Rows) -> pl.DataFrame:
    return pl.DataFrame(list(_columns(rows, {**_AD, "job_id": pl.String})))


def _columns(rows: Rows, schema: dict[str, Any]) -> Iterable[pl.Series]:
    for name, kind in schema.items():
        values = [row[name] for row in rows]
        if kind == pl.Date:
            yield pl.Series(name, values, pl.String).str.head(10).str.to_date("%Y-%m-%d")
        elif kind == pl.List:  # polars would make a Series of each small list
            joined = [None if words is None else " ".join(words) for words in values]
            yield pl.Series(name, joined, pl.String).str.extract_all(r"\S+")
        else:
            yield pl.Series(name, values, kind)
