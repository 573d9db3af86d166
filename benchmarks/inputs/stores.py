"""Made-up boards, and stores of any size, for timing.

Collecting a million ads would take far longer than anything that is then timed on them. So a thousand are
really collected, and their rows are copied in SQL under other ids, URLs and employers. Up to 100,000 ads
the copies are whole, each with the same words stored anew. Later ones share their texts with the first, and
have no votes or enrichment tasks.
"""

import json
import re
import sqlite3
import time
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from random import Random

import httpx
from sqlalchemy import Table
from sqlalchemy.schema import CreateIndex, CreateTable

import jobcache
from jobcache.broker.ads.sources import source_id
from jobcache.broker.state.queue import observe_task_id
from jobcache.contract import ids, sha256
from jobcache.sample.ads import EMPLOYERS, TRADES, all_ads
from jobcache.store import tables
from jobcache.store.ads import LONG_FIELDS

AD_BYTES = 5_000
SEED_ADS = 1_000
WHOLE_COPIES = 100

_SEED = "seedling"  # in each of its boards' names, where a copy puts a name of its own
_SENTENCES = [
    line for trade in TRADES.values() for part in ("duties", "skills") for line in trade["en"][part]
]
_PLACES = [place.replace(" ,", "") for employer in EMPLOYERS.values() for place in employer.get("places", ())]


class Boards(httpx.BaseTransport):
    """Lever boards, each named for its size, made when asked for. It keeps count of what that costs."""

    def __init__(self, open_share: float = 1) -> None:
        self.seconds, self.requests, self._open_share = 0.0, 0, open_share
        self._models = [ad for ad in all_ads() if ad.language == "en"]

    @staticmethod
    def url(name: str, size: int) -> str:
        return f"https://jobs.lever.co/{name}-{size}"

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        self.requests += 1
        if not (board := re.fullmatch(r"/v0/postings/(\w+-(\d+))", request.url.path)):
            return httpx.Response(404)
        started, random = time.thread_time(), Random(board[1])
        size = round(int(board[2]) * self._open_share)
        body = json.dumps([self._ad(board[1], number, random) for number in range(size)])
        self.seconds += time.thread_time() - started
        return httpx.Response(200, headers={"content-type": "application/json"}, content=body.encode())

    def _ad(self, board: str, number: int, random: Random) -> dict[str, object]:
        model, key = random.choice(self._models), f"{random.getrandbits(32):08x}-0000-4000-8000-{number:012d}"
        text = model.body(1)
        while len(text) < AD_BYTES:
            text += f"<p>{'. '.join(random.sample(_SENTENCES, 4))}.</p>"
        ad: dict[str, object] = {
            "id": key,
            "text": f"{model.title}, Team {random.randrange(200)}",
            "hostedUrl": f"https://jobs.lever.co/{board}/{key}",
            "categories": {"location": random.choice(_PLACES), "commitment": "Full-time"},
            "workplaceType": model.remote,
            "createdAt": int(time.time() // 86_400 - model.age) * 86_400_000,
            "description": text,
        }
        if pay := model.salary(1):
            interval = "per-year-salary" if pay[3] == "year" else "per-hour-wage"
            ad["salaryRange"] = {"min": pay[0], "max": pay[1], "currency": pay[2], "interval": interval}
        return ad


def kept(folder: Path, count: int) -> Path:
    """A store in this folder, built only if there is none with today's tables. Don't write to it."""
    schema = [CreateTable(table) for table in tables.metadata.sorted_tables]
    indexes = [CreateIndex(index) for table in tables.metadata.sorted_tables for index in table.indexes]
    recipe = sha256("".join(sorted(map(str, [*schema, *indexes]))))[:8]
    path = folder / f"{count}-ads-{recipe}.db"
    if not path.exists():
        for stale in folder.glob(f"{count}-ads-*"):
            stale.unlink()
        build(unfinished := path.with_suffix(".part"), count)
        unfinished.replace(path)
    return path


def build(path: Path, count: int) -> None:
    """A store of `count` ads, rounded down to thousands, of which a tenth have closed."""
    sources = [Boards.url(f"{_SEED}{letter}", SEED_ADS // 4) for letter in "abcd"]
    with jobcache.open(path) as cache:
        for boards in Boards(), Boards(open_share=0.9):
            if (collected := cache.collect(sources, boards, progress=False)).failed:
                raise SystemExit(collected.as_text())
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for pragma in ("journal_mode = off", "synchronous = off", "cache_size = -1000000"):
            db.execute(f"pragma {pragma}")
        db.execute("begin")
        _multiply(db, count // SEED_ADS)
        db.execute("commit")
        db.execute("pragma journal_mode = wal")


def _multiply(db: sqlite3.Connection, copies: int) -> None:
    observed = dict(db.execute("select task_id, url from ads").fetchall())
    listed = dict(db.execute("select source_id, url from sources").fetchall())

    @lru_cache(maxsize=16 * SEED_ADS)
    def twin(key: str | None, name: str) -> str | None:
        """A row's key in a copy. A broker can still find a source or an ad by its URL."""
        if key is None:
            return None
        if key in observed:
            return observe_task_id(sha256(observed[key].replace(_SEED, name)))
        if key in listed:
            return source_id(listed[key].replace(_SEED, name))
        prefix, mark, _ = key.rpartition("_")
        return ids.make_id(prefix + mark, key + name) if mark else sha256(key + name)[: len(key)]

    db.create_function("twin", 2, twin, deterministic=True)
    always = (tables.sources, tables.lanes, tables.orgs, tables.roles, tables.ads, tables.annotations)
    everything = (*always, tables.tasks, tables.votes, tables.texts, tables.text_packs)
    for table in everything:
        db.execute(f"create temp table seed_{table.name} as select * from {table.name}")
    whole = [_copying(table, own_texts=True) for table in everything]
    light = [*map(_copying, always), _copying(tables.tasks) + " where source_id is not null"]
    for copy in range(1, copies):
        for statement in whole if copy < WHOLE_COPIES else light:
            db.execute(statement, {"name": f"employer{copy}", "age": 600 * (copies - copy)})


def _copying(table: Table, own_texts: bool = False) -> str:
    def value(column: str) -> str:
        if column in ("ad_id", "role_id", "task_id", "source_id", "org_id", "text_id", "pack_id"):
            return f"twin({column}, :name)"
        if column == "lane_id":  # all sources share the lanes of enrichment
            return "iif(source_id is null, lane_id, twin(lane_id, :name))"
        if column in ("first_seen", "added_at"):
            return f"{column} - :age"
        if column == "cells" and own_texts:
            keys = ", ".join(f"'$.{name}', twin(cells ->> '{name}', :name)" for name in LONG_FIELDS)
            column = f"json_replace(cells, {keys})"
        elif column not in ("url", "reads", "name", "cells", "claim"):
            return f'"{column}"'
        return f"replace({column}, '{_SEED}', :name)"

    names = [column.name for column in table.c]
    return (
        f"insert or ignore into {table.name} ({', '.join(f'"{name}"' for name in names)}) "
        f"select {', '.join(map(value, names))} from seed_{table.name}"
    )
