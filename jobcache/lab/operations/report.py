"""One reading of the store's health, and its summary."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import Field

from jobcache.broker.state.pacing import monthly_budget
from jobcache.broker.state.settings import Settings
from jobcache.contract import BadInput, json_hash
from jobcache.lab import page, sources
from jobcache.lab.operations import drift, measures
from jobcache.lab.operations.findings import Finding, findings_of
from jobcache.lab.window import ReportParameters, Window
from jobcache.query import frames
from jobcache.store import tables
from jobcache.trust import Policy

FORECAST_DAYS = 30


class OperationsParameters(ReportParameters):
    hours: float = Field(default=24, gt=0, le=24 * 366)
    drift_days: float = Field(default=7, gt=0, le=366)
    storage_limit_gb: float = Field(default=0, ge=0)
    previous: str = ""


@dataclass(frozen=True)
class Operations:
    parameters: OperationsParameters
    window: Window
    settings: Settings
    policy: Policy
    budget: float | None
    sources: pl.DataFrame
    ads: measures.Ads
    queue: pl.DataFrame
    leases: measures.Leases
    quarantine: pl.DataFrame
    devices: pl.DataFrame
    versions: pl.DataFrame
    switches: pl.DataFrame
    actions: pl.DataFrame
    costs: measures.Costs
    previous: dict[str, Any] | None

    @classmethod
    def read(cls, parameters: OperationsParameters) -> Self:
        with parameters.opened(fleet=True) as store, store.read() as db:
            window = parameters.window(timedelta(hours=parameters.hours))
            drift_window = Window(window.end - timedelta(days=parameters.drift_days), window.end)
            rules = sources.rules_in(db)
            found = sources.read_sources(db, window.end)
            previous = _earlier_summary(parameters.previous, window.end)
            earlier_drift = pl.DataFrame((previous or {}).get("drift"), drift.SCHEMA)
            ads = measures.read_ads(db, found, window, drift_window, earlier_drift)
            return cls(
                parameters=parameters,
                window=window,
                settings=rules.settings,
                policy=rules.policy,
                budget=monthly_budget(rules),
                sources=_with_drift(found, ads.drift),
                ads=ads,
                queue=measures.read_queue(db, window.end),
                leases=measures.read_leases(db, window),
                quarantine=measures.read_quarantine(db, window),
                devices=measures.read_devices(db, rules.policy, window.end),
                versions=measures.read_versions(db),
                switches=frames.read_frame(db, tables.switches, ["since"]).filter(
                    pl.col("since") <= window.end
                ),
                actions=measures.read_actions(db, window),
                costs=measures.read_costs(db, window.end),
                previous=previous,
            )

    @cached_property
    def findings(self) -> list[Finding]:
        return sorted(findings_of(self), key=lambda finding: not finding.urgent)

    @property
    def has_data(self) -> bool:
        return bool(self.sources.height or self.ads.total("ads"))

    @property
    def healthy(self) -> bool:
        return self.has_data and not any(finding.urgent for finding in self.findings)

    @property
    def verdict(self) -> str:
        urgent = sum(finding.urgent for finding in self.findings)
        if not self.has_data:
            return "No data: the store holds no sources and no ads for this time."
        if urgent:
            return f"Unhealthy: {page.counted(urgent, 'problem')} to act on."
        return (
            f"Healthy, with {page.counted(len(self.findings), 'thing')} to watch."
            if self.findings
            else "Healthy: nothing to do."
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

    @property
    def policy_name(self) -> str:
        digest = json_hash(self.policy.model_dump(mode="json"))[:8]
        return f"{'default' if self.policy == Policy() else 'custom'} ({digest})"

    @cached_property
    def figures(self) -> dict[str, int]:
        return {
            "sources": self.sources.height,
            "sources_in_trouble": self.sources.filter(pl.col("state").is_in(sources.TROUBLED)).height,
            "open_ads": self.ads.total("open"),
            "overdue_ads": self.ads.total("overdue"),
            "tasks_due": int(self.queue["due"].sum()),
            "leases": self.leases.total,
            "leases_expired": self.leases.expired,
            "votes_waiting": int(self.votes("waiting")["votes"].sum()),
            "votes_outvoted": int(self.votes("outvoted")["votes"].sum()),
            "active_devices": self.devices.filter(
                pl.col("seen_at") > self.window.start, pl.col("standing") != "revoked"
            ).height,
            "revoked_devices": self.devices.filter(standing="revoked").height,
        }

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "healthy": self.healthy,
            "as_of": self.window.end,
            "since": self.window.start,
            "sample": sources.any_sample(self.sources),
            "findings": [vars(finding) for finding in self.findings],
            "figures": self.figures,
            "drift": self.ads.drift.drop("recent").to_dicts(),
            "request_units": {
                "month": round(self.costs.month_units),
                "forecast": round(self.costs.forecast_units),
                "budget": self.budget,
            },
            "storage_bytes": {"now": self.costs.size, "forecast": self.forecast_size},
            "policy": self.policy_name,
            "parameters": self.parameters.stated,
        }


def _earlier_summary(path: str, now: datetime) -> dict[str, Any] | None:
    """The summary of the last run, if it was about an earlier time."""
    if not path:
        return None
    try:
        earlier: dict[str, Any] = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        comparable = earlier.keys() >= {"figures", "findings"} and earlier["as_of"] < now.isoformat()
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise BadInput(f"`previous` should be the summary.json of an earlier run: {error}") from None
    return earlier if comparable else None


def _with_drift(found: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    drifts = pl.col("url").is_in(fields.filter("recent")["source"].implode()) & ~pl.col("state").is_in(
        sources.TROUBLED
    )
    return sources.worst_first(
        found.with_columns(state=pl.when(drifts).then(pl.lit("drifting")).otherwise("state"))
    )
