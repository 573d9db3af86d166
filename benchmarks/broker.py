"""The broker's own cost, in process on SQLite: new ads, unchanged refreshes, long queues and long lists.

    python -m benchmarks.broker [--quick]

Only the broker's calls are timed, in CPU time: parsing each Submission from JSON, `lease` and `submit`.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import func, select

from jobcache.broker import Broker
from jobcache.broker.state import devices
from jobcache.broker.state.queue import new_lane, new_task
from jobcache.contract import LeaseRequest, Submission
from jobcache.store import Store, tables
from jobcache.store.rows import insert_new
from tests.broker.world import BOARD, DAY, SPEC, World, job

WORDS = "We bake bread before dawn and sell it to the town, with flour from the mill next door. " * 33


@dataclass
class Cost:
    seconds: float = 0.0
    units: float = 0.0
    observations: int = 0
    unchanged: int = 0

    def timed(self, call, *args, **kwargs):
        started = time.process_time()
        result = call(*args, **kwargs)
        self.seconds += time.process_time() - started
        return result


def show(name, figure):
    print(f"{name:64}{figure:>10}", flush=True)


def page(number):
    """An ad that makes an Observation of about 8 KB."""
    text = f"{WORDS}Reference {number}."
    return job(
        number, description=text, description_html=f"<p>{text}</p>", organization=f"Bakery {number % 200}",
        location="Bern, Switzerland", locality="Bern", country_code="CH", remote="onsite", source="board",
        employment_type=["full_time"], salary_min=60000, salary_max=70000, salary_currency="CHF",
        salary_period="year", source_id=str(number), posted_at="2027-01-04",
    )  # fmt: skip


def take_turn(world, link, cost, max_tasks=500):
    """Lease and submit once. Returns whether there was work."""
    request = {"max_tasks": max_tasks, "max_concurrency": 8, "versions": {"board": "1"}}
    leases = cost.timed(world.ask, link, **request).leases
    for lease in leases:
        submission = world.answers(link, lease)
        wire = submission.model_dump_json(exclude_none=True)
        cost.timed(link.submit, cost.timed(Submission.model_validate_json, wire))
        cost.observations += len(submission.observations)
        cost.unchanged += sum(seen.answer == "unchanged" for seen in submission.observations)
    return bool(leases)


def drain(world, links):
    cost = Cost(units=-request_units(world))
    while sum(take_turn(world, link, cost) for link in links):
        pass
    cost.units += request_units(world)
    return cost


def request_units(world):
    return world.read(lambda tx: tx.db.scalar(select(func.sum(tables.usage.c.request_units))))


def new_and_unchanged(path, ads, vouched, digits=1):
    """The cost of reading a board, and of reading it again once only "unchanged" need be said."""
    with Store(path) as store:
        world = World(store, 0)
        world.pages = {world.url(f"{number:0{digits}}"): page(number) for number in range(ads)}
        world.configure(host_rates={"board.example": 1e9})
        world.add_board()
        links = world.enroll(*"abc"[: 1 if vouched else 3], vouched=vouched)
        new = drain(world, links)
        assert world.count("ads") == ads
        if not vouched:
            return new, None
        world.now += 2 * DAY
        again = drain(world, links)
        assert again.unchanged == ads
        return new, again


def throughput(folder, ads):
    new, again = new_and_unchanged(folder / "vouched.db", ads, vouched=True)
    show("new ads per CPU-second, from a vouched device", f"{ads / new.seconds:,.0f}")
    show("  request units for each", f"{new.units / ads:.1f}")
    show("an unchanged refresh, as a share of a new ad's CPU", f"{again.seconds / new.seconds:.2f}")
    show("  request units for each, with URLs of 31 characters", f"{again.units / ads:.2f}")
    _, again = new_and_unchanged(folder / "long.db", ads // 4, vouched=True, digits=43)
    show("  the same, with URLs of 70 characters", f"{again.units / again.unchanged:.2f}")
    new, _ = new_and_unchanged(folder / "strangers.db", ads // 2, vouched=False)
    show("new ads per CPU-second, from three strangers", f"{ads // 2 / new.seconds:,.0f}")
    show("  Observations per CPU-second", f"{new.observations / new.seconds:,.0f}")


def crowded_broker(path, tasks, fleet):
    broker = Broker(Store(path), [SPEC])
    homes = [
        replace(new_lane("observe", "observe", "board", None, BOARD, f"host{number}.example"), due_at=1.0)
        for number in range(max(10, tasks // 100))
    ]

    def fill(tx, numbers):
        rows = [new_task(tx, f"task_{n:024x}", homes[n % len(homes)], f"{BOARD}/{n}") for n in numbers]
        insert_new(tx.db, tables.tasks, rows)

    for numbers in batched(range(tasks), 50_000, strict=False):
        broker.write(fill, numbers)
    broker.write(lambda tx: insert_new(tx.db, tables.lanes, homes))
    broker.write(lambda tx: [devices.add_device(tx, f"dev{number}") for number in range(fleet)])
    return broker


def long_queue(folder, tasks, fleet):
    brokers = {size: crowded_broker(folder / f"{size[0]}.db", *size) for size in ((1000, 10), (tasks, fleet))}
    times = {size: [] for size in brokers}
    request = LeaseRequest(versions={"board": "1"}, max_tasks=20)
    for number in range(100):
        for size, broker in brokers.items():
            device, cost = f"dev{number * 37 % size[1]}", Cost()
            (lease,) = cost.timed(broker.lease, device, request).leases
            times[size].append(cost.seconds)
            broker.submit(device, Submission(lease_id=lease.lease_id))
    small, large = (statistics.median(each) * 1000 for each in times.values())
    show("a lease with 1,000 tasks and 10 devices, ms", f"{small:.1f}")
    show(f"  with {tasks:,} and {fleet:,}, as a multiple of that", f"{large / small:.2f}")


def many_sources(folder, counts):
    """The first 20 sources of a collect, which are all on one host and have one ad each."""
    for count in counts:
        with Store(folder / f"{count} sources.db") as store:
            world, cost = World(store, 0), Cost()
            world.list_of = {f"{BOARD}{n}": [f"{BOARD}{n}/1"] for n in range(count)}
            world.pages = {url: job(1) for (url,) in world.list_of.values()}
            link = world.broker.start_run(world.list_of, budgets=False)
            while cost.observations < 20:
                take_turn(world, link, cost)
            show(f"a source in a collect of {count:,}, ms", f"{cost.seconds / 20 * 1000:.1f}")


def long_list(folder, counts):
    """A source's list, which comes twice, and then the first of its ads."""
    for count in counts:
        with Store(folder / f"{count} ads.db") as store:
            world, lists, leases = World(store, count), Cost(), Cost()
            for _ in range(2):
                link = world.broker.start_run([BOARD], budgets=False)
                take_turn(world, link, lists)
            for _ in range(10):
                take_turn(world, link, leases, max_tasks=50)
            show(f"a list of {count:,} ads, µs for each", f"{lists.seconds / 2 / count * 1e6:.0f}")
            show("  a lease of 50 of them and its answers, ms", f"{leases.seconds / 10 * 1000:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as scratch:
        throughput(Path(scratch), 2_000 if quick else 10_000)
        long_queue(Path(scratch), *((20_000, 200) if quick else (1_000_000, 10_000)))
        many_sources(Path(scratch), (50, 5_000))
        long_list(Path(scratch), (1_000, 10_000 if quick else 100_000))
