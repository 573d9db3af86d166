"""Oracle Recruiting Cloud sites."""

import re

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Listing,
    Page,
    ParsedAd,
    fetch_json,
    json_of,
    name_from_url,
    rows_of,
    section,
    set_places,
)

PER_PAGE = 200
SITE_NUMBER = re.compile(rb"data-sitenumber=.([\w-]+)")
CAP = 10_000  # past it, the answer is an empty list
REMOTE = {"ORA_ON_SITE": "onsite", "ORA_HYBRID": "hybrid", "ORA_REMOTE": "remote"}
SECTIONS = (
    "ExternalDescriptionStr",
    "ExternalResponsibilitiesStr",
    "ExternalQualificationsStr",
    "CorporateDescriptionStr",
)


class Oracle(BoardAdapter):
    id = "oracle"
    version = "2"
    label = "Oracle Recruiting Cloud"
    homepage = "https://www.oracle.com/human-capital-management/recruiting/"
    patterns = (
        r"https://[\w.-]+\.oraclecloud\d*\.(?:com|eu)/hcmUI/CandidateExperience/(?P<language>[\w-]+)/sites/(?P<board>[\w-]+)",
    )
    ad_key = r"/sites/[^/]+/(?:job|(?:jobs|requisitions)/preview)/([\w-]+)"
    embed = (
        r"data-apibaseurl=.(https://[\w.-]+)[^<>]{0,300}?data-sitenumber=.([\w-]+)",
        "oraclecloud",
        r"\1/hcmUI/CandidateExperience/en/sites/\2",
    )

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/hcmUI/CandidateExperience/{at.parts['language']}/sites/{at.board}"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        super().read_list(listing, at, env)
        if not self._site_number(at, env):
            listing.cut_short(f"The number of the site {at.board} is unknown, so this may be another's list.")

    def _site_number(self, at: Address, env: CitingEnv) -> str | None:
        """Given a site's name in place of its number, the API silently serves the tenant's default site."""

        def look_up() -> str | None:
            if named := SITE_NUMBER.search(env.env.fetch(self.board_url(at)).body):
                return named[1].decode()
            answer = env.env.fetch(f"{at.origin}/hcmRestApi/resources/latest/recruitingCESites?onlyData=true")
            sites = json_of(answer)["items"] if answer.status == 200 else ()
            ours = (site for site in sites if site["SiteURLName"].text.lower() == at.board.lower())
            return next((site["SiteNumber"].text for site in ours), None)

        is_number = re.fullmatch(r"CX(_\d+)?", at.board)
        return at.board if is_number else env.env.once(("oracle site", self.board_url(at)), look_up)

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        limit = min(PER_PAGE, CAP - cursor.offset)
        site = self._site_number(at, env) or at.board
        finder = f"findReqs;siteNumber={site},limit={limit},offset={cursor.offset},sortBy=POSTING_DATES_DESC"
        query = f"onlyData=true&expand=requisitionList.secondaryLocations&finder={finder}"
        found = fetch_json(env, f"{_api(at)}Requisitions?{query}")["items.0"]
        board, jobs = self.board_url(at), rows_of(found["requisitionList"])
        entries = [Entry(job["Id"].text and f"{board}/job/{job['Id'].text}", job) for job in jobs]
        return Page(entries, found["TotalJobsCount"].number, cursor.offset + len(entries) < CAP)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        site = self._site_number(at, env) or at.board
        query = f"expand=all&onlyData=true&finder=ById;Id=%22{at.ad}%22,siteNumber={site}"
        if not (jobs := rows_of(fetch_json(env, f"{_api(at)}RequisitionDetails?{query}")["items"])):
            raise TaskFailure("closed", "The site no longer has this requisition.")
        ad, job = ParsedAd(), jobs[0]
        ad.take(
            job,
            source_id="Id",
            source_ref="Id",
            title="Title",
            department="Department|JobFunction",
            level="JobLevel",
            organization="LegalEmployer",
            country_code="PrimaryLocationCountry",
            employment_type="JobSchedule",
            language="ContentLocale",
            posted_at="ExternalPostedStartDate|PostedDate",
            valid_through="ExternalPostedEndDate",
        )
        if not re.fullmatch(r"CX(_\d+)?|jobs?(earch)?|careers?", at.board, re.IGNORECASE):
            name_from_url(ad, at.board)
        ad.set("remote", REMOTE.get(job["WorkplaceTypeCode"].text), job["WorkplaceTypeCode"])
        ad.take(job, remote="WorkplaceType")  # a tenant can add codes of its own
        set_places(ad, job["PrimaryLocation"], *(place["Name"] for place in job["secondaryLocations"]))
        ad.set("description_html", "".join(section("", job[key].text) for key in SECTIONS), job[SECTIONS[0]])
        return ad


def _api(at: Address) -> str:
    return f"{at.origin}/hcmRestApi/resources/latest/recruitingCEJob"
