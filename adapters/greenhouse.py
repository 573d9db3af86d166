"""Greenhouse boards, and their ads on employers' own pages."""

import re

from jobcache.kit import (
    Address,
    CitingEnv,
    Cursor,
    Entry,
    ListAdapter,
    Node,
    Page,
    ParsedAd,
    fetch_json,
    fetch_page,
    name_from_url,
    rows_of,
    set_places,
    take_labelled,
)

API = "https://boards-api.greenhouse.io/v1/boards"
HOST = r"https?://(?:job-)?boards(?:\.eu|\.anz)?\.greenhouse\.io"
ON_OWN_PAGE = r"https?://[^?#]+\?(?:[^#]*&)?gh_jid=\d+"
EMBED = re.compile(rb"greenhouse\.io/(?:embed/[\w/]+\?(?:[^\s\"'<>]{0,200}[&;])?for=|v1/boards/)([\w-]+)")

ONLY_A_MODE = re.compile(r"hybrid|in.office|on.?site", re.IGNORECASE)  # the place is then in `offices`
# What "cents" means in these is not documented. The ad's text shows the same range, so it is read there.
NO_CENTS = ("JPY", "KRW", "VND", "CLP", "ISK", "HUF", "TWD")


class Greenhouse(ListAdapter):
    id = "greenhouse"
    version = "2"
    label = "Greenhouse"
    homepage = "https://www.greenhouse.com"
    patterns = (
        HOST + r"/embed/job_(?:app|board)(?:/js)?\?(?:[^#]*&)?for=(?P<board>[\w-]+)",
        HOST + r"/(?!embed\b)(?P<board>[\w-]+)",
        r"https://(?:boards-)?api(?:\.eu)?\.greenhouse\.io/v1/boards/(?P<board>[\w-]+)",
        ON_OWN_PAGE,
    )
    scope = (HOST + "/", ON_OWN_PAGE)
    hosts = ("boards-api.greenhouse.io",)
    ad_key = r"(?:greenhouse\.io/[\w/-]+/jobs/|[?&]gh_jid=|greenhouse\.io/embed/job_app\?.*\btoken=)(\d+)"
    named_board = "https://job-boards.greenhouse.io/{}"

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        answer = fetch_json(env, f"{API}/{at.board}/jobs?content=true&pay_transparency=true")
        entries = [Entry(self._url(job, at), job) for job in rows_of(answer["jobs"])]
        return Page(entries, answer["meta.total"].number)

    def _url(self, job: Node, at: Address) -> str:
        url, number = job["absolute_url"].text, job["id"].text
        named = re.search(self.ad_key, url)
        if not number or (named and named[1] == number):
            return url
        return f"{self.board_url(at)}/jobs/{number}"

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        if not at.board:  # an employer's own page names its board only in the embed
            if not (embed := EMBED.search(env.fetch(at.url).body)):
                return fetch_page(env, at.url)
            at = at._replace(parts={"board": embed[1].decode()})
        job = fetch_json(env, f"{API}/{at.board}/jobs/{at.ad}?pay_transparency=true", "closed")
        return self.parse_entry(Entry(at.url, job), at)

    def parse_entry(self, entry: Entry, at: Address) -> ParsedAd:
        ad, job = ParsedAd(), entry.node
        ad.take(
            job,
            source_id="id",
            source_ref="requisition_id",
            title="title",
            department="departments.0.name",
            organization="company_name",
            location="location.name",
            description_html="content",
            language="language",
            posted_at="first_published",
            valid_through="application_deadline",
        )
        name_from_url(ad, at.board)
        if (pay := job["pay_input_ranges.0"])["currency_type"].text not in NO_CENTS:
            ad.set("salary_min", pay["min_cents"].number / 100 or None, pay["min_cents"])
            ad.set("salary_max", pay["max_cents"].number / 100 or None, pay["max_cents"])
            # There is no key for the period, but a range's own title may name it.
            ad.take(pay, salary_currency="currency_type", salary_period="title")
        for fact in job["metadata"]:
            choices = ", ".join(choice.text for choice in fact["value"])  # a multi-select holds a list
            take_labelled(
                ad, fact["name"].text, fact["value"].holding(choices), ("employment_type", "remote", "level")
            )
        if ONLY_A_MODE.fullmatch(job["location.name"].text):
            set_places(ad, job["location.name"], *(office["location|name"] for office in job["offices"]))
        return ad
