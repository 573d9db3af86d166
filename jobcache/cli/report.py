"""jobcache report: run a notebook into a page, a summary and an exit code."""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from jobcache.cli import store_option

UNHEALTHY = 3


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
@click.pass_context
def command(
    context: click.Context,
    name: str,
    store: str,
    given: tuple[tuple[str, str], ...],
    out: Path,
    timeout: int,
    quiet: bool,
) -> None:
    """Run a notebook as a report, and print the path of its page.

    NAME is job_market, operations or another of the bundled notebooks, or the path of your own.
    Exits with 0 if all is well, 1 if the report failed, and 3 if it ran and found the system unhealthy.
    """
    from jobcache.lab import notebooks
    from jobcache.lab.reports import run_report

    notebook = notebooks.read(notebooks.find(name))
    defaults = notebooks.defaults(notebook)
    parameters = {key: _value(text, defaults.get(key, "")) for key, text in given}
    named = context.get_parameter_source("store") is not ParameterSource.DEFAULT
    needed = notebook.metadata.get("jobcache", {}).get("needs_store")
    chosen = parameters.pop("store", None) or (store if named or needed else None)
    report = run_report(name, out, parameters, store=chosen, timeout=timeout)
    if not (quiet and report.healthy):
        for line in report.lines:
            click.echo(line, err=True)
        click.echo(report.html)
    context.exit(0 if report.healthy else UNHEALTHY)


def _value(text: str, default: str) -> Any:
    """Text where the notebook's default is text, so that 1.10 stays 1.10. Otherwise JSON, if it is."""
    if default.startswith(("'", '"')):
        return text
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text
