"""Comeet (Spark Hire Recruit) boards, from their page. Their API needs an employer's token."""

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    assigned,
    fetch_document,
    name_from_url,
    rows_of,
    section,
    take_places,
)


class Comeet(ListAdapter):
    id = "comeet"
    label = "Comeet"
    homepage = "https://www.comeet.com"
    method = "html"
    patterns = (r"https?://(?:www\.)?comeet\.com?/jobs/(?P<board>[\w.-]+)/(?P<uid>\w+\.\w+)",)
    scope = (r"https://www\.comeet\.com/jobs/",)
    ad_key = r"/jobs/[^/]+/[^/]+/[^/]+/(\w+\.[\w.-]+)"

    def board_url(self, at: Address) -> str:
        return f"https://www.comeet.com/jobs/{at.board}/{at.parts['uid']}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(assigned(fetch_document(env, self.board_url(at)), "COMPANY_POSITIONS_DATA"))
        return Page(
            Entry(job["url_comeet_hosted_page"].text, job, listed=not job["is_internal"].is_true)
            for job in jobs
        )

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        # `time_updated` is left out as it is no posting date, and `position_url` as it holds the token.
        ad.take(
            job,
            source_id="uid",
            title="name",
            organization="company_name",
            department="department",
            level="experience_level",
            employment_type="employment_type",
            remote="workplace_type",
        )
        if job["location.is_remote"].is_true:
            ad.fill("remote", "remote", job["location.is_remote"])
        take_places(ad, job["location"], "city", "state", "country")
        parts = job["details|custom_fields.details"]
        ad.set(
            "description_html",
            "".join(section(part["name"].text, part["value"].text) for part in parts),
            parts,
        )
        name_from_url(ad, at.board)
        return ad
