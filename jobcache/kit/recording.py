"""Record once, replay offline: two httpx transports over a HAR file."""

import io
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from jobcache.common.gunzip import BadGzip, gunzip
from jobcache.contract import BadInput, TaskFailure
from jobcache.kit.testing.bodies import ANY_METHOD, read_bodies, read_fixtures
from jobcache.kit.testing.exchange import Exchange, Request, response_headers
from jobcache.kit.testing.har import MAX_HAR_BYTES, read_har, write_har
from jobcache.kit.testing.misses import miss

MAX_RECORDED_BYTES = MAX_HAR_BYTES // 2  # escapes and base64 make the file larger than its bodies

type Recorded = str | os.PathLike[str] | Mapping[str, str | os.PathLike[str] | bytes]

_HOW_TO_RECORD = "Record it with Workbench(..., live=True), or with `jobcache collect --record`."


class Recording:
    """Requests and their answers. Threads may share one.

    They come from a HAR file, from a folder of fixtures, or from saved bodies by their URL, as in
    `{"https://acme.example/api/jobs": "jobs.json"}`. Only a HAR file is ever written to.
    """

    def __init__(self, recorded: Recorded | None = None) -> None:
        self.path: Path | None = None
        self.size, self.synthetic = 0, False
        self._lock = threading.Lock()
        self._exchanges: dict[object, list[Exchange]] = {}
        exchanges: list[Exchange] = []
        if isinstance(recorded, Mapping):
            exchanges = read_bodies(recorded)
        elif recorded is not None and (path := Path(recorded).expanduser().absolute()).is_dir():
            exchanges, self.synthetic = read_fixtures(path)
        elif recorded is not None:
            self.path = path
            if path.exists() and path.stat().st_size:
                exchanges, self.synthetic = read_har(path)
        for exchange in exchanges:
            self.add(exchange)
        self._unsaved = False

    def __iter__(self) -> Iterator[Exchange]:
        with self._lock:
            return iter([exchange for alike in self._exchanges.values() for exchange in alike])

    def add(self, new: Exchange) -> None:
        """The latest answer to a request replaces the earlier one, unless less of its body was kept."""
        with self._lock:
            alike = self._exchanges.setdefault(new.request.key, [])
            if old := next((old for old in alike if old.request == new.request), None):
                if _wholeness(new) < _wholeness(old):
                    return
                alike.remove(old)
                self.size -= len(old.body or b"")
            alike.append(new)
            self.size += len(new.body or b"")
            self._unsaved = True

    def find(self, request: Request) -> Exchange | None:
        """Of several answers, such as a browser's page and its JSON, the one asked for most alike."""

        def likeness(exchange: Exchange) -> tuple[object, ...]:
            other = exchange.request
            shared = len(other.headers.items() & request.headers.items())
            return exchange.body is not None, other.mark == request.mark, shared, exchange.fetched_at

        with self._lock:
            saved_body = Request(ANY_METHOD, request.url).key
            alike = self._exchanges.get(request.key) or self._exchanges.get(saved_body, [])
            return max(alike, key=likeness, default=None)

    def forget(self, url: str) -> None:
        """Drop the answers to a URL, and to wherever it redirects."""
        address = Request.of("GET", url, "", {}).key[1:3]
        dropped = [exchange for exchange in self if exchange.request.key[1:3] == address]
        with self._lock:
            for exchange in dropped:
                self._exchanges.pop(exchange.request.key, None)
                self.size -= len(exchange.body or b"")
                self._unsaved = True
        for exchange in dropped:
            if "location" in exchange.headers:
                self.forget(exchange.headers["location"])

    def save(self, path: str | os.PathLike[str] | None = None) -> None:
        """Write what has changed to the recording's own file, or a clean copy to another."""
        if path is not None:
            write_har(Path(path), self, self.synthetic)
        elif self.path and self._unsaved:
            write_har(self.path, self, self.synthetic)
            self._unsaved = False


def _wholeness(exchange: Exchange) -> int:
    return 0 if exchange.body is None else 1 if exchange.cut_short else 2


class Replay(httpx.BaseTransport):
    """Answers from a recording, as often as it is asked, each at its recorded time. It never fetches."""

    live = False

    def __init__(self, recording: Recording | Recorded) -> None:
        self.recording = recording if isinstance(recording, Recording) else Recording(recording)
        self.replayed: list[Exchange] = []
        if not isinstance(recording, Recording) and self.recording.path and not self.recording.path.exists():
            raise BadInput(f"There is no recording at {self.recording.path}. {_HOW_TO_RECORD}")

    @property
    def summary(self) -> str:
        """Where the answers came from."""
        if not (times := [exchange.fetched_at for exchange in self.replayed]):
            return "No response was fetched or replayed."
        when = f", recorded {min(times).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        invented = " (invented data)" if self.recording.synthetic else ""
        return f"Replayed {_responses(len(times))} from {self._name}{invented}{when}."

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        asked = _asked(request)
        exchange = self.recording.find(asked)
        if exchange is None:
            known = (_described(other.request) for other in self.recording)
            raise miss(_described(asked), self.recording.path or "the recording", known, _HOW_TO_RECORD)
        if exchange.body is None:
            raise TaskFailure(
                "not_recorded",
                f"{self.recording.path} lists {asked.url} without its body. In the browser's network panel, "
                "disable the cache, reload the page, and export it with content.",
            )
        if not _is_robots(asked):
            self.replayed.append(exchange)
        return httpx.Response(
            exchange.status,
            headers=[(name.encode(), value.encode()) for name, value in exchange.headers.items()],
            stream=_Replayed(exchange),
            extensions={"fetched_at": exchange.fetched_at},
        )

    @property
    def _name(self) -> str:
        return self.recording.path.name if self.recording.path else "memory"


class Recorder(Replay):
    """Fetches through `network`, and adds the answers to a recording, which `close` writes.

    With `once`, it replays what the recording holds already.
    """

    live = True

    def __init__(
        self,
        recording: Recording | Recorded,
        network: httpx.BaseTransport,
        *,
        once: bool = False,
    ) -> None:
        super().__init__(recording if isinstance(recording, Recording) else Recording(recording))
        self._network, self._once = network, once
        self.fetched: list[Request] = []

    @property
    def summary(self) -> str:
        if not self.fetched:
            return super().summary
        live = f"Live: fetched {_responses(len(self.fetched))}, recorded in {self._name}."
        return f"{live} {super().summary}" if self.replayed else live

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        asked = _asked(request)
        if self._once and _still_stands(self.recording.find(asked), asked):
            return super().handle_request(request)
        if self.recording.size > MAX_RECORDED_BYTES:
            raise _too_large()
        for name in ("if-none-match", "if-modified-since"):  # a 304 would be of no use to a replay
            request.headers.pop(name, None)
        answer, now = self._network.handle_request(request), datetime.now(UTC)
        if not _is_robots(asked):
            self.fetched.append(asked)

        def keep(body: bytes, whole: bool) -> None:
            # Nobody reads the body of a redirect or of an error, and nobody misses it.
            cut_short = answer.is_success and not whole
            headers = response_headers(answer.headers, asked.url)
            if secret := request.extensions.get("jobcache.secret"):  # a source may repeat the user's key
                body = b"".join(secret.out_of_body([body]))
                headers = {name: secret.out_of(value) for name, value in headers.items()}
            self.recording.add(Exchange(asked, answer.status_code, headers, body, now, cut_short))

        if answer.is_stream_consumed:  # built in memory, and so decoded already
            keep(answer.content, True)
            return answer
        copied = _Copied(answer, keep, MAX_RECORDED_BYTES - self.recording.size)
        return httpx.Response(
            answer.status_code, headers=answer.headers, stream=copied, extensions={"fetched_at": now}
        )

    def close(self) -> None:
        """Write the recording to its file."""
        self.recording.save()


def _asked(request: httpx.Request) -> Request:
    try:
        return Request.of(request.method, str(request.url), request.read(), request.headers)
    except ValueError as error:
        raise TaskFailure(
            "bad_url", f"The request to {request.url.host} can't be recorded: {error}"
        ) from None


def _described(request: Request) -> str:
    return request.url if not request.body else f"{request.method} {request.url} {request.body}"


def _responses(number: int) -> str:
    return f"{number:,} response{'' if number == 1 else 's'}"


def _is_robots(request: Request) -> bool:
    return request.url.endswith("/robots.txt")


def _still_stands(exchange: Exchange | None, asked: Request) -> bool:
    """A passing failure is asked again, and yesterday's robots.txt permits nothing today."""
    if exchange is None or exchange.request != asked or _wholeness(exchange) < 2:
        return False
    if exchange.status == 429 or exchange.status >= 500:
        return False
    return not _is_robots(asked) or datetime.now(UTC) - exchange.fetched_at < timedelta(days=1)


def _too_large() -> TaskFailure:
    return TaskFailure(
        "too_large", f"A recording holds at most {MAX_RECORDED_BYTES / 2**20:g} MiB of bodies."
    )


class _Replayed(httpx.SyncByteStream):
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    def __iter__(self) -> Iterator[bytes]:
        yield self._exchange.body or b""
        if self._exchange.cut_short:  # half a list must not pass for a whole one
            raise TaskFailure("network", f"The recording of {self._exchange.request.url} breaks off.")


class _Copied(httpx.SyncByteStream):
    """A body that is copied as it is read, so that its reader's limits still hold."""

    def __init__(self, answer: httpx.Response, keep: Callable[[bytes, bool], None], room: int) -> None:
        self._answer, self._keep, self._room = answer, keep, room
        self._copy, self._whole = io.BytesIO(), False

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._answer.iter_raw():
            if self._copy.tell() + len(chunk) > self._room:
                raise _too_large()
            self._copy.write(chunk)
            yield chunk
        self._whole = True

    def close(self) -> None:
        self._answer.close()
        if "gzip" not in self._answer.headers.get("content-encoding", "").lower():
            self._keep(self._copy.getvalue(), self._whole)
            return
        body = bytearray()
        try:
            for piece in gunzip([self._copy.getvalue()]):
                body += piece
                if len(body) > self._room:
                    break
        except BadGzip:
            self._whole = False
        self._keep(bytes(body), self._whole and len(body) <= self._room)
