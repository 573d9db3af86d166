import csv
from datetime import date

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from jobcache.contract import BadInput
from jobcache.tabular import spellings, tables
from jobcache.tabular.columns import AD_COLUMNS
from jobcache.tabular.tables import Column, read_table, read_urls

COLUMNS = [
    Column("title", aliases=("job title",), required=True),
    AD_COLUMNS["organization"],
    AD_COLUMNS["posted_at"],
    AD_COLUMNS["salary_min"],
]
ROWS = [("Cook, senior", "Café Ü", date(2027, 1, 25), 52000.0), ("Porter", None, date(2027, 2, 1), 18.5)]
CLEAN = """title,organization,posted_at,salary_min
"Cook, senior",Café Ü,2027-01-25,52000
Porter,,2027-02-01,18.5
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Title, and other things\n,,,\n\n" + CLEAN.replace("Porter", "\n,,,\nPorter"),
        "Title\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("52000", "5.2000E+04") + "Total:,,,52018.5",
        "sep=;\nJob Title;COMPANY;Date posted;Salary Min;\n"
        "Cook, senior;Café Ü;25.01.2027;52.000;\nPorter;;01.02.27;18,50;",
        "title\temployer\tposted\tsalary-min\n"
        "Cook, senior\tCafé Ü\t1/25/2027 9:00 AM\t$52,000.00\nPorter\t\t2/1/2027\t18.5",
        "title, company, posted, min salary\n"
        '"Cook, senior", Café Ü, "January 25th, 2027", 52k\nPorter, , 1-Feb-27, 18.5',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    frame = read_table(saved(text), COLUMNS)
    assert frame.columns == [column.name for column in COLUMNS]
    assert frame.rows() == ROWS


def test_frames_parquet_and_json_lines_read_alike(saved, tmp_path):
    frame = read_table(saved(CLEAN), COLUMNS).rename({"title": "Job Title"})
    frame.write_parquet(tmp_path / "t[1].parquet")
    for source in (
        frame,
        frame.to_pandas(),
        tmp_path / "t[1].parquet",
        saved("\ufeff" + frame.write_ndjson(), "t.jsonl"),
        saved(frame.write_json(), "t.json"),
        saved(frame.with_columns(pl.col("posted_at").dt.epoch("ms")).write_json(), "pandas.json"),
    ):
        assert read_table(source, COLUMNS).rows() == ROWS


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Empty")
        book.add_worksheet("Read me").write("A1", "Our vacancies")
        sheet = book.add_worksheet("Jobs")
        sheet.write("B2", "January")
        for number, row in enumerate([("Job title", "Company", "Posted", "Min salary"), *ROWS], 3):
            sheet.write_row(number, 1, row)
        sheet.write_column("G4", ["Link", A, B])
    assert read_table(path, COLUMNS).drop("Link").rows() == ROWS
    assert read_urls(path) == [A, B]


def test_a_frame_keeps_its_blank_rows_and_its_other_columns():
    frame = read_table(pd.DataFrame({"Title": ["a", None], "mixed": [1, "x"]}), COLUMNS)
    assert frame.select("title", "mixed", "posted_at").rows() == [("a", "1", None), (None, "x", None)]


def test_an_alias_never_takes_the_place_of_the_real_name():
    frame = read_table(pl.DataFrame({"Job title": ["alias"], "TITLE": ["real"]}), COLUMNS)
    assert frame["title"].to_list() == ["real"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("company,city\nAcme,Oslo", "no 'title' column. Its columns are: company, city"),
        ("a,b\n1,2", "no header row that names title"),
        ("", "no header row"),
        ("title,posted\nx,01/02/2027", "row 1: '01/02/2027' could have the day or the month first"),
        ("title,posted\nx,13/02/2027\ny,02/13/2027", "has the month first, but '13/02/2027'"),
        ("title,posted\nx,2027-01-01\ny,soon", "row 2: 'soon' is not a date"),
        ("title,salary_min\nx,lots", "'lots' is not an amount"),
        ("title,company\nCook, senior,Acme", "row 2, has 3 cells under 2 headings"),
        ('title,company\n"Cook,Acme\nPorter,Acme', "row 2, can't be read"),
        ("title" + ",x" * 1000, "more than 1,000 columns"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(saved, text, message):
    with pytest.raises(BadInput, match=message):
        read_table(saved(text), COLUMNS)


def test_the_caller_may_settle_an_ambiguous_date(saved):
    frame = read_table(saved("title,posted\nx,01/02/2027"), COLUMNS, day_first=False)
    assert frame["posted_at"].item() == date(2027, 1, 2)


def test_other_encodings_broken_workbooks_and_huge_files_are_refused(saved, tmp_path, monkeypatch):
    (tmp_path / "old.csv").write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(BadInput, match="not UTF-8"):
        read_table(tmp_path / "old.csv", COLUMNS)
    with pytest.raises(BadInput, match="can't be read as a spreadsheet"):
        read_table(saved("", "book.xlsx"), COLUMNS)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)
    with pytest.raises(BadInput, match="larger than"):
        read_table(saved(CLEAN), COLUMNS)


def test_yes_and_no(saved):
    frame = read_table(saved("same\nYES\n0\nFalse\nn/a"), [Column("same", "flag")])
    assert frame["same"].to_list() == [True, False, False, None]


A, B = "https://a.example/jobs?in=oslo,rome", "https://b.example/#/jobs"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{A}",
        f"\ufeff# My boards\r\n\r\n  {A}  # the first\r\n#https://off.example\r\n{B}\r\n",
        f"Boards to watch\n\nURL\n{A}\n{B}",
        f"Sources\n{A};\n;\n{B};",
        f'Name,Link,Homepage\nA,"{A}",https://a.example\n,,\nB,{B},',
        f"Boards;\nName;URL\nA;{A}\nB;{B}",
        f'Acme,"{A}"\nBolt,{B}',
        f"Booking.com;{A}\nBolt;{B}",
        f"My boards:\n- [Acme]({A})\n2. Bolt <{B}> (ask Ada)",
        f"{A} {B}",
        f"```\n{A}\n{B}\n```",
        f"Name;Source;Careers\nAcme;a friend;{A}\nBolt;a fair;{B}",
    ],
)
def test_a_list_of_urls_reads_the_same_however_it_was_saved(saved, text):
    assert read_urls(saved(text)) == [A, B]


def test_a_mistyped_line_is_kept_so_that_it_can_be_reported(saved):
    assert read_urls(saved(f"htps//a.example/x\n{B}\nacme jobs")) == ["htps//a.example/x", B, "acme jobs"]
    with pytest.raises(BadInput, match="holds no URL"):
        read_urls(saved("url\n"))


@pytest.mark.parametrize("first", ["https:/a.example/x", "a.example jobs", "www a example"])
def test_a_mistyped_first_line_is_no_title(saved, first):
    assert len(read_urls(saved(f"{first}\n{B}"))) == 2


@pytest.mark.parametrize("header", ["", "Where,Verdict,Floor\n"])
def test_other_cells_are_never_glued_onto_an_address(saved, header):
    text = f"{header}https://a.example/1,lowballed,61500\nhttps://a.example/?id=2,dreamjob,58250"
    assert read_urls(saved(text)) == ["https://a.example/1", "https://a.example/?id=2"]


@pytest.mark.parametrize(
    ("name", "cells"), [("a.csv", ",lowballed"), ("a.csv", ";lowballed;;"), ("a.txt", ",ask Ada first")]
)
def test_a_note_on_only_some_lines_is_not_glued_on_either(tmp_path, name, cells):
    (path := tmp_path / name).write_text(f"https://a.example/1{cells}\nhttps://a.example/2")
    assert read_urls(path) == ["https://a.example/1", "https://a.example/2"]


def test_a_column_of_bare_domains_is_a_list(saved):
    text = "company,domain\nBooking.com,a.example\nBolt,b.example"
    assert read_urls(saved(text)) == ["a.example", "b.example"]


cells = st.text('ab ,;"\n\té', min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cells, cells), max_size=5), st.sampled_from(",;\t"))
def test_any_text_survives_any_separator(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("title", "organization"), *rows])
    assert read_table(path, COLUMNS[:2]).rows() == rows


@given(st.text("0123456789/-.,: TJanmy", max_size=24))
def test_no_spelling_crashes(text):
    for read in spellings.dates, spellings.amounts:
        try:
            assert len(read([text])) == 1
        except spellings.Unreadable as error:
            assert error.value == text
