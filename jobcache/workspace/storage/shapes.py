"""Reading and writing the Y.Doc's maps and texts."""

import json
from typing import Any

from pycrdt import Map, Text

from jobcache.contract import BadInput
from jobcache.workspace.storage.inputs import MAX_TEXT_LENGTH, Input, Prose
from jobcache.workspace.storage.merging import difference, merged

# The keys of a job that hold a Text.
JOB_TEXTS = ("eval_reasoning", "application_notes", "tailored_cv", "tailored_cl")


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
    elif (held := parent.get(key)) != value or isinstance(held, bool) != isinstance(value, bool):  # 1 == True
        parent[key] = value


def put_text(parent: Map[Any], key: str, value: str | Revision) -> None:
    """Write a Text under a key, making it if need be."""
    if not isinstance(held := parent.get(key), Text):
        parent[key] = held = Text(held if isinstance(held, str) else "")
    rewrite(held, value)


def rewrite(text: Text, value: str | Revision) -> None:
    """Replace only the part that differs, so that concurrent edits to other parts merge."""
    old = str(text)
    new = value if isinstance(value, str) else merged(value.base, old, value.text)
    if isinstance(value, Revision) and len(new) > MAX_TEXT_LENGTH:
        raise BadInput(f"With a peer's changes, this text would pass {MAX_TEXT_LENGTH:,} characters.")
    if new != old:
        start, stop, inserted = difference(old, new)
        text[len(old[:start].encode()) : len(old[:stop].encode())] = inserted  # pycrdt counts UTF-8 bytes
