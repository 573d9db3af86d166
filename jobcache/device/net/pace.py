"""Waits between requests to one host."""

import math
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from jobcache.contract import TaskFailure

MAX_WAIT = 60.0  # longer waits are the broker's
MAX_PAUSE = 86_400.0
DEFAULT_PAUSE = 60.0  # after a 429 that names no time
_SHORT_PAUSE = 5.0


@dataclass
class Terms:
    """What a request tells the network transport, in `request.extensions["jobcache"]`."""

    interval: float = 1.0  # the source's rate, as seconds between requests
    crawl_delay: float = 0.0
    seconds: float = 90.0  # for the whole exchange, once it is sent
    not_after: float = math.inf  # on the monotonic clock: when an answer is no longer wanted
    cancelled: threading.Event = field(default_factory=threading.Event)


def retry_after(header: str | None, now: datetime | None = None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or a date."""
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except ValueError, OverflowError:
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - (now or datetime.now(UTC))).total_seconds()
    return None if math.isnan(seconds) else min(max(seconds, 0.0), MAX_PAUSE)


class Pace:
    """When each host may next be asked, on the monotonic clock."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next: dict[str, float] = {}
        self._paused_until: dict[str, float] = {}

    def wait_turn(self, host: str, interval: float, terms: Terms) -> None:
        with self._lock:
            now = time.monotonic()
            paused = self._paused_until.get(host, now) - now
            if paused > _SHORT_PAUSE:
                raise TaskFailure("rate_limited", f"{host} asked us to wait {paused:.0f} s more.", paused)
            wait = max(self._next.get(host, now) - now, paused, 0.0)
            if wait > min(MAX_WAIT, max(terms.not_after - now, 0.0)):
                raise TaskFailure("declined", f"{host} allows the next request in {wait:.0f} s.", wait)
            self._next = _pending(self._next, now)
            self._next[host] = now + wait + min(interval, MAX_PAUSE)
        if wait and terms.cancelled.wait(wait):
            raise TaskFailure("declined", "The device stopped.")

    def pause(self, host: str, seconds: float) -> None:
        with self._lock:
            now = time.monotonic()
            self._paused_until = _pending(self._paused_until, now)
            self._paused_until[host] = max(self._paused_until.get(host, now), now + seconds)


def _pending(times: dict[str, float], now: float) -> dict[str, float]:
    return {host: moment for host, moment in times.items() if moment > now}
