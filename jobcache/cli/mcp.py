"""jobcache mcp: a workspace's tools for an agent."""

import click

from jobcache.cli.workspace import shared_side_options


@click.command("mcp")
@click.argument("workspace", metavar="[FILE_OR_LINK]", envvar="JOBCACHE_WORKSPACE", default="workspace.db")
@shared_side_options
def command(workspace: str, store: str, broker: str | None) -> None:
    """Offer a workspace to an agent, over MCP on standard input and output.

    Name its file (default: workspace.db), or a link to it on a server. JOBCACHE_WORKSPACE may hold either.
    """
    from jobcache.workspace.server.agents import mcp_server
    from jobcache.workspace.storage.links import split_address

    if workspace.startswith(("http://", "https://")):
        mcp_server(*split_address(workspace)).run()
        return

    import httpx

    from jobcache.api.workspaces import open_registry
    from jobcache.workspace.server.app import create_app

    with open_registry([workspace], broker or store) as registry, registry.kept_fresh():
        in_process = httpx.ASGITransport(create_app(registry))
        mcp_server("http://localhost", registry.named[0].links["edit"], in_process).run()
