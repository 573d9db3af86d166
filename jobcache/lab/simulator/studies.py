"""The parameters of the two trust notebooks, and the sentences that state their results."""

from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import Field

from jobcache.lab import page
from jobcache.lab.parameters import Parameters
from jobcache.lab.simulator.crowd import CROWD_POLICY, compare
from jobcache.lab.simulator.model.results import Result, shown
from jobcache.lab.simulator.running import AnyPolicy, label_of
from jobcache.lab.simulator.sweeps import SUMMARIZED, grid, unseen_ppm
from jobcache.lab.simulator.tuning import Choice
from jobcache.trust import Policy

Count = Annotated[int, Field(ge=1)]
SIMULATED = "The fleets are simulated, with invented parameters."


class Size(Parameters):
    devices: Count
    ads: Count
    days: Count
    seed: int = Field(ge=0)

    @property
    def size(self) -> dict[str, int]:
        return {"devices": self.devices, "ads": self.ads, "days": self.days}


class FleetParameters(Size):
    scenario: str
    policy: str
    leases_per_hour: float = Field(gt=0)
    sizes: list[Count] = Field(min_length=1)


class TuningParameters(Size):
    scenarios: list[str] = Field(min_length=1)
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
    def policies(self) -> list[Policy]:
        """The default, with one setting changed at a time."""
        return [*grid(threshold=self.thresholds), *grid(canary_rate=self.canary_rates)]


def of_policies(summary: pl.DataFrame, policies: list[Policy]) -> pl.DataFrame:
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
    enough = sizes.filter("keeps_up")["devices"]
    if enough.is_empty():
        return page.paragraph(f"Even {sizes['devices'][-1]:,} devices don't keep up with {ads:,} ads.")
    return page.paragraph(
        f"Of these fleets, the smallest that keeps up with {ads:,} ads has {enough[0]:,} devices."
    )


def tuning_verdict(choice: Choice, path: Path, p: TuningParameters) -> page.Block:
    details = [
        f"The budget is {p.wrong_ppm:,.0f} ppm of wrong cell-time and {p.wrongly_revoked:.1%} of honest "
        f"devices revoked, as the mean of {p.seeds} seeds in each of {', '.join(p.scenarios)}.",
        f"It was written to {path}.",
        SIMULATED,
    ]
    highest = choice.check.select(pl.col("wrong_ppm_high", "wrongly_revoked_high").max()).row(0)
    if choice.holds and (highest[0] > p.wrong_ppm or highest[1] > p.wrongly_revoked):
        details.insert(
            1, "The upper bounds below exceed it, though. To be sure, use larger fleets or more seeds."
        )
    level: page.Level = "good" if choice.fits and choice.holds else "warn"
    return page.verdict(repr(choice), level, details) + readable(choice.check, "scenario")


def replays(p: TuningParameters, policy: Policy) -> pl.DataFrame:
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
