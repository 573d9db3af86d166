"""An ad's explanation as frames, and as it shows in Jupyter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import polars as pl

from jobcache.broker.ads.explain import Explanation
from jobcache.common import blocks
from jobcache.contract.base import printable
from jobcache.store.rows import Record

_TIMES = ("since", "at", "cast_at")
_ANY_TYPE = ("value", "before", "after")


@dataclass(frozen=True, repr=False)
class Explained:
    """Why an ad's cells are what they are. `record` holds it all, with each value in its own type."""

    record: Explanation

    @property
    def cells(self) -> pl.DataFrame:
        """Each field's value, the vote behind it, and where in the source it was found."""
        return _frame([{**cell, "evidence": _cited(cell["evidence"])} for cell in self.record.cells])

    @property
    def history(self) -> pl.DataFrame:
        """Each value that a field has had, with the vote that gave it."""
        return _frame(self.record.history)

    @property
    def votes(self) -> pl.DataFrame:
        """Every vote that the store still holds on this ad, and what became of it."""
        return _frame(self.record.votes)

    def _block(self) -> blocks.Block:
        ad = self.record
        facts = [ad.url, ad.status]
        if ad.seen_at:
            facts.append(
                f"last confirmed {blocks.shown(datetime.fromtimestamp(ad.seen_at, UTC))} UTC by {ad.seen_by}"
            )
        if ad.error:
            facts.append(f"its last reading failed: {ad.error['message']}")
        first = ad.history[0]["vote_id"] if ad.history else None
        later = _frame([change for change in reversed(ad.history) if change["vote_id"] != first])
        return (
            blocks.heading(ad.ad_id or "Not admitted yet")
            + blocks.note(" · ".join(facts))
            + _table(self.cells, "field", "kind", "value", "rung", "evidence", empty="It has no cells.")
            + blocks.heading("Changes")
            + _table(
                later, "at", "field", "before", "after", "device_id", empty="None since it was first read."
            )
            + blocks.heading("Votes")
            + _table(self.votes.reverse(), "cast_at", "device_id", "answer", "state", "reason", empty="None.")
        )

    def __repr__(self) -> str:
        return printable(repr(self._block()))

    def _repr_html_(self) -> str:
        return self._block()._repr_html_()


def _table(frame: pl.DataFrame, *columns: str, empty: str) -> blocks.Block:
    return blocks.table(frame.select(columns) if frame.height else frame, 30, empty)


def _cited(refs: list[Record]) -> str:
    return "; ".join(ref.get("locator") or ref.get("quote") or ref.get("url") or ref["kind"] for ref in refs)


def _frame(rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    def plain(name: str, value: Any) -> Any:
        if value is None:
            return None
        if name in _TIMES:
            return datetime.fromtimestamp(value, UTC)
        return str(value) if name in _ANY_TYPE else value

    return pl.DataFrame(
        [{name: plain(name, value) for name, value in row.items()} for row in rows], infer_schema_length=None
    )
