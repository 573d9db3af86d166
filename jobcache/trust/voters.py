"""A vote beside all that is known of its device, and how often honest devices err where it was cast."""

from math import exp

from msgspec import Struct

from jobcache.trust.policy import Policy
from jobcache.trust.records import Calibration, Device, Ledger, Scores, SourceStats, Version, Vote
from jobcache.trust.standing import scores_in, version_of

PRIOR_VOTES = 50  # A record outweighs the error rate that it inherits after so many votes.
MEMORY = 2000  # This counts votes. Older ones fade.
MOST_ERROR = 0.3
ERRING_KEPT = 8


class Voter(Struct, gc=False):
    """A vote with the records that weigh it."""

    vote: Vote
    device: Device
    scores: Scores  # In the vote's scope.
    version: Version
    family: Calibration
    error: float  # How often an honest device errs at this source.


def voter_of(policy: Policy, ledger: Ledger, source: SourceStats, vote: Vote) -> Voter:
    """Gather the records for a vote, starting those that are missing."""
    device, scope = ledger.devices[vote.device], vote.scope
    version = version_of(ledger, scope.family, scope.version)
    calibrations = ledger.families[scope.family].calibrations
    family = calibrations.get(scope.task_class) or calibrations.setdefault(scope.task_class, Calibration())
    own = source.calibration
    error = _error(policy, family.errors, family.votes, own.errors, own.votes)
    return Voter(vote, device, scores_in(policy, device, scope), version, family, error)


def error_of_others(policy: Policy, ledger: Ledger, source: SourceStats, voter: Voter) -> float:
    """How often it would err here if it were like the other cohorts. A liar can't be its own excuse."""
    cohort, cohorts = voter.device.cohort, ledger.fleet.cohorts
    scale = cohorts / (cohorts - 1) if cohorts > 1 else 1
    family, own = voter.family, source.calibration
    in_family, here = (scale * (each.errors - each.erring.get(cohort, 0.0)) for each in (family, own))
    return _error(policy, in_family, family.votes, here, own.votes)


def _error(policy: Policy, family_errors: float, family_votes: float, errors: float, votes: float) -> float:
    """A source's own record, starting from its family's."""
    least = policy.honest_error
    error = (family_errors + PRIOR_VOTES * least) / (family_votes + PRIOR_VOTES)
    error = (errors + PRIOR_VOTES * error) / (votes + PRIOR_VOTES)
    return least if error < least else min(error, MOST_ERROR)


def calibrate(voter: Voter, source: SourceStats, erred: bool) -> None:
    """Count a decided vote, as far as its device seems honest: liars can't make lying look normal."""
    weight, cohort = 1 / (1 + exp(voter.device.overall.worst)), voter.device.cohort
    for record in (voter.family, source.calibration):
        record.votes += weight
        if erred:
            if cohort not in record.erring and len(record.erring) >= ERRING_KEPT:
                del record.erring[min(record.erring, key=lambda name: (record.erring[name], name))]
            record.errors += weight
            record.erring[cohort] = record.erring.get(cohort, 0.0) + weight
        if record.votes > MEMORY:
            record.votes /= 2
            record.errors /= 2
            record.erring = {name: errors / 2 for name, errors in record.erring.items()}


def sigmoid(log_odds: float) -> float:
    """The chance that log odds stand for."""
    return 1 / (1 + exp(-log_odds))
