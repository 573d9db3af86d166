"""The address guard. A device sits in someone's home and fetches URLs that strangers chose."""

import re
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

import psutil

from jobcache.contract import TaskFailure

type Address = IPv4Address | IPv6Address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_HOME_PREFIX_LENGTH = 56  # what a home router is usually given; this machine's /64 is one part of it
_PRIVATE_NAME = re.compile(
    r"[^.]*|.*\.(arpa|corp|home|internal|intra|intranet|lan|local|localdomain|localhost|private|svc|[^a-z.][^.]*)"
)


def is_private_name(host: str) -> bool:
    """Whether a name is of a kind that only a private network resolves, such as `wiki` or `nas.lan`."""
    return _PRIVATE_NAME.fullmatch(host.lower().rstrip(".")) is not None


def resolve(host: str) -> list[Address]:
    """Every address that a name has, by the system's resolver."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise TaskFailure("network", f"The name {host} can't be found. Is it spelled right?") from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


def own_addresses() -> list[Address]:
    """The addresses of this machine's network interfaces."""
    return [
        ip_address(entry.address.partition("%")[0])
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6)
    ]


def is_public(address: Address, own: Iterable[Address] = ()) -> bool:
    """Whether an address is on the internet, and not in the home of a machine with the `own` addresses."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]), own)
        if address not in _GLOBAL_UNICAST:
            return False
    at_home = any(
        address in ip_network((mine, _HOME_PREFIX_LENGTH if mine.version == 6 else 32), strict=False)
        for mine in own
    )
    return address.is_global and not address.is_multicast and not at_home
