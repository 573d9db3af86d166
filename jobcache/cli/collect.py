"""jobcache collect: read sources into the store."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jobcache.cli import store_option

if TYPE_CHECKING:
    from jobcache.broker import SourceResult
    from jobcache.kit.recording import Recorder, Replay

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("sources", nargs=-1)
@store_option
@click.option("--tag", help="Read the store's sources that have this tag. With SOURCES, give them the tag.")
@click.option("--whole", is_flag=True, help="Read every ad in full, even if its list says it is unchanged.")
@click.option(
    "--keep-responses/--no-keep-responses",
    default=None,
    help="Save raw responses for `jobcache reread`. The store remembers this.",
)
@click.option("--browser", is_flag=True, help="Run the scripts of pages that show nothing without them.")
@click.option(
    "--grouping", type=_EXISTING, help="Settings from the ad_grouping notebook. The store keeps them."
)
@click.option(
    "--record", type=click.Path(dir_okay=False, path_type=Path), help="Save the responses to a HAR file."
)
@click.option("--replay", type=_EXISTING, help="Read from a HAR file, in place of the network.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print a JSON line for each source, in place of a table."
)
def command(
    sources: tuple[str, ...],
    store: str,
    tag: str | None,
    whole: bool,
    keep_responses: bool | None,
    browser: bool,
    grouping: Path | None,
    record: Path | None,
    replay: Path | None,
    as_json: bool,
) -> None:
    """Read job boards, feeds, sitemaps or pages into the store.

    Each of SOURCES is a URL, an employer's name or domain, or a file of them. The store keeps them, and
    without SOURCES all that it keeps are read.

    If one fails, the others are stored and the exit status is 1.
    """
    import jobcache
    from jobcache.api.employers import named_in

    urls = named_in(sources)  # This comes first, so that a mistyped file name creates no store.
    if sources and not urls:
        raise click.UsageError("The sources are blank. Give a URL, or a file of them.")
    transport = _recording(record, replay)
    with transport or nullcontext(), jobcache.open(store, create=bool(urls)) as cache:
        collected = cache.collect(
            urls or None,
            transport,
            tag=tag,
            whole=whole,
            keep_responses=keep_responses,
            browser=browser,
            grouping=grouping,
        )
    click.echo(
        "\n".join(json.dumps(vars(result)) for result in collected) if as_json else collected.as_text()
    )
    if transport:
        click.echo(transport.summary, err=True)
    if collected.failed:
        count = f"{len(collected.failed)} of {len(collected)} sources failed."
        raise click.ClickException(f"{count} {_advice(collected.failed)}".strip())
    if collected.enrichment_errors:
        raise click.ClickException(" ".join(["The ads are stored.", *collected.enrichment_errors]))


def _advice(failed: list[SourceResult]) -> str:
    from jobcache.api.collecting import how_to_drop

    for result in failed:
        if result.error_code == "switched_off":
            return "`jobcache admin switches` lists the pauses, and `jobcache admin resume` ends one."
        if result.adapter_id and result.error_code != "waiting" and not result.found:
            return f"The store keeps {result.url}, and reports it as failing.\n{how_to_drop(result.url)}"
    return ""


def _recording(record: Path | None, replay: Path | None) -> Recorder | Replay | None:
    if record and replay:
        raise click.UsageError("Give --record or --replay, not both.")
    if record:
        from jobcache.device.net.network import NetworkTransport
        from jobcache.kit.recording import Recorder

        return Recorder(record, NetworkTransport())
    if replay:
        from jobcache.kit.recording import Replay

        return Replay(replay)
    return None
