"""Each check fails for an adapter with that fault, and names it."""

import os
import sqlite3
import time
from datetime import UTC, datetime

import httpx
import pytest

from jobcache.contract import Discovery, TaskFailure
from jobcache.kit import Entry, Page, ParsedAd, fetch_document
from jobcache.kit.testing import CHECKS, Trial
from jobcache.kit.testing.fixtures import find_fixtures
from tests.workbench.quayside import BOARD, OPEN, Quayside, save_both


def also(deed):
    """The sound adapter, but for what `deed(ad, env)` does."""

    def parse_ad(self, at, env):
        ad = Quayside.parse_ad(self, at, env)
        deed(ad, env)
        return ad

    return {"parse_ad": parse_ad}


def revised(**members):
    return {"observe": lambda *given: Quayside.observe(*given).model_copy(update=members)}


def takes_any_page(self, at, env):
    ad = ParsedAd()
    ad.set("title", f"A page of {len(env.fetch(at.url).body)} bytes")
    return ad


def closes_on_any_failure(self, at, env):
    try:
        return Quayside.parse_ad(self, at, env)
    except TaskFailure:
        raise TaskFailure("closed", "Gone.") from None


def trusts_any_list(self, at, env, cursor):
    return Page([Entry(link) for link in fetch_document(env, BOARD).links if "/job/" in link])


def dated_today(self, at, env):
    return datetime.now(UTC)


def problems(bench, check, members):
    save_both(bench, Quayside)
    trial = Trial(type("Faulty", (Quayside,), members)(), find_fixtures(bench.fixtures))
    return " ".join(CHECKS[check](trial))


STRAY = Discovery(urls=["https://elsewhere.example/1"], complete=True)
MISHASHED = {"id": "c", "chunking_version": "1", "text": "Cook", "text_hash": "0" * 64}


@pytest.mark.parametrize(
    ("check", "members", "finding"),
    [
        ("addresses", {"patterns": ("https://quayside",)}, "no device would choose it"),
        ("addresses", {"patterns": (BOARD,)}, "without their last slash"),
        ("addresses", {"discover": lambda *given: STRAY}, "Add a pattern for it to `scope`"),
        ("addresses", {"discover": lambda *given: STRAY}, "must list that alone"),
        ("schema", {"observe": lambda *given: {"title": "Cook"}}, "in place of an Observation"),
        ("schema", revised(timing_ms=10**6), "wrong observation_hash"),
        ("schema", revised(evidence_refs=[]), "evidence"),
        ("evidence", revised(evidence_refs=[]), "not what it fetched"),
        ("dock", also(lambda ad, env: sqlite3.connect(":memory:")), "opens a database"),
        ("credentials", also(lambda ad, env: env.fetch(OPEN, headers={"Cookie": "a=1"})), "header cookie"),
        ("credentials", {"token": lambda self: os.environ["TOKEN"]}, "environment variables"),
        ("fixtures", also(lambda ad, env: ad.set("title", "Cook")), "not as expected: title"),
        ("stale", {"parse_ad": takes_any_page}, "404 or 410 or an irrelevant page, it gives an open ad"),
        ("outages", {"parse_ad": closes_on_any_failure}, "given 403, it closes the ad"),
        ("outages", {"page": trusts_any_list}, "it says that the board has no ads"),
        ("determinism", {"posted": dated_today}, "depends on the clock"),
        ("determinism", {"posted": lambda self: time.time()}, "depends on the clock"),
        ("determinism", also(lambda ad, env: ad.set("source_id", os.urandom(8).hex())), "in a second run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_found(bench, check, members, finding):
    assert finding in problems(bench, check, members)


def test_a_chunk_must_fit_its_hash(bench):
    members = {"observe": lambda *given: Quayside.observe(*given).revised(chunk_refs=[MISHASHED])}
    assert "another text than its hash" in problems(bench, "chunks", members)


def test_a_connection_of_its_own_is_stopped_before_it_is_made(bench, site):
    members = also(lambda ad, env: httpx.get(site.url, trust_env=False))
    assert "opens a connection of its own" in problems(bench, "dock", members)
    assert not site.requests


def test_the_order_of_a_set_shows_only_in_another_process(bench):
    unsteady = type(
        "Unsteady", (Quayside,), also(lambda ad, env: ad.set("industry", " ".join(set("abcdefghijklmn"))))
    )
    save_both(bench, unsteady)
    conformance = bench.check(unsteady)
    assert (bool(conformance), conformance.failed) == (False, ["determinism"])
    assert "industry changed in another process" in conformance._repr_html_()


def test_it_needs_a_friendly_and_a_stale_fixture(bench):
    bench.save(Quayside, "open", OPEN)
    assert "taken down" in " ".join(CHECKS["fixtures"](Trial(Quayside(), find_fixtures(bench.fixtures))))
    assert "No fixture is an open ad" in " ".join(CHECKS["fixtures"](Trial(Quayside(), [])))
