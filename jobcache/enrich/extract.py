"""The `extract` task: ask a language model for what the parsers left unknown.

The model only points. Its answer must be words that stand in the ad, and the kit's own readers must find
the same in the sentence around them. So it can't invent a value, or be talked into one that the ad denies.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from jobcache.contract import FIELDS
from jobcache.contract.enrichment import EXTRACTED
from jobcache.enrich.enricher import Answer
from jobcache.enrich.language_model import LanguageModel
from jobcache.kit.passage import Passage
from jobcache.kit.place import geocode
from jobcache.kit.salary import parse_salary
from jobcache.kit.terms import employment_types, remote_mode

MAX_PROMPT_LENGTH = 8_000
MAX_QUOTE_WORDS = 10

_WORD = re.compile(r"[^\s\"“”*`]+")
_FIGURE = re.compile(r"\d[\d.,]*\d|\d")

type Ad = Mapping[str, Any]
type Values = dict[str, Any]


class Question(NamedTuple):
    """What the model is asked, and how its answer is read."""

    text: str
    read: Callable[[str, str, Ad], Values]  # from a quote and its sentence


def _town(quote: str, sentence: str, ad: Ad) -> Values:
    # Many towns are also words. Those are in lower case, or else they open a sentence.
    is_name = not quote[0].islower() and not re.match(rf"\W*{re.escape(quote)} [a-z]", sentence)
    known = is_name and geocode(quote, ad.get("region"), ad.get("country_code"))
    return {"locality": quote} if known and quote not in (ad.get("organization") or "") else {}


def _pay(quote: str, sentence: str, ad: Ad) -> Values:
    """The sentence gives the value, as the quote may be one end of a range or leave out the period."""
    pay = parse_salary(sentence, ad.get("language"), ad.get("country_code"))
    # A bare figure may be a budget or a year.
    if pay and pay.currency and pay.period and set(_FIGURE.findall(quote)) & set(_FIGURE.findall(pay.text)):
        return pay.fields()
    return {}


def _term(field: str, read: Callable[[str, str | None], Any], quote: str, sentence: str, ad: Ad) -> Values:
    """The sentence must say what the quote does: "remote" is also in "remote sensing"."""
    value = read(quote, ad.get("language"))
    return {field: value} if value and value == read(sentence, ad.get("language")) else {}


QUESTIONS = {
    "locality": Question("In which city is this job?", _town),
    "salary": Question("What is the pay, and per what period?", _pay),
    "remote": Question("Is the work on site, hybrid or remote?", partial(_term, "remote", remote_mode)),
    "employment_type": Question(
        "Is the job full-time, part-time or of another type?",
        partial(_term, "employment_type", employment_types),
    ),
}


def prepare(settings: Mapping[str, Any], model: LanguageModel) -> Answer:
    """The function that answers a lease's tasks with this model."""
    return partial(extract, model)


def extract(model: LanguageModel, ad: Ad) -> dict[str, Any]:
    """The cells that the model finds among those that the ad leaves unknown, with their evidence."""
    body = Passage(ad["description"][:MAX_PROMPT_LENGTH], ad.get("language"))
    fields: Values = {}
    evidence = []
    for topic in filter(ad["unknown"].__contains__, EXTRACTED):
        question = QUESTIONS[topic]
        answer = model.ask(
            f"Job ad:\n{body.text}\n\n{question.text} Answer with the ad's own words, or with: unknown"
        )
        for quote in _quotes(answer, body):
            start, end = body.sentence(*quote.span())
            if values := question.read(quote[0], body.text[start:end], ad):
                span = {"start": start, "end": end, "quote": body.text[start:end]}
                evidence.append({"id": topic, "kind": "text-range", "locator": "description", **span})
                fields |= {name: _cited(name, value, topic) for name, value in values.items() if value}
                break
    # Finding nothing is an answer too.
    asked = {"kind": "asked", "value": ad["unknown"]}
    return {"fields": fields, "evidence_refs": evidence, "annotations": [asked]}


def _cited(name: str, value: Any, evidence_id: str) -> dict[str, Any]:
    cell = {"kind": "value", "value": FIELDS[name].normalize(value)}
    return {"cell": cell, "evidence_ref_ids": [evidence_id]}


def _quotes(answer: str, body: Passage) -> Iterator[re.Match[str]]:
    """The runs of an answer's words that stand in the text and aren't denied there, the longest first."""
    said = _WORD.findall(answer)[: 4 * MAX_QUOTE_WORDS]
    for length in range(min(len(said), MAX_QUOTE_WORDS), 0, -1):
        for start in range(len(said) - length + 1):
            if run := " ".join(said[start : start + length]).strip(".,;:!()").split():
                pattern = rf"(?<!\w){r'\s+'.join(map(re.escape, run))}(?!\w)"
                found = re.finditer(pattern, body.text, re.IGNORECASE)
                yield from (each for each in found if not body.is_denied(*each.span()))
