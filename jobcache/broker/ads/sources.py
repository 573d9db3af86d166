"""Sources: adding them, and finding them again."""

from collections.abc import Iterable

from sqlalchemy import select

from jobcache.broker.ads.discover import queue_discovery
from jobcache.broker.state.queue import release
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, BadInput, ids, normalize_url, public_url, spec_for
from jobcache.store.rows import Record, by_key, put, read, records
from jobcache.store.tables import SourceRow, devices, lanes, leases, sources

MAX_FRESHNESS_SECONDS = 1e9
_MAX_RUNS = 8  # that can share one source at once


def source_id(url: str) -> str:
    return ids.make_id("src_", normalize_url(url))


def add_sources(tx: Transaction, urls: Iterable[str], freshness_seconds: float | None = None) -> list[str]:
    """Add these sources, or find them, and have each discovered now. Returns their ids."""
    if freshness_seconds is not None and not 0 < freshness_seconds <= MAX_FRESHNESS_SECONDS:
        raise BadInput("A freshness window must be above zero, and under 31 years.")
    named = {source_id(url): public_url(url) for url in urls}
    known = by_key(tx.db, sources, named)
    wanted = []
    for key, url in named.items():
        spec = _spec_of(tx, url)
        source = known.get(key) or SourceRow(key, url, url, spec.id, tx.now)
        source.url, source.freshness_seconds = url, freshness_seconds or source.freshness_seconds
        if tx.run:
            runs = [*(source.runs or "").split(), tx.run.run_id][-_MAX_RUNS:]
            source.runs = " ".join(runs)
            source.reader = None  # no response from before this run may answer it
        wanted.append((source, url, spec))
    put(tx.db, sources, [source for source, _, _ in wanted])
    queue_discovery(tx, wanted)
    return list(named)


def reclaim(tx: Transaction, source_ids: list[str]) -> None:
    """End an earlier `collect`'s leases. If it was not killed, it asks again, and shares the work."""
    left = (
        select(leases.c.lease_id, lanes.c.source_id)
        .join(lanes, lanes.c.lane_id == leases.c.open_in)
        .join(devices, devices.c.device_id == leases.c.device_id)
        .where(leases.c.open_in > "", devices.c.kind == "local")
    )
    mine = {None, *source_ids}
    release(tx, [row.lease_id for row in read(tx.db, left) if row.source_id in mine])


def list_sources(tx: Transaction) -> list[Record]:
    shown = (
        "source_id", "url", "reads", "adapter_id", "added_at", "freshness_seconds", "read_at", "listed_at",
        "found", "complete", "note", "error_code", "error_message",
    )  # fmt: skip
    rows = records(read(tx.db, select(*(sources.c[name] for name in shown)).order_by(sources.c.url)))
    return [row | {"paused": tx.switches.get(("source", row["source_id"]))} for row in rows]


def find_source(tx: Transaction, url_or_id: str) -> SourceRow:
    key = source_id(url_or_id) if "://" in url_or_id else url_or_id
    if not (found := by_key(tx.db, sources, [key])):
        raise BadInput(f"{url_or_id} is not a source of this store.")
    return found[key]


def _spec_of(tx: Transaction, url: str) -> AdapterSpec:
    if spec := spec_for(normalize_url(url), list(tx.specs.values())):
        return spec
    raise BadInput(f"No installed adapter reads {url}")
