"""One figure for each job's pay, so that jobs can be sorted by it."""

from collections.abc import Callable
from typing import Any

from jobcache.common.pay import Rates, yearly

CURRENCY = "EUR"
# Pay that names no period is taken to be for an hour or a month if it is under these, in that currency.
MOST_AN_HOUR, MOST_A_MONTH = 250, 12_000

type PayReader = Callable[[str, str | None], dict[str, Any]]


def comparable_pay(job: dict[str, Any], read_pay: PayReader) -> float | None:
    """The highest pay for a year, in euros. Pay that the user typed replaces the ad's numbers."""
    own = job["overridden"]
    if "salary" in own and not {"salary_min", "salary_max"} & {*own}:
        typed = dict.fromkeys(("salary_min", "salary_max", "salary_period")) | read_pay(
            job["salary"] or "", job["country_code"]
        )
        job = job | typed | {name: job[name] for name in own}
    currency = job["salary_currency"] or CURRENCY
    amount = job["salary_max"] or job["salary_min"]
    if "salary_min" in own:  # The ad's highest may have fallen below it.
        amount = max(amount or 0, job["salary_min"] or 0)
    if amount and currency != CURRENCY:
        amount = Rates.public().convert(amount, currency, CURRENCY)
    if not amount:
        return None
    likely = "hour" if amount < MOST_AN_HOUR else "month" if amount < MOST_A_MONTH else "year"
    return yearly(amount, job["salary_period"] or likely, job["workload"])
