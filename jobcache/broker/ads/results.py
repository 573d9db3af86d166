"""How each source fared in one `collect`."""

from collections import Counter
from dataclasses import dataclass, replace

from sqlalchemy import case, exists, func, or_, select

from jobcache.broker.state.pacing import switched_off
from jobcache.broker.state.repository import shipped_version
from jobcache.broker.state.transaction import Run, Transaction
from jobcache.store.rows import by_key, read, read_all, rows_in
from jobcache.store.tables import Failure, LaneRow, SourceRow, ads, lanes, moves, sources, tasks


@dataclass(frozen=True)
class SourceResult:
    """What one run made of one source. `error` says why it, or some of its ads, could not be read."""

    url: str
    adapter_id: str
    found: int = 0
    complete: bool = False
    new: int = 0
    changed: int = 0
    closed: int = 0
    unchanged: int = 0
    not_ads: int = 0
    failed: int = 0
    unread: int = 0
    note: str | None = None
    error_code: str | None = None
    error: str | None = None
    paused: bool = False  # it was skipped, as it or the board that it embeds is paused


def results_of(tx: Transaction, run: Run, source_ids: list[str]) -> list[SourceResult]:
    """How each of these sources has fared in this run, in the order given."""
    tx = replace(tx, run=run)
    during = tx.during_run
    fate = case(
        (or_(tasks.c.answered_at.is_(None), ~during(tasks.c.answered_at)), "unread"),
        (tasks.c.error.is_not(None), "failed"),
        (ads.c.ad_id.is_(None) & exists().where(moves.c.task_id == tasks.c.task_id), "moved"),
        (ads.c.ad_id.is_(None), "not_ads"),
        (during(ads.c.closed_at), "closed"),
        (during(ads.c.first_seen), "new"),
        (during(ads.c.changed_at), "changed"),
        else_="unchanged",
    ).label("fate")
    wanted = or_(during(tasks.c.answered_at), during(tasks.c.due_at) & during(sources.c.listed_at))
    fates = (
        select(lanes.c.source_id, fate, func.count().label("ads"), func.max(tasks.c.error).label("error"))
        .join(tasks, tasks.c.lane_id == lanes.c.lane_id)
        .join(sources, sources.c.source_id == lanes.c.source_id)
        .outerjoin(ads, ads.c.ad_id == tasks.c.ad_id)
        .where(lanes.c.kind == "observe", wanted)
        .group_by(lanes.c.source_id, "fate")
    )
    counts: dict[str, Counter[str]] = {key: Counter() for key in source_ids}
    errors = {}
    for row in rows_in(tx.db, fates, lanes.c.source_id, source_ids):
        if row.fate != "moved":  # such an ad is counted at its new address
            counts[row.source_id][row.fate] = row.ads
        if row.fate == "failed":
            errors[row.source_id] = row.error
    rows = by_key(tx.db, sources, source_ids)
    return [_result(tx, rows[key], counts[key], errors.get(key)) for key in source_ids]


def _result(
    tx: Transaction, source: SourceRow, counts: Counter[str], ad_error: Failure | None
) -> SourceResult:
    listed = tx.in_run(source.listed_at)
    code, message = None, None
    if not listed and tx.in_run(source.read_at):
        code, message = source.error_code, source.error_message
    elif ad_error:
        code = ad_error["code"]
        message = f"{counts['failed']} of {counts.total()} ads could not be read: {ad_error['message']}"
    elif not listed or counts["unread"]:
        code, message = _why_unread(tx, source)
    if code == "paused":
        return SourceResult(source.url, source.adapter_id, paused=True, note=message)
    return SourceResult(
        url=source.url,
        adapter_id=source.adapter_id,
        found=(source.found or 0) if listed else 0,
        complete=listed and bool(source.complete),
        note=source.note if listed else None,
        error_code=code,
        error=message,
        paused=False,
        **counts,
    )


def _why_unread(tx: Transaction, source: SourceRow) -> tuple[str, str]:
    if ("source", source.source_id) in tx.switches:
        return "paused", "paused"
    paused = {tx.switches["source", each.source_id] for each in tx.paused_sources}
    for lane in read_all(tx.db, LaneRow, select(lanes).where(lanes.c.source_id == source.source_id)):
        reason = switched_off(tx, lane, shipped_version(tx, lane.adapter_id) or "")
        if reason in paused:
            return "paused", f"its board {lane.reads} is paused"
        if reason:
            return "switched_off", f"It is switched off: {reason}"
    return "waiting", "It was not read in full: the run stopped, or its host asked for a pause. Try again."


def tasks_left(tx: Transaction, run: Run) -> int:
    """How many tasks a run has made due and not yet done."""
    tx = replace(tx, run=run)
    due = select(func.count()).select_from(lanes).join(tasks, tasks.c.lane_id == lanes.c.lane_id)
    return int(read(tx.db, due.where(lanes.c.due_at <= tx.now, tx.during_run(tasks.c.due_at)))[0][0])
