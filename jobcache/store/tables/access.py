"""Who may call the broker. Secrets and tokens are kept only as hashes."""

from sqlalchemy import Index

from jobcache.store.tables.base import Row, table


class CredentialRow(Row):
    """A credential for calling the broker. Only its secret's hash is kept."""

    credential_id: str  # a device's is its device id
    kind: str  # "device", "gateway", "operator" or "monitor"
    label: str
    secret_hash: str
    issued_at: float
    revoked_at: float | None = None


class InvitationRow(Row):
    """An invitation for one device to enroll. Only its token's hash is kept."""

    device_id: str
    token_hash: str
    issuer: str  # "operator", or a gateway's credential
    label: str
    cohort: str
    new_cohort: bool
    vouched: bool
    invited_at: float
    expires_at: float
    used_at: float | None = None
    withdrawn_at: float | None = None


class UploadRow(Row):
    """The bytes of evidence that a device was allowed to upload on the last day that it asked."""

    device_id: str
    day: int
    size: int


credentials = table("credentials", CredentialRow)
invitations = table("invitations", InvitationRow, Index(None, "issuer", "invited_at"), Index(None, "cohort"))
uploads = table("uploads", UploadRow)
