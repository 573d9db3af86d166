"""The seniority, the experience and the education that an ad requires."""

import re

from jobcache.enrich.coding.mentions import Sentence
from jobcache.kit.vocabulary import fold

# From the lowest to the highest.
EDUCATION = ("secondary", "vocational", "bachelor", "master", "doctorate")
MAX_YEARS = 20
MAX_ALTERNATIVES = 3  # sentences about education

_NUMBER_WORDS = (
    "zero", "one ein einem een un una uno um ett", "two zwei twee deux dos due dois dwa tva",
    "three drei drie trois tres tre trzy", "four vier quatre cuatro quattro quatro fyra",
    "five funf vijf cinq cinco cinque piec fem", "six sechs zes seis sei", "seven sieben zeven sept siete",
    "eight acht huit ocho", "nine", "ten zehn tien dix diez",
)  # fmt: skip
_SPELLED = {word: number for number, words in enumerate(_NUMBER_WORDS) for word in words.split()}
_NUMBER = rf"(?:\d\d?(?:[.,]5)?|{'|'.join(_SPELLED)})"
_IN_BRACKETS = r"(?:\ ?\(\d\d?\+?\))?"  # "five (5) years"
_COUNT = re.compile(
    rf"""(?<![\w.,$€£])(?P<low>{_NUMBER}){_IN_BRACKETS}\+?
    (?:\ ?(?:-+|/|to|or|bis|tot|a|till)\ ?{_NUMBER}{_IN_BRACKETS})?
    (?:\ ?\+|\ (?:or\ more|plus))?(?:\ (?:full|additional))?[-\ ]{{0,2}}$""",
    re.VERBOSE,
)
_FLOOR = re.compile(r"(?:\+|minimum(?: of)?|at least|mindestens|minimaal)\W*(?:\w+\W+){0,2}$")
_NO_EXPERIENCE = re.compile(
    r".{0,3}(?:of age|old|or older|ago|contract|degree|college|program|term\b|warranty)"
)
_THE_EMPLOYER = re.compile(
    r"\b(?:we have|we've|we bring|our \w+(?: \w+)? ha(?:s|ve)|with (?:over|more than|nearly)"
    r"|(?:last|past|next|first|within|after|every|up to) $)"
)


def seniority_in_text(text: str, sentences: list[Sentence]) -> tuple[str, str] | None:
    """The one level that a description gives the job, and the words that do so."""
    named = {rank.name: text[start:end] for sentence in sentences for start, end, rank in sentence.ranks}
    return named.popitem() if len(named) == 1 else None


def experience(text: str, sentences: list[Sentence]) -> tuple[float, str] | None:
    """The least years of experience in the ad's first requirement, and the words that state them."""
    preferred = None
    for sentence in sentences:
        for start, end, unit in sentence.times if "notice" not in sentence.cues else ():
            before = fold(text[max(sentence.start, start - 60) : start])
            count = _COUNT.search(before, max(0, len(before) - 32))
            if not count or _NO_EXPERIENCE.match(text, end):
                continue
            is_asked = "experience" in sentence.cues or (
                unit.name == "years"
                and (_FLOOR.search(before) or text.startswith((" in ", " as a", " working "), end))
            )
            years = float(str(_SPELLED.get(count["low"], count["low"])).replace(",", "."))
            if unit.name == "months":
                years = round(years / 12, 1)
            if is_asked and years <= MAX_YEARS and not _THE_EMPLOYER.search(before, 0, count.start()):
                found = float(years), text[start - len(before) + count.start() : end]
                if "preferred" not in sentence.cues:
                    return found
                preferred = preferred or found
    return preferred


def education(text: str, sentences: list[Sentence], language: str | None = None) -> tuple[str, str] | None:
    """The lowest level of education that will do, and the words that name it."""
    required: list[dict[str, str]] = []
    for sentence in sentences:
        if not sentence.levels or sentence.start == 0 or "notice" in sentence.cues:
            continue  # a title such as "PhD in Optics" names what one will get
        named: dict[str, str] = {}
        last_end = -1
        for start, end, level in sentence.levels:
            if text[start:end] == "wo" and language != "nl":
                continue  # it is also German for "where"
            if level.name != "degree":
                named[level.name] = text[start:end]
            elif not 0 <= last_end >= start - 25:  # in "Master's degree in law", it adds nothing
                named.setdefault("bachelor", text[start:end])
            last_end = end
        if named and not _is_a_wish(sentence, named):
            required.append(named)
    if not required:
        return None
    # Ads put the requirement first, and its alternatives next. Later mentions are often about other people.
    named = {level: words for each in reversed(required[:MAX_ALTERNATIVES]) for level, words in each.items()}
    lowest = min(named, key=EDUCATION.index)
    return lowest, named[lowest]


def _is_a_wish(sentence: Sentence, named: dict[str, str]) -> bool:
    """True of "Preferably a PhD" and "An MBA is a plus", but not of "Degree in law, preferably tax law"."""
    at = sentence.cues.get("preferred")
    return at is not None and (at < sentence.levels[0][0] or (len(named) == 1 and at >= sentence.end - 17))
