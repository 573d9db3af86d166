"""Radancy (TalentBrew) career sites. Most bar their search in robots.txt, so the sitemap comes first."""

import re
from contextlib import suppress
from functools import partial

from jobcache.contract import TaskFailure, host_of
from jobcache.kit import (
    Address,
    BoardAdapter,
    CitingEnv,
    Cursor,
    Entry,
    Listing,
    Page,
    ParsedAd,
    XmlList,
    fetch_document,
    fetch_json,
    fetch_page,
)
from jobcache.kit.base.filling import resembles

LANGUAGE = r"(?P<language>/[a-z]{2}(?:-[A-Za-z]{2})?)?"
AD = r"/[^/?\d]+/[^/?]+/[^/?]+/(?!20\d\d/)\d+/(\d{6,})(?:$|[/?])"  # the word "job" is translated
TOTAL = re.compile(r'data-total-job-results="(\d+)"')
RESULTS = "RecordsPerPage=1000&SearchResultsModuleName=Search+Results"


class Radancy(BoardAdapter):
    id = "radancy"
    label = "Radancy"
    homepage = "https://www.radancy.com"
    method = "json-ld"
    paths = (rf"https?://[^/]+{LANGUAGE}/search-jobs(?:$|[/?])", rf"https?://[^/]+{LANGUAGE}{AD}")
    scope = (rf"https://[^/]+{LANGUAGE}{AD}",)
    ad_key = rf"^(?![^?]*/search-jobs/)[^?]*{AD}"
    own_domain = ("talentbrew", "/search-jobs")

    def board_url(self, at: Address) -> str:
        return f"{at.origin}{at.parts.get('language', '')}/search-jobs"

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        listing.read_first(env, partial(self._sitemap, at), partial(self.page, at))
        if listing.note and not listing.broke_off:  # some sitemaps stop at 500 ads
            why, listing.note = listing.note, None
            listing.read(partial(self.page, at), env)
            listing.note = listing.note and why

    def _sitemap(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        try:
            records = list(XmlList(env, f"{at.origin}/sitemap.xml", "url", "sitemap"))
        except TaskFailure as failure:
            if failure.code != "bad_response":
                raise
            records = []
        entries = [
            Entry(r["loc"].text, r["lastmod"]) for r in records if re.search(self.ad_key, r["loc"].text)
        ]
        total = None
        with suppress(TaskFailure):
            total = TOTAL.search(fetch_document(env, self.board_url(at)).html)
        if not (entries or (total and total[1] == "0")):
            raise TaskFailure("not_found", f"{at.origin}/sitemap.xml lists no ads.")
        return Page(entries, int(total[1]) if total else 0)

    def page(self, at: Address, env: CitingEnv, cursor: Cursor) -> Page:
        from jobcache.kit.html.document import Document  # imported late, so that adapters load quickly

        url = f"{self.board_url(at)}/results?CurrentPage={cursor.number}&{RESULTS}"
        markup = fetch_json(env, url)["results"].text
        if not (total := TOTAL.search(markup)):
            raise TaskFailure("bad_response", f"{url} did not answer with a list of ads.")
        return Page(self.entries_in(Document(markup, url)), int(total[1]), more=True)

    def parse_ad(self, at: Address, env: CitingEnv) -> ParsedAd:
        ad, title = fetch_page(env, at.url), fetch_document(env, at.url).title or ""
        # The markup's employer may be a division. The page's title reads "Baker at Acme".
        if named := re.fullmatch(rf"{re.escape(ad.get('title') or '')} (?:at|bei|chez|bij) ([^|]+)", title):
            ad.set("organization", named[1], "title")
        elif not any(resembles(ad.get("organization") or "", name) for name in _names_in_host(at.url)):
            ad.drop("organization")
        return ad


def _names_in_host(url: str) -> list[str]:
    return [
        part for part in host_of(url).split(".")[:-1] if part not in ("www", "jobs", "careers", "co", "com")
    ]
