"""Workable accounts."""

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Node,
    Page,
    ParsedAd,
    checked,
    fetch_json,
    fetch_page,
    name_from_url,
    rows_of,
    section,
    set_places,
)

API = "https://apply.workable.com/api"


class Workable(ListAdapter):
    id = "workable"
    version = "2"
    label = "Workable"
    homepage = "https://www.workable.com"
    patterns = (
        r"https://(?:apply|www)\.workable\.com/api/(?:v\d/)?(?:widget/)?accounts/(?P<board>[\w-]+)",
        r"https?://apply\.workable\.com/(?:j/|(?P<board>[\w-]+))",
        r"https?://(?!(?:www|apply|jobs|help|resources|careers-page)\.)(?P<board>[\w-]+)\.workable\.com(?:$|[/?])",
    )
    scope = (r"https://[\w-]+\.workable\.com/",)
    hosts = ("apply.workable.com",)
    ad_key = r"/(?:j|jobs/view)/(\w+)"
    # The widget names an account by its number, which the list's call takes too.
    embed = (r"whr_embed\(\s*['\"]?(\d+)", "whr_embed", r"https://apply.workable.com/\1")
    requests_per_minute = 10  # it answers 429 after about 8 requests in 40 seconds
    named_board = "https://apply.workable.com/{}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, f"{API}/v1/widget/accounts/{at.board}?details=true")
        # An ad repeats once for each of its places.
        rows: dict[str, list[Node]] = {}
        for job in rows_of(answer["jobs"]):
            rows.setdefault(job["url"].text, []).append(job)
        return Page([Entry(url, jobs[0], answer, others=jobs[1:]) for url, jobs in rows.items()])

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        if not at.board:  # a short link redirects to the address that names its account
            landed = self.locate(checked(env.fetch(at.url), "closed").url)
            if not (landed and landed.board):
                return fetch_page(env, at.url)
            at = at._replace(parts=landed.parts)
        try:
            return self.from_list(at.url, at, env)
        except TaskFailure as failure:
            if failure.code != "not_found":
                raise
        # The list is preferred, as it names the employer. The detail has keys of its own.
        ad, job = ParsedAd(), fetch_json(env, f"{API}/v2/accounts/{at.board}/jobs/{at.ad}", "closed")
        ad.take(
            job,
            source_id="shortcode",
            source_ref="code",
            title="title",
            remote="workplace",
            posted_at="published",
        )
        ad.set(
            "employment_type",
            {"full": ["full_time"], "part": ["part_time"]}.get(job["type"].text),
            job["type"],
        )
        ad.take(job, employment_type="type")
        parts = (section(key.title(), job[key].text) for key in ("requirements", "benefits"))
        ad.set("description_html", job["description"].text + "".join(parts), job["description"])
        _set_places(ad, [job["location"], *job["locations"]])
        name_from_url(ad, at.board)
        return ad

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(entry.board, organization="name")
        name_from_url(ad, at.board)
        ad.take(
            job,
            source_id="shortcode",
            source_ref="code",
            title="title",
            department="department",
            level="experience",
            apply_url="application_url",
            description_html="description",
            employment_type="employment_type",
            industry="industry",
            posted_at="published_on",
        )
        if job["telecommuting"].value is True:
            ad.set("remote", "remote", job["telecommuting"])
        _set_places(ad, [place for row in (job, *entry.others) for place in row["locations"] or [row]])
        return ad


def _set_places(ad: ParsedAd, places: list[Node]) -> None:
    shown = [place for place in places if place and not place["hidden"]]
    if shown:
        ad.take(shown[0], locality="city", region="region|state", country_code="countryCode|country")
    set_places(ad, *(place.joined("city", "region|state", "country") for place in shown))
