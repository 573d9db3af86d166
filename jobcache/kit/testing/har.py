"""HAR files, ours and browsers', read and written as Exchanges."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from jobcache.common.files import atomic_write
from jobcache.contract import VERSION, BadInput, timestamp
from jobcache.kit.testing.exchange import (
    Exchange,
    Request,
    credentials_in,
    keys_in,
    redacted,
    response_headers,
)

MAX_HAR_BYTES = 2**30

_XML_ENCODING = re.compile(r"""\A(\s*<\?xml[^>]{0,100}?encoding=["'])[\w-]+""")


# As much of HAR 1.2 as a replay needs. Names that start with an underscore are our own, as HAR allows.


class _Header(msgspec.Struct):
    name: str
    value: str


class _Content(msgspec.Struct, rename="camel"):
    mime_type: str | None = None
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
        # msgspec's decoder would refuse the lone surrogates that browsers write.
        log = msgspec.convert(json.loads(path.read_bytes()), _Har).log
        return list(_exchanges(log.entries)), log.synthetic
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} can't be read as a HAR file: {error}") from None


def _exchanges(entries: list[_Entry]) -> Iterator[Exchange]:
    found = [(entry, exchange) for entry in entries if (exchange := _exchange(entry))]
    messages = [part for entry in entries for part in (entry.request, entry.response) if part]
    credentials = credentials_in((h.name, h.value) for message in messages for h in message.headers)
    # A cookie may hold an ad's id. A value that also stands in a page's address is no secret.
    credentials -= keys_in(" ".join(exchange.request.url for _, exchange in found))
    for entry, exchange in found:
        # A browser may have been signed in, but jobcache never is.
        signed_in = exchange.body and not entry.mark
        yield replace(exchange, body=redacted(exchange.body or b"", credentials)) if signed_in else exchange


def _exchange(entry: _Entry) -> Exchange | None:
    asked, answer = entry.request, entry.response
    if answer is None or answer.status < 200 or answer.status == 206:  # it was aborted, or is a piece
        return None
    try:
        sent = asked.post_data.text if asked.post_data else ""
        request = Request.of(asked.method, asked.url, sent or "", _joined(asked.headers))
    except ValueError, RecursionError:
        return None
    headers, content = response_headers(_joined(answer.headers), request.url), answer.content
    body: bytes | None
    if not content.text:
        lost = answer.status == 304 or (answer.status == 200 and content.size != 0)
        body = None if lost else b""
    elif content.encoding == "base64":
        body = base64.b64decode(content.text)
    elif entry.mark:
        body = content.text.encode()
    else:  # a browser has decoded the text, so the charset that came with it no longer holds
        kind = headers.get("content-type") or content.mime_type or "text/plain"
        headers["content-type"] = kind.partition(";")[0] + "; charset=utf-8"
        body = _XML_ENCODING.sub(r"\1UTF-8", content.text).encode(errors="replace")
    started = datetime.fromisoformat(entry.started_date_time)
    return Exchange(
        replace(request, mark=entry.mark or request.mark),
        200 if answer.status == 304 else answer.status,  # the body is the one in the browser's cache
        headers,
        body,
        started.replace(tzinfo=started.tzinfo or UTC),
        entry.cut_short,
    )


def _joined(headers: Iterable[_Header]) -> dict[str, str]:
    joined: dict[str, str] = {}
    for header in headers:
        name = header.name.lower()
        joined[name] = f"{joined[name]}, {header.value}" if name in joined else header.value
    return joined


def write_har(path: Path, exchanges: Iterable[Exchange], synthetic: bool = False) -> None:
    """Write exchanges as a HAR 1.2 file, whole or not at all."""
    log = {
        "version": "1.2",
        "creator": {"name": "jobcache", "version": VERSION},
        "_synthetic": synthetic,
        "entries": [_entry(exchange) for exchange in exchanges],
    }
    with atomic_write(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode({"log": log}), indent=1) + b"\n")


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
