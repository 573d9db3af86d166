"""The parameters of the three trust notebooks, and the sentences that state their results."""

from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import Field

from jobcache.lab import page
from jobcache.lab.parameters import Parameters
from jobcache.lab.simulator.attacks import WorstCases
from jobcache.lab.simulator.crowd import CROWD_POLICY, compare
from jobcache.lab.simulator.model.results import Result, shown
from jobcache.lab.simulator.model.scenarios import Scenario, scenario_of
from jobcache.lab.simulator.running import AnyPolicy, label_of
from jobcache.lab.simulator.sweeps import SUMMARIZED, grid, unseen_ppm
from jobcache.lab.simulator.tuning import Choice
from jobcache.trust import Policy

Count = Annotated[int, Field(ge=1)]
SIMULATED = "The fleets are simulated, with invented parameters."


class Size(Parameters):
    """The size of a study's fleets, and its first seed."""

    devices: Count
    ads: Count
    days: Count
    seed: int = Field(ge=0)

    @property
    def size(self) -> dict[str, int]:
        return {"devices": self.devices, "ads": self.ads, "days": self.days}


class FleetParameters(Size):
    """The parameters of `fleet_simulation.ipynb`."""

    scenario: str | dict[str, Any]
    policy: str
    leases_per_hour: float = Field(gt=0)
    sizes: list[Count] = Field(min_length=1)


class AttackParameters(Size):
    """The parameters of `worst_case.ipynb`."""

    policies: list[str] = Field(min_length=1)
    most_cheats: float = Field(gt=0, lt=1)
    trials: Count
    fresh_seeds: int = Field(ge=2)
    boards: bool

    @property
    def size(self) -> dict[str, int]:
        return super().size | {"boards": self.boards}


class TuningParameters(Size):
    """The parameters of `trust_tuning.ipynb`."""

    scenarios: list[str | dict[str, Any]] = Field(min_length=1)
    cheats: float = Field(ge=0, lt=1)
    window_hours: Count
    trials: Count
    space: dict[str, list[int | float]] = Field(min_length=1)
    seeds: int = Field(ge=2)
    thresholds: list[float] = Field(min_length=1)
    audit_rates: list[float] = Field(min_length=1)
    canary_rates: list[float] = Field(min_length=1)
    wrong_ppm: float = Field(ge=0)
    wrongly_revoked: float = Field(ge=0, le=1)
    jobs: Count
    resume: str
    policy_file: str
    replay: str
    labels: str
    truth: str

    @property
    def seed_range(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def worlds(self) -> list[Scenario]:
        """The scenarios at this size and share of cheats, with the refreshes that a broker would schedule."""
        worlds = [scenario_of(scenario).but(**self.size, adaptive=True) for scenario in self.scenarios]
        worlds = [each if each.one_shot else each.but(window_hours=self.window_hours) for each in worlds]
        return [each.with_cheats(self.cheats) if self.cheats and each.cheats else each for each in worlds]

    @property
    def policies(self) -> list[Policy]:
        """The default, with one setting changed at a time."""
        return [*grid(threshold=self.thresholds), *grid(canary_rate=self.canary_rates)]


def of_policies(summary: pl.DataFrame, policies: list[Policy]) -> pl.DataFrame:
    """The rows of a summary that belong to these policies."""
    return summary.filter(pl.col("policy").is_in([label_of(policy) for policy in policies]))


def readable(frame: pl.DataFrame, *first: str) -> page.Block:
    """Harm beside cost, each with its interval or upper bound where the frame has one."""

    def cell(row: dict[str, float | None], name: str) -> str:
        high = row.get(f"{name}_high")
        return shown(name, row[name]) + ("" if high is None else f" (up to {shown(name, high)})")

    rows = [
        [*(row[name] for name in first), *(cell(row, name) for name in SUMMARIZED)]
        for row in frame.iter_rows(named=True)
    ]
    return page.table(pl.DataFrame(rows, [*first, *SUMMARIZED], orient="row"), limit=50)


def fleet_verdict(result: Result) -> page.Block:
    """One run's harm and cost, in sentences."""
    text = {name: shown(name, value) for name, value in result.metrics.items()}
    details = [
        f"{text['mismatch']} of cell-time differs from the live ad, counting edits not yet refreshed.",
        f"{text['wrongly_revoked']} of {text['honest_devices']} honest devices were revoked.",
        f"{text['waiting']} tasks were waiting for a vote at the end.",
        SIMULATED,
    ]
    headline = f"Cells were wrong for {text['wrong_ppm']} ppm of the time, at {text['overhead']} overhead."
    if not result.metrics["wrong_ppm"] and result.metrics["ad_hours"]:
        bound = unseen_ppm(result.scenario.window_hours, result.metrics["ad_hours"])
        headline = f"No cell was wrong, at {text['overhead']} overhead."
        details.insert(
            0, f"A run of this size can't rule out {shown('wrong_ppm', bound)} ppm of wrong cell-time."
        )
    return page.verdict(headline, "good" if result.metrics["wrong_ppm"] <= 100 else "warn", details)


def longest_round(result: Result) -> page.Block:
    """The votes of the round that took the most."""
    closed_before = pl.col("open").not_().shift(fill_value=False).cum_sum().over("ad")
    votes = result.votes.with_columns(round=closed_before).with_columns(size=pl.len().over("ad", "round"))
    longest = votes.filter(pl.col("size") > 1).sort("size", descending=True, maintain_order=True).head(1)
    chosen = votes.join(longest, ["ad", "round"], "semi", maintain_order="left")
    return page.table(
        chosen.select("hour", "device", "true", "reason"), limit=12, empty="No vote had to wait."
    )


def first_caught(result: Result) -> page.Block:
    """The last steps of the first device to be revoked."""
    first = result.devices.drop_nulls("revoked").sort("revoked").head(1)
    steps = result.scores.join(first.select("device", "behaviour"), on="device", maintain_order="left")
    columns = "hour", "device", "behaviour", "trait", "overall", "cause"
    return page.table(steps.tail(8).select(columns), empty="No device was revoked.")


def devices_needed(sizes: pl.DataFrame, ads: int) -> page.Block:
    """The smallest fleet that keeps up, from the frame of `fleet_sizes`."""
    enough = sizes.filter("keeps_up")["devices"]
    if enough.is_empty():
        return page.paragraph(f"Even {sizes['devices'][-1]:,} devices don't keep up with {ads:,} ads.")
    return page.paragraph(
        f"Of these fleets, the smallest that keeps up with {ads:,} ads has {enough[0]:,} devices."
    )


def tuning_verdict(choice: Choice, path: Path, p: TuningParameters) -> page.Block:
    """The chosen policy, how sure the choice is, and where it was written."""
    details = [
        f"The budget is {p.wrong_ppm:,.0f} ppm of wrong cell-time and {p.wrongly_revoked:.1%} of honest "
        f"devices revoked, for upper bounds over {p.seeds} seeds in {', '.join(choice.check['scenario'])}.",
        f"It was written to {path}.",
        SIMULATED,
    ]
    sure = choice.fits and choice.holds
    if not sure:
        details[1] += " The file says that it missed the budget, so a broker refuses it unless you insist."
        details.insert(1, "Larger fleets narrow the bounds too." if choice.seeds_needed else "")
    verdict = page.verdict(repr(choice), "good" if sure else "warn", filter(None, details))
    return verdict + readable(choice.check, "scenario")


def attack_verdict(found: WorstCases, p: AttackParameters) -> page.Block:
    """The first policy's worst case, beside that of the best of the others."""
    first, *others = found.worst.iter_rows(named=True)
    harm = (
        f"{shown('wrong_ppm', first['wrong_ppm'])} ppm (up to {shown('wrong_ppm', first['wrong_ppm_high'])})"
    )
    details = [f"That is when {first['scenario']}."]
    if rival := min(others, key=lambda row: row["wrong_ppm"], default=None):
        details.append(
            f"The best of the others, {rival['policy']}, has {shown('wrong_ppm', rival['wrong_ppm'])} ppm."
        )
    details += [
        f"Each policy faced {p.trials} cheats, and its worst few again on {p.fresh_seeds} fresh seeds. "
        "A longer search may find worse.",
        SIMULATED,
    ]
    level: page.Level = "warn" if rival and rival["wrong_ppm"] < first["wrong_ppm"] else "good"
    return page.verdict(f"The worst cheat found leaves {first['policy']} wrong for {harm}.", level, details)


def replays(p: TuningParameters, policy: AnyPolicy) -> pl.DataFrame:
    """The chosen policy on the real votes that the parameters name, beside others."""
    frames = []
    if p.replay:
        from jobcache.lab.simulator.recorded import replay_store  # only now, as it loads the broker

        tried: dict[str, AnyPolicy] = {
            "chosen": policy,
            "default": "default",
            "none": "none",
            "confirm": "confirm",
        }
        rows = [
            {"votes": "store", "method": name} | replay_store(p.replay, each).metrics
            for name, each in tried.items()
        ]
        frames.append(pl.DataFrame(rows))
    if p.labels:
        table = compare(p.labels, p.truth or None, {"chosen": policy, "crowd": CROWD_POLICY})
        frames.append(table.select(pl.lit("labels").alias("votes"), pl.all()))
    return pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()
