"""A device's side of the evidence bucket. It holds no credentials: the broker signs each URL.

Evidence is replaceable, so nothing here may fail a task. A page that can't be uploaded is dropped, and
one that can't be downloaded is fetched from its source again.
"""

import hashlib
import logging
import time
from datetime import datetime

import httpx

from jobcache.common.client import BrokerClient, own_tls, require_tls
from jobcache.contract import BadInput, JobcacheError, ObjectRef, Response, TaskFailure, sha256
from jobcache.contract.evidence import MAX_EVIDENCE_BYTES, Replay, Upload, UploadRequest
from jobcache.device.net.body import read_body
from jobcache.device.net.fetch import FetchContext

logger = logging.getLogger(__name__)

_REST_SECONDS = 60.0  # after the bucket has failed


class EvidenceLink:
    def __init__(self, broker: BrokerClient) -> None:
        self._broker = broker
        self._http = httpx.Client(timeout=httpx.Timeout(15, connect=3), trust_env=False, verify=own_tls())
        self._down_until = 0.0

    def upload(self, response: Response, lease_id: str, context: FetchContext) -> ObjectRef | None:
        body = response.body
        if not 0 < len(body) <= MAX_EVIDENCE_BYTES or time.monotonic() < self._down_until:
            return None
        md5 = hashlib.md5(body, usedforsecurity=False).hexdigest()
        request = UploadRequest(lease_id=lease_id, hash=response.content_hash, md5=md5, size=len(body))
        try:
            context.spend(len(body))
            upload = self._broker.ask(Upload, "POST", "/v1/uploads", request)
            with self._http.stream(
                "PUT", self._checked(upload.url), content=body, headers=upload.headers
            ) as answer:
                answer.raise_for_status()
        except (JobcacheError, httpx.HTTPError) as error:
            logger.warning("No evidence is kept for a minute: %s", str(error).partition("?")[0])
            self._down_until = time.monotonic() + _REST_SECONDS
            return None
        # A replay knows a response by its URL alone.
        replayable = (response.method, response.status, response.url) == ("GET", 200, response.requested_url)
        content_type = response.headers.get("content-type", "")[:200]
        return ObjectRef(
            id=f"o{response.content_hash[:16]}",
            store=upload.store,
            kind="html" if "html" in content_type else "json" if "json" in content_type else "blob",
            key=upload.key,
            hash=response.content_hash,
            size=len(body),
            content_type=content_type
            if content_type.isascii() and content_type.isprintable() and content_type
            else None,
            url=response.url if replayable else None,
        )

    def download(self, replay: Replay, stored: ObjectRef, context: FetchContext) -> Response:
        """A stored response. Raises `not_recorded` unless its bytes have the hash that was voted on."""
        missing = TaskFailure("not_recorded", f"The evidence {stored.key} is not to be had.")
        if stored.url is None or stored.key not in replay.downloads or time.monotonic() < self._down_until:
            raise missing
        try:
            with self._http.stream("GET", self._checked(replay.downloads[stored.key])) as answer:
                body = b"".join(read_body(answer, "The bucket", MAX_EVIDENCE_BYTES, context.count))
        except JobcacheError, httpx.HTTPError:
            self._down_until = time.monotonic() + _REST_SECONDS
            raise missing from None
        if sha256(body) != stored.hash:
            raise missing
        headers = {"content-type": stored.content_type} if stored.content_type else {}
        return Response(stored.url, stored.url, 200, headers, body, datetime.fromisoformat(replay.fetched_at))

    def close(self) -> None:
        self._http.close()

    def _checked(self, url: str) -> str:
        """A broker elsewhere must not steer requests into this machine's own services."""
        require_tls(url)
        if self._broker.far and not url.startswith("https://"):
            raise BadInput("The broker names a bucket on this machine.")
        return url
