"""Who said what, and how far each is believed."""

from sqlalchemy import BigInteger, Double, Index, Table

from jobcache.store.tables.base import Json, key, metadata, optional, required

devices = Table(
    "devices", metadata,
    key("device_id"),
    required("label"),
    required("cohort"),
    required("kind"),  # "device", "local" (the one in `collect`) or "gateway" (all workspaces as one)
    required("standing", Json),  # the trust rules' record: its scores, and whether it is vouched or revoked
    required("added_at", Double),
    optional("seen_at", Double),
    optional("app_version"),
    optional("platform"),
    optional("offers", Json),  # adapter or enricher → version
    optional("revoked_at", Double),
    optional("revoked_why"),
    Index(None, "seen_at"),
)  # fmt: skip

# The trust rules' records of each cohort, and of each adapter's or enricher's versions.
cohorts = Table("cohorts", metadata, key("cohort"), required("standing", Json))
families = Table("families", metadata, key("family"), required("standing", Json))

# Each lease's effect on a device's scores, vote by vote.
score_events = Table(
    "score_events", metadata,
    key("device_id"),
    key("event_id"),
    required("at", Double),
    required("steps", Json),
)  # fmt: skip

# A lone vote that only confirms the current value is not kept: it moves `tasks.seen_at`.
votes = Table(
    "votes", metadata,
    key("task_id"),
    key("vote_id"),
    required("device_id"),
    required("cohort"),
    required("adapter_id"),
    required("adapter_version"),
    required("cast_at", Double),
    required("answer"),  # "ad", "partial", "unchanged", "closed", "not_ad", "list" or "result"
    required("digest"),
    optional("claim", Json),
    optional("evidence", Json),
    required("state"),  # "waiting", then "admitted", "confirmed", "outvoted" or "outdated"
    optional("decided_at", Double),
    optional("round", BigInteger),  # shared by the votes that were decided together
    optional("reason"),
    optional("left_out_by"),  # the rollback that excludes it
    Index(None, "device_id", "cast_at"),
)  # fmt: skip
