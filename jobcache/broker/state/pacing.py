"""When not to lease: kill switches, host budgets and backpressure."""

import calendar
import re
from datetime import UTC, datetime

from msgspec.structs import replace
from sqlalchemy import func, select

from jobcache.broker.state.queue import observe_task_id
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import AdapterSpec, ids, normalize_url
from jobcache.store.rows import put, read, row_of
from jobcache.store.tables import HostRow, LaneRow, SourceRow, hosts, lanes, tasks, usage
from jobcache.trust.policy import DAY, HOUR

BURST_SECONDS = 5.0  # how far ahead of its rate a host may be leased
COCKROACH_FREE_UNITS = 50e6
_USABLE_SHARE = 0.9  # The rest of the budget is for submits under way, reports and the operator.


def switched_off(tx: Transaction, lane: LaneRow, version: str) -> str | None:
    """The reason of a kill switch that stops this lane's work."""
    targets = (
        ("everything", ""),
        ("task_class", lane.task_class),
        ("source", lane.source_id or ""),
        ("adapter", lane.adapter_id),
        ("adapter", f"{lane.adapter_id}@{version}"),
    )
    reason = next((tx.switches[target] for target in targets if target in tx.switches), None)
    return reason or (_paused_board(tx, lane) if tx.switches else None)


def _paused_board(tx: Transaction, lane: LaneRow) -> str | None:
    """Why the board that this lane's source embeds is paused, if it is a paused source itself."""
    spec = tx.specs.get(lane.adapter_id)
    if not (spec and lane.reads and lane.source_id):
        return None
    if ids.make_id("src_", board := normalize_url(lane.reads)) == lane.source_id:
        return None
    for source in tx.paused_sources:
        if "://" in source.url and _board_in(spec, normalize_url(source.url)) == _board_in(spec, board):
            is_one_ad = row_of(tx.db, tasks, observe_task_id(ids.url_hash(source.url)))
            if not is_one_ad:
                return tx.switches["source", source.source_id]
    return None


def _board_in(spec: AdapterSpec, url: str) -> object:
    """What all spellings of a board's address share: the named groups of the adapter's pattern."""
    match = next(filter(None, (re.match(pattern, url) for pattern in spec.patterns)), None)
    return (match and {name: part.lower() for name, part in match.groupdict().items() if part}) or url


def rate_of(tx: Transaction, host: str | None, spec: AdapterSpec | None) -> float:
    """Requests a minute that the whole fleet may send to a host."""
    return tx.settings.host_rates.get(host or "", spec.requests_per_minute if spec else 60)


def longest_wait(tx: Transaction, source: SourceRow | None) -> float:
    """A source's freshness window."""
    return float((source and source.freshness_seconds) or tx.settings.freshness_seconds)


def shortest_wait(tx: Transaction, lane: LaneRow, source: SourceRow | None) -> float:
    """How long a source asks to be left alone after a reading, in its terms or in its feed."""
    spec = tx.specs.get(lane.adapter_id)
    return float(max(spec.min_refresh_seconds if spec else 0, (source and source.ttl_seconds) or 0))


def host_ready_at(tx: Transaction, spent_until: float | None, paused_until: float | None) -> float:
    """When a host with these times in its row may next be leased."""
    paused = paused_until if tx.budgets else 0
    spent = 0 if tx.run else spent_until
    return max(paused or 0, (spent or 0) - BURST_SECONDS)


def spend(tx: Transaction, lane: LaneRow, requests: float) -> None:
    """Charge requests to a lane's host, or give unused ones back."""
    if tx.budgets and lane.host and requests:
        host = _host(tx, lane)
        since = max(host.spent_until, tx.now) if requests > 0 else host.spent_until
        rate = rate_of(tx, lane.host, tx.specs.get(lane.adapter_id))
        put(tx.db, hosts, [replace(host, spent_until=since + requests * 60 / rate)])


def pause(tx: Transaction, lane: LaneRow, seconds: float, cohort: str) -> None:
    """Keep every device away from a lane's host."""
    if tx.budgets and lane.host:
        host = _host(tx, lane)
        until = max(host.paused_until, tx.now + seconds)
        put(tx.db, hosts, [replace(host, paused_until=until, paused_by=cohort)])


def last_paused_by(tx: Transaction, lane: LaneRow) -> str | None:
    """The cohort on whose word the host was paused within the last day."""
    host = _host(tx, lane)
    return host.paused_by if host.paused_until > tx.now - DAY else None


def _host(tx: Transaction, lane: LaneRow) -> HostRow:
    name = lane.host or ""
    return row_of(tx.db, hosts, name) or HostRow(name)


def queue_is_deep(tx: Transaction) -> bool:
    """Whether so many ads are due that finding more would only make the others staler."""
    due = (
        select(tasks.c.lane_id)
        .join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        .where(lanes.c.due_at <= tx.now, lanes.c.kind == "observe", tasks.c.due_at <= tx.now)
    )
    return bool(read(tx.db, due.offset(tx.settings.max_queue_depth).limit(1)))


def monthly_budget(tx: Transaction) -> float | None:
    """The request units that the database may spend in a month, if there is a limit."""
    on_cockroach = tx.db.dialect.name == "cockroachdb"
    return tx.settings.monthly_request_units or (COCKROACH_FREE_UNITS if on_cockroach else None)


def budget_wait(tx: Transaction) -> float:
    """Seconds until the database's budget allows more work. It is spread evenly, with one day's lead."""
    if not (budget := monthly_budget(tx)):
        return 0
    today = datetime.now(UTC)  # the database bills by the real calendar
    first = today.replace(day=1, hour=0, minute=0, second=0)
    month = calendar.monthrange(today.year, today.month)[1] * DAY
    this_month = select(func.sum(usage.c.request_units)).where(usage.c.day >= first.date().isoformat())
    spent = read(tx.db, this_month)[0][0] or 0
    allowed_at = spent / (_USABLE_SHARE * budget) * (month + DAY) - DAY
    return float(min(HOUR, max(0, allowed_at - (today - first).total_seconds())))
