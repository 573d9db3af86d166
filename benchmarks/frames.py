"""How long frames, SQL, exports and reports take on stores of several sizes, and their peak memory.

    python -m benchmarks.frames [--quick] [--ads 1000000]

The stores are written straight to the tables, as collecting a million ads would take far longer than
reading them. Each ad has 5 KB of text and 5 KB of HTML; past 100,000 ads the texts repeat.
Each step runs in a process of its own, and the clock starts once the libraries are imported,
except for the commands, which are timed whole. Memory is that of the largest process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path
from random import Random

from jobcache.contract import ids
from jobcache.sample.ads import all_ads
from jobcache.store import Store, tables
from jobcache.store.ads import role_cells, text_id
from jobcache.store.rows import insert_new

DISTINCT_TEXTS = 100_000
ADS_PER_SOURCE = 500
QUERY = "select country_code, count(*), median(salary_min) from ads where status = 'open' group by 1"
CALLS = {
    "cache.ads()": ("", "cache.ads()"),
    "cache.ads(three fields)": ("", "cache.ads(['title', 'organization', 'country_code'])"),
    "cache.roles()": ("", "cache.roles()"),
    "cache.sql, first": ("", f"cache.sql({QUERY!r})"),
    "cache.sql, again": (f"cache.sql({QUERY!r})", f"cache.sql({QUERY!r})"),
}
TIMED_CALL = """
import time, duckdb, pyarrow, jobcache.lab.snapshot
cache = jobcache.open({store!r})
{before}
wall, cpu = time.perf_counter(), time.process_time()
{call}
print([time.perf_counter() - wall, time.process_time() - cpu])
"""


def build(path: Path, count: int) -> None:
    with Store(path) as store:
        for numbers in batched(range(count), 20 * ADS_PER_SOURCE, strict=False):
            rows = _rows(numbers, time.time())
            store.write(lambda db, rows=rows: [insert_new(db, table, rows[table]) for table in rows])


def _rows(numbers: tuple[int, ...], now: float) -> dict:
    rows = {table: [] for table in (tables.sources, tables.tasks, tables.roles, tables.ads, tables.texts)}
    random, models = Random(numbers[0]), [(ad, (ad.body(1) * 9)[:5000]) for ad in all_ads()]
    for number in numbers:
        (ad, body), board = random.choice(models), f"https://board-{number // ADS_PER_SOURCE}.example"
        if number % ADS_PER_SOURCE == 0:
            rows[tables.sources].append({
                "source_id": board, "url": board, "reads": board, "adapter_id": "lever", "complete": True,
                "added_at": now - 9e6, "read_at": now, "listed_at": now, "found": ADS_PER_SOURCE,
            })  # fmt: skip
        url, seen = f"{board}/jobs/{number}", now - random.uniform(0, 9e6)
        ad_id, role_id, task_id = (ids.make_id(prefix, url) for prefix in ("ad_", "role_", "task_"))
        keys = {
            name: text_id(f"{name}{number % DISTINCT_TEXTS}") for name in ("description", "description_html")
        }
        pay = dict(
            zip(
                ("salary_min", "salary_max", "salary_currency", "salary_period"),
                ad.salary(1) or (),
                strict=False,
            )
        )
        shared = keys | pay | {
            "title": ad.title, "organization": board[8:], "location": ad.place, "locality": ad.address[0],
            "country_code": ad.address[2], "remote": ad.remote, "employment_type": ["full_time"],
        }  # fmt: skip
        own = {
            "url": url, "language": ad.language, "source": "lever", "source_id": str(number),
            "posted_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seen)), "raw": {"team": ad.trade},
        }  # fmt: skip
        rows[tables.tasks].append({
            "task_id": task_id, "lane_id": board, "source_id": board, "url": url, "ad_id": ad_id,
            "due_at": now + 9e4, "listed": True, "attempts": 0, "seen_at": now,
        })  # fmt: skip
        rung = {"role_id": role_id, "language": ad.language, "written_at": now}
        rows[tables.roles].append(rung | {"cells": role_cells(shared)})
        rows[tables.ads].append(rung | {
            "ad_id": ad_id, "task_id": task_id, "org_id": board, "url": url, "cells": own, "first_seen": seen,
            "closed_at": random.uniform(seen, now) if random.random() < 0.2 else None,
        })  # fmt: skip
        if number < DISTINCT_TEXTS:
            rows[tables.texts] += [{"text_id": key, "body": key + body} for key in keys.values()]
    return rows


def measure(arguments: list[str]) -> tuple[float, float, float, str]:
    """Seconds, CPU-seconds, peak MB and the output of a Python process with its children."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        raise SystemExit(f"{arguments} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, output


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--ads", type=int, nargs="+", default=[1_000, 100_000])
    options = parser.parse_args()
    print(f"{'ads':>9}  {'step':28}{'seconds':>9}{'CPU s':>8}{'peak MB':>9}")
    for count in [1_000] if options.quick else options.ads:
        with tempfile.TemporaryDirectory() as folder:
            store = str(Path(folder, "jobs.db"))
            build(Path(store), count)
            # A million ads' texts are 10 GB, which no frame should be asked to hold.
            for name, (before, call) in list(CALLS.items())[count > DISTINCT_TEXTS :]:
                *_, peak, output = measure(["-c", TIMED_CALL.format(store=store, before=before, call=call)])
                wall, cpu = json.loads(output)
                print(f"{count:9,}  {name:28}{wall:9.3f}{cpu:8.2f}{peak:9,.0f}", flush=True)
            commands = {
                "jobcache export .parquet": ["export", str(Path(folder, "ads.parquet"))],
                "jobcache report job_market": ["report", "job_market", "--out", folder],
                "jobcache report operations": ["report", "operations", "--out", folder],
            }
            for name, command in commands.items():
                wall, cpu, peak, _ = measure(["-m", "jobcache", *command, "--store", store])
                print(f"{count:9,}  {name:28}{wall:9.3f}{cpu:8.2f}{peak:9,.0f}", flush=True)


if __name__ == "__main__":
    main()
