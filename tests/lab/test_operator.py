import pytest

from jobcache import sample
from jobcache.contract import BadInput
from jobcache.lab.demo import CHEAT, HONEST, sample_cache
from jobcache.trust import Policy
from tests.lab.boards import collect, job, url


def test_the_demos_cheat_is_revoked_and_no_one_else(demo):
    assert demo.admin.devices().drop_nulls("revoked_at")["device_id"].to_list() == [CHEAT]


def test_the_demo_never_replaces_a_store_with_other_sources(demo):
    collect(demo, a=[job("a", 1)])
    with pytest.raises(BadInput, match="sources of your own"):
        sample_cache(demo.store.path.parent)


def test_a_pause_has_a_preview_a_reason_and_an_undo(demo):
    source = sample.SOURCES[0]
    preview = demo.admin.pause(source)
    assert preview.action_id is None and preview.effect["scheduled tasks"] > 20
    assert demo.admin.switches().is_empty()
    done = demo.admin.pause(source, "the employer asked")
    assert demo.admin.sources().filter(url=source)["paused"].item() == "the employer asked"
    assert demo.collect(source, sample.transport(2))[0].paused
    demo.admin.undo(done.action_id, "they changed their mind")
    assert not demo.collect(source, sample.transport(2)).failed


def test_the_other_orders_reach_the_broker(demo, tmp_path):
    admin, before = demo.admin, demo.ads().height
    assert admin.add([url("new")]).effect["sources added"] == 1
    assert (
        admin.invite("https://broker.example")
        .manifest.verified()
        .broker_url.startswith("https://broker.example")
    )
    admin.vouch(HONEST[0], "it is mine")
    admin.revoke(HONEST[1], "it was lost")
    admin.load_policy(Policy().but(audit_rate=0.5).save(tmp_path / "policy.json"), "tuned")
    assert admin.roll_back(adapter="lever").effect["values removed"] > 50
    assert demo.ads().height == before
    admin.roll_back("a bad release", adapter="lever")
    assert set(demo.ads().filter(source="lever")["status"]) == {"closed"}
    assert {"vouch", "revoke", "set_policy", "rollback"} <= set(admin.actions()["kind"])
    with pytest.raises(BadInput, match="devise"):
        admin.roll_back(devise=CHEAT)
