import subprocess
import sys

import pytest

import jobcache
from jobcache.device.saved import saved_page
from jobcache.kit.page import kind_of
from tests.kit.page.cases import CASES

ADS = [name for name, case in CASES.items() if "code" not in case]


def scrape(case):
    return jobcache.scrape_url(case.get("url", "https://www.site.example/careers/1"), html=case["html"])


@pytest.mark.parametrize("name", ADS)
def test_an_ad_is_read(name):
    case = CASES[name]
    read = scrape(case)
    assert read.outcome == "ad", read.summary
    values, expected = read.observation.values, case["expect"] | dict.fromkeys(case.get("absent", ()))
    wrong = {field: values.get(field) for field in expected if values.get(field) != expected[field]}
    text = values.get("description", "")
    lost = [phrase for phrase in case.get("has", ()) if phrase not in text]
    extra = [phrase for phrase in case.get("lacks", ()) if phrase in text]
    assert not (wrong or lost or extra), f"wrong: {wrong}, lost: {lost}, extra: {extra}"


@pytest.mark.parametrize("name", [name for name in CASES if name not in ADS])
def test_another_page_is_named_for_what_it_is(name):
    read = scrape(CASES[name])
    assert (read.error and read.error.code) == CASES[name]["code"], read.summary


@pytest.mark.parametrize("name", ADS[::5])
def test_each_value_cites_its_evidence(name):
    observation = scrape(CASES[name]).observation
    uncited = {field for field in observation.values if not observation.fields[field].evidence_ref_ids}
    assert uncited <= {"source", "url"}


@pytest.mark.parametrize(("folder", "least"), [("pages", 0.97), ("faults", 1)])
def test_real_pages(shared, folder, least):
    command = [sys.executable, shared / "tools/score_pages.py", shared / "data" / folder]
    last = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    figures = dict(zip(last[::2], map(float, last[1::2]), strict=True))
    assert min(figures["precision"], figures["F1"], figures["outcomes"]) >= least


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "kind" in case])
def test_a_page_that_is_no_ad_has_a_kind(name):
    case = CASES[name]
    assert kind_of(saved_page(case["url"], case["html"])) == case["kind"]


@pytest.mark.parametrize(
    ("encoding", "host", "title"),
    [
        ("cp1252", "de", "Bäcker für Köln"),
        ("cp1250", "pl", "Inżynier, Łódź"),
        ("cp1251", "ru", "Водитель автобуса"),
    ],
)
def test_a_page_that_declares_no_charset_is_not_garbled(encoding, host, title):
    page = f'<script type="application/ld+json">{{"@type":"JobPosting","title":"{title}"}}</script>'
    page += "<p>" + "x" * 80
    read = jobcache.scrape_url(f"https://example.{host}/jobs/1", html=page.encode(encoding))
    assert read.observation.values["title"] == title
