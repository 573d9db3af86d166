"""Starting a job's CV and letter from the quarry. It all happens here: no text leaves the workspace."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import pycountry

from jobcache.workspace.jobs.quarry import Entry

TITLE_WEIGHT = 3
STEM_LENGTH = 6  # crude, but it joins "engineer" and "engineering" in any language
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_][\w+#]*")


@dataclass(frozen=True)
class Match:
    """How well one entry of the quarry fits an ad."""

    entry_id: str
    section: str
    title: str
    score: float
    words: list[str]  # that it shares with the ad, the most telling first


@dataclass(frozen=True)
class Tailoring:
    """The entries of the CV and of the letter, the best first, and what became of them."""

    language: str
    cv: list[Match]
    cl: list[Match]
    letter_entries: list[str]  # The ids of the entries that make up the letter. The others are left out.
    letter: str  # This is the text that those entries give.
    warnings: list[str]


def tailored(
    job: dict[str, Any],
    language: str,
    cv: list[Entry],
    letter: list[Entry],
    other_ads: list[str],
    chosen: list[str] | None,
) -> tuple[Tailoring, dict[str, str]]:
    """The ranking, and the job's new texts. `chosen` names the letter's entries, in place of the best."""
    cv_matches, letter_matches = ranked(cv, job, other_ads), ranked(letter, job, other_ads)
    chosen = best_letter(letter, letter_matches) if chosen is None else chosen
    texts = {"tailored_cv": cv_text(cv, cv_matches), "tailored_cl": letter_text(letter, chosen, job)}
    name = getattr(pycountry.languages.get(alpha_2=language), "name", language)
    warnings = [
        f"The quarry has no {kind} in {name}, so "
        + (f"the {kind} was left as it was." if job[key] else "none was written.")
        for key, kind in (("tailored_cv", "CV"), ("tailored_cl", "letter"))
        if not texts[key]
    ]
    return Tailoring(language, cv_matches, letter_matches, chosen, texts["tailored_cl"], warnings), texts


def ranked(entries: list[Entry], job: dict[str, Any], other_ads: list[str]) -> list[Match]:
    """Entries by the weight of the words that they share with the ad. A word in every ad weighs little."""
    wanted = Counter(stem for stem, _ in _words(job["description"] or ""))
    for stem, _ in _words(job["title"] or ""):
        wanted[stem] += TITLE_WEIGHT
    texts = {entry.entry_id: dict(_words(f"{entry.title}\n{entry.text}")) for entry in entries}
    corpus = [*texts.values(), *(dict(_words(text)) for text in other_ads)]
    spread = Counter(stem for text in corpus for stem in text)

    def match(entry: Entry) -> Match:
        words = texts[entry.entry_id]
        weights = {
            word: (1 + math.log(wanted[stem])) * math.log(1 + len(corpus) / spread[stem])
            for stem, word in words.items()
            if stem in wanted
        }
        score = sum(weights.values()) / math.sqrt(len(words) + 10)  # or the longest entry would always win
        best = sorted(weights, key=lambda word: -weights[word])[:6]
        return Match(entry.entry_id, entry.section, entry.title, round(score, 3), best)

    return sorted(map(match, entries), key=lambda found: -found.score)


def cv_text(entries: list[Entry], matches: list[Match]) -> str:
    """Markdown: every section in the quarry's order, with its best entries first."""
    blocks = []
    for section, members in _sections(entries, matches).items():
        members = [entry for entry in members if entry.title or entry.text.strip()]
        blocks += [f"## {section}"] if members else []
        blocks += ["\n".join(filter(None, [e.title and f"### {e.title}", e.text.strip()])) for e in members]
    return "\n\n".join(filter(None, blocks))


def best_letter(entries: list[Entry], matches: list[Match]) -> list[str]:
    """A section's entries are alternatives: the letter takes the pinned ones, and the best of the rest."""
    sections = _sections([entry for entry in entries if entry.text.strip()], matches).values()
    return [e.entry_id for members in sections for e in members[: sum(e.pinned for e in members) + 1]]


def letter_text(entries: list[Entry], chosen: list[str], job: dict[str, Any]) -> str:
    """The chosen entries, with their blanks filled, in the quarry's order: a sign-off stays last."""
    sections = [entry.section for entry in entries]
    used = sorted((e for e in entries if e.entry_id in chosen), key=lambda e: sections.index(e.section))
    text = "\n\n".join(filter(None, (entry.text.strip() for entry in used)))
    return re.sub(r"\{(title|organization|location)\}", lambda blank: job[blank[1]] or blank[0], text)


def _sections(entries: list[Entry], matches: list[Match]) -> dict[str, list[Entry]]:
    rank = {match.entry_id: place for place, match in enumerate(matches)}
    sections: dict[str, list[Entry]] = {entry.section: [] for entry in entries}
    for entry in sorted(entries, key=lambda e: -1 if e.pinned else rank[e.entry_id]):
        sections[entry.section].append(entry)
    return sections


def _words(text: str) -> list[tuple[str, str]]:
    common = _common_words()
    words = (word for word in _WORD.findall(re.sub(r"\{\w+\}", " ", text)) if word.lower() not in common)
    return [(word.lower().removesuffix("s")[:STEM_LENGTH], word) for word in words]


@cache
def _common_words() -> frozenset[str]:
    return frozenset((files(__package__) / "common_words.txt").read_text(encoding="utf-8").split())
