"""A table's yearly pay in one currency."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from jobcache.common.pay import Rates
from jobcache.tabular.columns import AD_COLUMNS, Column
from jobcache.tabular.frames import with_columns
from jobcache.tabular.tables import read_table

_COLUMNS = [
    Column("salary_year_min", "amount", required=True),
    Column("salary_year_max", "amount", required=True),
    Column("salary_currency", required=True),
    AD_COLUMNS["posted_at"],
    Column("first_seen", "date"),
]


def convert_pay(frame: Any, currency: str, rates: Mapping[str, float] | None = None) -> Any:
    """Add a year's pay in one currency to `cache.ads()`, `cache.roles()` or an annotated table.

    The new columns are `converted_min`, `converted_max`, `converted_currency` and `converted_on`, the day of
    the rate. It is the European Central Bank's for the day of posting, or else the latest before it. `rates`
    replaces those with your own: what one unit of each currency is worth in `currency`.
    """
    currency = currency.strip().upper()
    known = Rates.of(currency, rates)
    table = read_table(frame, _COLUMNS).select(
        "salary_year_min", "salary_year_max", "salary_currency", day=pl.coalesce("posted_at", "first_seen")
    )
    keys = ["salary_currency", "day"]
    factors = pl.DataFrame(
        [
            (code, day, known.convert(1, code, currency, day), known.day_used(day) or None)
            for code, day in table.select(keys).unique().iter_rows()
        ],
        {"salary_currency": pl.String, "day": pl.Date, "factor": pl.Float64, "used": pl.String},
        orient="row",
    )
    factor = pl.col("factor")
    is_converted = factor.is_not_null() & pl.coalesce("salary_year_min", "salary_year_max").is_not_null()
    added = table.join(factors, keys, "left", nulls_equal=True, maintain_order="left").select(
        converted_min=(pl.col("salary_year_min") * factor).round(),
        converted_max=(pl.col("salary_year_max") * factor).round(),
        converted_currency=pl.when(is_converted).then(pl.lit(currency)),
        converted_on=pl.when(is_converted & (pl.col("salary_currency") != currency)).then(
            pl.col("used").str.to_date("%Y-%m-%d")
        ),
    )
    return with_columns(frame, added)
