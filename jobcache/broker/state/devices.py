"""Devices: admitting them to the fleet, the operator's say over them, and the trace of their scores."""

from typing import Literal

from msgspec.structs import asdict
from sqlalchemy import select

from jobcache import trust
from jobcache.broker.state.actions import checked, log_action
from jobcache.broker.state.repository import TrustRepository
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import BadInput, Refused
from jobcache.store.rows import Record, by_key, insert_new, read, records
from jobcache.store.tables import DeviceRow, devices, score_events

type Kind = Literal["device", "local", "gateway"]

LOCAL = "local"  # the vouched device of `collect`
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
    repository = _repository_with(tx, device_id)
    if repository.rows[device_id].kind != "device":
        raise BadInput(f"`{device_id}` is built in, and its standing can't be changed.")
    repository.ledger.devices[device_id].vouched = vouched
    repository.save()
    return log_action(tx, "vouch" if vouched else "unvouch", reason, subject=device_id)


def revoke(tx: Transaction, device_id: str, reason: str) -> str:
    """Refuse the device from its next request on. Its admitted votes stand until they are rolled back."""
    repository = _repository_with(tx, device_id)
    repository.ledger.devices[device_id].revoked = True
    repository.rows[device_id].revoked_at, repository.rows[device_id].revoked_why = tx.now, checked(reason)
    repository.save()
    return log_action(tx, "revoke", reason, subject=device_id)


def reinstate(tx: Transaction, device_id: str, reason: str, pardon: bool = True) -> str:
    """Let a device work again. A pardon also clears its scores, and its cohort's blame for it."""
    repository = _repository_with(tx, device_id)
    device = repository.ledger.devices[device_id]
    if pardon:
        trust.reinstate(tx.policy, device, repository.ledger.cohorts.get(device.cohort))
    device.revoked = False
    repository.rows[device_id].revoked_at = repository.rows[device_id].revoked_why = None
    repository.save()
    return log_action(tx, "reinstate", reason, subject=device_id)


def list_devices(tx: Transaction) -> list[Record]:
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


def _repository_with(tx: Transaction, device_id: str) -> TrustRepository:
    if not by_key(tx.db, devices, [device_id]):
        raise BadInput(f"There is no device {device_id!r}. `jobcache admin devices` lists them.")
    repository = TrustRepository(tx)
    repository.load_devices([device_id])
    return repository
