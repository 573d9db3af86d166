"""An ad's state: all that a reader sees of it, as one JSON document. A key with no value is left out."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

from sqlalchemy import Connection, func, select

from jobcache.store.ads import LONG_FIELDS, project, role_cells
from jobcache.store.rows import rows_in
from jobcache.store.tables import AdRow, RoleRow, ads, annotations, orgs, roles, sources, tasks

type State = dict[str, Any]

BATCH_ADS = 10_000

# Only grouping reads these. Every other column of `annotations` is part of a state.
_INTERNAL = ("ad_id", "version", "asked_at", "sketch", "blocks", "loose_blocks", "source", "variant", "site")
ANNOTATION_COLUMNS = {column.key: column for column in annotations.c if column.key not in _INTERNAL}

_AD_WIDTH = len(ads.c)
_CELLS = select(ads, roles, func.coalesce(orgs.c.alias_of, ads.c.org_id)).select_from(
    ads.join(roles, roles.c.role_id == ads.c.role_id).outerjoin(orgs, orgs.c.org_id == ads.c.org_id)
)
_ANNOTATIONS = select(annotations.c.ad_id, *ANNOTATION_COLUMNS.values())
_SIGHTINGS = select(ads.c.ad_id, tasks.c.seen_at, sources.c.url).select_from(
    ads.join(tasks, tasks.c.task_id == ads.c.task_id).outerjoin(
        sources, sources.c.source_id == tasks.c.source_id
    )
)


def read_states(db: Connection, ad_ids: Iterable[str]) -> dict[str, State]:
    """The whole states of these ads, in the order given. An id that names no ad is left out."""
    ad_ids = list(ad_ids)
    states = read_cells(db, ad_ids)
    for ad_id, annotation in read_annotations(db, states).items():
        states[ad_id]["annotation"] = annotation
    for ad_id, last_seen, board in rows_in(db, _SIGHTINGS, ads.c.ad_id, states):
        states[ad_id] |= {"last_seen": last_seen, "board": board}
    return {ad_id: states[ad_id] for ad_id in ad_ids if ad_id in states}


def all_ad_ids(db: Connection) -> list[str]:
    """Every ad's id, the newest first."""
    return list(db.scalars(select(ads.c.ad_id).order_by(ads.c.first_seen.desc(), ads.c.ad_id)))


def state_batches(db: Connection, ad_ids: Iterable[str]) -> Iterator[dict[str, State]]:
    """`read_states` in bounded memory."""
    return (read_states(db, some) for some in batched(ad_ids, BATCH_ADS, strict=False))


def read_cells(db: Connection, ad_ids: Iterable[str]) -> dict[str, State]:
    """The part of these ads' states that their own rows and their roles' rows give."""
    states = {}
    for found in rows_in(db, _CELLS, ads.c.ad_id, ad_ids):
        row, role = AdRow(*found[:_AD_WIDTH]), RoleRow(*found[_AD_WIDTH:-1])
        state = project(row, role).values
        # Most roles have one ad and repeat its values, so a role's are kept only where they differ.
        if role_cells(state) != role.cells:
            state["role"] = {name: value for name, value in role.cells.items() if name not in LONG_FIELDS}
        state |= {"url": row.url, "role_id": row.role_id, "first_seen": row.first_seen}
        if found[-1]:
            state["org_id"] = found[-1]
        if row.changed_at is not None:
            state |= {"changed_at": row.changed_at, "changed": row.changed}
        if row.closed_at is not None:
            state["closed_at"] = row.closed_at
        states[row.ad_id] = state
    return states


def read_annotations(db: Connection, ad_ids: Iterable[str]) -> dict[str, State]:
    """What enrichment has told of each of these ads, if it has."""
    found = rows_in(db, _ANNOTATIONS, annotations.c.ad_id, ad_ids)
    return {row[0]: dict(zip(ANNOTATION_COLUMNS, row[1:], strict=True)) for row in found}
