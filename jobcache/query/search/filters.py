"""Search filters."""

import difflib
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jobcache.contract import FIELDS, BadInput
from jobcache.enrich.words import SENIORITIES
from jobcache.kit.place import country_code
from jobcache.store.ads import LONG_FIELDS

type Flags = NDArray[np.bool_]

PERIODS_A_YEAR = {"hour": 2080, "day": 260, "week": 52, "month": 12, "year": 1}
_CHOICES = {name: spec.choices for name, spec in FIELDS.items() if spec.choices} | {
    "status": ("open", "expired", "closed"),
    "seniority": SENIORITIES,
}


class Filters:
    def __init__(self, ads: pl.DataFrame) -> None:
        self._ads = ads
        self._names = [
            *(name for name in ads.columns if name not in LONG_FIELDS),
            "min_salary",
            "posted_after",
        ]
        self._rows_by_text = cache(lambda name: _rows_by_text(ads[name]))

    def passing(self, filters: Mapping[str, Any]) -> Flags:
        """Which ads pass every filter. A filter of None is no filter."""
        passed = np.ones(self._ads.height, dtype=bool)
        for name, wanted in filters.items():
            if name not in self._names:
                close = difflib.get_close_matches(name, self._names, 1)
                hint = f"Did you mean `{close[0]}`?" if close else f"They are: {', '.join(self._names)}."
                raise BadInput(f"`{name[:50]}` is not a search filter. {hint}")
            try:
                passed &= wanted is None or self._test(name, wanted)
            except BadInput:
                raise
            except ValueError, TypeError, pl.exceptions.PolarsError:
                raise BadInput(f"The search filter `{name}` can't take the value {wanted!r:.80}.") from None
        return passed

    def _test(self, name: str, wanted: Any) -> Flags:
        if name == "min_salary":
            periods = pl.col("salary_period").cast(pl.String).replace_strict(PERIODS_A_YEAR, default=None)
            return self._where(pl.coalesce("salary_max", "salary_min") * periods >= float(wanted))
        if name == "posted_after":
            return self._where(pl.col("posted_at") >= date.fromisoformat(str(wanted)[:10]))
        values = [wanted] if np.ndim(wanted) == 0 and not isinstance(wanted, set | frozenset) else [*wanted]
        kind = self._ads[name].dtype
        if kind.is_numeric() or kind.is_temporal() or kind == pl.Boolean:
            return self._where(pl.col(name).is_in(pl.Series(values).cast(kind).implode()))
        found = self._rows_by_text(name).filter(pl.col("text").is_in([_text(name, each) for each in values]))
        passed = np.zeros(self._ads.height, dtype=bool)
        passed[found["row"].explode().to_numpy()] = True
        return passed

    def _where(self, test: pl.Expr) -> Flags:
        return self._ads.select(test.fill_null(False)).to_series().to_numpy()


def _text(name: str, value: object) -> str:
    """A value that no ad could have is refused: finding nothing would look like an answer."""
    text = str(value).strip().lower()
    if name == "country_code":
        if not (code := country_code(text.upper()) or (len(text) == 2 and text)):
            raise BadInput(f"The search filter `country_code` names no country: {value!r:.80}.")
        return code.lower()
    if name in _CHOICES and text not in _CHOICES[name]:
        raise BadInput(f"The search filter `{name}` takes {', '.join(_CHOICES[name])}, not {value!r:.80}.")
    return text


def _rows_by_text(column: pl.Series) -> pl.DataFrame:
    """Each value of a column of texts or of lists, in lower case, with the rows that hold it."""
    cells = column.to_frame("text").with_row_index("row")
    single = cells.explode("text") if isinstance(column.dtype, pl.List) else cells
    return single.group_by("text").agg("row").with_columns(pl.col("text").cast(pl.String).str.to_lowercase())
