"""The market at one moment: what is open, what moved in the window, and what it pays."""

from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

import polars as pl
import pycountry

from jobcache.lab import page, sources
from jobcache.lab.market.parameters import MarketParameters
from jobcache.lab.market.trends import ENDED, ORIGIN, WEEK, Trends
from jobcache.lab.rules import rules_at
from jobcache.lab.window import Window, ago
from jobcache.query import frames
from jobcache.query.snapshot import Snapshots

# The coverage chart shows how often each of these fields is filled.
COVERED = (
    "title", "organization", "description", "location", "locality", "country_code", "remote",
    "employment_type", "language", "salary_min", "salary_currency", "salary_period", "posted_at",
    "valid_through",
)  # fmt: skip
# Only these fields are read, to save memory. A section that needs another adds it here.
FIELDS_READ = (*COVERED, "salary_max", "url")
MIN_SAMPLE = 3

_IS_OPEN = pl.col("status") == "open"
# The report only asks whether these are filled, so it doesn't hold their values.
_ONLY_COUNTED = pl.col("description", "employment_type", "language").is_not_null().replace(False, None)
# A correction, such as a parser's fix, is no news of the market.
_IS_NEWS = pl.col("kind").is_in(["changed", "closed", "reopened"])
_IS_IMPLAUSIBLE = pl.col("salary_implausible").fill_null(False)
_TALLY = (pl.len().alias("jobs"), pl.col("is_new").sum().alias("new"))


@dataclass(frozen=True)
class Market:
    """The job market report's figures, as polars frames. `Market.read(parameters)` makes one."""

    parameters: MarketParameters
    window: Window
    ads: pl.DataFrame  # These pass the filters, and are as the store showed them at the window's end.
    sources: pl.DataFrame
    trends: Trends

    @classmethod
    def read(cls, parameters: MarketParameters) -> Self:
        """Read the store that the parameters name."""
        with parameters.opened() as store, store.read() as db, closing(Snapshots(store)) as snapshots:
            window = parameters.window(timedelta(days=parameters.days))
            known = sources.read_sources(rules_at(db, window.end.timestamp()))
            is_chosen, chosen, read = parameters.chooses(known, snapshots), [], []
            for batch in snapshots.batches(FIELDS_READ, window.end):
                chosen.append(batch.filter(is_chosen).with_columns(_ONLY_COUNTED))
                read.append(_times_read(batch.select(ORIGIN, first_read="first_seen", last_read="last_seen")))
            # A list that has become empty was read too, though no ad was seen then.
            lists = known.filter(pl.col("listed_at") <= window.end).select(board="url", last_read="listed_at")
            since = min(window.start, window.end - parameters.weeks * WEEK)
            changes = snapshots.changes(_IS_NEWS & (pl.col("at") >= since), window.end)
        ads = pl.concat(chosen, rechunk=True)  # With one chunk, filtered frames share its texts.
        watched = _times_read(pl.concat([*read, lists], how="diagonal"))
        return cls(
            parameters, window, ads, known, Trends(ads, watched, changes, window.end, parameters.weeks)
        )

    @cached_property
    def open_ads(self) -> int:
        return int(self.ads.select(_IS_OPEN.sum()).item())

    @cached_property
    def jobs(self) -> pl.DataFrame:
        """One open ad for each role, with when the job `began`, if known, and whether it `is_new`."""
        jobs = _one_each(self.ads, _IS_OPEN)
        began = jobs.select("role_id").join(self._began, "role_id", "left", maintain_order="left")["began"]
        return jobs.with_columns(began).with_columns(is_new=self.window.holds("began"))

    @cached_property
    def _began(self) -> pl.DataFrame:
        """When each role began. An old ad is not new because we first read it today, nor is a repost."""
        began = pl.min_horizontal(pl.col("posted_at").cast(frames.MOMENT), "first_seen")
        undated = pl.col("posted_at").is_null() & ~sources.ARRIVED_LATER.fill_null(False)
        added = self.sources.select("added_at", board="url")
        return (
            self.ads.select("role_id", "posted_at", "first_seen", "board")
            .join(added, "board", "left")
            .group_by("role_id")
            .agg(began=pl.when(~undated.any()).then(began.min()))
        )

    @cached_property
    def new(self) -> pl.DataFrame:
        return self.jobs.filter("is_new").sort("began", "ad_id", descending=True)

    def weeks(self, count: int) -> dict[datetime, int]:
        """How many of the open jobs began in each of the last weeks, by the week's end."""
        ends = [self.window.end - WEEK * back for back in reversed(range(count))]
        return {end: self.jobs.select(Window(end - WEEK, end).holds("began").sum()).item() for end in ends}

    @cached_property
    def changed(self) -> pl.DataFrame:
        """Open jobs with an ad that its employer edited in the window, and the fields that `changed`."""
        edits = self.trends.changes.filter(self.window.holds("at"), kind="changed").group_by("ad_id")
        fields = edits.agg(changed=pl.col("field").unique(maintain_order=True), changed_at=pl.max("at"))
        changed = _one_each(self.ads.drop("changed", "changed_at").join(fields, "ad_id"), _IS_OPEN)
        return changed.sort("changed_at", "ad_id", descending=True)

    @cached_property
    def closed(self) -> pl.DataFrame:
        """Jobs whose last open ad closed, or passed its closing date, in the window."""
        return self._ended.filter(self.window.holds("ended")).sort("ended", "ad_id", descending=True)

    @cached_property
    def _ended(self) -> pl.DataFrame:
        """The last ad of each job that is no longer open, with when the job `began` and `ended`."""
        gone = self.ads.with_columns(ended=ENDED).join(self.jobs.select("role_id"), "role_id", "anti")
        last = _one_each(gone, pl.col("ended") == pl.max("ended").over("role_id"))
        return last.filter(pl.col("status") != "stale").join(self._began, "role_id")

    @cached_property
    def days_on_market(self) -> pl.DataFrame:
        """How many `days` each job was open, of those with a known start that ended in these weeks."""
        period = Window(self.window.end - self.parameters.weeks * WEEK, self.window.end)
        days = (pl.col("ended") - pl.col("began")).dt.total_seconds() / 86400
        return self._ended.filter(period.holds("ended"), days >= 0).select("occupation", days=days)

    @cached_property
    def employers(self) -> pl.DataFrame:
        named = self.jobs.drop_nulls("organization").group_by("org_id")
        return _ranked(named.agg(*_TALLY, name=pl.col("organization").mode().min()).drop("org_id"))

    def count(self, field: str | pl.Expr) -> pl.DataFrame:
        """Open jobs, and the new ones among them, by one field's value. The commonest comes first."""
        values = self.jobs.select("is_new", name=field)
        values = values.explode("name") if values["name"].dtype == pl.List else values
        return _ranked(values.drop_nulls().group_by("name").agg(*_TALLY))

    @cached_property
    def countries(self) -> pl.DataFrame:
        return self.count("country_code").with_columns(pl.col("name").map_elements(country_name, pl.String))

    @cached_property
    def towns(self) -> pl.DataFrame:
        town = pl.concat_str("locality", "country_code", separator=", ", ignore_nulls=True)
        return self.count(pl.when(pl.col("locality").is_not_null()).then(town))

    @cached_property
    def remote_share(self) -> float | None:
        """The share of fully remote jobs, among those that say where the work is done."""
        said = self.jobs["remote"].drop_nulls()
        return int((said == "remote").sum()) / len(said) if len(said) else None

    @cached_property
    def paid(self) -> pl.DataFrame:
        """The middle of each stated range. Without its currency and period, an amount says nothing."""
        stated = self.jobs.filter(~_IS_IMPLAUSIBLE).select(
            pl.col("role_family", "occupation", "region_code"),
            currency="salary_currency",
            period="salary_period",
            pay=pl.mean_horizontal("salary_min", "salary_max"),
        )
        return stated.drop_nulls(["currency", "period", "pay"])

    @cached_property
    def pay(self) -> pl.DataFrame:
        return self.pay_by()

    def pay_by(self, *columns: str) -> pl.DataFrame:
        """The spread of stated pay by currency, period and any of role_family, occupation and region_code."""
        return spread(self.paid, "pay", "currency", "period", *columns)

    def yearly_pay_by(self, *columns: str) -> pl.DataFrame:
        """The spread of a year's pay by these columns of `jobs`, in the parameter's currency or in each."""
        return spread(self._yearly, "pay", "currency", *columns)

    @cached_property
    def _yearly(self) -> pl.DataFrame:
        jobs = self.jobs.filter(pl.coalesce("salary_year_min", "salary_year_max").is_not_null())
        if not self.parameters.currency:
            return jobs.with_columns(currency="salary_currency", pay=pl.mean_horizontal("^salary_year_m..$"))
        from jobcache.tabular.pay import convert_pay

        converted: pl.DataFrame = convert_pay(jobs, self.parameters.currency)
        return converted.with_columns(
            currency="converted_currency", pay=pl.mean_horizontal("^converted_m..$")
        )

    @cached_property
    def implausible_pay(self) -> int:
        """How many open jobs state pay that can't be right, and are left out of the pay figures."""
        return self.jobs.filter(_IS_IMPLAUSIBLE).height

    @cached_property
    def unconverted_pay(self) -> int:
        """How many open jobs state pay in a currency that has no public rate."""
        return self._yearly["pay"].null_count()

    @cached_property
    def coverage(self) -> dict[str, float]:
        """The share of open ads that fill each field."""
        filled = (pl.col(COVERED).is_not_null() & _IS_OPEN).sum() / self.open_ads
        return self.ads.select(filled).row(0, named=True) if self.open_ads else {}

    @cached_property
    def is_sample(self) -> bool:
        """Whether every source is one of the bundled sample's."""
        return sources.all_sample(self.sources)

    @property
    def verdict(self) -> str:
        if self.ads.is_empty():
            return (
                "No ad matches these parameters."
                if self.parameters.filters
                else "No data: the store holds no ads for this time."
            )
        days = "day" if self.parameters.days == 1 else f"{self.parameters.days} days"
        jobs = page.counted(self.jobs.height, "open job")
        employers, unnamed = self.employers["name"], self.jobs["organization"].null_count()
        who = page.shown(employers[0]) if len(employers) == 1 else page.counted(len(employers), "employer")
        # A first reading can't have seen a job close.
        closed = f" and {self.closed.height:,} closed" if self.closed.height or not self.watched_since else ""
        where = f" at {who.removesuffix('.')}" if len(employers) else ""
        if where and unnamed:
            where = f": {self.jobs.height - unnamed:,}{where}, and {unnamed:,} whose employer is not named"
        return f"{jobs}{where}. In the last {days}, {self.new.height:,} appeared{closed}."

    @property
    def watched_since(self) -> datetime | None:
        """When the first source was read, if that was after the window began."""
        first: datetime | None = self.sources.select(pl.min("added_at")).item()
        return first if first and first > self.window.start else None

    @property
    def data_age(self) -> str:
        newest = self.ads.select(pl.col("last_seen").max().clip(upper_bound=self.window.end)).item()
        return ago(newest, self.window.end)

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "as_of": self.window.end,
            "since": self.window.start,
            "sample": self.is_sample,
            "open_ads": self.open_ads,
            "open_jobs": self.jobs.height,
            "new": self.new.height,
            "changed": self.changed.height,
            "closed": self.closed.height,
            "employers": self.employers.height,
            "remote_share": self.remote_share,
            "pay": self.pay.to_dicts(),
            "implausible_pay": self.implausible_pay,
            "weeks": self.trends.weeks.to_dicts(),
            "median_days_on_market": self.days_on_market["days"].median(),
            "rising_skills": self.trends.rising_skills.head(self.parameters.top).to_dicts(),
            "coverage": self.coverage,
            "parameters": self.parameters.stated,
            "sources": dict(self.sources.group_by("state").len().sort("state").rows()),
        }


def country_name(code: str) -> str:
    """The English name for an ISO 3166-1 code, or the code itself if it is unknown."""
    country = pycountry.countries.get(alpha_2=code)
    return str(getattr(country, "common_name", country.name)) if country else code


def spread(jobs: pl.DataFrame, column: str, *keys: str) -> pl.DataFrame:
    """The count and the quartiles of a column in each group that is large enough, the largest first."""
    value = pl.col(column)
    groups = (
        jobs.select(column, *keys)
        .drop_nulls()
        .group_by(keys)
        .agg(
            jobs=pl.len(),
            lower_quartile=value.quantile(0.25, "linear"),
            median=value.median(),
            upper_quartile=value.quantile(0.75, "linear"),
        )
    )
    return groups.filter(pl.col("jobs") >= MIN_SAMPLE).sort(-pl.col("jobs").cast(pl.Int64), *keys)


def _times_read(times: pl.DataFrame) -> pl.DataFrame:
    return times.group_by("board").agg(pl.min("first_read"), pl.max("last_read"))


def _one_each(ads: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
    """Of each role's wanted ads, the one that says the most."""
    said = pl.sum_horizontal(pl.col("salary_min", "remote", "country_code", "locality").is_not_null())
    rows = ads.select("role_id", "ad_id", said=said, wanted=wanted).with_row_index().filter("wanted")
    best = rows.sort("said", "ad_id", descending=True).unique("role_id", keep="first")
    return ads[best["index"].sort()]


def _ranked(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("jobs", "name", descending=[True, False])
