"""The limit on nesting in a Yjs update. Yrs recurses without one, and a full stack ends the process."""

from collections.abc import Iterable

from pycrdt import Array, Map

from jobcache.contract import BadInput

MAX_DEPTH = 32
_TOO_DEEP = f"Values in a workspace may be nested up to {MAX_DEPTH} deep."

# Yjs's update format, version 1. A block's first byte holds three flags and its kind of content.
_ORIGIN, _RIGHT_ORIGIN, _KEYED, _KIND = 0x80, 0x40, 0x20, 0x1F
_GC, _DELETED, _JSON, _FORMAT, _TYPE, _VALUES, _DOC, _SKIP = 0, 1, 2, 6, 7, 8, 9, 10
_NAMED_TYPES = (3, 5)  # XML elements and hooks
# A value's first byte.
_BYTES, _ARRAY, _OBJECT, _STRING, _INTEGER = 116, 117, 118, 119, 125
_FIXED_SIZES = {120: 0, 121: 0, 122: 8, 123: 8, 124: 4, 126: 0, 127: 0}


def check_update(update: bytes) -> None:
    """Plain values must be checked before they are decoded, so this steps through the bytes."""
    reader = _Reader(update)
    try:
        for _client in range(reader.number()):
            blocks, _id, _clock = reader.number(), reader.number(), reader.number()
            for _ in range(blocks):
                reader.block()
    except IndexError, KeyError:
        raise BadInput("That is not a Yjs update.") from None


def check_shared(nodes: Iterable[object], depth: int = 0) -> None:
    """Maps and arrays grow across updates, so they are checked in the document, before its commit."""
    if depth > MAX_DEPTH:
        raise BadInput(_TOO_DEEP)
    for node in nodes:
        if isinstance(node, Map | Array):
            check_shared(node.values() if isinstance(node, Map) else node, depth + 1)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]

    def number(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            number |= ((byte := self.byte()) & 0x7F) << shift
            if byte < 0x80:
                return number
        raise IndexError

    def skip(self, size: int) -> None:
        self._at += size
        if self._at > len(self._data):
            raise IndexError

    def string(self) -> None:
        self.skip(self.number())

    def block(self) -> None:
        kind = (flags := self.byte()) & _KIND
        if kind in (_GC, _SKIP):
            self.number()
            return
        for _ in range(2 * (flags & (_ORIGIN | _RIGHT_ORIGIN)).bit_count()):
            self.number()
        if not flags & (_ORIGIN | _RIGHT_ORIGIN):
            if self.number():  # its parent is a root's name, or else an id
                self.string()
            else:
                self.number(), self.number()
            if flags & _KEYED:
                self.string()
        self.content(kind)

    def content(self, kind: int) -> None:
        if kind == _DELETED:
            self.number()
        elif kind == _TYPE:
            if self.number() in _NAMED_TYPES:
                self.string()
        elif kind == _VALUES:
            for _ in range(self.number()):
                self.value()
        elif kind == _DOC:
            self.string()
            self.value()
        else:  # texts, bytes and JSON
            for _ in range(self.number() if kind == _JSON else 2 if kind == _FORMAT else 1):
                self.string()

    def value(self, depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise BadInput(_TOO_DEEP)
        if (kind := self.byte()) in (_ARRAY, _OBJECT):
            for _ in range(self.number()):
                if kind == _OBJECT:
                    self.string()
                self.value(depth + 1)
        elif kind in (_STRING, _BYTES):
            self.string()
        elif kind == _INTEGER:
            self.number()
        else:
            self.skip(_FIXED_SIZES[kind])
