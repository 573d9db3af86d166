import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, select, text
from sqlalchemy.exc import OperationalError

from jobcache.contract import BadInput
from jobcache.store import Store, StoreUnavailable, get_setting, set_setting, tables
from jobcache.store.copying import copy_store
from jobcache.store.migrations import VERSION_TABLE
from tests.broker.world import World, job
from tests.support import free_port


def test_the_migrations_make_the_tables(store_url):
    with Store(store_url) as store, store.read() as db:
        context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


def test_a_reader_sees_one_snapshot_and_blocks_no_writer(store_url):
    with Store(store_url) as store:
        with store.read() as db:
            version = store.version(db)
            store.write(lambda db: set_setting(db, "a", 1))
            assert (get_setting(db, "a"), store.version(db)) == (None, version)
        assert store.version() != version


def test_reading_never_creates_a_store(tmp_path):
    with pytest.raises(BadInput, match="no store at"):
        Store(tmp_path / "missing.db", create=False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", [":memory:", "sqlite:///:memory:", "sqlite://", " "])
def test_a_name_that_is_no_file_makes_none(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match="file"):
        Store(name)
    assert list(tmp_path.iterdir()) == []


def test_another_programs_file_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("create table recipes (name)")
    (tmp_path / "notes.db").write_text("Some notes, and no database at all." * 9, encoding="utf-8")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(BadInput, match="not a jobcache store"):
        Store(tmp_path / "other.db")
    with pytest.raises(StoreUnavailable, match="not a database"):
        Store(tmp_path / "notes.db")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_newer_format_is_refused(store_url):
    with Store(store_url) as store:
        store.write(lambda db: db.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")))
    with pytest.raises(BadInput, match="newer jobcache"):
        Store(store_url)


def test_a_server_that_is_down_is_named_without_its_password():
    pytest.importorskip("psycopg")
    with pytest.raises(StoreUnavailable, match=r"127\.0\.0\.1") as failure:
        Store(f"postgresql://ann:secret@127.0.0.1:{free_port()}/jobs")
    assert "secret" not in str(failure.value)


def test_a_connection_that_is_lost_within_a_write_is_an_outage(postgres_url):
    with Store(postgres_url) as store:
        with pytest.raises(StoreUnavailable):
            store.write(lambda db: db.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())"))
        assert World(store).collect().new == 3


def test_a_copy_into_a_server_is_whole_and_goes_on_working(tmp_path, postgres_url):
    with Store(tmp_path / "jobs.db") as source, Store(postgres_url) as target:
        old, new = World(source), World(target)
        old.pages[old.url(0)] = job(0, description='Bäck \'er\\ "ei" 🥖', salary_min=0.1)
        old.collect()
        assert copy_store(source, target)["ads"] == 3
        for table in tables.metadata.tables.keys() - {"settings", "usage"}:
            assert sorted(map(str, new.rows(table))) == sorted(map(str, old.rows(table)))
        new.pages, new.now = old.pages, old.now
        assert new.collect().unchanged == 3
        with pytest.raises(BadInput, match="not empty"):
            copy_store(source, target)


def test_racing_brokers_lease_each_task_once(store_url):
    worlds = []
    opening = [threading.Thread(target=lambda: worlds.append(World(Store(store_url), 120))) for _ in range(3)]
    run_together(opening)
    worlds[0].configure(host_rates={"board.example": 1e9})
    worlds[0].add_board()
    links = [world.enroll(f"dev{number}", vouched=True)[0] for number, world in enumerate(worlds)]
    worlds[0].now = worlds[1].now = worlds[2].now = worlds[0].now + 1
    links[0].submit(worlds[0].answers(links[0], worlds[0].ask(links[0]).leases[0]))
    worlds[0].now = worlds[1].now = worlds[2].now = worlds[0].now + 1
    leased = []

    def work(world, link):
        while leases := world.ask(link, max_tasks=5).leases:
            leased.extend(task.url for task in leases[0].tasks)
            link.submit(world.answers(link, leases[0]))

    run_together([threading.Thread(target=work, args=pair) for pair in zip(worlds, links, strict=True)])
    assert sorted(leased) == sorted(worlds[0].pages)
    assert worlds[0].count("ads") == 120
    for world in worlds:
        world.broker.store.close()


def run_together(threads):
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Injected(Exception):
    def __init__(self, sqlstate):
        self.sqlstate = sqlstate


@pytest.mark.parametrize("sqlstate", ["40001", "40003"])
def test_a_transaction_that_cockroach_rejects_or_loses_track_of_counts_once(store_url, sqlstate, monkeypatch):
    """40001 comes instead of every first commit, and 40003 after it."""
    with Store(store_url) as store:
        world, commits = World(store), []
        real_commit = store.engine.dialect.do_commit

        def commit(connection):
            commits.append(None)
            failing = len(commits) % 2
            if failing and sqlstate == "40001":
                connection.rollback()
            else:
                real_commit(connection)
            if failing:
                raise OperationalError("COMMIT", None, Injected(sqlstate))

        real_write = store.write

        def write(change, **options):
            with monkeypatch.context() as patch:
                patch.setattr(store.engine.dialect, "do_commit", commit)
                return real_write(change, **options)

        monkeypatch.setattr(store, "write", write)
        world.add_board()
        (link,) = world.enroll("dev", vouched=True)
        for _ in range(2):
            (lease,) = world.ask(link).leases
            assert {r.outcome for r in link.submit(world.answers(link, lease))} <= {"accepted", "duplicate"}
        assert len(world.ads()) == 3
        assert [len(world.explain(number).votes) for number in range(3)] == [1, 1, 1]


def test_a_batch_costs_a_fixed_number_of_statements(tmp_path):
    def statements(ads):
        with Store(tmp_path / f"{ads}.db") as store:
            sent = []
            event.listen(store.engine, "before_cursor_execute", lambda *_: sent.append(None))
            assert World(store, ads).collect().new == ads
            with store.read() as db:
                assert db.scalar(select(tables.usage.c.request_units)) > ads
            return len(sent)

    assert statements(5) == statements(90)


def test_a_store_that_is_being_made_is_waited_for(tmp_path):
    with closing(sqlite3.connect(tmp_path / "jobs.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, other.rollback).start()
        Store(tmp_path / "jobs.db").close()


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="can't be made"):
        Store(tmp_path / "file" / "jobs.db")


def test_a_damaged_store_says_so(tmp_path):
    with Store(path := tmp_path / "jobs.db") as store:
        World(store).collect()
    with closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'tasks'").fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with Store(path) as store:
        for call in (World(store).collect, lambda: World(store).rows("tasks")):
            with pytest.raises(StoreUnavailable, match="malformed"):
                call()
