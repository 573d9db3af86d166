import pytest

from jobcache.kit.prose import read_prose
from jobcache.kit.terms import employment_types, remote_mode, workload


def read(field, title="", body="", language="en"):
    fact = read_prose(title, body, language=language).get(field)
    return fact and fact.value


@pytest.mark.parametrize(
    ("label", "types"),
    [
        ("FULL_TIME", ["full_time"]),
        ("PartTime", ["part_time"]),
        (["CONTRACTOR", "INTERN"], ["contract", "internship"]),
        ("Vollzeit, befristet", ["full_time", "temporary"]),
        ("Voll- oder Teilzeit", ["full_time", "part_time"]),
        ("Fixed-term contract", ["temporary"]),
        ("Alternance", ["apprenticeship"]),
        ("OTHER", ["other"]),
        *[(label, None) for label in ("unbefristet", "Permanent contract", "Onbepaalde tijd", None, 7)],
    ],
)
def test_employment_labels(label, types):
    assert employment_types(label) == types


@pytest.mark.parametrize(
    ("title", "types"),
    [
        ("Nurse (Contract)", ["contract"]),
        ("Marketing Intern", ["internship"]),
        ("Part-time Cashier", ["part_time"]),
        *[(title, None) for title in ("Contract Manager", "Stage Manager", "Volunteer Coordinator")],
        ("Physical Therapist (PT)", None),
        ("Electrical Contractor", None),
    ],
)
def test_employment_in_titles(title, types):
    assert read("employment_type", title) == types


@pytest.mark.parametrize(
    ("language", "body", "types"),
    [
        ("en", "This is a full-time, temporary role.", ["full_time", "temporary"]),
        ("en", "Leeds | Part-time", ["part_time"]),
        ("en", "Full-time employees get dental cover.", None),
        ("en", "You get 25 days off on a full-time basis.", None),
        ("de", "Wir suchen Sie in Teilzeit.", ["part_time"]),
        ("fr", "Poste en CDD à temps plein.", ["full_time", "temporary"]),
        ("it", "Contratto a tempo indeterminato.", None),
    ],
)
def test_employment_in_prose(language, body, types):
    assert read("employment_type", body=body, language=language) == types


@pytest.mark.parametrize(
    ("label", "mode"),
    [
        ("OnSite", "onsite"),
        ("TELECOMMUTE", "remote"),
        ("Hybrid Remote", "hybrid"),
        ("No remote", "onsite"),
        ("2 days home office", "hybrid"),
        ("Télétravail partiel", "hybrid"),
        ("Teletrabajo", "remote"),
        ("On-site or remote", None),
        ("unspecified", None),
    ],
)
def test_remote_labels(label, mode):
    assert remote_mode(label) == mode


@pytest.mark.parametrize(
    ("title", "mode"),
    [
        ("Editor (Remote, US)", "remote"),
        ("Remote Bookkeeper", "remote"),
        ("Analyst - Hybrid", "hybrid"),
        ("Remote Sensing Scientist", None),
        ("Hybrid Cloud Architect", None),
    ],
)
def test_remote_in_titles(title, mode):
    assert read("remote", title) == mode


@pytest.mark.parametrize(
    ("language", "body", "mode"),
    [
        ("en", "This is a fully remote position.", "remote"),
        ("en", "The work is 100% remote.", "remote"),
        ("en", "This is not a remote position.", "onsite"),
        ("en", "This position is not eligible for remote work.", "onsite"),
        ("en", "This role is remote, but is not available in Alaska.", "remote"),
        ("en", "You will work from our site in Leeds (hybrid) and report to the owner.", "hybrid"),
        ("nl", "Een gesprek (van een uur) op locatie", None),
        ("en", "Remote: No", "onsite"),
        ("en", "Remote: Yes", "remote"),
        ("en", "You will be in the office three days a week.", "hybrid"),
        ("en", "You will be in the office 5 days a week.", "onsite"),
        ("en", "A hybrid role.\nYou may work from anywhere for 20 days a year.", "hybrid"),
        ("en", "Work fully remote for 4 weeks a year.", None),
        ("en", "You will run our hybrid cloud and lead remote teams.", None),
        ("en", "Free on-site parking.", None),
        ("en", "Expect 25% travel to work on-site with clients.", None),
        ("en", "If this is a remote position, we send a laptop.", None),
        ("de", "Bis zu 2 Tage Homeoffice pro Woche.", "hybrid"),
        ("de", "Homeoffice ist nicht möglich.", "onsite"),
        ("de", "30 Tage Urlaub und Homeoffice.", None),
        ("fr", "Télétravail 2 jours par semaine.", "hybrid"),
        ("nl", "Je kunt hybride werken.", "hybrid"),
        ("es", "Trabajo 100% remoto.", "remote"),
        ("it", "Smart working 2 giorni a settimana.", "hybrid"),
    ],
)
def test_remote_in_prose(language, body, mode):
    assert read("remote", body=body, language=language) == mode


def test_workload():
    assert workload("80 – 100 %") == "80-100%"
    assert workload("37,5") == "37.5 h/week"
    assert read("workload", "Koch 60%-80%") == "60-80%"
    assert read("workload", "Developer (100% remote)") is None
    assert read("workload", body="Je werkt 32 tot 36 uur per week.", language="nl") == "32-36 h/week"
    assert read("workload", body="Pay is based on 40 hours a week.") is None


@pytest.mark.parametrize(
    ("line", "mode"),
    [
        ("Télétravail : partiel possible", "hybrid"),
        ("Home office: 2 days a week", "hybrid"),
        ("Remote: yes", "remote"),
    ],
)
def test_a_value_may_need_its_label(line, mode):
    assert read_prose("", line)["remote"].value == mode


@pytest.mark.parametrize(
    ("title", "body", "mode"),
    [
        ("Tester 100% remote (m/f/d)", "", "remote"),
        ("Fully Remote Bookkeeper", "", "remote"),
        ("Cook", "Each July the whole team is fully remote.", None),
        ("Cook", "You can work fully remote for two weeks.", None),
        ("Cook", "Perks: one month fully remote per year", None),
        ("Cook", "This is a fully remote role with occasional travel.", "remote"),
        ("Cook", "We offer 30 days of fully remote work.", None),
        ("Cook", "This role is fully remote and pays $90,000 per year.", "remote"),
        ("Cook", "We meet in the Leeds office on Tuesdays and Thursdays.", "hybrid"),
        ("Cook", "Call the office on Monday to Friday.", None),
    ],
)
def test_a_perk_does_not_make_a_job_remote(title, body, mode):
    assert read("remote", title, body) == mode


@pytest.mark.parametrize(
    ("language", "body", "types"),
    [
        ("ja", "雇用形態：正社員（試用期間あり）", ["full_time"]),
        ("ja", "雇用形態：パートナー企業との協業", None),
        ("ja", "【雇用形態】契約社員", ["temporary"]),
        ("zh", "工作性质：兼职", ["part_time"]),
        ("ko", "고용형태: 계약직", ["temporary"]),
    ],
)
def test_employment_in_asian_languages(language, body, types):
    assert read("employment_type", body=body, language=language) == types
