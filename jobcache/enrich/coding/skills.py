"""Which of the vocabulary's words are meant as skills."""

import re
from functools import cache

from jobcache.enrich.coding.mentions import Entry, Mention, Sentence, shipped_lists
from jobcache.kit.vocabulary import expand

LIST_GAP = 7  # characters between two skills of one list, as in "Python, and Go"
MAX_ITEM_LENGTH = 60  # of a line that asks for a skill by naming it under "Requirements"

_LEAD_IN = re.compile(
    r"(?:\b(?:in|with|using|of|as|like|mit|met|van|en|avec|con|de|com|z|med"
    r"|langage|lenguaje|linguaggio) |[(/:] ?)$"
)
_JOB_WORD = re.compile(r"[ -](?:develop|engineer|programm|experience|skills|entwick|kenntnis|is an? )", re.I)
_WE = re.compile(r"(?: w|W)(?:e|ij|ir)\b|Nous | nous ")
_YOU = re.compile(r"\b(?:your?|je|jij|du|sie|vous|candidates?|someone)\b", re.I)
_AMOUNT_BEFORE = re.compile(r"(?:\$|\d\d[kK]?) ?\(?$")
_AMOUNT_AFTER = re.compile(r" ?(?:\$|\d\d[\d,.]*(?:[kK]|,\d{3}))")
_TEAM = re.compile(r" (?:team|department|group|company|engineer|developer|designer|professional)s?\b", re.I)
# "R&D", "C-level", "Go-to-market", "Swift Parcels", "Spring 2027"
_BEGINS_A_NAME = re.compile(r"[&'’]| & [A-Z]\b|-[a-zA-Z]| [A-Z][a-z]| 20\d\d|\.[A-Za-z]\b")
_ENDS_A_NAME = re.compile(r"(?:[A-Z][a-z]+ |[&°'’]|\b[A-Z]\.|\d ?)$")  # "Series C", "20 °C"


def skills_in(text: str, sentences: list[Sentence], employer: str = "") -> dict[Entry, str]:
    """The skills that a text asks for, each with the ad's own words for it."""
    found: dict[Entry, str] = {}
    own_name = employer.casefold()
    for sentence in sentences:
        if not (mentions := sentence.skills):
            continue
        cues = sentence.cues
        is_asked = sentence.asks
        if "notice" in cues and not is_asked:
            continue
        is_item = sentence.end - sentence.start <= MAX_ITEM_LENGTH
        is_needed = is_asked or (sentence.section == "profile" and is_item)
        for index, (start, end, entry) in enumerate(mentions):
            if entry in found:
                continue
            if entry.kind == "everyday":
                if "notice" in cues or not (is_needed or _is_in_a_list(mentions, index)):
                    continue
            elif entry.kind == "cased" and not _is_meant(text, sentence, index, is_asked):
                continue
            written = text[start:end]
            if len(written) == 2 and entry.kind == "everyday" and not written.isupper():
                continue  # "ai" is a French and an Italian word
            # A field of work, unlike a tool, also describes employers and their teams.
            is_field = entry.kind == "everyday" or entry.name.partition(" ")[2].islower()
            if is_field and (_TEAM.match(text, end) or (not is_asked and _is_about_employer(text, sentence))):
                continue
            if not (written.casefold() in own_name and _is_employer(text, start, end, own_name)):
                found[entry] = written
    if (homonyms := [entry for entry in found if entry.name in _homonyms()]) and sum(
        map(_is_computing, found)
    ) < 2:
        for entry in homonyms:
            if not any(_is_introduced(text, sentence, entry) for sentence in sentences):
                del found[entry]
    return found


@cache
def _homonyms() -> frozenset[str]:
    return frozenset(expand(shipped_lists()["homonyms"]))


def _is_computing(entry: Entry) -> bool:
    return entry.kind != "everyday" and any(code.startswith("25") for code in entry.isco)


def _is_introduced(text: str, sentence: Sentence, tool: Entry) -> bool:
    """Whether a sentence shows that "Python" or "Docker" is the tool, though the ad names no other."""
    for start, end, entry in sentence.skills:
        if entry == tool:
            is_asked = sentence.asks or sentence.section == "profile"
            is_led_in = bool(_LEAD_IN.search(text, max(0, start - 12), start))
            signs = is_asked + is_led_in + (text[start:end] == tool.name)
            if signs >= 2 or sentence.start == 0 or _JOB_WORD.match(text, end):
                return True
    return False


def _is_about_employer(text: str, sentence: Sentence) -> bool:
    """Whether a sentence describes the employer, rather than the job or whoever reads the ad."""
    if "about" in sentence.cues or sentence.section == "employer":
        return True
    bounds = sentence.start, sentence.end
    return bool(_WE.search(text, *bounds)) and not _YOU.search(text, *bounds)


def _is_in_a_list(mentions: list[Mention], index: int) -> bool:
    """Whether a run of skills, one after the other, holds this one and one that needs no context."""
    for step in (-1, 1):
        at = index
        while 0 <= at + step < len(mentions) and abs(at - index) < 4:
            left, right = sorted((at, at + step))
            if mentions[right][0] - mentions[left][1] > LIST_GAP:
                break
            at += step
            if mentions[at][2].kind == "skills":
                return True
    return False


def _is_meant(text: str, sentence: Sentence, index: int, is_asked: bool) -> bool:
    """Whether a word such as "Go", "Swift" or "CAD" is the skill, judging by its case and its neighbours."""
    start, end, (_, name, _) = sentence.skills[index]
    written, before = text[start:end], text[max(sentence.start, start - 12) : start]
    if name.startswith("."):  # ".NET" is no word, but a site's address may end so
        return before.endswith(".") and not before[-2:-1].isalnum()
    if written != name:  # in another case only among tags, as in "python, react"
        is_tag = (
            len(name) > 2
            and not name.isupper()
            and not re.search(r"\b(?:and|or|to) $", before)
            and not text.startswith(" to ", end)
        )
        return is_tag and _is_in_a_list(sentence.skills, index)
    if _JOB_WORD.match(text, end):
        return True
    is_listed, is_acronym = _is_in_a_list(sentence.skills, index), len(name) > 2 and name.isupper()
    if _BEGINS_A_NAME.match(text, end) and not (is_listed and text[end] == " "):
        return is_acronym and is_asked
    if is_listed:
        return True
    if is_acronym:  # beside an amount, "CAD" is a currency
        is_money = _AMOUNT_BEFORE.search(before) or _AMOUNT_AFTER.match(text, end)
        return not is_money and (
            is_asked or not re.search(r"[$\d]", text[max(sentence.start, start - 25) : end + 8])
        )
    if len(name) < 3 and _ENDS_A_NAME.search(before):
        return False
    if not any(map(str.isalpha, before)):  # any word has a capital here, so it must stand alone
        return len(name) > 1 and not any(map(str.isalpha, text[end : sentence.end][:20]))
    has_company = any(other.kind == "skills" for _, _, other in sentence.skills[:20])
    if len(name) == 1:  # also a class of licence, a shift or a vitamin
        follows_one = index > 0 and start - sentence.skills[index - 1][1] <= LIST_GAP
        return is_asked and (follows_one or bool(_LEAD_IN.search(before)))
    return is_asked or has_company or bool(_LEAD_IN.search(before))


def _is_employer(text: str, start: int, end: int, name: str) -> bool:
    """Whether a mention is the employer's name or part of it: "Snowflake", "Acme Welding"."""
    around = text[max(0, start - len(name)) : end + len(name)].casefold()
    return name.partition(" ")[0].rstrip(",") == text[start:end].casefold() or name in around
