"""WordPress sites with WP Job Manager. The REST API has every ad, and the feed only the recent ones."""

from functools import partial

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    Listing,
    Node,
    Page,
    ParsedAd,
    by_name,
    fetch_json,
    json_of,
    rows_of,
)

from .feed import Feed

API = "/wp-json/wp/v2"
PER_PAGE = 100


class WPJobManager(Feed):
    id = "wpjobmanager"
    version = "1"
    label = "WP Job Manager"
    homepage = "https://wpjobmanager.com"
    patterns = (
        rf"https?://[^/?]+(?P<folder>(?:/[\w-]+)*?)(?:{API}/job-listings|/feed/job_feed|\?(?:.*&)?feed=job_feed)\b",
    )
    scope = ()
    generic = any_host = recent_only = False
    max_pages = 200
    own_domain = ("/plugins/wp-job-manager/", f"{API}/job-listings")

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        def feed(page_env: CitingEnv, cursor: Cursor) -> Page:
            listing.cut_short("The site's feed lists only its recent ads.")
            url = at.url if "job_feed" in at.url else f"{_site(at)}/?feed=job_feed"
            return Feed.page(self, at._replace(url=url), page_env, cursor)

        is_filtered = "job_feed" in at.url and any(name != "feed" for name, _ in at.query)
        routes = (feed,) if is_filtered else (partial(self.page, at), feed)
        listing.read_first(
            env, *routes, after=("not_found", "robots", "forbidden", "needs_token", "bad_response")
        )

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        response = env.fetch(f"{_site(at)}{API}/job-listings?per_page={PER_PAGE}&page={cursor.number}")
        jobs, types = rows_of(json_of(response)), Node({})
        if any(job["job-types"] for job in jobs):
            types = by_name(fetch_json(env, f"{_site(at)}{API}/job-types?per_page={PER_PAGE}"), "id", "name")
        entries = [
            Entry(job["link"].text, job, types, listed=not job["meta._filled"].is_true) for job in jobs
        ]
        return Page(entries, Node(response.headers.get("x-wp-total")).number, len(jobs) == PER_PAGE)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job, meta = ParsedAd(), entry.node, entry.node["meta"]
        # This is an item of the feed, where some sites keep the hours in its category.
        if not job.path.startswith("$"):
            ad = super().parse_entry(entry, at)
            ad.take(job, employment_type="job_listing:job_category")
            return ad
        if meta["_filled"].is_true:
            raise TaskFailure("closed", "The site says that the position is filled.")
        ad.take(job, source_id="id", title="title.rendered", description_html="content.rendered")
        ad.take(job["date_gmt"].holding(job["date_gmt"].text and f"{job['date_gmt'].text}Z"), posted_at="")
        ad.take(
            meta,
            organization="_company_name",
            organization_url="_company_website",
            location="_job_location",
            salary="_job_salary",
            salary_currency="_job_salary_currency",
            salary_period="_job_salary_unit",
        )
        names = [entry.board.value.get(number.text, "") for number in job["job-types"]]
        ad.take(job["job-types"].holding(names), employment_type="")
        if meta["_remote_position"].is_true:
            ad.set("remote", "remote", meta["_remote_position"])
        if meta["_application"].text.startswith("http"):  # else it is a person's address
            ad.take(meta, apply_url="_application")
        return ad


def _site(at: Address) -> str:
    return at.origin + at.parts.get("folder", "")
