"""What the trust rules cost a fleet, and whom they keep off which work."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl
from sqlalchemy import Connection, func, select

from jobcache import trust
from jobcache.lab.window import Window
from jobcache.query import frames
from jobcache.store.rows import read_all
from jobcache.store.tables import FamilyRow, families, lanes, leases, votes

_ABOUT_ADS = ("ad", "partial", "unchanged", "closed", "not_ad")


@dataclass(frozen=True)
class Overhead:
    """The readings that only checked another device's, as a share of the `first_readings`."""

    first_readings: int
    real: float
    predicted: tuple[float, float]  # These are the least and the most that the simulator expects.


def read_overhead(
    db: Connection, window: Window, policy: trust.Policy, unchecked: Collection[str]
) -> Overhead | None:
    """The overhead in the window, or None if only `unchecked` devices read ads, as on a laptop."""
    start, end = window.start.timestamp(), window.end.timestamp()
    # A lone vote that changes nothing is not kept, so only the leases can count all the readings.
    answered = (
        select(leases.c.counts)
        .join(lanes, lanes.c.lane_id == leases.c.lane_id)
        .where(lanes.c.kind == "observe", leases.c.leased_at.between(start, end))
        .where(leases.c.device_id.not_in(unchecked))
    )
    readings = sum((counts or {}).get(name, 0) for counts in db.scalars(answered) for name in _ABOUT_ADS)
    if not readings:
        return None
    checks = _count_checks(db, start, end)
    first = readings - sum(count for device, count in checks.items() if device not in unchecked)
    if first <= 0:
        return None
    from jobcache.lab.simulator.tuning import predicted_overhead

    return Overhead(first, checks.total() / first, predicted_overhead(policy))


def _count_checks(db: Connection, start: float, end: float) -> Counter[str]:
    """How many votes each device cast in this time that were not the first of their round."""
    turn = func.row_number().over(partition_by=[votes.c.task_id, votes.c.round], order_by=votes.c.cast_at)
    cast = (
        select(votes.c.device_id, votes.c.cast_at, turn.label("turn"))
        .where(votes.c.answer.in_(_ABOUT_ADS))
        .where(votes.c.task_id.in_(select(votes.c.task_id).where(votes.c.cast_at.between(start, end))))
        .subquery()
    )
    later = select(cast.c.device_id).where(cast.c.turn > 1, cast.c.cast_at.between(start, end))
    return Counter(db.scalars(later))


def read_kept_off(db: Connection, now: datetime) -> pl.DataFrame:
    """The devices that get no work of one adapter or enricher for now. A cohort could name an owner."""
    rows = [
        (row.family, device, fault.shared, fault.since, fault.until)
        for row in read_all(db, FamilyRow, select(families))
        for device, fault in trust.kept_off(row.standing, now.timestamp()).items()
        if fault.since <= now.timestamp()
    ]
    schema = {"family": str, "device": str, "shared_fault": bool, "since": float, "until": float}
    kept = pl.DataFrame(rows, schema, orient="row").with_columns(map(frames.moment, ("since", "until")))
    return kept.sort(~pl.col("shared_fault"), "family", "device")
