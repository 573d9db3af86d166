"""A store lives through random events, by its public calls. Its past, its feed and its caches must agree."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import polars as pl
from polars.testing import assert_frame_equal

from jobcache.api.cache import Cache
from jobcache.contract import FIELDS, BadInput
from jobcache.store import Store
from tests.enrich.ads import prose
from tests.lab import boards

DAY = 86_400
TITLES = ("Cook", "Baker", "Welder")
FOLLOWED = ["status", *(name for name, spec in FIELDS.items() if spec.compare != "never")]


class Story:
    """Two boards and a store on a virtual clock. Each event is a method."""

    def __init__(self, store, seed):
        self.random, self.now, self.jobs_made = Random(seed), 1_780_000_000.0, 0
        self.cache = Cache(store, clock=self.tick)
        self.boards = {name: [self.job(name) for _ in range(4)] for name in "ab"}
        self.taken_down, self.actions, self.told = [], [], []
        self.shown = []  # each time with the ads and roles of then
        self.collect()

    def tick(self):
        self.now += 0.001
        return self.now

    def time(self, days_ago=0):
        return datetime.fromtimestamp(self.tick() - days_ago * DAY, UTC)

    def job(self, board):
        self.jobs_made += 1
        text = f"{boards.TEXT}<p>{prose(self.random.randrange(4), 80)}</p>"
        return boards.job(board, self.jobs_made, text=self.random.choice(TITLES), description=text)

    def any_job(self):
        name = self.random.choice("ab")
        return name, self.random.choice(self.boards[name])

    def any(self, column):
        return self.random.choice(self.cache.ads(["url"])[column].to_list() or ["none"])

    def collect(self):
        boards.collect(self.cache, **self.boards)

    def edit(self):
        pay = boards.job("a", 0, (self.random.randint(20, 30), "EUR", "hour"))["salaryRange"]
        edits = {"text": self.random.choice(TITLES)}, {"salaryRange": pay}, {"salaryRange": None}
        self.any_job()[1].update(self.random.choice(edits))
        self.collect()

    def post(self):
        name = self.random.choice("ab")
        self.boards[name].append(self.job(name))
        self.collect()

    def close(self):
        name, job = self.any_job()
        if self.boards[name][1:]:
            self.boards[name].remove(job)
            self.taken_down.append((name, job))
        self.collect()

    def reopen(self):
        if self.taken_down:
            name, job = self.taken_down.pop(self.random.randrange(len(self.taken_down)))
            self.boards[name].append(job)
        self.collect()

    def move(self):
        job = self.any_job()[1]
        url = job["hostedUrl"]
        job["hostedUrl"] = url.removesuffix("/cook") if url.endswith("/cook") else f"{url}/cook"
        self.collect()

    def order(self, call, *arguments, **options):
        with suppress(BadInput):  # there may be nothing to do
            self.actions.append(call(*arguments, reason="a story", **options).action_id)

    def roll_back(self):
        self.order(self.cache.admin.roll_back, since=self.time(self.random.choice([2, 20])).isoformat())

    def undo(self):
        if self.actions and (action := self.actions.pop()):
            with suppress(BadInput):
                self.cache.admin.undo(action, "a story")

    def regroup(self):
        admin = self.cache.admin
        self.order(*self.random.choice([
            (admin.move, self.any("ad_id"), self.any("role_id")),
            (admin.split, self.any("ad_id")),
            (admin.synthesize, self.any("role_id")),
            (admin.alias, "a", self.random.choice(["b", None])),
        ]))  # fmt: skip

    def import_a_row(self):
        url = self.random.choice([self.any_job()[1]["hostedUrl"], "https://dump.example/1"])
        seen_at = self.time(self.random.choice([0, 0, 0.5, 4, 50]))
        row = self.job("a")
        status = self.random.choice(["open", "open", "closed"])
        cells = {"url": url, "title": row["text"], "description": row["description"], "status": status}
        self.cache.import_ads(pl.DataFrame(cells | {"company": "a", "location": "Oslo, Norway"}), seen_at)
        # An import may rewrite the past of its own ad from its date on, and with it that of the ad's role.
        self.shown = [
            (then, ads, roles) if then < seen_at else (then, ads.filter(~self.is_of(url)), None)
            for then, ads, roles in self.shown
        ]

    def is_of(self, url):
        return pl.col("url").str.starts_with(url.removesuffix("/cook"))

    def tidy(self):
        self.cache.admin.configure("a story", closed_ad_days=self.random.choice([31, 300]))
        self.cache.broker.maintain()

    def remove_a_source(self):
        with suppress(BadInput):
            self.cache.remove_sources(boards.url("a"), with_ads=self.random.random() < 0.5)

    def step(self):
        self.now += self.random.choice([0.01, 1, 1, 3, 35]) * DAY
        event = self.random.choice([
            self.collect, self.edit, self.edit, self.post, self.close, self.close, self.reopen, self.move,
            self.roll_back, self.undo, self.regroup, self.import_a_row, self.import_a_row, self.tidy,
            self.remove_a_source,
        ])  # fmt: skip
        self.told.append(event.__name__)
        event()
        self.shown.append((self.time(), self.cache.ads(), self.cache.roles()))


def as_in_the_feed(ads):
    """Each ad's values as the feed spells them."""

    def spelled(value):
        if isinstance(value, float | list):
            return json.dumps(int(value) if isinstance(value, float) else value, separators=(",", ":"))
        return value

    is_closed = pl.col("closed_at").is_not_null()
    plain = ads.with_columns(status=pl.when(is_closed).then(pl.lit("closed")).otherwise(pl.lit("open")))
    return {ad["ad_id"]: {name: spelled(ad[name]) for name in FOLLOWED} for ad in plain.iter_rows(named=True)}


class Follower:
    """Another system, which looks an ad up only when the feed first names it."""

    def __init__(self):
        self.cursor, self.ads = None, {}

    def catch_up(self, cache, truth):
        looked_up = set()
        for cursor, _, ad_id, kind, field, before, after in cache.changes(self.cursor).rows():
            self.cursor = cursor
            if kind == "moved":
                del self.ads[before]
            if kind in ("new", "moved") or (field, before) == ("status", None):
                assert kind == "moved" or ad_id not in self.ads
                self.ads[ad_id] = truth.get(ad_id)
                looked_up.add(ad_id)
            elif (field, after) == ("status", None):
                del self.ads[ad_id]
            elif ad_id not in looked_up:
                assert self.ads[ad_id][field] == before != after
                self.ads[ad_id] = self.ads[ad_id] | {field: after}


def live(store, seed, steps):
    story, follower = Story(store, seed), Follower()
    cache = story.cache

    def check(then, ads, roles):
        if roles is None:
            found = ads.select("ad_id").join(cache.ads(as_of=then), "ad_id", maintain_order="left")
            assert_frame_equal(found, ads)
        else:
            assert_frame_equal(cache.ads(as_of=then), ads)
            assert_frame_equal(cache.roles(as_of=then), roles)

    try:
        for _ in range(steps):
            story.step()
            ads = story.shown[-1][1]
            follower.catch_up(cache, truth := as_in_the_feed(ads))
            assert follower.ads == truth
            bakers = ads.filter(title="Baker", status="open")
            assert {*cache.search("baker", 100)["role_id"]} == {*bakers["role_id"]}
            if story.random.random() < 0.25:  # so that the table of past states grows in steps too
                check(*story.random.choice(story.shown))
                assert cache.sql("from changes order by cursor").equals(cache.changes())
        story.collect()
        for shown in story.shown:
            check(*shown)
    except AssertionError as error:
        error.add_note(f"Seed {seed}: {', '.join(story.told)}")
        raise


def test_a_random_story(store_url):
    with Store(store_url) as store:
        live(store, seed=int(store.path is None), steps=15)
