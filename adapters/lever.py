"""Lever sites, on the global and the EU hosts. One name can be two different sites on those."""

from functools import partial

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Listing,
    Page,
    ParsedAd,
    fetch_json,
    fetch_page_instead,
    json_of,
    name_from_url,
    rows_of,
    section,
    set_places,
)

PER_PAGE = 200


class Lever(ListAdapter):
    id = "lever"
    version = "2"
    label = "Lever"
    homepage = "https://www.lever.co"
    patterns = (
        r"https?://jobs(?P<eu>\.eu)?\.lever\.co/(?P<board>[\w.%-]+)",
        r"https://api(?P<eu>\.eu)?\.lever\.co/v0/postings/(?P<board>[\w.%-]+)",
    )
    scope = (r"https://jobs(\.eu)?\.lever\.co/",)
    hosts = ("api.lever.co", "api.eu.lever.co")
    ad_key = r"lever\.co/(?:v0/postings/|(?!v0/))[^/?]+/([\w-]+)"
    embed = (r"accountName\W{2,9}([\w.-]+)", "leverJobsOptions", r"https://jobs.lever.co/\1")
    named_board = "https://jobs.lever.co/{}"

    def board_url(self, at: Address) -> str:
        return f"https://jobs{at.parts['eu']}.lever.co/{at.board}"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        # One answer can't miss an ad that shifts between pages, but the largest take minutes to arrive.
        routes = partial(self.page, at), partial(_in_parts, at)
        listing.read_first(env, *routes, after=("timeout", "too_large"))

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(fetch_json(env, f"{_api(at)}?mode=json"))
        return Page([Entry(job["hostedUrl"].text, job) for job in jobs])

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        response = env.fetch(f"{_api(at)}/{at.ad}")
        if response.status == 404:
            return _unlisted(at.url, env)
        return self.parse_entry(Entry(at.url, json_of(response)), at)

    def absent(self, url: str, at: Address, listing: Listing, env: CitingEnv) -> ParsedAd:
        return _unlisted(url, env)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            title="text",
            department="categories.department|categories.team",
            level="categories.level",
            apply_url="applyUrl",
            country_code="country",
            remote="workplaceType",
            employment_type="categories.commitment",
            posted_at="createdAt",
        )
        ad.take(
            job["salaryRange"],
            salary_min="min",
            salary_max="max",
            salary_currency="currency",
            salary_period="interval",
        )
        ad.take(job, remote="categories.commitment")  # free text, such as "Full-time (Remote)"
        name_from_url(ad, at.board)
        set_places(ad, job["categories.location"], *job["categories.allLocations"])
        parts = [
            section("", job["description"].text),
            *(section(part["text"].text, f"<ul>{part['content'].text}</ul>") for part in job["lists"]),
            section("", job["salaryDescription"].text),
            section("", job["additional"].text),
        ]
        ad.set("description_html", "".join(parts), job["description"])
        if not job["description"]:
            plain = "\n\n".join(job[key].text for key in ("descriptionPlain", "additionalPlain"))
            ad.set("description", plain, job["descriptionPlain"])
        return ad


def _api(at: Address) -> str:
    return f"https://api{at.parts['eu']}.lever.co/v0/postings/{at.board}"


def _in_parts(at: Address, env: CitingEnv, cursor: Cursor) -> Page:
    jobs = rows_of(fetch_json(env, f"{_api(at)}?mode=json&skip={cursor.offset}&limit={PER_PAGE}"))
    return Page([Entry(job["hostedUrl"].text, job) for job in jobs], more=len(jobs) == PER_PAGE)


def _unlisted(url: str, env: CitingEnv) -> ParsedAd:
    """The API knows no unlisted ad, though its page stays live. So only the page can close one."""
    return fetch_page_instead(env, url.removesuffix("/apply"), "The ad is unlisted.")
