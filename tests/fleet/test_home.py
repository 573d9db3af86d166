"""An enrolled device, with a real broker and a real site."""

import json
import signal
import threading
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from click.testing import CliRunner

from jobcache.broker import Broker
from jobcache.cli import main
from jobcache.common import files
from jobcache.common.client import BrokerClient
from jobcache.contract import BadInput, Refused, Response
from jobcache.contract.leases import Upload
from jobcache.device.enrolled import enforcer as steward
from jobcache.device.enrolled import link
from jobcache.device.enrolled.home import DeviceHome
from jobcache.device.enrolled.sensors import Conditions
from jobcache.device.evidence import EvidenceLink
from jobcache.device.net.fetch import FetchContext
from jobcache.device.saved import Exchange
from jobcache.kit import registry
from tests.fleet.boards import publish, titles_in
from tests.fleet.serving import Served, jobcache, until

TITLES = ["Baker", "Miller", "Cook"]


@pytest.fixture
def served(store, tmp_path):
    with Served(Broker(store, registry.specs()), tmp_path) as served:
        served.admin.order("a test", order="configure", settings={"host_rates": {"127.0.0.1": 60_000}})
        yield served


@pytest.fixture
def ads(served, site):
    source, ads = publish(site, TITLES)
    served.admin.add([source])
    return ads


def hold_back(site, path):
    """Have the site keep a page until `release` is set."""
    page, asked, release = site.pages[path], threading.Event(), threading.Event()
    site.pages[path] = lambda handler: (asked.set(), release.wait(120), page)[2]
    return asked, release


def test_the_commands_take_a_device_from_invitation_to_a_clean_stop(served, store, ads, tmp_path):
    def run(*arguments):
        environment = {"JOBCACHE_STORE": str(store.path), "JOBCACHE_DEVICE_HOME": str(tmp_path / "home")}
        return (
            CliRunner()
            .invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)
            .output
        )

    manifest = tmp_path / "manifest.json"
    assert "jobcache device enroll" in run("device", "run")
    key = run("admin", "invite", "--url", served.url, "--vouched", "--out", manifest).split()[-1]
    manifest.write_text(manifest.read_text(encoding="utf-8"), encoding="utf-16", newline="\r\n")
    assert "bad_signature" in run("device", "enroll", manifest, "--key", "A" * 43 + "=")
    assert "Enrolled" in run("device", "enroll", manifest, key)
    limits = run("device", "limits", "--on-battery", "--on-metered", "--deny", "HTTPS://A.test/x, *.b.test")
    assert "a.test, b.test" in limits
    assert "cpu_percent" in run("device", "limits", "--cpu-percent", "0")
    with jobcache("device", "--home", tmp_path / "home", "run") as process:
        try:
            until(lambda: titles_in(store) == ads, "the ads")
            assert psutil.Process(process.pid).nice() >= 10
            assert "running already" in run("device", "run")
            assert json.loads(run("device", "status", "--json"))["state"] in ("idle", "working")
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert "stopped" in run("device", "status")
    assert "5 of 5,000 requests" in run("device", "status")


def test_answers_wait_on_disk_while_the_broker_is_down(served, store, site, ads, monkeypatch):
    monkeypatch.setattr(link, "MAX_BACKOFF_SECONDS", 0.1)
    asked, release = hold_back(site, "/jobs/0")
    home = served.home(vouched=True)
    home.start()
    assert asked.wait(120)
    served.stop()
    release.set()
    until(lambda: home.status().queued and home.status().state == "waiting", "the queue")
    home.stop()
    served.start()
    requests = len(site.requests)
    DeviceHome(home.folder).run(until_idle=True)
    assert titles_in(store) == ads
    assert (home.status().queued, len(site.requests)) == (0, requests)


def test_a_pause_hands_the_lease_back_at_once(served, store, site, ads):
    asked, release = hold_back(site, "/jobs/0")
    slow, other = served.home(vouched=True), served.home(vouched=True)
    slow.start()
    assert asked.wait(120)
    DeviceHome(slow.folder).pause()
    until(lambda: any("observe" in line for line in slow.status().recent), "the pause")
    release.set()
    other.run(until_idle=True)
    assert (slow.status().state, titles_in(store)) == ("paused", ads)


@pytest.mark.parametrize(
    ("conditions", "limits", "reason"),
    [
        (Conditions(on_battery=True), {"on_battery": False}, "on battery"),
        (Conditions(celsius=85), {"max_celsius": 80}, "too hot"),
        (Conditions(metered=True), {"on_metered": False}, "on a metered network"),
        (Conditions(), {"megabytes_per_day": 0}, "daily data quota is used up"),
    ],
)
def test_it_waits_for_its_limits_and_goes_on_when_they_are_lifted(
    served, store, site, ads, monkeypatch, conditions, limits, reason
):
    monkeypatch.setattr(steward, "read_sensors", lambda network: conditions)
    home = served.home(vouched=True)
    unhindered = home.limits.model_dump()
    home.set_limits(**limits)
    home.start()
    until(lambda: home.status().reason == reason, reason)
    assert site.requests == []
    home.set_limits(**unhindered)
    until(lambda: titles_in(store) == ads, "the ads")


def test_the_request_quota_holds_across_restarts(served, store, site, ads):
    home = served.home(vouched=True)
    home.set_limits(requests_per_day=4)
    for _ in range(2):
        DeviceHome(home.folder).run(until_idle=True)
    assert (len(site.requests), len(titles_in(store))) == (4, 2)


def test_a_denied_host_is_not_reached_even_by_a_redirect(served, store, site, ads, monkeypatch):
    elsewhere = site.host.replace("127.0.0.1", "localhost")
    monkeypatch.setenv("JOBCACHE_ALLOW_LOCAL", f"{site.host},{elsewhere}")
    site.pages["/jobs/0"] = 302, {"location": f"http://{elsewhere}/jobs/1"}, ""
    home = served.home(vouched=True)
    home.set_limits(deny=["localhost"])
    home.run(until_idle=True)
    assert sorted(titles_in(store).values()) == ["Cook", "Miller"]
    assert {headers["host"] for _, headers in site.requests} == {site.host}


def test_a_revoked_device_stops_and_says_why(served):
    home = served.home()
    served.admin.order("lost", order="revoke", device=home.status().device_id)
    home.start()
    assert "revoked" in until(lambda: home.status().reason, "the refusal")
    assert home.status().state == "stopped"


def test_a_run_until_idle_fails_when_the_broker_stays_away(served, monkeypatch):
    monkeypatch.setattr(link, "FIRST_BACKOFF_SECONDS", 60.0)
    home = served.home()
    served.stop()
    with pytest.raises(Refused, match="unreachable"):
        home.run(until_idle=True)


def test_a_broken_submission_and_a_crashs_leftovers_are_dropped(served, store, ads):
    home = served.home(vouched=True)
    for name in ("1.v1.json", "2.part"):
        files.write_whole(home.folder / "queue" / name, b"{")
    home.run(until_idle=True)
    assert (list((home.folder / "queue").iterdir()), titles_in(store)) == ([], ads)


def test_a_broker_elsewhere_cannot_steer_requests_into_this_machine(site):
    page = Response("https://jobs.test/1", "https://jobs.test/1", 200, {}, b"page", datetime.now(UTC))
    upload = Upload(store="s3", key="key", url=f"{site.url}/printer", headers={})
    broker = SimpleNamespace(far=True, ask=lambda *_: upload)
    assert EvidenceLink(broker).upload(Exchange(page), "lease_1", FetchContext()) is None
    assert site.requests == []


def test_a_file_that_windows_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError] * 2, Path.replace

    def reluctantly(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", reluctantly)
    assert DeviceHome(tmp_path).set_limits(batch=7) == DeviceHome(tmp_path).limits
    assert [path.name for path in tmp_path.iterdir()] == ["limits.json"]


def test_a_plain_http_broker_is_refused():
    with pytest.raises(BadInput, match="plain HTTP"):
        BrokerClient("http://broker.test", "secret")
