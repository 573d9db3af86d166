"""jobcache sources: the list of sources that a store keeps."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from jobcache.cli import store_option

if TYPE_CHECKING:
    from jobcache import Cache

_sources = click.argument("sources", nargs=-1, required=True)
_SHOWN = ("url", "tags", "health", "problem", "open_ads", "last_read", "last_change")


@click.group()
def command() -> None:
    """Add, tag, pause, list and remove the sources that `jobcache collect` reads.

    Each of SOURCES is a URL, or a file of them.
    """


@command.command("list")
@store_option
@click.option("--tag", help="List only the sources with this tag.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each source.")
def list_(store: str, tag: str | None, as_json: bool) -> None:
    """List the sources, with their health and last change. Times are in UTC."""
    from jobcache.broker.ads.sources import list_sources
    from jobcache.contract.base import printable

    with _open(store) as cache:
        rows = cache.broker.read(list_sources, tag)
    if not as_json:
        click.echo(f"{'health':14}{'open ads':>8}  {'last read':18}{'last change':18}source")
    for row in rows:
        row |= {"last_read": _moment(row["listed_at"]), "last_change": _moment(row["last_change"])}
        if as_json:
            click.echo(json.dumps({name: row[name] for name in _SHOWN}))
            continue
        times = "".join(f"{(row[name] or '')[:16].replace('T', ' '):18}" for name in _SHOWN[-2:])
        tags = f"  [{', '.join(row['tags'])}]" if row["tags"] else ""
        problem = f"  ({' '.join(printable(row['problem']).split())})" if row["problem"] else ""
        click.echo(f"{row['health']:14}{row['open_ads']:8,}  {times}{row['url']}{tags}{problem}")


@command.command()
@_sources
@store_option
@click.option("--tag", "tags", multiple=True, help="Give them this tag. May be repeated.")
def add(sources: tuple[str, ...], store: str, tags: tuple[str, ...]) -> None:
    """Keep these sources for the next collect, without reading them."""
    from jobcache.api.collecting import urls_of

    urls = urls_of(sources)  # This comes first, so that a mistyped file name creates no store.
    with _open(store, create=True) as cache:
        click.echo(f"Added {cache.add_sources(urls, tags):,} of {len(urls):,}.")


@command.command()
@_sources
@store_option
@click.option("--add", "added", multiple=True, metavar="TAG", help="A tag to give. May be repeated.")
@click.option("--remove", "removed", multiple=True, metavar="TAG", help="A tag to take away.")
def tag(sources: tuple[str, ...], store: str, added: tuple[str, ...], removed: tuple[str, ...]) -> None:
    """Give these sources tags, or take tags away."""
    if not (added or removed):
        raise click.UsageError("Name a tag with --add or --remove.")
    with _open(store) as cache:
        cache.tag_sources(sources, added, removed)


@command.command()
@_sources
@store_option
@click.option("--reason", default="paused by hand", help="Why, for the store's log of actions.")
def pause(sources: tuple[str, ...], store: str, reason: str) -> None:
    """Skip these sources until they are resumed. Their ads stay."""
    with _open(store) as cache:
        cache.pause_sources(sources, reason)


@command.command()
@_sources
@store_option
def resume(sources: tuple[str, ...], store: str) -> None:
    """Read these paused sources again from now on."""
    with _open(store) as cache:
        cache.resume_sources(sources)


@command.command()
@_sources
@store_option
@click.option("--with-ads", is_flag=True, help="Delete the ads that only they list. This can't be undone.")
def remove(sources: tuple[str, ...], store: str, with_ads: bool) -> None:
    """Take these sources off the list. Their ads stay, unless you ask."""
    with _open(store) as cache:
        deleted = cache.remove_sources(sources, with_ads=with_ads)
    click.echo(f"Removed, with {deleted:,} ads." if with_ads else "Removed. The ads stay.")


def _open(store: str, create: bool = False) -> Cache:
    import jobcache

    return jobcache.open(store, create=create)


def _moment(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else None
