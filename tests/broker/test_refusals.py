"""Each cheap check refuses by name, and a refused answer changes no cell."""

import pytest

from jobcache.contract import DiscoveryResult, Refused, Submission, ids
from tests.broker.world import DAY, observation


@pytest.fixture
def leased(world):
    """A vouched device, its lease of three ads, and their true answers."""
    (link,) = world.enroll("dev", vouched=True)
    world.add_board()
    link.submit(world.answers(link, world.ask(link).leases[0]))
    (lease,) = world.ask(link).leases
    return link, lease, world.answers(link, lease)


OTHER = "https://board.example/other"
SPOILED = {
    "wrong_hash": lambda seen: seen.model_copy(update={"timing_ms": 99}),
    "wrong_ad_id": lambda seen: seen.revised(ad_id=ids.ad_id(seen.url, "de")),
    "wrong_url": lambda seen: seen.revised(url=OTHER),
    "wrong_url_hash": lambda seen: seen.revised(url_hash=ids.url_hash(OTHER)),
    "wrong_device": lambda seen: seen.revised(device_id="other"),
    "wrong_lease": lambda seen: seen.revised(lease_id="lease_other"),
    "wrong_adapter": lambda seen: seen.revised(adapter_version="2"),
    "not_leased": lambda seen: seen.revised(task_id="task_other"),
    "too_large": lambda seen: seen.revised(annotations=[{"kind": "padding", "value": "x" * 1_000_000}]),
    "unchanged_not_invited": lambda seen: observation(
        seen.url, "unchanged", task_id=seen.task_id, lease_id=seen.lease_id, device_id=seen.device_id
    ),
}


@pytest.mark.parametrize("reason", SPOILED)
def test_a_bad_observation_is_refused_and_the_others_stand(world, leased, reason):
    link, lease, answers = leased
    first, *others = answers.observations
    receipts = link.submit(
        Submission(lease_id=lease.lease_id, observations=[SPOILED[reason](first), *others])
    )
    assert [(r.outcome, r.reason) for r in receipts] == [("refused", reason), *[("accepted", None)] * 2]
    assert first.url not in world.ads()
    world.now += 2
    world.work(link)
    assert len(world.ads()) == 3


def test_a_list_is_no_answer_to_an_observe_task(leased):
    link, lease, _ = leased
    wrong = Submission(lease_id=lease.lease_id, discoveries=[DiscoveryResult(task_id=lease.tasks[0].task_id)])
    assert link.submit(wrong)[0].reason == "wrong_task_class"


def test_a_resubmit_is_a_duplicate_and_counts_once(world, leased):
    link, _, answers = leased
    link.submit(answers)
    before = world.rows("votes"), world.rows("tasks")
    world.now += DAY
    assert {receipt.outcome for receipt in link.submit(answers)} == {"duplicate"}
    assert (world.rows("votes"), world.rows("tasks")) == before


def test_observations_can_be_submitted_one_by_one_but_not_revised(world, leased):
    _, _, answers = leased
    first, second, _ = answers.observations
    submit = world.broker.submit_observation
    assert [submit("dev", seen).outcome for seen in (first, second, first)] == [
        "accepted",
        "accepted",
        "duplicate",
    ]
    assert submit("dev", first.revised(timing_ms=5)).reason == "already_answered"


def test_an_expired_lease_is_refused_once_another_device_has_done_its_tasks(world, leased):
    link, lease, answers = leased
    (other,) = world.enroll("other", vouched=True)
    assert not world.ask(other).leases
    world.now += lease.seconds
    world.work(other)
    before = world.rows("tasks")
    assert {receipt.reason for receipt in link.submit(answers)} == {"lease_expired"}
    assert (len(world.ads()), world.rows("tasks")) == (3, before)


@pytest.mark.parametrize("leased_again", [False, True])
def test_a_late_answer_counts_if_nobody_else_did_the_work(world, leased, leased_again):
    link, _, answers = leased
    world.now += 3600
    if leased_again:
        assert world.ask(*world.enroll("other", vouched=True)).leases
    assert {receipt.outcome for receipt in link.submit(answers)} == {"accepted"}
    assert {receipt.outcome for receipt in link.submit(answers)} == {"duplicate"}
    assert len(world.ads()) == 3


def test_a_device_acts_only_on_its_own_leases(world, leased):
    (other,) = world.enroll("other")
    with pytest.raises(Refused, match="unknown_lease"):
        other.submit(leased[2])
    with pytest.raises(Refused, match="unknown_device"):
        world.ask(world.broker.link("stranger"))
