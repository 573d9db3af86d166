"""Telling a shared fault from cheating.

A site that is redesigned, or a library that is updated, can make many honest devices misread one family
while their adapter's version stays the same. Cheats have no reason to stay within one family, and strangers
have no reason to begin together. So when several cohorts keep losing votes in one family and in no other,
their devices are kept off that family instead of being scored. After a few days each is tried again, and
one more lost vote there renews the pause. Nobody has to say that the fault has ended.
"""

from jobcache.trust.policy import DAY
from jobcache.trust.records import Device, Family, Fault, Ledger

PAUSE_SECONDS = 3 * DAY
MEMORY_SECONDS = 7 * DAY  # For so long after its pause, one lost vote renews it.
TOGETHER = 3  # Cohorts. In a small fleet, two are enough.
SMALL_FLEET, LARGE_FLEET = 12, 32  # Cohorts.
MOST_KEPT = 500  # Faults in one family's record.


def is_kept_off(ledger: Ledger, device: Device, family: str, now: float) -> bool:
    """Whether a shared fault keeps this device from working on a family."""
    record = ledger.families.get(family)
    fault = record and record.faults.get(device.id)
    return fault is not None and fault.shared and now < fault.until and not device.vouched


def kept_off(family: Family, now: float) -> dict[str, Fault]:
    """The devices that a shared fault keeps off this family."""
    return {name: fault for name, fault in family.faults.items() if fault.shared and now < fault.until}


def note_loss(ledger: Ledger, device: Device, name: str, score: float, now: float) -> bool:
    """Note a lost vote that would leave a device at `score` in a family. Is it part of a shared fault?"""
    family = ledger.families[name]
    family.faults = {key: each for key, each in family.faults.items() if now < each.until + MEMORY_SECONDS}
    known = family.faults.pop(device.id, None)
    if device.vouched or not _is_otherwise_sound(device, name, now):
        return False
    if known and known.shared:
        family.faults[device.id] = Fault(device.cohort, known.since, now + PAUSE_SECONDS, True)
        return True
    if (score <= 0 and not known) or len(family.faults) >= MOST_KEPT:
        return False
    family.faults[device.id] = Fault(device.cohort, known.since if known else now, now + PAUSE_SECONDS)
    current = [fault for fault in family.faults.values() if now < fault.until]
    if not _is_shared(len({fault.cohort for fault in current}), ledger.fleet.cohorts):
        return False
    for fault in current:
        fault.shared = True
    return True


def _is_otherwise_sound(device: Device, family: str, now: float) -> bool:
    """Whether it has shown good work, and no recent loss in another family left it worse than a newcomer."""
    lost = {name for name, at in device.lost_at.items() if name != family and now - at < MEMORY_SECONDS}
    if any(scope.split()[2] in lost for scope in device.penalized_scopes):
        return False
    return device.noticed > 0 or any(key.split()[1] not in (family, *lost) for key in device.scopes)


def _is_shared(erring: int, active: int) -> bool:
    """Where most of a fleet errs, the source is flaky, and nobody would be left to read it."""
    together = TOGETHER - 1 if 0 < active < SMALL_FLEET else TOGETHER
    return erring >= together and (active >= LARGE_FLEET or 2 * erring < active)
