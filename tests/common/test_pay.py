import pytest

from jobcache.common.pay import Rates, yearly
from jobcache.contract import BadInput


@pytest.mark.parametrize(
    ("amount", "period", "workload", "expected"),
    [
        (20, "hour", None, 41_600),
        (20, "hour", "24 h/week", 24_960),
        (20, "hour", "40-60%", 20_800),
        (400, "day", "37.5 h/week", 104_000),
        (400, "day", "60%", 62_400),
        (3_000, "month", "32 h/week", 36_000),
        (50_000, None, None, None),
    ],
)
def test_a_year_s_pay_follows_the_period_and_the_hours(amount, period, workload, expected):
    assert yearly(amount, period, workload) == expected


def test_public_rates_are_those_of_the_day_or_the_working_day_before():
    rates = Rates.public()
    assert rates.day_used("2024-01-06") == "2024-01-05"
    assert rates.convert(100, "EUR", "USD", "2024-01-06") == pytest.approx(109.21)
    assert rates.convert(367.25, "AED", "USD") == pytest.approx(100)
    assert rates.convert(100, "UGX", "USD") is None


def test_rates_that_cannot_be_used_are_refused():
    with pytest.raises(BadInput, match="positive"):
        Rates.of("EUR", {"USD": 0})
    with pytest.raises(BadInput, match="no public rate"):
        Rates.of("Euros")
