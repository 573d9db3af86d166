"""Leasing and submitting 8 KB Observations over HTTP to PostgreSQL, beside two queues running empty jobs.

All three use the same server, with fsync on, run as one process, and have their work queued beforehand.
Each peer gets the best of several settings for its concurrency. Our time is that of every lease and
submit of four devices, as they wait for them: making the Observations is a device's work, and is left
out. CPU time is PostgreSQL's, with that of the broker or of the peer's process.

A new ad is checked, voted on, stored, logged and queued for annotating. An unchanged ad is one entry of a
list of 1,000 whose fingerprints are as before: it is checked, and marked and logged as seen.
"""

import argparse
import os
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from typing import Any

import psutil
from sqlalchemy import func, select

from benchmarks.drivers.queues import run_pgqueuer, run_procrastinate
from jobcache.broker import Broker
from jobcache.broker.admin.service import LocalAdmin
from jobcache.common.client import BrokerClient
from jobcache.contract import Discovery, DiscoveryResult, Lease, LeaseRequest, Offer, Submission, sha256
from jobcache.contract.enrollment import Credential
from jobcache.device.enrolled.limits import Limits
from jobcache.kit import registry
from jobcache.store import Store
from jobcache.store.tables import tasks
from tests.broker.world import observation
from tests.fleet.serving import is_healthy, jobcache, until
from tests.postgres import Postgres
from tests.support import free_port

BOARD = "https://jobs.lever.co/acme"  # only a name: nothing is fetched
ADS_PER_BOARD = 1000
DEVICES = 4
CLASSES = ("discover", "observe")

type Device = tuple[str, BrokerClient]
type Rates = tuple[float, float]  # a second, and a CPU-second


@contextmanager
def serving(database: str) -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    with jobcache("serve", "--store", database, "--port", port) as process:
        try:
            until(lambda: is_healthy(f"http://127.0.0.1:{port}"), "the broker")
            yield f"http://127.0.0.1:{port}", psutil.Process(process.pid)
        finally:
            process.terminate()


def answers(lease: Lease, device_id: str) -> Submission:
    if lease.task_class == "discover":
        (task,) = lease.tasks
        urls = [f"{task.url}/{n:08x}-0000-4000-8000-000000000000" for n in range(ADS_PER_BOARD)]
        listed = Discovery(urls=urls, fingerprints=[sha256(url)[:16] for url in urls], complete=True)
        found = DiscoveryResult(task_id=task.task_id, discovery=listed)
        return Submission(lease_id=lease.lease_id, discoveries=[found])
    envelope = {"lease_id": lease.lease_id, "device_id": device_id}
    envelope |= {"adapter_id": lease.adapter_id, "adapter_version": lease.adapter_version}
    seen = [
        observation(
            task.url, cells(task.task_id), task_id=task.task_id, evidence_refs=evidence(task.url), **envelope
        )
        for task in lease.tasks
    ]
    return Submission(lease_id=lease.lease_id, observations=seen)


def cells(name: str) -> dict[str, object]:
    text = " ".join(f"Duty {n} of {name} is to keep the ovens hot." for n in range(40))
    return {
        "title": f"Baker {name}", "organization": "Acme", "language": "en", "location": "Leeds, England",
        "locality": "Leeds", "country_code": "GB", "employment_type": ["full_time"], "source": "lever",
        "posted_at": "2026-12-01", "source_id": name, "description": text,
        "description_html": f"<p>{text}</p>",
    }  # fmt: skip


def evidence(url: str) -> list[dict[str, object]]:
    paths = [
        {"id": f"e{n}", "kind": "json", "method": "api", "locator": f"$[7].member{n}"} for n in range(10)
    ]
    return [{"id": "source", "kind": "source-url", "url": url}, *paths]


def cpu_seconds(*processes: psutil.Process) -> float:
    """Of these processes and all their children, those that have ended too."""
    total = 0.0
    for process in processes:
        total += sum(process.cpu_times()[:4])
        for child in process.children() if process.pid != os.getpid() else ():
            with suppress(psutil.NoSuchProcess):
                total += sum(child.cpu_times()[:2])
    return total


def peer_rates(run: Callable[..., None], server: Postgres, jobs: int, setting: int) -> Rates:
    marks, ticks = [], count()

    def tick() -> None:
        if next(ticks) in (0, jobs):
            marks.append((time.perf_counter(), cpu_seconds(psutil.Process(), postmaster(server))))

    run(server.new_database(), jobs, setting, tick)
    (started, cpu_before), (ended, cpu_after) = marks
    return jobs / (ended - started), jobs / (cpu_after - cpu_before)


def postmaster(server: Postgres) -> psutil.Process:
    return psutil.Process(int((server.folder / "data/postmaster.pid").read_text(encoding="utf-8").split()[0]))


def work(devices: list[Device], request: LeaseRequest) -> tuple[int, float]:
    """All ask at once, and all submit at once, until none is offered anything.

    Returns the answers accepted, and the time that those calls took.
    """
    accepted, seconds = 0, 0.0
    with ThreadPoolExecutor(len(devices)) as threads:

        def at_once(path: str, calls: list[tuple[BrokerClient, Any]]) -> list[Any]:
            nonlocal seconds
            started = time.perf_counter()
            replies = list(threads.map(lambda call: call[0].call("POST", path, call[1]), calls))
            seconds += time.perf_counter() - started
            return replies

        while True:
            offers = at_once("/v1/leases", [(client, request) for _, client in devices])
            submissions = [
                (client, answers(lease, device_id).model_dump_json(exclude_none=True).encode())
                for (device_id, client), offer in zip(devices, offers, strict=True)
                for lease in Offer(**offer).leases
            ]
            if not submissions:
                return accepted, seconds
            for (_, body), receipts in zip(submissions, at_once("/v1/submissions", submissions), strict=True):
                assert {receipt["outcome"] for receipt in receipts} == {"accepted"}, receipts[0]
                assert len(body) / len(receipts) > 8000
                accepted += len(receipts)


def enrolled(admin: LocalAdmin, url: str, vouched: bool) -> Device:
    manifest = admin.invite(url, vouched=vouched).manifest
    credential = BrokerClient(url).ask(Credential, "POST", "/v1/enrollments", manifest)
    return credential.id, BrokerClient(url, credential.secret, timeout=600)


def jobcache_rates(
    server: Postgres, ads: int, batch: int | None = None, vouched: bool = True, brokers: int = 1
) -> Generator[Rates]:
    """Of Observations, and then of unchanged ads. Strangers check one another, so each ad takes several."""
    database = server.new_database()
    with Store(database) as store, ExitStack() as stack:
        urls, processes = zip(*(stack.enter_context(serving(database)) for _ in range(brokers)), strict=True)
        admin = LocalAdmin(Broker(store, registry.specs()))
        admin.order("a benchmark", order="configure", settings={"host_rates": {"api.lever.co": 1e9}})
        boards = [f"{BOARD}{n}" for n in range(ads // ADS_PER_BOARD)]
        devices = [enrolled(admin, urls[number % brokers], vouched) for number in range(DEVICES)]
        versions = {spec.id: spec.version for spec in registry.specs()}
        request = LeaseRequest(versions=versions, max_tasks=batch or Limits().batch)
        discover, observe = (request.model_copy(update={"allowed_task_classes": (name,)}) for name in CLASSES)

        def timed(request: LeaseRequest) -> tuple[int, float, float]:
            cpu_before = cpu_seconds(*processes, postmaster(server))
            return *work(devices, request), cpu_seconds(*processes, postmaster(server)) - cpu_before

        admin.add(boards)
        work([enrolled(admin, urls[0], True)], discover)
        accepted, seconds, cpu = timed(observe)
        assert accepted >= ads
        yield accepted / seconds, accepted / cpu

        began = time.time()
        admin.add(boards)
        _, seconds, cpu = timed(discover)
        with store.read() as db:
            seen = db.scalar(select(func.count(tasks.c.ad_id)).where(tasks.c.seen_at > began))
        assert seen >= 0.99 * ads  # the others are due for their whole reading of the week
        yield seen / seconds, seen / cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--all", action="store_true", help="also small leases, strangers and two brokers")
    options = parser.parse_args()
    ads = 4000 if options.quick else 16_000
    with Postgres(durable=True) as server:

        def best(run: Callable[..., None], jobs: int, *settings: int) -> Rates:
            walls, cpus = zip(*(peer_rates(run, server, jobs, setting) for setting in settings), strict=True)
            return max(walls), max(cpus)

        def show(name: str, rates: Rates, peer: Rates) -> None:
            wall, cpu = rates
            print(f"{name:36}{wall:9,.0f}{wall / peer[0]:7.1f}{cpu:14,.0f}{cpu / peer[1]:7.1f}", flush=True)

        if psutil.cpu_percent(1) > 25:
            print("This machine is busy. That slows Procrastinate most, so the ratios will flatter us.")
        print(f"{'':36}{'a second':>9}{'ratio':>7}{'a CPU-second':>14}{'ratio':>7}")
        slow = best(run_procrastinate, 1000, 8) if options.quick else best(run_procrastinate, 2000, 1, 8, 32)
        quick = best(run_pgqueuer, ads, 100, 500)
        new, unchanged = jobcache_rates(server, ads)
        show("PgQueuer, empty jobs", quick, quick)
        show("  unchanged ads", unchanged, quick)
        show("Procrastinate, empty jobs", slow, slow)
        show("  new ads, default settings", new, slow)
        others: dict[str, dict[str, Any]] = {
            "leases of 50": {"ads": 4000, "batch": 50},
            "from strangers": {"ads": 4000, "vouched": False},
            "two brokers": {"ads": ads, "brokers": 2},
        }
        for name, how in others.items() if options.all else ():
            with closing(jobcache_rates(server, **how)) as rates:
                show(f"  new ads, {name}", next(rates), slow)


if __name__ == "__main__":
    main()
