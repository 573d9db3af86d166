"""Who may call the broker. Secrets and tokens are kept only as hashes."""

from sqlalchemy import BigInteger, Boolean, Double, Index, Table

from jobcache.store.tables.base import key, metadata, optional, required

credentials = Table(
    "credentials", metadata,
    key("credential_id"),  # a device's is its device id
    required("kind"),  # "device", "gateway", "operator" or "monitor"
    required("label"),
    required("secret_hash"),
    required("issued_at", Double),
    optional("revoked_at", Double),
)  # fmt: skip

invitations = Table(
    "invitations", metadata,
    key("device_id"),
    required("token_hash"),
    required("issuer"),  # "operator", or a gateway's credential
    required("label"),
    required("cohort"),
    required("new_cohort", Boolean),
    required("vouched", Boolean),
    required("invited_at", Double),
    required("expires_at", Double),
    optional("used_at", Double),
    optional("withdrawn_at", Double),
    Index(None, "issuer", "invited_at"),
    Index(None, "cohort"),
)  # fmt: skip

# Bytes of evidence that each device was allowed to upload on its latest day.
uploads = Table(
    "uploads", metadata, key("device_id"), required("day", BigInteger), required("size", BigInteger)
)
