"""The base of an adapter: its author writes the URL patterns and the parse."""

import re
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from jobcache.contract import (
    AdapterSpec,
    BadInput,
    Discovery,
    Env,
    Method,
    Observation,
    ObservationOptions,
    Response,
    TaskFailure,
    public_url,
)
from jobcache.contract.validation import first_problem
from jobcache.kit.base import envelope
from jobcache.kit.base.parsed import ParsedAd


class CitingEnv:
    """The Env that `parse` gets. It notes each Response, as the Observation's evidence."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.responses: list[Response] = []

    @property
    def user_agent(self) -> str:
        return self.env.user_agent

    @property
    def source(self) -> str | None:
        return self.env.source

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        response = self.env.fetch(url, json=json, headers=headers, follow_redirects=follow_redirects)
        self.cite(response)
        return response

    def stream(self, url: str) -> AbstractContextManager[tuple[Response, Iterator[bytes]]]:
        return self.env.stream(url)

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` fetches through this CitingEnv is evidence for every ad that uses the value."""

        def computed() -> tuple[T, list[Response]]:
            outer, self.responses = self.responses, []
            try:
                return compute(), self.responses
            finally:
                self.responses = outer

        value, responses = self.env.once(("cited", key), computed)
        self.cite(*responses)
        return value

    def cite(self, *responses: Response) -> None:
        """Count responses as evidence that were fetched earlier, such as the list's."""
        known = {(response.method, response.requested_url) for response in self.responses}
        self.responses += [new for new in responses if (new.method, new.requested_url) not in known]


def checked_spec(members: Mapping[str, Any], owner: str) -> AdapterSpec:
    """An author's description of an adapter, or an error that names what is wrong with it."""
    try:
        spec = AdapterSpec(**{**members, "label": members.get("label") or members.get("id")})
        for pattern in (*spec.patterns, *spec.scope):
            re.compile(pattern)
    except ValidationError as error:
        raise BadInput(f"{owner}: {first_problem(error)}") from None
    except re.PatternError as error:
        raise BadInput(f"{owner}: the pattern {error.pattern!r} is broken: {error}") from None
    return spec


class BaseAdapter:
    """Set `id` and `patterns`, and write `parse`. The other attributes are AdapterSpec's."""

    id: str
    version = "1"  # raise it whenever the same bytes give other cells
    label = ""
    homepage = ""
    method: Method = "html"
    patterns: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    generic = False
    list_carries_ads = False
    requests_per_minute: float = 60
    min_refresh_seconds: float = 3600

    @cached_property
    def spec(self) -> AdapterSpec:
        """The adapter as data, checked when it is first asked for."""
        if not hasattr(self, "id"):
            raise BadInput(f'{type(self).__name__} needs an id, such as `id = "acme"`.')
        members = {name: getattr(self, name) for name in AdapterSpec.model_fields}
        if isinstance(self.patterns, str):
            raise BadInput(f"{type(self).__name__}.patterns is a tuple. Put a comma after its one pattern.")
        return checked_spec(members, type(self).__name__)

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        """Read one ad, or raise TaskFailure. None means that the URL is not this adapter's."""
        raise NotImplementedError(f"{type(self).__name__} needs a parse(self, url, env) method")

    def discover(self, source: str, env: Env) -> Discovery:
        """An adapter without lists takes each source for one ad."""
        return Discovery(urls=[public_url(source)], complete=True)

    def observe(self, url: str, env: Env, options: ObservationOptions | None = None) -> Observation | None:
        """A closed ad, or a page that is no ad, is an answer too. Any other failure is raised."""
        found = self.draft(url, env, options)
        return envelope.finish(found) if isinstance(found, envelope.Draft) else found

    def draft(
        self, url: str, env: Env, options: ObservationOptions | None = None
    ) -> envelope.Draft | Observation | None:
        """The part of `observe` that fetches and parses. A device may finish its drafts on other cores."""
        started, reading = time.perf_counter(), CitingEnv(env)
        try:
            ad = self.parse(url, reading)
        except TaskFailure as failure:
            if failure.code not in ("closed", "not_ad"):
                raise
            return envelope.failed(self.spec, url, failure, reading.responses, options)
        if ad is None:
            return None
        if not isinstance(ad, ParsedAd):
            raise BadInput(f"{type(self).__name__}.parse must return a ParsedAd, not {type(ad).__name__}.")
        return envelope.draft(self.spec, url, ad, reading.responses, options, started=started)
