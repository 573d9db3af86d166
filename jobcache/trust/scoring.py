"""What a decided round says about those who voted in it.

Each step is a log likelihood ratio: how much likelier this vote is from a bad device than from an honest
one. Only a decided round can fail a device. Disagreeing with the current cell never does, since ads change.
"""

from dataclasses import dataclass, field
from math import exp, expm1, log

from jobcache.trust.decisions import Consequence, ScoreChange
from jobcache.trust.policy import Policy
from jobcache.trust.records import Calibration, Cell, Cohort, Device, Ledger, Scope, Source, Trait, Vote
from jobcache.trust.standing import scores_in, version_of

LAZY_ECHO = 0.8  # how often a lazy device says "unchanged" of a changed ad
PRIOR_VOTES = 30  # a scope's own error rate outweighs the one it inherits after so many votes
MEMORY = 2000  # votes; older ones fade


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


def error_rate(policy: Policy, ledger: Ledger, source: Source, scope: Scope) -> float:
    """How often honest devices err here: the source's own record, starting from its family's."""
    rate = policy.honest_error / 2
    for record in (ledger.families[scope.family].calibrations.get(scope.task_class), source.calibration):
        if record:
            rate = (record.errors + PRIOR_VOTES * rate) / (record.votes + PRIOR_VOTES)
    return min(0.4, max(policy.honest_error / 2, rate))


def calibrate(ledger: Ledger, source: Source, scope: Scope, weight: float, wrong: bool) -> None:
    calibrations = ledger.families[scope.family].calibrations
    if scope.task_class not in calibrations:
        calibrations[scope.task_class] = Calibration()
    for record in (calibrations[scope.task_class], source.calibration):
        record.votes += weight
        if wrong:
            record.errors += weight
        if record.votes > MEMORY:
            record.votes /= 2
            record.errors /= 2


@dataclass(slots=True)
class Scorer:
    """Applies one vote's effects to the ledger, and lists them."""

    policy: Policy
    ledger: Ledger
    now: float
    changes: list[ScoreChange] = field(default_factory=list)
    consequences: list[Consequence] = field(default_factory=list)

    def settle(self, cell: Cell, source: Source, votes: list[Vote], winner: str, rate: float) -> None:
        """Score a round that `winner` won, before the cell takes it."""
        policy, ledger = self.policy, self.ledger
        times = [vote.at for vote in votes if vote.value == winner]
        changed = cell.value is not None and winner != cell.value and not cell.one_shot
        trait: Trait = "noise" if winner == cell.value and not cell.one_shot else "forgery"
        for vote in votes:
            device, right = ledger.devices[vote.device], vote.value == winner
            echoed = changed and vote.value == cell.value
            if device.gateway or device.revoked or (echoed and vote.at <= times[0]):
                continue  # the last case: the page may have changed after this device read it
            if not self._try_version(vote, right):
                continue
            honest = 2 * error_rate(policy, ledger, source, vote.scope)
            bad = min(0.95, honest + policy.bad_error - policy.honest_error)
            calibrate(ledger, source, vote.scope, 1 - sigmoid(device.overall.worst), not right)
            if right:
                cause = "matched a canary" if vote.canary else "agreed with the consensus"
                self.step(device, vote, trait, log((1 - bad) / (1 - honest)), cause)
                if changed:
                    self.step(device, vote, "laziness", log((1 - LAZY_ECHO) / 0.99), "saw a real change")
            elif echoed:
                step = log(max(1.0, LAZY_ECHO / honest))
                self.step(device, vote, "laziness", step, "said unchanged after others had seen a change")
            else:
                moved = -expm1(-rate * max(0.0, times[0] - vote.at, vote.at - times[-1]))
                cause = "failed a canary" if vote.canary else "gave a value that independent devices did not"
                self.step(device, vote, trait, log((bad + moved) / (honest + moved)), cause)

    def breach(self, device: Device, vote: Vote) -> None:
        """Working on battery, hot or metered costs earned trust, but no more: the device told us itself."""
        device.breached_at = vote.at
        room = self.policy.start - max(device.overall.noise, scores_in(self.policy, device, vote.scope).noise)
        if room > 0:
            self.step(device, vote, "noise", min(1.0, room), "worked against its resource policy")

    def step(self, device: Device, vote: Vote, trait: Trait, step: float, cause: str) -> None:
        policy, key = self.policy, vote.scope.key
        scores = device.scopes[key] = scores_in(policy, device, vote.scope)
        before, overall_before = getattr(scores, trait), getattr(device.overall, trait)
        after = min(30.0, max(policy.floor, before + step))
        overall = min(30.0, max(policy.floor, overall_before + step))
        if after == before and overall == overall_before:
            return
        setattr(scores, trait, after)
        setattr(device.overall, trait, overall)
        self.changes.append(
            ScoreChange(device.id, key, trait, before, after, overall, cause, self.now, vote.ref)
        )
        if step > 0 and not device.vouched:
            self._punish(device, vote.scope, trait, after, overall)

    def _punish(self, device: Device, scope: Scope, trait: Trait, scoped: float, overall: float) -> None:
        policy, say = self.policy, self.consequences.append
        if max(scoped, overall) <= policy.suspect:
            return
        why = f"its {trait} score is {scoped:+.1f} in {scope.key} and {overall:+.1f} overall"
        say(Consequence("recheck", device.id, why))
        if overall > policy.revoke:
            device.revoked = True
            say(Consequence("revoke", device.id, why))
            cohort = self.ledger.cohorts.setdefault(device.cohort, Cohort())
            cohort.revocations += 1
            if cohort.revocations == policy.cohort_limit:
                say(Consequence("close_cohort", device.cohort, f"{cohort.revocations} devices were revoked"))
        elif scoped > policy.revoke and scope.task_class not in device.lost_classes:
            device.lost_classes.append(scope.task_class)
            say(Consequence("lose_class", device.id, why, scope.task_class))

    def _try_version(self, vote: Vote, right: bool) -> bool:
        """Charge a vote to its version if that is on probation. Says whether to score the device too."""
        scope, policy = vote.scope, self.policy
        version = version_of(self.ledger, scope.family, scope.version)
        if version.status == "promoted":
            return True
        version.won += right
        version.lost += not right
        decided = version.won + version.lost
        failing = version.lost >= policy.bar_after and version.lost > policy.bar_share * decided
        if failing and version.status == "probation":
            version.status = "barred"
            why = f"it lost {version.lost} of {decided} decided votes"
            self.consequences.append(Consequence("bar_version", scope.family, why, scope.version))
        return right
