"""Every family through a real store: read once, read again, and after an ad was taken down."""

import httpx
import pytest

import jobcache
from jobcache.kit.recording import Replay
from jobcache.kit.testing.fixtures import find_fixtures
from tests.support import ROOT

FIXTURES = {fixture.name: fixture for fixture in find_fixtures(ROOT / "tests" / "fixtures")}
FAMILIES = "adp avature brassring comeet eightfold gem hibob jazzhr jibe jobvite jobylon nav pageup paylocity"
FAMILIES += " peopleadmin phenom radancy softgarden taleo taleobe wpjobmanager zoho hackernews"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    with jobcache.open(tmp_path_factory.mktemp("families") / "jobs.db") as cache:
        yield cache


@pytest.mark.parametrize("family", FAMILIES.split())
def test_an_ad_is_stored_whole_and_a_second_reading_changes_nothing(cache, family):
    fixture = FIXTURES[f"{family}/friendly"]
    fields = fixture.expected["fields"]
    first, second = (cache.collect([fixture.meta.source], Replay(fixture.folder))[0] for _ in range(2))
    assert (first.adapter_id, first.found) == (family, len(fixture.expected["discovered"]["urls"]))
    assert (second.new, second.changed, second.closed) == (0, 0, 0)
    ad = cache.ads().filter(url=fields["url"]).row(0, named=True)
    stated = {name: fields[name] for name in ("title", "department", "level", "apply_url") if name in fields}
    assert {name: ad[name] for name in stated} == stated


@pytest.mark.parametrize("family", ["comeet", "gem", "hibob", "jazzhr", "jobylon", "paylocity", "zoho"])
def test_an_ad_that_leaves_the_list_closes_though_its_page_still_answers(family, tmp_path):
    fixture = FIXTURES[f"{family}/friendly"]
    replay, key = Replay(fixture.folder), fixture.expected["fields"]["source_id"].encode()
    the_list = httpx.URL(fixture.meta.responses[0].url)

    def later(request):
        response = replay.handle_request(request)
        if request.url != the_list:
            return response
        body = response.read().replace(key, key[:-2] + b"77").replace(b"Winch Technician", b"Rigger")
        return httpx.Response(200, headers=response.headers, content=body)

    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect([fixture.meta.source], replay)
        cache.collect([fixture.meta.source], httpx.MockTransport(later))
        assert cache.ads().filter(url=fixture.expected["fields"]["url"])["status"].to_list() == ["closed"]
