"""The sparse rungs. An ad stores only what its role doesn't give it; readers see the projection."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, select

from jobcache.contract import FIELDS
from jobcache.store.rows import by_key, rows_in
from jobcache.store.tables import AdRow, RoleRow, ad_aliases, ads, moves, roles, tasks
from jobcache.store.tables.shared import Blank
from jobcache.store.texts import read_texts

LONG_FIELDS = ("description", "description_html")  # their cells hold a key of `texts`

_MAX_MOVES = 20  # of one ad
_ALWAYS = frozenset(name for name, spec in FIELDS.items() if spec.inherits == "role")
_IN_ITS_LANGUAGE = frozenset(name for name, spec in FIELDS.items() if spec.inherits != "ad")


@dataclass(slots=True)
class Cells:
    """Each field has a value, or a blank, or neither."""

    values: dict[str, Any] = field(default_factory=dict)
    blanks: dict[str, Blank] = field(default_factory=dict)

    def assign(self, name: str, other: Cells) -> None:
        """Make one field what it is in `other`."""
        self.values.pop(name, None)
        self.blanks.pop(name, None)
        if name in other.values:
            self.values[name] = other.values[name]
        elif name in other.blanks:
            self.blanks[name] = other.blanks[name]

    def differences(self, other: Cells) -> list[str]:
        """The fields whose value or blank is not the same in both."""
        return [
            name
            for name in FIELDS
            if self.values.get(name) != other.values.get(name)
            or self.blanks.get(name) != other.blanks.get(name)
        ]


@dataclass(slots=True)
class Ad:
    """An ad's row, its role's row, and what the two resolve to."""

    row: AdRow
    role: RoleRow
    cells: Cells

    @property
    def ad_id(self) -> str:
        return self.row.ad_id

    @property
    def values(self) -> dict[str, Any]:
        return self.cells.values


def role_cells(values: Mapping[str, Any]) -> dict[str, Any]:
    """The part of an ad's values that can seed a role."""
    return {name: value for name, value in values.items() if name in _IN_ITS_LANGUAGE}


def inherited(role: RoleRow, language: str) -> dict[str, Any]:
    """What a role gives an ad in this language."""
    names = _IN_ITS_LANGUAGE if role.language == language else _ALWAYS
    return {name: value for name, value in role.cells.items() if name in names}


def project(row: AdRow, role: RoleRow) -> Cells:
    """The cells that an ad shows: its own, over those that it inherits from its role."""
    blanks = row.blanks or {}
    values = {name: value for name, value in inherited(role, row.language).items() if name not in blanks}
    return Cells(values | row.cells, {name: kind for name, kind in blanks.items() if kind != "absent"})


def place(row: AdRow, cells: Cells, role: RoleRow) -> AdRow:
    """The ad's row under this role, holding only what it needs to project to exactly these cells."""
    given = inherited(role, row.language)
    own = {name: value for name, value in cells.values.items() if given.get(name) != value}
    masks: dict[str, Blank] = {name: "absent" for name in given if name not in cells.values}
    return replace(row, role_id=role.role_id, cells=own, blanks=masks | cells.blanks or None)


def read_ads(db: Connection, ad_ids: Iterable[str | None]) -> dict[str, Ad]:
    """These ads, where they exist. Long fields hold text ids: see `with_texts`."""
    return _resolved(db, list(by_key(db, ads, ad_ids).values()))


def read_members(db: Connection, role_ids: Iterable[str]) -> dict[str, Ad]:
    """Every ad of these roles."""
    return _resolved(db, [AdRow(*row) for row in rows_in(db, select(ads), ads.c.role_id, role_ids)])


def current_id(db: Connection, ad_id: str) -> str:
    """The id of the ad that superseded this one when its language or URL changed; else the same id."""
    if rows_in(db, select(ads.c.ad_id), ads.c.ad_id, [ad_id]):
        return ad_id
    successor = select(tasks.c.ad_id).join(ad_aliases, ad_aliases.c.task_id == tasks.c.task_id)
    found = rows_in(db, successor, ad_aliases.c.alias, [ad_id])
    return (found[0].ad_id if found else None) or ad_id


def current_tasks(db: Connection, task_ids: Iterable[str]) -> dict[str, str]:
    """For each URL's task, the task that has its ad now: another one, if the ad has moved."""
    current = {task_id: task_id for task_id in task_ids}
    left = select(moves).outerjoin(tasks, tasks.c.task_id == moves.c.task_id).where(tasks.c.ad_id.is_(None))
    for _ in range(_MAX_MOVES):
        if not (moved := dict(map(tuple, rows_in(db, left, moves.c.task_id, current.values())))):
            break
        current = {task_id: moved.get(at, at) for task_id, at in current.items()}
    return current


def with_texts(
    db: Connection, documents: list[dict[str, Any]], fields: tuple[str, ...] = LONG_FIELDS
) -> list[dict[str, Any]]:
    """Copies of these values with the long fields spelled out. Long fields not asked for are left out."""
    bodies = read_texts(db, (values[name] for values in documents for name in fields if name in values))
    return [
        {
            name: bodies[value] if name in fields else value
            for name, value in values.items()
            if name in fields or name not in LONG_FIELDS
        }
        for values in documents
    ]


def _resolved(db: Connection, rows: list[AdRow]) -> dict[str, Ad]:
    parents = by_key(db, roles, (row.role_id for row in rows))
    return {row.ad_id: Ad(row, role := parents[row.role_id], project(row, role)) for row in rows}
