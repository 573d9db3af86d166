"""Where the job is, from the most explicit mention on the page to the least."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.gazetteer import LARGE_CITY
from jobcache.kit.page.body import Body
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import SEPARATOR
from jobcache.kit.passage import Passage
from jobcache.kit.place import Place, country_code, geocode, parse_place, place_in_prose
from jobcache.kit.terms import remote_mode
from jobcache.kit.vocabulary import phrases
from jobcache.kit.vocabulary.pages import is_one_of, mentions, opens_with, word_key

MAX_LENGTH = 250
KNOWN_TOWN = 20_000  # inhabitants. Words and firms often share a name with a smaller one.
OPENING = 400  # the characters in which an ad introduces its employer and its place

type Mentions = Iterator[tuple[str, Evidence]]

_TOWN = r"[A-ZÀ-ÞČŠŽŁŚ][^\W\d][\w'’.-]*+(?: (?:am |an der |de |sur |upon )?[A-ZÀ-ÞČŠŽŁŚ][\w'’-]++){0,2}"
_TOWNS = re.compile(_TOWN)
_AFTER_WORD = re.compile(rf"\b([^\W\d]{{1,8}}) (?=({_TOWN}(?:, [A-Z]{{2}}\b)?))")
_POSTAL = re.compile(rf"(?:^|[ ,])(?:[A-Z]{{1,2}}-)?(?:\d{{5}}|\d{{4}}(?: ?[A-Z]{{2}})?) ({_TOWN})$")
_SOLD_WORLDWIDE = ("AI", "CC", "CO", "FM", "GG", "IO", "LY", "ME", "SH", "SO", "TO", "TV")
_TITLE_BREAK = re.compile(rf"{SEPARATOR.pattern}|[()]")


def fill_place(ad: ParsedAd, summary: Summary, body: Body) -> None:
    """Fill the place from what the page states, and otherwise from what its titles and prose imply."""
    for found in summary.stated("country_code"):
        ad.fill("country_code", country_code(found.value), found.evidence)
    if "locality" in ad or parse_place(ad.get("location"), ad.get("country_code")).locality:
        return
    likely = likely_country(ad, summary.url)
    for text, evidence in _stated(summary, body, likely):
        if _take(ad, text, evidence, likely):
            return
    if "location" not in ad and ad.get("remote") != "remote":
        for text, evidence in _implied(summary, body, likely):
            if _is_likely_town(text, likely) and _take(ad, text, evidence, likely):
                return


def likely_country(ad: ParsedAd, url: str) -> str | None:
    """The ad's, or else the site's. That only settles which Cambridge or whose dollar is meant."""
    own: str | None = ad.get("country_code") or parse_place(ad.get("location")).country_code
    ending = (urlsplit(url).hostname or "").rpartition(".")[2].upper()
    return own or (country_code(ending) if len(ending) == 2 and ending not in _SOLD_WORLDWIDE else None)


def is_place(text: str, country: str | None = None) -> bool:
    """Whether the gazetteer knows what a text names, so that "Acme, Germany" names no town."""
    if len(text) > MAX_LENGTH or text.islower() or (len(text) < 3 and text not in ("US", "UK")):
        return False
    if _is_button_or_term(
        word_key(text)
    ):  # most tags are buttons or terms, which are sooner told than a place
        return False
    place = parse_place(text, country)
    if place.locality and not place.locality[0].isalpha():
        return False
    if place.locality and not place.region:
        return (
            place.country_code is not None and geocode(place.locality, None, place.country_code) is not None
        )
    return place.country_code is not None


def _is_button_or_term(folded: str) -> bool:
    return (
        is_one_of("apply+boilerplate+details", folded)
        or opens_with("apply", folded)
        or folded in phrases("employment+employment_label").meanings
    )


def _take(ad: ParsedAd, text: str, evidence: Evidence, likely: str | None) -> bool:
    """Returns whether that settles the place."""
    place = parse_place(text, likely)
    if ad.get("country_code") and place.country_code not in (None, ad.get("country_code")):
        return False
    if place.remote == "remote" and text.count(" ") > 8:  # "Remote (we have people in Austin, ...)"
        place = Place(remote="remote")
        ad.unknown("locality", "The job is remote.")
        ad.unknown("country_code", "The job is remote.")
    (ad.set if place.locality else ad.fill)("location", text, evidence)
    for field in ("locality", "region", "country_code", "remote"):
        ad.fill(field, getattr(place, field), evidence)
    return bool(place.locality or place.country_code or place.remote == "remote")


def _stated(summary: Summary, body: Body, country: str | None) -> Mentions:
    stated = summary.stated("location")
    known = [found for found in stated if is_place(found.value, country) or _is_nowhere(found.value)]
    if known and not _is_nowhere(known[0].value):  # the town may have a label of its own, after the region's
        known.sort(key=lambda found: not (found.label and parse_place(found.value, country).locality))
    tags = [(text, line) for text, line in summary.tags if ":" not in text and text.count(" ") < 9]
    # A label further down may be that of the head office, or of a team.
    yield from ((found.value, found.evidence) for found in known if summary.is_in_header(found))
    for text, line in tags:
        if is_one_of("anywhere", word_key(text)) or ("," in text and is_place(text, country)):
            yield text, line.evidence
    yield from ((found.value, found.evidence) for found in known)
    for text, line in tags:
        is_below = not summary.is_above_title(line)
        if is_below and is_place(text, country) and _is_no_mere_word(text, summary, body, country):
            yield text, line.evidence
    for found in (*stated, *summary.stated("address")):
        towns = _TOWNS.findall(found.value)[:8] if found.label else []
        yield from ((town, found.evidence) for town in towns if is_place(town, country))
    for found in stated:  # a village that the gazetteer lacks, or a name that several countries have
        is_name = found.label and found.value.istitle() and found.value.count(" ") < 2
        if (
            is_name
            and parse_place(found.value, "ZZ").locality
            and not is_one_of("blank", word_key(found.value))
        ):
            yield found.value, found.evidence


def _is_likely_town(text: str, country: str | None) -> bool:
    """Most words are a small town somewhere: "specializing in Cloud"."""
    if not is_place(text, country) or not (place := parse_place(text, country)).locality:
        return False
    city = geocode(place.locality, place.region, place.country_code)
    return place.locality != text or (
        city is not None and (city.population > KNOWN_TOWN or city.country_code == country)
    )


def _is_nowhere(text: str) -> bool:
    return len(text) < 40 and remote_mode(text) is not None


def _is_no_mere_word(text: str, summary: Summary, body: Body, country: str | None) -> bool:
    """ "Sales" and "Save" are towns too. A small one must be in the site's country, or be named again."""
    place = parse_place(text, country)
    city = geocode(place.locality, place.region, place.country_code)
    if (
        city is None
        or city.population >= LARGE_CITY
        or city.country_code == country
        or place.locality != text
    ):
        return True
    return any(text in _towns_after_in(other) for other in (body.text[:5000], *summary.titles.values()))


def _implied(summary: Summary, body: Body, country: str | None) -> Mentions:
    for selector, title in summary.titles.items():
        evidence = Evidence("html", selector, title, method="html")
        yield from ((town, evidence) for town in _towns_after_in(title))
        yield from ((part.strip(), evidence) for part in _TITLE_BREAK.split(title)[1:])
    for found in place_in_prose(Passage(body.text[:20_000], None), country):
        yield found.value, body.evidence._replace(quote=found.value)
    yield from (
        (postal[1], line.evidence) for line in summary.trailer if (postal := _POSTAL.search(line.text))
    )
    for town in _towns_after_in(body.text[:OPENING]):
        yield town, body.evidence._replace(quote=town)
    for line in summary.trailer:
        if "," in line.text and line.text.count(" ") < 6 and parse_place(line.text, country).region:
            yield line.text, line.evidence


def _towns_after_in(text: str) -> list[str]:
    """Find towns after "in", but not where the firm was founded, nor after an English "a"."""
    is_english = " the " in text or " and " in text
    return [
        found[2].rstrip(".")
        for found in _AFTER_WORD.finditer(text)
        if is_one_of("near", word_key(found[1]))
        and not (is_english and found[1] in "aA")
        and not mentions("origins", word_key(text[max(0, found.start() - 25) : found.start()]))
    ]
