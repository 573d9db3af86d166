"""How many new 5 KB ads `collect` stores per CPU-second, from boards whose lists carry their ads.

    python -m benchmarks.collect [--quick] [--ads 100000]

Everything counts: parsing, completing, hashing, the broker's checks, the writes, and annotating and
grouping. Only making the boards' responses, and a first small board that loads the language model and the
gazetteer, are left out.
"""

import argparse
import resource
import sys
import tempfile
import time

import jobcache
from benchmarks.stores import Boards

ADS_PER_BOARD = 1_000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--ads", type=int, default=10_000)
    options = parser.parse_args()
    count = 500 if options.quick else options.ads
    sizes = [min(ADS_PER_BOARD, count - start) for start in range(0, count, ADS_PER_BOARD)]
    sources = [Boards.url(f"board{number}", size) for number, size in enumerate(sizes)]
    print(
        "Targets: 500 new ads per CPU-second, at 100,000 ads too, in under 1,000 MB; a request per ten ads."
    )
    print(f"{'':24}{'ads':>9}{'CPU s':>8}{'ads/CPU s':>11}{'requests':>10}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder, jobcache.open(f"{folder}/jobs.db") as cache:
        cache.collect(Boards.url("first", 20), Boards())
        # The last tenth is timed alone, to show whether the rate holds as the store fills.
        split = len(sources) - len(sources) // 10
        steps = {"new": sources[:split], "new, the last tenth": sources[split:], "unchanged": sources[:10]}
        for name, named in steps.items():
            if not named:
                continue
            boards, started = Boards(), time.process_time()
            collected = cache.collect(named, boards)
            seconds = time.process_time() - started - boards.seconds
            if collected.failed or not (ads := collected.total(name.partition(",")[0])):
                raise SystemExit(collected.as_text())
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
                2**20 if sys.platform == "darwin" else 2**10
            )
            print(
                f"{name:24}{ads:9,}{seconds:8.1f}{ads / seconds:11,.0f}{boards.requests:10,}{peak:9,.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
