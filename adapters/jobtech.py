"""Platsbanken, Sweden's public job bank, through JobTech's search API. Its ads are CC0."""

import re
from contextlib import suppress
from datetime import datetime
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Page,
    ParsedAd,
    fetch_json,
    rows_of,
)

API = "https://jobsearch.api.jobtechdev.se"
MAX_OFFSET = 2_000
SWEDEN = "199"  # a number in JobTech's taxonomy
TYPES = {"heltid": "full_time", "deltid": "part_time"}
MODES = {"hybrid": "hybrid", "distans": "remote", "på plats": "onsite"}


class JobTech(ListAdapter):
    id = "jobtech"
    version = "2"
    label = "Platsbanken (JobTech)"
    homepage = "https://jobtechdev.se"
    patterns = (
        r"https://jobsearch\.api\.jobtechdev\.se(?:$|[/?])",
        r"https?://(?:www\.)?arbetsformedlingen\.se/platsbanken",
    )
    scope = (r"https://(www\.)?arbetsformedlingen\.se/platsbanken/annonser/",)
    hosts = ("jobsearch.api.jobtechdev.se",)
    ad_key = r"/(?:annonser|ad)/([\w-]+)"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        # The site's own filters have other names than the API's, apart from `q`.
        filters = [(name, value) for name, value in at.query if at.origin == API or name == "q"]
        search = [pair for pair in filters if pair[0] not in ("limit", "offset", "sort")]
        query = urlencode([*search, ("limit", 100), ("offset", cursor.offset), ("sort", "pubdate-desc")])
        answer = fetch_json(env, f"{API}/search?{query}")
        entries = [Entry(job["webpage_url"].text, job) for job in rows_of(answer["hits"])]
        return Page(entries, answer["total.value"].number, cursor.offset + len(entries) <= MAX_OFFSET)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        return self.parse_entry(Entry(at.url, fetch_json(env, f"{API}/ad/{at.ad}", "closed")), at)

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """An open ad can leave a search, so ask for it by its id."""
        return self.parse_ad(at._replace(url=url, ad=self.key_of(url)), env)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        if job["removed"].value is True:
            raise TaskFailure("closed", "The ad was removed from Platsbanken.")
        ad.take(
            job,
            source_id="id",
            title="headline",
            apply_url="application_details.url",
            organization="employer.name",
            organization_url="employer.url",
            description="description.text",
            salary="salary_description",
        )
        if "<" in job["description.text_formatted"].text:
            ad.take(job, description_html="description.text_formatted")
        place = job["workplace_address"]
        ad.set("country_code", "SE" if place["country_code"].text == SWEDEN else None, place["country_code"])
        ad.take(place, locality="city|municipality", region="region", country_code="country")
        for name, time in (
            ("posted_at", job["publication_date"]),
            ("valid_through", job["application_deadline"]),
        ):
            ad.set(name, _swedish_time(time.text), time)
        types = [TYPES[label]] if (label := job["working_hours_type.label"].text.lower()) in TYPES else []
        if re.search(r"\d", job["duration.label"].text):  # a number of days or months, unlike "Tillsvidare"
            types.append("temporary")
        ad.set("employment_type", types, job["working_hours_type.label|duration.label"])
        model = job["workplace_model.label"]
        ad.set(
            "remote", next((mode for word, mode in MODES.items() if word in model.text.lower()), None), model
        )
        if shares := sorted({job["scope_of_work"][key].number for key in ("min", "max")} - {0}):
            ad.set("workload", "-".join(f"{share:g}" for share in shares) + "%", job["scope_of_work"])
        return ad


def _swedish_time(text: str) -> str:
    with suppress(ValueError):
        if "T" in text and not (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.replace(tzinfo=ZoneInfo("Europe/Stockholm")).isoformat()
    return text
