"""Sitemaps. They give addresses only: each ad is then read from its own page."""

from collections.abc import Iterator
from functools import partial

from jobcache.contract import TaskFailure
from jobcache.kit import Address, BoardAdapter, CitingEnv, Cursor, Entry, Listing, Page, XmlList
from jobcache.kit.careers.links import is_ad_address, names_jobs

MAX_SITEMAPS = 50


class Sitemap(BoardAdapter):
    id = "sitemap"
    label = "Sitemap"
    homepage = "https://www.sitemaps.org"
    method = "sitemap"
    patterns = (r"https?://[^/]+/[^?#]*sitemap[^?#]*\.xml(?:\.gz)?(?:$|\?)",)
    generic = True
    any_host = True

    def read_list(self, listing: Listing, at: Address, env: CitingEnv) -> None:
        waiting = [at.url]
        for count, url in enumerate(waiting):  # an index adds to the list as we go
            if count == MAX_SITEMAPS:
                listing.cut_short(f"Only {MAX_SITEMAPS} of the site's sitemaps are read.")
                break
            try:
                listing.read(partial(_page, url, waiting), env)
            except TaskFailure as failure:
                if count == 0:
                    raise
                listing.cut_short(f"One of the site's sitemaps could not be read. {failure}")
        if not listing.found:
            raise TaskFailure(
                "not_found", f"No address in {at.url} looks like an ad's. {listing.note or ''}".strip()
            )


def _page(url: str, waiting: list[str], env: CitingEnv, cursor: Cursor) -> Page:
    return Page(_entries(url, waiting, env))


def _entries(url: str, waiting: list[str], env: CitingEnv) -> Iterator[Entry]:
    sitemap, children = XmlList(env, url, "url|sitemap", "sitemap"), []
    for record in sitemap:
        if sitemap.root == "sitemapindex":
            children.append(record["loc"].text)
        elif is_ad_address(record["loc"].text, among_ads=names_jobs(url.rpartition("/")[2])):
            yield Entry(record["loc"].text, record["lastmod"])
    # Where an index names a sitemap for jobs, its others hold articles and products.
    named = [child for child in children if names_jobs(child.split("/", 3)[-1])]
    waiting += [
        child for child in list(dict.fromkeys(named or children))[:MAX_SITEMAPS] if child not in waiting
    ]
