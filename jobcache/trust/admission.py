"""Whether to believe a round of votes.

The truth is the current value, one of the claimed values, or something that nobody has reported. Each
starts with a prior from how likely the ad is to have changed, and each vote multiplies it by the chance
that this device would say so if it were true. The best is admitted once its risk, the share of all the
others, is within the threshold. So "unchanged" from a proven device passes alone, and a change does not.
"""

from copy import copy
from math import expm1

from jobcache.trust.decisions import Decision
from jobcache.trust.freshness import change_rate, watch
from jobcache.trust.policy import Policy
from jobcache.trust.records import Ledger, Round, SourceStats, TaskTrust, Vote
from jobcache.trust.scoring import Scorer
from jobcache.trust.standing import is_trusted, is_vetted, may_vote, same_voice
from jobcache.trust.witnesses import Witness, sigmoid, witness

BAD_LIES = 0.3  # how often a bad device gives a wrong value
PROBATION_ERROR = 0.1
RIVAL_RETURNS = 0.1  # a value that lost here before is a habit of some devices: a ring, a bug or a region
SURE_ENOUGH = 0.1  # to score a round that ran out of devices, or a small fleet would never catch a liar
LEAST_CHANGE, MOST_CHANGE = 0.005, 0.9


def decide(
    policy: Policy, ledger: Ledger, cell: TaskTrust, source: SourceStats, vote: Vote, draw: float
) -> Decision:
    """Count a vote. Updates the ledger, the cell and the source. `draw` is uniform in [0, 1)."""
    threshold = policy.one_shot_threshold if cell.one_shot else policy.threshold
    if not may_vote(ledger, ledger.devices[vote.device], vote.scope):
        return Decision("ignored", False, cell.value, cell.risk, threshold, (vote,))
    latest, scorer = witness(policy, ledger, source, vote), Scorer(policy, ledger, vote.at, [], [])
    if vote.breach:
        scorer.breach(latest)

    heard, votes, before, repeated = [latest], [vote], cell, False
    if cell.round:
        votes, repeated = _join(policy, ledger, cell.round, vote)
        heard = [witness(policy, ledger, source, other) for other in votes[:-1]] + heard
        if cell.round.audit and votes[0].device == cell.alone:
            before = TaskTrust(cell.one_shot, choices=cell.choices)  # weigh the audited vote afresh
    rate = change_rate(policy, cell, source)
    value, risk = weigh(policy, before, heard, rate)
    if latest.device.vouched:
        code, value, risk = "vouched", vote.value, min(risk, threshold) if value == vote.value else threshold
    elif risk <= threshold and _is_backed(heard, value):
        code = "confident"
    else:
        code = _without_confidence(policy, ledger, cell, heard, value, risk, repeated)

    admitted = code in ("confident", "vouched", "best")
    changed = admitted and value != cell.value
    decision = Decision(
        code, admitted, value, risk, threshold, votes, changed, False, scorer.changes, scorer.consequences
    )
    if not admitted:
        vote.spare = copy(latest.device.spare)
        if not cell.round:
            cell.round = Round([], opened=vote.at, test=_makes_a_test(policy, ledger, cell, latest, draw))
        cell.round.votes = votes[-policy.max_votes :]
        return decision

    if code == "best" and risk > SURE_ENOUGH:
        scorer.learn(source, heard, value)
    elif len(votes) > 1 or (value == before.value and code != "best"):
        scorer.settle(before, source, heard, value, rate)
    if cell.value is not None and not cell.one_shot:
        watch(cell, source, vote.at - cell.seen, changed)
    if changed or cell.alone or len(votes) > 1:
        _note_support(cell, heard, value)
    cell.unconfirmed = changed and code != "vouched"
    cell.value, cell.risk, cell.seen, cell.round = value, risk, vote.at, None
    if changed and cell.alone and ledger.fleet.cohorts != 1:
        decision.audit = draw < policy.audit_rate * (1 if is_trusted(policy, latest.device) else 2)
        if decision.audit:
            cell.round = Round([other for other in votes if other.value == value], True, vote.at)
    return decision


def weigh(policy: Policy, cell: TaskTrust, heard: list[Witness], rate: float) -> tuple[str, float]:
    """The likeliest value, and the chance that it is wrong."""
    current, change = cell.value, 1.0
    weights: dict[str, float] = {}
    if current is not None:
        change = cell.risk - expm1(-rate * abs(heard[-1].vote.at - cell.seen))
        change = LEAST_CHANGE if change < LEAST_CHANGE else min(change, MOST_CHANGE)
        weights[current] = 1 - change
    unseen, refresh = change, current is not None and not cell.one_shot
    for voter in heard:
        value, scores = voter.vote.value, voter.scores
        noisy = scores.noise > scores.forgery and (refresh or scores.noise > policy.start)
        bad = sigmoid(scores.noise if noisy else scores.forgery)
        slip = voter.error + BAD_LIES * bad
        if voter.version.status != "promoted":
            slip = max(slip, PROBATION_ERROR)
        # How likely this vote is if its value is not the true one.
        if value == current and refresh:
            wrong = min(1.0, sigmoid(scores.laziness) + bad * cell.risk / change)
        elif cell.choices:
            wrong = slip / max(1, cell.choices - 1)
            wrong = max(wrong, BAD_LIES * bad) if value in weights else wrong
            weights.setdefault(value, unseen)
        elif value in weights:
            wrong = bad  # slips never match, so strangers' agreement is only as good as their records
        else:
            wrong, weights[value] = slip, unseen
        if value == cell.rival:
            wrong = max(wrong, RIVAL_RETURNS)
        unseen *= wrong
        for candidate in weights:
            weights[candidate] *= 1 - slip if candidate == value else wrong
    if cell.choices:
        unseen *= max(0, cell.choices - len(weights))
    best = max(weights, key=weights.__getitem__)
    return best, 1 - weights[best] / (unseen + sum(weights.values()))


def reopen(cell: TaskTrust) -> None:
    """Doubt a cell's value. It is still served, but its next round starts from even odds."""
    cell.risk = max(cell.risk, 0.5)
    cell.round = cell.round or Round([], opened=cell.seen)


def _join(policy: Policy, ledger: Ledger, open_round: Round, vote: Vote) -> tuple[list[Vote], bool]:
    """The round's votes, one for each voice, and whether this one is a second look after a long wait."""
    device, votes, repeated = ledger.devices[vote.device], [], False
    for other in open_round.votes:
        if same_voice(ledger, device, vote.scope, other):
            repeated = repeated or vote.at - other.at >= policy.patience_seconds
        elif may_vote(ledger, ledger.devices[other.device], other.scope):
            votes.append(other)
    return [*votes, vote], repeated


def _is_backed(heard: list[Witness], value: str) -> bool:
    """Whether a device saw this value. Neither a prior nor a gateway is enough."""
    for voter in heard:  # noqa: SIM110 - `any` takes three times as long, and this runs for every vote
        if voter.vote.value == value and not voter.device.gateway:
            return True
    return False


def _without_confidence(
    policy: Policy,
    ledger: Ledger,
    cell: TaskTrust,
    heard: list[Witness],
    value: str,
    risk: float,
    repeated: bool,
) -> str:
    """Wait for another vote if one can be expected. If not, settle for a value that two voices support."""
    devices = sum(not voter.device.gateway for voter in heard)
    exhausted = repeated or 0 < ledger.fleet.cohorts <= devices
    if not exhausted and len(heard) < policy.max_votes:
        return "doubt"
    support = sum(voter.vote.value == value for voter in heard)
    unopposed = support == len(heard) and devices > 0
    enough_alone = value == cell.value or (repeated and policy.admit_alone)
    if (support > 1 and risk < 0.5) or (unopposed and enough_alone):
        return "best"
    if not exhausted:
        return "doubt"
    return "no_verifier" if heard[-1].version.status == "promoted" else "probation"


def _makes_a_test(policy: Policy, ledger: Ledger, cell: TaskTrust, first: Witness, draw: float) -> bool:
    """A vetted device's claim of a change is very likely true: a free canary for an untested device."""
    claims_change = cell.value is not None and first.vote.value != cell.value and not cell.one_shot
    return (
        claims_change
        and draw < policy.test_rate
        and ledger.fleet.untested > 0
        and is_vetted(policy, first.scores)
    )


def _note_support(cell: TaskTrust, heard: list[Witness], value: str) -> None:
    """Remember whether the value rests on one device, and which value it beat."""
    backers = [voter.device for voter in heard if voter.vote.value == value]
    lone = backers[0].id if len(backers) == 1 and not backers[0].vouched else None
    if value != cell.value or (backers and lone != cell.alone):
        cell.alone = lone if value != cell.value else None
    losers = [voter.vote.value for voter in heard if voter.vote.value not in (value, cell.value)]
    if losers or cell.rival == value:
        cell.rival = max(losers, key=losers.count, default=None)
