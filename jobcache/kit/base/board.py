"""The bases of adapters for sources that list their ads."""

import re
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from jobcache.contract import (
    AdapterSpec,
    Delegate,
    Discovery,
    Env,
    Method,
    Response,
    TaskFailure,
    host_of,
    normalize_url,
)
from jobcache.contract.dock import MAX_JOB_ID_LENGTH
from jobcache.kit.base.adapter import BaseAdapter, CitingEnv, checked_spec
from jobcache.kit.base.answers import fetch_document, fetch_page, fetch_page_instead
from jobcache.kit.base.filling import FROM_URL, display_name
from jobcache.kit.base.fingerprints import fingerprint, shared_facts
from jobcache.kit.base.listing import MAX_PAGES, Cursor, Entry, Listing, Page
from jobcache.kit.base.nodes import Evidence, Node
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.base.rows import Row, rows_around, rows_in

if TYPE_CHECKING:
    from jobcache.kit.html.document import Document


_PASSING = ("network", "timeout", "server_error", "rate_limited", "declined")


class Address(NamedTuple):
    """What a URL says. `parts` holds the named groups of the pattern that took it."""

    url: str
    origin: str  # such as https://example.com
    parts: dict[str, str]
    ad: str  # the ad's key; '' in a board's URL

    @property
    def board(self) -> str:
        """The pattern's `board` group, or ''."""
        return self.parts.get("board", "")

    @property
    def query(self) -> list[tuple[str, str]]:
        """The URL's parameters, in their order."""
        return parse_qsl(urlsplit(self.url).query)


class OtherSource(TaskFailure):
    """Raised by `page` where a list turns out to be another adapter's."""

    def __init__(self, url: str, adapter_id: str) -> None:
        super().__init__("bad_response", f"{url} is a source for the adapter {adapter_id}.")
        self.delegate = Delegate(url=url, adapter_id=adapter_id)


class BoardAdapter(BaseAdapter):
    """A source with a list, and a request for each ad. Write `page` and `parse_ad`."""

    method: Method = "api"
    ad_key = ""  # finds an ad's id, as its first group, in its normalized URL on any host
    # Patterns for boards and ads on employers' own hosts. Another site with such a path goes to `page`.
    paths: tuple[str, ...] = ()
    any_host = False  # it also reads sources that its patterns don't take, when they are delegated to it
    recent_only = False  # the list leaves out older ads that are still open
    max_pages = MAX_PAGES
    # For boards on employers' own domains: a text that gives their pages away, and the path of their list.
    own_domain: tuple[str, str] | None = None
    # For a widget that holds no address: a pattern for its board's name, a text that gives the widget away,
    # and the board's address, with the pattern's groups as \1 and \2.
    embed: tuple[str, str, str] | None = None
    named_board = ""  # a board's address with {} for the employer's slug, where no more is needed

    @cached_property
    def spec(self) -> AdapterSpec:
        spec = super().spec
        return checked_spec({**dict(spec), "patterns": (*spec.patterns, *self.paths)}, type(self).__name__)

    def board_url(self, at: Address) -> str:
        """The board that an address belongs to. With it, careers pages that link there are followed."""
        return self.named_board.format(at.board) if at.board else ""

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        """Fetch one page of the board's list."""
        raise NotImplementedError(f"{type(self).__name__} needs a page(self, at, env, cursor) method")

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        """Fetch and read one ad. By default, the page reader reads the ad's own page."""
        return fetch_page(env, at.url)

    def parse_plain_page(self, at: Address, env: CitingEnv) -> ParsedAd:
        """Read an ad whose page lacks this family's markup. It may be another site's, with such a path."""
        ad = fetch_page(env, at.url)
        if not self.owns(at.url):
            ad.set("source", host_of(at.url).removeprefix("www."))
        return ad

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        """Fill the listing from `page`. Override this where a list has several parts or routes."""
        listing.read(partial(self.page, at), env)

    def listing(self, at: Address, env: CitingEnv) -> Listing:
        """The board's list, which is read once for all the ads of a reading."""

        def read() -> Listing:
            # One ad is not worth a walk through a whole site's recent ads.
            listing = Listing(self.key_of, 1 if at.ad and self.recent_only else self.max_pages)
            if self.recent_only:
                listing.cut_short("This source lists only its recent ads.")
            self.read_list(listing, at, env)
            return listing

        board = (at.origin, *at.parts.values(), *at.query) if at.ad else at.url
        return env.env.once((self.id, board), read)

    def entries_in(self, page: Document, container: str = "body") -> list[Entry]:
        """A page's links to ads, as `ad_key` tells them, each with the row around it."""
        links: dict[str, tuple[str, Row]] = {}
        for link in rows_in(page, container, "a[href]"):
            whole = link.link().partition("#")[0]
            url = bare if self._ad_in(bare := whole.partition("?")[0]) else whole
            if ad := self._ad_in(url):
                links.setdefault(ad, (url, link))
        rows = rows_around([link for _, link in links.values()])
        return [Entry(url, row) for (url, _), row in zip(links.values(), rows, strict=True)]

    def locate(self, url: str) -> Address | None:
        """What a URL says, or None if it can't be this adapter's."""
        normalized = normalize_url(url)
        match = next(filter(None, (re.match(pattern, normalized) for pattern in self.spec.patterns)), None)
        if not (match or self.any_host or self.own_domain):
            return None
        origin = "/".join(normalized.partition("?")[0].split("/", 3)[:3])
        return Address(url, origin, match.groupdict("") if match else {}, self._ad_in(normalized))

    def owns(self, source: str) -> bool:
        """Whether an address alone shows that it is one of this family's boards."""
        url, path = normalize_url(source), self.own_domain[1].rstrip("/") if self.own_domain else ""
        if self.spec.takes(url):
            return any(re.match(pattern, url) for pattern in self.patterns)
        return bool(path) and url.endswith(path)

    def key_of(self, url: str) -> str:
        """What an ad is known by in its list: the id in its URL, or else the normalized URL."""
        normalized = normalize_url(url)
        return self._ad_in(normalized) or normalized

    def discover(self, source: str, env: Env) -> Discovery:
        """List a board's ads with their fingerprints. Given one ad's URL, list that ad alone."""
        if not (at := self.locate(source)):
            raise TaskFailure("bad_url", f"{source} is not the address of a board on {self.spec.label}.")
        if at.ad:
            return super().discover(source, env)
        try:
            listing = self.listing(at, CitingEnv(env))
        except OtherSource as other:
            return Discovery(complete=False, delegate=other.delegate)
        except TaskFailure as failure:
            if failure.code in ("not_found", "bad_response", "robots") and self._is_lookalike(source, env):
                return Discovery(complete=False, delegate=Delegate(url=source, adapter_id="page"))
            raise
        listed = {key: entry for key, (entry, _) in listing.found.items() if entry.listed}
        in_scope = self.spec.in_scope
        entries = {key: entry for key, entry in listed.items() if in_scope(normalize_url(entry.url), source)}
        note = listing.note
        if strays := len(listed) - len(entries):
            note = note or f"{strays:,} of the list's addresses lead to other sites, and were left out."
        return Discovery(
            urls=[entry.url for entry in entries.values()],
            fingerprints=_fingerprints(list(entries.values()), self.spec.list_carries_ads),
            job_ids=[entry.job_id or _id_in(key) for key, entry in entries.items()],
            complete=note is None,
            note=note,
            ttl_seconds=listing.ttl_seconds or None,
        )

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        """Check that the URL is an ad's, and read it with `parse_ad`."""
        if not (at := self.locate(url)):
            return None
        if self.ad_key and not at.ad:
            raise TaskFailure("not_ad", f"{url} is a board on {self.spec.label}, not one ad.")
        return self._finished(self.parse_ad(at, env), url, at, env)

    def _finished(self, ad: ParsedAd, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        # A success would erase the stored ad's fields, so an answer of another shape must not pass for one.
        if "title" not in ad:
            raise TaskFailure("bad_response", f"The source's answer for {url} has no title.")
        named = ad.evidence("organization")
        if named and named.locator == FROM_URL and (board := self.board_url(at)):
            _name_employer(ad, board, env)
        return ad

    def _is_lookalike(self, source: str, env: Env) -> bool:
        """Whether a source whose list failed is an ordinary page that only has this family's path."""
        if self.owns(source) or not self.spec.takes(normalize_url(source)):
            return False
        try:
            page = fetch_document(env, source)
        except TaskFailure:
            return False
        # A challenge or a blank answer has no links, and says nothing about whose site it is.
        return len(page.links) > 2 and not (self.own_domain and self.own_domain[0] in page.html)

    def _is_board(self, at: Address) -> bool:
        return not at.ad and (self.spec.takes(normalize_url(at.url)) or self.owns(at.url))

    def _ad_in(self, normalized: str) -> str:
        match = re.search(self.ad_key, normalized) if self.ad_key else None
        return match[1] if match else ""


class ListAdapter(BoardAdapter):
    """A source whose list carries its ads. Write `page` and `parse_entry`."""

    list_carries_ads = True

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        """Read an ad from its row, `entry.node`. An entry without a row is read from its own page instead."""
        raise NotImplementedError(f"{type(self).__name__} needs a parse_entry(self, entry, at) method")

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        """Read one ad on its own. Override this where the source has a call for that."""
        return self.from_list(at.url, at, env)

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        """Read an ad from the list of the source that is being read, or else with `parse_ad`."""
        normalized, board = normalize_url(url), self.locate(env.source) if env.source else None
        ours = self.spec.takes(normalized)
        # One of our ads may also be found through another's source, such as a sitemap.
        if board and not board.ad and (not ours or self._is_board(board)):
            return self._finished(self.from_list(url, board, env), url, board, env)
        if not ours:
            return None
        if not self.ad_key:
            raise TaskFailure("not_ad", f"{url} is a list of ads, not one ad.")
        return super().parse(url, env)

    def from_list(self, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        """Read an ad from the list of the board at an address."""
        listing = self.listing(at, env)
        if not (found := listing.found.get(self.key_of(url))):
            return self.absent(url, at, listing, env)
        entry, responses = found
        if entry.node.value is None:
            return fetch_page(env, entry.url)
        env.cite(*responses)
        return self.parse_entry(entry, at)

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """Answer for an ad that the list lacks. Only a whole list can close it."""
        if listing.note is None:
            env.cite(*listing.responses)
            raise TaskFailure("closed", f"The ad is no longer in the board's list on {self.spec.label}.")
        if at.ad:
            return fetch_page_instead(env, url, "The ad is not in the list.")
        code = "bad_response" if listing.broke_off else "unlisted"
        raise TaskFailure(code, f"The ad is not in the list, but may still be open. {listing.note}")


class ListAndPageAdapter(ListAdapter):
    """A source whose list has some facts of each ad, and whose pages have the rest.

    Write `page` and `parse_entry`. The list's facts win, and the longer of the two descriptions.
    """

    list_carries_ads = False

    def parse_page(self, url: str, env: CitingEnv) -> ParsedAd:
        """Read an ad's own page. By default, the page reader does."""
        return fetch_page(env, url)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        """An ad that is read on its own may be open though no list has it, so its page has the last word."""
        try:
            is_listed = self.board_url(at) and self.key_of(at.url) in self.listing(at, env).found
        except TaskFailure as failure:
            ad = self.parse_page(at.url, env)
            ad.missed(failure)
            return ad
        return self.from_list(at.url, at, env) if is_listed else self.parse_page(at.url, env)

    def from_list(self, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        """Read an ad's row, then its page. Without the page the ad is partial, and erases nothing."""
        ad = super().from_list(url, at, env)
        try:
            page = self.parse_page(url, env)
        except TaskFailure as failure:
            why = f"The ad is listed, but its page could not be read. {failure}"
            ad.missed(TaskFailure("bad_response", why) if failure.retry_after is None else failure)
            return ad
        if len(page.get("description_html") or "") > len(ad.get("description_html") or ""):
            ad.drop("description_html")
        if (named := ad.evidence("organization")) and named.locator == FROM_URL and page.get("organization"):
            ad.drop("organization")
        ad.merge(page)
        return ad

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """A whole list closes an ad that it lacks. Otherwise the ad's page decides."""
        if listing.note is None:
            return super().absent(url, at, listing, env)
        return fetch_page_instead(env, url, "The ad is not in the list.")


def _name_employer(ad: ParsedAd, board: str, env: CitingEnv) -> None:
    """Replace a slug with the name on the board's own page, which is fetched once in a reading."""
    slug = ad.get("organization")

    def read() -> tuple[str | None, list[Response]]:
        own = CitingEnv(env.env)
        try:
            return display_name(fetch_document(own, board), slug), own.responses
        except TaskFailure as failure:
            if failure.code in _PASSING:
                raise
            return None, []

    try:
        name, responses = env.env.once(("display name", board), read)
    except TaskFailure as failure:
        ad.drop("organization")  # or the slug would replace the name that the store has
        ad.missed(failure)
        return
    if name:
        env.cite(*responses)
        ad.set("organization", name, Evidence("html", "title", name, method="html"))


def _fingerprints(entries: list[Entry], list_carries_ads: bool) -> list[str | None]:
    """A bare address says nothing of its ad, and so has none."""

    @cache
    def of_board(board: Node) -> str:
        return fingerprint(shared_facts(board.value))

    def content_of(node: Node) -> object:
        # An ad that is read from a page's row may take values from its attributes too.
        return node.element.html if list_carries_ads and isinstance(node, Row) else node.value

    return [
        fingerprint(row, of_board(entry.board), *[fingerprint(other.value) for other in entry.others])
        if (row := content_of(entry.node))
        else None
        for entry in entries
    ]


def _id_in(key: str) -> str | None:
    """The id that `ad_key` found in an address. Where it found none, the key is the address itself."""
    return None if "://" in key or len(key) > MAX_JOB_ID_LENGTH else key
