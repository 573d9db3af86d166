"""Devices that nobody vouches for."""

from contextlib import suppress

import pytest

from jobcache.broker.admin import controls
from jobcache.broker.state import devices
from jobcache.contract import Refused
from tests.broker.world import DAY, HOUR, job, observation

TRUE_TITLES = ["Baker 0", "Baker 1", "Baker 2"]


def forge(page):
    return page | {"title": "Get rich"}


def test_a_lone_vote_waits_in_plain_view_until_it_is_vouched_for(world):
    (one,) = world.enroll("one")
    world.collect()
    world.pages[world.url(0)]["title"] = "Cook"
    world.now += 2 * DAY
    world.work(one)
    assert world.titles() == TRUE_TITLES
    assert "waiting" in world.explain(0).votes[-1]["reason"]
    world.write(devices.vouch, "one", "it is mine")
    world.now += 61
    world.work(one)
    assert "Cook" in world.titles()


def test_independent_devices_agree_on_an_ad(world):
    world.add_board()
    world.work(*world.enroll("one", "two", "three"))
    assert world.titles() == TRUE_TITLES
    assert len({vote["device_id"] for vote in world.explain(0).votes if vote["state"] == "admitted"}) > 1


def test_one_cohort_cannot_verify_itself(world):
    world.add_board()
    world.work(*world.enroll("one", "two", "three", cohort="same"))
    assert world.ads() == {}


def test_a_liar_is_outvoted_traced_and_revoked(world):
    world.pages = {world.url(number): job(number) for number in range(12)}
    world.collect()
    liar, *honest = world.enroll("liar", "one", "two", "three")
    for _ in range(5):
        world.work(*honest)
        world.now += 0.9 * DAY
        world.work(*honest)
        world.now += 0.9 * DAY
        with suppress(Refused):
            world.work(liar, lies={"liar": forge})
        world.work(*honest)
        assert "Get rich" not in world.titles()
    revoked_at = max(row["revoked_at"] or 0 for row in world.rows("devices"))
    lies = [vote for vote in world.rows("votes") if (vote["device_id"], vote["answer"]) == ("liar", "ad")]
    # Those that were still waiting when it was revoked no longer count at all.
    assert {vote["state"] for vote in lies if vote["cast_at"] < revoked_at - HOUR} == {"outvoted"}
    assert {vote["state"] for vote in lies} <= {"outvoted", "outdated"}
    assert any(step["after"] > step["before"] for step in world.read(devices.trace, "liar"))
    assert [row["device_id"] for row in world.read(devices.list_devices) if row["revoked_at"]] == ["liar"]
    with pytest.raises(Refused, match="revoked"):
        world.ask(liar)


def test_only_a_first_check_carries_validators_and_none_reuses_a_reading(world):
    world.collect()
    world.set_policy(bare_rate=0.0)
    world.pages[world.url(0)]["title"] = "Cook"
    world.now += 2 * DAY
    world.leases.clear()
    world.work(*world.enroll("one", "two", "three"))
    first, *checks = [lease for lease in world.leases if world.url(0) in [task.url for task in lease.tasks]]
    assert [any(task.validators for task in lease.tasks if task.url == world.url(0)) for lease in checks] == [
        True,
        False,
    ]
    assert "Cook" in world.titles()
    assert first.reading not in {lease.reading for lease in checks}


def test_dates_counted_from_the_fetch_agree_within_a_day(world):
    def relative(day):
        return {"cell": {"kind": "value", "value": day}, "observed_at": "2027-01-05T00:00:00Z"}

    world.pages = {world.url(0): job(0, posted_at=relative("2027-01-02"))}
    world.collect()
    world.pages = {world.url(0): job(0, posted_at=relative("2027-01-03"))}
    assert world.collect().unchanged == 1
    world.pages = {world.url(0): job(0, posted_at="2027-01-03")}
    assert world.collect().changed == 1


def test_canaries_are_known_tasks_among_the_due_ones(world):
    world.collect()
    world.set_policy(canary_rate=1.0)
    world.pages[world.url(7)] = job(7)
    world.add_board()
    (lister,) = world.enroll("lister", vouched=True)
    lister.submit(world.answers(lister, world.ask(lister).leases[0]))
    (lease,) = world.ask(*world.enroll("one")).leases
    assert len({task.url for task in lease.tasks} - {world.url(7)}) == 1
    assert not any(task.validators for task in lease.tasks)


def test_a_workspaces_ad_is_one_weak_vote_that_devices_check(world):
    assert world.broker.suggest(observation(world.url(0), forge(job(0))))
    assert not world.broker.suggest(observation(world.url(0), job(0)))
    assert world.explain(0).status == "waiting"
    world.work(*world.enroll("one", "two", "three"))
    assert world.titles() == ["Baker 0"]


def test_an_unknown_or_outdated_version_gets_no_work_and_is_told(world):
    (one,) = world.enroll("one", vouched=True)
    world.add_board()
    assert "doesn't know board 2" in world.ask(one, "2").notices[0]
    world.write(controls.set_version, "board", "2", "promoted", "it fixes pay")
    offer = world.ask(one, "1")
    assert (offer.leases, "outdated" in offer.notices[0]) == ([], True)
    assert world.ask(one, "2").leases
