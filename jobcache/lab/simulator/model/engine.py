"""The virtual clock. Each hour the world moves, due tasks are leased, and their votes are counted."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from math import ceil
from random import Random

import numpy as np

from jobcache.lab.simulator.model.behaviours import Honest, Visit
from jobcache.lab.simulator.model.fleet import Fleet, Machine
from jobcache.lab.simulator.model.results import Hour, Result, VoteRow
from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.lab.simulator.model.schemes import Scheme, Task
from jobcache.lab.simulator.model.world import World, digest
from jobcache.trust import Scope, TaskTrust
from jobcache.trust.policy import HOUR

MOST_ASKERS = 24  # devices that a task is offered to in one hour


class Run:
    def __init__(self, scenario: Scenario, scheme: Scheme, seed: int, trace: bool) -> None:
        # Separate streams give every policy the same ads and the same devices.
        world, fleet, answers, policy = np.random.default_rng(seed).spawn(4)
        scheme.start(int(policy.integers(2**63)), trace)
        self.scenario, self.scheme = scenario, scheme
        self.world, self.fleet = World(scenario, world), Fleet(scenario, scheme, fleet)
        self.visit = Visit(Random(int(answers.integers(2**63))).random)
        self.hours: list[Hour] = []
        self.votes: list[VoteRow] | None = [] if trace else None
        task_class = "annotate" if scenario.one_shot else "observe"
        self.scope = cache(lambda family, version: Scope(task_class, f"family-{family}", version))
        # Each lease asks for these, and a Scenario is slow to answer.
        self.families, self.window = scenario.families, scenario.window_hours
        self.refreshed, self.adaptive = not scenario.one_shot, scenario.adaptive

        self.tasks: dict[int, Task] = {}  # by slot
        self.due: dict[int, list[int]] = defaultdict(list)  # slots, by hour
        self.due_at = self.world.first_hours
        for slot, hour in enumerate(self.due_at):
            self.due[hour].append(slot)
        self.queued: dict[int, int] = {}  # the hour since which each slot has wanted a vote
        self.checks: deque[int] = deque()  # open rounds, which go first
        self.refreshes: deque[int] = deque()
        self.slots: dict[int, int] = {}  # by ad

    def finish(self, label: str, seed: int) -> Result:
        for hour in range(self.scenario.days * 24):
            self.world.advance()
            self.fleet.advance(hour)
            scheduled = self._schedule(hour)
            wrong, mismatched, covered = self.world.tally()  # a vote takes the hour to arrive
            self.now = Hour(hour, self.world.alive, wrong, mismatched, covered, scheduled)
            self.hours.append(self.now)
            self.visit.day = hour / 24
            self.work(hour)
            self.now.waiting = len(self.queued)
        scheme, machines = self.scheme, self.fleet.machines
        return Result(
            self.scenario, label, seed, scheme.policy, self.hours, machines, self.votes, scheme.score_changes
        )

    def work(self, hour: int) -> None:
        """Offer each waiting task to the devices that ask, until one may take it."""
        self.now.online, budget = self.fleet.available()
        if not self.now.online:
            return
        askers, tries = self.fleet.askers(), range(min(MOST_ASKERS, 2 * self.now.online))
        checks, self.checks, now = self.checks, deque(), self.now
        passed_over: deque[int] = deque()
        for queue, again in ((checks, self.checks), (self.refreshes, passed_over)):
            while queue and now.leases < budget:
                slot = queue.popleft()
                if not self._offer(slot, askers, tries, hour):
                    again.append(slot)
        self.checks.extendleft(reversed(checks))
        self.refreshes.extendleft(reversed(passed_over))

    def _schedule(self, hour: int) -> int:
        world, scenario, due_at, queued = self.world, self.scenario, self.due_at, self.queued
        slots = [slot for slot in dict.fromkeys(self.due.pop(hour, ())) if due_at[slot] == hour]
        for slot in slots:
            if world.ended[slot] and world.replace(slot):
                if old := self.tasks.get(slot):
                    self.scheme.forget(old)
                    del self.slots[old.id]
                self.tasks[slot] = Task(
                    world.ad[slot], slot // scenario.ads_per_source, TaskTrust(scenario.one_shot)
                )
                self.slots[world.ad[slot]] = slot
                if scenario.one_shot:
                    self._plan(slot, hour + scenario.window_hours)
            if slot not in queued:
                queued[slot] = hour
                self.refreshes.append(slot)
        world.observe(slots)
        return len(slots)

    def _plan(self, slot: int, hour: int) -> None:
        self.due_at[slot] = hour
        self.due[hour].append(slot)

    def _offer(self, slot: int, askers: Iterator[Machine], tries: range, hour: int) -> bool:
        task, scheme = self.tasks[slot], self.scheme
        family, seconds = task.source % self.families, hour * HOUR
        for _ in tries:
            machine = next(askers)
            scope = self.scope(family, machine.behaviour.version(family, self.visit.day))
            if machine.revoked is None and scheme.may_take(task, machine.member, scope, seconds):
                self._lease(slot, machine, scope, hour, False)
                if scheme.canaries and scheme.random() < scheme.canary_chance(machine.member):
                    self._canary(machine, hour)
                return True
        return False

    def _canary(self, machine: Machine, hour: int) -> None:
        for _ in range(MOST_ASKERS):
            slot = int(self.scheme.random() * self.scenario.ads)
            task = self.tasks.get(slot)
            if task and slot not in self.queued and self.scheme.is_known(task, hour * HOUR):
                family = task.source % self.families
                scope = self.scope(family, machine.behaviour.version(family, self.visit.day))
                if self.scheme.may_take(task, machine.member, scope, hour * HOUR):
                    self.queued[slot] = hour
                    return self._lease(slot, machine, scope, hour, True)
        return None

    def answer(self, slot: int, machine: Machine, hour: int, canary: bool) -> str | None:
        """What the device says of this ad, if anything."""
        world, visit = self.world, self.visit
        value: str | None = world.live[slot]
        if type(machine.behaviour) is not Honest:
            task = self.tasks[slot]
            visit.ad, visit.luck, visit.live = task.id, world.luck[slot], world.live[slot]
            visit.family, visit.served = task.source % self.families, task.cell.value
            visit.validators = self.scheme.carries_validators(task, visit.random()) and not canary
            value = machine.behaviour.answer(visit)
            if value != visit.live:
                if value is None:
                    return None
                if machine.first_lie is None:
                    machine.first_lie = hour
                return digest(str(value))
        return digest(visit.junk()) if visit.random() < machine.error_rate else value

    def _lease(self, slot: int, machine: Machine, scope: Scope, hour: int, canary: bool) -> None:
        value = self.answer(slot, machine, hour, canary)
        if value is None:
            self.scheme.expire(machine.member, scope)
            self.checks.append(slot)
            return
        task, scheme, now = self.tasks[slot], self.scheme, self.now
        served = task.cell.value
        scheme.vote(task, machine.member, scope, value, hour * HOUR, canary)
        machine.votes += 1
        now.leases += 1
        if task.cell.value != served and task.cell.value is not None:
            self.world.serve(slot, task.cell.value)
            now.writes += 1
            now.lag += hour + 1 - self.queued[slot]
        if task.open:
            self.checks.append(slot)
        else:
            del self.queued[slot]
            if self.refreshed:
                self._plan(slot, hour + (self._wait(task) if self.adaptive else self.window))
        if self.votes is not None:
            reason, true = scheme.reason, value == self.world.live[slot]
            self.votes.append(
                VoteRow(hour, task.id, machine.member.id, value, true, task.cell.value, task.open, reason)
            )
        if scheme.revoked or scheme.reopened:
            self._follow_up(hour)

    def _wait(self, task: Task) -> int:
        """The hours until the policy wants this ad read again."""
        return max(1, ceil(self.scheme.interval(task, self.window * HOUR) / HOUR - 1e-6))

    def _follow_up(self, hour: int) -> None:
        for device in self.scheme.revoked:
            self.fleet.revoke(device, hour)
        for task in self.scheme.reopened:
            if (slot := self.slots.get(task.id)) is not None and slot not in self.queued:
                self.queued[slot] = hour
                self.checks.append(slot)
        self.scheme.revoked.clear()
        self.scheme.reopened.clear()
