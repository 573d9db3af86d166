# ruff: noqa: E501 (a case to a line)
import httpx
import pytest

from jobcache.contract import TaskFailure
from jobcache.device.env import open_env
from jobcache.kit.careers import sources as careers
from jobcache.kit.careers.links import is_ad_address

SITE = "https://acme.example"


def discover(source, pages):
    def answer(request):
        body = pages.get(str(request.url).removeprefix(SITE))
        kind = "text/html" if (body or "").startswith("<") else "text/plain"
        return httpx.Response(200 if body else 404, text=body, headers={"content-type": kind})

    return careers.discover(SITE + source, open_env(SITE + source, httpx.MockTransport(answer)))


def links(*addresses):
    return "".join(f'<a href="{address}">More</a>' for address in addresses)


@pytest.mark.parametrize(
    ("markup", "adapter", "board"),
    [
        ('<script src="//boards.greenhouse.io/embed/job_board/js?b=x&amp;for=acme"></script>', "greenhouse", "https://job-boards.greenhouse.io/acme"),
        (links("https://jobs.eu.lever.co/acme/ab-12/apply"), "lever", "https://jobs.eu.lever.co/acme"),
        ('<script>s={"u":"https:\\/\\/jobs.ashbyhq.com\\/acme\\/embed"}</script>', "ashby", "https://jobs.ashbyhq.com/acme"),
        (links("https://acme.wd3.myworkdayjobs.com/en-US/Ext/login"), "workday", "https://acme.wd3.myworkdayjobs.com/Ext"),
        ('<iframe src="https://acme.jobs.personio.de/?language=de"></iframe>', "personio", "https://acme.jobs.personio.de"),
        ('<script src="https://acme.bamboohr.com/js/embed.js"></script>', "bamboohr", "https://acme.bamboohr.com/careers"),
        ("<script>whr(document).ready(() => whr_embed( 4711, {}))</script>", "workable", "https://apply.workable.com/4711"),
        ("<script>leverJobsOptions = {includeCss: true, accountName: 'acme'}</script>", "lever", "https://jobs.lever.co/acme"),
        ('<script src="//static.smartrecruiters.com/w.js"></script><script>widget({"company_code": "Acme1"})</script>', "smartrecruiters", "https://careers.smartrecruiters.com/Acme1"),
        ('<div data-job-board-id="acme"></div><script src="//static-assets.ripplingcdn.com/b.js"></script>', "rippling", "https://ats.rippling.com/acme/jobs"),
        (links("https://ats.rippling.com/es-419/acme/jobs"), "rippling", "https://ats.rippling.com/acme/jobs"),
        ('<base data-apibaseurl="https://a.fa.us2.oraclecloud.com:443"\n data-sitenumber="CX_2">', "oracle", "https://a.fa.us2.oraclecloud.com/hcmUI/CandidateExperience/en/sites/CX_2"),
        (links(*(f"http://acme.wd3.myworkdayjobs.com/{site}" for site in ("Ext", "Ext", "Campus", "Stores", "Staff"))), "workday", "https://acme.wd3.myworkdayjobs.com/Ext"),
        ('<img src="https://images.teamtailor-cdn.com/logo.png">', "teamtailor", f"{SITE}/jobs.json"),
        ('<link rel="alternate" type="application/rss+xml" href="/jobs/feed">', "feed", f"{SITE}/jobs/feed"),
    ],
)  # fmt: skip
def test_a_page_leads_to_the_board_that_it_uses(markup, adapter, board):
    delegate = discover("/careers", {"/careers": markup, "/jobs.json": "{}"}).delegate
    assert (delegate.adapter_id, delegate.url) == (adapter, board)


def test_a_front_page_leads_to_the_board_through_its_careers_page():
    pages = {
        "/": '<a href="/about/people">Karriere</a>',
        "/about/people": links("https://careers.acme.example/"),
        "https://careers.acme.example/": links("https://apply.workable.com/acme/"),
    }
    assert discover("/", pages).delegate.url == "https://apply.workable.com/acme"


@pytest.mark.parametrize(
    "markup",
    [
        links("https://remoteok.com/", "https://www.teamtailor.com/"),
        links(*(f"https://jobs.lever.co/portfolio-{n}" for n in range(6))),
        '<link rel="alternate" type="application/rss+xml" href="/feed">',
        '<script>bill({company_code: "acme", accountName: "acme"})</script>',
        links("https://jobs.ashbyhq.com/api/non-user-graphql"),
        '<img src="https://careers.recruiteecdn.com/logo.png">',
    ],
)
def test_what_is_not_the_employers_board_is_not_followed(markup):
    with pytest.raises(TaskFailure, match="Found no board"):
        discover("/careers", {"/careers": markup})


def test_a_careers_section_uses_the_sitemap_but_a_search_keeps_to_its_links():
    listing = links("/jobs/cook", "/jobs/cook#apply", "/jobs/page/2", "https://other.example/jobs/cook")
    ads = "".join(f"<url><loc>{SITE}/jobs/{name}</loc></url>" for name in ("cook", "baker"))
    pages = {
        "/jobs": listing,
        "/jobs?q=cook": listing,
        "/robots.txt": f"Sitemap: {SITE}/map.xml",
        "/map.xml": f"<urlset>{ads}</urlset>",
    }
    assert discover("/jobs", pages).delegate.url == f"{SITE}/map.xml"
    search = discover("/jobs?q=cook", pages)
    assert (search.urls, search.complete) == ([f"{SITE}/jobs/cook"], False)


@pytest.mark.parametrize(
    ("path", "is_ad"),
    [
        ("/de/karriere/offene-stellen/koch-m-w-d", True),
        ("/careers/job/5634-cook?domain=acme.example", True),
        ("/vacancy.php?id=12", True),
        ("/careers/benefits", False),
        ("/careers/jobs", False),
        ("/job/print/530", False),
        ("/jobs/EmailToFriend?id=12", False),
        ("/jobs/research", True),
        ("/about-us/careers/cook", True),
        ("/companies/acme/jobs/123", True),
        ("/jobs/privacy-counsel", True),
        ("/careers/privacy-notice", False),
        ("/careers/de", False),
        ("/blog/careers/how-i-became-a-cook", False),
        ("/product.php?id=12", False),
    ],
)
def test_an_ads_address_is_told_from_its_neighbours(path, is_ad):
    assert is_ad_address(SITE + path) is is_ad
