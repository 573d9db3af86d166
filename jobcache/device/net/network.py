"""The network transport: the only way out of a device, with the address guard and the waits.

The guard sits where the socket is opened. A name is resolved once, every address is checked, and the
connection goes to one of those addresses. The pool still knows it by name, so TLS verifies that name
and no other host ever shares the connection.

Behind a proxy, the proxy opens the socket. The guard then checks each name before the proxy hears of it.
Where only the proxy can resolve outside names, the guard can judge only their form.
"""

import math
import os
import ssl
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpcore
import httpx

from jobcache.contract import TaskFailure
from jobcache.device.net import addresses
from jobcache.device.net.pace import Pace, Terms
from jobcache.device.net.proxies import goes_direct, proxies, tls_context

ALLOW_LOCAL = "JOBCACHE_ALLOW_LOCAL"
TIMEOUTS = {"connect": 10.0, "read": 30.0, "write": 30.0, "pool": 30.0}
HEADER_SECONDS = 30.0  # from connecting to the answer's last header

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PACE = Pace()  # one for the process, so that a loop of separate calls is as polite as one call


class NetworkTransport(httpx.BaseTransport):
    """The real network, for httpx.

    `allow_local` lists the hosts, or host:port pairs, that are exempt from the guard and from the
    default rate. Without it, the comma-separated JOBCACHE_ALLOW_LOCAL says so. `use_proxy` says whether
    HTTPS_PROXY, HTTP_PROXY and NO_PROXY are obeyed.
    """

    def __init__(
        self,
        allow_local: Collection[str] | None = None,
        *,
        resolve: Callable[[str], list[addresses.Address]] = addresses.resolve,
        sockets: httpcore.NetworkBackend | None = None,
        pace: Pace = _PACE,
        use_proxy: bool = True,
    ) -> None:
        self._allow_local, self._resolve, self._pace = allow_local, resolve, pace
        self._deadline = _Deadline()
        sockets = sockets or httpcore.SyncBackend()
        pool = partial(
            httpcore.ConnectionPool,
            ssl_context=tls_context(),
            max_connections=None,
            max_keepalive_connections=32,
            keepalive_expiry=15,
        )
        self._direct = pool(network_backend=_Sockets(sockets, self._deadline, self._checked_addresses))
        to_proxy = _Sockets(sockets, self._deadline, lambda host, port: resolve(host))
        self._proxied = {
            scheme: pool(proxy=proxy, network_backend=to_proxy)
            for scheme, proxy in (proxies() if use_proxy else {}).items()
        }

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        name, port = url.raw_host.decode(), _port(url)
        local = _is_local(name, port, self._allow_local)
        if url.scheme not in _DEFAULT_PORTS or url.userinfo or not (local or url.port is None):
            raise _blocked(
                f"{url.scheme}://{url.netloc.decode()} is not a plain web address on a default port."
            )
        pool = self._direct
        if url.scheme in self._proxied and not goes_direct(url):
            pool = self._proxied[url.scheme]
            self._check_for_proxy(name, port)
        return _paced(self._pace, request, local, partial(self._send, pool, request))

    def close(self) -> None:
        for pool in (self._direct, *self._proxied.values()):
            pool.close()

    def _send(self, pool: httpcore.ConnectionPool, request: httpx.Request) -> httpx.Response:
        url, started, seconds = request.url, time.monotonic(), _terms(request).seconds
        host = url.netloc.decode()
        with self._deadline.until(started + min(seconds, HEADER_SECONDS), host):
            answer = pool.handle_request(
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
        body = _Body(answer, self._deadline, started + seconds, host)
        return httpx.Response(answer.status, headers=answer.headers, stream=body)

    def _checked_addresses(self, host: str, port: int) -> list[addresses.Address]:
        found = self._resolve(host)
        if not _is_local(host, port, self._allow_local):
            own = addresses.own_addresses()
            if not all(addresses.is_public(address, own) for address in found):
                raise _blocked(f"{host} is not a public address.")
        return found

    def _check_for_proxy(self, host: str, port: int) -> None:
        try:
            self._checked_addresses(host, port)
        except TaskFailure as failure:
            if failure.code != "network":
                raise
            if addresses.is_private_name(host) and not _is_local(host, port, self._allow_local):
                raise _blocked(f"{host} is not a public name.") from None


class PacedIfLive(httpx.BaseTransport):
    """A user's own transport. It gets our waits once an answer shows that it reaches a real network.

    The first request to any host is for robots.txt, which never waits. Mocks and replays are never paced.
    """

    def __init__(self, transport: httpx.BaseTransport, pace: Pace = _PACE) -> None:
        self._transport, self._pace = transport, pace
        self._live = isinstance(transport, httpx.HTTPTransport)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if self._live:
            local = _is_local(request.url.raw_host.decode(), _port(request.url), None)
            return _paced(self._pace, request, local, partial(self._transport.handle_request, request))
        response = self._transport.handle_request(request)
        self._live |= "network_stream" in response.extensions  # httpcore's name for the socket
        return response


def _paced(
    pace: Pace, request: httpx.Request, local: bool, send: Callable[[], httpx.Response]
) -> httpx.Response:
    terms = _terms(request)
    interval = max(terms.crawl_delay, 0.0 if local else terms.interval)
    return pace.send(request.url.netloc.decode(), interval, terms, send)


def _terms(request: httpx.Request) -> Terms:
    return request.extensions.get("jobcache") or Terms()


def _port(url: httpx.URL) -> int:
    return url.port or _DEFAULT_PORTS.get(url.scheme, 0)


def _is_local(host: str, port: int, allowed: Collection[str] | None) -> bool:
    if allowed is None:
        allowed = os.environ.get(ALLOW_LOCAL, "").lower().replace(",", " ").split()
    return host in allowed or f"{host}:{port}" in allowed


def _blocked(why: str) -> TaskFailure:
    return TaskFailure("blocked_address", f"{why} To read a site of your own, name it in {ALLOW_LOCAL}.")


class _Deadline(threading.local):
    """When the exchange that this thread is making must end."""

    _moment = 0.0

    @contextmanager
    def until(self, moment: float, host: str) -> Iterator[None]:
        self._moment = moment
        try:
            yield
        except httpcore.TimeoutException:
            raise TaskFailure("timeout", f"{host} did not answer in time.") from None
        except httpcore.ProxyError as error:
            raise TaskFailure("network", f"The proxy refused to connect to {host}: {error}") from None
        except (httpcore.NetworkError, httpcore.ProtocolError, UnicodeError) as error:
            unknown_issuer = "issuer" in str(error) or "self-signed" in str(error)
            hint = " If your company has its own authority, name its file in SSL_CERT_FILE." * unknown_issuer
            raise TaskFailure("network", f"The connection to {host} failed: {error}{hint}") from None

    def time_left(self, timeout: float | None) -> float:
        if (left := self._moment - time.monotonic()) <= 0:
            raise httpcore.TimeoutException
        return min(left, timeout or math.inf)


class _Sockets(httpcore.NetworkBackend):
    """Opens sockets only to the addresses that `addresses_of` gives for a host and port."""

    def __init__(
        self,
        sockets: httpcore.NetworkBackend,
        deadline: _Deadline,
        addresses_of: Callable[[str, int], list[addresses.Address]],
    ) -> None:
        self._sockets, self._deadline, self._addresses_of = sockets, deadline, addresses_of

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        failure: Exception = httpcore.ConnectError("it has no address")
        for address in self._addresses_of(host, port):
            try:
                stream = self._sockets.connect_tcp(str(address), port, self._deadline.time_left(timeout))
                return _Socket(stream, self._deadline)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
        raise failure


class _Socket(httpcore.NetworkStream):
    """Time-outs apply to each read, so a server could drip its headers for ever. This one can't."""

    def __init__(self, stream: httpcore.NetworkStream, deadline: _Deadline) -> None:
        self._stream, self._deadline = stream, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._deadline.time_left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._deadline.time_left(timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secure = self._stream.start_tls(ssl_context, server_hostname, self._deadline.time_left(timeout))
        return _Socket(secure, self._deadline)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


class _Body(httpx.SyncByteStream):
    def __init__(self, answer: httpcore.Response, deadline: _Deadline, ends_at: float, host: str) -> None:
        self._answer, self._deadline, self._ends_at, self._host = answer, deadline, ends_at, host

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._answer.iter_stream()
        while True:
            # The context is entered for each chunk, as the reader may make other requests in between.
            with self._deadline.until(self._ends_at, self._host):
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk

    def close(self) -> None:
        self._answer.close()
