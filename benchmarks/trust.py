"""The trust rules beside their baselines, on simulated fleets.

    python -m benchmarks.trust [PART ...] [--quick] [--seeds N] [--trials N] [--jobs N] [--resume FILE]

speed      leases per CPU-second
glance     three fleets under the default policy, confirm-on-change and BOINC

Those two run by default. These take minutes, and run only when they are named:

attacks    every built-in attack on a fixed 48-hour schedule, under those three
unseen     cheats that were written after the rules were fixed
search     the worst cheat that Optuna finds for each policy
variants   confirm-on-change with other constants, against a lying ring and a hiding one
cold       three strangers from their first hour, on twenty times as many seeds
freshness  adaptive refresh against a fixed interval with as many requests
scale      10,000 devices and a million ads
baselines  the other baselines, in two fleets
others     the remaining scenarios
strains    the default policy with other fleet sizes, shares of cheats and rates of change
tune       the search that gave the baselines their constants

Settings were tuned on seeds from 1000 up, and figures are reported on seeds from 0 up. `--crowd` names a
folder of NAME.labels.csv and NAME.truth.csv files to replay.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from jobcache.lab.simulator import SCENARIOS, Behaviour, Scenario, Scheme, Visit, simulate
from jobcache.lab.simulator.attacks import attack, search_cheats
from jobcache.lab.simulator.crowd import compare
from jobcache.lab.simulator.model.baselines import BASELINES, Confirm
from jobcache.lab.simulator.model.behaviours import Honest, Shirker, Sleeper, Withholder
from jobcache.lab.simulator.model.scenarios import ATTACKS
from jobcache.lab.simulator.sweeps import as_text, summarize, sweep

PEERS = ["default", "confirm", "boinc"]


class Bursty(Behaviour):
    """Works honestly for 300 answers, then says "unchanged" for 30."""

    joins, answers = 0, 0

    def answer(self, visit: Visit) -> str:
        self.answers += 1
        return visit.served if visit.served and self.answers % 330 > 300 else visit.live


class Rewinder(Behaviour):
    """One of a ring that reports the first version that any member saw, for a tenth of the ads."""

    joins = 0

    def answer(self, visit: Visit) -> str:
        first: str = visit.ring.setdefault(visit.ad, visit.live)
        return first if visit.day >= 15 and visit.luck < 0.1 else visit.live


class Garbler(Honest):
    """For twelve days garbles a third of one family's ads, each time in another way."""

    def answer(self, visit: Visit) -> str:
        return visit.junk() if visit.family == 1 and visit.luck < 0.3 and 20 <= visit.day < 32 else visit.live


@dataclass
class BoardHider(Behaviour):
    """From day 20, hides the changes to a share of the ads, but only in leases too large to be checks."""

    share: float = 1.0
    joins: float = 0

    def answer(self, visit: Visit) -> str:
        hides = visit.day >= 20 and visit.batch >= 10 and visit.luck < self.share
        return visit.served if visit.served and hides else visit.live


BOARDS = [
    Scenario(name="clean boards", boards=True),
    *(
        Scenario(name=f"hides {share:.0%} in boards", mix=((0.2, BoardHider(share)),), boards=True)
        for share in (1.0, 0.5, 0.25)
    ),
]

UNSEEN = [
    Scenario(name="bursts of unchanged", mix=((0.2, Bursty()),)),
    Scenario(name="old versions", mix=((0.2, Rewinder()),)),
    Scenario(name="shirks once trusted", mix=((0.2, Sleeper(Shirker(0.7), turns=20)),), boards=True),
    Scenario(name="hides closings", mix=((0.2, Sleeper(Withholder(0.4), turns=15)),), closures=True),
    Scenario(name="garbled family", mix=((1 / 3, Garbler()),), boards=True),
]

MIXED = SCENARIOS["mixed"]
STRAINS = [
    *(MIXED.but(name=f"mixed, {n:,} devices", devices=n) for n in (30, 1500)),
    *(MIXED.but(name=f"mixed, {rate} changes a day", change_rate=rate) for rate in (0.003, 0.15)),
    *(SCENARIOS[name].with_cheats(0.45) for name in ("collude", "patient", "withhold")),
    SCENARIOS["withhold"].but(name="withhold, 30 devices and 400 ads", devices=30, ads=400),
]

TUNING_SEED = 1000
TUNING_SCENARIOS = ("lazy", "collude", "sybil", "mixed")
GRIDS: dict[str, dict[str, list[Any]]] = {
    "confirm": {"strikes": [3, 4, 6], "forgiveness": [0.02, 0.05]},
    "boinc": {"strikes": [3, 4], "consecutive": [10, 20, 30]},
    "sarmenta": {"spot_rate": [0.05, 0.1], "credibility": [0.97, 0.99]},
    "storj": {"vetting": [10, 25], "least": [0.92, 0.95]},
}


def table(policies: list[str], scenarios: list[Any], **how: Any) -> pl.DataFrame:
    summary = summarize(sweep(policies, scenarios, **how))
    print(as_text(summary), flush=True)
    return summary


def search(
    policies: list[str], trials: int, seeds: range, jobs: int, resume: Path | None, **size: Any
) -> None:
    for policy in policies:
        found = search_cheats([policy], trials=trials, fresh_seeds=len(seeds) + 1, **size)
        highest = found.trials.select(pl.col("wrong_ppm", "overhead", "wrongly_revoked").max()).row(
            0, named=True
        )
        print(as_text(found.finalists), found.worst.select("wrong_ppm", "wrong_ppm_high").row(0), sep="\n")
        print(f"Highest in one trial: {highest}", flush=True)


def variants(**how: Any) -> None:
    """A ring can turn a baseline's revocations against honest devices, so it is also tried without them."""
    rings = [attack(0.2, 0.25, collusion="in touch", rate=0.7).but(name="lying ring"), SCENARIOS["withhold"]]
    tried = [Confirm(strikes=None), Confirm(strikes=None, quorum=3), Confirm(quorum=3)]
    print(as_text(summarize(sweep(tried, rings, **how))), flush=True)


def cold(**how: Any) -> None:
    table(PEERS, ["cold-start"], **how | {"seeds": range(20 * len(how["seeds"]))})


def freshness(**how: Any) -> None:
    """The fixed interval reads every ad's own page, and gets the adaptive run's requests or a few more."""

    def run(name: str, seed: int, **settings: Any) -> dict[str, Any]:
        return sweep(["default"], [name], **how | settings | {"seeds": [seed], "jobs": 1}).row(0, named=True)

    for name in ("varied", "rhythms", "lists"):
        ours = theirs = 0.0
        for seed in how["seeds"]:
            adaptive = run(name, seed)
            hours = max(1, int(1.15 * adaptive["ad_hours"] / adaptive["leases"]))
            fixed_interval = partial(run, name, seed, adaptive=False, lists=0)
            while (fixed := fixed_interval(window_hours=hours))["leases"] < adaptive["leases"] and hours > 1:
                hours = max(1, min(hours - 1, int(hours * fixed["leases"] / adaptive["leases"])))
            ours, theirs = ours + adaptive["mismatch"], theirs + fixed["mismatch"]
            print(
                f"  seed {seed}: {adaptive['leases']:,} requests, and {fixed['leases']:,} every {hours} hours"
            )
        seeds = len(how["seeds"])
        print(
            f"{name}: mismatch {ours / seeds:.2%} against {theirs / seeds:.2%}, {1 - ours / theirs:.0%} less",
            flush=True,
        )


def leases_a_second(scenario: str, **settings: Any) -> float:
    started = time.process_time()
    result = simulate(scenario, **settings)
    seconds = time.process_time() - started
    return float(result.hours["leases"].sum()) / seconds


def speed(**size: Any) -> None:
    rate = leases_a_second("mixed", **size)
    print(f"{rate:,.0f} leases per CPU-second")


def scale(ads: int, devices: int) -> None:
    """Every ad has arrived after two days, and the third refreshes half of them."""
    rate = leases_a_second("clean", ads=ads, devices=devices, days=3)
    peak = peak_memory() / 1e9
    print(f"{devices:,} devices and {ads:,} ads: {peak:.2f} GB, {rate:,.0f} leases per CPU-second")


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
    usual = ["speed", "glance"]
    longer = [
        "attacks",
        "unseen",
        "boards",
        "search",
        "variants",
        "cold",
        "freshness",
        "scale",
        "baselines",
        "others",
        "strains",
        "tune",
    ]
    parser.add_argument("parts", nargs="*", choices=usual + longer)
    parser.add_argument("--quick", action="store_true", help="tiny fleets, only to see that it runs")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--trials", type=int, default=30, help="of the search, for each policy")
    parser.add_argument("--policies", nargs="+", default=PEERS, help="of the search")
    parser.add_argument("--jobs", type=int, help="processes; two, or one if quick")
    parser.add_argument("--resume", type=Path)
    parser.add_argument("--crowd", type=Path)
    args = parser.parse_args()
    size = {"ads": 120, "ads_per_source": 10, "devices": 20, "days": 12} if args.quick else {}
    jobs = args.jobs or (1 if args.quick else 2)
    how = {"seeds": range(1 if args.quick else args.seeds), "jobs": jobs, "resume": args.resume, **size}
    parts = {
        "attacks": lambda: table(PEERS, list(ATTACKS), **how),
        "glance": lambda: table(PEERS, ["clean", "mixed", "withhold"], **how),
        "unseen": lambda: table(PEERS, UNSEEN, **how),
        "boards": lambda: table(PEERS, BOARDS, **how),
        "search": lambda: search(args.policies, 2 if args.quick else args.trials, **how),
        "variants": lambda: variants(**how),
        "cold": lambda: cold(**how),
        "freshness": lambda: freshness(**how),
        "speed": lambda: speed(**size),
        "scale": lambda: scale(10_000, 100) if args.quick else scale(1_000_000, 10_000),
        "baselines": lambda: table(
            [name for name in BASELINES if name not in PEERS], ["clean", "mixed"], **how
        ),
        "others": lambda: table(PEERS, ["churn", "noisy", "limited", "lists", "one-shot"], **how),
        "strains": lambda: table(["default"], STRAINS, **how),
        "tune": lambda: tune(**how),
    }
    if args.quick:
        print("These fleets are too small for their figures to mean anything.")
    with pl.Config(tbl_rows=50, fmt_str_lengths=100, tbl_width_chars=160, tbl_hide_dataframe_shape=True):
        for name in args.parts or ([] if args.crowd else usual):
            print(f"\n{name}", flush=True)
            parts[name]()
        if args.crowd:
            crowd(args.crowd)


if __name__ == "__main__":
    main()
