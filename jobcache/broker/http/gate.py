"""The gate in front of every route: who is calling, how often, and with how large a body.

It runs before any body is read, so a stranger can't make the broker parse more than a few kilobytes.
"""

import asyncio
import math
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jobcache.broker.access.credentials import Caller, Credentials
from jobcache.common.gunzip import BadGzip, gunzip
from jobcache.contract import JobcacheError, Refused
from jobcache.store.database import StoreUnavailable

type Hold = Callable[[Caller | None, int], None]

# Any other refusal is 409: the request was understood, and doesn't fit the broker's state.
STATUS = {
    "malformed": 400,
    "bad_input": 400,
    "no_credential": 401,
    "bad_credential": 401,
    "bad_signature": 403,
    "bad_token": 403,
    "revoked": 403,
    "wrong_credential": 403,
    "not_found": 404,
    "too_slow": 408,
    "too_large": 413,
    "bad_encoding": 415,
    "too_frequent": 429,
    "store_unavailable": 503,
}
_TRACKED_CALLERS = 100_000
_BODIES_AT_ONCE = 4  # of the largest size, from one caller


@dataclass(frozen=True)
class HttpLimits:
    """Rates hold for each broker process. A caller may save up `burst_seconds` of its rate."""

    body_bytes: int = 32 * 2**20
    stranger_body_bytes: int = 16 * 2**10
    body_values: int = 1_000_000  # Once parsed, each value takes far more memory than its bytes.
    body_seconds: float = 120.0
    requests_per_second: float = 50.0
    stranger_requests_per_second: float = 10.0  # by address
    burst_seconds: float = 10.0


def refusal(scope: Scope, error: JobcacheError, status: int | None = None) -> JSONResponse:
    """The HTTP answer for an error. Its reason is also noted in the scope, for the metrics."""
    if isinstance(error, Refused):
        reason, message = error.reason, error.message
    elif isinstance(error, StoreUnavailable):  # its message names the database
        reason, message = "store_unavailable", "The broker's store is unavailable. Try again shortly."
    else:
        reason, message = "bad_input", str(error)
    scope.setdefault("state", {})["refusal"] = reason
    status = status or STATUS.get(reason, 409)
    headers = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}, 503: {"retry-after": "5"}}
    message = message.replace("\0", "").encode(errors="replace").decode()[:2000]
    return JSONResponse({"reason": reason, "message": message}, status, headers.get(status))


class Gate:
    """ASGI middleware that authenticates a caller, limits its rate, and reads its body within limits."""

    def __init__(self, app: ASGIApp, credentials: Credentials, limits: HttpLimits) -> None:
        self._app, self._credentials, self._limits = app, credentials, limits
        self._spent_until: OrderedDict[str, float] = OrderedDict()
        self._held = Counter[str]()  # the bytes of each caller's requests that are under way

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        with self._holding() as hold:
            try:
                request.state.caller = caller = await self._admit(request)
                body = await self._body(request, caller, hold)
            except JobcacheError as error:
                return await refusal(scope, error)(scope, receive, send)
            except ClientDisconnect:
                return None
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            return await self._app(scope, replay, send)

    async def _admit(self, request: Request) -> Caller | None:
        caller = None
        try:
            if secret := _bearer(request.headers):
                caller = await run_in_threadpool(self._credentials.authenticate, secret)
        finally:  # a wrong guess counts against its address
            if caller:
                self._count(caller.id, self._limits.requests_per_second)
            else:
                self._count(
                    request.client.host if request.client else "", self._limits.stranger_requests_per_second
                )
        return caller

    def _count(self, who: str, rate: float) -> None:
        now = time.monotonic()
        spent_until = max(self._spent_until.get(who, -math.inf), now) + 1 / rate
        if spent_until - now > self._limits.burst_seconds:
            raise Refused("too_frequent", f"This caller may send {rate:g} requests a second. Slow down.")
        self._spent_until[who] = spent_until
        self._spent_until.move_to_end(who)
        if len(self._spent_until) > _TRACKED_CALLERS:
            self._spent_until.popitem(last=False)

    @contextmanager
    def _holding(self) -> Iterator[Hold]:
        """Count one request's body against its caller, for as long as it is in memory."""
        mine = Counter[str]()

        def hold(caller: Caller | None, size: int) -> None:
            if caller:
                mine[caller.id] += size
                self._held[caller.id] += size
                if self._held[caller.id] > _BODIES_AT_ONCE * self._limits.body_bytes:
                    raise Refused("too_frequent", "This caller has too much under way. Wait for its answers.")

        try:
            yield hold
        finally:
            self._held -= mine

    async def _body(self, request: Request, caller: Caller | None, hold: Hold) -> bytes:
        limit = self._limits.body_bytes if caller else self._limits.stranger_body_bytes
        too_large = Refused("too_large", f"This caller's request may hold at most {limit:,} bytes.")
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and (len(declared) > 18 or int(declared) > limit):
            raise too_large
        pieces, size = [], 0
        try:
            async with asyncio.timeout(self._limits.body_seconds):
                async for piece in request.stream():
                    pieces.append(piece)
                    if (size := size + len(piece)) > limit:
                        raise too_large
                    hold(caller, len(piece))
        except TimeoutError:
            raise Refused(
                "too_slow", f"The body took over {self._limits.body_seconds:g} s to arrive."
            ) from None
        body = _decoded(b"".join(pieces), request.headers.get("content-encoding", "identity"), limit + 1)
        if len(body) > limit:
            raise too_large
        hold(caller, len(body) - size)
        if _values_in(body) > (most := self._limits.body_values):
            raise Refused("too_large", f"A request may hold at most {most:,} commas and opening brackets.")
        return body


def _values_in(body: bytes) -> int:
    """At most this many JSON values. numpy counts these faster than `bytes.count`."""
    characters = np.frombuffer(body, np.uint8)
    return sum(int(np.count_nonzero(characters == mark)) for mark in b",[{")


def _bearer(headers: Headers) -> str | None:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" and secret.isprintable() else None


def _decoded(body: bytes, encoding: str, most: int) -> bytes:
    if encoding.lower() == "identity":
        return body
    if encoding.lower() != "gzip":
        raise Refused("bad_encoding", "A body may be plain or gzip.")
    plain = bytearray()
    try:
        for piece in gunzip([body]):
            plain += piece
            if len(plain) >= most:
                break
    except BadGzip:
        raise Refused("malformed", "The body is not gzip.") from None
    return bytes(plain)
