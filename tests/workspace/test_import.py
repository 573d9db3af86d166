import csv
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jobcache.api.job_lists import read_jobs
from jobcache.contract import BadInput
from jobcache.workspace.jobs.tracker import today

A, B = "https://acme.example/jobs/71", "https://acme.example/jobs?id=72"


@pytest.fixture
def bring(workspace, tmp_path):
    """Import these lines, and give the new jobs and what was said."""

    def bring(*lines, name="sheet.csv"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        imported = workspace.import_list(tmp_path / name)
        return [*map(workspace.job, imported.added)], "\n".join(imported.skipped + imported.problems)

    return bring


@pytest.mark.parametrize(
    "content",
    [
        "Link,Status,Notes,Follow up,Rating,Who\n{0},applied,Call,2027-02-13,4,Ann\n{1},,,,,\n",
        "\ufeffMy jobs\r\n\r\nURL;STATUS;NOTES;Follow-up;rating;Who\r\n"
        "{0};Applied;Call;13.02.2027;4;Ann\r\n;;;;;\r\n{1};;;;;\r\n",
    ],
)
def test_a_spreadsheet_is_imported_with_its_own_columns(workspace, web, tmp_path, content):
    (path := tmp_path / "list.csv").write_bytes(content.format(web.data, web.chef).encode())
    first, _ = workspace.import_list(path).added
    columns = ("status", "application_notes", "follow_up", "evaluation", "Who")
    assert workspace.jobs().filter(job_id=first).select(columns).row(0) == (
        "applied",
        "Call",
        date(2027, 2, 13),
        4,
        "Ann",
    )
    workspace.set(first, status="offer")
    assert len(workspace.import_list(path).known) == 2 and workspace.job(first)["status"] == "offer"


def test_a_tracking_sheet_keeps_its_days_and_its_rows_without_a_link(workspace, web, tmp_path):
    (path := tmp_path / "list.csv").write_text(
        "Company,Role,Advert,Date applied,Status\n"
        f"Acme,Baker,{web.chef},2020-03-04,\nAunt Mary,Cook,,,\nAcme,Nurse,{web.nurse},,Interview\n",
        encoding="utf-8",
    )
    imported = workspace.import_list(path)
    assert [(job["url"], job["status"], job["history"]) for job in map(workspace.job, imported.added)] == [
        (web.chef, "applied", {"applied": "2020-03-04"}),
        (None, "saved", {"saved": today()}),
        (web.nurse, "interview", {}),
    ]
    assert workspace.import_list(path).known == imported.added


@pytest.mark.parametrize("name", ["sheet.csv", "list.txt"])
@pytest.mark.parametrize("header", [[], ["Where,Verdict,Floor"], ["My search", "", "Where,Verdict,Floor"]])
def test_private_cells_never_join_a_link(bring, header, name):
    jobs, _ = bring(*header, f"{A},lowballed,61500", f"{B},dreamjob,58250", name=name)
    assert [(job["url"], {*job["custom_columns"].values()}) for job in jobs] == [
        (A, {"lowballed", "61500"}),
        (B, {"dreamjob", "58250"}),
    ]


@pytest.mark.parametrize("lines", [[f"{A};4,5"], [f"{A}\tlow, I think"], ["Link,Notes", f"{A};lowballed"]])
def test_no_other_separator_joins_a_cell_to_a_link(bring, lines):
    (job,), _ = bring(*lines)
    assert job["url"] == A and job["custom_columns"]


def test_a_link_with_commas_stays_whole(bring):
    link = "https://board.example/listing/baker-JV_KO0,5_KE6,10.htm?jl=7"
    assert [job["url"] for job in bring(link, A, name="list.txt")[0]] == [link, A]


@pytest.mark.parametrize(
    ("row", "heading", "cell"),
    [
        (f"Cook,{B},Round two,3,2026-12-14", "Status", "Round two"),
        (f"Cook,{B},applied,4.5,2026-12-14", "Rating", "4.5"),
        (f"Cook,{B},applied,3,Dec 14", "Date applied", "Dec 14"),
        (f"Cook,{B},applied,3,01/02/2027", "Date applied", "01/02/2027"),
        ("Cook,ask Mara,applied,3,2026-12-14", "Link", "ask Mara"),
    ],
)
def test_an_odd_cell_is_kept_and_named_by_the_sheets_own_row(bring, row, heading, cell):
    (first, odd), said = bring(
        "Title,Link,Status,Rating,Date applied", f"Baker,{A},offer,4,2026-12-15", "", row
    )
    assert (first["status"], first["evaluation"], odd["title"]) == ("offer", 4, "Cook")
    assert odd["custom_columns"] == {f"{heading} (as typed)": cell}
    assert said.startswith(f"Row 4, {heading}: {cell!r}")


@pytest.mark.parametrize(
    ("row", "employer", "notes"),
    [
        (f"Acme, Inc.,{A},Call Ann,applied", "Acme, Inc.", "Call Ann"),
        (f"Acme,{A},Call Ann, then Bob,applied", "Acme", "Call Ann, then Bob"),
    ],
)
def test_a_stray_comma_costs_nothing(bring, row, employer, notes):
    (job,), said = bring("Company,Link,Notes,Status", row)
    assert (job["organization"], job["url"], job["application_notes"]) == (employer, A, notes)
    assert job["status"] == "applied" and "Row 2 has more cells" in said


def test_german_headings_and_statuses_are_understood(bring):
    (job,), said = bring("Firma;Stelle;Anzeige;Stand;Notizen", f"Acme;Koch;{A};Absage;Req # 7, zu weit")
    assert [job[name] for name in ("organization", "title", "url", "status", "application_notes")] == [
        *("Acme", "Koch", A, "rejected", "Req # 7, zu weit")
    ]
    assert not said


@pytest.mark.parametrize("header", ["Company,Website,Job", "Company,URL,Where", "Company,Eins,Zwei"])
def test_the_link_to_the_ad_beats_the_home_page(bring, header):
    (job,), said = bring(header, f"Acme,https://acme.example/,{A}")
    assert (job["url"], job["title"]) == (A, None) and "Several columns hold links" in said
    assert [*job["custom_columns"].values()] == ["https://acme.example/"]


def test_rows_that_share_a_link_stay_apart_however_often_they_are_imported(bring, workspace):
    rows = [f"{title},https://acme.example/careers" for title in ("Baker", "Cook", "Porter")]
    assert len(bring("Title,Link", *rows[:2])[0]) == 2
    assert [job["title"] for job in bring("Title,Link", *reversed(rows))[0]] == ["Porter"]
    assert workspace.jobs().height == 3


def test_what_no_column_can_hold_goes_into_the_notes(bring):
    (job,), _ = bring("Link,Essay," + ",".join(f"C{n}" for n in range(51)), f"{A},{'x' * 2001}" + ",v" * 51)
    assert (len(job["custom_columns"]), job["application_notes"]) == (50, f"Essay: {'x' * 2001}\nC50: v")


def test_a_workbook_is_imported_and_its_other_sheets_are_named(workspace, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "mine.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Contacts").write("A1", "Mara")
        sheet = book.add_worksheet("Jobs")
        sheet.write_row("B3", ["Link", "Date applied", "Rating"])
        sheet.write_row("B4", [A, date(2027, 1, 2), 4.5])
    imported = workspace.import_list(path)
    assert workspace.jobs().select("url", "applied_on").rows() == [(A, date(2027, 1, 2))]
    assert "'Contacts' was not read" in imported.skipped[0] and "Row 4, Rating: '4.5'" in imported.problems[0]


cells = st.text('ab ,;"\né', min_size=1).map(lambda text: f"x{text}x")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True, deadline=None)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cell_under_unknown_headings_is_kept(tmp_path, rows, separator):
    with (path := tmp_path / "any.csv").open("w", newline="", encoding="utf-8") as file:
        lines = [("Eins", "Zwei", "Drei"), *((one, A, two) for one, two in rows)]
        csv.writer(file, delimiter=separator).writerows(lines)
    assert read_jobs(path).jobs == [{"url": A, "custom_columns": {"Eins": a, "Drei": b}} for a, b in rows]


def test_a_bare_list_and_a_frame_are_imported(workspace, web, tmp_path):
    (path := tmp_path / "list.txt").write_text(
        f"# Leads\n{web.data}\n\nacme.example/jobs/2\n", encoding="utf-8"
    )
    workspace.import_list(path)
    workspace.import_list(pl.DataFrame({"Job URL": [web.nurse]}))
    assert set(workspace.jobs()["url"]) == {web.data, web.chef, web.nurse}


def test_a_list_past_the_limit_is_refused(workspace, web):
    with pytest.raises(BadInput, match="Up to 5,000"):
        workspace.add_all([{"url": web.data}] * 5001)
