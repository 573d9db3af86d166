"""Job sites on loopback that the shipped adapters read: a sitemap, and a page for each ad."""

from sqlalchemy import select

from jobcache.store import tables
from jobcache.store.ads import read_ads
from tests.device.sites import job_page


def publish(site, titles):
    """Put up an ad for each title. Returns the source's URL, and the titles by URL."""
    ads = {f"{site.url}/jobs/{number}": title for number, title in enumerate(titles)}
    site.pages |= {url.removeprefix(site.url): job_page(title) for url, title in ads.items()}
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in ads)
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    site.pages["/sitemap.xml"] = 200, {"content-type": "application/xml"}, sitemap
    return f"{site.url}/sitemap.xml", ads


def titles_in(store):
    with store.read() as db:
        ads = read_ads(db, db.scalars(select(tables.ads.c.ad_id)))
    return {ad.row.url: ad.values["title"] for ad in ads.values()}
