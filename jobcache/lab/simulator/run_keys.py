"""A run's name, by which a sweep resumes. It changes with anything that could change the result."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from jobcache import trust

_DATA = (int, float, str, bytes, tuple, list, dict, set, frozenset, np.ndarray, np.generic)
_LIBRARIES = ("jobcache", "builtins", "pydantic")


def run_key(*parts: object) -> str:
    """A hash of settings and of the code behind them, a notebook's own classes included."""
    return sha256(f"{_our_code()} {_described(parts, ())}".encode()).hexdigest()


@cache
def _our_code() -> str:
    files = (path for home in (trust.__file__, __file__) for path in sorted(Path(home).parent.rglob("*.py")))
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _described(thing: Any, within: tuple[int, ...]) -> object:
    if id(thing) in within:
        return "..."
    within += (id(thing),)
    match thing:
        case tuple() | list():
            return [_described(part, within) for part in thing]
        case set() | frozenset():
            return sorted(map(repr, thing))
        case dict():
            return {name: _described(part, within) for name, part in thing.items() if name != "provenance"}
        case np.ndarray():
            return thing.tolist()
        case CodeType():
            return thing.co_code, thing.co_names, _described(thing.co_consts, within)
        case type():
            bases = [base for base in thing.__mro__ if not base.__module__.startswith(_LIBRARIES)]
            bodies = [{k: v for k, v in vars(b).items() if k == "__init__" or k[:2] != "__"} for b in bases]
            return thing.__qualname__, _described(bodies, within)
        case FunctionType():
            return _described([thing.__code__, thing.__defaults__, *_reached(thing)], within)
        case staticmethod() | classmethod():
            return _described(thing.__func__, within)
        case property():
            return _described(thing.fget, within)
        case _ if hasattr(thing, "__dict__"):
            return _described([type(thing), vars(thing)], within)
    return thing


def _reached(function: FunctionType) -> list[object]:
    """A notebook's constants and helpers reach a method as globals, or through its closure."""
    used = [function.__globals__.get(name) for name in _names(function.__code__)]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    return [
        part
        for part in used
        if isinstance(part, _DATA) or getattr(part, "__module__", None) == function.__module__
    ]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
