"""JOIN companies, from the state that their pages embed."""

import re
from dataclasses import replace

from jobcache.contract import Response, TaskFailure
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Node,
    Page,
    ParsedAd,
    checked,
    fetch_page_instead,
    json_of,
    rows_of,
)

STATE = re.compile(rb"id=.__NEXT_DATA__[^<>]*+>([^<]*+(?:<(?!/script)[^<]*+)*+)")


class Join(BoardAdapter):
    id = "join"
    label = "JOIN"
    homepage = "https://join.com"
    method = "html"
    patterns = (r"https?://(?:www\.)?join\.com/companies/(?P<board>[\w.-]+)",)
    ad_key = r"/companies/[^/]+/(?:jobs/)?(\d+)"
    named_board = "https://join.com/companies/{}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        board = self.board_url(at)
        jobs = _state(checked(env.fetch(f"{board}?page={cursor.number}")))["jobs"]
        entries = [
            Entry(job["idParam"].text and f"{board}/{job['idParam'].text}", job)
            for job in rows_of(jobs["items"])
        ]
        return Page(
            entries, jobs["pagination.total"].number, cursor.number < jobs["pagination.pageCount"].number
        )

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, job = ParsedAd(), _state(checked(env.fetch(at.url), "closed"))["job"]
        if not job["title"]:
            return fetch_page_instead(env, at.url, "JOIN's data is missing.")
        if (status := job["status"].text) not in ("", "ONLINE"):
            raise TaskFailure("closed", f"JOIN gives the ad's status as {status}.")
        # The number in the URL changes over time, and `id` does not.
        ad.take(
            job,
            source_id="id",
            title="title",
            organization="company.name",
            organization_url="company.url",
            industry="industry.name",
            description_html="schemaDescription",
            locality="city.cityName",
            region="city.regionName",
            country_code="country.iso3166",
            remote="workplaceType",
            employment_type="employmentType.googleType",
            language="language.locale",
            posted_at="createdAt",
        )
        if not job["schemaDescription"]:
            ad.take(job, description="description")
        if job["settings.showSalary"].value is True:
            for name, cents in (
                ("salary_min", job["salaryAmountFrom.amount"]),
                ("salary_max", job["salaryAmountTo.amount"]),
            ):
                ad.set(name, cents.number / 100 or None, cents)
            ad.take(
                job,
                salary_currency="salaryAmountFrom.currency|salaryAmountTo.currency",
                salary_period="salaryFrequency",
            )
        return ad


def _state(response: Response) -> Node:
    """Read strictly: the mended state of a cut-off page would pass for an ad that has lost its fields."""
    script = STATE.search(response.body)
    return json_of(replace(response, body=script[1] if script else b"{}"))["props.pageProps.initialState"]
