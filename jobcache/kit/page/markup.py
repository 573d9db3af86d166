"""The page's own ad among those that its markup describes."""

from contextlib import suppress
from typing import NamedTuple

from jobcache.contract import BadInput, normalize_url
from jobcache.kit.base.parsed import ParsedAd
from jobcache.kit.html.document import Document, Posting
from jobcache.kit.html.layout import Layout
from jobcache.kit.page.schema import read_job_posting
from jobcache.kit.page.title import SEPARATOR, parts_of
from jobcache.kit.vocabulary.pages import word_key


class _Read(NamedTuple):
    title: str
    url: object
    ad: ParsedAd


def own_ad(
    document: Document, layout: Layout, postings: list[Posting], *, only_if_named: bool = False
) -> ParsedAd | None:
    """The ad that the markup gives for this page, or None. Several markups of it fill each other's gaps."""
    ads = [(posting, read_job_posting(*posting)) for posting in postings]
    reads = [_Read(word_key(ad.get("title") or ""), posting.data.get("url"), ad) for posting, ad in ads]
    reads = [read for read in reads if read.title] or reads[: len(reads) == 1]
    if not reads:
        return None if only_if_named else ParsedAd()
    if only_if_named or len({read.title for read in reads}) > 1:
        reads = _at_this_address(reads, document) or _named_by_page(reads, document, layout)
        if not reads:
            return None
    ad = ParsedAd()
    for read in reads:
        # The same title in another town is another ad.
        if ad.get("location") is None or read.ad.get("location") in (None, ad.get("location")):
            ad.merge(read.ad)
    return ad


def _at_this_address(reads: list[_Read], document: Document) -> list[_Read]:
    own = {_normalized(document, url) for url in (document.url, document.canonical_url)} - {None}
    here = [read for read in reads if _normalized(document, read.url) in own]
    return here if len({read.title for read in here}) == 1 else []


def _named_by_page(reads: list[_Read], document: Document, layout: Layout) -> list[_Read]:
    """The postings with the longest title that the page calls its own."""
    names = [line.text for line in layout.lines if line.heading == 1 and not line.is_link][:1]
    for title in document.titles.values():
        names += (title, *SEPARATOR.split(title), *parts_of(title))
    named = {read.title for read in reads} & set(map(word_key, names))
    longest = max(sorted(named), key=len, default=None)
    return [read for read in reads if read.title == longest]


def _normalized(document: Document, url: object) -> str | None:
    with suppress(BadInput):
        if isinstance(url, str) and url and (absolute := document.absolute(url)):
            return normalize_url(absolute)
    return None
