"""First queries in a new process, the past, the feed and imports, each beside its peer.

    python -m benchmarks.history [--ads 50000 1000000] [--days 365] [--import-ads 3000] [--quick]

Each first query runs in a new process, just after a collect of 20 ads, and the best of three is shown.
"Whole" counts the process from its start, and "call" only opening the data and getting a polars frame, once
the libraries are loaded. DuckDB reads a Parquet export of the same ads. The history is written straight into
the change log: every day, 3% of the ads change and all of them are seen.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import NamedTuple

from sqlalchemy import Connection, delete, update

import jobcache
from benchmarks.inputs.stores import Boards, kept
from jobcache.store import Store, tables
from jobcache.store.history import log
from jobcache.store.history.states import all_ad_ids

DAY = 86_400
DAILY_SHARE = 0.03
QUERY = "select country_code, count(*) from {} where status = 'open' group by 1"
SCAN = "from {} where status = 'open' and title ilike '%data%' and description ilike '%engineer%' limit 20"

_DUMPED = (
    "url", "title", "organization", "location", "description_html", "posted_at", "last_seen", "remote",
    "employment_type", "salary_min", "salary_max", "salary_currency", "salary_period",
)  # fmt: skip
_DUCKDB = "import duckdb, polars, pyarrow"
_OURS = "import jobcache, jobcache.api.cache, jobcache.query.search, jobcache.query.changes, numpy, pyarrow"
_CHILD = """
import json, time
{imports}
wall, cpu = time.perf_counter(), time.process_time()
assert len({call})
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, time.process_time()]))
"""


class Seconds(NamedTuple):
    whole_wall: float
    whole_cpu: float
    call_wall: float
    call_cpu: float


def in_new_process(imports: str, call: str) -> Seconds:
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", _CHILD.format(imports=imports, call=call)])
    call_wall, call_cpu, whole_cpu = json.loads(printed)
    return Seconds(time.perf_counter() - started, whole_cpu, call_wall, call_cpu)


def show(name: str, seconds: Seconds, beside: Seconds | None = None) -> None:
    ratios = (
        [f"{ours / theirs:.1f}×" for ours, theirs in zip(seconds, beside, strict=True)]
        if beside
        else [""] * 4
    )
    print(
        f"{name:38}" + "".join(f"{1000 * s:9,.0f} {r:>6}" for s, r in zip(seconds, ratios, strict=True)),
        flush=True,
    )


def add_history(path: Path, days: int) -> None:
    """Make the ads older by this many days, and fill the log for that time."""
    random, start = Random(0), time.time() - (days + 0.5) * DAY

    def fill(db: Connection) -> None:
        ad_ids = all_ad_ids(db)
        db.execute(update(tables.ads).values(first_seen=start))
        db.execute(delete(tables.change_log))
        db.execute(delete(tables.sightings))
        for day in range(1, days + 1):
            at, change = start + day * DAY, log.Change("changed", "workload", f"{day} h", f"{day + 1} h")
            changed = random.sample(ad_ids, int(DAILY_SHARE * len(ad_ids)))
            entries = [log.Entry(ad_id, at, {"workload": change.before}, [change]) for ad_id in changed]
            log.append(db, at, entries, {log.Sighted(at - DAY, at, True): ad_ids})

    with Store(path) as store:
        store.write(fill)


def time_queries(path: Path, days: int) -> None:
    export, boards = path.with_name("ads.parquet"), (Boards.url(f"new{n}", 20) for n in range(100))
    then = datetime.fromtimestamp(time.time() - days * DAY / 2, UTC).isoformat()
    yesterday = datetime.fromtimestamp(time.time() - DAY, UTC).isoformat()

    def ours(call: str, runs: int = 3) -> Seconds:
        timed = []
        for _ in range(runs):
            with jobcache.open(path) as cache:
                cache.collect(next(boards), Boards(), progress=False)
            timed.append(in_new_process(_OURS, f"jobcache.open({str(path)!r}).{call}"))
        return Seconds(*map(min, zip(*timed, strict=True)))

    def duckdb(query: str) -> Seconds:
        call = f"duckdb.connect().sql({query.format(repr(str(export)))!r}).pl()"
        return Seconds(*map(min, zip(*(in_new_process(_DUCKDB, call) for _ in range(3)), strict=True)))

    sql, search = f"sql({QUERY.format('ads')!r})", "search('data engineer')"
    past = f"sql({QUERY.format('ads')!r}, as_of={then!r})"
    for name, call in ("snapshot", sql), ("search index", search), ("table of past states", past):
        show(f"once: building the {name}", ours(call, runs=1))
    with jobcache.open(path) as cache:
        cache.export(export)
    show("DuckDB, a count by country", peer := duckdb(QUERY))
    show("DuckDB, two words by ILIKE", duckdb(SCAN), peer)
    show("first sql", today := ours(sql), peer)
    show("first search", ours(search), peer)
    show("first sql as_of, against today's", ours(past), today)
    show("changes since yesterday", ours(f"changes(since={yesterday!r})"))
    show("changes of the last few collects", ours(f"changes(since={datetime.now(UTC).isoformat()!r})"))


def time_import(folder: Path, count: int) -> None:
    """Both start warm and use one core. The dump has the keys that the board gave, and no others."""
    os.environ["JOBCACHE_CORES"], boards = "1", Boards()
    with jobcache.open(folder / "collected.db") as cache:
        cache.collect(Boards.url("warm", 20), Boards(), progress=False)
        started = time.process_time()
        cache.collect([Boards.url(f"board{n}", 250) for n in range(count // 250)], boards, progress=False)
        collecting = time.process_time() - started - boards.seconds
        dump = cache.ads().select(_DUMPED)
        dump.head(count).write_parquet(folder / "dump.parquet")
    with jobcache.open(folder / "imported.db") as cache:
        cache.import_ads(dump.tail(20), progress=False)
        started = time.process_time()
        new = cache.import_ads(folder / "dump.parquet", progress=False).new
        importing = time.process_time() - started
    print(
        f"\nAds of 5 KB in a CPU-second: collect {count / collecting:,.0f}, import_ads {new / importing:,.0f}"
        f" ({importing / collecting:.2f}× the CPU)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ads", type=int, nargs="*", default=[50_000], help="sizes, in whole thousands")
    parser.add_argument("--days", type=int, default=365, help="of history")
    parser.add_argument("--import-ads", type=int, default=3_000, help="0 leaves the import out")
    parser.add_argument("--stores", type=Path, default="data/benchmarks", help="the folder that keeps them")
    parser.add_argument("--quick", action="store_true")
    if parser.parse_args().quick:
        parser.set_defaults(ads=[2_000], days=30, import_ads=250)
    options = parser.parse_args()
    options.stores.mkdir(parents=True, exist_ok=True)
    for size in options.ads:
        with tempfile.TemporaryDirectory() as scratch:
            store = Path(shutil.copy(kept(options.stores.resolve(), size), scratch))
            add_history(store, options.days)
            headings = ("whole, wall", "whole, CPU", "call, wall", "call, CPU")
            print(f"\n{f'{size:,} ads, milliseconds':38}" + "".join(f"{heading:>16}" for heading in headings))
            time_queries(store, options.days)
    if options.import_ads:
        with tempfile.TemporaryDirectory() as scratch:
            time_import(Path(scratch), options.import_ads)
