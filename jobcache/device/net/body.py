"""Reading a response's body within a limit, on the wire and once inflated."""

import time
from collections.abc import Callable, Iterable, Iterator

import httpx

from jobcache.common.gunzip import BadGzip, gunzip
from jobcache.contract import TaskFailure

MIN_BYTES_PER_SECOND = 2_000
SLOW_SECONDS = 10.0  # how far a body may fall behind that speed


def read_body(
    response: httpx.Response, host: str, limit: int, count: Callable[[int], None]
) -> Iterator[bytes]:
    """The body in pieces. `count` is told the size of each as it was sent."""

    def capped(chunks: Iterable[bytes]) -> Iterator[bytes]:
        size = 0
        for chunk in chunks:
            size += len(chunk)
            if size > limit:
                raise TaskFailure("too_large", f"{host} sent more than {limit / 2**20:g} MiB.")
            yield chunk

    def counted(chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            count(len(chunk))
            yield chunk

    if response.is_stream_consumed:  # built in memory, and so decoded already
        return capped(counted([response.content]))
    sent = capped(counted(_not_dripping(response.iter_raw(), host)))
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding in ("gzip", "x-gzip"):
        return capped(_inflate(sent, host))
    if encoding in ("br", "deflate", "zstd", "compress") or "," in encoding:
        raise TaskFailure("bad_response", f"{host} sent the encoding {encoding!r}, which we did not offer.")
    return sent


def _not_dripping(chunks: Iterator[bytes], host: str) -> Iterator[bytes]:
    """Only the time spent waiting for the server counts, as the reader may be slow too."""
    behind, asked_at = 0.0, time.monotonic()
    for chunk in chunks:
        if behind > SLOW_SECONDS:
            raise TaskFailure("timeout", f"{host} sends less than {MIN_BYTES_PER_SECOND:,} bytes a second.")
        # One long silence, as while a database is asked, is the read time-out's to judge.
        waited = min(time.monotonic() - asked_at, SLOW_SECONDS / 2)
        behind = max(behind + waited - len(chunk) / MIN_BYTES_PER_SECOND, 0.0)
        yield chunk
        asked_at = time.monotonic()


def _inflate(chunks: Iterable[bytes], host: str) -> Iterator[bytes]:
    try:
        yield from gunzip(chunks)
    except BadGzip as error:
        raise TaskFailure("bad_response", f"{host} sent {error}.") from None
