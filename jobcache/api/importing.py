"""`import_ads`: a dump's rows are parsed, admitted and grouped, a batch at a time."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime, time
from itertools import batched, chain, zip_longest
from pathlib import Path

import polars as pl

from jobcache.api.collecting import work
from jobcache.broker.ads.imports import Sighting, admit_sightings
from jobcache.broker.core import Broker
from jobcache.common import blocks
from jobcache.common.cores import Cores
from jobcache.contract import BadInput
from jobcache.query.frames import When, parse_when
from jobcache.tabular.dumped_ads import DATES, Chunk, DayOrders, DumpedAd, day_orders, parse_rows
from jobcache.tabular.dumps import read_dump
from jobcache.tabular.tables import Table

BATCH_ROWS = 2_000

_CHUNK_ROWS = 200
_LEEWAY_SECONDS = 86_400  # a time in another zone, written without its offset, may seem to be in the future
_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC).timestamp()  # programs write 1970 or the year 1 for "no date"
_PROBLEMS = {"row": pl.Int64, "url": pl.String, "reason": pl.String}

type _Problem = tuple[int, str | None, str]


@dataclass(frozen=True, repr=False)
class Imported:
    """What became of a dump's rows. Both frames have the columns `row`, `url` and `reason`."""

    new: int  # ads that the store didn't have
    updated: int  # rows that are later than the store's last reading of their ad
    older: int  # rows that are earlier, and only add to its history
    known: int  # rows that add nothing
    rejected: pl.DataFrame  # rows that were left out
    dropped: pl.DataFrame  # values that were left out of rows which went in

    @property
    def headline(self) -> str:
        counts = f"{self.new:,} new, {self.updated:,} updated, {self.older:,} older, {self.known:,} known"
        problems = f"Rows rejected: {len(self.rejected):,}. Values dropped: {len(self.dropped):,}."
        return f"Imported {counts}. {problems}"

    def _block(self) -> blocks.Block:
        problems = pl.concat([self.rejected, self.dropped])
        return blocks.note(self.headline) + blocks.table(problems, 10, "Every row was read.")

    def __repr__(self) -> str:
        return repr(self._block())

    def _repr_html_(self) -> str:
        return self._block()._repr_html_()


def import_ads(
    broker: Broker, source: Table, seen_at: When | None, day_first: bool | None, progress: bool | None
) -> Imported:
    """Take in a dump, as `Cache.import_ads` describes."""
    now = broker.clock()
    default = None if seen_at is None else parse_when(seen_at, "seen_at", time.min).timestamp()
    if default is not None and not _EARLIEST <= default <= now + _LEEWAY_SECONDS:
        raise BadInput(f"`seen_at` is in the future, or before 1990: {seen_at}")
    name = Path(source).name if isinstance(source, str | os.PathLike) else "a frame"
    # Annotating and grouping belong to the file's dates too, so they run on the same backdating store.
    dates: dict[str, float] = {}
    broker = copy(broker)
    broker.store = copy(broker.store)
    broker.store.backdates = dates
    counts, rejected, dropped = Counter[str](), list[_Problem](), list[_Problem]()
    for batch in batched(_parsed(source, day_first), BATCH_ROWS, strict=False):
        by_url: dict[str, list[DumpedAd]] = defaultdict(list)
        for ad in batch:
            if reason := _reason_to_reject(ad, by_url, now):
                rejected.append((ad.number, ad.url, reason))
            else:
                by_url[ad.values["url"]].append(ad)
                dropped += [(ad.number, ad.url, problem) for problem in ad.problems]
        timelines = [_sightings(same, name, default, now) for same in by_url.values()]
        for step in zip_longest(*timelines):  # each ad's first sighting, then each one's second
            dates.clear()
            counts += broker.write(admit_sightings, [sighting for sighting in step if sighting], dates)
            work(broker.start_run([]), None, (), progress)
    frames = (pl.DataFrame(problems, _PROBLEMS, orient="row") for problems in (rejected, dropped))
    return Imported(counts["new"], counts["updated"], counts["older"], counts["known"], *frames)


def _parsed(source: Table, day_first: bool | None) -> Iterator[DumpedAd]:
    """The dump's rows in order, parsed on every core."""

    def chunks() -> Iterator[Chunk]:
        orders: DayOrders = {} if day_first is None else dict.fromkeys(DATES, day_first)
        for rows in batched(read_dump(source), _CHUNK_ROWS, strict=False):
            orders = orders or day_orders(rows, lambda: read_dump(source))
            yield Chunk(rows, orders)

    with Cores() as cores:
        yield from chain.from_iterable(cores.map(parse_rows, chunks()))


def _reason_to_reject(ad: DumpedAd, by_url: dict[str, list[DumpedAd]], now: float) -> str | None:
    if not ad.values:
        return ad.problems[0]
    times = [time for time in (ad.first_seen, ad.last_seen, ad.closed_at) if time is not None]
    if any(time > now + _LEEWAY_SECONDS for time in times):
        return "it was seen in the future."
    if any(time < _EARLIEST for time in times):
        return "it was seen before 1990. Leave a date empty if it is not known."
    for other in by_url.get(ad.values["url"], ())[-50:]:
        is_same_date = (other.first_seen, other.last_seen) == (ad.first_seen, ad.last_seen)
        if is_same_date and other.values["title"] != ad.values["title"]:
            return f"row {other.number} has the same URL and date, but another title."
    return None


def _sightings(rows: list[DumpedAd], name: str, default: float | None, now: float) -> list[Sighting]:
    """What the rows of one URL say, in the order of time. A closed ad was open first."""
    found: dict[tuple[float, bool], Sighting] = {}
    for ad in rows:
        times = [time for time in (ad.first_seen, ad.last_seen or default, ad.closed_at) if time is not None]
        first, last = min(times, default=now), max(times, default=now)
        ended = ad.closed_at or last
        url, origin, dated = ad.url or "", f"{name}, row {ad.number}", bool(times)
        found.setdefault((ended, False), Sighting(url, ad.values, first, ended, origin, dated=dated))
        if ad.is_closed:
            found.setdefault(
                (last, True), Sighting(url, ad.values, ended, last, origin, closed=True, dated=dated)
            )
    return [found[key] for key in sorted(found)]
