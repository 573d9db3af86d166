"""Annotate tasks. What they return puts an ad on the map, in the search index, and in line to be matched."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import select

from jobcache.broker.enrichment.blocking import leave_blocks
from jobcache.broker.enrichment.handler import (
    EnrichmentHandler,
    ad_of,
    annotation,
    gone_ads,
    with_descriptions,
)
from jobcache.broker.enrichment.match import match_annotated
from jobcache.broker.state.handler import AdChange, Admitted, Claim, DueTask
from jobcache.broker.state.queue import enqueue
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Observation, Task, json_hash, sha256
from jobcache.contract.enrichment import MAX_PLACES, MAX_SKILLS, VERSIONS, Facets
from jobcache.store import get_setting
from jobcache.store.enrichment import read_settings
from jobcache.store.orgs import true_names
from jobcache.store.rows import Record, delete_in, put, rows_in
from jobcache.store.tables import AnnotationRow, TaskRow, ads, annotations, pins

INPUTS = frozenset({
    "title", "organization", "description", "location", "locality", "region", "country_code", "language",
    "posted_at", "source", "source_ref", "url", "resolved_url", "canonical_url", "level", "workload",
    "salary_min", "salary_max", "salary_currency", "salary_period",
})  # fmt: skip

type _Name = Annotated[str, Meta(pattern=r"^[^\x00]{1,200}$")]
type _Places = Annotated[list[_Name], Meta(max_length=MAX_PLACES)]
type _Pay = Annotated[float, Meta(ge=0, le=1e15)]
type _Key = Annotated[int, Meta(ge=0, lt=2**48)]


class CheckedFacets(Facets):
    """The facets within the bounds that a stranger's answer must keep."""

    isco_code: Annotated[str, Meta(pattern=r"^\d{4}$")] | None = None
    occupation: _Name | None = None
    isco_confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    role_family: _Name | None = None
    seniority: _Name | None = None
    skills: Annotated[list[_Name], Meta(max_length=MAX_SKILLS)] = []  # noqa: RUF012
    experience_years: Annotated[float, Meta(ge=0, le=50)] | None = None
    education: _Name | None = None
    salary_year_min: _Pay | None = None
    salary_year_max: _Pay | None = None
    region_code: _Name | None = None
    region_codes: _Places = []  # noqa: RUF012
    places: _Places = []  # noqa: RUF012
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    search_text: Annotated[str, Meta(pattern=r"^[^\x00]*$", max_length=10_000)] = ""


class Blocking(Struct):
    """The part of an annotation that matching needs. `AnnotationRow` explains its members."""

    blocks: Annotated[list[_Key], Meta(max_length=20)]
    loose_blocks: Annotated[list[_Key], Meta(max_length=20)]
    source: _Key
    variant: _Key
    site: _Key
    sketch: Annotated[str, Meta(pattern=r"^[A-Za-z0-9+/=]*$", max_length=100_000)]


class AnnotateHandler(EnrichmentHandler):
    """Queues an ad when a field in `INPUTS` changes, saves its facets, and has it matched."""

    is_recomputable = True
    task_class = "annotate"
    version = VERSIONS["annotate"]

    def ads_changed(self, tx: Transaction, changes: list[AdChange]) -> None:
        gone = gone_ads(changes)
        _forget(tx, gone)
        delete_in(tx.db, pins.c.ad_id, gone)
        wanted = {c.ad_id: c.cells.values for c in changes if c.cells and not INPUTS.isdisjoint(c.changed)}
        queue_annotation(tx, wanted)

    def brief(self, tx: Transaction, tasks: list[DueTask]) -> list[Task]:
        """Every voter must look for the same skills, so a task from before they changed is dropped."""
        vocabulary = _vocabulary(tx)
        return with_descriptions(tx, [task for task in tasks if task.input.get("vocabulary") == vocabulary])

    def lease_settings(self, tx: Transaction) -> dict[str, Any]:
        return {"skills": skills} if (skills := read_settings(tx.db).skills) else {}

    def read(self, given: Record, answer: Observation) -> Claim:
        parts = annotation(answer, "facets", CheckedFacets), annotation(answer, "blocking", Blocking)
        return Claim("result", msgspec.structs.asdict(parts[0]) | msgspec.structs.asdict(parts[1]))

    def admit(self, tx: Transaction, admitted: list[Admitted]) -> None:
        new = [each for each in admitted if each.changed]
        new.sort(key=lambda each: each.task.input["asked_at"])
        asked_at = _asked_at(tx, (ad_of(each.task) for each in new))
        rows = {}
        for each in new:
            ad_id, asked = ad_of(each.task), each.task.input["asked_at"]
            # A late answer never replaces a newer one.
            if ad_id in asked_at and asked >= (asked_at[ad_id] or 0):
                rows[ad_id] = AnnotationRow(ad_id, VERSIONS["annotate"], asked, **each.claim)
        changed = {ad_id for ad_id in rows if asked_at[ad_id] is not None}
        leave_blocks(tx, changed)
        put(tx.db, annotations, rows.values())
        match_annotated(tx, rows.values(), changed)

    def retract(self, tx: Transaction, tasks: list[TaskRow]) -> None:
        asked_at = _asked_at(tx, (ad_of(task) for task in tasks))
        current = [ad_of(task) for task in tasks if asked_at.get(ad_of(task)) == task.input["asked_at"]]
        _forget(tx, current)


def queue_annotation(tx: Transaction, wanted: Mapping[str, Mapping[str, Any]]) -> None:
    """Have these ads annotated, given each one's values."""
    employers = {values["organization"] for values in wanted.values() if "organization" in values}
    names = true_names(tx.db, employers)
    vocabulary = _vocabulary(tx) if wanted else None
    tasks = []
    for ad_id, values in wanted.items():
        given = {name: value for name, value in values.items() if name in INPUTS}
        if given.get("organization") in names:
            given["organization"] = names[given["organization"]]
        if vocabulary:
            given["vocabulary"] = vocabulary
        given |= {"input_hash": json_hash(given), "asked_at": tx.now}
        tasks.append((f"{given['input_hash']} {tx.now}", values["url"], ad_id, given))
    enqueue(tx, "annotate", tasks)


def _vocabulary(tx: Transaction) -> str | None:
    """A digest of the operator's own skills, if there are any."""
    skills = (get_setting(tx.db, "enrichment") or {}).get("skills")
    return sha256(msgspec.json.encode(skills))[:16] if skills else None


def _forget(tx: Transaction, ad_ids: list[str]) -> None:
    leave_blocks(tx, ad_ids)
    delete_in(tx.db, annotations.c.ad_id, ad_ids)


def _asked_at(tx: Transaction, ad_ids: Iterable[str]) -> dict[str, float | None]:
    """For each of these ads that still exists, when its annotation was asked for, if it has one."""
    query = select(ads.c.ad_id, annotations.c.asked_at).outerjoin(
        annotations, annotations.c.ad_id == ads.c.ad_id
    )
    return {row[0]: row[1] for row in rows_in(tx.db, query, ads.c.ad_id, ad_ids)}
