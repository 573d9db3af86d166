"""What `python -m benchmarks` times. Each function uses one feature through one interface.

It runs in a process of its own, and yields its steps: a name, and a call to time.
Whatever it does between them, such as importing or starting a server, is not timed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import jobcache
from benchmarks.suite.interfaces import Bench, api

QUERY = "select country_code, count(*), median(salary_min) from ads where status = 'open' group by 1"
FORMATS = ("parquet", "csv", "jsonl")
REPORTS = ("job_market", "operations")
NEW_ADS = 500
TRACKED_JOBS = 200
GROUPED_ADS = 5_000
FEW_FIELDS = ["title", "organization", "locality", "country_code", "salary_min", "salary_max"]


class Step(NamedTuple):
    name: str
    call: Callable[[], object] | None  # None leaves it out at this size


type Steps = Iterator[Step]


@dataclass(frozen=True)
class Use:
    feature: str
    interface: str
    steps: Callable[[Bench], Steps]
    needs_store: bool


USES: list[Use] = []


def use(feature: str, interface: str, *, needs_store: bool = True) -> Callable[[Callable[..., Steps]], None]:
    return lambda steps: USES.append(Use(feature, interface, steps, needs_store))


def _opened(store: Path, *modules: str) -> jobcache.Cache:
    for name in modules:
        import_module(name)
    return jobcache.open(store, create=False)


def _some(bench: Bench, column: str, count: int = 1) -> list[str]:
    """A column of the first open ads, read without building a frame."""
    with _opened(bench.store).store.read() as db:
        query = f"select {column} from ads where closed_at is null limit {count}"
        return [*db.exec_driver_sql(query).scalars()]


def _found[T](answer: T) -> T:
    if not len(answer):  # type: ignore[arg-type]
        raise RuntimeError("The answer is empty.")
    return answer


# Collecting


@use("collect", "Python")
def _(bench: Bench) -> Steps:
    from benchmarks.inputs.stores import Boards

    cache, board = _opened(bench.copy), Boards.url("fresh", NEW_ADS)
    cache.collect(Boards.url("first", 20), Boards())  # loads the language model and the gazetteer
    yield Step(f"{NEW_ADS} new ads", lambda: _found(cache.collect(board, Boards())))
    yield Step("the same again", lambda: _found(cache.collect(board, Boards())))


@use("collect", "CLI")
def _(bench: Bench) -> Steps:
    from benchmarks.inputs.stores import Boards
    from jobcache.kit.recording import Recorder

    board, recording = Boards.url("recorded", NEW_ADS), bench.folder / "board.har"
    with Recorder(recording, Boards()) as recorder:
        jobcache.discover(board, recorder)
    yield Step(
        f"{NEW_ADS} new ads", bench.command("collect", board, "--replay", recording, "--store", bench.copy)
    )


# Reading


@use("frames", "Python")
def _(bench: Bench) -> Steps:
    def fresh() -> jobcache.Cache:
        return _opened(bench.store, "jobcache.query.snapshot")

    with bench.store.open("rb") as file:  # into the system's cache, so that the disk isn't what is timed
        while not bench.is_huge and file.read(2**24):
            pass
    yield Step("ads(), six fields", partial(fresh().ads, FEW_FIELDS))
    yield Step("roles()", fresh().roles)
    yield Step("ads()", None if bench.is_huge else fresh().ads)


@use("sql", "Python")
def _(bench: Bench) -> Steps:
    cache = _opened(bench.store, "jobcache.query.snapshot", "duckdb", "pyarrow")
    yield Step("first query", partial(cache.sql, QUERY))
    yield Step("again", partial(cache.sql, QUERY))


@use("history", "Python")
def _(bench: Bench) -> Steps:
    cache = _opened(bench.store, "jobcache.query.snapshot", "pyarrow")
    first = cache.changes(limit=1)
    yield Step("changes, all", lambda: _found(cache.changes()))
    yield Step("sql as_of, first", partial(cache.sql, QUERY, as_of=first["at"][0]))


@use("import", "CLI")
def _(bench: Bench) -> Steps:
    dump = bench.folder / "dump.parquet"
    _opened(bench.store).sql(f"from ads where status = 'open' limit {NEW_ADS}").write_parquet(dump)
    yield Step(f"{NEW_ADS} ads", bench.command("import", dump, "--store", "imported.db"))


@use("explain", "Python")
def _(bench: Bench) -> Steps:
    cache, (ad_id,) = _opened(bench.store, "jobcache.api.explained"), _some(bench, "ad_id")
    yield Step("one ad", lambda: _found(cache.explain(ad_id).votes))


@use("export", "Python")
def _(bench: Bench) -> Steps:
    cache = _opened(bench.store, "jobcache.query.export", "pyarrow.parquet")
    yield Step("csv, six fields", partial(cache.export, bench.folder / "ads.csv", FEW_FIELDS))


@use("export", "CLI")
def _(bench: Bench) -> Steps:
    for kind in FORMATS:
        wanted = kind == "parquet" or not bench.is_huge
        export = bench.command("export", f"ads.{kind}", "--store", bench.store)
        yield Step(f"{kind}, whole", export if wanted else None)


@use("report", "Python")
def _(bench: Bench) -> Steps:
    from jobcache.lab.market import Market, MarketParameters
    from jobcache.lab.operations import Operations, OperationsParameters

    store = str(bench.store)
    yield Step("job_market, figures", lambda: Market.read(MarketParameters(store=store)).summary)
    yield Step("operations, figures", lambda: Operations.read(OperationsParameters(store=store)).summary)


@use("report", "CLI")
def _(bench: Bench) -> Steps:
    for name in REPORTS:
        yield Step(name, bench.command("report", name, "--store", bench.store))


@use("report", "notebook")
def _(bench: Bench) -> Steps:
    for name in REPORTS:
        yield Step(name, bench.papermill(name, store=bench.store))


# Searching


def _searches(search: Callable[[str], Any], similar: Callable[[], Any], wanted: bool = True) -> Steps:
    """The servers build the same index as Python does, so on the largest store only Python is `wanted`."""
    calls = {
        "first, with indexing": lambda: _found(search("data engineer")),
        "another": lambda: _found(search("senior accountant london")),
        "similar ads": lambda: _found(similar()),
    }
    return (Step(name, call if wanted else None) for name, call in calls.items())


@use("search", "Python")
def _(bench: Bench) -> Steps:
    cache, (ad_id,) = _opened(bench.store, "jobcache.query.search"), _some(bench, "ad_id")
    yield from _searches(cache.search, partial(cache.similar, ad_id))


@use("search", "HTTP")
def _(bench: Bench) -> Steps:
    secret, ad_ids = _credential(bench, "gateway"), _some(bench, "ad_id")
    with bench.server("serve", "--store", bench.copy) as url, api(url, secret) as broker:

        def search(**query: object) -> Any:
            return broker.post("/v1/gateway/search", json=query).json()

        yield from _searches(lambda text: search(text=text), partial(search, like=ad_ids), not bench.is_huge)


@use("search", "MCP")
def _(bench: Bench) -> Steps:
    path, job = _tracking(bench)
    with bench.agent(path, "--store", bench.copy) as call:
        yield from _searches(
            lambda text: call("search_ads", text=text)["ads"],
            lambda: call("similar_ads", job_id=job)["ads"],
            not bench.is_huge,
        )


# Running a fleet


def _credential(bench: Bench, kind: Any) -> str:
    from jobcache.broker.admin.service import LocalAdmin

    with _opened(bench.copy) as cache:
        return LocalAdmin(cache.broker).issue(kind).secret


@use("admin", "Python")
def _(bench: Bench) -> Steps:
    admin = _opened(bench.copy).admin
    yield Step("list the sources", admin.sources)
    yield Step("pause a source", partial(admin.pause, admin.sources()["source_id"][0], "to time it"))


@use("admin", "CLI")
def _(bench: Bench) -> Steps:
    yield Step("list the sources", bench.command("admin", "sources", "--store", bench.store))


@use("admin", "HTTP")
def _(bench: Bench) -> Steps:
    secret = _credential(bench, "operator")
    with bench.server("serve", "--store", bench.copy) as url, api(url, secret) as broker:
        broker.get("/health")
        yield Step("list the sources", partial(broker.get, "/v1/admin/lists/sources"))
        yield Step("metrics", partial(broker.get, "/metrics"))


@use("lease", "HTTP")
def _(bench: Bench) -> Steps:
    from benchmarks.inputs.stores import Boards
    from jobcache.broker.admin.service import RemoteAdmin
    from jobcache.common.client import BrokerClient
    from jobcache.kit import registry

    secret = _credential(bench, "operator")
    with bench.server("serve", "--store", bench.copy) as url:
        admin = RemoteAdmin(BrokerClient(url, secret))
        admin.add([Boards.url("leased", NEW_ADS)])
        enrolled: dict[str, str] = {}
        enroll = partial(BrokerClient(url).call, "POST", "/v1/enrollments")
        yield Step("invite and enroll", lambda: enrolled.update(enroll(admin.invite(url).manifest)))
        ask = partial(BrokerClient(url, enrolled["secret"]).call, "POST", "/v1/leases")
        request = {"versions": {spec.id: spec.version for spec in registry.specs()}}
        yield Step("take a lease", lambda: _found(ask(request)["leases"]))


# Tracking a job search


def _tracking(bench: Bench) -> tuple[Path, str]:
    """A workspace that tracks some of the store's ads, and one of its jobs."""
    with _opened(bench.copy) as cache, jobcache.open_workspace(bench.folder / "mine.db", cache) as workspace:
        jobs = [*map(workspace.add, _some(bench, "url", TRACKED_JOBS))]
        workspace.sync()
        return workspace.path, jobs[0]


@use("workspace", "Python")
def _(bench: Bench) -> Steps:
    urls = _some(bench, "url", TRACKED_JOBS)
    with jobcache.open_workspace(bench.folder / "mine.db", _opened(bench.copy)) as workspace:
        yield Step(f"add {TRACKED_JOBS} jobs", lambda: ([*map(workspace.add, urls)], workspace.sync()))
        yield Step("list them", workspace.jobs)
        yield Step("edit one", partial(workspace.set, workspace.jobs()["job_id"][0], status="applied"))


@use("workspace", "CLI")
def _(bench: Bench) -> Steps:
    (bench.folder / "jobs.txt").write_text("\n".join(_some(bench, "url", TRACKED_JOBS)), encoding="utf-8")
    yield Step(
        f"add {TRACKED_JOBS} jobs",
        bench.command("workspace", "import", "mine.db", "jobs.txt", "--store", bench.copy),
    )


@use("workspace", "HTTP")
def _(bench: Bench) -> Steps:
    from jobcache.workspace.storage.links import split_address

    path, job = _tracking(bench)
    with bench.server("workspace", "serve", path, "--store", bench.copy) as link:
        rest = api(*split_address(link))
        rest.post("api/sync")
        yield Step("list them", partial(rest.get, "api/jobs"))
        yield Step("edit one", partial(rest.patch, f"api/jobs/{job}", json={"status": "applied"}))


@use("workspace", "MCP")
def _(bench: Bench) -> Steps:
    path, job = _tracking(bench)
    with bench.agent(path, "--store", bench.copy) as call:
        call("sync")
        yield Step("list them", partial(call, "list_jobs"))
        yield Step("edit one", partial(call, "set_job", job_id=job, changes={"status": "applied"}))


# Features that need no store

_PAGE_URL = "https://careers.example/jobs/1"


def _saved_page(bench: Bench) -> Path:
    import httpx

    from jobcache import sample

    site = next(source for source in sample.SOURCES if source.endswith(".xml"))
    url = jobcache.discover(site, sample.transport())[0]
    (path := bench.folder / "ad.html").write_bytes(
        httpx.Client(transport=sample.transport()).get(url).content
    )
    return path


def _table_of_ads(bench: Bench) -> Path:
    from benchmarks.inputs.made_up_ads import made_up_ads

    made_up_ads(GROUPED_ADS).write_csv(path := bench.folder / "ads.csv")
    return path


@use("start", "CLI", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step("--help", bench.command("--help"))
    yield Step("demo", bench.command("demo"))


@use("scrape", "Python", needs_store=False)
def _(bench: Bench) -> Steps:
    scrape = partial(jobcache.scrape_url, _PAGE_URL, _saved_page(bench).read_bytes())
    yield Step("first saved page", scrape)
    yield Step("another", scrape)


@use("scrape", "CLI", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step("a saved page", bench.command("scrape", _PAGE_URL, "--html", _saved_page(bench)))


@use("group", "Python", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step(f"a CSV of {GROUPED_ADS:,} ads", partial(jobcache.group_ads, _table_of_ads(bench)))


@use("group", "CLI", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step(f"a CSV of {GROUPED_ADS:,} ads", bench.command("group", _table_of_ads(bench)))


@use("annotate", "Python", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step(f"a CSV of {GROUPED_ADS:,} ads", partial(jobcache.annotate_ads, _table_of_ads(bench)))


@use("annotate", "CLI", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step(f"a CSV of {GROUPED_ADS:,} ads", bench.command("annotate", _table_of_ads(bench)))


@use("simulate", "Python", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step("the mixed fleet", jobcache.simulate)


@use("simulate", "CLI", needs_store=False)
def _(bench: Bench) -> Steps:
    yield Step("the mixed fleet", bench.command("simulate"))


@use("lessons", "notebook", needs_store=False)
def _(bench: Bench) -> Steps:
    for path in sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb")):
        if path.stem not in REPORTS:
            yield Step(path.stem, bench.papermill(path.stem))
