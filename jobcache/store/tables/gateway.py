"""All that workspaces send up, beyond ads. Nothing here names a workspace."""

from sqlalchemy import BigInteger, Double, Table

from jobcache.store.tables.base import Json, key, metadata, required

aggregates = Table(
    "aggregates", metadata,
    key("aggregate_id"),  # of the gateway and the reducer: a new output replaces the last
    required("reducer"),
    required("min_cohort", BigInteger),
    required("output", Json),
    required("published_at", Double),
)  # fmt: skip

candidates = Table(
    "candidates", metadata,
    key("candidate_id"),  # a hash of the handle, which only the workspace holds
    required("profile", Json),
)  # fmt: skip
