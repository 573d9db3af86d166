"""JazzHR boards."""

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    Evidence,
    ListAndPageAdapter,
    Node,
    Page,
    ParsedAd,
    fetch_document,
    fetch_page,
    name_from_url,
)
from jobcache.kit.base.rows import says_empty


class JazzHR(ListAndPageAdapter):
    id = "jazzhr"
    label = "JazzHR"
    homepage = "https://www.jazzhr.com"
    method = "html"
    patterns = (r"https?://(?!(?:www|app|info)\.)(?P<board>[\w-]+)\.applytojob\.com(?:$|[/?])",)
    ad_key = r"applytojob\.com/apply/(?:jobs/details/|(?!(?:jobs|confirm|embed|share)\b))(\w{6,})"
    embed = (r"jazz\.co/widgets/\w+/create/([\w-]+)", "jazz.co/widgets", r"https://\1.applytojob.com/")
    named_board = "https://{}.applytojob.com/"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        page = fetch_document(env, self.board_url(at))
        if host_of(page.url) != host_of(at.url):
            raise TaskFailure("not_found", f"JazzHR has no board {at.board}: it redirects to {page.url}.")
        entries = [
            entry._replace(url=entry.url.replace("http:", "https:")) for entry in self.entries_in(page)
        ]
        if not (
            entries or page.css_first(".jobs-list, .list-group, #jobs_table") or says_empty(page, "resumator")
        ):
            raise TaskFailure("bad_response", f"{page.url} has no list of ads.")
        return Page(entries)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad = ParsedAd()
        ad.set("source_id", self.key_of(entry.url), Evidence("text-range", "url"))
        ad.select(
            entry.node, title="a", location="li li:has(.fa-map-marker)", department="li li:has(.fa-sitemap)"
        )
        name_from_url(ad, at.board)
        return ad

    def parse_page(self, url: str, env: CitingEnv) -> ParsedAd:
        ad = fetch_page(env, url)
        for block in map(Node, fetch_document(env, url).json_ld):
            if block["@type"].text == "Organization" and block["name"].text:
                ad.set("organization", block["name"].text, block["name"])
                ad.take(block, organization_url="url")
            ad.take(block, level="experienceRequirements")
        return ad
