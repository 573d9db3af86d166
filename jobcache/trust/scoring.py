"""What a decided round says about those who voted in it.

Each step is a log likelihood ratio: how much likelier this vote is from a bad device than from an honest
one. Only a decided round can fail a device. Disagreeing with the current cell never does, since ads change.

Lost votes from one reading of one source are not independent: an employer edits a whole board in the middle
of a round, or a proxy serves an old copy. So after the first, they lift a score no higher than even odds. A
reading that would have had the device revoked is noted as bad, and only several of those revoke it.

Right answers are decided at once, while wrong ones wait for verifiers and are then lost in a heap. Scored in
that order, a busy honest device would be revoked. So what it won below the floor *after* casting a vote
offsets that vote's loss, as far as the loss would leave it worse than a newcomer. What it won before doesn't.
"""

from math import expm1, log

from msgspec import Struct

from jobcache.trust.decisions import Consequence, ScoreChange
from jobcache.trust.policy import DAY, HOUR, Policy
from jobcache.trust.records import Cohort, Device, Ledger, Mishap, SourceStats, TaskTrust, Trait
from jobcache.trust.witnesses import Witness, calibrate, error_of_others

LAZY_ECHO = 0.8  # how often a lazy device says "unchanged" of a changed ad
LIMIT = 30.0  # of any score
BREACH = 1.0
READING_SECONDS = HOUR / 2
MISHAPS_KEPT = 16


class Scorer(Struct, gc=False):
    """Applies one vote's effects to the ledger, and lists them."""

    policy: Policy
    ledger: Ledger
    now: float
    changes: list[ScoreChange]
    consequences: list[Consequence]

    def settle(
        self, cell: TaskTrust, source: SourceStats, heard: list[Witness], winner: str, rate: float
    ) -> None:
        """Score a round that `winner` won, before the cell takes it."""
        policy = self.policy
        changed = cell.value is not None and winner != cell.value and not cell.one_shot
        trait: Trait = "noise" if winner == cell.value and not cell.one_shot else "forgery"
        for witness in heard:
            vote, device = witness.vote, witness.device
            right, echoed = vote.value == winner, changed and vote.value == cell.value
            times = [] if right else [other.vote.at for other in heard if other.vote.value == winner]
            if echoed and vote.at <= times[0]:
                continue  # the page may have changed after this device read it
            if device.gateway or (device.vouched and len(heard) == 1):
                continue
            if witness.version.status != "promoted":
                self._charge_version(witness, right)
                if not right:
                    continue
            if trait == "forgery":
                device.streak = min(device.streak + 1, policy.proven_after) if right else 0
            if right:
                calibrate(witness, source, False)
                cause = "matched a canary" if vote.canary else "agreed with the consensus"
                self.step(witness, trait, log(1 - policy.bad_error), cause)
                # The first to vote risks no blame for "unchanged", so it can't mend a bad record that way.
                if changed and (witness is not heard[0] or witness.scores.laziness <= policy.start):
                    self.step(witness, "laziness", log(1 - LAZY_ECHO), "saw a real change")
                continue
            honest = policy.leniency * error_of_others(policy, self.ledger, source, witness)
            if echoed:
                step = log(max(1.0, LAZY_ECHO / honest))
                self._fail(witness, source, "laziness", step, "said unchanged after others had seen a change")
            else:
                bad = honest + (1 - honest) * policy.bad_error
                moved = -expm1(-rate * max(0.0, times[0] - vote.at, vote.at - times[-1]))
                cause = "failed a canary" if vote.canary else "gave a value that independent devices did not"
                self._fail(witness, source, trait, log((bad + moved) / (honest + moved)), cause)

    def learn(self, source: SourceStats, heard: list[Witness], winner: str) -> None:
        """A round too doubtful to blame anyone still shows how often devices disagree here."""
        for witness in heard if len(heard) > 1 else ():
            if witness.version.status == "promoted":
                calibrate(witness, source, witness.vote.value != winner)

    def breach(self, witness: Witness) -> None:
        """Working on battery, hot or metered costs earned trust, but no more: the device told us itself."""
        witness.device.breached_at = witness.vote.at
        room = self.policy.start - max(witness.device.overall.noise, witness.scores.noise)
        if room > 0:
            self.step(witness, "noise", min(BREACH, room), "worked against its resource policy")

    def step(self, witness: Witness, trait: Trait, step: float, cause: str) -> None:
        device, scores, scope = witness.device, witness.scores, witness.vote.scope
        floor, before, overall = self.policy.floor, getattr(scores, trait), getattr(device.overall, trait)
        if overall + step < floor:
            setattr(device.spare, trait, getattr(device.spare, trait) + floor - overall - step)
        if step <= 0 and before <= floor >= overall:
            return
        after, overall = _bounded(before + step, floor), _bounded(overall + step, floor)
        start, kindred_step, penalized_scopes = (
            self.policy.start,
            self.policy.discount * step,
            device.penalized_scopes,
        )
        for key, other in device.scopes.items():
            # Kindred scopes follow at a discount, but a bad record moves only where it was earned.
            score = getattr(other, trait)
            follows = (score > floor or step > 0) and (
                score <= start or f"{trait} {key}" not in penalized_scopes
            )
            if follows and key.startswith(scope.task_class):
                setattr(other, trait, _bounded(score + kindred_step, floor))
        if before > start or after > start:
            _note_blot(
                device, f"{trait} {scope.key}", step > 0 or scope.key not in device.scopes, after > start
            )
        device.scopes[scope.key] = scores
        setattr(scores, trait, after)
        setattr(device.overall, trait, overall)
        ref = witness.vote.ref
        change = ScoreChange(device.id, scope.key, trait, before, after, overall, cause, self.now, ref)
        self.changes.append(change)
        if step > 0 and not device.vouched and max(after, overall) > self.policy.suspect:
            self._punish(witness, change)

    def _fail(self, witness: Witness, source: SourceStats, trait: Trait, step: float, cause: str) -> None:
        policy, device, at = self.policy, witness.device, witness.vote.at
        score = max(getattr(witness.scores, trait), getattr(device.overall, trait))
        mishap = _mishap(witness, source)
        beyond_start = (mishap.uncapped if mishap else score) + step - policy.start
        if won := _won_meanwhile(witness, trait, min(step, beyond_start)):
            step, cause = step - won, f"{cause}, less what it won meanwhile"
        if mishap is None:
            source.mishaps = [*source.mishaps[1 - MISHAPS_KEPT :], Mishap(device.id, at, score + step)]
            calibrate(witness, source, True)
            self.step(witness, trait, step, cause)
            return
        if score < 0:
            self.step(witness, trait, min(step, -score), f"{cause}, again in one reading")
        if mishap.uncapped <= policy.revoke:
            calibrate(witness, source, True)
            mishap.uncapped += step
            if mishap.uncapped > policy.revoke and not device.vouched:
                self._note_bad_reading(device, at)

    def _note_bad_reading(self, device: Device, at: float) -> None:
        device.bad_readings = [then for then in device.bad_readings if at - then < 7 * DAY] + [at]
        why = f"it lost many votes in {len(device.bad_readings)} of this week's readings"
        self.consequences.append(Consequence("recheck", device.id, why))
        if len(device.bad_readings) >= self.policy.reading_limit:
            self._revoke(device, why)

    def _punish(self, witness: Witness, change: ScoreChange) -> None:
        device, task_class = witness.device, witness.vote.scope.task_class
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
        if cohort.revocations == self.policy.cohort_limit:
            why = f"{cohort.revocations} of its devices were revoked"
            self.consequences.append(Consequence("close_cohort", device.cohort, why))

    def _charge_version(self, witness: Witness, right: bool) -> None:
        """A version on probation answers for its lost votes, so that a bug revokes no devices."""
        version, scope, policy = witness.version, witness.vote.scope, self.policy
        version.won += right
        version.lost += not right
        decided = version.won + version.lost
        failing = version.lost >= policy.bar_after and version.lost > policy.bar_share * decided
        if failing and version.status == "probation":
            version.status = "barred"
            why = f"it lost {version.lost} of {decided} decided votes"
            self.consequences.append(Consequence("bar_version", scope.family, why, scope.version))


def _note_blot(device: Device, blot: str, earned: bool, still_bad: bool) -> None:
    if blot in device.penalized_scopes:
        if not still_bad:
            device.penalized_scopes.remove(blot)
    elif earned and still_bad:
        device.penalized_scopes.append(blot)


def _bounded(score: float, floor: float) -> float:
    return floor if score < floor else LIMIT if score > LIMIT else score


def _won_meanwhile(witness: Witness, trait: Trait, most: float) -> float:
    """Spend up to so much of what the floor has kept from a device since it cast this vote."""
    then, spare = witness.vote.spare, witness.device.spare
    won: float = max(0.0, min(most, getattr(spare, trait) - getattr(then or spare, trait)))
    setattr(spare, trait, getattr(spare, trait) - won)
    return won


def _mishap(witness: Witness, source: SourceStats) -> Mishap | None:
    own = (each for each in source.mishaps if each.device == witness.device.id)
    return next((each for each in own if abs(each.at - witness.vote.at) < READING_SECONDS), None)
