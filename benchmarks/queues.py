"""The peers of benchmarks.http: two PostgreSQL queues, running jobs that do nothing."""

import asyncio
import time
from datetime import timedelta

import procrastinate
import psycopg
from pgqueuer import Job, PsycopgDriver, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode


def procrastinate_rate(url: str, jobs: int, concurrency: int) -> float:
    """Jobs a second, queued beforehand."""
    app = procrastinate.App(
        connector=procrastinate.PsycopgConnector(conninfo=url, max_size=max(concurrency, 4))
    )

    @app.task(name="nothing")
    async def nothing() -> None:
        pass

    async def drain() -> float:
        async with app.open_async():
            if not await app.check_connection_async():
                await app.schema_manager.apply_schema_async()
            await nothing.batch_defer_async(*[{}] * jobs)
            await app.connector.execute_query_async("ANALYZE")
            started = time.perf_counter()
            await app.run_worker_async(wait=False, concurrency=concurrency, listen_notify=False)
            seconds = time.perf_counter() - started
            assert not await app.job_manager.list_jobs_async(status="todo")
            return jobs / seconds

    return asyncio.run(drain())


def pgqueuer_rate(url: str, jobs: int, batch: int) -> float:
    async def drain() -> float:
        async with await psycopg.AsyncConnection.connect(url, autocommit=True) as connection:
            queries = Queries(PsycopgDriver(connection))
            await queries.install()
            await queries.enqueue(["nothing"] * jobs, [None] * jobs, [0] * jobs)
            await connection.execute("ANALYZE")
            manager, done = QueueManager(queries), []

            @manager.entrypoint("nothing")
            async def nothing(job: Job) -> None:
                done.append(job.id)

            started = time.perf_counter()
            await manager.run(timedelta(seconds=0.05), batch, QueueExecutionMode.drain)
            seconds = time.perf_counter() - started
            assert len(done) == jobs
            await queries.uninstall()
            return jobs / seconds

    return asyncio.run(drain())
