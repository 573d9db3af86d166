"""The trust rules beside their baselines, on simulated fleets.

    python -m benchmarks.trust [PART ...] [--quick] [--seeds N] [--jobs N] [--resume FILE] [--crowd FOLDER]

attacks    the fourteen fleets on a fixed 48-hour schedule, under the default policy, confirm and BOINC
freshness  adaptive refresh against a fixed interval with as many fetches, where rates of change differ
speed      leases per CPU-second
scale      10,000 devices and a million ads

Those four have targets. These run only when they are named:

baselines  the other baselines, in two of those fleets
others     the remaining scenarios
strains    the default policy with other fleet sizes, shares of cheats and rates of change
tune       the search that gave the baselines their constants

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

from jobcache.lab.simulator import SCENARIOS, Scenario, Scheme, simulate
from jobcache.lab.simulator.crowd import compare
from jobcache.lab.simulator.model.baselines import BASELINES
from jobcache.lab.simulator.model.behaviours import Colluder, Lazy, Sleeper, Stealthy
from jobcache.lab.simulator.model.scenarios import ATTACKS
from jobcache.lab.simulator.sweeps import as_text, summarize, sweep

PEERS = ["default", "confirm", "boinc"]
EXEMPT = ["sybil-free", "regional"]
HARD_FOR_CONFIRM = ["lazy", "collude", "sybil", "buggy", "mixed"]

MIXED = SCENARIOS["mixed"]
STRAINS = [
    *(MIXED.but(name=f"mixed, {n:,} devices", devices=n) for n in (10, 30, 1500)),
    *(MIXED.but(name=f"mixed, {rate} changes a day", change_rate=rate) for rate in (0.003, 0.15)),
    Scenario(name="30% lazy", mix=((0.3, Lazy()),)),
    *(Scenario(name=f"{share:.0%} collude", mix=((share, Colluder()),)) for share in (0.3, 0.45)),
    *(
        Scenario(name=f"{share:.0%} patient", mix=((share, Sleeper(Stealthy(0.05))),))
        for share in (0.3, 0.45)
    ),
]

TUNING_SEED = 1000
TUNING_SCENARIOS = ("lazy", "collude", "sybil", "mixed")
GRIDS: dict[str, dict[str, list[Any]]] = {
    "confirm": {"strikes": [3, 4, 6], "forgiveness": [0.02, 0.05]},
    "boinc": {"strikes": [3, 4], "consecutive": [10, 20, 30]},
    "sarmenta": {"spot_rate": [0.05, 0.1], "credibility": [0.97, 0.99]},
    "storj": {"vetting": [10, 25], "least": [0.92, 0.95]},
}


def target(name: str, figure: str, wanted: str, met: bool) -> None:
    print(f"{name:<44}{figure:>26}   target {wanted}: {'met' if met else 'MISSED'}", flush=True)


def table(policies: list[str], scenarios: list[Any], **how: Any) -> pl.DataFrame:
    summary = summarize(sweep(policies, scenarios, **how))
    print(as_text(summary), flush=True)
    return summary


def attacks(**how: Any) -> None:
    summary = table(PEERS, list(ATTACKS), **how)
    held = summary.filter(~pl.col("scenario").is_in(EXEMPT), policy="default")
    for metric, most, form in (
        ("overhead", 0.2, ".1%"),
        ("wrong_ppm", 100, ".0f"),
        ("wrongly_revoked", 0.005, ".2%"),
    ):
        worst = held.sort(metric).row(-1, named=True)
        figure = f"{worst[metric]:{form}} in {worst['scenario']}"
        target(f"worst {metric}", figure, f"at most {most:{form}}", worst[metric] <= most)
    wrong = summary.pivot("policy", index="scenario", values="wrong_ppm")
    for rival, rows in (
        ("boinc", wrong),
        ("confirm", wrong.filter(pl.col("scenario").is_in(HARD_FOR_CONFIRM))),
    ):
        shares = rows.select("scenario", share=(pl.col("default") / pl.col(rival)).fill_nan(0))
        scenario, share = shares.sort("share").row(-1)
        target(
            f"worst share of {rival}'s wrong cell-time",
            f"{share:.1%} in {scenario}",
            "at most 10%",
            share <= 0.1,
        )


def freshness(**how: Any) -> float:
    """The share of mismatch saved. A fixed interval gets the adaptive run's fetches, or a few more."""

    def run(seed: int, **settings: Any) -> dict[str, Any]:
        return sweep(["default"], ["varied"], **how | settings | {"seeds": [seed], "jobs": 1}).row(
            0, named=True
        )

    rows = []
    for seed in how["seeds"]:
        adaptive = run(seed)
        hours = int(adaptive["ad_hours"] / adaptive["leases"] * (1 + adaptive["overhead"]))
        while (fixed := run(seed, adaptive=False, window_hours=hours))["leases"] < adaptive["leases"]:
            hours = min(hours - 1, int(hours * fixed["leases"] / adaptive["leases"]))
        rows.append(
            (seed, hours, adaptive["leases"], fixed["leases"], adaptive["mismatch"], fixed["mismatch"])
        )
    names = ["seed", "fixed_hours", "leases", "fixed_leases", "mismatch", "fixed_mismatch"]
    print(frame := pl.DataFrame(rows, names, orient="row"))
    return float(frame.select(1 - pl.sum("mismatch") / pl.sum("fixed_mismatch")).item())


def fresher(**how: Any) -> None:
    saved = freshness(**how)
    target("less total mismatch than a fixed interval", f"{saved:.1%}", "at least 25%", saved >= 0.25)


def leases_a_second(scenario: str, **settings: Any) -> float:
    started = time.process_time()
    result = simulate(scenario, **settings)
    seconds = time.process_time() - started
    return float(result.hours["leases"].sum()) / seconds


def speed(**size: Any) -> None:
    rate = leases_a_second("mixed", **size)
    target("leases per CPU-second", f"{rate:,.0f}", "at least 50,000", rate >= 50_000)


def scale(ads: int, devices: int) -> None:
    """Every ad has arrived after two days, and the third refreshes half of them."""
    rate = leases_a_second("clean", ads=ads, devices=devices, days=3)
    peak = peak_memory() / 1e9
    target(
        f"{devices:,} devices and {ads:,} ads", f"{peak:.2f} GB, {rate:,.0f} leases/s", "under 4 GB", peak < 4
    )


def peak_memory() -> int:
    status = Path("/proc/self/status")
    lines = status.read_text(encoding="ascii").splitlines() if status.exists() else []
    now = psutil.Process().memory_info().rss
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), now)


def tune(**how: Any) -> None:
    """The best is the least wrong of those with our overhead and four times our revocations, on average."""
    for name, grid in GRIDS.items():
        tried: list[Scheme] = [
            BASELINES[name](**dict(zip(grid, each, strict=True))) for each in product(*grid.values())
        ]
        runs = sweep(tried, TUNING_SCENARIOS, **how | {"seeds": [TUNING_SEED]})
        means = runs.group_by("policy").agg(pl.col("overhead", "wrong_ppm", "wrongly_revoked").mean())
        print(
            means.sort((pl.col("overhead") > 0.2) | (pl.col("wrongly_revoked") > 0.02), "wrong_ppm"),
            flush=True,
        )


def crowd(folder: Path) -> None:
    for labels in sorted(folder.glob("*.labels.csv")):
        name = labels.name.removesuffix(".labels.csv")
        print(name, compare(labels, folder / f"{name}.truth.csv", orders=10), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    usual = ["speed", "attacks", "freshness", "scale"]
    parser.add_argument("parts", nargs="*", choices=[*usual, "baselines", "others", "strains", "tune"])
    parser.add_argument("--quick", action="store_true", help="tiny fleets, only to see that it runs")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--jobs", type=int, help="processes; two, or one if quick")
    parser.add_argument("--resume", type=Path)
    parser.add_argument("--crowd", type=Path)
    args = parser.parse_args()
    size = {"ads": 120, "ads_per_source": 10, "devices": 20, "days": 12} if args.quick else {}
    jobs = args.jobs or (1 if args.quick else 2)
    how = {"seeds": range(1 if args.quick else args.seeds), "jobs": jobs, "resume": args.resume, **size}
    parts = {
        "attacks": lambda: attacks(**how),
        "freshness": lambda: fresher(**how),
        "speed": lambda: speed(**size),
        "scale": lambda: scale(10_000, 100) if args.quick else scale(1_000_000, 10_000),
        "baselines": lambda: table(
            [name for name in BASELINES if name not in PEERS], ["clean", "mixed"], **how
        ),
        "others": lambda: table(PEERS, [name for name in SCENARIOS if name not in ATTACKS], **how),
        "strains": lambda: table(["default"], STRAINS, **how),
        "tune": lambda: tune(**how),
    }
    if args.quick:
        print("These fleets are too small for the targets to apply.")
    with pl.Config(tbl_rows=50, fmt_str_lengths=100, tbl_width_chars=160, tbl_hide_dataframe_shape=True):
        for name in args.parts or ([] if args.crowd else usual):
            print(f"\n{name}", flush=True)
            parts[name]()
        if args.crowd:
            crowd(args.crowd)


if __name__ == "__main__":
    main()
