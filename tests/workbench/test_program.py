"""Adapters that are separate programs."""

import json
import shutil
import sys

import httpx
import pytest

import jobcache
from jobcache.contract import TaskFailure
from jobcache.device.env import open_env
from jobcache.kit import registry
from jobcache.kit.program import ProgramAdapter, process
from jobcache.kit.recording import Replay
from jobcache.lab.workbench import EXAMPLE_PROGRAM, EXAMPLE_RECORDING
from tests.adapters.support import serving
from tests.support import missing
from tests.workbench.quayside import BOARD, OPEN, OTHER, Quayside, save_both

SPEC = {"id": "scripted", "patterns": ["https://"]}


@pytest.fixture
def node():
    if not shutil.which("node"):
        missing("Node.js is not installed")
    return registry.load(EXAMPLE_PROGRAM)


def scripted(on_observe, seconds=30):
    """A program in Python that runs these statements for each ad."""
    code = f"""
import json, os, sys, time
def say(**message): print(json.dumps(message), flush=True)
for line in sys.stdin:
    if json.loads(line).get("call") == "describe": say(spec={SPEC})
    else: {on_observe}
"""
    return ProgramAdapter([sys.executable, "-S", "-c", code], seconds)


def observed(adapter, answer=None):
    return adapter.observe(OPEN, open_env(None, serving(lambda request: answer)))


def test_the_node_adapter_passes_the_same_check_and_gives_the_same_cells(node, bench):
    save_both(bench, node)
    assert repr(bench.check(node)) == "quayside-js 1 passes all 12 checks."
    own = {"source": "quayside-js", "source_id": "101"}
    assert bench.observe(node, OPEN).values == bench.observe(Quayside, OPEN).values | own


def test_a_device_collects_through_it(node, tmp_path):
    with jobcache.open(tmp_path / "jobs.db", adapters=[node]) as cache:
        assert not cache.collect([BOARD], Replay(EXAMPLE_RECORDING)).failed
        assert sorted(cache.ads().select("url", "source").rows()) == [
            (OPEN, "quayside-js"),
            (OTHER, "quayside-js"),
        ]


def test_a_line_separator_in_a_page_is_no_end_of_a_message(node):
    page = json.dumps({"name": "Cook", "body": "<p>Soup\u2028and bread 🥖</p>"}, ensure_ascii=False)
    assert observed(node, page).values["description"].split() == ["Soup", "and", "bread", "🥖"]


def test_a_node_script_has_no_network_of_its_own(node, site, tmp_path):
    (script := tmp_path / "own.mjs").write_text(f'await fetch("{site.url}");')
    with pytest.raises(TaskFailure, match="ERR_ACCESS_DENIED"):
        _ = registry.load(script).spec
    assert not site.requests


def test_it_inherits_no_secret(monkeypatch):
    monkeypatch.setenv("JOBCACHE_STORE", "postgresql://secret")
    adapter = scripted('say(ad={"title": {"value": os.environ.get("JOBCACHE_STORE", "Nothing")}})')
    assert observed(adapter).values["title"] == "Nothing"


def test_one_bad_value_never_loses_the_ad():
    ad = {"title": {"value": "Cook \ud83d"}, "posted_at": {"value": "soon"}, "salary": {"empty": "Unpaid."}}
    observation = observed(scripted(f"say(ad={ad!a})"))
    assert observation.values["title"].startswith("Cook")
    assert (observation.fields["salary"].cell.kind, observation.errors[0].field) == ("empty", "posted_at")


@pytest.mark.parametrize(
    ("statements", "code", "words"),
    [
        ("1 / 0", "adapter_error", "ZeroDivisionError"),
        ('print("Starting", flush=True)', "adapter_error", "Logs belong on standard error"),
        ('print("[" * 100_000, flush=True)', "adapter_error", "no message"),
        ("say(ad={}, passed=True)", "adapter_error", "exactly one of"),
        ("say(spec={})", "adapter_error", "did not answer `observe`"),
        (f'print("x" * {process.MAX_LINE_BYTES + 1})', "too_large", "32 MiB"),
        (f'say(fetch={{"url": "{OPEN}"}})', "too_large", "2,000 fetches"),
        ('say(failure={"code": "forbidden", "message": "No entry."})', "forbidden", "No entry."),
    ],
)
def test_a_program_that_goes_wrong_fails_its_task_and_says_how(statements, code, words):
    with pytest.raises(TaskFailure, match=words) as failure:
        observed(scripted(statements))
    assert failure.value.code == code


def test_a_program_that_hangs_is_ended():
    with pytest.raises(TaskFailure, match="did not answer in time"):
        observed(scripted("time.sleep(600)", seconds=0.3))


def test_a_wait_reaches_the_device_whatever_the_program_would_do():
    adapter = scripted(f'say(fetch={{"url": "{OPEN}"}})')
    with pytest.raises(TaskFailure) as failure:
        observed(adapter, httpx.Response(429, headers={"retry-after": "120"}))
    assert failure.value.retry_after == 120
