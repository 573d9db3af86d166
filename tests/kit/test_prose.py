import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobcache.contract.fields import FIELDS
from jobcache.kit.dates import parse_date, relative_date
from jobcache.kit.place import geocode, parse_place
from jobcache.kit.prose import read_prose
from jobcache.kit.salary import parse_salary
from jobcache.kit.text import html_to_text, sanitize_html
from jobcache.kit.vocabulary import fold, plain_words, vocabularies

NOW = "2026-04-10T12:00:00Z"
AD = """Arbeitsort: 04109 Leipzig
Veröffentlicht: vor 2 Tagen

**Gehalt**
3.200 – 3.900 € brutto im Monat

Sie arbeiten in Vollzeit (38,5 Stunden pro Woche), davon zwei Tage im Homeoffice.
Bitte bewerben Sie sich bis zum 03.05.2026."""


def test_one_call_reads_every_fact_and_quotes_it():
    facts = read_prose("Bäcker (m/w/d)", AD, language="de", fetched_at=NOW)
    assert {name: fact.value for name, fact in facts.items()} == {
        "location": "04109 Leipzig",
        "locality": "Leipzig",
        "country_code": "DE",
        "salary": "3.200 – 3.900 € brutto im Monat",
        "salary_min": 3200,
        "salary_max": 3900,
        "salary_currency": "EUR",
        "salary_period": "month",
        "remote": "hybrid",
        "employment_type": ["full_time"],
        "workload": "38.5 h/week",
        "posted_at": "2026-04-08",
        "valid_through": "2026-05-03",
    }
    assert facts["valid_through"].quote == "bewerben Sie sich bis zum 03.05.2026"
    assert [name for name, fact in facts.items() if fact.relative] == ["posted_at"]


@pytest.mark.parametrize(
    ("language", "body", "dates"),
    [
        (
            "de",
            "Senden Sie Ihre Bewerbung mit Zeugnissen bis zum 15. Mai 2026.",
            {"valid_through": "2026-05-15"},
        ),
        ("en", "Applications close at 5pm on Friday 3 July 2026.", {"valid_through": "2026-07-03"}),
        ("en", "Posted 3 days ago", {"posted_at": "2026-04-07"}),
        ("en", "Applicants must graduate by June 30, 2026.", {}),
        ("en", "Start date: 1 June 2026", {}),
        ("en", "Our book was published 3 days ago.", {}),
    ],
)
def test_dates_in_sentences(language, body, dates):
    facts = read_prose("", body, language=language, fetched_at=NOW)
    assert {name: fact.value for name, fact in facts.items()} == dates


def test_known_fields_are_skipped():
    facts = read_prose("", AD, language="de", skip=("salary", "location", "remote", "workload"))
    assert set(facts) == {"employment_type", "valid_through"}


def test_the_place_settles_currency_and_date_order():
    facts = read_prose("", "Location: Perth, WA\nSalary: $95,000\nClosing date: 03/04/2026", language="en")
    assert (facts["salary_currency"].value, facts["valid_through"].value) == ("AUD", "2026-04-03")


@pytest.mark.parametrize("language", sorted(vocabularies()))
def test_a_vocabulary_uses_only_the_keys_that_english_explains(language):
    english, tables = vocabularies()["en"].written, vocabularies()[language].written
    for table in tables.keys() - {"currency", "employment", "employment_label", "employment_prose"}:
        assert tables[table].keys() <= english[table].keys()
    assert len(tables.get("month", range(12))) == 12


PIECES = [
    "Salary: ",
    "Location: ",
    "Posted: ",
    "Hours: ",
    "Remote",
    "hybrid",
    "not ",
    "from ",
    "up to ",
    " to ",
    " - ",
    "$",
    "€",
    "kr",
    "k",
    "%",
    "0",
    "1",
    "12",
    "000",
    ",",
    ".",
    "/",
    "(",
    ")",
    "\n",
    "\\",
    "**",
    " ",
    "per hour",
    "days ago",
    "days",
    "May",
    "2026",
    "CA",
    "Berlin",
    "full-time",
    "İ",
    "�",
    "\x00",
    "<p>",
    "</li>",
    "&",
    "٣",
    "²",
    "apply by ",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@settings(max_examples=400)
@given(texts, texts, st.sampled_from([None, "en", "de", "xx"]))
def test_any_text_gives_valid_values_with_true_quotes(title, body, language):
    for name, fact in read_prose(title, body, language=language, fetched_at=NOW).items():
        assert fact.quote == (title if fact.source == "title" else body)[fact.start : fact.end]
        FIELDS[name].normalize(fact.value)


@settings(max_examples=400)
@given(texts)
def test_no_reader_fails_on_any_text(text):
    assert len(fold(text)) == len(plain_words(text)) == len(text)
    assert "\0" not in html_to_text(text) + sanitize_html(text)
    for date in filter(None, (parse_date(text), relative_date(text, NOW))):
        assert FIELDS["posted_at"].normalize(date) == date
    if (salary := parse_salary(text)) and salary.minimum and salary.maximum:
        assert salary.minimum <= salary.maximum
    place = parse_place(text)
    geocode(text, place.region, place.country_code)
