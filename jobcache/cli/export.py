"""jobcache export: the ads as a file."""

from pathlib import Path

import click

from jobcache.cli import store_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@store_option
@click.option("--status", type=click.Choice(["open", "expired", "closed"], False), help="Only these ads.")
@click.option("--fields", metavar="A,B", help="Only these fields, beside the ids, status and times.")
def command(file: Path, store: str, status: str | None, fields: str | None) -> None:
    """Write the ads to a .parquet, .csv or .jsonl FILE."""
    from jobcache.lab.page import counted
    from jobcache.query.export import export
    from jobcache.store import Store

    with Store(store, create=False) as opened:
        click.echo(f"Wrote {counted(export(opened, file, fields, status), 'ad')} to {file}")
