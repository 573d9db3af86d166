"""The broker's side of the gateway: all that workspaces may ask of it."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, select

from jobcache.broker.access.enrollment import Enrollment
from jobcache.broker.ads import sources
from jobcache.broker.ads.suggestions import SUGGESTED
from jobcache.broker.core import Broker, LocalClient
from jobcache.broker.state import devices
from jobcache.broker.state.queue import observe_task_id
from jobcache.broker.state.transaction import Run, Transaction, random_id
from jobcache.contract import Observation, Refused, ids, normalize_url, sha256
from jobcache.contract.gateway import (
    MIN_COHORT,
    REDUCER_ROWS,
    Aggregate,
    CandidateExport,
    DeviceReport,
    Handles,
    Invitation,
    InviteRequest,
    Lookup,
    Query,
    SharedAd,
)
from jobcache.store import tables
from jobcache.store.ads import current_tasks, read_ads, with_texts
from jobcache.store.rows import by_key, delete_in, put, rows_in, update_in
from jobcache.store.tables import AggregateRow, CandidateRow

type Finder = Callable[[Query], list[str]]  # ad ids, best first; the broker itself holds no index


@dataclass(frozen=True)
class GatewayService:
    """One gateway's view of the broker. It keeps no record of what was read or searched."""

    broker: Broker
    gateway_id: str
    find: Finder

    def read(self, lookup: Lookup) -> list[SharedAd]:
        with self.broker.store.read() as db:
            held = _ad_ids(db, lookup)
            found = {ad.ad_id: ad for ad in _projected(db, list(held.values()))}
            # A workspace knows an ad that has moved by its old URL.
            moved = [key for key, ad_id in held.items() if ids.url_hash(found[ad_id].url) != key]
            old = by_key(db, tables.tasks, map(observe_task_id, moved))
        ads = [
            found[ad_id].model_copy(update={"url": normalize_url(task.url)})
            if (task := old.get(observe_task_id(key)))
            else found[ad_id]
            for key, ad_id in held.items()
        ]
        return [ad for ad in ads if lookup.held.get(ids.url_hash(ad.url)) != ad.version]

    def absent(self, lookup: Lookup) -> list[str]:
        with self.broker.store.read() as db:
            return sorted(lookup.held.keys() - _ad_ids(db, lookup).keys())

    def ensure(self, observation: Observation) -> None:
        self.broker.suggest(observation)

    def search(self, query: Query) -> list[SharedAd]:
        ad_ids = self.find(query)
        with self.broker.store.read() as db:
            return [ad for ad in _projected(db, ad_ids) if ad.status == "open"]

    def publish(self, aggregate: Aggregate) -> None:
        row_type = REDUCER_ROWS.get(aggregate.reducer)
        if row_type is None or not all(isinstance(row, row_type) for row in aggregate.rows):
            raise Refused(
                "unknown_reducer", f"The reducers are {', '.join(REDUCER_ROWS)}, each with its own rows."
            )
        if min([aggregate.min_cohort, *(row.workspaces for row in aggregate.rows)]) < MIN_COHORT:
            raise Refused("small_cohort", f"Each row must stand for at least {MIN_COHORT} workspaces.")
        record = AggregateRow(
            aggregate_id=ids.make_id("agg_", f"{self.gateway_id} {aggregate.reducer}"),
            reducer=aggregate.reducer,
            min_cohort=aggregate.min_cohort,
            output=[row.model_dump() for row in aggregate.rows],
            published_at=self.broker.clock(),
        )
        self.broker.store.write(lambda db: put(db, tables.aggregates, [record]), revises=False)

    def export_candidate(self, export: CandidateExport) -> None:
        candidate_id = sha256(export.handle)

        def write(db: Connection) -> None:
            if db.dialect.name == "sqlite":
                db.exec_driver_sql("pragma secure_delete = on")  # or a withdrawn profile stays in free pages
            if export.profile:
                put(db, tables.candidates, [CandidateRow(candidate_id, export.profile.model_dump())])
            else:
                delete_in(db, tables.candidates.c.candidate_id, [candidate_id])

        self.broker.store.write(write, revises=False)

    def invite(self, request: InviteRequest) -> Invitation:
        made = Enrollment(self.broker).invite(
            request.broker_url, cohort=request.cohort, issuer=self.gateway_id
        )
        return Invitation(handle=made.device_id, cohort=made.cohort, manifest=made.manifest)

    def devices(self, which: Handles) -> list[DeviceReport]:
        return [
            DeviceReport(handle=device.device_id, state=device.state, last_seen=device.last_seen)
            for device in Enrollment(self.broker).issued(self.gateway_id, which.handles)
        ]

    def revoke(self, which: Handles) -> None:
        for handle in which.handles:
            Enrollment(self.broker).revoke(handle, issuer=self.gateway_id)


def _ad_ids(db: Connection, lookup: Lookup) -> dict[str, str]:
    """The ad that the store holds for each of these URL hashes."""
    tasks, ads = tables.tasks, tables.ads
    current = current_tasks(db, map(observe_task_id, lookup.held))
    held = select(tasks.c.task_id, ads.c.ad_id).join(ads, ads.c.ad_id == tasks.c.ad_id)
    ad_ids = {row.task_id: row.ad_id for row in rows_in(db, held, tasks.c.task_id, current.values())}
    return {key: ad_id for key in lookup.held if (ad_id := ad_ids.get(current[observe_task_id(key)]))}


def _projected(db: Connection, ad_ids: list[str]) -> list[SharedAd]:
    found = read_ads(db, ad_ids)
    ads = [found[ad_id] for ad_id in ad_ids if ad_id in found]
    return [
        SharedAd(
            url=ad.row.url,
            ad_id=ad.ad_id,
            role_id=ad.row.role_id,
            status="open" if ad.row.closed_at is None else "closed",
            values={name: value for name, value in values.items() if name != "raw"},
        )
        for ad, values in zip(ads, with_texts(db, [ad.values for ad in ads], ("description",)), strict=True)
    ]


def run_on_suggestions(broker: Broker, *, budgets: bool) -> LocalClient | None:
    """A link that gives the local, vouched device the ads that workspaces brought, if any are due."""
    run, tasks, lanes = Run(random_id("run_"), broker.clock(), budgets), tables.tasks, tables.lanes
    due = select(tasks.c.task_id).join(lanes, lanes.c.lane_id == tasks.c.lane_id)
    due = due.where(lanes.c.source_id == SUGGESTED, tasks.c.due_at <= run.started)
    with broker.store.read() as db:
        if db.scalar(due.limit(1)) is None:
            return None

    def start(tx: Transaction) -> None:
        devices.add_device(tx, devices.LOCAL, label="this machine", vouched=True, kind="local")
        # A run takes the tasks that its sources listed after it began.
        update_in(tx.db, tables.sources.c.source_id, [SUGGESTED], runs=run.run_id, listed_at=run.started)
        update_in(tx.db, tasks.c.task_id, tx.db.scalars(due).all(), due_at=run.started)
        sources.reclaim(tx, [SUGGESTED])

    broker.write(start)
    return LocalClient(broker, devices.LOCAL, run)
