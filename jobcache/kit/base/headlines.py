"""Ads whose facts share one line: "Acme | Baker | Graz | Full-time", or a feed's "Baker at Acme"."""

import re
from collections.abc import Sequence

from jobcache.kit.base.nodes import Node
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.page.names import has_legal_form, name_in, names_place
from jobcache.kit.place import parse_place
from jobcache.kit.salary import parse_salary
from jobcache.kit.terms import employment_types, remote_mode
from jobcache.kit.vocabulary.pages import names_occupation, word_key

# How feeds join a job's title and its employer, and whether that alone shows which part is a name.
_FORMS = {
    "hiring": (
        r"(?P<employer>.+?) (?:is hiring|is looking for|sucht|recrute)(?: an?)?:? (?P<title>.+)",
        True,
    ),
    "at": (r"(?P<title>.+) (?:at|bei|chez|bij|hos|@) (?P<employer>.+)", True),
    "colon": (r"(?P<employer>.+?): (?P<title>.+)", True),
    "comma": (r"(?P<title>.+), (?!(?:Inc|LLC|Ltd)\b)(?P<employer>.+)", False),
    "dash after": (r"(?P<title>.+) [-–—|] (?P<employer>.+)", False),
    "dash before": (r"(?P<employer>.+?) [-–—|] (?P<title>.+)", False),
}
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")
_NAME = re.compile(r"[A-Z][\w.&-]*(?: [A-Z][\w.&-]*){0,3}")
_ROLES = re.compile(
    r"(?i)\b(?:roles?|positions?|openings?|engineering|swe|sre|devops|full.?stack|(?:back|front).?end)\b"
)


def title_form(ads: Sequence[tuple[str, str]]) -> str:
    """The way in which nearly all of a feed's titles name an employer, or '' if they don't.

    `ads` are titles with their texts. What follows a comma or a dash is as often a team or a shift. So it
    counts only if some have a legal form, or half the texts speak of it as one does of a firm.

    >>> title_form([("Baker at Mill & Oak", ""), ("Driver at Fenwick Freight", "")])
    'at'
    >>> title_form([("Baker, Night Shift", ""), ("Driver, Northern Routes", "")])
    ''
    """
    for form, (_, is_telling) in _FORMS.items():
        named = [(parts[1], text) for title, text in ads if (parts := split_title(title, form))]
        if not named or len(named) < 0.7 * len(ads):
            continue
        legal = sum(has_legal_form(name) for name, _ in named)
        spoken_of = sum(_is_spoken_of(name, text) for name, text in named)
        if is_telling or legal >= len(named) / 10 or spoken_of >= len(named) / 2:
            return form
    return ""


def split_title(headline: str, form: str) -> tuple[str, str] | None:
    """The job's title and the employer, if a headline has this form."""
    parts = re.fullmatch(_FORMS[form][0], headline[:300])
    name = parts and name_in(parts["employer"], parts["title"])
    return (parts["title"], name) if parts and name else None


def _is_spoken_of(name: str, text: str) -> bool:
    named = re.escape(name)
    spoken_of = rf"\b(?:[Aa]bout|[Aa]t|[Jj]oin|[Bb]ei) {named}\b(?! [Tt]eam)|\b{named}(?:['’]s| ist? | are )"
    return bool(re.search(spoken_of, re.sub(r"<[^<>]*>", "", text)))


def read_headline(ad: ParsedAd, parts: Sequence[Node]) -> None:
    """Fill an ad from facts in any order. The employer is first by habit, and words tell the rest."""
    modes: set[str | None] = set()
    for position, part in enumerate(parts):
        bare = _ASIDE.sub("", part.text)
        is_role = names_occupation(word_key(bare)) or bool(_ROLES.search(bare))
        if position == 0 and (not is_role or has_legal_form(bare)) and not remote_mode(bare):
            # Many firms share a name with a town, and a line without bars may be a sentence.
            is_name = not ("," in bare and names_place(bare)) and (len(parts) > 1 or _NAME.fullmatch(bare))
            ad.fill("organization", bare if is_name else None, part)
        elif is_role and len(bare) < 150:
            ad.fill("title", part.text, part)
        elif (pay := parse_salary(part.text)) and pay.currency:
            ad.take(part, salary="")
        else:
            modes |= {remote_mode(word) for word in re.split(r"/|,| or ", part.text)}
            if types := employment_types(part.text):
                ad.fill("employment_type", types, part)
            if parse_place(part.text).country_code or names_place(bare):
                ad.take(part, location="")
    # Where an ad offers a choice, the freest mode counts.
    ad.fill(
        "remote", next((mode for mode in ("remote", "hybrid", "onsite") if mode in modes), None), *parts[:1]
    )
