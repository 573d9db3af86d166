"""Teamtailor career sites. Their JSON feed has the pay, and only their RSS has the work arrangement."""

from functools import partial

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    Evidence,
    ListAdapter,
    Listing,
    Page,
    ParsedAd,
    XmlList,
    fetch_json,
    fetch_page_instead,
    name_from_url,
    rows_of,
    set_places,
)

PER_PAGE = 100
REMOTE = {"fully": "remote", "hybrid": "hybrid", "onsite": "onsite"}  # "none" is only the default


class Teamtailor(ListAdapter):
    id = "teamtailor"
    version = "2"
    label = "Teamtailor"
    homepage = "https://www.teamtailor.com"
    method = "feed"
    patterns = (
        r"https?://(?!(?:www|app|api|docs|support|scripts|tt)\.)(?P<board>[\w-]+)(?:\.na|\.au)?\.teamtailor\.com(?:$|[/?])",
    )
    scope = (r"https://[^/]+(/[\w-]+)?/jobs/\d+[^/]*$",)
    ad_key = r"/jobs/(\d+)"
    own_domain = ("teamtailor-cdn.com", "/jobs.json")
    named_board = "https://{}.teamtailor.com"

    def board_url(self, at: Address) -> str:
        return at.origin

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        listing.read_first(env, partial(self.page, at), partial(_rss_page, at))

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, cursor.token or f"{at.origin}/jobs.json")
        entries = [Entry(job["url"].text, job, answer) for job in rows_of(answer["items"])]
        return Page(entries, more=answer["next_url"].text)

    def from_list(self, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        ad = super().from_list(url, at, env)
        rss = env.env.once(("teamtailor rss", at.origin), lambda: self._rss(at, env))
        if found := rss.found.get(self.key_of(url)):
            entry, responses = found
            env.cite(*responses)
            ad.take(entry.node, department="tt:department")
            ad.fill("remote", REMOTE.get(entry.node["remoteStatus"].text), entry.node["remoteStatus"])
        elif rss.note:
            ad.missed(TaskFailure("bad_response", f"The work arrangement could not be read. {rss.note}"))
        return ad

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """The feeds give no total, so nothing shows that an ad slipped between two pages as we read."""
        if listing.note is None and len(listing.responses) > 1:
            return fetch_page_instead(env, url, "The ad is not in the list.")
        return super().absent(url, at, listing, env)

    def _rss(self, at: Address, env: CitingEnv) -> Listing:
        rss = Listing(self.key_of)
        try:
            rss.read(partial(_rss_page, at), env)
        except TaskFailure as failure:
            if failure.retry_after is not None:
                raise
            if failure.code not in ("not_found", "not_recorded"):
                rss.cut_short(failure.message)
        return rss

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job, markup = ParsedAd(), entry.node, entry.node["_jobposting"]
        ad.set("source_id", self.key_of(entry.url), Evidence("text-range", "url"))
        ad.take(
            job,
            title="title",
            description_html="content_html|description",
            posted_at="date_published|pubDate",
        )
        ad.take(
            markup,
            organization="hiringOrganization.name",
            organization_url="hiringOrganization.sameAs",
            employment_type="employmentType",
            valid_through="validThrough",
        )
        ad.take(entry.board, organization="title|channel.title")
        name_from_url(ad, at.board)
        ad.take(
            markup["baseSalary"],
            salary_min="value.minValue|value.value",
            salary_max="value.maxValue|value.value",
            salary_currency="currency",
            salary_period="value.unitText",
        )
        # `addressRegion` is not used, as it often holds a country or a continent.
        places = [place["address"] for place in markup["jobLocation"]] or list(
            job["tt:locations.tt:location"]
        )
        town, country = "addressLocality|tt:city", "addressCountry|tt:country"
        if places:
            ad.take(places[0], locality=town, country_code=country)
        set_places(ad, *(place.joined(town, country) for place in places))
        return ad


def _rss_page(at: Address, env: CitingEnv, cursor: Cursor) -> Page:
    query = f"?offset={cursor.offset}&per_page={PER_PAGE}" if cursor.offset else ""
    feed = XmlList(env, f"{at.origin}/jobs.rss{query}", "item", "teamtailor", "feed")
    jobs = list(feed)
    return Page([Entry(job["link"].text, job, feed.rest) for job in jobs], more=len(jobs) >= PER_PAGE)
