"""Each source's health, as both reports show it."""

import time
from datetime import datetime, timedelta
from random import Random

import polars as pl
from sqlalchemy import Connection, func, select

from jobcache import sample
from jobcache.broker.ads.suggestions import SUGGESTED
from jobcache.broker.state.transaction import Transaction
from jobcache.lab import page
from jobcache.lab.window import ago
from jobcache.query import frames
from jobcache.store.tables import sources, switches, tasks

SAMPLE_NOTICE = "Sample data: the employers and their ads are invented"
# The worst first. Only the operator's report, which compares the fields, finds a source drifting.
STATES = ("failing", "stale", "degraded", "drifting", "cut short", "not read yet", "paused", "ok")
TROUBLED = STATES[:4]

STALE_AFTER_WINDOWS = 1.25  # a little slack, so that a collect which runs late raises no alarm
DEGRADED_SHARE = 0.2  # of a source's ads, whose last reading failed

# A source's first reading brings its whole past at once. This marks the ads that came after it.
ARRIVED_LATER = pl.col("first_seen") > pl.col("added_at") + timedelta(hours=1)


def rules_in(db: Connection) -> Transaction:
    """The settings and the policy, as a broker would read them from this snapshot."""
    return Transaction(db, time.time(), Random(), {}, {})


def read_sources(db: Connection, now: datetime) -> pl.DataFrame:
    """The sources known at `now`, the worst first."""
    failing = select(
        tasks.c.source_id, func.count().label("failing_ads"), func.max(tasks.c.error).label("error")
    )
    failing = failing.where(tasks.c.attempts > 0, tasks.c.listed).group_by(tasks.c.source_id)
    window = pl.col("freshness_seconds").fill_null(rules_in(db).settings.freshness_seconds)
    allowed = pl.max_horizontal(window, "ttl_seconds")  # a feed may ask to be read less often
    paused = select(switches.c.target.label("source_id"), switches.c.since.label("paused"))
    frame = (
        frames.read_frame(db, sources, ("added_at", "read_at", "listed_at"))
        .filter(pl.col("added_at") <= now)
        .join(frames.read_frame(db, failing), "source_id", "left")
        .join(frames.read_frame(db, paused.where(switches.c.kind == "source")), "source_id", "left")
        .filter(pl.col("paused").is_null() | pl.col("listed_at").is_not_null())  # a mistyped one, dropped
        .with_columns(pl.col("failing_ads").fill_null(0), freshness_seconds=allowed)
    )
    idle = (pl.lit(now) - pl.coalesce("listed_at", "added_at")).dt.total_seconds()
    unread = pl.format(
        "{} of its ads can't be read: {}", "failing_ads", pl.col("error").str.json_path_match("$.message")
    )
    checks = {
        "paused": (pl.col("paused") <= now.timestamp(), pl.lit(None)),
        "ok": (pl.col("source_id") == SUGGESTED, pl.lit(None)),  # single ads, with no list to read
        "failing": (pl.col("error_code").is_not_null() & (pl.col("read_at") <= now), pl.col("error_message")),
        "stale": (idle > STALE_AFTER_WINDOWS * pl.col("freshness_seconds"), pl.lit("Its list is overdue.")),
        "not read yet": (pl.col("listed_at").is_null(), pl.lit(None)),
        "degraded": (pl.col("failing_ads") > DEGRADED_SHARE * pl.col("found"), unread),
        "cut short": (~pl.col("complete"), pl.col("note")),
    }
    states = (pl.when(test).then(pl.lit(state)) for state, (test, _) in checks.items())
    judged = frame.select(
        pl.col("source_id", "url", "complete", "added_at", "found", "listed_at", "freshness_seconds"),
        state=pl.coalesce(*states, pl.lit("ok")),
        problem=pl.coalesce(pl.when(test).then(why) for test, why in checks.values()),
    )
    return worst_first(judged)


def worst_first(found: pl.DataFrame) -> pl.DataFrame:
    return found.sort(pl.col("state").cast(pl.Enum(STATES)), "url")


def any_sample(found: pl.DataFrame) -> bool:
    return any(map(sample.holds, found["url"]))


def short(url: str) -> str:
    return url.split("://", 1)[-1].rstrip("/")


def health_table(found: pl.DataFrame, now: datetime, limit: int = 25) -> page.Block:
    rows = [
        {
            "source": short(source["url"]),
            "state": source["state"],
            "ads_listed": source["found"],
            "last_listed": ago(source["listed_at"], now),
            "note": source["problem"],
        }
        for source in found.iter_rows(named=True)
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    return page.table(
        table if found["problem"].count() else table.drop("note", strict=False), limit, "No sources yet."
    )
