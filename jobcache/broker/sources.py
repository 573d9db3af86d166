"""Sources: adding them, and saying how each one fared."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import case, func, or_, select

from jobcache.broker.discovering import queue_discovery
from jobcache.broker.queue import release
from jobcache.broker.turn import Run, Turn
from jobcache.contract import AdapterSpec, BadInput, ids, normalize_url, public_url, spec_for
from jobcache.store.rows import Record, by_key, put, read, records, rows_in
from jobcache.store.tables import ads, devices, lanes, leases, sources, tasks


@dataclass(frozen=True)
class SourceResult:
    """What one run made of one source. `error` says why it, or some of its ads, could not be read."""

    url: str
    adapter_id: str
    found: int = 0
    complete: bool = False
    new: int = 0
    changed: int = 0
    closed: int = 0
    unchanged: int = 0
    not_ads: int = 0
    failed: int = 0
    unread: int = 0
    note: str | None = None
    error_code: str | None = None
    error: str | None = None


def source_id(url: str) -> str:
    return ids.make_id("src_", normalize_url(url))


def add_sources(turn: Turn, urls: Iterable[str], freshness_seconds: float | None = None) -> list[str]:
    """Add these sources, or find them, and have each discovered now. Returns their ids."""
    if freshness_seconds is not None and not freshness_seconds > 0:
        raise BadInput("A freshness window must be above zero.")
    named = {source_id(url): public_url(url) for url in urls}
    known = by_key(turn.db, sources, named)
    wanted = []
    for key, url in named.items():
        spec = _spec_of(turn, url)
        new = {"source_id": key, "url": url, "reads": url, "adapter_id": spec.id, "added_at": turn.now}
        source = known.get(key, new)
        source.update(url=url, freshness_seconds=freshness_seconds or source.get("freshness_seconds"))
        if turn.run:
            source.update(run=turn.run.run_id)
        wanted.append((source, url, spec))
    put(turn.db, sources, [source for source, _, _ in wanted])
    queue_discovery(turn, wanted)
    return list(named)


def reclaim(turn: Turn, source_ids: list[str]) -> None:
    """End the leases that an earlier `collect` left open when it was killed."""
    left = (
        select(leases.c.lease_id, lanes.c.source_id)
        .join(lanes, lanes.c.lane_id == leases.c.open_in)
        .join(devices, devices.c.device_id == leases.c.device_id)
        .where(leases.c.open_in.is_not(None), devices.c.kind == "local")
    )
    mine = {None, *source_ids}
    release(turn, [row.lease_id for row in read(turn.db, left) if row.source_id in mine])


def results_of(turn: Turn, run: Run, source_ids: list[str]) -> list[SourceResult]:
    start = run.started
    fate = case(
        (or_(tasks.c.answered_at.is_(None), tasks.c.answered_at < start), "unread"),
        (tasks.c.error.is_not(None), "failed"),
        (ads.c.ad_id.is_(None), "not_ads"),
        (ads.c.closed_at >= start, "closed"),
        (ads.c.first_seen >= start, "new"),
        (ads.c.changed_at >= start, "changed"),
        else_="unchanged",
    ).label("fate")
    wanted = or_(
        tasks.c.answered_at >= start, tasks.c.due_at.between(start, turn.now) & (sources.c.listed_at >= start)
    )
    fates = (
        select(lanes.c.source_id, fate, func.count().label("count"), func.max(tasks.c.error).label("error"))
        .join(tasks, tasks.c.lane_id == lanes.c.lane_id)
        .join(sources, sources.c.source_id == lanes.c.source_id)
        .outerjoin(ads, ads.c.ad_id == tasks.c.ad_id)
        .where(lanes.c.kind == "observe", wanted)
        .group_by(lanes.c.source_id, "fate")
    )
    counts: dict[str, Counter[str]] = {key: Counter() for key in source_ids}
    errors = {}
    for row in rows_in(turn.db, fates, lanes.c.source_id, source_ids):
        counts[row.source_id][row.fate] = row[2]
        if row.fate == "failed":
            errors[row.source_id] = row.error
    rows = by_key(turn.db, sources, source_ids)
    return [_result(turn, rows[key], start, counts[key], errors.get(key)) for key in source_ids]


def list_sources(turn: Turn) -> list[Record]:
    shown = (
        "source_id", "url", "reads", "adapter_id", "added_at", "freshness_seconds", "read_at", "listed_at",
        "found", "complete", "note", "error_code", "error_message",
    )  # fmt: skip
    rows = records(read(turn.db, select(*(sources.c[name] for name in shown)).order_by(sources.c.url)))
    return [row | {"paused": turn.switches.get(("source", row["source_id"]))} for row in rows]


def find_source(turn: Turn, url_or_id: str) -> Record:
    key = source_id(url_or_id) if "://" in url_or_id else url_or_id
    if not (found := by_key(turn.db, sources, [key])):
        raise BadInput(f"{url_or_id} is not a source of this store.")
    return found[key]


def _spec_of(turn: Turn, url: str) -> AdapterSpec:
    if spec := spec_for(normalize_url(url), list(turn.specs.values())):
        return spec
    raise BadInput(f"No installed adapter reads {url}")


def _result(
    turn: Turn, source: Record, start: float, counts: Counter[str], ad_error: Record | None
) -> SourceResult:
    listed = (source["listed_at"] or 0) >= start
    code, message = None, None
    if not listed and (source["read_at"] or 0) >= start:
        code, message = source["error_code"], source["error_message"]
    elif ad_error:
        total = counts.total()
        code, message = (
            ad_error["code"],
            f"{counts['failed']} of {total} ads could not be read: {ad_error['message']}",
        )
    elif not listed or counts["unread"]:
        code, message = _why_unread(turn, source)
    return SourceResult(
        url=source["url"],
        adapter_id=source["adapter_id"],
        found=source["found"] if listed else 0,
        complete=listed and source["complete"],
        note=source["note"] if listed else None,
        error_code=code,
        error=message,
        **counts,
    )


def _why_unread(turn: Turn, source: Record) -> tuple[str, str]:
    mine = {"", source["source_id"], source["adapter_id"], "discover", "observe"}
    for (_, target), reason in turn.switches.items():
        if target.partition("@")[0] in mine:
            return "switched_off", f"It is switched off: {reason}"
    return (
        "waiting",
        "It was not read in full: the run stopped, or its host asked for a pause. Try again.",
    )
