"""The schemes to beat, written from their published descriptions.

So that only the rules for admitting and revoking are compared, each gets the help that ours has: one vote a
cohort, a verifier on another network, probation for new versions, validators on checks, and our schedule.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import e

from jobcache.lab.simulator.model.schemes import Member, Scheme, Task
from jobcache.trust import Scope
from jobcache.trust.policy import HOUR
from jobcache.trust.records import Version
from jobcache.trust.scoring import charge_version


def _matched(task: Task, needed: int) -> str | None:
    """The latest value, once so many votes give it."""
    latest = task.votes[-1][1]
    return latest if sum(value == latest for _, value in task.votes) >= needed else None


class Baseline(Scheme):
    """A scheme with the broker's rules for new adapter versions and for networks."""

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._versions: dict[str, dict[str, Version]] = defaultdict(dict)  # By family.
        self._on_probation: dict[int, tuple[Member, Version]] = {}  # The one such vote of a task's round.

    def may_take(self, task: Task, member: Member, scope: Scope, now: float) -> bool:
        version = self._version(scope)
        if version.status == "barred":
            return False
        if version.status == "probation" and task.id in self._on_probation:
            return False
        if task.votes and now - task.due <= HOUR and member.network == task.votes[0][0].network != "":
            return False
        return super().may_take(task, member, scope, now)

    def vote(self, task: Task, member: Member, scope: Scope, value: str, now: float, canary: bool) -> None:
        if (version := self._version(scope)).status != "promoted":
            self._on_probation[task.id] = member, version
        self._deciding = task.id
        super().vote(task, member, scope, value, now, canary)
        if not task.votes:
            self._on_probation.pop(task.id, None)

    def judge(self, member: Member, right: bool, checked: bool) -> None:
        voter, version = self._on_probation.get(self._deciding, (None, None))
        if version and voter == member:
            charge_version(version, right)
            if not right:
                return
        self.score(member, right, checked)

    def score(self, member: Member, right: bool, checked: bool) -> None:
        """Like `judge`, but for the lost votes that a new version answers for."""

    def _version(self, scope: Scope) -> Version:
        versions = self._versions[scope.family]
        if scope.version not in versions:
            versions[scope.version] = Version("probation" if versions else "promoted")
        return versions[scope.version]


@dataclass
class Striking(Baseline):
    """Optional revocation: a lost vote is a strike, and each other vote takes a little of one back."""

    strikes: float | None = 3
    forgiveness: float = 0.05

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._strikes: dict[str, float] = defaultdict(float)

    def score(self, member: Member, right: bool, checked: bool) -> None:
        strikes = self._strikes[member.id]
        self._strikes[member.id] = max(0.0, strikes - self.forgiveness) if right else strikes + 1
        if not right and self.strikes and strikes + 1 >= self.strikes:
            self.revoked.append(member.id)


class NoChecks(Scheme):
    """Believe every answer."""

    def choose(self, task: Task) -> str:
        return task.votes[0][1]


@dataclass
class Quorum(Striking):
    """Lease until so many answers match."""

    quorum: int = 2

    def choose(self, task: Task) -> str | None:
        return _matched(task, self.quorum)


@dataclass
class Confirm(Quorum):
    """Accept "unchanged", and need a quorum for anything else."""

    def choose(self, task: Task) -> str | None:
        first = task.votes[0][1]
        return first if first == task.cell.value else super().choose(task)


@dataclass
class Iterative(Striking):
    """Iterative redundancy: lease until one value leads by a margin."""

    margin: int = 2

    def choose(self, task: Task) -> str | None:
        (value, most), *others = Counter(value for _, value in task.votes).most_common(2)
        return value if most - (others[0][1] if others else 0) >= self.margin else None


@dataclass
class Boinc(Striking):
    """Adaptive replication: after enough consecutive valid results, replicate one in that many."""

    consecutive: int = 20  # BOINC's own 10 is cheaper, and more often wrong
    quorum: int = 2

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._valid: Counter[tuple[str, str]] = Counter()  # by device and app version
        self._running: dict[str, str] = {}

    def vote(self, task: Task, member: Member, scope: Scope, value: str, now: float, canary: bool) -> None:
        self._running[member.id] = scope.version
        super().vote(task, member, scope, value, now, canary)

    def expire(self, member: Member, scope: Scope) -> None:
        self._valid[member.id, scope.version] = 0

    def choose(self, task: Task) -> str | None:
        member, value = task.votes[0]
        valid = self._valid[member.id, self._running[member.id]]
        if len(task.votes) == 1 and valid >= self.consecutive and self.random() >= 1 / valid:
            return value
        return _matched(task, self.quorum)

    def score(self, member: Member, right: bool, checked: bool) -> None:
        super().score(member, right, checked)
        if checked:
            key = member.id, self._running[member.id]
            self._valid[key] = self._valid[key] + 1 if right else 0


@dataclass
class Sarmenta(Striking):
    """Credibility from spot checks. With no central truth, a spot check is a quorum of two."""

    strikes: float | None = 3  # the paper's single strike bans every device that ever slips
    spot_rate: float = 0.1
    bad_share: float = 0.1
    credibility: float = 0.99

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._passes: Counter[str] = Counter()
        self._work: dict[str, dict[int, tuple[Task, str]]] = defaultdict(dict)
        self._writer: dict[int, str] = {}

    def choose(self, task: Task) -> str | None:
        if len(task.votes) == 1 and self.random() < self.spot_rate:
            return None
        odds: dict[str, float] = defaultdict(lambda: 1.0)
        for member, value in task.votes:
            passes, bad = self._passes[member.id], self.bad_share
            doubt = min(bad, bad / ((1 - bad) * passes * e)) if passes else bad
            odds[value] *= (1 - doubt) / doubt
        best = max(odds, key=odds.__getitem__)
        if odds[best] / (1 + sum(odds.values())) < self.credibility:
            return None
        self.forget(task)
        if len(task.votes) == 1:
            writer = self._writer[task.id] = task.votes[0][0].id
            self._work[writer][task.id] = task, best
        return best

    def score(self, member: Member, right: bool, checked: bool) -> None:
        super().score(member, right, checked)
        self._passes[member.id] += right and checked
        if member.id in self.revoked:
            for task, _ in self._work.pop(member.id, {}).values():
                task.open = True
                self.reopened.append(task)

    def forget(self, task: Task) -> None:
        if writer := self._writer.pop(task.id, None):
            self._work[writer].pop(task.id, None)


@dataclass
class Storj(Baseline):
    """A fading beta reputation. Every answer is audited while a device is vetted, and a share afterwards."""

    vetting: int = 25  # audits; Storj's own 100 outlast most of these devices
    audit_rate: float = 0.05
    memory: float = 50  # audits; Storj's own is 1,000
    least: float = 0.92

    def start(self, seed: int, trace: bool = False) -> None:
        super().start(seed)
        self._audits: Counter[str] = Counter()
        self._reputation: dict[str, float] = defaultdict(lambda: 1.0)

    def choose(self, task: Task) -> str | None:
        member, value = task.votes[0]
        vetted = self._audits[member.id] >= self.vetting
        alone = len(task.votes) == 1 and vetted and self.random() >= self.audit_rate
        return value if alone else _matched(task, 2)

    def score(self, member: Member, right: bool, checked: bool) -> None:
        if checked:
            self._audits[member.id] += 1
            # α / (α + β), where both fade at one rate and so keep their sum.
            self._reputation[member.id] += (right - self._reputation[member.id]) / self.memory
            if self._reputation[member.id] < self.least:
                self.revoked.append(member.id)


BASELINES: dict[str, type[Scheme]] = {
    "none": NoChecks,
    "quorum": Quorum,
    "confirm": Confirm,
    "boinc": Boinc,
    "sarmenta": Sarmenta,
    "iterative": Iterative,
    "storj": Storj,
}
