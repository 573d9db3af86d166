import itertools
import time

import pytest

import jobcache
from jobcache.api.gateways import LocalGateway
from jobcache.store import Store, StoreUnavailable
from jobcache.workspace.storage.projections import Projection
from tests.workspace.world import stored

NEW = "https://other.example/jobs/9"


@pytest.fixture
def outage(monkeypatch):
    def begin():
        def fail(*_, **__):
            raise StoreUnavailable("The store is down.")

        monkeypatch.setattr(Store, "read", fail)
        monkeypatch.setattr(Store, "write", fail)
        return monkeypatch.undo

    return begin


def test_adding_commits_at_once_and_a_known_ad_is_never_fetched(workspace, web):
    job = workspace.add(web.data)
    workspace.add(web.data)
    assert (workspace.job(job)["ad_origin"], len(workspace.outbox)) == ("pending", 1)
    result = workspace.sync()
    assert (result.updated, result.waiting, workspace.job(job)["title"]) == (1, 0, "Data Engineer")
    assert workspace.sync().updated == 0
    assert web.fetched == []


def test_a_new_ad_reaches_the_shared_store_through_the_vouched_device(workspace, web, cache):
    job = workspace.add(web.publish(NEW, "Gardener") + "?email=me@home.example")
    workspace.sync()
    assert (workspace.job(job)["title"], workspace.job(job)["ad_origin"]) == ("Gardener", "shared")
    assert NEW in cache.ads()["url"]
    assert b"home.example" not in stored(cache)


def test_of_an_alerts_click_counter_only_its_target_goes_up(workspace, web, cache):
    counters = [f"https://mail.example/click/reader-42-{number}" for number in range(2)]
    web.redirects = dict.fromkeys(counters, web.publish(NEW, "Gardener") + "?utm_id=reader-42")
    jobs = []
    for counter in counters:
        jobs.append(workspace.add(counter))
        workspace.sync()
    assert [workspace.job(job)["ad_origin"] for job in jobs] == ["shared", "shared"]
    assert b"reader-42" not in stored(cache)

    web.statuses[NEW] = 410
    cache.broker.clock = lambda: time.time() + 3 * 86_400
    workspace.sync()
    assert workspace.jobs()["ad_status"].to_list() == ["closed", "closed"]


def test_parameters_that_the_ad_does_not_need_stay_private(workspace, web, cache):
    job = workspace.add(web.publish(NEW, "Gardener") + "?who=mara-quill&n=07700900123")
    workspace.sync()
    assert (workspace.job(job)["title"], workspace.job(job)["ad_origin"]) == ("Gardener", "shared")
    assert b"mara-quill" not in stored(cache) and b"07700900123" not in stored(cache)
    assert workspace.search("gardener")["job_id"].to_list() == [job]


def test_the_parameter_that_names_the_ad_is_shared(workspace, web, cache):
    web.publish(NEW, "The job that is shown by default")
    job = workspace.add(web.publish(f"{NEW}?v=7", "Gardener") + "&who=mara-quill")
    workspace.sync()
    assert (workspace.job(job)["title"], workspace.job(job)["ad_origin"]) == ("Gardener", "shared")
    assert f"{NEW}?v=7" in cache.ads()["url"] and b"mara-quill" not in stored(cache)


def test_a_failed_reading_proves_no_parameter_to_be_needed(workspace, web, cache):
    job = workspace.add(web.publish(f"{NEW}?who=mara-quill", "Gardener"))
    web.statuses[NEW] = 403
    assert workspace.sync().waiting == 1 and b"mara-quill" not in stored(cache)
    assert (workspace.job(job)["title"], workspace.job(job)["ad_origin"]) == ("Gardener", "scraped")
    del web.statuses[web.publish(NEW, "Gardener")]
    workspace.sync()
    assert workspace.job(job)["ad_origin"] == "shared" and b"mara-quill" not in stored(cache)


def test_an_ad_that_format_1_queued_is_read_again_before_it_is_shared(workspace, web, cache):
    job = workspace.add(url := web.publish(NEW, "Gardener") + "?who=mara-quill")
    observation = workspace.gateway.scrape(url)
    with workspace.document.editing():
        workspace.tracker.project({url: Projection("scraped", observation.values)})
        workspace.outbox.cancel("track", url)
        workspace.outbox.put("ensure", url, observation.model_dump(mode="json", exclude_none=True))
        workspace.document.file.run("pragma user_version = 1")
    with jobcache.open_workspace(workspace.path, cache, transport=web.transport) as upgraded:
        assert upgraded.sync().waiting == 0
        assert upgraded.job(job)["ad_origin"] == "shared" and b"mara-quill" not in stored(cache)


def test_an_ad_that_retention_deleted_is_withdrawn(workspace, job, web, cache):
    web.statuses[web.data] = 410
    cache.collect([web.data], transport=web.transport)
    cache.admin.configure("Keep less", closed_ad_days=30)
    cache.broker.clock = lambda: time.time() + 3000 * 86_400
    cache.broker.maintain()
    workspace.sync()
    assert (workspace.job(job)["ad_status"], workspace.job(job)["title"]) == ("withdrawn", "Data Engineer")


def test_an_ad_that_was_rolled_back_is_withdrawn_until_that_is_undone(workspace, job, cache):
    action = cache.admin.roll_back("A bad reading", device="local")
    assert workspace.sync().updated == 1
    assert [workspace.job(job)[key] for key in ("ad_status", "ad_origin", "title")] == [
        *("withdrawn", "withdrawn", "Data Engineer")
    ]
    cache.admin.undo(action.action_id, "It was right")
    workspace.sync()
    assert (workspace.job(job)["ad_status"], workspace.job(job)["ad_origin"]) == ("open", "shared")


def test_a_long_import_does_not_hold_up_a_job_that_is_added_meanwhile(workspace, web, monkeypatch):
    workspace.add_all({"url": f"https://diary.example/{number}"} for number in range(20))
    scrape = workspace.gateway.scrape
    monkeypatch.setattr(workspace.gateway, "scrape", lambda url: workspace.add(NEW) and scrape(url))
    web.publish(NEW, "Gardener")
    assert workspace.sync().waiting == 0
    assert web.fetched.index(NEW) <= 5 and len(set(web.fetched)) == 21


def test_a_page_that_is_no_ad_stays_private_and_can_be_tried_again(workspace, web, cache):
    before = cache.store.version()
    job = workspace.add(NEW)
    assert workspace.sync().waiting == 0
    assert workspace.job(job)["ad_origin"] == "failed" and workspace.job(job)["problem"]
    assert cache.store.version() == before
    workspace.add(web.publish(NEW, "Gardener"))
    workspace.sync()
    assert (workspace.job(job)["title"], workspace.job(job)["problem"]) == ("Gardener", None)


def test_a_link_removed_before_the_sync_is_never_fetched(workspace, web):
    workspace.remove(workspace.add(NEW))
    assert (workspace.sync().waiting, web.fetched) == (0, [])


def test_a_site_that_is_down_is_tried_again_later(workspace, web):
    web.statuses[web.publish(NEW, "Gardener")] = 403
    job = workspace.add(NEW)
    assert workspace.sync().waiting == 1 and not workspace.outbox.any_due()
    web.statuses.clear()
    assert workspace.sync().waiting == 0
    assert workspace.job(job)["title"] == "Gardener"


def test_a_site_that_keeps_failing_is_tried_eight_times(workspace, web):
    web.statuses[NEW] = 403
    job = workspace.add(NEW)
    assert [workspace.sync().waiting for _ in range(8)] == [1] * 7 + [0]
    assert workspace.job(job)["ad_origin"] == "failed"


def test_an_ad_that_we_brought_is_read_again_when_due_and_keeps_its_values_once_closed(workspace, web, cache):
    job = workspace.add(web.publish(NEW, "Gardener"))
    workspace.sync()
    web.statuses[NEW] = 410
    cache.broker.clock = lambda: time.time() + 3 * 86_400
    workspace.sync()
    assert (workspace.job(job)["ad_status"], workspace.job(job)["title"]) == ("closed", "Gardener")


def test_the_workspace_works_through_an_outage_and_catches_up(workspace, job, web, cache, outage):
    end_outage = outage()
    with jobcache.open_workspace(workspace.path, cache, transport=web.transport) as reopened:
        later = reopened.add(web.chef)
        reopened.set(job, status="applied")
        result = reopened.sync()
        assert (result.problem, result.waiting) == ("The store is down.", 1)
        assert reopened.job(job)["title"] == "Data Engineer"
    end_outage()
    assert workspace.sync().problem is None
    assert (workspace.job(later)["title"], workspace.job(job)["status"]) == ("Pastry Chef", "applied")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("calls", [1, 2, 3])
def test_a_sync_that_dies_after_any_call_is_finished_by_the_next(workspace, web, cache, monkeypatch, calls):
    real, count = LocalGateway._call, itertools.count(1)

    def dying(*arguments):
        answer = real(*arguments)
        if next(count) == calls:
            raise Killed
        return answer

    monkeypatch.setattr(LocalGateway, "_call", dying)
    with jobcache.open_workspace(workspace.path, cache, transport=web.transport) as doomed:
        job = doomed.add(web.publish(NEW, "Gardener"))
        with pytest.raises(Killed):
            doomed.sync()
    assert workspace.sync().waiting == 0
    assert workspace.job(job)["ad_origin"] == "shared"
    assert cache.ads()["url"].to_list().count(NEW) == 1
