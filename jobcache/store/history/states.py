"""An ad's state: all that a reader sees of it, as one JSON document. A missing key counts as null."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import Connection, func, select

from jobcache.store.ads import LONG_FIELDS, project, role_cells
from jobcache.store.rows import rows_in
from jobcache.store.tables import AdRow, RoleRow, ads, annotations, orgs, roles, sources, tasks

type State = dict[str, Any]

BATCH_ADS = 2_000

# Only grouping reads these. Every other column of `annotations` is part of a state.
_INTERNAL = ("ad_id", "version", "asked_at", "sketch", "blocks", "loose_blocks", "source", "variant", "site")
ANNOTATION_COLUMNS = {column.key: column for column in annotations.c if column.key not in _INTERNAL}

_AD_END = len(ads.c)
_ROLE_END = _AD_END + len(roles.c)
_CELLS = (
    select(ads, roles, func.coalesce(orgs.c.alias_of, ads.c.org_id))
    .join_from(ads, roles, roles.c.role_id == ads.c.role_id)
    .outerjoin(orgs, orgs.c.org_id == ads.c.org_id)
)
_ANNOTATIONS = select(annotations.c.ad_id, *ANNOTATION_COLUMNS.values())
_STATES = (
    _CELLS.add_columns(tasks.c.seen_at, sources.c.url, *_ANNOTATIONS.selected_columns)
    .outerjoin(tasks, tasks.c.task_id == ads.c.task_id)
    .outerjoin(sources, sources.c.source_id == tasks.c.source_id)
    .outerjoin(annotations, annotations.c.ad_id == ads.c.ad_id)
)


def read_states(db: Connection, ad_ids: Iterable[str]) -> dict[str, State]:
    """The whole states of these ads, in the order given. An id that names no ad is left out."""
    ad_ids, states = list(ad_ids), {}
    for found in rows_in(db, _STATES, ads.c.ad_id, ad_ids):
        state = states[found[0]] = _cells_of(found)
        state["last_seen"], state["board"], is_annotated, *annotation = found[_ROLE_END + 1 :]
        if is_annotated:
            state["annotation"] = dict(zip(ANNOTATION_COLUMNS, annotation, strict=True))
    return {ad_id: states[ad_id] for ad_id in ad_ids if ad_id in states}


def all_ad_ids(db: Connection) -> list[str]:
    """Every ad's id, the newest first."""
    return list(db.scalars(select(ads.c.ad_id).order_by(ads.c.first_seen.desc(), ads.c.ad_id)))


def state_batches(db: Connection, ad_ids: Iterable[str]) -> Iterator[dict[str, State]]:
    """`read_states` in bounded memory."""
    return (read_states(db, some) for some in batched(ad_ids, BATCH_ADS, strict=False))


def read_cells(db: Connection, ad_ids: Iterable[str]) -> dict[str, State]:
    """The part of these ads' states that their own rows and their roles' rows give."""
    return {found[0]: _cells_of(found) for found in rows_in(db, _CELLS, ads.c.ad_id, ad_ids)}


def read_annotations(db: Connection, ad_ids: Iterable[str]) -> dict[str, State]:
    """What enrichment has told of each of these ads, if it has."""
    found = rows_in(db, _ANNOTATIONS, annotations.c.ad_id, ad_ids)
    return {row[0]: dict(zip(ANNOTATION_COLUMNS, row[1:], strict=True)) for row in found}


def _cells_of(found: Sequence[Any]) -> State:
    row, role = AdRow(*found[:_AD_END]), RoleRow(*found[_AD_END:_ROLE_END])
    state = project(row, role).values
    # Most roles have one ad and repeat its values, so a role's are kept only where they differ.
    if role_cells(state) != role.cells:
        state["role"] = {name: value for name, value in role.cells.items() if name not in LONG_FIELDS}
    state |= {"url": row.url, "role_id": row.role_id, "first_seen": row.first_seen}
    if org_id := found[_ROLE_END]:
        state["org_id"] = org_id
    if row.changed_at is not None:
        state |= {"changed_at": row.changed_at, "changed": row.changed}
    if row.closed_at is not None:
        state["closed_at"] = row.closed_at
    return state
