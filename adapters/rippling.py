"""Rippling boards."""

import re

from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Page,
    ParsedAd,
    fetch_json,
    name_from_url,
    rows_of,
    section,
    set_places,
)

API = "https://api.rippling.com/platform/api/ats/v1/board"


class Rippling(BoardAdapter):
    id = "rippling"
    version = "2"
    label = "Rippling"
    homepage = "https://www.rippling.com"
    patterns = (
        r"https?://ats\.rippling\.com/(?:embed/|[a-z]{2}-(?:[A-Z]{2}|\d{3})/)*+(?P<board>[\w-]+)",
        r"https://api\.rippling\.com/platform/api/ats/v\d/board/(?P<board>[\w-]+)",
    )
    scope = (r"https://ats\.rippling\.com/",)
    hosts = ("api.rippling.com",)
    ad_key = r"/jobs/([\w-]+)"
    embed = (r"data-job-board-id=.([\w-]+)", "ripplingcdn.com", r"https://ats.rippling.com/\1")
    requests_per_minute = 90
    named_board = "https://ats.rippling.com/{}/jobs"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        return Page(
            [Entry(job["url"].text, job) for job in rows_of(fetch_json(env, f"{API}/{at.board}/jobs"))]
        )

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, job = ParsedAd(), fetch_json(env, f"{API}/{at.board}/jobs/{at.ad}", "closed")
        # In `employmentType`, it is `id` that holds the words.
        ad.take(
            job,
            source_id="uuid",
            title="name",
            department="department.name",
            organization="companyName",
            employment_type="employmentType.id",
            posted_at="createdOn",
        )
        name_from_url(ad, at.board)
        ad.take(
            job["payRangeDetails.0"],
            salary_min="rangeStart",
            salary_max="rangeEnd",
            salary_currency="currency",
            salary_period="frequency",
        )
        # A bare code is a US state: "AR" is Arkansas, not Argentina.
        places = [place.holding(re.sub(r"^[A-Z]{2}$", _state, place.text)) for place in job["workLocations"]]
        set_places(ad, *places)
        body = section("", job["description.company"].text) + section("", job["description.role"].text)
        ad.set("description_html", body, job["description"])
        return ad


def _state(code: re.Match[str]) -> str:
    return code[0] if code[0] in ("US", "UK") else f"{code[0]}, United States"
