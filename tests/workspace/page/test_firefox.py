"""Dates and typing, whose events differ the most between browsers."""

import shutil

import pytest

from tests.support import missing
from tests.workspace.page.firefox import BACKSPACE, END, ENTER, TAB, running
from tests.workspace.world import eventually

NOTES, DATE, STATE = "[aria-label=Notes]", "input[type=date]", "dialog .save-state"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (executable := shutil.which("firefox-esr")):
        missing("Firefox is not installed")
    with running(executable, tmp_path_factory.mktemp("profile")) as firefox:
        yield firefox


@pytest.fixture
def open_job(firefox, served, job):
    windows = []
    yield lambda: windows.append(firefox.visit(f"{served.link()}/jobs/{job}")) or windows[-1]
    for window in windows:
        window.call("browsingContext.close")


def saved(window):
    eventually(lambda: window.read(STATE) == "Changes saved")


def test_two_typists_keep_their_lines_and_their_words_whole(served, job, open_job):
    def both_type(hers, his):
        for her_key, his_key in zip(hers, his, strict=True):
            bob.type(his_key)
            ann.type(her_key)
        saved(ann), saved(bob)
        return served.workspace.job(job)["application_notes"]

    served.workspace.set(job, application_notes="Call ")
    ann, bob = open_job(), open_job()
    for window in (ann, bob):
        window.focus(NOTES)
        window.type(END)
    assert both_type("Mara", "1234") in ("Call Mara1234", "Call 1234Mara")
    for window in (ann, bob):
        eventually(lambda window=window: len(window.read(NOTES).strip()) == len("Call Mara1234"))
        window.type(END)
    assert both_type(" now", f"{ENTER}Pay").endswith(" now\nPay")


@pytest.mark.parametrize(
    ("before", "keys", "meant"), [("2027-03-04", "022027", "2027-02-20"), (None, "011527", "2027-01-15")]
)
def test_a_year_of_two_digits_is_never_saved_as_it_stands(served, job, open_job, before, keys, meant):
    served.workspace.set(job, follow_up=before)
    (window := open_job()).focus(DATE)
    window.type(keys)
    window.focus(NOTES)
    eventually(lambda: window.read(DATE, "value") == meant)
    saved(window)
    assert served.workspace.job(job)["follow_up"] == meant


def test_a_date_that_is_cleared_part_by_part_is_gone(served, job, open_job):
    served.workspace.set(job, follow_up="2027-03-04")
    (window := open_job()).focus(DATE)
    for _ in ("month", "day"):
        window.type(BACKSPACE)
        eventually(lambda: "Not saved" in window.read(STATE))
        window.type(TAB)
    window.type(BACKSPACE)
    saved(window)
    assert served.workspace.job(job)["follow_up"] is None
