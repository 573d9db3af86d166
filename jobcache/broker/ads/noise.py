"""Noise: what differs between two readings of an ad, though the ad is as it was.

A claim's noisy value is replaced by the one that is already known, before the claim is compared. So noise
is no change, and two honest devices agree.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from jobcache.broker.state.handler import Claim
from jobcache.store.ads import LONG_FIELDS

type Values = dict[str, Any]

DRIFT_DAYS = 7  # "2 weeks ago" stays as it is for a week, while the day that it names moves on
_DATES = ("posted_at", "valid_through")
_PLACE = ("location", "locality", "region", "country_code")  # the last three follow from the first place

_NUMBER = (
    r"(?:(?:over|(?:more|less) than|about|be among the first|über|mehr als|plus de|más de) )?"
    r"(?:\d[\d.,]{0,12}(?: \d{3})?k?\+?|a few|an?|one|eine[mr]|une?|uma?|een)"
)
_UNIT = (
    r"(?:sec|sek|seg|min|hour|hr|day|week|month|stund|tag|woche|monat|heure|jour|semai?n|mois|hora|d[ií]a|mes"
    r"|or[ae]\b|giorn|settiman|uur|dag|weken|maand|timm|veck|månad|godz|dni|dzie|tyg|tydz|mies|[mhdw]\b)\w*"
)
_COUNTED = (
    r"(?:views?|clicks?|visitors?|applicants?|applications(?: so far| received|(?! ?\w))"
    r"|(?:people|others|candidates) (?:have |are )?(?:viewed|viewing|looking|applied|clicked)"
    r"|aufrufe?|bewerber|bewerbungen|mal (?:angesehen|aufgerufen)|vues?|candidatures?|candidats|vistas"
    r"|inscritos|visualizzazioni|visualizações|candidaturas|weergaven|keer bekeken|visningar|wyświetle\w+)\b"
)
_NOISE = re.compile(
    rf"\b(?:{_NUMBER} ?{_UNIT} (?:ago|left|remaining|fa|geleden|sedan|temu|atrás|restants?)\b"
    rf"|(?:vor|noch|il y a|hace|há|(?:closes|expires|ends) in) {_NUMBER} ?{_UNIT}"
    r"|(?:today|yesterday|just now|last week|heute|gestern|aujourd.hui|hier|hoy|ayer|oggi|ieri|hoje|ontem"
    r"|vandaag|gisteren)\b"
    rf"|{_NUMBER} {_COUNTED}|{_COUNTED} ?: ?\d[\d.,]*"
    rf"|(?:viewed|seen|vue?|consultée?|vist[oa]) {_NUMBER} (?:times?|fois|veces|volte|vezes))"
    r"|\d+ ?(?:日|天|時間|小时|일|시간) ?(?:前|전)",
    re.IGNORECASE,
)
# The page reader takes such a line out of the text when it can read its date, and leaves it when it can't.
_DATE_LINE = re.compile(r"(?im)^(?:last )?(?:posted|updated|published):? #\.?$")
_LINK = re.compile(r'href="([^"]*)"')


def texts_to_compare(claim: Claim, known: list[Values]) -> Iterator[str]:
    """The ids of the stored texts that `remove_noise` needs."""
    values = claim.body["values"]
    for other in known:
        yield from (other[name] for name in LONG_FIELDS if name in other and other[name] != values.get(name))


def remove_noise(claim: Claim, known: list[Values], texts: Mapping[str, str]) -> None:
    """`known` holds the ad's current values first, and then those of the votes that wait."""
    values = claim.body["values"]
    for name in _DATES:
        relative = name in claim.body.get("relative", ())
        same = (other[name] for other in known if _is_same_date(values.get(name), other.get(name), relative))
        if found := next(same, None):
            values[name] = found
    if "posted_at" in known[0] and "posted_at" not in values | claim.body.get("blanks", {}):
        claim.body.setdefault("unknown", []).append("posted_at")  # such as "30+ days ago"
    if other := next((other for other in known if _is_reordered(values, other)), None):
        for name in _PLACE:
            values.pop(name, None)
        values |= {name: other[name] for name in _PLACE if name in other}
    _keep_known_text(claim, known, texts)


def _is_same_date(new: str | None, old: str | None, relative: bool) -> bool:
    if not (new and old):
        return False
    if relative:
        return (date.fromisoformat(new[:10]) - date.fromisoformat(old[:10])).days <= DRIFT_DAYS
    return old.startswith(new)  # the same day, without its time


def _is_reordered(values: Values, other: Values) -> bool:
    new, old = values.get("location", ""), other.get("location", "")
    return bool(new != old and sorted(new.split("; ")) == sorted(old.split("; ")))


def _keep_known_text(claim: Claim, known: list[Values], texts: Mapping[str, str]) -> None:
    values = claim.body["values"]

    def differs_by_noise(name: str, other: Values) -> bool:
        new, old = claim.texts.get(values.get(name, "")), texts.get(other.get(name, ""))
        return bool(new and old and new != old and _steady(new) == _steady(old))

    def has_same_links(other: Values) -> bool:
        new, old = values.get("description_html", ""), other.get("description_html", "")
        return new == old or _LINK.findall(claim.texts.get(new, "")) == _LINK.findall(texts.get(old, ""))

    for other in known:
        # Markup can split a counter, so where the plain text differs, it decides for the HTML too.
        plain_is_same = values.get("description") == other.get("description")
        compared = "description_html" if plain_is_same else "description"
        if differs_by_noise(compared, other) and has_same_links(other):
            for name in (name for name in LONG_FIELDS if name in values and name in other):
                claim.texts.pop(values[name], None)
                values[name] = other[name]
            return


def _steady(text: str) -> list[str]:
    """A text's words, with a mark in place of each piece of noise."""
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return _DATE_LINE.sub("", _NOISE.sub("#", lines)).split()
