# ruff: noqa: E501 (a case to a line)
import pytest

import jobcache
from jobcache.contract import TaskFailure
from jobcache.device.env import open_env
from jobcache.kit.careers import sources as careers
from jobcache.kit.careers.links import is_ad_address
from tests.kit.careers.web import SITE, ashby, greenhouse, job, web

FEED = f"<rss><channel><item><title>Cook</title><link>{SITE}/jobs/7</link></item></channel></rss>"


def discover(source, pages):
    return careers.discover(SITE + source, open_env(SITE + source, web(pages)))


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
        ("<script>const org = 'bright'; fetch(`https://boards-api.greenhouse.io/v1/boards/${org}/jobs`)</script>", "greenhouse", "https://job-boards.greenhouse.io/bright"),
        ('<img src="https://images.teamtailor-cdn.com/logo.png">', "teamtailor", f"{SITE}/jobs.json"),
        ('<link rel="alternate" type="application/rss+xml" href="/jobs/feed">', "feed", f"{SITE}/jobs/feed"),
    ],
)  # fmt: skip
def test_a_page_leads_to_the_board_that_it_uses(markup, adapter, board):
    delegate = discover(
        "/careers", {"/careers": markup, "/jobs.json": {"items": []}, "/jobs/feed": FEED}
    ).delegate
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
        '<link rel="alternate" type="application/rss+xml" href="/careers/no-such-feed">',
        '<script>bill({company_code: "acme", accountName: "acme"})</script>',
        links("https://jobs.ashbyhq.com/api/non-user-graphql"),
        '<img src="https://careers.recruiteecdn.com/logo.png">',
    ],
)
def test_what_is_not_the_employers_board_is_not_followed(markup):
    with pytest.raises(TaskFailure, match="Found no board"):
        discover("/careers", {"/careers": markup})


def test_a_careers_section_uses_the_sitemap_but_a_search_keeps_to_its_links():
    listing = (
        links("/jobs/cook", "/jobs/cook#apply", "https://other.example/jobs/cook")
        + "<button>Load more</button>"
    )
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
        ("/jobs/123/cook/job", True),
        ("/apply/x7Tq2/Cook", True),
        ("/jobs/123/apply", False),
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


def paths(source, pages):
    return [url.removeprefix(SITE) for url in jobcache.discover(SITE + source, web(pages))]


def rows(*numbers):
    return "".join(f'<li><a href="/jobs/{number}">Cook</a></li>' for number in numbers)


def test_all_of_an_employers_boards_are_read_and_a_stale_one_is_not():
    page = links(
        "https://jobs.lever.co/acme",
        "https://jobs.ashbyhq.com/acme",
        "https://boards.greenhouse.io/acme-labs",
        "https://boards.greenhouse.io/supplier",
    )
    pages = (
        {"/careers": page}
        | ashby("acme")
        | greenhouse("acme-labs", "Acme Labs")
        | greenhouse("supplier", "Supplier")
    )
    assert [url.split("/")[3] for url in paths("/careers", pages)] == ["acme", "acme-labs"]


def test_a_widget_that_names_no_board_is_tried_under_the_sites_name():
    page = '<script src="https://jobs.ashbyhq.com/api/widget.js" data-token="x"></script>'
    assert len(paths("/careers", {"/careers": page} | ashby("acme", "Acme Jobs"))) == 1
    with pytest.raises(TaskFailure, match="Found no board"):
        paths("/careers", {"/careers": page} | ashby("acme", "Another Firm Jobs"))


@pytest.mark.parametrize(
    ("pager", "second"),
    [
        ('<a rel="next" href="?offset=2">More</a>', "/jobs?offset=2"),
        ('<a href="/jobs/page/2/">Weiter</a>', "/jobs/page/2/"),
        ('<a href="/jobs">1</a> <a href="/jobs?p=2">2</a>', "/jobs?p=2"),
        ('<a href="/jobs?page=2" aria-label="Next page"><svg></svg></a>', "/jobs?page=2"),
    ],
)
def test_a_list_is_read_to_its_last_page(pager, second):
    whole = discover("/jobs", {"/jobs": rows(101, 102) + pager, second: rows(103)})
    assert (len(whole.urls), whole.complete) == (3, True)
    broken = discover("/jobs", {"/jobs": rows(101, 102) + pager})
    assert (len(broken.urls), broken.complete) == (2, False)


def test_a_list_that_never_ends_is_cut_short():
    pages = {f"/jobs?page={n}": rows(101) + f'<a href="?page={n + 1}">Next</a>' for n in range(1, 9)}
    assert "no new ad" in discover("/jobs?page=1", pages).note


def test_ads_are_told_from_the_other_parts_of_a_careers_site():
    page = """<nav><a href="/careers/meet-a-chef">Chef</a></nav><a class=tile href="/careers/graduates">Graduates</a>
    <a class=tile href="/careers/giving-back">Giving back</a><a class=tile href="/careers/parents">Parents</a>
    <div><h3>Pastry Chef</h3><a href="/careers/r-7">Read more</a></div><div><h3>Driver</h3><a href="/careers/r-8">Read more</a></div>"""
    assert paths("/careers", {"/careers": page}) == ["/careers/r-7", "/careers/r-8"]


def test_a_few_featured_ads_lead_on_to_all_of_them():
    pages = {
        "/careers": rows(101) + '<a href="/careers/all">See all open roles</a>',
        "/careers/all": rows(101, 102),
    }
    assert paths("/careers", pages) == ["/jobs/101", "/jobs/102"]


def test_a_list_in_the_apps_state_is_read():
    state = '{"props": {"jobs": [{"title": "Cook", "slug": "cook"}, {"title": "Driver", "url": "/jobs/driver"}], "menu": [{"title": "Prices", "url": "/jobs/prices"}]}}'
    page = f'<div id="app"></div><script id="__NEXT_DATA__" type="application/json">{state}</script>'
    assert paths("/jobs", {"/jobs": page}) == ["/jobs/cook", "/jobs/driver"]


def collect(tmp_path, *readings):
    with jobcache.open(tmp_path / "jobs.db") as cache:
        for page in readings:
            summary = cache.collect(
                [f"{SITE}/careers"], transport=web({"/careers": f"<title>Careers at Acme</title>{page}"})
            )
        return summary, cache.ads().sort("title", "locality")


def test_jobs_with_no_page_of_their_own_are_ads_that_close_one_by_one(tmp_path):
    baker, leeds, york = job("Night Baker", "Hull"), job("Driver", "Leeds"), job("Driver", "York")
    _, ads = collect(tmp_path, baker + leeds + york, york + leeds, york + leeds)
    assert ads.select("title", "locality", "organization", "status").rows() == [
        ("Driver", "Leeds", "Acme", "open"), ("Driver", "York", "Acme", "open"), ("Night Baker", "Hull", "Acme", "closed"),
    ]  # fmt: skip
    assert "Hull" in ads["description"][2] and "Leeds" not in ads["description"][2]


def test_a_maintenance_page_closes_no_job_of_a_careers_page(tmp_path):
    summary, ads = collect(
        tmp_path, job("Baker", "Hull") + job("Driver", "York"), "<p>We are down for maintenance.</p>"
    )
    assert ads["status"].to_list() == ["open", "open"] and "maintenance" in summary[0].error


def test_a_page_with_no_openings_says_so_and_closes_its_ads(tmp_path):
    summary, ads = collect(tmp_path, job("Baker", "Hull"), "<p>There are currently no open positions.</p>")
    assert (ads["status"].to_list(), summary.failed, summary[0].note) == (["closed"], [], careers.NO_OPENINGS)


@pytest.mark.parametrize(
    "notice",
    [
        "No jobs match your search.",
        "If there are no vacancies for you, write to us.",
        "<span hidden>No open positions</span>",
    ],
)
def test_a_notice_that_any_list_may_have_is_not_taken_for_no_openings(notice):
    with pytest.raises(TaskFailure, match="Found no board"):
        discover("/careers", {"/careers": f"<h1>Careers</h1><p>{notice}</p>"})


def test_colleagues_portraits_are_no_jobs():
    people = "".join(
        f"<h3>{role}</h3><p>{name} came to us in 2019 from a shipyard, and has since built more cold rooms than anyone else in the county. At weekends there is a garden to see to.</p>"
        for role, name in [("Senior Fitter", "Ada"), ("Yard Manager", "Bo")]
    )
    with pytest.raises(TaskFailure, match="Found no board"):
        discover("/careers", {"/careers": people})


def test_a_system_that_is_not_read_is_named_and_one_that_bars_robots_is_not_asked():
    asked = []
    with pytest.raises(TaskFailure, match="on iCIMS"):
        jobcache.discover(
            f"{SITE}/careers", web({"/careers": links("https://careers-acme.icims.com/jobs")}, asked)
        )
    assert not [url for url in asked if "icims" in url]
    with pytest.raises(TaskFailure, match="on Dayforce"):
        discover(
            "/careers", {"/careers": '<iframe src="https://jobs.dayforcehcm.com/en-US/acme/portal"></iframe>'}
        )


def test_a_groups_own_list_comes_before_the_boards_of_its_firms():
    pages = {
        "/careers": links("https://boards.greenhouse.io/anvils") + '<a href="/careers/find">Job search</a>'
    } | greenhouse("anvils", "Anvils")
    assert paths("/careers", pages | {"/careers/find": rows(101)}) == ["/jobs/101"]
    assert paths("/careers", pages) == ["https://job-boards.greenhouse.io/anvils/jobs/7"]


def test_a_title_made_of_a_department_and_a_rank_is_a_job():
    page = '<a href="/careers/a">Marketing Intern</a><a href="/careers/b">Sales Executive</a><a href="/careers/c">Interns</a>'
    assert paths("/careers", {"/careers": page}) == ["/careers/a", "/careers/b"]


def test_a_closed_ad_as_a_source_is_not_replaced_by_the_jobs_that_it_suggests():
    page = "<h1>Cook</h1><p>This job is no longer available.</p>" + rows(102, 103)
    assert paths("/jobs/101", {"/jobs/101": page}) == ["/jobs/101"]


def test_a_mistyped_source_fails():
    with pytest.raises(TaskFailure, match="answered 404"):
        paths("/jobs/101", {})
