"""Inviting devices, and exchanging an invitation's one-time token for the device's secret.

The broker knows who issued an invitation, a gateway or the operator, but never for which workspace.
"""

from datetime import UTC, datetime
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace
from sqlalchemy import func, select

from jobcache.broker.access import credentials
from jobcache.broker.core import Broker
from jobcache.broker.state import devices
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.transaction import Transaction, random_id
from jobcache.common.client import require_tls
from jobcache.contract import BadInput, Model, Refused, host_of, sha256, timestamp
from jobcache.contract.enrollment import Credential, Manifest, SignedManifest, public_key_of, sign
from jobcache.store import get_setting, set_setting, tables
from jobcache.store.rows import AnyRow, by_key, insert_new, put, read
from jobcache.store.tables import InvitationRow, invitations
from jobcache.trust.policy import DAY

OPERATOR = "operator"
MAX_MINUTES = 7 * 24 * 60
# The limit is for each gateway. Independence is counted by cohort, so new ones must be scarce.
COHORTS_PER_DAY = 50
INVITATIONS_PER_DAY = 1000


class Invitation(Model):
    """A signed manifest, and the device and cohort that it will enroll."""

    device_id: str
    cohort: str
    manifest: SignedManifest


class Enrolled(Model):
    """What became of one invitation."""

    device_id: str
    cohort: str
    state: Literal["invited", "expired", "active", "revoked"]
    last_seen: float | None


class Enrollment:
    """Invites devices, enrolls them, and tells an issuer what became of them."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    def invite(
        self,
        broker_url: str,
        cohort: str | None = None,
        issuer: str = OPERATOR,
        minutes: float = 60,
        vouched: bool = False,
        label: str = "",
    ) -> Invitation:
        """Invite one device into a cohort that was issued before, or into a new one."""
        require_tls(broker_url)
        if host_of(broker_url) in ("0.0.0.0", "[::]") or "?" in broker_url or "#" in broker_url:
            raise BadInput(f"Devices can't reach a broker at {broker_url}. Give its public address.")
        if not 0 < minutes <= MAX_MINUTES:
            raise BadInput(f"An invitation lasts more than 0 and at most {MAX_MINUTES} minutes.")
        device_id, now = random_id("dev_"), self._broker.clock()
        token = credentials.new_secret(device_id)
        row = InvitationRow(
            device_id, sha256(token), issuer, label, cohort or random_id("cohort_"),
            new_cohort=not cohort, vouched=vouched, invited_at=now, expires_at=now + minutes * 60,
        )  # fmt: skip
        expires_at = timestamp(datetime.fromtimestamp(row.expires_at, UTC))
        try:
            manifest = Manifest(broker_url=broker_url.rstrip("/"), token=token, expires_at=expires_at)
        except ValueError:
            raise BadInput(f"{broker_url!r} should look like https://broker.example.com") from None
        key = self._broker.write(_invite, row)
        signed = SignedManifest(
            manifest=manifest, public_key=public_key_of(key), signature=sign(manifest, key)
        )
        return Invitation(device_id=device_id, cohort=row.cohort, manifest=signed)

    def enroll(self, signed: SignedManifest) -> Credential:
        """Exchange a manifest's one-time token for the device's own credential."""
        if (key := self._broker.read(_signing_key)) is None:
            raise Refused("bad_signature", "This broker has signed no manifest.")
        token = signed.verified(public_key_of(key)).token
        return self._broker.write(_enroll, token, credentials.new_secret(credentials.owner_of(token)))

    def revoke(self, device_id: str, issuer: str, reason: str = "revoked by its owner") -> None:
        """End an invitation, or its device. The device's votes stand."""

        def revoke_own(tx: Transaction) -> None:
            row = by_key(tx.db, invitations, [device_id]).get(device_id)
            if row is None or row.issuer != issuer:
                raise Refused("unknown_device", "This credential invited no such device.")
            if row.withdrawn_at is None:
                revoke(tx, device_id, reason)

        self._broker.write(revoke_own)

    def issued(self, issuer: str, device_ids: list[str] | None = None) -> list[Enrolled]:
        """What became of an issuer's invitations, or of these among them."""
        return self._broker.read(_issued, issuer, device_ids)


def revoke(tx: Transaction, device_id: str, reason: str) -> str:
    """Revoke a device, or withdraw its invitation if it has yet to enroll."""
    row = by_key(tx.db, invitations, [device_id]).get(device_id)
    if row is None or row.used_at is not None:
        return devices.revoke(tx, device_id, reason)
    put(tx.db, invitations, [replace(row, withdrawn_at=tx.now)])
    return log_action(tx, "withdraw_invitation", reason, subject=device_id)


def _signing_key(tx: Transaction) -> Ed25519PrivateKey | None:
    seed = get_setting(tx.db, "signing_key")
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(seed)) if seed else None


def _invite(tx: Transaction, row: InvitationRow) -> Ed25519PrivateKey:
    own = [] if row.issuer == OPERATOR else [invitations.c.issuer == row.issuer]
    earlier = select(invitations.c.device_id).where(invitations.c.cohort == row.cohort, *own)
    if not row.new_cohort and not read(tx.db, earlier.limit(1)):
        raise Refused("unknown_cohort", "That cohort was not issued to this caller.")
    if own:
        counts = select(func.count(), func.count().filter(invitations.c.new_cohort))
        invited, cohorts = read(tx.db, counts.where(*own, invitations.c.invited_at > tx.now - DAY))[0]
        if invited >= INVITATIONS_PER_DAY or (row.new_cohort and cohorts >= COHORTS_PER_DAY):
            limits = f"{INVITATIONS_PER_DAY} devices into {COHORTS_PER_DAY} new cohorts"
            raise Refused("too_many_invitations", f"A gateway may invite {limits} a day.")
    insert_new(tx.db, invitations, [row])
    if (key := _signing_key(tx)) is None:
        key = Ed25519PrivateKey.generate()
        set_setting(tx.db, "signing_key", key.private_bytes_raw().hex())
    return key


def _enroll(tx: Transaction, token: str, secret: str) -> Credential:
    device_id = credentials.owner_of(token)
    row = by_key(tx.db, invitations, [device_id]).get(device_id)
    if row is None or row.withdrawn_at is not None or not credentials.matches(token, row.token_hash):
        raise Refused("bad_token", "This invitation is unknown, or was withdrawn.")
    if row.used_at is not None:
        # A transaction that seemed to fail may have committed, and now runs again.
        issued = by_key(tx.db, tables.credentials, [device_id])[device_id]
        if credentials.matches(secret, issued.secret_hash):
            return Credential(id=device_id, secret=secret)
        raise Refused("token_used", "This manifest has enrolled a device already. Ask for a new one.")
    if row.expires_at <= tx.now:
        raise Refused("token_expired", "This manifest has expired. Ask for a new one.")
    put(tx.db, invitations, [replace(row, used_at=tx.now)])
    devices.add_device(tx, device_id, row.cohort, row.label, row.vouched)
    return credentials.keep(tx.db, secret, "device", row.label, tx.now)


def _issued(tx: Transaction, issuer: str, device_ids: list[str] | None) -> list[Enrolled]:
    query = (
        select(invitations, tables.devices.c.seen_at, tables.devices.c.revoked_at)
        .outerjoin(tables.devices, tables.devices.c.device_id == invitations.c.device_id)
        .where(invitations.c.issuer == issuer)
        .order_by(invitations.c.invited_at)
    )
    if device_ids is not None:
        query = query.where(invitations.c.device_id.in_(device_ids))
    return [
        Enrolled(
            device_id=row.device_id,
            cohort=row.cohort,
            state=_state(row, tx.now),
            last_seen=row.seen_at,
        )
        for row in read(tx.db, query)
    ]


def _state(row: AnyRow, now: float) -> Literal["invited", "expired", "active", "revoked"]:
    if row.revoked_at is not None or row.withdrawn_at is not None:
        return "revoked"
    return "active" if row.used_at is not None else "invited" if row.expires_at > now else "expired"
