"""From the notebook to someone else's project: papermill, pytest, and a package's entry point."""

import json
import os
import subprocess
import sys

import pytest

import jobcache
from jobcache.contract import BadInput
from jobcache.kit import registry
from jobcache.lab.workbench import EXAMPLE_RECORDING, WorkbenchParameters
from tests.device.sites import job_page
from tests.lab.notebooks import run_notebook
from tests.workbench.quayside import BOARD, CODE, OPEN, OTHER, Quayside, save_both


def python(folder, *arguments, **variables):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, encoding="utf-8"
    )


def test_the_notebook_runs_offline_from_any_folder_and_leaves_nothing(tmp_path):
    run = run_notebook("adapter_development", tmp_path)
    assert (run.summary["outcome"], run.summary["failed_checks"]) == ("ad", [])
    assert {"salary_min", "country_code", "posted_at"} <= set(run.summary["fields"])
    assert "open source_ref: (none) → TT-2207" in run.text
    assert "Live:" not in run.text
    assert [path.name for path in tmp_path.iterdir()] == ["adapter_development.out.ipynb"]


def test_the_notebook_records_a_named_adapter_and_url(site, tmp_path):
    site.pages["/baker"] = job_page("Baker")
    urls = {"url": f"{site.url}/baker", "stale_url": f"{site.url}/gone"}
    run = run_notebook(
        "adapter_development",
        tmp_path,
        adapter="page",
        **urls,
        recording="a.har",
        live=True,
        fixtures="cases",
    )
    assert (run.summary["healthy"], run.summary["changed_fixtures"]) == (True, [])
    assert site.paths == ["/robots.txt", "/baker", "/gone"]
    assert json.loads((tmp_path / "cases/page/open/meta.json").read_bytes())["synthetic"] is False


def test_a_recording_without_a_url_is_not_taken_for_the_example():
    with pytest.raises(BadInput, match="Name the `url`"):
        WorkbenchParameters.checked({"recording": "mine.har"})


def test_pytest_gives_a_result_per_field_and_accepts_a_change(bench, tmp_path):
    def pytest_says(*options):
        plugin = ["-p", "jobcache.pytest_plugin", "--disable-plugin-autoload", "-rA", "-k", "not determinism"]
        return python(tmp_path, "pytest", *plugin, *options).stdout

    save_both(bench, Quayside)
    (tmp_path / "adapters").mkdir()
    (tmp_path / "adapters/quayside.py").write_text(CODE.replace('".employer"', '".ref"'), "utf-8")
    report, case = pytest_says(), "tests/fixtures/quayside/open/expected.json"
    assert "organization: expected 'Tidewrack Terminals', got 'TT-2207'" in report
    assert f"FAILED {case}::organization" in report
    assert f"PASSED {case}::title" in report
    assert "PASSED tests/fixtures/quayside::outages" in report
    assert "FAILED" not in pytest_says("--accept-fixtures")
    assert not bench.compare(tmp_path / "adapters/quayside.py").changes


def test_a_package_adds_an_adapter_by_entry_point_and_a_broken_one_stops_nothing(tmp_path):
    (tmp_path / "harbour.py").write_text(CODE, "utf-8")
    (installed := tmp_path / "harbour-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: harbour\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(
        "[jobcache.adapters]\nbroken = harbour:Missing\nquayside = harbour:MyAdapter\n"
    )
    command = ["jobcache", "collect", BOARD, "--replay", EXAMPLE_RECORDING, "--store", "jobs.db"]
    ran = python(tmp_path, *command, PYTHONPATH=str(tmp_path))
    assert "The adapter broken (harbour:Missing) was left out" in ran.stderr
    with jobcache.open(tmp_path / "jobs.db") as cache:
        assert sorted(cache.ads().select("url", "source").rows()) == [(OPEN, "quayside"), (OTHER, "quayside")]


def test_a_file_in_the_variable_is_an_adapter_too(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(CODE.replace("\n", "\r\n"), "utf-8-sig", newline="")
    monkeypatch.setenv(registry.OWN_ADAPTERS, str(tmp_path / "mine.py"))
    assert registry.adapters.__wrapped__()["quayside"].spec.takes(OPEN)
