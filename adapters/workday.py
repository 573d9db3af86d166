"""Workday career sites, through the calls that their own pages make."""

import re
from functools import partial

from jobcache.contract import Response, TaskFailure, host_of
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
    json_of,
    name_from_url,
    rows_of,
    set_places,
)
from jobcache.kit.base.answers import Missing

CAP = 2_000  # many tenants page no further, and most of those count no further
LOCALE = r"(?:[a-z]{2}(?:-[A-Za-z]{2,4})?/(?!(?:job|details)/))?+"  # a site may have two letters too


class Workday(BoardAdapter):
    id = "workday"
    version = "2"
    label = "Workday"
    homepage = "https://www.workday.com"
    patterns = (
        rf"https?://(?P<board>[\w-]+)\.wd\d+\.myworkdayjobs\.com/(?:wday/cxs/[\w-]+/)?+{LOCALE}(?P<site>[\w-]+)",
        rf"https://wd\d+\.myworkdaysite\.com/{LOCALE}(?P<under>recruiting/(?P<board>[\w-]+)/)(?P<site>[\w-]+)",
    )
    ad_key = r"/(?:job|details)/((?:[^/?#]+/)??[^/?#]+)(?:/apply\b.*|[?#].*)?$"
    requests_per_minute = 90

    def board_url(self, at: Address) -> str:
        return f"{_origin(at)}/{at.parts.get('under', '')}{at.parts['site']}"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        first = _search(at, env, {}, 0)
        total = first["total"].number
        if total < CAP or (total > CAP and _pages_past_cap(first, at, env)):
            listing.read(partial(self.page, at), env)
            return
        facet = max(filter(_splits, _facets_in(first["facets"])), key=_size, default=None)
        if facet is not None:
            for value in facet["values"]:
                chosen = {facet["facetParameter"].text: [value["id"].text]}
                listing.read(partial(self.page, at, facets=chosen), env)
        if facet is None or len(listing.found) < max(_size(facet), total):
            listing.read(partial(self.page, at), env)
            listing.cut_short(
                f"Workday lists at most {CAP:,} ads for one search, and this site may have more."
            )

    def page(
        self, at: Address, env: CitingEnv, cursor: Cursor, facets: dict[str, list[str]] | None = None
    ) -> Page:
        answer = _search(at, env, facets or {}, cursor.offset)
        entries = [_entry(self.board_url(at), job) for job in rows_of(answer["jobPostings"])]
        return Page(entries, answer["total"].number, more=True)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        response = env.fetch(f"{_api(at)}/job/{at.ad}")
        if response.status == 403 and re.search(rb'"errorCode"\s*:\s*"S22"', response.body):
            raise TaskFailure("closed", "Workday says that the ad is no longer published (S22).")
        answer = _json(response, "closed")
        ad, job = ParsedAd(), answer["jobPostingInfo"]
        ad.take(
            job,
            source_id="jobPostingId",
            source_ref="jobReqId",
            title="title",
            description_html="jobDescription",
            country_code="jobRequisitionLocation.country.alpha2Code|country.descriptor",
            employment_type="timeType",
            remote="remoteType",
            posted_at="startDate",
            valid_through="endDate",
        )
        ad.take(answer, organization="hiringOrganization.name")
        name_from_url(ad, at.board)
        set_places(ad, job["location"], *job["additionalLocations"])
        return ad


def _entry(board: str, job: Node) -> Entry:
    """A path ends in the job's id, as in /job/Graz/Baker_R-12. The rest changes with its place and title."""
    path = job["externalPath"].text
    return Entry(path and board + path, job, id=path.rpartition("/")[2].partition("_")[2])


def _origin(at: Address) -> str:
    return at.origin.replace("http:", "https:")  # a redirect would turn our POST into a GET


def _api(at: Address) -> str:
    tenant = at.board.replace("-", "_")  # a host name can't hold a tenant's underscores
    return f"{_origin(at)}/wday/cxs/{tenant}/{at.parts['site']}"


def _search(at: Address, env: CitingEnv, facets: dict[str, list[str]], offset: int) -> Node:
    query = {"appliedFacets": facets, "limit": 20, "offset": offset, "searchText": ""}
    return _json(env.fetch(f"{_api(at)}/jobs", json=query), "not_found")


def _json(response: Response, missing: Missing) -> Node:
    if response.status == 422:
        raise TaskFailure(
            "not_found", f"Workday has no tenant at {host_of(response.url)}. Check its wd number."
        )
    if host_of(response.url) != host_of(response.requested_url):
        raise TaskFailure("server_error", f"Workday is down for maintenance: it redirects to {response.url}.")
    return json_of(response, missing)


def _pages_past_cap(first: Node, at: Address, env: CitingEnv) -> bool:
    """A tenant that doesn't answers with its first page again, or with none."""
    beyond = _search(at, env, {}, CAP)["jobPostings.0.externalPath"].text
    return beyond not in ("", *(job["externalPath"].text for job in first["jobPostings"]))


def _facets_in(facets: Node) -> list[Node]:
    """A group, such as `locationMainGroup`, has further facets as its values."""
    named = [facet for facet in facets if facet["facetParameter"]]
    return [*named, *(inner for facet in named for inner in _facets_in(facet["values"]))]


def _splits(facet: Node) -> bool:
    return bool(facet["values"]) and all(
        value["id"] and value["count"].number < CAP for value in facet["values"]
    )


def _size(facet: Node) -> float:
    return sum(value["count"].number for value in facet["values"])
