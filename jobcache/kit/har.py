"""HAR files, ours and browsers': read as Exchanges, from which cookies and credentials are gone."""

import base64
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

import msgspec

from jobcache.contract import VERSION, BadInput, canonical_json, public_url, sha256, timestamp

MAX_HAR_BYTES = 2**30

_SECRET_HEADER = re.compile(
    r"cookie|auth|token|secret|sess|key|[cx]srf|signature|jwt|user-?id|referer|forwarded"
)
_SECRET_KEY = re.compile(
    r"(?i)pass(word|wd|code)|secret|credential|^auth(orization)?$|api.?key|sess(ion)?.?id|[cx]srf|jwt|e-?mail"
    r"|^((access|auth|id|refresh|session|login|user|bearer).?)?token$"
)
# They describe the bytes on the wire, and bodies are kept decoded.
_WIRE_HEADERS = ("connection", "content-encoding", "content-length", "transfer-encoding")
_USUAL_REQUEST_HEADERS = ("accept", "accept-language", "content-type")
_XML_ENCODING = re.compile(r"""\A(\s*<\?xml[^>]{0,100}?encoding=["'])[\w-]+""")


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
        own = sorted(item for item in public_headers(asked).items() if item[0].startswith("x-"))
        # Sixteen bits are enough to tell the pages of a list apart, and too few to give a secret away.
        mark = sha256(canonical_json([url, sent, own]))[:4]
        return cls(method.upper(), public_url(url), clean, mark, usual)

    @property
    def key(self) -> tuple[object, ...]:
        """What a replay must match."""
        query = sorted(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))
        return self.method, self.url.partition("?")[0], tuple(query), self.body


@dataclass(frozen=True)
class Exchange:
    request: Request
    status: int
    headers: Mapping[str, str]
    body: bytes | None  # None where a browser did not keep it
    fetched_at: datetime
    cut_short: bool = False  # the body broke off, or its reader stopped


def public_headers(headers: Mapping[str, str], url: str = "") -> dict[str, str]:
    """The headers that are worth keeping, and safe to share."""
    kept = {
        name: value
        for name, value in ((name.lower(), value) for name, value in headers.items())
        if not (name in _WIRE_HEADERS or name.startswith(":") or _SECRET_HEADER.search(name))
    }
    if "location" in kept:
        try:
            kept["location"] = public_url(urljoin(url, kept["location"]))
        except ValueError:
            del kept["location"]
    return kept


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item) for key, item in value.items() if not _SECRET_KEY.search(key)}
    return [_without_secrets(item) for item in value] if isinstance(value, list) else value


# As much of HAR 1.2 as a replay needs. Names that start with an underscore are our own, as HAR allows.


class _Header(msgspec.Struct):
    name: str
    value: str


class _Content(msgspec.Struct):
    text: str | None = None
    encoding: str | None = None
    size: int | None = None


class _Request(msgspec.Struct, rename="camel"):
    method: str
    url: str
    headers: tuple[_Header, ...] = ()
    post_data: _Content | None = None


class _Response(msgspec.Struct):
    status: int
    content: _Content
    headers: tuple[_Header, ...] = ()


class _Entry(msgspec.Struct, rename="camel"):
    started_date_time: str
    request: _Request
    response: _Response | None = None
    mark: str | None = msgspec.field(default=None, name="_mark")
    cut_short: bool = msgspec.field(default=False, name="_cutShort")


class _Log(msgspec.Struct):
    entries: list[_Entry]
    synthetic: bool = msgspec.field(default=False, name="_synthetic")


class _Har(msgspec.Struct):
    log: _Log


def read_har(path: Path) -> tuple[list[Exchange], bool]:
    """A file's exchanges, and whether it says that they are invented."""
    if path.stat().st_size > MAX_HAR_BYTES:
        raise BadInput(
            f"{path} is larger than {MAX_HAR_BYTES / 2**30:g} GiB. Record fewer sources in a file."
        )
    try:
        log = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Har).log
        return [exchange for entry in log.entries if (exchange := _exchange(entry))], log.synthetic
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a HAR file in UTF-8: {error}") from None


def _exchange(entry: _Entry) -> Exchange | None:
    asked, answer = entry.request, entry.response
    if answer is None or answer.status < 200 or answer.status == 206:  # it was aborted, or is a piece
        return None
    try:
        sent = asked.post_data.text if asked.post_data else ""
        request = Request.of(asked.method, asked.url, sent or "", _joined(asked.headers))
    except ValueError, RecursionError:
        return None
    headers, text = public_headers(_joined(answer.headers), request.url), answer.content.text
    if entry.mark:
        request = Request(request.method, request.url, request.body, entry.mark, request.headers)
    body: bytes | None
    if not text:
        lost = answer.status == 304 or (answer.status == 200 and answer.content.size != 0)
        body = None if lost else b""
    elif answer.content.encoding == "base64":
        body = base64.b64decode(text)
    else:
        if not (entry.mark or text.isascii()):
            # A browser has decoded the text, so the charset that came with it no longer holds.
            headers["content-type"] = headers.get("content-type", "").partition(";")[0] + "; charset=utf-8"
            text = _XML_ENCODING.sub(r"\1UTF-8", text)
        body = text.encode()
    started = datetime.fromisoformat(entry.started_date_time)
    status = 200 if answer.status == 304 else answer.status  # the body is the one in the browser's cache
    return Exchange(
        request, status, headers, body, started.replace(tzinfo=started.tzinfo or UTC), entry.cut_short
    )


def _joined(headers: Iterable[_Header]) -> dict[str, str]:
    joined: dict[str, str] = {}
    for header in headers:
        name = header.name.lower()
        joined[name] = f"{joined[name]}, {header.value}" if name in joined else header.value
    return joined


def write_har(path: Path, exchanges: Iterable[Exchange], synthetic: bool = False) -> None:
    log = {
        "version": "1.2",
        "creator": {"name": "jobcache", "version": VERSION},
        "_synthetic": synthetic,
        "entries": [_entry(exchange) for exchange in exchanges],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.part")
    draft.write_bytes(msgspec.json.format(msgspec.json.encode({"log": log}), indent=1) + b"\n")
    draft.replace(path)


def _entry(exchange: Exchange) -> dict[str, Any]:
    def message(headers: Mapping[str, str]) -> dict[str, Any]:
        pairs = [{"name": name, "value": value} for name, value in headers.items()]
        return {"httpVersion": "HTTP/1.1", "cookies": [], "headers": pairs, "headersSize": -1, "bodySize": -1}

    asked = exchange.request
    request = {"method": asked.method, "url": asked.url, "queryString": [], **message(asked.headers)}
    if asked.body:
        request["postData"] = {"mimeType": "application/json", "text": asked.body}
    return {
        "startedDateTime": timestamp(exchange.fetched_at),
        "time": 0,
        "request": request,
        "response": {
            "status": exchange.status,
            "statusText": "",
            "redirectURL": exchange.headers.get("location", ""),
            **message(exchange.headers),
            "content": {"mimeType": exchange.headers.get("content-type", ""), **_content(exchange.body)},
        },
        "cache": {},
        "timings": {"send": 0, "wait": 0, "receive": 0},
        "_mark": asked.mark,
        "_cutShort": exchange.cut_short,
    }


def _content(body: bytes | None) -> dict[str, Any]:
    if body is None:
        return {"size": -1}
    with suppress(UnicodeDecodeError):
        if b"\0" not in body:
            return {"size": len(body), "text": body.decode()}
    return {"size": len(body), "text": base64.b64encode(body).decode(), "encoding": "base64"}
