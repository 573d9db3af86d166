"""What `group_ads` and `annotate_ads` share: taking a user's rows in, and handing them back."""

import html
import unicodedata
from typing import Any

import polars as pl

from jobcache.kit.text import html_to_text


def plain_text(description: str) -> str:
    """A description as text, whether the table holds text or HTML."""
    if "&" in description and "&lt;/" in description:  # as Greenhouse's API sends it
        description = html.unescape(description)
    is_markup = "<" in description and ("</" in description or "<br" in description)
    return unicodedata.normalize("NFC", html_to_text(description) if is_markup else description)


def with_columns(frame: Any, added: pl.DataFrame) -> Any:
    """A polars or pandas frame with these columns too, row for row."""
    if isinstance(frame, pl.DataFrame):
        return frame.with_columns(added.get_columns())
    import pandas as pd

    # An array ignores the frame's index, which need not count from 0.
    return frame.assign(
        **{
            column.name: pd.Series(column.to_list(), dtype=object).array
            if column.dtype.is_nested()
            else column.to_pandas().array
            for column in added
        }
    )
