"""What a decision and a census leave on record."""

from jobcache.trust import TaskTrust
from tests.trust.bench import Bench


def test_a_census_counts_those_not_yet_tested_for_laziness():
    assert Bench().vet("abc").count().ledger.fleet.untested == 5


def test_a_new_ad_is_kept_for_trusted_verifiers_only_if_there_are_enough():
    def open_to_a_stranger(vetted):
        bench, cell = Bench().vet(vetted).count(), TaskTrust()
        bench.vote(cell, "g", "new")
        return bench.may_take(cell, "h")

    assert open_to_a_stranger("a") and not open_to_a_stranger("abcdef")


def test_a_beaten_value_is_remembered_until_it_wins():
    bench = Bench()
    bench["a"].vouched = True
    cell = bench.known()
    cell.rival = "other"
    bench.round(cell, "a:old")
    assert cell.rival == "other"
    bench.round(cell, "a:other")
    assert (cell.value, cell.rival) == ("other", None)


def test_a_vouched_device_is_scored_only_beside_another():
    bench = Bench()
    bench["a"].vouched = True
    start = bench["a"].overall.forgery
    bench.round(TaskTrust(), "a:new")
    assert bench["a"].overall.forgery == start
    bench.round(TaskTrust(), "b:new", "a:new")
    assert bench["a"].overall.forgery < start
