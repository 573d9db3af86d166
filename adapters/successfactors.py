"""SAP SuccessFactors: the Google feed of a branded site, or the XML list of a classic one."""

import re

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Node,
    Page,
    ParsedAd,
    XmlList,
    name_from_url,
    take_labelled,
)

LABELLED = (
    "organization",
    "locality",
    "region",
    "country_code",
    "location",
    "remote",
    "employment_type",
    "department",
    "level",
)


class SuccessFactors(ListAdapter):
    id = "successfactors"
    version = "2"
    label = "SAP SuccessFactors"
    homepage = "https://www.sap.com/products/hcm/recruiting-software.html"
    method = "feed"
    patterns = (
        r"https://career[\w-]*\.(?:successfactors|sapsf)\.(?:com|eu|cn)/[\w/]+\?(?:[^#]*&)?company=(?P<board>[\w-]+)",
        r"https?://[^?#]+/googlefeed\.xml$",
    )
    scope = (r"https://[^?#]+/job/[^/]+/\d+$",)
    ad_key = r"(?:[?&](?:career_job_req_id|jobId)=|/job/[^/]+/)(\d+)"
    own_domain = ("rmkcdn.successfactors.com", "/googlefeed.xml")

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/career?company={at.board}" if at.board else at.url

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        try:
            super().read_list(listing, at, env)
        except TaskFailure as failure:
            if failure.code != "robots" or not at.board:
                raise
            advice = (
                "Classic SuccessFactors hosts allow no route. Give the employer's own careers site instead."
            )
            raise TaskFailure("robots", f"{failure.message} {advice}") from None

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        board = self.board_url(at)
        url = f"{board}&career_ns=job_listing_summary&resultType=XML" if at.board else board
        jobs = XmlList(env, url, "Job|item", "successfactors", "feed")
        return Page(Entry(job["link"].text or _classic_url(board, job["ReqId"].text), job) for job in jobs)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="g:id|ReqId",
            source_ref="ReqId",
            organization="g:employer",
            description_html="description|Job-Description",
            valid_through="g:expiration_date",
        )
        place, title = job["g:location"], job["title|JobTitle"]
        ad.take(title.holding(title.text.removesuffix(f"({place.text})")), title="")
        ad.take(place, location="")
        # "City, CC, postcode" or "City, State, CC, postcode": the last code is the country.
        parts = [part.strip() for part in place.text.split(",")]
        if codes := [part for part in parts if re.fullmatch("[A-Z]{2}", part)]:
            ad.take(place.holding(codes[-1]), country_code="")
            ad.set("locality", None if parts[0] in codes else parts[0], place)
        for key in job.value:
            if key.startswith(("filter", "mfield")):
                take_labelled(ad, job[key]["label"].text, job[key]["value"], LABELLED)
        _take_date(ad, job["Posted-Date"])
        name_from_url(ad, at.board)
        return ad


def _classic_url(board: str, number: str) -> str:
    return number and f"{board}&career_job_req_id={number}&career_ns=job_application"


def _take_date(ad: ParsedAd, posted: Node) -> None:
    """Day and month come in either order, so a date counts only where it can be read one way."""
    slashed = re.match(r"(\d\d?)/(\d\d?)/(\d{4})", posted.text)
    if not slashed:
        ad.take(posted, posted_at="")
        return
    month, day = sorted(map(int, slashed.group(1, 2)))
    if day > 12 or day == month:
        ad.set("posted_at", f"{slashed[3]}-{month:02}-{day:02}", posted)
