"""Any RSS or Atom feed of ads."""

import re

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Node,
    Page,
    ParsedAd,
    XmlList,
    fetch_page,
)
from jobcache.kit.base.xmlrecord import bare_name
from jobcache.kit.careers.links import resolved

# No standard element names these, but job boards' plug-ins agree on a few words, under any prefix.
EXTRAS = {
    "company": "organization", "companyname": "organization", "employer": "organization",
    "location": "location", "joblocation": "location", "city": "locality", "state": "region",
    "country": "country_code", "jobtype": "employment_type", "employmenttype": "employment_type",
    "salary": "salary", "expiresat": "valid_through", "expirationdate": "valid_through",
    "expirydate": "valid_through", "closingdate": "valid_through", "department": "department",
}  # fmt: skip
SAMPLE = 50  # the items that show how a feed writes its titles
OPENING_LINE = re.compile(r"([^<>\n]{2,80})\n\s*(?=<[a-z])")


class Feed(ListAdapter):
    id = "feed"
    version = "2"
    label = "RSS or Atom feed"
    homepage = "https://www.rssboard.org/rss-specification"
    method = "feed"
    patterns = (r"https?://[^/]+/(?:[^?#]*[/.])?(?:rss|atom|feed)(?:\.xml)?(?:$|\?)",)
    scope: tuple[str, ...] = (r"https?://",)
    generic = True
    any_host = True
    recent_only = True
    max_pages = 20

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        feed = XmlList(env, cursor.token or at.url, "item|entry", "feed")
        items = list(feed)
        base = resolved(feed.url, feed.rest["@xml:base"].text) or feed.url
        following = _link(feed.rest["link|channel.atom:link"], "next")
        form = Node(_title_form(items[:SAMPLE]))
        entries = [Entry(_address(item, base), item, form) for item in items]
        return Page(entries, more=resolved(base, following), ttl_seconds=60 * feed.rest["channel.ttl"].number)

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        """Open ads leave a feed too, so only an ad's own page can close it."""
        try:
            fetch_page(env, url)
        except TaskFailure as failure:
            if failure.code == "closed" or failure.retry_after is not None:
                raise
        return super().absent(url, at, listing, env)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, item = ParsedAd(), entry.node
        if entry.board:
            from jobcache.kit.base.headlines import split_title

            ad.take(
                item["title"].holding(list(split_title(_title(item), entry.board.text) or ())),
                title="0",
                organization="1",
            )
        ad.take(item["title"].holding(_title(item)), title="")
        # Atom's `updated` is not used, as it moves with each edit.
        ad.take(item, source_id="guid|id", posted_at="pubDate|published|dc:date")
        for key in item.value:
            if (name := EXTRAS.get(bare_name(key))) and item[key].text:
                ad.take(item, **{name: key})
        body = _body(item)
        is_atom = "id" in item.value and "guid" not in item.value
        if is_atom and body["@type"].text in ("", "text") and "</" not in body.text:
            ad.take(body, description="")
        else:
            ad.take(body, description_html="")
        if opening := OPENING_LINE.match(body.text):
            _take_place(ad, opening[1], body)
        return ad


def _title(item: Node) -> str:
    title = item["title"]
    return re.sub(r"<[^<>]*>", "", title.text).strip() if "html" in title["@type"].text else title.text


def _body(item: Node) -> Node:
    bodies = (item[key] for key in ("content:encoded", "content", "description", "summary"))
    return next((body for body in bodies if body.text), item["description"])


def _title_form(items: list[Node]) -> str:
    """How the feed's titles name employers, where no element does."""
    from jobcache.kit.base.headlines import title_form  # imported late, so that adapters load quickly

    whole = [item for item in items if isinstance(item.value, dict)]
    if any(
        EXTRAS.get(bare_name(key)) == "organization" and item[key] for item in whole for key in item.value
    ):
        return ""
    return title_form([(_title(item), _body(item).text) for item in whole])


def _take_place(ad: ParsedAd, line: str, body: Node) -> None:
    """Some boards put the place on a bare line above the text. It counts if the gazetteer knows it."""
    from jobcache.kit.place import parse_place  # imported late, so that adapters load quickly

    place = parse_place(line)
    if place.country_code or place.remote:
        ad.fill("location", line, body)


def _address(item: Node, base: str) -> str:
    guid = item["guid|id"]
    is_address = guid["@isPermaLink"].text != "false" and guid.text.startswith("http")
    link = _link(item["link"], "alternate") or (guid.text if is_address else "")
    return resolved(resolved(base, item["@xml:base"].text) or base, link)


def _link(links: Node, relation: str) -> str:
    chosen = (link for link in links if (link["@rel"].text or "alternate") == relation)
    return next((link["@href"].text or link.text for link in chosen), "")
