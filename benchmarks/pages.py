"""CPU per page: `scrape_url` on a saved page, against extruct with trafilatura.

    python -m benchmarks.pages [--quick] [--folder PAGES]

The folder holds saved pages, as .html or .html.gz. Without one, the pages are made up.
"""

import argparse
import gc
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import extruct
import trafilatura
from selectolax.lexbor import LexborHTMLParser

import jobcache
from benchmarks.inputs.made_up_pages import made_up_page, saved_pages

URL = "https://careers.example/jobs/1"


def read_with_peers(page: bytes, url: str = URL, *, always_both: bool = True) -> dict[str, Any]:
    """The page's JobPosting and its main text, with the options that a careful user picks."""
    tree = trafilatura.load_html(page)  # parsed once for both
    found = extruct.extract(tree, url, syntaxes=["json-ld", "microdata"], uniform=True, errors="ignore")
    ad = next((item for items in found.values() for item in items if item.get("@type") == "JobPosting"), {})
    if always_both or not ad:
        text = trafilatura.bare_extraction(
            tree, url=url, with_metadata=True, include_comments=False, fast=True
        )
        ad = ({"title": text.title, "description": text.text, "datePosted": text.date} if text else {}) | ad
    return ad


def read_with_defaults(page: bytes) -> object:
    return (
        extruct.extract(page, URL, syntaxes=["json-ld", "microdata"], errors="ignore"),
        trafilatura.bare_extraction(page, url=URL, with_metadata=True),
    )


READERS: dict[str, Callable[[bytes], object]] = {
    "jobcache.scrape_url": lambda page: jobcache.scrape_url(URL, html=page),
    "a bare parse with selectolax": LexborHTMLParser,
    "extruct with trafilatura": read_with_defaults,
    "the same, in fast mode on one parse": read_with_peers,
    "the same, trafilatura only without markup": lambda page: read_with_peers(page, always_both=False),
}


def forget_values() -> None:
    """Empty each bounded cache, of ours and the peers', so that no pass gains from having seen the pages."""
    for cache in gc.get_objects():
        if isinstance(cache, type(lru_cache(id))) and cache.cache_parameters()["maxsize"]:
            cache.cache_clear()


def milliseconds(read: Callable[[bytes], object], pages: list[bytes]) -> float:
    forget_values()
    start = time.process_time()
    for page in pages:
        read(page)
    return 1000 * (time.process_time() - start) / len(pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    if options.folder:
        pages = saved_pages(options.folder)
    else:
        pages = [made_up_page(number * 17) for number in range(12 if options.quick else 100)]
    print(f"{len(pages)} pages of {sum(map(len, pages)) // len(pages) // 1000} KB on average")
    print(f"{'CPU ms per page':<44}{'with loading':>13}{'loaded':>8}{'× ours':>8}")
    # The first pass loads tables and models. The others take turns, so that a busy moment hits all alike.
    passes = [
        [milliseconds(read, pages) for read in READERS.values()] for _ in range(2 if options.quick else 4)
    ]
    loaded = [min(times[1:]) for times in zip(*passes, strict=True)]
    for name, first, best in zip(READERS, passes[0], loaded, strict=True):
        print(f"{name:<44}{first:>13.1f}{best:>8.1f}{best / loaded[0]:>8.1f}")
    print(f"{loaded[0] / loaded[1]:.1f} bare parses, and 1/{loaded[2] / loaded[0]:.1f} of the peer's CPU")


if __name__ == "__main__":
    main()
