"""Waits between requests to one host, and what to do when the host asks us to slow down."""

import math
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from jobcache.contract import TaskFailure

MAX_WAIT = 60.0  # This is the longest wait for a turn at a host. The broker schedules longer ones.
MAX_PAUSE = 86_400.0
DEFAULT_PAUSE = 60.0  # how long a host is left alone once we give up on it, if it names no time
MAX_REFUSALS = 5  # 429s in a row, after which a request is given up
_MIN_SLOWED_INTERVAL, _MAX_SLOWED_INTERVAL = 0.25, 10.0
_RECOVERY = 0.8  # each answer shortens a slowed interval to this share
_FORGET_SECONDS = 600.0


@dataclass
class Terms:
    """What a request tells the network transport, in `request.extensions["jobcache"]`."""

    interval: float = 1.0  # the source's rate, as seconds between requests
    crawl_delay: float = 0.0
    seconds: float = 90.0  # for the whole exchange, once it is sent
    patience: float = 5.0  # the longest Retry-After to wait out, before asking again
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


def _cluster_of(host: str) -> str:
    """The name under which a host's pauses are kept. Workday throttles a cluster's tenants together."""
    return re.sub(r"^[\w-]+\.(?=wd\d+\.myworkdayjobs\.com\b)", "", host)


@dataclass
class _Host:
    """Times are on the monotonic clock."""

    next_turn: float = 0.0
    paused_until: float = 0.0
    slowed_interval: float = 0.0  # the least time between requests, since the host throttled us
    refusals: int = 0  # in a row


class Pace:
    """When each host may next be asked. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._hosts: dict[str, _Host] = {}
        self._tidied_at = time.monotonic()

    def send(
        self, host: str, interval: float, terms: Terms, request: Callable[[], httpx.Response]
    ) -> httpx.Response:
        """Make a request in its turn. If the host throttles it, wait as asked, slow down and ask again."""
        while True:
            self.wait_turn(host, interval, terms)
            response = request()
            status = response.status_code
            asked = retry_after(response.headers.get("retry-after")) if status >= 300 else None
            if not (status == 429 or (status == 503 and asked is not None)):
                self._note_answer(host, asked)
                return response
            response.close()
            pause = self._note_refusal(host, interval, asked, terms)
            if pause > terms.patience:
                message = f"{host} asked us to wait {pause:.0f} s (HTTP {status})."
                raise TaskFailure("rate_limited" if status == 429 else "server_error", message, pause)

    def wait_turn(self, host: str, interval: float, terms: Terms) -> None:
        with self._lock:
            now, state = time.monotonic(), self._state(host)
            paused = max(state.paused_until, self._state(_cluster_of(host)).paused_until) - now
            if paused > terms.patience or (paused > 0 and state.refusals >= MAX_REFUSALS):
                raise TaskFailure("rate_limited", f"{host} asked us to wait {paused:.0f} s more.", paused)
            wait = max(state.next_turn - now, paused, 0.0)
            if wait > min(max(MAX_WAIT, paused), max(terms.not_after - now, 0.0)):
                raise TaskFailure("declined", f"{host} allows the next request in {wait:.0f} s.", wait)
            state.next_turn = now + wait + min(max(interval, state.slowed_interval), MAX_PAUSE)
        if wait and terms.cancelled.wait(wait):
            raise TaskFailure("declined", "The device stopped.")

    def _note_answer(self, host: str, asked: float | None) -> None:
        with self._lock:
            state = self._state(host)
            state.refusals, state.slowed_interval = 0, state.slowed_interval * _RECOVERY
            if asked:
                state.paused_until = max(state.paused_until, time.monotonic() + asked)

    def _note_refusal(self, host: str, interval: float, asked: float | None, terms: Terms) -> float:
        """Halve the host's rate, and pause it. Returns for how long."""
        with self._lock:
            state = self._state(host)
            state.refusals += 1
            slower = max(2 * interval, 2 * state.slowed_interval, _MIN_SLOWED_INTERVAL)
            state.slowed_interval = min(slower, _MAX_SLOWED_INTERVAL)
            pause = 2.0 ** min(state.refusals, MAX_REFUSALS) if asked is None else max(asked, 0.1)
            if state.refusals >= MAX_REFUSALS or (asked is None and pause > terms.patience):
                pause = max(pause, DEFAULT_PAUSE)
            state.paused_until = self._state(_cluster_of(host)).paused_until = time.monotonic() + pause
            return pause

    def _state(self, host: str) -> _Host:
        if (long_ago := time.monotonic() - _FORGET_SECONDS) > self._tidied_at:
            self._tidied_at = time.monotonic()
            self._hosts = {
                name: state
                for name, state in self._hosts.items()
                if max(state.next_turn, state.paused_until) > long_ago
            }
        return self._hosts.setdefault(host, _Host())
