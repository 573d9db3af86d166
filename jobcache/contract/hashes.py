"""Hashes: SHA-256 over RFC 8785 JSON, so that every language gets the same ones."""

import hashlib
from typing import Any

import msgspec
import rfc8785

# This is RFC 8785 only for what `prepared` has been through, or would leave as it is.
sorted_json = msgspec.json.Encoder(order="sorted").encode
_SAFE_INTEGER = 2**53 - 1


def sha256(content: bytes | str) -> str:
    """A SHA-256 in hex. Text is hashed as UTF-8."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def canonical_json(value: Any) -> bytes:
    """RFC 8785 JSON. Raises ValueError for what it can't hold, such as NaN or 2**53."""
    return sorted_json(prepared(value))


def json_hash(value: Any) -> str:
    """The SHA-256 of a value's RFC 8785 JSON."""
    return sha256(canonical_json(value))


def prepared(value: Any) -> Any:
    """msgspec writes RFC 8785, except for floats and the order of non-ASCII keys. Hand those over."""
    kind = type(value)
    if kind is dict:
        if not "".join(value).isascii():
            return msgspec.Raw(rfc8785.dumps(value))
        return {key: item if type(item) is str else prepared(item) for key, item in value.items()}
    if kind is list or kind is tuple:
        return [item if type(item) is str else prepared(item) for item in value]
    if kind is float or (kind is int and abs(value) > _SAFE_INTEGER):
        return msgspec.Raw(rfc8785.dumps(value))
    return value
