"""Writing what was observed into the role, ad and org rungs."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import select

from jobcache.broker.ads.cells import Step
from jobcache.broker.state.devices import IMPORT
from jobcache.broker.state.handler import AdChange, handlers_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import FIELDS, ids
from jobcache.store.ads import Ad, Cells, place, read_ads, role_cells
from jobcache.store.history.journal import journal_of
from jobcache.store.rows import by_key, delete_in, insert_new, put, rows_in
from jobcache.store.tables import (
    AdRow,
    AliasRow,
    OrgRow,
    PinRow,
    RemovedAdRow,
    RoleRow,
    TaskRow,
    VoteRow,
    ad_aliases,
    ads,
    moves,
    orgs,
    pins,
    removed_ads,
    roles,
    tasks,
)
from jobcache.store.tables.base import RowTable

_ALIKE_IN_DUMPS = ("title", "salary_min", "salary_max", "salary_currency", "salary_period", "remote")


def write_ads(
    tx: Transaction,
    histories: list[tuple[TaskRow, list[Step]]],
    whole: bool = False,
    batch: dict[str, TaskRow] | None = None,
) -> None:
    """Bring each task's ad in line with the last step of its history, and set the task's `ad_id`.

    Only the fields of that step are written, so that what an ad inherits stays. `whole` writes them all,
    as a rollback or a replay must, and the change log then calls the change a correction.
    The caller saves the tasks of `histories` and of `batch`.
    """
    if not histories:
        return
    held = (batch or {}) | {task.task_id: task for task, _ in histories}
    task_ids = [task.task_id for task, _ in histories]
    leaving = {move.task_id: move.to_task_id for move in by_key(tx.db, moves, task_ids).values()}
    arriving = {
        row.task_id: row.to_task_id for row in rows_in(tx.db, select(moves), moves.c.to_task_id, task_ids)
    }
    former = by_key(tx.db, tasks, arriving.keys() - held.keys()) | {
        key: held[key] for key in arriving.keys() & held
    }
    predecessors = {arriving[key]: task for key, task in former.items() if task.ad_id}
    read_before = (task.task_id for task, _ in histories if not task.ad_id and (whole or task.rounds != 1))
    returning = by_key(tx.db, removed_ads, read_before)
    writer = _Writer(tx, [*(task for task, _ in histories), *predecessors.values()], returning)
    rolled_back = []
    superseded = {}
    taking_over = {task.task_id for task, steps in histories if _shows_an_ad(steps) and not task.ad_id}
    for task, steps in histories:
        before = writer.before.get(task.ad_id or "")
        to = leaving.get(task.task_id)
        if to and (_shows_an_ad(steps) or not before or to in taking_over):
            continue  # its ad is written at its new address
        old = predecessors.get(task.task_id)
        if task.task_id in taking_over and old and (before := writer.before.get(old.ad_id or "")):
            writer.write(task, before, steps, whole=True)
            superseded[old.task_id] = (old, task)
        elif steps and steps[-1].state.given_by:
            writer.write(task, before, steps, whole)
        elif before:
            writer.remove(task, before)
            rolled_back += [before] * whole
    _remember(tx, rolled_back)
    writer.save()
    _retire(tx, list(superseded.values()))
    supersede(tx, {key: to for key, to in (leaving | arriving).items() if key not in superseded}, held)
    if not whole:
        for task, steps in histories:
            if task.ad_id and not _is_reread(steps):
                journal_of(tx.db).witness([task.ad_id], _comparable(steps))


def _remember(tx: Transaction, removed: list[Ad]) -> None:
    pinned = by_key(tx.db, pins, (ad.ad_id for ad in removed))
    rows = (
        RemovedAdRow(ad.row.task_id, ad.row.first_seen, ad.row.role_id if ad.ad_id in pinned else None)
        for ad in removed
    )
    put(tx.db, removed_ads, rows)


def _is_reread(steps: list[Step]) -> bool:
    """Whether the last step is only another adapter's reading of the bytes that the step before it read."""
    if len(steps) < 2:
        return False
    earlier, later = steps[-2].vote, steps[-1].vote
    if (earlier.adapter_id, earlier.adapter_version) == (later.adapter_id, later.adapter_version):
        return False
    return not _what_was_read(earlier).isdisjoint(_what_was_read(later))


def _comparable(steps: list[Step]) -> Collection[str]:
    """The fields in which the last two steps can differ only because the ad did.

    A dump and an adapter give different fields, and word most of the others differently.
    """
    if len({step.vote.adapter_id == IMPORT for step in steps[-2:]}) < 2:
        return FIELDS
    return [name for name in _ALIKE_IN_DUMPS if all(name in step.state.cells.values for step in steps[-2:])]


def _what_was_read(vote: VoteRow) -> set[str]:
    """The hashes of a vote's responses and of its entry in a list, whose other entries may have changed."""
    evidence = msgspec.json.decode(msgspec.json.encode(vote.evidence or {}))  # a new one is partly raw JSON
    return {evidence.get("observation", {}).get("content_hash"), evidence.get("fingerprint")} - {None}


def _shows_an_ad(steps: list[Step]) -> bool:
    return bool(steps) and not steps[-1].state.gone


def supersede(tx: Transaction, moved: dict[str, str], held: dict[str, TaskRow] | None = None) -> None:
    """Where both tasks of a move have an ad and the new one is open, fold the old ad into the new one.

    `held` are tasks that the caller will save.
    """
    held = held or {}
    rows = by_key(tx.db, tasks, {*moved, *moved.values()} - held.keys()) | held
    pairs = [(rows[old], rows[new]) for old, new in moved.items() if old in rows and new in rows]
    if not (pairs := [(old, new) for old, new in pairs if old.ad_id and new.ad_id]):
        return
    writer = _Writer(tx, [task for pair in pairs for task in pair])
    done = []
    for old, new in pairs:
        before, after = writer.before.get(old.ad_id or ""), writer.before.get(new.ad_id or "")
        if before and after and after.row.closed_at is None:
            writer.fold(old, before, after)
            done.append((old, new))
    writer.save()
    _retire(tx, done)


def _retire(tx: Transaction, pairs: list[tuple[TaskRow, TaskRow]]) -> None:
    """Hand each old task's aliases to its successor. Its next answer is read in full, in case it is back."""
    for old, _ in pairs:
        old.ad_id = old.claim_digest = old.validators = None
        old.due_at = old.due_at if old.listed else None
    successors = {old.task_id: new.task_id for old, new in pairs}
    aliases = rows_in(tx.db, select(ad_aliases), ad_aliases.c.task_id, successors)
    put(tx.db, ad_aliases, [AliasRow(row.alias, successors[row.task_id]) for row in aliases])
    put(tx.db, tasks, [old for old, _ in pairs])


class _Writer:
    def __init__(
        self, tx: Transaction, tasks: list[TaskRow], returning: dict[str, RemovedAdRow] | None = None
    ) -> None:
        self.tx, self.returning = tx, returning or {}
        self.returned: dict[str, RemovedAdRow] = {}  # by ad id
        self.before = read_ads(tx.db, (task.ad_id for task in tasks if task.ad_id))
        self.seeds = {task.task_id: ids.role_id(task.url) for task in tasks if task.ad_id not in self.before}
        self.seeds |= {key: was.pinned_to for key, was in self.returning.items() if was.pinned_to}
        self.taken = by_key(tx.db, roles, self.seeds.values())
        role_ids = (ad.row.role_id for ad in self.before.values())
        members = rows_in(tx.db, select(ads.c.role_id), ads.c.role_id, role_ids)
        self.sizes = Counter(row.role_id for row in members)
        self.new_rows: dict[RowTable[Any], list[Any]] = {ads: [], roles: [], orgs: []}
        self.replaced: dict[RowTable[Any], list[Any]] = {ads: [], roles: [], ad_aliases: []}
        self.deleted_ads: list[str] = []
        self.changes: list[AdChange] = []

    def write(self, task: TaskRow, before: Ad | None, steps: list[Step], whole: bool) -> None:
        cells = _projection(before, steps[-1], whole)
        url, language = cells.values["url"], cells.values.get("language", ids.UNKNOWN_LANGUAGE)
        ad_id = task.ad_id = ids.ad_id(url, language)
        role = self._role(task, before, cells, language)
        row = AdRow(ad_id, task.task_id, role.role_id, url, language, {}, self.tx.now, self.tx.now)
        row = place(row, cells, role)
        row.org_id = self._org(cells.values)
        _set_times(row, steps, before)
        if was := self.returning.get(task.task_id):
            row.first_seen, self.returned[ad_id] = min(row.first_seen, was.first_seen), was
        former_id = before.ad_id if before and before.ad_id != ad_id else None
        if former_id:
            self.deleted_ads.append(former_id)
            self.replaced[ad_aliases].append(AliasRow(former_id, task.task_id))
        if before and before.row.url != url:
            row.changed_at, row.changed = self.tx.now, ["url"]
        (self.replaced if before and not former_id else self.new_rows)[ads].append(row)
        if changed := cells.differences(before.cells) if before else list(cells.values):
            self.changes.append(AdChange(ad_id, url, role.role_id, cells, changed, former_id))

    def remove(self, task: TaskRow, ad: Ad) -> None:
        task.ad_id = None
        self.deleted_ads.append(ad.ad_id)
        self.sizes[ad.row.role_id] -= 1
        self.changes.append(AdChange(ad.ad_id, ad.row.url, ad.row.role_id, None, list(ad.values)))

    def fold(self, task: TaskRow, old: Ad, new: Ad) -> None:
        """Remove an ad that has moved, and give its id and its age to the one at its new address."""
        self.remove(task, old)
        self.replaced[ad_aliases].append(AliasRow(old.ad_id, new.row.task_id))
        self.replaced[ads].append(new.row)
        new.row.first_seen = min(new.row.first_seen, old.row.first_seen)
        new.row.written_at = new.row.changed_at = self.tx.now
        new.row.changed = ["url"]

    def save(self) -> None:
        db = self.tx.db
        delete_in(db, ads.c.ad_id, self.deleted_ads)
        delete_in(db, roles.c.role_id, [role_id for role_id, size in self.sizes.items() if not size])
        self.new_rows[orgs] = list({org.org_id: org for org in reversed(self.new_rows[orgs])}.values())
        for table, rows in self.new_rows.items():
            insert_new(db, table, rows)
        self.replaced[ads] = list({row.ad_id: row for row in self.replaced[ads]}.values())
        for table, rows in self.replaced.items():
            put(db, table, rows)
        if self.changes:
            for handler in handlers_of(self.tx).values():
                handler.ads_changed(self.tx, self.changes)
        insert_new(db, pins, [PinRow(ad_id) for ad_id, was in self.returned.items() if was.pinned_to])
        delete_in(db, removed_ads.c.task_id, (was.task_id for was in self.returned.values()))

    def _role(self, task: TaskRow, before: Ad | None, cells: Cells, language: str) -> RoleRow:
        """A role with one ad follows it. One with several stays, and the ad keeps its differences."""
        role_id = before.row.role_id if before else self.seeds[task.task_id]
        if before and self.sizes[role_id] > 1:
            return before.role
        if not before and role_id in self.taken:
            self.sizes[role_id] += 2  # it seeded this role once, and others have kept the role alive
            return self.taken[role_id]
        role = RoleRow(role_id, language, role_cells(cells.values), self.tx.now)
        if not before or (before.role.language, before.role.cells) != (language, role.cells):
            (self.replaced if before else self.new_rows)[roles].append(role)
        self.taken[role_id] = role
        return role

    def _org(self, values: dict[str, Any]) -> str | None:
        if not (name := values.get("organization")):
            return None
        org_id = ids.org_id(name)
        self.new_rows[orgs].append(OrgRow(org_id, name, values.get("country_code"), values.get("industry")))
        return org_id


def _projection(before: Ad | None, step: Step, whole: bool) -> Cells:
    if before is None or whole:
        return step.state.cells
    cells = Cells(dict(before.cells.values), dict(before.cells.blanks))
    for name in FIELDS.keys() & {*step.changed, *step.state.given_by}:
        cells.assign(name, step.state.cells)
    return cells


def _set_times(row: AdRow, steps: list[Step], before: Ad | None) -> None:
    as_ad = [step for step in steps if step.state.given_by]
    edits = [step for step in as_ad[1:] if not step.state.gone and set(step.changed) - {"raw"}]
    closings = [step for step in as_ad if "status" in step.changed]
    first_seen = as_ad[0].vote.decided_at or as_ad[0].vote.cast_at
    row.first_seen = min(first_seen, before.row.first_seen) if before else first_seen
    if edits:
        row.changed_at = edits[-1].vote.decided_at
        row.changed = [name for name in edits[-1].changed if name != "raw"]
    if steps[-1].state.gone:
        row.closed_at = closings[-1].vote.decided_at
