"""Taking in the answers to a lease: refuse, retry or count each, then end the lease."""

from collections import Counter

from jobcache import trust
from jobcache.broker.state import pacing
from jobcache.broker.state.handler import handlers_of
from jobcache.broker.state.queue import FRONT, next_due, reschedule, wake_lanes_of
from jobcache.broker.state.repository import TrustRepository
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting.checks import Answer, check_fits_lease
from jobcache.broker.voting.counting import Ballot, VoteCounter
from jobcache.broker.voting.retries import asked_pause, back_off, is_fault
from jobcache.contract import Observation, Receipt, Refused, TaskError
from jobcache.store.rows import by_key, put, row_of
from jobcache.store.tables import TaskRow, lanes, leases, sources, tasks
from jobcache.trust.policy import DAY, HOUR

LATE_SECONDS = DAY  # how long after its lease has expired an answer still counts as news
FAILING = 0.5  # above this error rate, a lane rests between leases


class SubmissionHandler:
    """Handles one submission. Sent again, it changes nothing and gets the same receipts, as duplicates."""

    def __init__(self, tx: Transaction, device_id: str, lease_id: str) -> None:
        self.tx, self.repository = tx, TrustRepository(tx)
        self.device = self.repository.caller(device_id)
        lease = row_of(tx.db, leases, lease_id)
        if lease is None or lease.device_id != device_id:
            raise Refused("unknown_lease", "This device holds no such lease.")
        self.lease, self.lane = lease, by_key(tx.db, lanes, [lease.lane_id])[lease.lane_id]
        self.handler = handlers_of(tx)[self.lane.kind]
        self.accepted: dict[str, str] = lease.receipts or {}
        self.counts = Counter[str](lease.counts or {})
        self.ballots: list[Ballot] = []
        self.failures: list[tuple[TaskRow, TaskError]] = []
        del self.counts["expired"]  # the tasks that went unanswered, which this may yet answer
        self.barrier = self._barrier()

    def take(self, answers: list[tuple[Answer, str | Refused]], ends: bool) -> list[Receipt]:
        """Each answer comes with its hash, or with the reason why it has none."""
        wanted = (a.task_id for a, _ in answers if a.task_id in self.lease.tasks and not self.barrier)
        rows = by_key(self.tx.db, tasks, wanted)
        receipts = [self._receive(answer, name, rows) for answer, name in answers]
        if not self._is_over():
            self._write(ends or len(self.accepted) == len(self.lease.tasks))
        return receipts

    def _is_over(self) -> bool:
        return self.lease.ended_at is not None or self.tx.now > self.lease.expires_at + LATE_SECONDS

    def _was_done_by_another(self, task: TaskRow) -> bool:
        """A device that was offline may answer an expired lease, for the tasks that still wait for it."""
        expired = self.lease.expires_at <= self.tx.now
        return expired and max(task.answered_at or 0, task.seen_at or 0) > self.lease.leased_at

    def _barrier(self) -> Refused | None:
        """Why no new answer to this lease can be taken."""
        if self.lease.ended_at is not None:
            return Refused("lease_ended", "The lease has ended.")
        if self._is_over():
            return Refused("lease_expired", "The lease expired more than a day ago.")
        if reason := pacing.switched_off(self.tx, self.lane, self.lease.adapter_version):
            return Refused("switched_off", f"This work was stopped: {reason}")
        return None

    def _receive(self, answer: Answer, name: str | Refused, rows: dict[str, TaskRow]) -> Receipt:
        if self.accepted.get(answer.task_id) == name:
            return Receipt(task_id=answer.task_id, outcome="duplicate")
        try:
            if isinstance(name, Refused):
                raise name
            self._accept(answer, name, rows.get(answer.task_id))
        except Refused as refusal:
            self.counts[refusal.reason] += 1
            message = refusal.message[:500]
            if answer.task_id not in self.accepted and (task := rows.pop(answer.task_id, None)):
                self._fail_once(task, TaskError(code=refusal.reason, message=message, retryable=True))
            return Receipt(task_id=answer.task_id, outcome="refused", reason=refusal.reason, message=message)
        self.accepted[answer.task_id] = name
        return Receipt(task_id=answer.task_id, outcome="accepted")

    def _fail_once(self, task: TaskRow, error: TaskError) -> None:
        """A refused answer is a failure, or a device that always errs would be leased the task for ever."""
        if self._was_done_by_another(task):
            return
        if task.failed_by != self.device.cohort or (task.answered_at or 0) <= self.lease.leased_at:
            self.failures.append((task, error))

    def _accept(self, answer: Answer, name: str, task: TaskRow | None) -> None:
        if answer.task_id in self.accepted:
            raise Refused("already_answered", "This lease already has another answer to that task.")
        if self.barrier:
            raise self.barrier
        if task is None:
            raise Refused("not_leased", "That task is not part of this lease.")
        if self._was_done_by_another(task):
            raise Refused(
                "lease_expired", "The lease has expired, and the task has had another answer since."
            )
        check_fits_lease(answer, self.lease, self.lane, task)
        claim = self.handler.claim(self.tx, self.lane, task, answer)
        if isinstance(claim, TaskError):
            self.counts[claim.code] += 1
            self.failures.append((task, claim))
            return
        self.counts[claim.answer] += 1
        breach = isinstance(answer, Observation) and answer.resource_policy.violated
        canary = answer.task_id in (self.lease.canaries or ())
        vote_id = f"{self.lease.lease_id[-12:]}{name[:12]}"
        self.ballots.append(Ballot(task, claim, vote_id, breach, canary, self.lease.leased_at))

    def _write(self, ends: bool) -> None:
        tx, lane, lease = self.tx, self.lane, self.lease
        source, version = row_of(tx.db, sources, lane.source_id), lease.adapter_version
        scope = trust.Scope(lane.task_class, lane.adapter_id, version, lease.runtime)
        for task, error in self.failures:
            back_off(task, lane, error, self.device, tx.now, pacing.longest_wait(tx, source))
        put(tx.db, tasks, [task for task, _ in self.failures])
        self.handler.failed(tx, self.failures)
        count = VoteCounter(tx, self.repository, lane, self.device, scope, source, lease.app_version)
        count.cast(self.ballots)
        self._settle_lane(count.stats, ends)
        lease.receipts, lease.counts = self.accepted, self.counts
        if ends:
            lease.open_in = None
            lease.ended_at = tx.now
            lease.tasks = {}  # the receipts alone answer a resubmit
        if ends and tx.run:
            lease.receipts = None  # a device in this process never has to send its answers again
        put(tx.db, leases, [lease])
        # Another source may have taken a task over while it was leased.
        answered = [*(ballot.task for ballot in self.ballots), *(task for task, _ in self.failures)]
        wake_lanes_of(tx, [task for task in answered if task.lane_id != lane.lane_id])

    def _pause_host(self, errors: list[TaskError]) -> float:
        """Pause this host for all devices, as its Retry-After asks, and return for how long.

        While other cohorts are active, an unvouched one can't do so twice in a row, or it could block
        the host for ever.
        """
        tx, device = self.tx, self.device
        seconds = max((asked_pause(error, device) for error in errors), default=0)
        if not seconds:
            return 0
        again = not device.vouched and pacing.last_paused_by(tx, self.lane) == device.cohort
        if again and self.repository.has_company():
            return 0
        pacing.pause(tx, self.lane, seconds, device.cohort)
        return seconds

    def _settle_lane(self, stats: trust.SourceStats, ends: bool) -> None:
        tx, lane_id, spec = self.tx, self.lane.lane_id, self.tx.specs.get(self.lane.adapter_id)
        lane = by_key(tx.db, lanes, [lane_id])[lane_id]  # admitting may have woken it
        errors = [error for _, error in self.failures if is_fault(error)]
        rate = lane.error_rate or 0.0
        if answered := len(errors) + len(self.ballots):
            rate += 0.3 * (sum(error.retryable for error in errors) / answered - rate)
        if ends and spec and not spec.list_carries_ads:
            pacing.spend(tx, lane, answered - len(self.lease.tasks))
        due = next_due(tx, lane_id)
        rest = max(self._pause_host(errors), rate * HOUR / 6 if rate > FAILING and not tx.run else 0)
        if due is not None and rest:
            due = max(due, tx.now + rest)
        elif due is not None and due <= tx.now and lane.due_at == FRONT:
            due = FRONT
        lane.error_rate, lane.stats, lane.passed_by, lane.passed_until = rate, stats, None, None
        reschedule(tx, lane, due)
