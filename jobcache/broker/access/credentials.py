"""Credentials: `<id>.<random>`, handed out once and kept only as a hash."""

import hmac
import secrets
import time
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select

from jobcache.broker.state.transaction import Transaction, random_id
from jobcache.contract import BadInput, Refused, sha256
from jobcache.contract.enrollment import Credential
from jobcache.store import Store
from jobcache.store.rows import Record, by_key, insert_new, read, records, update_in
from jobcache.store.tables import CredentialRow, credentials, devices

type ServiceKind = Literal["gateway", "operator", "monitor"]
type Kind = ServiceKind | Literal["device"]

_FIND = (
    select(credentials, devices.c.revoked_at.label("device_revoked_at"))
    .outerjoin(devices, devices.c.device_id == credentials.c.credential_id)
    .where(credentials.c.credential_id == bindparam("id"))
)


class Caller(NamedTuple):
    """Whose credential a request carried."""

    id: str
    kind: Kind


def new_secret(owner: str) -> str:
    """256 random bits, so a fast hash is enough to keep it by."""
    return f"{owner}.{secrets.token_urlsafe(32)}"


def owner_of(secret: str) -> str:
    """The id that a secret or token begins with."""
    return secret.partition(".")[0]


def matches(secret: str, kept_hash: str) -> bool:
    """Whether a secret has this hash. It takes the same time whatever the answer."""
    return hmac.compare_digest(sha256(secret), kept_hash)


def keep(db: Connection, secret: str, kind: Kind, label: str, now: float) -> Credential:
    """Store a new secret's hash, and return the credential to hand out."""
    owner = owner_of(secret)
    insert_new(db, credentials, [CredentialRow(owner, kind, label, sha256(secret), now)])
    return Credential(id=owner, secret=secret)


def list_issued(tx: Transaction) -> list[Record]:
    """The operators', gateways' and monitors' credentials, without their secrets' hashes."""
    columns = (column for column in credentials.c if column.name != "secret_hash")
    query = select(*columns).where(credentials.c.kind != "device").order_by(credentials.c.issued_at)
    return records(read(tx.db, query))


class Credentials:
    """Issues, revokes and checks the credentials of one store."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def issue(self, kind: ServiceKind, label: str = "") -> Credential:
        """Make a credential. Its secret can't be shown again."""
        secret = new_secret(random_id(f"{kind}_"))
        return self._store.write(lambda db: keep(db, secret, kind, label, time.time()), revises=False)

    def revoke(self, credential_id: str) -> None:
        """End a gateway's, operator's or monitor's credential for good."""

        def revoke(db: Connection) -> None:
            row = by_key(db, credentials, [credential_id]).get(credential_id)
            if row is None or row.kind == "device":
                raise BadInput(f"No gateway, operator or monitor has the credential {credential_id}.")
            update_in(db, credentials.c.credential_id, [credential_id], revoked_at=time.time())

        self._store.write(revoke, revises=False)

    def authenticate(self, secret: str) -> Caller:
        """Read from the store on every call, so that a revocation is immediate on every broker."""
        with self._store.read() as db:
            rows = read(db, _FIND, {"id": owner_of(secret)})
        if not rows or not matches(secret, rows[0].secret_hash):
            raise Refused("bad_credential", "This broker did not issue that credential.")
        if rows[0].revoked_at is not None or rows[0].device_revoked_at is not None:
            raise Refused("revoked", "This credential has been revoked.")
        return Caller(rows[0].credential_id, rows[0].kind)
