"""What differs between kinds of task. Leasing, voting, trust and rollback are the same for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from msgspec import Struct

from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Observation, Task, TaskClass, TaskError, sha256
from jobcache.contract.hashes import sorted_json
from jobcache.store.ads import Cells
from jobcache.store.tables import LaneRow, StoredValidators, TaskRow, VoteRow
from jobcache.trust import TaskTrust

SUPPORTING = ("admitted", "confirmed")  # the states of a vote that won its round


def digest_of(value: Any) -> str:
    """A short hash of a value. Only brokers compare these, so other languages need not match them."""
    return sha256(sorted_json(value))[:32]


def read_as(adapter_version: str, app_version: str, vouched: bool) -> str:
    """A task's `read_as`: which code gave its value, and whether a vouched device ran it."""
    return f"{adapter_version} {app_version}{' vouched' * vouched}"


class DueTask(Struct, gc=False):
    """The columns of a task that leasing reads. The database bills each byte that it sends.

    Those with defaults are not read when a vouched device observes, as no trust rule is asked then.
    """

    task_id: str
    url: str
    due_at: float | None
    listed: bool
    answered_at: float | None
    validators: StoredValidators | None
    voters: str | None
    rounds: int | None
    failed_by: str | None = None
    trust_state: TaskTrust | None = None
    ad_id: str | None = None
    input: Any = None


@dataclass(slots=True)
class Claim:
    """What one answer says, in the form that its vote keeps."""

    answer: str
    body: Any = None
    texts: dict[str, str] = field(default_factory=dict)  # by the text ids that the body holds
    evidence: Any = None
    has_responses: bool = False  # its evidence names raw responses that were kept
    repeat_key: str | None = None  # equal keys are sure to have equal digests
    validators: tuple[str | None, str | None, str | None] | None = None  # as in `StoredValidators`


@dataclass(slots=True)
class Admitted:
    """A task whose round was just decided. Changes to `task` are saved."""

    task: TaskRow
    changed: bool  # its value is new
    claim: Any  # the body of a claim that won
    votes: list[VoteRow]  # if it changed: all of the task's votes, this round's too
    restored: bool = False  # by a rollback or its undo: nothing was read
    read_as: str | None = None  # if the winning answer is complete, and newer than its source's list


@dataclass(slots=True)
class AdChange:
    """An ad that is new, or whose cells changed. Long fields hold text ids."""

    ad_id: str
    url: str
    role_id: str
    cells: Cells | None  # None: a rollback or retention removed the ad
    changed: list[str]  # every field of a new ad
    former_id: str | None = None  # if its language changed


class TaskHandler(ABC):
    """One kind of task. Each call handles a whole batch inside the broker's transaction."""

    task_class: TaskClass
    version: str | None = None  # an enricher's; adapters have theirs in their spec
    one_shot = True  # the right answer never changes, so the task ends once it is admitted
    is_recomputable = False  # its answer is cheap, and follows from what is stored

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        """The tasks as a device gets them. One that is left out counts as done."""
        return [
            Task(task_id=task.task_id, url=task.url, ad_id=task.ad_id, input=task.input) for task in tasks
        ]

    def lease_settings(self, tx: Transaction) -> dict[str, Any]:
        """What a device needs for every task of a lease, such as a model pack."""
        return {}

    @abstractmethod
    def claim(self, tx: Transaction, lane: LaneRow, task: TaskRow, answer: Any) -> Claim | TaskError:
        """Read an answer, or say that it is a failure to retry. Raise Refused for one that makes no sense."""

    def reconcile(self, tx: Transaction, claims: list[tuple[Claim, list[VoteRow]]]) -> None:  # noqa: B027
        """Adjust claims in the light of their tasks' earlier votes, before they are compared."""

    def digest(self, task: TaskRow, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> str:
        """The value that a claim votes for: that of an earlier vote which agrees with it, else its own."""
        same = (v.digest for v in votes if v.claim is not None and self.agree(v.claim, claim.body))
        return next(same, None) or digest_of(claim.body)

    def agree(self, first: Any, second: Any) -> bool:
        """Whether two claims' bodies vote for the same value."""
        return bool(first == second)

    def adds_to(self, claim: Claim, adapter_id: str, votes: list[VoteRow]) -> bool:
        """Whether a claim that only confirms the current value must be kept all the same."""
        return False

    @abstractmethod
    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        """Write what was admitted."""

    def restore(
        self, tx: Transaction, tasks: list[TaskRow], votes: dict[str, list[VoteRow]]
    ) -> dict[str, str]:
        """After a rollback or its undo, write what the votes now give. Returns each standing digest."""
        standing = {t.task_id: won[-1] for t in tasks if (won := winners(votes[t.task_id]))}
        self.retract(tx, tasks)
        again = [
            Admitted(task, True, standing[task.task_id].claim, votes[task.task_id], restored=True)
            for task in tasks
            if task.task_id in standing
        ]
        self.admit(tx, again)
        return {task_id: vote.digest for task_id, vote in standing.items()}

    def failed(self, tx: Transaction, failures: list[tuple[TaskRow, TaskError]]) -> None:  # noqa: B027
        """Note the tasks that will be tried again."""

    def retract(self, tx: Transaction, tasks: list[TaskRow]) -> None:  # noqa: B027
        """Take back what `admit` wrote for these tasks."""

    def ads_changed(self, tx: Transaction, changes: list[AdChange]) -> None:  # noqa: B027
        """Queue the work that new or changed cells call for."""


def handlers_of(tx: Transaction) -> Mapping[str, TaskHandler]:
    """The broker's handlers, by the kind of lane that each serves."""
    return cast("Mapping[str, TaskHandler]", tx.handlers)


def failure_of(observation: Observation) -> TaskError | None:
    """The error that ended a failed Observation."""
    return observation.errors[-1] if observation.status == "failed" else None


def winners(votes: list[VoteRow]) -> list[VoteRow]:
    """One winning vote for each round that stands, oldest first.

    A round that a rollback took votes from stands only if its value still leads.
    """
    rounds: dict[int, list[VoteRow]] = {}
    for vote in votes:
        if vote.round is not None:
            rounds.setdefault(vote.round, []).append(vote)
    standing = []
    for _, voted in sorted(rounds.items()):
        counted = [vote for vote in voted if not vote.left_out_by]
        support = [vote for vote in counted if vote.state in SUPPORTING]
        leads = len(counted) == len(voted) or 2 * len(support) > len(counted)
        if leads and (claims := [vote for vote in support if vote.answer != "unchanged"]):
            standing.append(max(claims, key=lambda vote: (vote.cast_at, vote.vote_id)))
    return standing
