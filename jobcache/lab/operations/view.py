"""How the operator's report looks: each function is one of its parts."""

import polars as pl

from jobcache.lab import bars, page, sources
from jobcache.lab.bars import Bar
from jobcache.lab.operations.health import FORECAST_DAYS
from jobcache.lab.operations.measures import UNSCORED
from jobcache.lab.operations.report import Operations
from jobcache.lab.window import ago

MAX_FINDINGS = 15
MAX_DEVICES = 12
MAX_FAULTS = 4

_ANSWER_WORDS = {
    "ad": "ads", "partial": "partial ads", "unchanged": "unchanged", "closed": "closed", "not_ad": "not ads",
    "list": "lists", "result": "enrichments",
}  # fmt: skip
_STANDING_COLOURS = {"revoked": page.RED, "suspect": page.AMBER, "trusted": page.GREEN}


def headline(report: Operations) -> page.Block:
    """The verdict, and the first findings with their commands."""
    lines: list[str | page.Block] = [
        page.advice(f"{'Act' if finding.urgent else 'Watch'}: {finding.message}", finding.command)
        for finding in report.findings[:MAX_FINDINGS]
    ]
    if more := len(report.findings) - len(lines):
        lines.append(f"And {more:,} more, in the summary.")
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
        page.note(" · ".join([str(report.window), *sources.sample_notices(report.sources)]))
        + page.verdict(report.verdict, level, lines)
        + page.tiles(tiles)
    )


def changes(report: Operations) -> page.Block:
    """What has changed since the previous run."""
    if (previous := report.previous) is None:
        new, closed = report.ads.total("new"), report.ads.total("closed")
        why = "The previous run was later" if report.parameters.previous else "There is no earlier run"
        return page.note(
            f"{why}, so nothing is compared. "
            f"In this window, {page.counted(new, 'ad')} arrived and {closed:,} closed."
        )
    before = {(found["check"], found["subject"]): found["message"] for found in previous["findings"]}
    now = {(found.check, found.subject): found.message for found in report.findings}
    # A finding also goes when its source is no longer read, or when a revocation falls out of the window.
    unsolved = report.stopped | dict.fromkeys(
        report.devices.filter("votes_stand")["device_id"], "left as it is"
    )
    rows = [("New", now[key]) for key in now if key not in before]
    rows += [(unsolved.get(key[1], "resolved").capitalize(), before[key]) for key in before if key not in now]
    rows += [
        (name.replace("_", " ").capitalize(), f"{was:,} → {value:,} ({value - was:+,})")
        for name, value in report.figures.items()
        if (was := previous["figures"].get(name, value)) != value
    ]
    table = pl.DataFrame(rows, ["what", "change"], orient="row")
    when = previous["as_of"][:16].replace("T", " ")
    return page.note(f"Compared with the run of {when} UTC.") + page.table(table, 40, "Nothing has changed.")


def source_health(report: Operations) -> page.Block:
    """Each source's state, and the fields that a source has stopped filling."""
    drift = report.ads.drift.drop("since", "recent").with_columns(
        pl.col("source").map_elements(sources.short, pl.String),
        pl.col("before", "now").map_elements(page.percent, pl.String),
    )
    steady = f"No source has stopped filling a field in the last {report.parameters.drift_days:g} days."
    return (
        sources.health_table(report.sources, report.window.end)
        + page.heading("Fields that have stopped filling")
        + page.table(drift, empty=steady)
    )


def work_chart(report: Operations) -> page.Block | None:
    """Charts of the ads' freshness, the devices' answers and their faults."""
    ages = [Bar(*band) for band in report.ads.ages.items()] if report.has_data else []
    answers = [Bar(_ANSWER_WORDS[name], count) for name, count in report.leases.answers.most_common()]
    faults = [
        Bar(name.replace("_", " "), count, colour=page.RED)
        for name, count in report.leases.faults.most_common(MAX_FAULTS)
    ]
    return bars.beside(
        bars.rows("Open ads", ages, "by when they were last confirmed"),
        bars.rows("Answers in this window", answers + faults, "faults are red" if faults else ""),
    )


def work(report: Operations) -> page.Block:
    """How many leases went out and expired, and the tasks that are due."""
    leases = report.leases
    queue = report.queue.select(tasks="kind", due="due", oldest=_ago(report, "oldest"))
    return page.paragraph(
        f"{page.counted(leases.total, 'lease')} went out, and {leases.expired:,} expired."
    ) + page.table(
        queue, empty="The past queue is not recorded." if report.parameters.is_past else "No task is due."
    )


def trust_chart(report: Operations) -> page.Block | None:
    """A chart of the least trusted devices' scores."""
    scored = report.devices.filter(~pl.col("standing").is_in(UNSCORED)).head(MAX_DEVICES)
    policy = report.policy
    scores = [
        Bar(
            device,
            score - policy.floor,
            text=f"{score:+.1f}",
            colour=_STANDING_COLOURS.get(standing, page.GREY),
        )
        for device, score, standing in scored.select("device_id", "score", "standing").rows()
    ]
    scale = (
        f"log odds of being bad: a newcomer has {policy.start:+g}, "
        f"a suspect {policy.suspect:+g}, and by {policy.revoke:+g} it is revoked"
    )
    return bars.rows("The least trusted devices", scores, scale, full=policy.revoke - policy.floor)


def trust(report: Operations) -> page.Block:
    """The devices, with their votes that wait or were outvoted."""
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


def checking(report: Operations) -> page.Block | None:
    """The real overhead beside the predicted one, and the devices that are kept off a family."""
    parts = []
    if overhead := report.overhead:
        predicted = " to ".join(dict.fromkeys(map(page.percent, overhead.predicted)))
        parts += [
            page.tiles({"Real overhead": page.percent(overhead.real), "Predicted overhead": predicted}),
            page.note(
                f"Overhead is the checks as a share of this window's {overhead.first_readings:,} first "
                "readings. The prediction is for a settled fleet, where 3% of the ads change each day. "
                "New devices, new ads and cheats cost more."
            ),
        ]
    if report.kept_off.height:
        kept = report.kept_off.rename({"family": "kept_off", "until": "tried_again"})
        parts += [page.heading("Devices that keep erring on one family"), page.table(kept, MAX_DEVICES)]
    return page.section("Checking", *parts)


def versions(report: Operations) -> page.Block:
    """The releases that devices run, and the adapters' versions that are not promoted."""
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
    """Request units and storage, with their forecasts."""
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
    """The actions that were logged in the window."""
    log = report.actions if report.actions["why"].count() else report.actions.drop("why")
    newest = report.sources.select(pl.col("listed_at").max()).item()
    return (
        page.table(log, empty="Nobody paused, revoked or rolled back anything in this window.")
        + page.note(
            "This report only reads. To carry out a command that it suggests, put `--reason WHY` in place of "
            "`--preview`. `jobcache admin actions` shows the reasons, and `jobcache admin undo` takes an id."
        )
        + report.parameters.colophon(policy=report.policy_name, last_read=ago(newest, report.window.end))
    )


def _ago(report: Operations, column: str) -> pl.Expr:
    return pl.col(column).map_elements(lambda moment: ago(moment, report.window.end), pl.String)


def _bytes(size: int | None) -> str:
    return "unknown" if size is None else f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
