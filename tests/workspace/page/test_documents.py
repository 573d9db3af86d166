"""The quarry, and the CV and letter that are tailored from it."""

from playwright.sync_api import expect

from tests.workspace.page.parts import button, editor, lines, saved

CV = "Ada Quill\n12 Mill Lane\nLeeds\n\n5. Mai 2027\n\n"
CV += "## Skills\n- **Python** and *SQL*\n- [Site](https://a.example) <b>"


def documents(served, visit, job):
    page = visit(f"{served.link()}/jobs/{job}")
    button(page, "CV & letter").click()
    return page


def test_what_the_letter_leaves_out_is_shown_and_can_be_chosen(served, visit, job):
    for text in ("", "Thank you for reading.", "Yours, Ada"):
        served.workspace.quarry("cl", "en").add("Closing", text=text)
    page = documents(served, visit, job)
    button(page, "Tailor from the quarry").click()
    expect(editor(page, "Letter")).to_have_text("Thank you for reading.")
    expect(page.get_by_text("leaves out 1 of your 2 entries")).to_be_visible()
    page.get_by_role("checkbox", name="Yours, Ada").click()
    expect(lines(page, "Letter")).to_have_text(["Thank you for reading.", "", "Yours, Ada"])
    expect(page.get_by_text("has all of your entries")).to_be_visible()
    served.workspace.set(job, tailored_cl="A peer's changes")
    expect(editor(page, "Letter")).to_have_text("A peer's changes")
    page.get_by_role("checkbox", name="Yours, Ada").click()
    button(page, "Cancel").click()
    expect(editor(page, "Letter")).to_have_text("A peer's changes")


def test_tailoring_in_a_language_with_no_letter_says_so(served, visit, job):
    served.workspace.quarry("cv", "fr").add("Compétences", text="SQL")
    served.workspace.set(job, tailored_cl="Sehr geehrte Damen und Herren")
    page = documents(served, visit, job)
    button(page, "Tailor from the quarry").click()
    button(page, "Replace").click()
    expect(page.get_by_role("alert")).to_contain_text("no letter in French, so the letter was left as it was")


def test_the_quarry_opens_in_the_language_that_was_used_last(served, visit):
    page = visit(f"{served.link()}/quarry")
    for language in ("de", "en"):
        page.get_by_label("Language").select_option(language)
        button(page, "+ Skills").click()
        editor(page, "Text").press_sequentially(f"Written in {language}")
    saved(page)
    page.reload()
    expect(editor(page, "Text")).to_have_text("Written in en")
    assert [entry.text for entry in served.workspace.quarry("cv", "de").entries()] == ["Written in de"]


def test_a_cv_is_rendered_and_named_for_its_job_and_carries_no_link(served, visit, job):
    served.workspace.set(job, tailored_cv=CV)
    page = documents(served, visit, job)
    address = page.url
    page.evaluate("() => { window.print = () => {}; }")
    button(page, "Print the CV").click()
    expect(page).to_have_url(f"{served.url}/")
    expect(page).to_have_title("CV - Data Engineer - Acme")
    expect(page.locator(".paper li")).to_have_text(["Python and SQL", "Site <b>"])
    page.evaluate("() => dispatchEvent(new Event('afterprint'))")
    expect(page).to_have_url(address)
    with page.expect_download() as download:
        button(page, "Download the CV").click()
    assert download.value.suggested_filename == "CV - Data Engineer - Acme.html"
    saved_page = download.value.path().read_text(encoding="utf-8")
    assert "Ada Quill<br>12 Mill Lane<br>Leeds" in saved_page and "<em>SQL</em>" in saved_page
    assert "<p>5. Mai 2027</p>" in saved_page
