"""What must hold for all adapters, tried on their fixtures."""

import contextlib
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from jobcache.contract import TaskFailure, normalize_url, spec_for
from jobcache.kit import registry
from jobcache.kit.testing.fixtures import FixtureEnv, find_fixtures
from tests.support import ROOT

FIXTURES = find_fixtures(ROOT / "tests" / "fixtures")
OURS = sorted(path.stem for path in (ROOT / "adapters").glob("[!_]*.py") if path.stem != "page")
# HTML needs no end tag, so half a page is a page. It is the fetch that refuses a body which breaks off.
READ_FROM_HTML = {"avature", "jazzhr", "jobvite", "pageup", "radancy"}
# An ad's address doesn't lead to their list; or, at PageUp, only a pasted ad's page is read.
NOT_READ_ALONE = {"jobylon", "nav", "pageup", "paylocity", "wpjobmanager", "feed", "sitemap", "xmljobs"}
FRIENDLY = [f for f in FIXTURES if f.folder.name == "friendly" and f.meta.url and f.meta.adapter in OURS]
each_friendly = pytest.mark.parametrize("fixture", FRIENDLY, ids=lambda fixture: fixture.meta.adapter)


def observed(fixture, env):
    return registry.adapters()[fixture.meta.adapter].observe(fixture.meta.url, env)


def test_each_has_fixtures_and_so_takes_the_conformance_check():
    assert {fixture.meta.adapter for fixture in FIXTURES} >= set(OURS)


@pytest.mark.parametrize("adapter", OURS)
def test_the_manual_describes_it(adapter):
    assert f"| `{adapter}` |" in (ROOT / "docs/reference/sources.md").read_text("utf-8")


@each_friendly
def test_its_source_comes_to_it_and_its_ad_has_no_error(fixture):
    assert spec_for(normalize_url(fixture.meta.source), registry.specs()).id == fixture.meta.adapter
    assert not observed(fixture, fixture.env()).errors


@pytest.mark.parametrize(
    "fixture",
    [f for f in FRIENDLY if f.meta.adapter not in NOT_READ_ALONE],
    ids=lambda fixture: fixture.meta.adapter,
)
def test_an_ad_read_alone_has_the_same_cells(fixture):
    env = fixture.env()
    env.source = None
    assert observed(fixture, env).values == fixture.expected["fields"]


BROKEN = {
    "error": lambda body: b'{"error": "Try again."}',
    "half": lambda body: body[: len(body) // 2],
    "deep": lambda body: b"[" * 100_000,
}


@pytest.mark.parametrize(
    ("fixture", "how"),
    [
        pytest.param(fixture, how, id=f"{fixture.meta.adapter}-{how}")
        for fixture in FRIENDLY
        for how in BROKEN
        if how != "half" or fixture.meta.adapter not in READ_FROM_HTML
    ],
)
def test_a_broken_answer_neither_closes_nor_erases(fixture, how):
    def alter(response):
        return replace(response, body=BROKEN[how](response.body))

    try:
        observation = observed(fixture, FixtureEnv(fixture, alter))
    except TaskFailure as failure:
        assert failure.code != "closed"
    else:
        assert observation.status == "partial" or observation.answer == "not_ad"


def with_one_odd_value(document, odd):
    """Each copy of a JSON document in which one value is replaced."""
    keys = (
        document if isinstance(document, dict) else range(len(document)) if isinstance(document, list) else ()
    )
    for key in keys:
        for value in (odd, *with_one_odd_value(document[key], odd)):
            copy = document.copy()
            copy[key] = value
            yield copy


@each_friendly
@pytest.mark.parametrize("odd", [None, "?", 7, [[None]], {"a": {}}, float("nan"), "<p>Cut \ud83d"], ids=ascii)
def test_no_value_of_another_type_crashes_it(fixture, odd):
    for recorded in fixture.meta.responses:
        if (recorded.file or "").endswith(".json"):
            document = json.loads((fixture.folder / recorded.file).read_bytes())
            for changed in with_one_odd_value(document, odd):

                def alter(response, url=recorded.url, changed=changed):
                    body = json.dumps(changed).encode()
                    return replace(response, body=body) if response.requested_url == url else response

                env = FixtureEnv(fixture, alter)
                with contextlib.suppress(TaskFailure):
                    registry.adapters()[fixture.meta.adapter].discover(fixture.meta.source, env)
                    assert observed(fixture, env).url == fixture.meta.url


@each_friendly
def test_a_title_cut_inside_an_emoji_loses_nothing(fixture):
    title = fixture.expected["fields"]["title"].encode()

    def alter(response):
        is_json = response.body.lstrip().startswith((b"{", b"["))
        return (
            replace(response, body=response.body.replace(title, title + rb" \ud83d")) if is_json else response
        )

    assert observed(fixture, FixtureEnv(fixture, alter)).values["title"] == title.decode()


@pytest.mark.parametrize(
    ("url", "adapter", "ad"),
    [
        ("https://boards.eu.greenhouse.io/acme/jobs/12?gh_src=x", "greenhouse", "12"),
        ("https://boards.greenhouse.io/embed/job_app?token=12&for=acme", "greenhouse", "12"),
        ("https://boards.greenhouse.io/embed/job_board?for=acme", "greenhouse", ""),
        ("https://jobs.lever.co/acme/ab-12/apply?lever-source=x", "lever", "ab-12"),
        ("https://api.lever.co/v0/postings/acme?mode=json", "lever", ""),
        ("https://jobs.ashbyhq.com/acme.io/ab-12/application", "ashby", "ab-12"),
        ("https://wd3.myworkdaysite.com/recruiting/acme/Ext/job/Oslo/Cook_R-1", "workday", "Oslo/Cook_R-1"),
        ("https://acme.wd1.myworkdayjobs.com/de-DE/Ext/job/Cook_R1/apply/manual", "workday", "Cook_R1"),
        ("https://acme.wd1.myworkdayjobs.com/Ext/details/Cook_R1?q=a", "workday", "Cook_R1"),
        ("https://acme.wd1.myworkdayjobs.com/es/Ext/job/Vigo/Cook_R1", "workday", "Vigo/Cook_R1"),
        ("https://job-boards.anz.greenhouse.io/acme/jobs/12", "greenhouse", "12"),
        ("https://api.greenhouse.io/v1/boards/acme/jobs", "greenhouse", ""),
        ("https://acme.au.teamtailor.com/jobs/12-cook", "teamtailor", "12"),
        ("https://acme.pinpointhq.com/en/jobs/12", "pinpoint", "12"),
        ("https://apply.workable.com/acme/jobs/view/AB12.md", "workable", "AB12"),
        ("https://acme.workable.com/", "workable", ""),
        ("https://www.workable.com/boards/workable.xml", "xmljobs", ""),
        ("https://jobs.smartrecruiters.com/Acme/7440001-cook", "smartrecruiters", "7440001"),
        ("https://acme.jobs.personio.com/job/12?language=de", "personio", "12"),
        ("https://acme.na.teamtailor.com/jobs/12-cook", "teamtailor", "12"),
        ("https://acme.bamboohr.com/jobs/view.php?id=12", "bamboohr", "12"),
        ("https://acme.example/jobs/feed/rss/", "feed", ""),
        ("https://acme.example/careers/sitemap_index.xml.gz", "sitemap", ""),
    ],
)
def test_each_form_of_address_is_known(url, adapter, ad):
    first = registry.chain(url)[0]
    assert (first.spec.id, first.locate(url).ad) == (adapter, ad)


@pytest.mark.parametrize(
    ("path", "site"), [("es/Ext", "Ext"), ("zh-Hans/jobs", "jobs"), ("hr/job/Cook_R1", "hr")]
)
def test_a_workday_locale_is_not_taken_for_the_site(path, site):
    assert registry.load("workday").locate(f"https://acme.wd1.myworkdayjobs.com/{path}").parts["site"] == site


@pytest.mark.parametrize(
    "url",
    [
        "https://acme.example/jobs/feed-mill-operator",
        "https://www.teamtailor.com/en/",
        "https://acme.breezy.hr.example.com/p/12",
        "https://example.com/?to=https://jobs.lever.co/acme",
    ],
)
def test_other_addresses_are_left_to_the_page_adapter(url):
    assert [adapter.spec.id for adapter in registry.chain(url)] == ["page"]


def test_real_recordings_are_read_right(shared):
    scorer = [sys.executable, "-B", shared / "tools" / "score_sources.py"]
    report = subprocess.run(scorer, capture_output=True, encoding="utf-8", check=True).stdout
    *_, f1, _, found = report.split()
    assert float(found) == 1, report
    assert float(f1) >= 0.97, report
