"""Whether to believe a round of votes.

The truth is the current value, one of the claimed values, or something that nobody has reported. Each
starts with a prior from how likely the ad is to have changed, and each vote multiplies it by the chance
that this device would say so if it were true. The best is admitted once its risk, the share of all the
others, is within the threshold. So "unchanged" from a good device passes alone, and a change does not.
"""

from copy import copy
from math import expm1
from operator import itemgetter

from jobcache.trust.decisions import Decision
from jobcache.trust.freshness import change_rate, watch
from jobcache.trust.policy import Policy
from jobcache.trust.records import Device, Ledger, Round, SourceStats, TaskTrust, Vote
from jobcache.trust.scoring import Scorer
from jobcache.trust.standing import (
    is_proven,
    is_tiny,
    is_too_quiet,
    is_trusted,
    is_vetted,
    may_vote,
    patience,
    same_voice,
)
from jobcache.trust.voters import Voter, sigmoid, voter_of

BAD_LIES = 0.3  # How often a bad device gives a wrong value.
PROBATION_ERROR = 0.1  # How often a version on probation is taken to be wrong, at least.
# A value that lost a round before is likely to be claimed again, by a ring, a bug or another region.
RIVAL_RETURNS = 0.1
# A round that ran out of devices is still scored up to this risk, or a small fleet would never catch a liar.
SURE_ENOUGH = 0.1
CHANGE_CREDIT = 1.4  # A change that is found offsets so many expected ones, so that bad luck fades.
LEAST_CHANGE, MOST_CHANGE = 0.005, 0.9  # The bounds of the chance that an ad has changed.


def decide(
    policy: Policy, ledger: Ledger, task: TaskTrust, source: SourceStats, vote: Vote, draw: float
) -> Decision:
    """Count a vote. Updates the ledger, the task and the source. `draw` is uniform in [0, 1)."""
    threshold = policy.one_shot_threshold if task.one_shot else policy.threshold
    if not may_vote(ledger, ledger.devices[vote.device], vote.scope):
        return Decision("ignored", False, task.value, task.risk, threshold, (vote,))
    latest, scorer = voter_of(policy, ledger, source, vote), Scorer(policy, ledger, vote.at, [], [])
    if vote.breach:
        scorer.breach(latest)

    voters, votes, before, repeated = [latest], [vote], task, False
    if task.round:
        votes, repeated = _join(policy, ledger, task.round, vote)
        voters = [voter_of(policy, ledger, source, other) for other in votes[:-1]] + voters
        if task.round.audit and votes[0].device == task.alone:
            before = TaskTrust(task.one_shot, choices=task.choices)  # Weigh the audited vote afresh.
    rate = change_rate(policy, task, source)
    if task.value is not None and not task.one_shot and not latest.device.vouched:
        _count_unreported(latest.device, task, vote, rate)
    value, risk = weigh(policy, before, voters, rate)
    if latest.device.vouched:
        code, value, risk = "vouched", vote.value, min(risk, threshold) if value == vote.value else threshold
    elif risk <= threshold and _is_backed(voters, value):
        code = "confident"
    else:
        code = _without_confidence(policy, ledger, task, voters, value, risk, repeated)

    admitted = code in ("confident", "vouched", "best", "provisional")
    changed = admitted and value != task.value
    decision = Decision(
        code, admitted, value, risk, threshold, votes, changed, False, scorer.changes, scorer.consequences
    )
    if not admitted:
        vote.spare = copy(latest.device.spare)
        if not task.round:
            task.round = Round([], opened=vote.at, test=_makes_a_test(policy, ledger, task, latest, draw))
        task.round.votes = votes[-policy.max_votes :]
        return decision

    if code == "best" and risk > SURE_ENOUGH:
        scorer.learn(source, voters, value)
    elif len(votes) > 1 or (value == before.value and code in ("confident", "vouched")):
        scorer.settle(before, source, voters, value, rate)
    if task.value is not None and not task.one_shot:
        watch(task, source, vote.at, changed)
    if changed or task.alone or len(votes) > 1:
        _note_support(task, voters, value)
    if changed or task.unconfirmed:
        _note_change(task, voters, value, changed and code != "vouched")
    task.value, task.risk, task.seen, task.round = value, risk, vote.at, None
    if changed and task.alone and ledger.fleet.cohorts != 1:
        chance = policy.audit_rate * (1 if is_trusted(policy, latest.device) else 2)
        decision.audit = code == "provisional" or draw < chance
        if decision.audit:
            task.round = Round([other for other in votes if other.value == value], True, vote.at)
    return decision


def weigh(policy: Policy, task: TaskTrust, voters: list[Voter], rate: float) -> tuple[str, float]:
    """The likeliest value, and the chance that it is wrong."""
    current, change = task.value, 1.0
    weights: dict[str, float] = {}
    if current is not None:
        change = task.risk - expm1(-rate * abs(voters[-1].vote.at - task.seen))
        change = LEAST_CHANGE if change < LEAST_CHANGE else min(change, MOST_CHANGE)
        weights[current] = 1 - change
    unseen, refresh = change, current is not None and not task.one_shot
    # Two devices give the same wrong value only if the better one is bad too, whichever of them voted first.
    for bad, voter in _worst_first(policy, voters, refresh):
        value, scores = voter.vote.value, voter.scores
        slip = voter.error + BAD_LIES * bad
        if voter.version.status != "promoted":
            slip = max(slip, PROBATION_ERROR)
        # How likely this vote is if its value is not the true one.
        if value == current and refresh:
            wrong = min(1.0, sigmoid(scores.laziness) + bad * task.risk / change)
        elif task.choices:
            wrong = slip / max(1, task.choices - 1)
            wrong = max(wrong, BAD_LIES * bad) if value in weights else wrong
            weights.setdefault(value, unseen)
        elif value in weights:
            wrong = bad  # Honest slips never match, so only a bad device repeats a wrong value.
        else:
            wrong, weights[value] = slip, unseen
        if value == task.rival:
            wrong = max(wrong, RIVAL_RETURNS)
        unseen *= wrong
        for candidate in weights:
            weights[candidate] *= 1 - slip if candidate == value else wrong
    if task.choices:
        unseen *= max(0, task.choices - len(weights))
    best = max(weights, key=weights.__getitem__)
    return best, 1 - weights[best] / (unseen + sum(weights.values()))


def _worst_first(policy: Policy, voters: list[Voter], refresh: bool) -> list[tuple[float, Voter]]:
    """Each voter with the chance that its device gives wrong values on purpose."""
    ranked = []
    for voter in voters:
        scores = voter.scores
        noisy = scores.noise > scores.forgery and (refresh or scores.noise > policy.start)
        ranked.append((sigmoid(scores.noise if noisy else scores.forgery), voter))
    ranked.sort(key=itemgetter(0), reverse=True)
    return ranked


def expect_change(task: TaskTrust) -> None:
    """Note that the task's source says it has changed. One stranger's "unchanged" then no longer passes."""
    task.risk = max(task.risk, 0.5)


def reopen(task: TaskTrust) -> None:
    """Doubt a task's value. It is still served, but its next round starts from even odds."""
    expect_change(task)
    task.round = task.round or Round([], opened=task.seen)


def _count_unreported(device: Device, task: TaskTrust, vote: Vote, rate: float) -> None:
    """Keep a running shortfall of the changes that a device finds, which passing a hidden check clears."""
    claims_change = vote.value != task.value
    if task.round is None:
        expected = -expm1(-rate * abs(vote.at - task.seen))
        device.unreported = max(0.0, device.unreported + expected - CHANGE_CREDIT * claims_change)
    elif claims_change and is_too_quiet(device):
        device.unreported = 0.0


def _join(policy: Policy, ledger: Ledger, open_round: Round, vote: Vote) -> tuple[list[Vote], bool]:
    """The round's votes, one for each voice, and whether this one is a second look after a long wait."""
    device, votes, repeated = ledger.devices[vote.device], [], False
    for other in open_round.votes:
        if same_voice(ledger, device, vote.scope, other):
            repeated = repeated or vote.at - other.at >= patience(policy, ledger.fleet)
        elif may_vote(ledger, ledger.devices[other.device], other.scope):
            votes.append(other)
    return [*votes, vote], repeated


def _is_backed(voters: list[Voter], value: str) -> bool:
    """Whether a device saw this value. Neither a prior nor a gateway is enough."""
    for voter in voters:  # noqa: SIM110 - `any` takes three times as long, and this runs for every vote
        if voter.vote.value == value and not voter.device.gateway:
            return True
    return False


def _without_confidence(
    policy: Policy,
    ledger: Ledger,
    task: TaskTrust,
    voters: list[Voter],
    value: str,
    risk: float,
    repeated: bool,
) -> str:
    """Wait for another vote if one can be expected. If not, settle for a value that two voices support."""
    devices = sum(not voter.device.gateway for voter in voters)
    exhausted = repeated or 0 < ledger.fleet.cohorts <= devices
    if not exhausted and len(voters) < policy.max_votes:
        return "doubt"
    support = sum(voter.vote.value == value for voter in voters)
    unopposed = support == len(voters) and devices > 0
    enough_alone = value == task.value or (repeated and policy.admit_alone)
    if (support > 1 and risk < 0.5) or (unopposed and enough_alone):
        return "best"
    latest = voters[-1]
    earned = is_trusted(policy, latest.device) and latest.version.status == "promoted"
    if unopposed and repeated and earned and is_tiny(ledger.fleet):
        return "provisional"
    if not exhausted:
        return "doubt"
    return "no_verifier" if voters[-1].version.status == "promoted" else "probation"


def _makes_a_test(policy: Policy, ledger: Ledger, task: TaskTrust, first: Voter, draw: float) -> bool:
    """A good device's claim of a change is very likely true: a free canary for an unproven device."""
    claims_change = task.value is not None and first.vote.value != task.value and not task.one_shot
    return (
        claims_change
        and draw < policy.test_rate
        and ledger.fleet.unproven > 0
        and (is_proven(ledger.fleet, first.device) or is_vetted(policy, first.scores))
    )


def _note_change(task: TaskTrust, voters: list[Voter], value: str, unconfirmed: bool) -> None:
    """Until a later reading confirms a new value, remember what it replaced and who voted for it."""
    task.unconfirmed, task.previous = unconfirmed, task.value if unconfirmed else None
    remembers = unconfirmed and not task.one_shot
    task.backers = [each.device.id for each in voters if each.vote.value == value] if remembers else []


def _note_support(task: TaskTrust, voters: list[Voter], value: str) -> None:
    """Remember whether the value rests on one device, and which value it beat."""
    backers = [voter.device for voter in voters if voter.vote.value == value]
    lone = backers[0].id if len(backers) == 1 and not backers[0].vouched else None
    if value != task.value or (backers and lone != task.alone):
        task.alone = lone if value != task.value else None
    losers = [voter.vote.value for voter in voters if voter.vote.value not in (value, task.value)]
    if losers or task.rival == value:
        task.rival = max(losers, key=losers.count, default=None)
