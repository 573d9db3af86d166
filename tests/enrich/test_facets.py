"""Occupations, skills, requirements, pay and regions, for a table and for a store."""

from datetime import date
from itertools import chain

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import jobcache
from jobcache.broker.enrichment import configuration
from jobcache.cli.annotate import command
from jobcache.contract import BadInput
from jobcache.enrich.coding import Coder
from jobcache.enrich.coding.occupations import _model
from jobcache.enrich.coding.title_features import common_titles, genderless, parts
from jobcache.tabular.annotating import read_skills
from tests.enrich.ads import ad


def facets(title="Vacancy", description="", **more):
    return Coder.of().facets({"title": title, "description": description, **more})[0]


@pytest.mark.parametrize(
    ("title", "code"),
    [
        ("Night Shift Registered Nurse - Cardiology", "2221"),
        ("Intensivkrankenpfleger (m/w/d) in Teilzeit", "2221"),
        ("Boulanger H/F", "7512"),
        ("Soldador con experiencia", "7212"),
        ("Cercasi idraulico", "7126"),
        ("Ervaren timmerman", "7115"),
        ("Kierowca autobusu", "8331"),
        ("Cabeleireira", "5141"),
        ("Erfaren barnmorska, Umeå", "2222"),
        ("Chargé(e) de recrutement H/F", "2423"),
        ("Addetto/a al confezionamento", "9321"),
        ("Notfallsanitäterin", "3258"),
        ("Executive Assistant to the President & CEO", "3343"),
        ("PhD on generative AI in data systems", "2310"),
        ("PhD Position Computational Design of Bridges", "2310"),
        ("Financial Planning (FP) Analyst", "2413"),
        *[(title, None) for title in ("Vacancy", "", "12345", "看護師", "Raktáros", "Open application")],
    ],
)
def test_a_title_gives_its_occupation_in_nine_languages(title, code):
    assert facets(title).isco_code == code


def test_the_model_holds_the_present_list_of_common_titles():
    assert {genderless([*chain(*parts(title))]) for title, _ in common_titles()} == _model().common.keys()


def test_a_vague_title_is_less_certain_than_a_plain_one():
    assert (
        facets("Sales and Kitchen Technology Officer").isco_confidence
        < 0.7
        < facets("Dentist").isco_confidence
    )


@pytest.mark.parametrize(
    ("title", "seniority", "family"),
    [
        ("Sr. Data Engineer", "senior", "data"),
        ("Staff Software Engineer", "principal", "software"),
        ("Staff Nurse", None, "health"),
        ("Werkstudent Buchhaltung (m/w/d)", "intern", "finance"),
        ("Développeur Java confirmé H/F", "mid", "software"),
        ("Senior Director, Marketing", "director", "marketing"),
        ("Account Executive, Mid-Market", None, "sales"),
        ("Sales Agent - Mid West", None, "sales"),
        ("Technical Recruiter", None, "people"),
        ("Data Entry Clerk", None, "administration"),
        ("Assistant to the CEO", None, "administration"),
        ("Secretary, Office of the Vice President", None, "administration"),
        ("Cook, Senior Living", None, "retail"),
        ("Software Engineer, Data Platform", None, "software"),
        ("Chief Operating Officer", "executive", "operations"),
        ("Nursery Teacher", None, "education"),
        ("Chief of Staff to the CEO", None, None),
        ("Assistant de gestion junior", "junior", "administration"),
        ("Head Chef", None, "retail"),
        ("Head of Sales", "director", "sales"),
        ("Chief Accountant", None, "finance"),
        ("School Principal", None, None),
        ("Entry Gate Attendant", None, None),
        ("Assistante du directeur", None, "administration"),
        ("Desarrollador Semi Senior", "mid", "software"),
        ("Młodszy księgowy", "junior", None),
        ("Astronaut", None, None),
    ],
)
def test_a_title_gives_its_seniority_and_family(title, seniority, family):
    assert (facets(title).seniority, facets(title).role_family) == (seniority, family)


def test_a_source_s_level_counts_where_the_title_has_none():
    assert facets("Cook", level="entry_level").seniority == "junior"
    assert facets("Senior Cook", level="entry_level").seniority == "senior"
    assert facets("Cook", level="Mid-Senior level").seniority is None


def test_the_text_counts_where_it_states_the_job_s_own_level():
    assert facets("Cook", "This is an entry-level position.").seniority == "junior"
    assert facets("Cook", "You report to a senior chef and guide junior staff.").seniority is None


@pytest.mark.parametrize(
    ("text", "skills"),
    [
        (
            "Go the extra mile and excel at k8s, POSTGRES, C++/C#, Node.js and machine learning. "
            "React is a plus.",
            "C#, C++, Kubernetes, Machine learning, Node.js, PostgreSQL, React",
        ),
        ("Our firmware is in C and Python, with some Go.", "C, Firmware, Go, Python"),
        ("You have experience with R.", "R"),
        ("Erfahrung in der Wundversorgung, Führerschein Klasse B.", "Driving licence, Wound care"),
        ("TIG welding and a forklift ticket.", "Forklift, TIG, Welding"),
        ("You are fluent in Polish.", "Polish"),
        ("Working knowledge of GDPR.", "GDPR"),
        ("You draw parts in CAD.", "CAD"),
        ("The pay is 70,000 CAD.", ""),
        ("React quickly to alarms. Polish the floors. Spark joy.", ""),
        ("Swift Couriers raised a Series C for R&D in Spring 2026.", ""),
        ("We process your personal data under the GDPR.", ""),
        ("Since 1990 we have led the market in wound care.", ""),
        ("We count on you for wound care.", "Wound care"),
        ("Salary: 80,000 CAD, based on experience.", ""),
        ("J'ai de l'expérience. Esperienza nel supporto ai clienti.", ""),
        ("Ai sensi del GDPR, i candidati con esperienza", ""),
        ("Rijbewijs C en ervaring", "Driving licence"),
        ("Come to our summer bash!", ""),
        ("You have experience laying parquet.", ""),
        ("You have experience with python.", "Python"),
        ("We write services in Go.", "Go"),
        ("We offer free first aid courses.", ""),
        ("A valid Class C driver's license and a security clearance.", "Driving licence"),
        ("See example.net for more.", ""),
    ],
)
def test_skills_are_told_from_ordinary_words(text, skills):
    assert ", ".join(facets(description=text).skills) == skills


@pytest.mark.parametrize(
    ("text", "skills"),
    [
        ("Your profile\n- German (C1)\n- Accounting\nYour tasks\n- Cleaning", "Accounting, German"),
        ("Dein Profil:\nEnglisch\nWir bieten:\nDeutsch im Kurs", "English"),
        ("Benefits\n- First aid training\n- A Linux laptop", "Linux"),
        ("About us\nLeaders in wound care since 1990.\nYour day\n- Phlebotomy, infection control",
         "Infection control, Phlebotomy"),
    ],
)  # fmt: skip
def test_a_heading_says_whether_a_skill_is_asked_for(text, skills):
    assert ", ".join(facets(description=text).skills) == skills


def test_the_employer_s_name_is_no_skill():
    assert facets(
        description="Snowflake hires people who know SQL.", organization="Snowflake Inc."
    ).skills == ["SQL"]


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("3-5 years of relevant experience", 3),
        ("Minimum of five (5) years in retail", 5),
        ("**7\\+ years** of experience", 7),
        ("Mindestens zwei Jahre Berufserfahrung", 2),
        ("Vous avez 4 ans d'expérience", 4),
        ("6 months of experience as a cook", 0.5),
        ("8 years of experience preferred\n2 years of experience required", 2),
        ("We have 15 years of experience in roofing.", None),
        ("You must be at least 18 years old. No experience needed.", None),
        ("This is a 2 year contract.", None),
    ],
)
def test_years_of_experience(text, years):
    assert facets(description=text).experience_years == years


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("High school diploma or GED", "secondary"),
        ("Eine abgeschlossene Ausbildung als Koch", "vocational"),
        ("Bachelor's or Master's degree in law", "bachelor"),
        ("A degree in nursing", "bachelor"),
        ("Master’s degree in economics", "master"),
        ("A PhD in physics.\nYou will guide master students.", "doctorate"),
        ("An MBA is a plus", None),
        ("A high degree of accuracy, and work with our Scrum Master", None),
    ],
)
def test_the_lowest_education_that_will_do(text, level):
    assert facets(description=text).education == level


def test_pay_is_given_for_a_year_unless_nobody_earns_that():
    usual = {"salary_currency": "EUR", "salary_period": "hour", "workload": "20 h/week"}
    assert facets(salary_min=15, salary_max=20, **usual).salary_year_max == 20_800
    for wrong in ({"salary_min": 52_000}, {"salary_min": 10, "salary_max": 999}):
        found = facets(**wrong, **usual)
        assert (found.salary_implausible, found.salary_year_min) == (True, None)


def test_each_place_is_named_with_its_region():
    found = facets(location="München; Lyon, France; Remote")
    assert (found.region_code, found.places) == ("DE-BY", ["Munich, DE-BY", "Lyon, FR-ARA"])
    assert (round(found.latitude), round(found.longitude)) == (48, 12)


@settings(max_examples=60, derandomize=True)
@given(
    st.lists(
        st.sampled_from(
            [
                *["C", "R", ".", "\n", "-", "5", "ß", "İ", "😀", "(", "\\", "\x00"],
                " ",
                ".NET",
                "years",
                "PhD",
                "Go",
            ]
        )
    )
)
def test_any_text_can_be_annotated(pieces):
    text = "".join(pieces)
    found, words = Coder.of().facets({"title": text, "description": text, "location": text}, True)
    assert len(found.skills) == len(words.skills_words)


TABLE = {
    "Job Title": ["Senior Welder", None],
    "Description": ["<p>Five years of experience in Schweißen.</p><p>Pay: $30 per hour</p>", None],
    "City": ["Tulsa", None],
    "Date Posted": ["2024-01-05", None],
}


def test_a_table_keeps_its_rows_and_says_what_each_facet_rests_on():
    table = jobcache.annotate_ads(pl.DataFrame(TABLE), explain=True, currency="eur")
    assert table.columns[:4] == list(TABLE)
    wanted = {
        "occupation": "Welders and flamecutters", "occupation_words": "welder", "seniority_words": "senior",
        "skills": ["Welding"], "skills_words": ["Schweißen"], "experience_words": "Five years",
        "region_code": "US-OK", "salary_min": 30, "salary_year_min": 62_400, "converted_min": 57_138,
        "converted_on": date(2024, 1, 5),
    }  # fmt: skip
    assert table.select(*wanted).row(0, named=True) == wanted
    assert table.select("isco_code", "skills", "converted_min").row(1) == (None, [], None)


def test_pandas_comes_back_as_pandas_whatever_its_index():
    table = jobcache.annotate_ads(pd.DataFrame(TABLE, index=[7, 7]), currency="CHF", rates={"USD": 0.5})
    assert (table["skills"].tolist(), table["converted_max"].iloc[0]) == ([["Welding"], []], 31_200)


def test_an_empty_table_gets_the_columns_and_one_without_titles_is_refused():
    assert "isco_code" in jobcache.annotate_ads(pl.DataFrame(schema={"title": pl.String}), currency="EUR")
    with pytest.raises(BadInput, match="no 'title' column"):
        jobcache.annotate_ads(pl.DataFrame({"name": ["Cook"]}))


def test_the_command_reads_a_file_with_the_user_s_skills(tmp_path):
    (tmp_path / "ads.csv").write_text("title;description\nRoofer;Repairs with riet\n", encoding="utf-8")
    (tmp_path / "mine.csv").write_text(
        "My list;\nSkill;Spellings\n\nThatching;thatch, riet\n", encoding="utf-8-sig"
    )
    result = CliRunner().invoke(command, [str(tmp_path / "ads.csv"), "--skills", str(tmp_path / "mine.csv")])
    assert "With an occupation: 1" in result.output
    assert pl.read_csv(tmp_path / "ads-annotated.csv")["skills"].to_list() == ["Thatching"]


def test_a_file_of_skills_is_read_by_its_headings(tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("Category,Synonyms,Skill\nTrades,riet,Thatching\n", encoding="utf-8")
    assert read_skills(file) == {"Thatching": ["riet"]}
    file.write_text("Skill,Category\nThatching,Trades\n", encoding="utf-8")
    with pytest.raises(BadInput, match="the column 'Category'"):
        read_skills(file)


def test_a_store_is_annotated_again_with_the_user_s_skills(fleet):
    fleet.publish(ad(title="Koch", location="München", description="Sous-vide and HACCP"))
    (row,) = fleet.rows("annotations")
    assert (row["isco_code"], row["region_code"], row["skills"]) == ("5120", "DE-BY", ["HACCP"])
    assert "munich" in row["search_text"]
    fleet.write(configuration.configure, skills={"Never used": []})
    fleet.operate(configuration.configure, skills={"Sous vide": []})
    assert (fleet.rows("annotations")[0]["skills"], fleet.waiting()) == (["HACCP", "Sous vide"], {})
