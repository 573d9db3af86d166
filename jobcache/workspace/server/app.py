"""The workspace server: REST, the websockets and the page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.responses import FileResponse

from jobcache.workspace.registry import WorkspaceRegistry
from jobcache.workspace.server import rest_jobs, rest_sharing, sockets
from jobcache.workspace.web import PAGE, new_app


def create_app(shelf: WorkspaceRegistry, public_url: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with shelf.kept_fresh():
            yield

    # Only the desktop window, which is served from loopback, may frame the page.
    app = new_app("jobcache workspace", "frame-ancestors http://127.0.0.1:*", lifespan=lifespan)
    app.state.shelf, app.state.public_url = shelf, public_url
    for module in (rest_jobs, rest_sharing, sockets):
        app.include_router(module.router)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    return app
