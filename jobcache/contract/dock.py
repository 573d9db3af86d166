"""The dock: how a device hands work to an adapter, and what it lends the adapter to do it."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Annotated, Any, Protocol, Self

from pydantic import Field, StringConstraints, model_validator

from jobcache.contract.base import Line, Model, Name, Timestamp, Url
from jobcache.contract.hashes import sha256
from jobcache.contract.observation import Method, Observation, ResourcePolicy
from jobcache.contract.urls import host_of
from jobcache.contract.version import VERSION

MAX_DISCOVERED = 200_000
# In a request's header, the device replaces this with the user's key for the source. No adapter sees the key.
API_KEY = "{key}"
MAX_JOB_ID_LENGTH = 200

Fingerprint = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]
JobId = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$", max_length=MAX_JOB_ID_LENGTH)]


@dataclass(frozen=True)
class Response:
    """One answer from a source, whatever its status."""

    url: str  # after redirects
    requested_url: str
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes
    fetched_at: datetime
    method: str = "GET"

    @cached_property
    def content_hash(self) -> str:
        return sha256(self.body)


class Env(Protocol):
    """What a device lends an adapter for one reading of one source.

    Calls raise TaskFailure when there is no answer, when robots.txt or the address guard forbids
    the request, and on 429 and 5xx. Other statuses are returned, as their meaning is the source's.
    """

    @property
    def user_agent(self) -> str: ...

    @property
    def source(self) -> str | None:
        """The board, feed or site being read. None when one ad is read on its own."""

    def fetch(
        self,
        url: str,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
    ) -> Response:
        """GET a URL, or POST `json` to it. A repeated request is answered from the reading's cache."""

    def stream(self, url: str) -> AbstractContextManager[tuple[Response, Iterator[bytes]]]:
        """GET a large document in pieces, uncached. The Response has no body."""

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value, such as a parsed list, once in this reading. A TaskFailure is kept too."""


class ObservationOptions(Model):
    """Hints for the envelope. The defaults suit a notebook, where there is no lease."""

    task_id: Name = "local"
    lease_id: Name | None = None
    device_id: Name = "local"
    session_id: Name = "local"
    app_version: Name = VERSION
    device_runtime_version: Name = VERSION
    fetched_at: Timestamp | None = None
    resource_policy: ResourcePolicy = Field(default_factory=ResourcePolicy)


class Delegate(Model):
    """The source that really serves an address, such as the board that a careers page embeds."""

    url: Url
    adapter_id: Name


class Discovery(Model):
    """A source's ads. Only a complete list says anything about the ads that it leaves out.

    `fingerprints` and `job_ids` are each empty, or have one item for each URL, in the same order.
    An ad whose fingerprint has not changed is not read again, and one with none is read every time.
    A job id is the source's own name for the job, by which its ad is followed to a new URL.
    """

    urls: list[Url] = Field(default_factory=list, max_length=MAX_DISCOVERED)
    fingerprints: list[Fingerprint | None] = Field(default_factory=list, max_length=MAX_DISCOVERED)
    job_ids: list[JobId | None] = Field(default_factory=list, max_length=MAX_DISCOVERED)
    complete: bool
    note: Line | None = None  # why the list is cut short
    delegate: Delegate | None = None
    more_delegates: list[Delegate] = Field(default_factory=list, max_length=20)  # an employer's other boards
    ttl_seconds: float | None = Field(default=None, ge=0, le=86_400)  # it asks not to be read again sooner

    @model_validator(mode="after")
    def _one_item_for_each_url(self) -> Self:
        if {len(self.fingerprints), len(self.job_ids)} - {0, len(self.urls)}:
            raise ValueError("fingerprints and job_ids must be empty, or as long as urls")
        return self


class AdapterSpec(Model):
    """An adapter as data: all that the broker knows of it. Patterns are matched at a URL's start."""

    id: Name
    version: Name
    label: Line
    homepage: Line
    method: Method
    patterns: tuple[str, ...] = ()  # the boards and ads that it takes, by their normalized URL
    scope: tuple[str, ...] = ()  # the URLs that its discovery may return, beside the source's own host
    hosts: tuple[str, ...] = ()  # the hosts that it fetches from, where they aren't the ad's own
    generic: bool = False  # tried only where no specific adapter's patterns match
    list_carries_ads: bool = False  # reading its ads costs no requests beyond the list
    requests_per_minute: float = Field(default=60, gt=0)
    min_refresh_seconds: float = Field(default=3600, ge=0)  # the source's own stated limit

    def takes(self, url: str) -> bool:
        """Whether one of its patterns matches this normalized URL."""
        return any(pattern.match(url) for pattern in _compiled(self.patterns))

    def in_scope(self, url: str, source: str) -> bool:
        """Whether a source may list this URL: it fits `scope`, or is on the source's host or a subdomain."""
        return any(re.match(pattern, url) for pattern in self.scope) or (
            f".{host_of(url)}".endswith(f".{host_of(source).removeprefix('www.')}")
        )


@lru_cache(maxsize=1_000)
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    return list(map(re.compile, patterns))


def spec_for(url: str, specs: list[AdapterSpec]) -> AdapterSpec | None:
    """The adapter that reads a normalized URL: a specific one if any takes it, else a generic one."""
    return min((spec for spec in specs if spec.takes(url)), key=lambda spec: spec.generic, default=None)


class Adapter(Protocol):
    """Source-specific code behind the dock. Both calls may raise TaskFailure."""

    @property
    def spec(self) -> AdapterSpec: ...

    def discover(self, source: str, env: Env) -> Discovery:
        """List the ads of a board, feed or site. Given one ad's URL, list that ad alone."""

    def observe(self, url: str, env: Env, options: ObservationOptions | None = None) -> Observation | None:
        """Read one ad. None means that the URL is not this adapter's."""
