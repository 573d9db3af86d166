"""Sitemaps. They give addresses only: each ad is then read from its own page."""

import re
from collections.abc import Iterator
from functools import partial

from jobcache.contract import TaskFailure
from jobcache.kit import Address, BoardAdapter, CitingEnv, Cursor, Entry, Listing, Page, XmlList
from jobcache.kit.careers.links import is_ad_address, names_jobs

MAX_SITEMAPS = 50
# A sitemap with such a name lists pages that each gather many ads, such as job_category-sitemap.xml.
TAXONOMY = re.compile(
    r"(?<![a-z])(?:cat|categor(?:y|ies)|kategorien?|taxonom(?:y|ies)|tags?|locations?|regions?|cities|departments?)(?![a-z])"
    r"|(?<!post)[_-]types?(?![a-z])",
    re.IGNORECASE,
)


class Sitemap(BoardAdapter):
    id = "sitemap"
    label = "Sitemap"
    homepage = "https://www.sitemaps.org"
    method = "sitemap"
    patterns = (r"https?://[^/]+/[^?#]*sitemap[^?#]*\.xml(?:\.gz)?(?:$|\?)",)
    generic = True
    any_host = True

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        waiting, known, has_own = [at.url], {at.url}, False
        for count in range(MAX_SITEMAPS + 1):
            # Where an index has sitemaps for jobs, its others hold articles and products. They come last.
            waiting.sort(key=lambda url: not _is_for_ads(url))
            if not waiting or (has_own and not _is_for_ads(waiting[0])):
                break
            if count == MAX_SITEMAPS:
                listing.cut_short(f"Only {MAX_SITEMAPS} of the site's sitemaps are read.")
                break
            url, before = waiting.pop(0), len(listing.found)
            children: list[str] = []
            try:
                listing.read(partial(_page, url, children), env)
            except TaskFailure as failure:
                if count == 0:
                    raise
                listing.cut_short(f"One of the site's sitemaps could not be read. {failure}")
            has_own |= _is_for_ads(url) and len(listing.found) > before
            waiting += [child for child in dict.fromkeys(children) if child not in known]
            known.update(children)
        if not listing.found:
            why = f"No address in {at.url} looks like an ad's. {listing.note or ''}".strip()
            empty = TaskFailure("not_found", why)
            # An empty list closes the ads that it once listed.
            empty.kind = None if listing.note else "empty_list"
            raise empty


def _is_for_ads(sitemap: str) -> bool:
    return names_jobs(sitemap.split("/", 3)[-1])


def _page(url: str, children: list[str], env: CitingEnv, cursor: Cursor) -> Page:
    return Page(_entries(url, children, env))


def _entries(url: str, children: list[str], env: CitingEnv) -> Iterator[Entry]:
    name = url.rpartition("/")[2]
    sitemap, among_ads = XmlList(env, url, "url|sitemap", "sitemap"), names_jobs(name)
    for record in sitemap:
        address = record["loc"].text
        if sitemap.root != "sitemapindex":
            if is_ad_address(address, among_ads=among_ads):
                yield Entry(address, record["lastmod"])
        elif not TAXONOMY.search(address.rpartition("/")[2]):
            children.append(address)
