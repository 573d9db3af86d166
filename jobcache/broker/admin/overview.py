"""The lists that an operator can ask for."""

from collections.abc import Callable
from typing import Literal

from sqlalchemy import func, select

from jobcache.broker.access import credentials
from jobcache.broker.admin import controls
from jobcache.broker.ads import sources
from jobcache.broker.state import devices
from jobcache.broker.state.transaction import Transaction
from jobcache.store import tables
from jobcache.store.enrichment import read_settings
from jobcache.store.rows import Record, by_key, read, records
from jobcache.store.tables import lanes, tasks

type Listing = Literal[
    "sources", "devices", "queue", "switches", "versions", "actions", "settings", "credentials"
]


def _switches(tx: Transaction) -> list[Record]:
    return _with_urls(tx, controls.list_switches(tx), "target")


def _actions(tx: Transaction) -> list[Record]:
    rows = [row | {"subject": row["details"].get("subject")} for row in controls.list_actions(tx)]
    return _with_urls(tx, rows, "subject")


def _with_urls(tx: Transaction, rows: list[Record], column: str) -> list[Record]:
    """An operator knows a source by its URL."""
    named = by_key(tx.db, tables.sources, filter(None, (row[column] for row in rows)))
    return [row | {column: named[row[column]].url} if row[column] in named else row for row in rows]


def _settings(tx: Transaction) -> list[Record]:
    enrichment = read_settings(tx.db)
    parts = {
        "broker": tx.settings.model_dump(mode="json"),
        "policy": tx.policy.model_dump(mode="json"),
        "grouping": enrichment.grouping.model_dump(mode="json"),
        "enrich": enrichment.model_dump(mode="json", exclude={"grouping"})
        | {"skills": len(enrichment.skills)},
    }
    return [
        {"of": part, "setting": name, "value": value}
        for part, values in parts.items()
        for name, value in values.items()
        if name != "format"
    ]


def _queue(tx: Transaction) -> list[Record]:
    query = (
        select(
            lanes.c.kind,
            func.count().label("scheduled"),
            func.count().filter(tasks.c.due_at <= tx.now).label("due"),
            func.count(tasks.c.voters).label("awaiting_a_check"),
            func.count(tasks.c.error).label("failing"),
        )
        .join(tasks, tasks.c.lane_id == lanes.c.lane_id)
        .where(tasks.c.due_at.is_not(None))
        .group_by(lanes.c.kind)
        .order_by(lanes.c.kind)
    )
    return records(read(tx.db, query))


LISTINGS: dict[Listing, Callable[[Transaction], list[Record]]] = {
    "sources": sources.list_sources,
    "devices": devices.list_devices,
    "switches": _switches,
    "versions": controls.list_versions,
    "actions": _actions,
    "settings": _settings,
    "queue": _queue,
    "credentials": credentials.list_issued,
}
