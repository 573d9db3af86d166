"""Invented pages in many layouts and languages. Each file in `pages/` says how its cases are written."""

import tomllib
from pathlib import Path

import pytest

import jobcache

CASES = {
    name: case
    for file in sorted(Path(__file__).with_name("pages").glob("*.toml"))
    for name, case in tomllib.loads(file.read_text("utf-8")).items()
}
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
