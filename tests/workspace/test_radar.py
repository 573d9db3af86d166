from datetime import date

import polars as pl
import pytest

from jobcache.contract import BadInput


def test_search_marks_what_is_tracked(workspace, job):
    found = workspace.search("engineer")
    assert dict(found.select("title", "job_id").rows()) == {"Data Engineer": job, "Analytics Engineer": None}
    assert workspace.search("engineer", country_code="FR").is_empty()
    with pytest.raises(BadInput, match="limit"):
        workspace.search("engineer", limit=0)


def test_similar_and_recommended_ads_follow_what_was_liked(workspace, job):
    assert workspace.similar(job)["title"][0] == "Analytics Engineer"
    assert workspace.recommend()["title"][0] == "Analytics Engineer"
    workspace.set(job, evaluation=1)
    assert workspace.recommend().is_empty()


def test_two_ads_of_one_role_give_a_hint_and_stay_apart(workspace, job, web):
    twin = workspace.add(web.publish("https://board.example/acme/1", "Data Engineer"), status="applied")
    workspace.add(web.chef)
    workspace.sync()
    (hint,) = workspace.hints()
    assert set(hint.job_ids) == {job, twin}
    assert [workspace.job(each)["status"] for each in (job, twin)] == ["saved", "applied"]
    workspace.set(job, status="archived")
    assert workspace.hints() == []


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


def test_a_tracking_sheet_keeps_its_days_and_names_the_rows_without_a_link(workspace, web, tmp_path):
    (path := tmp_path / "list.csv").write_text(
        "Company,Role,Advert,Date applied,Status\n"
        f"Acme,Baker,{web.chef},2020-03-04,\nAunt Mary,Cook,,,\nAcme,Nurse,{web.nurse},,Interview\n",
        encoding="utf-8",
    )
    imported = workspace.import_list(path)
    assert [(job["url"], job["status"], job["history"]) for job in map(workspace.job, imported.added)] == [
        (web.chef, "applied", {"applied": "2020-03-04"}),
        (web.nurse, "interview", {}),
    ]
    assert imported.skipped == ["Cook at Aunt Mary"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Company,Site,Advert\nAcme,https://acme.example/,{0}\n", "'Site' and 'Advert' all hold links"),
        ("Company,Notes\nAcme,Call\n", "No column holds links"),
        ("URL,Status\n{0},Round two\n", "Job 1 of the list: status.*not 'round two'"),
        ("URL,Follow up\n{0},01/02/2027\n", "the day or the month first"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_the_cause(workspace, web, tmp_path, content, cause):
    (path := tmp_path / "list.csv").write_text(content.format(web.data), encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        workspace.import_list(path)
    assert workspace.jobs().is_empty()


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
