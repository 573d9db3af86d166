"""Reading a response's body within a limit, on the wire and once inflated."""

from collections.abc import Callable, Iterable, Iterator

import httpx

from jobcache.common.gunzip import BadGzip, gunzip
from jobcache.contract import TaskFailure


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
    sent = capped(counted(response.iter_raw()))
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding in ("gzip", "x-gzip"):
        return capped(_inflate(sent, host))
    if encoding in ("br", "deflate", "zstd", "compress") or "," in encoding:
        raise TaskFailure("bad_response", f"{host} sent the encoding {encoding!r}, which we did not offer.")
    return sent


def _inflate(chunks: Iterable[bytes], host: str) -> Iterator[bytes]:
    try:
        yield from gunzip(chunks)
    except BadGzip as error:
        raise TaskFailure("bad_response", f"{host} sent {error}.") from None
