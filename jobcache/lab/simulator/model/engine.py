"""The virtual clock. Each hour the world moves, due tasks are leased, and their votes are counted.

As in a broker, a lease holds all the due tasks of one source that a device may take, and the source that has
waited longest goes first. Each ad has a slot in the world. Each list with fingerprints has one after those.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from math import ceil
from random import Random

import numpy as np

from jobcache import trust
from jobcache.lab.simulator.model.behaviours import Honest, Visit
from jobcache.lab.simulator.model.fleet import Fleet, Machine
from jobcache.lab.simulator.model.lists import WHOLE_READING_HOURS, SourceList
from jobcache.lab.simulator.model.results import Hour, Result, VoteRow
from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.lab.simulator.model.schemes import Scheme, Task
from jobcache.lab.simulator.model.world import World, digest
from jobcache.trust import Scope, TaskTrust
from jobcache.trust.policy import HOUR

MOST_ASKERS = 48  # Devices that a source's tasks are offered to in one hour.


class Run:
    """One scenario under one scheme."""

    def __init__(self, scenario: Scenario, scheme: Scheme, seed: int, trace: bool) -> None:
        # Separate streams give every policy the same ads and the same devices.
        world, fleet, answers, policy = np.random.default_rng(seed).spawn(4)
        scheme.start(int(policy.integers(2**63)), trace)
        self.scenario, self.scheme = scenario, scheme
        self.world, self.fleet = World(scenario, world), Fleet(scenario, scheme, fleet)
        self.visit = Visit(Random(int(answers.integers(2**63))).random)
        self.hours: list[Hour] = []
        self.votes: list[VoteRow] | None = [] if trace else None
        self.scope = cache(lambda task_class, family, version: Scope(task_class, f"family-{family}", version))
        # Each lease asks for these, and a Scenario is slow to answer.
        self.families, self.window, self.ads = scenario.families, scenario.window_hours, scenario.ads
        self.refreshed, self.adaptive = not scenario.one_shot, scenario.adaptive
        self.boards = scenario.boards and self.refreshed
        self.task_class = "annotate" if scenario.one_shot else "observe"

        self.tasks: dict[int, Task] = {}  # By slot.
        self.slots: dict[int, int] = {}  # By task id.
        self.due: dict[int, list[int]] = defaultdict(list)  # Slots, by hour.
        self.due_at: dict[int, int] = {}
        self.queued: dict[int, int] = {}  # The hour since which each slot has wanted an answer, in due order.
        for slot, hour in enumerate(self.world.first_hours):
            self._plan(slot, hour)
        self.lists: dict[int, SourceList] = {}  # By source.
        for source in range(round(scenario.lists * self.world.sources)):
            slot, task = self.ads + source, Task(-1 - source, source, TaskTrust())
            self.lists[source] = SourceList(self.world.slots_of(source))
            self.tasks[slot], self.slots[task.id] = task, slot
            self._plan(slot, self.world.first_hours[self.lists[source].slots[0]])

    def finish(self, label: str, seed: int) -> Result:
        """Run every hour of the scenario."""
        for hour in range(self.scenario.days * 24):
            self.world.advance(hour)
            self.fleet.advance(hour)
            scheduled = self._schedule(hour)
            wrong, mismatched, covered = self.world.tally()  # A vote takes the hour to arrive.
            self.now = Hour(hour, self.world.alive, wrong, mismatched, covered, scheduled)
            self.hours.append(self.now)
            self.visit.day = hour / 24
            self._work(hour)
            self.now.waiting = len(self.queued)
        scheme, machines = self.scheme, self.fleet.machines
        return Result(
            self.scenario, label, seed, scheme.policy, self.hours, machines, self.votes, scheme.score_changes
        )

    def _schedule(self, hour: int) -> int:
        """Queue what is due, putting new ads in the place of those that ended."""
        world, due_at, queued = self.world, self.due_at, self.queued
        slots = [slot for slot in dict.fromkeys(self.due.pop(hour, ())) if due_at[slot] == hour]
        if self.boards:
            slots += self._nearly_due(slots, hour)
        listed = [each for slot in slots if slot >= self.ads for each in self.lists[slot - self.ads].slots]
        slots += [slot for slot in listed if world.ad[slot] and world.has_left(slot) and slot not in slots]
        for slot in slots:
            if slot < self.ads and world.has_left(slot):
                self._replace(slot, hour)
            if slot not in queued:
                queued[slot], self.tasks[slot].due = hour, hour * HOUR
        world.observe([slot for slot in slots if slot < self.ads] + listed)
        return len(slots)

    def _nearly_due(self, due: list[int], hour: int) -> list[int]:
        """Bring forward the ads that a broker would read along with these, so that a board stays whole."""
        sources = dict.fromkeys(slot // self.scenario.ads_per_source for slot in due if slot < self.ads)
        slots = [
            slot
            for source in sources
            for slot in self.world.slots_of(source)
            if hour < self.due_at[slot] <= hour + self.window / 4 and slot not in self.queued
        ]
        self.due_at |= dict.fromkeys(slots, hour)
        return slots

    def _replace(self, slot: int, hour: int) -> None:
        self.world.replace(slot, hour)
        if old := self.tasks.get(slot):
            self.scheme.forget(old)
            del self.slots[old.id]
        source = slot // self.scenario.ads_per_source
        task = self.tasks[slot] = Task(self.world.ad[slot], source, TaskTrust(not self.refreshed))
        task.due, self.slots[task.id] = hour * HOUR, slot
        if not self.refreshed:
            self._plan(slot, hour + self.window)

    def _plan(self, slot: int, hour: int) -> None:
        self.due_at[slot] = hour
        self.due[hour].append(slot)

    def _work(self, hour: int) -> None:
        self.now.online, self.budget = self.fleet.available()
        if not self.now.online:
            return
        lanes: dict[int, list[Task]] = defaultdict(list)
        for task in map(self.tasks.__getitem__, self.queued):
            lanes[task.source if task.id > 0 else task.id].append(task)
        askers, tries = self.fleet.askers(), min(MOST_ASKERS, 3 * self.now.online)
        for waiting in lanes.values():
            if self.now.leases >= self.budget:
                break
            self._offer(waiting, askers, tries, hour)

    def _offer(self, waiting: list[Task], askers: Iterator[Machine], tries: int, hour: int) -> None:
        """Offer one source's tasks to the devices that ask, until each is taken."""
        scheme, seconds, day = self.scheme, hour * HOUR, self.visit.day
        family = waiting[0].source % self.families
        task_class = self.task_class if waiting[0].id > 0 else "discover"
        draw = scheme.random()
        for _ in range(tries):
            machine = next(askers)
            if machine.revoked is not None:
                continue
            scope = self.scope(task_class, family, machine.behaviour.version(family, day))
            if leased := scheme.lease(waiting, machine.member, scope, seconds, draw):
                filling = self._filling(leased, machine, scope, hour, draw) if self.boards else []
                self._answer_lease(leased + filling, machine, scope, hour, draw)
                if len(leased) == len(waiting) or self.now.leases >= self.budget:
                    return
                waiting = [task for task in waiting if task not in leased]

    def _filling(
        self, leased: list[Task], machine: Machine, scope: Scope, hour: int, draw: float
    ) -> list[Task]:
        """The board's other ads, if the policy hides this check among them."""
        if leased[0].id < 0 or not self.scheme.hides_check(leased, machine.member):
            return []
        settled = self._settled(leased[0].source)
        for task in settled:
            task.due = leased[0].due
        return self.scheme.lease(settled, machine.member, scope, hour * HOUR, draw)

    def _settled(self, source: int) -> list[Task]:
        slots = (slot for slot in self.world.slots_of(source) if slot not in self.queued)
        return [self.tasks[slot] for slot in slots if slot in self.tasks]

    def _answer_lease(
        self, leased: list[Task], machine: Machine, scope: Scope, hour: int, draw: float
    ) -> None:
        scheme, canaries = self.scheme, []
        if scheme.policy.canary_rate and leased[0].id > 0:
            settled = [task for task in self._settled(leased[0].source) if task not in leased]
            canaries = scheme.canaries(len(leased), settled, machine.member, hour * HOUR)
        self.visit.batch = len(leased) + len(canaries)
        # A lease with a canary carries no validators, and nor does a list's.
        invited = [
            task.id > 0 and not canaries and scheme.carries_validators(task, draw)
            for task in (leased if type(machine.behaviour) is not Honest else ())
        ]
        for number, task in enumerate(leased + canaries):
            if machine.revoked is not None or self.now.leases >= self.budget:
                break
            self.visit.validators = number < len(invited) and invited[number]
            self._vote(task, machine, scope, hour, number >= len(leased))

    def _answer(self, slot: int, machine: Machine, hour: int) -> str | None:
        """What the device says of this ad or list, if anything."""
        slips = self.visit.random() < machine.error_rate
        if slot < self.ads:
            value = self._read(slot, machine, hour, self.tasks[slot].cell.value)
            return digest(self.visit.junk()) if slips and value == self.world.live[slot] else value
        source = self.lists[slot - self.ads]
        entries = []
        for each, known in zip(source.slots, source.admitted, strict=True):
            if (entry := self._read(each, machine, hour, known) if self.world.ad[each] else "") is None:
                return None
            entries.append(entry)
        if slips:
            entries[0] = self.visit.junk()
        return source.claim(entries)

    def _read(self, slot: int, machine: Machine, hour: int, served: str | None) -> str | None:
        world, visit = self.world, self.visit
        if type(machine.behaviour) is Honest:
            return world.live[slot]
        visit.ad, visit.luck, visit.live = world.ad[slot], world.luck[slot], world.live[slot]
        visit.family, visit.served = self.tasks[slot].source % self.families, served or None
        value = machine.behaviour.answer(visit)
        if value is None or value == visit.live:
            return value
        if machine.first_lie is None:
            machine.first_lie = hour
        return digest(str(value))

    def _vote(self, task: Task, machine: Machine, scope: Scope, hour: int, canary: bool) -> None:
        scheme, now, slot = self.scheme, self.now, self.slots[task.id]
        value = self._answer(slot, machine, hour)
        if value is None:
            scheme.expire(machine.member, scope)
            return
        served, since = task.cell.value, self.queued.pop(slot, hour)
        scheme.vote(task, machine.member, scope, value, hour * HOUR, canary)
        machine.votes += 1
        now.leases += 1
        if task.cell.value != served and task.cell.value is not None:
            if slot < self.ads:
                self.world.serve(slot, task.cell.value)
                now.writes += 1
                now.lag += hour + 1 - since
            else:
                self._take_list(self.lists[task.source], task.cell.value, hour)
        if task.open:
            self.queued[slot], task.due = since, hour * HOUR
        elif self.refreshed:
            self._plan(slot, hour + self._wait(task))
        if self.votes is not None and slot < self.ads:
            reason, true = scheme.reason, value == self.world.live[slot]
            self.votes.append(
                VoteRow(hour, task.id, machine.member.id, value, true, task.cell.value, task.open, reason)
            )
        if scheme.revoked or scheme.reopened:
            self._follow_up(hour)

    def _take_list(self, source: SourceList, value: str, hour: int) -> None:
        """Have the ads read whose fingerprints an admitted list has changed."""
        for slot, fingerprint in source.admit(value):
            task = self.tasks.get(slot)
            if task and slot not in self.queued and task.cell.value != fingerprint:
                trust.expect_change(task.cell)
                self._plan(slot, hour + 1)

    def _wait(self, task: Task) -> int:
        """The hours until this task is due again."""
        if task.id > 0 and task.source in self.lists and trust.may_skip(task.cell):
            return WHOLE_READING_HOURS
        if not self.adaptive:
            return self.window
        return max(1, ceil(self.scheme.interval(task, self.window * HOUR) / HOUR - 1e-6))

    def _follow_up(self, hour: int) -> None:
        for device in self.scheme.revoked:
            self.fleet.revoke(device, hour)
        for task in self.scheme.reopened:
            if (slot := self.slots.get(task.id)) is not None and slot not in self.queued:
                self.queued[slot], task.due = hour, hour * HOUR
                if self.refreshed:
                    self.due_at[slot] = hour  # This reading takes the place of the planned one.
        self.scheme.revoked.clear()
        self.scheme.reopened.clear()
