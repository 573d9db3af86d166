"""Eightfold career sites. A tenant serves one of two APIs, and its sitemap is the last resort."""

import re
from functools import partial
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Listing,
    Node,
    Page,
    ParsedAd,
    XmlList,
    fetch_json,
    json_of,
    name_from_url,
    rows_of,
    set_places,
)

DOMAIN = re.compile(
    rb"(?:_EF_GROUP_ID\W{2,9}|(?:\"|&#34;|&quot;)domain(?:\"|&#34;|&quot;):\s*(?:\"|&#34;|&quot;))([\w.-]+)"
)
# A 404 means that the position is gone only if it has the API's message, and that is not about the tenant.
NO_POSITION = re.compile(rb'"message"\s*:\s*"(?![^"]*(?:domain|group))', re.IGNORECASE)


class Eightfold(BoardAdapter):
    id = "eightfold"
    label = "Eightfold"
    homepage = "https://eightfold.ai"
    patterns = (r"https?://(?!(?:www|static|docs)\.)(?P<board>[\w-]+)\.eightfold\.ai(?:$|\?|/careers|/api/)",)
    paths = (r"https?://[^/]+/careers(?:/job/\d{9,}|\?(?:.*&)?domain=[\w-]+\.)",)
    scope = (r"https://[^/]+/careers/job/\d+$",)
    ad_key = r"(?:/careers/job/|[?&]pid=)(\d+)"
    own_domain = ("vscdn.net", "")
    requests_per_minute = 30  # some tenants answer 429 after five quick requests

    def board_url(self, at: Address) -> str:
        domain = dict(at.query).get("domain")
        return f"{at.origin}/careers" + (f"?{urlencode({'domain': domain})}" if domain else "")

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        routes = (partial(route, at) for route in (self.page, self._older_page, self._sitemap))
        listing.read_first(env, *routes, after=("not_found", "forbidden", "robots"))

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        url = f"{at.origin}/api/pcsx/search?domain={_domain(at, env)}&start={cursor.offset}"
        return _page(at, fetch_json(env, url)["data"])

    def _older_page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        url = f"{at.origin}/api/apply/v2/jobs?domain={_domain(at, env)}&start={cursor.offset}&num=10"
        return _page(at, fetch_json(env, url))

    def _sitemap(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        # A few tenants' sitemaps list Eightfold's own jobs.
        return Page(
            Entry(f"{at.origin}/careers/job/{number[1]}", record["lastmod"])
            for record in XmlList(env, f"{at.origin}/careers/sitemap.xml", "url", "sitemap")
            if (number := re.search(self.ad_key, record["loc"].text))
            and "domain=eightfold.ai" not in record["loc"].text
        )

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        if not (job := _detail(at, env)):
            ad = self.parse_plain_page(at, env)
            if re.fullmatch("[A-Z]{3}", ad.get("locality") or ""):
                ad.unknown("locality", "The page gives a site's code in place of the town.")
            return ad
        ad = ParsedAd()
        ad.take(
            job,
            source_id="id",
            source_ref="displayJobId|display_job_id",
            title="name",
            description_html="jobDescription|job_description",
            department="department.0",
            remote="workLocationOption|work_location_option",
            posted_at="postedTs|t_create",
            apply_url="positionUserActions.applyAction.applyUrl|apply_redirect_url",
        )
        set_places(ad, *job["locations|location"])
        standard = job["standardizedLocations.0"]
        ad.take(standard.holding(standard.text.rpartition(",")[2]), country_code="")
        for key in job.value:  # the hours are only under keys of the tenant's own
            if re.fullmatch(r"efcustom\w*(time|employment|job|worker|contract)_?type", key, re.IGNORECASE):
                ad.take(job, employment_type=key)
        name_from_url(ad, at.board or _domain(at, env).partition(".")[0])
        return ad


def _page(at: Address, answer: Node) -> Page:
    jobs = rows_of(answer["positions"])
    entries = [Entry(job["id"].text and f"{at.origin}/careers/job/{job['id'].text}", job) for job in jobs]
    return Page(entries, answer["count"].number, more=True)


def _detail(at: Address, env: CitingEnv) -> Node | None:
    """The ad from whichever API the tenant serves, or None if it serves neither."""
    domain, is_gone = _domain(at, env), False
    newer = f"{at.origin}/api/pcsx/position_details?position_id={at.ad}&domain={domain}"
    for url, key in ((newer, "data"), (f"{at.origin}/api/apply/v2/jobs/{at.ad}?domain={domain}", "")):
        try:
            response = env.fetch(url)
        except TaskFailure as failure:
            if failure.code != "robots":
                raise
            continue
        is_gone |= response.status == 404 and bool(NO_POSITION.search(response.body))
        if response.status not in (403, 404) and isinstance((job := json_of(response)[key]).value, dict):
            return job
    if is_gone:
        raise TaskFailure("closed", "Eightfold no longer has this position.")
    return None


def _domain(at: Address, env: CitingEnv) -> str:
    """The tenant's name in the API. It is in a pasted address, or else in the board's page."""
    board = parse_qsl(urlsplit(env.source or "").query)
    if stated := dict([*board, *at.query]).get("domain"):
        return quote(stated)

    def read() -> str:
        named = DOMAIN.search(env.env.fetch(f"{at.origin}/careers").body)
        return (
            named[1].decode()
            if named
            else f"{at.board}.com"
            if at.board
            else host_of(at.url).partition(".")[2]
        )

    return env.env.once(("eightfold domain", at.origin), read)
