"""Finding the least that the shared side must know of a pasted link.

No list of names can tell which of a link's parameters are personal. So the ad is read again without
them, and a parameter goes up only if the same ad can't be reached without it.
"""

from collections.abc import Callable
from urllib.parse import urlsplit

from rapidfuzz import fuzz

from jobcache.contract import Observation, TaskError, normalize_url

MAX_PARAMETERS = 20  # Each may cost a request. A link with more that needs any of them stays private.
_SAME_TEXT = 90  # This is out of 100. A page may greet its visitor by a parameter, and still be the same ad.

type Scrape = Callable[[str], Observation | TaskError]


class _Unproved(Exception):
    """A reading failed in a way that may pass, so it says nothing about the parameters."""


def shareable(ad: Observation, url: str, scrape: Scrape) -> Observation | TaskError | None:
    """The ad that was read from `url`, as it reads at the shortest address that still leads to it.

    An error means that it is worth trying again later. None means that nothing may be shared.
    """

    def read(address: str) -> Observation | None:
        found = scrape(address)
        if isinstance(found, TaskError) and found.retryable:
            raise _Unproved(found)
        return found if isinstance(found, Observation) and _same_ad(ad, found) else None

    try:
        if ad.resolved_url == normalize_url(url):
            return _shortest(ad, url, read)
        # An e-mail's click counter names its reader, so only the address that it leads to may go up.
        target = read(ad.resolved_url)
        return target and _shortest(target, ad.resolved_url, read)
    except _Unproved as unproved:
        error: TaskError = unproved.args[0]
        return error


def _shortest(ad: Observation, url: str, read: Callable[[str], Observation | None]) -> Observation | None:
    parts = urlsplit(url)
    route, _, route_query = parts.fragment.partition("?")
    queries = (parts.query.split("&"), route_query.split("&"))
    needed = [pair for pair in dict.fromkeys([*queries[0], *queries[1]]) if pair]

    def address(kept: list[str]) -> str:
        query, in_route = ("&".join(pair for pair in pairs if pair in kept) for pairs in queries)
        return parts._replace(query=query, fragment=f"{route}?{in_route}" if in_route else route).geturl()

    if not needed:
        return ad
    if bare := read(address([])):
        return bare
    if len(needed) > MAX_PARAMETERS:
        return None
    for pair in list(needed):
        if (others := [other for other in needed if other != pair]) and (found := read(address(others))):
            ad, needed = found, others
    return ad


def _same_ad(one: Observation, other: Observation) -> bool:
    ours, theirs = one.values, other.values
    if any(ours.get(name) != theirs.get(name) for name in ("title", "organization", "location")):
        return False
    return fuzz.ratio(ours.get("description", ""), theirs.get("description", "")) >= _SAME_TEXT
