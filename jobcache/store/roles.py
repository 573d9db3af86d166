"""Moving ads between roles. Only synthesis may change what an ad shows."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from jobcache.contract import FIELDS, canonical_json, ids
from jobcache.store.ads import Ad, Cells, inherited, place, read_members, role_cells
from jobcache.store.rows import by_key, delete_in, put, rows_in
from jobcache.store.tables import RoleRow, ads, roles

# Values that only make sense together: one ad's pay must never get another's currency.
_BUNDLES = [
    ("salary_min", "salary_max", "salary_currency", "salary_period"),
    ("locality", "region"),
    ("description", "description_html"),
]
_UNITS = _BUNDLES + [(name,) for name in role_cells(FIELDS) if not any(name in bundle for bundle in _BUNDLES)]


def reparent(db: Connection, moves: Iterable[tuple[Ad, RoleRow]], now: float) -> None:
    """Put ads under roles, with an override or a mask for each difference. A role left empty goes."""
    moves = list(moves)
    _write(db, moves, now)
    left = {ad.row.role_id for ad, _ in moves}
    staying = read_members(db, left).values()
    delete_in(db, roles.c.role_id, left - {ad.row.role_id for ad in staying})
    # A role must not go on describing the ad that seeded it, once that has left.
    earliest: dict[str, Ad] = {}
    for ad in sorted([*staying, *(ad for ad, _ in moves)], key=_age):
        earliest.setdefault(ad.row.role_id, ad)
    orphaned = {ad.row.role_id for ad, _ in moves if earliest[ad.row.role_id] is ad}
    reseed(db, [ad for ad in staying if ad.row.role_id in orphaned], now)


def rewrite(db: Connection, changed: list[Ad], now: float) -> None:
    """Save these ads' cells. A role with one ad follows it."""
    query = select(ads.c.role_id).group_by(ads.c.role_id).having(func.count() == 1)
    alone = {row.role_id for row in rows_in(db, query, ads.c.role_id, (ad.row.role_id for ad in changed))}
    reseed(db, [ad for ad in changed if ad.row.role_id in alone], now)
    _write(db, [(ad, ad.role) for ad in changed if ad.row.role_id not in alone], now)


def split(db: Connection, leaving: list[Ad], now: float) -> list[str]:
    """Give each ad a new role, seeded from it, and return their ids."""
    # The role that its URL names may still hold others, if this ad seeded it.
    taken = by_key(db, roles, (ids.role_id(ad.row.url) for ad in leaving))
    seeded: list[RoleRow] = []
    for ad in leaving:
        role_id = ids.role_id(ad.row.url)
        if role_id in taken:
            role_id = ids.make_id("role_", f"{ad.ad_id} {ad.row.role_id} {now}")
        seeded.append(_seeded(role_id, ad, now))
    put(db, roles, seeded)
    reparent(db, zip(leaving, seeded, strict=True), now)
    return [role.role_id for role in seeded]


def reseed(db: Connection, members: Iterable[Ad], now: float) -> None:
    """Make each of these ads' roles follow its earliest ad again. All of a role's ads must be given."""
    seeded: dict[str, RoleRow] = {}
    ordered = sorted(members, key=_age)
    for ad in ordered:
        seeded.setdefault(ad.row.role_id, _seeded(ad.row.role_id, ad, now))
    put(db, roles, seeded.values())
    _write(db, [(ad, seeded[ad.row.role_id]) for ad in ordered], now)


def synthesize(db: Connection, role_id: str, now: float) -> dict[str, list[str]]:
    """Give a role the values that most of its ads state, and let those that state none inherit them.

    An ad keeps every value of its own, and every `empty`. Returns the fields that each ad gained.
    """
    members = list(read_members(db, [role_id]).values())
    role = members[0].role
    promoted: dict[str, Any] = {}
    cells = dict(role.cells)
    for unit in _UNITS:
        stating = [ad for ad in members if _inherits(ad, role, unit)]
        if majority := _majority(
            [{name: ad.values[name] for name in unit if name in ad.values} for ad in stating]
        ):
            cells = {name: value for name, value in cells.items() if name not in unit} | majority
            promoted |= majority
    role = replace(role, cells=cells, written_at=now)
    gains = {ad.ad_id: _gains(ad, replace(role, cells=promoted)) for ad in members}
    put(db, roles, [role])
    filled = [Ad(ad.row, role, Cells(ad.values | gains[ad.ad_id], ad.cells.blanks)) for ad in members]
    _write(db, [(ad, role) for ad in filled], now)
    return {ad_id: list(gained) for ad_id, gained in gains.items() if gained}


def _age(ad: Ad) -> tuple[bool, float, str]:
    """Sorts the ad that a role is named after first, then the others from the oldest."""
    return ids.role_id(ad.row.url) != ad.row.role_id, ad.row.first_seen, ad.ad_id


def _seeded(role_id: str, ad: Ad, now: float) -> RoleRow:
    return RoleRow(role_id, ad.row.language, role_cells(ad.values), now)


def _write(db: Connection, placed: list[tuple[Ad, RoleRow]], now: float) -> None:
    put(db, ads, [replace(place(ad.row, ad.cells, role), written_at=now) for ad, role in placed])


def _inherits(ad: Ad, role: RoleRow, unit: tuple[str, ...]) -> bool:
    return FIELDS[unit[0]].inherits == "role" or bool(ad.row.language == role.language)


def _majority(stated: list[dict[str, Any]]) -> dict[str, Any] | None:
    """What more than half of the ads that state anything state."""
    spelled = [(canonical_json(values), values) for values in stated if values]
    for spelling, count in Counter(spelling for spelling, _ in spelled).most_common(1):
        if 2 * count > len(spelled):
            return dict(spelled)[spelling]
    return None


def _gains(ad: Ad, role: RoleRow) -> dict[str, Any]:
    given = inherited(role, ad.row.language)
    silent = [
        unit for unit in _UNITS if not any(name in ad.values or name in ad.cells.blanks for name in unit)
    ]
    return {name: given[name] for unit in silent for name in unit if name in given}
