"""A workspace with 2,000 tracked jobs on 10,000 shared ads, through each of its surfaces.

    python -m benchmarks.workspace [--quick] [--jobs 20000]

Each ad has 5 KB of text. Lists are timed right after an edit, so that no cached answer serves them.
The server is `jobcache workspace serve`, in a process of its own, and its times are round trips on
loopback. Every edit is on the disk before it is acknowledged or passed on.
The page runs in Chromium, if that is installed: see `benchmarks.drivers.workspace_page`.
"""

import argparse
import asyncio
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

import httpx
import mcp
import psutil
from pycrdt import Doc, Map, create_sync_message, create_update_message, handle_sync_message
from sqlalchemy import select
from websockets.sync.client import ClientConnection, connect

import jobcache
from benchmarks.drivers.workspace_page import page_timings
from benchmarks.inputs.stores import build
from jobcache.store.tables import ads
from jobcache.workspace import Workspace
from jobcache.workspace.storage.links import split_address

fresh_number = itertools.count().__next__


def show(
    name: str,
    call: Callable[[], object],
    repeats: int = 1,
    before: Callable[[], object] = object,
) -> None:
    """Print a line of figures."""
    walls, cpus = [], []
    for _ in range(repeats):
        before()
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    figures = (statistics.median(walls), max(walls), statistics.mean(cpus))
    print(f"{name:44}" + "".join(f"{1000 * seconds:11.2f}" for seconds in figures), flush=True)


def in_python(
    workspace: Workspace, urls: list[str], edits: int, reopen: Callable[[], Workspace]
) -> list[str]:
    random, jobs = Random(0), []
    show("add every job, one at a time", lambda: jobs.extend(map(workspace.add, urls)))
    show("first sync", workspace.sync)
    assert workspace.jobs()["ad_origin"].unique().to_list() == ["shared"]
    show("sync with nothing new", workspace.sync)

    def edit() -> None:
        number = fresh_number()
        changes = [
            {"status": random.choice(["saved", "applied", "interview"])},
            {"application_notes": f"Called on day {number}, and will call again."},
            {"title": f"My title {number}"},
            {"custom_columns": {"Score": number}},
        ]
        workspace.set(random.choice(jobs), **changes[number % len(changes)])

    def open_and_list() -> None:
        with reopen() as opened:
            opened.jobs()

    show("workspace.jobs()", workspace.jobs, 20, edit)
    show("open the file, and jobs()", open_and_list, 3)
    show("an edit, of the first 1,000", edit, 1000)
    file = workspace.document.file
    file.run("pragma synchronous = off")  # these are not timed, and need not wait for the disk
    for _ in range(edits - 1000):
        edit()
    file.run("pragma synchronous = full")
    show(f"an edit, after {edits:,}", edit, 1000)
    show("workspace.jobs() after them", workspace.jobs, 20, edit)
    show("open the file, and jobs(), after them", open_and_list, 3)
    show("search, first (reads and indexes the store)", lambda: workspace.search("data engineer"))
    show("search", lambda: workspace.search(random.choice(["nurse", "engineer berlin", "support"])), 10)
    show("recommend", workspace.recommend, 3)
    show("hints", workspace.hints, 10)
    return jobs


@contextmanager
def yjs_client(url: str, key: str) -> Iterator[tuple[Doc, ClientConnection]]:
    with connect(f"{url.replace('http', 'ws')}sync/{key}", max_size=None, proxy=None) as socket:
        socket.send(create_sync_message(doc := Doc()))
        while not len(doc.get("jobs", type=Map)):
            handle_sync_message(socket.recv()[1:], doc)
        yield doc, socket


def on_the_server(link: str, job: str) -> None:
    url, key = split_address(link)
    api = httpx.Client(
        base_url=f"{url}api", headers={"authorization": f"Bearer {key}"}, timeout=300, trust_env=False
    )
    api.post("sync").raise_for_status()  # the server's own first sync is over after this

    def edit(number: int | None = None) -> None:
        api.patch(
            f"jobs/{job}", json={"custom_columns": {"Ping": number or fresh_number()}}
        ).raise_for_status()

    show("REST: list the jobs", lambda: api.get("jobs").raise_for_status(), 20, edit)
    show("REST: an edit", edit, 50)
    with yjs_client(url, key) as (sender, outgoing), yjs_client(url, key) as (receiver, incoming):
        sender.observe(lambda event: outgoing.send(create_update_message(event.update)))
        sent, received = (doc["jobs"][job]["custom_columns"] for doc in (sender, receiver))

        def relay(send: Callable[[int], object]) -> None:
            send(number := fresh_number())
            while received["Ping"] != number:
                handle_sync_message(incoming.recv()[1:], receiver)

        show(
            "a Yjs edit reaches a second client",
            lambda: relay(lambda n: sent.update({"Ping": n})),
            100,
        )
        show("a REST edit reaches a Yjs client", lambda: relay(edit), 50)
    asyncio.run(through_mcp(link, job))
    for name, times in page_timings(link, job):
        print(f"{name:44}{statistics.median(times):11.2f}{max(times):11.2f}", flush=True)


async def through_mcp(link: str, job: str) -> None:
    command = mcp.StdioServerParameters(command=sys.executable, args=["-m", "jobcache", "mcp", link])
    async with mcp.Client(command) as client:
        loop = asyncio.get_running_loop()
        for tool, arguments in {"list_jobs": {}, "get_job": {"job_id": job}}.items():

            def call(tool: str = tool, arguments: dict = arguments) -> None:
                assert (
                    not asyncio.run_coroutine_threadsafe(client.call_tool(tool, arguments), loop)
                    .result()
                    .is_error
                )

            await asyncio.to_thread(show, f"MCP: {tool}", call, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--ads", type=int, default=10_000)
    parser.add_argument("--edits", type=int, default=10_000)
    given = parser.parse_args()
    jobs, count, edits = (200, 1000, 1000) if given.quick else (given.jobs, given.ads, given.edits)
    print(f"{f'{jobs:,} jobs, {count:,} ads; in ms':44}{'median':>11}{'slowest':>11}{'own CPU':>11}")
    with tempfile.TemporaryDirectory() as folder:
        build(store := Path(folder, "jobs.db"), count)
        with (
            jobcache.open(store) as cache,
            jobcache.open_workspace(Path(folder, "mine.db"), cache) as workspace,
        ):
            with cache.store.read() as db:
                urls = db.scalars(select(ads.c.url).order_by(ads.c.ad_id).limit(jobs)).all()
            job, *_ = in_python(
                workspace, urls, edits, lambda: jobcache.open_workspace(workspace.path, cache)
            )
        command = [
            sys.executable,
            "-m",
            "jobcache",
            "workspace",
            "serve",
            workspace.path,
            "--store",
            store,
            "--port=0",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                on_the_server(server.stdout.readline().split()[-1], job)
                memory = psutil.Process(server.pid).memory_info().rss
            finally:
                server.terminate()
        size = workspace.path.stat().st_size
        print(f"The file has {size / 1e6:.0f} MB, and the server took {memory / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
