"""An Env that holds a saved page, or stored evidence, and fetches nothing."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, cast

import msgspec

from jobcache.contract import Response, TaskFailure, normalize_url, sha256
from jobcache.contract.leases import SAVED_PAGE


def saved_page(url: str, html: bytes | str) -> Response:
    """A saved page as a Response, marked so that no date is counted from its time of fetching."""
    content_type = "text/html"
    if isinstance(html, str):  # decoded already, whatever its meta tag still says
        html, content_type = html.encode(errors="replace"), "text/html; charset=utf-8"
    return Response(url, url, 200, {"content-type": content_type, SAVED_PAGE: "1"}, html, datetime.now(UTC))


class Exchange(NamedTuple):
    """A response, and the hash of the body that was posted for it, if one was."""

    response: Response
    posted_hash: str | None = None

    @classmethod
    def of(cls, response: Response, posted: bytes | None) -> Exchange:
        return cls(response, None if posted is None else sha256(posted))


class SavedEnv:
    """The contract's Env, answering only from these responses."""

    user_agent = "jobcache"
    requests = 0

    def __init__(self, pages: Iterable[Response | Exchange], source: str | None = None) -> None:
        self.source = source
        exchanges = (page if isinstance(page, Exchange) else Exchange(page) for page in pages)
        self._pages = {(normalize_url(page.requested_url), posted): page for page, posted in exchanges}
        self._computed: dict[Hashable, Any] = {}

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        key = normalize_url(url), None if json is None else sha256(msgspec.json.encode(json))
        if key not in self._pages:
            raise TaskFailure("not_recorded", f"Only saved pages are at hand, so {url} was not fetched.")
        return self._pages[key]

    def stream(self, url: str) -> AbstractContextManager[tuple[Response, Iterator[bytes]]]:
        page = self.fetch(url)
        return nullcontext((replace(page, body=b""), iter([page.body])))

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._computed:
            self._computed[key] = compute()
        return cast(T, self._computed[key])
