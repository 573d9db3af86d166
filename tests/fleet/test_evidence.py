"""Evidence and replays, on a real S3 server."""

import hashlib
import time
from types import SimpleNamespace

import httpx
import pytest
from sqlalchemy import select

from jobcache.broker import Broker
from jobcache.broker.access.evidence import Evidence
from jobcache.contract import Refused, sha256
from jobcache.contract.leases import UploadRequest, key_for
from jobcache.kit import registry
from jobcache.store import tables
from jobcache.store.bucket import Bucket
from tests.broker.world import BOARD
from tests.fleet.boards import publish, titles_in
from tests.fleet.serving import Served

PAGE = b"<p>A page</p>"
MD5 = hashlib.md5(PAGE).hexdigest()
KEY = key_for(sha256(PAGE), MD5)


def test_a_signed_url_takes_only_the_promised_bytes_and_only_for_a_while(ceph):
    name, s3 = ceph.new_bucket()
    url, headers = Bucket(name, ceph.url).upload(KEY, len(PAGE), MD5)
    stale, _ = Bucket(name, ceph.url, url_seconds=1).upload(KEY, len(PAGE), MD5)
    time.sleep(2.1)
    with httpx.Client(headers=headers, trust_env=False, timeout=60) as http:
        for address, content in ((url, PAGE.upper()), (url, PAGE * 2), (stale, PAGE)):
            assert http.put(address, content=content).is_client_error
        assert s3.list_objects_v2(Bucket=name)["KeyCount"] == 0
        assert http.put(url, content=PAGE).is_success
    assert s3.get_object(Bucket=name, Key=KEY)["Body"].read() == PAGE


class Shouting:
    """A next version of an adapter, which reads other titles from the same bytes."""

    def __init__(self, adapter):
        self.spec = adapter.spec.model_copy(update={"version": "999"})
        self.discover, self._observe = adapter.discover, adapter.observe

    def observe(self, url, env, options=None):
        seen = self._observe(url, env, options)
        title = {"cell": {"kind": "value", "value": seen.values["title"].upper()}}
        return seen.revised(adapter_version="999", fields=seen.fields | {"title": title})


class Fleet:
    """A vouched device has read three ads, and their pages are in the bucket."""

    def __init__(self, served, site, name, s3, monkeypatch):
        self.served, self.site, self.name, self.s3, self._patch = served, site, name, s3, monkeypatch
        self.store, self.order = served.broker.store, served.admin.order
        self.order("a test", order="configure", settings={"host_rates": {"127.0.0.1": 60_000}})
        served.admin.add([publish(site, ["Baker", "Miller", "Cook"])[0]])
        self.first = served.home(vouched=True)
        self.first.run(until_idle=True)

    def key_of(self, path):
        page = self.site.pages[path][2].encode()
        return key_for(sha256(page), hashlib.md5(page).hexdigest())

    def upgrade(self):
        adapters = {**registry.adapters(), "sitemap": Shouting(registry.adapters()["sitemap"])}
        self._patch.setattr(registry, "adapters", lambda: adapters)
        self.served.broker.specs["sitemap"] = adapters["sitemap"].spec
        self.order("better", order="version", adapter="sitemap", version="999", status="promoted")
        self.site.requests.clear()
        return self.order("better", order="replay", adapter="sitemap").effect

    def titles(self):
        return sorted(titles_in(self.store).values())

    def sightings(self):
        query = select(tables.tasks).where(tables.tasks.c.source_id.is_not(None)).order_by(tables.tasks.c.url)
        with self.store.read() as db:
            return [(task.seen_at, task.due_at, task.trust_state.risk) for task in db.execute(query)]


@pytest.fixture
def fleet(ceph, store, site, tmp_path, monkeypatch):
    name, s3 = ceph.new_bucket()
    with Served(Broker(store, registry.specs()), tmp_path, bucket=Bucket(name, ceph.url)) as served:
        yield Fleet(served, site, name, s3, monkeypatch)


def test_a_replay_asks_no_site_and_is_no_new_sighting(fleet):
    before = fleet.sightings()
    assert fleet.upgrade() == {"ads to replay": 3, "ads to fetch again": 0}
    second = fleet.served.home(vouched=True)
    second.run(until_idle=True)
    assert fleet.titles() == ["BAKER", "COOK", "MILLER"]
    assert (fleet.site.requests, fleet.sightings()) == ([], before)
    assert fleet.order(None, order="replay", adapter="sitemap").effect["ads to replay"] == 0

    rollback = fleet.order("it was wrong", order="rollback", device=second.status().device_id)
    assert fleet.titles() == ["Baker", "Cook", "Miller"]
    fleet.order("it was right", order="undo", action_id=rollback.action_id)
    assert fleet.titles() == ["BAKER", "COOK", "MILLER"]
    fleet.order("its pages were false", order="rollback", device=fleet.first.status().device_id)
    assert fleet.titles() == []


def test_a_strangers_replay_waits_for_another_device(fleet):
    fleet.upgrade()
    fleet.served.home().run(until_idle=True)
    assert fleet.titles() == ["Baker", "Cook", "Miller"]
    fleet.served.home(vouched=True).run(until_idle=True)
    assert (fleet.titles(), fleet.site.requests) == (["BAKER", "COOK", "MILLER"], [])


def test_missing_or_altered_evidence_is_fetched_again(fleet):
    fleet.s3.delete_object(Bucket=fleet.name, Key=fleet.key_of("/jobs/0"))
    fleet.s3.put_object(Bucket=fleet.name, Key=fleet.key_of("/jobs/1"), Body=fleet.site.pages["/jobs/2"][2])
    fleet.upgrade()
    fleet.first.run(until_idle=True)
    assert fleet.titles() == ["BAKER", "COOK", "MILLER"]
    assert sorted(fleet.site.paths) == ["/jobs/0", "/jobs/1", "/robots.txt"]


def test_a_revoked_devices_evidence_is_not_replayed(fleet):
    fleet.order("stolen", order="revoke", device=fleet.first.status().device_id)
    assert fleet.upgrade() == {"ads to replay": 0, "ads to fetch again": 3}


def test_an_upload_needs_an_open_lease_of_ones_own(fleet):
    request = {"lease_id": "lease_none", "hash": sha256(PAGE), "md5": MD5, "size": len(PAGE)}
    with pytest.raises(Refused, match="unknown_lease"):
        fleet.served.client(fleet.served.enroll()["secret"]).call("POST", "/v1/uploads", request)


def test_an_object_and_a_days_uploads_are_limited(world):
    world.add_board(BOARD)
    (link,) = world.enroll("laptop")
    (lease,) = world.ask(link).leases
    evidence = Evidence(world.broker, SimpleNamespace(kind="s3", upload=lambda *_: ("https://s3.test/a", {})))

    def upload(size):
        request = UploadRequest(lease_id=lease.lease_id, hash=sha256(PAGE), md5=MD5, size=size)
        return evidence.upload(link.device_id, request)

    with pytest.raises(ValueError, match="less than or equal to 16777216"):
        upload(16 * 2**20 + 1)
    for _ in range(128):
        upload(16 * 2**20)
    with pytest.raises(Refused, match="2 GiB of evidence a day"):
        upload(1)


def test_retention_deletes_from_the_bucket_only_old_responses_that_no_vote_cites(fleet):
    for key in (KEY, "evidence/notes.txt"):
        fleet.s3.put_object(Bucket=fleet.name, Key=key, Body=PAGE)
    assert "responses" not in fleet.served.broker.maintain()
    fleet.served.broker.clock = lambda: time.time() + 3 * 86_400
    assert fleet.served.broker.maintain()["responses"] == 1
    left = {each["Key"] for each in fleet.s3.list_objects_v2(Bucket=fleet.name)["Contents"]}
    assert left == {"evidence/notes.txt", *(fleet.key_of(f"/jobs/{number}") for number in range(3))}
