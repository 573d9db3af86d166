"""Keeping the raw responses behind each ad, and getting them back for a replay.

A fleet keeps them in a bucket, and a laptop in a folder. They are replaceable, so nothing here may fail a
task: a response that can't be kept is dropped, and one that is lost is fetched from its source again.
"""

import hashlib
import logging
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import httpx
import msgspec

from jobcache.common.client import BrokerClient, own_tls, require_tls
from jobcache.common.responses import ResponseFolder
from jobcache.contract import BadInput, JobcacheError, ObjectRef, Response, TaskFailure, sha256
from jobcache.contract.leases import MAX_EVIDENCE_BYTES, Replay, Upload, UploadRequest, key_for
from jobcache.contract.observation import StoreKind
from jobcache.device.net.body import read_body
from jobcache.device.net.fetch import FetchContext
from jobcache.device.saved import Exchange

logger = logging.getLogger(__name__)

_REST_SECONDS = 60.0  # after the bucket or the folder has failed
_PAGES = "application/x-jobcache-pages"
_FAILURES = (JobcacheError, httpx.HTTPError, OSError)


class _Page(NamedTuple):
    """All that is kept of one exchange."""

    requested_url: str
    url: str
    status: int
    content_type: str
    body: bytes
    posted_hash: str | None

    def exchange(self, fetched_at: datetime) -> Exchange:
        headers = {"content-type": self.content_type} if self.content_type else {}
        method = "POST" if self.posted_hash else "GET"
        response = Response(self.url, self.requested_url, self.status, headers, self.body, fetched_at, method)
        return Exchange(response, self.posted_hash)


def as_one(list_pages: list[Exchange]) -> Exchange:
    """A list's pages as one object to keep. A replay can reach any of them only through those before it."""
    pages = [
        _Page(
            page.requested_url, page.url, page.status, page.headers.get("content-type", ""), page.body, posted
        )
        for page, posted in list_pages
    ]
    first = list_pages[0].response
    return Exchange(replace(first, headers={"content-type": _PAGES}, body=msgspec.msgpack.encode(pages)))


class EvidenceStore(ABC):
    """A device's side of the place where raw responses are kept."""

    _down_until = 0.0

    def upload(self, exchange: Exchange, lease_id: str, context: FetchContext) -> ObjectRef | None:
        """Keep a response, and say where it is and which request it answered."""
        response = exchange.response
        if not response.body or time.monotonic() < self._down_until:
            return None
        md5 = hashlib.md5(response.body, usedforsecurity=False).hexdigest()
        try:
            store = self._put(response, md5, lease_id, context)
        except _FAILURES as error:
            logger.warning("No responses are kept for a minute: %s", str(error).partition("?")[0])
            self._down_until = time.monotonic() + _REST_SECONDS
            return None
        content_type = response.headers.get("content-type", "")[:200]
        return store and ObjectRef(
            id=f"o{response.content_hash[:16]}",
            store=store,
            kind="html" if "html" in content_type else "json" if "json" in content_type else "blob",
            key=key_for(response.content_hash, md5),
            hash=response.content_hash,
            size=len(response.body),
            content_type=(content_type or None)
            if content_type.isascii() and content_type.isprintable()
            else None,
            url=response.requested_url,
            resolved_url=None if response.url == response.requested_url else response.url,
            posted_hash=exchange.posted_hash,
            status=None if response.status == 200 else response.status,
        )

    def download(self, replay: Replay, stored: ObjectRef, context: FetchContext) -> list[Exchange]:
        """The responses in a stored object. Raises `not_recorded` unless its hash is the one voted on."""
        body = None
        try:
            if time.monotonic() >= self._down_until:
                body = self._get(replay, stored.key, context)
        except _FAILURES:
            self._down_until = time.monotonic() + _REST_SECONDS
        if stored.url is None or body is None or sha256(body) != stored.hash:
            raise TaskFailure("not_recorded", f"The response {stored.key} is lost or damaged.")
        fetched_at = datetime.fromisoformat(replay.fetched_at)
        if stored.content_type == _PAGES:
            pages = msgspec.msgpack.decode(body, type=list[_Page])
        else:
            resolved, content_type = stored.resolved_url or stored.url, stored.content_type or ""
            pages = [
                _Page(stored.url, resolved, stored.status or 200, content_type, body, stored.posted_hash)
            ]
        return [page.exchange(fetched_at) for page in pages]

    @abstractmethod
    def _put(self, response: Response, md5: str, lease_id: str, context: FetchContext) -> StoreKind | None:
        """Store the response's body, and return the kind of place. None if it is too large for it."""

    @abstractmethod
    def _get(self, replay: Replay, key: str, context: FetchContext) -> bytes | None: ...


class FolderEvidence(EvidenceStore):
    """The responses of `collect`, in a folder on this machine."""

    def __init__(self, folder: ResponseFolder) -> None:
        self._folder = folder

    def _put(self, response: Response, md5: str, lease_id: str, context: FetchContext) -> StoreKind:
        self._folder.put(key_for(response.content_hash, md5), response.body)
        return "folder"

    def _get(self, replay: Replay, key: str, context: FetchContext) -> bytes | None:
        return self._folder.get(key)


class EvidenceLink(EvidenceStore):
    """A fleet's bucket. The device holds no credentials for it: the broker signs each URL."""

    def __init__(self, broker: BrokerClient) -> None:
        self._broker = broker
        self._http = httpx.Client(timeout=httpx.Timeout(15, connect=3), trust_env=False, verify=own_tls())

    def close(self) -> None:
        self._http.close()

    def _put(self, response: Response, md5: str, lease_id: str, context: FetchContext) -> StoreKind | None:
        body = response.body
        if len(body) > MAX_EVIDENCE_BYTES:
            return None
        context.spend(len(body))
        request = UploadRequest(lease_id=lease_id, hash=response.content_hash, md5=md5, size=len(body))
        upload = self._broker.ask(Upload, "POST", "/v1/uploads", request)
        with self._http.stream(
            "PUT", self._checked(upload.url), content=body, headers=upload.headers
        ) as answer:
            answer.raise_for_status()
        return upload.store

    def _get(self, replay: Replay, key: str, context: FetchContext) -> bytes | None:
        if key not in replay.downloads:
            return None
        with self._http.stream("GET", self._checked(replay.downloads[key])) as answer:
            return b"".join(read_body(answer, "The bucket", MAX_EVIDENCE_BYTES, context.count))

    def _checked(self, url: str) -> str:
        """A broker elsewhere must not steer requests into this machine's own services."""
        require_tls(url)
        if self._broker.far and not url.startswith("https://"):
            raise BadInput("The broker names a bucket on this machine.")
        return url
