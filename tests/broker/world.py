"""A broker on a virtual clock, a job board in a dict, and devices that answer from it."""

from random import Random

from sqlalchemy import func, select

from jobcache.broker import Broker
from jobcache.broker.admin import controls
from jobcache.broker.ads import sources
from jobcache.broker.ads.explain import explain
from jobcache.broker.state import devices
from jobcache.contract import (
    UNCHANGED,
    AdapterSpec,
    Discovery,
    DiscoveryResult,
    LeaseRequest,
    Observation,
    Submission,
    TaskFailure,
    ids,
    json_hash,
)
from jobcache.store import tables
from jobcache.store.ads import read_ads, with_texts

BOARD = "https://board.example/acme"
HOUR, DAY = 3600, 86400
SPEC = AdapterSpec(
    id="board", version="1", label="Board", homepage="https://board.example", method="api",
    patterns=(r"https://[\w.]*board\.example/",), requests_per_minute=6000,
)  # fmt: skip


def job(number, **cells):
    return {
        "title": f"Baker {number}",
        "organization": "Acme",
        "language": "en",
        "description": "Bake.",
    } | cells


def observation(url, cells, etag=None, **members):
    """`cells` maps each field to a value or a whole ObservedField. Or it is a TaskFailure, or "unchanged"."""
    failed, full = isinstance(cells, TaskFailure), isinstance(cells, dict)
    fields = {
        name: value if isinstance(value, dict) and "cell" in value
        else {"cell": {"kind": "value", "value": value}, "evidence_ref_ids": ["source"]}
        for name, value in (cells.items() if full else ())
    }  # fmt: skip
    envelope = {
        "task_id": "task", "device_id": "device", "session_id": "s", "app_version": "1",
        "device_runtime_version": "1", "adapter_id": "board", "adapter_version": "1",
        "ad_id": ids.ad_id(url, cells.get("language") if full else None),
        "status": "failed" if failed else "success", "fetched_at": "2027-01-05T00:00:00Z",
        "url": url, "resolved_url": url, "url_hash": ids.url_hash(url), "content_hash": "0" * 64,
        "timing_ms": 1, "bytes_read": 1, "resource_policy": {}, "fields": fields,
        "evidence_refs": [{"id": "source", "kind": "source-url", "url": url, "etag": etag}],
        "annotations": [{"kind": UNCHANGED}] if cells == "unchanged" else None,
        "errors": [cells.error] if failed else [],
    }  # fmt: skip
    return Observation.sealed(**envelope | members)


class World:
    def __init__(self, store, ads=3, specs=(SPEC,)):
        self.now = 1.8e9
        self.broker = Broker(store, specs, clock=self._tick, random=Random(0))
        self.write, self.read = self.broker.write, self.broker.read
        self.pages = {self.url(number): job(number) for number in range(ads)}
        self.list_failure, self.complete, self.unlisted = None, True, set()
        self.list_of = {}  # a source → its URLs, in place of those under its address
        self.leases, self.ttl = [], None

    def _tick(self):
        self.now += 0.001
        return self.now

    def url(self, number):
        return f"{BOARD}/{number}"

    def enroll(self, *names, **how):
        for name in names:
            self.write(devices.add_device, name, **how)
        return [self.broker.link(name) for name in names]

    def add_board(self, url=BOARD):
        self.write(sources.add_sources, [url])

    def configure(self, **settings):
        self.write(controls.configure, "for a test", **settings)

    def set_policy(self, **settings):
        self.write(controls.set_policy, self.read(lambda tx: tx.policy).but(**settings), "for a test")

    def ask(self, link, version="1", **request):
        return link.lease(LeaseRequest(**{"versions": dict.fromkeys(self.broker.specs, version)} | request))

    def answers(self, link, lease, lie=None):
        if lease.task_class == "discover":
            return Submission(lease_id=lease.lease_id, discoveries=[self._list(task) for task in lease.tasks])
        seen = []
        for task in lease.tasks:
            page = self.pages.get(task.url, TaskFailure("closed", "It is gone."))
            page = lie(page) if lie and isinstance(page, dict) else page
            etag = json_hash(page)[:8] if isinstance(page, dict) else None
            same = task.validators and task.validators.etag == etag
            named = {"task_id": task.task_id, "lease_id": lease.lease_id, "device_id": link.device_id}
            adapter = {"adapter_id": lease.adapter_id, "adapter_version": lease.adapter_version}
            seen.append(observation(task.url, "unchanged" if same else page, etag, **named, **adapter))
        return Submission(lease_id=lease.lease_id, observations=seen)

    def work(self, *links, lies=None, version="1"):
        """Let these devices take turns until none is offered anything."""
        for _ in range(200):
            idle = True
            for link in links:
                for lease in self.ask(link, version).leases:
                    self.leases.append(lease)
                    receipts = link.submit(self.answers(link, lease, (lies or {}).get(link.device_id)))
                    assert {receipt.outcome for receipt in receipts} == {"accepted"}, receipts
                    idle = False
            if idle:
                return
        raise AssertionError("the devices never ran out of work")

    def collect(self, *urls, budgets=False):
        link = self.broker.start_run(urls or [BOARD], budgets=budgets)
        self.work(link)
        return link.results()[0] if len(urls) < 2 else link.results()

    def ads(self):
        """Each ad's projection by its URL, with `closed` and `ad_id`."""
        with self.broker.store.read() as db:
            found = list(read_ads(db, db.scalars(select(tables.ads.c.ad_id))).values())
            values = with_texts(db, [ad.values for ad in found])
        return {
            ad.row.url: cells | {"closed": ad.row.closed_at is not None, "ad_id": ad.ad_id}
            for ad, cells in zip(found, values, strict=True)
        }

    def titles(self):
        return sorted(ad["title"] for ad in self.ads().values())

    def explain(self, number):
        return self.read(explain, self.url(number))

    def count(self, table):
        return self.read(lambda tx: tx.db.scalar(select(func.count()).select_from(getattr(tables, table))))

    def rows(self, table):
        query = select(getattr(tables, table, tables.metadata.tables.get(table)))
        return self.read(lambda tx: tx.db.execute(query).mappings().all())

    def _list(self, task):
        if self.list_failure:
            return DiscoveryResult(task_id=task.task_id, error=self.list_failure.error)
        urls = [url for url in self.pages if url.startswith(task.url) and url not in self.unlisted]
        urls = self.list_of.get(task.url, urls)
        return DiscoveryResult(
            task_id=task.task_id, discovery=Discovery(urls=urls, complete=self.complete, ttl_seconds=self.ttl)
        )
