"""jobcache backup: a copy of a store that is in use."""

import click

from jobcache.cli import store_option


@click.command("backup")
@click.argument("file")
@click.option("--overwrite", is_flag=True, help="Replace FILE, once the new backup is whole.")
@store_option
def command(file: str, overwrite: bool, store: str) -> None:
    """Copy the store into one SQLite FILE, while others go on using it.

    The backup is a store itself: open it with --store FILE. Kept raw responses are not in it.
    """
    from jobcache.store import Store
    from jobcache.store.backup import back_up

    with Store(store, create=False) as opened:
        written = back_up(opened, file, overwrite=overwrite)
        click.echo(f"Backed up {opened.name} to {written} ({written.stat().st_size / 1e6:,.1f} MB).")
