"""Taleo Enterprise career sections."""

import re
from functools import partial
from math import ceil
from urllib.parse import quote, unquote, urlencode

from jobcache.contract import TaskFailure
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
    fetch_document,
    fetch_json,
    fetch_page,
    name_from_url,
    rows_of,
    section,
    set_places,
)

SEARCH = {
    "multilineEnabled": False,
    "sortingSelection": {"sortBySelectionParam": "5", "ascendingSortingOrder": "false"},
    "fieldData": {"fields": {}, "valid": True},
}
ZONE = {"tz": "GMT+00:00", "tzname": "UTC"}  # without these, the search answers 500
PORTAL = re.compile(r"portal(?:No\W{2,5}|=)(\d+)")
# An ad's page names its values in one list, and gives them in another. Their order is the employer's.
NAMES = re.compile(r"descRequisition\s*:\s*\{.*?_hlid\s*:\s*(?=\[)", re.DOTALL)
VALUES = re.compile(r"fillList\(\s*'requisitionDescriptionInterface'\s*,\s*'descRequisition'\s*,\s*(?=\[)")
STRINGS = re.compile(r"\[(?:\s*'(?:[^'\\]|\\.)*+'\s*,?)*+\s*\]")


class Taleo(BoardAdapter):
    id = "taleo"
    label = "Taleo Enterprise"
    homepage = "https://www.oracle.com/human-capital-management/taleo/"
    patterns = (r"https?://(?P<board>[\w-]+)\.taleo\.net/careersection/(?P<section>[\w.+%-]+)/\w+\.ftl",)
    paths = (r"https?://[^/]+/careersection/(?P<section>[\w.+%-]+)/(?:job|more)\w+\.ftl",)
    ad_key = r"\.ftl\?(?:.*&)?job=([\w.%-]+)"

    def board_url(self, at: Address) -> str:
        query = urlencode([pair for pair in at.query if pair[0] in ("lang", "portal")])
        return f"{_section(at)}/jobsearch.ftl?{query}".removesuffix("?")

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        portal = PORTAL.search(at.url) or PORTAL.search(fetch_document(env, self.board_url(at)).html)
        if not portal:  # the oldest design has no search call
            listing.read(partial(self._sitemap, at), env)
            return
        first = _search(at, env, portal[1], 1)["pagingData"]
        total = first["totalCount"].number
        # Pages in the middle can be short or empty, so all that were announced are read, and then some.
        for number in range(1, listing.max_pages + 1):
            known = len(listing.found)
            listing.read(partial(self._page, at, portal[1], number), env)
            is_last = number >= ceil(total / (first["pageSize"].number or 25))
            if listing.note or (is_last and len(listing.found) in (known, total)):
                break
        if len(listing.found) < total:
            listing.cut_short(f"The source counts {total:,.0f} ads, but listed {len(listing.found):,}.")

    def _page(self, at: Address, portal: str, number: int, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(_search(at, env, portal, number)["requisitionList"])
        return Page([Entry(_ad_url(at, quote(job["contestNo"].text)), job) for job in jobs])

    def _sitemap(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        url = f"{at.origin}/careersection/sitemap.jss?portalCode={at.parts['section']}&lang={_language(at)}"
        found = (re.search(self.ad_key, record["loc"].text) for record in XmlList(env, url, "url", "sitemap"))
        if not (entries := [Entry(_ad_url(at, number[1])) for number in found if number]):
            raise TaskFailure("not_found", f"{_section(at)} is switched off, or has no open ads.")
        return Page(entries)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, page = ParsedAd(), fetch_document(env, url := _ad_url(at, at.ad), "closed")
        if not VALUES.search(page.html):
            if "requisitionUnavailableInterface" in page.html:
                raise TaskFailure("closed", "Taleo says that the job is no longer available.")
            return fetch_page(env, url)
        pairs = zip(_strings(NAMES, page.html), _strings(VALUES, page.html), strict=False)
        job = Node({name.rpartition(".")[2].lower(): value for name, value in pairs if value})
        ad.take(
            job,
            source_id="no",
            source_ref="contestnumber",
            title="title",
            department="jobfield|organization",
            level="joblevel",
            employment_type="jobschedule",
            posted_at="postingdate",
            valid_through="unpostingdate",
        )
        body = "".join(section("", job[key].text) for key in ("description", "qualification"))
        ad.set("description_html", body, job["description"])
        places = [job["primarylocation"].text, *job["otherlocations"].text.split(", ")]
        set_places(ad, *(job["primarylocation"].holding(_town_first(place)) for place in places))
        name_from_url(ad, at.board)
        return ad


def _section(at: Address) -> str:
    return f"{at.origin}/careersection/{at.parts['section']}"


def _language(at: Address) -> str:
    return quote(dict(at.query).get("lang", "en"))


def _ad_url(at: Address, number: str) -> str:
    return number and f"{_section(at)}/jobdetail.ftl?job={number}&lang={_language(at)}"


def _search(at: Address, env: CitingEnv, portal: str, number: int) -> Node:
    url = f"{at.origin}/careersection/rest/jobboard/searchjobs?lang={_language(at)}&portal={portal}"
    answer = fetch_json(env, url, json=SEARCH | {"pageNo": number}, headers=ZONE)
    if answer["careerSectionUnAvailable"].is_true:
        raise TaskFailure("not_found", f"Taleo has no career section at {_section(at)}.")
    return answer


def _strings(before: re.Pattern[str], script: str) -> list[str]:
    """The texts of a list in a script. They are percent-encoded, and HTML starts with a mark."""
    start = before.search(script)
    listed = start and STRINGS.match(script, start.end())
    texts = re.findall(r"'((?:[^'\\]|\\.)*)'", listed[0]) if listed else []
    return [re.sub(r"\\+([:'\"/])", r"\1", unquote(text.removeprefix("!*!"))) for text in texts]


def _town_first(place: str) -> str:
    """Taleo writes "US-Ohio-Akron". A town's own name may have a hyphen too."""
    from jobcache.kit.place import parse_place  # imported late, so that adapters load quickly

    parts = place.split("-", 2)
    widest = parse_place(parts[0])
    is_area = len(parts) == 3 or parts[0].isupper() or (widest.country_code and not widest.locality)
    return ", ".join(reversed(parts)) if is_area else place
