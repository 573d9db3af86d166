"""robots.txt, by origin (RFC 9309)."""

import re
import threading
import time
from collections.abc import Callable

from protego import Protego

TOKEN = "jobcache"
MAX_ROBOTS_BYTES = 512 * 1024
_KEEP_SECONDS = 86_400
_KEEP_ORIGINS = 1000
_AGENT = re.compile(r"\s*user-agent\s*:\s*([a-z_-]+)", re.IGNORECASE)


class Robots:
    """The rules of the origins that were asked lately. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[str, tuple[float, Protego]] = {}

    def rules(self, origin: str, download: Callable[[str], bytes]) -> Protego:
        """An origin's rules. If `download` raises, nothing is known and so nothing may be fetched."""
        read_at, rules = self._known.get(origin, (0.0, None))
        if rules is None or time.time() - read_at > _KEEP_SECONDS:
            rules = _parse(download(f"{origin}/robots.txt").decode("utf-8-sig", errors="replace"))
            with self._lock:
                self._known[origin] = time.time(), rules
                if len(self._known) > _KEEP_ORIGINS:
                    del self._known[next(iter(self._known))]
        return rules


def _parse(text: str) -> Protego:
    """Protego takes a group for "job" as ours, and not one for "jobcache/1.0". The RFC compares tokens."""

    def by_token(line: str) -> str:
        if named := _AGENT.match(line):
            return f"User-agent: {TOKEN if named[1].lower() == TOKEN else 'other'}"
        return line

    return Protego.parse("\n".join(map(by_token, text.splitlines())))
