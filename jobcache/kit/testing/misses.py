"""What a recording or a fixture says when it lacks a request."""

from collections.abc import Iterable

from rapidfuzz import fuzz, process

from jobcache.contract import TaskFailure


def miss(request: str, place: object, recorded: Iterable[str], remedy: str) -> TaskFailure:
    """The failure for a request that was not recorded. It names the closest one that was."""
    closest = process.extractOne(request, list(recorded), scorer=fuzz.ratio)
    hint = f"closest: {closest[0][:500]}" if closest else "which is empty"
    return TaskFailure("not_recorded", f"{request[:500]} is not in {place} ({hint}). {remedy}")
