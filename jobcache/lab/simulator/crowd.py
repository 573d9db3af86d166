"""Tables of task, worker and label: replaying them, beside the methods that read every label at once."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np
import polars as pl

from jobcache.contract import BadInput
from jobcache.lab.simulator.model.schemes import Member
from jobcache.lab.simulator.replay import Recorded, Replay, replay
from jobcache.lab.simulator.running import AnyPolicy
from jobcache.tabular.tables import Column, Table, read_table
from jobcache.trust import Policy, Scope, TaskTrust
from jobcache.trust.policy import HOUR

MAX_CLASSES = 30  # with more, labels are open-ended, and Dawid-Skene does not apply

_TASK = Column("task", aliases=("task id", "item", "question"), required=True)
_WORKER = Column("worker", aliases=("worker id", "device", "annotator"), required=True)
_LABEL = Column("label", aliases=("answer", "value"), required=True)
_TRUTH = Column("truth", aliases=("true label", "gold", "label", "answer"), required=True)

# People err far more often than parsers, and a wrong label is no reason to ban one. Tuned on the RTE set.
CROWD_POLICY = Policy(
    honest_error=0.1, leniency=0.7, bad_error=0.3, one_shot_threshold=0.02, max_votes=15, audit_rate=0.0,
    floor=-4.0, vetted=-2.0, start=-0.5, suspect=29.0, revoke=30.0,
)  # fmt: skip


def read_labels(table: Table) -> pl.DataFrame:
    """Each worker's last label for each task. Rows that lack one of the three are left out."""
    labels = _tidy(read_table(table, [_TASK, _WORKER, _LABEL]), "task", "worker", "label")
    if labels.is_empty():
        raise BadInput("The table holds no row with a task, a worker and a label.")
    return labels.unique(["task", "worker"], keep="last", maintain_order=True)


def read_truth(table: Table | None) -> dict[str, str]:
    """Each task's true label."""
    return {} if table is None else dict(_tidy(read_table(table, [_TASK, _TRUTH]), "task", "truth").rows())


def replay_labels(
    labels: Table, policy: AnyPolicy = "default", truth: Table | None = None, seed: int = 0
) -> Replay:
    """Replay a table as one-shot tasks, in a random order, as it has no times."""
    return _replay(read_labels(labels), policy, read_truth(truth), seed)


def compare(
    labels: Table,
    truth: Table | None = None,
    policies: Mapping[str, AnyPolicy] | None = None,
    orders: int = 3,
) -> pl.DataFrame:
    """Accuracy and labels used: majority vote, Dawid-Skene, and each policy's mean over some random orders.

    Without a truth, accuracy is agreement with the majority of all labels.
    """
    table, known = read_labels(labels), read_truth(truth)
    tasks, classes = (sorted(set(table[name])) for name in ("task", "label"))
    counts = table.group_by("task", "label").len().sort("task", "label")
    leaders = counts.filter(pl.col("len") == pl.col("len").max().over("task"))
    expected = dict(leaders.select("task", "label").rows()) if truth is None else known
    scored = [task for task in tasks if task in expected]
    if not scored:
        raise BadInput("The truth names none of the labelled tasks.")
    tied = leaders.with_columns(share=1 / pl.len().over("task"))  # a tie earns its share of the credit
    credit = sum(share for task, label, _, share in tied.rows() if expected.get(task) == label)
    everything = table.height / len(tasks)
    rows = [("majority vote", credit / len(scored), everything)]
    if len(classes) <= MAX_CLASSES:
        answers = dawid_skene(table)
        rows.append(("Dawid-Skene", fmean(answers[task] == expected[task] for task in scored), everything))
    for name, policy in (policies or {"default": "default", "crowd": CROWD_POLICY}).items():
        runs = pl.DataFrame([_replay(table, policy, expected, seed).metrics for seed in range(orders)])
        accuracy, used = runs.select("accuracy", "labels_per_task").mean().row(0)
        rows.append((name, accuracy, used))
    return pl.DataFrame(rows, ["method", "accuracy", "labels_per_task"], orient="row")


def dawid_skene(labels: pl.DataFrame, rounds: int = 100, tolerance: float = 1e-5) -> dict[str, str]:
    """Each task's likeliest label, by EM over the workers' confusion matrices, starting from the majority."""
    (tasks, task), (workers, worker), (classes, label) = (
        np.unique(labels[name].to_numpy().astype(str), return_inverse=True)
        for name in ("task", "worker", "label")
    )
    belief = np.zeros((len(tasks), len(classes)))
    np.add.at(belief, (task, label), 1)
    belief /= belief.sum(axis=1, keepdims=True)
    for _ in range(rounds):
        confusion = np.full((len(workers), len(classes), len(classes)), 1e-10)  # worker, given, true
        np.add.at(confusion, (worker, label), belief[task])
        confusion /= confusion.sum(axis=1, keepdims=True)
        evidence = np.tile(np.log(belief.mean(axis=0) + 1e-10), (len(tasks), 1))
        np.add.at(evidence, task, np.log(confusion[worker, label]))
        earlier, belief = belief, np.exp(evidence - evidence.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        if np.abs(belief - earlier).max() < tolerance:
            break
    return dict(zip(tasks.tolist(), classes[belief.argmax(axis=1)].tolist(), strict=True))


def _tidy(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Spreadsheets change letter case, and write 1 as 1.0 or 1e+00."""
    text = pl.col(names).str.normalize("NFKC").str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "$1")
    number = text.cast(pl.Float64, strict=False)
    whole = text.str.contains(r"^-?\d(\.\d+)?e[+-]\d\d$") & (number % 1 == 0) & (number.abs() < 1e15)
    spelled_out = number.cast(pl.Int64, strict=False).cast(pl.String)
    return table.select(pl.when(whole).then(spelled_out).otherwise(text)).drop_nulls()


def _replay(labels: pl.DataFrame, policy: AnyPolicy, expected: dict[str, str], seed: int) -> Replay:
    rng, scope = np.random.default_rng(seed), Scope("annotate", "crowd", "1")
    rows = labels.sort("task", "worker").rows()
    classes = labels["label"].n_unique()
    cell = TaskTrust(one_shot=True, choices=classes if classes <= MAX_CLASSES else None)
    by_task: dict[str, list[tuple[str, str]]] = {}
    for index in rng.permutation(len(rows)).tolist():
        task, worker, label = rows[index]
        by_task.setdefault(task, []).append((worker, label))
    votes = [
        Recorded(task, Member(worker, worker), scope, label, cell, number * HOUR)  # each a reading of its own
        for number, (task, given) in enumerate(by_task.items())
        for worker, label in given
    ]
    return replay(votes, policy, expected, seed)
