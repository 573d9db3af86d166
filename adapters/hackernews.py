"""Hacker News' monthly "Who is hiring?", through Algolia's API.

The same account's other threads hold job seekers' details, and are never read.
"""

import re
from html import unescape

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Node,
    Page,
    ParsedAd,
    fetch_json,
    rows_of,
)

API = "https://hn.algolia.com/api/v1"
HIRING = "ask hn: who is hiring?"
LINK = re.compile(r"\(?\s*https?://[^\s|)]+\s*\)?")


class HackerNews(ListAdapter):
    id = "hackernews"
    label = "Hacker News: Who is hiring?"
    homepage = "https://news.ycombinator.com"
    patterns = (
        r"https?://news\.ycombinator\.com(?:/item\?(?:.*&)?id=(?P<board>\d+)|/(?:submitted|user)\?id=whoishiring|$)",
    )
    hosts = ("hn.algolia.com",)
    recent_only = True  # nothing marks an ad as closed

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        item = at.board or _newest_thread(env)
        answer = _comments(env, item, cursor.number)
        hits = rows_of(answer["hits"])
        if not hits and cursor.number == 1:  # an ad has the same kind of address as its thread
            answer = _comments(env, fetch_json(env, f"{API}/items/{item}")["story_id"].text or item, 1)
            hits = [hit for hit in rows_of(answer["hits"]) if hit["objectID"].text == item]
        title = answer["hits.0.story_title|story_title"].text
        if title and not title.lower().startswith(HIRING):
            raise TaskFailure("not_found", 'Of the threads on Hacker News, only "Who is hiring?" is read.')
        entries = [
            Entry(
                f"{self.homepage}/item?id={hit['objectID'].text}",
                hit.holding({key: hit[key].text for key in ("objectID", "created_at", "comment_text")}),
                listed=hit["parent_id"].text == hit["story_id"].text,
            )
            for hit in hits
        ]
        return Page(entries, more=cursor.number < answer["nbPages"].number)

    def parse(self, url: str, env: CitingEnv) -> ParsedAd | None:
        """Unlike a board's ad, a comment may have no title."""
        if not (at := self.locate(url)):
            return None
        listing = self.listing((env.source and self.locate(env.source)) or at, env)
        if not (found := listing.found.get(self.key_of(url))):
            code = "unlisted" if env.source and env.source != url else "not_ad"
            raise TaskFailure(code, f"{url} is not among the thread's ads.")
        if not found[0].listed:
            raise TaskFailure("not_ad", f"{url} is a reply, not an ad.")
        env.cite(*found[1])
        return self.parse_entry(found[0], at)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, text = ParsedAd(), entry.node["comment_text"]
        ad.take(entry.node, source_id="objectID", posted_at="created_at", description_html="comment_text")
        head = unescape(re.sub(r"<[^<>]*>", "", text.text.partition("<p>")[0]))
        parts = [part.strip() for part in LINK.sub(" ", head.partition("\n")[0]).split("|")]
        from jobcache.kit.base.headlines import read_headline  # slow to load

        read_headline(ad, [text.holding(part) for part in parts if part])
        return ad


def _comments(env: CitingEnv, thread: str, number: int) -> Node:
    return fetch_json(
        env, f"{API}/search_by_date?tags=comment,story_{thread}&hitsPerPage=1000&page={number - 1}"
    )


def _newest_thread(env: CitingEnv) -> str:
    for story in rows_of(fetch_json(env, f"{API}/search_by_date?tags=story,author_whoishiring")["hits"]):
        if story["title"].text.lower().startswith(HIRING):
            return story["objectID"].text
    raise TaskFailure("not_found", 'There is no "Who is hiring?" among the newest threads.')
