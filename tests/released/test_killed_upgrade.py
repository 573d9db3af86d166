"""An upgrade that is killed half-way loses nothing, and a finished one gives the space back."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from sqlalchemy import select

from jobcache.store import Store, tables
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


@pytest.mark.parametrize("after", ["DROP TABLE texts", "UPDATE votes", "DROP TABLE blocks"])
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
