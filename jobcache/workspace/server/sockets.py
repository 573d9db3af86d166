"""The websockets: each connection checks its link, and relays what its dialect has to say."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from jobcache.contract import BadInput
from jobcache.workspace.core import Workspace
from jobcache.workspace.server.dialects import PageDialect, YjsDialect
from jobcache.workspace.storage.document import Change
from jobcache.workspace.storage.links import WrongLink

WRONG_LINK, BAD_MESSAGE, TOO_SLOW = 4401, 4400, 1013
MAX_BACKLOG = 10_000  # changes that one client has yet to take; past it, the client must connect again

router = APIRouter()


@router.websocket("/sync/{key}")
async def yjs_clients(socket: WebSocket, key: str) -> None:
    """Any y-websocket client, whose room is its key."""
    await socket.accept()
    await _serve(socket, key, YjsDialect)


@router.websocket("/live")
async def pages(socket: WebSocket) -> None:
    """The page offers the subprotocols "jobcache" and its key, which so stays out of any proxy's log."""
    offered = socket.scope["subprotocols"]
    await socket.accept("jobcache" if "jobcache" in offered else None)
    await _serve(socket, offered[-1] if offered else "", PageDialect)


async def _serve(socket: WebSocket, key: str, dialect: type[YjsDialect]) -> None:
    try:
        workspace = socket.app.state.registry.find(key)
        await _Connection(socket, key, workspace, await run_in_threadpool(dialect, workspace, key)).run()
    except WebSocketDisconnect:
        return
    except WrongLink:
        code = WRONG_LINK
    except BadInput:
        code = BAD_MESSAGE
    except asyncio.QueueShutDown:
        code = TOO_SLOW
    with suppress(WebSocketDisconnect, RuntimeError):  # the client may have gone meanwhile
        await socket.close(code)


class _Connection:
    def __init__(self, socket: WebSocket, key: str, workspace: Workspace, dialect: YjsDialect) -> None:
        self._socket, self._key, self._workspace, self._dialect = socket, key, workspace, dialect
        self._changes: asyncio.Queue[Change] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()

    async def run(self) -> None:
        self._workspace.document.listeners.append(self._hear)
        tasks = []
        try:
            await self._say(self._dialect.greet)
            tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
            await next(asyncio.as_completed(tasks))
        finally:
            self._workspace.document.listeners.remove(self._hear)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _hear(self, change: Change) -> None:
        self._loop.call_soon_threadsafe(self._queue, change)

    def _queue(self, change: Change) -> None:
        with suppress(asyncio.QueueShutDown):
            self._changes.put_nowait(change)
        if self._changes.qsize() > MAX_BACKLOG:
            self._changes.shutdown(immediate=True)

    async def _read(self) -> None:
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            await self._say(self._dialect.answer, event.get("bytes") or b"")
        raise WebSocketDisconnect

    async def _write(self) -> None:
        while True:
            changes = [await self._changes.get()]
            changes += [self._changes.get_nowait() for _ in range(self._changes.qsize())]
            await self._say(self._dialect.tell, changes)

    async def _say[*Ts](self, speak: Callable[[*Ts], list[bytes]], *about: *Ts) -> None:
        def checked() -> list[bytes]:
            self._socket.app.state.registry.find(self._key)  # It may be a fork that was removed.
            with self._workspace.document.reading():
                # Check the key each time, as it may have been replaced.
                self._workspace.links.holder(self._key)
                return speak(*about)

        for message in await run_in_threadpool(checked):
            try:
                await self._socket.send_bytes(message)
            except RuntimeError:  # it was closed while we prepared this
                raise WebSocketDisconnect from None
