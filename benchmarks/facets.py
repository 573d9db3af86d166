"""CPU time of `annotate_ads`, beside a nearest-neighbour occupation coder and a plain keyword search.

    python -m benchmarks.facets [--ads FILE]

FILE is a table with a title and a description. Without it, the sample's ads are used, under varied titles.
The peers do less: one finds only the occupation, and the other only which skill names stand in the text.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import jobcache
from jobcache import sample
from jobcache.enrich.coding.mentions import shipped_lists
from jobcache.enrich.coding.title_features import common_titles

type Run = Callable[[pl.DataFrame], object]


def sample_ads(count: int = 2_000) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as folder, jobcache.open(Path(folder) / "jobs.db") as cache:
        cache.collect(sample.SOURCES, transport=sample.transport(), progress=False)
        ads = cache.ads(["description", "organization", "language"]).sample(
            count, with_replacement=True, seed=0
        )
    titles = pl.Series([title for title, _ in common_titles()])
    jobs, teams = (titles.sample(count, with_replacement=True, seed=seed) for seed in (1, 2))
    return ads.select("description", "organization", "language", title="Senior " + jobs + ", " + teams)


def nearest_title() -> Run:
    model = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)), KNeighborsClassifier(1))
    model.fit(*zip(*common_titles(), strict=True))
    return lambda ads: model.predict(ads["title"])


def keyword_search() -> Run:
    lists = ",".join(field.get("skills", "") for field in shipped_lists()["fields"].values())
    names = (re.escape(name.strip()) for name in re.split("[,|]", lists) if name.strip())
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(names)})(?!\w)", re.IGNORECASE)
    return lambda ads: [pattern.findall(text or "") for text in ads["description"]]


def milliseconds(run: Run, ads: pl.DataFrame) -> float:
    run(ads.head(1))
    start = time.process_time()
    run(ads)
    return 1000 * (time.process_time() - start) / ads.height


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ads", type=Path, help="a Parquet file")
    file = parser.parse_args().ads
    table = pl.read_parquet(file, columns=["title", "description"]) if file else sample_ads()
    print(f"{table.height:,} ads of {table['description'].str.len_chars().mean():,.0f} characters")
    ours = milliseconds(jobcache.annotate_ads, table)
    print(f"{'annotate_ads, all facets':40}{ours:7.2f} ms an ad")
    for name, peer, ads in (
        ("scikit-learn, nearest title", nearest_title(), table),
        ("one regular expression of skills", keyword_search(), table.head(200)),
    ):
        theirs = milliseconds(peer, ads)
        print(f"{name:40}{theirs:7.2f} ms an ad, {theirs / ours:.1f} times ours")
