"""jobcache collect: read sources into the store."""

from pathlib import Path

import click

from jobcache.cli import store_option


@click.command()
@click.argument("sources", nargs=-1, required=True)
@store_option
@click.option(
    "--grouping",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Grouping settings, as the ad_grouping notebook writes them. The store keeps them.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print a JSON line for each source, in place of a table."
)
def command(sources: tuple[str, ...], store: str, grouping: Path | None, as_json: bool) -> None:
    """Read job boards, feeds, sitemaps or pages into the store.

    Each of SOURCES is a URL, or a text or CSV file of them. If one fails, the others are stored and the
    exit status is 1.
    """
    import json

    import jobcache
    from jobcache.lab.collecting import urls_of

    urls = urls_of(sources)  # first, so that a mistyped file name creates no store
    with jobcache.open(store) as cache:
        collected = cache.collect(urls, grouping=grouping)
    click.echo(
        "\n".join(json.dumps(vars(result)) for result in collected) if as_json else collected.as_text()
    )
    if collected.failed:
        raise click.ClickException(f"{len(collected.failed)} of {len(collected)} sources failed.")
