"""A policy as the simulator runs it. It is shown what a broker would be shown, and nothing else."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from random import Random

from jobcache import trust
from jobcache.trust import Policy, Scope, ScoreChange, SourceStats, TaskTrust, Vote
from jobcache.trust.policy import DAY, HOUR

SMALL_FLEET = 64  # a larger one is counted only twice a day, as one device more or less changes no rule
_DEFAULT = Policy()


@dataclass(slots=True, frozen=True)
class Member:
    """An enrolled device."""

    id: str
    cohort: str
    vouched: bool = False
    gateway: bool = False


@dataclass(slots=True, eq=False)
class Task:
    """One ad, or one question with a fixed answer."""

    id: int
    source: int
    cell: TaskTrust  # `cell.value` is what is served
    votes: list[tuple[Member, str]] = field(default_factory=list)  # of the open round
    open: bool = False  # it needs another vote
    ahead: str | None = None  # the value that leads, if the policy says


class Scheme:
    """Subclass this and write `choose` to try a policy of your own. Each run gets its own copy."""

    random: Callable[[], float]
    revoked: list[str]  # the simulator empties these two after each vote
    reopened: list[Task]
    policy = _DEFAULT  # the settings of whatever rules it borrows
    reason = ""  # of the last decision, for a trace
    canaries = False  # whether to ask `canary_chance` and `is_known`

    def start(self, seed: int, trace: bool = False) -> None:
        self.random, self.revoked, self.reopened = Random(seed).random, [], []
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
            task.cell.value = chosen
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

    def may_take(self, task: Task, member: Member, scope: Scope, now: float) -> bool:
        return not task.votes or all(voter.cohort != member.cohort for voter, _ in task.votes)

    def carries_validators(self, task: Task, draw: float) -> bool:
        return not task.open and trust.may_carry_validators(self.policy, task.cell, draw)

    def interval(self, task: Task, window: float) -> float:
        """Seconds until the next refresh, in scenarios that leave it to the policy."""
        return window

    def canary_chance(self, member: Member) -> float:
        return 0.0

    def is_known(self, task: Task, now: float) -> bool:
        return False

    def forget(self, task: Task) -> None:
        """Hear that an ad is gone."""


class Trust(Scheme):
    """The broker's own rules, with their records in memory."""

    def __init__(self, policy: Policy = _DEFAULT) -> None:
        self.policy, self.canaries = policy, policy.canary_rate > 0

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self.ledger = trust.Ledger()
        self._trace = trace
        self._seen: dict[str, float] = {}  # when each device last asked for work
        self._counted_as: dict[str, trust.Fleet] = {}
        self._sources: dict[int, SourceStats] = defaultdict(SourceStats)
        self._resting: dict[str, dict[int, Task]] = defaultdict(dict)  # on each device alone

    def enroll(self, member: Member, now: float) -> bool:
        cohort = self.ledger.cohorts.get(member.cohort)
        if trust.cohort_closed(self.policy, cohort):
            return False
        self.ledger.devices[member.id] = trust.new_device(
            self.policy, member.id, member.cohort, cohort, vouched=member.vouched, gateway=member.gateway
        )
        self._seen[member.id] = now
        return True

    def attend(self, online: list[Member], now: float) -> None:
        self._seen |= dict.fromkeys([member.id for member in online], now)
        if len(self._seen) <= SMALL_FLEET or now % (12 * HOUR) == 0:
            self._seen = {device: seen for device, seen in self._seen.items() if now - seen < DAY}
            self._count()

    def may_take(self, task: Task, member: Member, scope: Scope, now: float) -> bool:
        return trust.may_take(self.policy, self.ledger, task.cell, self.ledger.devices[member.id], scope, now)

    def vote(self, task: Task, member: Member, scope: Scope, value: str, now: float, canary: bool) -> None:
        cell, vote = task.cell, Vote(member.id, scope, value, now, False, canary)
        decision = trust.decide(
            self.policy, self.ledger, cell, self._sources[task.source], vote, self.random()
        )
        task.open, task.ahead = cell.round is not None, decision.value
        if cell.alone:
            self._resting[cell.alone][task.id] = task
        if len(self._seen) <= SMALL_FLEET and (decision.score_changes or len(decision.votes) > 1):
            self._recount(decision.votes)
        for consequence in decision.consequences:
            if consequence.kind in ("revoke", "lose_class"):  # a scenario has only the one class
                self.revoked.append(consequence.subject)
            elif consequence.kind == "recheck":
                self._recheck(consequence.subject)
        if self._trace:
            self.score_changes += decision.score_changes
            self.reason = decision.reason

    def carries_validators(self, task: Task, draw: float) -> bool:
        return trust.may_carry_validators(self.policy, task.cell, draw)

    def interval(self, task: Task, window: float) -> float:
        return trust.refresh_interval(self.policy, task.cell, self._sources[task.source], window)

    def canary_chance(self, member: Member) -> float:
        return trust.canary_chance(self.policy, self.ledger.devices[member.id])

    def is_known(self, task: Task, now: float) -> bool:
        return trust.is_known(self.policy, task.cell, now)

    def forget(self, task: Task) -> None:
        if task.cell.alone:
            self._resting[task.cell.alone].pop(task.id, None)

    def _count(self) -> None:
        self.ledger.fleet = trust.census(self.policy, map(self.ledger.devices.__getitem__, self._seen))

    def _recount(self, votes: Iterable[Vote]) -> None:
        """A broker counts afresh for each vote. Counting when a device's place moves comes to the same."""
        for vote in votes:
            place = trust.census(self.policy, [self.ledger.devices[vote.device]])
            if place != self._counted_as.get(vote.device):
                self._counted_as[vote.device] = place
                self._count()

    def _recheck(self, device: str) -> None:
        for task in self._resting.pop(device, {}).values():
            if task.cell.alone == device:
                trust.reopen(task.cell)
                task.open = True
                self.reopened.append(task)
