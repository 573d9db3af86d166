"""Live sync, with the real Yjs client."""

import json
import shutil
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from pycrdt import Doc, Map, Text, create_update_message, handle_sync_message, write_var_uint
from websockets import ConnectionClosed
from websockets.sync.client import connect

from jobcache.contract import BadInput
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.file import WorkspaceFile
from tests.support import missing
from tests.workspace.world import eventually, everything_in

FOLDER = Path(__file__).with_name("yjs")


class Peer:
    def __init__(self, process):
        self._process = process

    def __call__(self, *command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def job(self, job_id):
        return self("state")["jobs"].get(job_id, {})


@pytest.fixture
def join(served):
    if not (shutil.which("node") and (FOLDER / "node_modules").is_dir()):
        missing(f"run: npm install --no-package-lock --prefix {FOLDER}")
    with ExitStack() as stack:

        def join(key):
            command = ["node", FOLDER / "peer.js", served.url.replace("http", "ws"), key]
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
            )
            peer = Peer(stack.enter_context(process))
            eventually(lambda: (state := peer("state"))["synced"] or state["closeCode"])
            return peer

        yield join


def test_edits_flow_between_yjs_clients_rest_and_python(served, job, join, web):
    workspace = served.workspace
    ann, bob = join(workspace.links["edit"]), join(workspace.links["edit"])
    ann("set", job, "status", "applied")
    ann("introduce", "Ann")
    eventually(lambda: bob.job(job)["status"] == "applied" and "Ann" in bob("state")["names"])
    assert served.call("GET", f"jobs/{job}").json()["status"] == "applied"

    workspace.set(job, application_notes="Café 😀 at ten")
    eventually(lambda: bob.job(job)["application_notes"] == "Café 😀 at ten")

    bob("disconnect")
    bob("type", job, "application_notes", 0, "Meet: ")
    workspace.set(job, application_notes="Café 😀 at eleven")
    bob("connect")
    eventually(lambda: ann.job(job)["application_notes"] == "Meet: Café 😀 at eleven")
    assert workspace.job(job)["application_notes"] == "Meet: Café 😀 at eleven"

    ann("add", "by-hand", web.chef)
    eventually(lambda: served.call("GET", "jobs/by-hand").json().get("title") == "Pastry Chef")


@pytest.mark.parametrize("client_id", [1, 2**53 - 1], ids=["its maps lose", "its maps win"])
def test_an_offline_client_that_makes_the_same_job_or_quarry_wipes_nothing(workspace, web, client_id):
    peer = Doc(client_id=client_id)
    peer.get("notes", type=Text).insert(0, "Sent before it went offline")
    workspace.document.apply(peer.get_update())
    job = workspace.add(web.data, application_notes="Call Ann", evaluation=4)
    workspace.sync()
    workspace.set(job, organization=None)
    workspace.quarry("cv", "en").add("Skills", text="SQL")
    values = {"url": web.data, "status": "applied", "evaluation": 2, "application_notes": Text("Sent it")}
    peer.get("jobs", type=Map)[job] = Map(values)
    peer.get("cv_profile", type=Map)["en"] = Map({"tree": Map({"e": Map({"text": Text("Rust")})})})
    for _ in range(2):
        workspace.document.apply(peer.get_update())
    workspace.sync()
    names = ("application_notes", "status", "evaluation", "organization")
    assert [workspace.job(job)[name] for name in names] == ["Call Ann\n\nSent it", "applied", 4, None]
    assert {entry.text for entry in workspace.quarry("cv", "en").entries()} == {"SQL", "Rust"}


def test_texts_that_are_too_long_together_are_joined_and_not_refused(workspace, web):
    job, peer = workspace.add(web.data, application_notes="a" * 150_000), Doc()
    peer.get("jobs", type=Map)[job] = Map({"url": web.data, "application_notes": Text("b" * 150_000)})
    workspace.document.apply(peer.get_update())
    assert workspace.job(job)["application_notes"].split() == ["a" * 150_000, "b" * 150_000]


def test_a_client_that_adds_a_job_over_one_it_knows_wipes_nothing(served, job, join, web):
    served.workspace.set(job, application_notes="Call Ann", status="offer")
    peer = join(served.workspace.links["edit"])
    peer("add", job, web.data)
    eventually(lambda: peer.job(job).get("application_notes") == "Call Ann")
    assert served.workspace.job(job)["status"] == "offer"


def test_a_read_only_client_follows_and_changes_nothing(served, job, join):
    reader = join(served.workspace.links["read"])
    reader("set", job, "status", "offer")
    reader("disconnect")
    reader("connect")  # it offers its edit once more
    served.workspace.set(job, evaluation=5)
    eventually(lambda: reader.job(job).get("evaluation") == 5)
    assert served.workspace.job(job)["status"] == "saved"


def test_a_wrong_or_replaced_link_is_cut_off(served, job, join):
    workspace = served.workspace
    stranger, former = join(f"{workspace.id}.guess"), join(workspace.links["edit"])
    workspace.replace_link("edit")
    former("set", job, "status", "offer")
    workspace.set(job, application_notes="Not for them")
    for peer in (stranger, former):
        eventually(lambda peer=peer: peer("state")["closeCode"] == 4401)
    assert stranger("state")["jobs"] == {} and former.job(job)["application_notes"] == ""
    assert workspace.job(job)["status"] == "saved"


def socket_of(served, name):
    return connect(f"{served.url.replace('http', 'ws')}/sync/{served.workspace.links[name]}", proxy=None)


def test_a_readers_update_is_answered_with_a_denial(served, job):
    before, doc = everything_in(served.workspace), Doc()
    doc.get("settings", type=Map)["name"] = "Taken over"
    with socket_of(served, "read") as socket:
        socket.send(create_update_message(doc.get_update()))
        eventually(lambda: b"read-only" in socket.recv(60))
    assert everything_in(served.workspace) == before


def test_deep_nesting_is_refused_and_the_server_lives(served, job):
    before, values, maps = everything_in(served.workspace), Doc(), Doc()
    values.get("settings", type=Map)["list"] = ["innermost"]
    node = maps.get("settings", type=Map)
    for _ in range(100):
        node["inner"] = node = Map()
    array_of_one = b"\x75\x01"
    for update in (values.get_update().replace(array_of_one, array_of_one * 10**6), maps.get_update()):
        with pytest.raises(BadInput, match="nested up to 32"):
            served.workspace.document.apply(update)
        with socket_of(served, "edit") as socket, pytest.raises(ConnectionClosed, match="4400"):
            socket.send(create_update_message(update))
            while socket.recv(60):
                pass
    assert everything_in(served.workspace) == before


def update_of(blocks, deletions=b"\0"):
    """Client 9's first blocks."""
    return b"\x01" + write_var_uint(len(blocks)) + b"\x09\0" + b"".join(blocks) + deletions


def chain(root, length):
    inner = (b"\x27\0\x09" + write_var_uint(parent) + b"\x01k\x01" for parent in range(length))
    return [b"\x27\x01\x04" + root + b"\x01k\x01", *inner]


PANICS = (  # found by fuzzing
    "010a0200c60102010301620474727565c40100010307c3bcf09f988078c6020401030162046e756c6c2701046a6f62730162"
    "0127000206016c0008000207027c3f8000007701738702090128000206017a01740178a8010a017c404000000401056e6f74"
    "65730361626301010202010a01"
)
MALFORMED = {
    "built and deleted at once": lambda: update_of(chain(b"jobs", 100_000), b"\x01\x09\x01\0\x01"),
    "deep under another root": lambda: update_of(chain(b"else", 32)),
    "saved but never read back": lambda: update_of([b"\x02\x01\x05notes\x01\x011\x011"]),
    "a letter as a parent": lambda: update_of([b"\x04\x01\x05notes\x01a", b"\x04\0\x09\0\x01b"]),
    "a clock that overflows": lambda: update_of([b"\0\xff\xff\xff\xff\x0f", b"\x04\x01\x05notes\x02ab"]),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_a_malformed_update_is_refused_and_the_file_still_opens(served, job, fault):
    before = everything_in(served.workspace)
    with socket_of(served, "edit") as socket, pytest.raises(ConnectionClosed, match="4400"):
        socket.send(create_update_message(MALFORMED[fault]()))
        while socket.recv(10):
            pass
    assert everything_in(served.workspace) == before
    with closing(WorkspaceFile(served.workspace.path)) as file, (again := Document(file)).reading():
        assert job in again.jobs


def test_an_update_that_makes_yrs_panic_leaves_no_trace(workspace):
    first = Doc(client_id=1)
    first.get("jobs", type=Map)["a"] = Map({"t": Text("héllo 😀"), "n": [1, {"x": "y"}]})
    workspace.document.apply(first.get_update())
    before = everything_in(workspace)
    with pytest.raises(BadInput, match="not a Yjs update"):
        workspace.document.apply(bytes.fromhex(PANICS))
    assert everything_in(workspace) == before
    with workspace.document.reading():
        assert (list(workspace.document.jobs), str(workspace.document.notes)) == (["a"], "")


def test_nesting_is_counted_across_updates_and_clients(served):
    document = served.workspace.document

    def deepen():
        peer = Doc()
        with document.reading():
            peer.apply_update(document.doc.get_update())
        node, state = peer.get("else", type=Map), peer.get_state()
        while "inner" in node:
            node = node["inner"]
        node["inner"] = "a neighbour to be placed by"
        node["inner"] = Map({"text": "😀"})
        document.apply(peer.get_update(state))

    for _ in range(32):
        deepen()
    with pytest.raises(BadInput, match="nested up to 32"):
        deepen()


def test_an_update_that_comes_early_is_asked_for_again(served):
    peer = Doc()
    peer.get("notes", type=Text).insert(0, "Typed offline")
    state = peer.get_state()
    peer.get("layout", type=Map)["new"] = Map()
    with socket_of(served, "edit") as socket:
        socket.recv(10)  # the greeting
        socket.send(create_update_message(peer.get_update(state)))
        socket.send(handle_sync_message(socket.recv(10)[1:], peer))
        eventually(lambda: served.workspace.settings().notes == "Typed offline")
    assert "new" in served.workspace.document.maps["layout"]


def test_every_kind_of_yjs_content_is_taken_and_hides_nothing(served, job, join):
    served.workspace.set(job, application_notes="Kept")
    peer = join(served.workspace.links["edit"])
    peer("addEveryKind", job)
    eventually(lambda: served.workspace.job(job)["custom_columns"].get("last") == "done")
    assert served.workspace.job(job)["application_notes"] == "Kept"


def test_a_broken_message_closes_its_connection_and_changes_nothing(served, job):
    before = everything_in(served.workspace)
    for message in (
        b"\0",
        b"\0\x09\x01a",
        b"\0\x02\x05\xff\xff\xff\xff\xff",
        b"\0\0\x02\xff\xff",
        b"\0\x02" + b"\xff" * 9999,
    ):
        with socket_of(served, "edit") as socket, pytest.raises(ConnectionClosed, match="4400"):
            socket.send(message)
            while socket.recv(60):
                pass
    assert everything_in(served.workspace) == before
