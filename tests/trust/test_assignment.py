import pytest

from jobcache import trust
from jobcache.trust import Policy, SourceStats, TaskTrust
from jobcache.trust.freshness import is_weekend, watch
from jobcache.trust.policy import DAY, HOUR
from tests.trust.bench import Bench


def test_a_round_is_kept_for_vetted_devices_then_opens_to_others_and_last_to_its_own_voters():
    bench = Bench().vet("abcde").count()
    cell = bench.known()
    bench.vote(cell, "a", "new")
    takers = {hours: [name for name in "abh" if bench.may_take(cell, name, hours)] for hours in (0, 3, 6)}
    assert takers == {0: ["b"], 3: ["b", "h"], 6: ["a", "b", "h"]}


def test_a_claim_first_waits_for_a_proven_verifier():
    bench = Bench().vet("abcdefgh").prove("abcde").count()

    def takers(cell, first, hours=0):
        bench.vote(cell, first, "new")
        return [name for name in "bh" if bench.may_take(cell, name, hours)]

    assert takers(bench.known(), "g") == takers(bench.known(), "a") == takers(TaskTrust(), "a") == ["b"]
    assert takers(bench.known(), "g", hours=2) == ["b", "h"]


def test_a_refresh_is_kept_briefly_for_proven_devices_and_a_new_ad_for_nobody():
    bench = Bench().vet("abcdefgh").prove("abc").count()
    assert [name for name in "ah" if bench.may_take(bench.known(), name)] == ["a"]
    assert bench.may_take(bench.known(), "h", hours=0.2)
    assert bench.may_take(TaskTrust(), "h")


def test_a_lost_vote_costs_the_first_call_on_that_family_for_two_days():
    bench, other = Bench().prove("abcfgh").count(), trust.Scope("observe", "other", "1")
    assert bench.round(bench.known(), "a:slip", "f:old", "g:old").admitted
    assert not bench.may_take(bench.known(), "a")
    assert bench.may_take(bench.known(), "a", scope=other)
    bench.now += 2 * DAY
    assert bench.may_take(bench.known(), "a")


def test_a_verifier_on_another_network_is_preferred_but_not_required():
    def takers(networks, hours=0):
        bench, cell = Bench("abc"), TaskTrust()
        for name, network in zip("abc", networks, strict=True):
            bench[name].network = network
        bench.count().vote(cell, "a", "new")
        return [name for name in "bc" if bench.may_take(cell, name, hours)]

    assert takers("xxy") == ["c"]
    assert takers("xxy", hours=2) == takers("xxx") == ["b", "c"]


def test_nothing_is_kept_for_vetted_devices_that_are_not_there():
    bench = Bench().vet("a").count()
    cell = bench.known()
    bench.vote(cell, "a", "new")
    assert bench.may_take(cell, "h")


def test_some_sure_claims_go_first_to_unproven_devices():
    bench = Bench().prove("abcde").count()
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
    assert looks == [0, 2, 4, 8, 16, 32, 64, 112, 160]


def test_trusted_devices_get_more_classes_and_fewer_canaries():
    bench = Bench(canary_rate=0.1).vet("abc").count()

    def classes(name, waited=0):
        return set(trust.task_classes(bench.policy, bench.ledger, bench[name], 0, waited))

    assert classes("a") - classes("h") == {"match"}
    assert classes("h", waited=DAY) == classes("a")
    assert [trust.canary_chance(bench.policy, bench[name]) for name in "ah"] == [0.05, 0.1]


def test_a_first_check_carries_validators_as_often_as_a_refresh_and_a_second_never():
    bench = Bench()
    cell = bench.known()
    assert [trust.may_carry_validators(bench.policy, cell, draw) for draw in (0.1, 0.9)] == [False, True]
    bench.vote(cell, "a", "new")
    assert [trust.may_carry_validators(bench.policy, cell, draw) for draw in (0.1, 0.9)] == [False, True]
    bench.vote(cell, "b", "old")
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
    for number in range(700):
        watch(TaskTrust(seen=number * DAY), busy, (number + 1) * DAY, number % 4 == 0)
        watch(TaskTrust(seen=number * DAY), quiet, (number + 1) * DAY, False)
    assert interval(TaskTrust(), SourceStats()) == pytest.approx(2 * DAY)
    assert interval(TaskTrust(), busy) < DAY
    assert interval(TaskTrust(), quiet) == 4 * DAY
    assert interval(TaskTrust(), busy, Policy(adaptive_refresh=False)) == 4 * DAY
    for _ in range(10):
        watch(restless, busy, HOUR, True)
    assert 4 * DAY / 16 <= interval(restless, busy) < interval(TaskTrust(), busy) / 2


def test_a_source_that_rests_at_weekends_is_read_less_then():
    source, saturday = SourceStats(), 2 * DAY
    for day in range(700):
        changed = not is_weekend(day * DAY) and day % 3 == 0
        watch(TaskTrust(seen=day * DAY), source, (day + 1) * DAY, changed)
    weekend, monday = (
        trust.refresh_interval(Policy(), TaskTrust(seen=seen), source, 7 * DAY)
        for seen in (saturday, saturday + 2 * DAY)
    )
    assert weekend > 2.5 * monday


def test_young_ads_are_read_more_often_only_where_they_change_more():
    def intervals(young_change, old_change):
        source = SourceStats()
        for day in range(700):
            watch(TaskTrust(seen=day * DAY), source, (day + 1) * DAY, day % young_change == 0)
            watch(TaskTrust(seen=day * DAY, watched=8 * DAY), source, (day + 1) * DAY, day % old_change == 0)
        young, old = (
            trust.change_rate(Policy(), TaskTrust(watched=age), source) for age in (6.9 * DAY, 7 * DAY)
        )
        return young / old

    assert intervals(5, 20) > 3
    assert intervals(10, 10) == pytest.approx(1, abs=0.1)


def test_a_changed_fingerprint_cannot_be_cancelled_by_one_unchanged():
    bench = Bench().vet("ab")
    cell = bench.known()
    assert trust.may_skip(cell)
    trust.expect_change(cell)
    assert not bench.vote(cell, "a", "old").admitted
    assert not trust.may_skip(cell)
