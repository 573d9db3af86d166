"""Try a policy on votes that were really cast: a store's own, or a table of task, worker and label.

A replay can only leave votes out. Where a policy wants one more than was recorded, the task is undecided.
"""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from jobcache.contract import BadInput
from jobcache.lab.simulator.running import AnyPolicy, label_of, scheme_of
from jobcache.lab.simulator.schemes import Member, Task, Trust
from jobcache.trust import Cell, Scope


@dataclass(slots=True)
class Recorded:
    """One vote, as it was cast."""

    task: str
    member: Member
    scope: Scope
    value: str
    at: float = 0.0
    source: str = ""
    one_shot: bool = True
    check: bool = False  # it was asked for only because earlier votes left the task open


@dataclass(frozen=True, repr=False)
class Replay:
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
    choices: int | None = None,
) -> Replay:
    """Offer the votes in order. The policy takes those that it would have asked for."""
    if not votes:
        raise BadInput("There are no votes to replay.")
    scheme = scheme_of(policy)
    scheme.start(seed)
    members = dict.fromkeys(vote.member for vote in votes)
    for member in members:
        scheme.enroll(member)
    if isinstance(scheme, Trust) and len({member.cohort for member in members}) < scheme.policy.max_votes:
        scheme.census(list(members))
    tasks: dict[str, Task] = {}
    sources: dict[str, int] = {}
    used: Counter[str] = Counter()
    revoked: set[str] = set()
    for vote in votes:
        if vote.task not in tasks:
            source = sources.setdefault(vote.source, len(sources))
            tasks[vote.task] = Task(len(tasks), source, Cell(vote.one_shot, choices=choices), open=True)
        task = tasks[vote.task]
        if vote.member.id in revoked or (vote.check and not task.open):
            continue
        if any(voter.cohort == vote.member.cohort for voter, _ in task.votes):
            continue
        scheme.vote(task, vote.member, vote.scope, vote.value, vote.at, False)
        used[vote.task] += 1
        revoked.update(scheme.revoked)
        scheme.revoked.clear()
    rows = [
        (name, scheme.leading(task), task.cell.value is not None, used[name], expected.get(name))
        for name, task in tasks.items()
    ]
    schema = {"task": str, "answer": str, "decided": bool, "votes": int, "expected": str}
    return Replay(label_of(policy), pl.DataFrame(rows, schema, orient="row"), sorted(revoked))
