import math
import os
import time

import psutil
import pytest

from jobcache.common import cores
from jobcache.common.cores import Cores
from jobcache.contract import BadInput


@pytest.fixture
def helped(monkeypatch):
    """Two cores, with the helper ready, and its process id."""
    monkeypatch.setattr(cores, "START_AFTER_SECONDS", 0)
    with Cores(2) as both:
        deadline = time.monotonic() + 60
        while (pid := both.submit(os.getpid).result()) == os.getpid() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert pid != os.getpid()
        yield both, pid
    assert not psutil.pid_exists(pid)


def test_results_keep_their_order_and_errors_their_type(helped):
    both, _ = helped
    assert list(both.map(math.isqrt, range(500))) == [math.isqrt(number) for number in range(500)]
    assert both.submit(lambda: "not picklable").result() == "not picklable"
    with pytest.raises(ValueError, match="nonnegative"):
        both.submit(math.isqrt, -1).result()


def test_no_call_is_lost_when_a_helper_dies(helped):
    both, pid = helped
    waiting = [both.submit(time.sleep, 0.1), both.submit(math.isqrt, 9)]
    psutil.Process(pid).kill()
    assert [future.result(30) for future in waiting] == [None, 3]


def test_short_work_starts_no_process():
    with Cores(4) as four:
        assert set(four.map(lambda _: os.getpid(), range(50))) == {os.getpid()}
        assert not [child for child in psutil.Process().children() if cores.__name__ in child.cmdline()]


def test_a_mistyped_number_of_cores_is_refused(monkeypatch):
    monkeypatch.setenv("JOBCACHE_CORES", "all")
    with pytest.raises(BadInput, match="JOBCACHE_CORES"):
        Cores()
