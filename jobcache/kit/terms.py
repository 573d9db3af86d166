"""The terms of a job: employment type, where the work is done, and workload."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise

from jobcache.kit.passage import Found, Passage
from jobcache.kit.vocabulary import Hit, phrases, plain_words

MAX_LABEL_LENGTH = 300

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_FIGURES = r"(?<![\d.,])(\d{1,3}(?:[.,]\d\d?)?)(?: ?%? ?(?:-|/|[^\W\d]{1,3}) ?(\d{1,3}(?:[.,]\d\d?)?))?"
_FIGURES_AT_END = re.compile(_FIGURES + r"[-+ ]{0,2}$")
_SHARE = re.compile(_FIGURES + " ?%")
_FULLY = re.compile(r"100 ?%[ -]?$")
_BULLETS = ("- ", "* ", "• ")
_BARE_FIGURES = re.compile(_FIGURES)


@lru_cache(maxsize=1_000)
def _label(text: str, language: str | None = None) -> Passage:
    return Passage(_CAMEL_CASE.sub(" ", text), language)


def employment_types(label: str | Iterable[object] | None, language: str | None = None) -> list[str] | None:
    """The types that a label names: "FULL_TIME", "Vollzeit, befristet", ["CDD", "Temps partiel"]."""
    if not isinstance(label, str):
        items = label if isinstance(label, Iterable) else ()
        label = ", ".join(item for item in items if isinstance(item, str))
    passage = _label(label[:MAX_LABEL_LENGTH], language)
    if passage.words.split() == ["other"]:
        return ["other"]
    return _types(passage.find("employment+employment_label"))


def _types(hits: Iterable[Hit]) -> list[str] | None:
    return sorted({name for hit in hits for name in hit.meaning.split()} - {"none"}) or None


def employment_in_title(title: Passage) -> Found[list[str]] | None:
    """A "Contract Manager" is no contractor: vague words count only when set apart: "Nurse (Contract)"."""
    hits = title.mentions("employment") + [
        hit for hit in title.find("employment_label") if _is_set_apart(title, hit)
    ]
    types = _types(hits)
    return Found(types, min(hit.start for hit in hits), max(hit.end for hit in hits)) if types else None


def _is_set_apart(title: Passage, hit: Hit) -> bool:
    is_initials = hit.end - hit.start <= 2  # "PT" is also a physical therapist
    return (
        not is_initials and (hit.start > 0 or hit.end < len(title.text)) and title.is_tag(hit.start, hit.end)
    )


def employment_in_prose(body: Passage) -> Found[list[str]] | None:
    """The first line of tags, or else the first sentence, that states this job's type."""
    mentions = body.mentions("employment")
    tags = (hit for hit in mentions if _is_tag_in_body(body, hit))
    for hit in chain(tags, body.mentions("employment_prose")):
        if hit.meaning == "none" or not _is_about_this_job(body, hit) or body.is_denied(hit.start, hit.end):
            continue
        start, end = body.sentence(hit.start, hit.end)
        if not body.find_between("words.based_on", max(start, hit.start - 30), hit.start):
            beside = range(max(start, hit.start - 25), min(end, hit.end + 15))
            types = _types(
                [hit, *(other for other in mentions if other.start in beside), *_terms_of_contract(body)]
            )
            return Found(types or [], start, end)
    return None


def _terms_of_contract(body: Passage) -> Iterator[Hit]:
    """That a job is for a fixed term is often said far from its hours."""
    for hit in body.mentions("employment_prose.temporary"):
        if _is_about_this_job(body, hit) and not body.is_denied(hit.start, hit.end):
            yield hit


def _is_tag_in_body(body: Passage, hit: Hit) -> bool:
    """List items such as "- Volunteer" or "- Remote" are as often perks and skills as terms."""
    if not body.is_tag(hit.start, hit.end):
        return False
    is_item = body.text.startswith(_BULLETS, body.text.rfind("\n", 0, hit.start) + 1)
    return "time" in hit.meaning or not (is_item or hit.meaning == "volunteer")


def _is_about_this_job(body: Passage, hit: Hit) -> bool:
    """Rather than about the staff at large, or the applicant's past."""
    start, end = body.sentence(hit.start, hit.end)
    is_general = body.find_between("words.in_general", start, end)
    return not (is_general or body.find_between("words.experience", start, hit.end + 15))


def remote_mode(label: object, language: str | None = None) -> str | None:
    """What a label says about where the work is done: "OnSite", "TELECOMMUTE", "2 days home office"."""
    return _remote_mode(label[:MAX_LABEL_LENGTH], language) if isinstance(label, str) else None


@lru_cache(maxsize=4_000)
def _remote_mode(label: str, language: str | None) -> str | None:
    passage = _label(label, language)
    if (plain := phrases("remote", language).get(passage.words)) and not re.search(r"\d", label):
        return None if plain == "none" else plain
    hits = passage.find("remote+remote_label+remote_prose")
    modes = {_mode(passage, hit) for hit in hits} - {None}
    if "hybrid" in modes:
        return "hybrid"
    return modes.pop() if len(modes) == 1 else None  # "On-site or remote" is a choice, not a mode


def labelled_remote_mode(label: str, value: str) -> str | None:
    """The value may need its label: "Remote: no", "Home office: 2 days", "Télétravail : partiel"."""
    words = plain_words(value)
    if phrases("answer").get(words):
        return remote_mode(f"{label}: {value}")
    if mode := remote_mode(value):
        return mode
    return "hybrid" if label and remote_mode(f"{label} {value}") == "hybrid" else None


def _mode(passage: Passage, hit: Hit) -> str | None:
    """What one mention means, given the denials, day counts and shares around it."""
    if hit.meaning == "none":
        return None
    if passage.is_denied(hit.start, hit.end):
        is_plain = not passage.find_between("words.fully", max(0, hit.start - 15), hit.end)
        return "onsite" if hit.meaning in ("remote", "home") and is_plain else None
    start, end = passage.sentence(hit.start, hit.end, 45)
    names_the_job = passage.find_between("words.job", hit.start, hit.end + 13)  # "a fully remote role"
    if (
        hit.meaning in ("remote", "home")
        and not names_the_job
        and passage.find_between("words.season", start, end)
    ):
        return None
    if passage.find_between("words.yearly_perk", start, end) or _is_for_a_while(passage, start, end):
        return None
    if hit.meaning != "hybrid" and (share := _share_of_week(passage, hit, start, end)):
        if share < 1:
            return "hybrid"
        return "onsite" if hit.meaning in ("onsite", "office") else "remote"
    return {"home": None, "office": None}.get(hit.meaning, hit.meaning)


def _is_for_a_while(passage: Passage, start: int, end: int) -> bool:
    """ "For up to 6 weeks" is a perk, where "up to 2 days a week" is a way of working."""
    return any(
        limit.meaning == "up_to" and unit.meaning in ("week", "month") and unit.start - limit.end < 8
        for limit, unit in pairwise(passage.find_between("range.up_to+unit", start, end))
    )


def _share_of_week(passage: Passage, hit: Hit, start: int, end: int) -> float | None:
    """The "2 days" or "40%" next to a mention of home or the office."""
    if share := _SHARE.search(passage.folded, max(start, hit.start - 16), min(end, hit.end + 12)):
        return _number(share[1]) / 100
    for unit in passage.find_between("unit.day", start, end):
        at = start + unit.start
        between = passage.words[hit.end : at] + passage.words[start + unit.end : hit.start]
        if len(between.split()) > 5 or passage.find_between("words.leave", at, min(end, at + 25)):
            continue
        if figures := _FIGURES_AT_END.search(passage.folded, start, at):
            days = _number(figures[1])
        elif spelled := phrases("number", passage.language).last(passage.words[start:at]):
            days = int(spelled.meaning)
        else:
            continue
        if days <= 5:
            return days / 5
    weekdays = passage.find_between("weekday", hit.end, passage.sentence(hit.start, hit.end, 60)[1])
    if 2 <= len(weekdays) <= 4 and weekdays[0].start < 12:
        between = passage.folded[hit.end + weekdays[0].end : hit.end + weekdays[1].start].strip()
        if between in (",", "&", "/") or phrases("place.joiner").get(between):  # not "Monday to Friday"
            return len(weekdays) / 5
    return (
        0.5
        if passage.find_between("words.partly", max(start, hit.start - 16), min(end, hit.end + 12))
        else None
    )


def remote_in_title(title: Passage) -> Found[str] | None:
    """A mode that stands apart in a title, unlike the "Remote" of "Remote Sensing Analyst"."""
    for hit in title.mentions("remote"):
        ends_title = not title.words[hit.end :].strip()
        opens_title = hit.meaning == "remote" and not title.words[: hit.start].strip()
        in_brackets = title.text.rfind("(", 0, hit.start) > title.text.rfind(")", 0, hit.start)
        is_apart = in_brackets or title.is_tag(hit.start, hit.end) or title.folded[: hit.start].endswith("- ")
        is_stressed = title.find_between("words.fully", max(0, hit.start - 12), hit.start) or _FULLY.search(
            title.folded, max(0, hit.start - 7), hit.start
        )
        if (
            hit.meaning != "none"
            and (ends_title or opens_title or is_apart or is_stressed)
            and (mode := remote_mode(title.text))
        ):
            return Found(mode, hit.start, hit.end)
    return None


def remote_in_prose(body: Passage) -> Found[str] | None:
    """A tag wins over a sentence. Then hybrid wins, as a hybrid ad also speaks of home and of the office."""
    stated: dict[str, Found[str]] = {}
    statements = phrases("remote_prose", body.language)
    for hit in body.mentions("remote+remote_prose"):
        if hit.meaning == "none":
            continue
        start, end = body.sentence(hit.start, hit.end)
        if statements.get(body.words[hit.start : hit.end]):
            mode = _mode(body, hit)
        elif (
            hit.meaning == "hybrid"
            and body.text.endswith("(", 0, hit.start)
            and body.text.startswith(")", hit.end)
        ):
            mode = "hybrid"
        elif _is_tag_in_body(body, hit):
            if mode := remote_mode(body.text[start:end], body.language):
                return Found(mode, start, end)
        else:
            # A bare word ("remote teams", "on-site gym") says nothing, unless a share is counted beside it.
            mode = _mode(body, hit._replace(meaning="home" if hit.meaning == "remote" else "office"))
            is_refusal = mode == "onsite" and hit.meaning == "remote" and end - start < 60
            if not (mode == "hybrid" or is_refusal or _FULLY.search(body.folded, hit.start - 6, hit.start)):
                continue
        if mode and mode not in stated and _is_about_this_job(body, hit):
            stated[mode] = Found(mode, start, end)
    return stated.get("hybrid") or (stated.popitem()[1] if len(stated) == 1 else None)


def workload(label: object, language: str | None = None) -> str | None:
    """Weekly hours or a share of full time, from a label's value: "32-40 h/week", "80-100%"."""
    if not isinstance(label, str):
        return None
    passage = Passage(label[:MAX_LABEL_LENGTH], language)
    if found := workload_in_title(passage):
        return found.value
    figures = _BARE_FIGURES.fullmatch(passage.folded.strip())
    return _span(figures, 8, 48, " h/week") if figures else None


def workload_in_title(title: Passage) -> Found[str] | None:
    """A share ("80-100%") or a number of hours in a title."""
    for share in _SHARE.finditer(title.folded):
        about_other = title.find_between(
            "remote+remote_prose+pay", max(0, share.start() - 8), share.end() + 14
        )
        if not about_other and (value := _span(share, 10, 100, "%")):
            return Found(value, *share.span())
    if title.find("period.day+period.month+period.year"):
        return None
    return workload_in_prose(title) or _hours(title, title.find("unit.hour"), least=12)


def workload_in_prose(body: Passage) -> Found[str] | None:
    """The first weekly hours that are the job's own."""
    return _hours(body, body.mentions("words.weekly_hours"), least=2)


def _hours(passage: Passage, units: list[Hit], least: int) -> Found[str] | None:
    for unit in units:
        figures = _FIGURES_AT_END.search(passage.folded, max(0, unit.start - 20), unit.start)
        if not figures or not (value := _span(figures, least, 60, " h/week")):
            continue
        # Pay is often quoted "based on 40 hours a week", whatever the job's own hours.
        if not passage.find_between("words.based_on", max(0, figures.start() - 35), figures.start()):
            return Found(value, figures.start(), unit.end)
    return None


def _span(figures: re.Match[str], least: int, most: int, unit: str) -> str | None:
    low, high = _number(figures[1]), _number(figures[2] or figures[1])
    if not least <= low <= high <= most:
        return None
    return f"{low:g}{unit}" if low == high else f"{low:g}-{high:g}{unit}"


def _number(digits: str) -> float:
    return float(digits.replace(",", "."))
