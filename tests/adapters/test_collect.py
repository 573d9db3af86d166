"""Sources that lead to other sources, through the real broker."""

import pytest

import jobcache
from jobcache.kit.testing.fixtures import read
from tests.adapters.support import reading, serving
from tests.support import ROOT

SITE = "https://acme.example"
AD_PAGE = (ROOT / "tests/fixtures/lever/unlisted/response-2.html").read_text("utf-8")


@pytest.fixture
def collect(tmp_path):
    """Collect a source from these pages, and give each stored ad's status by its URL."""
    with jobcache.open(tmp_path / "jobs.db") as cache:

        def statuses(source, pages):
            transport = serving(lambda request: pages.get(str(request.url).partition("?")[0]))
            cache.collect([source], transport=transport)
            return dict(cache.ads().select("url", "status").rows())

        yield statuses


def test_an_embedded_board_has_its_ads_on_the_employers_host_and_closes_them(collect):
    urls = [f"{SITE}/careers?gh_jid={number}" for number in (1, 2)]
    jobs = [{"id": n, "title": "Cook", "absolute_url": url} for n, url in enumerate(urls, 1)]
    board = "https://boards-api.greenhouse.io/v1/boards/acme/jobs"
    page = {
        f"{SITE}/careers": '<script src="https://boards.greenhouse.io/embed/job_board/js?for=acme"></script>'
    }
    assert collect(f"{SITE}/careers", page | {board: {"jobs": jobs}}) == dict.fromkeys(urls, "open")
    assert collect(f"{SITE}/careers", page | {board: {"jobs": jobs[:1]}})[urls[1]] == "closed"


def test_a_sitemaps_ads_are_read_from_their_pages(collect):
    pages = {
        f"{SITE}/sitemap.xml": f"<urlset><url><loc>{SITE}/jobs/technician</loc></url></urlset>",
        f"{SITE}/jobs/technician": AD_PAGE,
    }
    assert collect(f"{SITE}/sitemap.xml", pages) == {f"{SITE}/jobs/technician": "open"}


@pytest.mark.parametrize(("page", "code"), [(AD_PAGE, "unlisted"), (403, "unlisted"), (410, "closed")])
def test_only_its_own_page_closes_an_ad_that_left_a_feed(page, code):
    pages = {"/feed": "<rss><channel></channel></rss>", "/jobs/1": page}
    adapter, env = reading(f"{SITE}/feed", lambda request: pages[request.url.path])
    assert read(adapter, env, f"{SITE}/jobs/1")["outcome"] == code


def test_an_ad_that_ages_out_stays_open_and_its_source_sound(tmp_path):
    jobs = [
        {"id": n, "position": "Cook", "url": f"https://remoteok.com/remote-jobs/cook-{n}"} for n in (1, 2)
    ]
    with jobcache.open(tmp_path / "jobs.db") as cache:
        for listed in (jobs, jobs[1:]):
            transport = serving(lambda request, listed=listed: listed)
            assert not cache.collect(["https://remoteok.com"], transport=transport).failed
        assert cache.ads()["status"].to_list() == ["open", "open"]


@pytest.mark.parametrize(
    ("path", "fixture"),
    [
        ("/jobs.json", "teamtailor/friendly/response-2.json"),
        ("/api/offers/", "recruitee/friendly/response-1.json"),
        ("/export", "xmljobs/friendly/response-1.xml"),
        ("/export", "feed/friendly/response-1.xml"),
    ],
)
def test_a_lists_own_address_on_an_employers_domain_is_read_as_a_list(collect, path, fixture):
    body = (ROOT / "tests/fixtures" / fixture).read_text("utf-8")
    urls = collect(SITE + path, {SITE + path: body})
    assert urls
    assert all(url in body and url != SITE + path for url in urls)


def test_what_a_source_states_outright_reaches_the_frames(tmp_path):
    job = {
        "text": "Cook",
        "hostedUrl": "https://jobs.lever.co/acme/1",
        "applyUrl": "https://jobs.lever.co/acme/1/apply",
        "categories": {
            "team": "Galley",
            "level": "Senior",
            "allLocations": ["Graz, Austria", "Linz, Austria"],
        },
    }
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect(["https://jobs.lever.co/acme"], transport=serving(lambda request: [job]))
        ad = cache.ads().row(0, named=True)
    assert (ad["department"], ad["level"], ad["apply_url"]) == ("Galley", "Senior", job["applyUrl"])
    assert (ad["seniority"], [place.split(",")[0] for place in ad["places"]]) == ("senior", ["Graz", "Linz"])
