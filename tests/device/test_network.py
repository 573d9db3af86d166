"""The address guard is tested with a fake resolver and fake sockets, so that no packet can leave."""

import time
from datetime import UTC, datetime
from ipaddress import ip_address

import httpcore
import httpx
import pytest

from jobcache.contract import BadInput, TaskFailure
from jobcache.device.env import open_env
from jobcache.device.net import body, pace
from jobcache.device.net.addresses import is_public
from jobcache.device.net.network import NetworkTransport
from jobcache.device.net.pace import Pace, Terms, retry_after

PUBLIC = "93.184.216.34"
EMPTY = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


class FakeSockets(httpcore.NetworkBackend):
    def __init__(self, *answers):
        self.answers = list(answers) or [EMPTY] * 10
        self.connected, self.tls_names = [], []

    def connect_tcp(self, host, port, timeout=None, **_):
        self.connected.append((host, port))
        stream = httpcore.MockStream(self.answers)
        stream.start_tls = lambda context, name, timeout: self.tls_names.append(name) or stream
        return stream


def guarded(sockets, **names):
    def resolve(host):
        return [ip_address(address) for address in names.get(host.split(".")[0], [host])]

    env = open_env(transport=NetworkTransport((), resolve=resolve, sockets=sockets, pace=Pace()))
    env.context.terms.interval = 0
    return env


def code_of(call, *args):
    with pytest.raises(TaskFailure) as failure:
        call(*args)
    return failure.value.code


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "ff0e::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::10.0.0.1",
        "64:ff9b:1::1",
        "2002:a00:1::",
    ],
)
def test_a_name_with_any_address_that_is_not_public_is_refused(address):
    sockets = FakeSockets()
    assert code_of(guarded(sockets, jobs=[PUBLIC, address]).fetch, "https://jobs.test/") == "blocked_address"
    assert sockets.connected == []


def test_the_homes_own_addresses_are_not_public():
    own = [ip_address("2a02:8100:1:100::5"), ip_address(PUBLIC)]
    assert not is_public(ip_address("2a02:8100:1:101::1"), own)
    assert not is_public(ip_address(PUBLIC), own)
    assert is_public(ip_address("2a02:8100:2::1"), own)
    assert is_public(ip_address("64:ff9b::8.8.8.8"), own)


@pytest.mark.parametrize("url", ["https://jobs.test:8443/", "ftp://jobs.test/", "https://me:pw@jobs.test/"])
def test_only_plain_web_addresses_are_fetched(url):
    sockets = FakeSockets()
    assert code_of(guarded(sockets, jobs=[PUBLIC]).fetch, url) in ("blocked_address", "bad_url")
    assert sockets.connected == []


def test_it_connects_to_the_checked_address_and_names_never_share_a_connection():
    sockets = FakeSockets()
    env = guarded(sockets, one=[PUBLIC], two=[PUBLIC])
    for url in ("https://one.test/a", "https://one.test/b", "https://two.test/a"):
        env.fetch(url)
    assert sockets.connected == [(PUBLIC, 443)] * 2
    assert sockets.tls_names == ["one.test", "two.test"]


def test_a_redirect_into_the_home_is_refused():
    sockets = FakeSockets(EMPTY, b"HTTP/1.1 302 Found\r\nLocation: http://router.test/\r\n\r\n")
    env = guarded(sockets, jobs=[PUBLIC], router=["192.168.0.1"])
    assert code_of(env.fetch, "https://jobs.test/") == "blocked_address"
    assert sockets.connected == [(PUBLIC, 443)]


def test_a_loopback_site_is_read_only_when_listed(site):
    site.pages["/"] = "hello"
    assert code_of(open_env(transport=NetworkTransport(())).fetch, site.url) == "blocked_address"
    assert site.requests == []
    assert open_env(transport=NetworkTransport()).fetch(site.url).body == b"hello"


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n"]
)
def test_a_dripping_server_meets_the_overall_deadline(site, start):
    def drip(handler):
        handler.wfile.write(start)
        for _ in range(900):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    site.pages["/"] = drip
    env = open_env(transport=NetworkTransport())
    env.context.terms.seconds = 0.3
    assert code_of(env.fetch, site.url) == "timeout"


def test_a_body_that_is_cut_short_is_a_failure(site):
    def cut(handler):
        handler.close_connection = True
        return 200, {"content-length": 100}, "half"

    site.pages["/"] = cut
    assert code_of(open_env(transport=NetworkTransport()).fetch, site.url) == "network"


def test_crawl_delay_spaces_requests(site):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.15"
    env = open_env(transport=NetworkTransport(pace=Pace()))
    started = time.monotonic()
    for path in "abc":
        env.fetch(f"{site.url}/{path}")
    assert time.monotonic() - started >= 0.3


def test_retry_after_pauses_the_whole_host(site):
    site.pages["/a"] = 429, {"retry-after": 120}, ""
    env = open_env(transport=NetworkTransport(pace=Pace()))
    assert code_of(env.fetch, f"{site.url}/a") == code_of(env.fetch, f"{site.url}/b") == "rate_limited"
    assert site.paths == ["/robots.txt", "/a"]


def test_a_long_wait_is_handed_back():
    pace = Pace()
    pace.wait_turn("jobs.test", 600, Terms())
    pace.wait_turn("other.test", 600, Terms())
    with pytest.raises(TaskFailure) as failure:
        pace.wait_turn("jobs.test", 600, Terms())
    assert failure.value.code == "declined"
    assert 500 < failure.value.retry_after <= 600


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("Fri, 01 Jan 2027 00:02:00 GMT", 120),
        ("-3", 0),
        ("1e99", 86_400),
        ("nan", None),
        ("soon", None),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after(header, datetime(2027, 1, 1, tzinfo=UTC)) == seconds


def throttling(refusals, headers):
    left = iter(range(refusals))
    return lambda handler: "hello" if next(left, None) is None else (429, headers, "")


def test_a_throttled_request_waits_as_asked_and_later_ones_slow_down(site):
    site.pages["/a"] = throttling(1, {"retry-after": 0.3})
    env = open_env(transport=NetworkTransport(pace=Pace()))
    started = time.monotonic()
    assert env.fetch(f"{site.url}/a").body == b"hello"
    env.fetch(f"{site.url}/b")
    assert time.monotonic() - started >= 0.3 + 0.25


def test_a_host_that_never_stops_throttling_is_given_up(site, monkeypatch):
    monkeypatch.setattr(pace, "MAX_REFUSALS", 2)
    site.pages["/a"] = throttling(99, {"retry-after": 0})
    env = open_env(transport=NetworkTransport(pace=Pace()))
    env.context.terms.patience = 120
    assert code_of(env.fetch, f"{site.url}/a") == "rate_limited"
    assert site.paths.count("/a") == 2


def test_a_dripping_body_is_dropped_long_before_the_deadline(site, monkeypatch):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 200\r\n\r\n")
        for _ in range(200):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    monkeypatch.setattr(body, "SLOW_SECONDS", 0.2)
    site.pages["/"] = drip
    assert code_of(open_env(transport=NetworkTransport()).fetch, site.url) == "timeout"


class Wrapper(httpx.BaseTransport):
    def __init__(self):
        self.handle_request = httpx.HTTPTransport().handle_request


@pytest.mark.parametrize("transport", [httpx.HTTPTransport, Wrapper])
def test_a_user_s_real_transport_is_paced(site, transport):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.15"
    env, started = open_env(transport=transport()), time.monotonic()
    for path in "abc":
        env.fetch(f"{site.url}/{path}")
    assert time.monotonic() - started >= 0.3


def test_a_mock_transport_is_not_paced():
    slow = httpx.MockTransport(lambda request: httpx.Response(200, text="User-agent: *\nCrawl-delay: 600"))
    env = open_env(transport=slow)
    assert [env.fetch(f"https://jobs.test/{path}").status for path in "ab"] == [200, 200]


@pytest.fixture
def behind_proxy(monkeypatch):
    """An Env whose proxy is at a private address, and whose resolver knows few outside names."""
    monkeypatch.setenv("https_proxy", "http://ann:pw@proxy.test:3128")
    monkeypatch.setenv("no_proxy", "direct.test")
    known = {
        "proxy.test": "10.0.0.9",
        "direct.test": PUBLIC,
        "router.test": "192.168.0.1",
        "10.1.1.1": "10.1.1.1",
    }

    def resolve(host):
        if host not in known:
            raise TaskFailure("network", "The name can't be found.")
        return [ip_address(known[host])]

    sockets = FakeSockets()
    env = open_env(transport=NetworkTransport((), resolve=resolve, sockets=sockets, pace=Pace()))
    env.context.terms.interval = 0
    return env, sockets


def test_https_goes_through_the_proxy_unless_it_is_exempt(behind_proxy):
    env, sockets = behind_proxy
    assert env.fetch("https://jobs.test/").status == env.fetch("https://direct.test/").status == 200
    assert sockets.connected == [("10.0.0.9", 3128), (PUBLIC, 443)]
    assert sockets.tls_names == ["jobs.test", "direct.test"]


@pytest.mark.parametrize("host", ["router.test", "10.1.1.1", "wiki", "payroll.corp", "nas.local."])
def test_the_proxy_never_hears_of_a_private_host(behind_proxy, host):
    env, sockets = behind_proxy
    assert code_of(env.fetch, f"https://{host}/") == "blocked_address"
    assert sockets.connected == []


def test_a_company_s_own_authority_is_trusted_once_it_is_named(site, tmp_path, monkeypatch):
    url = site.secure(tmp_path / "authority.pem")
    site.pages["/"] = "hello"
    with pytest.raises(TaskFailure, match="SSL_CERT_FILE"):
        open_env(transport=NetworkTransport()).fetch(url)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    assert open_env(transport=NetworkTransport()).fetch(url).body == b"hello"
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "missing.pem"))
    with pytest.raises(BadInput, match="REQUESTS_CA_BUNDLE"):
        NetworkTransport()
