"""Lists that must be reached another way, and sites that only look like a family's."""

import json

import httpx
import pytest

import jobcache
from jobcache.contract import TaskFailure
from jobcache.device.env import open_env
from jobcache.device.net.pace import Pace, Terms
from jobcache.kit import registry
from tests.adapters.support import listed, reading, serving
from tests.support import ROOT

SITE = "https://acme.example"
AD_PAGE = (ROOT / "tests/fixtures/lever/unlisted/response-2.html").read_text("utf-8")


def behind(robots, source, answer):
    """Discover a source on hosts with this robots.txt. Gives the list and the addresses that were asked."""
    asked, site = [], serving(lambda request: asked.append(str(request.url)) or answer(request))

    def respond(request):
        is_robots = request.url.path == "/robots.txt"
        return httpx.Response(200, text=f"User-agent: *\n{robots}") if is_robots else site.handler(request)

    return registry.chain(source)[0].discover(source, open_env(source, httpx.MockTransport(respond))), asked


def test_himalayas_first_page_of_a_search_is_one_that_robots_allows():
    jobs = {"jobs": [{"guid": "https://himalayas.app/companies/acme/jobs/cook"}], "totalCount": 40}
    found, asked = behind(
        "Disallow: /jobs*&page=", "https://himalayas.app/jobs/api/search?q=cook", lambda r: jobs
    )
    assert (len(found.urls), asked) == (1, ["https://himalayas.app/jobs/api/search?q=cook"])


def test_remotives_feed_is_read_where_its_api_is_barred():
    feed = (ROOT / "tests/fixtures/remotive/feed/response-2.xml").read_text("utf-8")
    found, asked = behind("Disallow: /api/*", "https://remotive.com/remote-jobs/sales", lambda request: feed)
    assert (len(found.urls), asked) == (1, ["https://remotive.com/remote-jobs/feed/sales"])


def test_a_classic_successfactors_host_says_what_to_give_instead():
    with pytest.raises(TaskFailure, match="own careers site"):
        behind("Disallow: /", "https://career4.successfactors.com/career?company=acme", lambda request: 500)


def test_a_lever_list_that_is_too_slow_is_read_in_parts():
    board = "https://jobs.lever.co/acme"
    jobs = [{"hostedUrl": f"{board}/{number}"} for number in range(450)]

    def answer(request):
        if "skip" not in request.url.params:
            raise httpx.ReadTimeout("slow")
        return jobs[int(request.url.params["skip"]) :][: int(request.url.params["limit"])]

    found = listed(board, answer)
    assert (len(found.urls), found.complete) == (450, True)


@pytest.mark.parametrize(
    "number_at",
    [
        {"/hcmUI/CandidateExperience/en/sites/Depots": '<base data-sitenumber="CX_7">'},
        {
            "/hcmRestApi/resources/latest/recruitingCESites": {
                "items": [{"SiteURLName": "depots", "SiteNumber": "CX_7"}]
            }
        },
    ],
)
def test_an_oracle_site_is_asked_for_by_its_number(number_at):
    def answer(request):
        if "finder" not in request.url.params:
            return number_at.get(request.url.path)
        number = "7" if "siteNumber=CX_7," in request.url.params["finder"] else "1"
        return {"items": [{"TotalJobsCount": 1, "requisitionList": [{"Id": number}]}]}

    board = "https://acme.fa.us2.oraclecloud.com/hcmUI/CandidateExperience/en/sites/Depots"
    found = listed(board, answer)
    assert (found.urls, found.complete) == ([f"{board}/job/7"], True)


def test_a_long_workday_list_is_split_by_a_facet_within_a_group():
    values = [{"id": str(part), "count": 1_100} for part in range(2)]
    facets = [{"facetParameter": "group", "values": [{"facetParameter": "sites", "values": values}]}]

    def answer(request):
        query = json.loads(request.content)
        part, offset = query["appliedFacets"].get("sites", ["0"])[0], query["offset"]
        jobs = [{"externalPath": f"/job/Cook_R{part}-{n}"} for n in range(offset, min(offset + 500, 1_100))]
        return {"total": 1_100 if query["appliedFacets"] else 2_000, "jobPostings": jobs, "facets": facets}

    found = listed("https://acme.wd1.myworkdayjobs.com/Ext", answer)
    assert (len(found.urls), found.complete) == (2_200, True)


def test_avature_reports_its_cap_and_not_the_end_of_the_list():
    def answer(request):
        offset = int(request.url.params.get("jobOffset", 0))
        links = (f'<a href="/careers/JobDetail/Cook/{n}">Cook</a>' for n in range(offset, offset + 1_000))
        more = f'<a href="/careers/SearchJobs?jobOffset={offset + 1_000}">Next</a>'
        return "".join(links if offset < 2_000 else ["<p>Something went wrong.</p>"]) + more

    found = listed("https://acme.avature.net/careers", answer)
    assert (len(found.urls), found.complete) == (2_000, False)


def sitemap(root, *paths):
    record = "sitemap" if root == "sitemapindex" else "url"
    return f"<{root}>{''.join(f'<{record}><loc>{SITE}{path}</loc></{record}>' for path in paths)}</{root}>"


@pytest.mark.parametrize("name", ["job_listing_category", "job-types", "jobs-by-location", "careers"])
def test_a_sitemap_of_job_categories_does_not_hide_the_ads(name):
    gathering = "/about" if name == "careers" else "/jobs/marketing"
    pages = {
        "/sitemap.xml": sitemap("sitemapindex", f"/{name}-sitemap.xml", "/sitemap-2.xml"),
        f"/{name}-sitemap.xml": sitemap("urlset", gathering),
        "/sitemap-2.xml": sitemap("urlset", "/jobs/cook-12", "/blog/soup"),
    }
    assert listed(f"{SITE}/sitemap.xml", lambda request: pages[request.url.path]).urls == [
        f"{SITE}/jobs/cook-12"
    ]


def test_an_atom_title_in_xhtml_is_its_text():
    title = (
        '<title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">Cook <b>&amp;</b> Baker</div></title>'
    )
    feed = f'<feed><entry><id>1</id><link href="{SITE}/jobs/1"/>{title}</entry></feed>'
    adapter, env = reading(f"{SITE}/jobs.atom", lambda request: feed)
    assert adapter.observe(f"{SITE}/jobs/1", env).values["title"] == "Cook & Baker"


@pytest.mark.parametrize("path", ["/us/en/job/12", "/careers/job/1234567890", "/careers/JobDetail/Cook/12"])
def test_an_ordinary_ad_with_a_familys_path_is_read_as_a_page(path):
    transport = serving(lambda request: AD_PAGE if request.url.path == path else None)
    assert (
        jobcache.scrape_url(SITE + path, transport=transport).observation.values["source"] == "acme.example"
    )


def test_a_429_pauses_a_whole_workday_cluster():
    pace, terms = Pace(), Terms(patience=0)
    with pytest.raises(TaskFailure):
        pace.send("a.wd1.myworkdayjobs.com", 0, terms, lambda: httpx.Response(429))
    with pytest.raises(TaskFailure, match="asked us to wait"):
        pace.wait_turn("b.wd1.myworkdayjobs.com", 0, terms)
    pace.wait_turn("b.wd10.myworkdayjobs.com", 0, terms)


@pytest.mark.parametrize(
    "path", ["/search-jobs", "/us/en/search-results", "/postings/search", "/cw/en/listing"]
)
def test_an_ordinary_site_with_a_familys_path_is_read_as_a_page(path, tmp_path):
    ads = [f"/jobs/cook-{number}" for number in range(100, 104)]
    pages = dict.fromkeys(ads, AD_PAGE) | {path: "".join(f'<li><a href="{ad}">Cook</a></li>' for ad in ads)}
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect([SITE + path], transport=serving(lambda request: pages.get(request.url.path)))
        assert cache.ads()["source"].to_list() == ["acme.example"] * 4


@pytest.mark.parametrize("path", ["/jobs/1234/night-baker/job", "/apply/aB3dE5fG7h/Night-Baker"])
def test_a_sitemap_keeps_ads_whose_address_has_a_word_like_job_or_apply(path):
    pages = sitemap("urlset", path, "/jobs/1234/night-baker/apply", "/apply/confirm", "/apply/how-it-works")
    assert listed(f"{SITE}/sitemap.xml", lambda request: pages).urls == [SITE + path]


@pytest.mark.parametrize(
    ("board", "mark"),
    [
        ("https://acme.applytojob.com/", '<div id="resumator-wrapper">'),
        ("https://jobs.jobvite.com/acme", '<div class="jv-page">'),
        ("https://careers.pageuppeople.com/7/cw/en/listing/", "<p>Powered by PageUp</p>"),
        (f"{SITE}/search-jobs", '<section data-total-job-results="0">'),
    ],
)
def test_a_board_that_says_it_has_no_ads_is_an_empty_list(board, mark):
    found = listed(board, lambda request: f"{mark}<p>There are no open positions just now.</p>")
    assert (found.urls, found.complete) == ([], True)


def test_recruitees_feed_is_known_on_an_employers_host():
    feed = (ROOT / "tests/fixtures/recruitee/feed/response-2.xml").read_text("utf-8")
    transport = serving(lambda request: feed if request.url.path.endswith(".xml") else 401)
    assert len(jobcache.discover(f"{SITE}/api/feeds/offers.xml", transport=transport)) == 1
