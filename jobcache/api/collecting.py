"""`collect`: the real broker and one vouched device, in this process, until the named sources are read."""

import os
import re
import shlex
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, cast, overload

import httpx
from tqdm import tqdm

from jobcache.broker import SourceResult
from jobcache.broker.admin import controls
from jobcache.broker.ads.results import tasks_left
from jobcache.broker.ads.sources import kept_sources, source_keys
from jobcache.broker.core import Broker, LocalClient
from jobcache.broker.enrichment import configuration
from jobcache.common.cores import Cores
from jobcache.common.startup import collecting_garbage_rarely
from jobcache.contract import Adapter, BadInput, DiscoveryResult, Lease, Receipt, Submission, normalize_url
from jobcache.contract.display import html_table
from jobcache.contract.urls import safe_to_show, split_secret
from jobcache.device.evidence import FolderEvidence
from jobcache.device.loop import Device, Progress
from jobcache.tabular.spellings import BARE_ADDRESS

if TYPE_CHECKING:
    import polars as pl

type Source = str | os.PathLike[str]

MAX_SHOWN = 50
HOSTS_AT_ONCE = 32
ENRICH_AFTER = 400  # ads; a lease of its own would cost as much as annotating a small board
MAX_RETRY_AFTER_SECONDS = 120.0  # a host that asks for a longer wait is left for the next collect
_LIST_FILE = re.compile(r"(?i)\.(txt|[ct]sv|parquet|jsonl?|ndjson|xlsx?|ods|list)$")
_COUNTS = ("found", "new", "changed", "closed", "unchanged")
_PROGRESS_DELAY_SECONDS = 2


@dataclass(frozen=True, repr=False)
class Collected(Sequence[SourceResult]):
    """What became of each source, in the order that they were named."""

    results: list[SourceResult]
    notes: list[str] = field(default_factory=list)
    enrichment_errors: list[str] = field(default_factory=list)  # the notes that say why an enricher failed

    @property
    def failed(self) -> list[SourceResult]:
        return [result for result in self.results if result.error]

    @property
    def frame(self) -> pl.DataFrame:
        import polars as pl

        names = [column.name for column in fields(SourceResult)]
        return pl.DataFrame(map(asdict, self.results), names, infer_schema_length=None)

    def total(self, count: str) -> int:
        return sum(getattr(result, count) for result in self.results)

    @overload
    def __getitem__(self, index: int) -> SourceResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[SourceResult]: ...
    def __getitem__(self, index: int | slice) -> SourceResult | list[SourceResult]:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)

    @property
    def headline(self) -> str:
        counts = ", ".join(f"{self.total(count):,} {count}" for count in _COUNTS[1:])
        paused = self.total("paused")
        read = f"Read {len(self) - len(self.failed) - paused:,} of {len(self):,} sources: {counts}."
        return f"{read} Skipped {paused:,} paused." if paused else read

    def as_text(self, limit: int | None = None) -> str:
        lines = ["".join(f"{count:>10}" for count in _COUNTS) + "  source"]
        for result in self._shown(limit):
            lines.append("".join(f"{getattr(result, count):10,}" for count in _COUNTS) + f"  {result.url}")
            lines[-1] += f"  ({remark})" if (remark := _remark(result)) else ""
        # A source's text reaches the terminal here, so it must hold no control characters.
        return "\n".join(
            re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in [*lines, self.headline, *self.notes]
        )

    def __repr__(self) -> str:
        return self.as_text(MAX_SHOWN)

    def _repr_html_(self) -> str:
        rows = [
            (r.url, *(getattr(r, count) for count in _COUNTS), _remark(r)) for r in self._shown(MAX_SHOWN)
        ]
        return html_table(" ".join([self.headline, *self.notes]), ("source", *_COUNTS, "note"), rows)

    def _shown(self, limit: int | None) -> list[SourceResult]:
        return (
            sorted(self.results, key=lambda result: not result.error)[:limit]
            if limit and len(self) > limit
            else self.results
        )


def how_to_drop(url: str) -> str:
    """The advice for a source that keeps failing."""
    command = f"jobcache sources remove {shlex.quote(url)}"
    return f"If it is mistyped or gone for good, drop it with `{command}`."


def _remark(result: SourceResult) -> str | None:
    return f"failed: {result.error}" if result.error else result.note


def collect(
    broker: Broker,
    sources: Source | Iterable[Source] | None,
    transport: httpx.BaseTransport | None,
    adapters: Iterable[Adapter],
    progress: bool | None,
    *,
    tag: str | None = None,
    whole: bool = False,
) -> Collected:
    """The work of `Cache.collect`, which describes its arguments."""
    urls = _kept_urls(broker, tag) if sources is None else urls_of(sources)
    refused: dict[tuple[str, str], SourceResult] = {}
    named: dict[tuple[str, str], str] = {}  # by normalized URL, so that two spellings are read once
    for url in urls:
        try:
            address, secret = split_secret(url)
            named.setdefault((normalize_url(address), secret), url)
        except BadInput as error:
            shown = named[url, ""] = safe_to_show(url)
            refused[url, ""] = SourceResult(shown, "", error_code="bad_url", error=str(error))
    link = broker.start_run(
        (url for key, url in named.items() if key not in refused),
        budgets=transport is None or getattr(transport, "live", False),  # a recorder passes its requests on
        whole=whole,
        tags=[tag] if tag else [],
    )
    try:
        notes = work(link, transport, adapters, progress)
        results = iter(link.results())
        broker.maintain(if_due=True)
    finally:
        broker.store.checkpoint()
    errors = []
    for enricher, left in broker.read(configuration.waiting).items():
        waiting = f"{left['tasks']:,} {enricher} tasks are waiting."
        notes.append(f"{waiting} {left['error'] or ''}".strip())
        errors += [notes[-1]] if left["error"] else []
    return Collected([refused.get(key) or next(results) for key in named], notes, errors)


def _kept_urls(broker: Broker, tag: str | None) -> list[str]:
    if kept := broker.read(kept_sources, tag):
        return [source.url for source in kept]
    raise BadInput("This store has no sources yet. Name some to collect, and it will keep them.")


def urls_of(sources: Source | Iterable[Source]) -> list[str]:
    """Each source is a URL, or a file of them."""
    urls = []
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
    for source in cast(Iterable[object], sources) if several else [sources]:
        if not isinstance(source, str | os.PathLike):
            raise BadInput(f"A source is a URL or a file of them, not a {type(source).__name__}.")
        if isinstance(source, os.PathLike) or names_a_file(source):
            from jobcache.tabular.tables import read_urls  # only now, as it loads polars

            urls += read_urls(source)
        elif source.strip():
            urls.append(source.strip())
    return [f"https://{url}" if BARE_ADDRESS.match(url) else url for url in urls]


def names_a_file(text: str) -> bool:
    """Whether a text that was given as a source means a file of them."""
    return "://" not in text and bool(_LIST_FILE.search(text) or Path(text).is_file())


def set_keeping(broker: Broker, keep_responses: bool) -> None:
    """Have this and later collects keep their raw responses, or not."""
    if keep_responses and broker.response_folder is None:
        raise BadInput("This store is on a server, so name a folder for its responses in JOBCACHE_RESPONSES.")
    if broker.read(lambda tx: tx.settings.keep_responses) != keep_responses:
        broker.write(controls.configure, "asked for by a collect", keep_responses=keep_responses)


def work(
    link: LocalClient,
    transport: httpx.BaseTransport | None,
    adapters: Iterable[Adapter],
    progress: bool | None,
) -> list[str]:
    """Run the local device until it is idle. Returns what the broker had to say."""
    folder, cores = link.broker.response_folder, Cores()
    device = Device(
        link,
        transport,
        adapters,
        concurrency=HOSTS_AT_ONCE,
        evidence=FolderEvidence(folder) if folder else None,
        longest_pause=MAX_RETRY_AFTER_SECONDS,
        cores=cores,
        enrich_after=ENRICH_AFTER,
        keys=link.broker.read(source_keys),
    )
    with collecting_garbage_rarely(), cores, _progress_bar(progress, link, device) as report:
        device.run(until_idle=True, progress=report)
    return list(device.notices)


class _Bar(tqdm):  # type: ignore[misc]
    """tqdm without its watching thread and its lock between processes, which a kill would leave behind."""

    monitor_interval = 0
    _lock = threading.RLock()


def progress_bar(wanted: bool | None, description: str, unit: str, total: int = 0) -> tqdm:
    """By default it appears in a terminal or a notebook, once the work proves to be long."""
    in_notebook = "ipykernel" in sys.modules
    if wanted is None:
        wanted = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    return _Bar(
        desc=description,
        unit=unit,
        total=total,
        delay=_PROGRESS_DELAY_SECONDS,
        leave=False,
        file=sys.stdout if in_notebook else None,  # Jupyter would leave a red band where stderr was
        disable=not wanted,
    )


@contextmanager
def _progress_bar(wanted: bool | None, link: LocalClient, device: Device) -> Iterator[Progress]:
    bar = progress_bar(wanted, "Collecting", " tasks")
    listed: set[str] = set()
    done, counted_at = 0, 0.0

    def report(lease: Lease, submission: Submission, receipts: list[Receipt]) -> None:
        nonlocal done
        done += len(receipts)
        listed.update(each.task_id for each in submission.discoveries if not _is_delegated(each))

    def tick() -> None:
        nonlocal counted_at
        if link.run and time.monotonic() - counted_at > 1:
            counted_at = time.monotonic()
            bar.total = done + link.broker.read(tasks_left, link.run)
        if len(link.source_ids) > 1:
            bar.set_postfix_str(f"{len(listed):,} of {len(link.source_ids):,} sources listed", refresh=False)
        bar.total = max(bar.total, done + device.unsubmitted)
        bar.update(done + device.unsubmitted - bar.n)

    if not bar.disable:
        device.on_tick = tick
    with bar:
        yield report


def _is_delegated(result: DiscoveryResult) -> bool:
    return bool(result.discovery and result.discovery.delegate)
