"""The rules that turn measures into a verdict. An urgent finding makes the system unhealthy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from jobcache.api.collecting import how_to_drop
from jobcache.lab.page import counted, percent
from jobcache.lab.sources import TROUBLED, short
from jobcache.lab.window import ago, duration

if TYPE_CHECKING:
    from jobcache.lab.operations.report import Operations

OVERDUE_SHARE = 0.2
EXPIRED_SHARE = 0.2
MIN_COUNT = 5  # below this, a share says little


@dataclass(frozen=True)
class Finding:
    check: str
    subject: str  # with `check`, it names the same finding from one run to the next
    urgent: bool
    message: str


def findings_of(report: Operations) -> Iterator[Finding]:
    for rules in (_sources, _fields, _freshness, _work, _trust, _costs):
        yield from rules(report)


def _sources(report: Operations) -> Iterator[Finding]:
    for source in report.sources.filter(
        pl.col("state").is_in(TROUBLED), pl.col("state") != "drifting"
    ).iter_rows(named=True):
        message = f"{short(source['url'])} is {source['state']}. {source['problem']}"
        if source["state"] == "failing":
            message = f"{message.rstrip('.')}. {how_to_drop(source['url'])}"
        yield Finding("source", source["url"], True, message)
    emptied = (pl.col("closed") >= MIN_COUNT) & (pl.col("closed") > pl.col("open"))
    for source in (
        report.ads.by_source.drop_nulls("board").filter(emptied).sort("board").iter_rows(named=True)
    ):
        closed = f"closed {source['closed']:,} ads, and has {source['open']:,} left"
        message = f"{short(source['board'])} {closed}. It may have moved."
        yield Finding("mass_closing", source["board"], False, message)
    for switch in report.switches.filter(pl.col("kind") != "source").iter_rows(named=True):
        name = f"{switch['kind'].replace('_', ' ')} {switch['target']}".strip()
        when = ago(switch["since"], report.window.end)
        message = f"{name.capitalize()} was switched off {when}: {switch['reason']}"
        yield Finding("switch", name, switch["kind"] == "everything", message)


def _fields(report: Operations) -> Iterator[Finding]:
    for (source,), drifts in report.ads.drift.group_by("source", maintain_order=True):
        first = drifts.row(0, named=True)  # a recent one, if any is
        verb = "has stopped filling" if first["recent"] else "still does not fill"
        message = (
            f"{short(source)} {verb} {', '.join(drifts['field'])}: "
            f"from {percent(first['before'])} to {percent(first['now'])} of its {first['among']}. "
            "Check its adapter against the site."
        )
        yield Finding("field_drift", source, first["recent"], message)


def _freshness(report: Operations) -> Iterator[Finding]:
    overdue, total = report.ads.total("overdue"), report.ads.total("open")
    if overdue > OVERDUE_SHARE * total:
        message = (
            f"{overdue:,} of {counted(total, 'open ad')} are overdue. Run `jobcache collect`, or add devices."
        )
        yield Finding("freshness", "", True, message)


def _work(report: Operations) -> Iterator[Finding]:
    for lane in report.queue.iter_rows(named=True):
        if (
            waited := (report.window.end - lane["oldest"]).total_seconds()
        ) > report.settings.freshness_seconds:
            message = (
                f"{counted(lane['due'], lane['kind'] + ' task')} due, the oldest for {duration(waited)}."
            )
            yield Finding("queue", lane["kind"], lane["kind"] in ("discover", "observe"), message)
    leases = report.leases
    if leases.expired >= MIN_COUNT and leases.expired > EXPIRED_SHARE * leases.total:
        message = (
            f"{leases.expired:,} of {leases.total:,} leases expired. Devices may be sleeping or offline."
        )
        yield Finding("leases", "", leases.expired > leases.total / 2, message)


def _trust(report: Operations) -> Iterator[Finding]:
    waiting = report.votes("waiting")
    if waiting.height:
        waited = (report.window.end - min(waiting["oldest"])).total_seconds()
        if waited > report.settings.freshness_seconds:
            message = (
                f"Votes have waited up to {duration(waited)} for a second device. Add one, or vouch for one."
            )
            yield Finding("quarantine", "", False, message)
    for device in report.devices.filter(report.window.holds("revoked_at")).iter_rows(named=True):
        message = (
            f"Device {device['device_id']} was revoked: {device['why'].rstrip('.')}. "
            f"`jobcache admin rollback --device {device['device_id']}` previews taking back its votes."
        )
        yield Finding("revoked", device["device_id"], False, message)
    if suspects := report.devices.filter(standing="suspect").height:
        yield Finding(
            "suspects", "", False, f"{counted(suspects, 'device')} under suspicion, and being checked."
        )
    for row in report.versions.filter(status="barred").iter_rows(named=True):
        name = f"{row['adapter']} {row['version']}"
        yield Finding("version", name, False, f"{name} is barred. Devices that run it need an update.")


def _costs(report: Operations) -> Iterator[Finding]:
    costs, budget = report.costs, report.budget
    if budget and costs.forecast_units > budget:
        message = (
            f"Request units are heading for {percent(costs.forecast_units / budget)} of the month's budget, "
            f"with {percent(costs.month_units / budget)} spent. The broker will slow down to stay within it."
        )
        yield Finding("request_units", "", costs.month_units > 0.9 * budget, message)
    limit = report.parameters.storage_limit_gb * 1e9
    if limit and (report.forecast_size or 0) > limit:
        full = (costs.size or 0) > limit
        message = (
            f"The store {'is' if full else 'will within a month be'} over its limit of {limit / 1e9:g} GB."
        )
        yield Finding("storage", "", full, message)
