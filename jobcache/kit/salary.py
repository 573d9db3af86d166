"""Pay, from a string that is known to hold it and from prose, where most amounts are something else."""

import re
from dataclasses import dataclass, replace

from jobcache.kit.money import (
    LOCAL,
    REGIONAL_SCALE,
    SIGN,
    SIGNS,
    UNITS_PER_DOLLAR,
    Amount,
    amounts,
    currency_code,
    resolve_currency,
)
from jobcache.kit.money_ranges import AFTER_AMOUNT, ASIDE, MAX_GAP, lower_end, pairs
from jobcache.kit.passage import Found, Passage
from jobcache.kit.vocabulary import phrases, plain_words

__all__ = ["Salary", "currency_code", "is_plausible", "parse_salary", "salary_in_prose", "salary_period"]

MAX_LABEL_LENGTH = 500
MAX_TEXT_LENGTH = 60_000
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
# Pay for two weeks or half a month is for none of our periods.
_MULTIPLE = re.compile(
    r"(?<![^\W_])(?:[2-9]|\d\d|bi|semi|two|four|half)[ _-]?(?:day|week|month|year|annual)", re.I
)
_BOARDS_ESTIMATE = re.compile(r"\((?!employer)\w+ est(?:\.|imate)\)")
_USUAL_MARKS = (*SIGNS, "EUR", "uro", "USD", "CHF", "GBP", "PLN", "zł", "Kč", " kr", "SEK", "INR", "LPA")
_OPEN_END = re.compile(r"\+| ?(?:~|以上|이상|ขึ้นไป)| or more| and (?:up|above)\b(?! to)")
_LAST_STOP = re.compile(r".* [a-z]{2,3}\. (?=[A-Z][a-z]+ [a-z])")
_NEW_SENTENCE = re.compile(r"\. [A-Z]")
_NEXT_WORD = re.compile(r" ([A-Za-z]+)")
_CLAUSE_END = re.compile(r"[+&|·(),;:\n]|\d| - ")


@dataclass(frozen=True, slots=True)
class Salary:
    """Pay as an ad states it."""

    text: str
    minimum: float | None
    maximum: float | None
    currency: str | None
    period: str | None
    is_total: bool = False  # on-target earnings, which count only where no base pay is stated

    @property
    def is_range(self) -> bool:
        return self.minimum is not None and self.maximum is not None and self.minimum < self.maximum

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
    if not isinstance(text, str) or _MULTIPLE.search(text[:MAX_LABEL_LENGTH]):
        return None
    words = plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:MAX_LABEL_LENGTH]))
    periods = {hit.meaning for hit in phrases("unit+period+period_suffix", language).find(words)}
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
    marks = [word.start for word in passage.mentions("currency+currency_code")]
    for sign in f"{SIGNS}万萬":  # one search for each is many times faster than a pattern for all
        if sign in passage.folded:
            marks += [match.start() for match in re.finditer(re.escape(sign), passage.folded)]
    ranges: list[tuple[int, int]] = []
    for mark in sorted(marks)[:MAX_CURRENCY_MARKS]:
        start, end = passage.sentence(mark, mark + 1, 60)
        while start > 0 and passage.folded[start - 1] in "0123456789.,'" and start > mark - 80:
            start -= 1
        if ranges and start <= ranges[-1][1] + MAX_GAP:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return _best(passage, ranges, country, labelled=False)


def salary_in_text(text: str, language: str | None = None, country: str | None = None) -> Salary | None:
    """Like `salary_in_prose`, but quicker where nothing else is to be read from the text."""
    places = [at for mark in _USUAL_MARKS if mark in text for at in (text.find(mark), text.rfind(mark))]
    if not places:
        return None
    part = (
        text[max(0, min(places) - 300) : max(places) + 200][:MAX_TEXT_LENGTH]
        .replace("\\", "")
        .replace("**", "")
    )
    found = salary_in_prose(Passage(part, language), country)
    return found and found.value


def _best(
    passage: Passage, ranges: list[tuple[int, int]], country: str | None, labelled: bool
) -> Found[Salary] | None:
    best, best_score = None, 0
    for start, end in ranges:
        for low, high in pairs(passage, amounts(passage, start, end)):
            is_money = labelled or low.marks or high.marks
            if not (is_money or REGIONAL_SCALE.search(passage.folded, low.start, high.end)):
                continue
            found = _read(passage, low, high, country)
            if not (found and is_plausible(found.value)):
                continue
            called = _called(passage, found)
            if not (is_money or called or passage.is_tag(found.start, found.end)):
                continue  # lakhs and 万 count customers too
            if (score := _score(passage, found, called, labelled)) > best_score:
                best = found._replace(value=replace(found.value, is_total=called == "total"))
                best_score = score
    return best


def _read(passage: Passage, low: Amount, high: Amount, country: str | None) -> Found[Salary] | None:
    minimum, maximum = lower_end(low, high), high.value
    if minimum < 0.01:
        return None
    start, end = low.start, high.end
    open_ended = _OPEN_END.match(passage.folded, end)  # "€74,000+", but also "€74,000+bonus"
    period, end = _period_after(passage, open_ended.end() if open_ended else end) or (None, end)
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
    if not marks and REGIONAL_SCALE.search(passage.folded, start, end):
        marks = [LOCAL]
    currency = resolve_currency(marks, country, passage.language)
    salary = Salary("", round(minimum, 2), round(maximum, 2), currency, period)
    if period is None:
        nearby = (replace(salary, period=period) for period in _periods_nearby(passage, start, end))
        salary = next(filter(is_plausible, nearby), salary)
    if high is low:
        is_floor = "+" in passage.folded[low.start : low.end] or (
            open_ended and (end > high.end or not re.match(r" ?\w", passage.folded[open_ended.end() :][:2]))
        )
        reach = max(0, start - 25)
        bound = phrases("range", passage.language).last(passage.words[reach:start])
        if bound and bound.meaning in ("up_to", "rising"):
            salary, start = replace(salary, minimum=None), reach + bound.start
        elif bound and bound.meaning == "from":
            salary, start = replace(salary, maximum=None), reach + bound.start
        elif is_floor:
            salary = replace(salary, maximum=None)
    return Found(replace(salary, text=" ".join(passage.text[start:end].split())), start, end)


def _period_after(passage: Passage, end: int) -> tuple[str, int] | None:
    """The period right behind an amount ("/hr", "brut par an"), and where it ends."""
    _, stop = passage.sentence(end, end, 45)
    if digit := re.search(r"\d|\+ ", passage.folded[end:stop]):
        stop = end + digit.start()
    words, position = passage.words[end:stop], 0
    for hit in phrases(AFTER_AMOUNT, passage.language).find(words) or phrases("period").find(words):
        if words[position : hit.start].strip() or hit.meaning == "none":
            break
        if hit.meaning not in ("per", "gross"):
            if re.fullmatch(r"\d \w+s", passage.folded[end - 1 : end + hit.end]):
                break  # a count, such as "25 days"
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
    reach = max(0, left - 100)
    above = reach + len(passage.text[reach:left].rstrip())
    heading, _ = passage.sentence(max(0, above - 1), above, 100)
    return heading if above - heading < 80 or passage.text.endswith(":", 0, above) else left


def is_plausible(salary: Salary) -> bool:
    """Whether anyone is paid this much for this period."""
    if salary.period not in _PLAUSIBLE:
        return False  # paid by a period that the contract lacks, such as a fortnight
    least, most = _PLAUSIBLE[salary.period]
    units = UNITS_PER_DOLLAR.get(salary.currency or "")
    floor = least * units / (1 if units <= 1 else 10) if units else least
    figures = [figure for figure in (salary.minimum, salary.maximum) if figure]
    return floor <= min(figures) and max(figures) <= most * (units or 1_000)


def _called(passage: Passage, found: Found[Salary]) -> str | None:
    """What the words around an amount call it: "pay", "total", "other" (a bonus, a budget), or nothing."""
    salary, start, end = found
    left, right = passage.sentence(start, end)
    left = _heading(passage, left, start)
    if passage.find_between("words.estimate", left, right) or _BOARDS_ESTIMATE.search(
        passage.folded, end, end + 40
    ):
        return "other"
    cues = passage.find_between("pay", left, start)
    if stop := _LAST_STOP.match(passage.text, left, start):  # "…good pay. Our clients save $900"
        cues = [cue for cue in cues if left + cue.start >= stop.end()]
    is_added = cues and cues[-1].meaning == "plus" and not passage.words[left + cues[-1].end : start].strip()
    asides = [range(*aside.span()) for aside in ASIDE.finditer(passage.folded[left:start])]
    before = [
        cue.meaning
        for cue in cues
        if cue.meaning != "plus" and not any(cue.start in aside for aside in asides)
    ]
    if before == ["other"] and phrases("label.salary").get(passage.words[left:start]):
        return "pay"  # "Stipend: ..."
    if passage.find_between("pay.total", start, end):
        return "total"
    clause = _CLAUSE_END.split(passage.folded[end:right], maxsplit=1)[0]
    after = phrases("pay", passage.language).find(
        " ".join(passage.words[end : end + len(clause)].split()[:4])
    )
    is_next_sentence = after and after[0].meaning == "pay" and _NEW_SENTENCE.match(passage.text, end)
    if after and after[0].meaning != "plus" and not is_next_sentence:
        return after[0].meaning
    if is_added or passage.folded.endswith("+ ", 0, start):
        return "other"  # "a salary, plus $500"
    if before[-1:] == ["total"]:
        return "total"
    if salary.is_range and "pay" in before and (salary.minimum or 0) > 15_000:
        return "pay"  # "the salary range, excluding bonus, is ..."
    if before:
        return before[-1]
    return "pay" if salary.period and passage.find_between("words.gross", start, end) else None


def _describes_a_thing(passage: Passage, found: Found[Salary]) -> bool:
    """Whether an English noun follows the amount, as in "a $2,000,000 P&L" or "$300,000 machines"."""
    word = _NEXT_WORD.match(passage.text, found.end)
    if not word or passage.language != "en":
        return False
    has_article = passage.folded.endswith((" a ", " an "), 0, found.start)
    expected = passage.find_between(f"{AFTER_AMOUNT}+pay.pay+pay.total+words.after_pay", *word.span())
    is_noun = word[1].islower() and len(word[1]) > 2 and not word[1].endswith(("ed", "ly"))
    return (is_noun or has_article) and not expected


def _ends_a_statement(passage: Passage, found: Found[Salary]) -> bool:
    """Whether words lead up to an amount, as in "You run sites of €100,000", and none offers it."""
    left, _ = passage.sentence(found.start, found.end)
    clause = _CLAUSE_END.split(passage.folded[left : found.start])[-1]
    return len(clause.split()) > 2 and not passage.find_between("words.offer", left, found.start)


def _score(passage: Passage, found: Found[Salary], called: str | None, labelled: bool) -> int:
    """How clearly an amount is the job's pay. Zero means that it is not, or may not be."""
    salary = found.value
    if called == "other" or (not (called and salary.period) and _describes_a_thing(passage, found)):
        return 0
    units = UNITS_PER_DOLLAR.get(salary.currency or "", 1)
    dollars = (salary.maximum or salary.minimum or 0) / units
    if not (salary.currency or salary.period or SIGN.search(salary.text)):
        is_alone = len(passage.words.split()) <= 3 and not SIGN.search(passage.text)
        is_clear = dollars >= (300 if is_alone else 10_000)  # else a grade, a year or a count
    elif labelled:
        is_clear = True
    elif called:
        is_clear = (
            bool(salary.period) or salary.is_range or 1_000 <= dollars <= 600_000 or 10 <= dollars < 100
        )
    elif salary.period:
        is_large = dollars >= (4 if units <= 10 else 1) * _PLAUSIBLE[salary.period][0]
        opens_line = passage.text[found.start - 1 : found.start] in ("", "\n")
        is_apart = opens_line or passage.is_tag(*found[1:])
        is_clear = is_large and (salary.is_range or salary.period == "hour" or is_apart)
    else:
        looks_yearly = 20_000 <= dollars <= 400_000 and (salary.maximum or 0) < 1.6 * (salary.minimum or 0)
        is_apart = passage.is_tag(*found[1:]) or (looks_yearly and not _ends_a_statement(passage, found))
        is_clear = salary.is_range and dollars >= 1_000 and is_apart
    is_whole = salary.is_range or bool(salary.currency and salary.period)
    if called == "total":
        return int(is_clear)
    return is_clear * (2 + 2 * bool(labelled or called) + salary.is_range + is_whole)
