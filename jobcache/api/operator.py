"""The operator's calls on a Cache: the same orders that `jobcache admin` gives.

Each order is a preview until it is given a reason, so "Run All" in a notebook changes nothing by chance.
"""

import os
from collections.abc import Iterable
from typing import Any

import polars as pl

from jobcache.api.collecting import Source, urls_of
from jobcache.broker.access.enrollment import Invitation
from jobcache.broker.admin.controls import Switch
from jobcache.broker.admin.orders import Outcome
from jobcache.broker.admin.overview import Listing
from jobcache.broker.admin.service import LocalAdmin
from jobcache.broker.core import Broker
from jobcache.contract.enrichment import Grouping
from jobcache.query import frames
from jobcache.store.tables.base import json_text
from jobcache.trust import Policy


class Operator:
    """`cache.admin`. An order without a `reason` is a preview, and one with it returns an `action_id`."""

    def __init__(self, broker: Broker) -> None:
        self._admin = LocalAdmin(broker)

    def sources(self) -> pl.DataFrame:
        """Each source, and how it last fared."""
        return self._frame("sources")

    def devices(self) -> pl.DataFrame:
        """Each device, with its cohort and its overall scores."""
        return self._frame("devices")

    def queue(self) -> pl.DataFrame:
        """How many tasks of each kind are scheduled, due, awaiting a check and failing."""
        return self._frame("queue")

    def switches(self) -> pl.DataFrame:
        """What is paused, since when, and why."""
        return self._frame("switches")

    def actions(self) -> pl.DataFrame:
        """What was done and why, the latest first, with the ids that `undo` takes."""
        return self._frame("actions")

    def trace(self, device: str) -> pl.DataFrame:
        """Each step of a device's scores, with the vote that caused it, oldest first."""
        return _frame_of(self._admin.trace(device))

    def add(self, sources: Source | Iterable[Source], freshness_seconds: float | None = None) -> Outcome:
        """Have the fleet read these sources, and keep them fresh."""
        return self._admin.add(urls_of(sources), freshness_seconds)

    def pause(self, target: str = "", reason: str | None = None, *, kind: Switch = "source") -> Outcome:
        """Stop the work of a source or, by `kind`, of an adapter, a task class or everything."""
        return self._admin.order(reason, order="pause", kind=kind, target=target)

    def resume(self, target: str = "", reason: str | None = None, *, kind: Switch = "source") -> Outcome:
        """End a pause."""
        return self._admin.order(reason, order="resume", kind=kind, target=target)

    def invite(self, broker_url: str, **options: Any) -> Invitation:
        """A signed manifest for one new device. The options are label, cohort, vouched and minutes."""
        return self._admin.invite(broker_url, **options)

    def vouch(self, device: str, reason: str | None = None) -> Outcome:
        """Have this device's lone vote admitted. Vouch only for a machine of your own."""
        return self._admin.order(reason, order="vouch", device=device)

    def revoke(self, device: str, reason: str | None = None) -> Outcome:
        """Refuse a device from its next request on. Its votes stand until they are rolled back."""
        return self._admin.order(reason, order="revoke", device=device)

    def roll_back(self, reason: str | None = None, **selection: str) -> Outcome:
        """Leave out the votes of a `device`, `cohort` or `adapter`, perhaps `since` and `until` some time."""
        return self._admin.order(reason, order="rollback", **selection)

    def load_policy(
        self, policy: Policy | str | os.PathLike[str], reason: str | None = None, *, over_budget: bool = False
    ) -> Outcome:
        """Have this trust policy, or the one in this file, decide every vote from now on.

        One that failed the study that tuned it is refused, unless `over_budget` is set.
        """
        loaded = policy if isinstance(policy, Policy) else Policy.load(policy)
        settings = loaded.model_dump(mode="json")
        return self._admin.order(reason, order="policy", policy=settings, over_budget=over_budget)

    def load_grouping(
        self, grouping: Grouping | str | os.PathLike[str], reason: str | None = None
    ) -> Outcome:
        """Have the fleet regroup by these settings. `Cache.enrich` does that work on this machine."""
        return self._admin.order(reason, order="enrich", grouping=Grouping.load(grouping))

    def move(self, ad_id: str, role_id: str, reason: str | None = None) -> Outcome:
        """Put an ad in a role, and keep it there. Nothing that it shows changes."""
        return self._admin.order(reason, order="regroup", ad_id=ad_id, role_id=role_id)

    def split(self, ad_id: str, reason: str | None = None) -> Outcome:
        """Give an ad a role of its own, and keep it there."""
        return self._admin.order(reason, order="regroup", ad_id=ad_id)

    def synthesize(self, role_id: str, reason: str | None = None) -> Outcome:
        """Fill the blanks of a role's ads with the values that most of them hold."""
        return self._admin.order(reason, order="synthesize", role_id=role_id)

    def alias(self, name: str, of: str | None, reason: str | None = None) -> Outcome:
        """Make one employer's name stand for another's or, with None, for itself again."""
        return self._admin.order(reason, order="alias", name=name, of=of)

    def configure(self, reason: str | None = None, **settings: Any) -> Outcome:
        """Change the broker's settings, such as `freshness_seconds` or `retention_days`."""
        return self._admin.order(reason, order="configure", settings=settings)

    def undo(self, action_id: str, reason: str | None = None) -> Outcome:
        """Reverse one action. Where a later action set the same thing, that one stands."""
        return self._admin.order(reason, order="undo", action_id=action_id)

    def _frame(self, name: Listing) -> pl.DataFrame:
        return _frame_of(self._admin.listing(name))


def _frame_of(rows: list[dict[str, Any]]) -> pl.DataFrame:
    flat = [
        {key: json_text(value) if isinstance(value, dict) else value for key, value in row.items()}
        for row in rows
    ]
    frame = pl.DataFrame(flat, infer_schema_length=None)
    times = [column for column in frame.columns if column in ("at", "since") or column.endswith("_at")]
    return frame.with_columns(map(frames.moment, times))
