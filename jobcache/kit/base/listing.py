"""A source's list of ads, read page by page, and whether it is whole."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from jobcache.contract import BadInput, Response, TaskFailure, normalize_url, public_url, sha256
from jobcache.contract.dock import MAX_DISCOVERED, MAX_JOB_ID_LENGTH
from jobcache.kit.base.adapter import CitingEnv
from jobcache.kit.base.nodes import Node
from jobcache.kit.base.rows import as_node
from jobcache.kit.careers.links import is_ad_address, is_careers_address

MAX_PAGES = 2_000
MAX_TTL_SECONDS = 86_400
NO_ROUTE = ("not_found", "robots")


class Entry(NamedTuple):
    """One ad in a list. Give its `node` even if the list lacks the ad's text: it is the ad's fingerprint."""

    url: str
    node: Node = Node(None)
    board: Node = Node(None)  # what the list says of all its ads, such as the employer's name
    listed: bool = True  # an unlisted ad is open, but not discovered
    others: Sequence[Node] = ()  # further rows about the same ad
    id: str = ""  # the source's own id of the job, if that is neither the node's `id` or `guid`, nor `ad_key`

    @property
    def job_id(self) -> str:
        """The id as a Discovery holds it, or '' if the entry gives none."""
        row = self.node.value
        given = self.id or (type(row) is dict and (row.get("id") or row.get("guid") or row.get("Id")))
        if type(given) is not str:
            given = Node(given).text
        fits = len(given) <= MAX_JOB_ID_LENGTH and given.isprintable()
        return given if fits else sha256(given.encode(errors="replace"))


class Cursor(NamedTuple):
    """Which page to read."""

    number: int = 1
    offset: int = 0  # the rows received so far
    token: str = ""  # the last page's `more`, if that was text


class Page(NamedTuple):
    """One page of a list, as an adapter's `page` returns it."""

    entries: Iterable[Entry]
    total: float = 0  # the rows in the whole list, if the source says. Only the first page's counts.
    more: bool | str = False  # whether another page may follow; or its address or cursor
    ttl_seconds: float = 0  # the source asks not to be read again sooner


type PageReader = Callable[[CitingEnv, Cursor], Page]


class Listing:
    """Entries by the ad's key, each with the Responses that it came from."""

    def __init__(self, key_of: Callable[[str], str], max_pages: int = MAX_PAGES) -> None:
        self.key_of, self.max_pages = key_of, max_pages
        self.found: dict[str, tuple[Entry, list[Response]]] = {}
        self.responses: list[Response] = []
        self._shared: set[str] = set()  # the keys of links that several jobs have
        self.note: str | None = None  # why the list may lack open ads
        self.broke_off = False  # another try may bring more
        self.ttl_seconds = 0.0

    def cut_short(self, why: str) -> None:
        """Note that the list may lack open ads, so that it closes none."""
        self.note = self.note or why[:1000]

    def read_first(self, env: CitingEnv, *routes: PageReader, after: Sequence[str] = NO_ROUTE) -> None:
        """Read the list by the first route that works. The next is tried `after` these failures."""
        failures: list[TaskFailure] = []
        for route in routes:
            try:
                return self.read(route, env)
            except TaskFailure as failure:
                is_no_list = failures and failure.code in ("bad_response", "not_recorded", *NO_ROUTE)
                if not (failure.code in after or is_no_list):
                    raise
                failures.append(failure)
        # Prefer another route's failure to a bar by robots.txt, which says less about the board.
        raise min(failures, key=lambda failure: failure.code == "robots")

    def read(self, page_at: PageReader, env: CitingEnv) -> None:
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
                if cursor.number > self.max_pages:
                    self.cut_short(f"Only the list's first {self.max_pages:,} pages are read.")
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
            if not isinstance(entry.node, Node):
                entry = entry._replace(node=as_node(entry.node))
            try:
                url = public_url(entry.url)
                key = self.key_of(url)
            except BadInput:
                self.cut_short("An entry of the list is broken, or has no address.")
                continue
            if len(self.found) >= MAX_DISCOVERED:
                raise TaskFailure("too_large", f"At most {MAX_DISCOVERED:,} ads are read from one source.")
            if url != entry.url:
                entry = entry._replace(url=url)
            if key in self._shared or self._is_shared(key, entry):
                key, entry = self._set_apart(key, entry, seen)
            seen.add(key)
            self.found.setdefault(key, (entry, responses))
        return rows

    def _is_shared(self, key: str, entry: Entry) -> bool:
        """Some feeds give every job the same link. A careers page's counts though one job has it today."""
        if key in self.found:
            return key == normalize_url(entry.url) and _name(entry) != _name(self.found[key][0])
        is_section = "://" in key and "#" not in key and is_careers_address(key) and not is_ad_address(key)
        return is_section and bool(_name(entry))

    def _set_apart(self, key: str, entry: Entry, seen: set[str]) -> tuple[str, Entry]:
        """Give each job that shares a link an address of its own, whatever their order in the list."""
        self._shared.add(key)
        if key in self.found:
            first, responses = self.found.pop(key)
            seen.discard(key)
            self._add([first], responses, seen)
        entry = entry._replace(url=f"{entry.url}{'/' if '#' in entry.url else '#!'}job={_name(entry)}")
        return self.key_of(entry.url), entry


def _name(entry: Entry) -> str:
    """What tells a job from others with its link: its id, or else its title."""
    job_id = entry.job_id
    name = job_id if job_id and job_id != entry.url else entry.node["title"].text
    return name if len(name) <= 40 and quote(name, safe="") == name else sha256(name)[:12]
