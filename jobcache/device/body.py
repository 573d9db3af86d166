"""Reading a response's body within a limit, on the wire and once inflated."""

import zlib
from collections.abc import Callable, Iterable, Iterator

import httpx

from jobcache.contract import TaskFailure

_PIECE = 1 << 18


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
    member = None
    try:
        for chunk in chunks:
            while chunk:
                if member and member.eof and not chunk.startswith(b"\x1f"):
                    return  # padding, or a line end that a script let slip
                if member is None or member.eof:
                    member = zlib.decompressobj(16 + zlib.MAX_WBITS)
                yield member.decompress(chunk, _PIECE)
                chunk = member.unused_data if member.eof else member.unconsumed_tail
    except zlib.error:
        raise TaskFailure("bad_response", f"{host} sent broken gzip data.") from None
    if member and not member.eof:
        raise TaskFailure("bad_response", f"{host} sent gzip data that is cut short.")
