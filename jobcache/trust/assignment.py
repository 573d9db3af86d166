"""Who may take which work. Devices pull leases, so each rule is a question about one device.

A false "unchanged" leaves no trace, and shows only when the same device is asked to check a change that
another has seen. Changes are too rare to test every device often. So refreshes, and most checks, go first to
the few devices with the longest clean records. Each of those is then tested about as often as it could hide
a change, and loses its place with its first failure. The others take new ads, which need two votes anyway,
and `test_rate` of the checks, by which they can earn a place. No preference holds work back for long.
"""

from collections.abc import Iterable

from jobcache.contract import TaskClass
from jobcache.contract.leases import TASK_CLASSES
from jobcache.trust.faults import is_kept_off
from jobcache.trust.policy import DAY, Policy
from jobcache.trust.records import Device, Ledger, Round, Scope, TaskTrust
from jobcache.trust.standing import (
    is_proven,
    is_too_quiet,
    is_trusted,
    is_vetted,
    may_vote,
    patience,
    same_voice,
    scores_in,
)

FEW = 3  # No work is kept for a kind of device that fewer cohorts than this have.
HEAD_START_SECONDS = 600.0  # How long a refresh is kept for proven devices.
DEMOTION_SECONDS = 2 * DAY  # How long a lost vote costs a proven device its first call on that family.
LONGEST_BACKOFF = 8  # The longest wait is this many times the patience.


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


def may_work(ledger: Ledger, device: Device, scope: Scope, now: float) -> bool:
    """Whether a device may take any task of this scope."""
    return may_vote(ledger, device, scope) and not is_kept_off(ledger, device, scope.family, now)


def may_refresh(policy: Policy, ledger: Ledger, device: Device, scope: Scope, now: float, due: float) -> bool:
    """Whether a device may read a settled value again, which it could call "unchanged" unchecked."""
    return (
        ledger.fleet.proven < FEW
        or now - due >= min(HEAD_START_SECONDS, policy.prefer_seconds)
        or device.vouched
        or _has_first_call(ledger, device, scope, now)
    )


def may_take(
    policy: Policy, ledger: Ledger, task: TaskTrust, device: Device, scope: Scope, now: float, due: float
) -> bool:
    """Whether a device may vote now on a task that fell due at `due`. The longer it waits, the more may."""
    if task.round is None or not task.round.votes or device.vouched:
        is_refresh = task.value is not None and not task.one_shot
        suits = not is_refresh or may_refresh(policy, ledger, device, scope, now, due)
        return suits and may_work(ledger, device, scope, now)
    votes = task.round.votes
    waited, prefer = now - votes[-1].at, policy.prefer_seconds
    # Each further vote renews only a third of the wait, so that in a small fleet the waits don't add up.
    kept = max(waited, now - votes[0].at - (len(votes) - 1) * prefer / 3)
    if prefer and 3 * kept <= prefer:
        if not _is_best_verifier(policy, ledger, task, task.round, device, scope, now):
            return False
    elif kept < prefer and not _is_good_verifier(policy, ledger, task, len(votes), device, scope):
        return False
    if not may_work(ledger, device, scope, now):
        return False
    if any(same_voice(ledger, device, scope, vote) for vote in votes):
        # Nobody else came. A second look can mend a slip, though it never adds a voice.
        longest = LONGEST_BACKOFF * policy.patience_seconds
        backoff = longest if task.round.audit else min(votes[-1].at - task.round.opened, longest)
        return waited >= max(patience(policy, ledger.fleet), backoff)
    return True


def _has_first_call(ledger: Ledger, device: Device, scope: Scope, now: float) -> bool:
    lost_at = device.lost_at.get(scope.family)
    return is_proven(ledger.fleet, device) and (lost_at is None or now - lost_at >= DEMOTION_SECONDS)


def _is_best_verifier(
    policy: Policy, ledger: Ledger, task: TaskTrust, wait: Round, device: Device, scope: Scope, now: float
) -> bool:
    """At first a round waits for a device on another network: a proven one or, as a test, an unproven one."""
    fleet, votes = ledger.fleet, wait.votes
    if wait.test and len(votes) == 1:
        suits = not is_proven(fleet, device)
    elif fleet.proven >= FEW + len(votes):
        suits = _has_first_call(ledger, device, scope, now)
    else:
        suits = _is_good_verifier(policy, ledger, task, len(votes), device, scope)
    if not suits or fleet.networks <= len(votes) or not device.network:
        return suits
    return all(ledger.devices[vote.device].network != device.network for vote in votes)


def _is_good_verifier(
    policy: Policy, ledger: Ledger, task: TaskTrust, votes: int, device: Device, scope: Scope
) -> bool:
    """Until `prefer_seconds` are over, a round waits for a device that has passed tests of its kind."""
    fleet, scores = ledger.fleet, scores_in(policy, device, scope)
    if task.value is None or task.one_shot:
        return fleet.trusted < FEW + votes or scores.forgery <= policy.vetted
    return fleet.vetted < FEW + votes or is_vetted(policy, scores)


def may_skip(task: TaskTrust) -> bool:
    """Whether an unchanged ETag or list fingerprint may stand for reading the ad.

    A new value is read in full once more, or a lie stored with the page's true ETag would outlive refreshes.
    """
    return task.round is None and task.value is not None and not task.unconfirmed


def may_carry_validators(policy: Policy, task: TaskTrust, draw: float) -> bool:
    """Whether a lease may invite "unchanged", which is free to forge. Use one draw for a whole lease.

    The first check of a claimed change carries the old version's validators as often as a refresh does. An
    honest device then gets the new page, and one that never looks gives itself away. Any further check
    carries none, so a disagreement is always settled by full readings.
    """
    if task.value is None or task.unconfirmed or draw < policy.bare_rate:
        return False
    return task.round is None or (len(task.round.votes) == 1 and task.round.votes[0].value != task.value)


def hides_check(device: Device, leased: Iterable[TaskTrust]) -> bool:
    """Whether to fill a lease with the rest of its board, which one request reads anyway.

    A check holds a few ads and a refresh the whole board, so a device could be honest in small leases alone.
    Its refreshes then find too few changes, and its next check is made as large as they are.
    """
    tested = is_too_quiet(device) and not device.vouched
    return tested and any(task.round and task.value is not None for task in leased)


def canary_chance(policy: Policy, device: Device) -> float:
    """The chance of adding a canary to each task that this device leases."""
    if device.vouched:
        return 0.0
    return policy.canary_rate / 2 if is_trusted(policy, device) else policy.canary_rate


def is_known(policy: Policy, task: TaskTrust, now: float) -> bool:
    """Whether a task's answer is sure enough to serve as a canary."""
    settled = task.value is not None and task.round is None and task.alone is None
    return settled and task.risk <= policy.threshold and (task.one_shot or now - task.seen < DAY)
