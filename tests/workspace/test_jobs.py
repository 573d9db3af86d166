from datetime import date

import polars as pl
import pytest

import jobcache
from jobcache.contract import BadInput
from tests.workspace.world import everything_in


def overrides(workspace, job):
    return workspace.document.jobs[job]["overrides"].to_py()


def test_a_job_shows_its_ad_and_neither_the_ad_nor_the_role_id(workspace, job, web):
    shown = workspace.job(job)
    assert (shown["title"], shown["organization"], shown["url"]) == ("Data Engineer", "Acme", web.data)
    assert (shown["status"], shown["ad_status"], shown["ad_origin"]) == ("saved", "open", "shared")
    assert not {"ad_id", "role_id"} & shown.keys()


def test_an_override_wins_while_other_fields_follow_the_ad(workspace, job, web, cache):
    workspace.set(job, title="My own title")
    web.publish(web.data, "Lead Data Engineer", datePosted="2027-01-04")
    cache.collect([web.data], transport=web.transport)
    workspace.sync()
    shown = workspace.job(job)
    assert (shown["title"], shown["posted_at"]) == ("My own title", "2027-01-04")
    assert (shown["overridden"], shown["inherited"]) == (["title"], {"title": "Lead Data Engineer"})
    assert "My own title" not in cache.ads()["title"]


def test_setting_the_inherited_value_removes_the_override(workspace, job):
    workspace.set(job, title="Mine", country_code="fr")
    workspace.set(job, title=" Data  Engineer ", country_code="de")
    assert overrides(workspace, job) == {}


def test_none_hides_the_ads_value(workspace, job):
    workspace.set(job, organization=None, salary_min=None)
    assert workspace.job(job)["organization"] is None
    assert overrides(workspace, job) == {"organization": None}


def test_an_override_goes_once_the_ad_says_the_same(workspace, web):
    job = workspace.add(web.chef, title="Pastry Chef", organization="Other")
    workspace.sync()
    assert overrides(workspace, job) == {"organization": "Other"}


def test_adding_another_spelling_of_a_url_changes_nothing(workspace, job, web):
    workspace.set(job, status="applied")
    assert workspace.add(f"{web.data}/?utm_source=mail#top") == job
    assert workspace.jobs()["status"].to_list() == ["applied"]


def test_the_frame_is_typed_and_has_the_custom_columns(workspace, job, web):
    workspace.set(job, evaluation=4, follow_up="2027-02-01", employment_type=["part_time", "contract"])
    workspace.set(job, custom_columns={"Referral": "Ann", "Minutes": 35})
    workspace.add(web.chef, custom_columns={"Referral": 7})
    frame = workspace.jobs()
    assert frame["Referral"].to_list() == ["7", "Ann"]
    row = frame.row(1, named=True)
    assert (row["posted_at"], row["follow_up"], row["Minutes"]) == (date(2027, 1, 2), date(2027, 2, 1), 35)
    assert row["employment_type"] == ["contract", "part_time"]


def test_an_empty_workspace_gives_an_empty_typed_frame(workspace):
    assert (workspace.jobs().height, workspace.jobs().schema["salary_min"]) == (0, pl.Float64)


def test_moving_a_job_back_takes_the_slip_out_of_its_history(workspace, job):
    for status in ("applied", "offer", "Interviewing", "rejected"):
        workspace.set(job, status=status)
    assert workspace.job(job)["history"].keys() == {"saved", "applied", "interview", "rejected"}


def test_moving_a_job_back_keeps_the_days_before_today(workspace, job):
    workspace.set(job, status="applied", history={"applied": "2020-03-04"})
    for status in ("saved", "applied"):
        workspace.set(job, status=status)
    assert workspace.jobs()["applied_on"].to_list() == [date(2020, 3, 4)]


def test_one_custom_column_too_many_is_refused_and_the_rest_stay(workspace, job):
    workspace.set(job, custom_columns={f"Column {number}": number for number in range(50)})
    with pytest.raises(BadInput, match="up to 50"):
        workspace.set(job, custom_columns={"One more": 0})
    workspace.set(job, custom_columns={"Column 1": True})
    columns = workspace.job(job)["custom_columns"]
    assert len(columns) == 50 and columns["Column 1"] is True


def test_a_stored_value_is_shown_whatever_its_size_and_its_neighbours(workspace, job):
    with workspace.document.editing():
        record = workspace.document.jobs[job]
        record["custom_columns"].update({"title": "Mine", "Long": "x" * 3000, "Odd": [1]})
        record["history"].update({"applied": "2020-03-04", "offer": "soon", "hired": "2020-04-01"})
        workspace.document.notes.insert(0, "n" * 250_000)
    row = workspace.jobs().row(0, named=True)
    assert (row["title"], row["title (custom)"], len(row["Long"])) == ("Data Engineer", "Mine", 3000)
    assert (row["applied_on"], len(workspace.settings().notes)) == (date(2020, 3, 4), 250_000)


def test_an_ad_past_its_closing_date_is_expired(workspace, job):
    workspace.set(job, valid_through=date(2020, 1, 1))
    assert workspace.job(job)["ad_status"] == "expired"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"company": "X"}, "did you mean `organization`"),
        ({"notes": "X"}, "application_notes"),
        ({"status": "aplied"}, "status: Input should be 'saved'"),
        ({"salary_min": 900_000, "salary_max": 74_000}, "lowest pay, 900,000, can't be above"),
        ({"evaluation": 6}, "evaluation"),
        ({"salary_min": float("nan")}, "salary_min"),
        ({"url": "https://other.example/"}, "can't be changed"),
        ({"custom_columns": {"title": "X"}}, "built-in column"),
        ({"application_notes": "x" * 200_001}, "at most 200000"),
        ({"application_notes": "\ud800"}, "application_notes"),
    ],
)
def test_bad_values_are_named_and_change_nothing(workspace, job, values, message):
    before = everything_in(workspace)
    with pytest.raises(BadInput, match=message):
        workspace.set(job, **{"follow_up": "2027-03-01"} | values)
    assert everything_in(workspace) == before


def test_what_a_peers_own_client_wrote_never_breaks_a_read(workspace, job):
    with workspace.document.editing():
        record = workspace.document.jobs[job]
        record.update({"status": 5, "evaluation": "high", "history": [], "application_notes": "plain"})
        record["overrides"].update({"salary_min": "lots", "nonsense": 1, "title": "Kept", "remote": {"a": 1}})
        workspace.document.jobs.update({"a": 1, "b": {"url": "javascript:alert(1)"}, "c": {}})
        workspace.document.order_state[job] = "first"
        workspace.document.maps["cv_profile"].update({"en": {"tree": {"x": 3, "y": {"text": 1}}}, "?": 1})
        workspace.document.maps["settings"]["name"] = 7
    assert workspace.jobs().select("title", "status", "salary_min").rows() == [("Kept", "saved", None)]
    assert workspace.settings().name == "My job search"
    workspace.tailor(job)
    workspace.set(job, status="applied", application_notes="plain, and more")
    assert workspace.job(job)["application_notes"] == "plain, and more"


def test_a_removed_job_is_gone(workspace, job):
    workspace.remove(job)
    with pytest.raises(BadInput, match="no job"):
        workspace.job(job)


def test_a_job_with_no_link_is_tracked_and_can_be_given_one(workspace, web):
    job = workspace.add(title="Cook", organization="Aunt Mary")
    assert workspace.sync().waiting == 0 and workspace.hints() == [] and workspace.recommend().is_empty()
    assert workspace.jobs().select("title", "url", "ad_origin").rows() == [("Cook", None, "none")]
    workspace.set(job, url=web.chef)
    workspace.sync()
    assert (workspace.add(web.chef), workspace.job(job)["locality"]) == (job, "Berlin")
    with pytest.raises(BadInput, match="needs a link, a title"):
        workspace.add()


def test_a_fork_starts_whole_and_then_goes_its_own_way(workspace, job, tmp_path):
    workspace.set(job, application_notes="Regretted")
    workspace.set(job, application_notes="Call")
    workspace.candidate.export(consent=workspace.candidate.preview())
    with workspace.fork(tmp_path / "fork.db") as fork:
        assert fork.job(job) == workspace.job(job)
        assert fork.id != workspace.id and fork.links["edit"] != workspace.links["edit"]
        assert fork.candidate.state().exported is None and len(fork.outbox) == 0
        fork.set(job, status="offer")
    assert workspace.job(job)["status"] == "saved"
    assert b"Regretted" not in (tmp_path / "fork.db").read_bytes()
    with pytest.raises(BadInput, match="exists already"):
        workspace.fork(tmp_path / "fork.db")


def test_a_store_is_not_taken_for_a_workspace(cache):
    with pytest.raises(BadInput, match="another kind of database"):
        jobcache.open_workspace(cache.store.path, cache)
    assert cache.ads().height == 4


@pytest.mark.parametrize(
    ("slip", "meant"), [("notes", "application_notes"), ("rating", "evaluation"), ("titel", "title")]
)
def test_a_wrong_key_is_answered_with_the_one_that_was_meant(workspace, job, slip, meant):
    with pytest.raises(BadInput, match=f"did you mean `{meant}`"):
        workspace.set(job, **{slip: "4"})
