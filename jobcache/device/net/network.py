"""The network transport: the only way out of a device, with the address guard and the waits.

The guard sits where the socket is opened. A name is resolved once, every address is checked, and the
connection goes to one of those addresses. The pool still knows it by name, so TLS verifies that name
and no other host ever shares the connection.
"""

import math
import os
import ssl
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpcore
import httpx

from jobcache.contract import TaskFailure
from jobcache.device.net import addresses
from jobcache.device.net.pace import DEFAULT_PAUSE, Pace, Terms, retry_after

ALLOW_LOCAL = "JOBCACHE_ALLOW_LOCAL"
TIMEOUTS = {"connect": 10.0, "read": 30.0, "write": 30.0, "pool": 30.0}

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PACE = Pace()  # one for the process, so that a loop of separate calls is as polite as one call


class NetworkTransport(httpx.BaseTransport):
    """The real network, for httpx.

    `allow_local` lists the hosts, or host:port pairs, that are exempt from the guard and from the
    default rate. Without it, the comma-separated JOBCACHE_ALLOW_LOCAL says so.
    """

    def __init__(
        self,
        allow_local: Collection[str] | None = None,
        *,
        resolve: Callable[[str], list[addresses.Address]] = addresses.resolve,
        sockets: httpcore.NetworkBackend | None = None,
        pace: Pace = _PACE,
    ) -> None:
        self._guard = _Guard(allow_local, resolve, sockets or httpcore.SyncBackend())
        self._pace = pace
        self._pool = httpcore.ConnectionPool(
            ssl_context=_tls(),
            max_connections=None,
            max_keepalive_connections=32,
            keepalive_expiry=15,
            network_backend=self._guard,
        )

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        terms: Terms = request.extensions.get("jobcache") or Terms()
        host = url.netloc.decode()
        usual_port = _DEFAULT_PORTS.get(url.scheme)
        local = self._guard.is_local(url.raw_host.decode(), url.port or usual_port)
        if usual_port is None or url.userinfo or not (local or url.port is None):
            raise TaskFailure(
                "blocked_address",
                f"{url.scheme}://{host} is not a plain web address on a default port. "
                f"To read a site of your own, name it in {ALLOW_LOCAL}.",
            )
        self._pace.wait_turn(host, max(terms.crawl_delay, 0.0 if local else terms.interval), terms)
        deadline = time.monotonic() + terms.seconds
        with self._guard.until(deadline, host):
            answer = self._pool.handle_request(
                httpcore.Request(
                    request.method,
                    httpcore.URL(
                        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
                    ),
                    headers=request.headers.raw,
                    content=request.read(),
                    extensions={"timeout": TIMEOUTS},
                )
            )
        response = httpx.Response(
            answer.status, headers=answer.headers, stream=_Body(answer, self._guard, deadline, host)
        )
        if answer.status >= 300:
            pause = retry_after(response.headers.get("retry-after"))
            if pause is not None or answer.status == 429:
                self._pace.pause(host, DEFAULT_PAUSE if pause is None else pause)
        return response

    def close(self) -> None:
        self._pool.close()


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context(trust_env=False)


class _Guard(httpcore.NetworkBackend):
    """Opens sockets to public addresses only, and holds each thread's exchange to its deadline."""

    def __init__(
        self,
        allow_local: Collection[str] | None,
        resolve: Callable[[str], list[addresses.Address]],
        sockets: httpcore.NetworkBackend,
    ) -> None:
        self._allow_local, self._resolve, self._sockets = allow_local, resolve, sockets
        self._exchange = threading.local()

    def is_local(self, host: str, port: int | None) -> bool:
        allowed = self._allow_local
        if allowed is None:
            allowed = os.environ.get(ALLOW_LOCAL, "").lower().replace(",", " ").split()
        return host in allowed or f"{host}:{port}" in allowed

    @contextmanager
    def until(self, deadline: float, host: str) -> Iterator[None]:
        self._exchange.deadline = deadline
        try:
            yield
        except httpcore.TimeoutException:
            raise TaskFailure("timeout", f"{host} did not answer in time.") from None
        except (httpcore.NetworkError, httpcore.ProtocolError, UnicodeError) as error:
            raise TaskFailure("network", f"The connection to {host} failed: {error}") from None

    def time_left(self, timeout: float | None) -> float:
        left: float = self._exchange.deadline - time.monotonic()
        if left <= 0:
            raise httpcore.TimeoutException
        return min(left, timeout or math.inf)

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        found = self._resolve(host)
        if not self.is_local(host, port):
            own = addresses.own_addresses()
            if not all(addresses.is_public(address, own) for address in found):
                raise TaskFailure(
                    "blocked_address",
                    f"{host} is not a public address. To read a site of your own, name it in {ALLOW_LOCAL}.",
                )
        failure: Exception = httpcore.ConnectError("it has no address")
        for address in found:
            try:
                return _Socket(self._sockets.connect_tcp(str(address), port, self.time_left(timeout)), self)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
        raise failure


class _Socket(httpcore.NetworkStream):
    """Time-outs apply to each read, so a server could drip its headers for ever. This one can't."""

    def __init__(self, stream: httpcore.NetworkStream, guard: _Guard) -> None:
        self._stream, self._guard = stream, guard

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._guard.time_left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._guard.time_left(timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secure = self._stream.start_tls(ssl_context, server_hostname, self._guard.time_left(timeout))
        return _Socket(secure, self._guard)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


class _Body(httpx.SyncByteStream):
    def __init__(self, answer: httpcore.Response, guard: _Guard, deadline: float, host: str) -> None:
        self._answer, self._guard, self._deadline, self._host = answer, guard, deadline, host

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._answer.iter_stream()
        while True:
            # Entered for each chunk, as the reader may make other requests in between.
            with self._guard.until(self._deadline, self._host):
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk

    def close(self) -> None:
        self._answer.close()
