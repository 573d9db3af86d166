"""The words that ads use, one TOML file a language, and a quick way to find them.

Text is compared in two forms, both exactly as long as the original, so that a position in one is a position
in all. `fold` drops case and accents and evens out spaces, dashes and quotes. `plain_words` also blanks
whatever is not a letter. A table of phrases is compiled into an Aho-Corasick automaton, so a search costs
the same however long the table grows. Phrases match whole words, except in scripts that set no spaces.
"""

import codecs
import itertools
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation
from numpy.typing import NDArray

MAX_HITS = 500  # of one table in one text; later ones are not looked at
SHORT_TEXT = 80

type Tables = dict[str, dict[str, list[str]]]

_LOOKALIKES = dict(zip("।】‐‑‒–—―−〜’‘ʼ´`øłđıςйї", ".:-------~'''''oldiσйї", strict=True))
# Thai, Japanese and Chinese set no spaces, and Korean joins its particles to the word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_ASCII_FOLDED = bytes(32 if chr(code).isspace() and code != 10 else code for code in range(256)).lower()
_ASCII_LETTERS = bytes(code if chr(code).isalpha() else 32 for code in _ASCII_FOLDED)
_TOKEN_SIGNS = b"0123456789+#"
_ASCII_TOKENS = bytes(code if code in _TOKEN_SIGNS else _ASCII_LETTERS[code] for code in range(256))


@cache
def _character_maps() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    folded = np.arange(0x10000, dtype="<u4")
    letters = folded.copy()
    for code in itertools.chain(
        range(0x530), range(0x1E00, 0x2C00), range(0x3000, 0x3021), [0x964, 0x30FB], range(0xFF01, 0xFF5F)
    ):
        lower = chr(code).lower()[0]
        base = _LOOKALIKES.get(lower) or unicodedata.normalize("NFKD" if code > 0xFF00 else "NFD", lower)[0]
        base = " " if base.isspace() and base != "\n" else base
        folded[code] = ord(base)
        letters[code] = ord(base if base.isalpha() else " ")
    for table in (folded, letters):
        table[0xD800:0xE000] = table[0xFE00:0xFE10] = table[0xFFFF] = ord(" ")  # emoji are clipped to 0xFFFF
    return folded, letters


@cache
def _token_map() -> NDArray[np.uint32]:
    tokens = _character_maps()[1].copy()
    tokens[list(_TOKEN_SIGNS)] = list(_TOKEN_SIGNS)
    return tokens


def _translate(text: str, table: NDArray[np.uint32]) -> str:
    codes = np.frombuffer(codecs.utf_32_le_encode(text, "surrogatepass")[0], "<u4")
    return codecs.utf_32_le_decode(table.take(codes, mode="clip").data)[0]


def fold(text: str) -> str:
    """The text without case and accents, and with plain spaces, dashes and quotes."""
    if text.isascii():  # most short texts are, and this is several times as fast
        return text.encode().translate(_ASCII_FOLDED).decode()
    return _translate(text, _character_maps()[0])


def plain_words(text: str) -> str:
    """The folded text, with a space for whatever is not a letter."""
    if text.isascii():
        return text.encode().translate(_ASCII_LETTERS).decode()
    return _translate(text, _character_maps()[1])


def plain_tokens(text: str) -> str:
    """Like `plain_words`, but with digits, "+" and "#", for names such as "C++" and "ISO 9001"."""
    if text.isascii():
        return text.encode().translate(_ASCII_TOKENS).decode()
    return _translate(text, _token_map())


def whole_words(phrase: str) -> str:
    """A phrase with a space at each end where its script would have one."""
    if phrase.isascii():
        return f" {phrase} "
    before, after = ("" if _UNSPACED.match(edge) else " " for edge in (phrase[0], phrase[-1]))
    return before + phrase + after


class Hit(NamedTuple):
    """A phrase's range in a text, and the key that it is listed under."""

    start: int
    end: int
    meaning: str


class Phrases:
    """Phrases and their meanings. Every method takes text that went through `plain_words`."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self.meanings = meanings

    @cached_property
    def _search(self) -> tuple[AhoCorasick, list[tuple[str, int]]]:
        """The automaton, and for each of its patterns the phrase and the spaces before it."""
        patterns = list(map(whole_words, self.meanings))
        automaton = AhoCorasick(patterns, store_patterns=False, implementation=Implementation.ContiguousNFA)
        return automaton, [(pattern.strip(), pattern[0] == " ") for pattern in patterns]

    @cached_property
    def _first_words(self) -> frozenset[str]:
        return frozenset(phrase.partition(" ")[0] for phrase in self.meanings)

    def may_be_in(self, words: str) -> bool:
        return bool(self.occurrences(words))

    def get(self, words: str) -> str | None:
        """The meaning, if these words are exactly one phrase."""
        return self.meanings.get(" ".join(words.split()))

    def occurrences(self, words: str) -> list[tuple[int, str]]:
        """Where each phrase starts, even inside a longer one."""
        # Most texts are a few words that open no phrase, which a set tells sooner than the automaton.
        if len(words) < SHORT_TEXT and words.isascii() and self._first_words.isdisjoint(words.split()):
            return []
        automaton, phrases = self._search
        found = automaton.find_matches_as_indexes(f" {words} ", True)
        return [(start + phrases[index][1] - 1, phrases[index][0]) for index, start, _ in found]

    def find(self, words: str) -> list[Hit]:
        """Each phrase in the text, in order. Of two that overlap, the earlier wins, and then the longer."""
        return self.among(found) if (found := self.occurrences(words)) else []

    def among(self, occurrences: Iterable[tuple[int, str]]) -> list[Hit]:
        """Like `find`, from the occurrences of a larger table that holds this one."""
        meanings = self.meanings
        own = [(start, -len(phrase), phrase) for start, phrase in occurrences if phrase in meanings]
        hits: list[Hit] = []
        for start, _, phrase in sorted(own)[:MAX_HITS]:
            if not hits or start >= hits[-1].end:
                hits.append(Hit(start, start + len(phrase), meanings[phrase]))
        return hits

    def last(self, words: str) -> Hit | None:
        """The phrase that the text ends with."""
        hits = self.find(words)
        return hits[-1] if hits and not words[hits[-1].end :].strip() else None


def expand(entry: str) -> list[str]:
    """The phrases that an entry in a word list stands for: "work(s|) from home, wfh" has three."""
    return [" ".join(phrase.split()) for pattern in entry.split(",") for phrase in _choices(pattern)]


def _choices(pattern: str) -> Iterable[str]:
    if "|" not in pattern:
        return [pattern]
    return map("".join, itertools.product(*(piece.split("|") for piece in re.split(r"[()]", pattern))))


def spellings(entry: str) -> list[str]:
    """An entry's phrases, as plain words."""
    written = expand(entry)
    words = plain_words(" ".join(written))
    ends = itertools.accumulate(len(phrase) + 1 for phrase in written)
    plain = [words[end - len(phrase) - 1 : end].strip() for phrase, end in zip(written, ends, strict=True)]
    # "p. a." leaves two spaces between its words, and stands for "p.a." as well.
    return [*filter(None, plain), *(" ".join(phrase.split()) for phrase in plain if "  " in phrase)]


class _Language(dict[str, dict[str, list[str]]]):
    """One language's tables, each expanded when it is first needed."""

    def __init__(self, written: dict[str, dict[str, str]]) -> None:
        self.written = written

    def __missing__(self, table: str) -> dict[str, list[str]]:
        self[table] = {key: spellings(entry) for key, entry in self.written.get(table, {}).items()}
        return self[table]


@cache
def vocabularies() -> dict[str, Tables]:
    """Each language's tables, by its code."""
    return {code: _Language(written) for code, written in word_files(files(__name__)).items()}


def word_files(folder: Traversable) -> dict[str, dict[str, Any]]:
    """Each TOML file of word lists in a folder, by its name."""
    paths = sorted((path for path in folder.iterdir() if path.name.endswith(".toml")), key=str)
    return {path.name.removesuffix(".toml"): tomllib.loads(path.read_text("utf-8")) for path in paths}


@lru_cache(maxsize=2_000)
def phrases(table: str, language: str | None = None) -> Phrases:
    """A table, or one "table.key", in a language and English. With no known language, in all of them.

    Several are joined with "+".
    """
    code = (language or "")[:3].lower().rstrip("-_")
    return _phrases(table, code if code in vocabularies() else None)


@cache
def _phrases(tables: str, language: str | None) -> Phrases:
    # Later languages override earlier ones.
    codes = ["en", language] if language else [*vocabularies(), "en"]
    meanings: dict[str, str] = {}
    for code, name in itertools.product(codes, tables.split("+")):
        table, _, only = name.partition(".")
        for key, listed in vocabularies()[code][table].items():
            if only in ("", key):
                meanings.update(dict.fromkeys(listed, key))
    return Phrases(meanings)
