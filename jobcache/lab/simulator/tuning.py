"""From a sweep to a decision: which policy fits an error budget, and how many devices a fleet needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from jobcache.contract import VERSION, BadInput
from jobcache.lab.simulator.fingerprints import fingerprint
from jobcache.lab.simulator.model.scenarios import Scenario, scenario_of
from jobcache.lab.simulator.running import AnyPolicy, label_of
from jobcache.lab.simulator.sweeps import SUMMARIZED, summarize, sweep
from jobcache.trust import Policy

KEEPS_UP_HOURS = 6


def worst_case(runs: pl.DataFrame) -> pl.DataFrame:
    """Each policy's worst scenario for each metric. `pareto` marks those that no other beats on both axes."""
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

    policy: Policy  # with its provenance
    label: str
    fits: bool  # it was within the budget on the seeds that chose it
    holds: bool  # and on the fresh ones
    check: pl.DataFrame  # the summary on the fresh seeds

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the policy file. It replaces only a file that tuning wrote, never one that a person did."""
        if Path(path).exists() and "tuned_on" not in Policy.load(path).provenance:
            raise BadInput(f"{path} holds a policy that wasn't tuned here. Name another file.")
        return self.policy.save(path).resolve()

    def __repr__(self) -> str:
        if not self.fits:
            return f"No policy fits the budget; the nearest is {self.label}."
        outcome = "and it holds" if self.holds else "but it does not hold"
        return f"The cheapest policy within the budget is {self.label}, {outcome} on fresh seeds."


def choose(
    runs: pl.DataFrame,
    policies: Iterable[Policy],
    scenarios: Sequence[str | Scenario],
    wrong_ppm: float = 100,
    wrongly_revoked: float = 0.005,
    *,
    jobs: int | None = None,
    **settings: object,
) -> Choice:
    """Of the policies in a sweep, the cheapest whose mean harm is within the budget in every scenario."""
    candidates = {label_of(policy): policy for policy in policies}
    excess = pl.max_horizontal(
        pl.col("wrong_ppm") / (wrong_ppm + 1e-9), pl.col("wrongly_revoked") / (wrongly_revoked + 1e-9), 1
    ).alias("excess")
    ranked = worst_case(runs).filter(pl.col("policy").is_in(list(candidates))).with_columns(excess)
    if ranked.is_empty():
        raise BadInput("None of these policies is in the sweep.")
    best = ranked.sort("excess", "overhead", "wrong_ppm", maintain_order=True).row(0, named=True)
    policy, seeds = candidates[best["policy"]], sorted(set(runs["seed"]))
    fresh = [seeds[-1] + 1 + number for number in range(len(seeds))]
    check = summarize(sweep([policy], scenarios, fresh, jobs=jobs, resume=None, **settings))
    fits, holds = best["excess"] == 1, check.select(excess.max()).item() == 1
    worlds = [scenario_of(scenario).but(**settings) for scenario in scenarios]
    provenance = {
        "tuned_on": "simulated fleets",
        "version": VERSION,
        "scenarios": [world.name for world in worlds],
        "data_hash": fingerprint(worlds),
        "seeds": seeds,
        "fresh_seeds": fresh,
        "budget": {"wrong_ppm": wrong_ppm, "wrongly_revoked": wrongly_revoked},
        "on_fresh_seeds": check.select(pl.col(SUMMARIZED).max()).row(0, named=True),
        "within_budget": fits and holds,
    }
    return Choice(policy.but(provenance=provenance), best["policy"], fits, holds, check)


def fleet_sizes(
    sizes: Iterable[int],
    scenario: str | Scenario = "clean",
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
