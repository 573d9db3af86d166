"""Coding an ad: finding its facets, which are its occupation, skills, requirements, yearly pay and regions.

`Coder` does all of it, for `annotate_ads` and for a store's annotate task alike. The title
gives the occupation and the seniority. The description is searched once for every phrase in
`vocabulary.toml`, and the matches are sorted into sentences. A sentence's cues then decide what its other
matches mean: "five years" counts beside "experience", and "GDPR" does not count in a privacy notice.
The heading above a sentence is a cue too.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import msgspec

from jobcache.common.pay import yearly
from jobcache.contract.enrichment import MAX_PLACES, MAX_SKILLS, Facets
from jobcache.enrich.coding.mentions import MAX_TEXT_LENGTH, Sentence, Vocabulary
from jobcache.enrich.coding.occupations import occupation, occupation_name, telling_words
from jobcache.enrich.coding.requirements import education, experience, seniority_in_text
from jobcache.enrich.coding.skills import skills_in
from jobcache.enrich.coding.titles import role_family, seniority, stated_seniority
from jobcache.kit.place import Place, geocode, parse_places, region_code
from jobcache.kit.salary import Salary, is_plausible

BATCH_SIZE = 64
MAX_TITLE_LENGTH = 300
MAX_PAY_SPREAD = 6  # the top of a range over its bottom; a wider one is a placeholder

type Ad = Mapping[str, Any]


class Evidence(msgspec.Struct, gc=False):
    """The ad's own words that its facets rest on. Those for pay and places are its fields."""

    occupation_words: str | None
    seniority_words: str | None
    skills_words: list[str]  # in the order of `skills`
    experience_words: str | None
    education_words: str | None


class Coder:
    """Finds ads' facets, with the shipped skills and a user's own."""

    def __init__(self, own_skills: Mapping[str, Sequence[str]]) -> None:
        self._vocabulary = Vocabulary(own_skills)

    @classmethod
    def of(cls, own_skills: Mapping[str, Sequence[str]] | None = None) -> Self:
        """A coder for these skills, which is compiled only once."""
        return cls._compiled(tuple((name, tuple(others)) for name, others in (own_skills or {}).items()))

    @classmethod
    @lru_cache(maxsize=2)
    def _compiled(cls, own_skills: tuple[tuple[str, tuple[str, ...]], ...]) -> Self:
        return cls(dict(own_skills))

    def facets(self, ad: Ad, explain: bool = False) -> tuple[Facets, Evidence | None]:
        """An ad's facets, and with `explain` the words that they rest on. The ad is its fields' values."""
        return self.facets_of([ad], explain)[0]

    def facets_of(self, ads: Sequence[Ad], explain: bool = False) -> list[tuple[Facets, Evidence | None]]:
        """Like `facets`, for `BATCH_SIZE` ads or so.

        Each step runs for all of them before the next, which keeps its tables in the processor's cache.
        """
        titles = [" ".join((ad.get("title") or "")[:MAX_TITLE_LENGTH].split()) for ad in ads]
        texts = [f"{title}\n{_body(ad)}" for ad, title in zip(ads, titles, strict=True)]
        sentences = [*map(self._vocabulary.sentences, texts)]
        skills = [
            *map(skills_in, texts, sentences, (ad.get("organization") or "" for ad in ads), strict=True)
        ]
        jobs = [*map(occupation, titles, ((skill.isco for skill in own) for own in skills), strict=True)]
        families = [*map(role_family, titles)]
        levels = [*map(_level, ads, titles, texts, sentences, strict=True)]
        years = [*map(experience, texts, sentences, strict=True)]
        schools = [*map(education, texts, sentences, (ad.get("language") for ad in ads), strict=True)]
        found = []
        for at, ad in enumerate(ads):
            code, confidence = jobs[at] or (None, None)
            level, level_words = levels[at] or (None, None)
            least_years, years_words = years[at] or (None, None)
            school, school_words = schools[at] or (None, None)
            written = {skill.name: words for skill, words in skills[at].items()}
            facets = Facets(
                isco_code=code,
                occupation=code and occupation_name(code),
                isco_confidence=confidence,
                role_family=families[at],
                seniority=level,
                skills=sorted(written)[:MAX_SKILLS],
                experience_years=least_years,
                education=school,
                **_pay(ad),
                **_places(ad.get("location"), ad.get("locality"), ad.get("region"), ad.get("country_code")),
            )
            evidence = None
            if explain:
                job_words = code and telling_words(titles[at], code)
                skills_words = [written[name] for name in facets.skills]
                evidence = Evidence(job_words, level_words, skills_words, years_words, school_words)
            found.append((facets, evidence))
        return found


def _body(ad: Ad) -> str:
    # Many boards hand out Markdown as their plain text: "**3\+ years**".
    return (ad.get("description") or "")[:MAX_TEXT_LENGTH].replace("\\", "").replace("**", "")


def _level(ad: Ad, title: str, text: str, sentences: list[Sentence]) -> tuple[str, str] | None:
    return seniority(title) or stated_seniority(ad.get("level") or "") or seniority_in_text(text, sentences)


def _pay(ad: Ad) -> dict[str, Any]:
    low, high, period = ad.get("salary_min"), ad.get("salary_max"), ad.get("salary_period")
    if not (low or high):
        return {}
    is_too_wide = low and high and not low <= high <= MAX_PAY_SPREAD * low
    if is_too_wide or not is_plausible(Salary("", low, high, ad.get("salary_currency"), period)):
        return {"salary_implausible": True}
    return {
        "salary_year_min": yearly(low or None, period, ad.get("workload")),
        "salary_year_max": yearly(high or None, period, ad.get("workload")),
    }


@lru_cache(maxsize=20_000)
def _places(
    location: str | None, locality: str | None, region: str | None, country: str | None
) -> dict[str, Any]:
    places = parse_places(location, country)[:MAX_PLACES]
    if locality and locality not in (place.locality for place in places):
        # A source's own keys name the main place, which its location may spell otherwise.
        places = [Place(locality, region, country), *places[1:]]
    elif places and places[0].locality == locality:
        places[0] = Place(locality, region or places[0].region, country or places[0].country_code)
    elif not places and (region or country):
        places = [Place(None, region, country)]
    codes = [region_code(place.locality, place.region, place.country_code) for place in places]
    towns = [geocode(place.locality, place.region, place.country_code) for place in places]
    names = [
        ", ".join(filter(None, (town.name if town else place.locality, code or place.country_code)))[:200]
        for place, town, code in zip(places, towns, codes, strict=True)
    ]
    town = next(filter(None, towns), None)
    return {
        "region_code": codes[0] if codes else None,
        "region_codes": list(dict.fromkeys(filter(None, codes))),
        "places": list(dict.fromkeys(filter(None, names))),
        "latitude": town and town.latitude,
        "longitude": town and town.longitude,
    }
