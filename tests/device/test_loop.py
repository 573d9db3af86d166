import _thread
import threading
import time
from types import SimpleNamespace

import httpx
import pytest

from jobcache.contract import Lease, Offer, Receipt, Task, Validators
from jobcache.device import batch
from jobcache.device.loop import Device
from tests.device.sites import Board, titled

SITE = "https://one.test"


class Script:
    """A broker that makes these offers in turn."""

    device_id = "dev_test"

    def __init__(self, *offers):
        self.offers, self.submissions = list(offers), []

    def lease(self, request):
        offer = self.offers.pop(0) if self.offers else []
        return offer if isinstance(offer, Offer) else Offer(leases=offer)

    def submit(self, submission):
        self.submissions.append(submission)
        return [Receipt(task_id=o.task_id, outcome="accepted") for o in submission.observations]

    @property
    def answers(self):
        return [o.errors[-1].code if o.errors else o.answer for s in self.submissions for o in s.observations]


class Pages(Board):
    def parse(self, url, env):
        return titled(env.fetch(url).body.decode())


def lease(paths, source=SITE, validators=None, **members):
    tasks = [Task(task_id=f"t{n}", url=source + path, validators=validators) for n, path in enumerate(paths)]
    usual = {"lease_id": "l1", "task_class": "observe", "reading": "r1", "seconds": 60}
    return Lease(adapter_id="board", adapter_version="1", source=source, tasks=tasks, **usual | members)


def run(link, answer, adapter=None):
    asked = []

    def handle(request):
        if request.url.path == "/robots.txt":
            return httpx.Response(404)
        asked.append(request.url.path)
        return answer(request)

    Device(link, httpx.MockTransport(handle), [adapter or Board()], ("discover", "observe")).run(
        until_idle=True
    )
    return asked


def listing(request):
    if request.headers.get("if-none-match") == '"v1"':
        return httpx.Response(304)
    return httpx.Response(200, json={"1": "Baker", "2": "Miller"}, headers={"etag": '"v1"'})


def test_a_reading_shares_its_responses_and_the_next_one_does_not():
    link = Script([lease([""], task_class="discover")], [lease(["/1"])], [lease(["/3"], reading="r2")])
    assert run(link, listing) == ["/list", "/list"]
    assert link.submissions[0].discoveries[0].discovery.urls == [f"{SITE}/1", f"{SITE}/2"]
    assert link.answers == ["ad", "closed"]
    assert [submission.requests for submission in link.submissions] == [2, 0, 1]
    ad = link.submissions[1].observations[0]
    assert (ad.task_id, ad.lease_id, ad.device_id) == ("t0", "l1", "dev_test")


def test_the_cache_ends_once_every_discovered_ad_is_read():
    link = Script(
        [lease([""], task_class="discover")],
        [lease(["/1", "/2"])],
        Offer(retry_after_seconds=0),
        [lease(["/1"])],
    )
    assert run(link, listing) == ["/list", "/list"]


@pytest.mark.parametrize(("etag", "answer"), [('"v1"', "unchanged"), ('"v0"', "ad")])
def test_validators_cost_one_request_for_the_batch(etag, answer):
    link = Script([lease(["/1", "/2"], validators=Validators(url=f"{SITE}/list", etag=etag))])
    assert run(link, listing) == ["/list"]
    assert link.answers == [answer, answer]


def test_a_429_stops_the_batch():
    link = Script([lease(["/1", "/2", "/3"])])
    assert run(link, lambda request: httpx.Response(429, headers={"retry-after": "90"}), Pages()) == ["/1"]
    assert link.submissions[0].observations[0].errors[0].retry_after_seconds == 90


def test_a_failing_host_stops_the_batch_and_a_later_lease_tries_again():
    statuses = [503, 200]
    link = Script([lease([f"/{n}" for n in range(20)])], [lease(["/1"])])
    run(link, lambda request: httpx.Response(statuses.pop(0), json={"1": "Baker"}))
    assert link.answers == ["server_error"] * 5 + ["ad"]
    assert link.submissions[0].observations[-1].errors[0].retry_after_seconds == 60


def test_an_adapters_exception_fails_that_task_alone():
    link = Script([lease(["/bad", "/good"])])
    run(
        link,
        lambda request: httpx.Response(200, content=b"\xff" if "bad" in request.url.path else b"Baker"),
        Pages(),
    )
    assert link.answers == ["adapter_error", "ad"]


def test_hosts_are_read_at_the_same_time():
    both = threading.Barrier(2, timeout=20)
    link = Script([lease(["/1"]), lease(["/1"], "https://two.test", lease_id="l2", reading="r2")])
    run(link, lambda request: (both.wait(), listing(request))[1])
    assert link.answers == ["ad", "ad"]


@pytest.fixture
def stuck():
    release = threading.Event()
    yield release
    release.set()


def test_a_lease_that_brings_nothing_is_submitted_in_time_as_a_timeout(stuck):
    link = Script([lease(["/1", "/2"], seconds=0.3)])
    run(link, lambda request: (stuck.wait(), listing(request))[1])
    assert link.answers == ["timeout"]


def test_a_lease_that_was_slept_through_is_given_up(stuck, monkeypatch):
    def answer(request):
        if request.url.path == "/2":
            monkeypatch.setattr(batch, "time", SimpleNamespace(monotonic=time.monotonic, time=lambda: 1e12))
            stuck.wait()
        return httpx.Response(200, text="Baker")

    link = Script([lease(["/1", "/2", "/3"], seconds=10_000)])
    run(link, answer, Pages())
    assert link.answers == ["ad"]


def test_ctrl_c_submits_what_is_done_without_waiting_for_the_site(stuck):
    def answer(request):
        if request.url.path == "/2":
            _thread.interrupt_main()
            stuck.wait()
        return httpx.Response(200, text="Baker")

    link = Script([lease(["/1", "/2", "/3"])])
    with pytest.raises(KeyboardInterrupt):
        run(link, answer, Pages())
    assert link.answers == ["ad"]


def test_until_idle_waits_only_for_what_is_due_soon():
    link = Script(
        Offer(retry_after_seconds=0.05), [lease(["/1"])], Offer(retry_after_seconds=600), [lease(["/2"])]
    )
    run(link, listing)
    assert link.answers == ["ad"]
