"""Himalayas. It requires credit and a link back."""

from urllib.parse import urlencode

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    fetch_json,
    rows_of,
    set_remote_from,
)


class Himalayas(ListAdapter):
    id = "himalayas"
    version = "2"
    label = "Himalayas"
    homepage = "https://himalayas.app"
    patterns = (r"https?://(?:www\.)?himalayas\.app(?:$|[/?])",)
    ad_key = r"/companies/([^/]+/jobs/[^/?]+)"
    recent_only = True
    max_pages = 50  # The list has about 5,000 pages, but the site answers 429 after about 150.
    requests_per_minute = 30

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        position = {"cursor": cursor.token} if cursor.token else {"offset": str(cursor.offset)}
        url = f"{self.homepage}/jobs/api?limit=20&{urlencode(position)}"
        if "/jobs/api/search" in at.url:  # it filters, and ignores `offset`
            # robots.txt bars `&page=`, so the first request has none. If it still does, the list ends there.
            search = [pair for pair in at.query if pair[0] != "page"]
            paging = [("page", str(cursor.number))] if cursor.number > 1 else []
            url = f"{self.homepage}/jobs/api/search?{urlencode(search + paging)}"
        answer = fetch_json(env, url)
        entries = [Entry(job["guid"].text, job) for job in rows_of(answer["jobs"])]
        return Page(entries, answer["totalCount"].number, answer["nextCursor"].text or not cursor.token)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        employer = "companySlug" if job["companyName"].text == "name" else "companyName|companySlug"
        ad.take(
            job,
            source_id="guid",
            title="title",
            level="seniority.0",
            organization=employer,
            description_html="description",
            employment_type="employmentType",
            posted_at="pubDate",
            valid_through="expiryDate",
            salary_min="minSalary",
            salary_max="maxSalary",
            salary_currency="currency",
            salary_period="salaryPeriod",
        )
        countries = job["locationRestrictions"]
        set_remote_from(
            ad, countries.holding(", ".join(name.text or name["name"].text for name in countries))
        )
        return ad
