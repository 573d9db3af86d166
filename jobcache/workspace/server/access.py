"""Who is calling the REST API: the workspace that their link is for, and what it allows."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from jobcache.workspace.core import Workspace
from jobcache.workspace.registry import WorkspaceRegistry
from jobcache.workspace.storage.links import ReadOnly

_bearer = HTTPBearer(auto_error=False, description="The part of a workspace's link after the #.")


@dataclass(frozen=True)
class _Caller:
    workspace: Workspace
    holder: str  # "edit", "read", or a device's handle


async def _registry(request: Request) -> WorkspaceRegistry:
    registry: WorkspaceRegistry = request.app.state.registry
    return registry


async def _server_url(request: Request) -> str:
    return str(request.app.state.public_url or request.base_url).rstrip("/")


Registry = Annotated[WorkspaceRegistry, Depends(_registry)]
ServerUrl = Annotated[str, Depends(_server_url)]


def _caller(
    registry: Registry, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> _Caller:
    key = bearer.credentials if bearer else ""
    workspace = registry.find(key)
    return _Caller(workspace, workspace.links.holder(key))


Caller = Annotated[_Caller, Depends(_caller)]


async def _readable(caller: Caller) -> Workspace:
    return caller.workspace


async def _editable(caller: Caller) -> Workspace:
    if caller.holder == "read":
        raise ReadOnly
    return caller.workspace


Readable = Annotated[Workspace, Depends(_readable)]
Editable = Annotated[Workspace, Depends(_editable)]
