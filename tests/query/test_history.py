"""`as_of` gives what the store showed, and the feed says what changed."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import jobcache
from jobcache import sample
from jobcache.adapters.lever import Lever
from jobcache.broker import Selection
from jobcache.broker.admin.undo import undo
from jobcache.broker.enrichment import regrouping
from jobcache.broker.voting.rollback import roll_back
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.store import Store
from jobcache.store.copying import copy_store
from jobcache.store.history.journal import journal_of
from jobcache.store.rows import update_in
from jobcache.store.tables import ads
from tests.broker.world import World
from tests.enrich.ads import ad
from tests.lab import boards
from tests.released.contents import FOLDER, SOURCES


def now(site):
    return datetime.fromtimestamp(site.now, UTC)


def cursor(site):
    return site.cache.changes()["cursor"][-1]


def happen(site, random, taken_down):
    """One random thing that a site or an operator does."""
    url = random.choice([*site.pages])
    ad_id = random.choice(site.cache.ads(["url"])["ad_id"].to_list())
    match random.randrange(9):
        case 0 | 1:
            site.pages[url] |= random.choice(
                [{"title": "Senior Data Engineer"}, {"salary_min": random.randint(1, 9)}, ad(random.random())]
            )
        case 2 if len(site.pages) > 3:
            taken_down[url] = site.pages.pop(url)
        case 3 if taken_down:
            site.pages.update([taken_down.popitem()])
        case 4:
            site.pages[site.url(random.random())] = dict(site.pages[url])
        case 5:
            site.pages[url] |= {"language": random.choice(["en", "de"])}
        case 6:
            site.write(
                regrouping.move, ad_id, random.choice(site.cache.roles()["role_id"].to_list()), "by hand"
            )
        case 7:
            since = datetime.fromtimestamp(site.now - 5 * 86_400, UTC)
            return site.write(roll_back, Selection(since=since), "doubts")
        case 8:
            site.write(regrouping.alias, "Acme", random.choice(["Zenith", None]), "renamed")
    return site.collect()


def test_as_of_is_exactly_what_the_store_showed(site):
    seed = int(site.broker.store.path is None)  # each database lives through other events
    random, taken_down, shown = Random(seed), {}, []
    site.publish(ad(), ad(), ad("other", valid_through="2027-02-01"), ad("third", title="Cook"))
    site.pass_days(6)
    for _ in range(14):
        happen(site, random, taken_down)
        shown.append((now(site), site.cache.ads(), site.cache.roles()))
        site.pass_days(random.choice([1, 3, 9]))
        if random.random() < 0.4:  # so that the table of past states grows in steps too
            assert_frame_equal(site.cache.ads(as_of=shown[0][0]), shown[0][1])
    site.collect()
    site.broker.maintain()
    for then, ads_then, roles_then in shown:
        assert_frame_equal(site.cache.ads(as_of=then), ads_then)
        assert_frame_equal(site.cache.roles(as_of=then), roles_then)
    assert site.cache.ads(as_of="2020-01-01").is_empty()


def test_each_kind_of_change_and_no_change_where_nothing_changed(site):
    site.publish(ad(description="Bake."), ad("other"))
    assert site.feed() == [("new", None, None, None)] * 2

    def next_day():
        start = cursor(site)
        site.pass_days(1)
        site.collect()
        return site.feed(start)

    site.edit(0, raw={"views": 7})
    assert next_day() == []
    site.edit(0, description="Bake bread.", salary_min=10, employment_type=["part_time"])
    assert next_day() == [
        ("changed", "description", "Bake.", "Bake bread."),
        ("changed", "employment_type", None, '["part_time"]'),
        ("changed", "salary_min", None, "10"),
    ]
    page = site.pages.pop(site.url(1))
    assert next_day() == [("closed", "status", "open", "closed")]
    site.pages[site.url(1)] = page
    assert next_day() == [("reopened", "status", "closed", "open")]
    former_id = site.row(1)["ad_id"]
    site.edit(1, language="de")
    assert next_day() == [
        ("moved", "ad_id", former_id, site.row(1)["ad_id"]),
        ("changed", "language", "en", "de"),
    ]
    assert site.cache.sql("from changes").equals(site.cache.changes())
    first_day = site.cache.changes()["at"][1]
    assert site.cache.sql("select distinct kind from changes", as_of=first_day).rows() == [("new",)]
    assert site.cache.changes(since=now(site).date())["kind"].to_list() == ["moved", "changed"]


def test_a_rollback_and_its_undo_are_corrections(local):
    local.publish(ad())
    local.pass_days(1)
    since = now(local)
    local.edit(0, title="Get rich")
    local.publish(ad("other"))
    start = cursor(local)
    action = local.write(roll_back, Selection(since=since), "forged").action_id
    local.write(undo, action, "it was right")
    assert sorted(local.feed(start), key=str) == [
        ("corrected", "status", "open", None),
        ("corrected", "status", None, "open"),
        ("corrected", "title", "Data Engineer", "Get rich"),
        ("corrected", "title", "Get rich", "Data Engineer"),
    ]


def test_a_newer_adapter_on_the_same_bytes_is_a_correction(local):
    local.publish(ad())
    local.edit(0, title="Data Engineer II")
    local.ask = lambda link, version: World.ask(local, link, "2")
    local.collect()
    assert local.feed()[1:] == [("corrected", "title", "Data Engineer", "Data Engineer II")]


def test_a_move_and_a_removed_source_leave_the_past_as_it_was(tmp_path):
    jobs, shown = [boards.job("a", 1), boards.job("a", 2)], []
    with jobcache.open(tmp_path / "jobs.db") as cache:
        for step in range(4):
            if step == 2:
                jobs[0]["hostedUrl"] += "/cook"
            if step < 3:
                boards.collect(cache, a=jobs)
            else:
                cache.remove_sources(boards.url("a"), with_ads=True)
            shown.append((datetime.now(UTC), cache.ads()))
        assert cache.changes()["kind"].to_list() == ["new", "new", "moved", "corrected", "corrected"]
        for then, ads_then in shown:
            assert_frame_equal(cache.ads(as_of=then), ads_then)


def test_a_follower_hears_of_a_closed_ad_that_is_deleted(local):
    local.publish(ad(), ad("other"))
    del local.pages[local.url(0)]
    local.collect()
    start = cursor(local)
    local.configure(closed_ad_days=20)
    local.pass_days(21)
    local.broker.maintain()
    assert local.feed(start) == [("corrected", "status", "closed", None)]


def test_a_mended_adapter_corrects_the_entries_that_are_the_same_on_a_board_that_is_not(tmp_path):
    class Mended(Lever):
        spec = Lever().spec.model_copy(update={"version": "99"})

        def parse_entry(self, *arguments):
            ad = super().parse_entry(*arguments)
            ad.set("title", ad.get("title").upper())
            return ad

    with jobcache.open(tmp_path / "jobs.db") as cache:
        boards.collect(cache, a=[boards.job("a", 1), boards.job("a", 2)])
    with jobcache.open(tmp_path / "jobs.db", adapters=[Mended()]) as cache:
        boards.collect(cache, a=[boards.job("a", 1), boards.job("a", 2, text="Chef")])
        changed = cache.changes().filter(field="title").select("kind", "after")
        assert sorted(changed.rows()) == [("changed", "CHEF"), ("corrected", "COOK 1")]


def test_an_ad_goes_stale_by_the_stores_latest_reading_and_a_sighting_reopens_it(local):
    local.publish(ad())
    local.pass_days(31)
    assert local.cache.ads()["status"].to_list() == ["open"]
    local.collect("https://other.board.example/jobs")
    was_stale = now(local)
    assert local.cache.ads()["status"].to_list() == local.cache.roles()["status"].to_list() == ["stale"]
    assert local.explain(0).status == "stale"
    local.collect()
    assert local.cache.ads()["status"].to_list() == ["open"]
    assert local.cache.ads(as_of=was_stale)["status"].to_list() == ["stale"]


def test_time_on_the_market_and_reposts(local):
    local.publish(ad(), ad())
    local.pass_days(10)
    local.pages = {local.url("again"): local.pages[local.url(0)], local.url(1): local.pages[local.url(1)]}
    local.collect()
    local.pass_days(5)
    local.collect()
    assert sorted(local.cache.ads()["days_open"].round()) == [5, 10, 15]
    assert local.cache.roles().select("ads", pl.col("days_open").round(), "reposts").rows() == [(3, 15, 1)]


def test_a_follower_misses_nothing_while_several_brokers_write(site):
    site.publish(*(ad(number) for number in range(3)))
    start = position = cursor(site)

    def close_and_reopen(ad_id):
        with Store(site.broker.store.url.render_as_string(hide_password=False)) as store:
            for turn in range(1, 21):

                def change(db, turn=turn):
                    journal_of(db).witness([ad_id])
                    update_in(db, ads.c.ad_id, [ad_id], closed_at=turn if turn % 2 else None)

                store.write(change)

    followed = []
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(close_and_reopen, row["ad_id"]) for row in site.rows("ads")]
        while not all(writer.done() for writer in writers) or site.feed(position):
            followed += site.cache.changes(position, limit=7)["cursor"].to_list()
            position = followed[-1] if followed else position
    assert [writer.result() for writer in writers] == [None] * 3
    assert followed == site.cache.changes(start)["cursor"].to_list()
    assert len(followed) == 60


def test_a_copy_has_the_same_feed_and_carries_it_on(local, postgres_url):
    local.publish(ad())
    with Store(postgres_url) as target:
        copy_store(local.broker.store, target)
        copy = type(local)(target)
        copy.now, copy.pages = local.now + 1, {local.url(0): ad(title="Cook")}
        copy.collect()
        assert copy.feed(cursor(local)) == [("changed", "title", "Data Engineer", "Cook")]


def test_retention_spares_history_unless_the_operator_says_otherwise(local):
    local.publish(ad(description="First."))
    then, first = now(local), cursor(local)
    for text in "Second.", "Third.", "Fourth.":
        local.pass_days(40)
        local.edit(0, description=text)
        local.collect()
    local.pass_days(31)
    assert local.broker.maintain()["votes"]
    assert local.cache.ads(as_of=then)["description"].item() == "First."
    assert local.cache.sql("from changes").height == 4
    local.configure(history_days=81)
    assert local.broker.maintain()["history"]
    assert [change[-1] for change in local.feed()] == ["Third.", "Fourth."]
    assert local.cache.sql("from changes").equals(local.cache.changes())
    local.pass_days(-75)
    assert local.cache.ads(as_of=now(local))["description"].item() == "Second."
    for call in lambda: local.cache.ads(as_of=then), lambda: local.cache.changes(first):
        with pytest.raises(BadInput, match="history_days"):
            call()


def test_the_migration_fills_the_log_from_a_released_store(tmp_path, caplog):
    with jobcache.open(shutil.copy(FOLDER / "0.1.0" / "jobs.db", tmp_path)) as cache:
        assert "reach back to" in caplog.text
        today, feed = cache.ads(), cache.changes()
        assert sorted(feed.filter(kind="new")["ad_id"]) == sorted(today["ad_id"])
        assert sorted(feed.filter(kind="closed")["ad_id"]) == sorted(today.filter(status="closed")["ad_id"])
        edit = feed.filter(kind="changed", field="description").row(0, named=True)
        before = cache.ads(as_of=feed.filter(pl.col("kind") != "new")["at"].min() - timedelta(microseconds=2))
        assert before.filter(ad_id=edit["ad_id"])["description"].item() == edit["before"] != edit["after"]
        assert "closed" not in before["status"]
        assert before["changed_at"].is_null().all()
        cache.collect(SOURCES[0], transport=sample.transport(1))
        assert cache.changes(feed["cursor"][-1]).height


def test_the_command_prints_each_change_once(local, tmp_path):
    def run(*options):
        return CliRunner().invoke(
            main, ["changes", "--store", str(local.broker.store.path), *map(str, options)]
        )

    local.publish(ad(), ad("other"))
    file = tmp_path / "cursor"
    lines = [run("--cursor-file", file, "--limit", 1).stdout for _ in range(3)]
    assert [json.loads(line)["kind"] for line in lines[:2]] == ["new", "new"]
    assert lines[2] == "" and "".join(lines) == run().stdout
    assert "not a cursor" in run("--after", "yesterday").stderr
    assert "ahead of this store" in run("--after", 10**12).stderr
    assert "like 2027-01-31" in run("--since", "last week").stderr
