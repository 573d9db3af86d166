"""A broker served on loopback: on a thread of this process, or by `jobcache serve`."""

import os
import socket
import subprocess
import sys
import threading
import time

import httpx
import uvicorn

from jobcache.api.gateways import AdFinder
from jobcache.broker.admin.service import LocalAdmin
from jobcache.broker.http.app import create_app
from jobcache.broker.http.gateway import gateway_router
from jobcache.common.client import BrokerClient
from jobcache.device.enrolled.home import DeviceHome
from tests.support import ROOT


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Served:
    def __init__(self, broker, folder, **options):
        self.broker, self.folder, self.options, self.port = broker, folder, options, 0
        self.admin, self.homes = LocalAdmin(broker), []
        self.start()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        gateway = gateway_router(AdFinder(self.broker.store))
        self.app = create_app(self.broker, routers=[gateway], **{"public_url": self.url} | self.options)
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, ws="none", lifespan="off"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def stop(self):
        until(lambda: self._server.started, "the broker")
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for home in self.homes:
            home.stop()
        self.stop()

    def client(self, secret=None):
        return BrokerClient(self.url, secret)

    def http(self, secret=None):
        headers = {"content-type": "application/json"} | (
            {"authorization": f"Bearer {secret}"} if secret else {}
        )
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60)

    def enroll(self, **terms):
        """A new device's id and secret."""
        return self.client().call("POST", "/v1/enrollments", self.admin.invite(self.url, **terms).manifest)

    def home(self, **terms):
        home = DeviceHome(self.folder / f"device{len(self.homes)}")
        home.enroll(self.admin.invite(self.url, **terms).manifest)
        home.set_limits(**UNHINDERED)
        self.homes.append(home)
        return home


# The machine that runs the tests may be a busy laptop on battery.
UNHINDERED = {
    "cpu_percent": 100, "on_battery": True, "on_metered": True, "max_celsius": 110,
    "task_classes": ("discover", "observe"),
}  # fmt: skip


def jobcache(*arguments, log=subprocess.DEVNULL, **environment):
    command = [sys.executable, "-m", "jobcache", *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=log, stderr=log, cwd=ROOT)


def is_healthy(url, **options):
    try:
        return httpx.get(f"{url}/health", trust_env=False, **options).is_success
    except httpx.TransportError:
        return False
