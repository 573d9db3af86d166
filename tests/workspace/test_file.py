import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycrdt import Doc, Text

import jobcache
from jobcache.contract import BadInput
from jobcache.workspace.storage import document
from jobcache.workspace.storage.merging import merged
from jobcache.workspace.storage.shapes import rewrite
from tests.workspace.world import eventually

texts = st.text("ab é😀\n", max_size=12)


@given(texts, texts)
def test_rewriting_gives_the_new_text_in_any_script(old, new):
    text = Doc().get("text", type=Text)
    text += old
    rewrite(text, new)
    assert str(text) == new


@given(texts, st.integers(0, 12), st.integers(0, 12))
def test_two_people_typing_at_once_both_keep_their_words(base, here, there):
    result = merged(base, base[:here] + "XX" + base[here:], base[:there] + "YY" + base[there:])
    assert "XX" in result and "YY" in result
    assert result.replace("XX", "").replace("YY", "") == base


@given(texts, texts)
def test_a_change_merges_with_no_change_and_with_itself(base, text):
    assert merged(base, base, text) == merged(base, text, base) == merged(base, text, text) == text


def test_changes_to_several_lines_merge_around_each_other():
    base, ours = "Ann\nBob\nCem\nDee\nEve", "Ann\nBob: no\nCem\nEve"
    both = "Ann!\nBob: no\nCem\nEve!"
    assert merged(base, "Ann!\nBob\nCem\nDee\nEve!", ours) == both
    assert merged("Ann\nBob\nCem", "Ann!\nBob\nCem?", "Ann\nBob\nCem?") == "Ann!\nBob\nCem?"  # sent twice


def test_a_merge_past_the_limit_is_refused_and_the_notes_stay(workspace):
    workspace.configure(notes="a" * 150_000)
    with pytest.raises(BadInput, match="200,000"):
        workspace.configure(notes={"base": "", "text": "b" * 150_000})
    assert workspace.settings().notes == "a" * 150_000


def test_a_copy_of_the_file_alone_holds_every_edit_while_it_is_open(workspace, job, cache, tmp_path):
    workspace.set(job, application_notes="The last thing that I typed")
    eventually(lambda: workspace.path.with_name("mine.db-wal").stat().st_size == 0)
    with jobcache.open_workspace(shutil.copy(workspace.path, tmp_path / "backup.db"), cache) as backup:
        assert backup.job(job) == workspace.job(job)
    assert [path.name for path in tmp_path.glob("backup*")] == ["backup.db"]


def test_two_openers_of_one_file_see_each_other_across_compactions(workspace, job, cache, monkeypatch):
    monkeypatch.setattr(document, "COMPACT_EVERY", 7)

    def write(opener, column):
        for number in range(25):
            opener.set(job, custom_columns={f"{column}{number}": number})

    with jobcache.open_workspace(workspace.path, cache) as other, ThreadPoolExecutor() as pool:
        list(pool.map(write, [workspace, other], "ab"))
        assert other.id == workspace.id and other.job(job) == workspace.job(job)
    with jobcache.open_workspace(workspace.path, cache) as later:
        assert len(later.job(job)["custom_columns"]) == 50
    assert workspace.document.file.run("select count(*) from updates")[0][0] <= 7


def test_an_edit_that_fails_halfway_leaves_no_trace(workspace, job, web):
    with pytest.raises(BadInput, match="Job 2 of the list: status"):
        workspace.add_all([{"url": web.chef, "status": "applied"}, {"url": web.nurse, "status": "?"}])
    assert (workspace.jobs()["title"].to_list(), len(workspace.outbox)) == (["Data Engineer"], 0)
    workspace.set(job, status="applied")
    assert workspace.job(job)["status"] == "applied"


EDITOR = """
import sys
from jobcache.workspace import Workspace
from jobcache.workspace.storage import document
document.COMPACT_EVERY = 5
workspace = Workspace(sys.argv[1], None, None)
for number in range(10**6):
    workspace.add(f"https://acme.example/{sys.argv[2]}/{number}", application_notes=f"Note {number}")
    print(number, flush=True)
"""


def test_a_kill_loses_no_acknowledged_edit(workspace):
    command = [sys.executable, "-c", EDITOR, workspace.path, "killed"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
        acknowledged = [editor.stdout.readline() for _ in range(40)]
        editor.kill()
        acknowledged += editor.stdout.readlines()
    notes = set(workspace.jobs()["application_notes"])
    assert {f"Note {int(number)}" for number in acknowledged} <= notes
    assert len(workspace.outbox) == len(notes) and "" not in notes


def test_a_file_from_a_later_release_is_refused_untouched(workspace, cache):
    with closing(sqlite3.connect(workspace.path)) as db:
        db.execute("pragma user_version = 99")
        before = [*db.iterdump()]
    with pytest.raises(BadInput, match=r"newer jobcache.*format 99.*up to format 2\."):
        jobcache.open_workspace(workspace.path, cache)
    with pytest.raises(BadInput, match="newer jobcache"):  # by one who had it open, too
        workspace.configure(name="Written by the old release")
    with closing(sqlite3.connect(workspace.path)) as db:
        assert ([*db.iterdump()], db.execute("pragma user_version").fetchone()) == (before, (99,))


def test_another_kind_of_file_is_refused_untouched(cache, tmp_path):
    (path := tmp_path / "cv.txt").write_text("My CV " * 100, encoding="utf-8")
    with pytest.raises(BadInput, match="can't be opened as a workspace"):
        jobcache.open_workspace(path, cache)
    assert path.read_text(encoding="utf-8") == "My CV " * 100
