"""The places where a page may name the employer."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.gazetteer import look_up
from jobcache.kit.html.document import Document, is_a
from jobcache.kit.html.layout import Line, tidy
from jobcache.kit.page.body import Body
from jobcache.kit.page.names import MAX_LENGTH, has_legal_form, names_place, squeezed, without_careers
from jobcache.kit.page.places import is_place
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR, parts_of
from jobcache.kit.vocabulary import plain_words
from jobcache.kit.vocabulary.pages import (
    after_opening,
    is_one_of,
    mentions,
    names_occupation,
    names_street,
    opens_with,
    word_key,
    words,
)

_WORD = r"[A-ZÀ-ÖØ-Þ](?:[\w&'’+-]|\.(?=\w)|(?<=\b\w)\.|(?<=\bSt)\.)*+"
_NAME = rf"\d?{_WORD}(?: (?:(?:&|and|of|of the|for|de|du|van|für|voor|en|y) )?{_WORD}){{0,6}}"
_NAMES = re.compile(_NAME)
_NAME_AT_END = re.compile(
    rf"(?:^|[.!?] |\n)(?:[^\W\d]{{2,3}} )??(?!At )({_NAME}(?:, [A-Z]\w{{1,3}})?\.?)"
    rf"(?: \([^()]{{1,30}}\)| in {_NAME})? $"
)
_COPYRIGHT = re.compile(rf"(?:[\s\d,–-]|Copyright|by){{0,40}}+({_NAME})")
_HOUSE = re.compile(r"^\d{1,5},? |[^\W\d][.,]? \d{1,3}\b")
_SMALL_WORD = re.compile(r" (?!voor|pour)[a-z]\w{3}")  # as in "More information"
_PROFILE = re.compile(r"/([a-z-]+)(?=/[^/?#])")


class Mention(NamedTuple):
    """A text that may be the employer's name. Its `kind` says where it stood, and so what it is worth."""

    kind: str
    text: str
    evidence: Evidence


def beside_the_ad(summary: Summary) -> Iterator[Mention]:
    """The names in labels, tags, profile links and the address under the ad."""
    for found in summary.stated("organization", "unit")[:4]:
        is_sure = found.field == "organization" and not summary.is_in_body(found)
        yield Mention(
            "element" if not found.label else "label" if is_sure else "unit", found.value, found.evidence
        )
    for name, street in pairwise(line for line in summary.trailer if not opens_with("persons", line.folded)):
        if (
            _HOUSE.search(street.text)
            and names_street(street.folded)
            and not any(map(str.isdigit, name.text))
        ):
            yield _mention("signature", name.text, name.evidence)
    for line in summary.header:
        for run in line.runs:
            if any(is_one_of("profiles", folder) for folder in _PROFILE.findall((run.href or "")[:200])):
                yield Mention("profile", run.text, line.evidence)
    yield from _in_tags(summary)


def _in_tags(summary: Summary) -> Iterator[Mention]:
    previous = ""
    for text, line in summary.tags:
        first, _, rest = text.partition(" ")
        if is_one_of("at+by", previous):
            yield Mention("phrase", text, line.evidence)
        elif rest and not rest.islower() and is_one_of("at", word_key(first)):
            yield Mention("phrase", rest, line.evidence)
        elif ":" not in text and not opens_with("about", word_key(text)):
            is_first = line is summary.below_title and line.text.startswith(text)
            leads = is_first and not _SMALL_WORD.search(text) and _place_follows(summary, text)
            leads = leads and not any(
                text.startswith(found.label) for found in summary.labelled if found.at == line.index
            )
            yield _mention("lead" if leads else "tag", text, line.evidence)
        previous = word_key(text)


def _place_follows(summary: Summary, name: str) -> bool:
    """Boards put the employer right under the title, and the place soon after."""
    below = (text for text, line in summary.tags[:9] if not summary.is_above_title(line))
    return any(text != name and len(text) < 60 and is_place(text) for text in below)


def in_titles(document: Document, title: str) -> Iterator[Mention]:
    """What the page's own title says beside the job's: "Baker at Acme", "Acme is hiring", "Baker | Acme"."""
    for selector, whole in document.titles.items():
        evidence = Evidence("html", selector, whole, method="html")
        at = whole.lower().find(title.lower())
        before, after = (whole[:at], whole[at + len(title) :]) if at >= 0 else ("", whole)
        if (hit := words("hiring").last(plain_words(before))) and hit.start:
            yield Mention("phrase", SEPARATOR.split(before[: hit.start])[-1], evidence)
            before = ""
        if at >= 0 and not SEPARATOR.match(after) and (rest := after_opening("at", after)):
            name, *others = SEPARATOR.split(rest)
            yield Mention("phrase", re.split(r", | in | \(", name)[0], evidence)
            after = " | ".join(others)
        for part in (*SEPARATOR.split(f" {before} "), *SEPARATOR.split(f" {after} ")):
            job, *after_at = parts_of(part)
            if len(after_at) == 1 and names_occupation(word_key(job)):  # another wording of "Baker at Acme"
                yield Mention("title", after_at[0], evidence)
            elif part.strip() and not opens_with("near", word_key(part)):
                yield _of_careers(part, evidence) or _mention("title", without_careers(part), evidence)
    job, *after_at = parts_of(title)
    if (
        len(after_at) == 1
        and names_occupation(word_key(job))
        and not (SEPARATOR.search(title) or " with " in title)
    ):
        yield Mention("title", after_at[0], Evidence("html", "h1", title, method="html"))
    label, colon, _ = title.partition(": ")
    if colon:
        yield Mention("title", label, Evidence("html", "h1", title, method="html"))


def in_body(body: Body, text: str, address: list[str]) -> Iterator[Mention]:
    """The names that the ad's prose introduces, or that match the site's address."""
    for line in filter(_is_about, body.lines):
        rest = (after_opening("about", line.text) or "").strip(" :?!")
        if _NAMES.fullmatch(rest):
            yield Mention("about", rest, line.evidence)
    evidence, plain = body.evidence, plain_words(text)
    for hit in words("introduces+employs").find(plain)[:12]:
        if name := _NAME_AT_END.search(text, max(0, hit.start - MAX_LENGTH), hit.start):
            kind = "employs" if hit.meaning == "employs" else "introduction"
            yield Mention(kind, name[1], evidence._replace(quote=text[name.start(1) : hit.end]))
    for hit in words("joining").find(plain)[:8]:
        if name := _NAMES.match(text, hit.end + 1, hit.end + MAX_LENGTH):
            yield Mention("introduction", name[0], evidence._replace(quote=text[hit.start : name.end()]))
    spoken = squeezed(text)
    openings = tuple({word[:2] for word in address if word in spoken})
    for written in dict.fromkeys(_NAMES.findall(text)) if openings else ():
        if squeezed(written).startswith(openings):
            parts = re.sub("['’]s$", "", written).split(" ")
            starts = (" ".join(parts[:count]) for count in range(len(parts), 0, -1))
            if own := next((start for start in starts if squeezed(start) in address), None):
                yield Mention("address", own, evidence._replace(quote=written))


def _is_about(line: Line) -> bool:
    return (
        len(line.text) < 60 and opens_with("about", line.folded) and not opens_with("sections", line.folded)
    )


def of_site(document: Document, summary: Summary) -> Iterator[Mention]:
    """The names that a site gives itself: in its head, its logo and its copyright notice."""
    if name := document.meta.get("og:site_name"):
        evidence = Evidence("html", 'meta[property="og:site_name"]', name, method="html")
        name = SEPARATOR.split(name[:200])[0]
        yield _of_careers(name, evidence) or Mention("site name", without_careers(name), evidence)
    yield from filter(None, (_of_careers(line.text, line.evidence) for line in summary.masthead))
    for item in document.json_ld[:20]:
        if is_a(item, "Organization", "Corporation") and isinstance(item.get("name"), str):
            name = without_careers(html.unescape(item["name"]))
            yield Mention("markup", name, Evidence("json", "$.name", method="json-ld"))
    for image in document.css('img[alt*="logo" i], img[class*="logo" i][alt], [class*="logo" i] > img[alt]')[
        :2
    ]:
        alt = (image.attributes["alt"] or "")[:200]
        name = without_careers(tidy(re.sub(r"(?i)\blogo\b", "", alt)))
        yield Mention("logo", name, Evidence("html", "img[alt]", alt, method="html"))
    at = max(document.html.rfind("©") + 1, document.html.rfind("&copy;") + 6)
    notice = tidy(html.unescape(re.sub("<[^<>]*>?", " ", document.html[at : at + 300])))
    if at > 5 and (owner := _COPYRIGHT.match(notice)):
        name = without_careers(re.split(r" All\b", owner[1])[0])
        yield Mention("copyright", name, Evidence("html", "body", f"© {owner[0]}", method="html"))


def _of_careers(text: str, evidence: Evidence) -> Mention | None:
    """Only an employer says "Careers at Acme" or "Acme Careers". A board would say "Acme Jobs"."""
    text = text.strip()
    is_own = len(text) < MAX_LENGTH and mentions("working", word_key(text))
    return Mention("careers", name, evidence) if is_own and (name := without_careers(text)) != text else None


def _mention(kind: str, text: str, evidence: Evidence) -> Mention:
    """Both "Acme Ltd" and "Acme, Leeds" are surer than a bare name."""
    if has_legal_form(text):
        return Mention("legal form", text, evidence)
    name, _, rest = text.strip(" ,").partition(", ")
    town = rest.partition(",")[0]
    if rest and not look_up(name) and not look_up(town).is_code and names_place(town):
        return Mention("byline", name, evidence)
    return Mention(kind, text, evidence)
