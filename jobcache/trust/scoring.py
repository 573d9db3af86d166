"""What a decided round says about those who voted in it.

Each step is a log likelihood ratio: how much likelier this vote is from a bad device than from an honest
one. Only a decided round can fail a device. Disagreeing with the current value never does, since ads change.

Lost votes from one reading of one source are not independent: an employer edits a whole board in the middle
of a round, or a proxy serves an old copy. So after the first, they lift a score no higher than even odds. A
reading that would have had the device revoked is noted as bad, and only several of those revoke it.

Right answers are decided at once, while wrong ones wait for verifiers and may then be lost all together.
Scored in that order, a busy honest device would be revoked. So the right answers that it gave *after* a wrong
one, and that earned nothing because its score was at the floor, are set against that loss. That applies only
as far as the loss would leave it worse than a newcomer. Earlier answers never count.
"""

from math import expm1, log

from msgspec import Struct

from jobcache.trust.decisions import Consequence, ScoreChange
from jobcache.trust.faults import kept_off, note_loss
from jobcache.trust.policy import DAY, FIXED, HOUR, Policy
from jobcache.trust.records import Cohort, Device, Ledger, LostReading, SourceStats, TaskTrust, Trait, Version
from jobcache.trust.standing import COHORT_LIMIT, DISCOUNT
from jobcache.trust.voters import Voter, calibrate, error_of_others

LAZY_ECHO = 0.8  # How often a lazy device says "unchanged" of a changed ad.
LIMIT = 30.0  # No score rises above this.
BREACH = 1.0  # The step for working against its own resource policy.
READING_SECONDS = HOUR / 2  # Votes at one source that are this close belong to one reading.
READINGS_KEPT = 16
BAD_READINGS = FIXED["reading_limit"]  # So many in a week revoke a device.
# A version on probation is barred once it has lost so many votes, and over this share of them all.
BAR_AFTER, BAR_SHARE = FIXED["bar_after"], FIXED["bar_share"]


class Scorer(Struct, gc=False):
    """Applies one vote's effects to the ledger, and lists them."""

    policy: Policy
    ledger: Ledger
    now: float
    changes: list[ScoreChange]
    consequences: list[Consequence]

    def settle(
        self, task: TaskTrust, source: SourceStats, voters: list[Voter], winner: str, rate: float
    ) -> None:
        """Score a round that `winner` won, before the task takes it."""
        changed = task.value is not None and winner != task.value and not task.one_shot
        trait: Trait = "noise" if winner == task.value and not task.one_shot else "forgery"
        for voter in voters:
            vote, device = voter.vote, voter.device
            right, echoed = vote.value == winner, changed and vote.value == task.value
            times = [] if right else [other.vote.at for other in voters if other.vote.value == winner]
            if echoed and vote.at <= times[0]:
                continue  # The page may have changed after this device read it.
            if device.gateway or (device.vouched and len(voters) == 1):
                continue
            if voter.version.status != "promoted":
                self._charge_version(voter, right)
                if not right:
                    continue
            if right:
                self._pass(voter, task, source, trait, changed, voter is voters[0])
            else:
                # The chance that the page really differed between this reading and the winners'.
                moved = -expm1(-rate * max(0.0, times[0] - vote.at, vote.at - times[-1]))
                self._lose(voter, source, "laziness" if echoed else trait, moved)
        if task.unconfirmed and winner != task.value:
            self._look_back(task, winner, voters[0].vote.scope.family)

    def _pass(
        self, voter: Voter, task: TaskTrust, source: SourceStats, trait: Trait, changed: bool, first: bool
    ) -> None:
        policy, device = self.policy, voter.device
        calibrate(voter, source, False)
        step = log(1 - policy.bad_error)
        cause = "matched a canary" if voter.vote.canary else "agreed with the consensus"
        self.step(voter, trait, step, cause)
        if trait == "forgery":
            device.streak = min(device.streak + 1, policy.proven_after)
            if voter.scores.noise > voter.scores.forgery and not task.one_shot:
                self.step(voter, "noise", step, cause)  # A new value is the harder test of the two.
        # The first to vote risks no blame for "unchanged", so it can't mend a bad record that way.
        if changed and (not first or voter.scores.laziness <= policy.start):
            self.step(voter, "laziness", log(1 - LAZY_ECHO), "saw a real change")
        if changed and not first:
            device.noticed = min(device.noticed + 1, policy.proven_after)

    def _lose(self, voter: Voter, source: SourceStats, trait: Trait, moved: float) -> None:
        policy, device, family = self.policy, voter.device, voter.vote.scope.family
        honest = policy.leniency * error_of_others(policy, self.ledger, source, voter)
        device.lost_at[family] = self.now
        if trait == "laziness":
            step, cause = log(max(1.0, LAZY_ECHO / honest)), "said unchanged after others had seen a change"
            device.noticed = -policy.proven_after  # Slips never look like this, so the way back is long.
            if voter.scores.laziness < policy.start:  # Otherwise its "unchanged" was never enough alone.
                self.consequences.append(Consequence("reread", device.id, f"it {cause}"))
        else:
            step = log((honest + (1 - honest) * policy.bad_error + moved) / (honest + moved))
            cause = (
                "failed a canary" if voter.vote.canary else "gave a value that independent devices did not"
            )
            if trait == "forgery":
                device.streak = 0
            if self._shares_a_fault(voter, source, trait, step):
                return
        self._fail(voter, source, trait, step, cause)

    def _shares_a_fault(self, voter: Voter, source: SourceStats, trait: Trait, step: float) -> bool:
        """Whether this loss is put down to a shared fault. If so, those that led up to it are forgiven."""
        device, family, score = voter.device, voter.vote.scope.family, getattr(voter.scores, trait)
        record, again = self.ledger.families[family], _lost_reading(voter, source) is not None
        before = kept_off(record, self.now)
        shared = note_loss(self.policy, self.ledger, device, family, score + step, again, self.now)
        for name, fault in sorted(kept_off(record, self.now).items()):
            if name not in before:
                why = f"it keeps losing votes in this family alone{', as other cohorts do' * fault.shared}"
                self.consequences.append(Consequence("keep_off", name, why, family))
        if not shared:
            return False
        traits: tuple[Trait, ...] = "noise", "forgery"
        for each in traits:
            if (excess := getattr(voter.scores, each) - self.policy.start) > 0:
                self.step(voter, each, -excess, "its lost votes were put down to a shared fault")
        return True

    def _look_back(self, task: TaskTrust, winner: str, family: str) -> None:
        """Judge those who agreed on a value that the very next reading has replaced.

        It was likelier a lie than a quick edit if the earlier value is back, or if one of them has since
        turned out badly. Some pages do flap, so that costs them their place among the proven, and no score.
        """
        backers = [self.ledger.devices[name] for name in task.backers if name in self.ledger.devices]
        if winner == task.previous or any(each.overall.worst > 0 for each in backers):
            for device in backers:
                device.streak, device.noticed, device.lost_at[family] = 0, min(0, device.noticed), self.now

    def learn(self, source: SourceStats, voters: list[Voter], winner: str) -> None:
        """A round too doubtful to blame anyone still shows how often devices disagree here."""
        for voter in voters if len(voters) > 1 else ():
            if voter.version.status == "promoted":
                calibrate(voter, source, voter.vote.value != winner)

    def breach(self, voter: Voter) -> None:
        """Working on battery, hot or metered costs earned trust, but no more: the device told us itself."""
        voter.device.breached_at = voter.vote.at
        room = self.policy.start - max(voter.device.overall.noise, voter.scores.noise)
        if room > 0:
            self.step(voter, "noise", min(BREACH, room), "worked against its resource policy")

    def step(self, voter: Voter, trait: Trait, step: float, cause: str) -> None:
        """Move one of a device's scores, in the vote's scope and overall."""
        device, scores, scope = voter.device, voter.scores, voter.vote.scope
        floor, before, overall = self.policy.floor, getattr(scores, trait), getattr(device.overall, trait)
        if overall + step < floor:
            setattr(device.spare, trait, getattr(device.spare, trait) + floor - overall - step)
        if step <= 0 and before <= floor >= overall:
            return
        after, overall = _bounded(before + step, floor), _bounded(overall + step, floor)
        start, penalized = self.policy.start, device.penalized_scopes
        for key, other in device.scopes.items():
            # Its other scopes follow at a discount, but a bad record moves only where it was earned.
            score = getattr(other, trait)
            follows = (score > floor or step > 0) and (score <= start or f"{trait} {key}" not in penalized)
            if follows and key.startswith(scope.task_class):
                setattr(other, trait, _bounded(score + DISCOUNT * step, floor))
        if before > start or after > start:
            _note_penalty(
                device, f"{trait} {scope.key}", step > 0 or scope.key not in device.scopes, after > start
            )
        device.scopes[scope.key] = scores
        setattr(scores, trait, after)
        setattr(device.overall, trait, overall)
        ref = voter.vote.ref
        change = ScoreChange(device.id, scope.key, trait, before, after, overall, cause, self.now, ref)
        self.changes.append(change)
        if step > 0 and not device.vouched and max(after, overall) > self.policy.suspect:
            self._punish(voter, change)

    def _fail(self, voter: Voter, source: SourceStats, trait: Trait, step: float, cause: str) -> None:
        """Charge a lost vote, less what was won meanwhile, and capped if the same reading lost others."""
        policy, device, at = self.policy, voter.device, voter.vote.at
        score = max(getattr(voter.scores, trait), getattr(device.overall, trait))
        reading = _lost_reading(voter, source)
        beyond_start = (reading.uncapped if reading else score) + step - policy.start
        if won := _won_meanwhile(voter, trait, min(step, beyond_start)):
            step, cause = step - won, f"{cause}, less what it won meanwhile"
        if reading is None:
            source.lost_readings = [
                *source.lost_readings[1 - READINGS_KEPT :],
                LostReading(device.id, at, score + step),
            ]
            calibrate(voter, source, True)
            self.step(voter, trait, step, cause)
            return
        if score < 0:
            self.step(voter, trait, min(step, -score), f"{cause}, again in one reading")
        if reading.uncapped <= policy.revoke:
            calibrate(voter, source, True)
            reading.uncapped += step
            if reading.uncapped > policy.revoke and not device.vouched:
                self._note_bad_reading(device, at)

    def _note_bad_reading(self, device: Device, at: float) -> None:
        device.bad_readings = [then for then in device.bad_readings if at - then < 7 * DAY] + [at]
        why = f"it lost many votes in {len(device.bad_readings)} of this week's readings"
        self.consequences.append(Consequence("recheck", device.id, why))
        if len(device.bad_readings) >= BAD_READINGS:
            self._revoke(device, why)

    def _punish(self, voter: Voter, change: ScoreChange) -> None:
        device, task_class = voter.device, voter.vote.scope.task_class
        why = f"{change.trait} is at {change.after:+.1f} in {change.scope}, {change.overall:+.1f} overall"
        self.consequences.append(Consequence("recheck", device.id, why))
        if change.overall > self.policy.revoke:
            self._revoke(device, why)
        elif change.after > self.policy.revoke:
            device.lost_classes.append(task_class)
            self.consequences.append(Consequence("lose_class", device.id, why, task_class))

    def _revoke(self, device: Device, why: str) -> None:
        device.revoked = True
        self.consequences.append(Consequence("revoke", device.id, why))
        cohort = self.ledger.cohorts.setdefault(device.cohort, Cohort())
        cohort.revocations += 1
        if cohort.revocations == COHORT_LIMIT:
            why = f"{cohort.revocations} of its devices were revoked"
            self.consequences.append(Consequence("close_cohort", device.cohort, why))

    def _charge_version(self, voter: Voter, right: bool) -> None:
        """A version on probation answers for its lost votes, so that a bug revokes no devices."""
        version, scope = voter.version, voter.vote.scope
        if charge_version(version, right):
            why = f"it lost {version.lost} of {version.won + version.lost} decided votes"
            self.consequences.append(Consequence("bar_version", scope.family, why, scope.version))


def charge_version(version: Version, right: bool) -> bool:
    """Count a decided vote of a version that is not promoted. Returns whether that has barred it."""
    version.won += right
    version.lost += not right
    failing = version.lost >= BAR_AFTER and version.lost > BAR_SHARE * (version.won + version.lost)
    if failing and version.status == "probation":
        version.status = "barred"
        return True
    return False


def _note_penalty(device: Device, scope: str, earned: bool, still_bad: bool) -> None:
    if scope in device.penalized_scopes:
        if not still_bad:
            device.penalized_scopes.remove(scope)
    elif earned and still_bad:
        device.penalized_scopes.append(scope)


def _bounded(score: float, floor: float) -> float:
    return floor if score < floor else LIMIT if score > LIMIT else score


def _won_meanwhile(voter: Voter, trait: Trait, most: float) -> float:
    """Spend up to so much of what the floor has kept from a device since it cast this vote."""
    then, spare = voter.vote.spare, voter.device.spare
    won: float = max(0.0, min(most, getattr(spare, trait) - getattr(then or spare, trait)))
    setattr(spare, trait, getattr(spare, trait) - won)
    return won


def _lost_reading(voter: Voter, source: SourceStats) -> LostReading | None:
    own = (each for each in source.lost_readings if each.device == voter.device.id)
    return next((each for each in own if abs(each.at - voter.vote.at) < READING_SECONDS), None)
