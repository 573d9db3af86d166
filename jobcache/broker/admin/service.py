"""The operator's calls, on a store or on a remote broker."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from pydantic import Field, ValidationError

from jobcache.broker.access.credentials import Credentials, ServiceKind
from jobcache.broker.access.enrollment import MAX_MINUTES, Enrollment, Invitation
from jobcache.broker.admin.orders import Instruction, Outcome
from jobcache.broker.admin.overview import LISTINGS, Listing
from jobcache.broker.core import Broker
from jobcache.broker.state import devices
from jobcache.common.client import BrokerClient
from jobcache.contract import BadInput, Model, public_url
from jobcache.contract.base import Line, Name, Url
from jobcache.contract.enrollment import Credential
from jobcache.contract.validation import first_problem


class InvitationRequest(Model):
    """The terms on which to invite one device."""

    broker_url: Url | None = None  # by default, the one that the broker was told
    label: Line = ""
    cohort: Name | None = None
    vouched: bool = False
    minutes: float = Field(default=60, gt=0, le=MAX_MINUTES)


class CredentialRequest(Model):
    """Whom to issue a credential for."""

    kind: ServiceKind
    label: Line = ""


class Admin(ABC):
    """The operator's calls. `orders` lists what `order` takes."""

    def order(self, reason: str | None, **order: Any) -> Outcome:
        """Carry out an order or, with no reason, preview it: `order("spam", order="revoke", device=…)`."""
        return self.carry_out(_checked(Instruction, do=order, reason=reason))

    def add(self, urls: Iterable[str], freshness_seconds: float | None = None) -> Outcome:
        """Have the fleet read these sources. It needs no reason, and has no preview."""
        found = [public_url(url) for url in urls]
        return self.order("added", order="add", urls=found, freshness_seconds=freshness_seconds)

    def invite(self, broker_url: str | None = None, **terms: Any) -> Invitation:
        """Invite one device. The terms are those of `InvitationRequest`."""
        return self.invitation(_checked(InvitationRequest, broker_url=broker_url, **terms))

    def issue(self, kind: ServiceKind, label: str = "") -> Credential:
        """Make a credential. Its secret can't be shown again."""
        return self.credential(_checked(CredentialRequest, kind=kind, label=label))

    @abstractmethod
    def listing(self, name: Listing) -> list[dict[str, Any]]:
        """The rows of one of the operator's lists."""

    @abstractmethod
    def trace(self, device_id: str) -> list[dict[str, Any]]:
        """Each step of a device's scores, with the vote that caused it."""

    @abstractmethod
    def carry_out(self, instruction: Instruction) -> Outcome:
        """Apply an order that has been checked, or preview it."""

    @abstractmethod
    def invitation(self, request: InvitationRequest) -> Invitation:
        """Make a signed manifest on terms that have been checked."""

    @abstractmethod
    def credential(self, request: CredentialRequest) -> Credential:
        """Make the credential that a checked request asks for."""

    @abstractmethod
    def withdraw(self, credential_id: str) -> None:
        """End a gateway's, operator's or monitor's credential for good."""


class LocalAdmin(Admin):
    """The operator's calls on a broker in this process."""

    def __init__(self, broker: Broker, public_url: str | None = None) -> None:
        self._broker, self._public_url = broker, public_url
        self._credentials = Credentials(broker.store)

    def listing(self, name: Listing) -> list[dict[str, Any]]:
        return self._broker.read(LISTINGS[name])

    def trace(self, device_id: str) -> list[dict[str, Any]]:
        return self._broker.read(devices.trace, device_id)

    def carry_out(self, instruction: Instruction) -> Outcome:
        return instruction.carry_out(self._broker)

    def invitation(self, request: InvitationRequest) -> Invitation:
        if (url := request.broker_url or self._public_url) is None:
            raise BadInput(
                "Give the URL at which devices reach the broker, such as --url https://broker.example.com"
            )
        return Enrollment(self._broker).invite(url, **request.model_dump(exclude={"broker_url"}))

    def credential(self, request: CredentialRequest) -> Credential:
        return self._credentials.issue(request.kind, request.label)

    def withdraw(self, credential_id: str) -> None:
        self._credentials.revoke(credential_id)


class RemoteAdmin(Admin):
    """The same calls, made with an operator's credential."""

    def __init__(self, client: BrokerClient) -> None:
        self._client = client

    def listing(self, name: Listing) -> list[dict[str, Any]]:
        return list(self._client.call("GET", f"/v1/admin/lists/{name}"))

    def trace(self, device_id: str) -> list[dict[str, Any]]:
        return list(self._client.call("GET", f"/v1/admin/traces/{quote(device_id, safe='')}"))

    def carry_out(self, instruction: Instruction) -> Outcome:
        # The order is sent with its nulls, as a null may clear a setting.
        return self._client.ask(Outcome, "POST", "/v1/admin/orders", instruction.model_dump(mode="json"))

    def invitation(self, request: InvitationRequest) -> Invitation:
        return self._client.ask(Invitation, "POST", "/v1/admin/invitations", request)

    def credential(self, request: CredentialRequest) -> Credential:
        return self._client.ask(Credential, "POST", "/v1/admin/credentials", request)

    def withdraw(self, credential_id: str) -> None:
        self._client.call("DELETE", f"/v1/admin/credentials/{quote(credential_id, safe='')}")


def _checked[M: Model](kind: type[M], /, **members: Any) -> M:
    try:
        return kind.model_validate(members)
    except ValidationError as error:
        raise BadInput(re.sub(r"^do\.\w+\.", "", first_problem(error))) from None
