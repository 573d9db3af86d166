"""The polite fetch: robots.txt, redirects one hop at a time, and bounded size and time.

Requests go straight to a transport. With no httpx.Client in between there are no cookies, and no
redirect that we have not checked.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import httpx

from jobcache.contract import VERSION, Response, TaskFailure
from jobcache.contract.dock import API_KEY
from jobcache.contract.leases import SAVED_PAGE
from jobcache.device.net.body import read_body
from jobcache.device.net.network import TIMEOUTS, PacedIfLive
from jobcache.device.net.pace import DEFAULT_PAUSE, Terms, retry_after
from jobcache.device.net.robots import MAX_ROBOTS_BYTES, TOKEN, Robots
from jobcache.device.net.secrets import Secret

USER_AGENT = f"{TOKEN}/{VERSION} (collects public job ads; obeys robots.txt)"
MAX_REDIRECTS = 5
MAX_BYTES = 64 * 2**20
MAX_STREAM_BYTES = 2**30
MAX_STREAM_SECONDS = 900.0

_REDIRECTS = (301, 302, 303, 307, 308)
_OURS_TO_SET = ("accept-encoding", "authorization", "cookie", "host", "proxy-authorization", "user-agent")


@dataclass
class FetchContext:
    """The terms on which one lease, or one call, fetches, and what it has used."""

    terms: Terms = field(default_factory=Terms)
    accept_language: str = "en"
    secret: Secret | None = None
    # Local controls. They see each request's host and each piece's size, and may raise `declined`.
    permit: Callable[[str], None] = lambda host: None
    spend: Callable[[int], None] = lambda size: None
    requests: int = 0
    bytes_read: int = 0

    def count(self, size: int) -> None:
        self.bytes_read += size
        self.spend(size)
        self.check_wanted()

    def check_wanted(self) -> None:
        if self.terms.cancelled.is_set():
            raise TaskFailure("declined", "The device stopped.")


class Fetcher:
    """A transport, and what we know of robots.txt behind it. Threads may share one."""

    def __init__(self, transport: httpx.BaseTransport) -> None:
        self._transport = PacedIfLive(transport)
        self._robots = Robots()

    @contextmanager
    def open(
        self,
        url: str,
        context: FetchContext,
        *,
        json: Any = None,
        headers: Mapping[str, str] | None = None,
        follow_redirects: bool = True,
        large: bool = False,
    ) -> Iterator[tuple[Response, Iterator[bytes]]]:
        """The answer to a request, without a body, and its body in pieces."""
        target = _parse(url)
        asked = {name.lower(): value for name, value in (headers or {}).items()}
        keyed = {name: value for name, value in asked.items() if API_KEY in value and name != "cookie"}
        extra = {name: value for name, value in asked.items() if name not in (*_OURS_TO_SET, *keyed)}
        terms = replace(context.terms, seconds=MAX_STREAM_SECONDS) if large else context.terms
        secret, needs_secret = context.secret, False
        if secret and keyed:
            secret = secret.for_a_header()
        for _ in range(MAX_REDIRECTS + 1):
            paced = replace(terms, crawl_delay=self._check_robots(target, context))
            sent, sent_headers = target, extra
            if secret and keyed and secret.may_go_to(target):
                sent_headers = extra | secret.fill_in(keyed)
            elif secret and (secret.is_for(target) or (needs_secret and secret.may_go_to(target))):
                sent = secret.put_into(target)
            with self._exchange(sent, context, paced, sent_headers, json, secret) as answer:
                if (
                    secret
                    and not keyed
                    and sent is target
                    and answer.status_code in (401, 403)
                    and secret.may_go_to(target)
                ):
                    needs_secret = True  # the source's other addresses get its secret only if they need it
                    continue
                if secret:
                    answer.headers = _without(secret, answer.headers)
                if follow_redirects and (location := _redirect(target, answer)):
                    # A source that has moved on its own host takes its secret along.
                    needs_secret |= sent is not target
                    target, json = location, json if answer.status_code in (307, 308) else None
                    continue
                received = dict(answer.headers.items())
                for name in ("set-cookie", SAVED_PAGE):
                    received.pop(name, None)
                method = "GET" if json is None else "POST"
                fetched_at = answer.extensions.get("fetched_at") or datetime.now(UTC)  # a replay's is past
                body = read_body(answer, target.host, MAX_STREAM_BYTES if large else MAX_BYTES, context.count)
                yield (
                    Response(str(target), url, answer.status_code, received, b"", fetched_at, method),
                    secret.out_of_body(body) if secret else body,
                )
                return
        raise TaskFailure("bad_response", f"{url} redirects more than {MAX_REDIRECTS} times.")

    def _check_robots(self, url: httpx.URL, context: FetchContext) -> float:
        """Refuse what robots.txt bars. Returns its Crawl-delay."""
        origin = f"{url.scheme}://{url.netloc.decode()}"
        rules = self._robots.rules(origin, lambda address: self._download_robots(address, context))
        if not rules.can_fetch(origin + url.raw_path.decode(), TOKEN):
            raise TaskFailure("robots", f"The robots.txt of {url.host} does not allow {url.path}")
        return rules.crawl_delay(TOKEN) or 0.0

    def _download_robots(self, address: str, context: FetchContext) -> bytes:
        target = _parse(address)
        try:
            for _ in range(MAX_REDIRECTS + 1):
                with self._exchange(target, context, replace(context.terms, interval=0), {}, None) as answer:
                    if location := _redirect(target, answer):
                        target = location
                        continue
                    text = b""
                    if answer.is_success:
                        for piece in read_body(answer, target.host, MAX_BYTES, context.count):
                            text += piece
                            if len(text) > MAX_ROBOTS_BYTES:
                                # Drop a rule of robots.txt that was cut off, as half of it could allow more
                                # than the whole.
                                return text[: max(text.rfind(b"\n", 0, MAX_ROBOTS_BYTES), 0)]
                    return text
        except TaskFailure as failure:
            if failure.code != "not_recorded":
                raise
        return b""

    @contextmanager
    def _exchange(
        self,
        url: httpx.URL,
        context: FetchContext,
        terms: Terms,
        headers: Mapping[str, str],
        json: Any,
        secret: Secret | None = None,
    ) -> Iterator[httpx.Response]:
        context.check_wanted()
        context.permit(url.raw_host.decode())
        request = httpx.Request(
            "GET" if json is None else "POST",
            url,
            json=json,
            headers={
                "user-agent": USER_AGENT,
                "accept": "*/*",
                "accept-encoding": "gzip",
                "accept-language": context.accept_language,
                **headers,
            },
            extensions={"jobcache": terms, "timeout": TIMEOUTS, "jobcache.secret": secret},
        )
        context.requests += 1
        try:
            with closing(self._transport.handle_request(request)) as answer:
                _check_status(url, answer)
                yield answer
        except httpx.TimeoutException:
            raise TaskFailure("timeout", f"{url.host} did not answer in time.") from None
        except httpx.RequestError as error:
            reason = secret.out_of(str(error)) if secret else error
            raise TaskFailure("network", f"The connection to {url.host} failed: {reason}") from None


def _parse(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        parsed = base.join(url) if base else httpx.URL(url)
        usable = parsed.scheme in ("http", "https") and parsed.host and not parsed.userinfo
    except httpx.InvalidURL, ValueError:
        usable = False
    if not usable:
        what = f"{base.host} redirects to something that" if base else repr(url[:200])
        raise TaskFailure("bad_url", f"{what} is not a plain web address.")
    return parsed


def _without(secret: Secret, headers: httpx.Headers) -> httpx.Headers:
    return httpx.Headers([(name, secret.out_of(value)) for name, value in headers.items()], encoding="utf-8")


def _redirect(url: httpx.URL, answer: httpx.Response) -> httpx.URL | None:
    if answer.status_code not in _REDIRECTS or "location" not in answer.headers:
        return None
    return _parse(answer.headers["location"], url)


def _check_status(url: httpx.URL, answer: httpx.Response) -> None:
    status = answer.status_code
    if status < 300:
        return
    wait = retry_after(answer.headers.get("retry-after"))
    if status == 429 or (status in _REDIRECTS and (wait or 0) > DEFAULT_PAUSE):
        wait = DEFAULT_PAUSE if wait is None else wait
        raise TaskFailure("rate_limited", f"{url.host} asked us to wait {wait:.0f} s (HTTP {status}).", wait)
    if status >= 500:
        raise TaskFailure("server_error", f"{url.host} answered HTTP {status} for {url.path}", wait)
