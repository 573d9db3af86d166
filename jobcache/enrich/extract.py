"""The `extract` task: ask a language model for what the parsers left unknown.

The model only points. Its answer must be words that stand in the ad, and the kit's own readers turn those
words into the value. So it can neither invent a value nor be talked into one that the ad doesn't hold.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from jobcache.contract import FIELDS
from jobcache.contract.enrichment import EXTRACTED
from jobcache.enrich.enricher import Answer
from jobcache.enrich.language_model import LanguageModel
from jobcache.kit.place import geocode
from jobcache.kit.salary import parse_salary
from jobcache.kit.terms import employment_types, remote_mode

MAX_PROMPT_LENGTH = 8_000
MAX_QUOTE_WORDS = 10

_WORD = re.compile(r"[^\s\"“”*`]+")
_NEGATION = re.compile(
    r"\b(no|not|never|nicht|keine?|niet|geen|pas|non|sin|ej|inte)\b[^.\n]{0,30}$", re.IGNORECASE
)

type Ad = Mapping[str, Any]


class Question(NamedTuple):
    text: str
    read: Callable[[str, Ad], dict[str, Any]]


def _town(quote: str, ad: Ad) -> dict[str, Any]:
    # Many towns are also words, and those are not capitalized.
    known = not quote[0].islower() and geocode(quote, ad.get("region"), ad.get("country_code"))
    return {"locality": quote} if known and quote not in (ad.get("organization") or "") else {}


def _pay(quote: str, ad: Ad) -> dict[str, Any]:
    pay = parse_salary(quote, ad.get("language"), ad.get("country_code"))
    # A bare figure may be a budget or a year.
    return pay.fields() if pay and pay.currency and pay.period else {}


QUESTIONS = {
    "locality": Question("In which city is this job?", _town),
    "salary": Question("What is the pay, and per what period?", _pay),
    "remote": Question("Is the work on site, hybrid or remote?", lambda q, _: {"remote": remote_mode(q)}),
    "employment_type": Question(
        "Is the job full-time, part-time or of another type?",
        lambda q, _: {"employment_type": employment_types(q)},
    ),
}


def prepare(settings: Mapping[str, Any], model: LanguageModel) -> Answer:
    return partial(extract, model)


def extract(model: LanguageModel, ad: Ad) -> dict[str, Any]:
    text = ad["description"][:MAX_PROMPT_LENGTH]
    fields, evidence = {}, []
    for topic in EXTRACTED:
        if topic not in ad["unknown"]:
            continue
        question = QUESTIONS[topic]
        answer = model.ask(
            f"Job ad:\n{text}\n\n{question.text} Answer with the ad's own words, or with: unknown"
        )
        for quote in _quotes(answer, text):
            if values := {name: value for name, value in question.read(quote[0], ad).items() if value}:
                span = {
                    "locator": "description",
                    "start": quote.start(),
                    "end": quote.end(),
                    "quote": quote[0],
                }
                evidence.append({"id": topic, "kind": "text-range", **span})
                for name, value in values.items():
                    cell = {"kind": "value", "value": FIELDS[name].normalize(value)}
                    fields[name] = {"cell": cell, "evidence_ref_ids": [topic]}
                break
    # Finding nothing is an answer too.
    return {
        "fields": fields,
        "evidence_refs": evidence,
        "annotations": [{"kind": "asked", "value": ad["unknown"]}],
    }


def _quotes(answer: str, text: str) -> Iterator[re.Match[str]]:
    """The runs of an answer's words that stand in the text and aren't negated there, the longest first."""
    said = _WORD.findall(answer)[: 4 * MAX_QUOTE_WORDS]
    for length in range(min(len(said), MAX_QUOTE_WORDS), 0, -1):
        for start in range(len(said) - length + 1):
            if run := " ".join(said[start : start + length]).strip(".,;:!()").split():
                found = re.search(rf"(?<!\w){r'\s+'.join(map(re.escape, run))}(?!\w)", text, re.IGNORECASE)
                if found and not _NEGATION.search(text, max(0, found.start() - 40), found.start()):
                    yield found
