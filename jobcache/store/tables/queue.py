"""The work: sources, their tasks, the lanes that tasks wait in, and the leases that take them out."""

from sqlalchemy import BigInteger, Boolean, Double, Index, Table

from jobcache.store.tables.base import Json, key, metadata, optional, required

sources = Table(
    "sources", metadata,
    key("source_id"),
    required("url"),  # as the user named it
    required("reads"),  # the same, or the board or feed that it turned out to embed
    required("adapter_id"),
    required("added_at", Double),
    optional("freshness_seconds", Double),
    optional("runs"),  # the last few `collect`s that named it
    optional("read_at", Double),  # the last answer to its discovery, good or bad
    optional("listed_at", Double),  # the last list that was admitted
    optional("found", BigInteger),
    optional("complete", Boolean),
    optional("note"),
    optional("ttl_seconds", Double),  # it asks not to be read again sooner
    optional("error_code"),
    optional("error_message"),
    optional("reading"),
    optional("reader"),  # the device that holds that reading's responses
    optional("reading_at", Double),
)  # fmt: skip

# Tasks that can share a lease: one class, one adapter, one source. A lease picks a lane and then its
# tasks, so its cost doesn't grow with the queue.
lanes = Table(
    "lanes", metadata,
    key("lane_id"),
    required("kind"),  # "discover", "observe", "replay", or an enricher's id
    required("task_class"),
    required("adapter_id"),
    optional("source_id"),  # none for enrichment
    optional("reads"),  # the address that its tasks were found at
    optional("host"),
    optional("error_rate", Double),  # of its recent leases
    optional("habits", Json),  # the trust rules' record of how often its answers change, and are wrong
    optional("due_at", Double),  # no task is due earlier; none if it has no work
    optional("passed_by"),  # those who found nothing in it that they may take, until `passed_until`
    optional("passed_until", Double),
    Index(None, "due_at", "host"),
    Index(None, "source_id"),
)  # fmt: skip

tasks = Table(
    "tasks", metadata,
    key("task_id"),
    required("lane_id"),
    optional("source_id"),
    optional("also_in"),  # the lane of another source that lists its URL
    required("url"),  # as it was found, less its personal parts
    optional("ad_id"),
    optional("input", Json),  # what an enrichment works on
    optional("due_at", Double),  # none while nothing more is wanted
    required("listed", Boolean),  # its source still names it
    required("attempts", BigInteger),  # failures in a row
    optional("error", Json),  # the last of them: code and message
    optional("failed_by"),  # the cohort that had it
    optional("answered_at", Double),
    optional("seen_at", Double),  # when its current value was last admitted or confirmed
    optional("seen_by"),
    optional("claim_digest"),  # of the Observation that gave it, to tell a repeat without reading cells
    optional("validators", Json),  # see broker/leasing/validators.py
    optional("belief", Json),  # the trust rules' record of the current value, and of the votes that wait
    optional("voters"),  # the cohorts that cast those; none unless a round is open
    optional("rounds", BigInteger),  # how many were decided
    Index(None, "lane_id", "due_at"),
)  # fmt: skip

leases = Table(
    "leases", metadata,
    key("lease_id"),
    required("lane_id"),
    required("device_id"),
    required("adapter_version"),
    required("app_version"),
    required("runtime"),
    required("tasks", Json),  # until it ends: task id → the round of its validators, if it carried any
    optional("canaries", Json),
    required("leased_at", Double),
    required("expires_at", Double),
    optional("open_in"),  # its lane, until it ends
    optional("ended_at", Double),
    optional("receipts", Json),  # task id → the hash of the answer that was accepted
    optional("counts", Json),  # outcome or reason → how many answers had it
    Index(None, "open_in"),
)  # fmt: skip

hosts = Table(
    "hosts", metadata,
    key("host"),
    required("spent_until", Double),  # when the requests leased so far will have fitted its rate
    required("paused_until", Double),  # by a Retry-After
    optional("paused_by"),  # the cohort that reported it
)  # fmt: skip
