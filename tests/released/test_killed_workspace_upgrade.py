"""A workspace whose upgrade is killed half-way is still the released file, and opens whole."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import jobcache
from tests.released.contents import FOLDER, contents

KILLED = """
import os, sys
from pathlib import Path
from jobcache.workspace.storage.file import WorkspaceFile

class Dying(WorkspaceFile):
    def run(self, statement, *parameters):
        rows = super().run(statement, *parameters)
        if statement.startswith(sys.argv[2]):
            os._exit(9)
        return rows

Dying(Path(sys.argv[1]))
"""


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return [*db.iterdump(), *db.execute("pragma user_version")]


@pytest.mark.parametrize("after", ["update or replace outbox", "pragma user_version ="])
def test_a_killed_upgrade_changes_nothing(tmp_path, after):
    folder = shutil.copytree(FOLDER / "0.1.0", tmp_path / "release")
    before = dump(path := folder / "workspace.db")
    assert subprocess.run([sys.executable, "-c", KILLED, path, after], check=False).returncode == 9
    assert dump(path) == before

    expected = json.loads((folder / "contents.json").read_text(encoding="utf-8"))
    with jobcache.open(folder / "jobs.db") as cache, jobcache.open_workspace(path, cache) as workspace:
        found = contents(cache, workspace)
    for name in ("jobs", "quarries", "workspace"):
        rows = zip(found[name], expected[name], strict=True)
        assert [{key: row[key] for key in was} for row, was in rows] == expected[name]
