"""The employer's name, where no markup gives it.

A site names itself in many places, but a job board is not the employer. So each mention is a vote, and the
deciding one is the ad's own text, which speaks of the employer and hardly ever of the board.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.html.document import Document
from jobcache.kit.page.body import Body
from jobcache.kit.page.mentions import Mention, beside_the_ad, in_body, in_titles, of_site
from jobcache.kit.page.names import core_of, initials, name_in, squeezed
from jobcache.kit.page.summary import Summary
from jobcache.kit.vocabulary import fold
from jobcache.kit.vocabulary.pages import is_generic, is_one_of, mentions, word_key, words

MAX_TEXT_LENGTH = 15_000
MAX_CANDIDATES = 40
MIN_SCORE = 3
MAX_SITE_VOTES = 3.5
_IN_ANY_ADDRESS = ("www", "co", "ac", "gov", "org", "edu", "net")

# What each kind of mention is worth.
STATED = {"label": 9, "phrase": 6, "profile": 6, "element": 5, "unit": 3.2}
BESIDE = {
    "legal form": 3.5,
    "byline": 3.5,
    "lead": 3.3,
    "careers": 3.3,
    "signature": 3.2,
    "title": 2,
    "tag": 1,
}
# These tell whose site it is, which may be a board.
SITE = {"site name": 2, "markup": 1.5, "copyright": 1.5, "logo": 1, "address": 1.5}
# Prose introduces products, teams and clients too.
PROSE = {"employs": 3.2, "about": 2, "introduction": 1}
VOTES = STATED | BESIDE | SITE | PROSE


@dataclass
class _Candidate:
    name: str
    evidence: Evidence
    key: str
    initials: str
    spoken: int  # how often the ad's text has it
    kinds: set[str] = field(default_factory=set)

    def is_akin(self, other: _Candidate) -> bool:
        """ "Acme", "Acme Robot Works" and "ARW" vouch for each other."""
        short, long = sorted((self, other), key=lambda one: len(one.key))
        is_start = long.key.startswith(short.key) and (
            len(short.key) > 3 or short is long or long.name.startswith(f"{short.name} ")
        )
        is_end = len(short.key) > 12 and long.key.endswith(short.key)
        return is_start or is_end or (len(short.key) > 2 and short.key == long.initials)

    @property
    def completeness(self) -> tuple[float, int]:
        """The name that the page sets apart is the full one, and prose has the short form."""
        return sum(VOTES[kind] for kind in self.kinds - PROSE.keys() - {"address"}), self.spoken


def find_employer(
    document: Document, title: str, body: Body, summary: Summary
) -> tuple[str, Evidence] | None:
    """The name with the most votes and its evidence, or None if no name has enough."""
    text = body.text[:MAX_TEXT_LENGTH]
    address, spoken = _address_words(document.url), fold(text)
    candidates: dict[str, _Candidate] = {}

    def count(mention: Mention) -> None:
        kind, written, evidence = mention
        name = name_in(written, title, is_stated=kind in ("label", "profile", "address"))
        if not name or (kind in PROSE and not _is_proper(name, text)):
            return
        key = squeezed(core_of(name))
        if key and key not in candidates and len(candidates) < MAX_CANDIDATES:
            candidates[key] = _Candidate(name, evidence, key, initials(name), _times_spoken(name, spoken))
        if key in candidates:
            candidates[key].kinds.add(kind)

    echoes = " ".join((text, *document.titles.values()))
    for mention in (*beside_the_ad(summary), *in_titles(document, title), *of_site(document, summary)):
        if mention.kind != "tag" or (_is_echoed(mention.text, echoes, address) and mention.text not in title):
            count(mention)
    if all(one.kinds.isdisjoint(("label", "phrase", "profile")) for one in candidates.values()):
        for mention in in_body(body, text, address):
            count(mention)
    scored = [(*_score(one, list(candidates.values()), address), one) for one in candidates.values()]
    for score, only_the_site, one in sorted(scored, key=lambda entry: -entry[0]):
        if score >= MIN_SCORE and not (only_the_site and _is_board(one.key, address, document)):
            best = max(filter(one.is_akin, candidates.values()), key=lambda other: other.completeness)
            return best.name, best.evidence
    return None


def _is_echoed(tag: str, text: str, address: list[str]) -> bool:
    """A tag beside the title may be anything, and counts only if it is found elsewhere too."""
    key = squeezed(tag)
    return tag.partition(" (")[0] in text or any(_overlap(key, word) for word in address)


def _is_proper(name: str, text: str) -> bool:
    """Any word has a capital at the start of a sentence, but a name has one in the middle too."""
    if " " in name or not name.istitle():
        return len(name) > 2
    return bool(re.search(rf"[\w,] {re.escape(name)}\b", text)) and f" {name.lower()} " not in text


def _times_spoken(name: str, spoken: str) -> int:
    core = fold(core_of(name))
    return len(re.findall(rf"{re.escape(core)}(?<!\w.{{{len(core)}}})(?!\w)", spoken))


def _score(one: _Candidate, candidates: list[_Candidate], address: list[str]) -> tuple[float, bool]:
    """A name's votes, and whether they show no more than that the site is its own."""
    akin = [other for other in candidates if one.is_akin(other)]
    kinds = {kind for other in akin for kind in other.kinds}
    if any(_overlap(one.key, word) for word in address):
        kinds.add("address")
    spoken = max(other.spoken for other in akin)
    score = sum(VOTES[kind] for kind in kinds)
    score -= max(0, sum(SITE.get(kind, 0) for kind in kinds) - MAX_SITE_VOTES)
    if kinds <= PROSE.keys():
        score += min(spoken - 1, 9)
        return min(score, MIN_SCORE + 0.1 + score / 100), False  # any name beside the title is better
    if kinds == {"title"} and " " in one.name:
        score += 1.05  # the page's title has it, and it is not the site's name
    is_site = not kinds.isdisjoint(SITE) and kinds <= {*SITE, "title", "tag"}
    if is_site and not spoken:
        return min(score, MIN_SCORE + score / 200), True  # any name that the ad itself gives is better
    return score + min(spoken, 2) * 1.25, is_site and spoken < 3


def _overlap(key: str, word: str) -> bool:
    return (
        key == word
        or (len(word) == 3 and key.startswith(word))
        or (min(len(key), len(word)) > 3 and (key in word or word in key))
    )


def _is_board(key: str, address: list[str], document: Document) -> bool:
    """Whether a site's own name is that of a job board, or of a service that hosts other firms' ads."""
    domain = address[-1] if address else ""
    if _overlap(key, domain) and any(word in domain for word in words("board_names").meanings):
        return True
    links = document.tree.tags("a")
    texts = word_key(" x ".join(node.text()[:60] for node in (*links[:100], *links[100:][-100:])))
    return mentions("boards", texts) or f"poweredby{key}" in squeezed(texts)


def _address_words(url: str) -> list[str]:
    """The names in an address that may be the employer's: the path's first, then the host's."""
    address = urlsplit(url)
    names = [*address.path.split("/")[1:2], *(address.hostname or "").split(".")[:-1]]
    names = ["".join(part for part in name.split("-") if not is_one_of("jobs", part)) for name in names]
    return [
        word
        for name in names
        if not is_generic(word_key(name)) and len(word := squeezed(name)) > 1 and word not in _IN_ANY_ADDRESS
    ]
