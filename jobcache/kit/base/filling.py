"""Filling the fields that many sources state in the same roundabout ways: places, labels, the employer."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from jobcache.contract.fields import MAX_LINE_LENGTH
from jobcache.kit.base.nodes import Evidence, Node
from jobcache.kit.base.parsed import ParsedAd

if TYPE_CHECKING:
    from jobcache.kit.html.document import Document

# A label only says where to look: a value that is no term of the field, such as a seniority, is left out.
LABELS = {
    "organization": r"company|employer|unternehmen|entreprise|empresa",
    "locality": r"city|town|stadt|ort|ville|ciudad",
    "region": r"state|province|state ?/ ?province|bundesland",
    "country_code": r"country|country ?/ ?region|land|pays|país",
    "location": r"(job |primary |office |posting )?location(s|\(s\))?|standort|lieu|ubicación",
    "remote": r"(work|working|workplace|location|remote)( (location|type|model?|arrangement|status))?"
    r"|arbeitsmodell",
    "employment_type": r"(employment|job|contract|time|position|work) type|(work )?schedule|vertragsart"
    r"|full.?(time)? ?(/|or) ?part.?time|working time",
    "salary": r"(base |annual |hourly )?(salary|pay|compensation)( (rate|range))?|hiring range|gehalt",
    "department": r"department|business (area|unit)|division|team|abteilung",
    "level": r"(career|experience|job|seniority) level|seniority|karrierestufe",
    "source_ref": r"ref(erence)?( (id|no|number))?|(job|req|requisition|posting) ?(id|no|number|#)",
    "posted_at": r"date|(date )?(posted|published)|(posted|posting|publication|open) date|advertised",
    "valid_through": r"(close|closing|posting end) date|applications? (close|deadline)",
}
FROM_URL = "url"  # the evidence's locator where a value was read from the ad's address

_ANY_LABEL = re.compile(
    rf"(?:{'|'.join(f'(?P<{name}>{label})' for name, label in LABELS.items())})[ :?#.]*", re.I
)
_TITLE_PARTS = re.compile(r"\s+[|·•–—-]\s+")


def take_labelled(ad: ParsedAd, label: str, value: Node, fields: Iterable[str] = LABELS) -> None:
    """Fill the field that a label of the employer's own choosing stands for, if it is among `fields`."""
    known = _ANY_LABEL.fullmatch(label)
    if known and (name := known.lastgroup) and name in fields and value.text:
        ad.take(value, **{name: ""})


def select_labelled(ad: ParsedAd, page: Document, container: str) -> None:
    """Like `take_labelled`, for each label and value in a part of a page."""
    from jobcache.kit.html.select import labels_in, value_beside
    from jobcache.kit.text import html_to_text

    for root in page.css(container):
        for label, text in labels_in(root):
            if (known := _ANY_LABEL.fullmatch(label)) and known.lastgroup:
                value = "; ".join(filter(None, html_to_text(value_beside(text)).splitlines()))
                if len(value) < 300:  # a longer text stands under a heading, not beside a label
                    ad.read(known.lastgroup, value, f"label={label}", page.fetched_at)


def set_places(ad: ParsedAd, *places: Node) -> None:
    """Join an ad's places into `location`, the main one first."""
    if named := [place for place in places if place.text]:
        joined = "; ".join(dict.fromkeys(place.text for place in named))
        ad.set("location", joined[:MAX_LINE_LENGTH], named[0])


def take_places(ad: ParsedAd, places: Iterable[Node], town: str, region: str, country: str) -> None:
    """Like `set_places`, for places whose parts have keys of their own. The first fills those fields."""
    named = [place for place in places if place.joined(town, region, country)]
    if named:
        ad.take(named[0], locality=town, region=region, country_code=country)
    set_places(ad, *(place.joined(town, region, country) for place in named))


def set_remote_from(ad: ParsedAd, allowed: Node) -> None:
    """Fill a remote-only board's ad. `allowed` says where applicants may live, which is never a town."""
    ad.set("remote", "remote")
    ad.take(allowed, location="")
    ad.take(allowed.holding(allowed.text.removesuffix(" Only")), country_code="")
    for name in ("locality", "region", "country_code"):
        if name not in ad:
            ad.unknown(name, "The ad only says where applicants may live.")


def name_from_url(ad: ParsedAd, name: str) -> None:
    """Let the board's name in the URL stand in for the employer's, unless the board's page has a better."""
    ad.fill("organization", name, Evidence("text-range", FROM_URL, name))


def display_name(board: Document, slug: str) -> str | None:
    """The employer that a board's page is titled after, such as Acme for "Jobs at Acme | Careers"."""
    from jobcache.kit.page.names import name_in, without_careers

    for title in (board.meta.get("og:site_name"), board.title, board.meta.get("og:title")):
        for part in _TITLE_PARTS.split(title or ""):
            name = name_in(without_careers(part), "", is_stated=True)
            if name and resembles(name, slug):
                return name
    return None


def resembles(name: str, slug: str) -> bool:
    """Whether a slug may have been made from a name. This keeps out slogans and the titles of error pages.

    >>> [resembles(name, "lmsysuk") for name in ("Larkmoor Systems", "Please wait", "Loading")]
    [True, False, False]
    """
    from rapidfuzz.distance import LCSseq

    from jobcache.kit.vocabulary import fold

    words, letters = re.findall(r"\w+", fold(name).removeprefix("the ")), re.sub(r"[\W\d_]", "", slug.lower())
    whole = "".join(words)
    is_sentence = any(word not in letters for word in re.findall(r" ([a-z]{4,})", name))
    if is_sentence or not (whole and letters):
        return False
    in_order = LCSseq.similarity(whole, letters) >= 0.6 * min(len(whole), len(letters))
    return (whole[0] == letters[0] and in_order) or any(len(word) > 3 and word in letters for word in words)
