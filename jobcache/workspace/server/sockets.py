"""Live edits: the y-websocket protocol for Yjs clients, and resolved rows for the page."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from pycrdt import (
    Decoder,
    YMessageType,
    YSyncMessageType,
    create_sync_message,
    create_update_message,
    write_message,
)

from jobcache.contract import BadInput
from jobcache.workspace.core import Workspace
from jobcache.workspace.jobs.records import summary
from jobcache.workspace.storage.document import Change
from jobcache.workspace.storage.links import WrongLink
from jobcache.workspace.storage.nesting import OutOfOrder

WRONG_LINK, BAD_MESSAGE, TOO_SLOW = 4401, 4400, 1013
MAX_BACKLOG = 10_000  # changes that one client has yet to take; past it, the client must connect again
_PERMISSION_DENIED = b"\x02\x00" + write_message(b"This is a read-only link.")

router = APIRouter()


class Dialect(Protocol):
    """What to say to one kind of client. These calls run on other threads."""

    def greet(self) -> list[bytes]: ...

    def answer(self, message: bytes) -> list[bytes]: ...

    def tell(self, changes: list[Change]) -> list[bytes]: ...


class YjsDialect:
    def __init__(self, workspace: Workspace, key: str) -> None:
        self._document = workspace.document
        self._may_edit = workspace.links.access(key) == "edit"

    def greet(self) -> list[bytes]:
        with self._document.reading():
            return [create_sync_message(self._document.doc)] if self._may_edit else []

    def answer(self, message: bytes) -> list[bytes]:
        if message[:1] == bytes([YMessageType.AWARENESS]):
            if not self._may_edit:
                return [message]  # the client takes its echo as a sign of life
            self._document.announce(Change(awareness=message))
        elif message[:1] == bytes([YMessageType.SYNC]):
            try:
                return self._sync(YSyncMessageType(message[1]), Decoder(message[2:22]), message[2:])
            except ValueError, IndexError, RuntimeError:
                raise BadInput("That is not a Yjs sync message.") from None
        return []

    def _sync(self, kind: YSyncMessageType, head: Decoder, rest: bytes) -> list[bytes]:
        length = head.read_var_uint()
        payload = rest[head.i0 : head.i0 + length]
        if kind == YSyncMessageType.SYNC_STEP1:
            with self._document.reading():
                missing = self._document.doc.get_update(payload)
            return [bytes([YMessageType.SYNC, YSyncMessageType.SYNC_STEP2]) + write_message(missing)]
        if not self._may_edit:
            return [_PERMISSION_DENIED]
        try:
            self._document.apply(payload)
        except OutOfOrder:
            if kind == YSyncMessageType.SYNC_STEP2:
                raise
            return self.greet()  # the client answers with all that we lack
        return []

    def tell(self, changes: list[Change]) -> list[bytes]:
        updates = [create_update_message(update) for change in changes for update in change.updates]
        return updates + [change.awareness for change in changes if change.awareness]


class PageDialect:
    """JSON: each changed job's summary, or null if it is gone, and whether anything else changed."""

    def __init__(self, workspace: Workspace, _key: str) -> None:
        self._tracker = workspace.tracker

    def greet(self) -> list[bytes]:
        return [msgspec.json.encode({"all": [summary(row) for row in self._tracker.rows()]})]

    def answer(self, message: bytes) -> list[bytes]:
        return []

    def tell(self, changes: list[Change]) -> list[bytes]:
        rows = {job_id: self._tracker.find(job_id) for change in changes for job_id in change.jobs}
        jobs = {job_id: row and summary(row) for job_id, row in rows.items()}
        beyond_jobs = any(change.beyond_jobs for change in changes)
        if not (jobs or beyond_jobs):
            return []
        return [msgspec.json.encode({"jobs": jobs, "beyond_jobs": beyond_jobs})]


@router.websocket("/sync/{key}")
async def yjs_clients(socket: WebSocket, key: str) -> None:
    await socket.accept()
    await _serve(socket, key, YjsDialect)


@router.websocket("/changes")
async def pages(socket: WebSocket) -> None:
    """The page offers the subprotocols "jobcache" and its key, which so stays out of any proxy's log."""
    offered = socket.scope["subprotocols"]
    await socket.accept("jobcache" if "jobcache" in offered else None)
    await _serve(socket, offered[-1] if offered else "", PageDialect)


async def _serve(socket: WebSocket, key: str, dialect: Callable[[Workspace, str], Dialect]) -> None:
    try:
        workspace = socket.app.state.shelf.find(key)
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
    def __init__(self, socket: WebSocket, key: str, workspace: Workspace, dialect: Dialect) -> None:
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
            with self._workspace.document.reading():
                self._workspace.links.holder(self._key)  # each time, as it may have been replaced
                return speak(*about)

        for message in await run_in_threadpool(checked):
            try:
                await self._socket.send_bytes(message)
            except RuntimeError:  # it was closed while we prepared this
                raise WebSocketDisconnect from None
