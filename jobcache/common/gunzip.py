"""Unpacking gzip a piece at a time, so that a caller can stop at its own size limit."""

import zlib
from collections.abc import Iterable, Iterator

_PIECE_BYTES = 1 << 18


class BadGzip(ValueError):
    """Its message completes a sentence such as "The site sent …"."""


def gunzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Unpack every member of a gzip stream, in pieces of at most 256 KiB."""
    member = None
    try:
        for chunk in chunks:
            while chunk:
                if member and member.eof and not chunk.startswith(b"\x1f"):
                    return  # Servers let padding or a line end slip in after the last member.
                if member is None or member.eof:
                    member = zlib.decompressobj(16 + zlib.MAX_WBITS)
                yield member.decompress(chunk, _PIECE_BYTES)
                chunk = member.unused_data if member.eof else member.unconsumed_tail
    except zlib.error:
        raise BadGzip("broken gzip data") from None
    if member and not member.eof:
        raise BadGzip("gzip data that is cut short")
