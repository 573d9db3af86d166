"""Saving a fixture: run an adapter, and keep each answer that it asked for."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jobcache.contract import Adapter, BadInput, Env, Response, TaskFailure, public_url
from jobcache.kit.base.board import BoardAdapter
from jobcache.kit.testing import fixtures
from jobcache.kit.testing.exchange import request_headers, response_headers
from jobcache.kit.testing.fixtures import Fixture, Meta, Recorded

_NAME = re.compile(r"\w[\w.-]*")


def save_fixture(
    root: Path,
    case: str,
    adapter: Adapter,
    env: Env,
    url: str | None,
    *,
    pages: int | None = None,
    synthetic: bool = False,
    overwrite: bool = False,
) -> Fixture:
    """Write `root/<adapter>/<case>/`. An expected.json that is there is kept, as it may have been edited.

    `pages` keeps only so many pages of a list.
    Only with `overwrite` does it replace the fixture of another ad.
    """
    for name in (adapter.spec.id, case):
        if not _NAME.fullmatch(name):
            raise BadInput(f"{name!r} can't name a fixture's folder. Use letters, digits and dashes.")
    if not (url or env.source):
        raise BadInput("A fixture needs an ad's URL, a source, or both.")
    folder, noting = root / adapter.spec.id / case, _NotingEnv(env)
    earlier = Fixture(folder).meta if (folder / "meta.json").exists() else None
    if earlier and earlier.url not in (url, None) and not overwrite:
        raise BadInput(f"{folder} holds {earlier.url} already. Name another case, or pass accept=True.")
    result = fixtures.read(adapter if pages is None else _limited(adapter, pages), noting, url)
    if result.get("outcome") in ("passed", "bad_url"):
        raise BadInput(
            f"{adapter.spec.id} does not take {url or env.source}, so it saved nothing. See `patterns`."
        )
    # A list whose later pages were not recorded is only cut short, and its first pages make a fixture.
    is_enough = result.get("outcome") in (None, "ad", "closed") and (url or result["discovered"]["urls"])
    if mishaps := [each for each in noting.mishaps if each.code != "not_recorded" or not is_enough]:
        raise mishaps[0]
    folder.mkdir(parents=True, exist_ok=True)
    for name, body in noting.files.items():
        (folder / name).write_bytes(body)
    for path in folder.glob("response-*"):
        if path.name not in noting.files:
            path.unlink()
    meta = Meta(
        adapter=adapter.spec.id,
        adapter_version=earlier.adapter_version if earlier else adapter.spec.version,
        url=url,
        source=env.source,
        fetched_at=noting.fetched_at,
        synthetic=synthetic,
        responses=noting.responses,
    )
    fixture = Fixture(folder)
    fixture.write("meta.json", {"format": meta.format} | meta.model_dump(mode="json", exclude_defaults=True))
    if not (folder / "expected.json").exists():
        fixture.accept(adapter)
    return fixture


def _limited(adapter: Adapter, pages: int) -> Adapter:
    if pages < 1 or not isinstance(adapter, BoardAdapter):
        raise BadInput("`pages` is a number from 1, for an adapter that has a `page` method.")
    limited = copy(adapter)
    limited.max_pages = pages
    return limited


class _NotingEnv:
    def __init__(self, env: Env) -> None:
        self._env = env
        self.user_agent, self.source = env.user_agent, env.source
        self.responses: list[Recorded] = []
        self.files: dict[str, bytes] = {}
        self.fetched_at = datetime.now(UTC)
        self.mishaps: list[TaskFailure] = []  # such as an outage, which must not replace a good answer
        self._noted: set[str] = set()

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        def ask() -> Response:
            return self._env.fetch(url, json=json, headers=headers, follow_redirects=follow_redirects)

        request = Recorded(url=url, request_json=json, request_headers=request_headers(headers or {}))
        return self._note(request, follow_redirects, ask)

    @contextmanager
    def stream(self, url: str) -> Iterator[tuple[Response, Iterator[bytes]]]:
        def ask() -> Response:
            with self._env.stream(url) as (response, pieces):
                return replace(response, body=b"".join(pieces))

        response = self._note(Recorded(url=url), True, ask)
        yield replace(response, body=b""), iter([response.body])

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._env.once(key, compute)

    def _note(self, request: Recorded, follow_redirects: bool, ask: Callable[[], Response]) -> Response:
        key = f"{follow_redirects} {request.model_dump_json()}"
        if key in self._noted:
            return ask()
        self._noted.add(key)
        try:
            response = ask()
        except TaskFailure as failure:
            if failure.code != "robots":
                self.mishaps.append(failure)
            self.responses.append(request.model_copy(update={"failure": failure.code}))
            raise
        answer: dict[str, Any] = {
            "status": response.status,
            "headers": response_headers(response.headers, response.url),
        }
        if response.url != request.url:
            answer["final_url"] = public_url(response.url)
        if response.body:
            answer["file"] = f"response-{len(self.responses) + 1}.{_extension(response)}"
            self.files[answer["file"]] = response.body
        self.fetched_at = response.fetched_at
        self.responses.append(request.model_copy(update=answer))
        return response


def _extension(response: Response) -> str:
    content_type = response.headers.get("content-type", "")
    return next((kind for kind in ("json", "html", "xml", "gz") if kind in content_type), "txt")
