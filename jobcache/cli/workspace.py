"""jobcache workspace: track a job search."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from jobcache.cli import store_option

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def shared_side_options[F: Callable[..., Any]](function: F) -> F:
    """Add --store and --broker, which say where a workspace finds the shared ads."""
    broker_option = click.option(
        "--broker",
        envvar="JOBCACHE_BROKER",
        show_envvar=True,
        metavar="URL",
        help="Use this broker instead of a store, with the credential in JOBCACHE_GATEWAY_TOKEN.",
    )
    return store_option(broker_option(function))


@click.group("workspace")
def command() -> None:
    """Track a job search privately, on top of the shared ads."""


@command.command()
@click.argument("files", nargs=-1, type=FILE)
@shared_side_options
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8750, show_default=True, type=click.IntRange(0, 65535))
@click.option("--public-url", metavar="URL", help="The address that people reach it by, behind a proxy.")
def serve(
    files: tuple[Path, ...], store: str, broker: str | None, host: str, port: int, public_url: str | None
) -> None:
    """Serve the page, REST and live sync for FILES (default: workspace.db, made if absent)."""
    from contextlib import suppress

    from jobcache.api.workspaces import open_registry, workspace_app
    from jobcache.workspace.storage.links import address
    from jobcache.workspace.web import listen, server_for

    listener, url = listen(host, port)
    with listener, open_registry(files or [Path("workspace.db")], broker or store) as registry:
        server = server_for(workspace_app(registry, public_url))
        for workspace in registry.named:
            click.echo(f"{workspace.path.name}: {address(public_url or url, workspace.links['edit'])}")
        click.echo(f"Whoever has a link can edit. The API is described at {url}/openapi.json")
        with suppress(KeyboardInterrupt):
            server.run([listener])


@command.command("import")
@click.argument("file", type=FILE)
@click.argument("listing", metavar="LIST", type=EXISTING_FILE)
@shared_side_options
def import_list(file: Path, listing: Path, store: str, broker: str | None) -> None:
    """Track the jobs in LIST in the workspace FILE.

    LIST holds up to 5,000 links, one a line, or is a table in CSV, Excel, JSON or Parquet. Every row and
    column is kept, and each cell that can't be read is named.
    """
    from jobcache.api.workspaces import open_registry

    with open_registry([file], broker or store) as registry:
        (workspace,) = registry.named
        imported = workspace.import_list(listing)
        click.echo(f"Added {len(imported.added)}; {len(imported.known)} tracked already.")
        for line in imported.skipped + imported.problems:
            click.echo(line, err=True)
        if problem := workspace.sync().problem:
            click.echo(f"The ads will be read later: {problem}", err=True)
        for job in map(workspace.job, imported.added):
            if job["problem"]:
                click.echo(f"{job['url']}: {job['problem']}", err=True)


@command.command()
@click.argument("file", type=EXISTING_FILE)
@shared_side_options
@click.option("--remove", metavar="ID", help="Delete this fork, and end its links, devices and consent.")
def forks(file: Path, store: str, broker: str | None, remove: str | None) -> None:
    """List the copies that were made of the workspace FILE on its server."""
    from jobcache.api.workspaces import open_registry

    with open_registry([file], broker or store, create=False) as registry:
        (workspace,) = registry.named
        if remove:
            registry.remove_fork(workspace, remove)
        forks = registry.forks_of(workspace)
        for fork in forks:
            click.echo(f"{fork.id}  {fork.made_on or '':10}  {fork.name!r}")
        if not forks:
            click.echo(f"{file.name} has no forks.")


@command.command()
@click.argument("files", nargs=-1, required=True, type=EXISTING_FILE)
@shared_side_options
@click.option(
    "--min-cohort", default=10, show_default=True, type=click.IntRange(1), help="Workspaces in a row."
)
@click.option("--publish", is_flag=True, help="Also send the output to the shared side.")
def reduce(files: tuple[Path, ...], store: str, broker: str | None, min_cohort: int, publish: bool) -> None:
    """Run the reducers over FILES, and print their output as JSON Lines."""
    from jobcache.api.workspaces import open_registry
    from jobcache.workspace import reducers

    with open_registry(files, broker or store, create=False) as registry:
        for aggregate in reducers.reduce(registry, min_cohort):
            if publish:
                registry.named[0].gateway.shared.publish(aggregate)
            click.echo(aggregate.model_dump_json())
