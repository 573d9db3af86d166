"""What the job market report says. Its figures count jobs, so a job advertised twice counts once."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

import polars as pl
import pycountry
from pydantic import Field, field_validator

from jobcache.lab import page, sources
from jobcache.lab.window import ReportParameters, Window, ago
from jobcache.query import frames
from jobcache.query.snapshot import Snapshots

COVERED = (
    "title", "organization", "description", "location", "locality", "country_code", "remote",
    "employment_type", "language", "salary_min", "salary_currency", "salary_period", "posted_at",
    "valid_through",
)  # fmt: skip
MIN_PAY_SAMPLE = 3

_IS_OPEN = pl.col("status") == "open"
# The report only asks whether these are filled, so it doesn't hold their values.
_ONLY_COUNTED = pl.col("description", "employment_type", "language").is_not_null().replace(False, None)
_WEEK = timedelta(weeks=1)
_TALLY = (pl.len().alias("jobs"), pl.col("is_new").sum().alias("new"))


class MarketParameters(ReportParameters):
    days: int = Field(default=7, ge=1, le=3650)
    title: str = ""
    employer: str = ""
    country: str = ""
    top: int = Field(default=10, ge=1, le=100)

    @field_validator("country")
    @classmethod
    def _as_code(cls, country: str) -> str:
        try:
            return country and str(
                pycountry.countries.lookup("GB" if country.upper() == "UK" else country).alpha_2
            )
        except LookupError:
            raise ValueError(
                f"{country!r} is no country. Give a code such as DE, or an English name."
            ) from None


@dataclass(frozen=True)
class Market:
    parameters: MarketParameters
    window: Window
    ads: pl.DataFrame  # those that the parameters select, with their status at the window's end
    sources: pl.DataFrame

    @classmethod
    def read(cls, parameters: MarketParameters) -> Self:
        with parameters.opened() as store, store.read() as db:
            window = parameters.window(timedelta(days=parameters.days))
            batches = Snapshots(store).batches([*COVERED, "salary_max", "url"], window.end)
            chosen = (_selected(batch, parameters) for batch in batches)
            # In one chunk, so that each choice of its rows shares its texts.
            ads = pl.concat((batch.with_columns(_ONLY_COUNTED) for batch in chosen), rechunk=True)
            return cls(parameters, window, ads, sources.read_sources(db, window.end))

    @cached_property
    def open_ads(self) -> int:
        return int(self.ads.select(_IS_OPEN.sum()).item())

    @cached_property
    def jobs(self) -> pl.DataFrame:
        """One open ad for each role, with when the job `began`, if that can be told, and whether it `is_new`.

        An old ad is not new because we first read it today, nor an old job because it is posted again.
        """
        began = pl.min_horizontal(pl.col("posted_at").cast(frames.MOMENT), "first_seen")
        undated = pl.col("posted_at").is_null() & ~sources.ARRIVED_LATER
        roles = (
            self.ads.select("role_id", "posted_at", "first_seen", "board")
            .join(self.sources.select("added_at", board="url"), "board", "left")
            .group_by("role_id")
            .agg(began=pl.when(~undated.any()).then(began.min()))
            .with_columns(is_new=self.window.holds("began"))
        )
        jobs = _one_each(self.ads, _IS_OPEN)
        dates = jobs.select("role_id").join(roles, "role_id", "left", maintain_order="left")
        return jobs.hstack(dates.drop("role_id"))

    @cached_property
    def new(self) -> pl.DataFrame:
        return self.jobs.filter("is_new").sort("began", "ad_id", descending=True)

    def weeks(self, count: int) -> dict[datetime, int]:
        """How many of the open jobs began in each of the last weeks, by the week's end."""
        ends = [self.window.end - _WEEK * back for back in reversed(range(count))]
        return {end: self.jobs.select(Window(end - _WEEK, end).holds("began").sum()).item() for end in ends}

    @cached_property
    def changed(self) -> pl.DataFrame:
        changed = _one_each(self.ads, _IS_OPEN & self.window.holds("changed_at"))
        return changed.sort("changed_at", "ad_id", descending=True)

    @cached_property
    def closed(self) -> pl.DataFrame:
        """Jobs whose last open ad closed, or passed its closing date."""
        ended = pl.coalesce("closed_at", pl.col("valid_through").cast(frames.MOMENT) + timedelta(days=1))
        gone = _one_each(self.ads, ~_IS_OPEN & self.window.holds(ended)).with_columns(ended=ended)
        return gone.join(self.jobs.select("role_id"), "role_id", "anti").sort(
            "ended", "ad_id", descending=True
        )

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
        """Of the jobs that say where the work is done."""
        said = self.jobs["remote"].drop_nulls()
        return int((said == "remote").sum()) / len(said) if len(said) else None

    @cached_property
    def paid(self) -> pl.DataFrame:
        """The middle of each stated range. Without its currency and period, an amount says nothing."""
        stated = self.jobs.select(
            "role_family",
            currency="salary_currency",
            period="salary_period",
            pay=pl.mean_horizontal("salary_min", "salary_max"),
        )
        return stated.drop_nulls(["currency", "period", "pay"])

    @cached_property
    def pay(self) -> pl.DataFrame:
        return self.pay_by()

    def pay_by(self, *columns: str) -> pl.DataFrame:
        pay, keys = pl.col("pay"), ["currency", "period", *columns]
        groups = (
            self.paid.drop_nulls(keys)
            .group_by(keys)
            .agg(
                jobs=pl.len(),
                lower_quartile=pay.quantile(0.25, "linear"),
                median=pay.median(),
                upper_quartile=pay.quantile(0.75, "linear"),
            )
        )
        return groups.filter(pl.col("jobs") >= MIN_PAY_SAMPLE).sort(-pl.col("jobs").cast(pl.Int64), *keys)

    @cached_property
    def coverage(self) -> dict[str, float]:
        """The share of open ads that fill each field."""
        filled = (pl.col(COVERED).is_not_null() & _IS_OPEN).sum() / self.open_ads
        return self.ads.select(filled).row(0, named=True) if self.open_ads else {}

    @cached_property
    def is_sample(self) -> bool:
        return sources.any_sample(self.sources)

    @property
    def verdict(self) -> str:
        if self.ads.is_empty():
            filtered = self.parameters.title or self.parameters.employer or self.parameters.country
            return (
                "No ad matches these parameters."
                if filtered
                else "No data: the store holds no ads for this time."
            )
        days = "day" if self.parameters.days == 1 else f"{self.parameters.days} days"
        jobs = page.counted(self.jobs.height, "open job")
        employers = self.employers["name"]
        who = page.shown(employers[0]) if len(employers) == 1 else page.counted(len(employers), "employer")
        # A first reading can't have seen a job close.
        closed = f" and {self.closed.height:,} closed" if self.closed.height or not self.watched_since else ""
        where = f" at {who.removesuffix('.')}" if len(employers) else ""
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
            "coverage": self.coverage,
            "parameters": self.parameters.stated,
            "sources": dict(self.sources.group_by("state").len().sort("state").rows()),
        }


def country_name(code: str) -> str:
    country = pycountry.countries.get(alpha_2=code)
    return str(getattr(country, "common_name", country.name)) if country else code


def _selected(ads: pl.DataFrame, parameters: MarketParameters) -> pl.DataFrame:
    for field, words in (("title", parameters.title), ("organization", parameters.employer)):
        for word in words.lower().split():
            ads = ads.filter(pl.col(field).str.to_lowercase().str.contains(word, literal=True))
    return ads.filter(country_code=parameters.country) if parameters.country else ads


def _one_each(ads: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
    """Of each role's wanted ads, the one that says the most."""
    said = pl.sum_horizontal(pl.col("salary_min", "remote", "country_code", "locality").is_not_null())
    rows = ads.select("role_id", "ad_id", said=said, wanted=wanted).with_row_index().filter("wanted")
    best = rows.sort("said", "ad_id", descending=True).unique("role_id", keep="first")
    return ads[best["index"].sort()]


def _ranked(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("jobs", "name", descending=[True, False])
