"""The client side of a broker's HTTP face, for devices, gateways and the operator."""

import gzip
import ssl
from functools import cache
from ipaddress import ip_address
from typing import Any

import httpx
import msgspec
from pydantic import BaseModel, ValidationError

from jobcache.contract.base import Line, Model, Name
from jobcache.contract.errors import BadInput, Refused
from jobcache.contract.urls import host_of
from jobcache.contract.version import VERSION

type Body = Model | dict[str, Any] | bytes | None

# The refusals after which the same request may succeed.
PASSING = ("unreachable", "too_frequent", "store_unavailable")


class Refusal(Model):
    """The body of every answer that is not a success. `reason` is stable, and can be counted."""

    reason: Name
    message: Line


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def require_tls(url: str) -> None:
    """Refuse a plain HTTP address, unless it is on loopback."""
    if not is_loopback(host_of(url)) and not url.lower().startswith("https://"):
        raise BadInput(f"{url} is plain HTTP, which would show secrets to the network. Use https://.")


@cache
def own_tls() -> ssl.SSLContext:
    """The TLS context for the fleet's own servers. SSL_CERT_FILE names a private authority."""
    return httpx.create_ssl_context()


class BrokerClient:
    """Calls raise Refused, with the reason `unreachable` when no broker answers."""

    def __init__(self, url: str, secret: str | None = None, timeout: float = 30.0) -> None:
        require_tls(url)
        self.url = url.rstrip("/")
        self.far = not is_loopback(host_of(url))
        headers = {"user-agent": f"jobcache/{VERSION}", "content-type": "application/json"}
        if secret:
            if not (secret.isascii() and secret.strip().isprintable()):
                raise BadInput("The credential holds characters that no credential has. Copy it again.")
            headers["authorization"] = f"Bearer {secret.strip()}"
        # A proxy named in the environment must not see plain requests meant for loopback.
        self._http = httpx.Client(
            headers=headers, timeout=httpx.Timeout(timeout, connect=5), trust_env=self.far, verify=own_tls()
        )

    def ask[M: BaseModel](self, answer: type[M], method: str, path: str, body: Body = None) -> M:
        """Call, and check the answer. A newer broker may add members to it."""
        try:
            return answer.model_validate(self.call(method, path, body), extra="ignore")
        except ValidationError:
            raise Refused("unreachable", f"{self.url} answered, but not as a broker.") from None

    def call(self, method: str, path: str, body: Body = None) -> Any:
        """Send a message, or its JSON, and return the parsed answer."""
        content = body.model_dump_json(exclude_none=True).encode() if isinstance(body, Model) else body
        content = msgspec.json.encode(content) if isinstance(content, dict) else content
        headers = {}
        if content and self.far:
            content, headers = gzip.compress(content, 1), {"content-encoding": "gzip"}
        try:
            response = self._http.request(method, self.url + path, content=content, headers=headers)
        except httpx.RequestError as error:
            raise Refused("unreachable", f"The broker at {self.url} can't be reached: {error}") from None
        try:
            if response.is_success:
                return msgspec.json.decode(response.content or b"null")
            refusal = Refusal.model_validate_json(response.content)
        except ValueError:  # The answer is from a proxy or a captive portal.
            reason = "too_large" if response.status_code == 413 else "unreachable"
            raise Refused(
                reason, f"{self.url} answered HTTP {response.status_code}, not as a broker."
            ) from None
        raise Refused(refusal.reason, refusal.message)

    def close(self) -> None:
        self._http.close()
