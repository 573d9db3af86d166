"""Noticing that a source has stopped filling a field, though every request to it succeeds.

It shows in two ways. Ads that had the field lose it when they are read again, or ads that arrive
later lack it. Both are told from the store alone, so the first report can notice them too.

Those signs fade, as the ads that had the field close. So each run hands its drifts to the next,
which keeps them until the field is filled again.
"""

from math import log

import polars as pl

from jobcache.lab.sources import ARRIVED_LATER
from jobcache.lab.window import Window

WATCHED = (
    "title", "organization", "description", "location", "locality", "country_code", "remote",
    "employment_type", "salary_min", "salary_currency", "salary_period", "posted_at", "valid_through",
)  # fmt: skip
MIN_ADS = 3
CHANCE = 0.001  # how unlikely the new ads' gap must be, at the rate of the older ones
SCHEMA = {
    "source": pl.String,
    "field": pl.String,
    "before": pl.Float64,
    "now": pl.Float64,
    "among": pl.String,
    "since": pl.Float64,  # the epoch time after which an ad is among the "new ads"
}


def tally(ads: pl.DataFrame, window: Window) -> pl.DataFrame:
    """Counts by source and field, which add up across batches. Ads marked `newer` are counted apart."""
    edited = window.holds("changed_at")

    def counts(field: str) -> pl.LazyFrame:
        has = pl.col(field).is_not_null()
        lost = ~has & edited & pl.col("changed").list.contains(field).fill_null(False)
        totals = (
            ads.lazy()
            .group_by("board")
            .agg(
                ads=pl.len(),
                filled=has.sum(),
                lost=lost.sum(),
                new=pl.col("newer").sum(),
                new_filled=(has & pl.col("newer")).sum(),
            )
        )
        return totals.with_columns(field=pl.lit(field))

    return pl.concat(map(counts, WATCHED)).collect()


def recount(ads: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """For each earlier drift, how many of the ads that it is about have the field today."""
    has = pl.coalesce(
        pl.when(pl.col("field") == field).then(pl.col(field).is_not_null()) for field in WATCHED
    )
    is_new = ARRIVED_LATER & (pl.col("first_seen").dt.epoch("s") >= pl.col("since").floor())
    return (
        earlier.lazy()
        .join(ads.lazy(), left_on="source", right_on="board")
        .filter(is_new | (pl.col("among") == "open ads"))
        .group_by(*SCHEMA)
        .agg(ads=pl.len(), filled=has.sum())
        .collect()
    )


def drifting(tallies: pl.DataFrame, recounts: pl.DataFrame, window: Window) -> pl.DataFrame:
    """The fields that are filled at most half as often as they were. `recent` ones fell in the window."""
    lasting = (
        recounts.group_by(*SCHEMA)
        .sum()
        .with_columns(now=pl.col("filled") / pl.col("ads"))
        .filter(pl.col("now") <= pl.col("before") / 2)
        .select(*SCHEMA, recent=False)
    )
    return (
        pl.concat([_fallen(tallies, window).with_columns(recent=True), lasting])
        .unique(["source", "field"], keep="first")
        .sort("source", ~pl.col("recent"), pl.col("field").cast(pl.Enum(WATCHED)))
    )


def _fallen(tallies: pl.DataFrame, window: Window) -> pl.DataFrame:
    found = []
    for row in tallies.drop_nulls("board").group_by("board", "field").sum().iter_rows(named=True):
        ads, filled, lost, new = row["ads"], row["filled"], row["lost"], row["new"]
        place = {"source": row["board"], "field": row["field"], "since": window.start.timestamp()}
        if lost >= MIN_ADS and lost >= filled:
            found.append(place | {"before": (filled + lost) / ads, "now": filled / ads, "among": "open ads"})
        elif min(new, ads - new) >= MIN_ADS:
            before, now = (filled - row["new_filled"]) / (ads - new), row["new_filled"] / new
            if now < before / 2 and _surprise(now, before * (ads - new) / (ads - new + 1)) * new > -log(
                CHANCE
            ):
                found.append(place | {"before": before, "now": now, "among": "new ads"})
    return pl.DataFrame(found, SCHEMA)


def _surprise(seen: float, expected: float) -> float:
    """Chernoff: n ads fall this far short with a chance below exp(-n × this)."""
    return sum(p * log(p / q) for p, q in ((seen, expected), (1 - seen, 1 - expected)) if p)
