"""Costly tasks. An answer is kept under a hash of its input and version, for every ad with that text."""

from abc import abstractmethod
from collections.abc import Iterable

from sqlalchemy import select

from jobcache.broker.enrichment.handler import EnrichmentHandler, gone_ads, with_descriptions
from jobcache.broker.state.handler import AdChange, Admitted, DueTask
from jobcache.broker.state.queue import enqueue
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Task, json_hash
from jobcache.store import tables
from jobcache.store.ads import Ad
from jobcache.store.rows import Record, by_key, delete_in, put, rows_in
from jobcache.store.tables import AdWorkRow, CachedAnswerRow, TaskRow, ad_work, work_cache


class CachedHandler(EnrichmentHandler):
    """A handler whose answers are shared by all ads with the same input."""

    kind: str

    def ads_changed(self, tx: Transaction, changes: list[AdChange]) -> None:
        delete_in(tx.db, ad_work.c.ad_id, gone_ads(changes))
        self.catch_up(tx, [change.ad_id for change in changes if change.cells])

    @abstractmethod
    def catch_up(self, tx: Transaction, ad_ids: Iterable[str]) -> None:
        """Give these ads what the cache has for their present text, and queue what it lacks."""

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        wanted = set(self._wanting(tx, tasks).values())
        briefed = with_descriptions(tx, [task for task in tasks if task.input["input_hash"] in wanted])
        # Forget what was never answered, so that it can be queued again if its text comes back.
        unanswered = {task.task_id for task in tasks if task.trust_state is None}
        delete_in(tx.db, tables.tasks.c.task_id, unanswered - {task.task_id for task in briefed})
        return briefed

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        new = [each for each in admitted if each.changed]
        put(tx.db, work_cache, [self.kept(each, tx.now) for each in new])
        self.catch_up(tx, self._wanting(tx, [each.task for each in new]))

    @abstractmethod
    def kept(self, admitted: Admitted, now: float) -> CachedAnswerRow:
        """The row of the work cache that holds this answer."""

    def retract(self, tx: Transaction, tasks: list[TaskRow]) -> None:
        delete_in(tx.db, work_cache.c.work_key, (task.input["input_hash"] for task in tasks))
        self.catch_up(tx, self._wanting(tx, tasks))

    def look_up(self, tx: Transaction, inputs: list[tuple[Ad, Record]]) -> dict[str, CachedAnswerRow]:
        """Add each input's hash to it, and queue those that the cache lacks. Returns the rest by hash."""
        for _, given in inputs:
            given["input_hash"] = json_hash([self.kind, self.version, given])
        cached = by_key(tx.db, work_cache, (given["input_hash"] for _, given in inputs))
        missing = {
            given["input_hash"]: (ad, given) for ad, given in inputs if given["input_hash"] not in cached
        }
        enqueue(tx, self.kind, [(key, ad.row.url, ad.ad_id, given) for key, (ad, given) in missing.items()])
        return cached

    def link(self, ad: Ad, given: Record, filled: Record | None = None) -> AdWorkRow:
        return AdWorkRow(ad.ad_id, self.kind, given["input_hash"], filled)

    def _wanting(self, tx: Transaction, tasks: Iterable[TaskRow | DueTask]) -> dict[str, str]:
        """The ads whose present text these tasks work on."""
        query = select(ad_work.c.ad_id, ad_work.c.work_key)
        rows = rows_in(tx.db, query, ad_work.c.work_key, (task.input["input_hash"] for task in tasks))
        return {row.ad_id: row.work_key for row in rows}
