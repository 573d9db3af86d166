"""The store's list of sources, and their secrets."""

import json
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest
from click.testing import CliRunner
from sqlalchemy import select

import jobcache
from jobcache.broker.state.devices import add_device
from jobcache.cli import main
from jobcache.contract import BadInput, LeaseRequest
from jobcache.device.loop import Device
from jobcache.enrich import Enricher
from jobcache.store.tables import lanes, leases
from tests.released.contents import FOLDER

FEED = "https://jobs.example.com/jobs.xml"


def test_sources_are_added_tagged_and_collected_by_tag(cache, sites):
    north, south = sites.greenhouse("north", [1]), sites.greenhouse("south", [2, 3])
    assert (cache.add_sources([north, south]), cache.add_sources(north, tags="Nordics"), sites.asked) == (
        2,
        0,
        [],
    )
    assert cache.sources()["health"].to_list() == ["not read yet"] * 2
    assert [result.url for result in cache.collect(transport=sites.transport, tag="nordics")] == [north]
    assert cache.collect(transport=sites.transport).total("new") == 2
    listed = cache.sources()
    assert listed.select("tags", "health", "open_ads").rows() == [(["nordics"], "ok", 1), ([], "ok", 2)]
    assert listed["last_change"][0] < listed["last_change"][1]
    cache.tag_sources(north, add="arctic", remove="nordics")
    with pytest.raises(BadInput, match="The tags are: arctic"):
        cache.collect(tag="nordics")


def test_a_store_with_no_sources_says_so(cache):
    assert cache.sources().is_empty()
    with pytest.raises(BadInput, match="no sources"):
        cache.collect()


def test_a_paused_board_is_skipped_also_where_a_page_embeds_it(cache, sites, collect):
    board = sites.greenhouse("acme", [1])
    page = sites.careers("https://example.com/careers", board)
    collect(board, page)
    cache.pause_sources(board, "a private reason")
    sites.asked.clear()
    collected = cache.collect(transport=sites.transport)
    assert (collected.failed, collected.total("paused")) == ([], 2)
    assert not any("greenhouse" in url for url in sites.asked) and "private" not in repr(collected)
    cache.resume_sources(board)
    assert collect(board).unchanged == 1


def test_a_removed_source_keeps_its_ads_unless_asked(cache, sites, collect):
    north, south = sites.greenhouse("north", [1]), sites.greenhouse("south", [2, 3])
    collect(north, south)
    assert cache.remove_sources(south) == 0
    assert (len(cache.collect(transport=sites.transport)), cache.ads().height) == (1, 3)
    assert collect(south).unchanged == 2
    assert (cache.remove_sources(south, with_ads=True), cache.ads().height) == (2, 1)
    with pytest.raises(BadInput, match="not a source"):
        cache.pause_sources(south)
    assert collect(south).new == 2


def keyed_feed(sites, **employers):
    """A feed whose key chooses the employer, and which repeats that key in its links."""

    def answer(request):
        name, key = next(iter(request.url.params.items()), ("", ""))
        job = f"<title>Baker</title><url>https://jobs.example.com/{employers.get(key)}?{name}={key}</url>"
        return f"<source><job>{job}</job></source>" if key in employers else 401

    sites.answers[FEED] = answer


@pytest.mark.parametrize("name", ["key", "api_key"])
def test_a_source_s_secret_works_and_shows_nowhere(cache, sites, collect, name):
    keyed_feed(sites, s3cret="north")
    first = collect(f"{FEED}?{name}=s3cret")
    assert (first.url, first.new, collect().unchanged) == (FEED, 1, 1)
    ad = cache.ads().row(0, named=True)
    assert ad["url"] == "https://jobs.example.com/north"
    assert "s3cret" not in str(
        [ad, cache.sources().rows(), cache.admin.sources().rows(), cache.explain(ad["ad_id"]).record]
    )


def test_two_keys_are_two_sources_and_a_new_key_replaces_one_that_stopped_working(cache, sites, collect):
    keyed_feed(sites, aaa="north", bbb="south")
    assert cache.collect([f"{FEED}?key=aaa", f"{FEED}?key=bbb"], sites.transport).total("new") == 2
    keyed_feed(sites, ccc="north", bbb="south")
    assert [result.error_code for result in cache.collect(transport=sites.transport)] == ["needs_token", None]
    assert collect(f"{FEED}?key=ccc").unchanged == 1
    assert cache.sources()["health"].to_list() == ["ok", "ok"]


def test_a_released_store_s_key_leaves_its_url_and_still_works(tmp_path, sites):
    store = shutil.copy(FOLDER / "0.1.0/jobs.db", tmp_path)
    with closing(sqlite3.connect(store)) as db, db:
        url = f"{FEED}?key=s3cret"
        db.execute(
            "insert into sources (source_id, url, reads, adapter_id, added_at, error_message)"
            " values ('src_old', ?1, ?1, 'xmljobs', 1, ?1 || ' timed out')",
            [url],
        )
        task_id, ad_id = db.execute("select task_id, ad_id from ads").fetchone()
        db.execute("update tasks set source_id = 'src_old' where task_id = ?", [task_id])
        cite = "update votes set evidence = json_set(evidence, '$.observation.evidence_refs[0].url', ?)"
        db.execute(f"{cite} where task_id = ?", [f"{FEED}?page=2&key=s3cret", task_id])
    keyed_feed(sites, s3cret="north")
    with jobcache.open(store) as cache:
        before = cache.admin.sources()
        explained = str(cache.explain(ad_id).record)
        assert "s3cret" not in str(before.rows()) + explained and f"{FEED}?page=2" in explained
        assert [cache.collect(named, sites.transport)[0].found for named in (url, FEED)] == [1, 1]
        assert cache.sources().height == before.height


def test_no_lease_carries_a_key_and_a_vouched_device_uses_its_own(cache, sites, monkeypatch):
    keyed_feed(sites, s3cret="north")
    cache.add_sources(url := f"{FEED}?key=s3cret")
    request = LeaseRequest(versions={spec.id: spec.version for spec in cache.broker.specs.values()})
    cache.broker.write(add_device, "stranger")
    cache.broker.write(add_device, "own", vouched=True)
    assert cache.broker.lease("stranger", request).leases == []
    leases = []

    def work():
        device = Device(cache.broker.link("own"), sites.transport)
        device.run(until_idle=True, patience=0, progress=lambda lease, *_: leases.append(lease))

    work()
    assert "JOBCACHE_SOURCE_KEYS" in cache.sources()["problem"][0] and not sites.asked
    monkeypatch.setenv("JOBCACHE_SOURCE_KEYS", url)
    cache.add_sources(url)
    work()
    assert cache.ads().height == 1
    assert not any("s3cret" in lease.model_dump_json() for lease in leases)


def test_an_enricher_that_crashes_on_one_ad_ends_the_collect_with_its_error(cache, sites, monkeypatch):
    run = Enricher.run

    def crashing(self, lease, options):
        if any(task.url.endswith("/2") for task in lease.tasks):
            raise KeyError("no such word")
        return run(self, lease, options)

    monkeypatch.setattr(Enricher, "run", crashing)
    collected = cache.collect(sites.greenhouse("acme", range(4)), sites.transport)
    (error,) = collected.enrichment_errors
    assert collected.total("new") == 4 and error.startswith("1 annotate") and "KeyError" in repr(collected)


def test_the_commands_keep_a_list_that_collect_reads(tmp_path, sites, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(main, arguments, env={"JOBCACHE_STORE": str(tmp_path / "jobs.db")})

    monkeypatch.setattr(
        "jobcache.device.loop.NetworkTransport", lambda **_: httpx.MockTransport(sites.answer)
    )
    north, south = sites.greenhouse("north", [1]), sites.greenhouse("south", [2])
    assert run("collect").exit_code == run("sources", "list").exit_code == 1 and not any(tmp_path.iterdir())
    assert run("sources", "add", north, south, "--tag", "bakers").output == "Added 2 of 2.\n"
    run("sources", "pause", south)
    assert (
        "1 new, 0 changed, 0 closed, 0 unchanged. Skipped 1 paused."
        in run("collect", "--tag", "bakers").output
    )
    run("sources", "remove", south)
    (listed,) = map(json.loads, run("sources", "list", "--json").output.splitlines())
    assert (listed["url"], listed["health"], listed["tags"]) == (north, "ok", ["bakers"])


def test_an_ad_that_was_stored_with_the_key_in_its_link_moves_to_the_link_without_it(cache, sites, collect):
    link = "https://jobs.example.com/7?key=s3cret1"
    job = f"<title>Baker</title><referencenumber>7</referencenumber><url>{link}</url>"
    sites.answers[FEED] = f"<source><job>{job}</job></source>"
    collect(FEED)
    cache.broker.store.write(lambda db: db.exec_driver_sql("update tasks set job_id = null"))  # as released
    assert collect(f"{FEED}?key=s3cret1").new == 0
    assert cache.ads()["url"].to_list() == ["https://jobs.example.com/7"]


def test_small_sources_share_their_enrichment_leases(cache, sites, collect, monkeypatch):
    monkeypatch.setattr("jobcache.api.collecting.ENRICH_AFTER", 8)
    collect(*(sites.greenhouse(f"bakery{n}", range(10 * n, 10 * n + 2)) for n in range(5)))
    with cache.broker.store.read() as db:
        query = select(leases.c.counts).join(lanes, lanes.c.lane_id == leases.c.lane_id)
        annotated = db.scalars(query.where(lanes.c.kind == "annotate").order_by(leases.c.leased_at)).all()
    assert annotated == [{"result": 8}, {"result": 2}]
