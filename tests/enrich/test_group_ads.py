"""Grouping a table."""

import csv
import json
from datetime import date

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from jobcache import group_ads
from jobcache.cli import main
from jobcache.contract import BadInput
from jobcache.contract.enrichment import MAX_CANDIDATES, Grouping
from jobcache.enrich.grouping.clusters import candidate_pairs
from jobcache.enrich.grouping.signals import text_shared
from jobcache.enrich.grouping.sketch import Sketch, sketch
from jobcache.lab.grouping.labels import Figures
from jobcache.lab.grouping.training import cross_validate, read_labelled
from jobcache.tabular.grouping import sketches
from tests.enrich.ads import ad, prose


def grouped(*ads, **settings):
    ids = group_ads(pl.DataFrame(ads, infer_schema_length=None), Grouping(**settings))["role_id"]
    return [ids.index_of(role_id) for role_id in ids]


@pytest.mark.parametrize(
    "other",
    [
        {},
        {"organization": "ACME GmbH & Co. KG"},
        {"organization": "Parent Holding"},
        {"organization": None},
        {"title": "DATA ENGINEER (m/w/d) - Berlin, 80-100%"},
        {"title": "Data Engineer at Acme (Job #4711)"},
        {"title": "Data Engineer, Berlin", "location": "Germany"},
        {"title": "Data Engineer, Forecasts", "source": "board"},
        {"location": "Berlin-Mitte"},
        {"location": "Germany"},
        {"location": "Hamburg; Berlin"},
        {"location": None},
        {"description": "**" + ad()["description"].replace(" ", "\n") + "** Apply on our board!"},
        {"description": f"<div class='{prose('markup')}'><p>{ad()['description']}</p></div>"},
        {"description": None},
        {"description": "A summary: build pipelines for Acme.", "source": "summaries"},
    ],
    ids=lambda other: str(other)[:40],
)
def test_one_job_in_other_words_is_one_role(other):
    assert grouped(ad(), ad(**other)) == [0, 0]


@pytest.mark.parametrize(
    "titles", [("HR Mgr", "Human Resources Manager"), ("Chargé(e) de paie", "Chargé de paie H/F")]
)
def test_an_abbreviation_or_a_gender_ending_leaves_a_title_the_same(titles):
    assert grouped(*(ad(title=title) for title in titles)) == [0, 0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ad(), ad("other", title="Accountant")),
        (ad(), ad(title="Truck Driver")),
        (ad(), ad(description=prose("another job", 600))),
        (ad(), ad("other", title="Senior Data Engineer")),
        (ad(title="Junior Data Engineer"), ad(title="Senior Data Engineer")),
        (ad(title="Nurse I"), ad(title="Nurse II")),
        (ad(title="Account Executive, DACH"), ad(title="Account Executive, Nordics")),
        (ad(), ad(location="Munich, Germany")),
        (ad(location="Chicago, IL; Remote, US"), ad(location="Seattle, WA; Remote, US")),
        (ad(location="Dallas, TX", source="a"), ad(location="Addison, TX", source="a")),
        (ad(location="Portland, OR"), ad(location="Portland, ME")),
        (ad(), ad(organization="Zenith", description=prose("theirs"))),
        (ad(title="Bus Driver"), ad(title="Bus Driver, Nights")),
        (ad(title="Cook", source="Indeed", language="en-GB"), ad(title="Cook, Nights", source="indeed")),
        (ad(title="Product Manager"), ad(title="Production Manager")),
        (ad(title="Urologist"), ad(title="Neurologist")),
        (ad(title="Buyer", source="a"), ad(title="Assistant Buyer", source="b")),
        (ad(title="Cook", source="a"), ad(title="Senior Cook", source="b")),
        (ad(title="Java Developer", source="a"), ad(title="Ruby Developer", source="b")),
        (ad(title="会計士", source="a"), ad(title="看護師", source="b")),
        (ad(title="Packer"), ad(title="Picker")),
        tuple(ad(organization="Confidential", description=None, source=site) for site in "ab"),
        (ad(source_ref="R-1"), ad(source_ref="R-2")),
        (
            ad(canonical_url="https://acme.example"),
            ad("b", title="Cook", canonical_url="https://acme.example"),
        ),
    ],
)
def test_two_jobs_are_two_roles(first, second):
    assert grouped(first, second) == [0, 1]


def test_escaped_html_is_read_as_its_text():
    escaped = "".join(f"&lt;li&gt;{word}&lt;/li&gt;" for word in prose(1).split())
    assert grouped(ad(description=prose(1)), ad(description=escaped)) == [0, 0]


def test_a_city_is_one_place_in_any_language_and_boards_may_name_its_suburb():
    assert grouped(ad(location="Dallas, TX", source="a"), ad(location="Addison, TX", source="b")) == [0, 0]
    assert grouped(ad(location="München"), ad(location="Munich, Bavaria, Germany")) == [0, 0]


@pytest.mark.parametrize("reference", [{"source_ref": "R-17"}, {"canonical_url": "https://acme.example/17"}])
def test_a_shared_reference_joins_rewritten_ads(reference):
    assert grouped(ad(**reference), ad(description=prose("rewritten"), **reference)) == [0, 0]


def test_one_requisition_in_two_languages_is_one_role_with_its_copies():
    german = ad(title="Dateningenieur", description=prose("deutsch"), language="de", source_ref="R-17")
    assert grouped(ad(source_ref="R-17"), german, ad(source="board")) == [0, 0, 0]


def test_several_cities_are_one_role_only_by_setting_and_never_by_a_chain():
    ads = [ad(location=place) for place in ("Boise, ID", "United States", "Tampa, FL")]
    assert len(set(grouped(*ads))) == 2
    assert grouped(*ads, across_places=True) == [0, 0, 0]


def test_a_jobspy_export_keeps_its_rows_columns_and_index():
    export = pd.DataFrame(
        {
            "site": ["indeed", "linkedin", "indeed"],
            "job_url": ["https://indeed.example/1", "https://linkedin.example/2", "not a url"],
            "title": ["Data Engineer", "Data Engineer", float("nan")],
            "company": ["Acme", "Acme Inc.", None],
            "location": ["Austin, TX, US", "Austin, Texas", None],
            "date_posted": [date(2027, 1, 1), None, date(2027, 1, 2)],
            "description": [prose(1), prose(1), None],
            "emails": [["a@example.com"], None, "b@example.com"],
        },
        index=[7, 7, 3],
    )
    result = group_ads(export)
    pd.testing.assert_frame_equal(result.drop(columns="role_id"), export)
    assert list(result["role_id"].duplicated()) == [False, True, False]


def test_empty_tables_and_blank_rows_work_and_missing_columns_are_named():
    blank = dict.fromkeys(("title", "organization", "description"))
    assert group_ads(pl.DataFrame(schema=dict.fromkeys(blank, pl.String))).schema["role_id"] == pl.String
    assert grouped(blank, blank, ad()) == [0, 1, 2]
    with pytest.raises(BadInput, match="'organization' or 'description'"):
        group_ads(pl.DataFrame({"title": ["Cook"]}))


MIXED = [
    ad(text, location=place, title=title, url=f"https://acme.example/{text}/{place[:2]}/{len(title)}")
    for text in "ab"
    for place in ("Berlin", "Germany", "Hamburg")
    for title in ("Cook", "Senior Cook")
]


@given(st.permutations(MIXED))
def test_the_order_of_rows_changes_no_role_id(rows):
    assert group_ads(pl.DataFrame(rows)).sort("url").equals(group_ads(pl.DataFrame(MIXED)).sort("url"))


@given(st.fixed_dictionaries(dict.fromkeys(("title", "organization", "location", "description"), st.text())))
def test_any_text_can_be_sketched_and_sent(values):
    drawn = sketch(values)
    assert Sketch.unpack(drawn.packed()) == drawn


@pytest.mark.parametrize("shared_words", [0, 150, 300, 600])
def test_overlap_is_estimated_within_a_tenth(shared_words):
    own = 600 - shared_words
    a, b = (sketch({"description": f"{prose(0, shared_words)} {prose(seed, own)}"}) for seed in (1, 2))
    assert text_shared(a, b) == pytest.approx(shared_words / 600, abs=0.1)


def test_thousands_of_ads_from_one_employer_are_compared_with_few_others():
    text = prose("one text", 50)
    ads = [sketch(ad(description=text, title=f"Cashier, store {n % 1000 + 10}")) for n in range(2000)]
    pairs = list(candidate_pairs(ads))
    assert len(pairs) <= MAX_CANDIDATES * len(ads)
    assert {(n, n + 1000) for n in range(1000)} <= set(pairs)


def test_the_command_reads_a_spreadsheets_file_and_settings(tmp_path):
    rows = [f"Cook;Acme;{city};{prose(1)}" for city in ("Paris", "Lyon")]
    text = "\r\n".join(["My ads", "", "Job Title;Company;City;Description", *rows, ";;;"])
    (tmp_path / "ads.csv").write_text(text, encoding="utf-8-sig")
    Grouping(across_places=True).save(tmp_path / "settings.json")
    command = ["group", str(tmp_path / "ads.csv")]
    assert "2 ads are 2 roles" in CliRunner().invoke(main, command).output
    result = CliRunner().invoke(main, [*command, "--grouping", str(tmp_path / "settings.json")])
    assert "2 ads are 1 role." in result.output
    written = pl.read_csv(tmp_path / "ads-roles.csv")
    assert written.columns == ["Job Title", "Company", "City", "Description", "role_id"]
    assert written["role_id"].n_unique() == 1


@pytest.mark.parametrize("name", ["jobs.csv", "jobs.json", "jobs.parquet"])
def test_a_saved_jobspy_export_works_as_it_is(tmp_path, name):
    export = pd.DataFrame({
        "id": ["in-1", "li-2", "li-3", "in-4"],
        "site": ["indeed", "linkedin", "linkedin", "indeed"],
        "job_url": [f"https://board.example/{number}" for number in range(4)],
        "job_url_direct": None,
        "title": ["Data Engineer"] * 3 + ["Cook"],
        "company": "Acme",
        "location": ["Austin, TX, US", "Austin, TX", "Austin, TX", "Austin, TX, US"],
        "date_posted": [date(2027, 1, 1), date(2027, 1, 2), None, date(2027, 1, 1)],
        "description": ['**About "us"**\n\n* full\\-time\\', None, None, "Cook lunch."],
        "company_description": "We make anvils.",
    })  # fmt: skip
    export.to_csv(tmp_path / "jobs.csv", quoting=csv.QUOTE_NONNUMERIC, escapechar="\\", index=False)
    export.to_parquet(tmp_path / "jobs.parquet")
    export.to_json(tmp_path / "jobs.json", orient="records", date_format="iso")
    result = group_ads(tmp_path / name)
    assert result.columns == [*export.columns, "role_id"]
    assert list(result["role_id"].is_unique()) == [False, False, False, True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [({"treshold": 0.5}, "treshold"), ({"threshold": 60}, "threshold"), ({"format": 2}, "format")],
)
def test_bad_settings_are_named(tmp_path, content, cause):
    (tmp_path / "settings.json").write_text(json.dumps(content), encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        Grouping.load(tmp_path / "settings.json")


def test_real_ads_group_well_also_at_unseen_employers(shared):
    table, labels = read_labelled(shared / "data" / "groups")
    ads = sketches(table)
    assert Figures.of(labels.same, labels.joined(group_ads(table)["role_id"].to_list())).f1 >= 0.92
    figures = Figures.of(labels.same, cross_validate(ads, labels, Grouping()))
    assert figures.precision >= 0.97
    assert figures.f1 >= 0.92
