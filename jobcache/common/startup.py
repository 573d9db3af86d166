"""Spare a process the garbage collections and imports that it gains nothing from."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Libraries import these if they can. The first is jsonschema's grammar for IRIs, which takes a second to
# compile. The others let papermill write to S3 and HDFS, while a report is written to a local folder.
_OPTIONAL_MODULES = ("rfc3987_syntax", "papermill.s3", "pyarrow.fs")


def collect_garbage_rarely() -> None:
    """Imports make many objects that are never garbage, and Python would search them all again at exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def collecting_garbage_rarely() -> Iterator[None]:
    """For work on batches, whose many objects die together and hold no cycles."""
    before = gc.get_threshold()
    if not 0 < before[0] < _OBJECTS_BETWEEN_COLLECTIONS:  # the program's own choice, or another thread's
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def quick_start() -> Iterator[None]:
    """Let a command that runs notebooks load papermill without its slow, optional parts."""
    collect_garbage_rarely()
    hidden = [name for name in _OPTIONAL_MODULES if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
