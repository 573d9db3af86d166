import subprocess
import sys
import time
from datetime import date
from types import SimpleNamespace

import psutil
import pytest

from jobcache.contract import LeaseRequest
from jobcache.device import sensors, steward
from jobcache.device.limits import Limits
from jobcache.device.steward import Steward, Usage


@pytest.fixture
def no_sensors(monkeypatch):
    monkeypatch.setattr(steward, "read_sensors", sensors.Conditions)


def test_a_missing_sensor_stops_nothing_and_yesterday_does_not_count(no_sensors):
    assert Steward(Limits(requests_per_day=9), Usage(requests=9)).obstacle()
    assert Steward(Limits(requests_per_day=9), Usage(requests=9, day=date(2020, 1, 1))).obstacle() is None


def test_it_rests_in_proportion_to_the_cpu_it_used(no_sensors, monkeypatch):
    clock = SimpleNamespace(process_time=lambda: 0, monotonic=lambda: 0, time=time.time)
    monkeypatch.setattr(steward, "time", clock)
    controls, waits, request = Steward(Limits(cpu_percent=25)), [], LeaseRequest(versions={})
    clock.process_time = clock.monotonic = lambda: 4
    controls.rest(SimpleNamespace(wait=waits.append))
    assert (waits, controls.narrow(request)) == ([4], None)
    clock.monotonic = lambda: 8
    assert controls.narrow(request).max_concurrency == 2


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
