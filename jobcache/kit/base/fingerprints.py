"""Fingerprints: a short digest of each list entry, which stays the same until its ad changes.

An ad whose fingerprint is yesterday's is not read again. Noise that is left in costs only a needless
reading, but a real value that is left out hides a change. So only what is surely noise is left out.
"""

import hashlib
import re
from functools import lru_cache
from typing import Any

from jobcache.contract.hashes import sorted_json

FINGERPRINT_LENGTH = 16

# These match a key's letters, in lower case and without its XML prefix.
_COUNTER = re.compile(
    r"(num|numberof|total)?(view|click|hit|visit|impression|applicant|application|candidate)s?(count|total)?"
    r"|(relevanc[ey]|search)(score|rank)|relevanc[ey]|score|(age|days)(indays|ago|old|open)|timeago"
)
_DATE = re.compile(
    r"(date|time)?(post|publish|creat|updat|modifi|refresh|list)ed(on|at|date|time|ago|since)?(text|label)?"
)
# What such a key may hold, other than a relative date: a calendar date, or a flag.
_FIXED = re.compile(r"\d{4}|\d\D+\d|^(?:true|false|yes|no|[01])$", re.IGNORECASE)
# A key with one of these says when or how its list was made. They are whole words, as "country" is a fact.
_ABOUT_THE_LIST = frozenset(
    {"date", "time", "timestamp", "updated", "total", "count", "next", "offset", "cursor", "pages"}
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAX_LABEL_LENGTH = 80  # a list of such short texts is a set; one of longer texts has an order


def fingerprint(entry: Any, *context: Any) -> str:
    """The digest of a list's entry, and of whatever else its ad is read from.

    >>> monday = fingerprint({"title": "Baker", "postedOn": "Posted Today", "views": 3})
    >>> monday == fingerprint({"title": "Baker", "postedOn": "Posted Yesterday", "views": 41})
    True
    """
    parts = (_without_noise(entry) if type(entry) is dict else entry, context)
    try:
        encoded = sorted_json(parts)
    except TypeError, ValueError:  # half an emoji, or an object of the adapter's own
        encoded = ascii(parts).encode()
    return hashlib.sha256(encoded).hexdigest()[:FINGERPRINT_LENGTH]


def shared_facts(board: Any) -> Any:
    """What a list says of all its ads, such as the employer's name, without its rows, counts and dates."""
    if type(board) is not dict:
        return None if type(board) is list else board
    return {
        key: shared_facts(value)
        for key, value in board.items()
        if _ABOUT_THE_LIST.isdisjoint(map(str.lower, _WORD.findall(str(key)))) and key != "page"
    }


def _without_noise(entry: dict[str, Any]) -> dict[str, Any]:
    kept = entry.copy()
    counters, dates = _noisy_keys(tuple(entry))
    for key in counters:
        if type(entry[key]) in (int, float) or str(entry[key]).isdecimal():
            del kept[key]
    for key in dates:
        if type(entry[key]) is str and not _FIXED.search(entry[key]):  # "3 days ago", in any language
            del kept[key]
    for key, value in entry.items():
        if type(value) is list and len(value) > 1 and all(map(_is_label, value)):
            kept[key] = sorted(value)
    return kept


def _is_label(value: object) -> bool:
    return type(value) is str and len(value) <= _MAX_LABEL_LENGTH


@lru_cache(maxsize=256)
def _noisy_keys(keys: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The keys that may hold a counter, and those that may hold a relative date."""
    return (
        [key for key in keys if _COUNTER.fullmatch(_letters(key))],
        [key for key in keys if _DATE.fullmatch(_letters(key))],
    )


def _letters(key: object) -> str:
    return re.sub(r".*:|[^a-z]", "", str(key).lower())
