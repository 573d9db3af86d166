"""Retries, budgets, kill switches and backpressure."""

import pytest

from jobcache.broker.admin import controls
from jobcache.broker.admin.undo import undo
from jobcache.broker.ads.sources import add_sources
from jobcache.contract import BadInput, TaskFailure
from tests.broker.world import BOARD, DAY, HOUR, job


@pytest.fixture
def device(world):
    world.add_board()
    return world.enroll("dev", vouched=True)[0]


def discover(world, device):
    device.submit(world.answers(device, world.ask(device).leases[0]))


def test_retries_back_off(world, device):
    world.pages[world.url(0)] = TaskFailure("timeout", "Too slow.")
    waits = []
    for _ in range(3):
        world.work(device)
        waits.append(round(world.explain(0).due_at - world.now))
        world.now += 600
    assert waits == [1, 6, 36]


def test_ads_are_refreshed_within_the_freshness_window(world, device):
    world.work(device)
    assert HOUR <= world.explain(0).due_at - world.now <= 2 * DAY


def test_a_retry_after_pauses_the_host_for_every_device_and_source(world, device):
    world.list_failure = TaskFailure("rate_limited", "Slow down.", retry_after=900)
    world.work(device)
    world.list_failure = None
    world.add_board("https://board.example/other")
    (other,) = world.enroll("other")
    assert not world.ask(other).leases
    world.now += 900
    assert world.ask(other).leases


def test_a_hosts_budget_holds_across_the_fleet(world, device):
    world.pages = {world.url(number): job(number) for number in range(200)}
    world.configure(host_rates={"board.example": 20})
    fleet = [device, *world.enroll("two", "three", vouched=True)]
    for _ in range(10):
        world.work(*fleet)
        world.now += 30
    assert 100 <= len(world.ads()) <= 150  # five minutes' worth, and at most one lease ahead


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("everything", ""),
        ("task_class", "observe"),
        ("source", BOARD),
        ("adapter", "board"),
        ("adapter", "board@1"),
    ],
)
def test_a_kill_switch_stops_leases_and_answers_until_it_is_undone(world, device, kind, target):
    discover(world, device)
    (lease,) = world.ask(device, max_tasks=1).leases
    action = world.write(controls.switch_off, kind, target, "it misbehaves")
    assert not world.ask(device).leases
    assert device.submit(world.answers(device, lease))[0].reason == "switched_off"
    world.write(undo, action, "mended")
    world.now += 2
    world.work(device)
    assert len(world.ads()) == 3


def test_a_paused_source_is_not_collected_and_says_so(world, device):
    world.write(controls.switch_off, "source", BOARD, "they asked us to stop")
    result = world.collect()
    assert (result.paused, result.error, world.leases) == (True, None, [])


@pytest.mark.parametrize(
    ("kind", "target"), [("adapter", "bord"), ("source", BOARD + "x"), ("task_class", "x")]
)
def test_a_mistyped_switch_is_refused(world, device, kind, target):
    with pytest.raises(BadInput):
        world.write(controls.switch_off, kind, target, "oops")


@pytest.mark.parametrize(
    "wish", [{"deny": ["board.example"]}, {"allow": ["other.example"]}, {"allowed_task_classes": ["embed"]}]
)
def test_leases_respect_a_devices_lists(world, device, wish):
    assert not world.ask(device, **wish).leases
    assert world.ask(device, allow=["example"]).leases


def test_discovery_waits_while_the_queue_is_deep(world, device):
    world.configure(max_queue_depth=2)
    discover(world, device)
    world.add_board("https://other.board.example/x")
    world.now += 61
    assert [lease.task_class for lease in world.ask(device, max_concurrency=4).leases] == ["observe"]


def test_leasing_slows_before_the_databases_budget_is_spent(world, device):
    world.work(device)
    spent = sum(row["request_units"] for row in world.rows("usage"))
    world.configure(monthly_request_units=spent * 1.1)
    world.now += 2 * DAY
    offer = world.ask(device)
    assert (offer.leases, "budget" in offer.notices[0]) == ([], True)
    world.configure(monthly_request_units=spent * 1000)
    assert world.ask(device).leases


def test_a_failing_source_gets_smaller_batches(world, device):
    world.pages = dict.fromkeys(map(world.url, range(40)), TaskFailure("server_error", "It is down."))
    discover(world, device)
    sizes = []
    for _ in range(3):
        (lease,) = world.ask(device, max_tasks=10).leases
        device.submit(world.answers(device, lease))
        sizes.append(len(lease.tasks))
        world.now += 600
    assert sizes[0] > sizes[1] > sizes[2]


def test_a_wrong_setting_is_refused_by_name(world):
    with pytest.raises(BadInput, match="`lease_secs` is not a setting"):
        world.configure(lease_secs=3)
    with pytest.raises(BadInput, match="must outlast"):
        world.configure(retention_days=1)


def test_a_feeds_ttl_holds_though_its_ads_change_often(world, device):
    world.ttl = DAY
    for number in range(8):
        world.pages[world.url(0)]["title"] = f"Cook {number}"
        world.work(device)
        world.now = world.explain(0).due_at
    assert world.now - world.explain(0).seen_at == pytest.approx(DAY, abs=1)


def test_a_setting_that_no_lease_could_carry_is_refused(world):
    with pytest.raises(BadInput, match="accept_language"):
        world.configure(accept_language="français")
    with pytest.raises(BadInput, match="freshness"):
        world.write(add_sources, [BOARD], float("inf"))


def test_a_device_is_not_told_to_poll_for_a_host_that_it_is_reading(world, device):
    assert world.ask(device, busy_hosts=["board.example"]).retry_after_seconds is None
