"""Jibe (iCIMS Career Sites). iCIMS's terms may cover jibeapply.com, so no link to that host is followed."""

import re

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Node,
    Page,
    ParsedAd,
    fetch_json,
    name_from_url,
    rows_of,
    section,
    take_places,
)

PER_PAGE = 100


class Jibe(ListAdapter):
    id = "jibe"
    label = "Jibe"
    homepage = "https://www.icims.com"
    patterns = (r"https?://(?!(?:www|app|assets|cms)\.)[\w-]+\.jibeapply\.com(?:$|[/?])",)
    ad_key = r"/jobs/(?!(?:categories|locations|brands)\b)([\w.-]*\d[\w.-]*)"
    own_domain = ("jibecdn.com", "/api/jobs")

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, f"{at.origin}/api/jobs?page={cursor.number}&limit={PER_PAGE}")
        entries = [_entry(row["data"], at) for row in rows_of(answer["jobs"])]
        return Page(entries, answer["totalCount"].number, more=True)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="slug",
            source_ref="req_id",
            title="title",
            organization="hiring_organization",
            department="department|categories.0.name",
            employment_type="employment_type",
            posted_at="posted_date",
            valid_through="posting_expiry_date",
            apply_url="apply_url",
            salary_min="salary_min_value|salary_value",
            salary_max="salary_max_value|salary_value",
            salary_currency="salary_currency",
            salary_period="salary_frequency",
        )
        take_places(ad, [job, *job["additional_locations"]], "city", "state", "country_code|country")
        # Some employers repeat the other parts in the description.
        body = job["description"].text
        parts = (job[key].text for key in ("responsibilities", "qualifications"))
        body += "".join(section("", part) for part in parts if _words(part)[:80] not in _words(body))
        ad.take(job["description"].holding(body), description_html="")
        name_from_url(ad, job["client_code"].text)
        return ad


def _entry(job: Node, at: Address) -> Entry:
    """A few sites need a prefix before /jobs, which only the ad's canonical address gives."""
    slug, canonical = job["slug"].text, job["meta_data.canonical_url"].text.partition("?")[0]
    is_ours = canonical.startswith(f"{at.origin}/") and canonical.endswith(f"/jobs/{slug}")
    # `meta_data` holds the search's own scores, which would change the fingerprint.
    row = job.holding({**job.value, "meta_data": None}) if slug else job
    return Entry(canonical if is_ours else slug and f"{at.origin}/jobs/{slug}", row, id=slug)


def _words(markup: str) -> str:
    return re.sub(r"<[^<>]*>|&\w+;|\W", "", markup)
