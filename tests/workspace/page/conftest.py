import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import missing

PATIENCE_MS = 15_000  # Only a failure waits this long.
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def launch():
    """Gives Debian's "chromium" or "firefox-esr", each started once. Firefox is driven by WebDriver BiDi."""
    browsers = {}

    def launch(name):
        if not (path := shutil.which(name)):
            missing(f"{name} is not installed")
        if name not in browsers and name == "chromium":
            browsers[name] = playwright.chromium.launch(executable_path=path)
        elif name not in browsers:
            browsers[name] = playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        return browsers[name]

    with sync_playwright() as playwright:
        yield launch
        for browser in browsers.values():
            browser.close()


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def visit(launch, browser_name, served):
    """Open a page. Any script error, breach of the policy or outside request fails the test."""
    faults, pages = [], []

    def visit(url, before=None, **options):
        pages.append(page := launch(browser_name).new_page(locale="en-US", **options))
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        page.on("dialog", lambda box: faults.append(box.message) or box.dismiss())
        if before:
            before(page)
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert faults == []
