"""Keeping both sides when two peers make the same job, or a quarry's first entry, at once.

Of two Maps that were put under one key, Yjs keeps one and deletes the other with all that it holds. So
before a peer's update is applied, we note what the document has and what the update brings. Afterwards,
both are written into the Map that won.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pycrdt import Decoder, Doc, Map, write_var_uint

from jobcache.workspace.storage.shapes import JOB_TEXTS, child, plain, put_text

# The roots that hold a Map for each job or language, and the keys within those that hold a Text.
_TEXT_KEYS = {"jobs": JOB_TEXTS, "cv_profile": ("text",), "cl_profile": ("text",)}


@contextmanager
def keeping_both(doc: Doc[Any], roots: Mapping[str, Map[Any]], update: bytes) -> Iterator[None]:
    """Wrap the applying of an update, inside one transaction of the doc."""
    brought = _made_by(update, doc.get_state())
    held = {name: plain(roots[name]) for name in _TEXT_KEYS}
    maps = {name: dict(roots[name].items()) for name in _TEXT_KEYS}
    yield
    for name, texts in _TEXT_KEYS.items():
        for key, old in maps[name].items():
            # Until the transaction ends, a deleted Map can still be read, and is empty.
            was_deleted = isinstance(old, Map) and not len(old)
            if (was_deleted or key in brought[name]) and isinstance(winner := roots[name].get(key), Map):
                theirs = plain(winner) if was_deleted else brought[name][key]
                _fill(winner, _combined(plain(held[name].get(key)), plain(theirs), texts), texts)


def _made_by(update: bytes, state: bytes) -> dict[str, dict[str, Any]]:
    """What an update adds to each root, read in a doc where all that we know already is blank."""
    scratch: Doc[Any] = Doc()
    roots = {name: scratch.get(name, type=Map) for name in _TEXT_KEYS}
    scratch.apply_update(_blanks(state))
    scratch.apply_update(update)
    return {name: plain(root) for name, root in roots.items()}


def _blanks(state: bytes) -> bytes:
    """An update that has one garbage-collected block for all that each client has written."""
    decoder = Decoder(state)
    numbers = [count := decoder.read_var_uint()]
    for _ in range(count):
        client, clock = decoder.read_var_uint(), decoder.read_var_uint()
        numbers += [1, client, 0, 0, clock]  # One block, from tick 0, of kind 0, and its length.
    return b"".join(map(write_var_uint, [*numbers, 0]))


def _combined(ours: dict[str, Any], theirs: dict[str, Any], texts: tuple[str, ...]) -> dict[str, Any]:
    """Both sets of values. Two texts are joined; of any other two values, the one that was here stays."""
    both = theirs | ours
    for key in ours.keys() & theirs.keys():
        mine, other = ours[key], theirs[key]
        if isinstance(mine, dict) and isinstance(other, dict):
            both[key] = _combined(mine, other, texts)
        elif key in texts and isinstance(mine, str) and isinstance(other, str) and other not in mine:
            both[key] = other if mine in other else f"{mine}\n\n{other}"
        elif key == "status" and mine == "saved":
            both[key] = other
    if "removed" not in theirs:  # Adding a job again brings it back.
        both.pop("removed", None)
    return both


def _fill(target: Map[Any], values: dict[str, Any], texts: tuple[str, ...]) -> None:
    held = plain(target)
    for key in held.keys() - values.keys():
        del target[key]
    for key, value in values.items():
        if isinstance(value, dict):
            _fill(child(target, key), value, texts)
        elif key in texts and isinstance(value, str):
            put_text(target, key, value)
        elif key not in held or held[key] != value:
            target[key] = value
