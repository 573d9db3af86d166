import time
from datetime import UTC, datetime
from itertools import pairwise

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import jobcache
from jobcache.api.cache import Cache
from jobcache.lab import market_page
from tests.lab.boards import collect, job
from tests.lab.test_market import market_of

WEEK = 7 * 86_400


def weeks_ago(cache, weeks):
    """A little earlier still, so that the reading falls before the end of its week."""
    return Cache(cache.store, clock=lambda: time.time() - weeks * WEEK - 600)


def board(name, numbers, **changes):
    return [job(name, number, **changes) for number in numbers]


def weeks_of(cache, *columns, **parameters):
    return market_of(cache, **parameters).trends.weeks.select(columns).rows()


def test_adding_or_dropping_a_source_is_no_boom_and_no_bust(cache):
    collect(weeks_ago(cache, 3), a=board("a", range(4)), c=board("c", range(200, 206)))
    collect(weeks_ago(cache, 2), a=board("a", range(4)), c=board("c", range(200, 206)))
    collect(weeks_ago(cache, 1), a=board("a", range(1, 6)), b=board("b", range(100, 145)))
    collect(weeks_ago(cache, 0), a=board("a", range(1, 6)), b=board("b", range(100, 145)))
    assert weeks_of(cache, "sources", "open", "new", "closed", "change", "scale") == [
        (2, 10, 0, 0, 0, 4),
        (1, 5, 2, 1, 0.25, 10),
        (2, 50, 0, 0, 0, 1),
    ]
    assert (
        "changed by +0.0% in the last week, at the 2 sources" in market_page.headline(market_of(cache)).text
    )


@settings(max_examples=8)
@given(st.lists(st.sets(st.integers(0, 5)), min_size=2, max_size=4))
def test_each_week_has_the_jobs_that_were_listed_then(tmp_path_factory, readings):
    with jobcache.open(tmp_path_factory.mktemp("weeks") / "jobs.db") as cache:
        for back, listed in zip(reversed(range(len(readings))), readings, strict=True):
            collect(weeks_ago(cache, back), a=board("a", {*listed, 99}))
        expected = [(len(b) + 1, len(b - a), len(a - b)) for a, b in pairwise(readings)]
        assert weeks_of(cache, "open", "new", "closed") == expected
        assert weeks_of(cache, "open", "new", "closed", weeks=1) == expected[-1:]


def test_a_skill_rises_only_at_the_sources_that_were_already_read(cache):
    def asking(skill):
        return {"description": f"<p>You will build our systems. You have experience with {skill}.</p>"}

    old = board("a", range(20), **asking("Python"))
    collect(weeks_ago(cache, 1), a=old)
    added = board("b", range(100, 130), **asking("PostgreSQL"))
    collect(weeks_ago(cache, 0), a=old + board("a", range(20, 28), **asking("Kubernetes")), b=added)
    assert market_of(cache).trends.rising_skills.rows() == [("Kubernetes", 0, 1, 8)]


def test_time_on_the_market_leaves_out_jobs_whose_start_is_unknown(cache):
    for back, numbers in enumerate([[0, 1], [0, 1, 2, 3], [0, 1, 2, 3], [1, 3], [1]]):
        collect(weeks_ago(cache, 4 - back), a=board("a", numbers))
    assert market_of(cache).days_on_market["days"].round().sort().to_list() == [14, 21]


def test_imported_dumps_have_trends_and_a_dump_of_another_site_is_no_boom(cache):
    def dump(site, numbers, weeks):
        seen_at = datetime.fromtimestamp(time.time() - weeks * WEEK - 600, UTC)
        rows = [{"title": f"Nurse {n}", "url": f"https://{site}.example/jobs/{n}"} for n in numbers]
        cache.import_ads(pl.DataFrame(rows), seen_at=seen_at)

    dump("a", range(4), 1)
    dump("a", range(6), 0)
    dump("b", range(100, 140), 0)
    assert weeks_of(cache, "sources", "open", "new", "closed") == [(1, 6, 2, 0)]
