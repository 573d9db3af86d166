"""Grouping: its accuracy on unseen employers, its speed beside datasketch, and how it grows.

    python -m benchmarks.grouping [--quick] [--labelled FOLDER]

FOLDER holds ads.parquet and pairs.parquet. Without it, only speed is measured, on made-up ads.
Times are CPU seconds, with libraries loaded. Each large table is grouped in a process of its own.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from datasketch import MinHash, MinHashLSH

from benchmarks.inputs.made_up_ads import made_up_ads
from jobcache.contract.enrichment import Grouping
from jobcache.device.loop import Device
from jobcache.lab.grouping.labels import Figures
from jobcache.lab.grouping.peers import held_out, lexical_scores
from jobcache.lab.grouping.training import cross_validate, read_labelled
from jobcache.store import Store
from jobcache.tabular.grouping import group_ads, sketches
from tests.broker.world import World

WRITE = """
from benchmarks.inputs.made_up_ads import made_up_ads
made_up_ads({count}, {employers}).write_parquet({file!r}, compression="lz4")
"""
GROUP = """
import resource, time, polars
from jobcache.tabular.grouping import group_ads
ads = polars.read_parquet({file!r})
start = time.process_time()
roles = group_ads(ads)["role_id"].n_unique()
seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(seconds, peak, roles, ads["job"].n_unique())
"""


def accuracy(folder: Path, splits: int) -> None:
    table, labels = read_labelled(folder)
    ads = sketches(table)
    folds = [labels.folds(ads, seed)[0] for seed in range(splits)]
    joined = {"jobcache": [cross_validate(ads, labels, Grouping(), seed) for seed in range(splits)]}
    for name, scores in lexical_scores(table, ads, labels).items():
        joined[name] = [held_out(scores, labels.same, fold) for fold in folds]
    print(f"{len(labels):,} pairs, five folds by employer, mean of {splits} splits")
    print(f"{'':28}precision  recall     F1  (lowest, highest)")
    for name, results in joined.items():
        figures = np.array([Figures.of(labels.same, result) for result in results])
        precision, recall, f1 = figures.mean(axis=0)
        lowest, highest = min(figures[:, 2]), max(figures[:, 2])
        print(f"{name:28}{precision:9.3f}{recall:8.3f}{f1:7.3f}  ({lowest:.3f}, {highest:.3f})")


def minhash_lsh(ads: pl.DataFrame) -> None:
    """As datasketch's manual sets it up, on its quickest path: three-word shingles, in bulk."""
    words = (re.findall(r"\w+", text.lower()) for text in ads["description"])
    shingles = ({" ".join(three).encode() for three in zip(w, w[1:], w[2:], strict=False)} for w in words)
    index = MinHashLSH(threshold=0.8, num_perm=128)
    for row, signature in enumerate(MinHash.generator(shingles, num_perm=128)):
        index.query(signature)
        index.insert(row, signature, check_duplication=False)


def speed(ads: pl.DataFrame) -> None:
    seconds = {}
    for name, run in (("jobcache", group_ads), ("datasketch", minhash_lsh)):
        run(ads.head(5))
        start = time.process_time()
        run(ads)
        seconds[name] = time.process_time() - start
    ours, theirs = seconds.values()
    print(f"\n{ads.height:,} ads: jobcache {ours:.2f} s, datasketch {theirs:.2f} s")
    print(f"{theirs / ours:.1f} times its speed.")


def growth(cases: list[tuple[int, int]]) -> None:
    print("\n     ads  employers  seconds  ms an ad  peak GB    roles   true")
    for count, employers in cases:
        with tempfile.TemporaryDirectory() as folder:
            file = str(Path(folder) / "ads.parquet")
            for script in (WRITE, GROUP):
                code = script.format(count=count, employers=employers, file=file)
                printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
        seconds, peak, roles, jobs = map(float, printed.split())
        each = 1000 * seconds / count
        print(f"{count:8,}{employers:11,}{seconds:9.1f}{each:10.2f}{peak:9.2f}{roles:9,.0f}{jobs:7,.0f}")


def in_a_store(count: int) -> None:
    """What annotating and matching add to `collect`: leases, Observations, votes and writes."""
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "jobs.db") as store:
        world = World(store, ads=0)
        ads = made_up_ads(count).with_columns(pl.col("posted_at").cast(pl.String)).drop("job")
        world.pages = {ad.pop("url"): ad for ad in ads.to_dicts()}
        world.collect()
        group_ads(ads.head(5))
        start = time.process_time()
        Device(world.broker.start_run([]), task_classes=("annotate", "match")).run(until_idle=True)
        each = 1000 * (time.process_time() - start) / count
        print(f"\n{count:,} ads in a store: {each:.2f} ms an ad, {world.count('roles'):,} roles")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--labelled", type=Path)
    options = parser.parse_args()
    if options.labelled:
        accuracy(options.labelled, 1 if options.quick else 10)
    speed(pl.read_parquet(options.labelled / "ads.parquet") if options.labelled else made_up_ads(1_000))
    growth([(2_000, 1)] if options.quick else [(10_000, 1), (10_000, 200), (100_000, 2_000)])
    in_a_store(500 if options.quick else 5_000)
