"""Gem boards."""

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    fetch_json,
    name_from_url,
    rows_of,
    set_places,
)

REMOTE = {"in_office": "onsite", "hybrid": "hybrid", "remote": "remote"}


class Gem(ListAdapter):
    id = "gem"
    label = "Gem"
    homepage = "https://www.gem.com"
    patterns = (
        r"https?://jobs\.gem\.com/(?!api/)(?P<board>[\w.-]+)",
        r"https://api\.gem\.com/job_board/v0/(?P<board>[\w.-]+)",
    )
    scope = (r"https://jobs\.gem\.com/",)
    hosts = ("api.gem.com",)
    ad_key = r"jobs\.gem\.com/[^/?]+/(?!embed\b)([\w=-]+)"
    named_board = "https://jobs.gem.com/{}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(fetch_json(env, f"https://api.gem.com/job_board/v0/{at.board}/job_posts/"))
        return Page([Entry(job["absolute_url"].text, job) for job in jobs])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            source_ref="requisition_id",
            title="title",
            description_html="content",
            department="departments.0.name",
            employment_type="employment_type",
            posted_at="first_published_at",
        )
        if not job["content"]:
            ad.take(job, description="content_plain")
        ad.set("remote", REMOTE.get(job["location_type"].text), job["location_type"])
        set_places(ad, job["location.name"], *(office["location.name|name"] for office in job["offices"]))
        name_from_url(ad, at.board)
        return ad
