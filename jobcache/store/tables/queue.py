"""The work: sources, their tasks, the lanes that tasks wait in, and the leases that take them out."""

from typing import Any, NamedTuple, TypedDict

from msgspec import field
from sqlalchemy import Index

from jobcache.store.tables.base import Row, table
from jobcache.trust import SourceStats, TaskTrust


class SourceRow(Row):
    """A board, feed or page that a user named, and how its last reading went."""

    source_id: str
    url: str  # as the user named it
    reads: str  # the same, or the board or feed that it turned out to embed
    adapter_id: str
    added_at: float
    freshness_seconds: float | None = None
    runs: str | None = None  # the last few `collect`s that named it, separated by spaces
    read_at: float | None = None  # the last answer to its discovery, good or bad
    listed_at: float | None = None  # the last list that was admitted
    found: int | None = None
    complete: bool | None = None
    note: str | None = None
    ttl_seconds: float | None = None  # it asks not to be read again sooner
    error_code: str | None = None
    error_message: str | None = None
    reading: str | None = None
    reader: str | None = None  # the device that holds that reading's responses
    reading_at: float | None = None
    secret: str | None = None  # the parameters that were split off its URL, for vouched devices alone
    tags: list[str] | None = None
    removed_at: float | None = None  # its row stays for the sake of its ads
    fell_by: int | None = None  # the ads that its last list lost at once, which wait for a later reading


class LaneRow(Row):
    """Tasks that can share a lease: those of one class, one adapter and one source.

    A lease picks a lane and then its tasks, so its cost doesn't grow with the queue.
    """

    lane_id: str
    kind: str  # "discover", "observe", "replay", or an enricher's id
    task_class: str
    adapter_id: str
    source_id: str | None = None  # none for enrichment
    reads: str | None = None  # the address that its tasks were found at
    host: str | None = None
    error_rate: float | None = None  # of its recent leases
    stats: SourceStats | None = field(default=None, name="habits")
    due_at: float | None = None  # no task is due earlier; none if it has no work
    passed_by: str | None = None  # the devices that found nothing in it to take, until `passed_until`
    passed_until: float | None = None


class Failure(TypedDict):
    """Why a task's last answer failed."""

    code: str
    message: str


class StoredValidators(NamedTuple):
    """The ETag and Last-Modified of the response behind a task's value, and who stored them."""

    adapter_version: str
    app_version: str
    vouched: bool
    url: str | None  # none if it is the task's own
    etag: str | None
    last_modified: str | None


class TaskRow(Row):
    """One question that devices answer: what a source lists, what an ad says, or an enrichment."""

    task_id: str
    lane_id: str
    url: str  # as it was found, less its personal parts
    source_id: str | None = None
    also_in: str | None = None  # the lane of another source that lists its URL
    ad_id: str | None = None
    input: Any = None  # what an enrichment works on
    due_at: float | None = None  # none while nothing more is wanted
    listed: bool = True  # its source still names it
    attempts: int = 0  # failures in a row
    error: Failure | None = None  # the last of them
    failed_by: str | None = None  # the cohort that had it
    answered_at: float | None = None
    seen_at: float | None = None  # when its current value was last admitted or confirmed
    seen_by: str | None = None
    claim_digest: str | None = None  # of the Observation that gave it, to tell a repeat without reading cells
    validators: StoredValidators | None = None
    trust_state: TaskTrust | None = field(default=None, name="belief")  # none until its first vote
    voters: str | None = None  # the cohorts whose votes wait; none unless a round is open
    rounds: int | None = None  # how many were decided
    fingerprint: str | None = None  # of its entry in its source's list
    job_id: str | None = None  # the source's own name for the job
    read_as: str | None = None  # by which versions it was read under that fingerprint; none until it was

    @property
    def value(self) -> str | None:
        """The digest of its admitted answer, if it has one."""
        return self.trust_state.value if self.trust_state else None


class LeaseRow(Row):
    """A batch of one lane's tasks that was lent to a device."""

    lease_id: str
    lane_id: str
    device_id: str
    adapter_version: str
    app_version: str
    runtime: str
    tasks: dict[str, int | None]  # until it ends: task id → the round of its validators, if it carried any
    leased_at: float
    expires_at: float
    canaries: list[str] | None = None
    open_in: str | None = None  # its lane, until it ends
    ended_at: float | None = None
    receipts: dict[str, str] | None = None  # task id → the hash of the answer that was accepted
    counts: dict[str, int] | None = None  # outcome or reason → how many answers had it


class MoveRow(Row):
    """The job at one task's URL has moved to another's."""

    task_id: str
    to_task_id: str


class HostRow(Row):
    """How much of a host's rate the fleet has spent."""

    host: str
    spent_until: float = 0  # when the requests leased so far will have fitted its rate
    paused_until: float = 0  # by a Retry-After
    paused_by: str | None = None  # the cohort that reported it


sources = table("sources", SourceRow)
lanes = table("lanes", LaneRow, Index(None, "due_at", "host"), Index(None, "source_id"))
tasks = table("tasks", TaskRow, Index(None, "lane_id", "due_at"))
leases = table("leases", LeaseRow, Index(None, "open_in"))
moves = table("moves", MoveRow, Index(None, "to_task_id"))
hosts = table("hosts", HostRow)
