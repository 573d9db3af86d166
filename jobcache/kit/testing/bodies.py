"""Bodies that were saved as files, read as a recording: alone with their URLs, or in fixtures."""

import json
import mimetypes
import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

from jobcache.contract import BadInput
from jobcache.kit.testing.exchange import Exchange, Request
from jobcache.kit.testing.fixtures import Fixture

ANY_METHOD = "*"  # a file does not say how it was asked for, so it answers a GET and any POST


def read_bodies(bodies: Mapping[str, str | os.PathLike[str] | bytes]) -> list[Exchange]:
    """An answer for each URL, from a file's path or from bytes. A file was fetched when it was saved."""
    exchanges = []
    for url, saved in bodies.items():
        if isinstance(saved, bytes):
            body, kind, saved_at = saved, None, datetime.now(UTC)
        else:
            path = Path(saved).expanduser()
            try:
                body, saved_at = path.read_bytes(), datetime.fromtimestamp(path.stat().st_mtime, UTC)
            except OSError as error:
                raise BadInput(f"The saved body of {url} can't be read: {error!s:.300}") from None
            kind = mimetypes.guess_file_type(path)[0]
        headers = {"content-type": kind} if kind else {}
        exchanges.append(Exchange(Request.of(ANY_METHOD, url, "", {}), 200, headers, body, saved_at))
    return exchanges


def read_fixtures(folder: Path) -> tuple[list[Exchange], bool]:
    """The answers in all fixtures below a folder, and whether they are invented."""
    if not (fixtures := [Fixture(meta.parent) for meta in sorted(folder.rglob("meta.json"))]):
        raise BadInput(f"{folder} holds no fixture. Give saved bodies by their URL instead: {{url: file}}.")
    exchanges = [exchange for fixture in fixtures for exchange in _exchanges(fixture)]
    return exchanges, any(fixture.meta.synthetic for fixture in fixtures)


def _exchanges(fixture: Fixture) -> Iterator[Exchange]:
    at = fixture.meta.fetched_at
    for each in fixture.meta.responses:
        if each.failure:
            continue
        sent = "" if each.request_json is None else json.dumps(each.request_json)
        request = Request.of("POST" if sent else "GET", each.url, sent, {})
        if each.final_url:
            yield Exchange(request, 302, {"location": each.final_url}, b"", at)
            request = Request.of("GET", each.final_url, "", {})
        body = (fixture.folder / each.file).read_bytes() if each.file else b""
        yield Exchange(request, each.status, each.headers, body, at)
