import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from jobcache import sample
from jobcache.api.cache import Cache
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
        market_page.trends, market_page.all_jobs, market_page.coverage, market_page.provenance,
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
    assert market_page.all_jobs(market).html.count("<a href") == 3
    cut = market_page.all_jobs(market_of(cache, max_jobs=1))
    assert (cut.html.count("<a href"), "2 older jobs are left out" in cut.text) == (1, True)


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
        ({"region": "Narnia"}, "no region"),
        ({"currency": "XYZ"}, "no public rate"),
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


def test_real_ads_keep_their_links_beside_the_sample(demo):
    collect(demo, a=[job("a", number) for number in range(30)])
    market = market_of(demo)
    listed = market_page.all_jobs(market).html
    assert (listed.count("<li>"), listed.count("<a href")) == (market.jobs.height, 30)
    assert (
        f"The ads of {len(sample.SOURCES)} sample sources are invented" in market_page.headline(market).text
    )
    assert not market.summary["sample"]


def test_ads_with_no_employer_are_not_headlined_as_anothers(cache):
    items = "".join(
        f"<item><title>Baker {n}</title><link>https://x.example/jobs/{n}</link></item>" for n in (1, 2)
    )
    feed = f"<rss version='2.0'><channel>{items}</channel></rss>"
    served = httpx.MockTransport(lambda r: httpx.Response(200 if "rss" in r.url.path else 404, text=feed))
    cache.collect(["https://x.example/jobs.rss"], served)
    collect(cache, a=[job("a", number) for number in range(3)])
    assert (
        market_of(cache).verdict.lower().startswith("5 open jobs: 3 at a, and 2 whose employer is not named.")
    )


def test_a_backfill_shows_the_values_of_its_day(cache):
    earlier = Cache(cache.store, clock=lambda: time.time() - 3 * 86_400)
    collect(earlier, a=[job("a", n, (50_000, "EUR", "year")) for n in range(3)])
    collect(cache, a=[job("a", n, (70_000, "EUR", "year")) for n in range(3)])
    then = market_of(cache, as_of=str(datetime.now(UTC) - timedelta(days=1)))
    assert (then.pay["median"].to_list(), then.changed.height) == ([50_000], 0)
    assert market_of(cache).changed.height == 3
    cache.admin.roll_back(since=datetime.now(UTC) - timedelta(days=1), reason="a bad parser")
    assert market_of(cache, days=1).pay["median"].to_list() == [50_000]


def test_what_nurses_earn_in_bavaria(cache):
    def ad(number, title, place, *pay):
        return job("a", number, pay, text=title, categories={"location": place})

    ads = [
        ad(1, "Registered Nurse", "Munich, Germany", 40_000, "EUR", "year"),
        ad(2, "Pflegefachkraft (m/w/d)", "Augsburg, Germany", 25, "EUR", "hour"),
        ad(3, "Staff Nurse", "Nuremberg, Germany", 600_000, "NOK", "year"),
        ad(4, "Nurse", "Regensburg, Germany", 9_000, "EUR", "hour"),
        ad(5, "Registered Nurse", "Hamburg, Germany", 90_000, "EUR", "year"),
        ad(6, "Accountant", "Munich, Germany", 90_000, "EUR", "year"),
    ]
    collect(cache, a=ads)
    market = market_of(cache, occupation="nurse", region="Bavaria", currency="eur")
    (row,) = market.yearly_pay_by("region_code").to_dicts()
    assert (market.jobs.height, market.implausible_pay, row["region_code"], row["jobs"]) == (4, 1, "DE-BY", 3)
    assert 45_000 < row["median"] <= 52_000
    assert "1 job left out, as the pay is implausible" in market_page.pay(market).text
    assert market_of(cache, occupation="24").jobs["title"].to_list() == ["Accountant"]


def test_a_tag_or_a_saved_search_chooses_the_jobs(cache):
    collect(cache, a=[job("a", 1), job("a", 2, text="Baker"), job("a", 3, text="Baker")], b=[job("b", 4)])
    collect(cache, a=[job("a", 1), job("a", 2, text="Baker")])
    cache.tag_sources([url("b")], add=["North"])
    cache.searches.save("bread", "baker")
    assert market_of(cache, tag="north").jobs["title"].to_list() == ["Cook 4"]
    assert market_of(cache, search="bread").jobs["title"].to_list() == ["Baker"]
    with pytest.raises(BadInput, match="The tags are: north"):
        market_of(cache, tag="south")
