from jobcache.lab.simulator import simulate
from jobcache.trust import Policy
from tests.lab.notebooks import run_notebook


def test_the_fleet_notebook_reports_the_run_that_it_names(tmp_path):
    run = run_notebook("fleet_simulation", tmp_path)
    assert run.summary["metrics"]["overhead"] == simulate(devices=60, ads=800, days=45).metrics["overhead"]
    assert run.charts == 3
    assert "the smallest that keeps up with 800 ads" in run.text


def test_the_tuning_notebook_writes_a_policy_and_replays_real_votes(tmp_path):
    simulate("clean", store=tmp_path / "votes.db", devices=5, ads=6, days=3)
    (tmp_path / "labels.csv").write_text("task,worker,label\n1,a,x\n1,b,x\n2,a,y\n2,b,y\n", encoding="utf-8")
    small = {"ads": 60, "devices": 12, "days": 14, "seeds": 2, "trials": 3}
    small["scenarios"] = [{"name": "mine", "mix": [{"devices": 0.1, "behaviour": "Liar"}]}]
    run = run_notebook("trust_tuning", tmp_path, replay="votes.db", labels="labels.csv", **small)
    assert (
        Policy.load(tmp_path / "policy.json").provenance["fresh_seeds"]
        == run.summary["fresh_seeds"]
        == [2, 3]
    )
    assert {row["votes"] for row in run.summary["replays"]} == {"store", "labels"}
    assert run.charts == 4
    assert run.summary["worlds"][0]["mix"] == [{"devices": 0.2, "behaviour": "Liar", "rate": 1.0}]
    assert run.summary["worlds"][0]["adaptive"]


def test_the_worst_case_notebook_reports_each_policys_worst_cheat(tmp_path):
    small = {"ads": 80, "devices": 15, "days": 12, "trials": 4, "policies": ["default", "none"]}
    run = run_notebook("worst_case", tmp_path, **small)
    ours, unchecked = run.summary["worst"]
    assert ours["wrong_ppm"] < unchecked["wrong_ppm"]
    assert "The worst cheat found leaves default wrong for" in run.text
    assert run.charts == 1
