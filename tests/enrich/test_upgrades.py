"""What a release that raises an enricher's version does to a store."""

import pytest

from jobcache.broker import regrouping
from jobcache.contract import LeaseRequest
from jobcache.contract.enrichment import VERSIONS
from tests.enrich.ads import ad


@pytest.fixture
def upgrade(local, monkeypatch):
    def ask(link, _version=None):
        return link.lease(LeaseRequest(versions=dict.fromkeys(local.broker.specs, "1") | offered()))

    def offered():
        return {name: enricher.version for name, enricher in local.offered.items()}

    def upgrade(name):
        monkeypatch.setitem(VERSIONS, name, "2")
        monkeypatch.setattr(regrouping.WORKS[name], "version", "2")

    monkeypatch.setattr(local, "ask", ask)
    local.publish(ad(), ad(), ad("other", title="Cook"))
    return upgrade


@pytest.mark.parametrize("name", ["annotate", "match"])
def test_the_next_collect_does_the_work_again_and_only_once(local, upgrade, name):
    before = local.ran(name)
    upgrade(name)
    local.collect()
    assert (after := local.ran(name)) > before
    local.collect()
    assert (local.ran(name), local.waiting(), local.roles()) == (after, {}, [[0, 1], [2]])
    assert {row["version"] for row in local.rows("annotations")} == {VERSIONS["annotate"]}


def test_a_fleet_keeps_the_work_for_devices_that_have_upgraded(local, upgrade):
    (device,) = local.enroll("laptop")
    local.ask(device)
    upgrade("annotate")
    local.broker.tidy(if_due=True)
    assert local.waiting() == {"annotate": {"tasks": 3, "error": None}}
    old = device.lease(LeaseRequest(versions={"annotate": "1"}))
    assert not old.leases and "update jobcache" in old.notices[0]
    assert device.lease(LeaseRequest(versions={"annotate": "2"})).leases
