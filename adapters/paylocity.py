"""Paylocity boards. The list is in the board's page, and only an ad's page has its text and pay."""

import re

from jobcache.contract import TaskFailure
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
    fetch_page,
    rows_of,
    take_places,
)

HOST = r"(?i)https?://\d*recruiting\.paylocity\.com/recruiting/jobs"


class Paylocity(ListAndPageAdapter):
    id = "paylocity"
    label = "Paylocity"
    homepage = "https://www.paylocity.com"
    method = "html"
    patterns = (HOST + r"/(?:All|List)/(?P<board>[\w-]+)", HOST + r"/(?:Details|Apply)/\d")
    ad_key = r"(?i)/jobs/(?:Details|Apply)/(\d+)"

    def board_url(self, at: Address) -> str:
        return at.board and f"{at.origin}/recruiting/jobs/All/{at.board}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        board = assigned(fetch_document(env, self.board_url(at)), "window.pageData")
        return Page(
            Entry(
                job["JobId"].text and f"{at.origin}/recruiting/jobs/Details/{job['JobId'].text}",
                job,
                board["ModuleTitle"],
                listed=not job["IsInternal"].is_true,
            )
            for job in rows_of(board["Jobs"])
        )

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        # The page's own date is in UTC with a local offset attached.
        ad.take(
            job, source_id="JobId", title="JobTitle", department="HiringDepartment", posted_at="PublishedDate"
        )
        ad.take(entry.board.holding(re.sub(r"\s*[(\[]\w*\d+[)\]]$", "", entry.board.text)), organization="")
        if job["ShouldDisplayLocation"].value is not False:
            take_places(ad, job["JobLocation"], "City", "State", "Country")
        if job["IsRemote"].is_true:
            ad.set("remote", "remote", job["IsRemote"])
        ad.take(job, remote="LocationName")  # free text, such as "Hybrid"
        return ad

    def parse_page(self, url: str, env: CitingEnv) -> ParsedAd:
        if env.fetch(url).url.lower().endswith("/jobnotfound"):
            raise TaskFailure("closed", "Paylocity no longer has this job.")
        ad = fetch_page(env, url)
        ad.select(fetch_document(env, url), employment_type="label=Job Type")
        return ad
