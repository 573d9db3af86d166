import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import missing

PATIENCE_MS = 60_000  # Only a failure waits this long.
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        missing("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, served):
    """Open a page. Any script error, breach of the policy or outside request fails the test."""
    faults, pages = [], []

    def visit(url, before=None, **options):
        pages.append(page := browser.new_page(locale="en-US", **options))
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
