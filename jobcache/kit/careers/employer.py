"""What a user knows of an employer: a name, a domain or both."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from jobcache.contract import BadInput, host_of, normalize_url
from jobcache.kit import registry
from jobcache.kit.careers.links import site_name

MAX_NAME_LENGTH = 200

_DOMAIN = re.compile(r"(?P<scheme>https?://)?[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}/?", re.IGNORECASE)
_NO_NAME = re.compile(r":/|[\\\x00-\x1f]|^[./~]|^(?:htt?ps?|www)\b|^\w+:\S|\w\.[a-z]{2,}/|^\W*$")


@dataclass(frozen=True)
class Employer:
    """Either part may be empty."""

    name: str
    domain: str = ""

    @classmethod
    def checked(cls, name: str | None, domain: str | None = None) -> Self:
        """Make an employer from what a user typed. A domain may be written as any address on it."""
        if not isinstance(name, str | None) or not isinstance(domain, str | None):
            raise BadInput("An employer's name and domain are texts.")
        name, domain = " ".join((name or "").split()), (domain or "").strip()
        if len(name) > MAX_NAME_LENGTH or (_NO_NAME.search(name) if name else not domain):
            raise BadInput(f"{name!r:.80} is not an employer's name.")
        host = domain and host_of(domain if "://" in domain else f"https://{domain}")
        if host and "." not in host:
            raise BadInput(f"{domain!r:.80} is not a domain. It should look like example.com")
        return cls(name, host)

    def __str__(self) -> str:
        return f"{self.name} ({self.domain})" if self.name and self.domain else self.name or self.domain

    @property
    def site_name(self) -> str:
        """The "acme" of "www.acme.co.uk"."""
        return site_name(f"https://{self.domain}") if self.domain else ""


def employer_at(address: str, name: str = "", *, is_home: bool = False) -> Employer | None:
    """The employer that a bare domain stands for. None for a board, or for the address of one page.

    With https:// before it, a domain is a source like any other, unless it `is_home`.
    """
    if (written := _DOMAIN.fullmatch(address)) and (is_home or not written["scheme"]):
        with suppress(BadInput):
            employer = Employer.checked(name, address)
            if all(
                adapter.spec.generic
                for adapter in registry.chain(normalize_url(f"https://{employer.domain}"))
            ):
                return employer
    return None
