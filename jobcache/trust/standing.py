"""Where devices, cohorts and versions start, and what their records allow."""

from collections.abc import Iterable

from jobcache.trust.policy import Policy
from jobcache.trust.records import Cohort, Device, Family, Fleet, Ledger, Scope, Scores, Version, Vote


def new_device(
    policy: Policy,
    device_id: str,
    cohort_id: str,
    cohort: Cohort | None = None,
    *,
    vouched: bool = False,
    gateway: bool = False,
) -> Device:
    """A newcomer. One from a cohort that had a device revoked starts at even odds of being a forger."""
    forgery = max(0.0, policy.start) if cohort and cohort.revocations else policy.start
    scores = Scores(0.0, 0.0, 0.0) if gateway else Scores(policy.start, forgery, policy.start)
    return Device(device_id, cohort_id, scores, vouched=vouched, gateway=gateway)


def cohort_closed(policy: Policy, cohort: Cohort | None) -> bool:
    return cohort is not None and cohort.revocations >= policy.cohort_limit


def reinstate(policy: Policy, device: Device, cohort: Cohort | None = None) -> None:
    """An operator's pardon: the device starts afresh, and its cohort is not held to account for it."""
    if cohort and device.revoked:
        cohort.revocations = max(0, cohort.revocations - 1)
    device.overall = new_device(policy, device.id, device.cohort, gateway=device.gateway).overall
    device.scopes, device.lost_classes, device.bad_readings, device.penalized_scopes = {}, [], [], []
    device.revoked, device.streak = False, 0


def scores_in(policy: Policy, device: Device, scope: Scope) -> Scores:
    """A device's scores in a scope. In a new one, good history is discounted and bad history is kept."""
    if scores := device.scopes.get(scope.key):
        return scores
    family, task_class = f"{scope.task_class} {scope.family} ", f"{scope.task_class} "
    versions = [scores for key, scores in device.scopes.items() if key.startswith(family)]
    # Skill at one task class says nothing about another.
    discount = policy.discount if any(key.startswith(task_class) for key in device.scopes) else 0.0

    def carried(trait: str) -> float:
        past: float = max(getattr(scores, trait) for scores in [device.overall, *versions])
        return max(past, policy.start + discount * (past - policy.start))

    return Scores(carried("noise"), carried("forgery"), carried("laziness"))


def is_vetted(policy: Policy, scores: Scores) -> bool:
    """Whether it has passed tests of all three traits."""
    return scores.noise <= policy.vetted >= scores.forgery and scores.laziness < policy.start


def is_proven(policy: Policy, device: Device) -> bool:
    """Whether its record is too long and clean for even a rare liar. That picks verifiers, and no more."""
    return device.streak >= policy.proven_after


def is_trusted(policy: Policy, device: Device) -> bool:
    scores = device.overall
    return device.vouched or (scores.forgery <= policy.vetted and scores.worst <= policy.start)


def census(policy: Policy, active: Iterable[Device]) -> Fleet:
    """Count the devices that asked for work lately, so that no round waits for one that isn't there."""
    devices = [device for device in active if not (device.revoked or device.gateway)]
    vetted = [device for device in devices if is_vetted(policy, device.overall)]
    return Fleet(
        cohorts=len({device.cohort for device in devices}),
        trusted=len({device.cohort for device in devices if is_trusted(policy, device)}),
        vetted=len({device.cohort for device in vetted}),
        proven=len({device.cohort for device in vetted if is_proven(policy, device)}),
        untested=sum(device.overall.laziness >= policy.start and not device.vouched for device in devices),
    )


def version_of(ledger: Ledger, family: str, version: str) -> Version:
    """A version's standing. A family's first version has nothing to be compared with, and is promoted."""
    try:
        return ledger.families[family].versions[version]
    except KeyError:
        versions = ledger.families.setdefault(family, Family()).versions
        return versions.setdefault(version, Version("probation" if versions else "promoted"))


def may_vote(ledger: Ledger, device: Device, scope: Scope) -> bool:
    return not (
        device.revoked
        or scope.task_class in device.lost_classes
        or (version_of(ledger, scope.family, scope.version).status == "barred" and not device.vouched)
    )


def same_voice(ledger: Ledger, device: Device, scope: Scope, earlier: Vote) -> bool:
    """Whether a device would add nothing to a vote: it shares its cohort, or its version on probation."""
    voter = ledger.devices[earlier.device]
    if voter.cohort == device.cohort:
        return True
    same_code = scope.version == earlier.scope.version and scope.family == earlier.scope.family
    return same_code and version_of(ledger, scope.family, scope.version).status != "promoted"
