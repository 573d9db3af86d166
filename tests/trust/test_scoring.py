from random import Random

import pytest

from jobcache import trust
from jobcache.trust import Scope, Scores, TaskTrust
from jobcache.trust.policy import DAY, HOUR
from tests.trust.bench import SCOPE, Bench, kinds


@pytest.fixture
def bench():
    return Bench().vet("fgh")


def test_a_lost_vote_is_traced_with_its_cause(bench):
    (change,) = [change for change in bench.lose("a", ref="vote-1").score_changes if change.device == "a"]
    assert (change.trait, change.scope, change.ref, change.before) == ("forgery", SCOPE.key, "vote-1", -3)
    assert change.after == pytest.approx(-3 + 2.7, abs=0.05)
    assert "independent devices" in change.cause


def test_trust_cannot_be_banked(bench):
    for _ in range(100):
        bench.round(TaskTrust(), "a:x", "f:x")
    assert bench["a"].overall.forgery == bench.policy.floor


def test_a_liar_is_rechecked_then_revoked_and_three_close_a_cohort(bench):
    for name in "abc":
        bench[name].cohort = "ring"
        seen = []
        while not bench[name].revoked:
            seen.append(kinds(bench.lose(name)))
        assert seen[0] == []
        assert seen[-2] == ["recheck"]
        assert len(seen) <= 8
    assert seen[-1] == ["recheck", "revoke", "close_cohort"]
    ring = bench.ledger.cohorts["ring"]
    assert trust.cohort_closed(bench.policy, ring)
    assert trust.new_device(bench.policy, "next", "ring", ring).overall.forgery == 0
    trust.reinstate(bench.policy, bench["a"], ring)
    assert (bench["a"].revoked, trust.cohort_closed(bench.policy, ring)) == (False, False)


def test_a_device_that_is_bad_at_one_class_loses_only_that(bench):
    embed = Scope("embed", "model", "1")
    for _ in range(12):
        if not bench["a"].lost_classes:
            bench.lose("a", scope=embed)
        for _ in range(20):
            bench.round(TaskTrust(), "a:x", "f:x")
    assert (bench["a"].lost_classes, bench["a"].revoked) == (["embed"], False)
    assert "embed" not in trust.task_classes(bench.policy, bench.ledger, bench["a"], bench.now)


def test_unchanged_is_no_lie_if_the_page_could_have_changed_afterwards(bench):
    decision = bench.round(bench.known(), "a:old", "f:new", "g:new", "h:new")
    assert decision.value == "new"
    assert bench["a"].overall == Scores(-3, -3, -3)


def test_unchanged_is_lazy_once_others_have_seen_the_change(bench):
    bench.round(bench.known(), "f:new", "a:old", "g:new", "h:new")
    assert bench["a"].overall.laziness > 1


def test_a_page_that_changes_often_excuses_an_earlier_reading(bench):
    bench.source = trust.SourceStats(changes=200, watched=10 * HOUR)
    assert bench.round(TaskTrust(), "a:first", "f:second", "g:second", after=3 * HOUR).admitted
    assert bench["a"].overall.forgery < -2.7


def lose_a_board(bench, name):
    bench.now += DAY
    bench.source, cells = trust.SourceStats(), [TaskTrust() for _ in range(100)]
    for cell in cells:
        bench.vote(cell, name, "before", after=0)
    for verifier in "fgh":
        for cell in cells:
            if cell.round:
                bench.vote(cell, verifier, "after", after=0.1)
    assert {cell.value for cell in cells} == {"after"}


def test_a_whole_board_edited_in_mid_round_revokes_nobody_but_a_habit_of_it_does(bench):
    lose_a_board(bench, "a")
    assert (bench["a"].revoked, bench["a"].overall.forgery) == (False, 0)
    lose_a_board(bench, "a")
    lose_a_board(bench, "a")
    assert bench["a"].revoked


@pytest.mark.parametrize(("before", "between", "revoked"), [(0, 100, False), (1000, 0, True)])
def test_slips_that_are_decided_in_a_heap_are_set_against_the_work_between_them(before, between, revoked):
    bench, slips = Bench().vet("afgh"), []

    def confirm(times):
        for _ in range(times):
            assert bench.vote(bench.known(), "a", "old", after=1).admitted

    confirm(before)
    for _ in range(10):
        slips.append(bench.known())
        bench.vote(slips[-1], "a", "slip", after=1)
        confirm(between)
    for cell in slips:
        bench.source = trust.SourceStats()
        bench.round(cell, "f:old", "g:old")
    assert bench["a"].revoked == revoked
    assert bench["a"].overall.noise > bench.policy.vetted


def work(bench, batch, wrong, seed=0):
    """Have the fleet read 3,000 new ads, each device erring at its rate."""
    rng = Random(seed)
    for _ in range(3000 // batch):
        cells = [TaskTrust() for _ in range(batch)]
        for name in rng.sample(sorted(wrong), len(wrong)):
            bench.now += HOUR
            for cell in (cell for cell in cells if cell.value is None):
                bench.vote(cell, name, str(rng.random()) if rng.random() < wrong[name] else "true", after=0)
    return [name for name in wrong if bench[name].revoked or bench[name].lost_classes]


@pytest.mark.parametrize("names", ["abc", "abcdefgh"])
@pytest.mark.parametrize("batch", [1, 100, 300])
@pytest.mark.parametrize("flakiness", [0.05, 0.2])
def test_a_flaky_source_gets_no_device_revoked(names, batch, flakiness):
    assert work(Bench(names).count(), batch, dict.fromkeys(names, flakiness)) == []


@pytest.mark.parametrize("names", ["abc", "abcd"])
@pytest.mark.parametrize("batch", [1, 12, 100])
@pytest.mark.parametrize("lies", [0.2, 1])
def test_one_liar_among_few_cannot_pass_for_a_flaky_source(names, batch, lies):
    assert work(Bench(names).count(), batch, dict.fromkeys(names, 0.005) | {"a": lies}) == ["a"]


def test_a_streak_is_earned_on_new_values_and_one_wrong_value_ends_it(bench):
    for _ in range(50):
        bench.round(TaskTrust(), "a:x", "f:x")
        bench.round(bench.known(), "b:old", "f:old")
    assert (bench["a"].streak, bench["b"].streak) == (bench.policy.proven_after, 0)
    bench.lose("a")
    assert bench["a"].streak == 0


def test_a_buggy_version_is_barred_and_its_devices_keep_their_standing(bench):
    buggy = Scope("observe", "board", "2")
    decisions = [bench.lose("a", scope=buggy) for _ in range(8)]
    assert [kinds(decision) for decision in decisions] == [[]] * 7 + [["bar_version"]]
    assert bench["a"].overall.forgery == -3
    assert not trust.may_vote(bench.ledger, bench["a"], buggy)
    assert trust.may_vote(bench.ledger, bench["a"], SCOPE)


def test_slips_elsewhere_do_not_pile_up_in_an_idle_scope_and_work_elsewhere_mends_no_lie(bench):
    idle, lied_in = Scope("observe", "rare", "1"), Scope("observe", "other", "1")
    bench.round(TaskTrust(), "a:x", "f:x", scope=idle)
    bench.lose("a", scope=lied_in)
    earned = bench["a"].scopes[lied_in.key].forgery
    for _ in range(10):
        bench.lose("a")
        bench.lose("a")
        for _ in range(100):
            bench.round(TaskTrust(), "a:x", "f:x")
    assert bench["a"].scopes[idle.key].forgery < bench.policy.start
    assert bench["a"].scopes[lied_in.key].forgery == earned > bench.policy.start


def test_a_new_scope_discounts_good_history_and_keeps_bad(bench):
    def start(name, *scope):
        return trust.scores_in(bench.policy, bench[name], Scope(*scope)).forgery

    assert start("f", "observe", "board", "2") == start("f", "observe", "board", "1", "wasm") == -4.5
    assert start("f", "embed", "model", "1") == -3
    bench["f"].scopes[SCOPE.key].forgery = 4
    assert start("f", "observe", "board", "2") == 4


def test_a_breach_of_its_resource_policy_only_ever_lowers_trust(bench):
    bench.count()
    for _ in range(50):
        bench.vote(TaskTrust(), "f", "x", breach=True)
    assert bench["f"].overall.noise == bench.policy.start
    assert "match" not in trust.task_classes(bench.policy, bench.ledger, bench["f"], bench.now, waited=DAY)
    assert "match" in trust.task_classes(bench.policy, bench.ledger, bench["f"], bench.now + 2 * DAY)


def test_canaries_pass_and_fail_by_name(bench):
    passed = bench.vote(TaskTrust(True, "x", 1e-4), "a", "x", canary=True)
    assert [change.cause for change in passed.score_changes] == ["matched a canary"]
    cell = TaskTrust(True, "x", 1e-4)
    assert not bench.vote(cell, "b", "junk", canary=True).changed
    assert "failed a canary" in [change.cause for change in bench.vote(cell, "f", "x").score_changes]


def test_hiding_a_change_costs_a_proven_place_for_long_and_has_the_rest_read_again():
    bench = Bench().prove("abcfgh").count()
    assert "reread" in kinds(bench.round(bench.known(), "f:new", "a:old", "g:new", "h:new"))
    for _ in range(bench.policy.proven_after):
        bench.round(bench.known(), "f:new", "a:new")
    assert not trust.is_proven(bench.count().ledger.fleet, bench["a"])


@pytest.mark.parametrize(("then", "proven"), [("old", False), ("newer", True)])
def test_a_change_that_is_taken_back_at_once_costs_its_backers_their_place(then, proven):
    bench = Bench().prove("abcfgh").count()
    cell = bench.known()
    assert bench.round(cell, "a:lie", "b:lie").changed
    bench.now += 2 * DAY
    assert bench.round(cell, f"f:{then}", f"g:{then}").changed
    assert [trust.is_proven(bench.ledger.fleet, bench[name]) for name in "ab"] == [proven, proven]
    assert bench["a"].overall.worst == bench.policy.floor


def test_a_proven_device_that_backed_a_known_liar_loses_its_place_once_the_value_falls():
    bench, cell = Bench().prove("abcfgh").count(), TaskTrust()
    assert bench.round(cell, "d:lie", "a:lie").admitted
    bench["d"].overall.forgery = 3
    assert bench.round(cell, "f:true", "g:true", after=DAY).changed
    assert not trust.is_proven(bench.ledger.fleet, bench["a"])
