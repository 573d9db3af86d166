"""Finding things on the page."""

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}


def card(page, status, title):
    return page.locator(f"[data-status={status}] .job", has_text=title)


def editor(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def lines(page, name):
    return editor(page, name).locator(".cm-line")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def save_state(page):
    """The one in the job's dialog, if that is open."""
    return page.locator(".save-state").last


def saved(page):
    expect(save_state(page)).to_have_text("Changes saved")


def reload(page):
    """Reload as a person who heeds the browser's warning: once the page no longer asks to stay."""
    for _ in range(1_000):
        if page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))"):
            return page.reload()
        page.wait_for_timeout(20)
    raise AssertionError("The page never stored its edits.")


def upload(page, *rows):
    sheet = {"name": "sheet.csv", "mimeType": "text/csv", "buffer": "\n".join(rows).encode()}
    page.get_by_label("Import a list").set_input_files(sheet)


def fits(page):
    """Whether nothing sticks out to the side."""
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
