"""Reading ads again from their kept responses, after an adapter was fixed. No site is asked.

It is the fleet's replay, done by the local device. A preview does the very same on a copy of the store.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import httpx
import polars as pl

from jobcache.broker.ads.replay import ReplayCounts, queue_replays
from jobcache.broker.core import Broker
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.transaction import Transaction
from jobcache.common.responses import ResponseFolder
from jobcache.contract import Adapter, BadInput, Lease, Receipt, Submission, TaskClass
from jobcache.contract.base import printable
from jobcache.contract.display import html_table
from jobcache.device.evidence import FolderEvidence
from jobcache.device.loop import Device
from jobcache.query.changes import read_changes
from jobcache.store import Store
from jobcache.store.backup import back_up

_SHOWN = 20


@dataclass(frozen=True, repr=False)
class Reread:
    """What reading again changed or, in a preview, would change."""

    applied: bool
    read: int  # ads that were read from their kept responses
    not_kept: int  # open ads with no usable response, which the next collect fetches instead
    changes: pl.DataFrame  # ad_id, field, before, after

    @property
    def headline(self) -> str:
        """One or two sentences that say it all."""
        changed = f"{self.changes['ad_id'].n_unique():,} {'changed' if self.applied else 'would change'}"
        fields = self.changes["field"].value_counts(sort=True).rows()
        by_field = f" ({', '.join(f'{name} in {count:,}' for name, count in fields)})" if fields else ""
        rest = (
            f" {self.not_kept:,} more have no usable response, and need a collect." if self.not_kept else ""
        )
        return f"Read {self.read:,} ads again: {changed}{by_field}.{rest}"

    def __repr__(self) -> str:
        lines = [
            f"{ad_id}  {field}: {before!r:.60} → {after!r:.60}"
            for ad_id, field, before, after in self.changes.head(_SHOWN).rows()
        ]
        more = [f"and {self.changes.height - _SHOWN:,} more"] * (self.changes.height > _SHOWN)
        return printable("\n".join([*lines, *more, self.headline]))

    def _repr_html_(self) -> str:
        return html_table(self.headline, self.changes.columns, self.changes.head(_SHOWN).rows())


def reread(broker: Broker, adapters: Sequence[Adapter], adapter_id: str | None, *, apply: bool) -> Reread:
    """Have one adapter, or each, read its ads' kept responses. Unless told to `apply`, change nothing."""
    folder = broker.response_folder
    if folder is None or not folder.path.is_dir():
        raise BadInput(
            "This store has kept no responses. Collect with keep_responses (--keep-responses) first."
        )
    if apply:
        return _replay(broker, folder, adapters, adapter_id, applied=True)
    with (
        tempfile.TemporaryDirectory(dir=folder.path) as scratch,  # /tmp may be too small for a store
        Store(back_up(broker.store, Path(scratch, "preview.db"))) as copy,
    ):
        on_copy = Broker(copy, broker.specs.values(), clock=broker.clock)
        return _replay(on_copy, folder, adapters, adapter_id, applied=False)


def _replay(
    broker: Broker, folder: ResponseFolder, adapters: Sequence[Adapter], adapter_id: str | None, applied: bool
) -> Reread:
    def queue(tx: Transaction) -> ReplayCounts:
        counts = queue_replays(tx, *([adapter_id] if adapter_id else tx.specs), same_version=True)
        log_action(tx, "replay", "read again from kept responses", subject=adapter_id, **counts)
        return counts

    read = 0

    def count(lease: Lease, submission: Submission, receipts: list[Receipt]) -> None:
        nonlocal read
        if lease.task_class == "observe":
            read += sum(seen.status == "success" for seen in submission.observations)

    began = broker.clock()
    link = broker.start_run([], budgets=False)
    queued = broker.write(queue)
    offline = httpx.MockTransport(lambda request: httpx.Response(503))
    classes: tuple[TaskClass, ...] = ("observe", "annotate", "match") if applied else ("observe",)
    Device(link, offline, adapters, classes, evidence=FolderEvidence(folder)).run(
        until_idle=True, progress=count
    )
    broker.store.checkpoint()
    changes = pl.concat(read_changes(broker.store, None, datetime.fromtimestamp(began, UTC), None))
    corrections = changes.filter(kind="corrected").select("ad_id", "field", "before", "after")
    return Reread(applied, read, queued["refetched"] + max(queued["replayed"] - read, 0), corrections)
