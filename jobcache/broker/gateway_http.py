"""The gateway over HTTP: one POST for each of its calls."""

from typing import Any, get_protocol_members

from fastapi import APIRouter, Request

from jobcache.broker.gateway import GatewayDesk
from jobcache.broker.http_access import GatewayId, MessageRoute, Served
from jobcache.contract import Refused
from jobcache.contract.gateway import InviteRequest, Query, SharedSide, signature_of

router = APIRouter(prefix="/v1/gateway", tags=["gateway"], route_class=MessageRoute)


def _cannot_search(_query: Query) -> list[str]:
    raise Refused("no_search", "This broker is served without a search index.")


def _add_route(call: str) -> None:
    message_type, answer_type = signature_of(call)

    def route(message: message_type, gateway: GatewayId, served: Served, request: Request) -> Any:  # type: ignore[valid-type]
        if isinstance(message, InviteRequest) and served.public_url:
            message = InviteRequest(cohort=message.cohort, broker_url=served.public_url)
        desk = GatewayDesk(served.broker, gateway, getattr(request.app.state, "find_ads", _cannot_search))
        return getattr(desk, call)(message)

    about = getattr(SharedSide, call).__doc__
    router.post(f"/{call}", name=call, description=about, response_model=answer_type)(route)


for _call in sorted(get_protocol_members(SharedSide)):
    _add_route(_call)
