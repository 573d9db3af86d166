import subprocess
import sys
import time
from datetime import date
from types import SimpleNamespace

import httpx
import psutil
import pytest

from jobcache.contract import LeaseRequest, TaskFailure
from jobcache.device.enrolled import enforcer, sensors
from jobcache.device.enrolled.enforcer import LimitEnforcer, Usage
from jobcache.device.enrolled.limits import Limits
from jobcache.device.env import open_env


@pytest.fixture
def no_sensors(monkeypatch):
    monkeypatch.setattr(enforcer, "read_sensors", lambda network: sensors.Conditions())


def test_a_missing_sensor_stops_nothing_and_yesterday_does_not_count(no_sensors):
    assert LimitEnforcer(Limits(requests_per_day=9), Usage(requests=9)).obstacle()
    assert (
        LimitEnforcer(Limits(requests_per_day=9), Usage(requests=9, day=date(2020, 1, 1))).obstacle() is None
    )


def test_it_rests_in_proportion_to_the_cpu_it_used(no_sensors, monkeypatch):
    clock = SimpleNamespace(process_time=lambda: 0, monotonic=lambda: 0, time=time.time)
    monkeypatch.setattr(enforcer, "time", clock)
    controls, waits, request = LimitEnforcer(Limits(cpu_percent=25)), [], LeaseRequest(versions={})
    clock.process_time = clock.monotonic = lambda: 4
    controls.rest(SimpleNamespace(wait=waits.append))
    assert (waits, controls.narrow(request)) == ([4], None)
    clock.monotonic = lambda: 8
    assert controls.narrow(request).max_concurrency == 2


def test_a_denied_host_is_known_in_any_spelling(no_sensors):
    env = open_env(transport=httpx.MockTransport(lambda request: httpx.Response(200)))
    env.context.permit = LimitEnforcer(Limits(deny=["Bücher.test"])).permit
    for host in ("bücher.test", "jobs.xn--bcher-kva.test", "BÜCHER.test."):
        with pytest.raises(TaskFailure, match="lists exclude"):
            env.fetch(f"https://{host}/")


def test_only_the_sensors_that_a_limit_needs_are_missed(no_sensors):
    assert LimitEnforcer(Limits()).missing_sensors() == ["battery", "temperature", "metered network"]
    assert LimitEnforcer(Limits(on_battery=True, on_metered=True)).missing_sensors() == ["temperature"]


@pytest.mark.parametrize(
    ("platform", "answer", "metered"),
    [
        ("linux", b"u 3\n", True),
        ("linux", b"", None),
        ("win32", b"Unrestricted\r\n", False),
        ("darwin", b"", None),
    ],
)
def test_the_platforms_answers_are_understood(monkeypatch, platform, answer, metered):
    probes = {"cpu": [SimpleNamespace(current=61.0), SimpleNamespace(current=255.0)]}
    monkeypatch.setattr(psutil, "sensors_temperatures", lambda: probes, raising=False)
    monkeypatch.setattr(psutil, "sensors_battery", lambda: SimpleNamespace(power_plugged=False))
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=answer))
    monkeypatch.setattr(sys, "platform", platform)
    assert sensors.read_sensors() == (True, 61.0, metered)
