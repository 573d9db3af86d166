"""Where devices, cohorts and versions start, and what their records allow."""

from collections.abc import Iterable

from jobcache.trust.policy import FIXED, Policy
from jobcache.trust.records import Cohort, Device, Family, Fleet, Ledger, Scope, Scores, Version, Vote

DISCOUNT = FIXED["discount"]  # The share of earned trust that carries over to another scope.
COHORT_LIMIT = FIXED["cohort_limit"]  # So many revocations close a cohort.
CENSUS_SIZE = 64  # A census of a larger fleet counts only so many of its devices, always the same ones.
MOST_PROVEN = 6  # Cohorts in a census, unless more have a full record. That is a tenth of a large fleet.
TINY_FLEET = 5  # A fleet of up to this many cohorts is tiny.
SHORTEST_RECORD = 2  # No shorter record counts as proven.
MOST_UNREPORTED = 4.0  # An honest device seldom finds this many changes fewer than expected.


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
    """Whether so many of a cohort's devices were revoked that no more may enroll."""
    return cohort is not None and cohort.revocations >= COHORT_LIMIT


def reinstate(policy: Policy, device: Device, cohort: Cohort | None = None) -> None:
    """An operator's pardon: the device starts afresh, and its cohort is not held to account for it."""
    if cohort and device.revoked:
        cohort.revocations = max(0, cohort.revocations - 1)
    device.overall = new_device(policy, device.id, device.cohort, gateway=device.gateway).overall
    device.scopes, device.lost_classes, device.bad_readings, device.penalized_scopes = {}, [], [], []
    device.revoked, device.streak, device.noticed, device.lost_at = False, 0, 0, {}


def scores_in(policy: Policy, device: Device, scope: Scope) -> Scores:
    """A device's scores in a scope. In a new one, good history is discounted and bad history is kept."""
    if scores := device.scopes.get(scope.key):
        return scores
    family, task_class = f"{scope.task_class} {scope.family} ", f"{scope.task_class} "
    versions = [scores for key, scores in device.scopes.items() if key.startswith(family)]
    # Skill at one task class says nothing about another.
    discount = DISCOUNT if any(key.startswith(task_class) for key in device.scopes) else 0.0

    def carried(trait: str) -> float:
        past: float = max(getattr(scores, trait) for scores in [device.overall, *versions])
        return max(past, policy.start + discount * (past - policy.start))

    return Scores(carried("noise"), carried("forgery"), carried("laziness"))


def is_vetted(policy: Policy, scores: Scores) -> bool:
    """Whether it has passed tests of all three traits."""
    return scores.noise <= policy.vetted >= scores.forgery and scores.laziness < policy.start


def is_proven(fleet: Fleet, device: Device) -> bool:
    """Whether its clean record is among the fleet's longest. That only decides who is asked first."""
    return 0 < fleet.proven_from <= device.noticed and fleet.proven_from <= device.streak


def is_too_quiet(device: Device) -> bool:
    """Whether its refreshes find too few changes. That may be luck, so it leads to a test and no penalty."""
    return device.unreported >= MOST_UNREPORTED


def is_trusted(policy: Policy, device: Device) -> bool:
    """Whether it has a good record for new values, and no bad one."""
    scores = device.overall
    return device.vouched or (scores.forgery <= policy.vetted and scores.worst <= policy.start)


def census(policy: Policy, active: Iterable[Device]) -> Fleet:
    """Count the devices that asked for work lately, so that no task waits for one that isn't there."""
    devices = [device for device in active if not (device.revoked or device.gateway)]
    records: dict[str, int] = {}
    for device in devices:
        records[device.cohort] = max(records.get(device.cohort, 0), min(device.noticed, device.streak))
    longest = sorted(records.values(), reverse=True)[:MOST_PROVEN]
    proven_from = min(policy.proven_after, max([SHORTEST_RECORD, *longest[-1:]]))
    return Fleet(
        cohorts=len(records),
        networks=len({device.network for device in devices if device.network}),
        trusted=len({device.cohort for device in devices if is_trusted(policy, device)}),
        vetted=len({device.cohort for device in devices if is_vetted(policy, device.overall)}),
        proven=sum(record >= proven_from for record in records.values()),
        proven_from=proven_from,
        unproven=sum(min(each.noticed, each.streak) < proven_from and not each.vouched for each in devices),
    )


def is_tiny(fleet: Fleet) -> bool:
    """Whether so few cohorts are active that often none is online to verify another."""
    return 0 < fleet.cohorts <= TINY_FLEET


def patience(policy: Policy, fleet: Fleet) -> float:
    """Seconds after which a round stops expecting another cohort, and its own voters may look again."""
    return policy.patience_seconds / 3 if is_tiny(fleet) else policy.patience_seconds


def version_of(ledger: Ledger, family: str, version: str) -> Version:
    """A version's standing. A family's first version has nothing to be compared with, and is promoted."""
    try:
        return ledger.families[family].versions[version]
    except KeyError:
        versions = ledger.families.setdefault(family, Family()).versions
        return versions.setdefault(version, Version("probation" if versions else "promoted"))


def may_vote(ledger: Ledger, device: Device, scope: Scope) -> bool:
    """Whether a device's votes count: it is not revoked, has not lost the class, and isn't barred."""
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
