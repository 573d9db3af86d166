"""The gateway over HTTP: one POST for each of its calls."""

from collections.abc import Callable
from typing import Any, get_protocol_members

from fastapi import APIRouter

from jobcache.broker.access.gateway import Finder, GatewayService
from jobcache.broker.http.access import GatewayId, MessageRoute, Served
from jobcache.contract.gateway import InviteRequest, SharedSide, signature_of


def gateway_router(find: Finder) -> APIRouter:
    """A route for each call that a workspace's gateway may make."""
    router = APIRouter(prefix="/v1/gateway", tags=["gateway"], route_class=MessageRoute)
    for call in sorted(get_protocol_members(SharedSide)):
        message_type, answer_type = signature_of(call)
        route = _route(call, find)
        route.__annotations__["message"] = message_type
        about = getattr(SharedSide, call).__doc__
        router.post(f"/{call}", name=call, description=about, response_model=answer_type)(route)
    return router


def _route(call: str, find: Finder) -> Callable[..., Any]:
    def route(message: Any, gateway: GatewayId, served: Served) -> Any:
        if isinstance(message, InviteRequest) and served.public_url:
            message = InviteRequest(cohort=message.cohort, broker_url=served.public_url)
        return getattr(GatewayService(served.broker, gateway, find), call)(message)

    return route
