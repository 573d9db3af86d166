"""Radar, Share and Devices, the desktop panel, and the page on a phone."""

import re

from playwright.sync_api import expect

import jobcache
from jobcache.device.enrolled.home import DeviceHome
from jobcache.workspace.desktop.app import Desktop
from jobcache.workspace.desktop.window import panel_app
from jobcache.workspace.web import serving
from tests.workspace.page.parts import PHONE, button, editor, fits, saved, upload

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_every_view_fits_a_phone_with_no_jobs_and_with_long_names(served, visit):
    page, long = visit(served.link(), **PHONE), "Weiterbildungsmaßnahmen" * 8
    expect(page.get_by_text("Nothing tracked yet")).to_be_visible()
    assert fits(page)
    served.workspace.quarry("cv", "en").add(long, long, long)
    served.workspace.configure(name=long, notes=long)
    served.workspace.searches.save(long)
    served.workspace.add(title=long, organization=long, salary=long)
    for view in ("Jobs", "Radar", "Quarry", "Notes", "Share", "Devices"):
        page.get_by_role("link", name=view, exact=True).tap()
        expect(page.locator("h1")).to_contain_text(view)
        expect(page).to_have_title(long)
        assert fits(page), view
        assert page.evaluate(
            "[...document.querySelectorAll('.card')].every((c) => c.scrollWidth <= c.clientWidth)"
        )


def test_an_ad_in_radar_can_be_tracked_again_once_its_job_is_deleted(served, visit):
    page = visit(f"{served.link()}/radar")
    for _ in range(2):
        button(page, "Track Pastry Chef").click()
        page.get_by_text("✓ Tracked").click()
        button(page, "Delete job").click()
    expect(button(page, "Track Pastry Chef")).to_be_visible()


def test_a_saved_search_shows_its_new_roles_until_they_are_marked_as_seen(served, visit, web, cache):
    page = visit(f"{served.link()}/radar")
    page.get_by_role("searchbox").fill("engineer")
    page.keyboard.press("Enter")
    button(page, "Save this search").click()
    search = page.get_by_role("region", name="Saved search: engineer")
    expect(search).to_contain_text("No new roles")
    new = [
        web.publish(f"https://bolt.example/{n}", title) for n, title in enumerate(["Rail Engineer", "Porter"])
    ]
    cache.collect(new, transport=web.transport)
    page.reload()
    expect(search.locator(".found h3")).to_have_text(["Rail Engineer"])
    button(page, "Mark as seen").click()
    expect(search).to_contain_text("No new roles")


def test_a_fork_is_found_again_from_its_parent_and_from_the_browser(served, visit, job):
    page = visit(f"{served.link()}/share")
    button(page, "Make a fork").click()
    page.get_by_role("link", name="Open My job search (copy)").click()
    expect(page).to_have_title("My job search (copy)")
    page.goto(served.url)
    page.get_by_role("link", name="My job search (copy)").click()
    page.get_by_title("Your workspaces").click()
    page.get_by_role("link", name="My job search", exact=True).click()
    expect(page).to_have_title("My job search")
    page.get_by_role("link", name="Share", exact=True).click()
    button(page, "Remove My job search (copy)").click()
    button(page, "Remove it").click()
    expect(page.locator(".fork")).to_have_count(0)
    assert not [*served.workspace.path.with_suffix(".forks").glob("*.db")]


def test_from_radar_to_a_tailored_cv_on_a_phone(served, visit, web):
    page = visit(f"{served.link()}/radar", **PHONE)
    expect(page.locator(".found")).to_have_count(4)  # a newcomer sees open ads at once
    page.get_by_role("searchbox").fill("croissants")
    page.keyboard.press("Enter")
    expect(page.locator(".found")).to_have_count(1)
    page.get_by_role("button", name="Track Pastry Chef").tap()
    expect(page.get_by_text("✓ Tracked")).to_be_visible()
    page.get_by_text("Add your own").tap()
    twin = web.publish("https://board.example/acme/2", "Pastry Chef")
    upload(page, twin)
    expect(page.locator("main").get_by_text("Added 1.")).to_be_visible()
    assert fits(page)

    page.get_by_role("link", name="Quarry").tap()
    page.get_by_role("button", name="+ Experience").tap()
    editor(page, "Text").fill("I baked croissants.")
    saved(page)
    assert fits(page)

    page.get_by_role("link", name="Jobs").tap()
    expect(page.locator(".hint")).to_contain_text("one role in 2 ads")
    assert fits(page)
    page.get_by_role("button", name="Keep them all").tap()
    expect(page.locator(".hint")).to_have_count(0)
    page.locator(".job").first.tap()
    page.get_by_role("combobox", name="Status").select_option("applied")
    page.get_by_role("button", name="CV & letter").tap()
    page.get_by_role("button", name="Tailor from the quarry").tap()
    expect(editor(page, "CV")).to_contain_text("I baked croissants")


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
    assert (page.locator("body script").count(), page.locator("[onerror]").count(), page.title()) == (
        0,
        0,
        MARKUP,
    )


def test_a_reader_can_only_look_and_is_shut_out_when_the_link_is_replaced(served, visit, job, cache):
    reader, owner = visit(f"{served.link('read')}/jobs/{job}"), visit(f"{served.link()}/share")
    expect(reader.get_by_label("Status")).to_be_disabled()
    expect(reader.locator("nav a")).to_have_count(4)
    editor(reader, "Notes").press_sequentially("Not mine to write\n")
    expect(editor(reader, "Notes")).to_have_text("")
    button(reader, "Close").click()
    with reader.expect_download() as download:
        button(reader, "Download a copy").click()
    with jobcache.open_workspace(download.value.path(), cache) as copy:
        assert copy.job(job)["title"] == "Data Engineer"
    owner.get_by_role("button", name="Replace the Read-only link").click()
    owner.get_by_role("button", name="Replace it").click()
    expect(reader.get_by_text("This link doesn't open a workspace")).to_be_visible()
    reader.wait_for_function("indexedDB.databases().then((kept) => !kept.length)")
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
    expect(page.locator(".device")).to_contain_text("Not opened yet")
    desktop.start()
    expect(page.locator(".device")).to_contain_text("Active")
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
