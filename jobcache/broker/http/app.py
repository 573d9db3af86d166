"""The broker's HTTP face."""

import warnings
from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from jobcache.broker.access.credentials import Credentials
from jobcache.broker.access.enrollment import Enrollment
from jobcache.broker.access.evidence import Evidence
from jobcache.broker.core import Broker
from jobcache.broker.http import routes
from jobcache.broker.http.access import Parts
from jobcache.broker.http.gate import Gate, HttpLimits, refusal
from jobcache.broker.http.metrics import Counting, Metrics
from jobcache.common.client import Refusal
from jobcache.contract import VERSION, JobcacheError, Refused
from jobcache.store.bucket import Bucket

_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {
        "description": meaning,
        "content": {"application/json": {"schema": Refusal.model_json_schema()}},
    }
    for status, meaning in (("4XX", "Refused, for the reason named."), (503, "The store is unavailable."))
}


def create_app(
    broker: Broker,
    public_url: str | None = None,
    bucket: Bucket | None = None,
    limits: HttpLimits | None = None,
    routers: Iterable[APIRouter] = (),
) -> FastAPI:
    """The ASGI application. `public_url` is where devices reach it, and goes into their manifests.

    `routers` are served behind the same gate. The gateway's comes this way, as it needs a search index.
    """
    # FastAPI mutes this warning about its own code, but our models are built later, on first use.
    warnings.filterwarnings("ignore", "The 'alias' attribute", UnsupportedFieldAttributeWarning)
    # The documentation pages are off, as they load scripts from elsewhere. /openapi.json is served.
    app = FastAPI(
        title="jobcache broker", version=VERSION, docs_url=None, redoc_url=None, responses=_REFUSALS
    )
    credentials, metrics = Credentials(broker.store), Metrics(broker)
    app.state.parts = Parts(
        broker, credentials, Enrollment(broker), Evidence(broker, bucket), metrics, public_url
    )
    for router in (routes.device, routes.operator, routes.monitoring, *routers):
        app.include_router(router)
    for kind in (JobcacheError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Gate, credentials, limits or HttpLimits())
    app.add_middleware(Counting, metrics)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    """Every failure leaves with a name, the framework's own too."""
    if isinstance(error, HTTPException):
        reason = {404: "not_found", 405: "wrong_method"}.get(error.status_code, "malformed")
        response = refusal(request.scope, Refused(reason, error.detail), error.status_code)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        error = Refused("malformed", f"{'.'.join(map(str, problem['loc']))[:200]}: {problem['msg']}")
    assert isinstance(error, JobcacheError)
    return refusal(request.scope, error)
