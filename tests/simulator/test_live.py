"""The real broker and store, driven by simulated fleets."""

import pytest

from jobcache.contract import BadInput
from jobcache.lab.simulator import Scenario, simulate
from jobcache.lab.simulator.model.behaviours import Buggy, Lazy, Liar, Sleeper
from jobcache.lab.simulator.recorded import replay_store
from jobcache.trust import Policy

EVENTFUL = Scenario(
    mix=[
        (0.15, Sleeper(Liar(), turns=1)), (0.15, Sleeper(Lazy(), turns=5)), (0.3, Buggy(since=3, until=6)),
    ],
    devices=12, ads=18, ads_per_source=3, families=2, days=12, change_rate=0.2, ad_days=10,
    adaptive=True, window_hours=96, offline_hours=4,
)  # fmt: skip
PLAIN = Scenario(ads=12, ads_per_source=4, days=6, warm_up=0.5, shared_cohorts=0, offline_hours=2)


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "fleet.db"
    return path, simulate(EVENTFUL, seed=5, trace=True, store=path)


def test_both_modes_make_the_same_decisions(eventful):
    live, memory = eventful[1], simulate(EVENTFUL, seed=5, trace=True)
    assert live.votes.drop("reason").equals(memory.votes.drop("reason"))
    assert live.hours.equals(memory.hours)
    assert live.devices.equals(memory.devices)
    assert live.devices["revoked"].count() > 0
    assert (~live.votes["true"]).sum() > 10


def test_a_store_replays_to_what_it_admitted_and_shows_what_no_checks_would_cost(eventful):
    same, unchecked = (replay_store(eventful[0], policy).metrics for policy in ("default", "none"))
    assert same["accuracy"] == 1
    assert same["undecided"] < 0.15
    assert unchecked["accuracy"] < 1
    assert unchecked["labels_per_task"] == 1 < 2 <= same["labels_per_task"]


def test_a_store_in_use_is_left_alone(eventful):
    with pytest.raises(BadInput, match="in use"):
        simulate(PLAIN, store=eventful[0])


@pytest.mark.parametrize(
    ("devices", "vouched", "policy"),
    [(1, 1, Policy()), (1, 0, Policy(admit_alone=True)), (3, 0, Policy()), (30, 0, Policy())],
)
def test_fleets_of_any_size_cover_their_ads_and_keep_their_standing(tmp_path, devices, vouched, policy):
    metrics = simulate(PLAIN, policy, store=tmp_path / "s.db", devices=devices, vouched=vouched).metrics
    assert metrics["coverage"] > 0.95
    assert metrics["wrongly_revoked"] == 0


def test_one_stranger_alone_is_shown_as_waiting(tmp_path):
    metrics = simulate(PLAIN, store=tmp_path / "s.db", devices=1, ads=2, days=2, window_hours=12).metrics
    assert (metrics["coverage"], metrics["waiting"], metrics["wrongly_revoked"]) == (0, 2, 0)


def test_both_modes_agree_on_one_shot_tasks_with_their_audits_and_rechecks(tmp_path):
    scenario = Scenario(
        mix=[(0.25, Sleeper(Liar(), turns=4))], one_shot=True, devices=4, ads=90, ads_per_source=30,
        families=1, days=6, window_hours=144, offline_hours=0, shared_cohorts=0,
    )  # fmt: skip
    policy = Policy(audit_rate=0.3)
    live, memory = (simulate(scenario, policy, trace=True, store=to) for to in (tmp_path / "s.db", None))
    assert live.votes.drop("reason").equals(memory.votes.drop("reason"))
    assert memory.votes["reason"].str.contains("audit").any()
    assert not memory.votes["true"].all()


def test_canaries_cost_about_as_much_in_a_real_broker(tmp_path):
    """A broker picks its canaries by draws of its own, so the runs can't be equal."""
    scenario = PLAIN.but(devices=4, ads=30, ads_per_source=30, error_rate=0, offline_hours=0, warm_up=0.3)
    plain, memory, live = (
        simulate(scenario, Policy(canary_rate=rate), store=to).metrics["overhead"]
        for rate, to in ((0.0, None), (1.0, None), (1.0, tmp_path / "s.db"))
    )
    assert min(memory, live) - plain > 0.25
    assert live == pytest.approx(memory, abs=0.3)
