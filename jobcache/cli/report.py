"""jobcache report: run a notebook into a page, a summary and an exit code."""

import json
import signal
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from jobcache.cli import store_option
from jobcache.common.startup import quick_start

FAILED, UNHEALTHY = 1, 3


@click.command()
@click.argument("name")
@store_option
@click.option(
    "-p", "--parameter", "given", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter."
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="reports", show_default=True,
    help="Each run gets a dated folder in OUT/NAME.",
)  # fmt: skip
@click.option(
    "--timeout", type=click.IntRange(1), default=900, show_default=True, help="Seconds for each cell."
)
@click.option("-q", "--quiet", is_flag=True, help="Print nothing if all is well, so that cron sends no mail.")
@click.option(
    "--notify", is_flag=True,
    help="Send the verdict and the page to the Apprise addresses in JOBCACHE_NOTIFY. "
    "A problem is told when it starts and when it ends.",
)  # fmt: skip
@click.option(
    "--check", "max_hours", type=click.FloatRange(0, 24 * 366, min_open=True), metavar="HOURS",
    help="Run nothing, but give the verdict of the latest run, which must be no older than this.",
)  # fmt: skip
@click.pass_context
def command(
    context: click.Context,
    name: str,
    store: str,
    given: tuple[tuple[str, str], ...],
    out: Path,
    timeout: int,
    quiet: bool,
    notify: bool,
    max_hours: float | None,
) -> None:
    """Run a notebook as a report, and print the path of its page.

    NAME is job_market, operations or another of the bundled notebooks, or the path of your own.
    Exits with 0 if all is well, 1 if the report failed, and 3 if it ran and found the system unhealthy.
    """
    context.with_resource(quick_start())
    from jobcache.common import notify as messages
    from jobcache.lab import notebooks
    from jobcache.lab.reports import alerts, run_report
    from jobcache.lab.reports.runs import Runs

    source = notebooks.find(name)
    notebook = notebooks.read(source)
    parameters = {key: _value(text, notebook.defaults.get(key, "")) for key, text in given}
    if notebook.needs_store and (clash := parameters.keys() & {"out", "notify"}):
        raise click.UsageError(f"`-p {min(clash)}` is for plain papermill. Here, use --{min(clash)}.")
    if notify and not messages.is_configured():
        raise click.UsageError(f"--notify needs an address in the variable {messages.VARIABLE}.")
    named = context.get_parameter_source("store") is not ParameterSource.DEFAULT
    chosen = parameters.pop("store", None) or (store if named or notebook.needs_store else None)
    if max_hours:
        runs = Runs.of(source.stem, out, parameters)
        report = runs.check(timedelta(hours=max_hours))
        if notify:
            alerts.send(runs, report, is_new=False)
    else:
        # A scheduler ends a run that takes too long with SIGTERM, and `latest` must show that too.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        context.call_on_close(partial(signal.signal, signal.SIGTERM, usual))
        report = run_report(name, out, parameters, store=chosen, timeout=timeout, notify=notify)
    if not (quiet and report.healthy):
        for line in report.lines:
            click.echo(line, err=True)
        click.echo(report.html)
    context.exit(FAILED if report.failed else 0 if report.healthy else UNHEALTHY)


def _value(text: str, default: str) -> Any:
    """Text where the notebook's default is text, so that 1.10 stays 1.10. Otherwise JSON, if it is."""
    if default.startswith(("'", '"')):
        return text
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text
