import json
import re
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner

from jobcache import sample
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.lab import notebooks, reports
from jobcache.lab.market import MarketParameters
from jobcache.lab.reports.html import notebook_html
from jobcache.sample.ads import all_ads
from tests.lab.notebooks import run_notebook


def jobcache_(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], env={"JOBCACHE_STORE": None})


def summary_in(folder):
    return json.loads((folder / "latest" / "summary.json").read_text(encoding="utf-8"))


def test_the_demo_and_then_the_operators_morning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A checkout in the current folder must not hide the installed package from the report's kernel.
    (tmp_path / "jobcache").mkdir()
    (tmp_path / "jobcache" / "__init__.py").write_text("raise ImportError('the checkout')")
    demo = jobcache_("demo", "--out", "out {1}")
    assert demo.exit_code == 0, demo.output
    out, html = tmp_path / "out {1}", Path(demo.stdout.splitlines()[-1]).read_text(encoding="utf-8")
    market = summary_in(out / "job_market")
    assert (market["sample"], market["employers"], market["sources"]) == (
        True,
        10,
        {"ok": len(sample.SOURCES)},
    )
    assert html.index("Sample data") < html.index(market["verdict"]) < html.index("<figure")
    assert not re.search(r"""<script|<link|(src|href)=["']?(https?:)?//|market_page|out \{1\}""", html)

    first = (out / "operations" / "latest").resolve()
    again = jobcache_("report", "operations", "--store", out / "demo.db", "--out", out, "-qp", "hours", "12")
    page = Path(again.stdout.strip())
    verdict, finding, *_ = again.stderr.splitlines()
    assert (again.exit_code, verdict) == (3, "Unhealthy: 1 problem to act on.")
    assert "Veldmuis has stopped filling salary_min" in finding
    assert (out / "operations" / "latest").resolve() == page.parent.resolve() != first
    assert {path.name for path in first.iterdir()} == {"operations.html", "operations.ipynb", "summary.json"}
    assert "Compared with the run of" in page.read_text(encoding="utf-8")

    wrong = jobcache_("report", "operations", "--out", out)
    assert (wrong.exit_code, "There is no store at" in wrong.stderr) == (1, True)
    assert not (tmp_path / "jobs.db").exists()
    failure = summary_in(out / "operations")
    assert (failure["healthy"], failure["verdict"]) == (False, "The operations report failed.")
    assert (out / "operations" / "last_finished").resolve() == page.parent.resolve()


def test_plain_papermill_reports_on_the_sample(tmp_path):
    run = run_notebook("job_market", tmp_path, country="FR")
    assert (run.summary["employers"], run.summary["sample"]) == (1, True)
    assert "Who is hiring" in run.text


def test_the_tour(tmp_path):
    run = run_notebook("tour", tmp_path)
    fates = [ad.fate for ad in all_ads()]
    assert (run.summary["new"], run.summary["closed"]) == (fates.count("appears"), fates.count("closes"))
    assert run.summary["roles"] < run.summary["ads"] == len(fates)
    assert "Data Engineer" in run.summary["found"][0]
    assert [path.suffix for path in tmp_path.iterdir()] == [".ipynb"]


def test_a_notebook_that_hangs_fails_and_latest_says_so(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import time; time.sleep(100)")])
    notebook.metadata.kernelspec = {"name": "elsewhere", "display_name": "Elsewhere", "language": "python"}
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    result = jobcache_("report", tmp_path / "mine.ipynb", "--out", tmp_path, "--timeout", 1)
    assert (result.exit_code, "ran for over 1 s" in result.stderr) == (1, True)
    assert summary_in(tmp_path / "mine")["healthy"] is False


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'collect'?" in jobcache_("colect").stderr


def test_a_page_leaves_out_progress_bars_and_keeps_what_was_printed():
    outputs = [
        nbformat.v4.new_output("stream", text=text) for text in ("\rObserve: 50%", "\r    ", "\rTwelve ads\n")
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    html = notebook_html(notebook)
    assert ("Observe" in html, "Twelve ads" in html) == (False, True)


def test_a_wrong_name_or_parameter_is_refused_before_anything_runs(tmp_path):
    assert "job_market, operations" in jobcache_("report", "market", "--out", tmp_path).stderr
    assert (
        "Did you mean `days`?" in jobcache_("report", "job_market", "-p", "day", 3, "--out", tmp_path).stderr
    )
    assert not [*tmp_path.glob("*/*")]
    with pytest.raises(BadInput, match="Did you mean `days`"):
        MarketParameters.of({"In": ["", "# Parameters\nday = 3\n"]})


@pytest.mark.parametrize("links", [True, False])
def test_latest_moves_but_not_for_a_backfill(tmp_path, monkeypatch, links):
    def execute(source, output, parameters, **_):
        output.touch()
        data = {notebooks.SUMMARY_TYPE: {"as_of": parameters["as_of"]}, "text/plain": ""}
        cell = nbformat.v4.new_code_cell(outputs=[nbformat.v4.new_output("display_data", data)])
        return nbformat.v4.new_notebook(cells=[cell])

    def forbidden(*_, **__):
        raise OSError("links need a privilege")

    monkeypatch.setattr(notebooks, "execute", execute)
    if not links:
        monkeypatch.setattr(Path, "symlink_to", forbidden)
    for day in "2027-01-02", "2027-01-03", "2027-01-01":
        reports.run_report("operations", tmp_path, {"as_of": day})
    assert summary_in(tmp_path / "operations")["as_of"] == "2027-01-03"
    assert len([*(tmp_path / "operations").iterdir()]) == 5


def test_a_damaged_summary_stops_no_later_run_and_a_quiet_one_prints_nothing(tmp_path, monkeypatch):
    def execute(source, output, parameters, **_):
        assert "previous" not in parameters
        output.touch()
        return nbformat.v4.new_notebook()

    monkeypatch.setattr(notebooks, "execute", execute)
    reports.run_report("operations", tmp_path)
    (tmp_path / "operations" / "latest" / "summary.json").write_text('{"as_', encoding="utf-8")
    result = jobcache_("report", "operations", "--out", tmp_path, "--quiet")
    assert (result.exit_code, result.output) == (0, "")
    assert summary_in(tmp_path / "operations")["report"] == "operations"
