"""jobcache alerts: each saved search's new roles."""

from pathlib import Path

import click

from jobcache.cli import store_option

_BY_SUFFIX = {
    ".json": "json",
    ".jsonl": "json",
    ".html": "html",
    ".htm": "html",
    ".atom": "atom",
    ".xml": "atom",
}


@click.command()
@click.argument("names", nargs=-1)
@store_option
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "html", "atom"], False),
    help="By default text, or what the name of --output ends in.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Replace this file, and print nothing.",
)
@click.option(
    "--notify", "notifies", is_flag=True, help="Also send any new roles to the addresses in JOBCACHE_NOTIFY."
)
@click.option("--peek", is_flag=True, help="Mark nothing as seen.")
@click.option("--list", "lists", is_flag=True, help="Only list the saved searches.")
@click.option("--remove", is_flag=True, help="Only remove the named searches.")
def command(
    names: tuple[str, ...],
    store: str,
    style: str | None,
    output: Path | None,
    notifies: bool,
    peek: bool,
    lists: bool,
    remove: bool,
) -> None:
    """Report the roles that are new to each saved search, or to those with these NAMES.

    Each role is reported once. It counts as seen only after it has been written and sent, so a run that
    fails loses nothing. `jobcache search --save NAME` saves a search.
    """
    import jobcache
    from jobcache.common import notify
    from jobcache.common.files import atomic_write
    from jobcache.query.search import formats

    if remove and not names:
        raise click.UsageError("Name the searches to remove.")
    if notifies and not notify.is_configured():
        raise click.UsageError(f"--notify needs addresses in {notify.VARIABLE}.")
    with jobcache.open(store, create=False) as cache:
        saved = cache.searches.to_frame()
        if saved.is_empty():
            raise click.ClickException(
                "No search is saved. Save one with `jobcache search WORDS --save NAME`."
            )
        if output and output.expanduser().resolve() == cache.store.path:
            raise click.UsageError(f"{output} is the store itself.")
        if lists:
            for name, query, filters in saved.select("name", "query", "filters").iter_rows():
                click.echo(f"{name}: {query!r} {filters}")
            return
        if remove:
            for name in names:
                cache.searches.remove(name)
            return
        with cache.searches.alerts(*names, mark=not peek) as alerts:
            style = style or _BY_SUFFIX.get(output.suffix.lower() if output else "", "text")
            written = formats.FORMATS[style](alerts)
            if output:
                with atomic_write(output.expanduser()) as file:
                    file.write(written.encode())
            else:
                click.echo(written if style == "text" else written.encode(), nl=False)
            if notifies and (text := formats.as_text(alerts)):
                notify.notify(formats.headline(alerts), text)
