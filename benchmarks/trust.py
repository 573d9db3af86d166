"""The trust rules beside their baselines, on simulated fleets.

    python -m benchmarks.trust [PART ...] [--quick] [--seeds N] [--jobs N] [--resume FILE] [--crowd FOLDER]

attacks    the fourteen fleets on a fixed 48-hour schedule, under the default policy, confirm and BOINC
baselines  the other baselines, in two of those fleets
others     the remaining scenarios
freshness  adaptive refresh against a fixed interval with as many fetches, where rates of change differ
speed      leases per CPU-second
scale      10,000 devices and a million ads (not run unless named)
tune       the search that gave the baselines their constants (not run unless named)

Settings were tuned on seeds from 1000 up, and figures are reported on seeds from 0 up. `--crowd` names a
folder of NAME.labels.csv and NAME.truth.csv files to replay.
"""

import argparse
import time
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from jobcache.lab.simulator import SCENARIOS, Scheme, simulate
from jobcache.lab.simulator.baselines import BASELINES
from jobcache.lab.simulator.crowd import compare
from jobcache.lab.simulator.scenarios import ATTACKS
from jobcache.lab.simulator.sweeps import as_text, summarize, sweep

TUNING_SEED = 1000
TUNING_SCENARIOS = ("lazy", "collude", "sybil", "mixed")
GRIDS: dict[str, dict[str, list[Any]]] = {
    "confirm": {"strikes": [None, 3, 4, 6], "forgiveness": [0.02, 0.05]},
    "boinc": {"strikes": [3, 4], "consecutive": [10, 20, 30]},
    "sarmenta": {"spot_rate": [0.05, 0.1], "credibility": [0.97, 0.99]},
    "storj": {"vetting": [10, 25], "least": [0.92, 0.95]},
}


def table(policies: list[str], scenarios: list[str], **how: Any) -> None:
    print(as_text(summarize(sweep(policies, scenarios, **how))))


def freshness(**how: Any) -> None:
    """Give each fixed interval the adaptive run's fetches, rounded in the fixed interval's favour."""
    rows = []
    for seed in how.pop("seeds"):
        adaptive = sweep(["default"], ["varied"], [seed], **how).row(0, named=True)
        hours = int(adaptive["ad_hours"] / adaptive["leases"] * (1 + adaptive["overhead"]))
        while True:
            fixed = sweep(["default"], ["varied"], [seed], adaptive=False, window_hours=hours, **how).row(
                0, named=True
            )
            if fixed["leases"] >= adaptive["leases"]:
                break
            hours = min(hours - 1, int(hours * fixed["leases"] / adaptive["leases"]))
        rows.append(
            (seed, hours, adaptive["leases"], fixed["leases"], adaptive["mismatch"], fixed["mismatch"])
        )
    names = ["seed", "fixed_hours", "leases", "fixed_leases", "mismatch", "fixed_mismatch"]
    frame = pl.DataFrame(rows, names, orient="row")
    print(
        frame,
        f"{1 - frame['mismatch'].sum() / frame['fixed_mismatch'].sum():.0%} less total mismatch",
        sep="\n",
    )


def speed(scenario: str, **settings: Any) -> None:
    started = time.process_time()
    result = simulate(scenario, **settings)
    seconds = time.process_time() - started
    leases, memory = result.hours["leases"].sum(), psutil.Process().memory_info().rss
    print(f"{leases:,} leases in {seconds:.1f} CPU-seconds: {leases / seconds:,.0f} a second")
    print(f"{peak_memory(memory) / 2**30:.2f} GB at most\n{result}")


def peak_memory(now: int) -> int:
    status = Path("/proc/self/status")
    lines = status.read_text(encoding="ascii").splitlines() if status.exists() else []
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), now)


def tune(**how: Any) -> None:
    """The best is the least wrong of those within our own targets for overhead and revocations."""
    for name, grid in GRIDS.items():
        tried: list[Scheme] = [
            BASELINES[name](**dict(zip(grid, each, strict=True))) for each in product(*grid.values())
        ]
        runs = sweep(tried, TUNING_SCENARIOS, **how | {"seeds": [TUNING_SEED]})
        means = runs.group_by("policy").agg(pl.col("overhead", "wrong_ppm", "wrongly_revoked").mean())
        print(means.sort((pl.col("overhead") > 0.2) | (pl.col("wrongly_revoked") > 0.005), "wrong_ppm"))


def crowd(folder: Path) -> None:
    for labels in sorted(folder.glob("*.labels.csv")):
        name = labels.name.removesuffix(".labels.csv")
        print(name, compare(labels, folder / f"{name}.truth.csv"), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    usual = ["attacks", "baselines", "others", "freshness", "speed"]
    parser.add_argument("parts", nargs="*", choices=[*usual, "scale", "tune"])
    parser.add_argument("--quick", action="store_true", help="tiny fleets, to see that it runs")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--resume", type=Path)
    parser.add_argument("--crowd", type=Path)
    args = parser.parse_args()
    size = {"ads": 120, "ads_per_source": 10, "devices": 20, "days": 12} if args.quick else {}
    how = {"seeds": range(1 if args.quick else args.seeds), "jobs": args.jobs, "resume": args.resume, **size}
    large = (
        {"ads": 20_000, "devices": 1000, "days": 3}
        if args.quick
        else {"ads": 10**6, "devices": 10_000, "days": 4}
    )
    peers = ["default", "confirm", "boinc"]
    parts = {
        "attacks": lambda: table(peers, list(ATTACKS), **how),
        "baselines": lambda: table(
            [name for name in BASELINES if name not in peers], ["clean", "mixed"], **how
        ),
        "others": lambda: table(peers, [name for name in SCENARIOS if name not in ATTACKS], **how),
        "freshness": lambda: freshness(**how),
        "speed": lambda: speed("mixed", **size),
        "scale": lambda: speed("clean", **large),
        "tune": lambda: tune(**how),
    }
    with pl.Config(tbl_rows=50, fmt_str_lengths=100, tbl_width_chars=160, tbl_hide_dataframe_shape=True):
        for name in args.parts or ([] if args.crowd else usual):
            print(f"\n{name}", flush=True)
            parts[name]()
        if args.crowd:
            crowd(args.crowd)


if __name__ == "__main__":
    main()
