"""Stepping through a Yjs update (format 1) before Yrs sees it, as Yrs trusts what it is given."""

from collections import deque
from typing import NamedTuple

from jobcache.contract import BadInput

MAX_DEPTH = 32
TOO_DEEP = f"Values in a workspace may be nested up to {MAX_DEPTH} deep."
_MAX_CLOCK = 2**31  # Yrs counts in 32 bits

# A block's first byte holds three flags and its kind of content.
_ORIGIN, _RIGHT_ORIGIN, _KEYED, _KIND = 0x80, 0x40, 0x20, 0x1F
_GC, _DELETED, _BINARY, _TEXT, _EMBED, _FORMAT, _TYPE, _VALUES, _DOC, _SKIP = 0, 1, 3, 4, 5, 6, 7, 8, 9, 10
_NAMED_TYPES = (3, 5)  # XML elements and hooks
# A value's first byte.
_BYTES, _ARRAY, _OBJECT, _STRING, _INTEGER = 116, 117, 118, 119, 125
_FIXED_SIZES = {120: 0, 121: 0, 122: 8, 123: 8, 124: 4, 126: 0, 127: 0}

type Id = tuple[int, int]  # a client, and a tick of its clock


class Block(NamedTuple):
    """What one client wrote between two ticks. It is placed by its neighbours, or else by its parent."""

    start: int
    end: int
    neighbours: tuple[Id, ...]
    parent: Id | None
    nests: bool  # it is a map, an array or a text


def blocks_of(update: bytes) -> dict[int, deque[Block]]:
    """Each client's blocks, in order."""
    try:
        return _Reader(update).clients()
    except BadInput:
        raise
    except LookupError, ValueError:
        raise BadInput("That is not a Yjs update.") from None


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
        raise ValueError

    def skip(self, size: int) -> None:
        self._at += size
        if self._at > len(self._data):
            raise IndexError

    def chunk(self) -> bytes:
        self.skip(size := self.number())
        return self._data[self._at - size : self._at]

    def id(self) -> Id:
        return self.number(), self.number()

    def clients(self) -> dict[int, deque[Block]]:
        clients: dict[int, deque[Block]] = {}
        for _ in range(self.number()):
            count, (client, clock) = self.number(), self.id()
            if client in clients:
                raise ValueError
            clients[client] = deque()
            for _ in range(count):
                if (flags := self.byte()) == _SKIP:
                    clock += self.number()
                else:
                    clients[client].append(block := self.block(flags, clock))
                    clock = block.end
            if clock > _MAX_CLOCK:
                raise ValueError
        return clients

    def block(self, flags: int, start: int) -> Block:
        if flags == _GC:
            return Block(start, start + self.number(), (), None, False)
        neighbours, parent = tuple(self.id() for side in (_ORIGIN, _RIGHT_ORIGIN) if flags & side), None
        if not neighbours:
            if self.number() == 1:
                self.chunk()  # a root's name
            else:
                parent = self.id()
            if flags & _KEYED:
                self.chunk()
        return Block(start, start + self.content(flags & _KIND), neighbours, parent, flags & _KIND == _TYPE)

    def content(self, kind: int) -> int:
        """Step over a block's content, and count its ticks."""
        if kind == _DELETED:
            return self.number()
        if kind == _TEXT:
            return len(self.chunk().decode().encode("utf-16-le")) // 2
        if kind == _VALUES:
            for _ in range(count := self.number()):
                self.value()
            return count
        if kind == _TYPE:
            if self.number() in _NAMED_TYPES:
                self.chunk()
        elif kind == _DOC:
            self.chunk()
            self.value()
        elif kind in (_BINARY, _EMBED, _FORMAT):
            for _ in range(2 if kind == _FORMAT else 1):
                self.chunk()
        else:  # also kind 2, which Yjs no longer writes: Yrs takes it, and saves what it can't read back
            raise ValueError
        return 1

    def value(self, depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise BadInput(TOO_DEEP)
        if (kind := self.byte()) in (_ARRAY, _OBJECT):
            for _ in range(self.number()):
                if kind == _OBJECT:
                    self.chunk()
                self.value(depth + 1)
        elif kind in (_STRING, _BYTES):
            self.chunk()
        elif kind == _INTEGER:
            self.number()
        else:
            self.skip(_FIXED_SIZES[kind])
