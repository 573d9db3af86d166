"""Remote OK. Its terms: name it as the source, link back, and don't use its logo."""

import re
from contextlib import suppress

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

# The tag in this added paragraph may differ by caller, and would make honest devices disagree.
ANTI_SPAM = re.compile(r"Please mention the word \W{0,9}\w+\W{0,9} and tag ")


class RemoteOK(ListAdapter):
    id = "remoteok"
    label = "Remote OK"
    homepage = "https://remoteok.com"
    patterns = (r"https?://(?:www\.)?remoteok\.(?:com|io)(?:$|[/?])",)
    scope = (r"https://remoteok\.com/remote-jobs/",)
    ad_key = r"/remote-jobs/(?:[^/?]*-)?(\d+)(?:$|\?)"
    recent_only = True
    requests_per_minute = 6

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = [job for job in rows_of(fetch_json(env, "https://remoteok.com/api")) if not job["legal"]]
        return Page([Entry(self._url(job), job) for job in jobs])

    def _url(self, job: Node) -> str:
        url = job["url"].text.replace("remoteOK.com", "remoteok.com")
        return (
            url
            if re.search(self.ad_key, url)
            else job["id"].text and f"{self.homepage}/remote-jobs/{job['id'].text}"
        )

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad = ParsedAd()
        job = entry.node.holding({key: _ungarbled(value) for key, value in entry.node.value.items()})
        ad.take(
            job,
            source_id="id",
            title="position",
            organization="company",
            posted_at="date|epoch",
            salary_min="salary_min",
            salary_max="salary_max",
        )
        ad.set("salary_currency", "USD", job["salary_min"])
        ad.set("salary_period", "year", job["salary_min"])
        # Plainly on-site jobs occur, so being listed here doesn't make an ad remote.
        ad.set("location", job["location"].text.strip(", "), job["location"])
        ad.set("description_html", ANTI_SPAM.split(job["description"].text)[0], job["description"])
        return ad


def _ungarbled(value: object) -> object:
    """Mend UTF-8 that was read as Latin-1 or as Windows-1252. Sound text fails the round trip, and stays."""
    if isinstance(value, str):
        for misread_as in ("latin-1", "cp1252"):
            with suppress(UnicodeError):
                return value.encode(misread_as).decode()
    return value
