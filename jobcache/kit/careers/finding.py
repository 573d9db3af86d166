"""From an employer's name or domain to its sources."""

from collections.abc import Iterable

from jobcache.contract import Env, TaskFailure
from jobcache.kit.careers import boards, sources
from jobcache.kit.careers.employer import Employer
from jobcache.kit.careers.guessing import guess_boards


class Boards(list[str]):
    """An employer's sources, the likeliest first. `why` says how they were found, or why there are none."""

    def __init__(self, urls: Iterable[str], why: str, code: str | None = None) -> None:
        super().__init__(urls)
        self.why = why
        self.code = code  # where there are none, a TaskError's code, or "ambiguous" or "unread_system"

    def __repr__(self) -> str:
        return super().__repr__() if self else f"[]  # {self.why!r}"


def find(employer: Employer, env: Env, fetch: sources.Fetch | None = None) -> Boards:
    """Ask the employer's own site, and only without its answer try the likely addresses on each system."""
    on_site = "No domain was given."
    if employer.domain:
        try:
            return _from_own_site(employer.domain, env, fetch)
        except TaskFailure as failure:
            if failure.code == "unread_system":  # a board of this name elsewhere is an old one
                return Boards([], str(failure), failure.code)
            on_site = f"Its site gave none: {failure}"
    guessed = guess_boards(employer if employer.name else Employer(employer.site_name, employer.domain), env)
    if guessed.boards:
        return Boards((board.url for board in guessed.boards), guessed.why)
    return Boards([], f"{guessed.why} {on_site}", guessed.code)


def _from_own_site(domain: str, env: Env, fetch: sources.Fetch | None) -> Boards:
    try:
        found = sources.explore(f"https://{domain}/", env, fetch)
    except TaskFailure as failure:
        if failure.code not in ("not_found", "network", "forbidden"):
            raise
        # A front page may hide its menu in a script, and some sites answer only under www.
        is_bare = failure.code == "network" and not domain.startswith("www.")
        try:
            found = sources.explore(
                f"https://www.{domain}/" if is_bare else f"https://{domain}/careers", env, fetch
            )
        except TaskFailure as second:
            raise (second if second.code == "unread_system" else failure) from None
    discovery = found.discovery
    if not discovery.delegate:
        return Boards([found.page_url], discovery.note or f"{found.page_url} lists the ads itself.")
    delegates = [discovery.delegate, *discovery.more_delegates]
    for family in boards.families() if len(delegates) == 1 else ():
        if family.id == delegates[0].adapter_id:  # a lone board has not been asked yet, and may be an old one
            alive, gone = boards.answering([boards.Board(family, delegates[0].url)], env)
            if gone and not alive:
                raise gone
    return Boards((delegate.url for delegate in delegates), f"{found.page_url} leads there.")
