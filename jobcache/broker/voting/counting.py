"""Counting a batch of votes: ask the trust rules about each, then write down what they decided."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select

from jobcache import trust
from jobcache.broker.state import pacing
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.devices import LOCAL
from jobcache.broker.state.handler import Admitted, Claim, handlers_of, read_as
from jobcache.broker.state.queue import make_due
from jobcache.broker.state.repository import TrustRepository, keep_trust, trust_of
from jobcache.broker.state.transaction import Transaction, random_id
from jobcache.store.rows import by_key, delete_in, insert_new, put, read, read_all, rows_in
from jobcache.store.tables import (
    LaneRow,
    ScoreEventRow,
    SourceRow,
    StoredValidators,
    TaskRow,
    VoteRow,
    score_events,
    tasks,
    votes,
)
from jobcache.store.texts import write_texts

_OUTDATED = "replaced by a later vote, or its device lost its standing"


@dataclass(slots=True)
class Ballot:
    """One accepted answer, before it is counted as a vote."""

    task: TaskRow
    claim: Claim
    vote_id: str
    breach: bool = False
    canary: bool = False
    leased_at: float = 0.0


class VoteCounter:
    """The votes of one device in one lane. However many there are, it runs the same few statements."""

    def __init__(
        self,
        tx: Transaction,
        repository: TrustRepository,
        lane: LaneRow,
        device: trust.Device,
        scope: trust.Scope,
        source: SourceRow | None,
        app_version: str,
    ) -> None:
        self.tx, self.repository, self.device, self.scope = tx, repository, device, scope
        self.window, self.app_version = pacing.longest_wait(tx, source), app_version
        self.handler = handlers_of(tx)[lane.kind]
        self.shortest = min(pacing.shortest_wait(tx, lane, source), self.window)
        self.listed_at = (source and source.listed_at) or 0.0
        self.stats = lane.stats or trust.SourceStats()
        self.votes_to_save: list[VoteRow] = []
        self.texts: dict[str, str] = {}
        self.admitted: list[Admitted] = []
        self.steps: list[tuple[str, trust.ScoreChange]] = []
        self.consequences: dict[tuple[str, str, str], trust.Consequence] = {}

    def cast(self, ballots: list[Ballot]) -> None:
        """Have the trust rules decide each ballot, and write the votes, the values and the scores."""
        if not ballots:
            return
        db = self.tx.db
        task_trusts = [trust_of(ballot.task, self.handler.one_shot) for ballot in ballots]
        self.repository.load_families([self.scope.family])
        self.repository.load_voters(task_trusts)
        if not self.device.vouched:
            self.repository.take_census()
        history = votes_of(self.tx, (b.task.task_id for b in ballots if _needs_history(b)))
        self.handler.reconcile(self.tx, [(b.claim, history[b.task.task_id]) for b in ballots])
        for ballot, task_trust in zip(ballots, task_trusts, strict=True):
            self._count(ballot, task_trust, history[ballot.task.task_id])
        write_texts(db, self.texts)
        forgotten = self._not_worth_keeping()
        put(db, votes, [vote for vote in self.votes_to_save if vote.task_id not in forgotten])
        self.handler.admit(self.tx, self.admitted)
        put(db, tasks, [ballot.task for ballot in ballots if ballot.task.task_id not in forgotten])
        delete_in(db, tasks.c.task_id, forgotten)
        self._trace()
        self._act()
        self.repository.save()

    def _not_worth_keeping(self) -> set[str]:
        """The tasks of which only the result is kept, as to roll them back is to compute the same again."""
        if not (self.handler.is_recomputable and self.device.id == LOCAL):
            return set()
        return {each.task.task_id for each in self.admitted if len(each.votes) == 1}

    def _count(self, ballot: Ballot, task_trust: trust.TaskTrust, history: list[VoteRow]) -> None:
        tx, task, claim = self.tx, ballot.task, ballot.claim
        repeated = task_trust.value if _repeats(ballot) else None
        digest = repeated or self.handler.digest(task, claim, self.scope.family, history)
        vote = trust.Vote(
            self.device.id, self.scope, digest, tx.now, ballot.breach, ballot.canary, ballot.vote_id
        )
        decision = trust.decide(
            tx.policy, self.repository.ledger, task_trust, self.stats, vote, tx.random.random()
        )
        if decision.code == "ignored":
            return
        self.steps += [(task.task_id, change) for change in decision.score_changes]
        self.consequences |= {(each.kind, each.subject, each.detail): each for each in decision.consequences}
        alone_confirms = decision.admitted and not decision.changed and task.voters is None
        if not alone_confirms or (not repeated and self.handler.adds_to(claim, self.scope.family, history)):
            self._keep(ballot, digest, decision, history)
        task.answered_at = tx.now
        task.attempts = 0
        task.error = None
        task.failed_by = None
        if decision.admitted:
            self._admit(ballot, digest == decision.value, decision, history)
        elif digest != task_trust.value and task.validators and task.validators[3:] == claim.validators:
            task.validators = None  # They stayed the same as the page changed, and would mislead a verifier.
        task.due_at = tx.now if task_trust.round else self._next_reading(task_trust)
        keep_trust(task, task_trust, self.repository.ledger)

    def _keep(self, ballot: Ballot, digest: str, decision: trust.Decision, history: list[VoteRow]) -> None:
        """Add this vote to the task's history, and mark what became of those that waited."""
        task, claim, weighed = ballot.task, ballot.claim, {vote.ref for vote in decision.votes}
        self.texts |= claim.texts
        history.append(VoteRow(
            task.task_id, ballot.vote_id, self.device.id, self.device.cohort, self.scope.family,
            self.scope.version, self.tx.now, claim.answer, digest, claim.body, claim.evidence,
        ))  # fmt: skip
        if decision.admitted:
            task.rounds = (task.rounds or 0) + 1
        for vote in history:
            if vote.state != "waiting":
                continue
            self.votes_to_save.append(vote)
            if vote.vote_id not in weighed:
                vote.state, vote.reason = "outdated", _OUTDATED
                continue
            vote.reason = decision.reason
            if decision.admitted:
                won = "admitted" if decision.changed else "confirmed"
                state = won if vote.digest == decision.value else "outvoted"
                vote.state, vote.decided_at, vote.round = state, self.tx.now, task.rounds

    def _admit(self, ballot: Ballot, won: bool, decision: trust.Decision, history: list[VoteRow]) -> None:
        task, claim = ballot.task, ballot.claim
        task.seen_at, task.seen_by = self.tx.now, self.device.id
        if not won:
            task.claim_digest = task.validators = None
        elif claim.answer != "unchanged":
            origin = self.scope.version, self.app_version, self.device.vouched
            kept = claim.validators and StoredValidators(*origin, *claim.validators)
            task.claim_digest, task.validators = claim.repeat_key, kept
        supporting = (vote.claim for vote in reversed(history) if vote.digest == decision.value)
        admitted = Admitted(task, decision.changed, claim.body if won else next(supporting, None), history)
        if won and claim.answer != "partial" and ballot.leased_at >= self.listed_at:
            admitted.read_as = read_as(self.scope.version, self.app_version, self.device.vouched)
        self.admitted.append(admitted)

    def _next_reading(self, task_trust: trust.TaskTrust) -> float | None:
        if task_trust.one_shot:
            return None
        interval = trust.refresh_interval(self.tx.policy, task_trust, self.stats, self.window)
        return self.tx.now + max(interval, self.shortest)

    def _trace(self) -> None:
        by_device = defaultdict(list)
        for task_id, step in self.steps:
            by_device[step.device].append(
                [task_id, step.ref, step.scope, step.trait, step.before, step.after, step.overall, step.cause]
            )
        rows = [
            ScoreEventRow(device_id, random_id(""), self.tx.now, steps)
            for device_id, steps in by_device.items()
        ]
        insert_new(self.tx.db, score_events, rows)

    def _act(self) -> None:
        for each in self.consequences.values():
            if each.kind == "recheck":
                self._recheck(each.subject)
                continue
            if each.kind == "reread":
                self._reread(each.subject)
                continue
            if each.kind == "revoke":
                self.repository.rows[each.subject].revoked_at = self.tx.now
                self.repository.rows[each.subject].revoked_why = each.reason
            details = {"subject": each.subject, "detail": each.detail, "by": "trust"}
            log_action(self.tx, each.kind, each.reason, **details)

    def _recheck(self, device_id: str) -> None:
        """Lease again what rests on this device's word alone."""
        written = select(votes.c.task_id).where(votes.c.device_id == device_id, votes.c.state == "admitted")
        rows = by_key(self.tx.db, tasks, (row.task_id for row in read(self.tx.db, written))).values()
        alone = [task for task in rows if trust_of(task).alone == device_id and task.voters is None]
        schedule_recheck(self.tx, self.repository, alone)

    def _reread(self, device_id: str) -> None:
        """Refresh now what this device was the last to see, as it may have hidden other changes."""
        last_seen = select(tasks).where(tasks.c.seen_by == device_id, tasks.c.due_at > self.tx.now)
        make_due(self.tx, read_all(self.tx.db, TaskRow, last_seen.where(tasks.c.attempts == 0)))


def schedule_recheck(tx: Transaction, repository: TrustRepository, rows: list[TaskRow]) -> None:
    """Go on serving these tasks' values, but have them read again now."""
    task_trusts = [trust_of(task) for task in rows]
    repository.load_voters(task_trusts)
    for task, task_trust in zip(rows, task_trusts, strict=True):
        trust.reopen(task_trust)
        keep_trust(task, task_trust, repository.ledger)
    make_due(tx, rows)


def votes_of(tx: Transaction, task_ids: Iterable[str]) -> dict[str, list[VoteRow]]:
    """Each task's votes, oldest first."""
    found: dict[str, list[VoteRow]] = defaultdict(list)
    for row in rows_in(tx.db, select(votes).order_by(votes.c.cast_at), votes.c.task_id, task_ids):
        found[row.task_id].append(VoteRow(*row))
    return found


def _repeats(ballot: Ballot) -> bool:
    key = ballot.claim.repeat_key
    return ballot.claim.answer == "unchanged" or (key is not None and key == ballot.task.claim_digest)


def _needs_history(ballot: Ballot) -> bool:
    task = ballot.task
    return task.trust_state is not None and (task.voters is not None or not _repeats(ballot))
