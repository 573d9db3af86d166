"""Avature portals. Their templates share no class, and their RSS feed holds only 20 ads."""

import re
from urllib.parse import urlsplit

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Evidence,
    Node,
    Page,
    ParsedAd,
    fetch_document,
    fetch_page,
    job_posting,
    name_from_url,
    section,
    select_labelled,
)

PORTAL = r"(?P<portal>(?:/[a-z]{2}_[A-Z]{2})?+/[\w-]+)"
OFFSET = re.compile(r"[?&]\w*[oO]ffset=(\d+)")
LEGEND = re.compile(r"\d\s*-\s*\d+\s+\w+\s+(\d[\d,.]*+)(?!\+)")  # "1-6 of 65", but not "of 999+"
FIELD = ".article__content__view__field"
CAP = 2_000  # past this offset comes an error page, with status 200


class Avature(BoardAdapter):
    id = "avature"
    label = "Avature"
    homepage = "https://www.avature.net"
    method = "html"
    patterns = (
        rf"https?://(?!www\.|docs\.|sandbox|uat|templates)(?P<board>[\w-]+)\.avature\.net(?:{PORTAL}|$)",
    )
    paths = (rf"https?://(?![\w.-]+\.avature\.net)[^/]+{PORTAL}/(?:SearchJobs|JobDetail)(?:$|[/?])",)
    scope = (r"https://[^?]+/JobDetail\b",)  # two in three boards redirect, many to the employer's host
    ad_key = r"^[^?]*/JobDetail(?:/(?:[^?]*/)?|\?(?:.*&)?jobId=)(\d+)(?:$|[/?&])"
    own_domain = ("avature", "")

    def board_url(self, at: Address) -> str:
        portal = at.parts.get("portal") or "/careers"
        return "" if portal in ("/portal", "/ASSET") else f"{at.origin}{portal}/SearchJobs"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        page = fetch_document(env, cursor.token or self.board_url(at) or at.url)
        entries = [entry for entry in self.entries_in(page) if host_of(entry.url) == host_of(page.url)]
        if not entries and cursor.offset >= CAP:
            raise TaskFailure("too_large", f"Avature lists no ads past the first {CAP:,}.")
        if not entries and (page.url.endswith(("/Error", "/Login")) or "SearchJobs" not in page.html):
            raise TaskFailure("bad_response", f"{page.url} has no list of ads.")
        # The offset's name is the tenant's, so the next page is the nearest one that this page links to.
        here = _offset(cursor.token)
        later = [link for link in page.links if "/SearchJobs" in link and _offset(link) > here]
        legend = LEGEND.search(page.text_of('[class*="legend"]') or "")
        total = int(re.sub(r"\D", "", legend[1])) if legend else 0
        return Page(entries, total, min(later, key=_offset, default=""))

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, page = ParsedAd(), fetch_document(env, at.url, "closed")
        if urlsplit(page.url).path.rstrip("/").endswith("/Error"):
            raise TaskFailure("closed", "The ad's address now leads to the portal's error page.")
        if not (fields := page.css(FIELD)):
            return self.parse_plain_page(at, env)
        ad.set("source_id", at.ad, Evidence("text-range", "url"))
        ad.select(page, title='meta[property="og:title"] @content')
        ad.read("organization", page.meta.get("og:site_name"), 'meta[property="og:site_name"]')
        select_labelled(ad, page, FIELD)
        # Facts are short, and the ad's text is in the long or formatted values.
        texts = (field for field in fields if len(field.text().strip()) > 300 or field.css_first("p, ul"))
        ad.set("description_html", "".join(section("", field.inner_html or "") for field in texts), FIELD)
        for found in page.job_postings[:1]:
            ad.merge(job_posting(Node(found.data)))
        if "description_html" not in ad or "title" not in ad:
            ad.merge(fetch_page(env, at.url))
        name_from_url(ad, at.board)
        return ad


def _offset(url: str) -> int:
    offset = OFFSET.search(url)
    return int(offset[1]) if offset else 0
