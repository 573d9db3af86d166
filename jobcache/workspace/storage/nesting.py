"""The limit on maps within maps. Yrs deletes them by recursion, and a full stack ends the process.

One update can both build and delete a chain, so its depth must be known before it is applied. A block
names only its neighbours or its parent, so the depth of each block in the document is kept here.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from heapq import heappop, heappush
from operator import itemgetter
from typing import Any

from pycrdt import Doc, write_var_uint

from jobcache.contract import BadInput
from jobcache.workspace.storage.updates import MAX_DEPTH, TOO_DEEP, Block, Id, blocks_of


class OutOfOrder(BadInput):
    """The update builds on another, which has not come."""


class Nesting:
    """The depth of each block of one doc, against which updates are checked."""

    def __init__(self, doc: Doc[Any]) -> None:
        self._doc, self._depths = doc, _Depths()

    def check(self, update: bytes) -> bool:
        """Refuse an update that nests too deep. Returns whether it makes any map, array or text."""
        new = blocks_of(update)
        if not _any_nests(new):
            return False
        self._depths.place(blocks_of(self._doc.get_update(self._depths.state())))
        self._depths.copy().place(new)
        if _any_nests(new):
            raise OutOfOrder("That Yjs update builds on one that this workspace lacks.")
        return True


def _any_nests(clients: dict[int, deque[Block]]) -> bool:
    return any(block.nests for blocks in clients.values() for block in blocks)


class _Depths:
    def __init__(self) -> None:
        self._runs: dict[int, list[tuple[int, int]]] = {}  # by client: where each block ends, and its depth

    def copy(self) -> _Depths:
        copy = _Depths()
        copy._runs = {client: runs.copy() for client, runs in self._runs.items()}
        return copy

    def state(self) -> bytes:
        """What has been placed, as a Yjs state vector."""
        pairs = (number for client in self._runs for number in (client, self._clock(client)))
        return b"".join(map(write_var_uint, (len(self._runs), *pairs)))

    def place(self, clients: dict[int, deque[Block]]) -> None:
        """Take the blocks out of these queues, but for those that build on something unknown."""
        ready = list(clients)
        waiting = defaultdict[int, list[tuple[int, int]]](list)  # on each client: for which tick, and who
        while ready:
            blocks = clients[client := ready.pop()]
            while blocks and blocks[0].start <= self._clock(client):
                if lacking := self._place(client, blocks[0]):
                    heappush(waiting[lacking[0]], (lacking[1], client))
                    break
                blocks.popleft()
            while waiting[client] and waiting[client][0][0] < self._clock(client):
                ready.append(heappop(waiting[client])[1])

    def _place(self, client: int, block: Block) -> Id | None:
        """Note a block's depth, or return what it builds on and we lack."""
        if block.end <= (clock := self._clock(client)):
            return None
        steps = dict.fromkeys(block.neighbours, 0) | ({block.parent: 1} if block.parent else {})
        if block.start < clock:  # it goes on from a part that we have
            steps.setdefault((client, clock - 1), 0)
        for other, tick in steps:
            if tick >= self._clock(other):
                return other, tick
        depth = max((self._depth(anchor) + step for anchor, step in steps.items()), default=1)
        if block.nests and depth > MAX_DEPTH:
            raise BadInput(TOO_DEEP)
        self._runs.setdefault(client, []).append((block.end, depth))
        return None

    def _clock(self, client: int) -> int:
        return self._runs[client][-1][0] if client in self._runs else 0

    def _depth(self, of: Id) -> int:
        runs = self._runs[of[0]]
        return runs[bisect_right(runs, of[1], key=itemgetter(0))][1]
