"""All that workspaces send up, beyond ads. Nothing here names a workspace."""

from typing import Any

from jobcache.store.tables.base import Row, table


class AggregateRow(Row):
    """The latest output of one reducer from one gateway."""

    aggregate_id: str  # of the gateway and the reducer, so that a new output replaces the last
    reducer: str
    min_cohort: int
    output: list[dict[str, Any]]
    published_at: float


class CandidateRow(Row):
    """A profile that a workspace's owner consented to export."""

    candidate_id: str  # a hash of the handle, which only the workspace holds
    profile: dict[str, Any]


aggregates = table("aggregates", AggregateRow)
candidates = table("candidates", CandidateRow)
