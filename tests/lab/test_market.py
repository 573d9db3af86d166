from datetime import UTC, datetime, timedelta

import httpx
import pytest

from jobcache.contract import BadInput
from jobcache.lab import market_page
from jobcache.lab.market import Market, MarketParameters
from jobcache.sample.ads import all_ads
from tests.lab.boards import collect, job, url


def market_of(cache, **parameters):
    return Market.read(MarketParameters.checked({"store": cache.store.name, **parameters}))


def shown(market):
    parts = (
        market_page.headline, market_page.hiring, market_page.pay, market_page.demand, market_page.movements,
        market_page.coverage, market_page.provenance,
    )  # fmt: skip
    return "".join(block.html for part in parts if (block := part(market)))


def test_pay_never_mixes_currencies_or_periods(cache):
    pays = [(n * 10_000, "EUR", "year") for n in (4, 5, 9)] + [(n, "EUR", "hour") for n in (20, 21, 30, 40)]
    pays += [(n * 100_000, "NOK", "year") for n in (5, 6, 7)] + [(90_000, "USD", "year")]
    collect(cache, a=[job("a", number, pay) for number, pay in enumerate(pays)])
    assert market_of(cache).pay.select("currency", "period", "jobs", "median").rows() == [
        ("EUR", "hour", 4, 25.5),
        ("EUR", "year", 3, 50_000),
        ("NOK", "year", 3, 600_000),
    ]


def test_an_old_ad_is_not_new_because_it_was_first_read_today(cache):
    def posted(days):
        return int((datetime.now(UTC) - timedelta(days=days)).timestamp() * 1000)

    collect(cache, a=[job("a", 1, createdAt=posted(40)), job("a", 2, createdAt=posted(2)), job("a", 3)])
    market = market_of(cache)
    assert market.new["title"].to_list() == ["Cook 2"]
    assert [*market.weeks(6).values()] == [1, 0, 0, 0, 0, 1]
    assert market.employers.select("jobs", "new").row(0) == (3, 1)
    assert market.verdict == "3 open jobs at a. In the last 7 days, 1 appeared."
    assert "Still open: 2 jobs\ntitle | employer | place | pay\nCook 1" in market_page.movements(market).text


def test_a_failing_source_is_named_and_withdrawn_pay_is_told_from_a_raise(cache):
    collect(cache, a=[job("a", n, (50_000, "EUR", "year")) for n in (1, 2)])
    collect(cache, a=[job("a", 1), job("a", 2, (55_000, "EUR", "year"))], b=httpx.Response(404))
    page = shown(market_of(cache))
    assert "a recent reading of jobs.lever.co/b." in page
    assert page.count("pay withdrawn") == page.count("pay, now EUR 55,000 per year") == 1
    for board in "ab":
        cache.admin.pause(url(board), "gone")
    assert "a recent reading of jobs.lever.co/a." in shown(market_of(cache))


def test_coverage_is_of_the_open_ads(cache):
    jobs = [job("a", 1, (9, "EUR", "hour")), job("a", 2, description=""), job("a", 3, (9, "EUR", "hour"))]
    collect(cache, a=jobs)
    collect(cache, a=jobs[:2])
    market = market_of(cache)
    assert [market.coverage[name] for name in ("title", "description", "salary_min")] == [1, 0.5, 0.5]
    assert (market.open_ads, market.closed["title"].to_list()) == (2, ["Cook 3"])


def test_as_of_shows_yesterdays_market(demo):
    yesterday = market_of(demo, as_of=str(datetime.now(UTC) - timedelta(hours=20)))
    assert yesterday.ads.height == sum(ad.is_open(1) for ad in all_ads())
    assert yesterday.ads.filter(status="closed").is_empty()
    assert market_of(demo, as_of="31 January 2020").verdict.startswith("No data")


def test_filters_narrow_every_figure(demo):
    market = market_of(demo, country="germany", title="ENGINEER data")
    assert market.countries["name"].to_list() == ["Germany"]
    assert all("Data Engineer" in title for title in market.jobs["title"])
    assert "No ad matches" in shown(market_of(demo, employer="nobody"))


def test_an_ads_text_stays_text_and_an_empty_store_says_so(cache):
    assert "No data" in shown(market_of(cache))
    collect(
        cache,
        a=[
            job(
                "a",
                1,
                text="Cook $\\frac$ 1<2 <img src=x",
                createdAt=int(datetime.now(UTC).timestamp()) * 1000,
            )
        ],
    )
    page = shown(market_of(cache))
    assert "1&lt;2" in page
    assert "<img" not in page
    assert "Sample data" not in page


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"days": 0}, "`days`"),
        ({"country": "Narnia"}, "no country"),
        ({"as_of": "01/02/2027"}, "day or the month first"),
        ({"as_of": "2027-01-31 6:00 PM"}, "is not a time"),
        ({"store": "postgresql://me:secret@db.example/jobs"}, "JOBCACHE_STORE"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(BadInput, match=message):
        MarketParameters.checked(parameters)


@pytest.mark.parametrize("text", ["2026-01-31T06:00Z", "31 Jan 2026, 6:00 UTC", "31.01.2026 07:00:00+01:00"])
def test_a_time_may_be_spelled_in_many_ways(text):
    assert MarketParameters.checked({"as_of": text}).as_of == datetime(2026, 1, 31, 6, tzinfo=UTC)
