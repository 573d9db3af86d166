"""Devices: admitting them to the fleet, the operator's say over them, and the trace of their scores."""

from typing import Literal

import msgspec
from sqlalchemy import select

from jobcache import trust
from jobcache.broker.state.actions import checked, log_action
from jobcache.broker.state.repository import Books
from jobcache.broker.state.transaction import Turn
from jobcache.contract import BadInput, Refused
from jobcache.store.rows import Record, by_key, insert_new, read, records
from jobcache.store.tables import devices, score_events

type Kind = Literal["device", "local", "gateway"]

LOCAL = "local"  # the vouched device of `collect`
GATEWAY = "gateway"  # the identity that all workspaces share

_STEP = ("task_id", "vote_id", "scope", "trait", "before", "after", "overall", "cause")


def add_device(
    turn: Turn,
    device_id: str,
    cohort: str | None = None,
    label: str = "",
    vouched: bool = False,
    kind: Kind = "device",
) -> None:
    """Add a device, unless it is there. With no cohort it is independent of every other."""
    books, cohort = Books(turn), cohort or device_id
    books.load_cohorts([cohort])
    past = books.ledger.cohorts.get(cohort)
    if trust.cohort_closed(turn.policy, past):
        raise Refused("cohort_closed", "Too many devices of this owner were revoked.")
    gateway = kind == "gateway"
    standing = trust.new_device(turn.policy, device_id, cohort, past, vouched=vouched, gateway=gateway)
    row = {"device_id": device_id, "label": label or device_id, "cohort": cohort, "kind": kind}
    times = {"added_at": turn.now, "seen_at": turn.now}
    insert_new(turn.db, devices, [row | times | {"standing": msgspec.to_builtins(standing)}])


def vouch(turn: Turn, device_id: str, reason: str, vouched: bool = True) -> str:
    books = _books_with(turn, device_id)
    if books.rows[device_id]["kind"] != "device":
        raise BadInput(f"`{device_id}` is built in, and its standing can't be changed.")
    books.ledger.devices[device_id].vouched = vouched
    books.save()
    return log_action(turn, "vouch" if vouched else "unvouch", reason, subject=device_id)


def revoke(turn: Turn, device_id: str, reason: str) -> str:
    """Refuse the device from its next request on. Its admitted votes stand until they are rolled back."""
    books = _books_with(turn, device_id)
    books.ledger.devices[device_id].revoked = True
    books.rows[device_id].update(revoked_at=turn.now, revoked_why=checked(reason))
    books.save()
    return log_action(turn, "revoke", reason, subject=device_id)


def reinstate(turn: Turn, device_id: str, reason: str, pardon: bool = True) -> str:
    """Let a device work again. A pardon also clears its scores, and its cohort's blame for it."""
    books = _books_with(turn, device_id)
    device = books.ledger.devices[device_id]
    if pardon:
        trust.reinstate(turn.policy, device, books.ledger.cohorts.get(device.cohort))
    device.revoked = False
    books.rows[device_id].update(revoked_at=None, revoked_why=None)
    books.save()
    return log_action(turn, "reinstate", reason, subject=device_id)


def list_devices(turn: Turn) -> list[Record]:
    rows = records(read(turn.db, select(devices).order_by(devices.c.added_at, devices.c.device_id)))
    for row in rows:
        standing = row.pop("standing")
        row.update(standing["overall"], vouched=standing["vouched"], lost_classes=standing["lost_classes"])
    return rows


def trace(turn: Turn, device_id: str) -> list[Record]:
    """Each step of a device's scores, with the vote that caused it, oldest first."""
    _books_with(turn, device_id)
    events = select(score_events).where(score_events.c.device_id == device_id).order_by(score_events.c.at)
    return [
        {"at": event.at, **dict(zip(_STEP, step, strict=True))}
        for event in read(turn.db, events)
        for step in event.steps
    ]


def _books_with(turn: Turn, device_id: str) -> Books:
    if not by_key(turn.db, devices, [device_id]):
        raise BadInput(f"There is no device {device_id!r}. `jobcache admin devices` lists them.")
    books = Books(turn)
    books.load_devices([device_id])
    return books
