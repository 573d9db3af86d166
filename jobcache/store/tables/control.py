"""The operator's side: settings, kill switches, the log of actions, and what the store has cost."""

from typing import Any

from jobcache.store.tables.base import Row, table


class SettingRow(Row):
    name: str
    value: Any


class SwitchRow(Row):
    """A kill switch that is thrown."""

    kind: str  # "everything", "task_class", "source" or "adapter"
    target: str
    reason: str
    since: float


class ActionRow(Row):
    """Something that an operator or the trust rules did."""

    action_id: str
    at: float
    kind: str
    details: dict[str, Any]
    reason: str
    undone_at: float | None = None


class UsageRow(Row):
    """Counters are spread over shards, as one shared row would make every write wait for every other."""

    shard: str
    day: str
    revisions: int
    request_units: float


settings = table("settings", SettingRow)
switches = table("switches", SwitchRow, key_columns=2)
actions = table("actions", ActionRow)
usage = table("usage", UsageRow, key_columns=2)
