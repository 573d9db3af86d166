"""jobcache import: ads from another tool's dump."""

from pathlib import Path

import click

from jobcache.cli import store_option

_SHOWN = 10


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@store_option
@click.option("--seen-at", metavar="DATE_OR_TIME", help="When the ads were seen, for rows that don't say.")
@click.option(
    "--day-first/--month-first",
    default=None,
    help="How to read 05/04/2025, if no other date in its column shows it.",
)
@click.option(
    "--problems",
    type=click.Path(dir_okay=False),
    help="Write every rejected row and dropped value to this .csv file.",
)
def command(
    file: Path, store: str, seen_at: str | None, day_first: bool | None, problems: str | None
) -> None:
    """Add the ads in FILE, from JobSpy, ats-scrapers, `jobcache export`, or any table with a URL and a title.

    It may be CSV, Excel, Parquet, JSON or JSON Lines. If rows are rejected, the others still go in, and the
    exit status is 1.
    """
    import polars as pl

    import jobcache
    from jobcache.query.export import write_table
    from jobcache.tabular.dumps import read_dump

    if problems and Path(problems).resolve() == file.resolve():
        raise click.UsageError("--problems would overwrite FILE.")
    next(read_dump(file), None)  # a file that can't be read must not leave an empty store behind
    with jobcache.open(store) as cache:
        imported = cache.import_ads(file, seen_at, day_first=day_first)
    click.echo(imported.headline)
    found = pl.concat([imported.rejected, imported.dropped])
    for row, reason in found.head(_SHOWN).select("row", "reason").iter_rows():
        click.echo(f"Row {row}: {reason}", err=True)
    if problems:
        write_table(iter([found]), problems)
    elif len(found) > _SHOWN:
        click.echo(f"And {len(found) - _SHOWN:,} more. --problems FILE writes them all.", err=True)
    if len(imported.rejected):
        raise SystemExit(1)
