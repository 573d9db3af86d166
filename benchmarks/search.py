"""Search and similarity through a Cache on a large store, by words alone and with a vector for every ad.

    python -m benchmarks.search [--quick]

Times are milliseconds: the median and the worst of different queries, and the median in CPU time. The
stored vectors are random. A search with them embeds its query on the real model, which `--quick` leaves
out. The ads are made of few words, so nearly all of them match, which is the slow case.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

import jobcache
from benchmarks.inputs.stores import Boards, build
from jobcache.api.cache import Cache
from jobcache.contract.enrichment import PACKS, VECTOR_FORMAT, EnrichmentSettings
from jobcache.store import Store, tables
from jobcache.store.enrichment import write_settings
from jobcache.store.rows import insert_new
from jobcache.store.tables import AdWorkRow, CachedAnswerRow

QUERIES = [
    "data engineer berlin", "python", "senior accountant london", "the team experience", "nurse",
    "you work with our customers and the team on a new product", "nowhere",
]  # fmt: skip
FILTERS = {"country_code": ["de", "gb"], "skills": "python", "min_salary": 50_000, "remote": "hybrid"}


def add_vectors(store: Store, ad_ids: list[str]) -> None:
    pack = PACKS["multilingual"]
    vectors = np.random.default_rng(0).normal(0, pack.dimensions**-0.5, (len(ad_ids), pack.dimensions))
    packed = zip(ad_ids, vectors.astype(VECTOR_FORMAT), strict=True)
    cached = [CachedAnswerRow(key, pack.id, 0, row.tobytes()) for key, row in packed]
    store.write(lambda db: insert_new(db, tables.work_cache, cached))
    store.write(lambda db: insert_new(db, tables.ad_work, [AdWorkRow(key, "embed", key) for key in ad_ids]))
    store.write(lambda db: write_settings(db, EnrichmentSettings(pack="multilingual")))


def show[T](name: str, call: Callable[[T], object], inputs: Iterable[T]) -> None:
    walls, cpus = [], []
    for each in inputs:
        wall, cpu = time.perf_counter(), time.process_time()
        call(each)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    print(f"{name:36}{median(walls):9,.0f}{max(walls):9,.0f}{median(cpus):9,.0f}", flush=True)


def time_queries(cache: Cache, with_model: bool) -> None:
    show("first search, which indexes", cache.search, ["data"])
    cache.collect([Boards.url("new", 100)], Boards())
    show("first search after 100 new ads", cache.search, ["data"])
    ad_ids = cache.ads(["title"])["ad_id"]
    some = ad_ids.sample(10, seed=0).to_list()
    show("search", cache.search, QUERIES)
    show("search with four filters", lambda query: cache.search(query, **FILTERS), QUERIES)
    show("similar", cache.similar, some)
    show("recommend from ten ads", cache.recommend, [some] * 3)
    add_vectors(cache.store, ad_ids.to_list())
    show("first query with vectors", cache.similar, some[:1])
    show("similar, with vectors", cache.similar, some)
    if with_model:
        show("first search, which loads the model", cache.search, ["data"])
        show("search, with vectors", cache.search, QUERIES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    count = 2_000 if quick else 100_000
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder) / "jobs.db", count)
        print(f"{f'{count:,} ads':36}   median    worst      CPU")
        with jobcache.open(Path(folder) / "jobs.db") as opened:
            time_queries(opened, with_model=not quick and bool(find_spec("sentence_transformers")))
