"""The devices as they really are: who is online, how much each can do, and who means harm."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import count

import numpy as np

from jobcache.lab.simulator.model.behaviours import Behaviour, Honest
from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.lab.simulator.model.schemes import Member, Scheme
from jobcache.trust.policy import HOUR

MAX_CAPACITY = 50


@dataclass(slots=True)
class Machine:
    """A simulated device, with what only the simulator knows of it."""

    member: Member  # all that a policy may know of it
    behaviour: Behaviour
    error_rate: float
    joined: int  # hours, like the two below
    first_lie: int | None = None
    revoked: int | None = None
    votes: int = 0


class Fleet:
    """A fixed number of seats. A device that leaves is replaced by another of its kind."""

    def __init__(self, scenario: Scenario, scheme: Scheme, rng: np.random.Generator) -> None:
        self.scenario, self._scheme, size = scenario, scheme, scenario.devices
        # Who is picked depends on the policy, so it must not disturb the stream of who is there.
        self._rng, self._picking, self._sharing = rng.spawn(3)
        kinds = [kind for share, kind in scenario.mix for _ in range(round(share * size))][:size]
        kinds += [Honest()] * (size - len(kinds))
        # Devices are shuffled and cohorts only numbered, so that no name or order gives a cheat away.
        self._kinds = [kinds[index] for index in self._rng.permutation(size)]
        self._vouched = set(
            [seat for seat, kind in enumerate(self._kinds) if kind.honest][: scenario.vouched]
        )
        self._rings: dict[tuple[int, int], str] = {}
        # Each ring takes its cohorts in turn.
        self._turns: dict[int, Iterator[int]] = defaultdict(count)
        self._last_honest: str | None = None  # the cohort of the last honest device
        self._capacity = np.minimum(1 + self._rng.pareto(1.2, size), MAX_CAPACITY)
        self._errors = (scenario.error_rate * self._rng.lognormal(0, 0.8, size)).tolist()
        cycle = scenario.online_hours + scenario.offline_hours
        self._online = self._rng.random(size) < scenario.online_hours / cycle
        self._working = np.zeros(size, bool)
        self._renewal = np.array([kind.joins * 24 for kind in self._kinds], float)
        self._seats: dict[int, Machine] = {}
        self._placed: dict[str, tuple[int, Machine]] = {}
        self._credit = 0.0
        self.machines: list[Machine] = []

    def advance(self, hour: int) -> None:
        """Let an hour of waking, sleeping, leaving and joining happen."""
        scenario = self.scenario
        switch, leave = self._rng.random((2, scenario.devices))
        if scenario.offline_hours:
            self._online ^= switch * np.where(self._online, scenario.online_hours, scenario.offline_hours) < 1
        leaving = leave < 1 / 24 / scenario.device_days
        for seat in np.flatnonzero(leaving | (self._renewal <= hour)).tolist():
            if hour >= self._kinds[seat].joins * 24:
                self._enroll(seat, hour)
        at_work = np.flatnonzero(self._online & self._working).tolist()
        self._scheme.attend([self._seats[seat].member for seat in at_work], hour * HOUR)

    def revoke(self, device: str, hour: int) -> None:
        """Stop a device's work. Some kinds enroll again later."""
        seat, machine = self._placed[device]
        if machine.revoked is None:
            machine.revoked = hour
        if self._seats[seat] is machine:
            self._working[seat] = False
            if (age := machine.behaviour.returns_hours) is not None:
                self._renewal[seat] = machine.joined + age

    def available(self) -> tuple[int, float]:
        """How many devices are at work this hour, and how many leases they can answer."""
        at_work = self._online & self._working
        if self.scenario.leases_per_hour is None:
            return int(at_work.sum()), float("inf")
        self._credit = self._credit % 1 + self._capacity[at_work].sum() * self.scenario.leases_per_hour
        return int(at_work.sum()), int(self._credit)

    def askers(self) -> Iterator[Machine]:
        """Devices in the order in which they ask for work this hour. Larger ones ask more often."""
        seats = np.flatnonzero(self._online & self._working)
        shares = np.cumsum(self._capacity[seats])
        while True:
            picks = np.searchsorted(shares, self._picking.random(160) * shares[-1])
            yield from map(self._seats.__getitem__, seats[picks].tolist())

    def _enroll(self, seat: int, hour: int) -> None:
        kind, number = self._kinds[seat], len(self.machines)
        cohort = f"cohort-{number:04}"
        if kind.cohorts:
            cohort = self._rings.setdefault((id(kind), next(self._turns[id(kind)]) % kind.cohorts), cohort)
        elif kind.honest:
            shares = self._sharing.random() < self.scenario.shared_cohorts
            cohort = self._last_honest = (shares and self._last_honest) or cohort
        network = f"network-{cohort.removeprefix('cohort-')}"
        if kind.networks:
            network = self._rings.setdefault((id(kind), -1 - number % kind.networks), network)
        member = Member(f"device-{number:04}", cohort, seat in self._vouched, network=network)
        machine = self._seats[seat] = Machine(member, deepcopy(kind), self._errors[seat], hour)
        self._placed[member.id] = seat, machine
        self.machines.append(machine)
        self._working[seat] = self._scheme.enroll(member, hour * HOUR)
        self._renewal[seat] = hour + (kind.stays_hours or np.inf)
