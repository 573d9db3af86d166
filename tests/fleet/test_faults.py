"""Two brokers, PostgreSQL, S3, a dozen device processes and three job sites, while each of them fails."""

import json
import multiprocessing
import time
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import func, select

from jobcache.broker import Broker
from jobcache.broker.admin.service import LocalAdmin
from jobcache.device.enrolled.home import DeviceHome
from jobcache.kit import registry
from jobcache.store import Store, tables
from tests.device.sites import Site
from tests.fleet import member
from tests.fleet.boards import publish, titles_in
from tests.fleet.serving import UNHINDERED, is_healthy, jobcache, until
from tests.postgres import Postgres, programs
from tests.support import free_port, missing

DEVICES, LIARS, ADS_PER_SITE = 12, 3, 12
SETTINGS = {"lease_seconds": 15, "freshness_seconds": 8, "host_rates": {"127.0.0.1": 600_000}}
POLICY = {"prefer_seconds": 1, "patience_seconds": 10}  # hours, in a real fleet


class Fleet:
    def __init__(self, database, bucket, sites, folder):
        self.database, self.bucket, self.folder = database, bucket, folder
        self.allow_local = ",".join(site.host for site in sites)
        self.ports = [free_port(), free_port()]
        self.brokers, self.devices = {}, {}
        # Forked from one warm process where that is possible, which spares a dozen start-ups.
        self._processes = multiprocessing.get_context()
        multiprocessing.set_forkserver_preload([member.__name__])

    def url(self, number):
        return f"http://127.0.0.1:{self.ports[number % 2]}"

    def start_broker(self, number):
        with (self.folder / "brokers.log").open("ab") as log:
            options = ("--store", self.database, "--port", self.ports[number], *self.bucket)
            self.brokers[number] = jobcache("serve", *options, log=log)
        until(lambda: is_healthy(self.url(number)), "a broker")

    def enroll(self, admin, number):
        home = DeviceHome(self.folder / f"device{number}")
        home.enroll(admin.invite(self.url(number), label=f"{number}").manifest)
        home.set_limits(**UNHINDERED, batch=6)

    def start_device(self, number):
        lie = f"Send money to {number}" if number < LIARS else None
        arguments = self.folder / f"device{number}", lie, self.allow_local
        self.devices[number] = self._processes.Process(target=member.work, args=arguments)
        self.devices[number].start()

    def kill_broker(self, number):
        broker = self.brokers.pop(number)
        broker.kill()
        broker.wait()

    def kill_device(self, number):
        device = self.devices.pop(number)
        device.kill()
        device.join()

    def acknowledged(self):
        logs = (log.read_bytes().split(b"\n")[:-1] for log in self.folder.glob("*/acknowledged.jsonl"))
        return {tuple(json.loads(line)) for lines in logs for line in lines}

    def goes_on(self):
        before = len(self.acknowledged())
        until(lambda: len(self.acknowledged()) >= before + 6, "more work")

    def close(self):
        for number in list(self.devices):
            self.kill_device(number)
        for number in list(self.brokers):
            self.kill_broker(number)


@pytest.fixture
def postgres():
    if not programs():
        missing("PostgreSQL's initdb is not installed")
    with Postgres() as server:
        yield server


def rows(store, query):
    with store.read() as db:
        return db.execute(query).all()


def lies_in(store):
    return [vote for vote in rows(store, select(tables.votes)) if "Send money" in str(vote.claim)]


def test_nothing_is_lost_doubled_stuck_or_false_after_every_part_has_failed(postgres, ceph, tmp_path):
    with ExitStack() as stack:
        sites = [stack.enter_context(closing(Site())) for _ in range(3)]
        store = stack.enter_context(Store(postgres.url))
        admin = LocalAdmin(Broker(store, registry.specs()))
        admin.order("a test", order="configure", settings=SETTINGS)
        admin.order("a test", order="policy", policy=POLICY)
        admin.add(publish(site, [f"Baker {n}" for n in range(ADS_PER_SITE)])[0] for site in sites)
        bucket, s3 = ceph.new_bucket()
        options = "--bucket", bucket, "--bucket-endpoint", ceph.url
        fleet = stack.enter_context(closing(Fleet(postgres.url, options, sites, tmp_path)))
        for number in range(2):
            fleet.start_broker(number)
        for number in range(DEVICES):
            fleet.enroll(admin, number)
        for number in range(DEVICES):
            fleet.start_device(number)
        fleet.goes_on()

        fleet.kill_broker(0)
        fleet.goes_on()
        fleet.start_broker(0)
        for number in (1, 4, 7, 10):
            fleet.kill_device(number)
        fleet.goes_on()
        for number in (1, 4, 7):
            fleet.start_device(number)
        postgres.stop()
        until(lambda: not is_healthy(fleet.url(1)), "the broker to notice")
        postgres.start()
        fleet.goes_on()
        until(lambda: s3.list_objects_v2(Bucket=bucket)["KeyCount"], "evidence")
        until(lambda: lies_in(store), "a lie")
        ceph.stop_gateway()
        stack.callback(ceph.start_gateway)
        truth = {}
        for site in sites:
            truth |= publish(
                site, [f"{'Miller' if n % 3 else 'Baker'} {n}" for n in range(ADS_PER_SITE + 2)]
            )[1]
        fleet.kill_broker(1)
        fleet.start_broker(1)

        calm = time.time()
        unseen = select(tables.tasks.c.url).where(
            tables.tasks.c.source_id.is_not(None), func.coalesce(tables.tasks.c.seen_at, 0) < calm
        )
        until(
            lambda: titles_in(store) == truth and not rows(store, unseen), "every task to be done anew", 300
        )
        fleet.close()

        leases = {lease.lease_id: lease for lease in rows(store, select(tables.leases))}
        for lease_id, task_id, observation_hash in fleet.acknowledged():
            assert observation_hash.startswith(leases[lease_id].receipts[task_id])
        for lease in leases.values():
            counted = sum((lease.counts or {}).get(answer, 0) for answer in ("ad", "list", "unchanged"))
            assert counted <= len(lease.receipts or {})
        votes = rows(store, select(tables.votes))
        assert max(Counter((vote.task_id, vote.vote_id[:12]) for vote in votes).values()) == 1
        assert "admitted" not in {vote.state for vote in lies_in(store)}
        revoked = {int(device["label"]) for device in admin.listing("devices") if device["revoked_at"]}
        assert revoked <= set(range(LIARS))
        assert "Traceback" not in (tmp_path / "brokers.log").read_text(encoding="utf-8")
