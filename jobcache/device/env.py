"""The Env that a device lends an adapter: one reading of one source, with its response cache."""

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, cast

import httpx
import msgspec

from jobcache.contract import Response, TaskFailure, Validators
from jobcache.contract.leases import MAX_EVIDENCE_BYTES
from jobcache.device.net.fetch import USER_AGENT, FetchContext, Fetcher
from jobcache.device.net.network import NetworkTransport
from jobcache.device.net.proxies import settings
from jobcache.device.net.secrets import Secret
from jobcache.device.saved import Exchange

CACHE_BYTES = 32 * 2**20
_ENTRY_BYTES = 2048  # what a cached response holds beside its body

type _Key = tuple[str, bytes | None, frozenset[tuple[str, str]], bool]


class ReadingEnv:
    """The contract's Env. One thread uses it at a time."""

    user_agent = USER_AGENT

    def __init__(self, fetcher: Fetcher, source: str | None, context: FetchContext | None = None) -> None:
        self.source = source
        self.context = context or FetchContext()
        self.answered = 0  # responses that were read to their end
        self.keeps_evidence = False
        self._fetcher = fetcher
        self._computing = 0  # how many calls of `once` are under way
        self._list_pages: dict[_Key, Response] = {}  # what was fetched inside them
        self._streamed: deque[tuple[_Key, Response]] = deque(maxlen=2)
        self._responses: OrderedDict[_Key, Response] = OrderedDict()
        self._etags: dict[str, str | None] = {}
        self._computed: dict[Hashable, Any] = {}
        self._failures: dict[Hashable, TaskFailure] = {}
        self._cached_bytes = self._computed_bytes = 0

    @property
    def requests(self) -> int:
        return self.context.requests

    @property
    def bytes_read(self) -> int:
        return self.context.bytes_read

    @property
    def weight(self) -> int:
        """Roughly how many bytes of the source it holds, raw or parsed."""
        return self._cached_bytes + self._computed_bytes

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        key = _key(url, json, headers, follow_redirects)
        if response := self._responses.get(key):
            self._responses.move_to_end(key)
        else:
            response = self._keep(
                key, self._read(url, json=json, headers=headers, follow_redirects=follow_redirects)
            )
        if self._computing and self.keeps_evidence:
            self._list_pages[key] = response
        return response

    @contextmanager
    def stream(self, url: str) -> Iterator[tuple[Response, Iterator[bytes]]]:
        with self._fetcher.open(url, self.context, large=True) as (response, pieces):
            self._note_etag(response)
            yield response, self._held_whole(url, response, pieces) if self.keeps_evidence else pieces

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._failures:
            raise self._failures[key].with_traceback(None)
        if key not in self._computed:
            before = self.context.bytes_read
            self._computing += 1
            try:
                self._computed[key] = compute()
            except TaskFailure as failure:
                self._failures[key] = failure
                raise
            finally:
                self._computing -= 1
            self._computed_bytes += self.context.bytes_read - before
        return cast(T, self._computed[key])

    def begin(self, context: FetchContext) -> None:
        """Go on with the reading under another lease, which may try again what failed before."""
        self.context = context
        self._failures = {key: f for key, f in self._failures.items() if not f.error.retryable}

    def unchanged(self, validators: Validators) -> bool:
        """Whether the response that an ad was last read from still stands."""
        if validators.url in self._etags:
            return validators.etag is not None and self._etags[validators.url] == validators.etag
        return self.once(validators, lambda: self._revalidate(validators))

    def response_with(self, content_hash: str) -> Exchange | None:
        """The held response that has this hash, which an Observation cites as its evidence."""
        held = reversed([*self._responses.items(), *self._streamed])
        return next(
            (Exchange.of(found, key[1]) for key, found in held if found.content_hash == content_hash), None
        )

    def list_pages(self) -> list[Exchange]:
        """The responses from which this reading's list was built, if it keeps evidence."""
        return [Exchange.of(response, key[1]) for key, response in self._list_pages.items()]

    def _held_whole(self, url: str, response: Response, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """Pass a stream on, and hold a copy of it as evidence unless it is too large."""
        copy: bytearray | None = bytearray()
        for piece in pieces:
            if copy is not None:
                copy += piece
                copy = copy if len(copy) <= MAX_EVIDENCE_BYTES else None
            yield piece
        if copy:
            self._streamed.append((_key(url), replace(response, body=bytes(copy))))

    def _revalidate(self, validators: Validators) -> bool:
        asked = {"if-none-match": validators.etag, "if-modified-since": validators.last_modified}
        conditions = {name: value for name, value in asked.items() if value}
        try:
            response = self._read(validators.url, headers=conditions)
        except TaskFailure as failure:
            if failure.code != "too_large":
                raise
            return False  # a list that the adapter will stream
        if response.status == 304:
            return bool(conditions) and _is_direct(response)  # after a redirect, it may have moved
        self._keep(_key(validators.url), response)  # the adapter will ask for it next
        return validators.etag is not None and self._etags.get(validators.url) == validators.etag

    def _read(self, url: str, **options: Any) -> Response:
        with self._fetcher.open(url, self.context, **options) as (response, pieces):
            body = b"".join(pieces)
        self.answered += 1
        return replace(response, body=body)

    def _note_etag(self, response: Response) -> None:
        if response.status == 200 and response.method == "GET":
            self._etags[response.requested_url] = (
                response.headers.get("etag") if _is_direct(response) else None
            )

    def _keep(self, key: _Key, response: Response) -> Response:
        self._responses[key] = response
        self._cached_bytes += len(response.body) + _ENTRY_BYTES
        self._note_etag(response)
        while self._cached_bytes > CACHE_BYTES and len(self._responses) > 1:
            _, oldest = self._responses.popitem(last=False)
            self._cached_bytes -= len(oldest.body) + _ENTRY_BYTES
            self._etags.pop(oldest.requested_url, None)
        return response


def _is_direct(response: Response) -> bool:
    return response.url == response.requested_url or response.url == str(httpx.URL(response.requested_url))


def _key(url: str, json: Any = None, headers: Mapping[str, str] | None = None, follow: bool = True) -> _Key:
    return (
        url,
        None if json is None else msgspec.json.encode(json),
        frozenset((headers or {}).items()),
        follow,
    )


def open_env(
    source: str | None = None, transport: httpx.BaseTransport | None = None, secret: str = ""
) -> ReadingEnv:
    """An Env with no lease behind it, on the network unless a transport replaces that."""
    context = FetchContext(secret=Secret(source, secret) if source and secret else None)
    return ReadingEnv(fetcher_for(transport), source, context)


def fetcher_for(transport: httpx.BaseTransport | None) -> Fetcher:
    """The process's own Fetcher on the network, unless a transport replaces that."""
    return _network(settings()) if transport is None else Fetcher(transport)


@cache
def _network(proxy_settings: Hashable) -> Fetcher:
    """Shared, so that a loop over a site's ads reads its robots.txt once and keeps its connection."""
    return Fetcher(NetworkTransport())
