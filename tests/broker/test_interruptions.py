"""A `collect` that is interrupted, killed, or joined by another."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import jobcache
from jobcache.broker.voting import submission
from tests.broker.sites import Sites
from tests.broker.world import BOARD, DAY, job
from tests.support import ROOT

KILLED = """
import os, sys, jobcache
from jobcache.broker.voting import counting
from tests.broker.sites import Sites

def die_in_second_batch(count, ballots, cast=counting.VoteCounter.cast, batches=[]):
    cast(count, ballots)
    batches.append(ballots)
    if len(batches) == 3:
        os._exit(9)

counting.VoteCounter.cast = die_in_second_batch
sites = Sites()
jobcache.open(sys.argv[1]).collect(sites.greenhouse("acme", range(520), title="Cook"), sites.transport)
"""


def test_a_kill_inside_a_transaction_hides_no_change_behind_the_next_304(tmp_path):
    sites, path = Sites(), tmp_path / "jobs.db"
    with jobcache.open(path) as cache:
        cache.collect(sites.greenhouse("acme", range(520)), sites.transport)
        assert subprocess.run([sys.executable, "-c", KILLED, path], cwd=ROOT, check=False).returncode == 9
        (result,) = cache.collect(sites.greenhouse("acme", range(520), title="Cook"), sites.transport)
        assert (result.changed, result.unchanged, result.error) == (20, 500, None)


def test_ctrl_c_inside_a_transaction_loses_no_answer(store_url, monkeypatch):
    sites, take, calls = Sites(), submission.SubmissionHandler.take, []

    def interrupted(*given):
        calls.append(take(*given))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return calls[-1]

    monkeypatch.setattr(submission.SubmissionHandler, "take", interrupted)
    with jobcache.open(store_url) as cache:
        with pytest.raises(KeyboardInterrupt):
            cache.collect(board := sites.greenhouse("acme", range(3)), sites.transport)
        assert len(cache.ads()) == cache.collect(board, sites.transport)[0].unchanged == 3


def test_two_collects_of_one_source_at_once_both_finish_it(tmp_path):
    sites, reading, joined = Sites(), threading.Event(), threading.Event()
    ads = [sites.page(f"https://acme.example/jobs/{n}") for n in range(3)]
    sitemap, page = sites.sitemap("https://acme.example/sitemap.xml", ads), sites.answers[ads[0]]

    def slow_page(request):
        if reading.is_set():
            joined.set()
            threading.Event().wait(1)
        reading.set()
        assert joined.wait(60)
        return page

    def collect():
        with jobcache.open(tmp_path / "jobs.db") as cache:
            return cache.collect(sitemap, sites.transport)[0]

    sites.answers[ads[0]] = slow_page
    with ThreadPoolExecutor() as pool:
        first = pool.submit(collect)
        assert reading.wait(60)
        results = [collect(), first.result()]
    assert [(result.new, result.error) for result in results] == [(3, None)] * 2


def test_a_run_finishes_a_source_that_a_later_run_named_and_gave_up(world):
    link = world.broker.start_run([BOARD])
    world.broker.start_run([BOARD])
    world.work(link)
    assert link.results()[0].new == 3


def test_the_next_run_begins_with_the_ads_that_a_killed_one_did_not_reach(world):
    world.pages = {world.url(number): job(number) for number in range(6)}
    for _ in range(3):
        link = world.broker.start_run([BOARD])
        for _ in ("the list", "two ads"):
            link.submit(world.answers(link, world.ask(link, max_tasks=2).leases[0]))
    assert len(world.ads()) == 6


def test_a_run_reads_its_sources_though_the_clock_was_set_back(world):
    world.collect()
    world.now -= 3600
    world.pages[world.url(0)]["title"] = "Cook"
    result = world.collect()
    assert (result.new, result.changed, result.unchanged) == (0, 1, 2)


def test_a_run_waits_for_anothers_lease_only_while_it_holds_unread_ads(world):
    (device,), link = world.enroll("dev", vouched=True), world.broker.start_run([BOARD])
    (lease,) = world.ask(device).leases
    assert world.ask(link).retry_after_seconds == 1
    device.submit(world.answers(device, lease))
    world.work(link)
    world.now += 2 * DAY
    assert world.ask(device).leases
    assert world.ask(link).retry_after_seconds > 5
