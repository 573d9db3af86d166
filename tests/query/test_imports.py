import csv
import gzip
import json
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import jobcache
from jobcache import sample
from jobcache.cli import main
from jobcache.contract import FIELDS, BadInput
from tests.lab.boards import collect, job

URL = job("a", 1)["hostedUrl"]


@pytest.fixture
def cache(tmp_path):
    with jobcache.open(tmp_path / "jobs.db") as cache:
        yield cache


def table(*rows):
    return pl.DataFrame([{"url": URL, "title": "Cook"} | row for row in rows], strict=False)


def test_a_jobspy_frame_and_its_csv_give_the_same_ads(store_url, cache, tmp_path):
    jobs = pd.DataFrame({
        "id": ["in-1", "li-2"], "site": ["indeed", "linkedin"], "title": "Data Engineer", "company": "Acme",
        "job_url": ["https://indeed.example/viewjob?jk=1&utm_source=x", "https://linked.example/jobs/view/2"],
        "job_url_direct": ["https://acme.example/apply/1", None], "location": "Austin, TX, US",
        "date_posted": [date(2025, 4, 1), None], "job_type": ["fulltime, contract", None],
        "interval": ["yearly", None], "min_amount": [90_000.0, 15.125], "max_amount": [120_000.0, None],
        "currency": ["USD", None], "is_remote": [True, False], "emails": "ann@acme.example",
        "description": "**About us**\n\nYou will build our well\\-known pipelines in Python with the team.",
    })  # fmt: skip
    jobs.to_csv(tmp_path / "jobs.csv", quoting=csv.QUOTE_NONNUMERIC, escapechar="\\", index=False)
    assert cache.import_ads(tmp_path / "jobs.csv", seen_at="2025-04-05").new == 2
    with jobcache.open(store_url if "://" in store_url else tmp_path / "other.db") as other:
        other.import_ads(jobs, seen_at="2025-04-05")
        assert_frame_equal(other.ads(), cache.ads())
    first = cache.ads().row(by_predicate=pl.col("source") == "indeed", named=True)
    assert first.items() >= {
        "url": "https://indeed.example/viewjob?jk=1", "locality": "Austin", "country_code": "US",
        "employment_type": ["contract", "full_time"], "salary_max": 120_000, "salary_period": "year",
        "remote": "remote", "posted_at": date(2025, 4, 1), "first_seen": datetime(2025, 4, 5, tzinfo=UTC),
        "description": "About us\n\nYou will build our well-known pipelines in Python with the team.",
    }.items()  # fmt: skip
    assert cache.roles(as_of="2025-04-05").select("ads", "skills").rows() == [(2, ["Python"])]
    assert cache.ads(as_of="2025-04-04").is_empty()
    assert "imported from jobs.csv, row 2" in repr(cache.explain(first["ad_id"]))


def test_ats_scrapers_lines_keep_their_dates_and_bad_rows_are_returned(cache, tmp_path):
    good = {
        "url": URL, "title": "Cook", "company": "Acme", "ATS type": "lever", "region": "Europe",
        "country_iso": "NO", "employment_type": "INTERN", "salary_min": 20, "salary_period": "HOUR",
        "fetched_at": "2026-03-01T08:30:00+01:00", "posted_at": "soon", "salary_max": float("nan"),
    }  # fmt: skip
    bad = [{"url": "call Ann"}, {"title": None}, {"fetched_at": "2999-01-01"}, {"title": "Baker"}]
    bad.append({"fetched_at": "1970-01-01T00:00:00"})
    lines = [json.dumps(good), "{cut off", *(json.dumps(good | change) for change in bad)]
    (tmp_path / "jobs.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    imported = cache.import_ads(tmp_path / "jobs.jsonl.gz")
    reasons = ("no JSON", "not a URL", "no title", "future", "same URL", "before 1990")
    assert imported.rejected["row"].to_list() == [2, 3, 4, 5, 6, 7]
    assert all(words in reason for words, reason in zip(reasons, imported.rejected["reason"], strict=True))
    assert "posted_at was dropped: 'soon'" in imported.dropped["reason"].item()
    assert cache.ads().select("region", "employment_type", "salary_period", "last_seen").rows() == [
        (None, ["internship"], "hour", datetime(2026, 3, 1, 7, 30, tzinfo=UTC))
    ]


@pytest.mark.parametrize("name", ["ads.parquet", "ads.csv"])
def test_our_export_comes_back_whole_and_twice_changes_nothing(cache, tmp_path, name):
    with jobcache.open(tmp_path / "first.db") as first:
        for day in 1, 2:
            first.collect(sample.SOURCES[:2], transport=sample.transport(day))
        first.export(tmp_path / name)
        expected = first.ads().sort("ad_id")
        if name == "ads.parquet":
            first.import_ads(tmp_path / name)
            assert_frame_equal(first.ads().sort("ad_id"), expected)
    assert cache.import_ads(tmp_path / name).new == expected.height
    columns = ["ad_id", "status", *FIELDS, *(["first_seen", "last_seen", "closed_at"] * (name != "ads.csv"))]
    assert "closed" in expected["status"]
    assert_frame_equal(cache.ads().sort("ad_id").select(columns), expected.select(columns))
    assert cache.roles().height == expected["role_id"].n_unique()
    shown, feed = cache.ads(), cache.changes()
    again = cache.import_ads(tmp_path / name)
    assert (again.new, again.updated, again.older) == (0, 0, 0)
    assert cache.ads().equals(shown) and cache.changes().equals(feed)


@pytest.mark.parametrize("order", [(0, 2, 1), (1, 0, 2), (2, 1, 0)])
def test_dumps_in_any_order_tell_the_same_history(cache, order):
    for month in order:
        cache.import_ads(table({"title": f"Cook {month}"}), seen_at=date(2025, 4 + month, 1))
    for month in range(3):
        then = cache.ads(as_of=date(2025, 4 + month, 15)).select("title", "first_seen", "last_seen", "status")
        seen = [datetime(2025, number, 1, tzinfo=UTC) for number in (4, 4 + month)]
        assert then.rows() == [(f"Cook {month}", *seen, "open")]
    assert cache.ads()["title"].item() == "Cook 2"


def test_an_import_never_replaces_a_later_reading_and_a_reading_replaces_it(cache):
    collect(cache, a=[job("a", 1)])
    then = datetime.now(UTC)
    assert cache.import_ads(table({"title": "Chef"})).known == 1
    assert cache.import_ads(table({"title": "Chef"}), seen_at="2025-04-05").older == 1
    assert [cache.ads(as_of=when)["title"].item() for when in ("2025-05-01", then, None)] == [
        "Chef",
        "Cook 1",
        "Cook 1",
    ]
    second = {"url": job("a", 2)["hostedUrl"], "salary": "$20 an hour", "language": "en"}
    cache.import_ads(table(second), seen_at="2025-04-05")
    assert cache.ads().filter(title="Cook")["status"].item() == "stale"
    collect(cache, a=[job("a", 1), job("a", 2)])
    taken_over = (
        cache.ads().filter(title="Cook 2").select("status", "salary_min", pl.col("first_seen").dt.year())
    )
    assert taken_over.rows() == [("open", None, 2025)]


def test_what_only_differs_between_a_dump_and_an_adapter_is_no_change(cache):
    row = {"title": "Cook 1", "company": "A Inc.", "description": "You will cook.", "language": "en"}
    cache.import_ads(table(row), seen_at="2025-04-05")
    collect(cache, a=[job("a", 1, (20, "EUR", "hour"))])
    cache.import_ads(table(row | {"salary_max": 25}), seen_at=datetime.now(UTC))
    assert cache.changes().filter(kind="changed").select("field", "after").rows() == [("salary_max", "25")]
    assert cache.ads()["source"].item() == "lever"


def test_an_import_can_be_rolled_back_alone(cache):
    collect(cache, a=[job("a", 1)])
    cache.import_ads(table({"title": "Chef"}, {"url": "https://x.example/1"}), seen_at=datetime.now(UTC))
    assert sorted(cache.ads().select("title", "source").rows()) == [("Chef", "lever"), ("Cook", "x.example")]
    cache.admin.roll_back("the wrong file", adapter="import")
    assert cache.ads()["title"].to_list() == ["Cook 1"]


def test_a_time_keeps_its_hour_however_it_is_spelled(cache):
    spelled = ["3/21/2026 8:30 PM", "2026/03/21 20:30:00", "March 21, 2026 21:30 +01:00", "46102.854166667"]
    rows = ({"url": f"{URL}{number}", "scraped_at": text} for number, text in enumerate(spelled))
    cache.import_ads(table(*rows))
    assert cache.ads()["last_seen"].to_list() == [datetime(2026, 3, 21, 20, 30, tzinfo=UTC)] * 4


def test_the_order_of_day_and_month_is_never_guessed(cache, monkeypatch):
    monkeypatch.setattr("jobcache.api.importing._CHUNK_ROWS", 1)
    doubtful = {"scraped at": "05/04/2025"}
    assert "day or the month" in cache.import_ads(table(doubtful)).rejected["reason"].item()
    cache.import_ads(table(doubtful, {"url": f"{URL}2", "scraped at": "05/25/2025"}))
    assert sorted(cache.ads()["first_seen"].dt.day()) == [4, 25]
    with pytest.raises(BadInput, match="no 'title' column"):
        cache.import_ads(pl.DataFrame({"link": [URL]}))


def test_the_command_reads_a_sheet_as_people_save_it(tmp_path):
    def run(file):
        return CliRunner().invoke(main, ["import", str(file), "--store", str(tmp_path / "jobs.db")])

    (tmp_path / "notes.csv").write_text("nothing here")
    assert "no header row" in run(tmp_path / "notes.csv").stderr
    assert not (tmp_path / "jobs.db").exists()
    sheet = f"My jobs\n\nJob Title;Link;Min Salary\nCook;{URL};52.000\n;;\nBaker;;\nA;{URL}3;1;stray\n"
    (tmp_path / "jobs.csv").write_text(sheet, encoding="utf-8-sig")
    done = run(tmp_path / "jobs.csv")
    assert (done.exit_code, done.stdout[:14]) == (1, "Imported 1 new")
    assert "Row 6: it has no URL" in done.stderr and "Row 7: it has 4 cells" in done.stderr
    with jobcache.open(tmp_path / "jobs.db") as cache:
        assert cache.ads()["salary_min"].item() == 52_000


def test_a_stray_quote_is_named_and_a_rolled_back_import_can_be_done_again(cache, tmp_path):
    file = tmp_path / "jobs.csv"
    file.write_text(f'url,title\n{URL},Cook\n{URL}2,"Baker\n{URL}3,"Clerk"\n{URL}4,Driver\n')
    assert "lines 3 to 4" in cache.import_ads(file, "2025-04-05").rejected["reason"].item()
    cache.admin.roll_back("the wrong file", since="2025-04-05", until="2025-04-05")
    assert cache.ads().is_empty()
    assert cache.import_ads(file, "2025-04-05").new == cache.ads().height == 2


def test_a_workbook_keeps_its_dates_and_numbers(cache, tmp_path):
    row = {"Date posted": date(2025, 3, 4), "Scraped at": date(2025, 4, 5), "Min amount": 18.751}
    table(row).write_excel(tmp_path / "jobs.xlsx", position="A3")
    assert cache.import_ads(tmp_path / "jobs.xlsx").new == 1
    assert cache.ads().select("posted_at", "first_seen", "salary_min").rows() == [
        (date(2025, 3, 4), datetime(2025, 4, 5, tzinfo=UTC), 18.75)
    ]
