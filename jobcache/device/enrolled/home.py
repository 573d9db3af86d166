"""An enrolled device on this machine, and what its owner can do with it."""

import os
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import platformdirs
import psutil
from pydantic import ValidationError

from jobcache.common import files
from jobcache.common.client import BrokerClient
from jobcache.contract import BadInput, JobcacheError
from jobcache.contract.enrollment import Credential, SignedManifest
from jobcache.contract.validation import first_problem
from jobcache.device.enrolled.enforcer import Usage
from jobcache.device.enrolled.folder import Folder, Identity, Status
from jobcache.device.enrolled.limits import Limits
from jobcache.device.enrolled.link import HttpLink, queued
from jobcache.device.evidence import EvidenceLink


class DeviceHome:
    """The folder is JOBCACHE_DEVICE_HOME, or else in the user's data folder."""

    def __init__(self, folder: Path | str | None = None) -> None:
        folder = folder or os.environ.get("JOBCACHE_DEVICE_HOME")
        usual = platformdirs.user_data_path("jobcache", False) / "device"
        self.folder = Path(folder).expanduser() if folder else usual
        self._files = Folder(self.folder)
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    @property
    def enrolled(self) -> bool:
        return self._files.identity_file.exists()

    def enroll(self, manifest: SignedManifest | Path | str, key: str | None = None) -> Identity:
        """Exchange a manifest's token for this device's secret. `key` pins the signer."""
        if not isinstance(manifest, SignedManifest):
            manifest = files.load(Path(manifest), SignedManifest)
        terms = manifest.verified(key)
        with closing(BrokerClient(terms.broker_url)) as client, closing(self._files.lock()):
            identity = Identity(
                broker_url=terms.broker_url,
                public_key=manifest.public_key,
                update_channel=terms.update_channel,
                contribution_policy=terms.contribution_policy,
                credential=client.ask(Credential, "POST", "/v1/enrollments", manifest),
            )
            files.save(self._files.identity_file, identity)
            # Of an earlier identity, only what it used today still counts.
            files.save(self._files.status_file, Status(usage=self._files.last_status().usage))
            for path in queued(self._files.queue):
                path.unlink()
        return identity

    @property
    def limits(self) -> Limits:
        return self._files.limits()

    def set_limits(self, **changes: Any) -> Limits:
        """Save these limits. A running device takes them up at once."""
        try:
            limits = Limits.model_validate(self.limits.model_dump() | changes)
        except ValidationError as error:
            raise BadInput(first_problem(error)) from None
        files.save(self._files.limits_file, limits)
        return limits

    def pause(self) -> None:
        """Stop all work within a second, until `resume`. It costs no trust."""
        files.write_whole(self._files.pause_file, b"")

    def resume(self) -> None:
        """End a pause."""
        self._files.pause_file.unlink(missing_ok=True)

    def status(self) -> Status:
        """What the device is doing, whichever process runs it."""
        if not self.enrolled:
            return Status(state="not enrolled")
        identity, status = self._files.identity(), self._files.last_status()
        status.device_id, status.broker_url = identity.credential.id, identity.broker_url
        status.queued = len(queued(self._files.queue))
        if status.usage.day != Usage().day:
            status.usage = Usage()
        if self._files.pause_file.exists():
            status.state, status.reason, status.hosts = "paused", None, []
        elif status.state != "stopped" and not self._files.is_locked():
            status.state, status.reason, status.hosts = "stopped", None, []
        return status

    def run(self, until_idle: bool = False) -> None:
        """Work at low priority until `stop` or Ctrl-C. Raises Refused if the device is revoked."""
        from jobcache.device.enrolled.session import DeviceSession  # only now: `status` needs no adapter

        try:
            identity = self._files.identity()
            client = BrokerClient(identity.broker_url, identity.credential.secret)
            with closing(client), closing(self._files.lock()), closing(EvidenceLink(client)) as evidence:
                _lower_priority()
                link = HttpLink(client, identity.credential.id, self._files.queue)
                DeviceSession(self._files, link, evidence, self._stop).run(until_idle)
        finally:
            self._stop.clear()

    def start(self) -> None:
        """Run on a background thread, which ends with the process. `status` tells if it fails."""

        def run() -> None:
            with suppress(JobcacheError):
                self.run()

        self._files.identity()
        if not (self._thread and self._thread.is_alive()):
            self._stop.clear()
            self._thread = threading.Thread(target=run, name="jobcache device", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Hand in what is done, and end all work."""
        self._stop.set()
        if self._thread:
            self._thread.join()
            self._stop.clear()


def _lower_priority() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(max(10 - os.nice(0), 0))
