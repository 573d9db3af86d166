"""The words of job pages, from `words/<language>.toml`. `en.toml` explains each list.

All languages are looked up together, as a site's template is often in another language than its ads.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

from jobcache.kit.vocabulary import Phrases, expand, phrases, plain_words, word_files

ENDING = 6  # a shorter word would end other words by chance

# "(m/w/d)", "H/F", "(all genders)"
_GENDERS = re.compile(r"\b(?:[mwfhvdx] [mwfhvdx] [mwfdx]|[mh] [wfv]|f [hm]|w m|all genders)\b")


def word_key(text: str) -> str:
    """Lower-case words without accents or digits, with one space between them."""
    return _short_key(text) if len(text) < 80 else " ".join(plain_words(text).split())


@lru_cache(maxsize=2_000)  # labels and names are folded by one reader after another
def _short_key(text: str) -> str:
    return " ".join(plain_words(text).split())


@cache
def words(names: str) -> Phrases:
    """One list, or several joined with "+"."""
    return Phrases({phrase: name for name in names.split("+") for phrase in _lists()[name]})


def is_one_of(name: str, folded: str) -> bool:
    """Whether a word key is exactly one of the list's phrases."""
    return folded in words(name).meanings


def opens_with(name: str, folded: str) -> bool:
    """Whether a word key begins with one of the list's phrases."""
    openings = _by_first_word(name).get(folded.partition(" ")[0])
    return openings is not None and f"{folded} ".startswith(openings)


def after_opening(name: str, text: str) -> str | None:
    """The rest of a text that opens with one of the phrases."""
    plain = plain_words(text)
    return next(
        (text[hit.end :] for hit in words(name).find(plain)[:1] if not plain[: hit.start].strip()), None
    )


def mentions(name: str, folded: str) -> bool:
    """Whether a word key holds one of the list's phrases anywhere."""
    return bool(words(name).occurrences(folded))


def is_mostly(tables: str, folded: str) -> bool:
    """Whether a text holds little but the kit's terms, unlike the department "Contract Management"."""
    return sum(hit.end - hit.start + 1 for hit in phrases(tables).find(folded)) > 0.8 * len(folded)


@cache
def labels() -> dict[str, str]:
    """The field that each label stands for: those known in prose, and those that only pages use."""
    lists = _lists()
    own = {
        label: name.removeprefix("label_")
        for name in lists
        if name.startswith("label_")
        for label in lists[name]
    }
    return {**phrases("label").meanings, **own}


def is_generic(folded: str) -> bool:
    """Whether a text, like "Current job openings", could stand on any careers site."""
    return words("generic+jobs").meanings.keys() >= set(folded.split())


def names_genders(folded: str) -> bool:
    """Whether a title has a mark such as "(m/w/d)", which only jobs have."""
    return bool(_GENDERS.search(folded))


def names_occupation(folded: str) -> bool:
    """Endings count, for the sake of "Softwareentwickler" and "beleidsmedewerker"."""
    return _has_word("occupations+rare_occupations", folded) or names_genders(folded)


def names_common_occupation(folded: str) -> bool:
    """Many a firm is named like a rare trade: "Cooper", "Taylor & Miller"."""
    return _has_word("occupations", folded) or names_genders(folded)


def names_street(folded: str) -> bool:
    """Whether a text has a word such as "road" or "laan"."""
    return _has_word("streets", folded)


def _has_word(name: str, folded: str) -> bool:
    whole, endings = words(name).meanings, _by_ending(name)
    for word in folded.split():
        if word in whole or ((longer := endings.get(word[-ENDING:])) and word.endswith(longer)):
            return True
    return False


@cache
def _by_ending(name: str) -> dict[str, tuple[str, ...]]:
    index: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for word in words(name).meanings:
        if len(word) >= ENDING:
            index[word[-ENDING:]] += (word,)
    return dict(index)


@cache
def _by_first_word(name: str) -> dict[str, tuple[str, ...]]:
    index: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for phrase in words(name).meanings:
        index[phrase.partition(" ")[0]] += (f"{phrase} ",)
    return dict(index)


@cache
def _lists() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = defaultdict(list)
    for table in word_files(files("jobcache.kit") / "page" / "words").values():
        for name, written in table.items():
            lists[name] += filter(None, map(word_key, expand(written)))
    return dict(lists)
