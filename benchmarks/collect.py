"""How many new 5 KB ads `collect` stores per CPU-second, from boards whose lists carry their ads.

    python -m benchmarks.collect [--quick] [--ads 100000]

Everything counts: parsing, completing, hashing, the broker's checks, the writes, and annotating and
grouping. Only making the boards' responses, and a first small board that loads the language model and the
gazetteer, are left out.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from random import Random

import httpx

import jobcache
from jobcache.sample.ads import EMPLOYERS, TRADES, all_ads

ADS_PER_BOARD = 1_000
AD_BYTES = 5_000
SENTENCES = [line for trade in TRADES.values() for part in ("duties", "skills") for line in trade["en"][part]]
PLACES = [place.replace(" ,", "") for employer in EMPLOYERS.values() for place in employer.get("places", ())]


class Boards(httpx.BaseTransport):
    """Lever boards, each named for its size, made when asked for. It keeps count of what that costs."""

    def __init__(self) -> None:
        self.seconds, self.requests = 0.0, 0
        self.models = [ad for ad in all_ads() if ad.language == "en"]

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        self.requests += 1
        if not request.url.path.startswith("/v0/postings/"):
            return httpx.Response(404)
        started, name = time.thread_time(), request.url.path.rpartition("/")[2]
        random = Random(name)
        body = json.dumps([self._ad(name, number, random) for number in range(int(name.split("-")[1]))])
        self.seconds += time.thread_time() - started
        return httpx.Response(200, headers={"content-type": "application/json"}, content=body.encode())

    def _ad(self, board: str, number: int, random: Random) -> dict:
        model, key = random.choice(self.models), f"{random.getrandbits(32):08x}-0000-4000-8000-{number:012d}"
        text = model.body(1)
        while len(text) < AD_BYTES:
            text += f"<p>{'. '.join(random.sample(SENTENCES, 4))}.</p>"
        return {
            "id": key,
            "text": f"{model.title}, Team {random.randrange(200)}",
            "hostedUrl": f"https://jobs.lever.co/{board}/{key}",
            "categories": {"location": random.choice(PLACES), "commitment": "Full-time"},
            "workplaceType": model.remote,
            "createdAt": 1_790_000_000_000 + number * 60_000,
            "description": text,
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--ads", type=int, default=10_000)
    options = parser.parse_args()
    count = 500 if options.quick else options.ads
    sizes = [min(ADS_PER_BOARD, count - start) for start in range(0, count, ADS_PER_BOARD)]
    sources = [f"https://jobs.lever.co/board{number}-{size}" for number, size in enumerate(sizes)]
    print(f"{'':24}{'ads':>9}{'CPU s':>8}{'ads/CPU s':>11}{'requests':>10}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder, jobcache.open(f"{folder}/jobs.db") as cache:
        cache.collect(["https://jobs.lever.co/first-20"], Boards())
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
