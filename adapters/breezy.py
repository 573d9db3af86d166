"""Breezy companies. The list has the facts, and only an ad's page has its text and its currency."""

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAndPageAdapter,
    Listing,
    Page,
    ParsedAd,
    fetch_json,
    fetch_page,
    rows_of,
    set_places,
)


class Breezy(ListAndPageAdapter):
    id = "breezy"
    version = "2"
    label = "Breezy HR"
    homepage = "https://breezy.hr"
    patterns = (r"https?://(?!(?:www|app|api|help|[\w-]*cdn)\.)(?P<board>[\w-]+)\.breezy\.hr(?:$|[/?])",)
    ad_key = r"/p/([0-9a-z]+)"
    named_board = "https://{}.breezy.hr"

    def board_url(self, at: Address) -> str:
        return at.origin

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(fetch_json(env, f"{at.origin}/json", follow_redirects=False))
        return Page([Entry(job["url"].text, job) for job in jobs])

    def from_list(self, url: str, at: Address, env: CitingEnv) -> ParsedAd:
        ad = super().from_list(url, at, env)
        if found := self.listing(at, env).found.get(self.key_of(url)):
            # The list's pay comes last, as only the page's has its currency.
            ad.take(found[0].node, salary="salary")
        return ad

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """An unlisted ad stays open, so only its page can close it."""
        return self.parse_page(url, env)

    def parse_page(self, url: str, env: CitingEnv) -> ParsedAd:
        final = env.fetch(url).url
        if (landed := self.locate(final)) and not landed.ad:
            raise TaskFailure("closed", "The ad's address now leads to its board.")
        if host_of(final).removeprefix("www.") == "breezy.hr":
            raise TaskFailure("not_found", f"Breezy has no company at {host_of(url)}.")
        return fetch_page(env, url)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            title="name",
            department="department",
            organization="company.name",
            employment_type="type.id",
            posted_at="published_date",
        )
        places = sorted(job["locations"] or job["location"], key=lambda place: not place["primary"])
        set_places(ad, *(place["name"] for place in places))
        for main in places[:1]:
            ad.take(main, locality="city", region="state.name", country_code="country.id")
        for place in (*places[:1], job["location"]):
            if place["remote_details.value"].text == "hybrid":
                ad.fill("remote", "hybrid", place["remote_details.value"])
            elif place["is_remote"].value is True:
                ad.fill("remote", "remote", place["is_remote"])
        return ad
