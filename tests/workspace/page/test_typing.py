"""No word or date is lost or garbled."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from pycrdt import Map

from tests.workspace.page.parts import button, card, editor, lines, reload, save_state, saved
from tests.workspace.world import eventually


@pytest.fixture
def two_typists(served, visit, job):
    """Two pages with the cursor at the end of the job's notes, which say "Call "."""
    served.workspace.set(job, application_notes="Call ")
    pages = [visit(f"{served.link()}/jobs/{job}") for _ in range(2)]
    for page in pages:
        editor(page, "Notes").click()
        page.keyboard.press("End")
    return pages


def notes(served, job):
    return served.workspace.job(job)["application_notes"]


def test_a_new_line_does_not_land_in_a_peers_sentence(served, job, two_typists):
    ann, bob = two_typists
    bob.keyboard.press("Enter")
    for hers, his in zip("Mara", "Rent", strict=True):
        bob.keyboard.type(his)
        ann.keyboard.type(hers)
    for page in two_typists:
        expect(lines(page, "Notes")).to_have_text(["Call Mara", "Rent"])
    assert notes(served, job) == "Call Mara\nRent"


def test_letters_typed_at_one_spot_do_not_interleave(served, job, two_typists):
    ann, bob = two_typists
    for hers, his in zip("Mara", "1234", strict=True):
        ann.keyboard.type(hers)
        expect(editor(bob, "Notes")).to_contain_text(hers)
        bob.keyboard.type(his)
    saved(ann), saved(bob)
    assert notes(served, job) in ("Call Mara1234", "Call 1234Mara")


def test_a_new_line_goes_below_a_sentence_that_was_finished_apart(served, job, two_typists):
    expected = ["Call "]
    for first, second in (two_typists, two_typists[::-1]):  # Either may have the lower client id.
        with served.down():
            for page in two_typists:
                page.keyboard.press("Control+End")
            first.keyboard.type("Mara")
            second.keyboard.type("\nPay ")
        expected[-1:] = [f"{expected[-1]}Mara", "Pay "]
        saved(first), saved(second)
        expect(lines(first, "Notes")).to_have_text(expected)
        expect(lines(second, "Notes")).to_have_text(expected)
        assert notes(served, job) == "\n".join(expected)


def test_text_from_windows_and_emoji_stay_in_step(served, visit, job):
    served.workspace.set(job, application_notes="One\r\nTwo 😀\r\nEnd")
    page = visit(f"{served.link()}/jobs/{job}")
    editor(page, "Notes").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("s here")
    saved(page)
    assert notes(served, job) == "One\r\nTwo 😀\r\nEnds here"


def test_text_that_was_stored_but_never_confirmed_arrives_once(served, visit, job):
    answering = True

    def relay(socket):
        socket.connect_to_server().on_message(lambda message: answering and socket.send(message))

    link = f"{served.link()}/jobs/{job}"
    ann, bob = visit(link, lambda page: page.route_web_socket("**/live", relay)), visit(link)
    editor(ann, "Notes").click()
    answering = False
    ann.keyboard.type("Ann.")
    # Playwright relays only while it is being called.
    eventually(lambda: ann.wait_for_timeout(20) or notes(served, job) == "Ann.")
    expect(save_state(ann)).to_have_text("Saving…")
    with served.down():
        answering = True
    expect(editor(bob, "Notes")).to_have_text("Ann.")
    editor(bob, "Notes").click()
    bob.keyboard.type(" Bob.")
    saved(ann), saved(bob)
    assert notes(served, job) == "Ann. Bob."


def test_work_goes_on_through_an_outage_and_a_reload(served, visit, job, web):
    page = visit(f"{served.link()}/jobs/{job}")
    expect(page.get_by_role("dialog")).to_contain_text("Build pipelines")
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    with served.down():
        editor(page, "Notes").press_sequentially("Written offline")
        button(page, "4 of 5").click()
        expect(save_state(page)).to_contain_text("Not saved")
        button(page, "Close").click()
        page.get_by_label("Link to a job ad").fill(web.chef)
        button(page, "Add job").click()
        expect(page.locator(".job")).to_have_count(2)
        reload(page)
        card(page, "saved", "Data Engineer").click()
        expect(editor(page, "Notes")).to_have_text("Written offline")
        expect(page.get_by_role("dialog")).to_contain_text("Build pipelines")
        expect(save_state(page)).to_contain_text("Not saved")
        save_state(page).get_by_role("button", name="Try again").click()
    saved(page)
    assert (notes(served, job), served.workspace.job(job)["evaluation"]) == ("Written offline", 4)
    expect(card(page, "saved", "Pastry Chef")).to_have_count(1)
    assert served.workspace.add(web.chef) in served.workspace.jobs()["job_id"][:1]


def test_a_deleted_job_can_be_undone_or_restored_with_its_notes(served, visit, job):
    served.workspace.set(job, application_notes="Hard-won words")
    page = visit(served.link())

    def delete():
        page.locator(".job").click()
        expect(editor(page, "Notes")).to_have_text("Hard-won words")
        button(page, "Delete job").click()
        expect(page.locator(".job")).to_have_count(0)

    delete()
    button(page, "Undo").click()
    delete()
    saved(page)
    assert served.workspace.jobs().is_empty() and served.workspace.removed()["job_id"].to_list() == [job]
    page.reload()
    page.get_by_text("Removed jobs (1)").click()
    button(page, "Restore").click()
    delete()
    page.get_by_text("Removed jobs (1)").click()
    button(page, "Delete for good").click()
    button(page, "Delete").click()
    expect(page.get_by_text("Removed jobs")).to_have_count(0)
    assert served.workspace.removed().is_empty()


def test_two_pages_that_start_one_text_apart_both_keep_their_words(served, visit, web):
    with (document := served.workspace.document).editing():
        document.jobs["bare"] = Map({"url": web.chef})  # All that a Yjs client has to give.
    pages = {words: visit(served.link()) for words in ("Ann.", "Bob.")}
    for page in pages.values():
        expect(page.locator(".job")).to_be_visible()
    with served.down():
        for words, page in pages.items():
            page.locator(".job").click()
            editor(page, "Notes").press_sequentially(words)
    for page in pages.values():
        saved(page)
    assert notes(served, "bare") in ("Ann.Bob.", "Bob.Ann.")


def type_date(page, keys):
    page.get_by_label("Follow up").click(position={"x": 20, "y": 18})  # On the month.
    page.keyboard.type(keys)


@pytest.mark.parametrize(
    ("before", "keys", "meant"), [("2027-03-04", "022027", "2027-02-20"), (None, "011527", "2027-01-15")]
)
def test_a_year_of_two_digits_is_never_saved_as_it_stands(served, visit, job, before, keys, meant):
    served.workspace.set(job, follow_up=before)
    page = visit(f"{served.link()}/jobs/{job}")
    type_date(page, keys)
    expect(save_state(page)).to_contain_text("Not saved")
    editor(page, "Notes").click()
    expect(page.get_by_label("Follow up")).to_have_value(meant)
    saved(page)
    assert served.workspace.job(job)["follow_up"] == meant


def test_half_a_date_is_refused_and_one_that_is_cleared_part_by_part_is_gone(served, visit, job):
    served.workspace.set(job, follow_up="2027-03-04")
    page = visit(f"{served.link()}/jobs/{job}")
    type_date(page, "")
    for part in ("month", "day"):
        page.keyboard.press("Backspace")
        expect(page.get_by_role("alert"), part).to_have_text("Follow up needs a day, a month and a year.")
        page.wait_for_timeout(500)
        page.keyboard.press("Tab")
    assert served.workspace.job(job)["follow_up"] == "2027-03-04"
    page.keyboard.press("Backspace")
    saved(page)
    page.reload()
    expect(page.get_by_label("Follow up")).to_have_value("")
    assert served.workspace.job(job)["follow_up"] is None


def test_an_empty_name_is_not_saved_and_says_so_until_it_is_mended(served, visit):
    served.workspace.configure(name="Ada")
    page = visit(f"{served.link()}/notes")
    name = page.get_by_label("Workspace name")
    name.click()
    for _ in "Ada":
        name.press("Backspace")
    editor(page, "Notes").press_sequentially("This is saved, but the name is not.")
    expect(page.get_by_role("alert")).to_have_text("Workspace name can't be empty.")
    expect(save_state(page)).to_contain_text("Not saved")
    expect(page).to_have_title("Ada")
    button(page, "Try again").click()
    page.keyboard.type("Bea")
    saved(page)
    assert served.workspace.settings().name == "Bea"


def test_days_are_the_users_own_and_move_on_overnight(served, visit, job):
    served.workspace.set(job, follow_up="2031-01-07")
    noon_in_london = datetime(2031, 1, 5, 12, tzinfo=UTC)
    page = visit(
        served.link(), lambda page: page.clock.install(time=noon_in_london), timezone_id="Pacific/Auckland"
    )
    page.locator(".job").press("2")
    saved(page)
    assert served.workspace.job(job)["history"]["applied"] == "2031-01-06"
    expect(page.locator(".job")).to_contain_text("Follow up tomorrow")
    page.clock.fast_forward("24:00:00")
    expect(page.locator(".job")).to_contain_text("Applied yesterday")
    expect(button(page, "1 to follow up")).to_be_visible()
