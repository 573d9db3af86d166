"""How much a page without markup is like one ad: a weighted sum of signs, which is above zero for an ad.

The weights in `likeness.json` are a logistic regression's. `jobcache.lab.pages.weights` fits them, and says
how well they do on sites that were left out.
"""

import json
from collections import Counter
from functools import cache
from importlib.resources import files
from itertools import batched
from urllib.parse import unquote, urlsplit

from jobcache.kit.careers.links import is_ad_address, is_careers_address, names_jobs
from jobcache.kit.html.document import Document, is_a
from jobcache.kit.html.layout import Layout, Line, is_section
from jobcache.kit.page.body import Body, is_apply_control
from jobcache.kit.page.kinds import job_links
from jobcache.kit.page.summary import Summary
from jobcache.kit.page.title import Title
from jobcache.kit.terms import employment_types
from jobcache.kit.vocabulary.pages import (
    is_one_of,
    mentions,
    names_genders,
    names_occupation,
    opens_with,
    word_key,
    words,
)

MAX_PITCHES = 6

_TERMS = ("location", "employment_type", "salary", "valid_through", "source_ref", "workload", "remote")
_OTHER_TYPES = ("NewsArticle", "BlogPosting", "Product", "Event", "Course", "Recipe", "ProfilePage")


@cache
def weights() -> dict[str, float]:
    """Each sign's weight, and under "bias" what a page with no sign scores."""
    return dict(json.loads((files("jobcache.kit.page") / "likeness.json").read_text("utf-8")))


def likeness(signs: dict[str, float]) -> float:
    """The log-odds that a page with these signs is an ad."""
    return sum(weight * signs.get(name, name == "bias") for name, weight in weights().items())


def signs_of(
    document: Document, layout: Layout, title: Title | None, body: Body, summary: Summary
) -> dict[str, float]:
    """Each sign, from 0 to 1. Those whose name starts with "not_" speak against an ad."""
    name = word_key(title.text) if title else ""
    address = urlsplit(document.url)
    heads = [word_key(whole) for whole in document.titles.values()]
    sections = Counter(line.folded for line in body.lines if is_section(line))
    demands = [heading for heading in sections if not mentions("perks", heading)]
    occupation, is_subject = names_occupation(name), bool(name) and any(name in head for head in heads)
    # Other jobs may follow an ad's last section, but in a list they stand before or among its text.
    others = _other_jobs(layout.lines[: body.lines[-1].index if demands else body.end], title)
    pitches = _count_pitches(body)
    headings = [line for line in body.lines if line.heading]
    is_filed_as_job = names_jobs(document.url) or any(mentions("jobs", head) for head in heads)
    signs = {
        "occupation": occupation,
        "genders": names_genders(name),
        "occupation_is_subject": occupation and is_subject and name.count(" ") < 9,
        "any_demands": bool(demands),
        "demands": len(demands) / 3,
        "sections": len(sections) / 4,
        "pitches": pitches / MAX_PITCHES,
        "terms": len(_terms(summary)) / 3,
        "bullets": sum(line.box.tag == "li" and not line.is_link for line in body.lines) / 8,
        "apply": any(map(is_apply_control, layout.lines)),
        "jobs_address": names_jobs(document.url),
        "ad_address": is_ad_address(document.url),
        "not_titled": title is None or (title.line is None and not demands),
        "not_at_own_address": is_careers_address(document.url) and not (occupation and is_subject),
        "not_one_in_title": mentions("many_jobs", name) and not names_genders(name),
        "not_one_in_head": not is_subject and any(mentions("many_jobs", head) for head in heads),
        "not_alone": len(others) / 4 if len(demands) < 2 else 0,
        "not_alone_nor_subject": 0 if is_subject else len(others) / 2,
        "not_without_job_links": len(job_links(document, layout)) / 4 if len(demands) < 2 else 0,
        "not_a_job_nor_demands": not (occupation or demands),
        "not_a_job_nor_careers": not (occupation or names_jobs(document.url)),
        "not_a_job_nor_pitches": not (occupation or pitches),
        "not_once": sum(sections[heading] - 1 for heading in demands) / 2,
        "not_once_nor_subject": not is_subject and any(sections[heading] > 1 for heading in demands),
        "not_without_cards": body.cards / 6 if len(demands) < 2 else 0,
        "not_a_name": not occupation and (mentions("slogans", name) or name.count(" ") > 6),
        "not_but_a_department": bool(name) and all(is_one_of("departments", word) for word in name.split()),
        "not_an_offer": (
            opens_with("advice+missing", name)
            or (title is not None and title.text.endswith("?"))
            or any(mentions("guides", line.folded) for line in headings)
        ),
        "not_at_jobs_nor_pitched": not (is_filed_as_job or names_genders(name)) and pitches < 2,
        "not_at_jobs_but_selling": not is_filed_as_job and _sells(layout.lines[: body.end]),
        "not_for_applicants": mentions("about_jobs", name),
        "not_in_careers": (
            mentions("news", word_key(unquote(address.path)))
            or any(is_a(item, *_OTHER_TYPES) for item in document.json_ld)
        ),
        "not_but_its_employer": not occupation and any(_offers_jobs_at(line, name) for line in layout.lines),
    }
    return {sign: min(float(strength), 1) for sign, strength in signs.items()}


def _other_jobs(lines: list[Line], title: Title | None) -> set[str]:
    """The other jobs that headings and links name."""
    own = word_key(title.text) if title else "\0"
    return {
        line.folded
        for line in lines
        if (line.is_link or line.heading)
        and not line.aside
        and (line.heading or not title or not title.line or line.index > title.line.index)
        and own not in line.folded
        and line.folded.count(" ") < 10
        and names_occupation(line.folded)
        and not is_section(line)
    }


def _sells(lines: list[Line]) -> bool:
    text = " ; ".join(line.text for line in lines[:200] if not (line.dropped or line.aside))
    return mentions("not_hiring", word_key(text[:20_000]))


def _terms(summary: Summary) -> set[str]:
    terms = {found.field for found in summary.labelled if found.field in _TERMS}
    if not any(employment_types(found.value) for found in summary.stated("employment_type")):
        terms.discard("employment_type")  # anything has a "Type" or a "Status"
    return terms


def _offers_jobs_at(line: Line, name: str) -> bool:
    """Then the name is an employer's, and the page is its profile."""
    return line.heading > 0 and line.folded.endswith(f" {name}") and opens_with("working", line.folded)


def _count_pitches(body: Body) -> int:
    """How many of the phrases of ads the text has. Most ads have enough in their first lines."""
    found: set[str] = set()
    for lines in batched(body.lines[:200], 6, strict=False):
        text = word_key(" ".join(line.text for line in lines)[:20_000])
        found.update(text[hit.start : hit.end] for hit in words("pitches").find(text))
        if len(found) >= MAX_PITCHES:
            break
    return len(found)
