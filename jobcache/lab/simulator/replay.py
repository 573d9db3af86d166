"""Try a policy on votes that were really cast: a store's own, or a table of task, worker and label.

A replay can only leave votes out. Where a policy wants one more than was recorded, the task is undecided.
"""

from collections import Counter
from copy import copy
from dataclasses import dataclass

import polars as pl

from jobcache.contract import BadInput
from jobcache.lab.simulator.model.schemes import Member, Task
from jobcache.lab.simulator.running import AnyPolicy, label_of, scheme_of
from jobcache.trust import Scope, TaskTrust


@dataclass(slots=True)
class Recorded:
    """One vote, as it was cast."""

    task: str | None  # None for a confirmation, which only adds to its device's record
    member: Member
    scope: Scope
    value: str
    cell: TaskTrust  # as it was before the task's first vote
    at: float = 0.0


@dataclass(frozen=True, repr=False)
class Replay:
    """What a policy made of recorded votes."""

    policy: str
    answers: pl.DataFrame  # task, answer, decided, votes (used), and expected where it is known
    revoked: list[str]

    @property
    def metrics(self) -> dict[str, float | None]:
        """`accuracy` counts an undecided task by its leading answer."""
        return self.answers.select(
            accuracy=(pl.col("answer").fill_null("") == pl.col("expected")).mean(),
            labels_per_task=pl.col("votes").mean(),
            undecided=1 - pl.col("decided").mean(),
            revoked=len(self.revoked),
        ).row(0, named=True)

    def __repr__(self) -> str:
        return f"Replay of {self.answers.height:,} tasks under {self.policy}: {self.metrics}"


def replay(
    votes: list[Recorded],
    policy: AnyPolicy,
    expected: dict[str, str],
    seed: int = 0,
) -> Replay:
    """Offer the votes in order. The policy takes those that it would have asked for."""
    if not any(vote.task for vote in votes):
        raise BadInput("There are no votes to replay.")
    scheme = scheme_of(policy)
    scheme.start(seed)
    members = dict.fromkeys(vote.member for vote in votes)
    for member in members:
        scheme.enroll(member, 0)
    scheme.attend(list(members), 0)
    tasks: dict[str, Task] = {}
    used: Counter[str | None] = Counter()
    decided: set[str] = set()
    revoked: set[str] = set()
    for vote in votes:
        task = tasks.get(vote.task or "") or Task(len(tasks), 0, copy(vote.cell))
        if vote.task:
            tasks[vote.task] = task
        repeats = any(voter.cohort == vote.member.cohort for voter, _ in task.votes)
        if repeats or vote.member.id in revoked or vote.task in decided:
            continue
        # Recorded rounds are all changes, so they must not teach one source its rate of change.
        task.source = 0 if task.cell.one_shot else task.id + 1
        scheme.vote(task, vote.member, vote.scope, vote.value, vote.at, False)
        used[vote.task] += 1
        if vote.task and not task.open:
            decided.add(vote.task)
        revoked.update(scheme.revoked)
        scheme.revoked.clear()
    rows = [
        (name, scheme.leading(task), name in decided, used[name], expected.get(name))
        for name, task in tasks.items()
    ]
    schema = {"task": str, "answer": str, "decided": bool, "votes": int, "expected": str}
    return Replay(label_of(policy), pl.DataFrame(rows, schema, orient="row"), sorted(revoked))
