"""What enrichment keeps must follow the ads that a store holds, not all that it has ever seen."""

from jobcache.broker.enrichment import configuration
from tests.broker.world import DAY
from tests.enrich.ads import ad
from tests.enrich.texts import COOK_IN_GERMAN, NURSE


def tidy_later(fleet):
    fleet.now += 40 * DAY
    fleet.broker.maintain()


def test_edits_leave_no_task_vote_or_key_behind(fleet):
    fleet.publish(ad(), ad(), ad("other", title="Accountant"))
    tidy_later(fleet)
    sizes = {table: fleet.count(table) for table in ("tasks", "annotations", "blocks")}
    assert sizes["tasks"] == 4  # the board, and its three ads
    for edit in range(3):
        fleet.pages[fleet.url(2)] = ad(edit, title=f"Accountant, Team {10 + edit}")
        fleet.collect()
    fleet.pages[fleet.url(2)] = ad("other", title="Accountant")
    fleet.collect()
    tidy_later(fleet)
    assert {table: fleet.count(table) for table in sizes} == sizes
    assert {vote["adapter_id"] for vote in fleet.rows("votes")} == {"board"}
    fleet.publish(ad())
    assert fleet.roles() == [[0, 1, 3], [2]]


def test_a_deleted_ad_takes_its_keys_along(fleet):
    fleet.configure(closed_ad_days=30)
    fleet.publish(ad())
    keys = fleet.rows("blocks")
    fleet.publish(ad("other", title="Accountant"))
    del fleet.pages[fleet.url(1)]
    fleet.collect()
    tidy_later(fleet)
    assert fleet.count("annotations") == 1
    assert sorted(map(str, fleet.rows("blocks"))) == sorted(map(str, keys))


def test_only_the_vectors_of_present_texts_stay_and_a_text_may_come_back(local, models):
    local.offer("embed")
    local.write(configuration.configure, pack="multilingual")
    local.publish(ad(**NURSE))
    (first,) = local.rows("work_cache")
    local.pages[local.url(0)] = ad(**NURSE | {"description": COOK_IN_GERMAN["description"]})
    local.collect()
    tidy_later(local)
    assert [row["work_key"] for row in local.rows("work_cache")] == [local.rows("ad_work")[0]["work_key"]]
    local.collect()
    assert local.ran("embed") == 2
    local.pages[local.url(0)] = ad(**NURSE)
    local.collect()
    assert local.ran("embed") == 3
    assert first["vector"] in [row["vector"] for row in local.rows("work_cache")]
