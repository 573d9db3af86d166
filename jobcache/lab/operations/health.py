"""One reading of the store's health, before it is judged."""

import json
import shlex
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import Field

from jobcache.broker.state.pacing import monthly_budget
from jobcache.broker.state.settings import Settings
from jobcache.contract import BadInput
from jobcache.lab import notebooks, sources
from jobcache.lab.operations import drift, fleet, measures
from jobcache.lab.rules import rules_at
from jobcache.lab.window import ReportParameters, Window
from jobcache.trust import Policy

FORECAST_DAYS = 30


class OperationsParameters(ReportParameters):
    """The parameters of the `operations` notebook, whose first cell says what each one does."""

    hours: float = Field(default=24, gt=0, le=24 * 366)
    drift_days: float = Field(default=7, gt=0, le=366)
    storage_limit_gb: float = Field(default=0, ge=0)
    previous: str = ""


@dataclass(frozen=True)
class Health:
    """Every measure of one store at one time, read from one snapshot."""

    parameters: OperationsParameters
    store: str  # This is the value of `--store` in the commands that the report suggests.
    window: Window
    settings: Settings
    policy: Policy
    budget: float | None
    sources: pl.DataFrame
    stopped: dict[str, str]  # Each URL of a source that is no longer read has "paused" or "removed".
    ads: measures.Ads
    rolled_back: set[str]  # These sources have votes that a rollback leaves out.
    queue: pl.DataFrame  # The store keeps no history of it, so it is empty for a past time.
    leases: measures.Leases
    quarantine: pl.DataFrame
    devices: pl.DataFrame
    overhead: fleet.Overhead | None
    kept_off: pl.DataFrame
    versions: pl.DataFrame
    switches: pl.DataFrame
    actions: pl.DataFrame
    costs: measures.Costs
    previous: dict[str, Any] | None  # This is the summary of an earlier run.

    @classmethod
    def read(cls, parameters: OperationsParameters) -> Self:
        with parameters.opened(fleet=True) as store, store.read() as db:
            window = parameters.window(timedelta(hours=parameters.hours))
            drift_window = Window(window.end - timedelta(days=parameters.drift_days), window.end)
            rules = rules_at(db, window.end.timestamp())
            found = sources.read_sources(rules)
            previous = _summary_in(parameters.previous)
            if previous and datetime.fromisoformat(previous["as_of"]) >= window.end:
                previous = None
            earlier_drift = pl.DataFrame((previous or {}).get("drift"), drift.SCHEMA)
            ads = measures.read_ads(store, found, window, drift_window, earlier_drift)
            devices = measures.read_devices(db, rules.policy, window.end)
            unchecked = devices.filter(pl.col("standing").is_in(measures.UNSCORED))["device_id"].to_list()
            queue = measures.read_queue(db, window.end, rules.switches)
            return cls(
                parameters=parameters,
                store=shlex.quote(str(store.path.absolute())) if store.path else '"$JOBCACHE_STORE"',
                window=window,
                settings=rules.settings,
                policy=rules.policy,
                budget=monthly_budget(rules),
                sources=_with_drift(found, ads.drift),
                stopped=sources.read_stopped(rules, found),
                ads=ads,
                rolled_back=measures.read_rolled_back(db, window.end),
                queue=queue.clear() if parameters.is_past else queue,
                leases=measures.read_leases(db, window),
                quarantine=measures.read_quarantine(db, window),
                devices=devices,
                overhead=fleet.read_overhead(db, window, rules.policy, unchecked),
                kept_off=fleet.read_kept_off(db, window.end),
                versions=measures.read_versions(db),
                switches=measures.read_switches(db, window.end),
                actions=measures.read_actions(db, window),
                costs=measures.read_costs(db, window.end),
                previous=previous,
            )

    def votes(self, state: str) -> pl.DataFrame:
        return self.quarantine.filter(state=state)

    @property
    def forecast_size(self) -> int | None:
        """The store's bytes in a month, if ads go on arriving as in the last week."""
        if self.costs.size is None or not (ads := self.ads.total("ads")):
            return self.costs.size
        watched = self.sources.select(
            (pl.lit(self.window.end) - pl.col("added_at").min()).dt.total_days()
        ).item()
        daily = self.ads.total("recent") / min(max(watched or 0, 1), measures.GROWTH_DAYS)
        return round(self.costs.size * (1 + FORECAST_DAYS * daily / ads))


def _summary_in(path: str) -> dict[str, Any] | None:
    """The summary of an earlier run, from its summary.json or its executed notebook."""
    if not path:
        return None
    try:
        saved = json.loads(Path(path).read_bytes())
        summary = notebooks.summary_of(saved) if "cells" in saved else dict(saved)
    except (OSError, TypeError, ValueError) as error:
        raise BadInput(f"`previous` should be the summary.json of an earlier run: {error}") from None
    if not summary.keys() >= {"as_of", "figures", "findings"}:
        raise BadInput(f"`previous` names {path}, which is not from a finished run of this report.")
    return summary


def _with_drift(found: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    drifts = pl.col("url").is_in(fields.filter("recent")["source"].implode()) & ~pl.col("state").is_in(
        sources.TROUBLED
    )
    return sources.worst_first(
        found.with_columns(state=pl.when(drifts).then(pl.lit("drifting")).otherwise("state"))
    )
