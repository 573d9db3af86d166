"""What the operator's report reads. Each function takes the report's one snapshot, and only reads."""

import calendar
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import polars as pl
from sqlalchemy import Connection, exists, func, select, text

from jobcache import trust
from jobcache.lab.operations import drift
from jobcache.lab.rules import pauses_at
from jobcache.lab.sources import ARRIVED_LATER, short
from jobcache.lab.window import Window
from jobcache.query import frames
from jobcache.query.snapshot import Snapshots
from jobcache.store import Store, tables
from jobcache.store.tables import actions, devices, families, lanes, leases, tasks, usage, votes

AGES = {
    "under 6 hours": 6,
    "6 to 24 hours": 24,
    "1 to 2 days": 48,
    "2 to 7 days": 168,
    "over 7 days": float("inf"),
}
ANSWERS = ("ad", "partial", "unchanged", "closed", "not_ad", "list", "result")  # any other count is a fault
GROWTH_DAYS = 7
UNSCORED = ("vouched", "gateway")  # These standings are given, and not earned by votes.

_ACTION_WORDS = {"switch_off": "pause", "switch_on": "resume"}
_TARGET_KEYS = ("subject", "detail", "device", "adapter", "ad_id", "role_id", "name")
_HAS_VOTES = exists().where(votes.c.device_id == devices.c.device_id, votes.c.left_out_by.is_(None))


@dataclass(frozen=True)
class Ads:
    """How many ads each source has, how fresh they are, and which fields have drifted."""

    by_source: pl.DataFrame  # board, ads, open, new, closed, closed_lately, overdue, recent
    ages: dict[str, int]  # open ads, by how long ago they were last confirmed
    drift: pl.DataFrame

    def total(self, column: str) -> int:
        return int(self.by_source[column].sum())


def read_ads(
    store: Store, sources: pl.DataFrame, window: Window, drift_window: Window, earlier_drift: pl.DataFrame
) -> Ads:
    """Count the ads as they were at the window's end, a batch at a time."""
    known = sources.select("added_at", "freshness_seconds", board="url", watched=pl.col("state") != "paused")
    is_open, age = pl.col("status") == "open", (pl.lit(window.end) - pl.col("last_seen")).dt.total_seconds()
    growth = Window(window.end - timedelta(days=GROWTH_DAYS), window.end)
    counts, tallies, recounts, ages = [], [], [], Counter[str]()
    for batch in Snapshots(store).batches(drift.WATCHED, window.end):
        ads = batch.join(known, "board", "left")
        counts.append(
            ads.group_by("board").agg(
                ads=pl.len(),
                open=is_open.sum(),
                new=window.holds("first_seen").sum(),
                closed=window.holds("closed_at").sum(),
                closed_lately=drift_window.holds("closed_at").sum(),
                overdue=(is_open & pl.col("watched") & (age > pl.col("freshness_seconds"))).sum(),
                recent=(ARRIVED_LATER & growth.holds("first_seen")).sum(),
            )
        )
        current = ads.filter(is_open).with_columns(newer=ARRIVED_LATER & drift_window.holds("first_seen"))
        watched = current.filter("watched")
        tallies.append(drift.tally(watched, drift_window))
        recounts.append(drift.recount(watched, earlier_drift))
        bands = pl.coalesce(pl.when(age < hours * 3600).then(pl.lit(name)) for name, hours in AGES.items())
        ages.update(dict(current.group_by(bands).len().rows()))
    by_source = pl.concat(counts).group_by("board").sum()
    drifts = drift.drifting(pl.concat(tallies), pl.concat(recounts), drift_window)
    return Ads(by_source, {name: ages[name] for name in AGES}, drifts)


def read_switches(db: Connection, now: datetime) -> pl.DataFrame:
    """What was paused at this moment, and since when."""
    rows = [(*key, since) for key, since in pauses_at(db, now.timestamp()).items()]
    paused = pl.DataFrame(rows, {"kind": str, "target": str, "since": float}, orient="row")
    return paused.with_columns(frames.moment("since")).sort("since")


def read_rolled_back(db: Connection, now: datetime) -> set[str]:
    """The URLs of the sources that have votes which a rollback leaves out."""
    rollbacks = select(actions.c.action_id).where(
        actions.c.kind == "rollback", actions.c.at <= now.timestamp()
    )
    if not db.scalar(rollbacks.where(actions.c.undone_at.is_(None))):
        return set()
    left_out = select(tasks.c.source_id).join(votes, votes.c.task_id == tasks.c.task_id)
    chosen = tables.sources.c.source_id.in_(left_out.where(votes.c.left_out_by.in_(rollbacks)))
    return set(db.scalars(select(tables.sources.c.url).where(chosen)))


def read_queue(db: Connection, now: datetime, pauses: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """Tasks that are due, by kind. Work that the operator has switched off is not waiting."""
    due = (
        select(tasks.c.lane_id, func.count().label("due"), func.min(tasks.c.due_at).label("oldest"))
        .where(tasks.c.due_at <= now.timestamp())
        # An ad that its list has confirmed since it fell due is not waiting either.
        .where(tasks.c.seen_at.is_(None) | (tasks.c.seen_at <= tasks.c.due_at))
        .group_by(tasks.c.lane_id)
    )
    waiting = frames.read_frame(db, due, ["oldest"]).join(frames.read_frame(db, lanes), "lane_id")
    columns = {"source": "source_id", "adapter": "adapter_id", "task_class": "task_class"}
    for kind, target in pauses:
        stopped = pl.col(columns[kind]).eq_missing(target) if kind in columns else pl.lit(True)
        waiting = waiting.filter(~stopped)
    return waiting.group_by("kind").agg(pl.col("due").sum(), pl.col("oldest").min()).sort("oldest", "kind")


@dataclass(frozen=True)
class Leases:
    """What became of a window's leases."""

    total: int
    expired: int
    answers: Counter[str]
    faults: Counter[str]  # errors that devices reported, and answers that the broker refused


def read_leases(db: Connection, window: Window) -> Leases:
    """Count the leases that went out in the window, with their answers and faults."""
    start, end = window.start.timestamp(), window.end.timestamp()
    query = select(leases.c.expires_at, leases.c.ended_at, leases.c.counts).where(
        leases.c.leased_at.between(start, end)
    )
    total, expired, counts = 0, 0, Counter[str]()
    for lease in db.execute(query, execution_options={"yield_per": 10_000}):
        total += 1
        expired += lease.ended_at is None and lease.expires_at <= end
        counts.update(lease.counts or {})
    answers = Counter({name: count for name, count in counts.items() if name in ANSWERS})
    return Leases(total, expired, answers, counts - answers)


def read_quarantine(db: Connection, window: Window) -> pl.DataFrame:
    """Votes that are not served: those that wait, and those that lost in the window."""
    lost = (votes.c.state == "outvoted") & votes.c.decided_at.between(
        window.start.timestamp(), window.end.timestamp()
    )
    waits = (votes.c.state == "waiting") & (votes.c.cast_at <= window.end.timestamp())
    query = (
        select(
            votes.c.state,
            votes.c.device_id,
            func.count().label("votes"),
            func.min(votes.c.cast_at).label("oldest"),
        )
        .where(waits | lost, votes.c.left_out_by.is_(None))
        .group_by(votes.c.state, votes.c.device_id)
    )
    return frames.read_frame(db, query, ["oldest"])


def read_devices(db: Connection, policy: trust.Policy, now: datetime) -> pl.DataFrame:
    """The least trusted first. Labels and cohorts could tell who owns a device, so they are left out."""
    rows = []
    voted = set(db.scalars(select(devices.c.device_id).where(devices.c.revoked_at.is_not(None), _HAS_VOTES)))
    for row in db.execute(select(devices).where(devices.c.added_at <= now.timestamp())):
        device = msgspec.convert(row.standing, trust.Device)
        device.revoked = device.revoked and (row.revoked_at or 0) <= now.timestamp()
        rows.append(
            (
                row.device_id,
                row.kind,
                _standing(policy, device),
                device.overall.worst,
                row.app_version,
                row.seen_at,
                row.revoked_at,
                row.device_id in voted,
            )
        )
    schema = {
        "device_id": pl.String, "kind": pl.String, "standing": pl.String, "score": pl.Float64,
        "version": pl.String, "seen_at": pl.Float64, "revoked_at": pl.Float64, "votes_stand": pl.Boolean,
    }  # fmt: skip
    frame = pl.DataFrame(rows, schema, orient="row").with_columns(
        map(frames.moment, ("seen_at", "revoked_at"))
    )
    return frame.sort("score", "device_id", descending=[True, False])


def _standing(policy: trust.Policy, device: trust.Device) -> str:
    standings = {
        "revoked": device.revoked,
        "gateway": device.gateway,
        "vouched": device.vouched,
        "suspect": device.overall.worst > policy.suspect,
        "trusted": trust.is_trusted(policy, device),
    }
    return next((name for name, holds in standings.items() if holds), "ordinary")


def read_versions(db: Connection) -> pl.DataFrame:
    """Each version of each adapter and enricher, with its status and the votes that it won and lost."""
    rows = [
        (row.family, version, record.status, record.won, record.lost)
        for row in db.execute(select(families))
        for version, record in msgspec.convert(row.standing, trust.Family).versions.items()
    ]
    schema = {
        "adapter": pl.String,
        "version": pl.String,
        "status": pl.String,
        "won": pl.Int64,
        "lost": pl.Int64,
    }
    return pl.DataFrame(rows, schema, orient="row").sort(pl.col("status") == "promoted", "adapter", "version")


def read_actions(db: Connection, window: Window) -> pl.DataFrame:
    """What was done in the window, and to what. A person's reason is private, so it is left out."""
    end = window.end.timestamp()
    logged = select(actions).where(actions.c.at > window.start.timestamp(), actions.c.at <= end)
    urls = {row.source_id: row.url for row in db.execute(select(*tables.sources.c["source_id", "url"]))}
    rows = [
        (
            row.at,
            _ACTION_WORDS.get(row.kind, row.kind.replace("_", " ")),
            _target(row.details, urls),
            row.reason if row.details.get("by") == "trust" else None,
            row.action_id,
            row.undone_at is not None and row.undone_at <= end,
        )
        for row in db.execute(logged.order_by(actions.c.at.desc()))
    ]
    schema = {"at": float, "action": str, "target": str, "why": str, "id": str, "undone": bool}
    return pl.DataFrame(rows, schema, orient="row").with_columns(frames.moment("at"))


def _target(details: Mapping[str, Any], urls: Mapping[str, str]) -> str:
    """Name what an action was about. A cohort's tag could tell who owns a device, so it is not shown."""
    named = [str(details[key]) for key in _TARGET_KEYS if details.get(key)]
    named += [f"{key} {details[key]}" for key in ("since", "until") if details.get(key)]
    named += [f"{name} = {value}" for name, value in details.get("changes", {}).items()]
    named += ["a cohort"] if details.get("cohort") else []
    return ", ".join(short(urls[name]) if name in urls else name for name in named) or "everything"


@dataclass(frozen=True)
class Costs:
    """The request units that the database bills, and the store's size."""

    month_units: float
    forecast_units: float  # by the month's end, at the last week's rate
    size: int | None  # in bytes; CockroachDB doesn't tell


def read_costs(db: Connection, now: datetime) -> Costs:
    """Add up this month's request units, and forecast them from the last week's."""
    today = now.astimezone(UTC).date()
    query = select(usage.c.day, func.sum(usage.c.request_units).label("units")).group_by(usage.c.day)
    daily = frames.read_frame(db, query.where(usage.c.day <= today.isoformat()))
    daily = daily.with_columns(pl.col("day").str.to_date("%Y-%m-%d")).sort("day")
    month = daily.filter(pl.col("day") >= today.replace(day=1))["units"].sum()
    week = daily.filter(pl.col("day") > today - timedelta(days=GROWTH_DAYS))["units"].sum()
    days = min(GROWTH_DAYS, (today - daily["day"][0]).days + 1) if daily.height else 1
    left = calendar.monthrange(today.year, today.month)[1] - today.day
    return Costs(float(month), float(month) + float(week) / days * left, _size(db))


def _size(db: Connection) -> int | None:
    query = {
        "sqlite": "select page_count * page_size from pragma_page_count(), pragma_page_size()",
        "postgresql": "select pg_database_size(current_database())",
    }.get(db.dialect.name)
    return int(db.scalar(text(query))) if query else None
