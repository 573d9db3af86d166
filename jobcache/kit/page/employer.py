"""The employer's name, where no markup gives it.

A site names itself in many places, but a job board is not the employer. So each mention is a vote, and the
deciding one is the ad's own text, which speaks of the employer and hardly ever of the board.
"""

import html
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import urlsplit

from jobcache.kit.gazetteer import look_up
from jobcache.kit.page.body import Body
from jobcache.kit.page.document import Document, is_a
from jobcache.kit.page.layout import tidy
from jobcache.kit.page.places import is_place
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR, page_titles
from jobcache.kit.page.vocabulary import (
    after_opening,
    fold,
    is_generic,
    is_one_of,
    labels,
    mentions,
    names_occupation,
    opens_with,
    words,
)
from jobcache.kit.parsed import Evidence
from jobcache.kit.terms import employment_types, remote_mode
from jobcache.kit.vocabulary import fold as unaccented
from jobcache.kit.vocabulary import plain_words

MAX_LENGTH = 80
MAX_TEXT_LENGTH = 15_000
MIN_SCORE = 3

# What each kind of mention is worth. Those of SITE tell whose site it is, which may be a board.
VOTES = {
    "label": 9, "phrase": 6, "element": 5, "legal form": 3, "introduction": 2, "about": 2, "title": 2, "tag": 1, "signature": 2, "byline": 3, "lead": 2.1,
    "site name": 2, "markup": 1.5, "copyright": 1.5, "logo": 1, "address": 1.5,
}  # fmt: skip
SITE = {"site name", "markup", "copyright", "logo", "address"}

_NAME = r"\d?[A-ZÀ-ÖØ-Þ][\w&'’.+-]*+(?: (?:(?:&|and|of|de|für|voor|en|y) )?[A-ZÀ-ÖØ-Þ][\w&'’.+-]*+){0,5}"
_STREET = re.compile(r"^\d{1,4},? [^\W\d]+ [^\W\d]|^[^\W\d]{5,}\.? \d{1,3}\b")
_NO_LETTERS = (string.punctuation + string.whitespace).encode()
_EDGES = " ,:;-–—|@&"
_NO_NAME = re.compile(r"\d{3}|^\d+ |[:$€£%?]")
_NAMES = re.compile(_NAME)
_NAME_AT_END = re.compile(
    rf"(?:^|[.!?] |\n)(?:[^\W\d]{{2,3}} )??({_NAME}(?:, \w{{2,4}}\.?)?)(?: \([^()]{{1,30}}\)| in {_NAME})? $"
)
_COPYRIGHT = re.compile(rf"(?:[\s\d,–-]|Copyright|by){{0,40}}+({_NAME})")


@dataclass
class _Candidate:
    name: str
    evidence: Evidence
    kinds: set[str] = field(default_factory=set)


def find_employer(
    document: Document, title: str, body: Body, summary: Summary
) -> tuple[str, Evidence] | None:
    text = body.text[:MAX_TEXT_LENGTH]
    address = _address_words(document.url)
    candidates: dict[str, _Candidate] = {}
    for kind, written, evidence in (
        *_beside_the_ad(summary), *_in_titles(document, title), *_in_body(body, text, address), *_of_site(document)
    ):  # fmt: skip
        if name := _cleaned(written, title, kind):
            candidates.setdefault(_key(name), _Candidate(name, evidence)).kinds.add(kind)
    spoken = _squeezed(text)
    scored = [(_score(key, candidates, spoken, address), key) for key in candidates if key]
    for (score, only_the_site), key in sorted(scored, key=lambda entry: -entry[0][0]):
        if score >= MIN_SCORE and not (only_the_site and _is_board(key, address, document)):
            return candidates[key].name, candidates[key].evidence
    return None


def _score(
    key: str, candidates: dict[str, _Candidate], spoken: str, address: list[str]
) -> tuple[float, bool]:
    """A name's votes, and whether they show no more than that the site is its own."""
    own = candidates[key].kinds
    kinds = own.union(*(other.kinds for name, other in candidates.items() if _are_akin(key, name)))
    if any(_overlap(key, word) for word in address):
        kinds.add("address")
    spoken_of = max(
        spoken.count(name) for name in candidates if name == key or (key.startswith(name) and len(name) > 3)
    )
    score = sum(VOTES[kind] for kind in kinds) + 0.1 * sum(VOTES[kind] for kind in own)
    is_site = bool(kinds & SITE) and kinds <= SITE | {"title", "tag"}
    if is_site and not spoken_of:
        return min(score, MIN_SCORE + score / 100), True  # any name that the ad itself gives is better
    return score + min(spoken_of, 2) * 1.25 * (len(key) > 2 or not key.isalpha()), is_site and spoken_of < 3


def _overlap(key: str, word: str) -> bool:
    return key == word or (min(len(key), len(word)) > 3 and (key in word or word in key))


def _are_akin(key: str, other: str) -> bool:
    """Names like "Acme" and "Acme Robotics" vouch for each other."""
    return min(len(key), len(other)) > 3 and (other.startswith(key) or key.startswith(other))


def _is_board(key: str, address: list[str], document: Document) -> bool:
    """Whether a site's own name is that of a job board, or of a service that hosts other firms' ads."""
    domain = address[-1] if address else ""
    if _overlap(key, domain) and any(word in domain for word in words("board_names").meanings):
        return True
    links = document.tree.tags("a")
    texts = fold(" x ".join(node.text()[:60] for node in (*links[:100], *links[100:][-100:])))
    return mentions("boards", texts) or f"poweredby{key}" in _squeezed(texts)


def _beside_the_ad(summary: Summary) -> Iterator[tuple[str, str, Evidence]]:
    for found in summary.stated("organization")[:3]:
        yield "label" if found.label else "element", found.value, found.evidence
    for name, street in pairwise(summary.trailer):
        if _STREET.search(street.text) and not any(map(str.isdigit, name.text)):
            yield *_kind_of(name.text, "signature"), name.evidence
    previous = ""
    tags = summary.tags
    for (text, line), (following, _) in pairwise([*tags, ("", None)]):
        first, _, rest = text.partition(" ")
        if is_one_of("at", previous):
            yield "phrase", text, line.evidence
        elif rest and is_one_of("at", fold(first)):
            yield "phrase", rest, line.evidence
        elif ":" not in text:
            # Boards put the employer right under the title, and before the place.
            leads = line is summary.below_title and len(following) < 50 and is_place(following)
            yield (
                *_kind_of(text, "byline" if leads and line.linked else "lead" if leads else "tag"),
                line.evidence,
            )
        previous = fold(text)


def _in_titles(document: Document, title: str) -> Iterator[tuple[str, str, Evidence]]:
    """What the page's own title says beside the job's: "Baker at Acme", "Acme is hiring", "Baker | Acme"."""
    for selector, whole in page_titles(document).items():
        evidence = Evidence("html", selector, whole, method="html")
        at = whole.lower().find(title.lower())
        before, after = (whole[:at], whole[at + len(title) :]) if at >= 0 else ("", whole)
        if (hit := words("hiring").last(plain_words(before))) and hit.start:
            yield "phrase", SEPARATOR.split(before[: hit.start])[-1], evidence
            before = ""
        if at >= 0 and not SEPARATOR.match(after) and (rest := after_opening("at", after)):
            name, *others = SEPARATOR.split(rest)
            yield "phrase", re.split(r", | in | \(", name)[0], evidence
            after = " | ".join(others)
        for part in (*SEPARATOR.split(f" {before} "), *SEPARATOR.split(f" {after} ")):
            if not opens_with("near", fold(part)):
                yield *_kind_of(part, "title"), evidence
    label, colon, _ = title.partition(": ")
    if colon:
        yield "title", label, Evidence("html", "h1", title, method="html")


def _in_body(body: Body, text: str, address: list[str]) -> Iterator[tuple[str, str, Evidence]]:
    for line in body.lines:
        if (
            len(line.text) < 50
            and opens_with("about", line.folded)
            and not opens_with("sections", line.folded)
        ):
            rest = (after_opening("about", line.text) or "").strip(" :?!")
            yield "about", rest if _NAMES.fullmatch(rest) else "", line.evidence
    evidence = body.evidence
    for hit in words("introduces").find(plain_words(text))[:8]:
        if name := _NAME_AT_END.search(text, max(0, hit.start - MAX_LENGTH), hit.start):
            yield "introduction", name[1], evidence._replace(quote=text[name.start(1) : hit.end])
    initials = {word[0] for word in address}
    for written in dict.fromkeys(_NAMES.findall(text)):
        if written[0].lower() in initials:
            parts = written.split(" ")
            for count in range(len(parts), 0, -1):
                if _squeezed(name_ := re.sub("['’]s$", "", " ".join(parts[:count]))) in address:
                    yield "address", name_, evidence._replace(quote=written)
                    break


def _of_site(document: Document) -> Iterator[tuple[str, str, Evidence]]:
    if name := document.meta.get("og:site_name"):
        evidence = Evidence("html", 'meta[property="og:site_name"]', name, method="html")
        yield "site name", SEPARATOR.split(name[:200])[0], evidence
    for item in document.json_ld[:20]:
        if is_a(item, "Organization", "Corporation") and isinstance(item.get("name"), str):
            yield "markup", html.unescape(item["name"]), Evidence("json", "$.name", method="json-ld")
    for image in document.css('img[alt*="logo" i], img[class*="logo" i][alt], [class*="logo" i] > img[alt]')[
        :2
    ]:
        alt = (image.attributes["alt"] or "")[:200]
        yield "logo", re.sub(r"(?i)\blogo\b", "", alt), Evidence("html", "img[alt]", alt, method="html")
    at = max(document.html.rfind("©") + 1, document.html.rfind("&copy;") + 6)
    notice = tidy(html.unescape(re.sub("<[^<>]*>?", " ", document.html[at : at + 300])))
    if at > 5 and (owner := _COPYRIGHT.match(notice)):
        name = re.split(r"\.? All\b|\. ", owner[1])[0]
        yield "copyright", name, Evidence("html", "body", f"© {owner[0]}", method="html")


def _kind_of(text: str, otherwise: str) -> tuple[str, str]:
    """Both "Acme Ltd" and "Acme, Leeds" are surer than a bare name."""
    if _has_legal_form(text):
        return "legal form", text
    name, _, rest = text.partition(", ")
    if rest and not _names_place(name) and is_place(rest.partition(",")[0]):
        return "byline", name
    return otherwise, text


def _cleaned(written: str, title: str, kind: str) -> str | None:
    """The name in a mention, or None if it holds none."""
    if not (name := tidy(written[: 2 * MAX_LENGTH]).strip(_EDGES)):
        return None
    if kind != "label":
        name = re.sub(r" \([^()]*\)$", "", name)
    if kind in SITE or kind == "title":
        name = _without_careers(name)
    name = name.removeprefix("the ")
    folded = fold(name)
    if not 1 < len(name) <= MAX_LENGTH or name.count(" ") > 8 or is_generic(folded):
        return None
    if folded in labels() or folded == fold(title) or is_one_of("blank+sections+departments", folded):
        return None
    if _has_legal_form(name):
        return name
    if kind != "label" and (
        _NO_NAME.search(name) or opens_with("furniture", folded) or opens_with("apply", folded)
    ):
        return None
    if kind in ("tag", "lead", "title", "element", "byline", "signature") and (
        _names_place(name) or names_occupation(folded) or employment_types(name) or remote_mode(name)
    ):
        return None
    return None if kind == "tag" and name in title else name.rstrip(".!")


def _without_careers(name: str) -> str:
    """ "Acme", from "Careers at Acme" or "Acme Job Board"."""
    parts = name.split(" ")
    own = [at for at, part in enumerate(parts) if not is_generic(fold(part)) or any(map(str.isdigit, part))]
    if not own or not mentions("jobs+working", fold(name)):
        return name
    first = own[0] - (own[0] > 1 and is_one_of("at", fold(parts[own[0] - 2])))  # "Jobs at The Mill"
    return " ".join(parts[first : own[-1] + 1]).strip(_EDGES)


def _names_place(name: str) -> bool:
    """Whether a text is a place and no more, unlike "Leeds City Council"."""
    first = re.split(r"[,(]| \w{0,2}\d", name)[0].strip()
    return bool(look_up(first)) and is_place(name)


def _has_legal_form(name: str) -> bool:
    hit = words("legal_forms").last(plain_words(name))
    return hit is not None and hit.start > 1 and not re.fullmatch(r".*, [A-Z]{2}\s*", name)


def _key(name: str) -> str:
    while (hit := words("legal_forms").last(plain_words(name))) and hit.start > 1:
        name = name[: hit.start]
    return _squeezed(name)


def _squeezed(text: str) -> str:
    return unaccented(text).encode(errors="ignore").translate(None, _NO_LETTERS).decode()


def _address_words(url: str) -> list[str]:
    """The names in an address that may be the employer's: the path's first, then the host's, left to right."""
    address = urlsplit(url)
    names = [*address.path.split("/")[1:2], *(address.hostname or "").split(".")[:-1]]
    return [
        word
        for name in names
        if name != "www"
        and not is_generic(fold(name))
        and len(word := _squeezed(name)) > 1
        and word not in ("co", "ac", "gov", "org")
    ]
