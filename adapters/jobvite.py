"""Jobvite boards."""

import re
from functools import partial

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
    XmlList,
    fetch_document,
    fetch_page,
    name_from_url,
)
from jobcache.kit.base.rows import says_empty

COMPANY_ID = re.compile(r"companyEId\W{2,9}(\w+)")


class Jobvite(BoardAdapter):
    id = "jobvite"
    label = "Jobvite"
    homepage = "https://www.jobvite.com"
    method = "html"
    patterns = (r"https?://jobs\.jobvite\.com/(?:careers/)?(?!__assets__)(?P<board>[\w-]+)",)
    ad_key = r"jobvite\.com/(?:careers/)?[\w-]+/job/(\w+)"
    named_board = "https://jobs.jobvite.com/{}"
    embed = (r"data-careersite=.([\w-]+)", "jobvite", r"https://jobs.jobvite.com/\1")

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        # Some templates have no search, and some need a script. The employer may have switched a feed on.
        routes = partial(self.page, at), partial(self.page, at, path="jobs"), partial(self._feed, at)
        listing.read_first(env, *routes, after=("not_found", "bad_response"))

    def page(self, at: Address, env: CitingEnv, cursor: Cursor, path: str = "search?p={}") -> Page:
        page = fetch_document(env, f"{self.board_url(at)}/{path.format(cursor.number - 1)}")
        if "invalid=1" in page.url:
            raise TaskFailure("not_found", f"Jobvite has no company {at.board}.")
        entries = self.entries_in(page)
        if not (entries or page.css_first(".jv-job-list") or says_empty(page, "jv-")):
            raise TaskFailure("bad_response", f"{page.url} shows no list of ads without a script.")
        return Page(entries, more=any(re.search(rf"[?&]p={cursor.number}\b", link) for link in page.links))

    def _feed(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        if not (company := COMPANY_ID.search(fetch_document(env, self.board_url(at)).html)):
            raise TaskFailure("not_found", f"The Jobvite board {at.board} names no feed.")
        jobs = XmlList(
            env, f"https://app.jobvite.com/CompanyJobs/Xml.aspx?c={company[1]}", "job", root="result"
        )
        return Page(
            Entry(job["id"].text and f"{self.board_url(at)}/job/{job['id'].text}", job) for job in jobs
        )

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        if "error=404" in env.fetch(at.url).url:
            raise TaskFailure("closed", "The ad's address now leads to its board.")
        ad = fetch_page(env, at.url)
        # The markup's `industry` is the employer's own category.
        ad.fill("department", ad.get("industry"), ad.evidence("industry"))
        ad.drop("industry")
        name_from_url(ad, at.board)
        return ad
