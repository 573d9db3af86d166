"""SmartRecruiters companies."""

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Page,
    ParsedAd,
    fetch_json,
    rows_of,
    section,
)

API = "https://api.smartrecruiters.com/v1/companies"
SECTIONS = ("companyDescription", "jobDescription", "qualifications", "additionalInformation")


class SmartRecruiters(BoardAdapter):
    id = "smartrecruiters"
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

    def board_url(self, at: Address) -> str:
        return f"https://careers.smartrecruiters.com/{at.board}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, f"{API}/{at.board}/postings?limit=100&offset={cursor.offset}")
        jobs = rows_of(answer["content"])
        if not jobs and not cursor.offset:
            raise TaskFailure(
                "not_found", f"SmartRecruiters has no company {at.board}, or it has no open ads."
            )
        # The company's own spelling, so that the case of a typed name doesn't change its ads' ids.
        board = f"https://jobs.smartrecruiters.com/{answer['content.0.company.identifier'].text or at.board}"
        entries = [Entry(job["id"].text and f"{board}/{job['id'].text}", job) for job in jobs]
        return Page(entries, answer["totalFound"].number, more=True)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, job = ParsedAd(), fetch_json(env, f"{API}/{at.board}/postings/{at.ad}", "closed")
        if job["active"].value is False:
            raise TaskFailure("closed", "SmartRecruiters says that the ad is no longer active.")
        ad.take(
            job,
            source_id="id",
            source_ref="refNumber",
            title="name",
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
        # The label, as the id of "Full-time" is "permanent".
        ad.take(job, employment_type="typeOfEmployment.label")
        if job["experienceLevel.id"].text == "internship":
            types = [*(ad.get("employment_type") or ()), "internship"]
            ad.set("employment_type", types, job["experienceLevel.id"])
        parts = (job["jobAd.sections"][name] for name in SECTIONS)
        body = "".join(section(part["title"].text, part["text"].text) for part in parts)
        ad.set("description_html", body, job["jobAd.sections"])
        return ad
