"""The boards that a page uses, found by what each adapter declares of its family."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from urllib.parse import unquote, urlsplit

from jobcache.contract import BadInput, Delegate, Env, TaskFailure, host_of, normalize_url
from jobcache.kit import registry
from jobcache.kit.base.adapter import CitingEnv
from jobcache.kit.base.answers import checked
from jobcache.kit.base.board import BoardAdapter
from jobcache.kit.base.listing import Listing
from jobcache.kit.careers.links import is_within, names_jobs, resolved, site_name
from jobcache.kit.html.document import Document
from jobcache.kit.page.names import squeezed

MAX_ADDRESSES = 5_000  # looked at on one page
MAX_STRANGERS = 3  # a page that points to more boards under other names is no one employer's
MAX_BOARDS = 12
MAX_SCRIPTS = 3

_ADDRESS = re.compile(r"//[\w.-]{4,200}+[^\s\"'`<>\\)]{0,500}+")
_ENCODED = re.compile(r"%2[Ff]%2[Ff][\w.%-]{4,500}+")  # an address inside another's query
_ESCAPES = {"\\/": "/", "\\u002F": "/", "\\u002f": "/", "&#x2F;": "/", "\\u0026": "&", "&quot;": '"'}
_CONSTANT = re.compile(r"""(?<![\w$])([\w$]{2,40}+)["']?\s{0,3}[=:]\s{0,3}["'`]([\w.-]{2,60})["'`]""")
# `https://host/${board}`, or "https://host/" + board.
_VARIABLE = re.compile(
    r"""(?<=[/=])(?:\$\{\s?|["']\s{0,3}\+\s{0,3})(?:\w+\()?(?:[\w$]+\.)*+([\w$]+)\)?\s?\}?"""
)


@dataclass
class Board:
    """A board that a page points to."""

    family: BoardAdapter
    url: str
    slug: str = ""
    is_sure: bool = False  # it bears the site's name, or the page embeds it

    @property
    def delegate(self) -> Delegate:
        return Delegate(url=self.url, adapter_id=self.family.id)

    def first_page(self, env: Env) -> Listing:
        """The start of the board's list. Raises TaskFailure if there is no such board."""
        if not (at := self.family.locate(self.url)):
            raise TaskFailure("not_found", f"{self.url} is no board on {self.family.spec.label}.")
        listing = Listing(self.family.key_of, 1)
        self.family.read_list(listing, at, CitingEnv(env))
        return listing


def families() -> list[BoardAdapter]:
    """The installed adapters that read one system's boards."""
    return [a for a in registry.adapters().values() if isinstance(a, BoardAdapter) and not a.generic]


def addresses_in(page: Document) -> Counter[str]:
    """Every address in the page's links, frames, scripts and data, with how often it stands there."""
    markup = page.html
    for escape, character in _ESCAPES.items():
        markup = markup.replace(escape, character)
    scripts = [
        text for node in page.tree.tags("script") if "//" in (text := node.text()) and len(text) < 50_000
    ]
    markup = " ".join([markup, *map(_with_constants, scripts), *map(unquote, _ENCODED.findall(markup))])
    return Counter("https:" + address.replace("&amp;", "&") for address in _ADDRESS.findall(markup))


def _with_constants(script: str) -> str:
    """A script that builds an address from a constant, with the constant put in."""
    if not _VARIABLE.search(script):
        return ""
    constants = dict(_CONSTANT.findall(script))
    return _VARIABLE.sub(lambda variable: constants.get(variable[1], " "), script)


def boards_in(page: Document, addresses: Counter[str]) -> list[Board]:
    """The boards that may be this employer's, the one named most often first."""
    linked = {url.partition("//")[2] for url in page.links}
    own_name, found = squeezed(site_name(page.url)), dict[str, Board]()
    counts = Counter[str]()
    for address, count in (addresses + Counter([page.url, *_widgets(page)])).most_common(MAX_ADDRESSES):
        if named := _board_at(address, page.url):
            board, is_ad = named
            board = found.setdefault(board.url.lower(), board)
            is_embedded = not is_ad and address.partition("//")[2] not in linked
            board.is_sure |= is_embedded or _is_named(board, own_name)
            counts[board.url.lower()] += count
    boards = [found[url] for url, _ in counts.most_common()]
    named_alike = [board for board in boards if _is_named(board, own_name)]
    strangers = {(board.family.id, board.slug) for board in boards if board not in named_alike}
    if len(strangers) > MAX_STRANGERS:
        return named_alike[:MAX_BOARDS]
    # Beside the employer's own board, a mere link to another is a partner's or a sister firm's.
    sure = [board for board in boards if board.is_sure]
    return (sure or [board for board in boards if not _is_linked_as_another_firm(board, page)])[:MAX_BOARDS]


def _is_linked_as_another_firm(board: Board, page: Document) -> bool:
    """Outside its careers page, a site links to a partner's or a client's board by that firm's name."""
    if names_jobs(page.url) or not (slug := squeezed(board.slug)):
        return False
    anchors = (node for node in page.css("a[href]") if board.slug in (node.attributes.get("href") or ""))
    texts = [anchor.text()[:200] for anchor in anchors]
    return bool(texts) and all(squeezed(text).startswith(slug) and not names_jobs(text) for text in texts)


def boards_in_scripts(page: Document, env: Env) -> list[Board]:
    """The boards that the site's own script files ask for, where these are named like careers.js."""
    urls = (page.absolute(node.attributes.get("src") or "") for node in page.css("script[src]"))
    own = [url for url in urls if url and is_within(url, page.url) and names_jobs(urlsplit(url).path)]
    for url in own[:MAX_SCRIPTS]:
        with suppress(TaskFailure, BadInput):
            code = checked(env.fetch(url)).body.replace(b"<", b" ")
            script = Document(b"<script>" + code, page.url)
            if found := boards_in(script, addresses_in(script)):
                return found
    return []


def _is_named(board: Board, own_name: str) -> bool:
    slug = squeezed(board.slug)
    return min(len(slug), len(own_name)) > 2 and (slug in own_name or own_name in slug)


def _widgets(page: Document) -> Iterator[str]:
    for pattern, sign, address in filter(None, (family.embed for family in families())):
        if sign in page.html:
            yield from (unescape(widget.expand(address)) for widget in re.finditer(pattern, page.html))


def _board_at(address: str, page_url: str) -> tuple[Board, bool] | None:
    """The board that an address belongs to, and whether the address is one of its ads."""
    with suppress(BadInput):
        url = normalize_url(address)
        for family in families():
            # A path alone, such as /search-jobs, proves nothing of another firm's site.
            is_theirs = family.spec.takes(url) and (family.owns(url) or is_within(url, page_url))
            if is_theirs and (at := family.locate(url)) and (board := family.board_url(at)):
                return Board(family, board, at.board), bool(at.ad)
    return None


def boards_on_own_domain(page: Document, env: Env) -> list[Board]:
    """The board that serves this very site, if the page has a family's telltale text and its list answers."""
    for family in families():
        if family.own_domain and family.own_domain[0] in page.html:
            board = Board(family, resolved(page.url, family.own_domain[1]) or page.url, is_sure=True)
            with suppress(TaskFailure, BadInput):
                board.first_page(env)
                return [board]
    return []


def families_hinted(addresses: Counter[str]) -> list[BoardAdapter]:
    """The families whose scripts or API a page calls, though no address there names a board."""
    hosts = {address.split("/")[2] for address in addresses}

    def is_called(family: BoardAdapter) -> bool:
        domain = ".".join(host_of(family.named_board.format("x")).split(".")[-2:])
        endings = (f".{domain}", *(f".{sign}" for sign in (family.own_domain or ())[:1]))
        return any(f".{host}".endswith(endings) and not host.startswith("www.") for host in hosts)

    return [family for family in families() if family.named_board and is_called(family)]


def answering(boards: list[Board], env: Env) -> tuple[list[Board], TaskFailure | None]:
    """Drop the boards that are gone, or empty beside one with ads. Also says why one is gone."""
    full: list[Board] = []
    empty: list[Board] = []
    failure = None
    for board in boards:
        try:
            (full if board.first_page(env).found else empty).append(board)
        except TaskFailure as error:
            # Keep the board, as its own reading will tell whether it exists, unless only its path suggested
            # it.
            if (error.error.retryable or error.code == "robots") and board.family.owns(board.url):
                full.append(board)
            failure = failure or error
    return full or empty[:1], failure
