"""Who may take which work. Devices pull leases, so each rule is a question about one device."""

from jobcache.contract import TaskClass
from jobcache.contract.leases import TASK_CLASSES
from jobcache.trust.policy import DAY, Policy
from jobcache.trust.records import Device, Ledger, Round, Scope, TaskTrust
from jobcache.trust.standing import is_proven, is_trusted, is_vetted, may_vote, same_voice, scores_in

FEW = 3  # with fewer vetted cohorts than this, no work is kept for them
LONGEST_BACKOFF = 8  # times the patience


def task_classes(
    policy: Policy, ledger: Ledger, device: Device, now: float, waited: float = 0.0
) -> list[TaskClass]:
    """The classes that a device may take, of work that has waited so long."""
    if device.revoked or device.gateway:
        return []
    breached = device.breached_at is not None and now - device.breached_at < DAY
    in_doubt = breached or device.overall.worst > policy.suspect
    unclaimed = waited >= policy.prefer_seconds or ledger.fleet.trusted < FEW
    reserved = device.vouched or (not in_doubt and (unclaimed or is_trusted(policy, device)))
    return [
        name
        for name in TASK_CLASSES
        if name not in device.lost_classes and (reserved or name not in policy.reserved_classes)
    ]


def may_take(
    policy: Policy, ledger: Ledger, cell: TaskTrust, device: Device, scope: Scope, now: float
) -> bool:
    """Whether a device may vote on this cell now. The longer a round waits, the more devices may."""
    if cell.round is None or not cell.round.votes or device.vouched:
        return may_vote(ledger, device, scope)
    votes = cell.round.votes
    waited, prefer = now - votes[-1].at, policy.prefer_seconds
    # Each further vote buys a third of the time anew, so that in a small fleet the waits don't add up.
    kept = max(waited, now - votes[0].at - (len(votes) - 1) * prefer / 3)
    if kept < prefer and not _suits(policy, ledger, cell, cell.round, device, scope, kept):
        return False
    if not may_vote(ledger, device, scope):
        return False
    for vote in votes:
        if same_voice(ledger, device, scope, vote):
            # Nobody else came. A second look can mend a slip, though it never adds a voice.
            backoff = min(votes[-1].at - cell.round.opened, LONGEST_BACKOFF * policy.patience_seconds)
            return waited >= max(policy.patience_seconds, backoff)
    return True


def _suits(
    policy: Policy,
    ledger: Ledger,
    cell: TaskTrust,
    open_round: Round,
    device: Device,
    scope: Scope,
    waited: float,
) -> bool:
    """Whether it is the verifier that a round waits for: at first a proven one, then any that is vetted."""
    fleet, votes = ledger.fleet, open_round.votes
    enough, new = FEW + len(votes), cell.value is None or cell.one_shot
    if 3 * waited <= policy.prefer_seconds:
        if open_round.test and len(votes) == 1:
            return scores_in(policy, device, scope).laziness >= policy.start
        # A lie gets in when two colluders meet. A change that a proven device has voted on stays open to
        # the rest, though, since verifying changes is their only test for laziness.
        wants_proven = fleet.proven >= enough and not is_proven(policy, device)
        if wants_proven and (new or not any(is_proven(policy, ledger.devices[v.device]) for v in votes)):
            return False
    if new:
        return fleet.trusted < enough or scores_in(policy, device, scope).forgery <= policy.vetted
    return fleet.vetted < enough or is_vetted(policy, scores_in(policy, device, scope))


def may_carry_validators(policy: Policy, cell: TaskTrust, draw: float) -> bool:
    """Whether a lease may invite "unchanged", which is free to forge. Use one draw for a whole lease.

    A new value is read in full once more, or a lie stored with the page's true ETag would outlive refreshes.
    """
    return cell.round is None and cell.value is not None and not cell.unconfirmed and draw >= policy.bare_rate


def canary_chance(policy: Policy, device: Device) -> float:
    """The chance of adding a canary to each task that this device leases."""
    if device.vouched:
        return 0.0
    return policy.canary_rate / 2 if is_trusted(policy, device) else policy.canary_rate


def is_known(policy: Policy, cell: TaskTrust, now: float) -> bool:
    """Whether a cell's answer is sure enough to serve as a canary."""
    settled = cell.value is not None and cell.round is None and cell.alone is None
    return settled and cell.risk <= policy.threshold and (cell.one_shot or now - cell.seen < DAY)
