"""A source's list as the store keeps it, and the ads that its fingerprints spare from being read.

A task keeps the fingerprint that its list last gave it. Its `read_as` is set once an answer is admitted under
that fingerprint, and is cleared in the transaction that changes the fingerprint. An ad is skipped only while
it has one. So a run that is killed between the list and the ad can't hide a change.
"""

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple, TypedDict

from sqlalchemy import select

from jobcache.broker.state.handler import read_as
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import VERSION, AdapterSpec, BadInput, Discovery, normalize_url, public_url
from jobcache.store.rows import read
from jobcache.store.tables import LaneRow, tasks
from jobcache.store.texts import read_texts
from jobcache.trust.policy import DAY

WHOLE_READING_SECONDS = 7 * DAY  # An ad is read whole this often, even if its fingerprint is the same.


class Entry(NamedTuple):
    """What a list says of one URL. Either part may be ''."""

    fingerprint: str = ""
    job_id: str = ""


class ListBody(TypedDict, total=False):
    """What a discover vote claims: either a list of ads, or another address to read in its place."""

    urls: str  # the id of the text that holds the list, with a line for each ad
    complete: bool
    note: str | None
    ttl_seconds: float | None
    members: str  # a digest of the URLs without their fingerprints
    seconded: list[str]  # the text ids of the lists that agreed with it
    delegate: str
    adapter_id: str  # the delegate's
    more: list[str]  # further boards that the page leads to


def lines_of(found: Discovery, spec: AdapterSpec, source: str) -> tuple[dict[str, str], int]:
    """A stored list's line for each normalized URL, and how many URLs were invalid or out of scope."""
    lines: dict[str, str] = {}
    refused = 0
    for url, fingerprint, job_id in zip_longest(found.urls, found.fingerprints, found.job_ids):
        try:
            normalized = normalize_url(url)
        except BadInput:
            normalized = ""
        if not (normalized and spec.in_scope(normalized, source)):
            refused += 1
        elif normalized not in lines:
            kept = url if url == normalized else public_url(url)
            lines[normalized] = f"{kept}\t{fingerprint or ''}\t{job_id or ''}"
    return lines, refused


def read_entries(tx: Transaction, body: ListBody) -> dict[str, str]:
    """An admitted list by URL; `entry_of` reads each value. What its voters disagree on is left out."""
    text_ids = [body["urls"], *body.get("seconded", ())] if "urls" in body else []
    first, *others = [_split(text) for text in read_texts(tx.db, text_ids).values()] or [{}]
    for other in others:
        first = {url: entry if other.get(url) == entry else "" for url, entry in first.items()}
    return first


def entry_of(stored: str) -> Entry:
    """Read one of the values that `read_entries` gives."""
    return Entry(*stored.split("\t"))


def _split(text: str) -> dict[str, str]:
    parts = (line.partition("\t") for line in text.split("\n") if line)
    return {url: entry for url, _, entry in parts}


def unchanged_tasks(
    tx: Transaction, lane: LaneRow, entries: dict[str, str], list_carries_ads: bool
) -> dict[str, str]:
    """The ids of a lane's tasks, by URL, whose ads count as seen because their entries are as before."""
    if not (spec := tx.specs.get(lane.adapter_id)) or (tx.run and tx.run.whole):
        return {}
    settled = select(tasks.c.url, tasks.c.fingerprint, tasks.c.task_id).where(
        tasks.c.lane_id == lane.lane_id, tasks.c.listed, tasks.c.voters.is_(None), tasks.c.error.is_(None)
    )
    if tx.run:
        # A collect takes no stranger's word, and reads again what an older jobcache read.
        settled = settled.where(tasks.c.read_as == read_as(spec.version, VERSION, vouched=True))
    else:
        settled = settled.where(tasks.c.read_as.startswith(f"{spec.version} ", autoescape=True))
    if not (tx.run and list_carries_ads):
        settled = settled.where(tasks.c.due_at > tx.now)
    return {
        url: task_id
        for url, fingerprint, task_id in read(tx.db, settled)
        if entries.get(url, "").startswith(fingerprint or "\n")
    }


def next_whole_reading(task_id: str, now: float) -> float:
    """Each ad has its own moment in the week, so that a seventh of a list is read whole each day."""
    moment = int(task_id[-6:], 16) / 16**6 * WHOLE_READING_SECONDS
    return now + (moment - now) % WHOLE_READING_SECONDS


def by_job_id(pairs: Iterable[tuple[str | None, str]]) -> dict[str, str]:
    """Pairs of a job id and a task id. An id that two of them share identifies neither."""
    found: dict[str, str] = {}
    shared = set()
    for job_id, task_id in pairs:
        if job_id and found.setdefault(job_id, task_id) != task_id:
            shared.add(job_id)
    return {job_id: task_id for job_id, task_id in found.items() if job_id not in shared}
