"""NAV, Norway's public job bank. Its feed is a log of changes, and needs a token of the user's own."""

import re
from datetime import UTC, timedelta
from email.utils import format_datetime
from urllib.parse import urlsplit

from jobcache.contract import TaskFailure
from jobcache.kit import (
    API_KEY,
    Address,
    BoardAdapter,
    CitingEnv,
    Entry,
    Listing,
    Node,
    Page,
    ParsedAd,
    checked,
    fetch_json,
    json_of,
    rows_of,
    take_places,
)

API = "https://pam-stilling-feed.nav.no"
ADS = "https://arbeidsplassen.nav.no/stillinger/stilling"
TOKEN = {"Authorization": f"Bearer {API_KEY}"}
DAYS, MAX_DAYS = 7, 183  # how far back the log is read. No ad stays open for over six months.
TYPES = {
    "vikariat": "temporary",
    "engasjement": "temporary",
    "sesong": "temporary",
    "lærling": "apprenticeship",
}


class NAV(BoardAdapter):
    id = "nav"
    label = "NAV (arbeidsplassen.no)"
    homepage = "https://arbeidsplassen.nav.no"
    patterns = (r"https://pam-stilling-feed\.nav\.no(?:$|[/?])",)
    scope = (re.escape(ADS),)
    hosts = ("pam-stilling-feed.nav.no",)
    ad_key = r"/(?:stilling|feedentry)/([\w-]+)"
    any_host = True  # its ads are on another host, where the page reader needs no token
    recent_only = True

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        days = min(Node(dict(at.query).get("days")).number or DAYS, MAX_DAYS)
        now = checked(env.fetch(f"{API}/api/v1/feed?last=true", headers=TOKEN)).fetched_at.astimezone(UTC)
        since = now.replace(hour=0, minute=0, second=0) - timedelta(days=days)
        path, headers = "/api/v1/feed", TOKEN | {"If-Modified-Since": format_datetime(since, usegmt=True)}
        latest: dict[str, Node] = {}  # the log is oldest first, and an ad's last line counts
        for _ in range(listing.max_pages):
            if (response := env.fetch(API + path, headers=headers)).status == 304:
                break
            answer = json_of(response)
            lines = [line["_feed_entry"] for line in rows_of(answer["items"])]
            latest |= {line["uuid"].text: line for line in lines}
            path, headers = urlsplit(answer["next_url"].text).path, TOKEN
            if not (lines and path.startswith("/")):
                break
        entries = [
            Entry(key and f"{ADS}/{key}", line)
            for key, line in latest.items()
            if line["status"].text == "ACTIVE"
        ]
        listing.read(lambda page_env, cursor: Page(entries), env)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        answer = fetch_json(env, f"{API}/api/v1/feedentry/{at.ad}", "closed", headers=TOKEN)
        if (status := answer["status"].text) not in ("", "ACTIVE"):
            raise TaskFailure("closed", f"NAV gives the ad's status as {status}.")
        ad, job = ParsedAd(), answer["ad_content"]
        ad.take(
            job,
            source_id="uuid",
            title="title",
            organization="employer.name",
            organization_url="employer.homepage",
            description_html="description",
            posted_at="published",
            valid_through="expires",
            apply_url="applicationUrl",
        )
        places = (
            place.holding(
                {key: place[key].text.title() for key in ("city", "municipal", "county", "country")}
            )
            for place in job["workLocations"]
        )
        take_places(ad, places, "city|municipal", "county", "country")
        # `extent` says Heltid whenever it isn't Deltid, so only the latter is a statement.
        types = [
            TYPES.get(job["engagementtype"].text.lower()),
            "part_time" if job["extent"].text == "Deltid" else None,
        ]
        ad.set("employment_type", [name for name in types if name], job["extent"])
        return ad
