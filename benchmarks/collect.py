"""What `collect` costs on a first and a second reading, beside the floor and ats-scrapers.

    python -m benchmarks.collect [--quick] [--ads 100000]

All three get the same bytes: Lever boards of 5,000 made-up ads of 5 KB each.

    the floor      decodes each board's JSON, and inserts each record into SQLite as JSON
    ats-scrapers   decodes it, maps each record to its Job model, and inserts that into SQLite as JSON
    jobcache       also cleans the HTML, reads language, place, pay and terms from the prose, keeps evidence
                   and history, annotates each ad and groups the ads into roles

Each run has a process of its own, and its CPU includes that of its child processes. Imports and a first
small board, which loads the word lists, are left out; the helper processes' own start is not. The second
reading has one edit in each board. Wall times need an idle machine. ats-scrapers is in the `peers` extra.
"""

import argparse
import json
import multiprocessing
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx
import psutil

import jobcache
from benchmarks.inputs.stores import Boards

ADS_PER_BOARD = 5_000
WORKDAY = "https://acme.wd1.myworkdayjobs.com/Careers"
WORKDAY_ADS = 400


@dataclass
class Cost:
    cpu: float = 0
    wall: float = 0
    own_cpu: float = 0  # of the main process alone


@contextmanager
def measuring() -> Iterator[Cost]:
    def now() -> tuple[float, float, float]:
        me = psutil.Process()
        children = sum(me.cpu_times()[2:4]) + sum(sum(child.cpu_times()[:2]) for child in me.children())
        return time.process_time() + children, time.perf_counter(), time.process_time()

    cost, start = Cost(), now()
    yield cost
    cost.cpu, cost.wall, cost.own_cpu = (end - begin for end, begin in zip(now(), start, strict=True))


def save_boards(folder: Path, count: int) -> list[Path]:
    boards, files = Boards(), []
    for number, start in enumerate(range(0, count, ADS_PER_BOARD)):
        files.append(folder / f"board{number}-{min(ADS_PER_BOARD, count - start)}")
        request = httpx.Request("GET", f"https://api.lever.co/v0/postings/{files[-1].name}")
        body = boards.handle_request(request).content
        files[-1].write_bytes(body)
        files[-1].with_suffix(".edited").write_bytes(body.replace(b", Team ", b", Squad ", 1))
    return files


def with_rows(files: list[Path], row_of: Callable[[Any], str]) -> Cost:
    """The quickest of three runs, so that noise never flatters jobcache."""
    costs = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/ads.db")) as db:
            db.execute("pragma journal_mode = wal")
            db.execute("create table ads (id text primary key, ad text)")
            with measuring() as cost:
                for file in files:
                    with db:
                        rows = ((job["id"], row_of(job)) for job in json.loads(file.read_bytes()))
                        db.executemany("insert into ads values (?, ?)", rows)
            costs.append(cost)
    return min(costs, key=lambda cost: cost.cpu)


def the_floor(files: list[Path]) -> Cost:
    return with_rows(files, json.dumps)


def with_ats_scrapers(files: list[Path]) -> Cost:
    from ats_scrapers.scrapers.lever import LeverScraper

    scraper = LeverScraper("acme")  # its public call would fetch, so this is the step that follows the fetch
    return with_rows(files, lambda job: scraper._parse_job(job).model_dump_json())


def with_jobcache(files: list[Path], cores: int) -> list[Cost]:
    """The first reading and the second."""
    os.environ["JOBCACHE_CORES"] = str(cores)
    sources, costs = [f"https://jobs.lever.co/{file.name}" for file in files], []
    count = sum(int(file.name.rpartition("-")[2]) for file in files)
    with tempfile.TemporaryDirectory() as folder, jobcache.open(f"{folder}/jobs.db") as cache:
        cache.collect(Boards.url("first", 20), Boards())
        for suffix, expected in (("", (count, 0)), (".edited", (0, len(files)))):
            with measuring() as cost:
                collected = cache.collect(sources, serving(files, suffix), progress=False)
            if (collected.total("new"), collected.total("changed")) != expected:
                raise SystemExit(collected.as_text())
            costs.append(cost)
    return costs


def serving(files: list[Path], suffix: str) -> httpx.MockTransport:
    by_name = {file.name: file.with_suffix(suffix) for file in files}

    def answer(request: httpx.Request) -> httpx.Response:
        file = by_name.get(request.url.path.removeprefix("/v0/postings/"))
        return httpx.Response(200, content=file.read_bytes()) if file else httpx.Response(404)

    return httpx.MockTransport(answer)


def workday_requests() -> list[int]:
    """The requests for a first reading, and for a second with one ad edited, one closed and one new."""
    titles, requests = {number: f"Baker {number}" for number in range(WORKDAY_ADS)}, []

    def answer(request: httpx.Request) -> httpx.Response:
        requests[-1] += 1
        if request.method == "POST":
            query, posted = json.loads(request.content), f"Posted {len(requests) + 1} Days Ago"
            rows = [
                {"title": title, "externalPath": f"/job/Graz/Baker_R{number}", "postedOn": posted}
                for number, title in titles.items()
            ]
            page = rows[query["offset"] :][: query["limit"]]
            return httpx.Response(200, json={"total": len(rows), "jobPostings": page})
        number = request.url.path.rpartition("_R")[2]
        if title := number.isdigit() and titles.get(int(number)):
            return httpx.Response(200, json={"jobPostingInfo": {"title": title, "jobDescription": "Bake."}})
        return httpx.Response(404)

    with tempfile.TemporaryDirectory() as folder, jobcache.open(f"{folder}/jobs.db") as cache:
        for expected in ((WORKDAY_ADS, 0, 0), (1, 1, 1)):
            requests.append(0)
            (result,) = cache.collect(WORKDAY, httpx.MockTransport(answer), progress=False)
            if (result.new, result.changed, result.closed) != expected:
                raise SystemExit(str(result))
            titles |= {0: "Head baker", WORKDAY_ADS: "Cook"}
            titles.pop(1, None)
    return requests


def apart[T](run: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--ads", type=int, default=5_000)
    parser.add_argument("--cores", type=int, default=2, help="to compare with one")
    options = parser.parse_args()
    count = 500 if options.quick else options.ads
    with tempfile.TemporaryDirectory() as folder:
        files = save_boards(Path(folder), count)
        rows = {"the floor": (floor := apart(the_floor, files))}
        if find_spec("ats_scrapers"):
            rows["ats-scrapers"] = apart(with_ats_scrapers, files)
        rows["jobcache, first reading"], rows["jobcache, second reading"] = apart(with_jobcache, files, 1)
        if options.cores > 1:
            rows[f"jobcache, first on {options.cores} cores"] = apart(with_jobcache, files, options.cores)[0]
    print(f"{f'{count:,} ads':30}{'CPU s':>8}{'ads/CPU s':>11}{'× floor':>9}{'wall s':>8}{'main CPU s':>12}")
    for name, cost in rows.items():
        figures = f"{cost.cpu:8.2f}{count / cost.cpu:11,.0f}{cost.cpu / floor.cpu:9.1f}"
        print(f"{name:30}{figures}{cost.wall:8.2f}{cost.own_cpu:12.2f}")
    if options.cores > 1:
        speed_up = rows["jobcache, first reading"].wall / cost.wall
        print(f"Wall time on {options.cores} cores: {speed_up:.2f}× faster than on one")
    first, second = workday_requests()
    print(f"{WORKDAY_ADS} Workday ads: {first} requests, and {second} to read them again with three changes")


if __name__ == "__main__":
    main()
