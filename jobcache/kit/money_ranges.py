"""Which amounts are the two ends of one range."""

import re
from collections.abc import Iterator

from jobcache.kit.money import Amount
from jobcache.kit.passage import Passage
from jobcache.kit.vocabulary import phrases, plain_words

MAX_GAP = 70  # characters between the ends of a range
MAX_SPREAD = 12  # of a range: its top over its bottom
AFTER_AMOUNT = "unit+period+period_suffix+words.per+words.gross"
_DASHES = ("-", "--", "~", "/", "..", "...", "…")
ASIDE = re.compile(r"\([^()]{0,35}\)")
_OPEN_ASIDE = re.compile(r"\([a-z][^()]*$")


def pairs(passage: Passage, found: list[Amount]) -> Iterator[tuple[Amount, Amount]]:
    """Ranges as (low, high). A lone amount is paired with itself."""
    # A number in an aside, as in "€3,000 (scale 10) to €4,000", would part the range's ends.
    found = [
        one
        for one in found
        if one.marks or one.value > 99 or not _OPEN_ASIDE.search(passage.folded, one.start - 20, one.start)
    ]
    index = 0
    while index < len(found):
        low, high = found[index], found[min(index + 1, len(found) - 1)]
        if not (high is not low and _are_comparable(passage, low, high) and _are_linked(passage, low, high)):
            high = low
        index += 1 if high is low else 2
        yield low, high


def _are_comparable(passage: Passage, low: Amount, high: Amount) -> bool:
    if not low.marks and not passage.folded[high.start].isdigit():
        return False  # "grade 7 - $60,000"
    if not high.marks and any(
        hit.start < 2 for hit in passage.find_between("words.weekly_hours", high.end, high.end + 25)
    ):
        return False  # "$28 / 40 hours a week"
    if passage.folded[low.end : high.start].strip() not in ("-", "to") and any(
        hit.start < 3 for hit in passage.find_between("pay.total", high.end, high.end + 25)
    ):
        return False  # "$90k base / $180k OTE"
    return high.value / MAX_SPREAD <= lower_end(low, high) <= high.value


def lower_end(low: Amount, high: Amount) -> float:
    """The 60 in "60-70k" or in "60-70.000" stands for 60,000."""
    if low.scale == 1 and high.scale > 1 and low.number <= high.number:
        return low.number * high.scale
    is_short = low.value < 1_000 and low.value * 1_000 <= high.value and not high.value % 500
    return low.value * 1_000 if is_short else low.value


def _are_linked(passage: Passage, low: Amount, high: Amount) -> bool:
    """Whether only a dash or "to" stands between two amounts, apart from words such as "gross per year"."""
    gap = ASIDE.sub("", passage.folded[low.end : high.start]).strip()
    if gap in _DASHES and "\n-" not in passage.folded[low.end : high.start]:
        return True
    if len(gap) > MAX_GAP:
        return False
    if gap == "a":  # the "to" of French and Spanish, even where the page declares no language
        return True
    words = plain_words(gap)
    hits = phrases(f"{AFTER_AMOUNT}+range", passage.language).find(words)
    hits = hits or phrases("range").find(words)  # ads mix languages
    last = hits[-1].meaning if hits and not words[hits[-1].end :].strip() else None
    if last == "rising":
        return "\n" not in gap  # "€2,900 in the first year, rising to €3,700"
    if last in ("to", "up_to"):
        opening = phrases("range", passage.language).last(passage.words[max(0, low.start - 25) : low.start])
        if opening and opening.meaning in ("from", "between") and (last == "up_to" or "\n" not in gap):
            return True  # "from $90,000 in our lowest market up to $150,000"
    elif not gap.endswith(_DASHES):
        return False
    is_filler = len(words.split()) == sum(len(words[hit.start : hit.end].split()) for hit in hits)
    return is_filler and "\n" not in passage.folded[low.end : high.start]
