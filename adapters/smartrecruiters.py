"""SmartRecruiters companies. Where robots.txt bars the API, as is reported, their public pages are read."""

from functools import partial

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Listing,
    Page,
    ParsedAd,
    fetch_document,
    fetch_json,
    fetch_page,
    rows_of,
    section,
)

API = "https://api.smartrecruiters.com/v1/companies"
SECTIONS = ("companyDescription", "jobDescription", "qualifications", "additionalInformation")


class SmartRecruiters(BoardAdapter):
    id = "smartrecruiters"
    version = "2"
    label = "SmartRecruiters"
    homepage = "https://www.smartrecruiters.com"
    patterns = (
        r"https?://(?:jobs|careers)\.smartrecruiters\.com/(?!oneclick-ui|external-referrals)(?P<board>[\w-]+)",
        r"https://api\.smartrecruiters\.com/v1/companies/(?P<board>[\w-]+)",
    )
    scope = (r"https://jobs\.smartrecruiters\.com/",)
    hosts = ("api.smartrecruiters.com",)
    ad_key = r"\.com/(?:[^/]+|v1/.*/postings)/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+)\b"
    embed = (r"company_code\W{2,9}([\w-]+)", "smartrecruiters.com", r"https://careers.smartrecruiters.com/\1")
    requests_per_minute = 120
    named_board = "https://careers.smartrecruiters.com/{}"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        listing.read_first(env, partial(self.page, at), partial(self._public_page, at), after=("robots",))

    def _public_page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        """What the careers page loads as one scrolls. It is blank after the last page."""
        page = fetch_document(env, f"{self.board_url(at)}/api/more?page={cursor.number - 1}")
        # Without its slug, an ad has the same address as in the API's list.
        entries = [
            entry._replace(url=f"{entry.url.rpartition('/')[0]}/{self.key_of(entry.url)}")
            for entry in self.entries_in(page)
            if host_of(entry.url) == "jobs.smartrecruiters.com"
        ]
        if not entries and page.text:
            raise TaskFailure("bad_response", f"{page.url} has no list of ads.")
        if not (entries or cursor.offset):
            raise _no_company(at)
        return Page(entries, more=True)

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, f"{API}/{at.board}/postings?limit=100&offset={cursor.offset}")
        jobs = rows_of(answer["content"])
        if not jobs and not cursor.offset:
            raise _no_company(at)
        # Use the company's own spelling, so that the case of a typed name doesn't change its ads' ids.
        board = f"https://jobs.smartrecruiters.com/{answer['content.0.company.identifier'].text or at.board}"
        entries = [Entry(job["id"].text and f"{board}/{job['id'].text}", job) for job in jobs]
        return Page(entries, answer["totalFound"].number, more=True)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        try:
            ad, job = ParsedAd(), fetch_json(env, f"{API}/{at.board}/postings/{at.ad}", "closed")
        except TaskFailure as failure:
            if failure.code != "robots":
                raise
            return fetch_page(env, f"https://jobs.smartrecruiters.com/{at.board}/{at.ad}")
        if job["active"].value is False:
            raise TaskFailure("closed", "SmartRecruiters says that the ad is no longer active.")
        ad.take(
            job,
            source_id="id",
            source_ref="refNumber",
            title="name",
            department="department.label",
            level="experienceLevel.label",
            apply_url="applyUrl",
            organization="company.name",
            industry="industry.label",
            language="language.code",
            posted_at="releasedDate",
            canonical_url="postingUrl",
        )
        ad.take(job["location"], locality="city", region="region", country_code="country")
        ad.take(
            job["compensation"],
            salary_min="min",
            salary_max="max",
            salary_currency="currency",
            salary_period="period",
        )
        for mode in ("hybrid", "remote"):
            if job["location"][mode].value is True:
                ad.fill("remote", mode, job["location"][mode])
        # Read the label, as the id of "Full-time" is "permanent".
        ad.take(job, employment_type="typeOfEmployment.label")
        if job["experienceLevel.id"].text == "internship":
            types = [*(ad.get("employment_type") or ()), "internship"]
            ad.set("employment_type", types, job["experienceLevel.id"])
        parts = (job["jobAd.sections"][name] for name in SECTIONS)
        body = "".join(section(part["title"].text, part["text"].text) for part in parts)
        ad.set("description_html", body, job["jobAd.sections"])
        return ad


def _no_company(at: Address) -> TaskFailure:
    return TaskFailure("not_found", f"SmartRecruiters has no company {at.board}, or it has no open ads.")
