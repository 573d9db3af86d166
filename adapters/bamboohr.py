"""BambooHR companies."""

from jobcache.contract import TaskFailure
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Evidence,
    Page,
    ParsedAd,
    fetch_json,
    name_from_url,
    rows_of,
    set_places,
)

REMOTE = {"0": "onsite", "1": "remote", "2": "hybrid"}


class BambooHR(BoardAdapter):
    id = "bamboohr"
    version = "2"
    label = "BambooHR"
    homepage = "https://www.bamboohr.com"
    patterns = (
        r"https?://(?!(?:www|app|api|help|resources|staticfe|images\d*)\.)(?P<board>[\w-]+)\.bamboohr\.com(?:$|[/?])",
    )
    ad_key = r"(?:/careers/|/jobs/view\.php\?(?:.*&)?id=)(\d+)"
    embed = (r"data-domain=.([\w-]+)\.bamboohr", "bamboohr.com", r"https://\1.bamboohr.com/careers")
    named_board = "https://{}.bamboohr.com/careers"

    def board_url(self, at: Address) -> str:
        return f"{at.origin}/careers"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, f"{at.origin}/careers/list", follow_redirects=False)
        jobs = rows_of(answer["result"])
        entries = [Entry(job["id"].text and f"{at.origin}/careers/{job['id'].text}", job) for job in jobs]
        return Page(entries, answer["meta.totalCount"].number)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        answer = fetch_json(env, f"{at.origin}/careers/{at.ad}/detail", "closed", follow_redirects=False)
        ad, job = ParsedAd(), answer["result.jobOpening"]
        if (status := job["jobOpeningStatus"].text) and status.lower() != "open":
            raise TaskFailure("closed", f"BambooHR gives the ad's status as {status}.")
        ad.set("source_id", at.ad, Evidence("text-range", "url"))
        ad.take(
            job,
            title="jobOpeningName",
            department="departmentLabel",
            level="minimumExperience",
            description_html="description",
            salary="compensation",
            employment_type="employmentStatusLabel",
            posted_at="datePosted",
        )
        ad.set("remote", REMOTE.get(job["locationType"].text), job["locationType"])
        # Office ads fill `location`, and remote ones `atsLocation`.
        for place in (job["location"], job["atsLocation"]):
            if (
                named := place.joined("city", "state|province", "addressCountry|country")
            ) and "location" not in ad:
                ad.take(place, locality="city", country_code="addressCountry|country")
                set_places(ad, named)  # `state` may hold a country, so the gazetteer reads it
        try:
            company = fetch_json(env, f"{at.origin}/careers/company-info/", follow_redirects=False)
            ad.take(company, organization="result.name")
        except TaskFailure as failure:
            if failure.error.retryable:
                ad.missed(failure)
                return ad
        name_from_url(ad, at.board)
        return ad
