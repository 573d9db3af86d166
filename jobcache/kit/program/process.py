"""A program that answers each line with a line, and can't make its caller wait or swell."""

import os
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, cast

import psutil

from jobcache.contract import TaskFailure

MAX_LINE_BYTES = 32 * 2**20
_INHERITED = ("PATH", "SYSTEMROOT")  # A program gets only these, and so no database address, token or proxy.


class Process:
    """A running program, with which lines are exchanged within limits of time and size."""

    def __init__(self, command: Sequence[str]) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=environment | {"TZ": "UTC", "LANG": "C.UTF-8"},
            )
        except OSError as error:
            raise TaskFailure(
                "adapter_error", f"The program {command[0]} can't be started: {error}"
            ) from None
        self._asked = SimpleQueue[bytes | None]()
        self._answered = SimpleQueue[bytes]()
        self._log = deque[int](maxlen=1500)
        # Pipes can block for ever, on either end. So threads use them, and the caller waits on a queue.
        self._logging = threading.Thread(target=_drain, args=(self._child.stderr, self._log), daemon=True)
        self._logging.start()
        threading.Thread(target=_relay, args=(self._child, self._asked, self._answered), daemon=True).start()
        self.stop = weakref.finalize(self, _stop, self._child, self._asked)

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def exchange(self, line: bytes, seconds: float) -> bytes:
        """Write one line, and wait for the program's next."""
        self._asked.put(line + b"\n")
        try:
            answer = self._answered.get(timeout=max(seconds, 0))
        except Empty:
            raise TaskFailure("timeout", "The adapter's program did not answer in time.") from None
        if len(answer) > MAX_LINE_BYTES:
            raise TaskFailure(
                "too_large", f"The adapter's program wrote over {MAX_LINE_BYTES >> 20} MiB at once."
            )
        if not answer:
            self._logging.join(timeout=1)
            log = bytes(self._log.copy()).decode(errors="replace").strip()
            raise TaskFailure(
                "adapter_error", f"The adapter's program ended without an answer. {log}".strip()
            )
        return answer


def _relay(
    child: subprocess.Popen[bytes], asked: SimpleQueue[bytes | None], answered: SimpleQueue[bytes]
) -> None:
    stdin, stdout = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
    with suppress(OSError), stdin, stdout:
        while line := asked.get():
            stdin.write(line)
            stdin.flush()
            answered.put(stdout.readline(MAX_LINE_BYTES + 1))
    answered.put(b"")


def _drain(stderr: IO[bytes], log: deque[int]) -> None:
    with stderr:
        while piece := os.read(stderr.fileno(), 2**16):
            log.extend(piece[-(log.maxlen or 0) :])


def _stop(child: subprocess.Popen[bytes], asked: SimpleQueue[bytes | None]) -> None:
    if child.poll() is None:
        with suppress(psutil.Error):
            for descendant in psutil.Process(child.pid).children(recursive=True):
                descendant.kill()
        child.kill()
        child.wait()
    asked.put(None)
