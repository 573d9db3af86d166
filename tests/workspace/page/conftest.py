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


@pytest.fixture(scope="package")
def profiles(browser):
    """One for each of a test's two visitors. Tests share them, as each has a server of its own."""
    contexts = [browser.new_context(locale="en-US") for _ in range(2)]
    for context in contexts:
        context.new_page()  # This keeps the window open, which costs more to make than a tab.
    return contexts


@pytest.fixture
def visit(browser, profiles, served):
    """Open a page. Any script error, breach of the policy or outside request fails the test."""
    faults, pages = [], []

    def visit(url, before=None, **options):
        page = browser.new_page(locale="en-US", **options) if options else profiles[len(pages)].new_page()
        pages.append(page)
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
        page.close()
    assert faults == []
