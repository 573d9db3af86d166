"""ADP Workforce Now. `cid` in an address names the employer, and is no tracking parameter."""

import re
from urllib.parse import urlencode

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Node,
    Page,
    ParsedAd,
    by_name,
    fetch_json,
    rows_of,
    set_places,
    take_places,
)

API = "/mascsr/default/careercenter/public/events/staffing"
PERIODS = {"HR": "hour", "DA": "day", "WK": "week", "MO": "month", "AN": "year"}


class ADP(BoardAdapter):
    id = "adp"
    label = "ADP Workforce Now"
    homepage = "https://www.adp.com"
    patterns = (r"https://workforcenow(?:\.cloud)?\.adp\.com/mascsr/[^?]*\?(?:.*&)?cid=(?P<board>[\w-]+)",)
    ad_key = r"[?&]jobId=(\w+)"
    embed = (
        r"(?s)<recruitment-current-openings[^<>]*?\bcid=.([\w-]+)[^<>]*?\bccid=.(\w+)",
        "recruitment-current-openings",
        r"https://workforcenow.adp.com/mascsr/default/mdf/recruitment/recruitment.html?cid=\1&ccId=\2",
    )
    requests_per_minute = 30  # its terms ask for no more than a person could make

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/mascsr/default/mdf/recruitment/recruitment.html?{_site(at, 'lang')}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        query = f"{_site(at)}&$top=20&$skip={cursor.offset + 1}"
        answer = fetch_json(env, f"{at.origin}{API}/v1/job-requisitions?{query}")
        entries = []
        for job in rows_of(answer["jobRequisitions"]):
            number = _custom(job, "string")["ExternalJobID"].text or job["itemID"].text
            is_internal = _custom(job, "indicator")["InternalPostingFlag"].is_true
            # The row's other custom fields hold the server's time, which would change the fingerprint.
            row = job.holding({**job.value, "customFieldGroup": None}) if number else job
            entries.append(
                Entry(number and f"{self.board_url(at)}&jobId={number}", row, listed=not is_internal)
            )
        return Page(entries, answer["meta.totalNumber"].number, more=True)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, job = ParsedAd(), fetch_json(env, f"{at.origin}{API}/v1/job-requisitions/{at.ad}?{_site(at)}")
        if isinstance(job.value, dict) and not job["itemID|requisitionTitle|error|message|confirmMessage"]:
            raise TaskFailure("closed", "ADP no longer has this requisition.")
        ad.take(
            job,
            source_id="itemID",
            source_ref="clientRequisitionID",
            title="requisitionTitle",
            description_html="requisitionDescription",
            employment_type="workLevelCode.shortName",
            posted_at="postDate",
        )
        ad.take(_custom(job, "string"), department="HomeDepartment")
        ad.take(
            job["payGradeRange"],
            salary_min="minimumRate.amountValue",
            salary_max="maximumRate.amountValue",
            salary_currency="minimumRate.currencyCode|maximumRate.currencyCode",
        )
        period = _custom(job, "code")["SalaryType"]
        ad.set("salary_period", PERIODS.get(period.text), period)
        take_places(ad, map(_place, job["requisitionLocations"]), "town", "region", "country")
        set_places(
            ad, *(() if "location" in ad else (p["nameCode.shortName"] for p in job["requisitionLocations"]))
        )
        try:
            client = fetch_json(env, f"{at.origin}{API}/client-features?{_site(at)}")
            ad.take(_custom(client["meta"] or client, "string"), organization="ClientName")
        except TaskFailure as failure:
            if failure.error.retryable:
                ad.missed(failure)
        return ad


def _site(at: Address, language_key: str = "locale") -> str:
    """A wrong `ccId` or language gives an empty list, not an error. So the pasted ones are passed on."""
    pasted = {name.lower(): value for name, value in at.query}
    language = pasted.get("lang") or pasted.get("locale") or "en_US"
    return urlencode({"cid": at.board, "ccId": pasted.get("ccid", "19000101_000001"), language_key: language})


def _custom(job: Node, kind: str) -> Node:
    return by_name(job[f"customFieldGroup.{kind}Fields"], "nameCode.codeValue", f"{kind}Value")


def _place(place: Node) -> Node:
    """The country is only in the place's name, as in "Head office, Akron, OH, US"."""
    country = re.search(r"(?:^|,)\s*([A-Z]{2})$", place["nameCode.shortName"].text)
    town, region = place["address.cityName"].text, place["address.countrySubdivisionLevel1.codeValue"].text
    is_country = (
        country and (town or region) and (country[1] != region or f"{region}, {region}" in country.string)
    )
    return place.holding(
        {"town": town, "region": region, "country": country[1] if country and is_country else ""}
    )
