"""`jobcache group`: find the roles in any table of ads."""

from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv, .parquet or .jsonl file.  [default: FILE's name with -roles.csv]",
)
@click.option("--grouping", metavar="FILE", help="Settings, as the ad_grouping notebook writes them.")
@click.option("--threshold", type=click.FloatRange(0, 1, min_open=True), help="Higher joins fewer ads.")
@click.option("--across-places", is_flag=True, default=None, help="One text in several cities is one role.")
@click.option(
    "--translations", is_flag=True, default=None, help="Join translations (needs the models extra)."
)
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 03/04/2026.")
def command(
    file: Path, output: Path | None, grouping: str | None, day_first: bool | None, **changes: object
) -> None:
    """Group a table of ads into roles, and write it again with a role_id column.

    FILE is CSV, Parquet or JSON Lines, such as a JobSpy export. It needs a title, an organization (or
    company) and a description.
    """
    from jobcache.contract.enrichment import Grouping
    from jobcache.lab.page import counted
    from jobcache.query.export import write_table
    from jobcache.tabular.grouping import group_ads

    given = {name: value for name, value in changes.items() if value is not None}
    grouped = group_ads(file, Grouping.load(grouping).model_copy(update=given), day_first=day_first)
    target = output or file.with_name(f"{file.stem}-roles.csv")
    write_table(iter([grouped]), target)
    roles = grouped["role_id"].n_unique()
    click.echo(f"{counted(grouped.height, 'ad')} are {counted(roles, 'role')}. Wrote {target}.")
