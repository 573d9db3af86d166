"""Fixtures: what a source answered, and what an adapter should make of it.

A fixture is a folder, `<adapter>/<case>/`, with the decoded bodies as readable files, `meta.json`
(see Meta) and `expected.json`, which may be edited by hand:

    {"discovered": {"urls": [...], "complete": true},     only where meta.json names a source
     "outcome": "ad",                                     or "partial", or the failure's code
     "fields": {"title": "Baker", ...}}
"""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import JsonValue

from jobcache.contract import Adapter, Model, Observation, Response, TaskFailure


class Recorded(Model):
    url: str
    request_json: JsonValue = None  # the body of a POST
    status: int = 200
    headers: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    final_url: str | None = None  # after redirects
    file: str | None = None


class Meta(Model):
    format: Literal[1] = 1
    adapter: str
    url: str | None = None  # the ad to observe
    source: str | None = None  # the board to discover, and to read the ad from
    fetched_at: datetime
    synthetic: bool  # written by hand, not recorded
    responses: list[Recorded]


@dataclass(frozen=True)
class Fixture:
    folder: Path

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @cached_property
    def meta(self) -> Meta:
        return Meta.model_validate_json((self.folder / "meta.json").read_text("utf-8-sig"))

    @property
    def expected(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads((self.folder / "expected.json").read_text("utf-8-sig")))

    def env(self) -> FixtureEnv:
        return FixtureEnv(self)

    def run(self, adapter: Adapter) -> dict[str, Any]:
        """What the adapter makes of the responses, in the form of `expected.json`."""
        env, result = self.env(), dict[str, Any]()
        try:
            if self.meta.source:
                discovery = adapter.discover(self.meta.source, env)
                result["discovered"] = discovery.model_dump(exclude_none=True, exclude={"note"})
            if self.meta.url:
                result |= _summary(adapter.observe(self.meta.url, env))
        except TaskFailure as failure:
            result["outcome"] = failure.code
        return result

    def accept(self, adapter: Adapter) -> None:
        """Expect from now on what the adapter gives today."""
        text = json.dumps(self.run(adapter), indent=2, ensure_ascii=False)
        (self.folder / "expected.json").write_text(text + "\n", "utf-8")


def find_fixtures(root: Path) -> list[Fixture]:
    return [Fixture(meta.parent) for meta in sorted(root.glob("*/*/meta.json"))]


def _summary(observation: Observation | None) -> dict[str, Any]:
    if observation is None:
        return {"outcome": "passed"}
    if observation.status == "failed":
        return {"outcome": observation.errors[-1].code}
    outcome = "partial" if observation.status == "partial" else "ad"
    return {"outcome": outcome, "fields": dict(sorted(observation.values.items()))}


class FixtureEnv:
    """An Env that answers from a fixture, at its frozen time."""

    user_agent = "jobcache"

    def __init__(self, fixture: Fixture) -> None:
        self.fixture = fixture
        self.source = fixture.meta.source
        self._computed: dict[Hashable, Any] = {}

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        folder, meta = self.fixture.folder, self.fixture.meta
        for recorded in meta.responses:
            if (recorded.url, recorded.request_json) == (url, json):
                body = (folder / recorded.file).read_bytes() if recorded.file else b""
                method = "GET" if json is None else "POST"
                landed = recorded.final_url or url
                return Response(landed, url, recorded.status, recorded.headers, body, meta.fetched_at, method)
        raise TaskFailure("not_recorded", f"The fixture {folder} has no response for {url}.")

    @contextmanager
    def stream(self, url: str) -> Iterator[tuple[Response, Iterator[bytes]]]:
        response = self.fetch(url)
        yield replace(response, body=b""), iter([response.body])

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._computed:
            self._computed[key] = compute()
        return cast(T, self._computed[key])
