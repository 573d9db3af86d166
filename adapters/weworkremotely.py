"""We Work Remotely, from its feeds, as its pages can answer with a challenge."""

import re

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Page,
    ParsedAd,
    XmlList,
    set_remote_from,
)


class WeWorkRemotely(ListAdapter):
    id = "weworkremotely"
    version = "2"
    label = "We Work Remotely"
    homepage = "https://weworkremotely.com"
    method = "feed"
    patterns = (r"https?://(?:www\.)?weworkremotely\.com(?:/(?P<board>categories/[\w-]+)|$|[/?])",)
    ad_key = r"/(?:remote-jobs|listings)/(?!search\b)([^/?]+)"
    recent_only = True
    requests_per_minute = 10

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        feed = XmlList(env, f"{self.homepage}/{at.board or 'remote-jobs'}.rss", "item", "feed")
        entries = [Entry(job["link"].text, job) for job in feed]
        return Page(entries, ttl_seconds=60 * feed.rest["channel.ttl"].number)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        employer, _, title = job["title"].text.partition(":")
        if title:
            ad.take(job["title"].holding(employer), organization="")
            ad.take(job["title"].holding(title), title="")
        ad.take(
            job,
            title="title",
            description_html="description",
            employment_type="type",
            posted_at="pubDate",
            valid_through="expires_at",
        )
        # `region` says "Anywhere in the World" even where `country` limits the ad, after a flag.
        allowed = job["country"].holding(re.sub(r"[\U0001f1e6-\U0001f1ff]+ ?", "", job["country"].text))
        set_remote_from(ad, allowed or job["region"])
        return ad
