"""Whose board is this? Another firm's ads under an employer's name are worse than none."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from jobcache.contract import BadInput, Env, TaskFailure, host_of
from jobcache.kit.base.adapter import CitingEnv
from jobcache.kit.base.answers import fetch_document
from jobcache.kit.base.board import ListAdapter
from jobcache.kit.base.listing import Listing
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.careers.boards import Board
from jobcache.kit.careers.employer import Employer
from jobcache.kit.careers.links import site_name
from jobcache.kit.page.names import core_of, squeezed, without_careers
from jobcache.kit.page.title import SEPARATOR
from jobcache.kit.text import html_to_text
from jobcache.kit.vocabulary.pages import is_generic, word_key

SAMPLE = 5  # ads that are read, where the list carries them

_WRITTEN_HOST = re.compile(r"(?:https?://|www\.|@)([\w-]{1,63}(?:\.[\w-]{1,63}){1,4})")
_AFFIXES = re.compile(
    r"^(?:get|try|use|join|go|my|the|hello|weare|with|about|lifeat|workat|werkenbij)"
    r"|(?:careers?|karriere|jobs|hq|inc|corp|group|app|labs|ai|global|usa?)$"
)


@dataclass(frozen=True)
class Owner:
    """What a board says of the employer behind it."""

    names: tuple[str, ...]  # as its ads or its page's title state it
    website: str  # the name in the domain that its ads lead to, if they do
    texts: tuple[str, ...]
    titles: frozenset[str]

    def is_same_as(self, other: Owner) -> bool:
        """Whether two boards of one name share a website, a paragraph or most jobs."""
        if self.website and other.website:
            return self.website == other.website
        ours, theirs = (
            {line for text in one.texts for line in text.split("\n") if len(line) > 80}
            for one in (self, other)
        )
        return (
            bool(ours & theirs)
            or len(self.titles & other.titles) > min(len(self.titles), len(other.titles)) / 2
        )


def owner_of(board: Board, listing: Listing, env: Env) -> Owner:
    """Read from the board's first ads, and from its page's title if these name no employer."""
    ads = _first_ads(board, listing, env)
    stated = (ad for ad in ads if (cited := ad.evidence("organization")) is None or cited.locator != "url")
    names = [name for ad in stated if (name := ad.get("organization"))]
    if not names:
        with suppress(TaskFailure):
            page = fetch_document(env, board.url)
            names = [title for title in page.titles.values() if not _is_vendor(title, board)]
    sites = [ad.get("organization_url") for ad in ads] + [
        entry.url for entry, _ in islice(listing.found.values(), 1)
    ]
    own_sites = (site_name(url) for url in sites if url)
    return Owner(
        tuple(dict.fromkeys(names)),
        next((name for name in own_sites if name != site_name(board.url)), ""),
        tuple(ad.get("description") or html_to_text(ad.get("description_html") or "") for ad in ads),
        frozenset(word_key(ad.get("title") or "") for ad in ads),
    )


def _is_vendor(title: str, board: Board) -> bool:
    """A board's page may be a shell whose title is "Jobs", or the system's own name."""
    return is_generic(word_key(title)) or name_key(title) == name_key(board.family.spec.label)


def _first_ads(board: Board, listing: Listing, env: Env) -> list[ParsedAd]:
    family, ads = board.family, []
    for entry, _ in islice(listing.found.values(), SAMPLE if family.list_carries_ads else 1):
        with suppress(TaskFailure, BadInput):
            if isinstance(family, ListAdapter) and (at := family.locate(board.url)):
                ads.append(family.parse_entry(entry, at))
            elif ad := family.parse(entry.url, CitingEnv(env)):
                ads.append(ad)
    return ads


def proof_of(employer: Employer, owner: Owner) -> str | None:
    """Why a board is this employer's, or None if that can't be shown."""
    site = squeezed(employer.site_name)
    if site and squeezed(owner.website) == site:
        return f"its ads lead to {employer.domain}"
    wanted = name_key(employer.name)
    names_domain = employer.domain and any(_domain(employer.domain).search(text) for text in owner.texts)
    websites = [owner.website] if owner.website else [] if names_domain else _sites_named(wanted, owner.texts)
    if site and websites and not any(_is_one_site(site, squeezed(other), wanted) for other in websites):
        return None  # The board is a namesake's.
    for stated in owner.names:
        keys = {name_key(part) for part in (stated, *SEPARATOR.split(stated))} - {""}
        # "Acme" alone is not "Acme Robotics", but it is if its domain is acmerobotics.com.
        if wanted in keys or site in keys or employer.name.casefold() == stated.casefold():
            return f"it calls itself “{stated}”" + (f" and names {employer.domain}" if names_domain else "")
    if names_domain:
        return f"its ads name {employer.domain}"
    if not owner.names and owner.texts and all(_speaks_of(employer.name, text) for text in owner.texts):
        return f"its ads speak of {employer.name}"
    return None


def _sites_named(name: str, texts: tuple[str, ...]) -> list[str]:
    """The sites in a board's ads that bear a name, as "novaskin" bears "nova"."""
    sites = (site_name(f"https://{host}") for text in texts for host in _WRITTEN_HOST.findall(text))
    return [site for site in sites if name and name in squeezed(site)]


def _is_one_site(one: str, other: str, name: str) -> bool:
    """A firm has "acme", "getacme" and "acmecareers", but "acmedental" is another's unless it is so named."""
    short, long = sorted((one, other), key=len)
    return (short in long and long == name) or _AFFIXES.sub("", one) == _AFFIXES.sub("", other)


def name_key(name: str) -> str:
    """One spelling for "Acme", "ACME, Inc.", "The Acme Group" and "Jobs at Acme"."""
    core = core_of(without_careers(name.strip()))
    core = re.sub(r"(?i)(?<=\w)(?: (?:group|holdings?|company)|\.(?:com|io|ai))$", "", core)
    core = re.sub(r"(?i) (?:&|and) ", " ", core)
    return squeezed(core) or "".join(core.casefold().split())


def _domain(domain: str) -> re.Pattern[str]:
    bare = host_of(f"https://{domain}").removeprefix("www.")
    return re.compile(rf"(?<![\w-]){re.escape(bare)}(?![\w-]|\.\w)", re.IGNORECASE)


def _speaks_of(name: str, text: str) -> bool:
    """Whether the name stands whole: not in a longer one, nor as a common word that opens a sentence."""
    core = re.escape(core_of(name))
    return (
        bool(name)
        and re.search(rf"\b(?:[Aa]bout|[Aa]t|[Jj]oin|bei|bij|chez) {core}\b(?! [A-Z])", text) is not None
    )
