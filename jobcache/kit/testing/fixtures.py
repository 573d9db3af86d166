"""Fixtures: what a source answered, and what an adapter should make of it.

A fixture is a folder, `<adapter>/<case>/`, with the decoded bodies as readable files, `meta.json`
(see Meta) and `expected.json`, which may be edited by hand:

    {"discovered": {"urls": [...], "complete": true},     only where meta.json names a source
     "outcome": "ad",                                     or "partial", or the failure's code
     "fields": {"title": "Baker", ...},
     "cells": {"salary": "empty"}}                        only where a cell holds no value
"""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

from pydantic import JsonValue, ValidationError

from jobcache.contract import Adapter, BadInput, Env, Model, Observation, Response, TaskFailure
from jobcache.contract.dock import API_KEY
from jobcache.contract.validation import first_problem
from jobcache.kit.testing.misses import miss

type Result = dict[str, Any]  # in the form of `expected.json`

# Naming these keeps saved fixtures valid when a Discovery gains a member.
_EXPECTED_OF_A_LIST = {"urls", "complete", "delegate", "ttl_seconds"}


class Recorded(Model):
    """One request of a fixture, and its answer."""

    url: str
    request_json: JsonValue = None  # the body of a POST
    request_headers: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    status: int = 200
    headers: dict[str, str] = {}  # noqa: RUF012
    final_url: str | None = None  # after redirects
    file: str | None = None
    failure: str | None = None  # the code with which the Env refused, such as "robots"


class Meta(Model):
    """A fixture's meta.json."""

    format: Literal[1] = 1
    adapter: str
    adapter_version: str | None = None  # the one whose result was last accepted
    url: str | None = None  # the ad to observe
    source: str | None = None  # the board to discover, and to read the ad from
    fetched_at: datetime
    synthetic: bool  # invented, not recorded
    responses: list[Recorded]


class Change(NamedTuple):
    """One difference between two results. None stands for a field that is left out."""

    name: str
    old: Any
    new: Any


@dataclass(frozen=True)
class Fixture:
    """A fixture's folder. Its files are read when they are first needed."""

    folder: Path

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @cached_property
    def meta(self) -> Meta:
        try:
            return Meta.model_validate(self._read("meta.json"))
        except ValidationError as error:
            raise BadInput(f"{self.folder / 'meta.json'}: {first_problem(error)}") from None

    @property
    def expected(self) -> Result:
        """What expected.json holds now."""
        expected = self._read("expected.json")
        shaped = isinstance(expected, dict) and all(
            key == "outcome" or (key in ("discovered", "fields", "cells") and isinstance(value, dict))
            for key, value in expected.items()
        )
        if not shaped:
            raise BadInput(
                f'{self.folder / "expected.json"} should be {{"outcome": "ad", "fields": {{...}}}}'
            )
        return cast(Result, expected)

    def env(self) -> FixtureEnv:
        """A new Env that answers from this fixture."""
        return FixtureEnv(self)

    def run(self, adapter: Adapter) -> Result:
        """What the adapter makes of the responses."""
        return read(adapter, self.env(), self.meta.url)

    def accept(self, adapter: Adapter) -> None:
        """Expect from now on what the adapter gives today."""
        self.write("expected.json", self.run(adapter))
        if self.meta.adapter_version not in (None, adapter.spec.version):
            self.write("meta.json", self._read("meta.json") | {"adapter_version": adapter.spec.version})
            del vars(self)["meta"]

    def write(self, name: str, document: object) -> None:
        """Write one of the fixture's JSON files."""
        text = json.dumps(document, indent=2, ensure_ascii=False)
        (self.folder / name).write_text(text + "\n", "utf-8", newline="\n")

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{self.folder / name} is not JSON: {error}") from None


def find_fixtures(root: Path, adapter_id: str = "*") -> list[Fixture]:
    """The fixtures under a folder, of one adapter or of all."""
    return [Fixture(meta.parent) for meta in sorted(root.glob(f"{adapter_id}/*/meta.json"))]


def read(adapter: Adapter, env: Env, url: str | None) -> Result:
    """Discover the Env's source, if it has one, and observe the URL."""
    result: Result = {}
    try:
        if env.source:
            discovery = adapter.discover(env.source, env)
            result["discovered"] = discovery.model_dump(exclude_none=True, include=_EXPECTED_OF_A_LIST)
        if url:
            result |= _summary(adapter.observe(url, env))
    except TaskFailure as failure:
        result["outcome"] = failure.code
    return result


def _summary(observation: Observation | None) -> Result:
    if observation is None:
        return {"outcome": "passed"}
    if observation.status == "failed":
        return {"outcome": observation.errors[-1].code}
    outcome = "partial" if observation.status == "partial" else "ad"
    cells = {name: f.cell.kind for name, f in sorted(observation.fields.items()) if f.cell.kind != "value"}
    summary = {"outcome": outcome, "fields": dict(sorted(observation.values.items()))}
    return summary | {"cells": cells} if cells else summary


def flattened(result: Result) -> dict[str, Any]:
    """Each thing that a result says, by name: the outcome, the discovered list and every field."""
    kinds = {name: f"({kind})" for name, kind in result.get("cells", {}).items()}
    whole = {name: result[name] for name in ("outcome", "discovered") if name in result}
    return whole | kinds | result.get("fields", {})  # type: ignore[no-any-return]


def changes(old: Result, new: Result) -> list[Change]:
    """Where two results differ."""
    before, after = flattened(old), flattened(new)
    both = (Change(name, before.get(name), after.get(name)) for name in before | after)
    return [change for change in both if change.old != change.new]


class FixtureEnv:
    """An Env that answers from a fixture, at its frozen time. `alter` may spoil each answer."""

    user_agent = "jobcache"

    def __init__(self, fixture: Fixture, alter: Callable[[Response], Response] | None = None) -> None:
        self.fixture, self._alter = fixture, alter
        self.source = fixture.meta.source
        self.misses: list[TaskFailure] = []
        self.header_names: set[str] = set()  # all that the adapter tried to send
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
        asked = {name.lower(): value for name, value in (headers or {}).items()}
        self.header_names |= {name for name, value in asked.items() if API_KEY not in value}

        def likeness(recorded: Recorded) -> tuple[bool, bool]:
            return recorded.request_headers == asked, (300 <= recorded.status < 400) != follow_redirects

        alike = [known for known in meta.responses if (known.url, known.request_json) == (url, json)]
        if not alike:
            known_requests = (_described(known.url, known.request_json) for known in meta.responses)
            self.misses.append(miss(_described(url, json), folder, known_requests, _HOW_TO_SAVE))
            raise self.misses[-1]
        recorded = max(alike, key=likeness)
        if recorded.failure:
            raise TaskFailure(recorded.failure, f"{url} was not fetched ({recorded.failure}).")
        body = (folder / recorded.file).read_bytes() if recorded.file else b""
        landed, method = recorded.final_url or url, "GET" if json is None else "POST"
        response = Response(landed, url, recorded.status, recorded.headers, body, meta.fetched_at, method)
        return self._alter(response) if self._alter else response

    @contextmanager
    def stream(self, url: str) -> Iterator[tuple[Response, Iterator[bytes]]]:
        response = self.fetch(url)
        yield replace(response, body=b""), iter([response.body])

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._computed:
            self._computed[key] = compute()
        return cast(T, self._computed[key])


_HOW_TO_SAVE = "Save the fixture again with Workbench.save, which keeps its expected.json."


def _described(url: str, body: object) -> str:
    return url if body is None else f"POST {url} {json.dumps(body)}"
