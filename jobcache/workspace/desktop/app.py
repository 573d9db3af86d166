"""The desktop app without its window: its workspaces, and the device that works for one of them."""

import platform
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Protocol

import httpx
from pydantic import BaseModel, ValidationError

from jobcache.common import files
from jobcache.common.client import is_loopback, require_tls
from jobcache.contract import BadInput, JobcacheError, host_of, sha256
from jobcache.contract.enrollment import SignedManifest
from jobcache.workspace.desktop import bootstrap
from jobcache.workspace.desktop.bootstrap import BindRequest, Bootstrap, SignedBootstrap
from jobcache.workspace.storage.inputs import NotFound
from jobcache.workspace.storage.links import address


class LocalDevice(Protocol):
    """What the desktop app needs of a device."""

    @property
    def enrolled(self) -> bool: ...
    @property
    def limits(self) -> BaseModel: ...
    def enroll(self, manifest: SignedManifest) -> object: ...
    def set_limits(self, **changes: Any) -> BaseModel: ...
    def status(self) -> BaseModel: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def pause(self) -> None: ...
    def resume(self) -> None: ...


class Binding(BaseModel):
    """One workspace that this app may open."""

    signed: SignedBootstrap
    key: str  # of this app's own link

    @property
    def url(self) -> str:
        return address(self.signed.manifest.workspace_url, self.key)


class Bindings(BaseModel):
    """The app's own settings file."""

    format: Literal[1] = 1
    workspaces: dict[str, Binding] = {}
    current: str = ""
    # The owner's controls belong to the computer, whichever workspace's device is at work.
    paused: bool = False
    limits: dict[str, Any] = {}


class Desktop:
    """The desktop app. Only the shown workspace's device works, so a second doesn't double the load."""

    def __init__(self, folder: Path, device_in: Callable[[Path], LocalDevice]) -> None:
        self._folder, self._device_in = folder, device_in
        self._path = folder / "workspaces.json"
        self._lock = threading.RLock()
        try:
            self.bindings = Bindings.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            self.bindings = Bindings()
        except ValidationError:
            raise BadInput(
                f"{self._path} is damaged, or a newer app wrote it. "
                "Open the newest download, or delete that file and download the app again."
            ) from None
        self.device: LocalDevice | None = None
        self.problem: str | None = None  # why the device could not enroll

    def bind(self, download: Path) -> None:
        """Make a download's workspace the current one. Opening the same download again spends nothing."""
        signed = bootstrap.read(download)
        workspace_id = signed.verified().workspace_id
        held = self.bindings.workspaces.get(workspace_id)
        if held is None or held.signed != signed:
            self.bindings.workspaces[workspace_id] = Binding(signed=signed, key=_redeem(signed))
        self._make_current(workspace_id)

    def start(self) -> None:
        """Set the current workspace's device to work, enrolling it first if need be."""
        if not self.bindings.current:
            raise BadInput(
                "No workspace is set up here. Choose 'Download desktop app' in one, and open that file."
            )
        manifest = self._manifest
        self.device, self.problem = self._device_in(self._folder / sha256(manifest.handle)[:16]), None
        self.set_limits(self.bindings.limits)
        self.pause(self.bindings.paused)
        try:
            if not self.device.enrolled:
                self.device.enroll(manifest.device)
            self.device.start()
        except JobcacheError as error:  # the workspace is still of use, and the next launch tries again
            self.problem = str(error)

    def stop(self) -> None:
        if self.device:
            self.device.stop()

    def switch(self, workspace_id: str) -> None:
        """Show another workspace, and let its device take over."""
        if workspace_id not in self.bindings.workspaces:
            raise NotFound("This app is not bound to that workspace.")
        with self._lock:
            self.stop()
            self._make_current(workspace_id)
            self.start()

    def _make_current(self, workspace_id: str) -> None:
        self.bindings.current = workspace_id
        self._save()

    def server_answers(self) -> bool:
        """Whether the current workspace's server is up."""
        try:
            return _request("GET", self._manifest.workspace_url).is_success
        except httpx.HTTPError:
            return False

    @property
    def _manifest(self) -> Bootstrap:
        return self.bindings.workspaces[self.bindings.current].signed.manifest

    def pause(self, paused: bool) -> None:
        assert self.device
        (self.device.pause if paused else self.device.resume)()
        self.bindings.paused = paused
        self._save()

    def set_limits(self, changes: dict[str, Any]) -> None:
        assert self.device
        self.bindings.limits = self.device.set_limits(**changes).model_dump(mode="json")
        self._save()

    def _save(self) -> None:
        with self._lock:
            files.save(self._path, self.bindings)


def _request(method: str, url: str, body: Any = None) -> httpx.Response:
    return httpx.request(method, url, json=body, timeout=30, trust_env=not is_loopback(host_of(url)))


def _redeem(signed: SignedBootstrap) -> str:
    api_url = signed.manifest.api_url
    require_tls(api_url)
    request = BindRequest(signed=signed, name=platform.node()[:200] or "A computer")
    try:
        response = _request("POST", f"{api_url}/desktop/bindings", request.model_dump(mode="json"))
        answer = response.json()
    except (httpx.HTTPError, ValueError) as error:
        raise JobcacheError(f"The workspace at {api_url} can't be reached: {error}") from None
    if not response.is_success:
        raise BadInput(answer.get("detail", response.reason_phrase))
    return str(answer["key"])
