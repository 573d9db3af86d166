"""Jobylon boards, from their embed. feed.jobylon.com bars job aggregators by name, and is never used."""

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAndPageAdapter,
    Page,
    ParsedAd,
    assigned,
    fetch_document,
    rows_of,
    set_places,
)

EMBED = "https://cdn.jobylon.com/jobs/{}/embed/v2/"
PER_PAGE = 1_000


class Jobylon(ListAndPageAdapter):
    id = "jobylon"
    label = "Jobylon"
    homepage = "https://www.jobylon.com"
    method = "html"
    patterns = (
        r"https?://cdn\.jobylon\.com/jobs/(?P<board>(?:companies|company-groups)/\d+)",
        r"https?://emp\.jobylon\.com/(?:(?P<board>companies/\d+)|jobs/\d)",
    )
    scope = (r"https://emp\.jobylon\.com/jobs/",)
    ad_key = r"emp\.jobylon\.com/jobs/(\d+)"
    embed = (r"jbl_company_id\W{1,9}(\d+)", "jobylon", EMBED.format(r"companies/\1"))

    def board_url(self, at: Address) -> str:
        return at.board and EMBED.format(at.board)

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        page = fetch_document(env, f"{self.board_url(at)}?page_size={PER_PAGE}")
        return Page(
            Entry(
                job["url"].text and f"https://emp.jobylon.com{job['url'].text}",
                job,
                listed=not job["is_internal"].is_true,
            )
            for job in rows_of(assigned(page, "JBL.embed_v2['jobs']"))
        )

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        # The template writes "None" for a blank.
        job = job.holding({key: value for key, value in job.value.items() if value != "None"})
        ad.take(
            job,
            source_id="id",
            title="title",
            organization="company",
            department="departments.0",
            level="experience",
            employment_type="employment_type",
            remote="workspace",
            posted_at="published_date",
            valid_through="to_date",
        )
        set_places(ad, *job["locations"])
        return ad
