"""The change log, and the saved searches that follow it. `store/history` explains how the log works."""

from typing import Any

from sqlalchemy import Index

from jobcache.store.tables.base import Row, table


class LogRow(Row):
    """What one transaction changed. A large transaction has several rows."""

    seq: int  # rises in the order of commits, and may have gaps
    token: str  # random, so that a cache can tell this row from that of a copy which went its own way
    at: float
    entries: bytes  # a list of `history.log.Entry`, as compressed JSON


class SightingRow(Row):
    """Ads whose `last_seen` was `since`, up to the moment `until`."""

    seq: int  # of the log's row that was written with it
    part: int
    since: float
    until: float
    is_reading: bool  # a source or an ad was read at `until`; otherwise these ads were removed then
    ad_ids: bytes  # separated by spaces, and compressed


class SavedSearchRow(Row):
    """A saved search, and how far it has followed the change feed."""

    name: str
    query: str
    filters: dict[str, Any]
    saved_at: float
    checked_at: float | None = None
    cursor: int | None = None  # of the change feed when it was last checked


class AlertRow(Row):
    """An ad whose role a saved search has dealt with. Roles merge and split, so their ads are remembered."""

    name: str
    ad_id: str
    reported_at: float | None  # none if the role was passed over, or another of its ads stood for it


change_log = table("change_log", LogRow, Index(None, "at"))
sightings = table("sightings", SightingRow, Index(None, "until", "since"), key_columns=2)
saved_searches = table("saved_searches", SavedSearchRow)
alerts = table("alerts", AlertRow, key_columns=2)
