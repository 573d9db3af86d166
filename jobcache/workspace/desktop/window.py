"""The desktop window: a local page with the device's panel, and the workspace's own page in a frame.

The panel is served from this machine under a secret of its own, so the workspace's server can
never reach the local controls.
"""

import secrets
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Header

from jobcache.contract import JobcacheError
from jobcache.workspace.desktop.app import Desktop
from jobcache.workspace.storage.links import WrongLink
from jobcache.workspace.web import new_app, serving


def panel_app(desktop: Desktop, secret: str) -> FastAPI:
    """The app behind the window's controls. It answers only callers that know the secret."""

    def authorize(authorization: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(authorization.encode(), f"Bearer {secret}".encode()):
            raise WrongLink

    api = APIRouter(prefix="/api", dependencies=[Depends(authorize)])

    @api.get("/panel")
    def panel() -> dict[str, Any]:
        assert desktop.device
        bound, current = desktop.bindings.workspaces, desktop.bindings.current
        return {
            "workspaces": {key: binding.signed.manifest.workspace_name for key, binding in bound.items()},
            "current": current,
            "url": bound[current].url,
            "policy": bound[current].signed.manifest.device.manifest.contribution_policy,
            "paused": desktop.bindings.paused,
            "problem": desktop.problem,
            "status": desktop.device.status(),
            "limits": desktop.device.limits,
        }

    @api.get("/server")
    def server() -> dict[str, bool]:
        return {"reachable": desktop.server_answers()}

    @api.put("/paused", status_code=204)
    def pause(paused: Annotated[bool, Body()]) -> None:
        desktop.pause(paused)

    @api.patch("/limits", status_code=204)
    def set_limits(changes: dict[str, Any]) -> None:
        desktop.set_limits(changes)

    @api.put("/current", status_code=204)
    def switch(workspace_id: Annotated[str, Body()]) -> None:
        desktop.switch(workspace_id)

    app = new_app(
        "jobcache desktop", "frame-src http: https: blob:; frame-ancestors 'none'", openapi_url=None
    )
    app.include_router(api)
    return app


def open_window(desktop: Desktop, once_shown: Callable[[Any], None] | None = None) -> None:
    """Show the window, and work until it is closed. `once_shown` gets the window, on another thread."""
    try:
        import webview
    except ImportError:
        raise JobcacheError("The desktop app needs its extra: pip install 'jobcache[desktop]'") from None

    secret = secrets.token_urlsafe(24)
    desktop.start()
    try:
        with serving(panel_app(desktop, secret)) as url:
            webview.settings["ALLOW_DOWNLOADS"] = True
            window = webview.create_window(
                "jobcache",
                f"{url}/page/window.html#{secret}",
                width=1240,
                height=740,
                min_size=(720, 480),
                text_select=True,
            )
            webview.start(once_shown, [window])
    except webview.errors.WebViewException as error:
        raise JobcacheError(f"No window could be opened: {error}") from None
    finally:
        desktop.stop()
