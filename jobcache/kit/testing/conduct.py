"""What an adapter's code names, and what it does beside parsing. This finds mistakes; it is no sandbox."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from inspect import isfunction, ismodule
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from jobcache.contract import Adapter

_ACTS = {
    "socket.connect": "opens a connection of its own; fetch through `env`",
    "socket.getaddrinfo": "opens a connection of its own; fetch through `env`",
    "socket.sendto": "opens a connection of its own; fetch through `env`",
    "sqlite3.connect": "opens a database",
    "os.system": "starts a program",
    "subprocess.Popen": "starts a program",
}
_acts: ContextVar[tuple[set[str], bool] | None] = ContextVar("acts", default=None)


class OutOfBounds(Exception):
    """Stops an act that the contract forbids, before it has any effect."""


@contextmanager
def watching(acts: set[str], *, may_start_programs: bool) -> Iterator[None]:
    """Stop each forbidden act within this block, and add it to `acts`."""
    _install()
    with _acts.set((acts, may_start_programs)):
        yield


@cache
def _install() -> None:
    tempfile.gettempdir()  # its first call writes a file
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not (watched := _acts.get()):
        return
    acts, may_start_programs = watched
    act = None if may_start_programs and event == "subprocess.Popen" else _ACTS.get(event)
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and _lasts(arguments[0]):
        act = f"writes the file {arguments[0]}"
    if act:
        acts.add(act)
        raise OutOfBounds(act)


def _lasts(file: Any) -> bool:
    """Pipes, Python's own cache and the temporary files of libraries are no concern."""
    if isinstance(file, int):
        return False
    path = Path(os.fsdecode(file))
    return ".pyc" not in path.name and Path(tempfile.gettempdir()) not in (path, path.parent)


def names_in(adapter: Adapter) -> set[str]:
    """Each name in the author's methods and their helpers, and as `module.` where each global is from."""
    names: set[str] = set()
    waiting = [
        getattr(member, "__func__", None) or getattr(member, "fget", member)
        for base in type(adapter).__mro__
        if not base.__module__.startswith("jobcache.kit")
        for member in vars(base).values()
    ]
    seen: set[FunctionType] = set()
    for function in waiting:  # helpers are added as we go
        if not isfunction(function) or function in seen:
            continue
        seen.add(function)
        for name in _names(function.__code__):
            used = function.__globals__.get(name)
            module = used.__name__ if ismodule(used) else getattr(used, "__module__", None)
            names |= {name, f"{module}."}
            if module == function.__module__:
                waiting.append(used)
    return names


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
