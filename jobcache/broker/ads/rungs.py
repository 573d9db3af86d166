"""Writing what was observed into the role, ad and org rungs."""

from collections import Counter
from typing import Any

import msgspec
from sqlalchemy import select

from jobcache.broker.ads.cells import Step
from jobcache.broker.state.handler import AdChange
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import FIELDS, ids
from jobcache.store.ads import Ad, Cells, place, read_ads, role_cells
from jobcache.store.history.journal import journal_of
from jobcache.store.rows import by_key, delete_in, insert_new, put, rows_in
from jobcache.store.tables import (
    AdRow,
    AliasRow,
    OrgRow,
    RoleRow,
    TaskRow,
    VoteRow,
    ad_aliases,
    ads,
    orgs,
    roles,
)
from jobcache.store.tables.base import RowTable


def write_ads(tx: Transaction, histories: list[tuple[TaskRow, list[Step]]], whole: bool = False) -> None:
    """Bring each task's ad in line with the last step of its history, and set the task's `ad_id`.

    Only the fields of that step are written, so that what an ad inherits stays. `whole` writes them all,
    as a rollback or a replay must, and the change log then calls the change a correction.
    """
    if not histories:
        return
    writer = _Writer(tx, [task for task, _ in histories])
    for task, steps in histories:
        before = writer.before.get(task.ad_id or "")
        if steps and steps[-1].state.given_by:
            writer.write(task, before, steps, whole)
        elif before:
            writer.remove(task, before)
    writer.save()
    if not whole:
        journal_of(tx.db).witness(
            task.ad_id for task, steps in histories if task.ad_id and not _is_reread(steps)
        )


def _is_reread(steps: list[Step]) -> bool:
    """Whether the last step is only another adapter's reading of the bytes that the step before it read."""
    if len(steps) < 2:
        return False
    earlier, later = steps[-2].vote, steps[-1].vote
    if (earlier.adapter_id, earlier.adapter_version) == (later.adapter_id, later.adapter_version):
        return False
    hashes = {_content_hash(earlier), _content_hash(later)}
    return len(hashes) == 1 and None not in hashes


def _content_hash(vote: VoteRow) -> str | None:
    evidence = msgspec.json.decode(
        msgspec.json.encode(vote.evidence or {})
    )  # a new vote's is partly raw JSON
    found: str | None = evidence.get("observation", {}).get("content_hash")
    return found


class _Writer:
    def __init__(self, tx: Transaction, tasks: list[TaskRow]) -> None:
        self.tx = tx
        self.before = read_ads(tx.db, (task.ad_id for task in tasks if task.ad_id))
        self.seeds = {task.task_id: ids.role_id(task.url) for task in tasks if not task.ad_id}
        self.taken = by_key(tx.db, roles, self.seeds.values())
        role_ids = (ad.row.role_id for ad in self.before.values())
        members = rows_in(tx.db, select(ads.c.role_id), ads.c.role_id, role_ids)
        self.sizes = Counter(row.role_id for row in members)
        self.new_rows: dict[RowTable[Any], list[Any]] = {ads: [], roles: [], orgs: [], ad_aliases: []}
        self.replaced: dict[RowTable[Any], list[Any]] = {ads: [], roles: []}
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
        former_id = before.ad_id if before and before.ad_id != ad_id else None
        if former_id:
            self.deleted_ads.append(former_id)
            self.new_rows[ad_aliases].append(AliasRow(former_id, task.task_id))
        (self.replaced if before and not former_id else self.new_rows)[ads].append(row)
        if changed := cells.differences(before.cells) if before else list(cells.values):
            self.changes.append(AdChange(ad_id, url, role.role_id, cells, changed, former_id))

    def remove(self, task: TaskRow, ad: Ad) -> None:
        task.ad_id = None
        self.deleted_ads.append(ad.ad_id)
        self.sizes[ad.row.role_id] -= 1
        self.changes.append(AdChange(ad.ad_id, ad.row.url, ad.row.role_id, None, list(ad.values)))

    def save(self) -> None:
        db = self.tx.db
        delete_in(db, ads.c.ad_id, self.deleted_ads)
        delete_in(db, roles.c.role_id, [role_id for role_id, size in self.sizes.items() if not size])
        self.new_rows[orgs] = list({org.org_id: org for org in reversed(self.new_rows[orgs])}.values())
        for table, rows in self.new_rows.items():
            insert_new(db, table, rows)
        for table, rows in self.replaced.items():
            put(db, table, rows)
        if self.changes:
            for handler in self.tx.handlers.values():
                handler.ads_changed(self.tx, self.changes)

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
