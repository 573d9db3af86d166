"""Each test runs the commands twice: on the store, and through a served broker."""

import json
import re
import time

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from jobcache.broker.admin.service import RemoteAdmin
from jobcache.cli import main
from jobcache.contract.enrichment import Grouping
from jobcache.kit import registry
from jobcache.store import Store
from jobcache.store.tables import metadata
from jobcache.trust import Policy
from tests.broker.world import BOARD, SPEC, World
from tests.fleet.serving import Served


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
    assert BOARD in admin("switches") and BOARD in admin("actions")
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
    assert world.read(lambda tx: tx.policy.audit_rate) == 0.5
    undo(admin, admin("set", "lease-seconds=60", 'host_rates={"a.test": 6}', "--reason", "slow"))
    assert {"of": "broker", "setting": "lease_seconds", "value": 300} in admin("settings", "--json")


def test_grouping_settings_are_loaded_shown_and_undone(admin, world, tmp_path):
    def threshold():
        rows = admin("settings", "--json")
        return next(row["value"] for row in rows if (row["of"], row["setting"]) == ("grouping", "threshold"))

    world.collect()
    Grouping(threshold=0.85).save(tmp_path / "grouping.json")
    assert "→ 0.85" in admin("enrich", "--grouping", "grouping.json", "--preview")
    assert threshold() == Grouping().threshold
    done = admin("enrich", "--grouping", "grouping.json", "--reason", "tuned")
    assert re.search(r"embed tasks +3", admin("enrich", "--pack", "english", "--reason", "for search"))
    assert re.search(r"embed +3 +3", admin("queue"))
    assert "english → None" in admin("enrich", "--pack", "none", "--reason", "too slow")
    assert threshold() == 0.85
    undo(admin, done)
    assert threshold() == Grouping().threshold


def test_a_devices_scores_are_traced(admin, world):
    world.add_board()
    world.work(*world.enroll("one", "two", "three"))
    assert re.search(r"forgery +-3.00 +-3.\d\d .* agreed with the consensus", admin("trace", "one"))
    assert "no device" in admin("trace", "four", status=1)


def test_an_ad_is_moved_and_split_off_again(admin, world):
    world.collect()
    first, second, _ = world.rows("ads")
    admin("split", first["ad_id"], "--into", second["role_id"], "--reason", "one opening")
    assert world.count("roles") == 2
    admin("synthesize", second["role_id"], "--reason", "tidy")
    admin("split", first["ad_id"], "--reason", "two after all")
    assert world.count("roles") == 3
    assert "ads to group again" in admin("alias", "Acme Ltd", "Zenith", "--reason", "renamed")


def test_an_invitation_names_the_brokers_public_url(world, tmp_path):
    with Served(world.broker, tmp_path, public_url="https://broker.test") as served:
        remote = RemoteAdmin(served.client(served.admin.issue("operator").secret))
        assert remote.invite().manifest.verified().broker_url == "https://broker.test"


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
    assert "never had 77" in admin("version", "board@77", "promoted", "--reason", "x", status=1)
    assert "board@2" in admin("version", "board", "promoted", "--reason", "x", status=2)
    assert "no adapter" in admin("rollback", "--adapter", "baord", "--reason", "x", status=1)
    assert "not a URL" in admin("add", "the bakery", status=1)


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
        assert contents(copy) == contents(store)


def contents(store):
    with store.read() as db:
        return {
            table.name: sorted(map(repr, db.execute(select(table))))
            for table in metadata.sorted_tables
            if table.name not in ("settings", "usage")
        }
