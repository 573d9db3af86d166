"""A workspace on a real fleet: a broker over HTTP, with a bucket. Nothing private may cross to it."""

import gzip
import logging
from contextlib import closing

import pytest

import jobcache
from jobcache.api.gateways import AdFinder, RemoteGateway
from jobcache.api.workspaces import TOKEN_VARIABLE, open_registry, workspace_app
from jobcache.broker.access.credentials import Credentials
from jobcache.broker.http.app import create_app
from jobcache.broker.http.gateway import gateway_router
from jobcache.common.client import BrokerClient
from jobcache.contract import Refused
from jobcache.contract.gateway import Handles
from jobcache.device.enrolled.home import DeviceHome
from jobcache.device.enrolled.link import HttpLink
from jobcache.device.evidence import EvidenceLink
from jobcache.device.loop import Device
from jobcache.lab.reports import run_report
from jobcache.store.bucket import Bucket
from jobcache.workspace.desktop import bootstrap, bundle
from jobcache.workspace.desktop.app import Desktop
from jobcache.workspace.jobs.records import OVERRIDABLE
from jobcache.workspace.reducers import reduce
from jobcache.workspace.storage.shapes import JOB_TEXTS
from jobcache.workspace.web import serving
from tests.fleet.ceph import Ceph, use_test_keys
from tests.workspace.world import Served, eventually, stored

MARKER = "zqprivatezq"
NEW = "https://other.example/jobs/9"
CODED = {"country_code", "remote", "employment_type", "language", "salary_currency", "salary_period"}


@pytest.fixture
def credential(cache, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, secret := Credentials(cache.store).issue("gateway").secret)
    return secret


def broker_app(cache, bucket=None):
    return create_app(cache.broker, bucket=bucket, routers=[gateway_router(AdFinder(cache.store))])


def tapped(app, wire):
    """The app, with every byte that is sent to it noted down."""

    async def tap(scope, receive, send):
        async def noting():
            message = await receive()
            wire.append(message.get("body", b""))
            return message

        wire.append(repr([scope.get(part) for part in ("path", "query_string", "headers")]).encode())
        await app(scope, noting, send)

    return tap


def work(manifest, folder, web):
    identity = DeviceHome(folder).enroll(manifest)
    client = BrokerClient(identity.broker_url, identity.credential.secret)
    with closing(client), closing(EvidenceLink(client)) as evidence:
        link = HttpLink(client, identity.credential.id, folder / "queue")
        Device(link, web.transport, task_classes=("observe",), evidence=evidence).run(
            until_idle=True, patience=0
        )


def use_everything(served, web, folder):
    workspace = served.workspace
    workspace.configure(name=MARKER, notes=MARKER)
    for kind in ("cv", "cl"):
        workspace.quarry(kind, "en").add(MARKER, MARKER, MARKER)
    workspace.quarry("cv", "en").add("Skills", MARKER, "Consented skill")
    listing = f"url,notes,{MARKER}\n{web.chef},{MARKER},{MARKER}\nhttps://diary.example/{MARKER},,\n"
    served.call("POST", "imports", content=listing).raise_for_status()
    new = workspace.add(
        f"{web.publish(NEW, 'Gardener')}?utm_id={MARKER}&who={MARKER}&email={MARKER}@home.example#{MARKER}"
    )
    web.redirects[counter := f"https://mail.example/click/{MARKER}"] = web.publish(f"{NEW}9", "Florist")
    jobs = [workspace.add(web.data), new, workspace.add(counter)]
    own = dict.fromkeys(
        {*OVERRIDABLE, *JOB_TEXTS} - CODED - {"posted_at", "valid_through"}, f"https://{MARKER}.example"
    )
    for job in jobs:
        workspace.set(
            job, **own | {"salary_min": 7654321, "salary_max": 7654321}, custom_columns={MARKER: MARKER}
        )
        served.call("PATCH", f"jobs/{job}", json={"status": "applied", "evaluation": 5}).raise_for_status()
    served.call("POST", "sync").raise_for_status()
    assert workspace.job(new)["ad_origin"] == "scraped"

    for job in jobs:
        served.call("POST", f"jobs/{job}/tailor", json={"replace": True}).raise_for_status()
        served.call("GET", f"jobs/{job}/similar").raise_for_status()
    assert served.call("POST", "radar/search", json={"text": "nurse"}).json()
    assert served.call("GET", "radar/recommendations").json()
    served.call("GET", "hints").raise_for_status()
    workspace.searches.save(MARKER)
    workspace.add(title=MARKER)
    served.call("POST", "forks").raise_for_status()
    workspace.candidate.export(consent=workspace.candidate.preview())

    (download := folder / "app.zip").write_bytes(served.call("POST", "desktop/downloads").content)
    Desktop(folder / "app", DeviceHome).bind(download)
    work(bootstrap.read(download).manifest.device, folder / "device", web)
    (device,) = workspace.devices.list()
    assert device.state == "active"
    workspace.replace_link("edit")

    crowd = [jobcache.open_workspace(folder / f"w{n}.db", workspace.gateway.broker_url) for n in range(9)]
    for member in crowd:
        member.add(web.data, status="applied", organization=MARKER)
        member.sync()
    for aggregate in reduce([workspace, *crowd]):
        assert aggregate.rows
        workspace.gateway.shared.publish(aggregate)
    for member in crowd:
        member.close()
    eventually(lambda: workspace.sync().waiting == 0)


def test_no_marker_and_no_workspace_id_crosses_the_boundary(
    cache, web, credential, tmp_path, monkeypatch, caplog, capfd
):
    use_test_keys(monkeypatch)
    wire = []
    (tmp_path / "ceph").mkdir()
    with Ceph(tmp_path / "ceph") as ceph:
        name, s3 = ceph.new_bucket()
        caplog.set_level(logging.DEBUG)
        with (
            serving(tapped(broker_app(cache, Bucket(name, ceph.url)), wire)) as broker_url,
            open_registry([tmp_path / "mine.db"], broker_url, web.transport) as registry,
            serving(workspace_app(registry)) as url,
        ):
            use_everything(Served(url, registry.named[0]), web, tmp_path)
            private = [MARKER, "7654321", *(text for w in registry for text in (w.id, w.links["edit"]))]
        objects = [
            s3.get_object(Bucket=name, Key=each["Key"])
            for each in s3.list_objects_v2(Bucket=name)["Contents"]
        ]
        bucket = b"".join(unpacked(each["Body"].read()) for each in objects)
    for report in ("job_market", "operations"):
        run_report(report, tmp_path / "reports", store=str(cache.store.path))

    places = {
        "wire": b"".join(wire),
        "store": stored(cache),
        "bucket": bucket,
        "logs": (caplog.text + "".join(capfd.readouterr())).encode(),
        "reports": b"".join(path.read_bytes() for path in (tmp_path / "reports").rglob("*.*")),
    }
    public = {
        "wire": b"Consented skill",
        "store": b"Consented skill",
        "bucket": b"Gardener",
        "reports": b"Acme",
    }
    assert all(text in places[place] for place, text in public.items())  # so we do look in the right places
    assert [(place, text) for place in places for text in private if text.encode() in places[place]] == []


def unpacked(body):
    return gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body


def test_a_gateways_credential_allows_nothing_else(cache, credential, web, tmp_path):
    with serving(broker_app(cache)) as url, jobcache.open_workspace(tmp_path / "w.db", url) as workspace:
        bundle.desktop_zip(workspace, "http://127.0.0.1:1")
        handles = Handles(handles=[workspace.devices.list()[0].handle])
        other = RemoteGateway(url, Credentials(cache.store).issue("gateway").secret).shared
        assert other.devices(handles) == []
        with pytest.raises(Refused, match="unknown_device"):
            other.revoke(handles)
        with pytest.raises(Refused, match="credential"):
            RemoteGateway(url, "gateway_1.guess").shared.devices(handles)
        with pytest.raises(Refused, match="wrong_credential"):
            BrokerClient(url, credential).call("POST", "/v1/leases", {"versions": {}})
        job = workspace.add(web.data)
        assert workspace.sync().problem is None

    with jobcache.open_workspace(tmp_path / "w.db", url) as offline:  # its broker has stopped
        assert "can't be reached" in offline.sync().problem
        assert offline.job(job)["title"] == "Data Engineer"
        assert [device.state for device in offline.devices.list()] == ["unknown"]
