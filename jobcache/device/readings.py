"""The response caches of the readings under way. Each ends with its reading, or when memory is needed."""

import threading
import time
from dataclasses import dataclass, field

from jobcache.contract import Lease, ObjectRef
from jobcache.device.env import ReadingEnv
from jobcache.device.net.fetch import Fetcher

# This counts bytes as fetched. Once parsed, they take two or three times as much.
MAX_HELD_BYTES = 96 * 2**20
IDLE_SECONDS = 300.0


@dataclass
class Reading:
    """What the leases of one reading share."""

    env: ReadingEnv
    lock: threading.Lock = field(default_factory=threading.Lock)  # its leases take turns
    uploaded: dict[str, ObjectRef | None] = field(default_factory=dict)  # by the hash of each response
    used_at: float = 0.0
    unread: int | None = None  # how many of the discovered ads are still to come


class Readings:
    """A device's readings, by their id and source."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._held: dict[tuple[str, str | None], Reading] = {}

    def of(self, lease: Lease) -> Reading:
        key = lease.reading, lease.source
        reading = self._held.pop(key, None) or Reading(ReadingEnv(self._fetcher, lease.source))
        reading.used_at = time.monotonic()
        self._held[key] = reading
        return reading

    def tidy(self, in_use: list[Reading]) -> None:
        """Drop the readings that have ended, and then the least recent. A dropped list is fetched again."""
        held_bytes = 0
        now = time.monotonic()
        for key, reading in reversed(list(self._held.items())):
            if any(reading is other for other in in_use):
                reading.used_at = now
                continue
            ended = reading.unread == 0 or now - reading.used_at > IDLE_SECONDS
            if ended or (held_bytes and held_bytes + reading.env.weight > MAX_HELD_BYTES):
                del self._held[key]
            else:
                held_bytes += reading.env.weight
