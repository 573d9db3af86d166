"""jobcache demo: the whole path on the bundled sample, with no network."""

from pathlib import Path

import click

from jobcache.common.startup import quick_start


@click.command()
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="reports/demo", show_default=True,
    help="Where the store and the reports go. An earlier demo's store is replaced.",
)  # fmt: skip
def command(out: Path) -> None:
    """Collect the bundled sample with no network, and report on it.

    Two days of invented boards are read, and a fleet of six devices, one of which cheats, works in between.
    The last line printed is the path of the job market report.
    """
    from concurrent.futures import ThreadPoolExecutor

    click.echo("Collecting the bundled sample: two days of invented job boards, with no network…", err=True)
    from jobcache.lab.demo import sample_cache
    from jobcache.lab.reports import run_report

    with sample_cache(out, fleet=True) as cache:
        store = cache.store.name
    with quick_start(), ThreadPoolExecutor() as pool:
        operations, market = pool.map(
            lambda name: run_report(name, out, store=store), ("operations", "job_market")
        )
    click.echo(f"The ads are in {store} (other commands take it as --store)", err=True)
    click.echo("\nThe operator's report, on a broken board and a cheat that the demo planted:", err=True)
    click.echo(operations.html)
    click.echo(f"\nThe job market: {market.summary['verdict']}", err=True)
    click.echo(market.html)
