"""A source's list of ads, read page by page, and whether it is whole."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from jobcache.contract import BadInput, Response, TaskFailure, public_url
from jobcache.contract.dock import MAX_DISCOVERED
from jobcache.kit.base.adapter import CitingEnv
from jobcache.kit.base.nodes import Node

MAX_PAGES = 2_000
MAX_TTL_SECONDS = 86_400


class Entry(NamedTuple):
    url: str
    node: Node = Node(None)
    board: Node = Node(None)  # what the list says of all its ads, such as the employer's name
    listed: bool = True  # an unlisted ad is open, but not discovered
    others: Sequence[Node] = ()  # further rows about the same ad


class Cursor(NamedTuple):
    """Which page to read."""

    number: int = 1
    offset: int = 0  # the rows received so far
    token: str = ""  # the last page's `more`, if that was text


class Page(NamedTuple):
    entries: Iterable[Entry]
    total: float = 0  # the rows in the whole list, if the source says. Only the first page's counts.
    more: bool | str = False  # whether another page may follow; or its address or cursor
    ttl_seconds: float = 0  # the source asks not to be read again sooner


class Listing:
    """Entries by the ad's key, each with the Responses that it came from."""

    def __init__(self, key_of: Callable[[str], str]) -> None:
        self.key_of = key_of
        self.found: dict[str, tuple[Entry, list[Response]]] = {}
        self.responses: list[Response] = []
        self.note: str | None = None  # why the list may lack open ads
        self.broke_off = False  # another try may bring more
        self.ttl_seconds = 0.0

    def cut_short(self, why: str) -> None:
        self.note = self.note or why[:1000]

    def read(
        self, page_at: Callable[[CitingEnv, Cursor], Page], env: CitingEnv, limit: int = MAX_PAGES
    ) -> None:
        """Add a list's pages. A failure after the first ad only cuts the list short."""
        cursor, total = Cursor(), 0.0
        seen: set[str] = set()
        try:
            while True:
                page_env, known = CitingEnv(env.env), len(seen)
                page = page_at(page_env, cursor)
                total = total or page.total
                self.ttl_seconds = min(max(self.ttl_seconds, page.ttl_seconds), MAX_TTL_SECONDS)
                rows = self._add(page.entries, page_env.responses, seen)
                self.responses += page_env.responses
                cursor = Cursor(
                    cursor.number + 1, cursor.offset + rows, page.more if isinstance(page.more, str) else ""
                )
                if not page.more or not rows or 0 < total <= cursor.offset:
                    break
                if len(seen) == known:
                    self.cut_short(f"Page {cursor.number - 1} of the list brought no new ad.")
                    break
                if cursor.number > limit:
                    self.cut_short(f"Only the list's first {limit:,} pages are read.")
                    break
        except TaskFailure as failure:
            if not self.found:
                raise
            self.broke_off = failure.error.retryable
            self.cut_short(f"The list broke off after {len(self.found):,} ads. {failure}")
        # Where ads shift between pages as we read, one repeats and another is missed.
        if len(seen) < total:
            self.cut_short(f"The source counts {total:,.0f} ads, but listed {len(seen):,}.")

    def _add(self, entries: Iterable[Entry], responses: list[Response], seen: set[str]) -> int:
        rows = 0
        for entry in entries:
            rows += 1
            try:
                url = public_url(entry.url)
                key = self.key_of(url)
            except BadInput:
                self.cut_short("An entry of the list is broken, or has no address.")
                continue
            if len(self.found) >= MAX_DISCOVERED:
                raise TaskFailure("too_large", f"At most {MAX_DISCOVERED:,} ads are read from one source.")
            seen.add(key)
            self.found.setdefault(key, (entry._replace(url=url), responses))
        return rows
