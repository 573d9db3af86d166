import csv
from datetime import UTC, date, datetime

import polars as pl
import pytest
from click.testing import CliRunner

import jobcache
from jobcache import sample
from jobcache.cli import main
from jobcache.contract import FIELDS, BadInput, normalize_url
from jobcache.lab.market import Market, MarketParameters
from jobcache.lab.operations import Operations, OperationsParameters
from jobcache.query import texts
from jobcache.sample.ads import EMPLOYERS, all_ads
from jobcache.sample.formats import FORMATS
from jobcache.store import ads as rungs
from jobcache.tabular.columns import AD_COLUMNS
from jobcache.tabular.tables import read_table
from tests.lab.boards import collect, job


def test_the_frame_holds_what_the_sample_says(demo):
    rows = {row["url"]: row for row in demo.ads().iter_rows(named=True)}
    assert rows.keys() == sample.truth().keys()
    today = datetime.now(UTC).date()
    for ad in all_ads():
        row = rows[normalize_url(FORMATS[EMPLOYERS[ad.board]["format"]].url_of(ad))]
        pay = ad.salary(2 if ad.is_open(2) else 1) or (None,) * 4
        assert (row["title"], row["organization"], row["language"]) == (
            ad.title,
            ad.organization,
            ad.language,
        )
        assert (row["salary_min"], row["salary_max"], row["salary_currency"], row["salary_period"]) == pay
        expired = row["valid_through"] and row["valid_through"] < today
        assert row["status"] == ("closed" if ad.fate == "closes" else "expired" if expired else "open")


def test_the_frame_is_the_stores_own_projection(demo):
    frame = demo.ads()
    assert frame["role_id"].n_unique() < frame.height  # so that some ads do inherit
    with demo.store.read() as db:
        ads = rungs.read_ads(db, frame["ad_id"])
        projected = rungs.with_texts(db, [ads[ad_id].values for ad_id in frame["ad_id"]])
    for row, values in zip(frame.iter_rows(named=True), projected, strict=True):
        values |= {
            name: date.fromisoformat(values[name][:10])
            for name in ("posted_at", "valid_through")
            if name in values
        }
        assert {name: row[name] for name in FIELDS if name != "raw"} == {
            name: values.get(name) for name in FIELDS if name != "raw"
        }


def test_an_empty_store_has_the_same_columns(cache, demo):
    assert cache.ads().is_empty()
    assert cache.ads().schema == demo.ads().schema
    assert cache.roles().schema == demo.roles().schema
    assert cache.sql("select count(*) from ads").item() == 0


def test_frames_sql_and_reports_on_each_database(store_url):
    with jobcache.open(store_url) as cache:
        collect(cache, a=[job("a", 1, description="<p>C:\\new ünïcode</p>")])
        assert cache.sql("select description from ads").item() == "C:\\new ünïcode"
        with jobcache.open(store_url) as other:
            collect(other, b=[job("b", 2)])
        assert cache.ads().height == cache.sql("select count(*) from roles where ads = ?", [1]).item() == 2
    assert Market.read(MarketParameters(store=str(store_url))).summary["open_jobs"] == 2
    assert Operations.read(OperationsParameters(store=str(store_url))).healthy


def test_sql_sees_the_same_rows_and_names_its_errors(demo):
    assert demo.sql("from ads").equals(demo.ads())
    assert demo.roles()["ads"].sum() == demo.ads().height
    with pytest.raises(BadInput, match="compny"):
        demo.sql("select compny from ads")
    with pytest.raises(BadInput, match="did you mean `organization`"):
        demo.ads(["company"])
    assert demo.ads("Title").equals(demo.ads(["status", "title", "skills"]))
    assert {"ads", "roles"} <= {*demo.sql("show tables")["name"]}


def test_an_explanation_shows_the_cheat_outvoted_and_keeps_text_as_text(demo):
    collect(demo, a=[job("a", 1, text="Cook 1 < 2 & <b")])
    explained = demo.explain(demo.ads()["ad_id"][0])
    assert explained.cells.filter(field="title")["evidence"].item().endswith(".text")
    assert "Cook 1 &lt; 2 &amp;" in explained._repr_html_()
    paid = demo.ads().drop_nulls("salary_min")["url"]
    assert any("outvoted" in demo.explain(url).votes["state"] for url in paid)


@pytest.mark.parametrize("name", ["ads.parquet", "ads.csv", "ads.JSONL"])
def test_an_export_reads_back(demo, tmp_path, name):
    columns = [AD_COLUMNS[field] for field in ("url", "title", "description", "salary_min", "posted_at")]
    names = [column.name for column in columns]
    assert demo.export(tmp_path / name, status="open") == demo.ads().filter(status="open").height
    read = read_table(tmp_path / name, columns).select(names).sort("url")
    assert read.equals(demo.ads().filter(status="open").select(names).sort("url"))


def test_csv_runs_no_formula(cache, tmp_path):
    titles = ["+1 cook", "-cook", '=HYPERLINK("https://x.example")', "@cook"]
    collect(cache, a=[job("a", number, text=title) for number, title in enumerate(titles)])
    cache.export(tmp_path / "ads.csv")
    with (tmp_path / "ads.csv").open(encoding="utf-8-sig", newline="") as file:
        assert sorted(row["title"] for row in csv.DictReader(file)) == [f"'{title}" for title in titles]
    assert sorted(read_table(tmp_path / "ads.csv", [AD_COLUMNS["title"]])["title"]) == titles


def test_a_failed_export_leaves_the_old_file_and_creates_no_store(demo_store, tmp_path):
    def export(*arguments):
        return CliRunner().invoke(main, ["export", *map(str, arguments)])

    out = tmp_path / "ads.parquet"
    assert export(out, "--store", demo_store, "--fields", "Title, url").exit_code == 0
    assert "not a field" in export(out, "--store", demo_store, "--fields", "colour").stderr
    assert "no store" in export(out, "--store", tmp_path / "typo.db").stderr
    assert "End it in" in export(tmp_path / "ads.xlsx", "--store", demo_store).stderr
    assert "Can't write" in export(out / "ads.csv", "--store", demo_store).stderr
    assert [*tmp_path.iterdir()] == [out]
    assert "description" not in pl.read_parquet(out).columns


def test_texts_read_in_bulk_are_the_same_texts(demo, monkeypatch):
    collect(demo, a=[job("a", 1, description=""), job("a", 2, description="<p>寿司 🍣</p>")])
    one_by_one = demo.ads()
    monkeypatch.setattr(texts, "PACKS_AT_ONCE", 1)
    with jobcache.open(demo.store.path) as again:
        assert again.ads().equals(one_by_one)
    assert one_by_one["description"].null_count() == 1
