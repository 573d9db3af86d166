"""Rendering a page that only scripts can draw, with Playwright and an installed Chromium.

The browser itself can reach nothing: it resolves no name or address, and has no proxy. Each request that the
page makes is answered through the adapter's Env, so robots.txt, the address guard and the host's rate hold.
"""

import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from html import escape
from importlib.util import find_spec
from typing import TYPE_CHECKING

from jobcache.contract import BadInput, Env, JobcacheError, Response, TaskFailure
from jobcache.kit.base.adapter import CitingEnv
from jobcache.kit.vocabulary.pages import opens_with, word_key

if TYPE_CHECKING:
    from playwright.sync_api import Page, Route

MAX_REQUESTS = 150
MAX_SECONDS = 90
MAX_UNFOLDS = 30  # times that a list is scrolled to its end, or its "Load more" is pressed
QUIET_MILLISECONDS = 400

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_NEEDED = ("document", "script", "xhr", "fetch")  # pictures, fonts and styles change no text
_at_once = threading.BoundedSemaphore(2)


def check_installed() -> None:
    """Raise BadInput, before any work starts, if the browser option can't be used."""
    if not find_spec("playwright"):
        raise BadInput(
            "The browser option needs Playwright. Install it with `pip install 'jobcache[browser]'`."
        )


def render(url: str, env: Env) -> Response:
    """The page's Response, with the HTML that its scripts have drawn as the body."""
    sent = env.fetch(url)
    if sent.status != 200:
        return sent
    env = env.env if isinstance(env, CitingEnv) else env  # the page is the evidence, not each of its scripts

    def drawn() -> Response:
        # Playwright refuses to run in a thread that has an event loop, as a notebook's has.
        with _at_once, ThreadPoolExecutor(1) as thread:
            html = thread.submit(_Tab(sent, env).draw).result()
        headers = {"content-type": "text/html; charset=utf-8"}
        return replace(sent, headers=headers, body=html.encode(errors="replace"))

    return env.once(("rendered", url), drawn)


class _Tab:
    """One page in a browser of its own, which ends with it."""

    def __init__(self, sent: Response, env: Env) -> None:
        self.sent, self.env = sent, env
        self.asked: list[str] = []
        self.failure: TaskFailure | None = None
        self.deadline = time.monotonic() + MAX_SECONDS

    def draw(self) -> str:
        from playwright.sync_api import Error, sync_playwright

        with sync_playwright() as playwright:
            try:
                browser = playwright.chromium.launch(
                    executable_path=next(filter(None, map(shutil.which, _PROGRAMS)), None),
                    args=_OFFLINE,
                    chromium_sandbox=not hasattr(os, "geteuid") or os.geteuid() != 0,  # root can't have one
                )
            except Error as error:
                why = f"Chromium did not start. Is it installed? {error.message:.300}"
                raise TaskFailure("adapter_error", why) from None
            try:
                context = browser.new_context(user_agent=self.env.user_agent, service_workers="block")
                context.set_default_timeout(MAX_SECONDS * 1000)
                context.route("**/*", self._answer)
                page = context.new_page()
                page.goto(self.sent.url)
                self._unfold(page)
                # Unlike `content`, this has a time limit, so a script that never ends can't hold us.
                html = page.locator(":root").inner_html(timeout=5000)
            except Error as error:
                raise TaskFailure(
                    "timeout", f"The browser could not draw {self.sent.url}: {error.message:.200}"
                ) from None
            finally:
                browser.close()
        if self.failure:  # a list that was drawn in part must not pass for the whole
            raise self.failure
        # A board's API may show only in what the page asked for.
        return f"<!doctype html><html>{html}<!-- {escape(' '.join(self.asked))} --></html>"

    def _answer(self, route: Route) -> None:
        request = route.request
        is_json = request.method == "POST" and "json" in request.headers.get("content-type", "")
        has_room = len(self.asked) < MAX_REQUESTS and time.monotonic() < self.deadline
        if request.resource_type not in _NEEDED or not (request.method == "GET" or is_json) or not has_room:
            route.abort()
            return
        self.asked.append(request.url)
        try:
            if len(self.asked) == 1:
                answer = self.sent
            else:
                own = {name: value for name, value in request.headers.items() if name.startswith("x-")}
                body = request.post_data_json if is_json else None
                answer = self.env.fetch(request.url, json=body, headers=own)
        except JobcacheError as error:
            is_own = request.url.split("/")[2] == self.sent.url.split("/")[2]
            if isinstance(error, TaskFailure) and error.error.retryable and is_own:
                self.failure = error
            route.abort()
            return
        route.fulfill(status=answer.status, content_type=answer.headers.get("content-type"), body=answer.body)

    def _unfold(self, page: Page) -> None:
        """Wait until the page is quiet, and ask for more of it for as long as it grows."""
        from playwright.sync_api import Error

        size = self._settled_size(page)
        for _ in range(MAX_UNFOLDS):
            page.keyboard.press("End")
            buttons = page.locator("button:visible:enabled")
            for at, text in enumerate(buttons.all_inner_texts()):
                if opens_with("loads_more", word_key(text)):
                    with suppress(Error):
                        buttons.nth(at).dispatch_event("click", timeout=1000)
                    break
            before, size = size, self._settled_size(page)
            if size <= before or time.monotonic() > self.deadline:
                return

    def _settled_size(self, page: Page) -> int:
        state = None
        while time.monotonic() < self.deadline:
            page.wait_for_timeout(QUIET_MILLISECONDS)
            before, state = state, (len(self.asked), len(page.locator(":root").inner_text(timeout=10_000)))
            if state == before:
                break
        return state[1] if state else 0
