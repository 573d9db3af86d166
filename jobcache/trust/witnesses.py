"""A vote beside all that is known of its device, and how often honest devices err where it was cast."""

from dataclasses import dataclass
from math import exp

from jobcache.trust.policy import Policy
from jobcache.trust.records import Calibration, Device, Ledger, Scores, Source, Version, Vote
from jobcache.trust.standing import scores_in, version_of

PRIOR_VOTES = 50  # a record outweighs the error rate that it inherits after so many votes
MEMORY = 2000  # votes; older ones fade
MOST_ERROR = 0.3
ERRING_KEPT = 8


@dataclass(slots=True)
class Witness:
    vote: Vote
    device: Device
    scores: Scores  # in the vote's scope
    version: Version
    family: Calibration
    error: float  # of an honest device here: the source's own record, starting from its family's


def witness(policy: Policy, ledger: Ledger, source: Source, vote: Vote) -> Witness:
    device, scope = ledger.devices[vote.device], vote.scope
    version = version_of(ledger, scope.family, scope.version)
    calibrations = ledger.families[scope.family].calibrations
    family = calibrations.get(scope.task_class) or calibrations.setdefault(scope.task_class, Calibration())
    least, own = policy.honest_error, source.calibration
    error = (family.errors + PRIOR_VOTES * least) / (family.votes + PRIOR_VOTES)
    error = (own.errors + PRIOR_VOTES * error) / (own.votes + PRIOR_VOTES)
    error = least if error < least else min(error, MOST_ERROR)
    return Witness(vote, device, scores_in(policy, device, scope), version, family, error)


def novelty(witness: Witness) -> float:
    """Note a mishap. Errors that keep coming from one cohort are no sign of a flaky source."""
    erring, cohort = witness.family.erring, witness.device.cohort
    witness.family.erring = [*erring[1 - ERRING_KEPT :], cohort]
    return 1 - erring.count(cohort) / max(1, len(erring))


def calibrate(witness: Witness, source: Source, error: float) -> None:
    """Count a decided vote, as far as its device seems honest: liars can't make lying look normal."""
    weight = sigmoid(-witness.device.overall.worst)
    for record in (witness.family, source.calibration):
        record.votes += weight
        record.errors += weight * error
        if record.votes > MEMORY:
            record.votes /= 2
            record.errors /= 2


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
