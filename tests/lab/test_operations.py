import json
import shlex
import time

import httpx
import pytest
from click.testing import CliRunner

from jobcache import sample
from jobcache.api.cache import Cache
from jobcache.broker.state import devices
from jobcache.cli import main
from jobcache.contract import BadInput, LeaseRequest
from jobcache.kit.recording import Replay
from jobcache.lab import page
from jobcache.lab.demo import CHEAT
from jobcache.lab.operations import Operations, OperationsParameters, view
from jobcache.lab.workbench import EXAMPLE_RECORDING
from jobcache.store import tables
from jobcache.store.rows import put
from jobcache.trust.records import Family, Fault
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


def saved(report, folder):
    path = folder / "summary.json"
    path.write_text(json.dumps(page.summary(report.summary).values), encoding="utf-8")
    return str(path)


@pytest.mark.parametrize("old_pay", [None, PAY], ids=["open ads lose it", "new ads lack it"])
def test_a_missing_field_is_reported_until_it_is_filled_again(cache, tmp_path, old_pay):
    def board(pay, numbers):
        return [job("a", number, pay) for number in numbers]

    collect(days_ago(cache, 21), a=board(PAY, range(20)))
    collect(days_ago(cache, 20), a=board(old_pay, range(20)) + board(None, range(100, 124)))
    noticed = report_on(cache, as_of=time.strftime("%F %T", time.gmtime(time.time() - 19.9 * DAY)))
    assert checks(noticed)["field_drift"] is True
    previous = saved(noticed, tmp_path)

    for jobs in (board(old_pay, range(20)) + board(None, range(100, 124)), board(None, range(100, 124))):
        collect(cache, a=jobs)
        later = report_on(cache, previous=previous)
        assert checks(later) == {"field_drift": False}
        assert "still does not fill salary_min" in view.headline(later).text
        assert "Resolved" not in view.changes(later).text
        previous = saved(later, tmp_path)

    collect(cache, a=board(PAY, range(100, 124)))
    assert "Resolved | jobs.lever.co/a still" in view.changes(report_on(cache, previous=previous)).text


def test_the_command_that_the_report_gives_drops_a_mistyped_source(cache, monkeypatch):
    monkeypatch.setenv("JOBCACHE_STORE", cache.store.name)
    monkeypatch.setattr("jobcache.cli.collect._recording", lambda *_: Replay(EXAMPLE_RECORDING))
    collect(cache, a=[job("a", 1)])
    collected = CliRunner().invoke(main, ["collect", "https://jobs.lever.co/typo's"])
    (finding,) = report_on(cache).findings
    assert "jobcache sources remove" in collected.output
    command = finding.command.removeprefix("jobcache ").replace("--preview", "--reason gone")
    assert CliRunner().invoke(main, shlex.split(command)).exit_code == 0
    report = report_on(cache)
    assert (report.verdict, report.sources["url"].to_list()) == ("Healthy: nothing to do.", [url("a")])
    assert "paused" in CliRunner().invoke(main, ["collect", "https://jobs.lever.co/typo's"]).output
    as_shown = ["admin", "resume", "jobs.lever.co/typo's", "--reason", "it exists now"]
    assert CliRunner().invoke(main, as_shown).exit_code == 0


def test_a_store_that_nobody_reads_goes_stale(cache):
    collect(days_ago(cache, 5), a=[job("a", 1)])
    assert checks(report_on(cache)) == {"source": True, "freshness": True, "queue": True}


def test_expiring_leases_are_noticed(cache):
    earlier = days_ago(cache, 0.1)
    earlier.admin.add([f"https://site{number}.example/jobs" for number in range(6)])
    earlier.broker.write(devices.add_device, "dev_1", label="Ada's laptop")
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
    collect(cache, a=httpx.Response(404), b=[job("b", 2)])
    text = view.changes(report_on(cache, previous=saved(first, tmp_path))).text
    assert "New | jobs.lever.co/a is failing" in text
    assert "Resolved | jobs.lever.co/b is failing" in text
    assert "Open ads | 1 → 2 (+1)" in text


def paste(command):
    result = CliRunner().invoke(main, shlex.split(command)[1:], env={"JOBCACHE_STORE": None})
    assert result.exit_code == 0, result.output


def test_each_findings_command_can_be_pasted_and_the_next_report_tells_what_was_done(demo, tmp_path):
    first = report_on(demo)
    for finding in first.findings:
        paste(finding.command)
    assert report_on(demo).findings == first.findings
    for finding in first.findings:
        paste(finding.command.replace("--preview", "--reason 'a PRIVATE matter'"))
    demo.admin.revoke("dev_elm", "a PRIVATE matter")
    demo.admin.pause("ashby", "a PRIVATE matter", kind="adapter")
    second = report_on(demo, previous=saved(first, tmp_path))
    assert CHEAT not in [finding.subject for finding in second.findings]
    assert "Paused | jobs.ashbyhq.com/Veldmuis" in view.changes(second).text
    targets = second.actions.select("action", "target").rows()
    assert {("pause", "jobs.ashbyhq.com/Veldmuis"), ("rollback", CHEAT), ("pause", "ashby")} <= set(targets)
    parts = view.headline, view.changes, view.source_health, view.trust, view.actions
    assert "PRIVATE" not in "".join(part(second).html for part in parts) + str(second.summary)


def test_a_store_that_a_rollback_emptied_is_unhealthy(cache):
    for count in 4, 3:  # The ad that has closed survives the rollback.
        collect(cache, a=[job("a", number) for number in range(count)])
    cache.admin.roll_back(adapter="lever", reason="a bad parser")
    assert [(found.check, found.subject, found.urgent) for found in report_on(cache).findings] == [
        ("emptied", url("a"), True),
        ("emptied", "", True),
    ]


def test_a_board_that_falls_to_nothing_is_unhealthy_before_and_after_its_ads_close(cache):
    collect(days_ago(cache, 1), a=[job("a", number) for number in range(12)], b=[job("b", 99)])
    for day in 0.5, 0:
        collect(days_ago(cache, day), a=[], b=[job("b", 99)])
        assert checks(report_on(cache))["mass_closing"] is True


def test_previous_must_be_a_run_of_this_report(cache, tmp_path):
    (other := tmp_path / "other.json").write_text('{"verdict": "12 open jobs"}')
    with pytest.raises(BadInput, match="not from a finished run"):
        report_on(cache, previous=str(other))


def test_a_board_that_is_collected_every_day_stays_healthy_though_its_ads_are_skipped(cache):
    for day in 12, 6, 0:
        collect(days_ago(cache, day), a=[job("a", number) for number in range(10)])
    assert report_on(cache).verdict == "Healthy: nothing to do."


def test_an_empty_board_is_urgent_for_a_week_and_an_empty_store_for_good(cache):
    collect(days_ago(cache, 6), a=[job("a", number) for number in range(12)], b=[job("b", 99)])
    for day in 5, 4, 3, 0:
        collect(days_ago(cache, day), a=[], b=[job("b", 99)])
    assert checks(report_on(cache)) == {"mass_closing": True}
    assert checks(report_on(cache, drift_days=1)) == {"mass_closing": False}
    for _ in range(2):
        collect(cache, b=[])
    assert checks(report_on(cache, drift_days=1)) == {"mass_closing": False, "emptied": True}


@pytest.mark.parametrize(
    ("stop", "outcome"),
    [
        (lambda cache: cache.admin.pause(url("b"), "broken"), "Paused"),
        (lambda cache: cache.admin.pause("lever", "broken", kind="adapter"), "Paused"),
        (lambda cache: cache.remove_sources([url("b")]), "Removed"),
    ],
)
def test_a_source_that_is_no_longer_read_is_not_called_resolved(cache, tmp_path, stop, outcome):
    collect(cache, a=[job("a", 1)], b=httpx.Response(404))
    previous = saved(report_on(cache), tmp_path)
    stop(cache)
    report = report_on(cache, previous=previous)
    assert report.healthy
    assert f"{outcome} | jobs.lever.co/b is failing" in view.changes(report).text


def test_what_the_operator_does_later_changes_no_report_on_the_past(cache):
    earlier = days_ago(cache, 2)
    collect(earlier, a=[job("a", 1)], b=[job("b", 2)], c=[job("c", 3)])
    earlier.admin.pause(url("c"), "for a while")
    earlier.admin.pause("ashby", "for a while", kind="adapter")
    as_of = time.strftime("%F %T", time.gmtime(time.time() - 1.5 * DAY))
    before = report_on(cache, as_of=as_of)
    cache.admin.pause(url("a"), "later")
    cache.remove_sources([url("b")])
    cache.admin.resume(url("c"), "later")
    cache.admin.resume("ashby", "later", kind="adapter")
    cache.admin.configure("later", freshness_seconds=60)
    after = report_on(cache, as_of=as_of)
    assert checks(before) == {"switch": False}
    assert (after.findings, after.figures, after.stopped) == (before.findings, before.figures, before.stopped)


def test_a_fleet_shows_its_real_overhead_beside_the_predicted_one(demo, cache):
    report = report_on(demo, hours=48)
    with demo.store.read() as db:
        rounds = db.exec_driver_sql(
            "select count(*) - 1 from votes where answer not in ('list', 'result') group by task_id, round"
        )
        checks_made = sum(rounds.scalars())
    assert checks_made > 0
    assert report.overhead.real * report.overhead.first_readings == pytest.approx(checks_made)
    assert f"Real overhead: {report.overhead.real:.0%} · Predicted overhead: " in view.checking(report).text
    collect(cache, a=[job("a", 1)])
    assert view.checking(report_on(cache)) is None


def test_devices_that_share_a_fault_are_reported_until_they_are_tried_again(cache):
    def keep_off(tx):
        faults = {
            "dev_1": Fault("PRIVATE", tx.now - 60, tx.now + DAY, shared=True),
            "dev_2": Fault("PRIVATE", tx.now - 60, tx.now + DAY, shared=True),
            "dev_back": Fault("PRIVATE", tx.now - DAY, tx.now - 60, shared=True),
        }
        put(tx.db, tables.families, [tables.FamilyRow("lever", Family(faults=faults))])

    collect(cache, a=[job("a", 1)])
    cache.broker.write(keep_off)
    report = report_on(cache)
    assert "A shared fault keeps 2 devices off lever" in view.headline(report).text
    assert report.kept_off["device"].to_list() == ["dev_1", "dev_2"]
    assert "PRIVATE" not in view.checking(report).html + str(report.summary)
