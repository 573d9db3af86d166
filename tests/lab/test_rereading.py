"""Keeping raw responses in a folder, and reading ads again from them."""

import os
import time

import httpx
import msgspec
import pytest
from click.testing import CliRunner

import jobcache
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.kit import registry
from jobcache.kit.testing.fixtures import find_fixtures
from tests.broker.sites import Sites
from tests.broker.world import DAY
from tests.support import ROOT

# One of each kind: a list of several pages, a streamed feed, a POST, a list with a call for each ad, a page.
KINDS = ("himalayas", "xmljobs", "gem", "bamboohr", "page")
FRIENDLY = [
    f for f in find_fixtures(ROOT / "tests/fixtures") if f.name in {f"{kind}/friendly" for kind in KINDS}
]


class Mended:
    """The same adapter, with the same version, that now reads titles in capitals."""

    def __init__(self, name):
        adapter = registry.adapters()[name]
        self.spec, self.discover, self._observe = adapter.spec, adapter.discover, adapter.observe

    def observe(self, url, env, options=None):
        seen = self._observe(url, env, options)
        if seen.answer != "ad":
            return seen
        title = {"cell": {"kind": "value", "value": seen.values["title"].upper()}}
        return seen.revised(fields=seen.fields | {"title": title})


@pytest.fixture
def sites():
    return Sites()


@pytest.fixture
def path(tmp_path, sites):
    """A store with four ads, of which one has closed, and their responses."""
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect(sites.greenhouse("acme", range(4)), sites.transport, keep_responses=True)
        cache.collect(sites.greenhouse("acme", range(3)), sites.transport)
    return tmp_path / "jobs.db"


def kept_files(path):
    return sorted(path.with_name("jobs.db-responses").rglob("*.zst"))


def test_a_preview_changes_nothing_and_applying_it_is_a_correction(path):
    with jobcache.open(path, adapters=[Mended("greenhouse")]) as cache:
        before, cursor = cache.ads(), cache.changes()["cursor"][-1]
        preview = cache.reread()
        assert cache.ads().equals(before)
        assert (preview.read, preview.not_kept, preview.changes.height) == (4, 0, 4)
        assert "4 would change (title in 4)" in repr(preview)

        done = cache.reread("greenhouse", apply=True)
        assert sorted(done.changes.rows()) == sorted(preview.changes.rows())
        assert set(cache.changes(after=cursor)["kind"]) == {"corrected"}
        assert cache.ads()["title"].equals(before["title"].str.to_uppercase())
        same = ["ad_id", "status", "first_seen", "last_seen", "closed_at", "changed_at"]
        assert cache.ads().select(same).equals(before.select(same))
        assert cache.reread(apply=True).changes.is_empty()
    assert len(kept_files(path)) == 1
    with jobcache.open(path) as cache:  # and back, once the adapter is as it was
        assert cache.reread(apply=True).changes.height == 4
        assert cache.ads()["title"].equals(before["title"])


def test_turning_it_on_later_keeps_the_responses_of_unchanged_ads(tmp_path, sites):
    board = sites.greenhouse("acme", range(3))
    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect(board, sites.transport)
        with pytest.raises(BadInput, match="kept no responses"):
            cache.reread()
        assert cache.collect(board, sites.transport, keep_responses=True)[0].unchanged == 3
        assert (cache.reread().read, set(cache.changes()["kind"])) == (3, {"new"})


def test_a_damaged_response_changes_nothing_and_is_counted(path):
    kept_files(path)[0].write_bytes(b"damaged")
    with jobcache.open(path, adapters=[Mended("greenhouse")]) as cache:
        done = cache.reread(apply=True)
    assert (done.read, done.not_kept, done.changes.height) == (0, 4, 0)


def test_a_redirected_page_is_read_again(tmp_path, sites):
    page = sites.page("https://acme.example/en/jobs/1")

    def answer(request):
        moved = httpx.Response(302, headers={"location": page})
        return moved if request.url.path == "/jobs/1" else sites.transport.handle_request(request)

    with jobcache.open(tmp_path / "jobs.db") as cache:
        cache.collect("https://acme.example/jobs/1", httpx.MockTransport(answer), keep_responses=True)
        done = cache.reread()
    assert (done.read, done.changes.height) == (1, 0)


@pytest.mark.parametrize("fixture", FRIENDLY, ids=lambda fixture: fixture.meta.adapter)
def test_each_kind_of_adapter_reads_the_same_from_what_was_kept(fixture, tmp_path):
    def answer(request):
        posted = msgspec.json.decode(request.content) if request.content else None
        for known in fixture.meta.responses:
            if (httpx.URL(known.url), known.request_json) == (request.url, posted) and known.file:
                body = (fixture.folder / known.file).read_bytes()
                return httpx.Response(known.status, headers=known.headers, content=body)
        return httpx.Response(404)

    with jobcache.open(tmp_path / "jobs.db") as cache:
        (result,) = cache.collect(fixture.meta.source, httpx.MockTransport(answer), keep_responses=True)
        done = cache.reread(apply=True)
    assert (done.read, done.not_kept, done.changes.rows()) == (max(result.new, 1), 0, [])


def test_retention_deletes_only_old_responses_that_no_vote_cites(path):
    (cited,) = kept_files(path)
    with jobcache.open(path) as cache:
        folder = cache.broker.response_folder
        folder.put(f"evidence/{'a' * 64}/{'a' * 32}", b"an old page")
        (notes := folder.path / "aa" / "notes.zst").write_bytes(b"not ours")
        for file in kept_files(path):
            os.utime(file, (time.time() - 3 * DAY,) * 2)
        folder.put(f"evidence/{'b' * 64}/{'b' * 32}", b"its vote is yet to come")
        assert cache.broker.maintain() == {"responses": 1}
    assert {cited, notes} < set(kept_files(path))


def test_the_command_previews_until_told_to_apply(path, monkeypatch):
    adapters = {**registry.adapters(), "greenhouse": Mended("greenhouse")}
    monkeypatch.setattr(registry, "adapters", lambda: adapters)

    def run(*arguments):
        return CliRunner().invoke(main, ["reread", "--store", str(path), *arguments])

    assert "title: 'Baker 0' → 'BAKER 0'" in run().output
    assert len(run("--json").stdout.splitlines()) == 4
    assert "4 changed" in run("--apply").output
    assert "0 would change" in run().output
    assert "no adapter 'greenhose'" in run("greenhose").output
