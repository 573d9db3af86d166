"""Pay, terms and dates from a page's summary. Those in the ad's prose are read later, as for every source."""

import re

from jobcache.contract import FIELDS
from jobcache.kit.dates import parse_date, relative_date
from jobcache.kit.page.document import Document
from jobcache.kit.page.layout import evidence_at
from jobcache.kit.page.summary import Statement, Summary
from jobcache.kit.page.vocabulary import fold
from jobcache.kit.parsed import PAY_FIGURES, Evidence, ParsedAd
from jobcache.kit.passage import Passage
from jobcache.kit.prose import read_prose
from jobcache.kit.salary import parse_salary
from jobcache.kit.terms import employment_in_title, employment_types, remote_mode, workload
from jobcache.kit.vocabulary import phrases

MAX_TERM_LENGTH = 80

_REFERENCE = re.compile(r"#? ?([\w./-]{0,30}\d[\w./-]{0,30})")
_TERM_BREAK = re.compile(r"[,/()]|(?<=\d) (?=[A-Z])")


def fill_modes(ad: ParsedAd, summary: Summary) -> None:
    """Employment type, workload and where the work is done."""
    stated = [
        found
        for found in summary.stated("remote", "employment_type", "workload")
        if len(found.value) < MAX_TERM_LENGTH
    ]
    tags = [
        Statement("", "", term, line.box.node)
        for text, line in summary.tags
        if ":" not in text and text.count(" ") < 8
        for term in _TERM_BREAK.split(text)
    ]
    _fill_employment(ad, [found for found in stated if found.field != "remote"], tags)
    for found in stated:
        if found.field == "workload" or (found.field == "employment_type" and not found.value.isdigit()):
            ad.fill("workload", workload(found.value), found.evidence)
    for found in (*stated, *(tag for tag in tags if _is_only(tag.value, "remote"))):
        is_answer = found.field == "remote" and phrases("answer").get(fold(found.value))  # "Remote: yes"
        mode = remote_mode(f"{found.label}: {found.value}" if is_answer else found.value)
        if mode and ("remote" not in ad or (mode, ad.get("remote")) == ("hybrid", "remote")):
            ad.set("remote", mode, found.evidence)


def _fill_employment(ad: ParsedAd, stated: list[Statement], tags: list[Statement]) -> None:
    if ad.get("employment_type") in (None, ["other"]):
        for group in (stated, [tag for tag in tags if _is_only(tag.value, "employment+employment_label")]):
            if kinds := [(found, types) for found in group if (types := employment_types(found.value))]:
                ad.set(
                    "employment_type", [name for _, types in kinds for name in types], kinds[0][0].evidence
                )
                break
    if (types := ad.get("employment_type")) and (
        named := employment_in_title(Passage(ad.get("title"), None))
    ):
        # Forms ask for the hours, and leave it to the title to say that this is an internship.
        training = {"internship", "apprenticeship"}.intersection(named.value)
        ad.set("employment_type", [*types, *training], ad.evidence("employment_type"))


def _is_only(text: str, table: str) -> bool:
    """Whether a tag holds nothing but such terms, unlike the department "Contract Management"."""
    folded = fold(text)
    return bool(folded) and sum(hit.end - hit.start + 1 for hit in phrases(table).find(folded)) > 0.7 * len(
        folded
    )


def fill_pay(ad: ParsedAd, summary: Summary, document: Document) -> None:
    for found in summary.stated("salary"):
        salary = parse_salary(f"{found.label}: {found.value}", _language(document), ad.get("country_code"))
        if salary and (salary.currency or (found.label and salary.period)):
            pay = ParsedAd()
            for field, value in salary.fields().items():
                pay.set(field, value, found.evidence)
            ad.merge(pay)
            return


def fill_dates(ad: ParsedAd, summary: Summary, document: Document) -> None:
    for field in ("posted_at", "valid_through"):
        for found in summary.stated(field) if field not in ad else ():
            if len(found.value) < MAX_TERM_LENGTH:
                _fill_date(ad, field, found, document)
    for found in summary.stated("date")[:1] if "posted_at" not in ad else ():
        # A date that stands alone under the title, as under a blog post's.
        is_bare = found.value[0].isdigit() or len(fold(found.value).split()) < 2
        is_labelled = any(found.value in other.value for other in summary.labelled if other.field != "date")
        if is_bare and not is_labelled and any(found.value in line.text for line in summary.header):
            _fill_date(ad, "posted_at", found, document)
    if published := document.meta.get("article:published_time"):
        evidence = Evidence("html", 'meta[property="article:published_time"]', published, method="html")
        ad.fill("posted_at", parse_date(published), evidence)


def _fill_date(ad: ParsedAd, field: str, found: Statement, document: Document) -> None:
    ad.fill(field, parse_date(found.value, _language(document), ad.get("country_code")), found.evidence)
    if len(times := found.node.css("time[datetime]")) == 1:
        ad.fill(field, parse_date(times[0].attributes["datetime"]), found.evidence)
    if field == "posted_at":
        ad.fill(field, relative_date(found.value, document.fetched_at), found.evidence, relative=True)


def fill_from_remarks(ad: ParsedAd, summary: Summary, document: Document) -> None:
    """Short texts such as "£30,000 a year" or "Posted on 3 May 2026"."""
    pieces = [(line.text, line) for line in summary.header] + summary.tags
    pieces += [(line.text, line) for line in summary.trailer]
    remarks = list({text: line for text, line in pieces if any(map(str.isdigit, text))}.items())
    if not remarks:
        return
    known = {name for name in FIELDS if name in ad} | {"location", "remote", "employment_type"}
    if any(name in ad for name in PAY_FIGURES):
        known.add("salary")
    text = "\n".join(text for text, _ in remarks)
    facts = read_prose(
        None,
        text,
        language=_language(document),
        country=ad.get("country_code"),
        fetched_at=document.fetched_at,
        skip=known,
    )
    for field, fact in facts.items():
        _, line = remarks[text.count("\n", 0, fact.start)]
        if line in summary.header or field in ("posted_at", "valid_through"):
            ad.fill(field, fact.value, evidence_at(line.box.node, fact.quote), relative=fact.relative)


def _language(document: Document) -> str | None:
    """Templates declare American English wherever they are used, so that says nothing about 03/04."""
    return None if (document.language or "").lower() in ("en", "en-us") else document.language


def fill_references(ad: ParsedAd, summary: Summary) -> None:
    for found in summary.stated("source_ref"):
        if reference := _REFERENCE.fullmatch(found.value):
            ad.fill("source_ref", reference[1], found.evidence)
    for found in summary.stated("industry"):
        ad.fill("industry", found.value if len(found.value) < MAX_TERM_LENGTH else None, found.evidence)
