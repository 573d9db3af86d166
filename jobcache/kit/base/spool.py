"""The records of a long list wait in a temporary file, since a feed can hold a gigabyte of ads."""

import tempfile
import threading
import weakref
from compression import zstd
from os import SEEK_END
from typing import Any

import msgspec

from jobcache.kit.base.nodes import Node


class Spool:
    """A nameless file of compressed values. It goes with the last Node that reads from it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - the finalizer closes it
        self._lock = threading.Lock()
        self._last: tuple[int, Any] = (-1, None)  # a Node's value is asked for many times in a row
        weakref.finalize(self, self._file.close)

    def node(self, value: Any, path: str) -> Node:
        """A Node that holds only the place of its value."""
        packed = zstd.compress(msgspec.msgpack.encode(value), 1)
        with self._lock:
            start = self._file.seek(0, SEEK_END)
            self._file.write(packed)
            self._last = start, value
        return _SpooledNode(self, start, len(packed), path)

    def read(self, start: int, size: int) -> Any:
        """The value that was written at this place."""
        with self._lock:
            if self._last[0] != start:
                self._file.seek(start)
                self._last = start, msgspec.msgpack.decode(zstd.decompress(self._file.read(size)))
            return self._last[1]


class _SpooledNode(Node):
    __slots__ = ("_size", "_spool", "_start")

    def __init__(self, spool: Spool, start: int, size: int, path: str) -> None:
        self._spool, self._start, self._size, self.path = spool, start, size, path

    @property
    def value(self) -> Any:
        return self._spool.read(self._start, self._size)
