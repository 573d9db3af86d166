"""A device's folder. All of its state is here, so any process can steer it or look in."""

import sqlite3
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from jobcache.common import files
from jobcache.contract import BadInput, Model
from jobcache.contract.enrollment import Credential
from jobcache.device.enrolled.enforcer import Usage
from jobcache.device.enrolled.limits import Limits

type State = Literal["not enrolled", "stopped", "paused", "waiting", "idle", "working"]


class Identity(Model):
    """The broker that a device is enrolled with, and its credential there."""

    format: Literal[1] = 1
    broker_url: str
    public_key: str
    update_channel: str
    contribution_policy: str
    credential: Credential


class Status(BaseModel):
    """What a device is doing, as it last reported."""

    format: Literal[1] = 1
    state: State = "stopped"
    reason: str | None = None  # why it waits, or what stopped it
    device_id: str | None = None
    broker_url: str | None = None
    hosts: list[str] = []  # being read now
    usage: Usage = Field(default_factory=Usage)
    queued: int = 0  # submissions that the broker has yet to take
    missing_sensors: list[str] = []
    notices: list[str] = []
    recent: list[str] = []  # the latest submissions, newest first


class Folder:
    """The files of one device."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.identity_file = path / "identity.json"
        self.limits_file = path / "limits.json"
        self.status_file = path / "status.json"
        self.pause_file = path / "paused"
        self.queue = path / "queue"

    def identity(self) -> Identity:
        if not self.identity_file.exists():
            raise BadInput(f"No device is enrolled in {self.path}. Run: jobcache device enroll MANIFEST")
        return files.load(self.identity_file, Identity)

    def limits(self) -> Limits:
        return files.load(self.limits_file, Limits) if self.limits_file.exists() else Limits()

    def last_status(self) -> Status:
        try:
            return files.load(self.status_file, Status)
        except OSError, BadInput:
            return Status()

    def lock(self, wait: float = 2.0) -> sqlite3.Connection:
        """SQLite's file lock works on every platform, and ends with its process."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = sqlite3.connect(self.path / "running.lock", timeout=wait)
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            lock.close()
            raise BadInput(f"The device in {self.path} is running already. Stop it first.") from None
        return lock

    def is_locked(self) -> bool:
        """Whether a process is running this device."""
        try:
            self.lock(wait=0.02).close()
        except BadInput:
            return True
        return False
