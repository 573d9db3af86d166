"""The operator's actions, given twice, undone out of order, and aimed at what doesn't exist."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

import jobcache
from jobcache.broker.admin.service import LocalAdmin
from jobcache.contract import BadInput
from jobcache.store import Store
from jobcache.trust import Policy
from tests.broker.sites import Sites
from tests.broker.world import BOARD, DAY, HOUR, World


@pytest.fixture
def world(tmp_path):
    with Store(tmp_path / "jobs.db") as store:
        world = World(store)
        world.collect()
        world.enroll("one")
        yield world


@pytest.fixture
def admin(world):
    return LocalAdmin(world.broker)


def device(admin):
    return next(row for row in admin.listing("devices") if row["device_id"] == "one")


def setting(admin, name):
    return next(row["value"] for row in admin.listing("settings") if row["setting"] == name)


# For each kind of order: three of them, how to see their effect, and that effect before and after each.
ORDERS = {
    "revoke": (
        [{"order": "revoke", "device": "one"}] * 3,
        lambda admin: device(admin)["revoked_at"] is not None,
        [False, True, True, True],
    ),
    "reinstate": (
        [{"order": order, "device": "one"} for order in ("revoke", "reinstate", "revoke")],
        lambda admin: device(admin)["revoked_at"] is not None,
        [False, True, False, True],
    ),
    "vouch": (
        [{"order": order, "device": "one"} for order in ("vouch", "vouch", "unvouch")],
        lambda admin: device(admin)["vouched"],
        [False, True, True, False],
    ),
    "pause": (
        [{"order": "pause", "kind": "source", "target": BOARD}] * 3,
        lambda admin: [row["reason"] for row in admin.listing("switches")],
        [[], ["reason 0"], ["reason 1"], ["reason 2"]],
    ),
    "setting": (
        [{"order": "configure", "settings": {"lease_seconds": seconds}} for seconds in (10, 20, 30)],
        lambda admin: setting(admin, "lease_seconds"),
        [300, 10, 20, 30],
    ),
    "policy": (
        [{"order": "policy", "policy": {"audit_rate": rate}} for rate in (0.2, 0.3, 0.4)],
        lambda admin: setting(admin, "audit_rate"),
        [Policy().audit_rate, 0.2, 0.3, 0.4],
    ),
}


@pytest.mark.parametrize("kind", ORDERS)
def test_the_last_action_that_stands_decides_in_whatever_order_they_are_undone(admin, kind):
    orders, effect, effects = ORDERS[kind]
    for undone in permutations(range(3)):
        given = [admin.order(f"reason {place}", **order).action_id for place, order in enumerate(orders)]
        standing = {0, 1, 2}
        for place in undone:
            admin.order("a mistake", order="undo", action_id=given[place])
            standing.remove(place)
            assert effect(admin) == effects[max(standing, default=-1) + 1], (undone, place)


def test_an_undo_restores_only_the_settings_that_were_not_changed_since(admin):
    first = admin.order("one", order="configure", settings={"lease_seconds": 10, "retention_days": 60})
    admin.order("two", order="configure", settings={"lease_seconds": 20})
    admin.order("a mistake", order="undo", action_id=first.action_id)
    assert (setting(admin, "lease_seconds"), setting(admin, "retention_days")) == (20, 30)


@pytest.mark.parametrize("spelled", ["job-boards.greenhouse.io/acme", "boards.greenhouse.io/Acme"])
def test_a_paused_board_is_not_read_through_a_page_that_embeds_it(tmp_path, spelled):
    sites, board = Sites(), f"https://{spelled}"
    page = sites.careers("https://acme.example/careers", sites.greenhouse("acme", range(3)))
    other = sites.careers("https://zenith.example/careers", sites.greenhouse("zenith", range(2)))
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect([board, page], sites.transport)
        cache.admin.pause(board, "they asked us to stop")
        sites.asked.clear()
        embedding, unrelated = cache.collect([page, other], sites.transport)
        assert not [url for url in sites.asked if "greenhouse" in url and "acme" in url.lower()]
        assert (embedding.paused, unrelated.new) == (True, 2)


def test_an_undo_can_be_undone(admin):
    paused = admin.order("why", order="pause", kind="adapter", target="board")
    undone = admin.order("a mistake", order="undo", action_id=paused.action_id)
    admin.order("it was none", order="undo", action_id=undone.action_id)
    assert [row["reason"] for row in admin.listing("switches")] == ["why"]


@pytest.mark.parametrize("name", ["board@99", "board@", "bored", "board@1.0"])
def test_an_adapter_or_version_that_never_existed_is_refused(admin, name):
    for order in (
        {"order": "pause", "kind": "adapter", "target": name},
        {"order": "rollback", "adapter": name},
    ):
        with pytest.raises(BadInput, match=r"never had|no adapter"):
            admin.order("why", **order)
    assert admin.listing("actions") == []


def test_a_bare_date_is_that_whole_day(world, admin):
    day = datetime.fromtimestamp(world.now, UTC).date()
    for spelled in (day, day.isoformat()):
        assert admin.order(None, order="rollback", since=spelled, until=spelled).effect["votes left out"] == 4
    assert admin.order(None, order="rollback", until=f"{day}T00:00").effect["votes left out"] == 0


@pytest.mark.parametrize("how", ["setting", "source"])
def test_ads_fall_due_by_a_lowered_freshness_window(world, admin, how):
    (link,) = world.enroll("mine", vouched=True)
    world.now += 2 * HOUR
    assert not world.ask(link).leases
    if how == "setting":
        admin.order("fresher", order="configure", settings={"freshness_seconds": HOUR})
    else:
        admin.add([BOARD], freshness_seconds=HOUR)
    world.pages[world.url(0)]["title"] = "Cook"
    world.work(link)
    assert "Cook" in world.titles()


def test_a_source_with_a_window_of_its_own_keeps_it(world, admin):
    (link,) = world.enroll("mine", vouched=True)
    admin.add([BOARD], freshness_seconds=2 * DAY)
    world.work(link)
    world.now += 2 * HOUR
    admin.order("fresher", order="configure", settings={"freshness_seconds": HOUR})
    assert not world.ask(link).leases


def test_an_adapters_rollback_keeps_the_ads_that_cannot_be_read_again(world, admin):
    del world.pages[world.url(0)]
    world.collect()
    world.now += 90 * DAY
    world.broker.maintain()
    before = world.ads()
    effect = admin.order("it misread pay", order="rollback", adapter="board").effect
    assert effect["ads kept, as they can't be read again"] == 1
    assert list(world.ads()) == [world.url(0)]
    world.collect()
    assert world.ads() == before


def test_an_ad_that_a_rollback_removed_returns_with_its_age(world, admin):
    before = {row["ad_id"]: row["first_seen"] for row in world.rows("ads")}
    world.now += 90 * DAY
    admin.order("it misread pay", order="rollback", adapter="board")
    assert world.count("ads") == 0
    world.now += 40 * DAY
    world.broker.maintain()
    world.collect()
    assert {row["ad_id"]: row["first_seen"] for row in world.rows("ads")} == before
    assert world.count("removed_ads") == 0
