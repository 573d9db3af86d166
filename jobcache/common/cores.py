"""Using every core for work that is plain computation.

A call goes to a helper process if one has room, and otherwise runs at once in the caller. Helpers start only
when the work proves to be long, so small jobs never pay for them, and results are the same either way.

They are not `multiprocessing`'s, which would run a user's script again unless it guards its main part, and
would outlive a parent that was killed. A helper here ends as soon as its input closes.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, Self

from jobcache.common.startup import collect_garbage_rarely
from jobcache.contract import BadInput

CORES = "JOBCACHE_CORES"
MAX_CORES = 8  # by default; each helper takes a few hundred MB, and the caller can't feed more
START_AFTER_SECONDS = 1.0  # of work that no helper had room for
_BACKLOG = 10  # calls that wait for one helper, so that it never idles while the caller is busy
_PIPE_BYTES = 2**20  # a whole message, as its reader must wait for the interpreter after each piece


def usable_cores() -> int:
    """How many cores to use: JOBCACHE_CORES, or all that this process may, up to eight."""
    if not (given := os.environ.get(CORES, "").strip()):
        return min(os.process_cpu_count() or 1, MAX_CORES)
    if not given.isdecimal() or not int(given):
        raise BadInput(f"{CORES} must be a whole number above zero, not {given!r}.")
    return int(given)


class Cores:
    """A context manager that threads may share. Functions must be importable, and their values picklable."""

    def __init__(self, count: int | None = None) -> None:
        self._most_helpers = (count or usable_cores()) - 1
        self._helpers: list[_Helper] = []
        self._unhelped_seconds = 0.0
        self._lock, self._own_core = threading.Lock(), threading.RLock()

    @property
    def is_helped(self) -> bool:
        """Whether the work has proved long enough to start a helper."""
        return bool(self._helpers)

    def submit[T](self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Have a helper make this call, or else make it now."""
        future: Future[T] = Future()
        if self._hand_over(future, function, arguments):
            return future
        # Threads that compute at once only pass the interpreter to and fro, so they take turns.
        with self._own_core:
            if not self._hand_over(future, function, arguments):
                started = time.thread_time()
                _settle(future, function, arguments)
                self._note_unhelped(time.thread_time() - started, function, arguments)
        return future

    def map[A, T](self, function: Callable[[A], T], items: Iterable[A]) -> Iterator[T]:
        """The function's result for each item, in order. Each should be 10 to 500 ms of work."""
        waiting: deque[Future[T]] = deque()
        for item in items:
            waiting.append(self.submit(function, item))
            while waiting and (waiting[0].done() or len(waiting) > 2 * _BACKLOG * (self._most_helpers + 1)):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def close(self) -> None:
        with self._lock:
            self._most_helpers, helpers, self._helpers = 0, self._helpers, []
        for helper in helpers:
            helper.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hand_over(
        self, future: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> bool:
        if helper := next((each for each in self._helpers if each.has_room), None):
            with suppress(pickle.PicklingError, TypeError, AttributeError):
                helper.send(future, function, arguments)
                return True
        return False

    def _note_unhelped(
        self, seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> None:
        with self._lock:
            self._unhelped_seconds += seconds
            if self._unhelped_seconds >= START_AFTER_SECONDS and len(self._helpers) < self._most_helpers:
                self._unhelped_seconds /= 2
                with suppress(OSError, pickle.PicklingError, TypeError, AttributeError):
                    self._helpers.append(_Helper(pickle.dumps((function, arguments))))


def _settle(future: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)


class _Helper:
    """One process. A call that fails there is made again here, so errors keep their type and traceback."""

    def __init__(self, warm_up: bytes) -> None:
        paths = os.pathsep.join(path or "." for path in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pipesize=_PIPE_BYTES,
            env=os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        )
        self._to_send: SimpleQueue[bytes] = SimpleQueue()
        self._waiting: deque[tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]] = deque()
        self._ready = False  # it gets no work until a first call has made it load what it needs
        self._closed = False
        self._lock = threading.Lock()
        self._to_send.put(warm_up)
        for work in (self._write, self._read):
            threading.Thread(target=work, name="jobcache helper", daemon=True).start()

    @property
    def has_room(self) -> bool:
        return self._ready and len(self._waiting) < _BACKLOG

    def send(self, future: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        call = pickle.dumps((function, arguments))
        with self._lock:
            if self._ready:
                self._waiting.append((future, function, arguments))
                self._to_send.put(call)
                return
        _settle(future, function, arguments)

    def close(self) -> None:
        self._closed = True
        self._to_send.put(b"")
        self._process.kill()
        self._process.wait()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while call := self._to_send.get():
                _write_message(pipe, call)

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            self._ready = bool(_read_message(pipe))
            while self._ready and (answer := _read_message(pipe)):
                self._waiting.popleft()[0].set_result(pickle.loads(answer))
        # The process has ended, on an error or by `close`.
        with self._lock:
            self._ready = False
        for future, function, arguments in self._waiting:
            if self._closed:
                future.cancel()
            else:
                _settle(future, function, arguments)


def _write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def _read_message(pipe: IO[bytes]) -> bytes:
    """The next message, or b"" if the other side has gone."""
    size = int.from_bytes(pipe.read(8))
    message = pipe.read(size)
    return message if len(message) == size else b""


def _serve() -> None:
    """A helper's life. Its own threads move the bytes, as a pipe holds too little for it to work ahead."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    collect_garbage_rarely()
    answers_pipe, sys.stdout = sys.stdout.buffer, sys.stderr
    calls: SimpleQueue[bytes] = SimpleQueue()
    answers: SimpleQueue[bytes] = SimpleQueue()

    def take_calls() -> None:
        while call := _read_message(sys.stdin.buffer):
            calls.put(call)
        os._exit(0)

    def give_answers() -> None:
        while True:
            _write_message(answers_pipe, answers.get())

    for work in (take_calls, give_answers):
        threading.Thread(target=work, daemon=True).start()
    try:
        while True:
            function, arguments = pickle.loads(calls.get())
            answers.put(pickle.dumps(function(*arguments)))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
