"""From a list of employers to their ads: finding their sources, remembering them, and looking again."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import httpx

from jobcache.api.collecting import Collected, Source, names_a_file, progress_bar, urls_of
from jobcache.broker import SourceResult
from jobcache.broker.ads import employers as memory
from jobcache.broker.ads.sources import remove_sources
from jobcache.broker.core import Broker
from jobcache.contract import BadInput
from jobcache.kit.careers.employer import Employer, employer_at

if TYPE_CHECKING:
    from jobcache.kit.careers.finding import Boards

type Named = str | Employer  # a source's URL, or an employer whose sources must be found

AT_ONCE = 32  # So many employers are searched at once. Each host's rate still holds.


def named_in(sources: Source | Employer | Iterable[Source | Employer]) -> list[Named]:
    """The sources and employers that were given to `collect`, with each file replaced by what it lists."""
    named: list[Named] = []
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
    for source in cast(Iterable[Source | Employer], sources) if several else [cast(Source, sources)]:
        if isinstance(source, Employer):
            named.append(source)
        elif isinstance(source, os.PathLike) or (isinstance(source, str) and names_a_file(source)):
            from jobcache.tabular.employers import read_employers  # only now, as it loads polars

            named += read_employers(source)
        else:
            named += [_as_employer(source.strip()) or url for url in urls_of([source])]
    return [each if isinstance(each, Employer) else urls_of([each])[0] for each in named]


def _as_employer(text: str) -> Employer | None:
    """A name has a capital and no slash, so that a mistyped address or file sets off no search."""
    with suppress(BadInput):
        is_name = not text.islower() and not re.search(r"\S/", text)
        return employer_at(text) or (Employer.checked(text) if is_name else None)
    return None


@dataclass
class EmployerSearch:
    """One `collect`, with a search for the sources of each employer that the store doesn't know yet.

    `read` collects sources by their URL, or with None all that the store keeps.
    """

    broker: Broker
    read: Callable[[list[str] | None], Collected]
    transport: httpx.BaseTransport | None
    browser: bool
    progress: bool | None

    def collect(self, named: list[Named] | None) -> Collected:
        """Every source gets a result, and after these each employer for whom none was found."""
        known = {row.employer_id: row.sources for row in self.broker.read(memory.known_employers)}
        employers = {_id(each): each for each in named or () if isinstance(each, Employer)}
        found = dict(self._search([each for key, each in employers.items() if not known.get(key)]))
        urls: list[str] = []
        for each in named or ():
            urls += [each] if isinstance(each, str) else known.get(_id(each)) or found[_id(each)]
        collected = self.read(None if named is None else urls)
        results = self._looked_again(collected.results, skip=set(found))
        read = [result.url for result in results]
        if more := [url for url in self.broker.read(memory.further_boards, read) if url not in read]:
            results += self.read(more).results
        results += [_none_found(employers[key], found[key]) for key in employers if found.get(key) == []]
        return replace(collected, results=results)

    def _looked_again(self, results: list[SourceResult], skip: set[str]) -> list[SourceResult]:
        """An employer whose board is gone, or is empty, may have moved to another system."""
        lost = {
            each.url
            for each in results
            if each.error_code == "not_found" or (each.complete and not each.found)
        }
        rows = [
            row
            for row in (self.broker.read(memory.known_employers) if lost else ())
            if row.employer_id not in skip and lost.intersection(row.sources)
        ]
        found = dict(self._search([Employer(row.name, row.domain) for row in rows], keep_known=True))
        read = {result.url for result in results}
        new = [url for boards in found.values() for url in boards if url not in read]
        left = {url for row in rows if found[row.employer_id] for url in row.sources if url in lost}
        left -= {url for boards in found.values() for url in boards}
        if left:
            self.broker.write(remove_sources, left, False)
        kept = [result for result in results if result.url not in left]
        return kept + (self.read(new).results if new else [])

    def _search(self, employers: list[Employer], keep_known: bool = False) -> Iterator[tuple[str, Boards]]:
        """Each outcome is stored as it comes, so that a run which is killed has not searched in vain."""
        if not employers:
            return
        from jobcache.device.finding import board_finder

        find = board_finder(self.transport, browser=self.browser)
        threads = ThreadPoolExecutor(AT_ONCE)
        try:
            with progress_bar(self.progress, "Finding boards", " employers", len(employers)) as bar:
                searches = {threads.submit(find, employer): employer for employer in employers}
                for search in as_completed(searches):
                    employer, boards = searches[search], search.result()
                    if boards or not keep_known:
                        self.broker.write(
                            memory.remember, employer.name, employer.domain, [*boards], boards.why
                        )
                    bar.update()
                    yield _id(employer), boards
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _id(employer: Employer) -> str:
    return memory.employer_id(employer.name, employer.domain)


def _none_found(employer: Employer, boards: Boards) -> SourceResult:
    address = f"https://{employer.domain}" if employer.domain else employer.name
    why = f"{employer.name}: {boards.why}" if employer.name and employer.domain else boards.why
    return SourceResult(address, "", error_code=boards.code, error=why)
