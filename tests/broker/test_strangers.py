"""A stranger's failures cast no vote, so they must not be able to hold work up either."""

import pytest

from jobcache.contract import TaskFailure
from tests.broker.world import DAY, HOUR, observation


@pytest.fixture
def fleet(world):
    """A stranger and a vouched device, on a board whose ads are due."""
    world.collect()
    world.now += 2 * DAY
    stranger, honest = world.enroll("stranger")[0], world.enroll("honest", vouched=True)[0]
    honest.submit(world.answers(honest, world.ask(honest, allowed_task_classes=["discover"]).leases[0]))
    return stranger, honest


def fail_all(world, link, failure):
    leases = world.ask(link, allowed_task_classes=["observe"]).leases
    for lease in leases:
        link.submit(world.answers(link, lease, lambda page: failure))
    return leases


@pytest.mark.parametrize("code", ["robots", "timeout", "declined"])
def test_others_get_the_first_chance_at_what_a_stranger_failed(world, fleet, code):
    stranger, honest = fleet
    world.pages[world.url(0)]["title"] = "Cook"
    assert fail_all(world, stranger, TaskFailure(code, "No."))
    world.now = world.explain(0).due_at + 1
    assert not fail_all(world, stranger, TaskFailure(code, "No."))
    world.work(honest)
    assert "Cook" in world.titles()


def test_a_strangers_failures_alone_never_outlast_the_freshness_window(world, fleet):
    for _ in range(6):
        assert fail_all(world, fleet[0], TaskFailure("robots", "No."))
        assert world.explain(0).due_at <= world.now + 2 * DAY
        world.now = world.explain(0).due_at + HOUR


def test_refused_answers_to_one_lease_are_one_failure(world, fleet):
    (lease,) = world.ask(fleet[0]).leases
    task = next(task for task in lease.tasks if task.url == world.url(0))
    named = {"task_id": task.task_id, "lease_id": lease.lease_id, "device_id": "stranger"}
    wrong = observation(world.url(1), world.pages[world.url(1)], **named)
    assert {world.broker.submit_observation("stranger", wrong).reason for _ in range(9)} == {"wrong_url"}
    assert world.explain(0).due_at < world.now + 2


def test_one_stranger_cannot_pause_a_host_twice_in_a_row(world, fleet):
    stranger, honest = fleet
    slow_down = TaskFailure("rate_limited", "Slow down.", retry_after=DAY)
    assert fail_all(world, stranger, slow_down)
    world.add_board("https://board.example/other")
    assert not world.ask(honest).leases
    world.now += HOUR + 300
    assert fail_all(world, stranger, slow_down)
    assert world.ask(honest).leases


def test_a_vouched_device_is_not_sent_a_strangers_validators(world, fleet):
    world.set_policy(bare_rate=1.0)
    world.work(fleet[0], *world.enroll("second", "third"))
    world.collect()
    assert not any(task.validators for task in world.leases[-1].tasks)
    world.collect()
    assert all(task.validators for task in world.leases[-1].tasks)


def test_a_stranger_cannot_end_a_sources_discovery_by_calling_it_unlisted(world):
    world.add_board()
    world.list_failure = TaskFailure("unlisted", "No.")
    world.work(*world.enroll("stranger"))
    world.list_failure = None
    world.now += 2 * DAY
    world.work(*world.enroll("honest", vouched=True))
    assert len(world.ads()) == 3
