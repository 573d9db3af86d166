"""An Env that holds one saved page, and fetches nothing."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from jobcache.contract import Response, TaskFailure, normalize_url
from jobcache.contract.leases import SAVED_PAGE


def saved_page(url: str, html: bytes | str) -> Response:
    content_type = "text/html"
    if isinstance(html, str):  # decoded already, whatever its meta tag still says
        html, content_type = html.encode(errors="replace"), "text/html; charset=utf-8"
    return Response(url, url, 200, {"content-type": content_type, SAVED_PAGE: "1"}, html, datetime.now(UTC))


class SavedEnv:
    user_agent = "jobcache"
    requests = 0

    def __init__(self, page: Response, source: str | None = None) -> None:
        self.source = source
        self._page = page

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        if json is not None or normalize_url(url) != normalize_url(self._page.requested_url):
            raise TaskFailure("not_recorded", f"Only a saved page is at hand, so {url} was not fetched.")
        return self._page

    def stream(self, url: str) -> AbstractContextManager[tuple[Response, Iterator[bytes]]]:
        page = self.fetch(url)
        return nullcontext((replace(page, body=b""), iter([page.body])))

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return compute()
