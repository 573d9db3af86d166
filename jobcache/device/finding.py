"""Finding an employer's sources, with no broker and no store."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from jobcache.contract import Response, TaskFailure, host_of, normalize_url
from jobcache.device.env import ReadingEnv, fetcher_for
from jobcache.kit import registry
from jobcache.kit.careers import browser as rendering
from jobcache.kit.careers.employer import Employer
from jobcache.kit.careers.finding import Boards, find


def find_boards(
    name: str | None,
    domain: str | None = None,
    transport: httpx.BaseTransport | None = None,
    *,
    browser: bool = False,
) -> Boards:
    """An employer's sources, the likeliest first, as a list of URLs that `collect` takes.

    The employer's own site at `domain` is asked first. Failing that, up to 70 likely addresses are tried, and
    a board counts only if it proves to be this employer's. The list's `why` says how they were found, or why
    it is empty: a name that matches two firms gives none. `browser` runs the site's scripts.
    """
    return board_finder(transport, browser=browser)(Employer.checked(name, domain))


def board_finder(transport: httpx.BaseTransport | None, *, browser: bool) -> Callable[[Employer], Boards]:
    """A search that threads may share, so that they share each host's rate and robots.txt."""
    if browser:
        rendering.check_installed()
    fetcher = fetcher_for(transport)

    def search(employer: Employer) -> Boards:
        env = _SearchEnv(fetcher, None)
        try:
            return find(employer, env, partial(rendering.render, env=env) if browser else None)
        except Exception as error:  # one odd site or adapter must not end the search for the others
            return Boards([], f"The search failed with {type(error).__name__}: {error}", "adapter_error")

    return search


class _SearchEnv(ReadingEnv):
    """A search asks many systems, so each request keeps the rate of the one that it goes to."""

    def fetch(self, url: str, **options: Any) -> Response:
        host, normalized = host_of(url), normalize_url(url)
        specs = (spec for spec in registry.specs() if host in spec.hosts or spec.takes(normalized))
        self.context.terms.interval = 60 / min((spec.requests_per_minute for spec in specs), default=60)
        while True:
            try:
                return super().fetch(url, **options)
            except TaskFailure as failure:
                if failure.code != "declined" or failure.retry_after is None:
                    raise
                time.sleep(failure.retry_after)  # other searches hold the host's next turns
