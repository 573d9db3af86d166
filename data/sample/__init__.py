"""Two days of invented job boards, served in their sources' real formats with no network.

>>> cache.collect(sample.SOURCES, transport=sample.transport(day=1))  # doctest: +SKIP
"""

from datetime import UTC, date, datetime, time

import httpx

from jobcache.contract import BadInput, normalize_url, sha256
from jobcache.sample.ads import EMPLOYERS, all_ads
from jobcache.sample.formats import FORMATS, Board, Documents

SOURCES = [FORMATS[employer["format"]].board_url.format(board=name) for name, employer in EMPLOYERS.items()]


def transport(day: int = 1, today: date | None = None) -> httpx.MockTransport:
    """The boards as they stood yesterday (day 1) or stand today (day 2)."""
    if day not in (1, 2):
        raise BadInput(f"The sample has days 1 and 2, not {day!r}.")
    midnight = datetime.combine(today or datetime.now(UTC).date(), time(), UTC)
    documents: Documents = {}
    for name, employer in EMPLOYERS.items():
        ads = [ad for ad in all_ads() if ad.board == name and ad.is_open(day)]
        family = FORMATS[employer["format"]]
        documents |= family.write(Board(name, employer["name"], family, ads, day, midnight))

    def answer(request: httpx.Request) -> httpx.Response:
        if not (document := documents.get(str(request.url.copy_with(query=None)).rstrip("/"))):
            return httpx.Response(404, text="Not found")
        content_type, body = document
        etag = f'"{sha256(body)[:16]}"'
        if request.headers.get("if-none-match") == etag:
            return httpx.Response(304, headers={"etag": etag})
        return httpx.Response(
            200, headers={"content-type": content_type, "etag": etag}, content=body.encode()
        )

    return httpx.MockTransport(answer)


def holds(source: str) -> bool:
    """Whether a source is one of the sample's."""
    return source.rstrip("/") in SOURCES


def truth() -> dict[str, str]:
    """The job that each ad's URL really advertises."""
    return {
        normalize_url(FORMATS[EMPLOYERS[ad.board]["format"]].url_of(ad)): ad.requisition for ad in all_ads()
    }
