"""What each release stored opens whole. Never rewrite these files to make a test pass: migrate."""

import json
import shutil

import pytest

import jobcache
from jobcache import sample
from tests.released.contents import FOLDER, SOURCES, contents


@pytest.fixture(params=["0.1.0"])
def release(request, tmp_path):
    folder = shutil.copytree(FOLDER / request.param, tmp_path / "release")
    web = sample.transport(2)
    with (
        jobcache.open(folder / "jobs.db", create=False) as cache,
        jobcache.open_workspace(folder / "workspace.db", cache, transport=web) as workspace,
    ):
        yield cache, workspace, json.loads((folder / "contents.json").read_text(encoding="utf-8"))


def test_all_that_was_stored_can_be_read(release):
    cache, workspace, expected = release
    found = contents(cache, workspace)
    for name, rows in expected.items():
        assert rows, name
        # A later release may show more of each row.
        assert [{key: row[key] for key in was} for row, was in zip(found[name], rows, strict=True)] == rows


def test_the_work_goes_on(release):
    cache, workspace, expected = release
    assert not cache.collect(SOURCES[0], transport=sample.transport(2))[0].error
    assert set(cache.ads()["ad_id"]) >= {ad["ad_id"] for ad in expected["ads"]}
    assert len(cache.search(expected["ads"][0]["title"])) > 0
    assert "pending" in workspace.jobs()["ad_origin"]
    workspace.sync()
    assert "pending" not in workspace.jobs()["ad_origin"]
