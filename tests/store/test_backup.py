"""A store's file: who can read it, and copies of it."""

import os
import shutil
import sys
import threading

import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.store import Store
from jobcache.store.backup import back_up
from tests.broker.sites import Sites
from tests.broker.world import World, job


def titles(path):
    with Store(path, create=False) as store:
        return World(store).titles()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_only_its_owner_can_read_a_store_or_its_backup(tmp_path):
    umask = os.umask(0o022)
    try:
        with Store(tmp_path / "jobs.db") as store:
            World(store).collect()
            back_up(store, tmp_path / "backup.db")
            modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.glob("*.db*")}
    finally:
        os.umask(umask)
    assert modes == dict.fromkeys(("jobs.db", "jobs.db-wal", "jobs.db-shm", "backup.db"), 0o600)


def test_the_file_of_an_open_store_is_whole_after_a_collect(tmp_path):
    sites = Sites()
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect(sites.greenhouse("acme", range(5)), sites.transport)
        shutil.copy(tmp_path / "jobs.db", tmp_path / "copy.db")
    assert len(titles(tmp_path / "copy.db")) == 5


def test_a_backup_is_one_snapshot_of_a_store_in_use(store_url, tmp_path):
    with Store(store_url) as store:
        world, stop = World(store), threading.Event()
        world.collect()

        def rename_all():
            while not stop.is_set():
                world.pages = {url: job(0, title=f"Cook {world.now}") for url in world.pages}
                world.collect()

        world.pages = {url: job(0) for url in world.pages}
        world.collect()
        writer = threading.Thread(target=rename_all)
        writer.start()
        try:
            backup = back_up(store, tmp_path / "backups" / "monday.db")
        finally:
            stop.set()
            writer.join()
    assert [file.name for file in backup.parent.iterdir()] == ["monday.db"]
    assert (len(titles(backup)), len(set(titles(backup)))) == (3, 1)


def test_a_backup_replaces_nothing_unasked(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with Store(tmp_path / "jobs.db") as store, Store(tmp_path / "other.db") as other:
        other.version()
        for name, why in {"notes.txt": "exists", "jobs.db": "itself", ".": "folder"}.items():
            with pytest.raises(BadInput, match=why):
                back_up(store, tmp_path / name)
        with pytest.raises(BadInput, match="is open"):
            back_up(store, tmp_path / "other.db", overwrite=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_command_backs_up_and_never_makes_a_store(tmp_path):
    arguments = ["backup", str(tmp_path / "b.db"), "--overwrite", "--store", str(tmp_path / "jobs.db")]
    assert "no store" in CliRunner().invoke(main, arguments).output
    with Store(tmp_path / "jobs.db") as store:
        World(store).collect()
        assert [CliRunner().invoke(main, arguments).exit_code for _ in range(2)] == [0, 0]
    assert len(titles(tmp_path / "b.db")) == 3
