"""Whether to believe a round of votes.

The truth is the current value, one of the claimed values, or something that nobody has reported. Each
starts with a prior from how likely the ad is to have changed, and each vote multiplies it by the chance
that this device would say so if it were true. The best is admitted once its risk, the share of all the
others, is within the threshold. So "unchanged" from a proven device passes alone, and a change does not.
"""

from math import expm1

from jobcache.trust.decisions import Decision
from jobcache.trust.freshness import change_rate, watch
from jobcache.trust.policy import Policy
from jobcache.trust.records import Cell, Ledger, Round, Source, Vote
from jobcache.trust.scoring import Scorer, error_rate, sigmoid
from jobcache.trust.standing import is_trusted, may_vote, scores_in, voice

BAD_LIES = 0.3  # how often a bad device gives a wrong value
PROBATION_ERROR = 0.1
LEAST_CHANGE, MOST_CHANGE = 0.005, 0.9


def decide(policy: Policy, ledger: Ledger, cell: Cell, source: Source, vote: Vote, draw: float) -> Decision:
    """Count a vote. Updates the ledger, the cell and the source. `draw` is uniform in [0, 1)."""
    device = ledger.devices[vote.device]
    threshold = policy.one_shot_threshold if cell.one_shot else policy.threshold
    if not may_vote(ledger, device, vote.scope):
        return Decision("ignored", False, cell.value, cell.risk, threshold, (vote,))
    scorer = Scorer(policy, ledger, vote.at)
    if vote.breach:
        scorer.breach(device, vote)
    votes, stalled = _join(policy, ledger, cell, vote)
    audited = cell.round is not None and cell.round.audit
    if audited and cell.alone and any(other.device == cell.alone for other in votes):
        before = Cell(cell.one_shot)  # weigh the audited vote afresh, not on top of its own admission
    else:
        before = cell
    rate = change_rate(policy, cell, source)
    value, risk = weigh(policy, ledger, before, source, votes, rate)
    support = sum(other.value == value for other in votes)

    if device.vouched:
        code, value, risk = "vouched", vote.value, min(risk, threshold) if value == vote.value else threshold
    elif risk <= threshold and (support > 1 or not device.gateway) and support:
        code = "confident"
    elif len(votes) < policy.max_votes and not stalled:
        code = "doubt"
    elif support > 1 or (support == len(votes) and (value == cell.value or policy.admit_alone)):
        code = "best" if support > 1 or not device.gateway else "no_verifier"
    else:
        code = "no_verifier" if stalled else "doubt"
    decision = Decision(code, code not in ("doubt", "no_verifier"), value, risk, threshold, votes)
    decision.score_changes, decision.consequences = scorer.changes, scorer.consequences
    if not decision.admitted or value is None:
        cell.round = Round(votes[-policy.max_votes :], audited)
        return decision

    if code != "best" and (len(votes) > 1 or value == before.value):
        scorer.settle(before, source, votes, value, rate)
    decision.changed = value != cell.value
    if cell.value is not None and not cell.one_shot:
        watch(cell, source, max(0.0, vote.at - cell.seen), decision.changed)
    lone = support == 1 and not device.vouched
    if decision.changed:
        cell.alone = next(other.device for other in votes if other.value == value) if lone else None
    elif not lone or cell.alone != device.id:
        cell.alone = None
    cell.value, cell.risk, cell.seen, cell.round = value, risk, vote.at, None
    if decision.changed and len(votes) == 1 and code == "confident":
        decision.audit = draw < policy.audit_rate * (1 if is_trusted(policy, device) else 2)
        cell.round = Round(votes, audit=True) if decision.audit else None
    return decision


def reopen(cell: Cell) -> None:
    """Doubt a cell's value. It is still served, but its next round starts from even odds."""
    cell.risk = max(cell.risk, 0.5)
    cell.round = cell.round or Round([])


def _join(policy: Policy, ledger: Ledger, cell: Cell, vote: Vote) -> tuple[list[Vote], bool]:
    """The round's votes with this one, one for each voice, and whether no other voice is to be expected."""
    device, votes, stalled = ledger.devices[vote.device], [], False
    if cell.round:
        shared = voice(ledger, device, vote.scope)
        for other in cell.round.votes:
            voter = ledger.devices[other.device]
            if voter.cohort == device.cohort or (shared and shared == voice(ledger, voter, other.scope)):
                stalled = stalled or vote.at - other.at >= policy.patience_seconds
            elif may_vote(ledger, voter, other.scope):
                votes.append(other)
    votes.append(vote)
    fleet = ledger.fleet.cohorts
    return votes, stalled or 0 < fleet <= sum(not ledger.devices[other.device].gateway for other in votes)


def weigh(
    policy: Policy, ledger: Ledger, cell: Cell, source: Source, votes: list[Vote], rate: float
) -> tuple[str | None, float]:
    """The likeliest value, and the chance that it is wrong."""
    current, change = cell.value, 1.0
    weights: dict[str | None, float] = {}
    if current is not None:
        change = cell.risk - expm1(-rate * max(0.0, votes[-1].at - cell.seen))
        change = min(MOST_CHANGE, max(LEAST_CHANGE, change))
        weights[current] = 1 - change
    for vote in votes:
        weights.setdefault(vote.value, change)
    unseen, told = change, set()
    for vote in votes:
        device = ledger.devices[vote.device]
        scores = scores_in(policy, device, vote.scope)
        bad = sigmoid(max(scores.noise, scores.forgery))
        slip = error_rate(policy, ledger, source, vote.scope) + BAD_LIES * bad
        if voice(ledger, device, vote.scope):
            slip = max(slip, PROBATION_ERROR)
        if vote.value == current and not cell.one_shot:
            wrong = min(1.0, sigmoid(scores.laziness) + bad * cell.risk / change)
        else:
            wrong = bad if vote.value in told or vote.value == current else slip
        told.add(vote.value)
        unseen *= wrong
        for value in weights:
            weights[value] *= 1 - slip if value == vote.value else wrong
    best = max(weights, key=weights.__getitem__)
    return best, 1 - weights[best] / (unseen + sum(weights.values()))
