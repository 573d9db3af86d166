import json
from dataclasses import dataclass

import polars as pl
import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.lab.simulator import SCENARIOS, Behaviour, Scenario, Scheme, simulate
from jobcache.lab.simulator.model.baselines import BASELINES
from jobcache.lab.simulator.model.behaviours import Buggy, Lazy, Liar, Misreader, Sleeper
from jobcache.lab.simulator.model.scenarios import scenario_of
from jobcache.lab.simulator.model.schemes import Trust
from jobcache.trust import Policy

TINY = {"ads": 80, "ads_per_source": 8, "devices": 20, "days": 12}
SMALL = {"ads": 500, "ads_per_source": 10, "devices": 60, "days": 36}
PERFECT = {"error_rate": 0, "offline_hours": 0, "shared_cohorts": 0}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_runs(scenario):
    result = jobcache.simulate(scenario, **TINY)
    assert result.metrics["leases"] > 0
    assert 0 <= result.metrics["wrong_ppm"] / 1e6 <= result.metrics["mismatch"] <= 1
    assert result.days.height == 12
    assert "wrong_ppm" in repr(result)


def test_a_seed_repeats_and_another_differs():
    first, again, other = (simulate("clean", seed=seed, **TINY).hours for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_policy_cannot_tell_truth_or_a_cheat_by_its_looks():
    result = simulate("mixed", "quorum", trace=True, **TINY | {"devices": 40})
    assert not result.votes["true"].all()
    assert result.votes["value"].str.contains("^[0-9a-f]{16}$").all()
    assert result.devices["cohort"].str.contains(r"^cohort-\d+$").all()
    sleepers = simulate("sleeper", **TINY | {"days": 1, "devices": 100}).devices["honest"].not_().arg_true()
    assert sleepers.min() < 50 < sleepers.max()


def test_policies_meet_the_same_devices():
    ours, theirs = (simulate("clean", policy, **TINY) for policy in ("default", "quorum"))
    assert ours.devices.select("device", "cohort", "joined").equals(
        theirs.devices.select("device", "cohort", "joined")
    )
    assert ours.hours["online"].equals(theirs.hours["online"])


@pytest.mark.parametrize(
    ("policy", "overhead"), [("none", 0), ("quorum", 1), ("iterative", 1), ("confirm", 0.12)]
)
def test_without_errors_overhead_and_staleness_are_what_arithmetic_says(policy, overhead):
    metrics = simulate("clean", policy, **SMALL, **PERFECT).metrics
    assert metrics["overhead"] == pytest.approx(overhead, abs=0.015)
    assert metrics["wrong_ppm"] == 0
    assert metrics["mismatch"] == pytest.approx(0.033, abs=0.006)  # 0.03 changes a day × half of two days


def test_with_no_checks_every_slip_is_served():
    metrics = simulate("clean", "none", **SMALL, error_rate=0.02).metrics
    assert metrics["wrong_ppm"] == pytest.approx(1e6 * 0.02 * 1.38, rel=0.4)  # the lognormal's mean


def test_endless_quarantine_loses():
    class Never(Scheme):
        def choose(self, task):
            return None

    assert simulate("clean", Never, **TINY).metrics["wrong_ppm"] > 900_000


@pytest.mark.parametrize("scenario", ["lazy", "collude", "sybil"])
def test_the_default_is_ten_times_less_wrong_than_its_rivals(scenario):
    result = simulate(scenario, **SMALL)
    ours, rivals = (
        result.metrics,
        [simulate(scenario, name, **SMALL).metrics for name in ("confirm", "boinc")],
    )
    assert all(10 * ours["wrong_ppm"] < rival["wrong_ppm"] for rival in rivals)
    assert ours["overhead"] < 0.3
    assert ours["wrongly_revoked"] == 0
    # Cheats are sidelined more often than revoked: they give far less than their share of the answers.
    answers = result.devices.filter(honest=False)["votes"].sum() / result.devices["votes"].sum()
    assert 0 < answers < result.scenario.cheats / 3


def test_a_buggy_release_gets_nobody_revoked():
    metrics = simulate(Scenario(mix=[(0.4, Buggy(since=10, until=30))]), **SMALL).metrics
    assert metrics["wrongly_revoked"] == 0
    assert metrics["wrong_ppm"] < 100


@pytest.mark.parametrize("policy", [name for name in BASELINES if name != "none"])
def test_each_baseline_serves_less_junk_than_no_checks(policy):
    checked, unchecked = (simulate("junk", each, **TINY | {"days": 24}).metrics for each in (policy, "none"))
    assert checked["wrong_ppm"] < unchecked["wrong_ppm"] / 2


def test_canaries_cost_their_rate():
    plain, canaries = (simulate("clean", Policy(canary_rate=rate), **SMALL).metrics for rate in (0.0, 0.2))
    assert 0.08 < canaries["overhead"] - plain["overhead"] < 0.3


def test_too_little_capacity_shows_as_a_backlog():
    starved, ample = (simulate("clean", **TINY, leases_per_hour=rate).metrics for rate in (0.02, 5))
    assert starved["waiting"] > 40 > 5 > ample["waiting"]
    assert starved["wrong_ppm"] > 100_000


def test_adaptive_refresh_is_fresher_for_fewer_fetches():
    adaptive = simulate("varied", **SMALL).metrics
    fixed = simulate("varied", **SMALL, adaptive=False, window_hours=48).metrics
    assert adaptive["leases"] < fixed["leases"]
    assert adaptive["mismatch"] < fixed["mismatch"]


def test_a_behaviour_of_your_own_is_caught_and_traced():
    @dataclass
    class Vandal(Behaviour):
        joins: float = 2

        def answer(self, visit):
            return "<b>spam</b>"

    result = simulate(Scenario(name="<i>", mix=[(0.1, Vandal())]), trace=True, **TINY)
    vandals = result.devices.filter(behaviour="Vandal").drop_nulls("revoked")
    last = result.scores.join(vandals, on="device").filter(pl.col("hour") == pl.col("revoked"))
    assert last["overall"].max() > Policy().revoke
    assert result.votes["reason"].str.contains("the risk of").any()
    assert "<i>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "sibyl"}, "Try sybil"),
        ({"policy": "bionc"}, "no policy 'bionc'"),
        ({"policy": "missing.json"}, "Can't read missing.json"),
        ({"policy": {"treshold": 0.1}}, "did you mean `threshold`"),
        ({"policy": dict}, "no policy"),
        ({"seed": -1}, "seed"),
        ({"device": 3}, "`device` is not a setting .did you mean `devices`"),
        ({"ads": 10**9}, "`ads` can't be 1000000000: input should be less"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(BadInput, match=message):
        simulate(**arguments)


def test_the_command_takes_a_policy_file_and_agrees_with_the_function(tmp_path):
    path = Policy(threshold=0.01).save(tmp_path / "thrifty.json")
    size = [f"--set={name}={value}" for name, value in TINY.items()]
    ran = CliRunner().invoke(
        main, ["simulate", "-s", "lazy", "-p", str(path), "--seed", "4", "--json", *size]
    )
    assert json.loads(ran.output)["overhead"] == simulate("lazy", path, 4, **TINY).metrics["overhead"]
    assert "boinc" in CliRunner().invoke(main, ["simulate", "-p", "boinc", *size]).output
    refused = CliRunner().invoke(main, ["simulate", "--set", "days=soon"])
    assert (refused.exit_code, "days" in refused.output) == (1, True)


@pytest.mark.parametrize("scenario", ["shirk", "withhold"])
def test_hidden_changes_do_less_harm_than_under_confirm_on_change(scenario):
    ours, theirs = (simulate(scenario, policy, **SMALL).metrics for policy in ("default", "confirm"))
    assert 2 * ours["wrong_ppm"] < theirs["wrong_ppm"]


def test_a_cheat_that_is_honest_only_in_small_leases_is_found_out(monkeypatch):
    class BoardHider(Behaviour):
        joins = 0

        def answer(self, visit):
            return visit.served if visit.served and visit.day >= 8 and visit.batch >= 10 else visit.live

    scenario = Scenario(mix=[(0.2, BoardHider())], boards=True, ads=1200, devices=40, days=30)
    tested = simulate(scenario).metrics["wrong_ppm"]
    monkeypatch.setattr(Trust, "hides_check", Scheme.hides_check)
    assert 5 * tested < simulate(scenario).metrics["wrong_ppm"]


def test_a_shared_fault_gets_nobody_revoked():
    result = simulate(Scenario(mix=[(1 / 3, Misreader(share=1, since=10, until=30))]), trace=True, **SMALL)
    assert result.scores["cause"].str.contains("shared fault").any()
    assert result.metrics["wrongly_revoked"] == 0


def test_lists_make_ads_fresher_and_a_strangers_stale_list_is_caught():
    plain, listed = (simulate("rhythms", **SMALL, lists=share).metrics for share in (0, 1))
    assert listed["mismatch"] * listed["leases"] < 0.8 * plain["mismatch"] * plain["leases"]
    lazy = Scenario(mix=[(0.2, Sleeper(Lazy(), turns=10))], lists=1, adaptive=True)
    ours, unchecked = (simulate(lazy, policy, **SMALL).metrics for policy in ("default", "none"))
    assert ours["caught"] > 0.3
    assert 10 * ours["wrong_ppm"] < unchecked["wrong_ppm"]


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_survives_json(name):
    written = json.loads(json.dumps(SCENARIOS[name].as_json(), allow_nan=False))
    assert scenario_of(written).as_json() == written


def test_the_command_takes_a_scenario_file_and_a_share_of_cheats(tmp_path):
    mix = [{"devices": 0.05, "behaviour": "sleeper", "turns": 2, "then": {"behaviour": "Liar"}}]
    (path := tmp_path / "mine.json").write_text(json.dumps({"mix": mix, **TINY}), encoding="utf-8-sig")
    ran = json.loads(
        CliRunner().invoke(main, ["simulate", "-s", str(path), "--cheats", "0.2", "--json"]).output
    )
    same = simulate(Scenario(mix=[(0.2, Sleeper(Liar(), turns=2))]), **TINY)
    assert (ran["scenario"], ran["overhead"]) == ("mine at 20%", same.metrics["overhead"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"devices": 0.1, "behaviour": "Lasy"}, "Try Lazy"),
        ({"behaviour": "Lazy"}, "needs `devices`"),
        ({"devices": 0.1, "behaviour": "Lazy", "rat": 1}, "did you mean `rate`"),
        ({"devices": 0.1, "behaviour": "Colluder", "share": 20}, "`share` must be from 0 to 1"),
        ({"devices": 0.1, "behaviour": "Cheat", "says": "maybe"}, "`says` can't be 'maybe'"),
        ({"devices": 0.1, "behaviour": "Sleeper"}, "`then`"),
    ],
)
def test_a_wrong_behaviour_is_named(entry, message):
    with pytest.raises(BadInput, match=message):
        simulate({"mix": [entry]})
