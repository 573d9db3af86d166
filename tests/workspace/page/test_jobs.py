"""The board, the table and a job's details."""

import re
from datetime import date

from playwright.sync_api import expect

from tests.workspace.page.parts import button, card, editor, save_state, saved, upload


def test_a_job_is_tracked_by_keyboard_alone(served, visit, web):
    page = visit(served.link())
    expect(page.get_by_text("Nothing tracked yet")).to_be_visible()
    page.keyboard.press("n")
    page.keyboard.insert_text(web.data)
    page.keyboard.press("Enter")
    expect(card(page, "saved", "Data Engineer")).to_be_visible()
    for _ in range(6):  # Past the button, the two filters and the two layouts.
        page.keyboard.press("Tab")
    page.keyboard.press("Shift+ArrowRight")
    expect(card(page, "applied", "Data Engineer")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Build pipelines")
    page.get_by_label("Follow up").press_sequentially("03042031")
    saved(page)
    assert served.workspace.jobs()["follow_up"][0] == date(2031, 3, 4)
    page.keyboard.press("Escape")
    expect(card(page, "applied", "Data Engineer")).to_be_focused()
    page.keyboard.press("5")
    expect(card(page, "rejected", "Data Engineer")).to_be_focused()


def test_an_override_shows_for_a_peer_and_can_be_taken_back(served, visit, job):
    ann, bob = (visit(f"{served.link()}/jobs/{job}") for _ in range(2))
    button(ann, "Details").click()
    title = ann.locator("[data-field=title]")
    expect(title).to_contain_text("From the ad")
    title.get_by_role("textbox").select_text()
    ann.keyboard.type("Dream job")
    expect(title).to_contain_text("The ad says Data Engineer")
    expect(bob.locator("#job-title")).to_have_text("Dream job")
    button(ann, "Reset Title").click()
    expect(title.get_by_role("textbox")).to_have_value("Data Engineer")
    saved(ann)
    assert served.workspace.job(job)["overridden"] == []


def test_a_job_with_no_link_is_tracked_and_given_one_later(served, visit, web):
    page = visit(served.link())
    page.get_by_label("Link to a job ad").fill("Cook at the harbour")
    page.keyboard.press("Enter")
    page.get_by_label("Employer").fill("Aunt Mary")
    saved(page)
    names = ("title", "organization", "url")
    assert served.workspace.jobs().select(names).rows() == [("Cook at the harbour", "Aunt Mary", None)]
    page.get_by_label("Link to the ad").fill(web.chef)
    page.keyboard.press("Enter")
    expect(page.locator("[data-field=title]")).to_contain_text("The ad says Pastry Chef")


def test_pay_sorts_by_the_year_and_in_one_currency(served, visit, web):
    workspace = served.workspace
    hidden = {"currency": "EUR", "value": {"value": 500_000, "unitText": "YEAR"}}
    lowest = workspace.add(web.publish("https://acme.example/rich", "Porter", baseSalary=hidden))
    for pay in ("€90,000", "€65,000", "SEK 500,000 a year", "€6,000 per month"):
        workspace.add(title="Cook", salary=pay)
    workspace.configure(view="table")
    workspace.sync()
    page = visit(f"{served.link()}/jobs/{lowest}")
    button(page, "Details").click()
    page.get_by_label("Pay, as written").fill("€20,000")
    button(page, "Close").click()
    button(page, "Pay").click()
    expected = ["€20,000", "SEK 500,000 a year", "€65,000", "€6,000 per month", "€90,000"]
    expect(page.locator("td[data-column=Pay]")).to_have_text(expected)


def test_the_filter_ignores_accents_and_knows_statuses(served, visit):
    served.workspace.add(title="Koch", location="München")
    served.workspace.add(title="Développeur", status="interview")
    page = visit(served.link())
    for words, title in {
        "munchen": "Koch",
        "developpeur": "Dév",
        "MUENCHEN": "Koch",
        "interview": "Dév",
    }.items():
        page.get_by_label("Filter the jobs").fill(words)
        expect(page.locator(".job h3")).to_contain_text([title])
        expect(page.locator(".job")).to_have_count(1)
    served.workspace.add(title="Interviewer")
    expect(page.locator(".job")).to_have_count(2)
    page.get_by_label("Show only").select_option("interview")
    expect(page.locator(".job h3")).to_have_text(["Développeur"])


def test_a_card_of_a_long_column_is_dragged_straight_across(served, visit):
    served.workspace.add_all({"title": f"Job {number}"} for number in range(40))
    page = visit(served.link())
    third = page.locator(".job").nth(2)
    title, box = third.locator("h3").inner_text(), third.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + box["width"] + 30, y, steps=4)
    page.mouse.up()
    expect(card(page, "applied", title)).to_be_visible()


def test_an_import_names_its_odd_rows_in_plain_words(served, visit, job, web):
    page = visit(f"{served.link()}/jobs/{job}")
    button(page, "Delete job").click()
    upload(page, "My search", "", "Link,Rating", f"{web.chef},4", f"{web.nurse},4.5")
    expect(page.locator(".job")).to_have_count(2)
    expect(page.locator(".outcome")).to_contain_text(
        re.compile("Added 2.*Row 5, Rating: '4.5' is not a whole")
    )


def test_a_wrong_value_is_refused_by_its_label(served, visit, job):
    served.workspace.set(job, salary_min=60_000, salary_max=74_000)
    page = visit(f"{served.link()}/jobs/{job}")
    button(page, "Details").click()
    page.get_by_label("Currency").fill("€")
    page.get_by_label("Lowest pay", exact=True).select_text()
    page.keyboard.type("900000")
    refusals = ["Lowest pay can't be above the highest.", "Currency must be a code such as EUR or USD."]
    expect(page.get_by_role("alert")).to_have_text(refusals)
    expect(save_state(page)).to_contain_text("Not saved")
    expect(page.get_by_role("dialog").locator(".chip")).to_have_text("60K–74K")
    page.get_by_label("Currency", exact=True).fill("eur")
    page.get_by_label("Highest pay", exact=True).fill("950000")
    button(page, "Try again").last.click()
    saved(page)
    names = ("salary_min", "salary_max", "salary_currency")
    assert [served.workspace.job(job)[name] for name in names] == [900_000, 950_000, "EUR"]


def test_our_lowest_pay_stands_alone_once_the_ads_highest_is_below_it(served, visit, web):
    pay = {"currency": "EUR", "value": {"minValue": 60_000, "maxValue": 74_000, "unitText": "YEAR"}}
    job = served.workspace.add(web.publish("https://acme.example/paid", "Porter", baseSalary=pay))
    served.workspace.sync()
    served.workspace.set(job, salary_min=90_000, salary_max=95_000)
    page = visit(f"{served.link()}/jobs/{job}")
    button(page, "Details").click()
    button(page, "Reset Highest pay").click()
    expect(page.get_by_role("dialog").locator(".chip")).to_have_text("from €90K / year")


def test_a_withdrawn_ad_says_so(served, visit, job, cache):
    page = visit(served.link())
    cache.admin.roll_back("A bad reading", device="local")
    served.workspace.sync()
    expect(card(page, "saved", "Data Engineer")).to_contain_text("Ad withdrawn")


def test_what_another_client_wrote_never_breaks_the_page(served, visit, job, web):
    with (document := served.workspace.document).editing():
        document.jobs[job].update(
            {"status": 5, "history": [], "follow_up": "soon", "application_notes": "Plain"}
        )
        document.jobs[job]["overrides"].update({"salary_min": 5, "salary_currency": "€", "title": {"a": 1}})
        document.jobs.update({"a": 1, "b": {"url": "javascript:alert(1)"}, "c": {"url": web.chef}})
        document.maps["cv_profile"].update({"en": {"tree": {"x": 3, "y": {"text": 1}}}, "?": 1})
    page = visit(served.link())
    expect(page.locator(".job h3")).to_have_text(["Data Engineer", "Pastry Chef"])
    page.locator(".job").first.click()
    expect(editor(page, "Notes")).to_have_text("Plain")
    page.goto(f"{served.link()}/quarry")
    expect(editor(page, "Text")).to_have_count(2)
