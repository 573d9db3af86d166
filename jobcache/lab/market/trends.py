"""How the market moves from week to week.

A store grows when a source is added, and shrinks when one is dropped. Neither says anything of the market.
So each week is compared with the week before on the sources that were read in both, and on no others.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import polars as pl

from jobcache.lab.sources import FIRST_READING
from jobcache.query.frames import MOMENT
from jobcache.store.history.log import STALE_DAYS

WEEK = timedelta(weeks=1)
SKILL_WEEKS = 4
# A skill is rising if its share grew by this many standard errors. With hundreds of skills, a lower bar would
# name some by chance.
MIN_RISE = 3

_WEEK_SCHEMA = {"week": MOMENT} | dict.fromkeys(("sources", "open", "new", "closed"), pl.Int64)
_ENDED = pl.min_horizontal(
    "closed_at",
    pl.col("valid_through").cast(MOMENT) + timedelta(days=1),
    pl.when(pl.col("status") == "stale").then(pl.col("last_seen") + timedelta(days=STALE_DAYS)),
)
# This is when an ad stopped being open. It is null for one that still is.
ENDED = pl.when(pl.col("status") != "open").then(_ENDED)

# An imported ad has no source, so its site stands in for one. A dump of another site is then no boom either.
ORIGIN = pl.coalesce("board", pl.col("url").str.extract(r"://([^/]+)"), pl.lit("")).alias("board")


@dataclass(frozen=True)
class Trends:
    """The chosen ads over the weeks that end at `end`."""

    ads: pl.DataFrame
    watched: pl.DataFrame  # Each `board` has its `first_read` and `last_read`, over all of its ads.
    changes: pl.DataFrame  # These are the change log's rows for these weeks.
    end: datetime
    week_count: int

    @cached_property
    def weeks(self) -> pl.DataFrame:
        """Each week's end, with its open, new and closed jobs at the sources that were read throughout.

        `change` is the growth in open jobs over that week. A week's counts times its `scale` show the market
        as if the last week's sources had always been read: it chains the changes back from that week.
        """
        rows = []
        for back in reversed(range(self.week_count)):
            end = self.end - back * WEEK
            if not (boards := self._read_in_both(end - WEEK)).is_empty():
                jobs = self._jobs(boards, end - WEEK, end)
                new, closed = (~jobs["before"]).sum(), (~jobs["after"]).sum()
                rows.append((end, len(boards), jobs["after"].sum(), new, closed))
        before = pl.col("open") - pl.col("new") + pl.col("closed")
        growth = pl.when(before > 0).then(pl.col("open") / before)
        later_growth = growth.fill_null(1).shift(-1, fill_value=1).cum_prod(reverse=True)
        scale = pl.last("open") / later_growth / pl.col("open")
        return pl.DataFrame(rows, _WEEK_SCHEMA, orient="row").with_columns(
            change=growth - 1, scale=pl.when(scale.is_finite() & (scale > 0)).then(scale).otherwise(1)
        )

    @cached_property
    def skills_since(self) -> datetime | None:
        """When the period began whose new jobs `rising_skills` compares with the jobs that were open then."""
        return min(self.weeks["week"].tail(SKILL_WEEKS)) - WEEK if self.weeks.height else None

    @cached_property
    def rising_skills(self) -> pl.DataFrame:
        """The skills that new jobs ask for clearly more often than older jobs did, with both shares."""
        start = self.skills_since or self.end
        jobs = self._jobs(self._read_in_both(start, self.end - WEEK), start, self.end)
        older = int(jobs["before"].sum())
        newer = jobs.height - older
        # There is a row for each job and skill, so both are numbers here: texts would take far more memory.
        skills = self.ads.select("role_id", skill=pl.col("skills").cast(pl.List(pl.Categorical)))
        asked = skills.join(jobs.with_row_index(), "role_id").select("index", "before", "skill")
        counts = (
            asked.explode("skill")
            .drop_nulls()
            .group_by("skill")
            .agg(old=pl.col("index").filter("before").n_unique(), jobs=pl.n_unique("index"))
            .cast({"skill": pl.String})
        )
        before, now = pl.col("old") / older, (pl.col("jobs") - pl.col("old")) / newer
        pooled = pl.col("jobs") / jobs.height
        error = (pooled * (1 - pooled) * jobs.height / pl.lit(older * newer, pl.Float64)).sqrt()
        rise = ((now - before) / error).fill_nan(0)
        rising = counts.filter(rise >= MIN_RISE).sort(now - before, "skill", descending=[True, False])
        return rising.select("skill", before=before, now=now, new_jobs=pl.col("jobs") - pl.col("old"))

    def _read_in_both(self, start: datetime, read_after: datetime | None = None) -> pl.Series:
        """The sources that had been read by `start`, and were read again later."""
        both = (pl.col("first_read") <= start) & (pl.col("last_read") > max(start, read_after or start))
        return self.watched.filter(both)["board"]

    def _jobs(self, boards: pl.Series, start: datetime, end: datetime) -> pl.DataFrame:
        """The roles that were open at some time in a period, and whether each was `before` and `after` it."""

        def still_open(moment: datetime) -> pl.Expr:
            return (pl.col("until") > moment).fill_null(True)

        spells = self._spells.filter(
            pl.col("board").is_in(boards.implode()), pl.col("since") <= end, still_open(start)
        )
        return spells.group_by("role_id").agg(
            before=(pl.col("since") <= start).any(), after=still_open(end).any()
        )

    @cached_property
    def _spells(self) -> pl.DataFrame:
        """Each stretch of time in which an ad was open. An ad that closed and reopened has several."""
        first_read = pl.col("first_read")
        # A first reading takes a while, but all that it finds was open when it began.
        since = pl.when(pl.col("first_seen") < first_read + FIRST_READING).then(first_read)
        ads = self.ads.select("ad_id", "role_id", ORIGIN, "first_seen", ended=ENDED).join(
            self.watched, "board"
        )
        first = ads.select("ad_id", since=since.otherwise("first_seen"))
        turns = self.changes.filter(pl.col("kind").is_in(["closed", "reopened"])).with_columns(
            # An ad that closed before these weeks has been shut since they began.
            shut=pl.col("at").shift().over("ad_id").fill_null(self.end - self.week_count * WEEK)
        )
        again = turns.filter(kind="reopened").select("ad_id", "shut", since="at")
        return (
            pl.concat([first, again], how="diagonal")
            .join(ads.select("ad_id", "role_id", "board", "ended"), "ad_id", maintain_order="left")
            .with_columns(until=pl.coalesce(pl.col("shut").shift(-1).over("ad_id"), "ended"))
        )
