"""REST: the workspace itself, its links, its consent and its desktop apps."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Response

from jobcache.contract.gateway import CandidateProfile
from jobcache.workspace.core import Settings, SettingsChanges
from jobcache.workspace.desktop import bootstrap, bundle
from jobcache.workspace.devices import Device
from jobcache.workspace.exporter import CandidateState
from jobcache.workspace.registry import Fork
from jobcache.workspace.server.access import Caller, Editable, Readable, Registry, ServerUrl
from jobcache.workspace.storage.links import Access, address
from jobcache.workspace.sync import SyncResult

router = APIRouter(prefix="/api", tags=["workspace"])


class Overview(Settings):
    """The settings, and the workspace's state as the caller sees it."""

    id: str
    access: Access
    languages: list[str]  # of the quarries
    waiting: int  # commands in the outbox
    problem: str | None  # why the last sync failed


class Consent(CandidateProfile, defer_build=False):  # FastAPI warns about a body that is built later
    """The preview, sent back."""


@dataclass(frozen=True)
class Link:
    """A link to open, and its key alone, for REST and Yjs."""

    url: str
    key: str

    @classmethod
    def to(cls, server: str, key: str) -> Link:
        return cls(address(server, key), key)


@router.get("/workspace")
def get_workspace(caller: Caller) -> Overview:
    """The settings, and what your link allows."""
    workspace = caller.workspace
    return Overview(
        **dict(workspace.settings()),
        id=workspace.id,
        access="read" if caller.holder == "read" else "edit",
        languages=workspace.quarry_languages(),
        waiting=len(workspace.outbox),
        problem=workspace.synchronizer.problem,
    )


@router.patch("/workspace")
def configure(workspace: Editable, caller: Caller, settings: SettingsChanges) -> Overview:
    """Change only the given settings."""
    workspace.configure(**settings.model_dump(exclude_unset=True))
    return get_workspace(caller)


@router.post("/sync")
def sync(workspace: Editable) -> SyncResult:
    """Drain the outbox and refresh the projections now."""
    return workspace.sync()


@router.get("/links")
def get_links(workspace: Editable, server: ServerUrl) -> dict[Access, Link]:
    """The edit link and the read-only link."""
    return {
        "edit": Link.to(server, workspace.links["edit"]),
        "read": Link.to(server, workspace.links["read"]),
    }


@router.post("/links/{access}")
def replace_link(workspace: Editable, caller: Caller, server: ServerUrl, access: Access) -> Link:
    """Replace a link. A new edit link also replaces the read-only one, and revokes the other desktop apps."""
    return Link.to(server, workspace.replace_link(access, by=caller.holder))


@router.post("/forks")
def fork(workspace: Editable, registry: Registry, server: ServerUrl) -> Link:
    """Make an independent copy on this server, and return its edit link."""
    return Link.to(server, registry.fork(workspace).links["edit"])


@router.get("/forks")
def list_forks(workspace: Editable, registry: Registry) -> list[Fork]:
    """The copies of this workspace that the server keeps."""
    return registry.forks_of(workspace)


@router.delete("/forks/{fork_id}", status_code=204)
def remove_fork(workspace: Editable, registry: Registry, fork_id: str) -> None:
    """Delete a copy, and end its links, its devices and its consent."""
    registry.remove_fork(workspace, fork_id)


@router.get("/copy", response_class=Response, responses={200: {"content": {"application/vnd.sqlite3": {}}}})
def download_copy(workspace: Readable) -> Response:
    """A copy to take away, as a workspace file. Its links open nothing on this server."""
    with tempfile.TemporaryDirectory() as folder:
        workspace.fork(path := Path(folder, "copy.db")).close()
        headers = {"content-disposition": 'attachment; filename="workspace.db"'}
        return Response(path.read_bytes(), media_type="application/vnd.sqlite3", headers=headers)


@router.get("/candidate")
def get_candidate(workspace: Editable) -> CandidateState:
    """The profile that could be shared, and the one that has been."""
    return workspace.candidate.state()


@router.put("/candidate")
def export_candidate(workspace: Editable, consent: Consent) -> CandidateState:
    """Consent to the export, by sending back the preview."""
    workspace.candidate.export(consent=CandidateProfile(**dict(consent)))
    return workspace.candidate.state()


@router.delete("/candidate", status_code=204)
def withdraw_candidate(workspace: Editable) -> None:
    """Have the shared profile deleted."""
    workspace.candidate.withdraw()


@router.get("/devices")
def list_devices(workspace: Editable) -> list[Device]:
    """The workspace's desktop apps."""
    return workspace.devices.list()


@router.delete("/devices/{handle}", status_code=204)
def revoke_device(workspace: Editable, handle: str) -> None:
    """End a desktop app's link and its leases."""
    workspace.devices.revoke(handle)


@router.post(
    "/desktop/downloads", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def download_desktop_app(workspace: Editable, server: ServerUrl) -> Response:
    """A zip that opens this workspace as a desktop app, on one computer."""
    headers = {"content-disposition": 'attachment; filename="jobcache-desktop.zip"'}
    return Response(bundle.desktop_zip(workspace, server), media_type="application/zip", headers=headers)


@router.post("/desktop/bindings")
def bind_desktop_app(registry: Registry, server: ServerUrl, request: bootstrap.BindRequest) -> Link:
    """Spend a download's manifest on a link for that app. The manifest is the credential."""
    workspace = registry.find(request.signed.manifest.workspace_id)
    return Link.to(server, bootstrap.redeem(workspace, request))
