"""A policy as the simulator runs it. It is shown what a broker would be shown, and nothing else."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from zlib import crc32

from jobcache import trust
from jobcache.trust import Policy, Scope, ScoreChange, SourceStats, TaskTrust, Vote
from jobcache.trust.freshness import watch
from jobcache.trust.policy import DAY

SMALL_FLEET = 24  # A larger one is counted once an hour, and not after each vote as a broker does.
_DEFAULT = Policy()


@dataclass(slots=True, frozen=True)
class Member:
    """An enrolled device."""

    id: str
    cohort: str
    vouched: bool = False
    gateway: bool = False
    network: str = ""


@dataclass(slots=True, eq=False)
class Task:
    """One ad, or one question with a fixed answer."""

    id: int
    source: int
    cell: TaskTrust  # `cell.value` is what is served
    votes: list[tuple[Member, str]] = field(default_factory=list)  # of the open round
    open: bool = False  # it needs another vote
    ahead: str | None = None  # the value that leads, if the policy says
    due: float = 0.0  # since when it has waited for its next vote

    @property
    def lane(self) -> int:
        """Names the tasks that share statistics: a source's ads, or its list, whose id is negative."""
        return self.source if self.id >= 0 else self.id


class Scheme:
    """Subclass this and write `choose` to try a policy of your own. Each run gets its own copy."""

    random: Callable[[], float]
    revoked: list[str]  # the simulator empties these two after each vote
    reopened: list[Task]
    policy = _DEFAULT  # the settings of whatever rules it borrows
    reason = ""  # of the last decision, for a trace

    def start(self, seed: int, trace: bool = False) -> None:
        """Get ready for a run. A subclass that keeps records of its own makes them here."""
        self._rng = Random(seed)
        self.random, self.revoked, self.reopened = self._rng.random, [], []
        self._stats: dict[int, SourceStats] = defaultdict(SourceStats)  # By lane.
        self.score_changes: list[ScoreChange] = []

    def choose(self, task: Task) -> str | None:
        """The value to admit, given `task.votes` and `task.cell.value`. None asks another device."""
        raise NotImplementedError

    def judge(self, member: Member, right: bool, checked: bool) -> None:
        """Hear how a vote fared, once its round is decided. Append to `self.revoked` to revoke a device."""

    def vote(self, task: Task, member: Member, scope: Scope, value: str, now: float, canary: bool) -> None:
        """Count a vote: set `task.cell.value`, and `task.open` if another is needed."""
        task.votes.append((member, value))
        chosen = self.choose(task)
        task.open = chosen is None
        if chosen is not None:
            for voter, claim in task.votes:
                self.judge(voter, claim == chosen, len(task.votes) > 1)
            if task.cell.value is not None and not task.cell.one_shot:
                watch(task.cell, self._stats[task.lane], now, chosen != task.cell.value)
            task.cell.value, task.cell.seen = chosen, now
            task.votes.clear()

    def leading(self, task: Task) -> str | None:
        """The value that is ahead in an open round, or else the one that is served."""
        values = [value for _, value in task.votes]
        return task.ahead or max(values, key=values.count, default=task.cell.value)

    def enroll(self, member: Member, now: float) -> bool:
        """Whether to let a device in."""
        return True

    def attend(self, online: list[Member], now: float) -> None:
        """Hear which devices ask for work this hour."""

    def expire(self, member: Member, scope: Scope) -> None:
        """Hear that a device let a lease expire."""

    def lease(self, due: list[Task], member: Member, scope: Scope, now: float, draw: float) -> list[Task]:
        """Those of one source's due tasks that a device gets. `carries_validators` is given the same draw."""
        return [task for task in due if self.may_take(task, member, scope, now)]

    def may_take(self, task: Task, member: Member, scope: Scope, now: float) -> bool:
        """Whether a device may vote on a task. By default each cohort has one vote."""
        return not task.votes or all(voter.cohort != member.cohort for voter, _ in task.votes)

    def carries_validators(self, task: Task, draw: float) -> bool:
        """Whether the lease invites "unchanged". As in a broker, the first check of a change may too."""
        first_check = len(task.votes) == 1 and task.votes[0][1] != task.cell.value
        return (first_check or not task.open) and trust.may_carry_validators(self.policy, task.cell, draw)

    def hides_check(self, leased: list[Task], member: Member) -> bool:
        """Whether to fill this lease with the rest of its board, in scenarios with `boards`."""
        return False

    def interval(self, task: Task, window: float) -> float:
        """Seconds until the next refresh, in scenarios that leave it to the policy."""
        return trust.refresh_interval(self.policy, task.cell, self._stats[task.lane], window)

    def canaries(self, leased: int, settled: list[Task], member: Member, now: float) -> list[Task]:
        """Which of a source's settled tasks to add to a lease of so many, if the policy has a canary rate."""
        return []

    def forget(self, task: Task) -> None:
        """Hear that an ad is gone."""


class Trust(Scheme):
    """The broker's own rules, with their records in memory."""

    def __init__(self, policy: Policy = _DEFAULT) -> None:
        self.policy = policy

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self.ledger = trust.Ledger()
        self._trace = trace
        self._seen: dict[str, float] = {}  # When each device last asked for work.
        self._order: dict[str, int] = {}  # Stands in for the order of a broker's random device ids.
        # The tasks that rest on one device's word, by device.
        self._resting: dict[str, dict[int, Task]] = defaultdict(dict)
        self._last_seen_by: dict[Task, str] = {}

    def enroll(self, member: Member, now: float) -> bool:
        cohort = self.ledger.cohorts.get(member.cohort)
        if trust.cohort_closed(self.policy, cohort):
            return False
        device = self.ledger.devices[member.id] = trust.new_device(
            self.policy, member.id, member.cohort, cohort, vouched=member.vouched, gateway=member.gateway
        )
        device.network = member.network
        self._seen[member.id], self._order[member.id] = now, crc32(member.id.encode())
        return True

    def attend(self, online: list[Member], now: float) -> None:
        self._seen |= dict.fromkeys([member.id for member in online], now)
        self._seen = {device: seen for device, seen in self._seen.items() if now - seen < DAY}
        self._count()

    def lease(self, due: list[Task], member: Member, scope: Scope, now: float, draw: float) -> list[Task]:
        policy, ledger, device = self.policy, self.ledger, self.ledger.devices[member.id]
        return [
            task for task in due if trust.may_take(policy, ledger, task.cell, device, scope, now, task.due)
        ]

    def vote(self, task: Task, member: Member, scope: Scope, value: str, now: float, canary: bool) -> None:
        cell, vote = task.cell, Vote(member.id, scope, value, now, False, canary)
        decision = trust.decide(self.policy, self.ledger, cell, self._stats[task.lane], vote, self.random())
        task.open, task.ahead = cell.round is not None, decision.value
        if decision.admitted:
            self._last_seen_by[task] = member.id
        if cell.alone:
            self._resting[cell.alone][task.id] = task
        if len(self._seen) <= SMALL_FLEET and (decision.score_changes or len(decision.votes) > 1):
            self._count()
        for consequence in decision.consequences:
            if consequence.kind in ("revoke", "lose_class"):  # Either ends its part in a scenario.
                self.revoked.append(consequence.subject)
            elif consequence.kind == "recheck":
                self._recheck(consequence.subject)
            elif consequence.kind == "reread":
                seen_by = self._last_seen_by.items()
                self.reopened += [each for each, name in seen_by if name == consequence.subject]
        if self._trace:
            self.score_changes += decision.score_changes
            self.reason = decision.reason

    def carries_validators(self, task: Task, draw: float) -> bool:
        return trust.may_carry_validators(self.policy, task.cell, draw)

    def hides_check(self, leased: list[Task], member: Member) -> bool:
        return trust.hides_check(self.ledger.devices[member.id], (task.cell for task in leased))

    def canaries(self, leased: int, settled: list[Task], member: Member, now: float) -> list[Task]:
        chance = trust.canary_chance(self.policy, self.ledger.devices[member.id])
        if not (wanted := self._rng.binomialvariate(leased, chance)):
            return []
        others = (task for task in settled if self._last_seen_by.get(task) != member.id)
        known = [task for task in others if trust.is_known(self.policy, task.cell, now)]
        return self._rng.sample(known, min(wanted, len(known)))

    def forget(self, task: Task) -> None:
        self._last_seen_by.pop(task, None)
        if task.cell.alone:
            self._resting[task.cell.alone].pop(task.id, None)

    def _count(self) -> None:
        devices = self.ledger.devices
        active = [name for name in self._seen if not devices[name].revoked]
        sample = sorted(active, key=self._order.__getitem__)[: trust.CENSUS_SIZE]
        self.ledger.fleet = trust.census(self.policy, map(devices.__getitem__, sample))

    def _recheck(self, device: str) -> None:
        for task in self._resting.pop(device, {}).values():
            if task.cell.alone == device:
                trust.reopen(task.cell)
                task.open = True
                self.reopened.append(task)
