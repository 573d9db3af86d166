"""Phenom career sites, on employers' own hosts, from the data that their pages embed."""

import re
from urllib.parse import urlsplit

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Node,
    Page,
    ParsedAd,
    assigned,
    fetch_document,
    rows_of,
    set_places,
)

SITE = r"/(?:[a-z]{2}|global|emea|apac|amer|latam)/[a-z]{2}(?:[_-][A-Za-z]{2})?"
BASE_URL = re.compile(rf'"baseUrl"\s*:\s*"https://[^/"]+({SITE})\b')


class Phenom(BoardAdapter):
    id = "phenom"
    label = "Phenom"
    homepage = "https://www.phenom.com"
    method = "html"
    paths = (rf"https?://[^/]+{SITE}/(?:search-results(?:$|\?)|job/[\w.%-]*\d)",)
    ad_key = r"/job/([^/?#]+)"
    own_domain = ("phApp", "")

    def board_url(self, at: Address) -> str:
        return f"{at.origin}{_site_in(at)}/search-results"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        named = None if _site_in(at) else BASE_URL.search(fetch_document(env, at.url).html)
        site = at.origin + (named[1] if named else _site_in(at))
        page = fetch_document(env, f"{site}/search-results?from={cursor.offset}&s=1")
        found = assigned(page, "phApp.ddo")["eagerLoadRefineSearch"]
        jobs = rows_of(found["data.jobs"])  # past 10,000 rows there is no list, which cuts it short
        entries = [Entry(job["jobId"].text and f"{site}/job/{job['jobId'].text}", job) for job in jobs]
        return Page(entries, found["totalHits"].number, more=True)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        page = fetch_document(env, at.url, "closed")
        if "phApp" not in page.html:
            return self.parse_plain_page(at, env)
        if not (job := assigned(page, "phApp.ddo")["jobDetail.data.job"]):
            listing = self.listing(at, env) if env.source else None
            if listing and listing.note is None and at.ad not in listing.found:
                raise TaskFailure("closed", "Neither the ad's page nor the site's list has the ad.")
            raise TaskFailure("bad_response", f"{at.url} holds no ad.")
        ad = ParsedAd()
        ad.take(
            job,
            source_id="jobId",
            source_ref="reqId",
            title="title",
            description_html="description",
            department="department|category",
            employment_type="type",
            posted_at="postedDate",
            apply_url="applyUrl",
            locality="city|standardised_multi_location.0.standardisedCity",
            region="state|standardised_multi_location.0.standardisedState",
            country_code="country|standardised_multi_location.0.standardisedCountry",
        )
        set_places(ad, job["location"], *(place["location"] or place for place in job["multi_location"]))
        ad.take(job, organization="structureData.hiringOrganization.name|companyName")
        for found in page.job_postings[:1]:
            ad.take(Node(found.data), organization="hiringOrganization.name")
        ad.read("organization", page.meta.get("og:site_name"), 'meta[property="og:site_name"]')
        return ad


def _site_in(at: Address) -> str:
    """The country and language that an address starts with, such as /us/en."""
    site = re.match(rf"{SITE}(?=/|$)", urlsplit(at.url).path)
    return site[0] if site else ""
