"""The workspace page in Chromium. `benchmarks.workspace` runs this against its server.

The page counts as usable once the frame after the one that drew its cards begins. A keystroke is timed
from its keydown in one browser to the change of the text in another, by the clock that they share.
"""

import shutil
from collections.abc import Iterator

from playwright.sync_api import Page, sync_playwright

VISITS, KEYSTROKES = 5, 50
NOTES = "[aria-label=Notes]"

WHEN_USABLE = """window.usable = new Promise((resolve) => {
  const done = () => requestAnimationFrame(() => resolve(performance.now()));
  const look = () => (document.querySelector(".job") ? done() : requestAnimationFrame(look));
  look();
})"""
RECORD = """(notes) => {
  const now = () => performance.timeOrigin + performance.now();
  Object.assign(window, { pressed: [], arrived: [] });
  addEventListener("keydown", () => pressed.push(now()), true);
  const note = () => (arrived[notes.textContent.split("~").length - 2] ??= now());
  new MutationObserver(note).observe(notes, { subtree: true, childList: true, characterData: true });
}"""


def page_timings(link: str, job: str) -> Iterator[tuple[str, list[float]]]:
    """Each measure's name, and its times in ms."""
    if not (chromium := shutil.which("chromium")):
        return
    with sync_playwright() as playwright:
        one, other = (playwright.chromium.launch(executable_path=chromium) for _ in range(2))
        visits = []
        for _ in range(VISITS):
            with one.new_context() as context:
                visits.append(_two_visits(context.new_page(), link))
        yield "page: usable, on a first visit", [first for first, _ in visits]
        yield "page: usable, on a later visit", [later for _, later in visits]
        yield (
            "page: a keystroke reaches a second browser",
            _keystrokes(one.new_page(), other.new_page(), f"{link}/jobs/{job}"),
        )


def _two_visits(page: Page, link: str) -> tuple[float, float]:
    page.add_init_script(WHEN_USABLE)
    page.goto(link)
    first = page.evaluate("usable")
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    page.reload()
    return first, page.evaluate("usable")


def _keystrokes(typist: Page, reader: Page, link: str) -> list[float]:
    for page in (typist, reader):
        page.goto(link)
        page.locator(NOTES).evaluate(RECORD)
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    typist.locator(NOTES).click()
    for count in range(1, KEYSTROKES + 1):
        typist.keyboard.press("~")
        typist.wait_for_timeout(100)
        reader.wait_for_function("(count) => arrived.length >= count", arg=count)
    return [
        end - start for start, end in zip(typist.evaluate("pressed"), reader.evaluate("arrived"), strict=True)
    ]
