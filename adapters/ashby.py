"""Ashby boards. The list is the only keyless call, and a closed ad's page is a shell that proves nothing."""

from functools import partial
from urllib.parse import unquote

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Page,
    ParsedAd,
    assigned,
    fetch_document,
    fetch_json,
    name_from_url,
    rows_of,
    set_places,
)


class Ashby(ListAdapter):
    id = "ashby"
    version = "2"
    label = "Ashby"
    homepage = "https://www.ashbyhq.com"
    patterns = (
        r"https?://jobs\.ashbyhq\.com/(?!api/)(?P<board>[\w.%-]+)",
        r"https://api\.ashbyhq\.com/posting-api/job-board/(?P<board>[\w.%-]+)",
    )
    scope = (r"https://jobs\.ashbyhq\.com/",)
    hosts = ("api.ashbyhq.com",)
    ad_key = r"jobs\.ashbyhq\.com/[^/?]+/(?!embed\b)([\w-]+)"
    named_board = "https://jobs.ashbyhq.com/{}"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        listing.read_first(env, partial(self.page, at), partial(self._board_page, at))

    def _board_page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        """A few boards switch the API off. Their ads are then read from their own pages."""
        board = self.board_url(at)
        jobs = rows_of(assigned(fetch_document(env, board), "window.__appData")["jobBoard.jobPostings"])
        return Page([Entry(job["id"].text and f"{board}/{job['id'].text}") for job in jobs])

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        url = f"https://api.ashbyhq.com/posting-api/job-board/{at.board}?includeCompensation=true"
        jobs = rows_of(fetch_json(env, url)["jobs"])
        return Page(
            [Entry(job["jobUrl"].text, job, listed=job["isListed"].value is not False) for job in jobs]
        )

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            title="title",
            department="department|team",
            apply_url="applyUrl",
            description_html="descriptionHtml",
            remote="workplaceType",
            employment_type="employmentType",
            posted_at="publishedAt",
        )
        if job["isRemote"].value is True:  # This is only a fallback, as hybrid ads have the flag too.
            ad.fill("remote", "remote", job["isRemote"])
        if not job["descriptionHtml"]:
            ad.take(job, description="descriptionPlain")
        ad.take(
            job["address.postalAddress"],
            locality="addressLocality",
            region="addressRegion",
            country_code="addressCountry",
        )
        set_places(ad, job["location"], *(place["location"] for place in job["secondaryLocations"]))
        name_from_url(ad, unquote(at.board))
        if job["shouldDisplayCompensationOnJobPostings"].value is False:
            return ad
        for pay in job["compensation.summaryComponents"]:
            if pay["compensationType"].text == "Salary" and pay["minValue|maxValue"]:
                ad.take(
                    pay,
                    salary_min="minValue",
                    salary_max="maxValue",
                    salary_currency="currencyCode",
                    salary_period="interval",
                )
                ad.take(job, salary="compensation.compensationTierSummary")
                break
        return ad
