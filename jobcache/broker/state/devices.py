"""Devices: admitting them to the fleet, the operator's say over them, and the trace of their scores."""

from typing import Literal

from msgspec.structs import asdict
from sqlalchemy import select

from jobcache import trust
from jobcache.broker.state.actions import checked, log_action
from jobcache.broker.state.queue import release
from jobcache.broker.state.repository import TrustRepository, shipped_version
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import BadInput, Refused
from jobcache.store.rows import Record, by_key, insert_new, read, records, row_of
from jobcache.store.tables import DeviceRow, devices, families, leases, score_events

type Kind = Literal["device", "local", "gateway"]

LOCAL = "local"  # the vouched device of `collect`
IMPORT = "import"  # stands for the adapter in the vote that a row of a dump casts
GATEWAY = "gateway"  # the identity that all workspaces share

_STEP = ("task_id", "vote_id", "scope", "trait", "before", "after", "overall", "cause")


def add_device(
    tx: Transaction,
    device_id: str,
    cohort: str | None = None,
    label: str = "",
    vouched: bool = False,
    kind: Kind = "device",
) -> None:
    """Add a device, unless it is there. With no cohort it is independent of every other."""
    repository, cohort = TrustRepository(tx), cohort or device_id
    repository.load_cohorts([cohort])
    past = repository.ledger.cohorts.get(cohort)
    if trust.cohort_closed(tx.policy, past):
        raise Refused("cohort_closed", "Too many devices of this owner were revoked.")
    gateway = kind == "gateway"
    standing = trust.new_device(tx.policy, device_id, cohort, past, vouched=vouched, gateway=gateway)
    row = DeviceRow(device_id, label or device_id, cohort, kind, standing, added_at=tx.now, seen_at=tx.now)
    insert_new(tx.db, devices, [row])


def vouch(tx: Transaction, device_id: str, reason: str, vouched: bool = True) -> str:
    """Have this device's lone vote admitted or, with `vouched=False`, checked like any other."""
    repository = _repository_with(tx, device_id)
    if repository.rows[device_id].kind != "device":
        raise BadInput(f"`{device_id}` is built in, and its standing can't be changed.")
    device = repository.ledger.devices[device_id]
    before, device.vouched = device.vouched, vouched
    repository.save()
    return log_action(tx, "vouch" if vouched else "unvouch", reason, subject=device_id, before=before)


def revoke(tx: Transaction, device_id: str, reason: str) -> str:
    """Refuse the device from its next request on. Its admitted votes stand until they are rolled back."""
    return set_revoked(tx, device_id, checked(reason), reason)


def reinstate(tx: Transaction, device_id: str, reason: str) -> str:
    """Let a revoked device work again, with a clean record."""
    pardon(tx, device_id)
    return set_revoked(tx, device_id, None, reason)


def pardon(tx: Transaction, device_id: str) -> None:
    """Clear a device's scores, and its cohort's blame for it. If it is revoked, it stays so."""
    repository = _repository_with(tx, device_id)
    device = repository.ledger.devices[device_id]
    trust.reinstate(tx.policy, device, repository.ledger.cohorts.get(device.cohort))
    device.revoked = repository.rows[device_id].revoked_at is not None
    repository.save()


def set_revoked(tx: Transaction, device_id: str, because: str | None, reason: str) -> str:
    """Revoke a device or, with None, end that. Its scores stay as they are."""
    repository = _repository_with(tx, device_id)
    row = repository.rows[device_id]
    before, row.revoked_why, row.standing.revoked = row.revoked_why, because, because is not None
    row.revoked_at = (row.revoked_at or tx.now) if because else None
    repository.save()
    if because:  # Its answers would be refused, so others may take its tasks at once.
        held = select(leases.c.lease_id).where(leases.c.open_in > "", leases.c.device_id == device_id)
        release(tx, [lease.lease_id for lease in read(tx.db, held)])
    return log_action(tx, "revoke" if because else "reinstate", reason, subject=device_id, before=before)


def list_devices(tx: Transaction) -> list[Record]:
    """Every device with its overall scores, the oldest first."""
    rows = records(read(tx.db, select(devices).order_by(devices.c.added_at, devices.c.device_id)))
    for row in rows:
        standing = row.pop("standing")
        row.update(asdict(standing.overall), vouched=standing.vouched, lost_classes=standing.lost_classes)
    return rows


def trace(tx: Transaction, device_id: str) -> list[Record]:
    """Each step of a device's scores, with the vote that caused it, oldest first."""
    _repository_with(tx, device_id)
    events = select(score_events).where(score_events.c.device_id == device_id).order_by(score_events.c.at)
    return [
        {"at": event.at, **dict(zip(_STEP, step, strict=True))}
        for event in read(tx.db, events)
        for step in event.steps
    ]


def check_adapter(tx: Transaction, name: str) -> None:
    """Refuse an `id` or `id@version` that is not installed, and that this store has never known."""
    family, named_version, version = name.partition("@")
    shipped, record = shipped_version(tx, family), row_of(tx.db, families, family)
    known = sorted({*filter(None, [shipped]), *(record.standing.versions if record else ())})
    if not known:
        raise BadInput(f"This broker has no adapter or enricher {family!r}.")
    if named_version and version not in known:
        raise BadInput(
            f"{family} has never had {version or 'a blank version'} here, only {', '.join(known)}."
        )


def _repository_with(tx: Transaction, device_id: str) -> TrustRepository:
    if not by_key(tx.db, devices, [device_id]):
        raise BadInput(f"There is no device {device_id!r}. `jobcache admin devices` lists them.")
    repository = TrustRepository(tx)
    repository.load_devices([device_id])
    return repository
