"""Many runs as one tidy frame, with intervals."""

import json
from collections.abc import Iterable, Mapping
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from joblib import Parallel, delayed

from jobcache.contract import BadInput
from jobcache.lab.simulator.model.results import shown
from jobcache.lab.simulator.model.scenarios import AnyScenario, Scenario, scenario_of
from jobcache.lab.simulator.model.schemes import Scheme, Trust
from jobcache.lab.simulator.run_keys import run_key
from jobcache.lab.simulator.running import AnyPolicy, label_of, scheme_of, simulate
from jobcache.trust import Policy

if TYPE_CHECKING:
    import optuna

SUMMARIZED = ("overhead", "wrong_ppm", "mismatch", "wrongly_revoked")
CONFIDENCE = 0.95


def grid(base: Policy | None = None, **values: Iterable[object]) -> list[Policy]:
    """A policy for each combination, as in `grid(threshold=[0.001, 0.01], audit_rate=[0, 0.1])`."""
    base = base or Policy()
    return [base.but(**dict(zip(values, chosen, strict=True))) for chosen in product(*values.values())]


def sweep(
    policies: Iterable[AnyPolicy] | Mapping[str, AnyPolicy] = ("default",),
    scenarios: Iterable[AnyScenario] = ("mixed",),
    seeds: Iterable[int] = range(3),
    *,
    jobs: int | None = None,
    resume: str | PathLike[str] | None = None,
    **settings: object,
) -> pl.DataFrame:
    """Run every policy in every scenario on every seed: a row for each, a column for each setting varied.

    `jobs` is joblib's number of processes; inside `joblib.parallel_config(backend="dask")` the runs go to
    that cluster. `resume` names a file that keeps each finished run, so that only missing ones are run.
    """
    named = policies if isinstance(policies, Mapping) else _labelled(_listed(policies))
    schemes = {label: scheme_of(policy) for label, policy in named.items()}
    worlds = [scenario_of(scenario).but(**settings) for scenario in _listed(scenarios)]
    if len({world.name for world in worlds}) < len(worlds):
        raise BadInput('Two scenarios share a name. Give each its own, with `.but(name="...")`.')
    runs = list(product(schemes, worlds, map(int, seeds)))
    if not runs:
        raise BadInput("A sweep needs at least one policy, one scenario and one seed.")
    keys = [run_key(schemes[label], world, seed) for label, world, seed in runs]
    done = _finished(resume)
    missing = {key: run for key, run in zip(keys, runs, strict=True) if key not in done}
    work = (delayed(_metrics)(world, schemes[label], seed) for label, world, seed in missing.values())
    for key, metrics in zip(missing, Parallel(jobs, return_as="generator")(work), strict=True):
        done[key] = metrics
        if resume:
            with Path(resume).open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"run": key, "metrics": metrics}))
    varied = _varied(schemes)
    rows = [
        {"policy": label, "scenario": world.name, "seed": seed, **varied.get(label, {}), **done[key]}
        | {"window_hours": world.window_hours}
        for key, (label, world, seed) in zip(keys, runs, strict=True)
    ]
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def summarize(runs: pl.DataFrame) -> pl.DataFrame:
    """Each policy's mean in each scenario, with 95% intervals over the seeds.

    Seeing no failure doesn't mean that there are none, so no upper bound is below the rule of three: three
    wrong cells that last a freshness window each, or three revoked devices, in all that was simulated.
    """
    settings = [name for name in runs.columns if name in Policy.model_fields]
    parts = []
    for part in runs.partition_by("policy", "scenario"):
        seeds = part.height
        bounds = [
            bound
            for name in SUMMARIZED
            for bound in (
                (pl.col(name).mean() - _margin(name, seeds)).clip(0).alias(f"{name}_low"),
                upper_bound(name, seeds).alias(f"{name}_high"),
            )
        ]
        means = pl.col(*SUMMARIZED, "caught", "hours_to_catch").mean()
        parts.append(
            part.select(
                pl.col("policy", "scenario", *settings).first(), pl.len().alias("seeds"), means, *bounds
            )
        )
    return pl.concat(parts)


def upper_bound(metric: str, seeds: int) -> pl.Expr:
    """The top of a metric's 95% interval over so many seeds, from the runs of one policy and scenario."""
    mean = pl.col(metric).mean()
    high = mean + _margin(metric, seeds)
    if metric == "wrong_ppm":
        least = unseen_ppm(pl.col("window_hours").first(), pl.col("ad_hours").mean() * seeds)
    elif metric == "wrongly_revoked":
        least = (3 / (pl.col("honest_devices").mean() * seeds)).clip(upper_bound=1)
    else:
        return high
    return pl.when((mean == 0) | (high < least)).then(least).otherwise(high)


def _margin(metric: str, seeds: int) -> pl.Expr:
    """Half the width of Student's interval. One seed gives none."""
    from scipy.special import stdtrit

    return (pl.col(metric).std() * float(stdtrit(seeds - 1, (1 + CONFIDENCE) / 2) / seeds**0.5)).fill_nan(
        None
    )


def unseen_ppm[T: (float, pl.Expr)](window_hours: T, ad_hours: T) -> T:
    """The wrong cell-time that a run can't rule out: three cells, wrong for a window each."""
    return 3e6 * window_hours / ad_hours


def as_text(summary: pl.DataFrame) -> str:
    """The frame of `summarize`, for a terminal."""
    metrics = (*SUMMARIZED, "caught", "hours_to_catch")
    rows = [["scenario", "policy", *metrics]] + [
        [row["scenario"], row["policy"], *(shown(name, row[name]) for name in metrics)]
        for row in pl.concat(summary.partition_by("scenario")).iter_rows(named=True)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[n]) if n < 2 else cell.rjust(widths[n]) for n, cell in enumerate(row))
        for row in rows
    )


def new_study(direction: Literal["minimize", "maximize"], seed: int, trials: int) -> optuna.Study:
    """A quiet, repeatable Optuna study that spends its first half on random trials."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=max(4, trials // 2))
    return optuna.create_study(direction=direction, sampler=sampler)


def _metrics(scenario: Scenario, scheme: Scheme, seed: int) -> dict[str, float]:
    return simulate(scenario, scheme, seed).metrics


def _listed(things: Any) -> list[Any]:
    return (
        [things]
        if isinstance(things, str | PathLike | Mapping | Policy | Scenario | Scheme | type)
        else list(things)
    )


def _labelled(policies: list[AnyPolicy]) -> dict[str, AnyPolicy]:
    named: dict[str, AnyPolicy] = {}
    for policy in policies:
        other = named.setdefault(label_of(policy), policy)
        if run_key(scheme_of(other)) != run_key(scheme_of(policy)):
            raise BadInput(f"Two policies are both called {label_of(policy)}. Pass a dict, to name each.")
    return named


def _varied(schemes: Mapping[str, Scheme]) -> dict[str, dict[str, Any]]:
    """For each of our own policies, the settings in which they differ."""
    ours = {
        label: s.policy.model_dump(exclude={"provenance"})
        for label, s in schemes.items()
        if isinstance(s, Trust)
    }
    names = [name for name in Policy.model_fields if len({own.get(name) for own in ours.values()}) > 1]
    return {label: {name: own[name] for name in names} for label, own in ours.items()}


def _finished(path: str | PathLike[str] | None) -> dict[str, dict[str, float]]:
    if path is None:
        return {}
    if not Path(path).exists():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return {}
    lines = Path(path).read_text(encoding="utf-8", errors="replace").split("\n")
    if not all('{"run": "'.startswith(line[:9]) for line in lines):
        raise BadInput(f"{path} is not a sweep's own file, so nothing was added to it. Name a new one.")
    # A line that a killed sweep left unfinished is run again.
    return {row["run"]: row["metrics"] for row in (json.loads(line) for line in lines if line.endswith("}}"))}
