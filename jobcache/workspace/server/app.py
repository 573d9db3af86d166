"""The workspace server: REST, the websockets and the page."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from jobcache.workspace.registry import WorkspaceRegistry
from jobcache.workspace.server import rest_jobs, rest_sharing, sockets
from jobcache.workspace.web import PAGE, VERSIONED, new_app


def create_app(registry: WorkspaceRegistry, public_url: str | None = None) -> FastAPI:
    """The app that serves these workspaces, and keeps them fresh while it runs."""

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with registry.kept_fresh():
            yield

    # Only the desktop window, which is served from loopback, may frame the page.
    app = new_app("jobcache workspace", "frame-ancestors http://127.0.0.1:*", lifespan=lifespan)
    app.state.registry, app.state.public_url = registry, public_url
    for module in (rest_jobs, rest_sharing, sockets):
        app.include_router(module.router)

    folder = _page_folder()
    html = _index().replace('"page/', f'"{folder}/')
    app.mount(f"/{folder}", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    def page(request: Request) -> HTMLResponse:
        return HTMLResponse(html.replace("{nonce}", request.scope["nonce"]))

    @app.get("/service-worker.js", include_in_schema=False)
    def service_worker() -> FileResponse:  # It can only serve the folder that it comes from.
        return FileResponse(PAGE / "service-worker.js")

    return app


def _index() -> str:
    """index.html, naming each module, so that browsers fetch them all at once and not import by import."""
    modules = [path.relative_to(PAGE) for path in sorted(PAGE.glob("*/*.js"), reverse=True)]
    links = (
        f'<link rel="modulepreload" href="page/{m.as_posix()}">' for m in modules if m.parts[0] != "desktop"
    )
    return (PAGE / "index.html").read_text(encoding="utf-8").replace("{preloads}", "".join(links))


def _page_folder() -> str:
    """A name for the page's files that changes when they do, so that browsers may keep them for good."""
    files = sorted(path for path in PAGE.rglob("*") if path.is_file())
    return VERSIONED + hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]
