"""Reading and writing the Y.Doc's maps and texts."""

import json
from bisect import bisect_left
from typing import Any

from pycrdt import Map, Text

from jobcache.workspace.inputs import Input, Prose


class Revision(Input):
    """A text as someone changed it, with what they started from, so that a peer's typing is kept."""

    base: Prose
    text: Prose


def plain(node: object) -> dict[str, Any]:
    """A map as plain data. Anything else in its place counts as empty."""
    try:
        return json.loads(str(node), parse_float=_number) if isinstance(node, Map) else _as_dict(node)
    except ValueError, RecursionError:
        return {}


def _as_dict(node: object) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def _number(text: str) -> float:
    """Yjs has one kind of number, so 3 would come back as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def child(parent: Map[Any], key: str) -> Map[Any]:
    """The map under a key, made if need be."""
    if not isinstance(held := parent.get(key), Map):
        parent[key] = held = Map(_as_dict(held))
    return held


def put(parent: Map[Any], key: str, value: Any) -> None:
    """Set a key, or remove it for None. Writing what is there already would only grow the history."""
    if value is None:
        parent.pop(key, None)
    elif parent.get(key) != value:
        parent[key] = value


def put_text(parent: Map[Any], key: str, value: str | Revision) -> None:
    if not isinstance(held := parent.get(key), Text):
        parent[key] = held = Text(held if isinstance(held, str) else "")
    rewrite(held, value)


def rewrite(text: Text, value: str | Revision) -> None:
    """Replace only the part that differs, so that concurrent edits to other parts merge."""
    old = str(text)
    new = value if isinstance(value, str) else merged(value.base, old, value.text)
    if new != old:
        start, stop, inserted = _difference(old, new)
        text[len(old[:start].encode()) : len(old[:stop].encode())] = inserted  # pycrdt counts UTF-8 bytes


def merged(base: str, theirs: str, ours: str) -> str:
    """Both changes to a text. Where they overlap, what each one typed is kept.

    >>> merged("Call Ann", "Call Ann today", "Do call Ann")
    'Do call Ann today'
    """
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    (start, stop, first), (next_start, next_stop, second) = sorted(
        [_difference(base, theirs), _difference(base, ours)], key=lambda change: change[:2]
    )
    return base[:start] + first + base[stop:next_start] + second + base[max(stop, next_stop) :]


def _difference(old: str, new: str) -> tuple[int, int, str]:
    """The shortest stretch of `old` to replace, and what replaces it."""
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    return start, len(old) - end, new[start : len(new) - end]


def _shared_length(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda i: one[: i + 1] != other[: i + 1])
