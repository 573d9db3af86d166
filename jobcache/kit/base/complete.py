"""What follows from an ad's own words: its plain text, language, place, pay and terms.

A source's own keys always win. These steps only fill what it leaves open.
"""

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.base.parsed import PAY, PAY_FIGURES, ParsedAd
from jobcache.kit.language import detect_language
from jobcache.kit.place import parse_place
from jobcache.kit.prose import read_prose
from jobcache.kit.salary import parse_salary
from jobcache.kit.text import html_to_text, sanitize_html


def complete(ads: list[ParsedAd]) -> None:
    """Add to each ad what follows from its fields. It is quicker to take all through one step at a time."""
    for step in STEPS:
        for ad in ads:
            step(ad)


def _describe(ad: ParsedAd) -> None:
    if markup := ad.get("description_html"):
        evidence, clean = ad.evidence("description_html"), sanitize_html(markup)
        ad.drop("description_html")
        if text := ad.get("description") or html_to_text(markup):  # it reuses the sanitized HTML
            ad.set("description_html", clean, evidence)
            ad.fill("description", text, evidence)


def _tell_language(ad: ParsedAd) -> None:
    # The text wins here: a source's language key is often the board's setting, not the ad's language.
    if (text := ad.get("description")) and (ad.get("language") or "language" not in ad):
        ad.set("language", detect_language(text), Evidence("text-range", "description"))


def _resolve_place(ad: ParsedAd) -> None:
    if ad.get("locality"):
        _check_town(ad)
    if location := ad.get("location"):
        place, evidence = parse_place(location, ad.get("country_code")), ad.evidence("location")
        if ad.get("locality") in (None, place.locality):
            ad.fill("locality", place.locality, evidence)
            ad.fill("region", place.region, evidence)
        ad.fill("country_code", place.country_code, evidence)
        ad.fill("remote", place.remote, evidence)


def _check_town(ad: ParsedAd) -> None:
    """Employers type "Remote", a country or a whole address where the town should be."""
    town, country, evidence = ad.get("locality"), ad.get("country_code"), ad.evidence("locality")
    named = ", ".join(filter(None, (town, ad.get("region"))))
    alone, place = parse_place(town, country), parse_place(named, country)
    is_address = alone.locality not in (None, town)
    if (
        alone.remote
        or "," in town
        or is_address
        or (alone.country_code and not (alone.locality or alone.region))
    ):
        ad.drop("locality")
        ad.set("locality", alone.locality, evidence)
    ad.fill("location", ", ".join(filter(None, (named, country))), evidence)
    ad.fill("country_code", place.country_code, evidence)
    ad.fill("remote", alone.remote, evidence)


def _read_pay(ad: ParsedAd) -> None:
    if (text := ad.get("salary")) and not all(name in ad for name in PAY):
        stated = ParsedAd()
        if salary := parse_salary(text, ad.get("language"), _paying_country(ad)):
            for name, value in salary.fields().items():
                stated.set(name, value, ad.evidence("salary"))
        ad.merge(stated)
    if not any(name in ad for name in PAY_FIGURES):
        # Forms send a default currency and period even where no pay is given.
        for name in ("salary_currency", "salary_period"):
            if ad.get(name):
                ad.drop(name)


def _read_prose(ad: ParsedAd) -> None:
    if not (ad.get("title") or ad.get("description")):
        return
    skip = ad.claims.keys() - PAY
    if {"locality", "country_code"} & skip:
        skip.add("location")
    if "salary_currency" in ad and "salary_period" in ad:
        skip.add("salary")
    facts = read_prose(
        ad.get("title") or "",
        ad.get("description") or "",
        language=ad.get("language"),
        country=_paying_country(ad),
        skip=skip,
    )
    prose = ParsedAd()
    for name, fact in facts.items():
        evidence = Evidence("text-range", fact.source, fact.quote, fact.start, fact.end)
        prose.set(name, fact.value, evidence, relative=fact.relative)
    ad.merge(prose)


def _paying_country(ad: ParsedAd) -> str | None:
    """The country tells whose dollar is meant, unless it only says where remote applicants may live."""
    placeless = "locality" in ad and not ad.get("locality")
    return None if placeless else ad.get("country_code")


def _check_pay(ad: ParsedAd) -> None:
    lowest, highest = ad.get("salary_min"), ad.get("salary_max")
    if lowest and highest and lowest > highest:
        for name in PAY_FIGURES:
            ad.reject(name, f"the lowest pay, {lowest}, is above the highest, {highest}")


STEPS = (_describe, _tell_language, _resolve_place, _read_pay, _read_prose, _check_pay)
