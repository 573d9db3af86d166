"""The store's list of sources: adding, tagging, finding and removing them, and how each one fares."""

import re
from collections.abc import Collection, Iterable
from itertools import batched, count

from sqlalchemy import case, func, select

from jobcache.broker.ads.discover import queue_discovery
from jobcache.broker.ads.retention import forget_ads
from jobcache.broker.ads.suggestions import SUGGESTED
from jobcache.broker.state import pacing
from jobcache.broker.state.queue import release
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, BadInput, ids, normalize_url, spec_for
from jobcache.contract.urls import KEY_NUMBER, safe_to_show, split_secret
from jobcache.store.rows import Record, by_key, put, read, read_all, rows_in, update_in
from jobcache.store.tables import SourceRow, ads, devices, lanes, leases, sources, tasks

MAX_FRESHNESS_SECONDS = 1e9
OVERDUE_WINDOWS = 1.25  # a little slack, so that a collect which runs late raises no alarm
DEGRADED_SHARE = 0.2  # of a source's ads, whose last reading failed
_MAX_RUNS = 8  # So many runs can share one source at once.
_TAG = re.compile(r"[^\x00-\x1f\x7f-\x9f,]{1,60}")


def source_id(url: str) -> str:
    """The id of the source at a URL, whatever secret the URL holds."""
    return ids.make_id("src_", normalize_url(split_secret(url)[0]))


def add_sources(
    tx: Transaction, urls: Iterable[str], freshness_seconds: float | None = None, tags: Collection[str] = ()
) -> list[str]:
    """Add these sources, or find them, and have each discovered now. Returns an id for each URL."""
    if freshness_seconds is not None and not 0 < freshness_seconds <= MAX_FRESHNESS_SECONDS:
        raise BadInput("A freshness window must be above zero, and under 31 years.")
    named = _rows_for(tx, urls)
    distinct = list({source.source_id: source for source in named}.values())
    for source in distinct:
        source.freshness_seconds, source.removed_at = freshness_seconds or source.freshness_seconds, None
        source.tags = sorted({*(source.tags or ()), *_checked(tags)}) or None
        if tx.run:
            source.runs = " ".join([*(source.runs or "").split(), tx.run.run_id][-_MAX_RUNS:])
            source.reader = None  # no response from before this run may answer it
    put(tx.db, sources, distinct)
    queue_discovery(tx, [(source, source.url, _spec_of(tx, source.url)) for source in distinct])
    return [source.source_id for source in named]


def _rows_for(tx: Transaction, urls: Iterable[str]) -> list[SourceRow]:
    """Each URL's row, stored or new. A source's secret is in neither its id nor its URL."""
    split = [split_secret(url) for url in urls]
    keyed = read_all(tx.db, SourceRow, select(sources).where(sources.c.secret.is_not(None)))
    known = by_key(tx.db, sources, (source_id(url) for url, _ in split))
    known |= {source_id(source.url): source for source in keyed}
    named: list[SourceRow] = []
    for url, secret in split:
        url = _address_for(url, secret, known, named) if secret else url
        if not (source := known.get(key := source_id(url))):
            source = known[key] = SourceRow(key, url, url, _spec_of(tx, url).id, tx.now)
        source.url, source.secret = url, secret or source.secret
        named.append(source)
    return named


def _address_for(url: str, secret: str, known: dict[str, SourceRow], named: list[SourceRow]) -> str:
    """One address with two keys may be two employers' feeds, so the second is numbered.

    A new key takes the place of one that has stopped working.
    """
    address, mark, route = url.partition("#")
    joint, vacant = "&" if "?" in address else "?", []
    for number in count(1):
        numbered = f"{address}{joint}{KEY_NUMBER}={number}{mark}{route}" if number > 1 else url
        source = known.get(source_id(numbered))
        if source is None or source.secret == secret:
            break
        out_of_use = source.error_code or source.removed_at or not source.secret
        if out_of_use and not any(source is other and source.secret for other in named):
            vacant.append(numbered)
    return vacant[0] if vacant and source is None else numbered


def tag_sources(tx: Transaction, urls: Iterable[str], add: Collection[str], remove: Collection[str]) -> None:
    """Give these sources the tags in `add`, and take away those in `remove`."""
    rows = {source.source_id: source for source in (find_source(tx, url) for url in urls)}
    for source in rows.values():
        source.tags = sorted({*(source.tags or ()), *_checked(add)} - _checked(remove)) or None
    put(tx.db, sources, rows.values())


def _checked(tags: Collection[str]) -> set[str]:
    for tag in tags:
        if not (isinstance(tag, str) and _TAG.fullmatch(tag.strip())):
            raise BadInput(f"A tag is a text of up to 60 characters with no comma, not {tag!r:.80}.")
    return {tag.strip().casefold() for tag in tags}


def remove_sources(tx: Transaction, urls: Iterable[str], with_ads: bool) -> int:
    """Stop reading these sources, and forget their secrets. Returns how many ads were deleted.

    An ad that another source lists too is never deleted.
    """
    source_ids = [find_source(tx, url, removed=with_ads).source_id for url in urls]
    update_in(tx.db, sources.c.source_id, source_ids, removed_at=tx.now, secret=None, tags=None, runs=None)
    own = [row.lane_id for row in rows_in(tx.db, select(lanes.c.lane_id), lanes.c.source_id, source_ids)]
    release(tx, [row.lease_id for row in rows_in(tx.db, select(leases.c.lease_id), leases.c.open_in, own)])
    update_in(tx.db, lanes.c.lane_id, own, due_at=None)
    rows = rows_in(tx.db, select(tasks.c.task_id, tasks.c.ad_id, tasks.c.also_in), tasks.c.lane_id, own)
    update_in(tx.db, tasks.c.task_id, (row.task_id for row in rows), due_at=None, read_as=None)
    doomed = [row.task_id for row in rows if with_ads and row.ad_id and not row.also_in]
    for some in batched(doomed, 2_000, strict=False):
        forget_ads(tx, list(by_key(tx.db, tasks, some).values()))
    return len(doomed)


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


def kept_sources(tx: Transaction, tag: str | None = None) -> list[SourceRow]:
    """The sources on the store's list, or those with this tag, in the order of their URLs."""
    kept = select(sources).where(sources.c.removed_at.is_(None), sources.c.source_id != SUGGESTED)
    rows = read_all(tx.db, SourceRow, kept.order_by(sources.c.url))
    if tag is None:
        return rows
    if tagged := [source for source in rows if tag.strip().casefold() in (source.tags or ())]:
        return tagged
    tags = ", ".join(sorted({each for source in rows for each in source.tags or ()}))
    raise BadInput(f"No source has the tag {tag!r}. {f'The tags are: {tags}' if tags else 'None has a tag.'}")


def source_keys(tx: Transaction) -> dict[str, str]:
    """Each source's secret by its normalized address, for the device that runs in the store's own process."""
    keyed = select(sources.c.url, sources.c.secret).where(sources.c.secret.is_not(None))
    return {normalize_url(url): secret for url, secret in read(tx.db, keyed)}


def list_sources(tx: Transaction, tag: str | None = None) -> list[Record]:
    """Each source with its health, its open ads, and when one of its ads was last new, changed or closed."""
    failing = tasks.c.listed & (tasks.c.attempts > 0) & (lanes.c.kind == "observe")
    totals = (
        select(
            lanes.c.source_id,
            func.count(case((ads.c.closed_at.is_(None), ads.c.ad_id))),
            func.count(case((failing, 1))),
            *(func.max(ads.c[name]) for name in ("first_seen", "changed_at", "closed_at")),
        )
        .join(tasks, tasks.c.lane_id == lanes.c.lane_id)
        .outerjoin(ads, ads.c.ad_id == tasks.c.ad_id)
        .where(lanes.c.source_id.is_not(None))
        .group_by(lanes.c.source_id)
    )
    by_source = {row[0]: row[1:] for row in read(tx.db, totals)}
    shown = (
        "source_id", "url", "reads", "adapter_id", "added_at", "freshness_seconds", "read_at", "listed_at",
        "ttl_seconds",
        "found", "complete", "note", "error_code", "error_message",
    )  # fmt: skip
    listed = []
    for source in kept_sources(tx, tag):
        open_ads, failing_ads, *times = by_source.get(source.source_id, (0, 0))
        health, problem = _health(tx, source, open_ads, failing_ads)
        listed.append(
            {name: getattr(source, name) for name in shown}
            | {"paused": tx.switches.get(("source", source.source_id)), "tags": source.tags or []}
            | {"health": health, "problem": problem, "open_ads": open_ads}
            | {"last_change": max(filter(None, times), default=None)}
        )
    return listed


def _health(tx: Transaction, source: SourceRow, open_ads: int, failing_ads: int) -> tuple[str, str | None]:
    if ("source", source.source_id) in tx.switches:
        return "paused", None
    if source.error_code:
        return "failing", source.error_message
    if source.listed_at is None:
        return "not read yet", None
    if source.fell_by:
        return "fell", source.note
    if failing_ads > DEGRADED_SHARE * (source.found or 0):
        return "degraded", f"{failing_ads:,} of its ads can't be read."
    if open_ads and source.complete and not source.found:
        return (
            "degraded",
            f"It lists nothing, yet {open_ads:,} of its ads are open. {source.note or ''}".strip(),
        )
    window = max(pacing.longest_wait(tx, source), source.ttl_seconds or 0)
    if tx.now - source.listed_at > OVERDUE_WINDOWS * window:
        return "overdue", "It has not been read within its freshness window."
    return "ok", source.note


def find_source(tx: Transaction, url_or_id: str, removed: bool = False) -> SourceRow:
    """The source with this URL or id. One that was removed is found only if `removed` says so."""
    if "://" not in url_or_id:
        found = by_key(tx.db, sources, [url_or_id]).get(url_or_id)
    else:
        url, secret = split_secret(url_or_id)
        found = by_key(tx.db, sources, [source_id(url)]).get(source_id(url))
        if secret or not found:
            keyed = read_all(tx.db, SourceRow, select(sources).where(sources.c.secret.is_not(None)))
            known = {source_id(source.url): source for source in keyed}
            found = known.get(source_id(_address_for(url, secret, known, keyed) if secret else url), found)
    if found is None or (found.removed_at and not removed):
        raise BadInput(f"{safe_to_show(url_or_id)} is not a source of this store.")
    return found


def _spec_of(tx: Transaction, url: str) -> AdapterSpec:
    if spec := spec_for(normalize_url(url), list(tx.specs.values())):
        return spec
    raise BadInput(f"No installed adapter reads {url}")
