import pytest

from jobcache.contract import BadInput


def test_search_marks_what_is_tracked(workspace, job):
    found = workspace.search("engineer")
    assert dict(found.select("title", "job_id").rows()) == {"Data Engineer": job, "Analytics Engineer": None}
    assert workspace.search("engineer", country_code="FR").is_empty()
    with pytest.raises(BadInput, match="limit"):
        workspace.search("engineer", limit=0)


def test_similar_and_recommended_ads_follow_what_was_liked(workspace, job):
    assert workspace.similar(job)["title"][0] == "Analytics Engineer"
    assert workspace.recommend()["title"][0] == "Analytics Engineer"
    workspace.set(job, evaluation=1)
    assert workspace.recommend().is_empty()


def test_two_ads_of_one_role_give_a_hint_and_stay_apart(workspace, job, web):
    twin = workspace.add(web.publish("https://board.example/acme/1", "Data Engineer"), status="applied")
    workspace.add(web.chef)
    workspace.sync()
    (hint,) = workspace.hints()
    assert set(hint.job_ids) == {job, twin}
    assert [workspace.job(each)["status"] for each in (job, twin)] == ["saved", "applied"]
    workspace.set(job, status="archived")
    assert workspace.hints() == []


def test_a_saved_search_gives_the_roles_that_are_new_until_they_are_seen(workspace, web, cache):
    search = workspace.searches.save("engineer", country_code="DE")
    assert workspace.new_roles(search).is_empty()
    repost = web.publish("https://board.example/acme/1", "Data Engineer")
    cache.collect([repost, web.publish("https://bolt.example/1", "Rail Engineer")], transport=web.transport)
    assert [workspace.new_roles(search)["title"].to_list() for _ in range(2)] == [["Rail Engineer"]] * 2
    workspace.searches.mark_seen(search)
    assert workspace.new_roles(search).is_empty()
    workspace.searches.remove(search)
    with pytest.raises(BadInput, match="no saved search"):
        workspace.new_roles(search)
