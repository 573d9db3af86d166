"""What a decision and a census leave on record."""

from jobcache.trust import TaskTrust
from tests.trust.bench import Bench


def test_a_census_counts_the_longest_records_as_proven():
    bench = Bench()
    for name, record in zip("abcdefgh", (30, 20, 9, 8, 7, 6, 5, 0), strict=True):
        bench[name].streak = bench[name].noticed = record
    fleet = bench.count().ledger.fleet
    assert (fleet.proven, fleet.proven_from, fleet.unproven) == (6, 6, 2)
    assert Bench().count().ledger.fleet.proven == 0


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
