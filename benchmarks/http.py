"""Leasing and submitting 8 KB Observations over HTTP to PostgreSQL, beside two queues running empty jobs.

All three use the same server, with fsync on, and have their work queued beforehand. Each peer gets the
best of several settings. Our time is that of every lease and submit, as the client waits for them:
making the Observations is a device's work, and is left out. CPU time is PostgreSQL's, with that of the
broker or of the peer's process.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, cycle

import psutil

from benchmarks.queues import run_pgqueuer, run_procrastinate
from jobcache.broker import Broker
from jobcache.broker.admin import Admin
from jobcache.contract import Discovery, DiscoveryResult, Lease, LeaseRequest, Offer, Submission
from jobcache.contract.client import BrokerClient
from jobcache.kit import registry
from jobcache.store import Store
from tests.broker.world import observation
from tests.fleet.serving import is_healthy, jobcache, until
from tests.postgres import Postgres
from tests.support import free_port

BOARD = "https://jobs.lever.co/acme"  # only a name: nothing is fetched
ADS_PER_BOARD = 1000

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
        found = DiscoveryResult(task_id=task.task_id, discovery=Discovery(urls=urls, complete=True))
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
        "locality": "Leeds", "country_code": "GB", "employment_type": ["full_time"], "posted_at": "2026-12-01",
        "source": "lever", "source_id": name, "description": text, "description_html": f"<p>{text}</p>",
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


def work(devices: list[tuple[str, BrokerClient]], request: LeaseRequest) -> tuple[int, float]:
    """Take turns until nobody is offered anything. Returns the answers accepted, and the time waited."""
    accepted, seconds, idle = 0, 0.0, 0
    for device_id, client in cycle(devices):
        started = time.perf_counter()
        offer = client.call("POST", "/v1/leases", request)
        seconds += time.perf_counter() - started
        if (idle := 0 if offer["leases"] else idle + 1) == len(devices):
            break
        for lease in Offer(**offer).leases:
            body = answers(lease, device_id).model_dump_json(exclude_none=True).encode()
            assert lease.task_class == "discover" or len(body) / len(lease.tasks) > 8000
            started = time.perf_counter()
            receipts = client.call("POST", "/v1/submissions", body)
            seconds += time.perf_counter() - started
            assert {receipt["outcome"] for receipt in receipts} == {"accepted"}, receipts[0]
            accepted += len(receipts)
    return accepted, seconds


def jobcache_rates(server: Postgres, ads: int, batch: int, strangers: int) -> Rates:
    """Of Observations, from one vouched device or from some strangers who check one another."""
    database = server.new_database()
    with Store(database) as store, serving(database) as (url, broker):
        admin = Admin(Broker(store, registry.specs()))
        admin.order("a benchmark", order="configure", settings={"host_rates": {"api.lever.co": 1e9}})
        admin.add(f"{BOARD}{n}" for n in range(ads // ADS_PER_BOARD))
        devices = []
        for number in range(strangers + 1):
            manifest = admin.invite(url, vouched=not number).manifest
            credential = BrokerClient(url).call("POST", "/v1/enrollments", manifest)
            devices.append((credential["id"], BrokerClient(url, credential["secret"], timeout=600)))
        request = LeaseRequest(versions={spec.id: spec.version for spec in registry.specs()}, max_tasks=batch)
        work(devices[:1], request.model_copy(update={"allowed_task_classes": ("discover",)}))
        cpu_before = cpu_seconds(broker, postmaster(server))
        accepted, seconds = work(
            devices[1:] or devices, request.model_copy(update={"allowed_task_classes": ("observe",)})
        )
        cpu = cpu_seconds(broker, postmaster(server)) - cpu_before
        assert accepted >= ads
        return accepted / seconds, accepted / cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    jobs = 1000 if parser.parse_args().quick else 4000
    with Postgres(durable=True) as server:

        def best(run: Callable[..., None], jobs: int, *settings: int) -> Rates:
            walls, cpus = zip(*(peer_rates(run, server, jobs, setting) for setting in settings), strict=True)
            return max(walls), max(cpus)

        rows = {
            "Procrastinate, empty jobs": (peer := best(run_procrastinate, jobs // 2, 1, 8, 32)),
            "PgQueuer, empty jobs": best(run_pgqueuer, jobs, 100, 500),
            "jobcache, leases of 500": jobcache_rates(server, jobs, 500, 0),
            "jobcache, leases of 50": jobcache_rates(server, jobs, 50, 0),
            "jobcache, 50, four strangers": jobcache_rates(server, max(jobs // 2, ADS_PER_BOARD), 50, 4),
        }
    print(f"{'':30}{'a second':>9}{'ratio':>7}{'a CPU-second':>14}{'ratio':>7}")
    for name, (wall, cpu) in rows.items():
        print(f"{name:30}{wall:9,.0f}{wall / peer[0]:7.1f}{cpu:14,.0f}{cpu / peer[1]:7.1f}")


if __name__ == "__main__":
    main()
