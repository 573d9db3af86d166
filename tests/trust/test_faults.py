"""Devices that begin to err together in one family, beside those that cheat."""

from jobcache import trust
from jobcache.trust import Scope, TaskTrust
from jobcache.trust.policy import DAY
from tests.trust.bench import SCOPE, Bench, kinds

OTHER = Scope("observe", "other", "1")


def fleet():
    """Fourteen devices, in families where errors have been rare."""
    bench = Bench("abcdefghijklmn").vet("abcdefgh").vet("abcdefgh", OTHER).count()
    for scope in (SCOPE, OTHER):
        trust.version_of(bench.ledger, scope.family, scope.version)
        bench.ledger.families[scope.family].calibrations["observe"] = trust.Calibration(votes=1500)
    return bench


def kept_off(bench):
    return sorted(trust.kept_off(bench.ledger.families["board"], bench.now))


def lose_often(bench, names, scopes=(SCOPE,), times=8):
    seen = []
    for number in range(times):
        for name in names:
            scope = scopes[number % len(scopes)]
            if bench.may_take(TaskTrust(), name, scope=scope):
                seen += kinds(bench.lose(name, scope=scope))
    return seen


def test_devices_that_err_together_in_one_family_are_kept_off_it_and_come_back():
    bench = fleet()
    assert lose_often(bench, "abc").count("keep_off") == 3
    assert kept_off(bench) == ["a", "b", "c"]
    assert not any(bench[name].revoked for name in "abc")
    assert bench.may_take(TaskTrust(), "a", scope=OTHER)
    bench.now += 3 * DAY
    assert kept_off(bench) == []
    assert bench.may_take(TaskTrust(), "a")


def test_one_more_loss_renews_the_pause_for_as_long_as_the_fault_lasts():
    bench = fleet()
    lose_often(bench, "abc")
    for _ in range(10):
        bench.now += 3 * DAY
        bench.lose("a")
        assert kept_off(bench) == ["a"]
    assert bench["a"].overall.worst <= bench.policy.start


def test_one_owner_who_errs_alone_is_paused_and_then_revoked():
    bench = fleet()
    bench["b"].cohort = bench["c"].cohort = "a"
    lose_often(bench, "abc")
    assert kept_off(bench) == ["a", "b", "c"]
    assert not any(bench[name].revoked for name in "abc")
    for _ in range(4):
        bench.now += 3 * DAY
        lose_often(bench, "abc")
    assert all(bench[name].revoked for name in "abc")


def test_a_ring_that_lies_in_several_families_is_revoked():
    bench = fleet()
    lose_often(bench, "abc", [SCOPE, OTHER], times=20)
    assert all(bench[name].revoked or bench[name].lost_classes for name in "abc")


def test_newcomers_that_were_never_right_get_no_such_excuse():
    bench = fleet()
    assert "keep_off" not in lose_often(bench, "ijk")
    assert all(bench[name].revoked for name in "ijk")
