"""Taleo Business Edition, through its RSS feed. Its HTML list may need a session cookie."""

import re
from urllib.parse import urlencode

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    XmlList,
    name_from_url,
)

FORMAT = "WebPage=SRCHR&WebVersion=0&_rss_version=2"


class TaleoBusiness(ListAdapter):
    id = "taleobe"
    label = "Taleo Business Edition"
    homepage = "https://www.oracle.com/human-capital-management/taleo/"
    method = "feed"
    patterns = (r"https?://[\w-]+\.tbe\.taleo\.net/(?P<pod>\w+)/ats/[^?]*\?(?:.*&)?org=(?P<board>[\w-]+)",)
    scope = (r"https://[\w-]+\.tbe\.taleo\.net/",)
    ad_key = r"[?&]rid=(\d+)"

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/{at.parts['pod']}/ats/careers/v2/searchResults?{_site(at)}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        url = f"{at.origin}/{at.parts['pod']}/ats/servlet/Rss?{_site(at)}&{FORMAT}"
        feed = XmlList(env, url, "item", "feed")
        jobs = list(feed)
        # Some feeds stamp every ad with the minute at which they were built.
        if len({job["pubDate"].text[:22] for job in (*jobs, feed.rest["channel"])}) == 1:
            jobs = [job.holding({**job.value, "pubDate": None}) if job["link"] else job for job in jobs]
        entries = [Entry(job["link"].text, job, feed.rest["channel.title"]) for job in jobs]
        return Page(entries, ttl_seconds=60 * feed.rest["channel.ttl"].number)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(entry.board.holding(entry.board.text.removesuffix("Job Feed")), organization="")
        ad.take(
            job,
            source_id="taleo:reqId",
            title="title",
            description_html="taleo:html-description",
            department="taleo:department",
            location="taleo:location",
            locality="taleo:locationCity",
            country_code="taleo:locationCountry",
            posted_at="pubDate",
        )
        if "description_html" not in ad:
            ad.take(job, description_html="description")
        state = job["taleo:locationState"]
        if code := re.fullmatch(r"([A-Z]{2})-(\w+)", state.text):
            ad.take(state.holding(list(code.groups())), country_code="0", region="1")
        name_from_url(ad, at.board)
        return ad


def _site(at: Address) -> str:
    return urlencode({"org": at.board, "cws": dict(at.query).get("cws", "1")})
