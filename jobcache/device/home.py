"""An enrolled device on this machine. Its state is in one folder, so any process can steer it."""

import os
import sqlite3
import sys
import threading
from collections import deque
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import platformdirs
import psutil
from pydantic import BaseModel, Field, ValidationError

from jobcache.contract import BadInput, JobcacheError, Lease, Model, Receipt, Submission
from jobcache.contract.client import BrokerClient, first_problem
from jobcache.contract.enrollment import Credential, SignedManifest
from jobcache.device import files
from jobcache.device.evidence import EvidenceLink
from jobcache.device.limits import Limits
from jobcache.device.link import HttpLink, queued
from jobcache.device.sensors import Conditions
from jobcache.device.steward import Steward, Usage

if TYPE_CHECKING:
    from jobcache.device.loop import Device, Progress

MAX_MANIFEST_BYTES = 65_536


class Identity(Model):
    format: Literal[1] = 1
    broker_url: str
    public_key: str
    update_channel: str
    contribution_policy: str
    credential: Credential


class Status(BaseModel):
    format: Literal[1] = 1
    state: Literal["not enrolled", "stopped", "paused", "waiting", "idle", "working"] = "stopped"
    reason: str | None = None  # why it waits, or what stopped it
    device_id: str | None = None
    broker_url: str | None = None
    hosts: list[str] = []  # being read now
    usage: Usage = Field(default_factory=Usage)
    queued: int = 0  # submissions that the broker has yet to take
    missing_sensors: list[str] = []
    notices: list[str] = []
    recent: list[str] = []  # the latest submissions, newest first


class DeviceHome:
    """The folder is JOBCACHE_DEVICE_HOME, or else in the user's data folder."""

    def __init__(self, folder: Path | str | None = None) -> None:
        folder = folder or os.environ.get("JOBCACHE_DEVICE_HOME")
        self.folder = Path(folder) if folder else platformdirs.user_data_path("jobcache", False) / "device"
        self._identity_file = self.folder / "identity.json"
        self._limits_file = self.folder / "limits.json"
        self._status_file = self.folder / "status.json"
        self._pause_file = self.folder / "paused"
        self._queue = self.folder / "queue"
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    @property
    def enrolled(self) -> bool:
        return self._identity_file.exists()

    def enroll(self, manifest: SignedManifest | Path | str, key: str | None = None) -> Identity:
        """Exchange a manifest's token for this device's secret. `key` pins the signer."""
        if not isinstance(manifest, SignedManifest):
            with Path(manifest).open("rb") as file:
                manifest = files.parse(
                    file.read(MAX_MANIFEST_BYTES), SignedManifest, f"The manifest {manifest}"
                )
        terms = manifest.verified(key)
        with closing(BrokerClient(terms.broker_url)) as client, closing(self._lock()):
            credential = Credential.model_validate(client.call("POST", "/v1/enrollments", manifest))
            for path in queued(self._queue):  # they answer another identity's leases
                path.unlink()
            identity = Identity(
                broker_url=terms.broker_url,
                public_key=manifest.public_key,
                update_channel=terms.update_channel,
                contribution_policy=terms.contribution_policy,
                credential=credential,
            )
            files.save(self._identity_file, identity)
        return identity

    @property
    def limits(self) -> Limits:
        return files.load(self._limits_file, Limits) if self._limits_file.exists() else Limits()

    def set_limits(self, **changes: Any) -> Limits:
        """Save these limits. A running device takes them up at once."""
        try:
            limits = Limits.model_validate(self.limits.model_dump() | changes)
        except ValidationError as error:
            raise BadInput(first_problem(error)) from None
        files.save(self._limits_file, limits)
        return limits

    def pause(self) -> None:
        files.write_whole(self._pause_file, b"")

    def resume(self) -> None:
        self._pause_file.unlink(missing_ok=True)

    def status(self) -> Status:
        if not self.enrolled:
            return Status(state="not enrolled")
        identity = files.load(self._identity_file, Identity)
        status = self._last_status()
        status.device_id, status.broker_url = identity.credential.id, identity.broker_url
        status.queued = len(queued(self._queue))
        if status.usage.day != Usage().day:
            status.usage = Usage()
        if self._pause_file.exists():
            status.state, status.reason, status.hosts = "paused", None, []
        elif status.state != "stopped" and not self._running():
            status.state, status.reason, status.hosts = "stopped", None, []
        return status

    def run(self, until_idle: bool = False, progress: Progress | None = None) -> None:
        """Work at low priority until `stop` or Ctrl-C. Raises Refused if the device is revoked."""
        self._stop.clear()
        self._run(until_idle, progress)

    def start(self) -> None:
        """Run on a background thread, which ends with the process. `status` tells if it fails."""

        def run() -> None:
            with suppress(JobcacheError):
                self._run(False, None)

        self._identity()
        if not (self._thread and self._thread.is_alive()):
            self._stop.clear()
            self._thread = threading.Thread(target=run, name="jobcache device", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Hand in what is done, and end all work."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, until_idle: bool, progress: Progress | None) -> None:
        identity = self._identity()
        client = BrokerClient(identity.broker_url, identity.credential.secret)
        with closing(client), closing(self._lock()), closing(EvidenceLink(client)) as evidence:
            _lower_priority()
            shift = _Shift(self, HttpLink(client, identity.credential.id, self._queue), evidence, progress)
            reason = None
            try:
                shift.device.run(until_idle, progress=shift.submitted)
            except Exception as error:
                reason = str(error)
                raise
            finally:
                shift.report("stopped", reason, [])

    def _identity(self) -> Identity:
        if not self.enrolled:
            raise BadInput(f"No device is enrolled in {self.folder}. Run: jobcache device enroll MANIFEST")
        return files.load(self._identity_file, Identity)

    def _last_status(self) -> Status:
        try:
            return files.load(self._status_file, Status)
        except OSError, BadInput:
            return Status()

    def _lock(self, wait: float = 1.0) -> sqlite3.Connection:
        """SQLite's file lock works on every platform, and ends with its process."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = sqlite3.connect(self.folder / "running.lock", timeout=wait)
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            lock.close()
            raise BadInput(f"The device in {self.folder} is running already. Stop it first.") from None
        return lock

    def _running(self) -> bool:
        try:
            self._lock(wait=0.02).close()
        except BadInput:
            return True
        return False


class _Shift(Steward):
    """One run: a steward that takes its orders from the folder, and reports there."""

    def __init__(
        self, home: DeviceHome, link: HttpLink, evidence: EvidenceLink, progress: Progress | None
    ) -> None:
        from jobcache.device.loop import Device  # only now: `status` needs no adapter

        self._reported = home._last_status()
        super().__init__(home.limits, self._reported.usage.model_copy())
        self._home, self._link, self._progress = home, link, progress
        self._recent = deque(self._reported.recent, maxlen=10)
        self.device: Device = Device(link, steward=self, evidence=evidence)

    def holds(self, leases: list[Lease]) -> bool:
        if self._home._stop.is_set():
            self.device.stop()
            return True
        self.paused = self._home._pause_file.exists()
        try:
            self.limits = self._home.limits
            obstacle = self.obstacle()
        except (BadInput, OSError) as error:  # with its limits unknown, it does nothing
            obstacle = str(error)
        waiting = obstacle or self._link.trouble
        hosts = sorted({lease.host for lease in leases if lease.host})
        self.report("waiting" if waiting else "working" if leases else "idle", waiting, hosts)
        # A quota stops the next request by itself, and what is fetched already may as well be read.
        return obstacle is not None and not (leases and obstacle == self._quota_spent())

    def submitted(self, lease: Lease, submission: Submission, receipts: list[Receipt]) -> None:
        self.usage.tasks += len(submission.observations) + len(submission.discoveries)
        self._recent.appendleft(describe(lease, submission, receipts))
        if self._progress:
            self._progress(lease, submission, receipts)

    def report(self, state: Any, reason: str | None, hosts: list[str]) -> None:
        status = Status(
            state=state,
            reason=reason,
            hosts=hosts,
            usage=self.usage.model_copy(),
            missing_sensors=[
                n for n, v in zip(Conditions._fields, self.conditions, strict=True) if v is None
            ],
            notices=self.device.notices,
            recent=list(self._recent),
        )
        if status != self._reported:
            with suppress(PermissionError):  # on Windows, while a reader has it open
                files.save(self._home._status_file, status)
                self._reported = status


def describe(lease: Lease, submission: Submission, receipts: list[Receipt]) -> str:
    """One line on a finished lease."""
    done = len(submission.observations) + len(submission.discoveries)
    line = f"{lease.task_class} {done} of {len(lease.tasks)}, {lease.source or lease.adapter_id}"
    if refusals := {receipt.reason for receipt in receipts if receipt.outcome == "refused"}:
        line += f" (refused: {', '.join(sorted(map(str, refusals)))})"
    return f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S} {line}"


def _lower_priority() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(max(10 - os.nice(0), 0))
