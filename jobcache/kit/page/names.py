"""What may be an employer's name, and when two spellings are one name."""

import re
import string

from jobcache.kit.gazetteer import look_up
from jobcache.kit.html.layout import tidy
from jobcache.kit.page.places import KNOWN_TOWN, is_place
from jobcache.kit.terms import remote_mode
from jobcache.kit.vocabulary import fold, plain_words
from jobcache.kit.vocabulary.pages import (
    after_opening,
    is_generic,
    is_mostly,
    is_one_of,
    labels,
    mentions,
    names_common_occupation,
    opens_with,
    word_key,
    words,
)

MAX_LENGTH = 80

_NO_LETTERS = (string.punctuation + string.whitespace).encode()
_EDGES = " ,:;-–—|@&*"
_NO_NAME = re.compile(r"[:$€£%?\[\]<>=]|\(\)|^\(|[a-z]{3}\. [A-Z]\w+ [a-z]")
_FIGURES = re.compile(r"\d{3}|^\d+ |^[\d.,]+$")


def name_in(written: str, title: str, *, is_stated: bool = False) -> str | None:
    """The name that a mention holds. One that the page states as the employer's may be a stranger one."""
    name = tidy(written[: 2 * MAX_LENGTH]).strip(_EDGES).removeprefix("the ")
    if title and name.lower().startswith(f"{title.lower()} "):  # "Baker at Acme"
        name = (after_opening("at", name[len(title) :]) or name).strip(_EDGES)
    name = re.sub(r"^(?:Die|Der|Das) (?=.* (?:GmbH|AG|KG|SE)\b)", "", name)
    name = re.sub(r"\.jobs$|\.careers$", "", name)
    name = name if is_stated else re.sub(r" \([^()]*\)$", "", name)
    folded = word_key(name)
    if re.fullmatch("[A-Z]{3}", name) and not is_one_of("jobs+common+departments+trimmings+blank", folded):
        return name if is_stated or not _is_other_fact(name, folded) else None  # "NOS" is no French word
    if (
        not 1 < len(name) <= MAX_LENGTH
        or name.count(" ") > 8
        or is_generic(folded)
        or folded == word_key(title)
    ):
        return None
    if folded in labels() or is_one_of("blank+sections", folded) or _NO_NAME.search(name):
        return None
    if has_legal_form(name) and not names_place(name):
        return name
    if _is_wording(name, folded) or (
        not is_stated and (_FIGURES.search(name) or _is_other_fact(name, folded))
    ):
        return None
    return name.rstrip(".!")


def _is_wording(name: str, folded: str) -> bool:
    """A heading, a button or a piece of a sentence."""
    said = folded.split()
    small = sum(word.islower() and len(word) > 3 for word in name.split())
    return (
        (small > 1 and not mentions("bodies", folded))
        or (
            not any(map(str.isdigit, name))
            and all(is_one_of("common+generic+departments+bodies", word) for word in said)
        )
        or (len(said) > 1 and opens_with("pronouns", folded))
        or (small > 0 and opens_with("sections", folded))
        or opens_with("apply", folded)
        or (len(said) > 1 and labels().get(said[0]) == "location" and names_place(name.partition(" ")[2]))
        or is_one_of("boilerplate", folded)
    )


def _is_other_fact(name: str, folded: str) -> bool:
    if mentions("bodies", folded):
        return False
    return (
        names_place(name)
        or names_common_occupation(folded)
        or is_mostly("employment+employment_label+remote", folded)
        or bool(remote_mode(name))
    )


def without_careers(name: str) -> str:
    """ "Acme", from "Careers at Acme" or "Acme Job Board"."""
    parts = name.split(" ")
    own = [
        at for at, part in enumerate(parts) if not is_generic(word_key(part)) or any(map(str.isdigit, part))
    ]
    if not own or not mentions("jobs+working", word_key(name)):
        return name
    first = own[0] - (own[0] > 1 and is_one_of("at", word_key(parts[own[0] - 2])))  # "Jobs at The Mill"
    return " ".join(parts[first : own[-1] + 1]).strip(_EDGES)


def names_place(name: str) -> bool:
    """Whether a text is a place and no more, unlike "Leeds City Council"."""
    first, *rest = re.split(r"[,(]| \w{0,2}\d", name)
    found = look_up(first.strip())
    is_known = found.is_land or any(city.population > KNOWN_TOWN for city, _ in found.cities)
    return bool(is_known or (found and rest) or name.count(",") > 1) and is_place(name)


def has_legal_form(name: str) -> bool:
    """Whether a name ends like "Acme Ltd" or "Acme GmbH"."""
    hit = words("legal_forms").last(word_key(name))
    return hit is not None and hit.start > 1 and not re.fullmatch(r".*, [A-Z]{2}\s*", name)


def core_of(name: str) -> str:
    """A name without its article and its legal form."""
    while (hit := words("legal_forms").last(plain_words(name))) and hit.start > 1:
        name = name[: hit.start]
    return re.sub("^(?:(?:The|Het|De|Die|Der|Das|La|Le|El|Il) |L['’])", "", name).strip(_EDGES)


def squeezed(text: str) -> str:
    """A name as a domain would spell it: in lower case, without accents, spaces or punctuation."""
    return fold(text).encode(errors="ignore").translate(None, _NO_LETTERS).decode()


def initials(name: str) -> str:
    """ "bcrf", for "Breast Cancer Research Foundation"."""
    return squeezed("".join(word[0] for word in core_of(name).split() if word[0].isupper()))
