"""How a device joins a fleet: a signed manifest, whose one-time token buys the device's own secret."""

import base64
from typing import Annotated, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import StringConstraints

from jobcache.contract.base import Line, Model, Name, Timestamp, Url
from jobcache.contract.errors import Refused
from jobcache.contract.hashes import canonical_json

Base64 = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+={0,2}$", max_length=200)]

CONTRIBUTION_POLICY = (
    "While it runs, this device reads public job ads for the shared set, within the limits that you choose. "
    "It never uses your browser, cookies or files, and you can pause it at any time."
)


class Manifest(Model):
    """All that a new device needs. It names no workspace: a workspace wraps it in a file of its own."""

    format: Literal[1] = 1
    broker_url: Url
    token: Name
    expires_at: Timestamp
    update_channel: Name = "stable"
    contribution_policy: Line = CONTRIBUTION_POLICY


class SignedManifest(Model):
    """An invitation as a device gets it, with the broker's signature."""

    manifest: Manifest
    public_key: Base64
    signature: Base64

    def verified(self, public_key: str | None = None) -> Manifest:
        """The manifest, if it is as its signer wrote it. Give `public_key` to say who that must be."""
        verify(self.manifest, public_key or self.public_key, self.signature)
        return self.manifest


class Credential(Model):
    """A secret as it is handed out, once. The broker keeps only its hash."""

    id: Name
    secret: Name


def public_key_of(key: Ed25519PrivateKey) -> str:
    """The key's public half, in URL-safe base64."""
    return base64.urlsafe_b64encode(key.public_key().public_bytes_raw()).decode()


def sign(message: Model, key: Ed25519PrivateKey) -> str:
    """An Ed25519 signature over the message's RFC 8785 JSON."""
    return base64.urlsafe_b64encode(key.sign(canonical_json(message.model_dump(mode="json")))).decode()


def verify(message: Model, public_key: str, signature: str) -> None:
    """Raise Refused unless this key signed the message's canonical JSON."""
    try:
        key = Ed25519PublicKey.from_public_bytes(base64.urlsafe_b64decode(public_key))
        key.verify(base64.urlsafe_b64decode(signature), canonical_json(message.model_dump(mode="json")))
    except InvalidSignature, ValueError:
        raise Refused("bad_signature", "The manifest was altered, or signed with another key.") from None
