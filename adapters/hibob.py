"""HiBob career sites."""

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    json_of,
    name_from_url,
    rows_of,
    section,
    set_places,
)

SECTIONS = ("responsibilities", "requirements", "benefits")


class HiBob(ListAdapter):
    id = "hibob"
    label = "HiBob"
    homepage = "https://www.hibob.com"
    patterns = (r"https?://(?P<board>[\w-]+)\.careers\.hibob\.com(?:$|[/?])",)
    ad_key = r"/jobs/([\w-]+)"
    named_board = "https://{}.careers.hibob.com"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        board = self.board_url(at)
        response = env.fetch(f"{board}/api/job-ad", headers={"companyIdentifier": at.board})
        if response.status == 401:  # it is told the board's name, and needs no token
            raise TaskFailure("not_found", f"HiBob has no career site {at.board}.")
        jobs = rows_of(json_of(response)["jobAdDetails"])
        return Page([Entry(job["id"].text and f"{board}/jobs/{job['id'].text}", job) for job in jobs])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            title="title",
            department="department",
            country_code="country",
            employment_type="employmentType",
            remote="workspaceTypeId|workspaceType",
            language="language",
            posted_at="publishedAt",
            salary_min="payTransparencyMinSalary",
            salary_max="payTransparencyMaxSalary",
            salary_currency="payTransparencySalaryCurrency",
            salary_period="payTransparencySalaryPayPeriod",
        )
        set_places(
            ad, job["site"] if job["site"].text == job["country"].text else job.joined("site", "country")
        )
        parts = (section(key.title(), job[key].text) for key in SECTIONS)
        ad.set("description_html", section("", job["description"].text) + "".join(parts), job["description"])
        name_from_url(ad, at.board)
        return ad
