"""Pay, from a string that is known to hold it and from prose, where most amounts are something else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from jobcache.kit.money import (
    SIGN,
    UNITS_PER_DOLLAR,
    Amount,
    amounts,
    currency_code,
    currency_words,
    resolve_currency,
)
from jobcache.kit.passage import Found, Passage
from jobcache.kit.vocabulary import phrases, plain_words

__all__ = ["Salary", "currency_code", "parse_salary", "salary_in_prose", "salary_period"]

MAX_LABEL_LENGTH = 500
MAX_CURRENCY_MARKS = 100  # in one text; later ones are not looked at

# What pay can be, in US dollars. The floors are for rich countries, and a tenth of them holds elsewhere.
_PLAUSIBLE = {
    "hour": (3, 1_500),
    "day": (25, 6_000),
    "week": (80, 25_000),
    "month": (150, 90_000),
    "year": (5_000, 3_000_000),
    None: (7, 3_000_000),
}
_CLAUSE_END = re.compile(r"[+&|·(),;:\n]|\d| - ")


@dataclass(frozen=True, slots=True)
class Salary:
    text: str
    minimum: float | None
    maximum: float | None
    currency: str | None
    period: str | None

    def fields(self) -> dict[str, str | float]:
        """The contract's fields, without the unknown ones."""
        values = {
            "salary": self.text,
            "salary_min": self.minimum,
            "salary_max": self.maximum,
            "salary_currency": self.currency,
            "salary_period": self.period,
        }
        return {name: value for name, value in values.items() if value is not None}


def salary_period(text: object, language: str | None = None) -> str | None:
    """The period that a label names: "YEAR", "per-year-salary", "1 HOUR", "monatlich"."""
    if not isinstance(text, str):
        return None
    words = plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:MAX_LABEL_LENGTH]))
    periods = {hit.meaning for hit in phrases("unit+period", language).find(words)}
    return periods.pop() if len(periods) == 1 and periods <= _PLAUSIBLE.keys() else None


def parse_salary(text: object, language: str | None = None, country: str | None = None) -> Salary | None:
    """Read a string that is known to be about pay, such as "€52.000 - €61.000 per year" or "60-70k"."""
    if not isinstance(text, str):
        return None
    passage = Passage(text[:MAX_LABEL_LENGTH], language)
    found = _best(passage, [(0, len(passage.text))], country, labelled=True)
    return found.value if found else None


def salary_in_prose(passage: Passage, country: str | None) -> Found[Salary] | None:
    """The amount that is most clearly this job's pay; of several equally clear, the first."""
    marks = [sign.start() for sign in SIGN.finditer(passage.folded)]
    for word in currency_words() & passage.present:
        marks += [match.start() for match in re.finditer(f"{word} ", f"{passage.words} ")]
    ranges: list[tuple[int, int]] = []
    for mark in sorted(marks)[:MAX_CURRENCY_MARKS]:
        start, end = passage.sentence(mark, mark + 1, 60)
        while start > 0 and passage.folded[start - 1] in "0123456789.,'" and start > mark - 80:
            start -= 1
        if ranges and start <= ranges[-1][1]:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return _best(passage, ranges, country, labelled=False)


def _best(
    passage: Passage, ranges: list[tuple[int, int]], country: str | None, labelled: bool
) -> Found[Salary] | None:
    best, best_score = None, 0
    for start, end in ranges:
        for low, high in _pairs(passage, amounts(passage, start, end)):
            if not (labelled or low.marks or high.marks):
                continue
            found = _read(passage, low, high, country)
            if found and (score := _score(passage, found, labelled)) > best_score:
                best, best_score = found, score
    return best


def _pairs(passage: Passage, found: list[Amount]) -> Iterator[tuple[Amount, Amount]]:
    """Ranges as (low, high). A lone amount is paired with itself."""
    index = 0
    while index < len(found):
        low = found[index]
        high = (
            found[index + 1] if index + 1 < len(found) and _is_range(passage, low, found[index + 1]) else low
        )
        index += 1 if high is low else 2
        yield low, high


def _is_range(passage: Passage, low: Amount, high: Amount) -> bool:
    gap, words = passage.folded[low.end : high.start], passage.words[low.end : high.start]
    if len(gap) > 70 or not low.number * low.scale <= high.number * high.scale:
        return False
    if (
        low.number * max(low.scale, high.scale, 1 if low.marks or high.number < 10_000 else 1_000) * 12
        < high.number * high.scale
    ):
        return False
    links = phrases("range", passage.language).find(words)
    opening = phrases("range", passage.language).last(passage.words[max(0, low.start - 25) : low.start])
    if links and not words[links[-1].end :].strip():
        if opening and opening.meaning in ("from", "between") and links[-1].meaning in ("to", "up_to"):
            return True  # "from $90,000 in our lowest market up to $150,000"
        words = words[: links[0].start if len(links) == 2 else links[-1].start]
        if links[-1].meaning in ("from", "between"):
            return False
    elif not gap.rstrip().endswith(("-", "~", "/", "..", "…")):
        return False
    for hit in phrases("unit+period+words.per+words.gross+range", passage.language).find(words):
        words = words[: hit.start] + " " * (hit.end - hit.start) + words[hit.end :]
    return not words.strip()


def _read(passage: Passage, low: Amount, high: Amount, country: str | None) -> Found[Salary] | None:
    minimum, maximum = low.number * low.scale, high.number * high.scale
    if low.scale == 1 and low.number * high.scale <= maximum:
        minimum = low.number * high.scale  # "60-70k"
    if minimum * 100 < maximum and minimum * 1_000 <= maximum:
        minimum *= 1_000  # "60-70.000"
    if minimum < 0.01:
        return None
    start, end = low.start, high.end
    period, end = _period_after(passage, end) or (None, end)
    if period is None and high is not low and (between := _period_after(passage, low.end)):
        period = between[0]
    if period is None and passage.folded[high.end - 3 : high.end] == "lpa":
        period = "year"
    marks = low.marks + high.marks
    if not marks or marks[0] == "$":  # "$50 an hour (CAD)"
        named = re.findall(r"\b[A-Z]{3}\b", passage.text[max(0, start - 25) : end + 15])
        marks += [
            code for code in named if code in UNITS_PER_DOLLAR and (not marks or code.endswith(("D", "XN")))
        ]
    currency = resolve_currency(marks, country, passage.language)
    salary = Salary("", round(minimum, 2), round(maximum, 2), currency, period)
    if period is None:
        nearby = (replace(salary, period=period) for period in _periods_nearby(passage, start, end))
        salary = next(filter(_is_plausible, nearby), salary)
    if high is low:
        reach = max(0, start - 25)
        bound = phrases("range", passage.language).last(passage.words[reach:start])
        if bound and bound.meaning == "up_to":
            salary, start = replace(salary, minimum=None), reach + bound.start
        elif bound and bound.meaning == "from":
            salary, start = replace(salary, maximum=None), reach + bound.start
        elif re.match(r"\+(?! ?\w)|\+ (?:per|an?) ", passage.folded[high.end : high.end + 6]):
            salary = replace(salary, maximum=None)
    return Found(replace(salary, text=" ".join(passage.text[start:end].split())), start, end)


def _period_after(passage: Passage, end: int) -> tuple[str, int] | None:
    """The period right behind an amount ("/hr", "brut par an"), and where it ends."""
    _, stop = passage.sentence(end, end, 45)
    if digit := re.search(r"[\d+]{2}|\d|\+ ", passage.folded[end:stop]):
        stop = end + digit.start()
    words, position = passage.words[end:stop], 0
    for hit in phrases("unit+period+words.per+words.gross", passage.language).find(words):
        if words[position : hit.start].strip():
            break
        if hit.meaning not in ("per", "gross"):
            return hit.meaning, end + hit.end
        position = hit.end
    return None


def _periods_nearby(passage: Passage, start: int, end: int) -> list[str]:
    """Periods named in the sentence or the heading above ("Annual salary"), the nearest first."""
    left, right = passage.sentence(start, end)
    before = passage.find_between("period", _heading(passage, left, start), start)
    after = passage.find_between("period", end, min(right, end + 60))
    counted = [hit for hit in after if not re.search(r"\d|\+", passage.folded[end : end + hit.start])]
    return [hit.meaning for hit in (*reversed(before), *counted)]


def _heading(passage: Passage, left: int, start: int) -> int:
    """Where the context begins: at the line above, if the amount has few words before it on its own."""
    if len(passage.words[left:start].split()) > 4 or passage.text[left - 1 : left] != "\n":
        return left
    above = passage.text[max(0, left - 300) : left]
    line = above.rstrip().rpartition("\n")[2]
    return (
        left - len(above) + len(above.rstrip()) - len(line) if len(line) < 80 or line.endswith(":") else left
    )


def _is_plausible(salary: Salary) -> bool:
    if salary.period not in _PLAUSIBLE:
        return False  # paid by a period that the contract lacks, such as a fortnight
    least, most = _PLAUSIBLE[salary.period]
    units = UNITS_PER_DOLLAR.get(salary.currency or "")
    floor = least * units / (1 if units <= 1 else 10) if units else least
    figures = [figure for figure in (salary.minimum, salary.maximum) if figure]
    return floor <= min(figures) and max(figures) <= most * (units or 1_000)


def _score(passage: Passage, found: Found[Salary], labelled: bool) -> int:
    """How clearly an amount is the job's pay. Zero means that it is not, or may not be."""
    salary, start, end = found
    if not _is_plausible(salary):
        return 0
    left, right = passage.sentence(start, end)
    cues = passage.find_between("pay", _heading(passage, left, start), start)
    clause = _CLAUSE_END.split(passage.folded[end:right], maxsplit=1)[0]
    following = phrases("pay", passage.language).find(" ".join(plain_words(clause).split()[:4]))
    after = following[0].meaning if following else None
    before = cues[-1].meaning if cues else None
    is_range = salary.minimum is not None and salary.maximum is not None and salary.minimum < salary.maximum
    if before == "plus":  # "salary plus $500" is an extra, but "$500 plus bonus" is pay
        before = "other"
    if before == "other" and is_range and any(cue.meaning == "pay" for cue in cues):
        before = "pay"  # "the salary range, excluding bonus, is ..."
    if after == "other" or (before == "other" and after != "pay") or passage.folded.endswith("+ ", 0, start):
        return 0
    is_called_pay = labelled or "pay" in (before, after)
    size = (salary.maximum or salary.minimum or 0) / UNITS_PER_DOLLAR.get(salary.currency or "", 1)
    if not salary.currency and not salary.period and not SIGN.search(salary.text):
        is_year = 1990 <= size <= 2100 and salary.text[-4:].isdigit()
        if is_year or size < 300 or (size < 10_000 and len(passage.present) > 3):
            return 0  # a grade, a year or a count
    if not is_called_pay:
        stands_alone = passage.is_tag(start, end)
        is_wage = salary.period == "hour" or (
            salary.period is not None and size >= _PLAUSIBLE[salary.period][0] * 4
        )
        if not (
            (is_wage and (is_range or stands_alone or salary.period == "hour"))
            or (stands_alone and is_range and size >= 1_000)
        ):
            return 0
    elif not labelled and salary.period is None and not is_range and size < 1_000 and not 10 <= size < 100:
        return 0
    return 1 + 2 * is_called_pay + 2 * is_range + bool(salary.currency and salary.period and not is_range)
