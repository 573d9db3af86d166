"""BrassRing boards. No call for one ad works without a cookie, so some boards give little but titles."""

import re

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    by_name,
    fetch_json,
    rows_of,
)

PER_PAGE = 50


class BrassRing(ListAdapter):
    id = "brassring"
    label = "BrassRing"
    homepage = "https://www.infinite.com"
    patterns = (
        r"(?i)https?://[\w-]*jobs\.brassring\.com/(?=.*[?&]partnerid=(?P<board>\d+))(?=.*[?&]siteid=(?P<site>\d+))",
    )
    scope = (r"https://[\w-]*jobs\.brassring\.com/",)
    ad_key = r"(?i)[?&]jobid=(\d+)"

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/TGnewUI/Search/Home/Home?partnerid={at.board}&siteid={at.parts['site']}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        search = {
            "partnerId": at.board,
            "siteId": at.parts["site"],
            "keyword": "",
            "location": "",
            "activeFacetCategories": [],
            "selectedFacets": [],
            "pageNumber": str(cursor.number),
            "pageSize": str(PER_PAGE),
        }
        answer = fetch_json(env, f"{at.origin}/TGnewUI/Search/Ajax/ProcessSortAndShowMoreJobs", json=search)
        jobs = [] if answer["JobsCount"].value == 0 else rows_of(answer["Jobs.Job"])
        entries = [
            Entry(job["Link"].text, by_name(job["Questions"], "QuestionName", "Value")) for job in jobs
        ]
        return Page(entries, answer["JobsCount"].number, more=True)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="reqid",
            source_ref="autoreq",
            title="jobtitle",
            description_html="jobdescription",
            department="department",
        )
        if not re.search(r"\d{3}", job["location"].text):  # else it is a store's number
            ad.take(job, location="location")
        # `formtext3` means something else on each board, so it counts only where it plainly is the hours.
        for key in job.value:
            if key.startswith("formtext") and re.fullmatch(r"(?i)(full|part).?time", job[key].text):
                ad.take(job, employment_type=key)
        return ad
