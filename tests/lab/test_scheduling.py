import json
import os
import subprocess
import sys

import nbformat
import pytest

from jobcache.common.notify import NotDelivered
from jobcache.lab import notebooks, reports
from jobcache.lab.reports.runs import Runs
from tests.inbox import webhook
from tests.lab.test_reports import jobcache_, summary_in

WELL = {"verdict": "Healthy", "healthy": True, "findings": []}


def ill(*subjects):
    findings = [{"check": "source", "subject": s, "urgent": True, "message": f"{s} fails"} for s in subjects]
    return {"verdict": "Unhealthy", "healthy": False, "findings": findings}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a report whose notebook gives this summary, or fails for None."""

    def run(summary, name="operations", notify=False, **parameters):
        def execute(*_, **__):
            if summary is None:
                raise notebooks.NotebookFailed("The disk is full.")
            shown = nbformat.v4.new_output(
                "display_data", {notebooks.SUMMARY_TYPE: summary, "text/plain": ""}
            )
            return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[shown])])

        monkeypatch.setattr(notebooks, "execute", execute)
        try:
            return reports.run_report(name, tmp_path, parameters, notify=notify)
        except notebooks.NotebookFailed:
            return None

    return run


def test_a_problem_is_told_when_it_starts_and_when_it_ends(run, monkeypatch):
    days = [WELL, ill("a"), ill("a"), None, None, ill("a"), ill("a", "b"), WELL, WELL]
    with webhook(monkeypatch) as hook:
        told = []
        for summary in days:
            run(summary, notify=True)
            told.append(hook.messages.pop()["message"] if hook.messages else None)
    assert told == [
        None,
        "Unhealthy\n- a fails",
        None,
        "The operations report failed.\n- The disk is full.",
        None,
        "Unhealthy\n- a fails\n- No longer so: The disk is full.",
        "Unhealthy\n- a fails\n- b fails",
        "Healthy\n- No longer so: a fails\n- No longer so: b fails",
        None,
    ]


def test_a_lost_message_is_sent_again_and_the_market_is_sent_each_time_with_its_page(run, monkeypatch):
    with webhook(monkeypatch) as hook:
        hook.status = 503
        with pytest.raises(NotDelivered, match="a fails"):
            run(ill("a"), notify=True)
        hook.status = 200
        run(ill("a"), notify=True)
        for _ in range(2):
            run({"verdict": "3 open jobs."}, "job_market", notify=True)
    pages = [message["attachments"][0]["filename"] for message in hook.messages]
    assert pages == ["operations.html", "job_market.html", "job_market.html"]


def test_a_backfill_tells_nobody_of_an_old_problem(run, monkeypatch, tmp_path):
    with webhook(monkeypatch) as hook:
        run(WELL | {"as_of": "2027-01-05"}, notify=True)
        run(ill("a") | {"as_of": "2027-01-01"}, notify=True, as_of="2027-01-01")
        run(None, notify=True, as_of="2027-01-01")
    assert (hook.messages, summary_in(tmp_path / "operations")["healthy"]) == ([], True)


def test_a_monitor_sees_a_failure_and_a_report_that_has_stopped(run, tmp_path, monkeypatch):
    def check(hours=1, *options):
        return jobcache_("report", "operations", "--out", tmp_path, "--check", hours, *options).exit_code

    codes = [check()]
    for summary in WELL, ill("a"), None, WELL:
        run(summary)
        codes.append(check())
    assert codes == [1, 0, 3, 1, 0]
    with webhook(monkeypatch) as hook:
        assert [check(1e-9, "--notify"), check(1e-9, "--notify")] == [1, 1]
    assert [message["title"] for message in hook.messages] == [
        "jobcache operations: The operations report is not running."
    ]


def test_each_choice_of_filters_has_its_own_latest(run, tmp_path):
    variants = [{}, {"country": "DE"}, {"title": "C++"}, {"title": "C#"}, {"title": "../x"}]
    for number, filters in enumerate(variants):
        run({"number": number}, "job_market", **filters)
    folders = [Runs.of("job_market", tmp_path, filters).folder for filters in variants]
    assert [summary_in(folder)["number"] for folder in folders] == [0, 1, 2, 3, 4]
    assert [folder.name for folder in folders[:2]] == ["job_market", "job_market-country=de"]
    assert {folder.parent for folder in folders} == {tmp_path}


def test_plain_papermill_gives_the_verdict_saves_the_run_and_fails_when_asked(demo_store, tmp_path):
    def papermill(**parameters):
        command = [sys.executable, "-m", "papermill", notebooks.find("operations"), "out.ipynb"]
        options = ["-y", json.dumps({"out": "runs", "store": str(demo_store), **parameters})]
        variables = {name: value for name, value in os.environ.items() if name != "JPY_SESSION_NAME"}
        return subprocess.run(command + options, cwd=tmp_path, env=variables, capture_output=True, text=True)

    runs = tmp_path / "runs" / "operations"
    first = papermill()
    assert (first.returncode, "Unhealthy: 1 problem" in first.stderr) == (0, True)
    assert papermill(store="nowhere.db").returncode == 1
    assert summary_in(runs)["failed"]
    assert papermill(fail_if_unhealthy=True).returncode == 1
    assert summary_in(runs)["verdict"].startswith("Unhealthy")
    assert "Compared with the run of" in (runs / "latest" / "operations.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("as_of", ["2027-01-06", "2027-01-05", "last Tuesday"])
def test_a_failure_is_seen_though_the_scheduler_gives_each_run_its_date(run, tmp_path, as_of):
    run(WELL | {"as_of": "2027-01-05T23:59:59Z"}, as_of="2027-01-05")
    run(None, as_of=as_of)
    assert summary_in(tmp_path / "operations")["healthy"] is False


def test_a_message_does_not_call_a_paused_source_mended(run, monkeypatch):
    with webhook(monkeypatch) as hook:
        run(ill("a"), notify=True)
        run(WELL | {"stopped": {"a": "paused"}}, notify=True)
    assert hook.messages[-1]["message"] == "Healthy\n- Paused: a fails"


def test_a_run_that_its_scheduler_ends_is_a_failure(tmp_path):
    stop = "import os, signal, time; os.kill(os.getppid(), signal.SIGTERM); time.sleep(100)"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(stop)]), tmp_path / "slow.ipynb")
    command = [sys.executable, "-c", "from jobcache.cli import main; main()", "report", "slow.ipynb"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=90).returncode == 1
    assert "was stopped" in summary_in(tmp_path / "reports" / "slow")["findings"][0]["message"]
