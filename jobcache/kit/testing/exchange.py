"""A request and its answer, as recordings and fixtures keep them: without cookies or credentials."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

import msgspec

from jobcache.contract import canonical_json, sha256
from jobcache.contract.urls import split_secret

_SECRET_HEADER = re.compile(r"cookie|auth|token|secret|sess|key|[cx]srf|signature|jwt|user-?id")
_SECRET_KEY = re.compile(
    r"(?i)pass(word|wd|code)|secret|credential|^auth(orization)?$|api.?key|sess(ion)?.?id|[cx]srf|jwt|e-?mail"
    r"|^((access|auth|id|refresh|session|login|user|bearer).?)?token$"
)
_USUAL_REQUEST_HEADERS = ("accept", "accept-language", "content-type")
# A site can name its visitor under any header, so only those that an adapter has a use for are kept.
_USEFUL_RESPONSE_HEADER = re.compile(
    r"content-(type|language)|etag|last-modified|link|location|retry-after|x-robots-tag"
    r"|x-(wp-|pagination-)?(total|count|page|per-page|next|offset|cursor)[\w-]*"
)
_KEY_LIKE = re.compile(rb"[\w-]{16,}")
_JWT = re.compile(rb"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+")
_REDACTED = b"REDACTED"


@dataclass(frozen=True)
class Request:
    """A request without its secrets. `mark` tells apart requests that differ only in what was left out."""

    method: str
    url: str
    body: str = ""  # canonical JSON
    mark: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, method: str, url: str, body: bytes | str, headers: Mapping[str, str]) -> Request:
        """Raises ValueError for what no Env can send: another scheme, or a body that is no JSON."""
        url = re.sub(r"^(\w+://)[^/?#]*@", r"\1", url.partition("#")[0])
        sent = msgspec.json.decode(body) if body else None
        clean = canonical_json(_without_secrets(sent)).decode() if body else ""
        asked = {name.lower(): value for name, value in headers.items()}
        usual = {name: asked[name] for name in _USUAL_REQUEST_HEADERS if name in asked}
        own = sorted(item for item in request_headers(asked).items() if item[0].startswith("x-"))
        # Sixteen bits are enough to tell the pages of a list apart, and too few to give a secret away.
        mark = sha256(canonical_json([url, sent, own]))[:4]
        return cls(method.upper(), split_secret(url)[0], clean, mark, usual)

    @property
    def key(self) -> tuple[object, ...]:
        """What a replay must match."""
        query = sorted(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))
        return self.method, self.url.partition("?")[0], tuple(query), self.body


@dataclass(frozen=True)
class Exchange:
    """One request and its answer."""

    request: Request
    status: int
    headers: Mapping[str, str]
    body: bytes | None  # None where a browser did not keep it
    fetched_at: datetime
    cut_short: bool = False  # the body broke off, or its reader stopped


def request_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """A request's headers, less those whose name suggests a secret."""
    return {name.lower(): value for name, value in headers.items() if not _SECRET_HEADER.search(name.lower())}


def response_headers(headers: Mapping[str, str], url: str) -> dict[str, str]:
    """The headers of an answer that an adapter has a use for, with no secret in their addresses."""

    def public(address: str) -> str:
        try:
            return split_secret(urljoin(url, address))[0]
        except ValueError:
            return ""

    named = ((name.lower(), value) for name, value in headers.items())
    kept = {name: value for name, value in named if _USEFUL_RESPONSE_HEADER.fullmatch(name)}
    if "location" in kept:
        kept["location"] = public(kept["location"])
    if "link" in kept:
        kept["link"] = re.sub(r"<([^<>]*)>", lambda link: f"<{public(link[1])}>", kept["link"])
    return {name: value for name, value in kept.items() if value}


def credentials_in(headers: Iterable[tuple[str, str]]) -> set[bytes]:
    """The long runs of letters and digits in cookies and tokens, which a page may repeat in its text."""
    values = (value for name, value in headers if _SECRET_HEADER.search(name.lower()))
    runs = (run for value in values for run in keys_in(value) | keys_in(unquote(value)))
    return {run for run in runs if re.search(rb"\d", run)}


def keys_in(text: str) -> set[bytes]:
    """The runs of a text that are long enough to be a key."""
    return set(_KEY_LIKE.findall(text.encode(errors="replace")))


def redacted(body: bytes, credentials: set[bytes]) -> bytes:
    """A body without these credentials, and without any JSON Web Token."""
    return _KEY_LIKE.sub(
        lambda run: _REDACTED if run[0] in credentials else run[0], _JWT.sub(_REDACTED, body)
    )


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item) for key, item in value.items() if not _SECRET_KEY.search(key)}
    return [_without_secrets(item) for item in value] if isinstance(value, list) else value
