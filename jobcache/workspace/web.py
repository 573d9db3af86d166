"""What the workspace server and the desktop window's panel share: headers, errors, and running uvicorn."""

import mimetypes
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jobcache.contract import VERSION, BadInput, JobcacheError
from jobcache.workspace.storage.inputs import NotFound, refusal
from jobcache.workspace.storage.links import ReadOnly, WrongLink

MAX_MESSAGE_BYTES = 8 * 2**20
PAGE = Path(__file__).with_name("page")
VERSIONED = "page-"  # This starts the name of a folder whose files never change.

# The text editor adds a style sheet of its own, for which each response has a nonce.
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self'; "
_POLICY += "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
_STATUSES = {WrongLink: 401, ReadOnly: 403, NotFound: 404, BadInput: 422, JobcacheError: 503}


class Problem(BaseModel):
    """The body of a refusal."""

    detail: str


def new_app(title: str, framing: str, **options: Any) -> FastAPI:
    """An app that serves the page's files under /page. `framing` ends its content security policy."""
    responses: Any = {status: {"model": Problem} for status in (400, 413, *_STATUSES.values())}
    options["telemetry"] = {"tracing": False, "logs": False}  # They would note addresses, which hold keys.
    app = FastAPI(title=title, version=VERSION, docs_url=None, redoc_url=None, responses=responses, **options)
    app.add_middleware(_Guard, policy=_POLICY + framing)
    app.add_exception_handler(JobcacheError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/page", StaticFiles(directory=PAGE))
    return app


async def _explain(_request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        error = refusal(error.errors()[0])
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    detail = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": detail}, status, {"www-authenticate": "Bearer"} if status == 401 else None)


class _Guard:
    """Adds the security headers, and refuses a large body before it is read."""

    def __init__(self, app: ASGIApp, policy: str) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                lasts = message["status"] == 200 and f"/{VERSIONED}" in scope["path"]
                caching = "max-age=31536000, immutable" if lasts else "no-cache"
                MutableHeaders(scope=message).update(
                    {
                        "content-security-policy": self._policy.format(nonce=nonce),
                        "referrer-policy": "no-referrer",
                        "x-content-type-options": "nosniff",
                        "cache-control": "no-store" if private else caching,
                    }
                )
            await send(message)

        app = self._app
        scope["nonce"] = nonce = secrets.token_urlsafe(16)
        if private := scope["type"] == "http" and "/api/" in scope["path"]:
            headers = Headers(scope=scope)
            if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_MESSAGE_BYTES:
                detail = f"A request must state its length, and hold at most {MAX_MESSAGE_BYTES >> 20} MiB."
                app = JSONResponse({"detail": detail}, 413)
        await app(scope, receive, send_guarded)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and its URL. Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise BadInput(f"Can't listen on {host}:{port}: {error.strerror}. Try another port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return listener, f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"


def server_for(app: FastAPI) -> uvicorn.Server:
    """A server that logs no request, as a Yjs client's address holds its key."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws_max_size=MAX_MESSAGE_BYTES, timeout_graceful_shutdown=3
    )
    return uvicorn.Server(config)


@contextmanager
def serving(app: FastAPI, port: int = 0) -> Iterator[str]:
    """Serve on loopback, from another thread, and give the URL. Port 0 takes any free one."""
    listener, url = listen("127.0.0.1", port)
    server = server_for(app)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
