"""The words that ads use, one TOML file a language, and a quick way to find them.

Text is compared in two forms, both exactly as long as the original, so that a position in one is a position
in all. `fold` drops case and accents and evens out spaces, dashes and quotes. `plain_words` also blanks
whatever is not a letter. A table of phrases is then searched by intersecting sets of words, and a
phrase is tried only where its longest word stands. The cost hardly depends on the table's size.
"""

import itertools
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_REPEATS = 100  # occurrences of one word that are looked at

type Tables = dict[str, dict[str, list[str]]]

_LOOKALIKES = dict(zip("‐‑‒–—―−’‘ʼ´`øłđıςйї", "-------'''''oldiσйї", strict=True))
_ASCII_FOLDED = bytes(32 if chr(code).isspace() and code != 10 else code for code in range(256)).lower()
_ASCII_LETTERS = bytes(code if chr(code).isalpha() else 32 for code in _ASCII_FOLDED)


@cache
def _character_maps() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    folded = np.arange(0x10000, dtype="<u4")
    letters = folded.copy()
    for code in itertools.chain(
        range(0x530), range(0x1E00, 0x2C00), range(0x3000, 0x3004), range(0xFF01, 0xFF5F)
    ):
        lower = chr(code).lower()[0]
        base = _LOOKALIKES.get(lower) or unicodedata.normalize("NFKD" if code > 0xFF00 else "NFD", lower)[0]
        base = " " if base.isspace() and base != "\n" else base
        folded[code] = ord(base)
        letters[code] = ord(base if base.isalpha() else " ")
    for table in (folded, letters):
        table[0xD800:0xE000] = table[0xFE00:0xFE10] = table[0xFFFF] = ord(" ")  # emoji are clipped to 0xFFFF
    return folded, letters


def _translate(text: str, table: NDArray[np.uint32]) -> str:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    return table.take(codes, mode="clip").tobytes().decode("utf-32-le")


def fold(text: str) -> str:
    if text.isascii():  # most short texts are, and this is several times as fast
        return text.encode().translate(_ASCII_FOLDED).decode()
    return _translate(text, _character_maps()[0])


def plain_words(text: str) -> str:
    if text.isascii():
        return text.encode().translate(_ASCII_LETTERS).decode()
    return _translate(text, _character_maps()[1])


class Hit(NamedTuple):
    start: int
    end: int
    meaning: str


class Phrases:
    """Phrases and their meanings. Every method takes text that went through `plain_words`."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self.meanings = meanings

    @cached_property
    def _by_longest_word(self) -> dict[str, list[tuple[str, int, frozenset[str]]]]:
        """Each phrase padded with spaces, where in it that word stands, and all its words."""
        index: dict[str, list[tuple[str, int, frozenset[str]]]] = {}
        for phrase in self.meanings:
            words, padded = phrase.split(), f" {phrase} "
            anchor = max(words, key=len)
            index.setdefault(anchor, []).append((padded, padded.index(f" {anchor} "), frozenset(words)))
        return index

    @cached_property
    def _anchors(self) -> frozenset[str]:
        return frozenset(self._by_longest_word)

    def may_be_in(self, words: str) -> bool:
        return not self._anchors.isdisjoint(words.split())

    def get(self, words: str) -> str | None:
        """The meaning, if these words are exactly one phrase."""
        return self.meanings.get(" ".join(words.split()))

    def find(self, words: str, present: set[str] | None = None) -> list[Hit]:
        """Each phrase in the text, in order. Of two that overlap, the earlier wins, and then the longer."""
        present = present or set(words.split())
        if not (anchors := self._anchors & present):
            return []
        padded, found = f" {words} ", []
        for anchor in anchors:
            possible = [
                (phrase, offset)
                for phrase, offset, needed in self._by_longest_word[anchor]
                if needed <= present
            ]
            at = -1
            for _ in range(MAX_REPEATS if possible else 0):
                if (at := padded.find(f" {anchor}", at + 1)) < 0:
                    break
                for phrase, offset in possible:
                    if padded.startswith(phrase, at - offset):
                        found.append((at - offset, -len(phrase), phrase))
        hits: list[Hit] = []
        for start, _, phrase in sorted(found):
            if not hits or start > hits[-1].end:
                hits.append(Hit(start, start + len(phrase) - 2, self.meanings[phrase[1:-1]]))
        return hits

    def last(self, words: str) -> Hit | None:
        """The phrase that the text ends with."""
        hits = self.find(words)
        return hits[-1] if hits and not words[hits[-1].end :].strip() else None


def _spellings(entry: str) -> list[str]:
    """Expand "work(s|) from home, wfh" to three phrases."""
    written = [
        " ".join("".join(choice).split())
        for pattern in entry.split(",")
        for choice in itertools.product(*(piece.split("|") for piece in re.split(r"[()]", pattern)))
    ]
    words = plain_words(" ".join(written))
    ends = itertools.accumulate(len(phrase) + 1 for phrase in written)
    plain = [words[end - len(phrase) - 1 : end].strip() for phrase, end in zip(written, ends, strict=True)]
    # "p. a." leaves two spaces between its words, and stands for "p.a." as well.
    return [*filter(None, plain), *(" ".join(phrase.split()) for phrase in plain if "  " in phrase)]


class _Language(dict[str, dict[str, list[str]]]):
    """One language's tables, each expanded when it is first needed."""

    def __init__(self, source: str) -> None:
        self.written = tomllib.loads(source)

    def __missing__(self, table: str) -> dict[str, list[str]]:
        self[table] = {key: _spellings(entry) for key, entry in self.written.get(table, {}).items()}
        return self[table]


@cache
def vocabularies() -> dict[str, Tables]:
    paths = sorted((path for path in files(__name__).iterdir() if path.name.endswith(".toml")), key=str)
    return {path.name.removesuffix(".toml"): _Language(path.read_text("utf-8")) for path in paths}


@lru_cache(maxsize=2_000)
def phrases(table: str, language: str | None = None) -> Phrases:
    """A table, or one "table.key", in a language and English. With no known language, in all of them.

    Several are joined with "+".
    """
    code = (language or "")[:3].lower().rstrip("-_")
    return _phrases(table, code if code in vocabularies() else None)


@cache
def _phrases(tables: str, language: str | None) -> Phrases:
    codes = ["en", language] if language else [*vocabularies(), "en"]  # the last has the last word
    meanings: dict[str, str] = {}
    for code, name in itertools.product(codes, tables.split("+")):
        table, _, only = name.partition(".")
        for key, spellings in vocabularies()[code][table].items():
            if only in ("", key):
                meanings.update(dict.fromkeys(spellings, key))
    return Phrases(meanings)
