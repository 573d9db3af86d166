"""The market report's parameters, and the ads that they choose."""

import polars as pl
import pycountry
from pydantic import Field, field_validator

from jobcache.common.pay import Rates
from jobcache.contract import BadInput
from jobcache.lab.reports.runs import FILTERS
from jobcache.lab.window import ReportParameters
from jobcache.query.snapshot import Snapshots


class MarketParameters(ReportParameters):
    """The parameters of the `job_market` notebook, whose first cell says what each one does."""

    days: int = Field(default=7, ge=1, le=3650)
    weeks: int = Field(default=12, ge=1, le=156)
    title: str = ""
    employer: str = ""
    country: str = ""
    region: str = ""
    occupation: str = ""
    tag: str = ""
    search: str = ""
    currency: str = ""
    top: int = Field(default=10, ge=1, le=100)
    max_jobs: int = Field(default=20_000, ge=1)

    @field_validator("country")
    @classmethod
    def _as_country_code(cls, country: str) -> str:
        try:
            name = "GB" if country.upper() == "UK" else country
            return country and str(pycountry.countries.lookup(name).alpha_2)
        except LookupError:
            raise ValueError(
                f"{country!r} is no country. Give a code such as DE, or an English name."
            ) from None

    @field_validator("region")
    @classmethod
    def _as_region_code(cls, region: str) -> str:
        if not region or pycountry.subdivisions.get(code=region):  # type: ignore[no-untyped-call]
            return region.upper()
        from jobcache.kit.place import region_code

        if code := region_code(None, region):
            return code
        raise ValueError(f"{region!r} is no region, or names several. Give its ISO code, such as DE-BY.")

    @field_validator("currency")
    @classmethod
    def _has_a_rate(cls, currency: str) -> str:
        if currency and currency.upper() not in Rates.public().on(None):
            raise ValueError(f"There is no public rate for {currency!r}. Give a code such as EUR.")
        return currency.upper()

    @property
    def filters(self) -> dict[str, str]:
        """The filters that are set."""
        return {name: value for name in FILTERS if (value := getattr(self, name))}

    def chooses(self, sources: pl.DataFrame, snapshots: Snapshots) -> pl.Expr:
        """Whether an ad passes every filter."""
        tests = [pl.lit(True), *_has_words("title", self.title), *_has_words("organization", self.employer)]
        if self.country:
            tests.append(pl.col("country_code") == self.country)
        if self.region:
            tests.append(pl.col("region_codes").list.contains(self.region))
        if self.occupation.isdecimal():
            tests.append(pl.col("isco_code").str.starts_with(self.occupation))
        elif self.occupation:
            tests.append(pl.col("isco_code").is_in(_occupations_named(self.occupation)))
        if self.tag:
            tests.append(pl.col("board").is_in(_tagged(sources, self.tag)))
        if self.search:
            tests.append(pl.col("ad_id").is_in(self._matches(snapshots).implode()))
        return pl.all_horizontal(tests)

    def _matches(self, snapshots: Snapshots) -> pl.Series:
        """The ads that the saved search finds today, closed ones too, so that the trends can count them."""
        from jobcache.query.search import SearchIndex
        from jobcache.query.search.saved import SavedSearches

        return SavedSearches(SearchIndex(snapshots)).matches(self.search, status=None)["ad_id"]


def _has_words(field: str, words: str) -> list[pl.Expr]:
    return [
        pl.col(field).str.to_lowercase().str.contains(word, literal=True) for word in words.lower().split()
    ]


def _occupations_named(words: str) -> list[str]:
    """The ISCO code that an ad with this title would get, so that "nurse" and "Pflegefachkraft" agree."""
    from jobcache.enrich.coding.occupations import occupation

    if found := occupation(words):
        return [found.code]
    raise BadInput(f"Bad parameter. `occupation`: {words!r} names no occupation. Give an ISCO-08 code.")


def _tagged(sources: pl.DataFrame, tag: str) -> list[str]:
    if urls := sources.filter(pl.col("tags").list.contains(tag.lower()))["url"].to_list():
        return urls
    known = ", ".join(sources["tags"].explode().drop_nulls().unique().sort())
    raise BadInput(f"Bad parameter. `tag`: no source has the tag {tag!r}. The tags are: {known or 'none'}.")
