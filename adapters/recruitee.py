"""Recruitee companies. Their keyless API is due to end on 10 February 2027. The XML feed then takes over."""

from contextlib import suppress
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
    fetch_json,
    rows_of,
    section,
    set_places,
)


class Recruitee(ListAdapter):
    id = "recruitee"
    version = "2"
    label = "Recruitee"
    homepage = "https://recruitee.com"
    patterns = (
        r"https?://(?!(?:www|app|api|cdn|docs|support|careers-analytics)\.)(?P<board>[\w-]+)\.recruitee\.com(?:$|[/?])",
    )
    scope = (r"https://[^/]+(/l/[\w-]+)?/o/[^/?]+$",)
    ad_key = r"/o/([^/?#]+)"
    own_domain = ("recruiteecdn.com", "/api/offers/")
    named_board = "https://{}.recruitee.com"

    def board_url(self, at: Address) -> str:
        return at.origin

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        routes = partial(self.page, at), partial(_feed, at)
        listing.read_first(env, *routes, after=("needs_token", "forbidden", "robots"))

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(fetch_json(env, f"{at.origin}/api/offers/")["offers"])
        return Page(map(_entry, jobs))

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        # Asking by slug is undocumented, so a miss proves nothing, and the list decides.
        with suppress(TaskFailure):
            if job := fetch_json(env, f"{at.origin}/api/offers/{at.ad}")["offer"]:
                return self.parse_entry(Entry(at.url, job), at)
        return self.from_list(at.url, at, env)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            title="title",
            department="department",
            level="experience_code",
            apply_url="careers_apply_url|apply_url",
            organization="company_name",
            locality="city",
            region="state_name",
            country_code="country_code",
            employment_type="employment_type_code",
            posted_at="published_at",
            valid_through="close_at",
        )
        ad.take(
            job["salary"],
            salary_min="min",
            salary_max="max",
            salary_currency="currency",
            salary_period="period",
        )
        places = job["locations.location"] or job["locations"]  # the feed wraps each list in an element
        set_places(ad, *(place.joined("city", "state", "country") for place in places))
        if not job["remote"].is_true:  # else it says only "Remote job", in the ad's language
            ad.take(job, location="location")
        body = section("", job["description"].text) + section("", job["requirements"].text)
        ad.set("description_html", body, job["description"])
        # Several can be true. The ad then offers a choice, and the freest one counts.
        for key, mode in (("remote", "remote"), ("hybrid", "hybrid"), ("on_site", "onsite")):
            if job[key].is_true:
                ad.fill("remote", mode, job[key])
        if hours := sorted({job[key].number for key in ("min_hours", "max_hours")} - {0}):
            ad.set(
                "workload", "-".join(f"{count:g}" for count in hours) + " h/week", job["min_hours|max_hours"]
            )
        return ad


def _feed(at: Address, env: CitingEnv, cursor: Cursor) -> Page:
    """It has nearly the same keys as the API."""
    return Page(map(_entry, XmlList(env, f"{at.origin}/api/feeds/offers.xml", "offer", root="offers")))


def _entry(job: Node) -> Entry:
    return Entry(job["careers_url"].text, job, listed=not _is_sample(job))


def _is_sample(job: Node) -> bool:
    """Trial accounts come with made-up ads."""
    tags = job["tags.tag"] or job["tags"]
    return any(tag.text.lower() == "sample" for tag in tags) or job["title"].text.endswith("(Sample)")
