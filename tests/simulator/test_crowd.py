from random import Random

import polars as pl
import pytest

from jobcache.contract import BadInput
from jobcache.lab.simulator.crowd import CROWD_POLICY, compare, read_labels, replay_labels


@pytest.fixture(scope="module")
def crowd():
    """Four careful workers and five who guess."""
    rng = Random(0)
    truth = {str(task): rng.choice("abc") for task in range(300)}
    rows = [
        (task, f"w{worker}", right if worker < 4 and rng.random() < 0.85 else rng.choice("abc"))
        for task, right in truth.items()
        for worker in range(9)
    ]
    labels = pl.DataFrame(rows, ["task", "worker", "label"], orient="row")
    return labels, pl.DataFrame({"task": list(truth), "truth": list(truth.values())})


def test_learning_who_is_careful_beats_the_majority_with_fewer_labels(crowd):
    rows = {method: (accuracy, labels) for method, accuracy, labels in compare(*crowd, orders=1).rows()}
    assert rows["Dawid-Skene"][0] > rows["crowd"][0] - 0.02 > rows["majority vote"][0] - 0.02
    assert rows["crowd"][1] < rows["majority vote"][1] == 9


def test_a_baseline_takes_only_the_labels_that_it_asks_for(crowd):
    assert replay_labels(crowd[0], "none", crowd[1]).metrics["labels_per_task"] == 1


def test_a_spreadsheet_gives_the_same_labels(tmp_path):
    (path := tmp_path / "labels.csv").write_text(
        "\ufeffOur labels;;\r\n\r\nTask;WORKER;Label\r\n1;Ann;1,0\r\n;;\r\n1;bo;YES\r\n1;ann;2.0e+00\r\n",
        encoding="utf-8",
        newline="",
    )
    assert read_labels(path).rows() == [("1", "bo", "yes"), ("1", "ann", "2")]


def test_a_truth_for_other_tasks_is_refused(crowd):
    with pytest.raises(BadInput, match="none of the labelled tasks"):
        compare(crowd[0], pl.DataFrame({"task": ["x"], "truth": ["a"]}))


def test_on_real_labels_it_matches_dawid_skene_with_fewer(shared):
    folder = shared / "data" / "crowd"
    rows = compare(folder / "rte.labels.csv", folder / "rte.truth.csv", {"crowd": CROWD_POLICY}, orders=1)
    majority, dawid_skene, ours = rows["accuracy"]
    assert (majority, dawid_skene) == pytest.approx((0.897, 0.927), abs=0.002)
    assert ours > 0.91
    assert rows["labels_per_task"][2] < 6
