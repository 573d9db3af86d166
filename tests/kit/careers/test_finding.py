import subprocess
import sys

import pytest

import jobcache
from jobcache.broker.ads.employers import known_employers
from jobcache.contract import BadInput
from jobcache.kit.careers.employer import Employer
from jobcache.tabular.employers import read_employers
from tests.kit.careers.web import SITE, ashby, greenhouse, job, web

GREENHOUSE, ASHBY = "https://job-boards.greenhouse.io/", "https://jobs.ashbyhq.com/"


def find(name, domain, pages, asked=None):
    return jobcache.find_boards(name, domain, transport=web(pages, asked))


def test_the_employers_own_site_comes_before_any_guess():
    pages = {"/": '<a href="/join">Careers</a>', "/join": f'<iframe src="{ASHBY}x7/embed"></iframe>'}
    asked = []
    assert find("Acme", "acme.example", pages | ashby("x7") | greenhouse("acme", "Acme"), asked) == [
        ASHBY + "x7"
    ]
    assert not [url for url in asked if "greenhouse" in url]


def test_a_dead_board_on_the_site_gives_way_to_a_live_one():
    pages = {"/": f'<a href="{ASHBY}acme">Jobs</a>'} | greenhouse("acme", "Acme")
    assert find("Acme", "acme.example", pages) == [GREENHOUSE + "acme"]


@pytest.mark.parametrize(
    ("name", "domain", "slug", "stated"),
    [
        ("Acme Robotics, Inc.", None, "acmerobotics", "ACME Robotics"),
        ("Acme Robotics", None, "acme-robotics", "Acme Robotics Ltd"),
        ("Acme Robotics", None, "acme", "Acme Robotics"),
        ("Müller & Söhne GmbH", None, "mullersohne", "Müller and Söhne"),
        ("Acme", "https://www.getacme.example/about", "getacme", "Acme"),
        (None, "acme.example", "acme", "Acme"),
    ],
)
def test_a_board_is_found_under_a_likely_slug(name, domain, slug, stated):
    assert find(name, domain, greenhouse(slug, stated)) == [GREENHOUSE + slug]


@pytest.mark.parametrize(
    "board",
    [
        greenhouse("acme", "Marrow Lane Bakeries"),
        greenhouse("acme", "Acme Insurance"),
        greenhouse("acme", "Acme", link="https://www.anvils.example/careers?gh_jid=7"),
        ashby("acme"),
        ashby("acme", text="About Acme Insurance"),
    ],
)
def test_a_board_that_is_not_shown_to_be_the_employers_is_named_but_not_returned(board):
    found = find("Acme", "acme.example", board)
    assert found == [] and "/acme " in found.why


def test_a_board_with_no_name_is_known_by_its_text():
    assert find("Acme", None, ashby("acme", text="At Acme we make anvils.")) == [ASHBY + "acme"]


def test_a_name_that_matches_two_firms_is_reported_unless_the_domain_decides():
    pages = greenhouse("acme", "Acme") | ashby("acme", "Acme Jobs", "See acme.example for more.")
    found = find("Acme", None, pages)
    assert (found, found.code) == ([], "ambiguous") and GREENHOUSE in found.why and ASHBY in found.why
    assert find("Acme", "acme.example", pages) == [ASHBY + "acme"]


def test_two_boards_of_one_firm_are_both_returned():
    about = "We have made anvils for cartoon coyotes since 1949, and we deliver to any desert in a day."
    assert len(find("Acme", None, greenhouse("acme", "Acme", about) | ashby("acme", "Acme Jobs", about))) == 2


def test_a_system_that_is_down_is_not_taken_for_one_without_the_board():
    found = find("Acme", None, {"https://boards-api.greenhouse.io/v1/boards/acme/jobs": 500})
    assert found.code == "server_error" and "could not be asked" in found.why


@pytest.mark.parametrize(
    ("name", "domain"), [("", None), ("https://acme.example", None), (7, None), ("Acme", "acme")]
)
def test_what_is_no_employer_is_refused(name, domain):
    with pytest.raises(BadInput):
        find(name, domain, {})


ACME, GLOBEX = Employer("Acme, Inc.", "acme.example"), Employer("Globex")


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("Acme, Inc.\n\n# later\nGlobex\n", [Employer("Acme, Inc."), GLOBEX]),
        ('Company\n"Acme, Inc."\nGlobex\n', [Employer("Acme, Inc."), GLOBEX]),
        (
            "Globex\nacme.example\nacme.recruitee.com\n",
            [GLOBEX, Employer("", "acme.example"), "acme.recruitee.com"],
        ),
        ("Globex\tglobex.example\n", [Employer("Globex", "globex.example")]),
        ('name,domain\n"Acme, Inc.",acme.example\nGlobex,n/a\n', [ACME, GLOBEX]),
        (
            "Our list;;\n\nFIRMA;Ort;Website\nAcme, Inc.;Köln;https://acme.example/\nGlobex;Bonn;\n",
            [ACME, GLOBEX],
        ),
        (f"company,url\nAcme,{ASHBY}acme\nGlobex,\n", [ASHBY + "acme", GLOBEX]),
        (f"{ASHBY}acme\nacme.example\n", [ASHBY + "acme", Employer("", "acme.example")]),
    ],
)
def test_a_list_of_employers_is_read_as_users_save_it(tmp_path, text, listed):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8-sig")
    assert read_employers(tmp_path / "list.csv") == listed


def test_collect_gives_each_employers_ads_or_the_reason_for_none(tmp_path):
    (tmp_path / "list.csv").write_text(
        "company,domain\nAcme,acme.example\nGlobex,\nInitech,\nHooli,hooli.example\n"
    )
    pages = {"/": '<a href="/careers">Careers</a>', "/careers": job("Baker", "Hull") + job("Driver", "York")}
    pages |= {"https://hooli.example/": '<a href="https://careers-hooli.icims.com/jobs">Careers</a>'}
    pages |= greenhouse("globex", "Globex") | greenhouse("initech", "Marrow Lane Bakeries")
    with jobcache.open(tmp_path / "jobs.db") as cache:
        collected = cache.collect(tmp_path / "list.csv", transport=web(pages))
        assert sorted(cache.ads()["title"]) == ["Baker", "Driver", "Planner"]
        assert cache.employers()["sources"].to_list() == [
            [f"{SITE}/careers"],
            [GREENHOUSE + "globex"],
            [],
            [],
        ]
    initech, hooli = collected.failed
    assert (initech.url, hooli.url) == ("Initech", "https://hooli.example")
    assert "Marrow Lane Bakeries" in initech.error and "iCIMS" in hooli.error


@pytest.mark.parametrize("named", [["Acme"], None])
def test_the_store_remembers_a_board_and_looks_again_when_it_goes_away(tmp_path, named):
    asked = []
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect(["Acme"], transport=web(greenhouse("acme", "Acme")))
        cache.collect(named, transport=web(greenhouse("acme", "Acme"), asked))
        assert len(asked) == 1
        assert cache.collect(named, transport=web({})).failed
        moved = cache.collect(named, transport=web(ashby("acme", "Acme Jobs")))
        assert [(result.url, result.new) for result in moved] == [(ASHBY + "acme", 1)]
        assert cache.sources()["url"].to_list() == [ASHBY + "acme"]
        assert "Acme Jobs" in cache.broker.read(known_employers)[0].why


def test_collect_reads_each_board_of_a_careers_page(tmp_path):
    pages = {"/careers": f'<a href="{ASHBY}acme">Works</a><a href="{GREENHOUSE}acme">Office</a>'}
    with jobcache.open(tmp_path / "jobs.db") as cache:
        for named in ([f"{SITE}/careers"], None):
            collected = cache.collect(
                named, transport=web(pages | ashby("acme") | greenhouse("acme", "Acme"))
            )
            assert (len(collected), sorted(cache.ads()["title"])) == (2, ["Planner", "Welder"])


def scored(shared, scorer, *folder):
    command = [sys.executable, shared / "tools" / scorer, *folder]
    last = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    return dict(zip(last[::2], map(float, last[1::2]), strict=True))


def test_real_careers_pages(shared):
    figures = scored(shared, "score_careers.py")
    assert figures["right"] >= 0.88 and figures["false_ads"] == 0


def test_real_employers(shared, tmp_path):
    cases = (shared / "data/companies/cases.jsonl").read_text("utf-8").splitlines()[:100]
    (tmp_path / "cases.jsonl").write_text("\n".join(cases), "utf-8")
    figures = scored(shared, "score_companies.py", tmp_path)
    assert figures["found"] >= 0.9 and figures["wrong"] == 0 and figures["requests"] < 16


@pytest.mark.parametrize(
    ("domain", "board", "is_theirs"),
    [
        ("novainsurance.example", {"link": "https://nova.example/jobs?gh_jid=7"}, False),
        ("novarobotics.example", {"text": "Write to jobs@novaskin.example to learn more."}, False),
        ("getnova.example", {"link": "https://novacareers.example/jobs?gh_jid=7"}, True),
        ("nova.example", {"text": "See https://www.novahq.example or https://www.eeoc.example"}, True),
    ],
)
def test_a_board_that_leads_to_a_namesakes_site_is_not_taken(domain, board, is_theirs):
    found = jobcache.find_boards("Nova", domain, transport=web(greenhouse("nova", "Nova", **board)))
    assert bool(found) == is_theirs


@pytest.mark.parametrize(("text", "is_theirs"), [("Orbit Dental", False), ("Careers", True)])
def test_a_front_page_may_link_to_another_firms_board(text, is_theirs):
    pages = {"/": f'<a href="https://boards.greenhouse.io/orbit">{text}</a>'}
    transport = web(pages | greenhouse("orbit", "Orbit Dental"))
    assert bool(jobcache.find_boards("Acme", "acme.example", transport=transport)) == is_theirs
