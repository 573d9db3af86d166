"""A company's proxy and its own certificate authority, as the usual environment variables name them."""

import os
import ssl
from functools import cache
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from jobcache.contract import BadInput

_AUTHORITIES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def proxies() -> dict[str, httpcore.Proxy]:
    """The proxy for http and for https, where HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names one."""
    named, found = getproxies(), {}
    for scheme in ("http", "https"):
        if address := named.get(scheme) or named.get("all"):
            try:
                proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
            except ValueError, httpx.InvalidURL:
                proxy = None
            if proxy is None or proxy.url.scheme not in ("http", "https"):
                # The address is left out of the message, as it may hold a password.
                raise BadInput(f"{scheme.upper()}_PROXY or ALL_PROXY must be like http://proxy.example:3128")
            tls = tls_context() if proxy.url.scheme == "https" else None
            found[scheme] = httpcore.Proxy(str(proxy.url), proxy.raw_auth, ssl_context=tls)
    return found


def settings() -> tuple[tuple[str, str], ...]:
    """The variables that a transport is built from. A notebook may set them after its first request."""
    return tuple(
        item for item in os.environ.items() if item[0] in _AUTHORITIES or item[0].lower().endswith("_proxy")
    )


def goes_direct(url: httpx.URL) -> bool:
    """Whether NO_PROXY exempts this address."""
    return bool(proxy_bypass(url.netloc.decode()))


def tls_context() -> ssl.SSLContext:
    """A TLS context that trusts the public authorities, the system's, and those in the environment."""
    return _tls_context(tuple((name, path) for name in _AUTHORITIES if (path := os.environ.get(name))))


@cache
def _tls_context(named: tuple[tuple[str, str], ...]) -> ssl.SSLContext:
    context = httpx.create_ssl_context(trust_env=False)
    if not named:
        context.load_default_certs()
    for path, name in {path: name for name, path in named}.items():
        try:
            if name == "SSL_CERT_DIR" or Path(path).is_dir():
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(path)
        except OSError as error:
            raise BadInput(f"{name} names {path}, which is no file of certificates: {error}") from None
    return context
