"""One run of an enrolled device: it takes its limits from its folder, and reports there."""

import logging
import threading
from collections import deque
from contextlib import suppress
from datetime import datetime

from jobcache.common import files
from jobcache.contract import BadInput, Lease, Receipt, Submission
from jobcache.device.enrolled.enforcer import LimitEnforcer
from jobcache.device.enrolled.folder import Folder, State, Status
from jobcache.device.enrolled.link import HttpLink
from jobcache.device.evidence import EvidenceLink
from jobcache.device.loop import Device

logger = logging.getLogger(__name__)


class DeviceSession(LimitEnforcer):
    """Runs an enrolled device under the limits in its folder, and writes its status there."""

    def __init__(self, folder: Folder, link: HttpLink, evidence: EvidenceLink, stop: threading.Event) -> None:
        self._reported = folder.last_status()
        super().__init__(folder.limits(), self._reported.usage.model_copy())
        self._folder, self._link, self._stop = folder, link, stop
        self._recent = deque(self._reported.recent, maxlen=10)
        self._waiting_for: str | None = None
        self._device = Device(link, controls=self, evidence=evidence)

    def run(self, until_idle: bool) -> None:
        """Work until stopped or, if `until_idle`, until nothing is due."""
        reason = None
        try:
            self._device.run(until_idle, progress=self._submitted)
            if until_idle and self._link.trouble:
                raise self._link.trouble
        except Exception as error:
            reason = str(error)
            raise
        finally:
            self._report("stopped", reason, [])

    def holds(self, leases: list[Lease]) -> bool:
        """Whether work must stop for now. The lease loop asks several times a second."""
        if self._stop.is_set():
            self._device.stop()
            return True
        self.paused = self._folder.pause_file.exists()
        try:
            self.limits = self._folder.limits()
            obstacle = self.obstacle()
        except (BadInput, OSError) as error:  # with its limits unknown, it does nothing
            obstacle = str(error)
        waiting = obstacle or (self._link.trouble.message if self._link.trouble else None)
        if waiting != self._waiting_for:
            logger.info(f"Waiting: {waiting}" if waiting else "Going on.")
            self._waiting_for = waiting
        hosts = sorted({lease.host for lease in leases if lease.host})
        self._report("waiting" if waiting else "working" if leases else "idle", waiting, hosts)
        # A quota stops the next request by itself, and what is fetched already may as well be read.
        return obstacle is not None and not (leases and obstacle == self._quota_spent())

    def _submitted(self, lease: Lease, submission: Submission, receipts: list[Receipt]) -> None:
        done = len(submission.observations) + len(submission.discoveries)
        self.usage.tasks += done
        line = f"{lease.task_class} {done} of {len(lease.tasks)}, {lease.source or lease.adapter_id}"
        if problems := _problems(submission, receipts):
            line += f" ({', '.join(sorted(problems))})"
        logger.info(line)
        self._recent.appendleft(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S} {line}")

    def _report(self, state: State, reason: str | None, hosts: list[str]) -> None:
        status = Status(
            state=state,
            reason=reason,
            hosts=hosts,
            usage=self.usage.model_copy(),
            missing_sensors=self.missing_sensors(),
            notices=self._device.notices,
            recent=list(self._recent),
        )
        if status != self._reported:
            with suppress(PermissionError):  # on Windows, a virus scanner may hold it for long
                files.save(self._folder.status_file, status)
                self._reported = status


def _problems(submission: Submission, receipts: list[Receipt]) -> set[str]:
    return {
        *(seen.errors[-1].code for seen in submission.observations if seen.answer == "failed"),
        *(found.error.code for found in submission.discoveries if found.error),
        *(f"refused: {receipt.reason}" for receipt in receipts if receipt.outcome == "refused"),
    }
