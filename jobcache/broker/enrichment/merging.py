"""The roles that one batch of matches touches, merged in memory and written in a few statements."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import func, select

from jobcache.broker.state.transaction import Transaction
from jobcache.contract.enrichment import speakers_of
from jobcache.store.ads import read_members
from jobcache.store.roles import reparent
from jobcache.store.rows import by_key, rows_in
from jobcache.store.tables import ads, annotations, pins, roles

_ANNOTATED = ads.join(annotations, annotations.c.ad_id == ads.c.ad_id).outerjoin(
    pins, pins.c.ad_id == ads.c.ad_id
)
_ADS = select(
    ads.c.ad_id, ads.c.role_id, ads.c.url, annotations.c.variant, annotations.c.asked_at, pins.c.ad_id
).select_from(_ANNOTATED)
# Keep two ads of each variant, so that one is left to compare with when the other is being matched.
_VARIANTS = (
    select(
        ads.c.role_id,
        annotations.c.variant,
        func.min(ads.c.ad_id),
        func.max(ads.c.ad_id),
        func.count(),
        func.count(pins.c.ad_id),
        func.min(ads.c.first_seen),
    )
    .select_from(_ANNOTATED)
    .group_by(ads.c.role_id, annotations.c.variant)
    .order_by(func.min(ads.c.ad_id))
)


@dataclass(slots=True)
class _Role:
    role_id: str
    variants: dict[str, int] = field(default_factory=dict)  # of its speakers
    size: int = 0  # as stored, so that the order of a batch's matches doesn't decide which role stays
    pinned: bool = False
    since: float = float("inf")
    merged_into: _Role | None = None


class Roles:
    """The roles of these ads. An ad that is gone, or isn't annotated, is not among them."""

    def __init__(self, tx: Transaction, ad_ids: Iterable[str]) -> None:
        self._tx = tx
        self._roles: dict[str, _Role] = {}
        self._role_of: dict[str, _Role] = {}
        self._variant: dict[str, int] = {}
        self.urls: dict[str, str] = {}
        self.asked_at: dict[str, float] = {}
        self.pinned: set[str] = set()
        self._read_ads(ad_ids)
        variants = rows_in(tx.db, _VARIANTS, ads.c.role_id, self._roles)
        for role_id, variant, one, other, size, pinned, since in variants:
            role = self._roles[role_id]
            role.variants |= {one: variant, other: variant}
            role.size += size
            role.pinned |= pinned > 0
            role.since = min(role.since, since)
        for role in self._roles.values():
            role.variants = _speaking(role.variants)
        self._read_ads([ad for role in self._roles.values() for ad in role.variants if not self.has(ad)])

    def has(self, ad_id: str) -> bool:
        """Whether this ad still exists and is annotated."""
        return ad_id in self._role_of

    def speakers(self, ad_id: str) -> list[str]:
        """The ads that stand for this ad's role."""
        return list(self._role(ad_id).variants)

    def together(self, ad_id: str, others: Iterable[str]) -> set[str]:
        """Which of the other ads are in this ad's role."""
        role = self._role(ad_id) if self.has(ad_id) else None
        return {other for other in others if self.has(other) and self._role(other) is role}

    def covers(self, ad_id: str, judged: Iterable[str]) -> bool:
        """Whether every speaker of this ad's role is of a variant that one of these ads is."""
        return {*self._role(ad_id).variants.values()} <= {self._variant.get(other) for other in judged}

    def merge(self, ad_id: str, match: str) -> None:
        """The larger role stays, or else the older. The operator has kept two pinned roles apart."""
        stays, goes = sorted(map(self._role, (match, ad_id)), key=lambda role: (-role.size, role.since))
        if not (stays.pinned and goes.pinned):
            goes.merged_into = stays
            stays.variants = _speaking(stays.variants | goes.variants)
            stays.pinned |= goes.pinned

    def save(self) -> None:
        """Move the ads of each merged role into the role that stays."""
        db = self._tx.db
        moves = {role_id: _merged(role).role_id for role_id, role in self._roles.items() if role.merged_into}
        targets = by_key(db, roles, moves.values())
        moving = read_members(db, moves).values()
        reparent(db, [(ad, targets[moves[ad.row.role_id]]) for ad in moving], self._tx.now)

    def _role(self, ad_id: str) -> _Role:
        return _merged(self._role_of[ad_id])

    def _read_ads(self, ad_ids: Iterable[str]) -> None:
        rows = rows_in(self._tx.db, _ADS, ads.c.ad_id, ad_ids)
        for ad_id, role_id, url, variant, asked_at, pinned in rows:
            self._role_of[ad_id] = self._roles.setdefault(role_id, _Role(role_id))
            self.urls[ad_id], self._variant[ad_id], self.asked_at[ad_id] = url, variant, asked_at
            if pinned:
                self.pinned.add(ad_id)


def _merged(role: _Role) -> _Role:
    while role.merged_into:
        role = role.merged_into
    return role


def _speaking(variants: dict[str, int]) -> dict[str, int]:
    return {ad_id: variants[ad_id] for ad_id in speakers_of(variants)}
