import gzip
import socket
from contextlib import ExitStack

import pytest

from jobcache.broker.http.gate import HttpLimits
from jobcache.contract import LeaseRequest, Offer, Receipt, Refused
from jobcache.store import StoreUnavailable
from tests.broker.world import BOARD
from tests.fleet.serving import Served, until

ASK = LeaseRequest(versions={"board": "1"})


class Remote:
    def __init__(self, served, **terms):
        credential = served.enroll(**terms)
        self.device_id, self.secret = credential["id"], credential["secret"]
        self.client = served.client(self.secret)

    def lease(self, request):
        return Offer(**self.client.call("POST", "/v1/leases", request))

    def submit(self, submission):
        return [Receipt(**receipt) for receipt in self.client.call("POST", "/v1/submissions", submission)]


def refusal(response):
    return response.status_code, response.json()["reason"]


def stored(world):
    return [world.rows(table) for table in ("tasks", "votes", "ads", "leases", "devices")]


def test_devices_fill_the_store_over_http_and_are_counted(world, served):
    world.add_board()
    world.work(Remote(served, vouched=True))
    assert world.titles() == ["Baker 0", "Baker 1", "Baker 2"]
    assert refusal(served.http().get("/metrics")) == (401, "no_credential")
    metrics = served.http(served.admin.issue("monitor").secret).get("/metrics").text
    assert 'jobcache_answers_total{outcome="accepted",reason=""} 4.0' in metrics
    assert 'jobcache_refusals_total{reason="no_credential"} 1.0' in metrics
    assert 'jobcache_request_seconds_count{route="/v1/submissions",status="200"} 2.0' in metrics
    assert "jobcache_devices_active 1.0" in metrics


def test_every_route_but_two_asks_for_a_credential(served):
    paths = served.http().get("/openapi.json").json()["paths"]
    unguarded = {path for path, methods in paths.items() for m in methods.values() if not m.get("security")}
    assert unguarded == {"/health", "/v1/enrollments"}


@pytest.mark.parametrize(
    ("path", "body", "owner"),
    [
        ("/v1/leases", ASK.model_dump(), "device"),
        ("/v1/admin/credentials", {"kind": "monitor"}, "operator"),
        ("/v1/gateway/read", {"held": {}}, "gateway"),
    ],
)
def test_a_credential_opens_only_its_own_routes(served, path, body, owner):
    secrets = {kind: served.admin.issue(kind).secret for kind in ("operator", "gateway", "monitor")}
    secrets["device"] = served.enroll()["secret"]
    right = secrets.pop(owner)
    assert served.http(right).post(path, json=body).status_code == 200
    assert refusal(served.http().post(path, json=body)) == (401, "no_credential")
    assert refusal(served.http(right[:-2]).post(path, json=body)) == (401, "bad_credential")
    assert {refusal(served.http(s).post(path, json=body)) for s in secrets.values()} == {
        (403, "wrong_credential")
    }


def test_a_device_answers_only_its_own_leases_and_not_once_revoked(world, served):
    world.add_board()
    mine, other = Remote(served), Remote(served)
    submission = world.answers(mine, mine.lease(ASK).leases[0])
    with pytest.raises(Refused, match="unknown_lease"):
        other.submit(submission)
    served.admin.order("lost", order="revoke", device=mine.device_id)
    with pytest.raises(Refused, match="revoked"):
        mine.submit(submission)
    assert world.count("votes") == 0


def test_a_repeated_or_late_submission_changes_nothing(world, served):
    world.add_board()
    device = Remote(served, vouched=True)
    listing = world.answers(device, device.lease(ASK).leases[0])
    device.submit(listing)
    late = world.answers(device, device.lease(ASK).leases[0])
    world.now += 2 * 86_400
    before = stored(world)
    assert [receipt.outcome for receipt in device.submit(listing)] == ["duplicate"]
    assert {receipt.reason for receipt in device.submit(late)} == {"lease_expired"}
    assert stored(world) == before


BAD_BODIES = {
    "cut short": (b'{"lease_id":', {}, (400, "malformed")),
    "wrong type": (b'{"lease_id":"a","requests":"7"}', {}, (400, "malformed")),
    "unknown key": (b'{"lease_id":"a","workspace":"w"}', {}, (400, "malformed")),
    "deep": (b'{"lease_id":' + b"[" * 50_000, {}, (400, "malformed")),
    "not text": (b'{"lease_id":"\xff"}', {}, (400, "malformed")),
    "large": (b" " * 100_001, {}, (413, "too_large")),
    "large, in chunks": ([b" " * 60_000] * 2, {}, (413, "too_large")),
    "large, inflated": (gzip.compress(bytes(10**7)), {"content-encoding": "gzip"}, (413, "too_large")),
    "many values": (b'{"observations":[' + b"{}," * 30_000 + b"{}]}", {}, (413, "too_large")),
    "no gzip": (b"{}", {"content-encoding": "gzip"}, (400, "malformed")),
    "brotli": (b"{}", {"content-encoding": "br"}, (415, "bad_encoding")),
    "good gzip": (gzip.compress(b'{"lease_id":"a"}'), {"content-encoding": "gzip"}, (409, "unknown_lease")),
}


def test_a_bad_body_is_refused_by_name_and_changes_nothing(world, tmp_path):
    world.add_board(BOARD)
    with Served(world.broker, tmp_path, limits=HttpLimits(body_bytes=100_000, body_values=55_000)) as served:
        http, before = served.http(served.enroll()["secret"]), stored(world)
        for case, (body, headers, expected) in BAD_BODIES.items():
            assert refusal(http.post("/v1/submissions", content=body, headers=headers)) == expected, case
        assert refusal(served.http().post("/v1/enrollments", content=b" " * 20_000)) == (413, "too_large")
        wrong = {"versions": {}, "allowed_task_classes": [0] * 20_000}
        assert "20,000 problems" in http.post("/v1/leases", json=wrong).json()["message"]
        assert refusal(http.get("/v1/nothing")) == (404, "not_found")
        assert stored(world) == before


def test_a_body_that_never_ends_is_refused(world, tmp_path):
    with (
        Served(world.broker, tmp_path, limits=HttpLimits(body_seconds=0.1)) as served,
        socket.create_connection(("127.0.0.1", served.port), timeout=60) as connection,
    ):
        connection.sendall(b"POST /v1/enrollments HTTP/1.1\r\nHost: broker\r\nContent-Length: 9\r\n\r\n{")
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_a_caller_can_have_only_so_much_under_way(world, tmp_path):
    with Served(world.broker, tmp_path, limits=HttpLimits(body_bytes=1000)) as served, ExitStack() as stack:
        secret = served.enroll()["secret"]
        head = "POST /v1/leases HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n"
        head += f"Authorization: Bearer {secret}"

        def status(http):
            return http.post("/v1/leases", json=ASK.model_dump()).status_code

        def refused_after_one_more():
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", served.port)))
            connection.sendall(f"{head}\r\n\r\n{' ' * 999}".encode())
            return status(served.http(secret)) == 429

        until(refused_after_one_more, "the refusal")
        assert status(served.http(served.enroll()["secret"])) == 200
        stack.close()
        until(lambda: status(served.http(secret)) == 200, "room again")


def test_a_hasty_caller_is_slowed_down_alone(world, tmp_path):
    with Served(
        world.broker, tmp_path, limits=HttpLimits(requests_per_second=0.001, burst_seconds=2500)
    ) as served:
        hasty, other = (served.http(served.enroll()["secret"]) for _ in range(2))
        answers = [hasty.post("/v1/leases", json=ASK.model_dump()) for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert (answers[2].json()["reason"], answers[2].headers["retry-after"]) == ("too_frequent", "1")
        assert other.post("/v1/leases", json=ASK.model_dump()).status_code == 200


def test_health_follows_the_store_without_naming_it(world, served, monkeypatch):
    assert served.http().get("/health").json()["status"] == "ok"

    def down():
        raise StoreUnavailable("The store postgresql://db.internal can't be used")

    monkeypatch.setattr(world.broker.store, "read", down)
    answer = served.http().get("/health")
    assert refusal(answer) == (503, "store_unavailable")
    assert "db.internal" not in answer.text
