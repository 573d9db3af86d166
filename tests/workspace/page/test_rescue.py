"""Edits that can't reach the server are never lost in silence, and never block later ones."""

from playwright.sync_api import expect

from tests.workspace.page.parts import button, editor, reload, save_state, saved


def open_notes(served, visit, job, **options):
    page = visit(f"{served.link()}/jobs/{job}", **options)
    editor(page, "Notes").click()
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    return page


def test_typing_in_a_job_that_was_deleted_for_good_is_handed_back_even_after_a_reload(served, visit, job):
    page = open_notes(served, visit, job)
    with served.down():
        page.keyboard.type("Hard-won words")
        reload(page)
        expect(editor(page, "Notes")).to_have_text("Hard-won words")
        served.workspace.remove(job)
    expect(page.get_by_label("Unsaved text: Data Engineer")).to_have_value("Hard-won words")


def test_the_page_asks_to_stay_until_the_browser_has_stored_an_edit(served, visit, job):
    page = open_notes(served, visit, job)
    with served.down():
        may_leave = page.evaluate("""async () => {
            document.execCommand("insertText", false, "Just typed");
            for (let turn = 0; turn < 20; turn++) await null;
            return dispatchEvent(new Event("beforeunload", {cancelable: true}));
        }""")
        assert not may_leave
        reload(page)
        expect(editor(page, "Notes")).to_have_text("Just typed")


def test_queued_edits_wait_for_the_new_link_and_neither_the_old_nor_a_readers_sends_them(served, visit, job):
    page, workspace = open_notes(served, visit, job), served.workspace
    with served.down():
        page.keyboard.type("Queued")
        workspace.replace_link("edit")
    for _ in ("at once", "after a reload"):
        expect(page.get_by_label("Unsaved text")).to_have_value("Queued")
        expect(page.locator("nav, .job")).to_have_count(0)
        reload(page)
    page.goto(f"{served.link('read')}/jobs/{job}")
    expect(page.get_by_text("in this browser only")).to_be_attached()
    expect(page.get_by_role("dialog")).to_contain_text("Build pipelines")
    assert workspace.job(job)["application_notes"] == ""
    page.goto(served.link())
    saved(page)
    assert workspace.job(job)["application_notes"] == "Queued"


def test_a_refused_update_is_named_and_the_page_can_start_again(served, visit, job):
    page = open_notes(served, visit, job)
    with served.down():
        page.keyboard.type("Hard-won words")
        # Typing more than a message holds would take minutes.
        page.evaluate("""async () => {
            const { doc } = await import(new URL("data/document.js", document.querySelector("script").src));
            doc.getMap("layout").set("ballast", "x".repeat(9 << 20));
        }""")
        button(page, "Close").click()
        served.workspace.set(job, eval_reasoning="A peer's words")
    expect(page.get_by_text("The server refuses this browser's changes")).to_be_visible()
    expect(save_state(page)).to_contain_text("Not saved")
    button(page, "Discard them…").click()
    with page.expect_download() as download:
        button(page, "Download this text").click()
    assert download.value.path().read_text(encoding="utf-8") == "# Data Engineer\n\nHard-won words\n\n"
    with page.expect_event("load"):
        button(page, "Discard").click()
    page.locator(".job").click()
    expect(editor(page, "Pros and cons")).to_have_text("A peer's words")
    editor(page, "Notes").press_sequentially("Again")
    saved(page)
    assert served.workspace.job(job)["application_notes"] == "Again"


def test_forgetting_a_workspace_erases_it_and_another_tab_goes_on_saving(served, visit, job):
    page = open_notes(served, visit, job)
    with page.context.new_page() as tab:
        tab.goto(served.link("read"))
        tab.get_by_title("Your workspaces").click()
        button(tab, "Forget this one here").click()
        button(tab, "Forget it").click()
        expect(tab.get_by_text("This link doesn't open a workspace")).to_be_visible()
        assert served.workspace.id not in tab.evaluate("JSON.stringify(localStorage)")
    page.keyboard.type("Still here")
    saved(page)
    assert served.workspace.job(job)["application_notes"] == "Still here"
