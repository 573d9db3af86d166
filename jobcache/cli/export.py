"""jobcache export: the ads as a file."""

from pathlib import Path

import click

from jobcache.cli import store_option
from jobcache.cli.cursors import after_options, save_cursor, saved_cursor


@click.command()
@click.argument("file")
@store_option
@click.option(
    "--status", type=click.Choice(["open", "expired", "stale", "closed"], False), help="Only these ads."
)
@click.option("--fields", metavar="A,B", help="Only these fields, beside the ids, status and times.")
@click.option("--as-of", metavar="DATE_OR_TIME", help="The ads as the store showed them then, in UTC.")
@after_options
def command(
    file: str,
    store: str,
    status: str | None,
    fields: str | None,
    as_of: str | None,
    after: str | None,
    cursor_file: Path | None,
) -> None:
    """Write the ads to a .parquet, .csv or .jsonl FILE, which may be s3://bucket/key.

    With a cursor, only the ads that changed after it are written. One that is gone has the status `removed`.
    """
    from jobcache.query.export import export
    from jobcache.query.snapshot import Snapshots
    from jobcache.store import Store

    if as_of and cursor_file:
        raise click.UsageError("Give --as-of or --cursor-file, not both.")
    with Store(store, create=False) as opened:
        written = export(Snapshots(opened), file, fields, status, as_of, saved_cursor(after, cursor_file))
    save_cursor(written.cursor, cursor_file)
    onward = f". Next time, use --after {written.cursor}" if after and not cursor_file else ""
    click.echo(f"Wrote {written:,} {'ad' if written == 1 else 'ads'} to {file}{onward}")
