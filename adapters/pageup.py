"""PageUp career sites. They block a client after a few requests, so a board's ads are read from its list."""

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    Evidence,
    ListAdapter,
    Node,
    Page,
    ParsedAd,
    Row,
    fetch_document,
    fetch_page,
    select_labelled,
)
from jobcache.kit.base.rows import says_empty

SITE = r"/(?:cw|caw)/[a-z]{2}(?:-[a-z]{2})?"
PER_PAGE = 500


class PageUp(ListAdapter):
    id = "pageup"
    label = "PageUp"
    homepage = "https://www.pageuppeople.com"
    method = "html"
    patterns = (r"https?://careers\.pageuppeople\.com(?:/mob)?(?P<board>/\d+/\w+/[a-z]{2}(?:-[a-z]{2})?)\b",)
    paths = (rf"https?://[^/]+(?P<board>{SITE})/listing\b",)
    ad_key = r"/job/(\d+)"
    requests_per_minute = 6

    def board_url(self, at: Address) -> str:
        return f"{at.origin}{at.board}/listing/"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        url = f"{self.board_url(at)}?page={cursor.number}&page-items={PER_PAGE}"
        if env.fetch(url).status == 202:
            raise TaskFailure("challenge", f"{host_of(url)} is turning us away for now.")
        page = fetch_document(env, url)
        if not page.css_first("a.job-link") and says_empty(page, "pageup"):
            return Page([])
        site = Node(page.meta.get("og:site_name"), 'meta[property="og:site_name"]')
        entries = [
            _with_summary(entry._replace(board=site))
            for entry in self.entries_in(page, "#search-results-content")
        ]
        return Page(entries, more=page.css_first("#search-results a.more-link[href]") is not None)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad = ParsedAd()
        ad.set("source_id", self.key_of(entry.url), Evidence("text-range", "url"))
        ad.select(
            entry.node,
            title="a.job-link",
            location=".location",
            department=".department",
            employment_type=".work-type",
            posted_at=".open-date time @datetime",
            valid_through=".close-date time @datetime",
        )
        ad.take(entry.board, organization="")
        for summary in entry.others:
            ad.take(summary, description="")
        return ad

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        """One pasted ad costs one request either way, and its page has the whole text."""
        ad, page = ParsedAd(), fetch_document(env, at.url, "closed")
        if "jobnotfound=true" in page.url.lower():
            raise TaskFailure("closed", "The ad's address now leads to its board.")
        select_labelled(ad, page, "#job-content")
        ad.merge(fetch_page(env, at.url))
        return ad


def _with_summary(entry: Entry) -> Entry:
    """An ad's summary is a table row of its own, under the ad's."""
    row = entry.node
    below = row.element.next if isinstance(row, Row) else None
    while below and not below.is_element_node:
        below = below.next
    if below and "summary" in (below.attributes.get("class") or ""):
        return entry._replace(others=[Node(" ".join(below.text().split()), "tr.summary")])
    return entry
