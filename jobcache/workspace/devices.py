"""The workspace's desktop apps. The broker knows each by an opaque handle, and never whose it is."""

from dataclasses import dataclass
from typing import Any

from jobcache.common.client import require_tls
from jobcache.contract import BadInput, Refused
from jobcache.contract.gateway import MAX_DEVICES, Gateway, Handles, Invitation, InviteRequest, Unavailable
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.inputs import NotFound
from jobcache.workspace.storage.links import Links
from jobcache.workspace.storage.outbox import Outbox

BROKER_PATH = "/broker"  # where a workspace server on a local store serves that store's broker


@dataclass(frozen=True)
class Device:
    """One desktop app of the workspace."""

    handle: str
    name: str | None  # None until its download is opened
    state: str  # invited, active, revoked or expired; unknown while the shared side is down
    last_seen: float | None = None


class Devices:
    """Inviting, listing and revoking a workspace's desktop apps."""

    def __init__(self, document: Document, links: Links, outbox: Outbox, gateway: Gateway) -> None:
        self._document, self._file = document, document.file
        self._links, self._outbox, self._gateway = links, outbox, gateway

    def list(self) -> list[Device]:
        """Each app, with what the broker knows of it."""
        held = self._held()
        devices = {handle: Device(handle, device["name"], "unknown") for handle, device in held.items()}
        try:
            for report in self._gateway.shared.devices(Handles(handles=[*held])) if held else ():
                devices[report.handle] = Device(name=held[report.handle]["name"], **dict(report))
        except Unavailable, Refused:
            pass
        return [*devices.values()]

    def invite(self, server_url: str) -> Invitation:
        """Ask the broker for a one-time invitation, and note the app that it is for."""
        require_tls(server_url)
        for device in self.list():
            if device.state == "expired" and device.name is None:
                self.revoke(device.handle)
        if len(self._held()) >= MAX_DEVICES:
            raise BadInput(f"A workspace has up to {MAX_DEVICES} devices. Revoke one first.")
        broker_url = self._gateway.broker_url or server_url + BROKER_PATH
        invitation = self._gateway.shared.invite(
            InviteRequest(cohort=self._file.get("cohort"), broker_url=broker_url)
        )
        with self._document.editing() as change:
            self._file.put("cohort", invitation.cohort)
            self._file.put("devices", self._held() | {invitation.handle: {"name": None}})
            change.beyond_jobs = True
        return invitation

    def bind(self, handle: str, name: str) -> str:
        """Give an invited app its own link, once."""
        with self._document.editing():
            held = self._held()
            if handle not in held:
                raise BadInput("This download was revoked. Download the app again from the workspace.")
            if held[handle]["name"] is not None:
                raise BadInput("This download was used already. Each computer needs a download of its own.")
            self._file.put("devices", held | {handle: {"name": name}})
            return self._links.issue(handle)

    def revoke(self, handle: str) -> None:
        """The app loses its link now, and its leases as soon as the broker can be told."""
        with self._document.editing():
            held = self._held()
            if held.pop(handle, None) is None:
                raise NotFound(f"This workspace has no device {handle[:40]!r}.")
            self._file.put("devices", held)
            self._links.withdraw(handle)
            self._outbox.put("revoke", handle)

    def revoke_all(self, *, but: str | None = None) -> None:
        """Revoke every app, except the one with the handle `but`."""
        with self._document.editing():
            for handle in self._held().keys() - {but}:
                self.revoke(handle)

    def _held(self) -> dict[str, Any]:
        return self._file.get("devices") or {}
