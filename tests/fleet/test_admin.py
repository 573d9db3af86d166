"""Each test runs the commands twice: on the store, and through a served broker."""

import json
import re
import time

import pytest
from click.testing import CliRunner

from jobcache.cli import main
from jobcache.kit import registry
from jobcache.store import Store
from jobcache.trust import Policy
from tests.broker.world import BOARD, SPEC, World


@pytest.fixture(params=["store", "broker"])
def admin(request, store, world, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "specs", lambda: [SPEC])
    world.now = time.time() - 60
    environment = {"JOBCACHE_STORE": str(store.path)}
    if request.param == "broker":
        served = request.getfixturevalue("served")
        environment = {
            "JOBCACHE_BROKER": served.url,
            "JOBCACHE_OPERATOR_TOKEN": served.admin.issue("operator").secret,
        }

    def admin(*arguments, status=0):
        result = CliRunner().invoke(
            main, ["admin", *map(str, arguments)], env=environment, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return json.loads(result.output) if "--json" in arguments else result.output

    return admin


def undo(admin, output):
    admin("undo", re.search(r"act_\w+", output)[0], "--reason", "a mistake")


def test_a_pause_has_a_preview_a_reason_and_an_undo(admin):
    admin("add", BOARD)
    assert re.search(r"scheduled tasks +1", admin("pause", BOARD, "--preview"))
    assert "nothing changed" in admin("pause", BOARD, status=2)
    assert admin("switches") == "No switches.\n"
    done = admin("pause", BOARD, "--reason", "it sends spam")
    assert "it sends spam" in admin("sources")
    undo(admin, done)
    assert admin("sources", "--json")[0]["paused"] is None
    assert [action["reason"] for action in admin("actions", "--json")] == ["a mistake", "it sends spam"]


def test_a_device_is_revoked_and_rolled_back_and_both_are_undone(admin, world):
    world.add_board()
    world.work(*world.enroll("dev", vouched=True))
    revoked = admin("revoke", "dev", "--reason", "stolen")
    assert "stolen" in admin("devices")
    assert re.search(
        r"votes left out +4", admin("rollback", "--device", "dev", "--since", "2020-01-01", "--preview")
    )
    assert len(world.titles()) == 3
    rolled_back = admin("rollback", "--device", "dev", "--reason", "stolen")
    assert world.titles() == []
    undo(admin, rolled_back)
    undo(admin, revoked)
    assert len(world.titles()) == 3
    assert admin("devices", "--json")[0]["revoked_at"] is None


def test_policies_and_settings_show_what_they_change(admin, world, tmp_path):
    Policy().but(audit_rate=0.5).save(tmp_path / "policy.json")
    assert "→ 0.5" in admin("policy", "policy.json", "--reason", "tuned")
    assert world.look(lambda turn: turn.policy.audit_rate) == 0.5
    undo(admin, admin("set", "lease-seconds=60", 'host_rates={"a.test": 6}', "--reason", "slow"))
    assert {"setting": "lease_seconds", "value": 300} in admin("settings", "--json")


def test_a_credential_is_issued_and_withdrawn(admin):
    name = admin("credential", "gateway", "--label", "office").partition(".")[0]
    admin("withdraw", name)
    row = admin("credentials", "--json")[-1]
    assert (row["credential_id"], bool(row["revoked_at"]), "secret_hash" in row) == (name, True, False)


def test_mistakes_are_named(admin):
    assert "not a source" in admin("pause", "https://board.example/other", "--reason", "x", status=1)
    assert "no device" in admin("vouch", "dev_none", "--reason", "x", status=1)
    assert "not a setting" in admin("set", "lease_second=1", "--reason", "x", status=1)
    assert "not a setting" in admin("set", "reason=1", "--reason", "x", status=1)
    assert "reason" in admin("pause", "--everything", "--reason", " ", status=1)
    assert "not a URL" in admin("add", "board.example", status=1)


def test_a_listing_never_creates_a_store(tmp_path):
    result = CliRunner().invoke(main, ["admin", "sources", "--store", str(tmp_path / "typo.db")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])


def test_a_store_is_copied_into_postgresql(world, store, postgres_url):
    world.collect()
    assert (
        CliRunner().invoke(main, ["admin", "copy", postgres_url, "--store", str(store.path)]).exit_code == 0
    )
    with Store(postgres_url) as copy:
        assert World(copy).ads() == world.ads() != {}
