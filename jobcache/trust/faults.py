"""Telling a shared fault from cheating.

A site that is redesigned, or a library that is updated, can make many honest devices misread one family
while their adapter's version stays the same. Cheats have no reason to stay within one family, and strangers
have no reason to begin together. So when several cohorts keep losing votes in one family and in no other,
their devices are kept off that family instead of being scored. After a few days each is tried again, and
one more lost vote there renews the pause. Nobody has to say that the fault has ended.

The busiest device shows a fault days before the others do. So one that errs alone is paused too, once it is
a suspect. Its losses still count, and it is revoked a few pauses later unless others have joined it.
"""

from jobcache.trust.policy import DAY, Policy
from jobcache.trust.records import Device, Family, Fault, Ledger

PAUSE_SECONDS = 3 * DAY
MEMORY_SECONDS = 7 * DAY  # For so long after its pause, one lost vote renews it.
TOGETHER = 3  # This counts cohorts. In a small fleet, two are enough.
SMALL_FLEET, LARGE_FLEET = 12, 32  # These count cohorts.
MOST_KEPT = 500  # Faults in one family's record.


def is_kept_off(ledger: Ledger, device: Device, family: str, now: float) -> bool:
    """Whether a fault keeps this device from working on a family."""
    record = ledger.families.get(family)
    fault = record.faults.get(device.id) if record else None
    return fault is not None and now < fault.until and not device.vouched


def kept_off(family: Family, now: float) -> dict[str, Fault]:
    """The devices that are kept off this family. One whose fault is not `shared` has erred alone."""
    return {name: fault for name, fault in family.faults.items() if now < fault.until}


def note_loss(
    policy: Policy, ledger: Ledger, device: Device, name: str, score: float, again: bool, now: float
) -> bool:
    """Note a lost vote in a family, and return whether it is part of a shared fault.

    It would leave the device at `score` there. `again` says that the same reading has lost other votes.
    """
    family = ledger.families[name]
    family.faults = {key: each for key, each in family.faults.items() if now < each.until + MEMORY_SECONDS}
    known = family.faults.pop(device.id, None)
    works_elsewhere = any(key.split()[1] != name for key in device.scopes)
    if device.vouched or _errs_elsewhere(device, name, now) or not (works_elsewhere or device.noticed > 0):
        return False
    if (score <= policy.start and not (known and known.shared)) or len(family.faults) >= MOST_KEPT:
        return False
    own = family.faults[device.id] = known or Fault(device.cohort, now, now)
    own.repeated = own.repeated or (known is not None and not again)
    own.until = max(own.until, now)
    erring = [fault for fault in family.faults.values() if fault.repeated]
    if own.repeated and _is_shared(len({fault.cohort for fault in erring}), ledger.fleet.cohorts):
        for fault in erring:
            if not fault.shared:
                fault.shared, fault.until = True, now + PAUSE_SECONDS
    if own.shared or (own.repeated and works_elsewhere and score > policy.suspect):
        own.until = now + PAUSE_SECONDS
    return own.shared


def _errs_elsewhere(device: Device, family: str, now: float) -> bool:
    """Whether a recent loss in another family has left it worse there than a newcomer."""
    lost = {name for name, at in device.lost_at.items() if name != family and now - at < MEMORY_SECONDS}
    return any(scope.split()[2] in lost for scope in device.penalized_scopes)


def _is_shared(erring: int, active: int) -> bool:
    """Where most of a fleet errs, the source is flaky, and nobody would be left to read it."""
    together = TOGETHER - 1 if 0 < active < SMALL_FLEET else TOGETHER
    return erring >= together and (active >= LARGE_FLEET or 2 * erring < active)
