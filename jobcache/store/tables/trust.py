"""Who said what, and how far each is believed. Each `standing` is a record of the trust rules."""

from typing import Any

from msgspec import field
from sqlalchemy import Index

from jobcache.store.tables.base import Compressed, Row, table
from jobcache.trust import Cohort, Device, Family


class DeviceRow(Row):
    """A device, with its trust record in `standing`."""

    device_id: str
    label: str
    cohort: str
    kind: str  # "device", "local" (the one in `collect`) or "gateway" (all workspaces as one)
    standing: Device
    added_at: float
    seen_at: float | None = None
    app_version: str | None = None
    platform: str | None = None
    offers: dict[str, str] | None = None  # adapter or enricher → version
    revoked_at: float | None = None
    revoked_why: str | None = None


class CohortRow(Row):
    """The trust record that one owner's devices share."""

    cohort: str
    standing: Cohort


class FamilyRow(Row):
    """The versions of one adapter or enricher."""

    family: str
    standing: Family


class ScoreEventRow(Row):
    """One lease's effect on a device's scores, vote by vote."""

    device_id: str
    event_id: str
    at: float
    steps: list[list[Any]]


class VoteRow(Row):
    """A lone vote that only confirms the current value is not kept: it moves `TaskRow.seen_at`."""

    task_id: str
    vote_id: str
    device_id: str
    cohort: str
    adapter_id: str
    adapter_version: str
    cast_at: float
    answer: str  # "ad", "partial", "unchanged", "closed", "not_ad", "list" or "result"
    digest: str
    claim: Any = None
    evidence: Compressed = field(default=None, name="packed_evidence")
    state: str = "waiting"  # then "admitted", "confirmed", "outvoted" or "outdated"
    decided_at: float | None = None
    round: int | None = None  # shared by the votes that were decided together
    reason: str | None = None
    left_out_by: str | None = None  # the rollback that excludes it


devices = table("devices", DeviceRow, Index(None, "seen_at"))
cohorts = table("cohorts", CohortRow)
families = table("families", FamilyRow)
score_events = table("score_events", ScoreEventRow, key_columns=2)
votes = table("votes", VoteRow, Index(None, "device_id", "cast_at"), key_columns=2)
