"""The peers of benchmarks.http: two PostgreSQL queues, running jobs that do nothing.

Each is timed until its last job starts, so that its shutdown costs it nothing.
"""

from collections.abc import Callable
from datetime import timedelta

import asyncpg
import procrastinate
import uvloop
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

type Tick = Callable[[], None]  # called once before the first job, and then by each job


def run_procrastinate(url: str, jobs: int, concurrency: int, tick: Tick) -> None:
    app = procrastinate.App(
        connector=procrastinate.PsycopgConnector(conninfo=url, max_size=max(concurrency, 4))
    )

    @app.task(name="nothing")
    async def nothing() -> None:
        tick()

    async def drain() -> None:
        async with app.open_async():
            await app.schema_manager.apply_schema_async()
            await nothing.batch_defer_async(*[{}] * jobs)
            await app.connector.execute_query_async("ANALYZE")
            tick()
            await app.run_worker_async(wait=False, concurrency=concurrency, listen_notify=False)

    uvloop.run(drain())


def run_pgqueuer(url: str, jobs: int, batch: int, tick: Tick) -> None:
    async def drain() -> None:
        connection = await asyncpg.connect(url)
        queries = Queries(AsyncpgDriver(connection))
        await queries.install()
        await queries.enqueue(["nothing"] * jobs, [None] * jobs, [0] * jobs)
        await connection.execute("ANALYZE")
        manager = QueueManager(queries)

        @manager.entrypoint("nothing")
        async def nothing(job: Job) -> None:
            tick()

        tick()
        await manager.run(timedelta(seconds=0.05), batch, QueueExecutionMode.drain)
        await connection.close()

    uvloop.run(drain())
