"""How the operator's report looks: each function is one of its parts."""

import polars as pl
from matplotlib.figure import Figure

from jobcache.lab import charts, page, sources
from jobcache.lab.operations.report import FORECAST_DAYS, Operations
from jobcache.lab.window import ago

MAX_FINDINGS = 15
MAX_DEVICES = 12

_STANDING_COLOURS = {"revoked": charts.RED, "suspect": charts.AMBER, "trusted": charts.GREEN}


def headline(report: Operations) -> page.Block:
    sample = [sources.SAMPLE_NOTICE] if sources.any_sample(report.sources) else []
    lines = [f"{'Act' if finding.urgent else 'Watch'}: {finding.message}" for finding in report.findings]
    if len(lines) > MAX_FINDINGS:
        lines[MAX_FINDINGS:] = [f"And {len(lines) - MAX_FINDINGS:,} more, in the summary."]
    level: page.Level = (
        "none" if not report.has_data else "bad" if not report.healthy else "warn" if lines else "good"
    )
    figures = report.figures
    tiles = {
        "Sources ailing": f"{figures['sources_in_trouble']:,} of {figures['sources']:,}",
        "Open ads": figures["open_ads"],
        "Overdue ads": figures["overdue_ads"],
        "Tasks due": figures["tasks_due"],
        "Votes waiting": figures["votes_waiting"],
        "Active devices": figures["active_devices"],
    }
    return (
        page.note(" · ".join([str(report.window), *sample]))
        + page.verdict(report.verdict, level, lines)
        + page.tiles(tiles)
    )


def changes(report: Operations) -> page.Block:
    if (previous := report.previous) is None:
        new, closed = report.ads.total("new"), report.ads.total("closed")
        return page.note(
            "There is no earlier run to compare with. "
            f"In this window, {page.counted(new, 'ad')} arrived and {closed:,} closed."
        )
    before = {(found["check"], found["subject"]): found["message"] for found in previous["findings"]}
    now = {(found.check, found.subject): found.message for found in report.findings}
    rows = [("New", now[key]) for key in now if key not in before]
    rows += [("Resolved", before[key]) for key in before if key not in now]
    rows += [
        (name.replace("_", " ").capitalize(), f"{was:,} → {value:,} ({value - was:+,})")
        for name, value in report.figures.items()
        if (was := previous["figures"].get(name, value)) != value
    ]
    table = pl.DataFrame(rows, ["what", "change"], orient="row")
    when = previous["as_of"][:16].replace("T", " ")
    return page.note(f"Compared with the run of {when} UTC.") + page.table(table, 40, "Nothing has changed.")


def source_health(report: Operations) -> page.Block:
    drift = report.ads.drift.with_columns(
        pl.col("source").map_elements(sources.short, pl.String),
        pl.col("before", "now").map_elements(page.percent, pl.String),
    )
    steady = f"No source has stopped filling a field in the last {report.parameters.drift_days:g} days."
    return (
        sources.health_table(report.sources, report.window.end)
        + page.heading("Fields that have stopped filling")
        + page.table(drift, empty=steady)
    )


def work_chart(report: Operations) -> Figure | None:
    if not report.has_data:
        return None
    chart, (ages, answers) = charts.figure(size=(9, 2.1), columns=2)
    charts.draw_bars(ages, list(report.ads.ages), list(report.ads.ages.values()))
    charts.name_panel(ages, "Open ads by when last confirmed")
    good, faults = report.leases.answers.most_common(), report.leases.faults.most_common(4)
    counts = dict(good + faults) or {"none": 0}
    colours = [charts.BLUE] * len(good) + [charts.RED] * len(faults) or [charts.GREY]
    charts.draw_bars(
        answers, [name.replace("_", " ") for name in counts], list(counts.values()), colours=colours
    )
    charts.name_panel(answers, "Answers and faults in this window")
    return chart


def work(report: Operations) -> page.Block:
    leases = report.leases
    queue = report.queue.select(tasks="kind", due="due", oldest=_ago(report, "oldest"))
    return page.paragraph(
        f"{page.counted(leases.total, 'lease')} went out, and {leases.expired:,} expired."
    ) + page.table(queue, empty="No task is due.")


def trust_chart(report: Operations) -> Figure | None:
    scored = report.devices.filter(~pl.col("standing").is_in(["vouched", "gateway"])).head(MAX_DEVICES)
    if scored.is_empty():
        return None
    policy = report.policy
    chart, (axes,) = charts.figure(size=(9, 1 + 0.25 * scored.height))
    colours = [_STANDING_COLOURS.get(standing, charts.GREY) for standing in scored["standing"]]
    axes.scatter(scored["score"], range(scored.height), c=colours, s=60, zorder=3)
    charts.label_rows(axes, scored["device_id"].to_list())
    marks = {
        "best": policy.floor,
        "newcomer": policy.start,
        "suspect": policy.suspect,
        "revoked": policy.revoke,
    }
    axes.set_xticks(list(marks.values()), [f"{name} ({score:g})" for name, score in marks.items()])
    axes.set_xlim(policy.floor - 1, max(policy.revoke, *scored["score"]) + 1)
    charts.name_panel(axes, "The least trusted devices: log odds of being bad")
    return chart


def trust(report: Operations) -> page.Block:
    held = [
        report.votes(state).select("device_id", pl.col("votes").alias(state))
        for state in ("waiting", "outvoted")
    ]
    devices = report.devices.head(MAX_DEVICES)
    for votes in held:
        devices = devices.join(votes, "device_id", "left", maintain_order="left")
    table = devices.select(
        pl.col("device_id").alias("device"),
        "standing",
        pl.col("waiting", "outvoted").fill_null(0),
        "version",
        last_seen=_ago(report, "seen_at"),
    )
    figures = report.figures
    standings = ", ".join(
        f"{count:,} {name}"
        for name, count in report.devices.group_by("standing").len().sort("standing").rows()
    )
    return page.paragraph(
        f"Devices: {standings or 'none'}. "
        f"In quarantine: {page.counted(figures['votes_waiting'], 'vote')} waiting "
        f"for a second device, and {figures['votes_outvoted']:,} outvoted in this window."
    ) + page.table(table, MAX_DEVICES, "")


def versions(report: Operations) -> page.Block:
    running = (
        report.devices.filter(pl.col("standing") != "revoked").drop_nulls("version").group_by("version").len()
    )
    fleet = ", ".join(
        f"{version} on {page.counted(count, 'device')}" for version, count in running.sort("version").rows()
    )
    unsettled = report.versions.filter(pl.col("status") != "promoted")
    return page.paragraph(f"jobcache {fleet}." if fleet else "No device has asked for work.") + page.table(
        unsettled, empty="No adapter version is on probation or barred."
    )


def costs(report: Operations) -> page.Block:
    spent = report.costs
    tiles = {
        "Request units this month": round(spent.month_units),
        "By the month's end": round(spent.forecast_units),
        "Monthly budget": round(report.budget) if report.budget else "none",
        "Storage": _bytes(spent.size),
        f"In {FORECAST_DAYS} days": _bytes(report.forecast_size),
    }
    return page.tiles(tiles) + page.note(
        "Request units estimate the cost on CockroachDB. Both forecasts continue the last week."
    )


def actions(report: Operations) -> page.Block:
    log = report.actions.select(
        "at", "kind", "reason", id="action_id", undone=pl.col("undone_at").is_not_null()
    )
    newest = report.sources.select(pl.col("listed_at").max()).item()
    return (
        page.table(log, empty="Nobody paused, revoked or rolled back anything in this window.")
        + page.note(
            "This report only reads. `jobcache admin` pauses a source, revokes a device or rolls back, "
            "each with a preview, a recorded reason and an undo. With `as_of` in the past, the queue, the "
            "devices' standing and the ads' values are still today's."
        )
        + report.parameters.colophon(policy=report.policy_name, last_read=ago(newest, report.window.end))
    )


def _ago(report: Operations, column: str) -> pl.Expr:
    return pl.col(column).map_elements(lambda moment: ago(moment, report.window.end), pl.String)


def _bytes(size: int | None) -> str:
    return "unknown" if size is None else f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
