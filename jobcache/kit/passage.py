"""A text prepared once for all the readers of prose."""

import re
from functools import cached_property
from typing import NamedTuple

from jobcache.kit.vocabulary import Hit, fold, phrases, plain_words

_SENTENCE_END = re.compile(
    r"""[\n!?;•●.。] (?: (?<=[\n。]) | (?<!\.)[ ]
    # A full stop counts only after a whole word or amount, which spares "ca.", "o.b.v." and "15. März".
    | (?: (?<=[^\W\d]{4}\.) | (?<=[\d.,]\d\d\.) | (?<=[)%]\.) ) [ ] (?=[^\W\da-z]) )""",
    re.VERBOSE,
)
_TAG_EDGE = re.compile(r"[|/·•,;()\[\]]| - |^[-*] ")
_CLAUSE_END = re.compile(r",|\([^)]{18}")  # "Remote (not available in Ohio)" denies nothing
_SOUGHT_EVERYWHERE = (
    "employment+employment_prose+remote+remote_prose+place.cue+words.weekly_hours+currency+currency_code"
)
MAX_TAG_LINE = 90


class Found[T](NamedTuple):
    """A value, and the range of the text that states it."""

    value: T
    start: int
    end: int


class Passage:
    """A text, and its `folded` and `words` forms, in which every position is the same."""

    def __init__(self, text: str, language: str | None = None) -> None:
        self.text = text
        self.language = language
        self.folded = fold(text)
        self.words = plain_words(text)

    @cached_property
    def _mentioned(self) -> list[tuple[int, str]]:
        return phrases(_SOUGHT_EVERYWHERE, self.language).occurrences(self.words)

    def mentions(self, table: str) -> list[Hit]:
        """Like `find`, for the tables in `_SOUGHT_EVERYWHERE`, which share one pass over the text."""
        return phrases(table, self.language).among(self._mentioned) if self._mentioned else []

    def find(self, table: str) -> list[Hit]:
        """The phrases of a table in the vocabulary that stand in the text."""
        return phrases(table, self.language).find(self.words)

    def find_between(self, table: str, start: int, end: int) -> list[Hit]:
        """Like `find`, but the positions count from `start`."""
        return phrases(table, self.language).find(self.words[start:end])

    def sentence(self, start: int, end: int, reach: int = 160) -> tuple[int, int]:
        """The bounds of the sentence around a range, at most `reach` characters to either side."""
        left, right = max(0, start - reach), min(len(self.text), end + reach)
        left = max(left, self.text.rfind("\n", left, start) + 1)
        for stop in _SENTENCE_END.finditer(self.text, left, start + 1):
            left = min(stop.end(), start)
        after = _SENTENCE_END.search(self.text, end, right)
        return left, after.start() if after else right

    def is_tag(self, start: int, end: int) -> bool:
        """Whether a range stands alone, as each part of "Berlin | Full-time | Hybrid" does."""
        before = self.folded[max(0, start - MAX_TAG_LINE) : start].rpartition("\n")[2]
        after = self.folded[end : end + MAX_TAG_LINE].partition("\n")[0]
        if len(before) + len(after) >= MAX_TAG_LINE or after.endswith((".", ":", "?")):
            return False
        touching = _TAG_EDGE.split(before.replace(")", " "))[-1] + _TAG_EDGE.split(after)[0]
        return not any(map(str.isalpha, touching))

    def is_denied(self, start: int, end: int) -> bool:
        """Whether the clause around a range says no: "not a remote role", "remote work is not possible"."""
        left, right = self.sentence(start, end, 40)
        left = max(left, self.folded.rfind(",", left, start) + 1, self.folded.rfind(":", left, start) + 1)
        clause = _CLAUSE_END.split(self.folded[end:right], maxsplit=1)[0]
        after = " ".join(self.words[end : end + len(clause)].split()[:5])
        return bool(
            phrases("words.not", self.language).find(" ".join(self.words[left:start].split()[-5:]))
            or phrases("words.unavailable", self.language).find(after)
            or (self.folded[end:right].lstrip()[:1] in (":", "?") and phrases("answer").get(after) == "no")
        )
