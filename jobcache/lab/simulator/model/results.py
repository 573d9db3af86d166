"""What a run measured: harm beside cost."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import isnan, nan
from statistics import median
from typing import TYPE_CHECKING, get_type_hints

from jobcache.contract import BadInput
from jobcache.contract.display import html_table
from jobcache.lab.simulator.model.fleet import Machine
from jobcache.lab.simulator.model.scenarios import Scenario
from jobcache.trust import Policy, ScoreChange

if TYPE_CHECKING:
    import polars as pl

# Each metric's format and meaning.
METRICS = {
    "overhead": ("{:.1%}", "answered leases beyond the scheduled observations"),
    "wrong_ppm": ("{:,.0f}", "ad-hours per million whose cell was never true, or six hours overdue"),
    "mismatch": ("{:.2%}", "ad-hours whose cell differs from the live ad, staleness included"),
    "wrongly_revoked": ("{:.2%}", "of the honest devices that worked"),
    "caught": ("{:.0%}", "of the bad devices that lied"),
    "hours_to_catch": ("{:.0f}", "median, from first lie to revocation"),
    "coverage": ("{:.2%}", "ad-hours with a cell"),
    "lag_hours": ("{:.1f}", "mean, from a due observation to the admission of a new value"),
    "leases_per_write": ("{:.1f}", "fetches for each admitted new value"),
    "leases": ("{:,}", "answered, each of them a vote to store"),
    "writes": ("{:,}", "cells written"),
    "waiting": ("{:,}", "tasks that wanted a vote at the end"),
    "ad_hours": ("{:,}", "measured"),
    "honest_devices": ("{:,}", "that worked"),
}


def shown(metric: str, value: float | None) -> str:
    """A metric's value as text."""
    return "n/a" if value is None or isnan(value) else METRICS[metric][0].format(value)


@dataclass(slots=True)
class Hour:
    """One hour's counts."""

    hour: int
    ads: int
    wrong: int
    mismatched: int
    covered: int
    scheduled: int
    online: int = 0
    leases: int = 0
    writes: int = 0
    lag: int = 0  # hours, summed over the writes
    waiting: int = 0


@dataclass(slots=True)
class VoteRow:
    """One vote of a traced run, and what became of its task."""

    hour: int
    ad: int
    device: str
    value: str
    true: bool
    served: str | None  # afterwards
    open: bool
    reason: str


@dataclass(repr=False)
class Result:
    """One run. `metrics` is a dict; the other properties are polars frames."""

    scenario: Scenario
    policy: str
    seed: int
    settings: Policy  # the default ones, under a baseline
    _hours: list[Hour]
    _machines: list[Machine]
    _votes: list[VoteRow] | None
    _scores: list[ScoreChange]
    metrics: dict[str, float] = field(init=False)

    def __post_init__(self) -> None:
        hours = self._hours[int(len(self._hours) * self.scenario.warm_up) :]
        total = {part.name: sum(getattr(hour, part.name) for hour in hours) for part in fields(Hour)}
        honest = [machine for machine in self._machines if machine.behaviour.honest and machine.votes]
        liars = [
            (m.first_lie, m.revoked)
            for m in self._machines
            if not m.behaviour.honest and m.first_lie is not None
        ]
        catches = [max(0, revoked - lied) for lied, revoked in liars if revoked is not None]
        self.metrics = {
            "overhead": _ratio(total["leases"], total["scheduled"]) - 1,
            "wrong_ppm": 1e6 * _ratio(total["wrong"], total["ads"]),
            "mismatch": _ratio(total["mismatched"], total["ads"]),
            "wrongly_revoked": sum(machine.revoked is not None for machine in honest) / max(1, len(honest)),
            "caught": _ratio(len(catches), len(liars)),
            "hours_to_catch": float(median(catches)) if catches else nan,
            "coverage": _ratio(total["covered"], total["ads"]),
            "lag_hours": _ratio(total["lag"], total["writes"]),
            "leases_per_write": _ratio(total["leases"], total["writes"]),
            "leases": total["leases"],
            "writes": total["writes"],
            "waiting": hours[-1].waiting,
            "ad_hours": total["ads"],
            "honest_devices": len(honest),
        }

    @property
    def plain_metrics(self) -> dict[str, float | None]:
        """The metrics with None for NaN, which JSON lacks."""
        return {name: None if isnan(value) else value for name, value in self.metrics.items()}

    @cached_property
    def hours(self) -> pl.DataFrame:
        """Counts for each hour, the warm-up included."""
        return _frame(Hour, self._hours)

    @cached_property
    def days(self) -> pl.DataFrame:
        """Shares and means for each day."""
        import polars as pl

        total = self.hours.group_by(day=pl.col("hour") // 24 + 1, maintain_order=True).sum()
        return total.select(
            "day", "leases", "writes",
            coverage=pl.col("covered") / pl.col("ads"),
            mismatch=pl.col("mismatched") / pl.col("ads"),
            wrong=pl.col("wrong") / pl.col("ads"),
            lag_hours=pl.col("lag") / pl.col("writes"),
        )  # fmt: skip

    @cached_property
    def caught(self) -> pl.DataFrame:
        """For each behaviour: how many devices worked, misreported beyond slips, and were revoked."""
        import polars as pl

        worked = self.devices.filter(pl.col("votes") > 0)
        return worked.group_by("behaviour", "honest", maintain_order=True).agg(
            devices=pl.len(),
            misreported=pl.col("first_lie").count(),
            revoked=pl.col("revoked").count(),
            hours_to_catch=(pl.col("revoked") - pl.col("first_lie")).median(),
        )

    @cached_property
    def devices(self) -> pl.DataFrame:
        """Every device that tried to enroll, with the hours of its first lie and its revocation."""
        import polars as pl

        return pl.DataFrame(
            [
                {"device": machine.member.id, "cohort": machine.member.cohort}
                | {"behaviour": type(machine.behaviour).__name__, "honest": machine.behaviour.honest}
                | {name: getattr(machine, name) for name in ("joined", "votes", "first_lie", "revoked")}
                for machine in self._machines
            ],
            schema_overrides={"first_lie": pl.Int64, "revoked": pl.Int64},
        )

    @cached_property
    def votes(self) -> pl.DataFrame:
        """Every vote, with what was decided and why."""
        return _frame(VoteRow, self._traced())

    @cached_property
    def scores(self) -> pl.DataFrame:
        """Every change to a device's scores, with its cause."""
        import polars as pl

        self._traced()
        frame = _frame(ScoreChange, self._scores)
        return frame.select((pl.col("at") // 3600).cast(pl.Int64).alias("hour"), pl.exclude("at", "ref"))

    def _traced(self) -> list[VoteRow]:
        if self._votes is None:
            raise BadInput("Votes and scores are kept only by simulate(..., trace=True).")
        return self._votes

    @property
    def _title(self) -> str:
        size = f"{self.scenario.devices:,} devices, {self.scenario.ads:,} ads, {self.scenario.days} days"
        return f"Simulated: {self.scenario.name} under {self.policy}, seed {self.seed} ({size})"

    def __repr__(self) -> str:
        rows = (
            f"{name:<17}{shown(name, value):>9}  {METRICS[name][1]}" for name, value in self.metrics.items()
        )
        return "\n".join([self._title, *rows])

    def _repr_html_(self) -> str:
        rows = [(name, shown(name, value), METRICS[name][1]) for name, value in self.metrics.items()]
        return html_table(self._title, ("metric", "value", "meaning"), rows)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else nan


def _frame(kind: type, rows: Sequence[object]) -> pl.DataFrame:
    import polars as pl  # a sweep's processes never need it

    types = {int: pl.Int64, float: pl.Float64, bool: pl.Boolean}
    schema = {name: types.get(hint, pl.String) for name, hint in get_type_hints(kind).items()}
    return pl.DataFrame({name: [getattr(row, name) for row in rows] for name in schema}, schema)
