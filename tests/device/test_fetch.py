import gzip

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcache.contract import TaskFailure, Validators
from jobcache.device import env as env_module
from jobcache.device.env import open_env
from jobcache.device.net import fetch

SITE = "https://jobs.test"


class Web(httpx.BaseTransport):
    """Answers by URL, or by path on SITE, with a body or with (status, headers, body)."""

    def __init__(self, pages):
        self.pages, self.requests = pages, []
        self.env = open_env(transport=self)

    def handle_request(self, request):
        self.requests.append(request)
        page = self.pages.get(str(request.url).removeprefix(SITE), (404, {}, b""))
        if isinstance(page, Exception):
            raise page
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        return httpx.Response(
            status, headers=headers, content=iter(body if isinstance(body, list) else [body])
        )

    def outcome(self, path):
        try:
            return self.env.fetch(SITE + path).status
        except TaskFailure as failure:
            return failure.code


def moved(location, status=302):
    return status, {"location": location}, b""


@pytest.mark.parametrize(
    ("robots", "outcome"),
    [
        (b"User-agent: *\nDisallow: /jobs", "robots"),
        (b"User-agent: job\nAllow: /\nUser-agent: *\nDisallow: /", "robots"),
        (b"User-agent: jobcache/0.1.0\rDisallow: /", "robots"),
        (b"\xef\xbb\xbfUser-agent: *\r\nDisallow: /jobs", "robots"),
        (b"User-agent: *\nDisallow: /\nUser-agent: JobCache\nDisallow: /admin", 200),
        (b"User-agent: jobcache\nDisallow: /a\n\nUser-agent: jobcache\nDisallow: /jobs", "robots"),
        (b"User-agent: *\nDisallow: /\nAllow: /jobs", 200),
        (b"User-agent: *\nDisallow: /jobs\nAllow: /jobs", 200),
        (b"User-agent: *\nDisallow: /*?id=1$", "robots"),
        pytest.param(
            b"#\n" * 256_000 + b"User-agent: *\nDisallow: /\n" + b"#\n" * 99_000, "robots", id="long"
        ),
        ((401, {}, b"User-agent: *\nDisallow: /"), 200),
        ((429, {}, b""), "rate_limited"),
        ((503, {}, b""), "server_error"),
        (httpx.ConnectError("no route"), "network"),
        (moved("https://other.test/rules"), "robots"),
        (moved("/robots.txt"), 200),
    ],
)
def test_robots_txt_is_obeyed(robots, outcome):
    web = Web(
        {"/robots.txt": robots, "/jobs?id=1": b"", "https://other.test/rules": b"User-agent: *\nDisallow: /"}
    )
    assert web.outcome("/jobs?id=1") == outcome
    assert any(request.url.path == "/jobs" for request in web.requests) == (outcome == 200)


def test_each_hop_of_a_redirect_meets_its_own_robots_txt():
    web = Web(
        {"/a": moved("https://other.test/a"), "https://other.test/robots.txt": b"User-agent: *\nDisallow: /"}
    )
    assert web.outcome("/a") == "robots"


def test_five_redirects_are_followed_and_no_more():
    web = Web({f"/{n}": moved(f"/{n + 1}") for n in range(6)} | {"/6": b"end"})
    response = web.env.fetch(f"{SITE}/1")
    assert (response.requested_url, response.url, response.body) == (f"{SITE}/1", f"{SITE}/6", b"end")
    assert web.outcome("/0") == "bad_response"
    assert web.env.fetch(f"{SITE}/0", follow_redirects=False).status == 302


@pytest.mark.parametrize(
    "location", ["file:///notes.txt", "https://me:pw@jobs.test/", "http://jobs.test:x/", "mailto:a@b.test"]
)
def test_a_redirect_to_no_web_address_fails(location):
    assert Web({"/a": moved(location)}).outcome("/a") == "bad_url"


@pytest.mark.parametrize(("status", "method"), [(303, "GET"), (307, "POST")])
def test_a_post_is_repeated_only_where_the_redirect_says_so(status, method):
    assert Web({"/a": moved("/b", status)}).env.fetch(f"{SITE}/a", json={}).method == method


def test_it_names_itself_and_neither_keeps_nor_sends_cookies():
    web = Web(
        {"/a": (302, {"location": "/b", "set-cookie": "s=1"}, b""), "/b": (200, {"set-cookie": "s=2"}, b"")}
    )
    response = web.env.fetch(f"{SITE}/a", headers={"Cookie": "mine", "User-Agent": "Mozilla"})
    assert "set-cookie" not in response.headers
    assert all(
        "cookie" not in r.headers and r.headers["user-agent"].startswith("jobcache/") for r in web.requests
    )


@given(st.lists(st.binary(max_size=20), min_size=1, max_size=3), st.integers(1, 40_000), st.integers(1, 200))
def test_gzip_is_inflated_however_it_is_cut(members, repeats, step):
    sent = b"".join(gzip.compress(member * repeats) for member in members)
    pieces = [sent[at : at + step] for at in range(0, len(sent), step)]
    web = Web({"/a": (200, {"content-encoding": "gzip"}, pieces)})
    assert web.env.fetch(f"{SITE}/a").body == b"".join(member * repeats for member in members)


@pytest.mark.parametrize(
    ("encoding", "body", "outcome"),
    [
        ("identity", bytes(2**20 + 1), "too_large"),
        ("gzip", gzip.compress(bytes(2**21)), "too_large"),
        ("gzip", gzip.compress(b"a list")[:-4], "bad_response"),
        ("gzip", b"plain text", "bad_response"),
        ("br", b"?", "bad_response"),
        ("gzip", gzip.compress(b"a list") + b"\r\n", 200),
    ],
    ids=range(6),
)
def test_a_large_or_broken_body_fails_by_name(monkeypatch, encoding, body, outcome):
    monkeypatch.setattr(fetch, "MAX_BYTES", 2**20)
    assert Web({"/a": (200, {"content-encoding": encoding}, body)}).outcome("/a") == outcome


def test_a_reading_asks_once_within_a_bounded_cache(monkeypatch):
    monkeypatch.setattr(env_module, "CACHE_BYTES", 30_000)
    web = Web({f"/{name}": bytes(10_000) for name in "abc"})
    for name in "aabacab":
        web.outcome(f"/{name}")
    assert [request.url.path for request in web.requests] == ["/robots.txt", "/a", "/b", "/c", "/b"]


def test_a_changed_response_is_kept_for_the_adapter():
    web = Web({"/a": (200, {"etag": 'W/"2"'}, b"new")})
    assert not web.env.unchanged(Validators(url=f"{SITE}/a", etag='W/"1"'))
    assert web.env.fetch(f"{SITE}/a").body == b"new"
    assert web.env.unchanged(Validators(url=f"{SITE}/a", etag='W/"2"'))
    assert [request.headers.get("if-none-match") for request in web.requests] == [None, 'W/"1"']
