"""The broker's own cost, in process on SQLite: new ads, unchanged refreshes, and a lease in a long queue.

Only the broker's calls are timed: parsing each Submission from JSON, `lease` and `submit`.
"""

import argparse
import statistics
import tempfile
import time
from itertools import batched
from pathlib import Path

from sqlalchemy import func, select

from jobcache.broker import Broker, devices
from jobcache.broker.queue import new_lane, new_task
from jobcache.contract import LeaseRequest, Submission
from jobcache.store import Store, tables
from jobcache.store.rows import insert_new
from tests.broker.world import BOARD, DAY, SPEC, World, job

WORDS = "We bake bread before dawn and sell it to the town, with flour from the mill next door. " * 33


def page(number):
    """An ad that makes an Observation of about 8 KB."""
    text = f"{WORDS}Reference {number}."
    return job(
        number, description=text, description_html=f"<p>{text}</p>", organization=f"Bakery {number % 200}",
        location="Bern, Switzerland", locality="Bern", country_code="CH", remote="onsite", source="board",
        employment_type=["full_time"], salary_min=60000, salary_max=70000, salary_currency="CHF",
        salary_period="year", source_id=str(number), posted_at="2027-01-04",
    )  # fmt: skip


def drain(world, links):
    """Work until nothing is left. Returns the broker's CPU seconds, request units and the answers."""
    seconds, answers, units = 0.0, [], request_units(world)
    while True:
        before = len(answers)
        for link in links:
            started = time.process_time()
            leases = world.ask(link, max_tasks=500, versions={"board": "1"}).leases
            seconds += time.process_time() - started
            for lease in leases:
                submission = world.answers(link, lease)
                wire = submission.model_dump_json(exclude_none=True)
                started = time.process_time()
                link.submit(Submission.model_validate_json(wire))
                seconds += time.process_time() - started
                count = len(submission.observations)
                answers += [(seen.answer, len(wire) / count) for seen in submission.observations] or [
                    ("list", 0)
                ]
        if len(answers) == before:
            return seconds, request_units(world) - units, answers


def request_units(world):
    return world.look(lambda turn: turn.db.scalar(select(func.sum(tables.usage.c.request_units))))


def throughput(folder, ads):
    for name, vouched, grouping in (
        ("a vouched device", True, False),
        ("the same, queueing enrichment", True, True),
        ("three strangers", False, True),
    ):
        with Store(folder / f"{name}.db") as store:
            world = World(store, 0)
            if not grouping:
                world.broker.works = {kind: world.broker.works[kind] for kind in ("discover", "observe")}
            world.pages = {world.url(number): page(number) for number in range(ads)}
            world.configure(host_rates={"board.example": 1e9})
            world.add_board()
            links = world.enroll(*("abc"[: 1 if vouched else 3]), vouched=vouched)
            new, units, answers = drain(world, links)
            assert world.count("ads") == ads
            size = max(size for _, size in answers) / 1000
            print(
                f"new ads, {name}: {ads / new:,.0f} per CPU-second, {units / ads:.1f} request units each "
                f"({len(answers) / ads:.1f} Observations of {size:.1f} KB an ad)"
            )
            if vouched and grouping:
                world.now += 2 * DAY
                again, units, answers = drain(world, links)
                assert sum(answer == "unchanged" for answer, _ in answers) == ads
                print(f"unchanged: {again / new:.2f} of a new ad's CPU, {units / ads:.1f} request units each")


def crowded_broker(path, tasks, fleet):
    broker = Broker(Store(path), [SPEC])
    homes = [
        new_lane("observe", "observe", "board", None, BOARD, f"host{number}.example") | {"due_at": 1.0}
        for number in range(max(10, tasks // 100))
    ]

    def fill(turn, numbers):
        rows = [new_task(turn, f"task_{n:024x}", homes[n % len(homes)], f"{BOARD}/{n}") for n in numbers]
        insert_new(turn.db, tables.tasks, rows)

    for numbers in batched(range(tasks), 50_000, strict=False):
        broker.change(fill, numbers)
    broker.change(lambda turn: insert_new(turn.db, tables.lanes, homes))
    broker.change(lambda turn: [devices.add_device(turn, f"dev{number}") for number in range(fleet)])
    return broker


def lease_times(folder, tasks, fleet):
    brokers = {size: crowded_broker(folder / f"{size[0]}.db", *size) for size in ((1000, 10), (tasks, fleet))}
    times = {size: [] for size in brokers}
    request = LeaseRequest(versions={"board": "1"}, max_tasks=20)
    for number in range(200):
        for size, broker in brokers.items():
            device = f"dev{number * 37 % size[1]}"
            started = time.process_time()
            (lease,) = broker.lease(device, request).leases
            times[size].append(time.process_time() - started)
            broker.submit(device, Submission(lease_id=lease.lease_id))
    small, large = (statistics.median(each) * 1000 for each in times.values())
    print(f"a lease: {small:.1f} ms with 1,000 tasks, 10 devices; {large:.1f} ms with {tasks:,}, {fleet:,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as scratch:
        throughput(Path(scratch), 2_000 if quick else 10_000)
        lease_times(Path(scratch), *((20_000, 200) if quick else (1_000_000, 10_000)))
