import pytest

from jobcache.kit.dates import parse_date, relative_date


@pytest.mark.parametrize(
    ("value", "iso"),
    [
        ("2026-04-03", "2026-04-03"),
        ("2026-04-03T23:30:00-0500", "2026-04-03T23:30:00-05:00"),
        ("2026-04-03 09:15:00 UTC", "2026-04-03T09:15:00Z"),
        ("2026-04-03T09:15:00.1234567+00:00", "2026-04-03T09:15:00.1234567Z"),
        ("Fri, 03 Apr 2026 09:15:00 +0200", "2026-04-03T09:15:00+02:00"),
        ("Fri Apr 03 09:15:00 UTC 2026", "2026-04-03"),
        (1775207700, "2026-04-03T09:15:00Z"),
        ("1775207700000", "2026-04-03T09:15:00Z"),
        ("20260403", "2026-04-03"),
        ("2026/4/3", "2026-04-03"),
        ("April 3rd, 2026", "2026-04-03"),
        ("03-Apr-26", "2026-04-03"),
        ("3. März 2026", "2026-03-03"),
        ("1er août 2026", "2026-08-01"),
        ("3 de abril de 2026", "2026-04-03"),
        ("3 kwietnia 2026", "2026-04-03"),
        ("3 квітня 2026", "2026-04-03"),
        ("2026年4月3日", "2026-04-03"),
        ("03.04.2026", "2026-04-03"),
        ("25/04/2026", "2026-04-25"),
        ("04/25/2026", "2026-04-25"),
        *[(bad, None) for bad in ("03/04/2026", "2026-02-30", "April 2026", "9999-12-31", "soon", 0, True)],
    ],
)
def test_spellings(value, iso):
    assert parse_date(value) == iso


@pytest.mark.parametrize(
    ("language", "country", "iso"),
    [
        ("fr", None, "2026-04-03"),
        ("en-GB", None, "2026-04-03"),
        ("en", "US", "2026-03-04"),
        ("en", "IN", "2026-04-03"),
        ("en", "CA", None),
        ("en", None, None),
    ],
)
def test_day_and_month_order(language, country, iso):
    assert parse_date("03/04/2026", language, country) == iso


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("Posted 3 Days Ago", "2026-04-07"),
        ("Posted Today", "2026-04-10"),
        ("vor einer Woche", "2026-04-03"),
        ("il y a 2 jours", "2026-04-08"),
        ("hace 13 horas", "2026-04-09"),
        ("gisteren", "2026-04-09"),
        ("Posted 30+ Days Ago", None),
        ("2 months ago", None),
    ],
)
def test_relative_dates_count_from_the_fetch(text, iso):
    assert relative_date(text, "2026-04-10T12:00:00Z") == iso
    assert relative_date(text, None) is None
