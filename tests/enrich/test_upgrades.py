"""What a release that raises an enricher's version does to a store."""

import pytest

from jobcache.broker.enrichment import configuration
from jobcache.contract import LeaseRequest
from jobcache.contract.enrichment import VERSIONS
from tests.enrich.ads import ad


@pytest.fixture
def upgrade(local, monkeypatch):
    def upgrade(name):
        monkeypatch.setitem(VERSIONS, name, "99")
        monkeypatch.setattr(configuration.HANDLERS[name], "version", "99")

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


@pytest.mark.parametrize(
    ("name", "settings"), [("embed", {"pack": "english"}), ("extract", {"extract": True})]
)
def test_costly_work_is_asked_for_under_new_keys(local, upgrade, name, settings):
    local.operate(configuration.configure, **settings)
    before = {row["work_key"] for row in local.rows("ad_work")}
    upgrade(name)
    local.collect()
    after = {row["work_key"] for row in local.rows("ad_work")}
    assert len(after) == 2 and after.isdisjoint(before)
    assert after <= {
        (task["input"] or {}).get("input_hash") for task in local.rows("tasks") if task["due_at"]
    }


def test_a_fleet_keeps_the_work_for_devices_that_have_upgraded(local, upgrade):
    (device,) = local.enroll("laptop")
    local.ask(device)
    before = VERSIONS["annotate"]
    upgrade("annotate")
    local.broker.maintain(if_due=True)
    assert local.waiting() == {"annotate": {"tasks": 3, "error": None}}
    old = device.lease(LeaseRequest(versions={"annotate": before}))
    assert not old.leases and "update jobcache" in old.notices[0]
    assert device.lease(LeaseRequest(versions={"annotate": "99"})).leases
