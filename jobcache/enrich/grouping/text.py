"""A 256-byte fingerprint of a description, from which overlap can be estimated.

This is MinHash with one permutation. Every run of 16 letters is hashed once, the hashes fall into 256
bins, and each bin keeps a byte of its smallest. Runs ignore spaces and punctuation, as boards glue words
together and add markup, and so they also work for scripts that have no spaces.
"""

import re

import numpy as np

BINS = 256
RUN = 16

_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_LOWER = bytes(range(256)).lower()  # only A to Z, as `str.lower` takes a third of the time for the rest
_SYMBOLS = re.compile(rb"\xe2..", re.DOTALL)  # in UTF-8: curly quotes, dashes, bullets and arrows
_FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_EDGES = np.arange(BINS, dtype=np.uint32) << 24
_NUMBERS = np.arange(BINS, dtype=np.uint32)


def fingerprint(text: str) -> tuple[bytes, int]:
    """The text's bins, where 0 is an empty one, and its number of distinct runs."""
    letters = text.encode(errors="ignore").translate(_LOWER, _NOT_LETTERS)
    letters = _SYMBOLS.sub(b"", letters).replace(b"\xc2\xa0", b"")
    if not letters:
        return b"", 0
    letters = letters.ljust(RUN)
    eights = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,)) * _FIRST
    mixed = (eights[:-8] >> 29 ^ eights[:-8]) + (eights[8:] >> 32)
    mixed *= _SECOND
    hashes = (mixed >> 32).astype(np.uint32)
    hashes.sort()
    smallest = hashes.take(hashes.searchsorted(_EDGES), mode="clip")
    bins = (smallest % 255 + 1) * (smallest >> 24 == _NUMBERS)
    return bins.astype(np.uint8).tobytes(), 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))


def resemblance(first: bytes, second: bytes) -> float:
    """The share of all their runs that two texts have in common (Jaccard's index)."""
    if not first or not second:
        return 0.0
    a, b = int.from_bytes(first), int.from_bytes(second)
    unused = (a | b).to_bytes(BINS).count(0)
    return ((a ^ b).to_bytes(BINS).count(0) - unused) / (BINS - unused or 1)
