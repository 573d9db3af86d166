"""Debian's Firefox, driven by WebDriver BiDi. Playwright sends commands that this version lacks."""

import itertools
import json
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.workspace.world import eventually

BACKSPACE, TAB, ENTER, END = "\ue003", "\ue004", "\ue006", "\ue010"
# The browser must talk to nothing but the test's own server.
PREFERENCES = {"network.proxy.type": 0, "network.dns.disabled": True, "intl.locale.requested": "en-US"}


@contextmanager
def running(executable, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [executable, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            port = json.loads(eventually(lambda: announced.exists() and announced.read_bytes()))["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self.call("session.new", capabilities={})

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(120))
        assert answer["type"] == "success", answer
        return answer["result"]

    def visit(self, url):
        window = Window(self, self.call("browsingContext.create", type="window")["context"])
        window.call("browsingContext.navigate", url=url, wait="complete")
        return window


class Window:
    def __init__(self, firefox, context):
        self._firefox, self._context = firefox, context

    def call(self, method, **params):
        return self._firefox.call(method, context=self._context, **params)

    def evaluate(self, expression):
        target = {"context": self._context}
        answer = self._firefox.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return answer["result"].get("value")

    def read(self, selector, name="innerText"):
        return self.evaluate(f"document.querySelector({selector!r})?.{name}")

    def focus(self, selector):
        eventually(lambda: self.read(selector, "tagName"))
        self.read(selector, "focus()")

    def type(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("input.performActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])
