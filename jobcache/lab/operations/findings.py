"""The rules that turn measures into findings. An urgent finding makes the system unhealthy."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from jobcache.lab.operations.health import Health
from jobcache.lab.page import counted, percent
from jobcache.lab.sources import TROUBLED, short
from jobcache.lab.window import ago, duration

OVERDUE_SHARE = 0.2
EXPIRED_SHARE = 0.2
MIN_COUNT = 5  # Below this, a share says little.


@dataclass(frozen=True)
class Finding:
    """A problem, and the command to start with. `check` and `subject` name it from one run to the next."""

    check: str
    subject: str
    urgent: bool
    message: str
    command: str


def findings_of(health: Health) -> Iterator[Finding]:
    """Apply every rule. Each names its command in short, and this completes it."""
    for rules in (_sources, _falls, _switches, _fields, _freshness, _work, _trust, _costs):
        for finding in rules(health):
            yield replace(finding, command=f"jobcache {finding.command} --store {health.store}")


def _preview(*order: str) -> str:
    return shlex.join(["admin", *order, "--preview"])


def _collect(url: str) -> str:
    return shlex.join(["collect", url])


def _sources(health: Health) -> Iterator[Finding]:
    troubled = health.sources.filter(pl.col("state").is_in(TROUBLED), pl.col("state") != "drifting")
    for url, state, problem in troubled.select("url", "state", "problem").rows():
        message, command = f"{short(url)} is {state}. {(problem or '').rstrip('.')}.", _collect(url)
        if state == "failing":
            message, command = f"{message} If it is mistyped or gone, pause it.", _preview("pause", url)
        if state == "fell":
            yield Finding("mass_closing", url, True, f"{short(url)} fell suddenly. {problem}", command)
        else:
            yield Finding("source", url, True, message, command)


def _falls(health: Health) -> Iterator[Finding]:
    """Find the sources whose ads are gone, though nothing failed."""
    counts = health.sources.filter(pl.col("state") != "paused").join(
        health.ads.by_source, left_on="url", right_on="board", how="left", maintain_order="left"
    )
    numbers = pl.col("found", "ads", "open", "closed", "closed_lately").fill_null(0)
    for url, listed, ads, still_open, closed, lately in counts.select("url", numbers).rows():
        if url in health.rolled_back and listed and not still_open:
            message = (
                f"A rollback has left {short(url)} with no open ad. Read it again, or undo the rollback."
            )
            yield Finding("emptied", url, True, message, _collect(url))
        elif ads >= MIN_COUNT and not still_open:
            message = f"{short(url)} has no open ad left, of the {ads:,} that it had. It may have moved."
            yield Finding("mass_closing", url, lately >= MIN_COUNT, message, _collect(url))
        elif closed >= MIN_COUNT and closed > still_open:
            message = f"{short(url)} closed {closed:,} ads, and has {still_open:,} left. It may have moved."
            yield Finding("mass_closing", url, False, message, _collect(url))
    if (health.ads.total("ads") or health.rolled_back) and not health.ads.total("open"):
        yield Finding("emptied", "", True, "The store has no open ad left.", "sources list")


def _switches(health: Health) -> Iterator[Finding]:
    others = health.switches.filter(pl.col("kind") != "source")
    for kind, target, since in others.select("kind", "target", "since").rows():
        name = f"{kind.replace('_', ' ')} {target}".strip()
        message = f"{name.capitalize()} was paused {ago(since, health.window.end)}."
        resume = _preview("resume", f"--{kind.replace('_', '-')}", *filter(None, [target]))
        yield Finding("switch", name, kind == "everything", message, resume)


def _fields(health: Health) -> Iterator[Finding]:
    for (source,), drifts in health.ads.drift.group_by("source", maintain_order=True):
        first = drifts.row(0, named=True)  # The recent ones are sorted first.
        verb = "has stopped filling" if first["recent"] else "still does not fill"
        message = (
            f"{short(source)} {verb} {', '.join(drifts['field'])}: "
            f"from {percent(first['before'])} to {percent(first['now'])} of its {first['among']}. "
            "Check its adapter against the site, and pause it until then."
        )
        yield Finding("field_drift", source, first["recent"], message, _preview("pause", source))


def _freshness(health: Health) -> Iterator[Finding]:
    overdue, total = health.ads.total("overdue"), health.ads.total("open")
    if overdue > OVERDUE_SHARE * total:
        message = f"{overdue:,} of {counted(total, 'open ad')} are overdue. Collect, or add devices."
        yield Finding("freshness", "", True, message, "collect")


def _work(health: Health) -> Iterator[Finding]:
    for kind, due, oldest in health.queue.select("kind", "due", "oldest").rows():
        if (waited := (health.window.end - oldest).total_seconds()) > health.settings.freshness_seconds:
            message = f"{counted(due, kind + ' task')} due, the oldest for {duration(waited)}."
            yield Finding("queue", kind, kind in ("discover", "observe"), message, "collect")
    expired, total = health.leases.expired, health.leases.total
    if expired >= MIN_COUNT and expired > EXPIRED_SHARE * total:
        message = f"{expired:,} of {total:,} leases expired. Devices may be sleeping or offline."
        yield Finding("leases", "", expired > total / 2, message, "admin devices")


def _trust(health: Health) -> Iterator[Finding]:
    if (waiting := health.votes("waiting")).height:
        waited = (health.window.end - min(waiting["oldest"])).total_seconds()
        if waited > health.settings.freshness_seconds:
            message = f"Votes have waited up to {duration(waited)} for a second device. Add or vouch for one."
            yield Finding("quarantine", "", False, message, "admin devices")
    for device in health.devices.filter(health.window.holds("revoked_at"), "votes_stand")["device_id"]:
        message = f"Device {device} was revoked, and its votes still stand. A rollback takes them back."
        yield Finding("revoked", device, False, message, _preview("rollback", "--device", device))
    if suspects := health.devices.filter(standing="suspect").height:
        message = f"{counted(suspects, 'device')} under suspicion, and being checked."
        yield Finding("suspects", "", False, message, "admin devices")
    shared = health.kept_off.filter("shared_fault").group_by("family", maintain_order=True).len()
    for family, count in shared.rows():
        message = (
            f"A shared fault keeps {counted(count, 'device')} off {family}: the site or a library may have "
            "changed. They come back by themselves once they read it correctly."
        )
        yield Finding("shared_fault", family, False, message, "admin devices")
    if health.policy.missed_its_budget:
        message = "The trust policy missed its error budget in its own study. Tune it again, or undo it."
        yield Finding("policy", "", False, message, "admin actions")
    for adapter, version in health.versions.filter(status="barred").select("adapter", "version").rows():
        message = f"{adapter} {version} is barred. Devices that run it need an update."
        yield Finding("version", f"{adapter} {version}", False, message, "admin devices")


def _costs(health: Health) -> Iterator[Finding]:
    costs, budget = health.costs, health.budget
    if budget and costs.forecast_units > budget:
        message = (
            f"Request units are heading for {percent(costs.forecast_units / budget)} of the month's budget, "
            f"with {percent(costs.month_units / budget)} spent. The broker will slow down to stay within it."
        )
        raised = _preview("configure", f"monthly_request_units={round(costs.forecast_units * 1.1)}")
        yield Finding("request_units", "", costs.month_units > 0.9 * budget, message, raised)
    limit = health.parameters.storage_limit_gb * 1e9
    if limit and (health.forecast_size or 0) > limit:
        full = (costs.size or 0) > limit
        message = (
            f"The store {'is' if full else 'will within a month be'} over its limit of {limit / 1e9:g} GB."
        )
        shorter = _preview("configure", f"retention_days={health.settings.retention_days / 2:g}")
        yield Finding("storage", "", full, message, shorter)
