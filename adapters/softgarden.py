"""Softgarden career sites. Newer ones have a schema.org feed, and older ones only a widget's list."""

import re
from functools import partial
from urllib.parse import urlsplit

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Page,
    ParsedAd,
    fetch_document,
    fetch_json,
    job_posting,
    name_from_url,
    rows_of,
)


class Softgarden(ListAdapter):
    id = "softgarden"
    label = "Softgarden"
    homepage = "https://softgarden.com"
    method = "json-ld"
    patterns = (
        r"https?://(?P<board>[\w-]+)\.career\.softgarden\.de(?:$|[/?])",
        r"https?://(?!(?:www|app|api|static|jobdb|pcw-api|certificate)\.)(?P<board>[\w-]+)\.softgarden\.io(?:$|[/?])",
    )
    scope = (r"https://",)  # a feed's ads may be on the employer's host, or in another system
    ad_key = r"/jobs?/(\d+)(?:$|[/?])"
    own_domain = ("softgarden", "/jobs.feed.json")
    named_board = "https://{}.career.softgarden.de"

    def board_url(self, at: Address) -> str:
        return at.origin

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        widget = [partial(self._widget, at)] if at.origin.endswith(".softgarden.io") else []
        listing.read_first(
            env, partial(self.page, at), *widget, after=("not_found", "robots", "bad_response")
        )

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        feed = fetch_json(env, f"{at.origin}/jobs.feed.json")
        jobs = [element["item"] for element in rows_of(feed["dataFeedElement"])]
        entries = [Entry(job["url"].text, job, id=job["identifier.value"].text) for job in jobs]
        return Page(entries, feed["numberOfItems"].number)

    def _widget(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        language = re.match(r"/([a-z]{2})(?:/|$)", urlsplit(at.url).path)
        page = fetch_document(env, f"{at.origin}/{language[1] if language else 'de'}/widgets/jobs")
        return Page([Entry(entry.url) for entry in self.entries_in(page, ".matchElement, .outputContainer")])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad = job_posting(entry.node.holding(_without_blanks(entry.node.value)))
        ad.take(entry.node, source_id="identifier.value")
        name_from_url(ad, at.board)
        return ad


def _without_blanks(value: object) -> object:
    """Employers type a dash where the form demands a value."""
    if isinstance(value, dict):
        return {key: _without_blanks(item) for key, item in value.items() if item not in ("-", "_")}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value
