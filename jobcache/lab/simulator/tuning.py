"""From runs to a decision: which policy fits an error budget, and how many devices a fleet needs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from jobcache.common.files import atomic_write
from jobcache.contract import VERSION, BadInput
from jobcache.lab.simulator.model.scenarios import AnyScenario, scenario_of
from jobcache.lab.simulator.model.schemes import Scheme, Trust
from jobcache.lab.simulator.run_keys import run_key
from jobcache.lab.simulator.running import AnyPolicy, label_of, scheme_of, simulate
from jobcache.lab.simulator.sweeps import SUMMARIZED, new_study, summarize, sweep, upper_bound
from jobcache.trust import Policy

KEEPS_UP_HOURS = 6
MOST_SEEDS = 10_000
# The settings that a search varies, each with its least and greatest value.
SEARCH_SPACE = {"threshold": (0.0005, 0.05), "test_rate": (0.02, 0.8), "proven_after": (5, 80)}


def worst_case(runs: pl.DataFrame, *more: pl.DataFrame) -> pl.DataFrame:
    """Each policy's worst scenario for each metric. `pareto` marks those that no other beats on both axes."""
    runs = pl.concat([runs, *more], how="diagonal_relaxed")
    metrics = pl.selectors.starts_with(*SUMMARIZED)
    settings = [name for name in runs.columns if name in Policy.model_fields]
    frame = (
        summarize(runs).group_by("policy", maintain_order=True).agg(pl.col(settings).first(), metrics.max())
    )
    points = frame.select("overhead", "wrong_ppm").rows()
    beaten = [
        any(x <= cost and y <= harm and (x, y) != (cost, harm) for x, y in points) for cost, harm in points
    ]
    return frame.with_columns(pareto=~pl.Series(beaten))


@dataclass(frozen=True, repr=False)
class Choice:
    """A policy, and how it did on seeds that had no part in choosing it."""

    policy: Policy | Scheme  # A Policy comes with its provenance.
    label: str
    fits: bool  # Its upper bounds were within the budget on the seeds that chose it.
    holds: bool  # They were on the fresh seeds too.
    check: pl.DataFrame  # The summary on the fresh seeds.
    seeds_needed: int | None  # To bring those bounds within the budget. None if the means are over it.

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the policy file, and return where it is.

        It never replaces a file that a person wrote. Nor does a policy that missed its budget replace one
        that met its own: it is written beside that one, as NAME.over-budget.json.
        """
        if not isinstance(self.policy, Policy):
            raise BadInput(
                f"{self.label} is a Scheme, which a broker can't load. Only a Policy can be saved."
            )
        path = Path(path)
        if path.exists():
            earlier = Policy.load(path)
            if "tuned_on" not in earlier.provenance:
                raise BadInput(f"{path} holds a policy that wasn't tuned here. Name another file.")
            if self.policy.missed_its_budget and not earlier.missed_its_budget:
                return self.save(path.with_suffix(".over-budget.json"))
        with atomic_write(path) as file:
            file.write(self.policy.model_dump_json(indent=2).encode() + b"\n")
        return path.resolve()

    def __repr__(self) -> str:
        if self.fits and self.holds:
            return f"The cheapest policy within the budget is {self.label}, and it holds on fresh seeds."
        if self.seeds_needed is None:
            return f"No policy is within the budget; the nearest is {self.label}."
        return (
            f"No policy is sure to be within the budget. The best, {self.label}, is within it on average, "
            f"and it would take about {self.seeds_needed:,} seeds to be sure."
        )


def choose(
    runs: pl.DataFrame,
    policies: Iterable[AnyPolicy] | Mapping[str, AnyPolicy],
    scenarios: Sequence[AnyScenario],
    wrong_ppm: float = 100,
    wrongly_revoked: float = 0.005,
    *,
    jobs: int | None = None,
    **settings: object,
) -> Choice:
    """Of the policies in a sweep, the cheapest whose harm is surely within the budget in every scenario.

    It judges by the top of each 95% interval. If no policy passes, it takes the cheapest whose means do, or
    else the nearest. The choice is then run on as many fresh seeds, with the schedule that it will have in a
    broker: one that was swept on fixed intervals alone is saved with `adaptive_refresh` off.
    """
    budget = {"wrong_ppm": wrong_ppm, "wrongly_revoked": wrongly_revoked}
    named = policies if isinstance(policies, Mapping) else {label_of(each): each for each in policies}
    ranked = worst_case(runs).filter(pl.col("policy").is_in(list(named)))
    if ranked.is_empty():
        raise BadInput("None of these policies is in the sweep.")
    sure = _excess(budget, "_high") <= 1
    order = ~sure, _excess(budget).clip(1), "overhead", "wrong_ppm"
    label, fits = ranked.sort(*order, maintain_order=True).select("policy", sure).row(0)

    scheme, seeds = scheme_of(named[label]), sorted(set(runs["seed"]))
    worlds = [scenario_of(scenario).but(**settings) for scenario in scenarios]
    adaptive = scheme.policy.adaptive_refresh and any(world.adaptive for world in worlds)
    worlds = [world.but(adaptive=adaptive) for world in worlds]
    fresh = [seeds[-1] + 1 + number for number in range(len(seeds))]
    fresh_runs = sweep({label: scheme}, worlds, fresh, jobs=jobs, resume=None)
    check = summarize(fresh_runs)
    holds = check.select(sure.all()).item()
    needed = seeds_needed(fresh_runs, **budget)
    if needed and not fits:  # The seeds that chose it must agree.
        needed = max(needed, seeds_needed(runs.filter(policy=label), **budget) or needed)
    if not isinstance(scheme, Trust):
        return Choice(scheme, label, fits, holds, check, needed)
    provenance = {
        "tuned_on": "simulated fleets",
        "version": VERSION,
        "scenarios": [world.name for world in worlds],
        "worlds": [world.as_json() for world in worlds],
        "candidates": [_as_json(named[name]) for name in ranked["policy"]],
        "data_hash": run_key(worlds),
        "seeds": seeds,
        "fresh_seeds": fresh,
        "budget": budget,
        "on_fresh_seeds": check.select(pl.col(SUMMARIZED).max()).row(0, named=True),
        "upper_bounds": {name: check[f"{name}_high"].max() for name in budget},
        "predicted_overhead": [check["overhead"].min(), check["overhead"].max()],
        "seeds_needed": needed,
        "within_budget": fits and holds,
    }
    policy = scheme.policy.but(provenance=provenance, adaptive_refresh=adaptive)
    return Choice(policy, label, fits, holds, check, needed)


def search_policies(
    scenarios: Sequence[AnyScenario],
    wrong_ppm: float = 100,
    wrongly_revoked: float = 0.005,
    seeds: Iterable[int] = range(3),
    trials: int = 20,
    space: Mapping[str, Sequence[float]] = SEARCH_SPACE,
    **how: Any,
) -> tuple[list[Policy], pl.DataFrame]:
    """Let Optuna look for the least overhead, under the constraint that harm stays within the budget.

    `space` gives the least and greatest value of each setting to vary, and `how` goes to `sweep`. The first
    trial is the default policy. Returns the policies that were tried and their runs, for `choose`.
    """
    budget, seeds = {"wrong_ppm": wrong_ppm, "wrongly_revoked": wrongly_revoked}, list(seeds)
    for name, ends in space.items():
        if len(ends) != 2 or ends[0] > ends[1]:
            raise BadInput(f"Give `{name}` its least and its greatest value, not {list(ends)}.")
        for end in ends:
            Policy().but(**{name: end})
    study = new_study("minimize", seeds[0] if seeds else 0, trials)
    policies, frames = [Policy()], [sweep([Policy()], scenarios, seeds, **how)]
    for _ in range(trials - 1):
        trial, settings = study.ask(), dict[str, float]()
        for name, (low, high) in space.items():
            if Policy.model_fields[name].annotation is int:
                settings[name] = trial.suggest_int(name, int(low), int(high), log=True)
            else:
                settings[name] = float(f"{trial.suggest_float(name, low, high, log=low > 0):.2g}")
        policy = Policy().but(**settings)
        runs = sweep([policy], scenarios, seeds, **how)
        if policy not in policies:
            policies.append(policy)
            frames.append(runs)
        overhead, excess = worst_case(runs).select("overhead", _excess(budget, "_high")).row(0)
        trial.set_constraint("budget", min(excess, 1e9) - 1)
        study.tell(trial, overhead)
    tried = pl.DataFrame(
        [{"policy": label_of(each)} | {name: getattr(each, name) for name in space} for each in policies]
    )
    return policies, pl.concat(frames, how="vertical_relaxed").join(tried, "policy", maintain_order="left")


def rerun(path: str | PathLike[str], *, jobs: int | None = None) -> Choice:
    """Repeat the study that wrote a policy file, from what the file records."""
    study: dict[str, Any] = Policy.load(path).provenance
    if not {"worlds", "candidates", "seeds", "budget"} <= study.keys():
        raise BadInput(f"{path} doesn't record a study to repeat.")
    runs = sweep(study["candidates"], study["worlds"], study["seeds"], jobs=jobs)
    return choose(runs, study["candidates"], study["worlds"], **study["budget"], jobs=jobs)


def seeds_needed(runs: pl.DataFrame, **budget: float) -> int | None:
    """How many seeds would bring one policy's upper bounds within a budget, if all were like these."""
    seeds = max(2, runs["seed"].n_unique())
    while seeds <= MOST_SEEDS:
        bounds = runs.group_by("scenario").agg(upper_bound(name, seeds).alias(name) for name in budget)
        if bounds.select((_excess(budget) <= 1).all()).item():
            return seeds
        seeds = ceil(seeds * 1.1)
    return None


def predicted_overhead(policy: Policy) -> tuple[float, float]:
    """The least and most overhead to expect of a policy, where ads change 0.03 times a day.

    A tuned policy has the figures of its study. Any other is simulated now, in a small clean fleet and in one
    with cheats, which takes about a second.
    """
    match policy.provenance.get("predicted_overhead"), policy.provenance.get("on_fresh_seeds"):
        case [float(least), float(most)], _:
            return least, most
        case _, {"overhead": float(most)}:
            return most, most
    size: dict[str, Any] = {"devices": 30, "ads": 300, "days": 24, "warm_up": 0.5, "adaptive": True}
    overheads = [simulate(name, policy, 0, **size).metrics["overhead"] for name in ("clean", "mixed")]
    return min(overheads), max(overheads)


def fleet_sizes(
    sizes: Iterable[int],
    scenario: AnyScenario = "clean",
    policy: AnyPolicy = "default",
    seeds: Iterable[int] = (0,),
    **settings: object,
) -> pl.DataFrame:
    """How fleets of these sizes cope. One keeps up if a new value is admitted within six hours on average."""
    worlds = [
        scenario_of(scenario).but(**settings | {"name": str(n), "devices": n}) for n in sorted(set(sizes))
    ]
    return (
        sweep([policy], worlds, seeds)
        .group_by(devices=pl.col("scenario").cast(pl.Int64), maintain_order=True)
        .agg(pl.col("coverage", "mismatch", "lag_hours", "waiting").mean())
        .with_columns(keeps_up=(pl.col("lag_hours") <= KEEPS_UP_HOURS).fill_null(False))
    )


def _excess(budget: Mapping[str, float], suffix: str = "") -> pl.Expr:
    """The largest harm as a multiple of its budget. A bound that one seed can't give is infinite."""
    shares = (pl.col(name + suffix).fill_null(float("inf")) / (most + 1e-12) for name, most in budget.items())
    return pl.max_horizontal(shares).alias("excess")


def _as_json(policy: AnyPolicy) -> Any:
    """A candidate as a policy file can record it. A Scheme of one's own is only named."""
    scheme = scheme_of(policy)
    if isinstance(scheme, Trust):
        return json.loads(scheme.policy.model_dump_json(exclude_defaults=True, exclude={"provenance"}))
    return label_of(policy)
