"""The bases of adapters for sources that list their ads."""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from jobcache.contract import Delegate, Discovery, Env, Method, TaskFailure, normalize_url
from jobcache.contract.dock import MAX_JOB_ID_LENGTH
from jobcache.kit.base.adapter import BaseAdapter, CitingEnv
from jobcache.kit.base.answers import fetch_page, fetch_page_instead
from jobcache.kit.base.fingerprints import fingerprint, shared_facts
from jobcache.kit.base.listing import MAX_PAGES, Cursor, Entry, Listing, Page
from jobcache.kit.base.nodes import Evidence, Node
from jobcache.kit.base.parsed import ParsedAd


class Address(NamedTuple):
    """What a URL says. `parts` holds the named groups of the pattern that took it."""

    url: str
    origin: str  # such as https://example.com
    parts: dict[str, str]
    ad: str  # the ad's key; '' in a board's URL

    @property
    def board(self) -> str:
        return self.parts.get("board", "")

    @property
    def query(self) -> list[tuple[str, str]]:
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
    any_host = False  # it also reads sources that its patterns don't take, when they are delegated to it
    recent_only = False  # the list leaves out older ads that are still open
    max_pages = MAX_PAGES
    # For boards on employers' own domains: a text that gives their pages away, and the path of their list.
    own_domain: tuple[str, str] | None = None
    # For a widget that holds no address: a pattern for its board's name, a text that gives the widget away,
    # and the board's address, with the pattern's groups as \1 and \2.
    embed: tuple[str, str, str] | None = None

    def board_url(self, at: Address) -> str:
        """The board that an address belongs to. With it, careers pages that link there are followed."""
        return ""

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        raise NotImplementedError(f"{type(self).__name__} needs a page(self, at, env, cursor) method")

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        return fetch_page(env, at.url)

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        # One ad is not worth a walk through a whole site's recent ads.
        limit = 1 if at.ad and self.recent_only else self.max_pages
        listing.read(lambda page_env, cursor: self.page(at, page_env, cursor), env, limit)

    def listing(self, at: Address, env: CitingEnv) -> Listing:
        def read() -> Listing:
            listing = Listing(self.key_of)
            if self.recent_only:
                listing.cut_short("This source lists only its recent ads.")
            self.read_list(listing, at, env)
            return listing

        board = (at.origin, *at.parts.values(), *at.query) if at.ad else at.url
        return env.env.once((self.id, board), read)

    def locate(self, url: str) -> Address | None:
        normalized = normalize_url(url)
        match = next(filter(None, (re.match(pattern, normalized) for pattern in self.patterns)), None)
        if not (match or self.any_host or self.own_domain):
            return None
        origin = "/".join(normalized.partition("?")[0].split("/", 3)[:3])
        return Address(url, origin, match.groupdict("") if match else {}, self._ad_in(normalized))

    def owns(self, source: str) -> bool:
        """Whether an address alone shows that it is one of this family's boards."""
        url = normalize_url(source)
        return self.spec.takes(url) or bool(self.own_domain and url.endswith(self.own_domain[1].rstrip("/")))

    def key_of(self, url: str) -> str:
        normalized = normalize_url(url)
        return self._ad_in(normalized) or normalized

    def discover(self, source: str, env: Env) -> Discovery:
        if not (at := self.locate(source)):
            raise TaskFailure("bad_url", f"{source} is not the address of a board on {self.spec.label}.")
        if at.ad:
            return super().discover(source, env)
        try:
            listing = self.listing(at, CitingEnv(env))
        except OtherSource as other:
            return Discovery(complete=False, delegate=other.delegate)
        listed = {key: entry for key, (entry, _) in listing.found.items() if entry.listed}
        in_scope = self.spec.in_scope
        entries = {key: entry for key, entry in listed.items() if in_scope(normalize_url(entry.url), source)}
        note = listing.note
        if strays := len(listed) - len(entries):
            note = note or f"{strays:,} of the list's addresses lead to other sites, and were left out."
        return Discovery(
            urls=[entry.url for entry in entries.values()],
            fingerprints=_fingerprints(list(entries.values())),
            job_ids=[entry.job_id or _id_in(key) for key, entry in entries.items()],
            complete=note is None,
            note=note,
            ttl_seconds=listing.ttl_seconds or None,
        )

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        if not (at := self.locate(url)):
            return None
        if self.ad_key and not at.ad:
            raise TaskFailure("not_ad", f"{url} is a board on {self.spec.label}, not one ad.")
        return _titled(self.parse_ad(at, env), url)

    def _ad_in(self, normalized: str) -> str:
        match = re.search(self.ad_key, normalized) if self.ad_key else None
        return match[1] if match else ""


class ListAdapter(BoardAdapter):
    """A source whose list carries its ads. Write `page` and `parse_entry`."""

    list_carries_ads = True

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        raise NotImplementedError(f"{type(self).__name__} needs a parse_entry(self, entry, at) method")

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        """Read one ad on its own. Override this where the source has a call for that."""
        return self.from_list(at.url, at, env)

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        normalized, board = normalize_url(url), self.locate(env.source) if env.source else None
        ours = self.spec.takes(normalized)
        # One of our ads may also be found through another's source, such as a sitemap.
        if board and not board.ad and (not ours or self.owns(board.url)):
            return _titled(self.from_list(url, board, env), url)
        if not ours:
            return None
        if not self.ad_key:
            raise TaskFailure("not_ad", f"{url} is a list of ads, not one ad.")
        return super().parse(url, env)

    def from_list(self, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        listing = self.listing(at, env)
        if not (found := listing.found.get(self.key_of(url))):
            return self.absent(url, at, listing, env)
        entry, responses = found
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


def _fingerprints(entries: list[Entry]) -> list[str | None]:
    """A bare address says nothing of its ad, and so has none."""

    @cache
    def of_board(board: Node) -> str:
        return fingerprint(shared_facts(board.value))

    return [
        fingerprint(row, of_board(entry.board), *[fingerprint(other.value) for other in entry.others])
        if (row := entry.node.value)
        else None
        for entry in entries
    ]


def _id_in(key: str) -> str | None:
    """The id that `ad_key` found in an address. Where it found none, the key is the address itself."""
    return None if "://" in key or len(key) > MAX_JOB_ID_LENGTH else key


def _titled(ad: ParsedAd, url: str) -> ParsedAd:
    """A success would erase the stored ad's fields, so an answer of another shape must not pass for one."""
    if "title" not in ad:
        raise TaskFailure("bad_response", f"The source's answer for {url} has no title.")
    return ad


def name_from_url(ad: ParsedAd, name: str) -> None:
    """Where a board names no employer, its name in the URL stands in."""
    ad.fill("organization", name, Evidence("text-range", "url", name))


def set_remote_from(ad: ParsedAd, allowed: Node) -> None:
    """A remote-only board's ad. `allowed` says where applicants may live, which is never a town."""
    ad.set("remote", "remote")
    ad.take(allowed, location="")
    ad.take(allowed.holding(allowed.text.removesuffix(" Only")), country_code="")
    for name in ("locality", "region", "country_code"):
        if name not in ad:
            ad.unknown(name, "The ad only says where applicants may live.")


def set_places(ad: ParsedAd, *places: Node) -> None:
    """Join an ad's places into `location`, the main one first."""
    named = [place for place in places if place.text]
    if named:
        ad.set("location", "; ".join(dict.fromkeys(place.text for place in named))[:2000], named[0])
