"""Take a feature's steps in a process of its own, and watch its time and memory."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

import psutil

from benchmarks.suite.features import USES, Use
from benchmarks.suite.interfaces import Bench

SAMPLE_SECONDS = 0.05
LEFT_OUT = "–"


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measured(use: Use, bench: Bench, most_bytes: float) -> Iterator[tuple[str, Figures | str]]:
    """Each step's name and figures, or why it has none."""
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe(duplex=False)
    child = spawning.Process(target=_take_steps, args=(USES.index(use), bench, theirs))
    child.start()
    theirs.close()
    process = psutil.Process(child.pid)
    try:
        while started := ours.recv():
            peak = 0
            while True:
                # Through any interface but Python, the child is only a client.
                working = _family(process)[use.interface != "Python" :]
                peak = max(peak, sum(_memory(each) for each in working))
                if peak > most_bytes:
                    yield started, f"over {most_bytes / 1e9:g} GB"
                    return
                if ours.poll(SAMPLE_SECONDS):
                    break
            match ours.recv():
                case wall, cpu:
                    yield started, Figures(wall, cpu, peak)
                case None:
                    yield started, LEFT_OUT
        child.join()
    except EOFError:
        raise RuntimeError("it raised an error, which is shown above") from None
    finally:
        for each in _family(process):
            with suppress(psutil.Error):
                each.kill()
        child.join()


def _take_steps(index: int, bench: Bench, pipe: Connection) -> None:
    for name in ("JOBCACHE_STORE", "JOBCACHE_BROKER"):
        os.environ.pop(name, None)
    for step in USES[index].steps(bench):
        pipe.send(step.name)
        if step.call:
            cpu, wall = _cpu_time(), time.perf_counter()
            step.call()
            pipe.send((time.perf_counter() - wall, _cpu_time() - cpu))
        else:
            pipe.send(None)
        del step  # and what it holds, before the next is measured
    pipe.send(None)


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _memory(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _cpu_time() -> float:
    """Of this process and its children, alive or ended."""
    me, *children = _family(psutil.Process())
    return time.process_time() + sum(me.cpu_times()[2:4]) + sum(sum(c.cpu_times()[:4]) for c in children)
