import io
import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from jobcache.api.gateways import LocalGateway
from jobcache.broker.state import devices
from jobcache.common.client import BrokerClient
from jobcache.contract import BadInput, Refused, sha256
from jobcache.contract.enrollment import public_key_of, sign
from jobcache.contract.leases import LeaseRequest, Submission
from jobcache.device.enrolled.home import DeviceHome
from jobcache.device.enrolled.link import HttpLink
from jobcache.workspace import Workspace
from jobcache.workspace.desktop import bootstrap, bundle
from jobcache.workspace.desktop.app import Desktop
from jobcache.workspace.desktop.window import panel_app
from jobcache.workspace.web import serving
from tests.support import missing
from tests.workspace.world import eventually


@pytest.fixture
def download(served, tmp_path):
    def download(name="app.zip", key=None):
        (path := tmp_path / name).write_bytes(served.call("POST", "desktop/downloads", key=key).content)
        return path

    return download


@pytest.fixture
def desktop(tmp_path):
    yield (desktop := Desktop(tmp_path / "home", DeviceHome))
    desktop.stop()


def states(served):
    return [device["state"] for device in served.call("GET", "devices").json()]


def test_the_zip_holds_the_manifest_the_launchers_and_the_wheel(served, download):
    path = download()
    manifest, archive = bootstrap.read(path).verified(), zipfile.ZipFile(path)
    assert (manifest.workspace_id, manifest.api_url) == (served.workspace.id, f"{served.url}/api")
    assert manifest.device.verified().broker_url == f"{served.url}/broker"
    assert served.workspace.links["edit"].encode() not in path.read_bytes()
    launchers = {
        entry.filename.rpartition(".")[2]: entry.external_attr >> 16 & 0o111 for entry in archive.filelist
    }
    assert launchers["sh"] and launchers["command"] and "bat" in launchers
    assert sha256(archive.read(f"jobcache-desktop/{bundle.WHEEL_NAME}")) == manifest.wheel_sha256
    packed = zipfile.ZipFile(io.BytesIO(bundle.own_wheel())).namelist()
    assert not [name for name in packed if ".ipynb" in name]
    assert {f"jobcache/workspace/page/vendor/{name}" for name in ("libraries.js", "LICENSES.txt")} <= {
        *packed
    }


# In place of pywebview. It also packs the wheel again, as a server that was installed from one would.
NO_WINDOW = """
import io, json, urllib.request, zipfile
import jobcache
from jobcache.workspace.desktop import bundle

settings = {}

def create_window(title, url, **options):
    page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read().decode()
    wheel = zipfile.ZipFile(io.BytesIO(bundle.own_wheel()))
    print(json.dumps([jobcache.__file__, page, wheel.namelist()]))

def start(*arguments):
    pass
"""


@pytest.fixture
def launch(download, tmp_path):
    """Unzip a download, and give a function that runs a launcher of it on a PATH of `tmp_path / "tools"`."""
    if os.name == "nt":
        pytest.skip("this runs the shell launchers")
    shutil.unpack_archive(download(), tmp_path / "My Downloads")
    (tools := tmp_path / "tools").mkdir()
    (tools / "webview.py").write_text(NO_WINDOW, encoding="utf-8")
    (tools / "python3.15").symlink_to(sys.executable)
    (tools / "dirname").symlink_to(shutil.which("dirname"))
    # The wheel's dependencies are lent from this environment, so that nothing is fetched.
    pip = {f"PIP_{name}": "1" for name in ("NO_DEPS", "NO_INDEX", "IGNORE_INSTALLED", "QUIET")}
    environment = pip | {
        "PATH": str(tools),
        "PYTHONPATH": os.pathsep.join([str(tools), str(Path(httpx.__file__).parents[1])]),
        "JOBCACHE_DESKTOP_HOME": str(tmp_path / "home"),
    }

    def launch(name="Open on Linux.sh"):
        command = ["/bin/sh", tmp_path / "My Downloads" / "jobcache-desktop" / name]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)

    return launch


def test_the_launcher_installs_this_servers_wheel_once_and_opens_the_workspace(served, launch, tmp_path):
    run = launch()
    assert run.returncode == 0, run.stderr
    installed, page, repacked = json.loads(run.stdout.splitlines()[-1])
    assert installed.startswith(str(tmp_path / "My Downloads")) and "window.js" in page
    assert sorted(repacked) == sorted(zipfile.ZipFile(io.BytesIO(bundle.own_wheel())).namelist())
    assert {f"jobcache/workspace/page/vendor/{name}" for name in ("libraries.js", "LICENSES.txt")} < {
        *repacked
    }
    again = launch("Open on macOS.command")
    assert again.returncode == 0 and "Installing" in run.stdout and "Installing" not in again.stdout
    assert states(served) == ["active"]


def test_the_launcher_names_a_damaged_download_or_a_missing_python(served, launch, tmp_path):
    with next(tmp_path.glob("My Downloads/*/*.whl")).open("ab") as wheel:
        wheel.write(b"!")
    assert "damaged" in (run := launch()).stderr and run.returncode == 1
    (tmp_path / "tools" / "python3.15").unlink()
    assert "Install Python" in (run := launch()).stderr and run.returncode == 1
    assert states(served) == ["invited"]


def test_the_launcher_lets_uv_find_a_python(launch, tmp_path):
    (uv := tmp_path / "tools" / "uv").write_text('#!/bin/sh\n[ -f launch.py ] && echo "$@"', encoding="utf-8")
    uv.chmod(0o755)
    assert launch().stdout.strip() == "run --no-project --python >=3.14 launch.py"


def test_a_first_launch_enrolls_and_a_later_one_goes_straight_there(served, download, desktop, tmp_path):
    path = download()
    assert states(served) == ["invited"]
    desktop.bind(path)
    desktop.start()
    assert states(served) == ["active"]
    desktop.stop()

    later = Desktop(tmp_path / "home", DeviceHome)
    later.bind(path)
    key = later.bindings.workspaces[served.workspace.id].key
    assert served.call("GET", "workspace", key=key).json()["access"] == "edit"
    with pytest.raises(BadInput, match="used already"):
        Desktop(tmp_path / "another computer", DeviceHome).bind(path)


def test_an_altered_or_resigned_manifest_is_refused_and_spends_nothing(download, desktop, tmp_path):
    signed, key = bootstrap.read(original := download()), Ed25519PrivateKey.generate()
    altered = signed.model_copy(
        update={"manifest": signed.manifest.model_copy(update={"workspace_name": "X"})}
    )
    resigned = altered.model_copy(
        update={"public_key": public_key_of(key), "signature": sign(altered.manifest, key)}
    )
    for text in (altered.model_dump_json(), resigned.model_dump_json(), signed.model_dump_json()[:-9], "[]"):
        (path := tmp_path / "workspace.json").write_text(text, encoding="utf-8")
        with pytest.raises(BadInput, match="altered"):
            desktop.bind(path)
    desktop.bind(original)


def test_an_expired_or_revoked_download_is_refused(served, download, desktop, cache, tmp_path):
    revoked = download()
    served.workspace.replace_link("edit")
    with pytest.raises(BadInput, match="revoked"):
        desktop.bind(revoked)
    cache.broker.clock = lambda: time.time() - 7200
    (old := tmp_path / "old.zip").write_bytes(bundle.desktop_zip(served.workspace, served.url))
    with pytest.raises(BadInput, match="expired"):
        desktop.bind(old)


def test_settings_from_a_newer_app_are_refused(tmp_path):
    (tmp_path / "workspaces.json").write_text('{"format": 2}', encoding="utf-8")
    with pytest.raises(BadInput, match="newer app"):
        Desktop(tmp_path, DeviceHome)


def test_revoking_cuts_off_both_the_link_and_the_device(served, download, desktop, cache):
    desktop.bind(download())
    desktop.start()
    desktop.stop()
    (device,) = served.workspace.devices.list()
    served.workspace.devices.revoke(device.handle)
    served.workspace.sync()
    assert (
        served.call("GET", "jobs", key=desktop.bindings.workspaces[served.workspace.id].key).status_code
        == 401
    )
    assert any(row["revoked_at"] for row in cache.broker.read(devices.list_devices))
    desktop.start()
    eventually(lambda: "revoked" in (desktop.device.status().reason or ""))


def test_a_revoked_devices_leases_go_to_another_device_at_once(served, download, web, tmp_path, monkeypatch):
    monkeypatch.setattr(LocalGateway, "settle", lambda _: False)  # As in a fleet, the devices do the work.

    def enrolled(name):
        manifest = bootstrap.read(download(f"{name}.zip")).manifest.device
        identity = DeviceHome(tmp_path / name).enroll(manifest)
        client = stack.enter_context(closing(BrokerClient(identity.broker_url, identity.credential.secret)))
        return HttpLink(client, identity.credential.id, tmp_path / name)

    def leased_urls(link):
        offer = link.lease(LeaseRequest(versions=versions, allowed_task_classes=("observe",)))
        held.extend(offer.leases)
        return [task.url for lease in offer.leases for task in lease.tasks]

    # Nothing is fetched: these links take leases, and no device works on them.
    url, held = web.publish("https://other.example/jobs/9", "Gardener"), []
    observation = served.workspace.gateway.scrape(url)
    versions = {observation.adapter_id: observation.adapter_version}
    served.workspace.gateway.shared.ensure(observation)
    with ExitStack() as stack:
        first, second = enrolled("first"), enrolled("second")
        assert (leased_urls(first), leased_urls(second)) == ([url], [])
        assert served.call("DELETE", f"devices/{first.device_id}").status_code == 204
        assert eventually(lambda: leased_urls(second)) == [url]
        with pytest.raises(Refused, match="revoked"):
            first.submit(Submission(lease_id=held[0].lease_id, observations=[observation]))


def test_a_second_workspace_is_offered_and_inherits_the_local_controls(served, download, desktop):
    desktop.bind(download())
    desktop.bind(download("fork.zip", served.call("POST", "forks").json()["key"]))
    desktop.start()
    desktop.pause(True)
    desktop.set_limits({"requests_per_day": 7})
    with serving(panel_app(desktop, "secret")) as url:
        assert httpx.put(f"{url}/api/paused", json=False).status_code == 401
        with httpx.Client(
            base_url=f"{url}/api", headers={"authorization": "Bearer secret"}, timeout=60
        ) as api:
            api.put("current", json=served.workspace.id)
            panel = api.get("panel").json()
    assert [*panel["workspaces"].values()] == ["My job search", "My job search (copy)"]
    assert (panel["current"], panel["status"]["state"]) == (served.workspace.id, "paused")
    assert panel["limits"]["requests_per_day"] == 7


# The real command. Its window is closed once the device is at work and the test says so.
IN_A_WINDOW = """
import functools, json, sys, time
from jobcache.cli import main
from jobcache.workspace.desktop import window

def look_and_close(shown):
    try:
        while "Pause" not in (text := shown.run_js("document.body?.innerText ?? ''") or ""):
            time.sleep(0.1)
        print(json.dumps(text), flush=True)
        sys.stdin.readline()
    finally:
        shown.destroy()

window.open_window = functools.partial(window.open_window, once_shown=look_and_close)
main(sys.argv[1:])
"""


def test_the_command_opens_a_real_window_and_closing_it_stops_all_work(
    served, job, download, tmp_path, monkeypatch
):
    if not (shutil.which("xvfb-run") and find_spec("webview") and find_spec("gi")):
        missing("the window needs Xvfb and the desktop extra")
    pages = []
    hints = Workspace.hints  # The page asks for these once it has drawn its board.
    monkeypatch.setattr(Workspace, "hints", lambda self: pages.append(self) or hints(self))
    command = ["xvfb-run", "-a", "timeout", "300", sys.executable, "-c", IN_A_WINDOW, "desktop", download()]
    environment = os.environ | {"JOBCACHE_DESKTOP_HOME": str(tmp_path / "home")}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as app:
        assert "Pause" in json.loads(app.stdout.readline())
        eventually(lambda: pages)
        assert states(served) == ["active"]
        (home,) = (DeviceHome(path.parent) for path in (tmp_path / "home").glob("*/identity.json"))
        eventually(lambda: home.status().state != "stopped")
        app.stdin.close()
        assert app.wait() == 0
    assert home.status().state == "stopped"
