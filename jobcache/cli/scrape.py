"""jobcache scrape: read one ad, with no store."""

from pathlib import Path
from textwrap import shorten

import click


@click.command("scrape")
@click.argument("url")
@click.option(
    "--html",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A saved copy of the page. Nothing is fetched.",
)
@click.option(
    "--replay",
    type=click.Path(exists=True, path_type=Path),
    help="Read from a HAR file or a folder of fixtures, in place of the network.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the whole Observation as JSON.")
@click.option("--discover", "as_source", is_flag=True, help="Treat URL as a source, and list its ads' URLs.")
@click.option("--browser", is_flag=True, help="Run the scripts of a page that shows nothing without them.")
def command(
    url: str, html: Path | None, replay: Path | None, as_json: bool, as_source: bool, browser: bool
) -> None:
    """Read one ad and print its fields. Exits with 1 if URL gives no open ad."""
    from jobcache.contract import FIELDS
    from jobcache.device.scrape import discover, scrape_url

    if html and replay:
        raise click.UsageError("Give --html or --replay, not both.")
    transport = None
    if replay:
        from jobcache.kit.recording import Replay

        transport = Replay(replay)
    if as_source:
        if html or as_json:
            raise click.UsageError("--discover takes neither --html nor --json.")
        click.echo("".join(f"{found}\n" for found in discover(url, transport, browser=browser)), nl=False)
        return
    scrape = scrape_url(url, html=html.read_bytes() if html else None, transport=transport, browser=browser)
    if scrape.observation is None:
        raise click.ClickException(_printable(scrape.summary))
    if as_json:
        click.echo(scrape.observation.model_dump_json(indent=2, exclude_none=True))
        return
    values = scrape.observation.values
    for name in FIELDS:
        if name in values and name not in ("description_html", "raw"):
            value = values[name]
            text = ", ".join(value) if isinstance(value, list) else str(value)
            click.echo(
                f"{name:17}{_printable(shorten(text, 200, placeholder=' …') if ' ' in text else text)}"
            )


def _printable(text: str) -> str:
    """A page's text must not steer the terminal."""
    return "".join(filter(str.isprintable, text))
