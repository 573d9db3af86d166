"""Opening workspaces: each is handed a gateway to the shared side, and a reader for people's lists."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import httpx

from jobcache.api.gateways import LocalGateway, RemoteGateway
from jobcache.api.job_lists import read_jobs
from jobcache.broker.core import Broker
from jobcache.contract import BadInput
from jobcache.contract.gateway import Gateway
from jobcache.kit.registry import specs
from jobcache.store import Store
from jobcache.workspace import Workspace
from jobcache.workspace.devices import BROKER_PATH
from jobcache.workspace.registry import WorkspaceRegistry

if TYPE_CHECKING:
    from fastapi import FastAPI
    from starlette.types import Receive, Scope, Send

    from jobcache.api.cache import Cache

TOKEN_VARIABLE = "JOBCACHE_GATEWAY_TOKEN"


def open_workspace(
    path: str | os.PathLike[str], cache: Cache | str, transport: httpx.BaseTransport | None = None
) -> Workspace:
    """Open a private workspace on top of the shared ads, and make its file if it is absent.

    `cache` is a Cache, or a broker's URL, whose gateway credential is in JOBCACHE_GATEWAY_TOKEN.
    """
    gateway = (
        _remote(cache, transport) if isinstance(cache, str) else LocalGateway(lambda: cache.broker, transport)
    )
    return Workspace(Path(path), gateway, read_jobs)


@contextmanager
def open_registry(
    paths: Iterable[str | Path],
    shared: str,
    transport: httpx.BaseTransport | None = None,
    *,
    create: bool = True,
) -> Iterator[WorkspaceRegistry]:
    """Workspaces behind one gateway. `shared` is a broker's URL, or a store, which is opened on first use."""
    with ExitStack() as stack:

        def open_broker() -> Broker:
            store = Store(shared, create=create)
            stack.callback(store.close)
            return Broker(store, specs())

        remote = shared.startswith(("http://", "https://"))
        gateway = _remote(shared, transport) if remote else LocalGateway(open_broker, transport)
        yield stack.enter_context(WorkspaceRegistry(paths, lambda path: Workspace(path, gateway, read_jobs)))


def workspace_app(registry: WorkspaceRegistry, public_url: str | None = None) -> FastAPI:
    """The workspace server. On a store of its own it also serves that broker, for the desktop apps."""
    from jobcache.broker.http.app import create_app as create_broker_app
    from jobcache.workspace.server.app import create_app

    app, gateway = create_app(registry, public_url), registry.named[0].gateway
    if isinstance(gateway, LocalGateway):
        broker_app = cache(lambda: create_broker_app(gateway.broker()))

        async def broker(scope: Scope, receive: Receive, send: Send) -> None:
            await broker_app()(scope, receive, send)

        app.mount(BROKER_PATH, broker)
    return app


def _remote(url: str, transport: httpx.BaseTransport | None) -> Gateway:
    if not url.startswith(("http://", "https://")):
        raise BadInput(f"Expected a Cache or a broker's URL. For a store, pass jobcache.open({url!r}).")
    if not (credential := os.environ.get(TOKEN_VARIABLE)):
        raise BadInput(f"Set {TOKEN_VARIABLE} to a credential from `jobcache admin credential gateway`.")
    return RemoteGateway(url, credential, transport)
