"""The demo: the sample's two days, collected through the real broker, with a small fleet in between."""

import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

from jobcache import sample
from jobcache.api.cache import Cache
from jobcache.broker.ads.sources import list_sources
from jobcache.broker.core import LocalClient
from jobcache.broker.state import devices
from jobcache.contract import (
    BadInput,
    JobcacheError,
    Lease,
    LeaseRequest,
    Observation,
    ObservedField,
    Offer,
    Receipt,
    Refused,
    Submission,
    ValueCell,
)
from jobcache.device.loop import Device
from jobcache.store import Store
from jobcache.trust.policy import HOUR

STORE_NAME = "demo.db"
HONEST = ("dev_alder", "dev_birch", "dev_cedar", "dev_damson", "dev_elm")
CHEAT = "dev_foxglove"


@dataclass
class _Clock:
    """The real time, some while ago."""

    behind: float

    def __call__(self) -> float:
        return time.time() - self.behind


def sample_cache(folder: Path, *, fleet: bool = False) -> Cache:
    """A new store in this folder, which read the sample yesterday and has just read it again."""
    path = folder / STORE_NAME
    _clear(path)
    clock = _Clock(behind=25 * HOUR)
    cache = Cache(Store(path), clock=clock)
    cache.broker.random = Random(0)
    hurry = cache.admin.configure("Keep the demo's fleet busy", freshness_seconds=6 * HOUR)
    _collect(cache, day=1)
    if fleet:
        _run_fleet(cache, clock)
    clock.behind = 0
    cache.admin.undo(str(hurry.action_id), "The fleet has done its rounds")
    _collect(cache, day=2)
    return cache


def _clear(path: Path) -> None:
    """Remove an earlier demo's store, but never one that holds anything else."""
    if path.exists():
        with Cache(Store(path, create=False)) as earlier:
            own = {row["url"] for row in earlier.broker.read(list_sources) if not sample.holds(row["url"])}
        if own:
            raise BadInput(f"{path} holds sources of your own, such as {min(own)}. Choose another folder.")
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _collect(cache: Cache, day: int) -> None:
    for result in cache.collect(sample.SOURCES, sample.transport(day), progress=False).failed:
        raise JobcacheError(f"The sample's {result.url} could not be read: {result.error}")


def _run_fleet(cache: Cache, clock: _Clock) -> None:
    """Six devices take turns at reading everything again, until the cheat is caught and no work is left."""
    transport, shifts = sample.transport(day=1), []
    for name in (CHEAT, *HONEST):
        cache.broker.write(devices.add_device, name)
        shift = _Shift(cache.broker.link(name), cheats=name == CHEAT)
        shifts.append(
            (
                shift,
                Device(shift, transport, task_classes=("discover", "observe"), concurrency=1, max_tasks=20),
            )
        )
    clock.behind = 21 * HOUR
    while clock.behind > HOUR:
        for shift, device in shifts:
            shift.leases_left = 1
            device.run(until_idle=True, patience=0)
        idle = all(shift.leases_left for shift, _ in shifts)
        if idle and any(shift.caught for shift, _ in shifts):
            return
        clock.behind -= HOUR if idle else 120


@dataclass
class _Shift:
    """A device's link to the broker, which rests after each lease so that the others get a turn."""

    link: LocalClient
    cheats: bool
    leases_left: int = 0
    caught: bool = False

    @property
    def device_id(self) -> str:
        return self.link.device_id

    def lease(self, request: LeaseRequest) -> Offer:
        try:
            offer = self.link.lease(request) if self.leases_left else Offer()
        except Refused:
            self.caught = True
            return Offer()
        self.leases_left -= len(offer.leases)
        return offer.model_copy(update={"leases": [*map(_in_full, offer.leases)]}) if self.cheats else offer

    def submit(self, submission: Submission) -> list[Receipt]:
        if self.cheats:
            submission = submission.model_copy(
                update={"observations": [*map(_inflated, submission.observations)]}
            )
        return self.link.submit(submission)


def _in_full(lease: Lease) -> Lease:
    """Drop the validators, as an answer of "unchanged" would leave nothing to forge."""
    tasks = [task.model_copy(update={"validators": None}) for task in lease.tasks]
    return lease.model_copy(update={"tasks": tasks})


def _inflated(observation: Observation) -> Observation:
    """The same Observation, well formed and well hashed, with twice the pay."""
    pay = {name: value for name, value in observation.values.items() if name in ("salary_min", "salary_max")}
    forged = {name: ObservedField(cell=ValueCell(value=2 * value)) for name, value in pay.items()}
    return observation.revised(fields=observation.fields | forged)
