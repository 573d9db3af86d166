import json
import re

import httpx
import pytest

from jobcache.contract import TaskFailure
from tests.adapters.support import listed, reading

WORKDAY = "https://acme.wd1.myworkdayjobs.com/Careers"
ORACLE = "https://a.fa.us2.oraclecloud.com/hcmUI/CandidateExperience/en/sites/CX_1"
AD = {"@type": "JobPosting", "title": "Cook", "description": "You will cook for the crews of our boats."}
AD_PAGE = f'<html><script type="application/ld+json">{json.dumps(AD)}</script></html>'


def workday(count, families=0, cap=2_000, counts_all=False):
    """As Workday pages: the total is on the first page alone, and an offset past the end gives page one."""

    def answer(request):
        query = json.loads(request.content)
        chosen = query["appliedFacets"].get("family")
        ads = [n for n in range(count) if not chosen or str(n % families) in chosen][:cap]
        offset = query["offset"] if query["offset"] < len(ads) else 0
        values = [{"id": str(n), "count": len(range(n, count, families))} for n in range(families)]
        return {
            "total": 0 if query["offset"] else count if counts_all and not chosen else len(ads),
            "jobPostings": [{"externalPath": f"/job/Oslo/Cook_R{n}"} for n in ads[offset : offset + 20]],
            "facets": [{"facetParameter": "family", "values": values}],
        }

    return answer


@pytest.mark.parametrize(
    ("count", "families", "found", "complete"),
    [(0, 0, 0, True), (45, 0, 45, True), (2_100, 2, 2_100, True), (2_100, 0, 2_000, False)],
)
def test_workday_gets_past_its_cap_or_says_that_it_could_not(count, families, found, complete):
    discovery = listed(WORKDAY, workday(count, families))
    assert (len(discovery.urls), discovery.complete) == (found, complete)


@pytest.mark.parametrize(("count", "found"), [(450, 450), (10_500, 10_000)])
def test_oracle_goes_on_after_a_short_page_and_stops_at_its_cap(count, found):
    def answer(request):
        limit, offset = map(
            int, re.search(r"limit=(\d+),offset=(\d+)", request.url.params["finder"]).groups()
        )
        ads = [] if offset + limit > 10_000 else range(offset, min(offset + min(limit, 199), count))
        return {"items": [{"TotalJobsCount": count, "requisitionList": [{"Id": n} for n in ads]}]}

    discovery = listed(ORACLE, answer)
    assert (len(discovery.urls), discovery.complete) == (found, found == count)


def test_a_list_that_breaks_off_keeps_its_ads_and_closes_none():
    source = "https://acme.teamtailor.com"

    def answer(request):
        if request.url.path == "/jobs.json":
            first = {
                "items": [{"title": "Cook", "url": f"{source}/jobs/1"}],
                "next_url": f"{request.url}?page=2",
            }
            return 503 if request.url.query else first
        return None

    adapter, env = reading(source, answer)
    discovery = adapter.discover(source, env)
    assert (discovery.urls, discovery.complete) == ([f"{source}/jobs/1"], False)
    assert "503" in discovery.note
    with pytest.raises(TaskFailure, match="may still be open") as failure:
        adapter.observe(f"{source}/jobs/2", env)
    assert failure.value.error.retryable


def test_one_bad_entry_costs_only_itself_and_a_list_costs_one_request():
    source = "https://jobs.ashbyhq.com/acme"
    jobs = [{"title": "Cook", "jobUrl": f"{source}/{n}", "publishedAt": "soon"} for n in range(30)]
    asked = []
    adapter, env = reading(source, lambda request: asked.append(request) or {"jobs": [None, *jobs]})
    discovery = adapter.discover(source, env)
    observations = [adapter.observe(url, env) for url in discovery.urls]
    assert [o.values["title"] for o in observations] == ["Cook"] * 30
    assert {(o.status, o.errors[0].field) for o in observations} == {("success", "posted_at")}
    assert (discovery.complete, len(asked)) == (False, 2)  # the second is for the employer's name


def test_a_wait_asked_for_on_an_ads_second_request_reaches_the_device():
    url = "https://acme.breezy.hr/p/ab12-cook"
    wait = httpx.Response(429, headers={"retry-after": "120"})
    adapter, env = reading(
        url, lambda request: [{"name": "Cook", "url": url}] if request.url.path == "/json" else wait
    )
    with pytest.raises(TaskFailure) as failure:
        adapter.observe(url, env)
    assert (failure.value.code, failure.value.retry_after) == ("rate_limited", 120)


def test_a_workday_tenant_has_underscores_where_its_host_has_hyphens():
    def answer(request):
        return workday(3)(request) if request.url.path == "/wday/cxs/osv_acme/Careers/jobs" else 422

    assert len(listed("https://osv-acme.wd1.myworkdayjobs.com/Careers", answer).urls) == 3


@pytest.mark.parametrize(("page", "outcome"), [(AD_PAGE, "ad"), (410, "closed")])
def test_an_ad_that_may_have_slipped_between_two_pages_is_closed_only_by_its_own(page, outcome):
    source = "https://acme.teamtailor.com"

    def answer(request):
        if request.url.path != "/jobs.json":
            return page if request.url.path == "/jobs/2" else None
        if request.url.query:
            return {"items": [{"title": "Cook", "url": f"{source}/jobs/3"}]}
        return {
            "items": [{"title": "Cook", "url": f"{source}/jobs/1"}],
            "next_url": f"{source}/jobs.json?page=2",
        }

    adapter, env = reading(source, answer)
    assert adapter.observe(f"{source}/jobs/2", env).answer == outcome


def test_pinpoints_older_address_is_not_closed_for_being_absent_from_the_list():
    url = "https://acme.pinpointhq.com/en/jobs/12"
    adapter, env = reading(url, lambda request: AD_PAGE if str(request.url) == url else {"data": []})
    assert adapter.observe(url, env).values["title"] == "Cook"


@pytest.mark.parametrize(("cap", "families"), [(2_000, 2), (9_000, 0)], ids=["capped", "uncapped"])
def test_workday_lists_all_ads_of_a_tenant_that_counts_past_its_cap(cap, families):
    discovery = listed(WORKDAY, workday(2_100, families, cap, counts_all=True))
    assert (len(discovery.urls), discovery.complete) == (2_100, True)
