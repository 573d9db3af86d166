"""Remotive. Its terms: credit and link it, and don't pass its ads to other job sites."""

from functools import partial
from urllib.parse import quote, urlencode

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Page,
    ParsedAd,
    XmlList,
    fetch_json,
    rows_of,
    set_remote_from,
)


class Remotive(ListAdapter):
    id = "remotive"
    label = "Remotive"
    homepage = "https://remotive.com"
    patterns = (
        r"https?://(?:www\.)?remotive\.com(?:/remote-jobs/(?:feed\b/?)?+(?P<category>[\w-]*)(?=$|\?)|$|[/?])",
    )
    ad_key = r"/remote[-/]jobs/[^/]+/[^/?]*-(\d+)(?:$|\?)"
    # Its keyless list now shows a few dozen of the site's ads, so leaving it is not closing.
    recent_only = True
    requests_per_minute = 2
    min_refresh_seconds = 6 * 3600

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        # robots.txt is reported to bar the API. The feed is allowed, but can only be narrowed to a category.
        feed = [] if {"company_name", "search"} & dict(at.query).keys() else [partial(_feed, at)]
        listing.read_first(env, partial(self.page, at), *feed, after=("robots",))

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        filters = {"category": at.parts["category"]} | dict(at.query)
        query = urlencode(
            {
                name: filters[name]
                for name in ("category", "company_name", "search", "limit")
                if filters.get(name)
            }
        )
        answer = fetch_json(env, f"https://remotive.com/api/remote-jobs?{query}".removesuffix("?"))
        return Page([Entry(job["url"].text, job) for job in rows_of(answer["jobs"])])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id|jobId",
            title="title",
            organization="company_name|company",
            description_html="description",
            employment_type="job_type|type",
            salary="salary",
            posted_at="publication_date|pubDate",
        )
        set_remote_from(ad, job["candidate_required_location|location"])
        return ad


def _feed(at: Address, env: CitingEnv, cursor: Cursor) -> Page:
    category = quote(dict(at.query).get("category") or at.parts["category"])
    url = f"https://remotive.com/remote-jobs/feed/{category}".removesuffix("/")
    return Page(
        Entry(job["link"].text, job, id=job["jobId"].text) for job in XmlList(env, url, "item", "feed")
    )
