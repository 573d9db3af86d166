"""Searching for the cheat that does a policy the most harm.

Scenarios that a policy's author wrote say little about the ones that nobody thought of. So a cheat is
described by parameters, and Optuna looks for the most harmful setting of them, for each policy on its own.
The worst of many noisy runs overstates its harm, so the worst few are run again on fresh seeds.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import optuna
import polars as pl

from jobcache.contract import BadInput
from jobcache.lab.simulator.model.behaviours import About, Cheat, Collusion, Says
from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.lab.simulator.running import AnyPolicy, label_of, simulate
from jobcache.lab.simulator.sweeps import new_study, summarize, sweep

FINALISTS = 3
# Each search begins with one cheat of every kind that earlier searches found harmful, so it can't miss them.
_USUAL = {"part": 1.0, "about": "anything", "collusion": "same ads", "duty": 1.0, "enrolls": "early"}
_RING = {"says": "lie", "collusion": "in touch"}
_KNOWN: list[dict[str, Any]] = [
    {"says": "unchanged", "rate": 0.05},
    _RING | {"lurkers": 0.5, "rate": 1.0, "enrolls": "again and again", "stays_hours": 24},
    {"says": "unchanged", "about": "batches", "rate": 1.0},
    _RING | {"lurkers": 0.0, "about": "unchanged ads", "rate": 0.015},
    {"says": "unchanged", "about": "one family", "rate": 0.25},
]


def attack(share: float, lurkers: float = 0.0, **cheat: Any) -> Scenario:
    """A scenario in which this share of the devices is a `Cheat` with these parameters.

    `lurkers` is the part of a ring in touch that keeps a clean record: it only repeats the others' answers.
    """
    active = Cheat(**cheat)
    lurker = replace(active, rate=0.0, joins=0, cohorts=None, stays_hours=None)
    mix = (share * (1 - lurkers), active), (share * lurkers, lurker)
    words = [f"{share:.0%} say {active.says} about {active.about} at {active.rate:.1%}"]
    words += [f"collusion {active.collusion}", f"from day {active.turns:.0f}"]
    words += [f"{lurkers:.0%} lurk"] * bool(lurkers) + [f"{active.duty:.0%} of the week"] * (active.duty < 1)
    words += [f"enroll anew every {active.stays_hours} hours"] * bool(active.stays_hours)
    return Scenario(name=", ".join(words), mix=mix)


@dataclass(frozen=True, repr=False)
class WorstCases:
    """What a search found."""

    trials: pl.DataFrame  # A row for each policy and cheat that was tried, with its parameters and metrics.
    finalists: pl.DataFrame  # Each policy's worst few, as `summarize` gives them, on fresh seeds.

    @property
    def worst(self) -> pl.DataFrame:
        """Each policy's most harmful finalist."""
        return self.finalists.filter(pl.col("wrong_ppm").rank("ordinal", descending=True).over("policy") == 1)

    def __repr__(self) -> str:
        rows = self.worst.select("policy", "wrong_ppm", "scenario").rows()
        return "\n".join(f"{policy}: {ppm:,.0f} ppm when {name}" for policy, ppm, name in rows)


def search_cheats(
    policies: Iterable[AnyPolicy] | Mapping[str, AnyPolicy] = ("default",),
    most_cheats: float = 0.2,
    trials: int = 40,
    seed: int = 0,
    fresh_seeds: int = 3,
    **settings: Any,
) -> WorstCases:
    """For each policy, look for the `Cheat` that causes the most wrong cell-time.

    At most `most_cheats` of the devices cheat. Each trial has a seed of its own, from `seed` up, and the
    fresh seeds follow those. `settings` change the scenario, as in `devices=60`.
    """
    if not 0 < most_cheats < 1 or trials < 1 or fresh_seeds < 1:
        raise BadInput("A search needs a share of cheats between 0 and 1, a trial and a fresh seed.")
    named = policies if isinstance(policies, Mapping) else {label_of(each): each for each in policies}
    days = Scenario().but(**settings).days
    rows, finalists = [], []
    for label, policy in named.items():
        study, tried = new_study("maximize", seed, trials), {}
        for known in _KNOWN:
            study.enqueue_trial(_USUAL | {"turns": days / 6} | known)
        for number in range(trials):
            trial = study.ask()
            scenario = _suggest(trial, most_cheats, days)
            metrics = simulate(scenario, policy, seed + number, **settings).plain_metrics
            study.tell(trial, metrics["wrong_ppm"])
            tried[scenario.name] = metrics["wrong_ppm"] or 0.0, scenario
            rows.append(
                {"policy": label, "trial": number, "scenario": scenario.name, **trial.params, **metrics}
            )
        worst = [scenario for _, scenario in sorted(tried.values(), key=lambda each: -each[0])[:FINALISTS]]
        fresh = range(seed + trials, seed + trials + fresh_seeds)
        finalists.append(summarize(sweep({label: policy}, worst, fresh, **settings)))
    return WorstCases(
        pl.DataFrame(rows, infer_schema_length=None), pl.concat(finalists, how="vertical_relaxed")
    )


def _suggest(trial: optuna.Trial, most_cheats: float, days: int) -> Scenario:
    collusion = trial.suggest_categorical("collusion", get_args(Collusion))
    turns = trial.suggest_float("turns", days / 6, days * 2 / 3)
    enrolls = trial.suggest_categorical("enrolls", ["early", "when it turns", "again and again"])
    again = enrolls == "again and again"
    return attack(
        share=most_cheats * trial.suggest_categorical("part", [1.0, 0.5]),
        lurkers=trial.suggest_float("lurkers", 0, 0.75, step=0.25) if collusion == "in touch" else 0.0,
        says=trial.suggest_categorical("says", get_args(Says)),
        about=trial.suggest_categorical("about", get_args(About)),
        collusion=collusion,
        rate=trial.suggest_float("rate", 0.005, 1, log=True),
        turns=turns,
        duty=trial.suggest_categorical("duty", [1.0, 0.25]),
        joins=0 if enrolls == "early" else turns,
        stays_hours=trial.suggest_categorical("stays_hours", [24, 72, 240]) if again else None,
        returns_hours=6,
    )
