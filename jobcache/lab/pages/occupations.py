"""Writes kit/page/words/esco.toml: the nouns by which a job's title can be told, in nine languages.

    python -m jobcache.lab.pages.occupations LABELS.parquet

The file has ESCO's occupation labels, in the columns `language` and `label`.
"""

import sys
import textwrap
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from jobcache.kit import page
from jobcache.kit.vocabulary.pages import ENDING, word_key

MIN_LENGTH = 5
MIN_LABELS = 3
MIN_HEAD_SHARE = 0.7  # of a word's uses in all labels. "Sales" and "marketing" head a few labels too.

_HEAD_FIRST = ("fr", "es", "it", "pt", "pl")
_COMPOUNDING = ("de", "nl", "sv")
_MOSTLY_OTHER_WORDS = {"console", "extra", "factor", "former", "major", "medium", "poster", "warden", "woman"}
_CREDIT = """\
# Written by `python -m jobcache.lab.pages.occupations`. Add words to a language's own file instead.
# These are the head nouns of the occupation labels in ESCO, © European Union, https://esco.ec.europa.eu.
"""


def head_nouns(labels: Iterable[tuple[str, str]]) -> list[str]:
    """The "welder" of "pipe welder". A compound counts for the shorter noun that it ends with."""
    heads, uses = Counter[str](), Counter[str]()
    for language, label in labels:
        if said := word_key(label).split():
            uses.update(said)
            if language in _HEAD_FIRST:
                heads[said[0]] += 1
            elif len(said) <= (1 if language in _COMPOUNDING else 3):
                heads[said[-1]] += 1
            elif language in _COMPOUNDING:  # either end may be the head, so the label is no evidence
                uses.subtract(said)
    nouns = {word for word in heads if len(word) >= MIN_LENGTH and heads[word] >= MIN_HEAD_SHARE * uses[word]}
    nouns -= _MOSTLY_OTHER_WORDS
    counts = Counter[str]()
    for word in nouns:
        endings = (word[at:] for at in range(len(word) - ENDING, 0, -1))
        counts[next((ending for ending in endings if ending in nouns), word)] += heads[word]
    return sorted(word for word, count in counts.items() if count >= MIN_LABELS)


if __name__ == "__main__":
    found = head_nouns(pl.read_parquet(sys.argv[1], columns=["language", "label"]).iter_rows())
    text = "\n".join(textwrap.wrap(", ".join(found), 110))
    table = Path(page.__file__).with_name("words") / "esco.toml"
    table.write_text(f'{_CREDIT}rare_occupations = """\n{text}"""\n', encoding="utf-8")
    print(f"Wrote {len(found):,} nouns to {table}.")
