import joblib
import polars as pl
import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.lab.simulator import Scheme, sweeps
from jobcache.lab.simulator.run_keys import run_key
from jobcache.lab.simulator.sweeps import grid, summarize, sweep
from jobcache.lab.simulator.tuning import (
    choose,
    fleet_sizes,
    predicted_overhead,
    rerun,
    search_policies,
    worst_case,
)
from jobcache.trust import Policy

TINY = {"ads": 80, "ads_per_source": 8, "devices": 20, "days": 14, "offline_hours": 0}
POLICIES = grid(threshold=[0.0001, 0.0017, 0.5])


def run(**how):
    return sweep([*POLICIES, "boinc"], ["junk"], range(2), **TINY, **how)


@pytest.fixture(scope="module")
def runs():
    return run()


def test_a_sweep_is_tidy(runs):
    assert runs.select("policy", "scenario", "seed").n_unique() == runs.height == 8
    assert runs.filter(seed=0)["threshold"].to_list() == [0.0001, 0.0017, 0.5, None]


def test_two_processes_give_the_same_frame(runs):
    assert run(jobs=2).equals(runs)


def test_a_local_dask_cluster_gives_the_same_frame(runs):
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        assert run().equals(runs)
        assert client.run(
            lambda: "jobcache.lab.simulator.model.engine" in __import__("sys").modules
        ).popitem()[1]


def test_a_killed_sweep_runs_only_what_is_missing(runs, tmp_path, monkeypatch):
    run(resume=(path := tmp_path / "runs.jsonl"))
    path.write_bytes(path.read_bytes()[:-20])
    ran, real = [], sweeps.simulate
    monkeypatch.setattr(sweeps, "simulate", lambda *given: ran.append(given) or real(*given))
    assert run(resume=path).equals(runs)
    assert run(resume=path).equals(runs)
    assert len(ran) == 1


def test_a_sweep_never_appends_to_another_file(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    with pytest.raises(BadInput, match="not a sweep's own file"):
        run(resume=path)


def test_a_redefined_class_is_not_resumed_from_its_old_runs():
    def define(needed):
        class Mine(Scheme):
            def choose(self, task):
                return task.votes[-1][1] if len(task.votes) >= needed else None

        return Mine()

    assert run_key(define(1)) == run_key(define(1)) != run_key(define(2))


def test_a_changed_helper_or_list_in_a_notebook_is_not_resumed_either():
    def define(cells):
        notebook = {"Scheme": Scheme, "__name__": "notebook"}
        exec(f"{cells}\nclass Mine(Scheme):\n def choose(self, task): return pick(task)", notebook)
        return run_key(notebook["Mine"]())

    cells = "NEEDED = [1]\ndef pick(task): return task.votes[NEEDED[0]] or pick(task)"
    edits = cells, cells.replace("[1]", "[2]"), cells.replace(" or ", " and ")
    assert define(cells) == define(cells)
    assert len(set(map(define, edits))) == 3


def test_no_failure_is_reported_with_an_upper_bound():
    runs = sweep("default", "clean", range(2), **TINY, error_rate=0)
    row = summarize(runs).row(0, named=True)
    assert row["wrong_ppm"] == row["wrongly_revoked"] == 0
    assert row["wrong_ppm_high"] == pytest.approx(3e6 * 48 / runs["ad_hours"].sum())
    assert row["wrongly_revoked_high"] > 0
    assert summarize(runs.filter(seed=0)).row(0, named=True)["wrong_ppm_high"] > row["wrong_ppm_high"]
    assert row["overhead_low"] < row["overhead"] < row["overhead_high"]


def test_the_cheapest_policy_within_the_budget_is_chosen_checked_and_saved(runs, tmp_path):
    assert not worst_case(runs).filter(policy="threshold=0.0001")["pareto"].item()
    choice = choose(runs, POLICIES, ["junk"], 5000, 0.2, **TINY)
    assert (choice.label, choice.fits, choice.holds) == ("default", True, True)
    assert choose(runs, POLICIES, ["junk"], 1e6, 1, **TINY).label == "threshold=0.5"
    assert not choose(runs, POLICIES[2:], ["junk"], 100, **TINY).fits
    saved = Policy.load(choice.save(tmp_path / "policy.json"))
    assert (saved.provenance["seeds"], saved.provenance["fresh_seeds"]) == ([0, 1], [2, 3])
    assert not saved.adaptive_refresh, "it was tuned on a fixed schedule"
    assert predicted_overhead(saved) == (choice.check["overhead"].item(),) * 2
    assert rerun(tmp_path / "policy.json").policy == saved
    with pytest.raises(BadInput, match="wasn't tuned here"):
        choice.save(Policy().save(tmp_path / "by-hand.json"))


def test_a_choice_is_judged_by_its_bound_and_says_how_many_seeds_would_settle_it(runs):
    choice = choose(runs, POLICIES, ["junk"], 100, 1, **TINY)
    assert (choice.label, choice.check["wrong_ppm"].item()) == ("default", 0)
    assert choice.policy.missed_its_budget
    exact = 3e6 * 48 / runs["ad_hours"][0] / 100
    assert exact <= choice.seeds_needed <= 1.15 * exact
    assert f"about {choice.seeds_needed} seeds" in repr(choice)


def test_a_failed_study_spares_a_good_file_and_a_broker_refuses_it(runs, tmp_path):
    good = choose(runs, POLICIES, ["junk"], 5000, 0.2, **TINY).save(tmp_path / "policy.json")
    before = good.read_bytes()
    failed = choose(runs, POLICIES[2:], ["junk"], 100, **TINY).save(good)
    assert (failed.name, good.read_bytes()) == ("policy.over-budget.json", before)
    with jobcache.open(tmp_path / "jobs.db") as cache:
        with pytest.raises(BadInput, match="not loaded"):
            cache.admin.load_policy(failed, "tuned")
        assert cache.admin.actions().is_empty()
        assert "warning" not in cache.admin.load_policy(good, "tuned").effect
        assert "error budget" in cache.admin.load_policy(failed, over_budget=True).effect["warning"]
    load = ["admin", "policy", str(failed), "--reason", "tuned", "--store", str(tmp_path / "jobs.db")]
    refused, insisted = CliRunner().invoke(main, load), CliRunner().invoke(main, [*load, "--over-budget"])
    assert (refused.exit_code, "--over-budget" in refused.output) == (1, True)
    assert (insisted.exit_code, "To undo" in insisted.output) == (0, True)


def test_a_scheme_of_ones_own_can_be_chosen_but_not_saved(tmp_path):
    class Trusting(Scheme):
        def choose(self, task):
            return task.votes[0][1]

    policies = [Trusting(), Policy()]
    choice = choose(sweep(policies, ["junk"], range(2), **TINY), policies, ["junk"], 1e6, 1, **TINY)
    assert choice.label == "Trusting"
    with pytest.raises(BadInput, match="a broker can't load"):
        choice.save(tmp_path / "policy.json")


def test_a_search_starts_from_the_default_and_finds_a_cheaper_policy():
    space = {"threshold": (0.1, 0.5), "proven_after": (5, 10)}
    tried, runs = search_policies(["clean"], 1e6, 1, range(2), 3, space, adaptive=True, **TINY)
    choice = choose(runs, tried, ["clean"], 1e6, 1, adaptive=True, **TINY)
    assert (tried[0], len(tried)) == (Policy(), 3)
    assert choice.policy.threshold >= 0.1
    assert choice.policy.adaptive_refresh
    with pytest.raises(BadInput, match="did you mean `threshold`"):
        search_policies(["clean"], space={"treshold": (0.1, 0.5)})


def test_a_larger_fleet_keeps_up():
    sizes = fleet_sizes([40, 2], ads=200, days=8, leases_per_hour=0.5)
    assert sizes.select("devices", "keeps_up").equals(
        pl.DataFrame({"devices": [2, 40], "keeps_up": [False, True]})
    )
