import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcache import trust
from jobcache.trust import Scope, TaskTrust
from jobcache.trust.policy import HOUR
from tests.trust.bench import Bench

NEXT = Scope("observe", "board", "2")


def test_unchanged_passes_alone_only_from_a_device_that_has_noticed_a_change():
    bench = Bench().vet("a")
    assert bench.vote(bench.known(), "a", "old").admitted
    assert not bench.vote(bench.known(), "b", "old").admitted


def test_a_change_is_quarantined_until_a_second_cohort_agrees():
    bench = Bench().vet("ab")
    cell = bench.known()
    waiting = bench.vote(cell, "a", "new")
    assert (waiting.admitted, cell.value) == (False, "old")
    assert waiting.reason.startswith("waiting for another device: after 1 vote")
    admitted = bench.vote(cell, "b", "new")
    assert (admitted.changed, cell.value, cell.round) == (True, "new", None)
    assert 0 < cell.risk == admitted.risk <= bench.policy.threshold
    assert "2 of 2 votes" in admitted.reason


def test_a_contrary_vote_never_confirms_the_current_value_however_loose_the_threshold():
    bench = Bench(threshold=0.9)
    bench["a"].overall.noise = 5
    assert not bench.vote(bench.known(hours=1), "a", "junk").admitted


def test_strangers_need_more_agreement_than_vetted_devices():
    bench = Bench()
    cell = bench.known()
    assert not bench.round(cell, "a:new", "b:new").admitted
    assert bench.vote(cell, "c", "new").admitted


def test_a_cohort_has_one_vote():
    bench = Bench().vet("abc")
    bench["b"].cohort = "a"
    cell = TaskTrust()
    decision = bench.round(cell, "a:x", "b:x")
    assert (decision.admitted, len(decision.votes)) == (False, 1)


def test_a_value_that_lost_before_needs_more_votes():
    bench = Bench().vet("abcdefgh")
    cell = bench.known()
    assert bench.round(cell, "a:regional", "b:old", "c:old").admitted
    assert not bench.round(cell, "d:regional", "e:regional", after=48 * HOUR).admitted


def test_a_vouched_vote_decides_at_once_and_fails_those_it_contradicts():
    bench = Bench()
    bench["a"].vouched = True
    assert bench.vote(TaskTrust(), "a", "x").code == "vouched"
    decision = bench.round(TaskTrust(), "b:junk", "a:x")
    assert (decision.value, decision.audit) == ("x", False)
    assert bench["b"].overall.forgery > bench.policy.start


@pytest.mark.parametrize("one_shot", [False, True])
def test_a_gateway_is_never_enough_and_never_scored(one_shot):
    bench = Bench(threshold=0.9, one_shot_threshold=0.9, admit_alone=True)
    bench.ledger.devices["w"] = trust.new_device(bench.policy, "w", "w", gateway=True)
    cell = TaskTrust(one_shot)
    assert not bench.vote(cell, "w", "x").admitted
    assert not bench.vote(cell, "w", "x", after=24 * HOUR).admitted
    decision = bench.vote(cell, "a", "y")
    assert decision.value == "y"
    assert all(change.device != "w" for change in decision.score_changes)


def test_a_lone_one_shot_answer_is_audited_at_the_set_rate_and_can_be_overturned():
    bench = Bench().vet("abc")
    assert not bench.vote(TaskTrust(True), "a", "x", draw=0.06).audit
    cell = TaskTrust(True)
    assert bench.vote(cell, "a", "x", draw=0.04).audit
    assert (cell.value, cell.alone) == ("x", "a")
    assert not bench.vote(cell, "b", "y").admitted
    assert cell.value == "x"
    assert bench.round(cell, "c:y", "d:y").admitted
    assert (cell.value, cell.alone) == ("y", None)
    assert bench["a"].overall.forgery > -4


def test_a_reopened_cell_is_served_until_others_correct_it():
    bench = Bench().vet("abc")
    cell = TaskTrust(True)
    bench.vote(cell, "a", "x")
    trust.reopen(cell)
    assert cell.value == "x"
    assert cell.round is not None
    assert bench.round(cell, "b:y", "c:y").changed


def test_one_device_waits_and_says_what_to_do():
    bench = Bench("a").count()
    cell = TaskTrust()
    for _ in range(3):
        decision = bench.vote(cell, "a", "x", after=7 * HOUR)
        assert decision.code == "no_verifier"
    assert "vouch" in decision.reason
    assert bench["a"].overall.worst == bench.policy.start


def test_one_device_is_believed_on_a_second_look_if_the_policy_says_so():
    bench = Bench("a", admit_alone=True).count()
    cell = TaskTrust()
    assert not bench.vote(cell, "a", "x").admitted
    assert bench.vote(cell, "a", "x", after=7 * HOUR).admitted
    assert cell.alone == "a"


def test_three_devices_settle_for_two_against_one():
    bench = Bench("abc").count()
    decision = bench.round(TaskTrust(), "a:x", "b:slip", "c:x")
    assert (decision.code, decision.value) == ("best", "x")
    assert bench["a"].overall.forgery < bench.policy.start < bench["b"].overall.forgery


def test_a_doubtful_majority_blames_nobody():
    bench = Bench("abc").count()
    bench["c"].overall.forgery = bench["a"].overall.forgery = -2.2
    decision = bench.round(TaskTrust(), "a:x", "b:y", "c:x")
    assert (decision.code, decision.value, decision.score_changes) == ("best", "x", [])


def test_two_devices_that_disagree_are_mended_by_a_second_look():
    bench = Bench("ab").count()
    cell = TaskTrust()
    assert bench.round(cell, "a:slip", "b:x").code == "no_verifier"
    assert bench.vote(cell, "a", "x", after=7 * HOUR).admitted


def test_a_round_with_no_agreement_stays_bounded():
    bench = Bench(names := [f"d{number}" for number in range(20)])
    cell = TaskTrust()
    assert not any(bench.vote(cell, name, name).admitted for name in names)
    assert len(cell.round.votes) == bench.policy.max_votes


def test_a_version_on_probation_has_one_voice_until_it_is_promoted():
    bench = Bench().vet("abc")
    cell = TaskTrust()
    assert not bench.round(cell, "a:x", "b:x", "c:x", scope=NEXT).admitted
    assert "promote" in bench.vote(cell, "a", "x", NEXT, after=7 * HOUR).reason
    trust.version_of(bench.ledger, "board", "2").status = "promoted"
    assert bench.vote(cell, "b", "x", NEXT).admitted


def test_a_revoked_device_is_ignored_and_its_waiting_vote_is_dropped():
    bench = Bench().vet("ab")
    cell = TaskTrust()
    bench.vote(cell, "a", "x")
    bench["a"].revoked = True
    assert bench.vote(cell, "a", "x").code == "ignored"
    assert not bench.vote(cell, "b", "x").admitted


def test_agreement_among_few_choices_is_weaker_evidence():
    bench = Bench(honest_error=0.2).vet("ab")
    assert bench.round(TaskTrust(True), "a:yes", "b:yes").admitted
    assert not bench.round(TaskTrust(True, choices=2), "a:yes", "b:yes").admitted


@given(
    st.lists(
        st.tuples(st.sampled_from("abcde"), st.sampled_from("xyz"), st.floats(-5, 1e7), st.floats(0, 0.99)),
        max_size=40,
    ),
    st.booleans(),
    st.sampled_from([1e-9, 0.0017, 0.9]),
)
def test_any_votes_leave_sound_records_that_survive_json(votes, one_shot, threshold):
    bench, cell = Bench("abcde", threshold=threshold).count(), TaskTrust(one_shot)
    for name, value, after, draw in votes:
        served = cell.value
        decision = bench.vote(cell, name, value, draw=draw, after=after)
        assert 0 <= decision.risk <= 1
        assert decision.changed == (cell.value != served)
        assert not decision.admitted or decision.value in {vote.value for vote in decision.votes}
        if decision.changed and not one_shot and threshold < 0.005:
            assert len({vote.device for vote in decision.votes if vote.value == cell.value}) > 1
    for record in (cell, bench.source, bench.ledger):
        assert msgspec.json.decode(msgspec.json.encode(record), type=type(record)) == record


def test_two_votes_weigh_the_same_in_either_order():
    def risk(*votes):
        bench = Bench().vet("a")
        return bench.round(bench.known(), *votes).risk

    assert risk("a:new", "b:new") == pytest.approx(risk("b:new", "a:new"))


@pytest.mark.parametrize(
    ("names", "trusted", "served"), [("abc", "a", "x"), ("abc", "", None), ("abcdefgh", "a", None)]
)
def test_only_a_tiny_fleet_serves_what_a_trusted_device_saw_twice_and_still_checks_it(names, trusted, served):
    bench, cell = Bench(names).vet(trusted).count(), TaskTrust()
    bench.vote(cell, "a", "x")
    bench.vote(cell, "a", "x", after=7 * HOUR)
    assert cell.value == served
    assert cell.round is not None
    assert bench.may_take(cell, "b", hours=3)
