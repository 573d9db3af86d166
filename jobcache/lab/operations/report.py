"""The verdict on the store's health, and the report's summary."""

from functools import cached_property
from typing import Any

import polars as pl

from jobcache.contract import json_hash
from jobcache.lab import page, sources
from jobcache.lab.operations.findings import Finding, findings_of
from jobcache.lab.operations.health import Health
from jobcache.trust import Policy


class Operations(Health):
    """The operator's report. `Operations.read(parameters)` makes one."""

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
            "sample": sources.all_sample(self.sources),
            "findings": [vars(finding) for finding in self.findings],
            "stopped": self.stopped,
            "figures": self.figures,
            "drift": self.ads.drift.drop("recent").to_dicts(),
            "overhead": self.overhead and vars(self.overhead),
            "kept_off": self.kept_off.to_dicts(),
            "request_units": {
                "month": round(self.costs.month_units),
                "forecast": round(self.costs.forecast_units),
                "budget": self.budget,
            },
            "storage_bytes": {"now": self.costs.size, "forecast": self.forecast_size},
            "policy": self.policy_name,
            "parameters": self.parameters.stated,
        }
