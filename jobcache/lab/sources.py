"""Each source's health, as both reports show it."""

from datetime import UTC, datetime, timedelta

import polars as pl
from sqlalchemy import select

from jobcache import sample
from jobcache.broker.ads.sources import list_sources
from jobcache.broker.state.transaction import Transaction
from jobcache.lab import page
from jobcache.lab.window import ago
from jobcache.query import frames
from jobcache.store.rows import Record
from jobcache.store.tables import sources

# The worst first. Only the operator's report, which compares the fields, finds a source drifting.
TROUBLED = ("failing", "fell", "overdue", "degraded", "drifting")
STATES = (*TROUBLED, "cut short", "not read yet", "paused", "not recorded", "ok")

_TIMES = ("added_at", "read_at", "listed_at")
_SCHEMA: dict[str, pl.DataType | type[pl.DataType]] = {
    **dict.fromkeys(("url", "adapter_id", "health", "problem"), pl.String),
    **dict.fromkeys((*_TIMES, "freshness_seconds", "ttl_seconds"), pl.Float64),
    "found": pl.Int64,
    "complete": pl.Boolean,
    "tags": pl.List(pl.String),
}

# A source's first reading brings its whole past at once. This marks the ads that came after it.
FIRST_READING = timedelta(hours=1)
ARRIVED_LATER = pl.col("first_seen") > pl.col("added_at") + FIRST_READING


def read_sources(tx: Transaction) -> pl.DataFrame:
    """The sources known at `tx.now`, the worst first, with the health that `cache.sources()` gives them."""
    now = datetime.fromtimestamp(tx.now, UTC)
    listed = pl.DataFrame([*list_sources(tx), *_removed_since(tx)], _SCHEMA)
    listed = listed.with_columns(map(frames.moment, _TIMES))
    # The store keeps only a source's last reading, so a backfill can't tell how an earlier one went.
    is_later = (pl.col("read_at") > now).fill_null(False)
    is_paused, is_cut = pl.col("health") == "paused", (pl.col("health") == "ok") & ~pl.col("complete")
    paused_adapters = [target for kind, target in tx.switches if kind == "adapter"]
    paused = pl.when(is_paused | pl.col("adapter_id").is_in(paused_adapters)).then(pl.lit("paused"))
    state = paused.when(is_later).then(pl.lit("not recorded")).when(is_cut).then(pl.lit("cut short"))
    found = (
        listed.filter(pl.col("added_at") <= now)
        .filter(~is_paused | pl.col("listed_at").is_not_null())  # A mistyped source is dropped by pausing it.
        .select(
            pl.col("url", "tags", "added_at"),
            pl.when(~is_later).then(pl.col("found", "listed_at", "problem")).name.keep(),
            pl.max_horizontal(
                pl.col("freshness_seconds").fill_null(tx.settings.freshness_seconds), "ttl_seconds"
            ),
            state=state.otherwise("health"),
        )
    )
    return worst_first(found)


def _removed_since(tx: Transaction) -> list[Record]:
    shown = sources.c["source_id", "url", "adapter_id", "added_at", "listed_at", "freshness_seconds"]
    return [
        {**row, "health": "paused" if ("source", row["source_id"]) in tx.switches else "not recorded"}
        for row in tx.db.execute(select(*shown).where(sources.c.removed_at > tx.now)).mappings()
    ]


def read_stopped(tx: Transaction, known: pl.DataFrame) -> dict[str, str]:
    """Whether each source that is no longer read is "paused" or "removed", by its URL."""
    removed = tx.db.scalars(select(sources.c.url).where(sources.c.removed_at <= tx.now))
    paused = [*known.filter(state="paused")["url"], *(source.url for source in tx.paused_sources)]
    return dict.fromkeys(paused, "paused") | dict.fromkeys(removed, "removed")


def worst_first(found: pl.DataFrame) -> pl.DataFrame:
    """Sort sources by their state, and then by URL."""
    return found.sort(pl.col("state").cast(pl.Enum(STATES)), "url")


def all_sample(found: pl.DataFrame) -> bool:
    """Whether there are sources, and all of them are the bundled sample's."""
    return bool(found.height) and all(map(sample.holds, found["url"]))


def sample_notices(found: pl.DataFrame) -> list[str]:
    """What to say of invented ads, if the store holds any."""
    if all_sample(found):
        return ["Sample data: the employers and their ads are invented"]
    count = sum(map(sample.holds, found["url"]))
    return [f"The ads of {page.counted(count, 'sample source')} are invented"] if count else []


def short(url: str) -> str:
    """A URL without its scheme and last slash."""
    return url.split("://", 1)[-1].rstrip("/")


def health_table(found: pl.DataFrame, now: datetime, limit: int = 25) -> page.Block:
    """A table of sources, with each one's state, last list and problem."""
    rows = [
        {
            "source": short(source["url"]),
            "state": source["state"],
            "ads_listed": source["found"],
            "last_listed": ago(source["listed_at"], now) if source["found"] is not None else "",
            "note": source["problem"],
        }
        for source in found.iter_rows(named=True)
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    return page.table(
        table if found["problem"].count() else table.drop("note", strict=False), limit, "No sources yet."
    )
