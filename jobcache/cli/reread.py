"""jobcache reread: read ads again from their kept responses."""

import click

from jobcache.cli import store_option


@click.command("reread")
@click.argument("adapter", required=False)
@click.option("--apply", is_flag=True, help="Write the changes. Without it, only show them.")
@click.option("--json", "as_json", is_flag=True, help="Print every change, as JSON Lines.")
@store_option
def command(adapter: str | None, apply: bool, as_json: bool, store: str) -> None:
    """Have ADAPTER, or every adapter, read its ads again without fetching.

    It reads the responses that `jobcache collect --keep-responses` kept. Use it after an adapter was fixed.
    """
    import jobcache

    with jobcache.open(store, create=False) as cache:
        done = cache.reread(adapter, apply=apply)
    if as_json:
        click.echo(done.changes.write_ndjson().encode(), nl=False)
    click.echo(done.headline if as_json else repr(done), err=as_json)
    if not apply and done.changes.height:
        click.echo("That was a preview. Add --apply to write it.", err=as_json)
