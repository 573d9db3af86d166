"""Zoho Recruit career sites. The list is JSON in a hidden input of the board's page."""

import json
import re
from contextlib import suppress
from typing import Any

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
    fetch_document,
    name_from_url,
    rows_of,
    take_places,
)

SUSPECTED_CAP = 50
DETAIL = re.compile(r"jobs\s*=\s*JSON\.parse\(\s*(?=')")


class Zoho(ListAdapter):
    id = "zoho"
    label = "Zoho Recruit"
    homepage = "https://www.zoho.com/recruit/"
    method = "html"
    patterns = (
        r"https?://(?!(?:www|static|js|css|img)\.)(?P<board>[\w-]+)\.zohorecruit\.(?:com|eu|in|ca|jp|com\.au)"
        r"(?:/jobs/(?P<site>[\w%-]+)|$)",
    )
    ad_key = r"/jobs/[^/]+/(\d+)"
    list_carries_ads = False  # some boards leave the text to the ads' pages
    requests_per_minute = 20  # a page weighs 1.7 MB

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/jobs/{at.parts['site'] or 'Careers'}"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        super().read_list(listing, at, env)
        if len(listing.found) == SUSPECTED_CAP:
            listing.cut_short(f"Some Zoho boards show only their first {SUSPECTED_CAP} ads.")

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        board = self.board_url(at)
        page = fetch_document(env, board)
        jobs, company = (_json_in(page.css_first(f"input#{name}")) for name in ("jobs", "meta"))
        if jobs.value is None and "does not exist" in page.text:  # an unknown board answers 200
            raise TaskFailure("not_found", f"Zoho Recruit has no board at {board}.")
        return Page(
            Entry(job["id"].text and f"{board}/{job['id'].text}", job, company["org_info.company_name"])
            for job in rows_of(jobs)
            if job["Publish"].value is not False
        )

    def from_list(self, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        from jobcache.kit.html import loose_json  # imported late, so that adapters load quickly

        ad = super().from_list(url, at, env)
        if "description_html" not in ad:
            try:
                page = fetch_document(env, url).html
                if not (start := DETAIL.search(page)):
                    raise TaskFailure("bad_response", f"{url} does not hold the ad's text.")
                detail = Node(loose_json.loads(loose_json.value_at(page, start.end())[0]))
                ad.take(detail, description_html="0.0.Job_Description")
            except TaskFailure as failure:
                ad.missed(failure)
        return ad

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(entry.board, organization="")
        ad.take(
            job,
            source_id="id",
            title="Posting_Title|Job_Opening_Name",
            description_html="Job_Description",
            industry="Industry",
            employment_type="Job_Type",
            salary="Salary",
            posted_at="Date_Opened",
        )
        take_places(ad, [job], "City", "State", "Country")
        if job["Remote_Job"].is_true:
            ad.set("remote", "remote", job["Remote_Job"])
        name_from_url(ad, at.board)
        return ad


def _json_in(hidden_input: Any) -> Node:
    with suppress(TypeError, ValueError, RecursionError):
        return Node(json.loads(hidden_input.attributes.get("value", "") if hidden_input else ""))
    return Node(None)
