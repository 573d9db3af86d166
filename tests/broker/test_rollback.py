"""Rollback and its undo, and the retention that must not get in their way."""

from datetime import UTC, datetime

import pytest

from jobcache.broker import Selection
from jobcache.broker.admin import controls
from jobcache.broker.admin.undo import undo
from jobcache.broker.ads.sources import list_sources
from jobcache.broker.voting.rollback import roll_back
from jobcache.contract import BadInput, TaskFailure
from tests.broker.world import BOARD, DAY, job

TRUE_TITLES = ["Baker 0", "Baker 1", "Baker 2"]


def forge(page):
    return page | {"title": "Get rich"}


@pytest.fixture
def poisoned(world):
    """A vouched device has overwritten three ads, and written a fourth. Returns when it began."""
    world.collect()
    world.pages[world.url(3)] = job(3)
    world.now += 2 * DAY
    began = datetime.fromtimestamp(world.now, UTC)
    world.work(*world.enroll("bad", cohort="shed", vouched=True), lies={"bad": forge})
    assert world.titles() == ["Get rich"] * 4
    return began


@pytest.mark.parametrize("by", ["device", "cohort", "since", "adapter"])
def test_a_rollback_is_previewed_done_and_undone(world, poisoned, by):
    chosen = {"device": {"device": "bad"}, "cohort": {"cohort": "shed"}, "since": {"since": poisoned}}
    selection = Selection(**chosen.get(by, {"adapter": "board@1", "since": poisoned}))
    preview = world.broker.dry_run(roll_back, selection, "a preview")
    assert (preview.removed, world.count("actions"), world.titles()) == (1, 0, ["Get rich"] * 4)
    done = world.write(roll_back, selection, "it forged titles")
    assert (done.votes, done.reverted, world.titles()) == (preview.votes, preview.reverted, TRUE_TITLES)
    assert world.read(controls.list_actions)[0]["reason"] == "it forged titles"
    world.write(undo, done.action_id, "it was right")
    assert world.titles() == ["Get rich"] * 4


def test_rolled_back_ads_are_read_again(world, poisoned):
    world.write(roll_back, Selection(device="bad"), "it forged titles")
    world.work(*world.enroll("good", vouched=True))
    assert world.titles() == [*TRUE_TITLES, "Baker 3"]


def test_a_vote_that_two_rollbacks_chose_stays_out_until_both_are_undone(world, poisoned):
    first = world.write(roll_back, Selection(device="bad"), "one")
    world.write(roll_back, Selection(cohort="shed"), "two")
    world.write(undo, first.action_id, "only this one")
    assert world.titles() == TRUE_TITLES


def test_a_value_that_others_also_gave_stands(world):
    world.add_board()
    world.work(*world.enroll("one", "two", "three"))
    world.write(roll_back, Selection(device="one"), "to be safe")
    assert world.titles() == TRUE_TITLES


@pytest.mark.parametrize("selection", [Selection(), Selection(device="nobody")])
def test_a_rollback_of_everything_or_of_nobody_is_refused(world, selection):
    with pytest.raises(BadInput):
        world.write(roll_back, selection, "why not")


def test_retention_bounds_the_store_and_keeps_each_cell_and_its_predecessor(world):
    sizes = []
    world.configure(history_days=30)  # the change log would keep every text
    for month in range(3):
        for week in range(6):
            world.pages[world.url(0)]["description"] = f"Bake {month}.{week}"
            world.collect()
            world.now += 7 * DAY
        before = world.ads()
        world.broker.maintain()
        assert world.ads() == before
        sizes.append([world.count(table) for table in ("votes", "leases", "texts")])
    assert sizes[1] == sizes[2]
    world.now += 100 * DAY
    world.broker.maintain()
    kept = [change["after"] for change in world.explain(0).history if change["field"] == "description"]
    assert kept[-2:] == ["Bake 2.4", "Bake 2.5"]
    assert world.collect(BOARD).unchanged == 3


def test_closed_ads_are_kept_unless_the_operator_says_otherwise(world):
    world.collect()
    del world.pages[world.url(0)]
    world.collect()
    world.now += 400 * DAY
    world.broker.maintain()
    assert len(world.ads()) == 3
    world.configure(closed_ad_days=365)
    assert world.broker.maintain()["ads"] == 1
    assert (len(world.ads()), world.count("roles")) == (2, 2)


def test_retention_spares_old_votes_that_an_undo_may_need(world):
    world.collect()
    del world.pages[world.url(0)]
    world.collect()
    world.now += 100 * DAY
    before = world.ads()
    done = world.write(roll_back, Selection(device="local"), "a doubt")
    world.broker.maintain()
    world.write(undo, done.action_id, "no doubt")
    assert world.ads() == before


def test_a_rollback_that_retention_has_passed_cannot_be_undone(world):
    world.collect()
    done = world.write(roll_back, Selection(device="local"), "a doubt")
    world.now += 31 * DAY
    with pytest.raises(BadInput, match="30 days"):
        world.write(undo, done.action_id, "no doubt")


@pytest.mark.parametrize("blank", [{"device": ""}, {"cohort": " "}, {"adapter": ""}, {"adapter": "@1"}])
def test_a_blank_name_does_not_roll_back_everything(world, blank):
    world.collect()
    with pytest.raises(BadInput):
        world.write(roll_back, Selection(**blank), "an unset variable")


def test_a_rollback_does_not_pass_for_a_reading_of_the_source(world, poisoned):
    world.list_failure = TaskFailure("not_found", "There is no such board.")
    world.collect()
    before = world.read(list_sources)[0]
    world.write(roll_back, Selection(device="bad"), "it forged titles")
    after = world.read(list_sources)[0]
    assert after == before | {"found": 3, "open_ads": 3, "last_change": after["last_change"]}


def test_retention_forgets_urls_that_never_were_ads_once_they_leave_the_list(world):
    world.pages[world.url(9)] = TaskFailure("not_ad", "It is an article.")
    world.collect()
    del world.pages[world.url(9)]
    world.collect()
    world.now += 31 * DAY
    world.broker.maintain()
    with pytest.raises(BadInput, match="no ad"):
        world.explain(9)
