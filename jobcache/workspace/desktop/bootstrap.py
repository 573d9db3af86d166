"""The signed manifest that binds a desktop app to a workspace.

It wraps the broker's own manifest, which holds the broker's address, the update channel, the
contribution policy and the one-time token. Only that inner part is ever shown to the broker.
"""

import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from jobcache.contract import BadInput, Model, Refused
from jobcache.contract.base import Name, Sha256, Url
from jobcache.contract.enrollment import Base64, SignedManifest, public_key_of, sign, verify
from jobcache.workspace.core import Workspace
from jobcache.workspace.storage.inputs import Input, Label, checked

FILE_NAME = "jobcache-desktop/workspace.json"  # in the zip
MAX_BYTES = 65_536


class Bootstrap(Model):
    """What a download tells the app about its workspace and its device."""

    format: Literal[1] = 1
    workspace_id: Name
    workspace_name: Label
    workspace_url: Url
    api_url: Url
    wheel_sha256: Sha256
    handle: Name
    device: SignedManifest


class SignedBootstrap(Model):
    """A Bootstrap, signed with the workspace's own key."""

    manifest: Bootstrap
    public_key: Base64
    signature: Base64

    def verified(self, public_key: str | None = None) -> Bootstrap:
        """The manifest, if it bears the signature of this key, or else of the one that it names."""
        try:
            verify(self.manifest, public_key or self.public_key, self.signature)
        except Refused as refusal:
            raise BadInput(f"{refusal.message} Download the app again from the workspace.") from None
        return self.manifest


class BindRequest(Input):
    """An app's request to spend its manifest on a link."""

    signed: SignedBootstrap
    name: Label  # of the computer; it stays in the workspace


def issue(workspace: Workspace, server_url: str, wheel_sha256: str) -> SignedBootstrap:
    """Invite a device, and sign the manifest for its download."""
    invitation, key = workspace.devices.invite(server_url), _signing_key(workspace)
    manifest = Bootstrap(
        workspace_id=workspace.id,
        workspace_name=workspace.settings().name,
        workspace_url=f"{server_url}/",
        api_url=f"{server_url}/api",
        wheel_sha256=wheel_sha256,
        handle=invitation.handle,
        device=invitation.manifest,
    )
    return SignedBootstrap(manifest=manifest, public_key=public_key_of(key), signature=sign(manifest, key))


def redeem(workspace: Workspace, request: BindRequest) -> str:
    """The key of the app's own link. The manifest must bear our signature, whatever key it names."""
    manifest = request.signed.verified(public_key_of(_signing_key(workspace)))
    if datetime.fromisoformat(manifest.device.manifest.expires_at) <= datetime.now(UTC):
        raise BadInput("This download has expired. Download the app again from the workspace.")
    return workspace.devices.bind(manifest.handle, request.name)


def read(path: Path) -> SignedBootstrap:
    """The manifest in a download: the zip as it came, or the JSON file from it."""
    try:
        source = zipfile.Path(path, FILE_NAME) if zipfile.is_zipfile(path) else path
        with source.open("rb") as file:
            return checked(SignedBootstrap, json.loads(file.read(MAX_BYTES)))
    except (OSError, ValueError, RecursionError, zipfile.BadZipFile) as error:
        raise BadInput(f"{path} is not a desktop download, or was altered: {error}") from None


def _signing_key(workspace: Workspace) -> Ed25519PrivateKey:
    file = workspace.document.file
    with workspace.document.editing():
        if file.get("signing_key") is None:
            file.put("signing_key", Ed25519PrivateKey.generate().private_bytes_raw().hex())
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(file.get("signing_key")))
