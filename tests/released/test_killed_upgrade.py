"""An upgrade that is killed half-way loses nothing, and a finished one gives the space back."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import Column, MetaData, create_engine, func, select

from jobcache.store import Store, migrations, tables
from jobcache.store.engines import engine_for, url_of
from jobcache.store.texts import read_texts
from tests.released.contents import FOLDER

KILLED = """
import os, sys
from sqlalchemy import Engine, event
from jobcache.store import Store

@event.listens_for(Engine, "after_cursor_execute")
def die(db, cursor, statement, *_):
    if statement.strip().startswith(sys.argv[2]):
        os._exit(9)

Store(sys.argv[1])
"""


@pytest.mark.parametrize(
    "after", ["ALTER TABLE tasks", "DROP TABLE texts", "UPDATE votes", "DROP TABLE blocks"]
)
def test_every_text_and_all_evidence_survive(tmp_path, after):
    path = tmp_path / "jobs.db"
    shutil.copyfile(FOLDER / "0.1.0/jobs.db", path)
    path.chmod(0o644)
    size = path.stat().st_size
    with closing(sqlite3.connect(path)) as db:
        texts, blocks = (dict(db.execute(f"select * from {name}")) for name in ("texts", "blocks"))
        cited = db.execute("select task_id, vote_id, evidence from votes where evidence is not null")
        evidence = {(task, vote): msgspec.json.decode(text) for task, vote, text in cited}
    assert subprocess.run([sys.executable, "-c", KILLED, path, after], check=False).returncode == 9

    with Store(path) as store, store.read() as db:
        assert read_texts(db, texts) == texts != {}
        assert dict(db.execute(select(tables.blocks)).all()) == blocks != {}
        votes = db.execute(select(tables.votes)).all()
        assert {(vote.task_id, vote.vote_id): vote.evidence for vote in votes if vote.evidence} == evidence
    assert path.stat().st_size < size
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o640


def test_a_released_store_on_a_server_is_upgraded_too(postgres_url):
    config, engine = Config(), engine_for(url_of(postgres_url))
    config.set_main_option("script_location", str(migrations.FOLDER))
    with engine.connect() as db:
        config.attributes["connection"] = db
        command.upgrade(config, "0001")
    released = create_engine(f"sqlite:///file:{FOLDER}/0.1.0/jobs.db?immutable=1&uri=true")
    (schema := MetaData()).reflect(released)
    with released.connect() as source, engine.begin() as db:
        texts = dict(source.execute(select(schema.tables["texts"])).all())
        cited = source.scalar(select(func.count(schema.tables["votes"].c.evidence)))
        first_source = source.scalar(select(schema.tables["sources"].c.source_id).order_by("added_at"))
        for name in schema.tables.keys() - {"settings", migrations.VERSION_TABLE}:
            if rows := source.execute(select(schema.tables[name])).mappings().all():
                db.execute(schema.tables[name].insert(), rows)
        keyed = schema.tables["sources"].update().where(Column("source_id") == first_source)
        db.execute(keyed.values(url="https://jobs.example.com/feed.xml?key=s3cret"))
    engine.dispose()
    released.dispose()

    with Store(postgres_url) as store, store.read() as db:
        assert read_texts(db, texts) == texts
        evidence = [vote.evidence for vote in db.execute(select(tables.votes)) if vote.evidence]
        assert len([each["observation"] for each in evidence]) == cited > 0
        assert "key=s3cret" in db.scalars(select(tables.sources.c.secret)).all()
