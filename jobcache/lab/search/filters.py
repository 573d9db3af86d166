"""Search filters, as one polars expression."""

import difflib
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jobcache.contract import BadInput

PERIODS_A_YEAR = {"hour": 2080, "day": 260, "week": 52, "month": 12, "year": 1}


def passing(ads: pl.DataFrame, filters: Mapping[str, Any]) -> NDArray[np.bool_]:
    """Which ads pass every filter. A filter of None is no filter."""
    passed = np.ones(ads.height, dtype=bool)
    for name, wanted in filters.items():
        if name not in (known := [*ads.columns, "min_salary", "posted_after"]):
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean `{close[0]}`?" if close else f"They are: {', '.join(known)}."
            raise BadInput(f"`{name[:50]}` is not a search filter. {hint}")
        if wanted is not None:
            try:
                passed &= ads.select(_test(name, wanted, ads.schema).fill_null(False)).to_series().to_numpy()
            except ValueError, TypeError, pl.exceptions.PolarsError:
                raise BadInput(f"The search filter `{name}` can't take the value {wanted!r:.80}.") from None
    return passed


def _test(name: str, wanted: Any, schema: pl.Schema) -> pl.Expr:
    if name == "min_salary":
        periods = pl.col("salary_period").cast(pl.String).replace_strict(PERIODS_A_YEAR, default=None)
        return pl.coalesce("salary_max", "salary_min") * periods >= float(wanted)
    if name == "posted_after":
        return pl.col("posted_at") >= date.fromisoformat(str(wanted)[:10])
    column, kind = pl.col(name), schema[name]
    values = list(wanted) if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
    if kind.is_numeric() or kind.is_temporal() or kind == pl.Boolean:
        return column.is_in(pl.Series(values).cast(kind).implode())
    values = [str(value).lower() for value in values]
    if isinstance(kind, pl.List):
        return column.list.eval(pl.element().cast(pl.String).str.to_lowercase().is_in(values)).list.any()
    return column.cast(pl.String).str.to_lowercase().is_in(values)
