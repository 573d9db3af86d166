"""Run one fleet under one policy."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import is_dataclass
from os import PathLike
from pathlib import Path

from jobcache.contract import BadInput
from jobcache.lab.simulator.model.baselines import BASELINES
from jobcache.lab.simulator.model.engine import Run
from jobcache.lab.simulator.model.results import Result
from jobcache.lab.simulator.model.scenarios import AnyScenario, scenario_of
from jobcache.lab.simulator.model.schemes import Scheme, Trust
from jobcache.trust import Policy

type AnyPolicy = str | PathLike[str] | Policy | Mapping[str, object] | Scheme | type[Scheme]


def simulate(
    scenario: AnyScenario = "mixed",
    policy: AnyPolicy = "default",
    seed: int = 0,
    *,
    trace: bool = False,
    store: str | PathLike[str] | None = None,
    **settings: object,
) -> Result:
    """Run a simulated fleet on a virtual clock.

    `scenario` is a built-in one's name, a JSON file, a Scenario or a mapping of its settings.
    `policy` is "default", a baseline's name, a policy file, a Policy or its settings, or a Scheme of your
    own. `settings` change the scenario, as in `devices=30, days=20`. `trace` keeps every vote and score
    change. With `store`, a path where there is no store yet, real Observations go through a real broker,
    which is far slower.
    """
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or seed < 0:
        raise BadInput(f"A seed is a whole number from 0 up, not {seed!r}.")
    world, scheme = scenario_of(scenario).but(**settings), scheme_of(policy)
    if store is None:
        return Run(world, scheme, seed, trace).finish(label_of(policy), seed)
    from jobcache.lab.simulator.model.live import Live  # only now, as it loads the broker and its SQL

    live = Live(scheme, world, store)
    with live.store:
        return Run(world, live, seed, trace).finish(label_of(policy), seed)


def scheme_of(policy: AnyPolicy) -> Scheme:
    """A fresh scheme, which shares no state with any other run."""
    match policy:
        case Scheme():
            return deepcopy(policy)
        case Policy():
            return Trust(policy)
        case Mapping():
            return Trust(Policy.parse(dict(policy)))
        case type() if issubclass(policy, Scheme):
            return policy()
        case str() if policy.lower() == "default":
            return Trust()
        case str() if policy.lower() in BASELINES:
            return BASELINES[policy.lower()]()
        case str() | PathLike() if Path(policy).suffix or Path(policy).exists():
            return Trust(Policy.load(policy))
    raise BadInput(f"There is no policy {policy!r}. Name a file, or one of default, {', '.join(BASELINES)}.")


def label_of(policy: AnyPolicy) -> str:
    """A short name for a policy, in frames and charts."""
    match policy:
        case Policy():
            changed = policy.model_dump(exclude_defaults=True, exclude={"provenance"})
            return " ".join(f"{key}={value}" for key, value in changed.items()) or "default"
        case Mapping():
            return label_of(Policy.parse(dict(policy)))
        case Scheme():
            return repr(policy) if is_dataclass(policy) else type(policy).__name__
        case type():
            return policy.__name__
    return Path(policy).name
