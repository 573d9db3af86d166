"""The snapshot and the search index are caches: whatever happens to them, answers stay right."""

import shutil
import sqlite3
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from polars.testing import assert_frame_equal

from jobcache.query.folder import cache_folder
from jobcache.query.snapshot import tables
from jobcache.store import StoreUnavailable
from tests.enrich.ads import ad


@pytest.fixture
def folder(local):
    """The cache of a store whose ad 0 was a Baker when the cache was made, and is a Cook now."""
    local.publish(ad(title="Baker"), *(ad(number, description=f"Job {number}.") for number in range(45)))
    local.then = local.cache.changes()["at"][-1]
    assert answers(local.cache, local) == (0, [], "Baker", [])
    local.edit(0, title="Cook")
    local.collect()
    return cache_folder(local.broker.store)


def answers(cache, site):
    return (
        cache.sql("select count(*) from ads where title = 'Cook'").item(),
        cache.search("cook")["title"].to_list(),
        cache.ads(["url", "title"], as_of=site.then).filter(url=site.url(0))["title"].item(),
        cache.sql("select after from changes where field = 'title'")["after"].to_list()[:1],
    )


RIGHT = (1, ["Cook"], "Baker", ["Cook"])


def in_a_process(site, setup):
    script = f"""
        import jobcache, os, resource, polars as pl
        cache = jobcache.open({str(site.broker.store.path)!r})
        {setup}
        print(cache.sql("select count(*) from ads where title = 'Cook'").item(), cache.search("cook").height)
    """
    return subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)


def test_a_small_change_is_added_and_gives_what_a_rebuild_gives(local, folder, monkeypatch):
    local.new_cache().ads()
    read, real = [], tables.read_states
    monkeypatch.setattr(tables, "read_states", lambda db, ad_ids: read.extend(ad_ids) or real(db, ad_ids))
    small = "https://small.board.example/jobs"
    for cells in ad("new"), ad("new", language="de"):
        local.pages[f"{small}/1"] = cells
        local.collect(small)
        monkeypatch.setattr(tables, "MERGE_SHARE", 0.2)
        added = local.new_cache().ads()
    assert (len(read), len([*folder.glob("ads.*")])) == (3, 2)
    local.collect()
    merged = local.new_cache().ads()
    assert (len(read), len([*folder.glob("ads.*")])) == (3, 1)
    assert_frame_equal(added.drop("last_seen", "days_open"), merged.drop("last_seen", "days_open"))
    shutil.rmtree(folder)
    assert_frame_equal(merged, local.new_cache().ads())


@pytest.mark.parametrize("harm", ["deleted", "cut short", "scribbled on"])
def test_lost_and_damaged_files_are_made_again(local, folder, harm):
    for cache in local.cache, local.new_cache():
        for file in [path for path in folder.rglob("*") if path.is_file()]:
            content = file.read_bytes()
            file.unlink()
            if harm != "deleted":
                half = len(content) // 2
                file.write_bytes(content[:half] if harm == "cut short" else b"\xff" * half + content[half:])
        assert answers(cache, local) == RIGHT


def test_a_folder_that_cannot_be_made_costs_only_time(local, folder, monkeypatch):
    monkeypatch.setenv("JOBCACHE_CACHE", str(local.broker.store.path / "below-a-file"))
    cache = local.new_cache()
    assert answers(cache, local) == RIGHT
    local.edit(1, title="Cook")
    local.collect()
    assert answers(cache, local)[0] == 2


def test_a_store_put_back_from_a_backup_is_not_answered_from_its_lost_future(local, folder, tmp_path):
    def copy(source, target):
        with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
            one.backup(other)

    copy(local.broker.store.path, tmp_path / "backup.db")
    local.edit(1, title="Cook")
    local.collect()
    assert answers(local.cache, local)[0] == 2
    copy(tmp_path / "backup.db", local.broker.store.path)
    local.edit(1, title="Clerk")
    local.collect()
    assert answers(local.cache, local) == answers(local.new_cache(), local) == RIGHT


@pytest.mark.skipif(sys.platform == "win32", reason="an open file can't be deleted")
def test_a_store_made_anew_at_the_same_path_is_read_by_those_who_had_the_old_one_open(local, folder):
    path = local.broker.store.path
    assert answers(local.cache, local) == RIGHT
    for ending in "", "-wal", "-shm":
        path.with_name(path.name + ending).unlink()
    with pytest.raises(StoreUnavailable, match="is gone"):
        local.cache.ads()
    made = in_a_process(local, "cache.import_ads(pl.DataFrame({'url': 'a.example/1', 'title': 'Cook'}))")
    assert made.stdout == "1 1\n"
    assert local.cache.ads()["url"].to_list() == ["https://a.example/1"]
    assert local.cache.search("cook").height == local.cache.sql("from changes").height == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and limits")
def test_a_full_disk_a_kill_and_two_processes_at_once(local, folder):
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))"
    assert in_a_process(local, full).stdout == "1 1\n"
    kill = "from jobcache.query.search import text; text.Document = lambda **_: os.kill(os.getpid(), 9)"
    assert in_a_process(local, kill).returncode == -9
    with ThreadPoolExecutor() as pool:
        assert [done.stdout for done in pool.map(in_a_process, [local] * 2, ["pass"] * 2)] == ["1 1\n"] * 2
    assert answers(local.cache, local) == RIGHT


def test_a_users_own_tables_take_the_place_of_none_of_ours(local, folder):
    for as_of in None, local.then:
        for name in "states", "today", "base", "versions":
            local.cache.sql(f"create temp table {name} as select 1", as_of=as_of)
        assert local.cache.sql("select sum(ads) from roles", as_of=as_of).item() == 46
    named = local.cache.sql("select table_name from information_schema.columns")["table_name"]
    assert {"ads", "roles", "changes"} <= {*named}
