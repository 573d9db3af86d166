"""Pay, terms and dates from a page's summary. Those in the ad's prose are read later, as for every source."""

import re

from jobcache.contract import FIELDS
from jobcache.kit.base.nodes import Evidence
from jobcache.kit.base.parsed import PAY_FIGURES, ParsedAd
from jobcache.kit.dates import parse_date, relative_date
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import evidence_at, tidy
from jobcache.kit.money import SIGN, currency_code
from jobcache.kit.page.body import Body
from jobcache.kit.page.places import likely_country
from jobcache.kit.page.summary import Statement, Summary
from jobcache.kit.passage import Passage
from jobcache.kit.prose import MAX_BODY_LENGTH, read_prose
from jobcache.kit.salary import Salary, parse_salary, salary_in_prose
from jobcache.kit.terms import employment_in_title, employment_types, labelled_remote_mode, workload
from jobcache.kit.vocabulary import phrases
from jobcache.kit.vocabulary.pages import is_mostly, word_key

MAX_TERM_LENGTH = 80

_EMPLOYMENT_WORDS = "employment+employment_label+unit.hour+words.weekly_hours"
_ANY_TERM = f"{_EMPLOYMENT_WORDS}+range.to+remote+remote_prose"
_REFERENCE = re.compile(r"#? ?([\w./-]{0,30}\d[\w./-]{0,30})")
_TERM_BREAK = re.compile(r",(?!\d)|[/()]|(?<=\d) (?=[A-Z])")
_SLASHED_DATE = re.compile(r"\b(\d\d?)/(\d\d?)/\d\d")
_DATE_BREAK = re.compile(r"(?<=\d) (?:[-–]|[^\W\d]{1,3}) (?=\w)")


def fill_modes(ad: ParsedAd, summary: Summary) -> None:
    """Employment type, workload and where the work is done."""
    stated = [
        found
        for found in summary.stated("remote", "employment_type", "workload")
        if len(found.value) < MAX_TERM_LENGTH
    ]
    tags = [
        Statement("", "", term, node)
        for text, node in (*((text, line.box.node) for text, line in summary.tags), *summary.tags_in_head)
        if ":" not in text and text.count(" ") < 8
        for term in _TERM_BREAK.split(text)
        if phrases(_ANY_TERM).may_be_in(word_key(term))
    ]
    _fill_employment(ad, [found for found in stated if found.field != "remote"], tags)
    for found in stated:
        if found.field == "workload" or (found.field == "employment_type" and not found.value.isdigit()):
            ad.fill("workload", workload(found.value), found.evidence)
    for tag in tags:
        if is_mostly("unit.hour+words.weekly_hours+range.to", word_key(tag.value)) and not SIGN.search(
            tag.value
        ):
            ad.fill("workload", workload(tag.value), tag.evidence)
    for found in (*stated, *(tag for tag in tags if is_mostly("remote+remote_prose", word_key(tag.value)))):
        mode = labelled_remote_mode(found.label if found.field == "remote" else "", found.value)
        if mode and ("remote" not in ad or (mode, ad.get("remote")) == ("hybrid", "remote")):
            ad.set("remote", mode, found.evidence)


def _fill_employment(ad: ParsedAd, stated: list[Statement], tags: list[Statement]) -> None:
    if ad.get("employment_type") in (None, ["other"]):
        for group in (
            stated,
            [tag for tag in tags if is_mostly(_EMPLOYMENT_WORDS, word_key(tag.value))],
        ):
            if kinds := [(found, types) for found in group if (types := employment_types(found.value))]:
                ad.set(
                    "employment_type", [name for _, types in kinds for name in types], kinds[0][0].evidence
                )
                break
    if (types := ad.get("employment_type")) and (
        named := employment_in_title(Passage(ad.get("title") or "", None))
    ):
        # Forms ask for the hours, and leave it to the title to say that this is an internship.
        training = {"internship", "apprenticeship"}.intersection(named.value)
        ad.set("employment_type", [*types, *training], ad.evidence("employment_type"))


def fill_pay(ad: ParsedAd, summary: Summary, document: Document) -> None:
    """Fill pay from the first labelled or named value that reads as pay."""
    ends = zip(summary.stated("salary_min"), summary.stated("salary_max"), strict=False)
    ranges = [low._replace(label="", value=f"{low.value} - {high.value}") for low, high in ends]
    for found in (*ranges[:1], *summary.stated("salary")):
        country = likely_country(ad, document.url)
        salary = parse_salary(f"{found.label}: {found.value}", _language(document), country)
        if salary and (salary.currency or (found.label and salary.period)):
            _merge_pay(ad, salary, found.evidence)
            return


def fill_local_pay(ad: ParsedAd, body: Body, document: Document) -> None:
    """Later readers of the prose don't know the site, and would take a Canadian one's "$" for US dollars."""
    country = likely_country(ad, document.url)
    if "country_code" in ad or currency_code("$", country) == "USD":
        return
    if found := salary_in_prose(Passage(body.text[:MAX_BODY_LENGTH]), country):
        _merge_pay(ad, found.value, body.evidence._replace(quote=found.value.text))


def _merge_pay(ad: ParsedAd, salary: Salary, evidence: Evidence) -> None:
    pay = ParsedAd()
    for field, value in salary.fields().items():
        pay.set(field, value, evidence)
    ad.merge(pay)


def fill_dates(ad: ParsedAd, summary: Summary, document: Document) -> None:
    """Fill `posted_at` and `valid_through` from labelled dates, or else from a date under the title."""
    locale = _locale_of_dates(summary) or _language(document)
    spans = [(found, _DATE_BREAK.split(found.value)) for found in summary.stated("open_dates")]
    for end, field in enumerate(("posted_at", "valid_through")):
        ends = [found._replace(value=dates[end]) for found, dates in spans if len(dates) == 2]
        for found in (*summary.stated(field), *ends) if field not in ad else ():
            if len(found.value) < MAX_TERM_LENGTH:
                _fill_date(ad, field, found, document, locale)
    for found in summary.stated("date")[:1] if "posted_at" not in ad else ():
        # A date may stand alone under the title, as under a blog post's.
        is_bare = found.value[0].isdigit() or len(word_key(found.value).split()) < 2
        is_labelled = any(found.value in other.value for other in summary.labelled if other.field != "date")
        if is_bare and not is_labelled and any(found.value in line.text for line in summary.header):
            _fill_date(ad, "posted_at", found, document, locale)
    if published := document.meta.get("article:published_time"):
        evidence = Evidence("html", 'meta[property="article:published_time"]', published, method="html")
        ad.fill("posted_at", parse_date(published), evidence)


def _locale_of_dates(summary: Summary) -> str | None:
    """A page's 01/15/2027 tells how to read its 12/03/2026, wherever the job is."""
    dates = [date for found in summary.labelled for date in _SLASHED_DATE.findall(found.value)]
    orders = {
        "en-GB" if int(first) > 12 else "en-US"
        for first, second in dates
        if max(int(first), int(second)) > 12
    }
    return orders.pop() if len(orders) == 1 else None


def _fill_date(ad: ParsedAd, field: str, found: Statement, document: Document, locale: str | None) -> None:
    ad.fill(field, parse_date(found.value, locale, likely_country(ad, document.url)), found.evidence)
    if len(times := found.node.css("time[datetime]")) == 1:
        ad.fill(field, parse_date(times[0].attributes["datetime"]), found.evidence)
    if field == "posted_at":
        ad.fill(field, relative_date(found.value, document.fetched_at), found.evidence, relative=True)


def fill_from_remarks(ad: ParsedAd, summary: Summary, document: Document) -> None:
    """Short texts such as "£30,000 a year" or "Posted on 3 May 2026"."""
    pieces = [(tidy(piece), line) for line in summary.header for piece in line.pieces] + summary.tags
    pieces += [(line.text, line) for line in summary.trailer]
    remarks = list({text: line for text, line in pieces if _may_state_a_fact(text, document)}.items())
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
        country=likely_country(ad, document.url),
        fetched_at=document.fetched_at,
        skip=known,
    )
    for field, fact in facts.items():
        _, line = remarks[text.count("\n", 0, fact.start)]
        if line in summary.header or field in ("posted_at", "valid_through"):
            ad.fill(field, fact.value, evidence_at(line.box.node, fact.quote), relative=fact.relative)


def _may_state_a_fact(text: str, document: Document) -> bool:
    """A label, a figure, or a date in words, as in "Posted today"."""
    if text[-1:] == ":" or any(map(str.isdigit, text)):
        return True
    return len(text) < MAX_TERM_LENGTH and relative_date(text, document.fetched_at) is not None


def _language(document: Document) -> str | None:
    """Templates declare American English wherever they are used, so that says nothing about 03/04."""
    return None if (document.language or "").lower() in ("en", "en-us") else document.language


def fill_references(ad: ParsedAd, summary: Summary) -> None:
    """Fill the employer's reference number and the industry."""
    for found in summary.stated("source_ref"):
        if reference := _REFERENCE.fullmatch(found.value):
            ad.fill("source_ref", reference[1], found.evidence)
    for found in summary.stated("industry"):
        ad.fill("industry", found.value if len(found.value) < MAX_TERM_LENGTH else None, found.evidence)
