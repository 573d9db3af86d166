"""Reading one source or one ad, with no broker and no store."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from jobcache.contract import (
    Adapter,
    BadInput,
    Observation,
    ObservationOptions,
    TaskError,
    TaskFailure,
    normalize_url,
    public_url,
)
from jobcache.contract.display import html_table
from jobcache.contract.urls import split_secret
from jobcache.device.saved import SavedEnv, saved_page
from jobcache.kit import registry

if TYPE_CHECKING:
    import httpx

    from jobcache.device.env import ReadingEnv

type Outcome = Literal["ad", "closed", "not_ad", "failed"]

MAX_DELEGATES = 3
# After these, asking the same site in another way would be useless or impolite.
_FINAL = ("blocked_address", "declined", "rate_limited")


@dataclass(frozen=True)
class Attempt:
    """What one adapter in the chain did. It `passed` if the URL was not its own."""

    adapter_id: str
    outcome: Outcome | Literal["passed"]
    error: TaskError | None
    milliseconds: float
    requests: int


@dataclass(frozen=True, repr=False)
class Scrape:
    """What one URL turned out to be, and what each adapter made of it."""

    url: str
    outcome: Outcome
    observation: Observation | None  # the ad, if there is one
    attempts: tuple[Attempt, ...]
    error: TaskError | None  # why there is none

    @property
    def summary(self) -> str:
        detail = (
            self.observation.values.get("title") if self.observation else self.error and self.error.message
        )
        return f"{self.outcome}: {detail or self.url}"

    def __repr__(self) -> str:
        return f"<Scrape {self.summary}>"

    def _repr_html_(self) -> str:
        rows = [
            (a.adapter_id, a.outcome, a.error and a.error.message, a.requests, round(a.milliseconds))
            for a in self.attempts
        ]
        chain = html_table(self.summary, ("adapter", "outcome", "why", "requests", "ms"), rows)
        return chain + (self.observation._repr_html_() if self.observation else "")


def discover(
    source: str,
    transport: httpx.BaseTransport | None = None,
    *,
    adapters: Iterable[Adapter] = (),
    browser: bool = False,
) -> list[str]:
    """The public URLs of the ads on a board, careers page, feed or sitemap.

    `adapters` need not be registered, and come before those that are. `browser` runs the scripts of a page
    that lists nothing without them.
    """
    own = list(adapters)
    known = {**registry.adapters(), **{adapter.spec.id: adapter for adapter in (*rendering(browser), *own)}}
    url, secret = split_secret(source)
    env = _live_env(url, transport, secret)

    def listed(address: str, adapter_id: str, depth: int) -> list[str]:
        if adapter_id not in known:
            raise BadInput(f"{url} needs the adapter {adapter_id!r}, which is not installed.")
        if depth > MAX_DELEGATES:
            raise TaskFailure("not_found", f"{url} leads from one source to the next, and never to ads.")
        env.source = address
        found = known[adapter_id].discover(address, env)
        delegates = [found.delegate, *found.more_delegates] if found.delegate else []
        return found.urls + [ad for each in delegates for ad in listed(each.url, each.adapter_id, depth + 1)]

    return list(dict.fromkeys(listed(url, _chain(url, own)[0].spec.id, 0)))


def rendering(browser: bool) -> list[Adapter]:
    """The `page` adapter with a browser, if one is asked for. A fleet's device never has one."""
    if not browser:
        return []
    from jobcache.kit.careers.browser import check_installed, render

    check_installed()
    page: Adapter = type(registry.adapters()["page"])(render)  # type: ignore[call-arg]
    return [page]


def scrape_url(
    url: str,
    html: bytes | str | None = None,
    transport: httpx.BaseTransport | None = None,
    *,
    adapters: Iterable[Adapter] = (),
    options: ObservationOptions | None = None,
    browser: bool = False,
) -> Scrape:
    """Read one ad, trying each adapter that takes its URL until one can tell what it is.

    Given the `html` of a saved page, nothing is fetched. `adapters` need not be registered, come
    first, and keep their own exceptions, so that their author sees the traceback. `browser` runs the
    scripts of a page that shows no ad without them.
    """
    if not isinstance(html, bytes | str | None):
        raise BadInput(f"`html` is a page's bytes or text, such as path.read_bytes(), not {html!r:.80}.")
    own = list(adapters)
    url = public_url(url)
    env = _live_env(None, transport) if html is None else SavedEnv([saved_page(url, html)])
    attempts: list[Attempt] = []
    replaced = {adapter.spec.id: adapter for adapter in rendering(browser)}
    for adapter in (replaced.get(each.spec.id, each) for each in _chain(url, own, html is not None)):
        attempt, observation = _attempt(adapter, url, env, options, shielded=adapter not in own)
        attempts.append(attempt)
        if attempt.outcome == "ad":
            return Scrape(url, "ad", observation, tuple(attempts), None)
        if attempt.outcome in ("closed", "not_ad") or (attempt.error and attempt.error.code in _FINAL):
            break
    outcome, error = _verdict(attempts)
    return Scrape(url, outcome, None, tuple(attempts), error)


def as_failure(error: Exception) -> TaskFailure:
    """Whatever an adapter raised, as something that can cross the dock."""
    if isinstance(error, TaskFailure):
        return error
    return TaskFailure("adapter_error", f"The adapter failed with {type(error).__name__}: {error}")


def _live_env(source: str | None, transport: httpx.BaseTransport | None, secret: str = "") -> ReadingEnv:
    from jobcache.device.env import open_env  # only now: a saved page needs no HTTP library

    return open_env(source, transport, secret)


def _chain(url: str, own: list[Adapter], is_saved: bool = False) -> list[Adapter]:
    """A family's adapter asks its system's API, so it has no use for a saved page."""
    normalized = normalize_url(url)
    replaced = {adapter.spec.id for adapter in own}
    return [
        *(adapter for adapter in own if not adapter.spec.patterns or adapter.spec.takes(normalized)),
        *(each for each in registry.chain(normalized, is_saved) if each.spec.id not in replaced),
    ]


def _attempt(
    adapter: Adapter, url: str, env: ReadingEnv | SavedEnv, options: ObservationOptions | None, shielded: bool
) -> tuple[Attempt, Observation | None]:
    started, requests = time.perf_counter(), env.requests
    outcome: Outcome | Literal["passed"]
    observation = error = None
    try:
        observation = adapter.observe(url, env, options)
    except Exception as raised:
        if not shielded and not isinstance(raised, TaskFailure):
            raise
        error = as_failure(raised).error
    if observation and observation.status == "failed":
        error = observation.errors[-1]
    if error:
        outcome = "closed" if error.code == "closed" else "not_ad" if error.code == "not_ad" else "failed"
    else:
        outcome = "ad" if observation else "passed"
    milliseconds = (time.perf_counter() - started) * 1000
    return Attempt(adapter.spec.id, outcome, error, milliseconds, env.requests - requests), observation


def _verdict(attempts: list[Attempt]) -> tuple[Outcome, TaskError | None]:
    """A board's page is often an empty shell, so "no ad" counts only if no adapter failed before."""
    outcomes: tuple[Outcome, ...] = ("closed", "failed", "not_ad")
    for outcome in outcomes:
        for attempt in attempts:
            if attempt.outcome == outcome:
                return outcome, attempt.error
    return "not_ad", TaskFailure("not_ad", "No adapter reads this URL.").error
