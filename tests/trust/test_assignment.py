import pytest

from jobcache import trust
from jobcache.trust import Policy, SourceStats, TaskTrust
from jobcache.trust.freshness import watch
from jobcache.trust.policy import DAY, HOUR
from tests.trust.bench import Bench


def test_a_round_is_kept_for_vetted_devices_then_opens_to_others_and_last_to_its_own_voters():
    bench = Bench().vet("abcde").count()
    cell = bench.known()
    bench.vote(cell, "a", "new")
    takers = {hours: [name for name in "abh" if bench.may_take(cell, name, hours)] for hours in (0, 3, 6)}
    assert takers == {0: ["b"], 3: ["b", "h"], 6: ["a", "b", "h"]}


def test_a_new_value_first_waits_for_one_proven_voice():
    bench = Bench().vet("abcdefgh")
    for name in "abcde":
        bench[name].streak = bench.policy.proven_after
    bench.count()

    def takers(cell, first, hours=0):
        bench.vote(cell, first, "new")
        return [name for name in "bh" if bench.may_take(cell, name, hours)]

    assert takers(bench.known(), "g") == takers(TaskTrust(), "a") == ["b"]
    assert takers(bench.known(), "a") == takers(bench.known(), "g", hours=2) == ["b", "h"]


def test_nothing_is_kept_for_vetted_devices_that_are_not_there():
    bench = Bench().vet("a").count()
    cell = bench.known()
    bench.vote(cell, "a", "new")
    assert bench.may_take(cell, "h")


def test_some_vetted_claims_go_first_to_untested_devices():
    bench = Bench().vet("abcde").count()
    cell = bench.known()
    bench.vote(cell, "a", "new", draw=0)
    assert (bench.may_take(cell, "h"), bench.may_take(cell, "b"), bench.may_take(cell, "b", 2)) == (
        True,
        False,
        True,
    )


def test_a_lone_device_looks_again_ever_more_seldom():
    bench, cell, looks = Bench("a").count(), TaskTrust(), []
    for hour in range(200):
        bench.now = hour * HOUR
        if bench.may_take(cell, "a"):
            bench.vote(cell, "a", "x", after=0)
            looks.append(hour)
    assert looks == [0, 6, 12, 24, 48, 96, 144, 192]


def test_trusted_devices_get_more_classes_and_fewer_canaries():
    bench = Bench(canary_rate=0.1).vet("abc").count()

    def classes(name, waited=0):
        return set(trust.task_classes(bench.policy, bench.ledger, bench[name], 0, waited))

    assert classes("a") - classes("h") == {"match"}
    assert classes("h", waited=DAY) == classes("a")
    assert [trust.canary_chance(bench.policy, bench[name]) for name in "ah"] == [0.05, 0.1]


def test_checks_and_some_ordinary_leases_carry_no_validators():
    bench = Bench()
    cell = bench.known()
    assert [trust.may_carry_validators(bench.policy, cell, draw) for draw in (0.1, 0.9)] == [False, True]
    bench.vote(cell, "a", "new")
    assert not trust.may_carry_validators(bench.policy, cell, 0.9)


def test_a_new_value_is_read_in_full_once_more():
    bench = Bench().vet("abc")
    cell = bench.known()
    assert bench.round(cell, "a:lie", "b:lie").changed
    assert not trust.may_carry_validators(bench.policy, cell, 0.9)
    bench.vote(cell, "c", "lie", after=DAY)
    assert trust.may_carry_validators(bench.policy, cell, 0.9)


def test_only_a_sure_and_recent_answer_can_be_a_canary():
    cells = [
        TaskTrust(value="x"),
        TaskTrust(value="x", alone="a"),
        TaskTrust(value="x", risk=0.1),
        TaskTrust(value="x", seen=-2 * DAY),
    ]
    assert [trust.is_known(Policy(), cell, 0) for cell in cells] == [True, False, False, False]


def test_refreshes_follow_the_source_and_then_the_ad_within_the_window():
    def interval(cell, source, policy=None):
        return trust.refresh_interval(policy or Policy(), cell, source, 4 * DAY)

    busy, quiet, restless = SourceStats(), SourceStats(), TaskTrust()
    for number in range(500):
        watch(TaskTrust(), busy, DAY, number % 4 == 0)
        watch(TaskTrust(), quiet, DAY, False)
    assert interval(TaskTrust(), SourceStats()) == pytest.approx(2 * DAY)
    assert interval(TaskTrust(), busy) < DAY
    assert interval(TaskTrust(), quiet) == 4 * DAY
    assert interval(TaskTrust(), busy, Policy(adaptive_refresh=False)) == 4 * DAY
    for _ in range(10):
        watch(restless, busy, HOUR, True)
    assert 4 * DAY / 16 <= interval(restless, busy) < interval(TaskTrust(), busy) / 2
