"""The page and the desktop panel, in Chromium."""

import re
import shutil
from datetime import date

import pytest
from playwright.sync_api import expect, sync_playwright

from jobcache.device.enrolled.home import DeviceHome
from jobcache.workspace.desktop.app import Desktop
from jobcache.workspace.desktop.window import panel_app
from jobcache.workspace.web import serving
from tests.support import missing
from tests.workspace.world import eventually

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
PATIENCE_MS = 90_000  # only a failure waits this long
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        missing("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, served):
    """Open a page. Any script error, breach of the policy or outside request fails the test."""
    faults, pages = [], []

    def visit(url, **options):
        pages.append(page := browser.new_page(locale="en-US", **options))
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        page.on("dialog", lambda box: faults.append(box.message) or box.dismiss())
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.unroute_all(behavior="ignoreErrors")
        page.context.close()
    assert faults == []


def card(page, status, title):
    return page.locator(f"[data-status={status}] .job", has_text=title)


def test_a_job_is_tracked_by_keyboard_alone(served, visit, web):
    page = visit(served.link())
    expect(page.get_by_text("Nothing tracked yet")).to_be_visible()
    page.keyboard.press("n")
    page.keyboard.insert_text(web.data)
    page.keyboard.press("Enter")
    expect(card(page, "saved", "Data Engineer")).to_be_visible()
    for _ in range(5):  # past the button, the filter and the two layouts
        page.keyboard.press("Tab")
    page.keyboard.press("Shift+ArrowRight")
    expect(card(page, "applied", "Data Engineer")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Build pipelines")
    page.get_by_label("Follow up").press_sequentially("03042031")
    eventually(lambda: served.workspace.jobs()["follow_up"][0] == date(2031, 3, 4))
    page.keyboard.press("Escape")
    expect(card(page, "applied", "Data Engineer")).to_be_focused()
    page.keyboard.press("5")
    expect(card(page, "rejected", "Data Engineer")).to_be_focused()
    card(page, "rejected", "Data Engineer").drag_to(page.locator("[data-status=offer]"))
    expect(card(page, "offer", "Data Engineer")).to_be_visible()


def test_collaborators_see_each_other_and_lose_no_typing(served, visit, job):
    served.workspace.set(job, application_notes="Middle.")
    ann, bob = (visit(f"{served.link()}/jobs/{job}") for _ in range(2))
    notes = [page.get_by_role("textbox", name="Notes") for page in (ann, bob)]
    for field, place in zip(notes, ("Home", "End"), strict=True):
        expect(field).to_have_value("Middle.")
        field.click()
        expect(field).to_be_focused()
        field.press(place)
    ann.keyboard.type("Ann. ")
    bob.keyboard.type(" Bob.")
    for field in notes:
        expect(field).to_have_value("Ann. Middle. Bob.")

    ann.get_by_role("button", name="Details").click()
    title = ann.locator("[data-field=title]")
    expect(title).to_contain_text("From the ad")
    title.get_by_role("textbox").select_text()
    ann.keyboard.type("Dream job")
    ann.keyboard.press("Enter")
    expect(title).to_contain_text("The ad says Data Engineer")
    expect(bob.locator("#job-title")).to_have_text("Dream job")
    ann.get_by_role("button", name="Reset Title").click()
    expect(title.get_by_role("textbox")).to_have_value("Data Engineer")
    assert served.workspace.job(job)["overridden"] == []


def test_typing_outlasts_a_lost_answer_and_a_closed_dialog(served, visit, job):
    workspace, page = served.workspace, visit(f"{served.link()}/jobs/{job}")
    notes, route = page.get_by_role("textbox", name="Notes"), f"**/api/jobs/{job}"
    expect(page.locator("#job-title")).to_have_text("Data Engineer")

    def lose_the_answer(request):
        if request.request.method != "PATCH" or not losing:
            return request.continue_()
        request.fetch()
        return request.abort()

    losing = True
    page.route(route, lose_the_answer)
    notes.fill("Once")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    notes.press_sequentially(" only")
    losing = False
    notes.blur()
    expect(page.get_by_role("dialog").get_by_text("Changes saved")).to_be_visible()
    assert workspace.job(job)["application_notes"] == "Once only"

    page.get_by_role("button", name="Details").click()
    page.get_by_label("Employer").fill("Typed, then Back")
    page.evaluate("hash => location.hash = hash", workspace.links["edit"])
    expect(page.locator(".job")).to_contain_text("Typed, then Back")


def test_text_for_a_job_that_a_peer_deleted_is_handed_back(served, visit, job):
    page = visit(f"{served.link()}/jobs/{job}")
    expect(page.locator("#job-title")).to_have_text("Data Engineer")

    def delete_first(request):
        if request.request.method == "PATCH":
            served.call("DELETE", f"jobs/{job}")
        request.continue_()

    page.route(f"**/api/jobs/{job}", delete_first)
    page.get_by_role("textbox", name="Notes").fill("Hard-won words")
    expect(page.get_by_role("textbox", name="Unsaved text")).to_have_value("Hard-won words")


def test_from_radar_to_a_tailored_cv_on_a_phone(served, visit, web, tmp_path):
    page = visit(f"{served.link()}/radar", viewport={"width": 360, "height": 740}, has_touch=True)

    def fits():
        return page.locator("html").evaluate("root => root.scrollWidth") <= 360

    expect(page.locator(".found")).to_have_count(4)  # a newcomer sees open ads at once
    page.get_by_role("searchbox").fill("croissants")
    page.keyboard.press("Enter")
    expect(page.locator(".found")).to_have_count(1)
    page.get_by_role("button", name="Track Pastry Chef").tap()
    expect(page.get_by_text("✓ Tracked")).to_be_visible()
    page.get_by_text("Add your own").tap()
    twin = web.publish("https://board.example/acme/2", "Pastry Chef")
    page.get_by_label("Import a list").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": twin.encode()}
    )
    expect(page.locator("main").get_by_text("Added 1.")).to_be_visible()
    assert fits()

    page.get_by_role("link", name="Quarry").tap()
    page.get_by_role("button", name="+ Experience").tap()
    page.get_by_role("textbox", name="Text").fill("I baked croissants.")
    eventually(lambda: [entry for entry in served.workspace.quarry("cv", "en").entries() if entry.text])
    assert fits()

    page.get_by_role("link", name="Jobs").tap()
    expect(page.locator(".hint")).to_contain_text("one role in 2 ads")
    assert fits()
    page.get_by_role("button", name="Keep them all").tap()
    expect(page.locator(".hint")).to_have_count(0)
    page.locator(".job").first.tap()
    page.get_by_role("combobox", name="Status").select_option("applied")
    page.get_by_role("button", name="CV & letter").tap()
    page.get_by_role("button", name="Tailor from the quarry").tap()
    expect(page.get_by_role("textbox", name="CV")).to_have_value(re.compile("I baked croissants"))


def test_a_printed_cv_does_not_carry_the_link(served, visit, job):
    served.workspace.set(job, tailored_cv="## Skills\n- **Python**")
    page = visit(address := f"{served.link()}/jobs/{job}")
    page.evaluate("() => { window.print = () => {}; }")
    page.get_by_role("button", name="CV & letter").click()
    expect(page.get_by_role("textbox", name="CV")).to_have_value(re.compile("Python"))
    page.get_by_role("button", name="Print the CV").click()
    expect(page).to_have_url(f"{served.url}/")
    expect(page.locator(".paper li b")).to_have_text("Python")
    page.evaluate("() => dispatchEvent(new Event('afterprint'))")
    expect(page).to_have_url(address)


def test_markup_in_ads_and_in_peoples_text_stays_text(served, visit, job, web):
    workspace = served.workspace
    workspace.configure(name=MARKUP, notes=MARKUP, view="table")
    workspace.set(
        job, title=MARKUP, description=f"- {MARKUP}", location=MARKUP, custom_columns={MARKUP: MARKUP}
    )
    page = visit(served.link())
    expect(page.get_by_role("cell", name=MARKUP)).to_have_count(3)
    page.get_by_role("button", name="Board").click()
    page.locator(".job").click()
    expect(page.locator(".prose li")).to_have_text(MARKUP)
    assert (page.locator("body script").count(), page.locator("img").count(), page.title()) == (0, 1, MARKUP)


def test_a_reader_can_only_look_and_is_shut_out_when_the_link_is_replaced(served, visit, job):
    reader, owner = visit(f"{served.link('read')}/jobs/{job}"), visit(f"{served.link()}/share")
    expect(reader.get_by_label("Status")).to_be_disabled()
    expect(reader.locator("nav a")).to_have_count(4)
    owner.get_by_role("button", name="Replace the Read-only link").click()
    owner.get_by_role("button", name="Replace it").click()
    expect(reader.get_by_text("This link doesn't open a workspace")).to_be_visible()
    expect(owner.get_by_role("textbox", name="Read-only link")).to_have_value(served.link("read"))
    old = served.link()
    owner.get_by_role("button", name="Replace the Edit link").click()
    owner.get_by_role("button", name="Replace it").click()
    expect(owner).not_to_have_url(f"{old}/share")
    expect(owner.get_by_role("textbox", name="Edit link")).to_have_value(served.link())


def test_the_download_opens_in_the_panel_which_steers_the_device(served, visit, job, tmp_path):
    page = visit(f"{served.link()}/devices")
    expect(page.locator("main")).to_contain_text(
        re.compile("contributes nothing.*contributes spare capacity")
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download desktop app").click()
    desktop = Desktop(tmp_path / "app", DeviceHome)
    desktop.bind(download.value.path())
    desktop.start()
    try:
        with serving(panel_app(desktop, "secret")) as url:
            desktop.server_answers = lambda: False
            window = visit(f"{url}/page/window.html#secret")
            expect(window.get_by_text("can't be reached")).to_be_visible()
            del desktop.server_answers
            expect(window.frame_locator("iframe").locator(".job")).to_contain_text("Data Engineer")
            expect(window.get_by_role("combobox", name="Workspace")).to_be_hidden()
            window.get_by_role("button", name="Pause").click()
            expect(window.locator("footer")).to_contain_text("Paused")
            window.get_by_role("button", name="Activity and limits").click()
            window.get_by_label("Never read these sites").fill("https://Example.com/jobs, other.example")
            window.get_by_role("button", name="Save limits").click()
            expect(window.get_by_label("Never read these sites")).to_have_value("example.com\nother.example")
            assert desktop.device.limits.deny == ("example.com", "other.example")

            page.get_by_role("button", name="Revoke").click()
            page.get_by_role("button", name="Revoke it").click()
            expect(window.frame_locator("iframe").get_by_text("doesn't open a workspace")).to_be_visible()
            window.goto("about:blank")
    finally:
        desktop.stop()
