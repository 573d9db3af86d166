"""Pinpoint companies."""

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
    fetch_page_instead,
    name_from_url,
    rows_of,
    section,
    set_places,
)

SECTIONS = ("description", "key_responsibilities", "skills_knowledge_expertise", "benefits")


class Pinpoint(ListAdapter):
    id = "pinpoint"
    version = "2"
    label = "Pinpoint"
    homepage = "https://www.pinpointhq.com"
    patterns = (r"https?://(?!(?:www|app|help|developers)\.)(?P<board>[\w-]+)\.pinpointhq\.com(?:$|[/?])",)
    scope = (r"https://[^/]+(/[\w-]+)?/(postings/[\w-]+|jobs/\d+)$",)
    ad_key = r"/(?:postings/|jobs/(?=\d))([\w-]+)"
    own_domain = ("pinpointhq.com", "/postings.json")
    named_board = "https://{}.pinpointhq.com"

    def board_url(self, at: Address) -> str:
        return at.origin

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(fetch_json(env, f"{at.origin}/postings.json")["data"])
        return Page([Entry(job["url"].text, job) for job in jobs])

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """An ad has an older address too, by its job's number, under which the list may not know it."""
        if self.key_of(url).isdecimal():
            return fetch_page_instead(env, url, "The list has no ad at this address.")
        return super().absent(url, at, listing, env)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            source_ref="job.requisition_id",
            title="title",
            department="job.department.name",
            locality="location.city",
            region="location.province",
            remote="workplace_type",
            employment_type="employment_type",
            valid_through="deadline_at",
        )
        set_places(ad, job["location"].joined("city", "province") or job["location.name"])
        name_from_url(ad, at.board)
        if job["compensation_visible"].value is True:  # hidden figures are sent too
            ad.take(job, salary="compensation")
            if job["compensation_frequency"].text == "two_weeks":
                ad.unknown("salary_period", "The pay is for two weeks.")
            ad.take(
                job,
                salary_min="compensation_minimum",
                salary_max="compensation_maximum",
                salary_currency="compensation_currency",
                salary_period="compensation_frequency",
            )
        body = "".join(section(job[f"{key}_header"].text, job[key].text) for key in SECTIONS)
        ad.set("description_html", body, job["description"])
        return ad
