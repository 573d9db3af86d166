"""The local controls: pause, quotas, lists and sensors. They decide whether the device works at all."""

import threading
import time
from datetime import date, datetime

from pydantic import BaseModel, Field

from jobcache.contract import LeaseRequest, ResourcePolicy, TaskFailure
from jobcache.contract.leases import host_permitted
from jobcache.device.enrolled.limits import Limits
from jobcache.device.enrolled.sensors import Conditions, read_sensors

SENSE_SECONDS = 30.0
_CPU_BURST_SECONDS = 2.0
_DENIED_SECONDS = 3600.0  # time for the task to reach another device


def _today() -> date:
    return datetime.now().astimezone().date()


class Usage(BaseModel):
    """What the device has used on one local day."""

    day: date = Field(default_factory=_today)
    requests: int = 0
    bytes: int = 0
    tasks: int = 0


class LimitEnforcer:
    """Holds a device's work to its owner's limits, and counts what it uses."""

    def __init__(self, limits: Limits, usage: Usage | None = None) -> None:
        self.limits = limits
        self.paused = False
        self._usage = usage or Usage()
        self._conditions, self._sensed_at, self._network_sensed = Conditions(), 0.0, False
        self._lock = threading.Lock()
        self._cpu_owed = 0.0
        self._cpu_seen = time.process_time(), time.monotonic()

    @property
    def usage(self) -> Usage:
        if self._usage.day != _today():
            self._usage = Usage()
        return self._usage

    @property
    def conditions(self) -> Conditions:
        network = not self.limits.on_metered
        # Use the wall clock, so that a laptop that wakes up unplugged notices at once.
        if abs(time.time() - self._sensed_at) > SENSE_SECONDS or network != self._network_sensed:
            self._conditions = read_sensors(network)
            self._sensed_at, self._network_sensed = time.time(), network
        return self._conditions

    def missing_sensors(self) -> list[str]:
        """The sensors that a limit needs and this machine lacks. Such a limit stops nothing."""
        on_battery, celsius, metered = self.conditions
        missing = {
            "battery": on_battery is None and not self.limits.on_battery,
            "temperature": celsius is None,
            "metered network": metered is None and not self.limits.on_metered,
        }
        return [name for name, is_missing in missing.items() if is_missing]

    def obstacle(self) -> str | None:
        """Why the device must not work now."""
        policy = self.policy()
        obstacles = {
            "paused": self.paused,
            "on battery": policy.on_battery,
            "too hot": policy.hot,
            "on a metered network": policy.metered,
        }
        return next((name for name, applies in obstacles.items() if applies), None) or self._quota_spent()

    def policy(self) -> ResourcePolicy:
        """The state to report. A condition that the owner has chosen to allow is no limit, and so is None."""
        on_battery, celsius, metered = self.conditions
        return ResourcePolicy(
            on_battery=None if self.limits.on_battery else on_battery,
            hot=None if celsius is None else celsius >= self.limits.max_celsius,
            metered=None if self.limits.on_metered else metered,
            max_bytes=self.limits.megabytes_per_day * 10**6,
        )

    def narrow(self, request: LeaseRequest) -> LeaseRequest | None:
        """The request within the limits, or None while the device rests."""
        limits = self.limits
        classes = tuple(name for name in request.allowed_task_classes if name in limits.task_classes)
        if not classes or self._rest_seconds():
            return None
        return request.model_copy(
            update={
                "allowed_task_classes": classes,
                "allow": limits.allow,
                "deny": limits.deny,
                "max_concurrency": limits.concurrency,
                "max_tasks": limits.batch,
            }
        )

    def permit(self, host: str) -> None:
        """Count a request, or decline it. Every hop of a redirect passes here."""
        if not host_permitted(host.removesuffix("."), self.limits.allow, self.limits.deny):
            raise TaskFailure("declined", f"This device's lists exclude {host}.", _DENIED_SECONDS)
        with self._lock:
            if spent := self._quota_spent():
                raise TaskFailure("declined", f"This device's {spent}.")
            self.usage.requests += 1

    def spend(self, size: int) -> None:
        with self._lock:
            self.usage.bytes += size
        if self.usage.bytes > self.limits.megabytes_per_day * 10**6:
            raise TaskFailure("declined", "This device's daily data quota is used up.")

    def rest(self, cancelled: threading.Event) -> None:
        """Wait until the process is back within its share of a core."""
        if seconds := self._rest_seconds():
            cancelled.wait(seconds)

    def _quota_spent(self) -> str | None:
        if self.usage.requests >= self.limits.requests_per_day:
            return "daily request quota is used up"
        if self.usage.bytes >= self.limits.megabytes_per_day * 10**6:
            return "daily data quota is used up"
        return None

    def _rest_seconds(self) -> float:
        share = self.limits.cpu_percent / 100
        with self._lock:
            cpu, wall = time.process_time(), time.monotonic()
            self._cpu_owed += cpu - self._cpu_seen[0] - (wall - self._cpu_seen[1]) * share
            self._cpu_owed, self._cpu_seen = max(self._cpu_owed, 0.0), (cpu, wall)
            return max(self._cpu_owed - _CPU_BURST_SECONDS, 0.0) / share
