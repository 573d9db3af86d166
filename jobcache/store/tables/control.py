"""The operator's side: settings, kill switches, the log of actions, and what the store has cost."""

from sqlalchemy import BigInteger, Double, Table

from jobcache.store.tables.base import Json, key, metadata, optional, required

settings = Table("settings", metadata, key("name"), required("value", Json))

switches = Table(
    "switches", metadata,
    key("kind"),  # "everything", "task_class", "source" or "adapter"
    key("target"),
    required("reason"),
    required("since", Double),
)  # fmt: skip

actions = Table(
    "actions", metadata,
    key("action_id"),
    required("at", Double),
    required("kind"),
    required("details", Json),
    required("reason"),
    optional("undone_at", Double),
)  # fmt: skip

# Counters are spread over shards, as one shared row would make every write wait for every other.
usage = Table(
    "usage", metadata,
    key("shard"),
    key("day"),
    required("revisions", BigInteger),
    required("request_units", Double),
)  # fmt: skip
