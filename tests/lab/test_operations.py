import json
import time

import httpx
import pytest

from jobcache import sample
from jobcache.broker import devices
from jobcache.cache import Cache
from jobcache.contract import LeaseRequest
from jobcache.lab import page
from jobcache.lab.demo import CHEAT
from jobcache.lab.operations import Operations, OperationsParameters, view
from tests.lab.boards import collect, job, url

DAY = 86_400
PAY = (50_000, "EUR", "year")


def report_on(cache, **parameters):
    return Operations.read(OperationsParameters(store=cache.store.name, **parameters))


def checks(report):
    return {finding.check: finding.urgent for finding in report.findings}


def days_ago(cache, days):
    return Cache(cache.store, clock=lambda: time.time() - days * DAY)


def test_a_fresh_store_is_healthy_and_an_empty_one_is_not(cache):
    empty = report_on(cache)
    assert (empty.healthy, empty.verdict[:7]) == (False, "No data")
    for part in (
        view.headline,
        view.changes,
        view.source_health,
        view.work,
        view.trust,
        view.versions,
        view.costs,
        view.actions,
    ):
        assert isinstance(part(empty), page.Block)
    collect(cache, a=[job("a", 1)])
    assert report_on(cache).verdict == "Healthy: nothing to do."


def test_the_demo_shows_the_lost_pay_and_the_cheat(demo):
    version, report = demo.store.version(), report_on(demo)
    assert [(finding.check, finding.subject) for finding in report.findings] == [
        ("field_drift", "https://jobs.ashbyhq.com/Veldmuis"),
        ("revoked", CHEAT),
    ]
    assert report.figures["votes_outvoted"] > 0
    assert demo.store.version() == version
    demo.admin.pause("https://jobs.ashbyhq.com/Veldmuis", "until its adapter is mended")
    assert report_on(demo).healthy
    assert report_on(demo, as_of=time.strftime("%F %T", time.gmtime(time.time() - DAY / 2))).figures[
        "sources"
    ] == len(sample.SOURCES)


@pytest.mark.parametrize(("unpaid", "among"), [(8, ["new ads"]), (2, [])])
def test_new_ads_that_lack_a_field_are_noticed_once_there_are_enough(cache, unpaid, among):
    old = [job("a", number, PAY) for number in range(20)]
    collect(days_ago(cache, 1), a=old)
    collect(cache, a=old + [job("a", 100 + number) for number in range(unpaid)])
    assert report_on(cache).ads.drift.filter(field="salary_min")["among"].to_list() == among


def test_a_few_ads_that_withdraw_their_pay_are_no_drift(cache):
    collect(cache, a=[job("a", number, PAY) for number in range(12)])
    collect(cache, a=[job("a", number, PAY if number > 3 else None) for number in range(12)])
    assert report_on(cache).healthy


def test_a_store_that_nobody_reads_goes_stale(cache):
    collect(days_ago(cache, 5), a=[job("a", 1)])
    assert checks(report_on(cache)) == {"source": True, "freshness": True, "queue": True}


def test_expiring_leases_are_noticed(cache):
    earlier = days_ago(cache, 0.1)
    earlier.admin.add([f"https://site{number}.example/jobs" for number in range(6)])
    earlier.broker.change(devices.add_device, "dev_1", label="Ada's laptop")
    earlier.broker.lease(
        "dev_1", LeaseRequest(versions={"page": earlier.broker.specs["page"].version}, max_concurrency=6)
    )
    report = report_on(cache)
    assert (report.leases.expired, checks(report)) == (6, {"leases": True})
    assert "Ada" not in view.trust(report).html + json.dumps(page.summary(report.summary).values)


def test_budgets_and_kill_switches_are_noticed(cache):
    collect(cache, a=[job("a", 1)])
    cache.admin.configure("a tiny budget", monthly_request_units=10)
    cache.admin.pause(reason="maintenance", kind="everything")
    assert checks(report_on(cache, storage_limit_gb=1e-6)) == {
        "request_units": True,
        "storage": True,
        "switch": True,
    }


def test_changes_since_the_last_run(cache, tmp_path):
    collect(cache, a=[job("a", 1)], b=httpx.Response(404))
    first = report_on(cache)
    assert url("b") in [finding.subject for finding in first.findings]
    (tmp_path / "summary.json").write_text(json.dumps(page.summary(first.summary).values), encoding="utf-8")
    collect(cache, a=httpx.Response(404), b=[job("b", 2)])
    text = view.changes(report_on(cache, previous=str(tmp_path / "summary.json"))).text
    assert "New | jobs.lever.co/a is failing" in text
    assert "Resolved | jobs.lever.co/b is failing" in text
    assert "Open ads | 1 → 2 (+1)" in text
