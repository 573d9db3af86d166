"""Search and similarity on a large snapshot, by words alone and with a vector for every ad.

    python -m benchmarks.search [--quick]

Times are CPU milliseconds, the median and the worst of different queries. The vectors are random, and
embedding the query is left out: that is the model's time.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.made_up_ads import made_up_ads
from jobcache.contract.enrichment import PACKS, VECTOR_FORMAT, EnrichmentSettings
from jobcache.lab.search import SearchIndex
from jobcache.store import Store, tables
from jobcache.store.enrichment import write_settings
from jobcache.store.rows import insert_new

QUERIES = ["data engineer berlin", "python", "payments risk manager london", "the team experience", "nowhere"]


def snapshot(count: int) -> pl.DataFrame:
    blank = dict.fromkeys(("locality", "region", "remote"), pl.lit(None, pl.String))
    return made_up_ads(count).with_columns(
        ad_id="url",
        role_id=pl.col("job").cast(pl.String),
        status=pl.lit("open"),
        first_seen=datetime.now(UTC),
        country_code=pl.when(pl.col("location") == "Berlin").then(pl.lit("DE")).otherwise(pl.lit("US")),
        **blank,
    )


def add_vectors(store: Store, ad_ids: list[str]) -> None:
    pack = PACKS["multilingual"]
    vectors = np.random.default_rng(0).normal(0, pack.dimensions**-0.5, (len(ad_ids), pack.dimensions))
    rows = [
        {
            "ad_id": key,
            "work_key": key,
            "enricher": "embed",
            "kind": pack.id,
            "vector": row.tobytes(),
            "done_at": 0,
        }
        for key, row in zip(ad_ids, vectors.astype(VECTOR_FORMAT), strict=True)
    ]
    store.write(lambda db: [insert_new(db, table, rows) for table in (tables.ad_work, tables.work_cache)])
    store.write(lambda db: write_settings(db, EnrichmentSettings(pack="multilingual")))


def show[T](name: str, call: Callable[[T], object], inputs: Iterable[T]) -> None:
    times = []
    for each in inputs:
        start = time.process_time()
        call(each)
        times.append(1000 * (time.process_time() - start))
    print(f"{name:36}{median(times):9.1f}{max(times):9.1f}")


def main(count: int) -> None:
    ads = snapshot(count)
    some = ads["ad_id"].sample(10, seed=0).to_list()
    print(f"{f'{count:,} ads':36}   median    worst")
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "jobs.db") as store:
        index = SearchIndex(store)
        show("first search, which indexes", lambda frame: index.search(frame, "data"), [ads.slice(100)])
        show("first search after 100 new ads", lambda frame: index.search(frame, "data"), [ads])
        show("search", lambda query: index.search(ads, query), QUERIES * 2)
        show(
            "search with filters",
            lambda q: index.search(ads, q, country_code="de", language="en"),
            QUERIES * 2,
        )
        show("similar", lambda ad_id: index.similar(ads, ad_id), some)
        show("recommend from ten ads", lambda ad_ids: index.recommend(ads, ad_ids), [some] * 3)
        add_vectors(store, ads["ad_id"].to_list())
        ads = ads.clone()
        show("first query with vectors", lambda ad_id: index.similar(ads, ad_id), some[:1])
        show("similar, with vectors", lambda ad_id: index.similar(ads, ad_id), some)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(3_000 if parser.parse_args().quick else 100_000)
