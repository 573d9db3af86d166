"""What a route may ask for: the broker's parts, and a caller of one kind."""

from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from jobcache.broker.access.credentials import Caller, Credentials, Kind
from jobcache.broker.access.enrollment import Enrollment
from jobcache.broker.access.evidence import Evidence
from jobcache.broker.core import Broker
from jobcache.broker.http.metrics import Metrics
from jobcache.contract import Refused, sha256
from jobcache.contract.validation import first_problem


@dataclass(frozen=True)
class Parts:
    """The objects that the routes of one application share."""

    broker: Broker
    credentials: Credentials
    enrollment: Enrollment
    evidence: Evidence
    metrics: Metrics
    public_url: str | None  # where devices reach this broker


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


def _caller(*kinds: Kind) -> Callable[..., Awaitable[str]]:
    # The gate has checked the secret. The scheme is here to describe it in the OpenAPI document.
    scheme = HTTPBearer(scheme_name=kinds[0], description=f"The {kinds[0]}'s secret.", auto_error=False)

    async def caller_id(request: Request, _: Annotated[object, Depends(scheme)]) -> str:
        caller: Caller | None = request.state.caller
        if caller is None:
            raise Refused("no_credential", f"Send the {kinds[0]}'s secret as `Authorization: Bearer …`.")
        if caller.kind not in kinds:
            raise Refused("wrong_credential", f"This route is for the {kinds[0]}, not a {caller.kind}.")
        return caller.id

    return caller_id


async def network_of(request: Request) -> str:
    """A tag for the caller's /24 or /48 network. It is too short to give the address away."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return sha256(str(ip_network((address.packed, 24 if address.version == 4 else 48), strict=False)))[:3]


Network = Annotated[str, Depends(network_of)]
Served = Annotated[Parts, Depends(_parts)]
DeviceId = Annotated[str, Depends(_caller("device"))]
GatewayId = Annotated[str, Depends(_caller("gateway"))]
OPERATOR_ONLY = Depends(_caller("operator"))
MONITOR_ONLY = Depends(_caller("monitor", "operator"))


class MessageRoute(APIRoute):
    """Reads a route's message strictly, straight from its bytes, and off the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        kind: Any = self.body_field.field_info.annotation

        async def handle_parsed(request: Request) -> Response:
            parsed = _Parsed(request.scope, request.receive)
            message = await run_in_threadpool(_read, kind, await parsed.body())
            if isinstance(message, str):
                raise Refused("malformed", message)
            parsed.message = message
            return await handle(parsed)

        return handle_parsed


def _read(kind: type[BaseModel], body: bytes) -> BaseModel | str:
    """The message, or its problem. A raised error would keep all that was parsed alive."""
    try:
        return kind.model_validate_json(body, strict=True)
    except ValidationError as error:
        return first_problem(error)


class _Parsed(Request):
    message: BaseModel

    async def json(self) -> BaseModel:
        return self.message
