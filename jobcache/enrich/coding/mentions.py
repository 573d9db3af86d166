"""One pass over an ad finds every skill, qualification and cue in `vocabulary.toml`, sentence by sentence."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import msgspec
from ahocorasick_rs import AhoCorasick

from jobcache.kit.vocabulary import expand, plain_tokens, whole_words

MAX_TEXT_LENGTH = 30_000  # characters of a description; the rest is not read
MAX_HEADING_LENGTH = 45

type Section = Literal["profile", "employer", "other"]
type Kind = Literal["skills", "everyday", "cased", "cue", "time", "education", "seniority", "none"]


class Entry(NamedTuple):
    """What a phrase in the vocabulary stands for."""

    kind: Kind
    name: str  # the skill, the kind of cue, or the level
    isco: tuple[str, ...] = ()


class Sentence(msgspec.Struct, gc=False):
    """A range of the text, and what it mentions."""

    start: int
    end: int
    section: Section = "other"
    cues: dict[str, int] = {}  # where each kind of cue first stands
    skills: list[Mention] = []
    levels: tuple[Mention, ...] = ()  # of education
    ranks: tuple[Mention, ...] = ()  # of seniority
    times: tuple[Mention, ...] = ()  # words for years and months

    @property
    def asks(self) -> bool:
        """Whether it speaks of what the applicant must know."""
        return bool(self.levels) or "asks" in self.cues or "experience" in self.cues


type Mention = tuple[int, int, Entry]  # with its start and end

# A full stop after a short word may end an abbreviation: "e.g. Java", "min. 3 Jahre", "Ph.D. in".
_FULL_STOP = re.compile(r"\.(?<=[\w)]{4}\.) ")


_HEADING = re.compile(rf"\n(?![-*•·] )[^\n:.]{{3,{MAX_HEADING_LENGTH}}}:?\s?(?=\n)")
_SECTIONS: dict[str, Section] = {
    "duties": "other", "profile": "profile", "perks": "employer", "notice": "employer",
    "asks": "profile", "experience": "profile", "preferred": "profile",
}  # fmt: skip


@cache
def shipped_lists() -> dict[str, Any]:
    """The contents of `vocabulary.toml`."""
    return tomllib.loads(files("jobcache.enrich").joinpath("vocabulary.toml").read_text(encoding="utf-8"))


def _shipped_entries() -> Iterator[tuple[str, Entry]]:
    lists = shipped_lists()
    for field in lists["fields"].values():
        for kind in ("skills", "everyday", "cased"):
            for written in filter(None, field.get(kind, "").split(",")):
                name, *others = written.strip().split("|")
                entry = Entry(kind, name, tuple(field["isco"].split()))
                yield name, entry
                yield from (
                    (other, entry._replace(kind="skills") if kind == "cased" else entry) for other in others
                )
    for table in ("cue", "time", "education", "seniority"):
        for name, entries in lists[table].items():
            entry = Entry("none" if name == "none" else table, name)
            yield from ((phrase, entry) for phrase in expand(entries))


class Vocabulary:
    """The shipped lists and a user's own skills, compiled for searching."""

    def __init__(self, own_skills: Mapping[str, Sequence[str]]) -> None:
        own = [
            # One or two letters are a word or an initial too often to count without their context.
            (spelling, Entry("cased" if spelling == name and len(name) < 3 else "skills", name))
            for name, others in own_skills.items()
            for spelling in (name, *others)
        ]
        entries: dict[str, Entry] = {}
        for phrase, entry in (*_shipped_entries(), *own):
            tokens = plain_tokens(phrase).strip()
            # "Mac OS X / iOS" leaves runs of spaces, and stands for the closer spelling too.
            entries |= dict.fromkeys(map(whole_words, {tokens, " ".join(tokens.split())} - {""}), entry)
        patterns = sorted(entries)
        self._found_as = [(entries[p], int(p[0] == " ") - 1, -1 - int(p[-1] == " ")) for p in patterns]
        self._automaton = AhoCorasick(patterns, store_patterns=False)

    def sentences(self, text: str) -> list[Sentence]:
        """The sentences that mention anything."""
        found: list[Sentence] = []
        sentence, right = Sentence(0, 0), 0
        for mention in self._mentions(text):
            start, _, entry = mention
            if start >= right:
                left = text.rfind("\n", 0, start) + 1
                left = text.rfind(". ", left, start) + 1 or left
                if (right := text.find("\n", start)) < 0:
                    right = len(text)
                if stop := _FULL_STOP.search(text, start, right):
                    right = stop.end()
                section = sentence.section
                if section == "employer" or sentence.end - sentence.start <= MAX_HEADING_LENGTH:
                    section = _section_after(text, sentence, left)
                sentence = Sentence(left, right, section)
                found.append(sentence)
            match entry.kind:
                case "cue":
                    sentence.cues.setdefault(entry.name, start)
                case "everyday" | "skills" | "cased":
                    sentence.skills.append(mention)
                case "time":
                    sentence.times += (mention,)
                case "seniority":
                    sentence.ranks += (mention,)
                case "education":
                    sentence.levels += (mention,)
        return found

    def _mentions(self, text: str) -> list[Mention]:
        """Each phrase in the text, less those inside a longer one."""
        mentions: list[Mention] = []
        found_as, last_start, last_end = self._found_as, -1, -1
        for index, start, end in self._automaton.find_matches_as_indexes(f" {plain_tokens(text)} ", True):
            entry, before, after = found_as[index]
            start, end = start + before, end + after
            if start < last_end:  # matches come in the order of their ends
                if last_start <= start and end <= last_end:
                    continue
                while mentions and start <= mentions[-1][0]:
                    mentions.pop()
            mentions.append((start, end, entry))
            last_start, last_end = start, end
        return mentions


def _section_after(text: str, last: Sentence, position: int) -> Section:
    """The section at a position, given the last sentence before it that mentions anything."""
    section = last.section
    if not (last.skills or last.levels or last.times) and _HEADING.match(text, last.start - 1):
        section = next((opened for cue, opened in _SECTIONS.items() if cue in last.cues), "other")
    # Skills are passed over where the employer speaks of itself, so even an unknown heading ends that.
    return "other" if section == "employer" and _HEADING.search(text, last.end, position) else section
