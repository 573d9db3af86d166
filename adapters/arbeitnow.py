"""Arbeitnow. It asks for a link back."""

import re

from jobcache.kit import Address, CitingEnv, Cursor, Entry, ListAdapter, Page, ParsedAd, fetch_json, rows_of

ADVERT = re.compile(r"<p>\s*Find (?:more )?<a href=\"https://www\.arbeitnow\.[^<]{0,300}</a> on Arbeitnow")


class Arbeitnow(ListAdapter):
    id = "arbeitnow"
    label = "Arbeitnow"
    homepage = "https://www.arbeitnow.com"
    patterns = (r"https?://(?:www\.)?arbeitnow\.com(?:$|[/?])",)
    scope = (r"https://www\.arbeitnow\.(com|co\.uk|ch|fr)/",)
    ad_key = r"/(?:jobs/companies/[^/]+|view)/([^/?]+)"
    recent_only = True
    max_pages = 10  # of 175 to 250 ads each
    requests_per_minute = 20

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        # Pages are counted here, as `links.next` can carry a search term.
        answer = fetch_json(env, f"{self.homepage}/api/job-board-api?page={cursor.number}")
        entries = [Entry(job["url"].text, job) for job in rows_of(answer["data"])]
        return Page(entries, more=bool(answer["links.next"]) or not answer["links"])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="slug",
            title="title",
            organization="company_name",
            location="location",
            description_html="description",
            employment_type="job_types",
            posted_at="created_at",
        )
        if body := ad.get("description_html"):
            ad.set("description_html", ADVERT.split(body)[0], job["description"])
        if job["remote"].value is True:
            ad.set("remote", "remote", job["remote"])
        return ad
