"""The job's title: the line on which the page's headings, its own title and its address agree."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, islice, takewhile
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.gazetteer import look_up
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import Layout, Line, evidence_at, tidy
from jobcache.kit.vocabulary import plain_words
from jobcache.kit.vocabulary.pages import (
    after_opening,
    is_generic,
    is_mostly,
    is_one_of,
    labels,
    mentions,
    names_genders,
    names_occupation,
    opens_with,
    word_key,
    words,
)

MAX_LENGTH = 200
MIN_SCORE = 3
SURE_SCORE = 9
MAX_OPENING_LINES = 12

SEPARATOR = re.compile(r"\s[-–—/»›>]+\s|\s?(?:[|｜•·]|::)\s?")
_CLAUSE_END = re.compile(r"[.!;:](?: |$)| [-–] ")
_HEADING_SCORES = {1: 4, 2: 2, 3: 1}


class Title(NamedTuple):
    """The job's title, and the line where it stands."""

    text: str
    line: Line | None  # None where only the page's head has it
    evidence: Evidence
    is_slogan: bool = False  # it shows where the ad begins, but names no job

    @property
    def is_in_marked_header(self) -> bool:
        """Whether microdata names as the title a whole header, with the place and the terms in it."""
        for box in self.line.box.lineage() if self.line else ():
            if self.line and box.node.attributes.get("itemprop") == "title":
                return box.end - box.start > 1 or self.line.text != self.text
        return False


@lru_cache(maxsize=64)  # the title, the markup and the employer each ask about the same few
def parts_of(title: str) -> tuple[str, ...]:
    """The "Baker" and "Acme", of "Baker | Acme", "Baker at Acme" or "Acme is hiring a Baker"."""
    return tuple(_parts_of(title))


def _parts_of(title: str) -> Iterator[str]:
    for part in SEPARATOR.split(title):
        start = 0
        for hit in words("at+hiring").find(plain_words(part)):
            yield part[start : hit.start].strip(" ,:")
            start = hit.end
        yield part[start:].strip(" ,:")


def find_title(document: Document, layout: Layout, known: str | None = None) -> Title | None:
    """`known` is the title in the page's markup. Its line still tells where the ad begins."""
    judge = _Judge(document, layout, known)
    best, top = None, MIN_SCORE - 0.01
    prose = 0
    for line in layout.lines:
        if line.dropped or len(line.text) > MAX_LENGTH:
            prose += 0 if line.dropped else len(line.text) - line.linked
            if best and top >= SURE_SCORE and not line.dropped and judge.known in (None, best.folded):
                break  # the ad's text has begun, under a title that nothing further down will beat
        elif (score := judge.score(line) - min(prose / 1000, 2)) > top:
            best, top = line, score
    if best is None or (mentions("many_jobs", best.folded) and not names_occupation(best.folded)):
        best = _only_occupation(layout) or best
    is_generic_or_slogan = best is None or not (names_occupation(best.folded) or judge.is_named_by_page(best))
    if is_generic_or_slogan and (found := _from_head(document) or _in_sentence(layout)):
        return found
    if best and (top >= 6 or not (fallback := _from_head(document)) or names_occupation(word_key(best.text))):
        text = judge.whole_text(best)
        if not best.heading:  # the ad's text repeats the title
            above = (line for line in layout.lines[: best.index] if line.heading and line.text == text)
            best = next((line for line in above if not (line.dropped or line.hidden or line.is_link)), best)
        return Title(text, best, best.evidence, is_generic_or_slogan and _is_slogan(text))
    return fallback if best else _from_head(document)


class _Judge:
    def __init__(self, document: Document, layout: Layout, known: str | None) -> None:
        self.lines = layout.lines
        self.known = word_key(known) if known else None
        titles = set(document.titles.values())
        self.titles = [f" {word_key(title)} " for title in titles]
        self.segments = {word_key(title) for title in titles} | {
            word_key(part) for title in titles for part in parts_of(title)
        }
        self.site = word_key(document.meta.get("og:site_name", "")[:MAX_LENGTH])
        host, _, path = document.url.partition("//")[2].partition("/")
        self.host = host.replace("-", "")
        self.slug = set(word_key(unquote(path)).split())
        self.hinted = {hint.at for hint in layout.hinted if hint.field == "title"}
        self.label = ""

    def text_of(self, line: Line) -> str:
        """The title's text, without a label or the badges and numbers that have their own elements."""
        runs = [run.text for run in line.runs]
        own = (
            [at for at, text in enumerate(runs) if not _is_trimming(text)]
            if line.heading or line.index in self.hinted or len(runs) > 2
            else []
        )
        text = tidy("".join(runs[own[0] : own[-1] + 1])).strip(" -–|") if own and len(runs) > 1 else line.text
        text = text if text.count("(") == text.count(")") else line.text
        text = self._part_of_header(line, text) if len(runs) > 1 else text
        label, _, value = text.partition(":")
        if value.strip() and _announces_title(word_key(label)):
            return value.strip()
        return (line.heading and _sought(text, to_the_end=True)) or text

    def _part_of_header(self, line: Line, text: str) -> str:
        """A heading may also hold the employer, the place or the terms, each in an element of its own."""
        if len(line.runs) > 12 or word_key(text) in self.segments or word_key(text) == self.known:
            return text
        runs = [run.text for run in line.runs]
        spans = [tidy("".join(runs[start:end])) for start, end in combinations(range(len(runs) + 1), 2)]
        named = [span for span in spans if span in text and names_occupation(word_key(span))]
        if echoed := [span for span in named if word_key(span) in self.segments]:
            return max(echoed, key=len).strip(" -–|,")
        pieces = [tidy(piece) for piece in line.pieces]
        jobs = [piece for piece in pieces if piece in named]
        facts = [piece for piece in pieces if piece and piece not in jobs]
        return jobs[0] if len(jobs) == 1 and any(map(_is_fact, facts)) else text

    def is_named_by_page(self, line: Line) -> bool:
        """Whether the page's markup, head, address or class names back a line as the job's title."""
        text = word_key(self.text_of(line))
        if text == self.known or line.index in self.hinted:
            return True
        return not _is_slogan(line.text) and (text.count(" ") < 6 or text in self.segments)

    def whole_text(self, line: Line) -> str:
        """A line break in a heading may part the title, or set something else under it."""
        text = self.text_of(line)
        for below in self.lines[line.index + 1 : line.box.end][:2] if line.heading else ():
            joined = f"{text} {below.text}"
            if not (
                word_key(joined) in self.segments or (len(below.text) < 15 and names_genders(below.folded))
            ):
                break
            text = joined
        return text

    def score(self, line: Line) -> float:
        folded = line.folded or word_key(line.text)
        labelled = self.label in words("label_title").meanings
        self.label = folded
        if (":" in line.text or line.heading or line.index in self.hinted) and (
            text := self.text_of(line)
        ) != line.text:
            labelled, folded = labels().get(word_key(line.text.partition(":")[0])) == "title", word_key(text)
        padded = f" {folded} "
        echoes = [len(padded) / len(title) for title in self.titles if padded in title]
        is_bold = line.runs[0].emphasis == "strong" and len(line.runs) == 1 and len(line.text) < 80
        if not (
            echoes or labelled or is_bold or line.heading or line.index in self.hinted or folded == self.known
        ):
            return 0
        if len(folded) < 2 or is_generic(folded) or folded in labels() or is_one_of("sections", folded):
            return 0
        occupation = names_occupation(folded)
        if not occupation and (opens_with("sections", folded) or opens_with("ends", folded)):
            return 0
        score = (
            _HEADING_SCORES.get(line.heading, 0.7 * is_bold)
            + 2.5 * occupation
            + 2 * (line.index in self.hinted)
        )
        score += (
            3 * labelled
            + 6 * (folded == self.known)
            - (2 - (line.heading == 1)) * line.is_link
            - 3 * line.hidden
            - line.aside
        )
        if echoes:
            score += 2 * max(echoes) + (2 if folded in self.segments else 0.5)
        own = folded.split()
        score += 1.5 * (2 * len(self.slug.intersection(own)) > len(own))
        if any(is_generic(word_key(part)) and word_key(part) for part in SEPARATOR.split(line.text)[:1]):
            score -= 5  # "Job description - Baker" repeats the page's title
        if folded == self.site or (len(folded) > 3 and folded.replace(" ", "") in self.host):
            score -= 6
        score -= 3 * (not occupation and mentions("slogans", folded))
        return score - 2 * (line.text[-1] in ".!?" and not echoes)


def _announces_title(folded: str) -> bool:
    """ "Job title", "Vacancy" or "We're hiring"."""
    return labels().get(folded) == "title" or (is_generic(folded) and mentions("jobs+hiring", folded))


def _is_slogan(text: str) -> bool:
    """Whether a text speaks to the reader. The "US" of "Sales, US" does not."""
    return text[-1:] in ("!", "?") or mentions("slogans", word_key(text.replace("US", "")))


def _is_fact(text: str) -> bool:
    return bool(
        is_mostly("employment+employment_label+remote", word_key(text)) or look_up(text.split(",")[0])
    )


def _in_sentence(layout: Layout) -> Title | None:
    """The "baker" of "We are looking for a baker to join us", or an occupation that is set in bold."""
    shown = (line for line in layout.lines if not (line.dropped or line.hidden or line.is_link or line.aside))
    for line in islice(shown, MAX_OPENING_LINES):
        bold = (tidy(run.text).strip(" .,:") for run in line.runs if run.emphasis == "strong")
        sought = _sought(line.text[:1000])
        named = (text for text in bold if len(text) < 80 and sought and sought in text)
        if text := next(named, sought):
            return Title(text[0].upper() + text[1:], None, evidence_at(line.box.node, text))
    return None


def _sought(text: str, *, to_the_end: bool = False) -> str | None:
    """The job that a sentence says is open, without the praise before it."""
    for hit in words("seeks").find(plain_words(text))[:3]:
        rest = text[hit.end :] if to_the_end else _CLAUSE_END.split(text[hit.end :], maxsplit=1)[0]
        while (shorter := after_opening("praise", rest)) is not None:
            rest = shorter
        said = rest.strip(" ,!").split()
        job = " ".join(
            said if to_the_end else takewhile(lambda word: not is_one_of("links", word_key(word)), said)
        )
        is_opening = not to_the_end or not names_occupation(word_key(text[: hit.start]))
        if job.count(" ") < 9 and is_opening and names_occupation(word_key(job)):
            return job
    return None


def _only_occupation(layout: Layout) -> Line | None:
    """A title in plain text, where nothing else before the prose names a job."""
    shown = (line for line in layout.lines if not (line.dropped or line.hidden))
    above = takewhile(lambda line: len(line.text) - line.linked < 80, shown)
    named = [line for line in above if ":" not in line.text and names_occupation(line.folded)]
    is_plain = len(named) == 1 and not (named[0].is_link or named[0].heading or named[0].text[-1] in ".!?")
    return named[0] if is_plain else None


def _is_trimming(text: str) -> bool:
    """ "New", "- job post", "(26001)" or "(Denver)"."""
    folded = word_key(text)
    if not folded:
        return sum(map(str.isdigit, text)) not in (1, 2, 3) and not {"+", "#"} & set(text)
    is_town = text.strip().startswith("(") and look_up(text).is_large_city
    return is_town or is_one_of("trimmings+badges", folded)


def _from_head(document: Document) -> Title | None:
    """The part of the page's own title that names an occupation."""
    site = set((urlsplit(document.url).hostname or "").split(".")[-2:-1])
    for selector, title in document.titles.items():
        for at, part in enumerate(parts_of(title)):
            is_site_name = at > 0 and not site.isdisjoint(word_key(part).split())  # "Acme Developer Portal"
            if names_occupation(word_key(part)) and len(part) <= MAX_LENGTH and not is_site_name:
                return Title(part.strip(), None, Evidence("html", selector, title, method="html"))
    return None
