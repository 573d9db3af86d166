"""Commands on a console that can show only some characters, as on Windows."""

import json
import os
import subprocess
import sys

from jobcache.broker.admin import controls
from jobcache.store import Store
from tests.broker.world import World

REASON = "żółć → 東京 🙂 café"


def run(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "jobcache", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    return done.stdout.decode("cp1252")


def test_what_the_console_cannot_show_is_escaped_as_in_json(tmp_path):
    with Store(tmp_path / "jobs.db") as store:
        World(store).write(controls.switch_off, "everything", "", REASON)
    shown = run("admin", "switches", "--store", tmp_path / "jobs.db")
    assert "café" in shown
    assert json.loads('"' + shown.splitlines()[1].split("Z  ")[1] + '"') == REASON
