"""jobcache changes: the change feed as JSON Lines."""

from pathlib import Path

import click

from jobcache.cli import store_option
from jobcache.cli.cursors import after_options, save_cursor, saved_cursor


@click.command()
@store_option
@after_options
@click.option("--since", metavar="DATE_OR_TIME", help="Only what changed at or after this time, in UTC.")
@click.option("--limit", type=click.IntRange(1), help="At most this many changes.")
def command(
    store: str, after: str | None, cursor_file: Path | None, since: str | None, limit: int | None
) -> None:
    """Print what happened to the ads, the oldest change first, as JSON Lines.

    Each line has cursor, at, ad_id, kind, field, before and after. Pass the last cursor as --after to go on.
    """
    from jobcache.query.changes import read_changes
    from jobcache.store import Store

    last = None
    with Store(store, create=False) as opened:
        for batch in read_changes(opened, saved_cursor(after, cursor_file), since, limit):
            if batch.height:
                click.echo(batch.write_ndjson().encode(), nl=False)
                last = batch["cursor"][-1]
    if last:
        save_cursor(last, cursor_file)
