"""The broker over HTTP, behind a queue on disk.

A Submission is written down before it is sent, and deleted once the broker has answered. Submits are
idempotent, so sending one again after a crash is safe. No new work is leased while any is waiting,
which bounds the queue.
"""

import logging
import random
import time
from pathlib import Path

from pydantic import RootModel

from jobcache.common.client import PASSING, BrokerClient
from jobcache.common.files import UNFINISHED, write_whole
from jobcache.contract import LeaseRequest, Offer, Receipt, Refused, Submission

logger = logging.getLogger(__name__)

FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 1.0, 60.0
# An older submission is dropped, so one that the broker fails on can't hold up the rest.
MAX_QUEUED_SECONDS = 86_400
_PATTERN = "*.v1.json"


def queued(folder: Path) -> list[Path]:
    """The files of the submissions that wait to be sent, the oldest first."""
    return sorted(folder.glob(_PATTERN))


class HttpLink:
    """A device's `BrokerLink` to a broker elsewhere. It outlasts that broker's outages."""

    def __init__(self, client: BrokerClient, device_id: str, queue: Path) -> None:
        self.device_id = device_id
        self.trouble: Refused | None = None  # why the broker is out of reach
        self._client, self._queue = client, queue
        self._backoff = self._retry_at = 0.0
        for path in queue.glob(f"*{UNFINISHED}"):
            path.unlink()

    def lease(self, request: LeaseRequest) -> Offer:
        """Send what is queued, and then ask for work. While the broker is down, say when to try again."""
        try:
            self._flush()
            offer = self._client.ask(Offer, "POST", "/v1/leases", request)
        except Refused as refusal:
            if refusal.reason not in PASSING:
                raise
            return Offer(retry_after_seconds=self._back_off(refusal))
        self.trouble, self._backoff = None, 0.0
        return offer

    def submit(self, submission: Submission) -> list[Receipt]:
        """The receipts, or none if the Submission has to wait in the queue."""
        path = self._queue / _PATTERN.replace("*", f"{time.time_ns():020}-{random.getrandbits(32):08x}")
        write_whole(path, submission.model_dump_json(exclude_none=True).encode())
        if time.monotonic() < self._retry_at:
            return []
        try:
            return self._send(path)
        except Refused as refusal:
            if refusal.reason not in PASSING:
                raise
            self._back_off(refusal)
            return []

    def _flush(self) -> None:
        for path in queued(self._queue):
            if time.time() - path.stat().st_mtime > MAX_QUEUED_SECONDS:
                path.unlink()
                continue
            try:
                self._send(path)
            except Refused as refusal:
                if refusal.reason in PASSING:
                    raise
                logger.warning("The broker refused a queued submission: %s", refusal)

    def _send(self, path: Path) -> list[Receipt]:
        try:
            receipts = self._client.ask(
                RootModel[list[Receipt]], "POST", "/v1/submissions", path.read_bytes()
            )
        except Refused as refusal:
            if refusal.reason not in PASSING:
                path.unlink()
            raise
        path.unlink()
        return receipts.root

    def _back_off(self, refusal: Refused) -> float:
        """Wait longer each time, with jitter, so that a fleet doesn't return to a broker all at once."""
        self.trouble = refusal
        self._backoff = min(max(self._backoff * 2, FIRST_BACKOFF_SECONDS), MAX_BACKOFF_SECONDS)
        wait = self._backoff * random.uniform(0.5, 1)
        self._retry_at = time.monotonic() + wait
        return wait
