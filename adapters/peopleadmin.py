"""PeopleAdmin sites, which mostly serve universities. Their feed has every open ad, and takes no filters."""

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    Evidence,
    ListAndPageAdapter,
    Page,
    ParsedAd,
    XmlList,
    fetch_document,
    fetch_page,
    select_labelled,
)


class PeopleAdmin(ListAndPageAdapter):
    id = "peopleadmin"
    label = "PeopleAdmin"
    homepage = "https://www.peopleadmin.com"
    method = "feed"
    patterns = (r"https?://(?!www\.)(?P<board>[\w-]+)\.peopleadmin\.com(?:$|[/?])",)
    paths = (r"https?://[^/]+/postings/(?:search|all_jobs)(?:\.atom)?(?:$|\?)",)
    scope = (r"https://[^/]+/postings/\d+$",)
    ad_key = r"/postings/(\d+)"
    own_domain = ("peopleadmin", "/postings/search")

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/postings/search"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        feed = XmlList(env, f"{at.origin}/postings/all_jobs.atom", "entry", "feed")
        jobs = list(feed)
        return Page([Entry(job["link.0.@href|id"].text, job, feed.rest["title"]) for job in jobs])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad = ParsedAd()
        ad.set("source_id", self.key_of(entry.url), Evidence("text-range", "url"))
        ad.take(entry.board.holding(entry.board.text.rpartition(":")[0]), organization="")  # "Acme: All Jobs"
        ad.take(
            entry.node,
            title="title",
            description_html="content",
            department="author.name",
            posted_at="published",
        )
        return ad

    def parse_page(self, url: str, env: CitingEnv) -> ParsedAd:
        ad = ParsedAd()
        select_labelled(ad, fetch_document(env, url, "closed"), "table")
        ad.merge(fetch_page(env, url))
        return ad
