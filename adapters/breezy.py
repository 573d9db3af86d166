"""Breezy companies. The list has the facts, and only an ad's page has its text and its currency."""

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Node,
    Page,
    ParsedAd,
    fetch_json,
    fetch_page,
    rows_of,
    set_places,
)


class Breezy(BoardAdapter):
    id = "breezy"
    version = "2"
    label = "Breezy HR"
    homepage = "https://breezy.hr"
    patterns = (r"https?://(?!(?:www|app|api|help|[\w-]*cdn)\.)(?P<board>[\w-]+)\.breezy\.hr(?:$|[/?])",)
    ad_key = r"/p/([0-9a-z]+)"
    named_board = "https://{}.breezy.hr"

    def board_url(self, at: Address) -> str:
        return at.origin

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        jobs = rows_of(fetch_json(env, f"{at.origin}/json", follow_redirects=False))
        return Page([Entry(job["url"].text, job) for job in jobs])

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        try:
            found = self.listing(at, env).found.get(at.ad)
        except TaskFailure as failure:
            ad = self._read_page(at, env)
            ad.missed(failure)
            return ad
        if not found:
            return self._read_page(at, env)
        entry, responses = found
        env.cite(*responses)
        ad = _facts(entry.node)
        try:
            ad.merge(self._read_page(at, env))
        except TaskFailure as failure:  # about one page in ten turns data centres away
            why = f"The ad is listed, but its page could not be read. {failure}"
            ad.missed(TaskFailure("bad_response", why) if failure.retry_after is None else failure)
        ad.take(entry.node, salary="salary")
        return ad

    def _read_page(self, at: Address, env: CitingEnv) -> ParsedAd:
        landed = self.locate(env.fetch(at.url).url)
        if landed and not landed.ad:
            raise TaskFailure("closed", "The ad's address now leads to its board.")
        if not landed and host_of(env.fetch(at.url).url).removeprefix("www.") == "breezy.hr":
            raise TaskFailure("not_found", f"Breezy has no company {at.board}.")
        return fetch_page(env, at.url)


def _facts(job: Node) -> ParsedAd:
    ad = ParsedAd()
    ad.take(
        job,
        source_id="id",
        title="name",
        department="department",
        organization="company.name",
        employment_type="type.id",
        posted_at="published_date",
    )
    places = sorted(job["locations"] or job["location"], key=lambda place: not place["primary"])
    set_places(ad, *(place["name"] for place in places))
    for main in places[:1]:
        ad.take(main, locality="city", region="state.name", country_code="country.id")
    for place in (*places[:1], job["location"]):
        if place["remote_details.value"].text == "hybrid":
            ad.fill("remote", "hybrid", place["remote_details.value"])
        elif place["is_remote"].value is True:
            ad.fill("remote", "remote", place["is_remote"])
    return ad
