"""What kind of job an ad is: its seniority, its role family and the skills that it names."""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jobcache.enrich.words import LEVELS, SENIORITIES, words

# Where a word for a level means something else.
_NO_LEVEL = re.compile(
    r"\b(mid market|lead gen\w*|data entry|(early|late|growth) stage|stage (manager|hand)|art director"
    r"|head office|senior (care|living|center)|chief of staff|(assistant|secretary) to .*)"
)
_STAFF = re.compile(r"\bstaff .*(engineer|scientist|developer|designer|product manager)")
_TEAM = re.compile(r"(, | [-–|] | \().*")
_SPACED = bytes(code if code > 127 or chr(code).isalnum() or code in b"+#" else 32 for code in range(256))


@lru_cache(maxsize=20_000)
def classify(title: str) -> tuple[str | None, str | None]:
    """The seniority that a title states, and its role family."""
    plain = " ".join(words(title))
    # In "Software Engineer, Data Platform", what follows the job is its team.
    family = _family(" ".join(words(_TEAM.sub("", title)))) or _family(plain)
    levels = {LEVELS[word] for word in _NO_LEVEL.sub("", plain).split() if word in LEVELS}
    if _STAFF.search(plain):
        levels.add("principal")
    return "intern" if "intern" in levels else max(levels, key=SENIORITIES.index, default=None), family


def skills(text: str) -> list[str]:
    """The skills that a text names. It is split into words once, however long the vocabulary grows."""
    spaced = b" %b " % _spaced(text)
    lower = spaced.lower()
    spellings = _spellings()
    return sorted({
        name
        for word in spellings.keys() & lower.split()
        for spelling, cased, name in spellings[word]
        if (spelling in spaced if cased else len(spelling) == len(word) + 2 or spelling in lower)
    })  # fmt: skip


def _family(plain: str) -> str | None:
    return next((name for name, pattern in _families() if pattern.search(f" {plain} ")), None)


def _spaced(text: str) -> bytes:
    return text.replace("’", " ").replace("\xa0", " ").encode(errors="ignore").translate(_SPACED)


@cache
def _vocabulary() -> dict[str, Any]:
    return tomllib.loads(files("jobcache.enrich").joinpath("vocabulary.toml").read_text(encoding="utf-8"))


@cache
def _families() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(parts)) for name, parts in _vocabulary()["families"].items()]


@cache
def _spellings() -> dict[bytes, list[tuple[bytes, bool, str]]]:
    """Under its first word: each spelling, whether its letter case counts, and its skill."""
    table = defaultdict(list)
    for kind in ("skills", "cased_skills", "spelled_skills"):
        for name, *others in (entry.split("|") for entry in _vocabulary()[kind]):
            for spelling in others if kind == "spelled_skills" else [name, *others]:
                cased = kind == "cased_skills" and spelling == name
                spaced = b" %b " % _spaced(spelling if cased else spelling.lower())
                table[spaced.lower().split()[0]].append((spaced, cased, name))
    return dict(table)
