"""Personio companies, through their XML feed."""

from functools import partial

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
    checked,
    fetch_document,
    name_from_url,
    section,
    set_places,
)


class Personio(ListAdapter):
    id = "personio"
    version = "2"
    label = "Personio"
    homepage = "https://www.personio.com"
    method = "feed"
    patterns = (r"https?://(?P<board>[\w-]+)\.jobs\.personio\.(?:de|com)(?:$|[/?])",)
    ad_key = r"/job/(\d+)"
    any_host = True
    named_board = "https://{}.jobs.personio.de"

    def board_url(self, at: Address) -> str:
        return at.origin

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        listing.read_first(env, partial(self.page, at), partial(self._board_page, at))

    def _board_page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        """A company can switch its feed off. Its ads are then read from their own pages."""
        checked(env.fetch(board := f"{at.origin}/{_language(at)}", follow_redirects=False))
        if not (entries := self.entries_in(fetch_document(env, board))):
            raise TaskFailure("bad_response", f"{board} links to no ad.")
        return Page([Entry(f"{at.origin}/job/{self.key_of(entry.url)}{_language(at)}") for entry in entries])

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        query = _language(at)
        jobs = _positions(at, env, query)
        # An ad that isn't written in the language asked for has no text.
        for other in ("", "?language=en", "?language=de"):
            if other != query and not all(map(_parts, jobs.values())):
                written = {key: job for key, job in _positions(at, env, other).items() if _parts(job)}
                jobs = {key: job if _parts(job) else written.get(key, job) for key, job in jobs.items()}
        return Page([Entry(key and f"{at.origin}/job/{key}{query}", job) for key, job in jobs.items()])

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(job, source_id="id", title="name", organization="subcompany", posted_at="createdAt")
        ad.take(job, department="department", level="seniority")
        name_from_url(ad, at.board)
        set_places(ad, job["office"], *job["additionalOffices.office"])
        # "full-or-part-time" names both, and "permanent" says nothing of the hours.
        schedule = job["schedule"].text.replace("full-or-", "full-time, ")
        term = job["employmentType"].text.replace("permanent", "")
        ad.take(job["schedule"].holding([schedule, term]), employment_type="")
        ad.take(
            job["salaryInformation"],
            salary_min="min",
            salary_max="max",
            salary_currency="currencyCode",
            salary_period="type",
        )
        body = "".join(section(part["name"].text, part["value"].text) for part in _parts(job))
        ad.set("description_html", body, job["jobDescriptions"])
        return ad


def _language(at: Address) -> str:
    language = dict(at.query).get("language", "")
    return f"?language={language}" if language.isalpha() else ""


def _positions(at: Address, env: CitingEnv, query: str) -> dict[str, Node]:
    # An unknown company redirects to the vendor's site, which then answers a misleading 429.
    feed = XmlList(env, f"{at.origin}/xml{query}", "position", "personio", follow_redirects=False)
    return {job["id"].text: job for job in feed}


def _parts(job: Node) -> Node:
    return job["jobDescriptions.jobDescription"]
